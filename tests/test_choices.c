/* Asking, answering and cancelling. */
#include "asking.h"
#include "ways.h"

static ens_choice world_choice(const ens_world *world) { return ens_choice_of(world, ENS_NONE); }

static void assert_closed(Game *game, ens_choice choice) {
    assert_status(ens_answer(game->world, choice, 0), ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "ens_answer");
    assert_status(ens_cancel_choice(game->world, choice), ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "ens_cancel_choice");
    assert_int_equal(ens_option(game->world, choice, Pick, 1)->number, 0);
    assert_error(game, ENS_ERROR_STALE, "ens_option");
}

static void a_choice_lists_its_options_and_what_came_before_it_commits(void **state) {
    ASKING(state);
    ens_reduce(book, Go, ask_world);
    ens_after_hook(book, Go, score);
    ens_world *world = start_with(game, (ens_world_desc){.on_commit = tell_commit});
    assert_true(!ens_waiting(world) && !world_choice(world).ticket && !ens_open_choices(world, NULL, 0));
    assert_ok(ens_emit(world, Go));
    assert_story(game, "commit:1");
    assert_true(ens_waiting(world) && points(world) == 1);

    ens_choice choice = world_choice(world);
    assert_true(choice.ticket && choice.count == 3 && choice.cancellable && choice.event.key == ENS_TYPE(Pick).key);
    assert_same(choice.player, ENS_WORLD);
    assert_string_equal(choice.rule, "ask_world");
    for (uint32_t i = 0; i < 3; i++) assert_int_equal(ens_option(world, choice, Pick, i)->number, i);

    assert_ok(ens_answer(world, (ens_choice){.ticket = choice.ticket, .player = choice.player}, 2));
    assert_story(game, "pick2 commit:1");
    const ens_beat *beat = ens_last_action(world).beats;
    assert_true(beat->kind == ENS_BEAT_ANSWER && beat->entity.id == ENS_WORLD.id);
    assert_true(beat->cause == -1 && beat->earlier_cause == 1);
    assert_false(ens_waiting(world));
    assert_closed(game, choice);
}

static void inputs_ticks_and_systems_are_refused_meanwhile(void **state) {
    ASKING(state);
    ens_reduce(book, Go, ask_world);
    ens_system(book, score);
    ens_world *world = start(game);
    ens_emit(world, Go);
    uint64_t waiting = ens_hash(world);
    assert_status(ens_emit(world, Note), ENS_WAITING);
    assert_status(ens_emit(world, Pick), ENS_WAITING);
    assert_status(ens_run(world, "score"), ENS_WAITING);
    assert_advance(world, 5, 0, ENS_WAITING);
    assert_int_equal(ens_hash(world), waiting);
    assert_ok(pick(world, 0));
    assert_advance(world, 5, 5, ENS_OK);
}

static void an_option_that_is_not_listed_is_an_error(void **state) {
    ASKING(state);
    ens_reduce(book, Go, ask_world);
    ens_world *world = start(game);
    ens_emit(world, Go);
    ens_choice choice = world_choice(world);
    choice.count = 99;
    assert_status(ens_answer(world, choice, 3), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "3 options");
    assert_int_equal(ens_option(world, choice, Pick, UINT32_MAX)->number, 0);
    assert_error(game, ENS_ERROR_INVALID, "3 options");
    assert_int_equal(ens_option(world, choice, Note, 1)->number, 0);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Pick");
    assert_closed(game, (ens_choice){0});
    assert_closed(game, (ens_choice){.ticket = choice.ticket, .player = ens_spawn(world)});
    assert_ok(ens_answer(world, choice, 0));
}

static void ask_to_go(ens_call *call) { ens_ask(call->world, Go, NULL, .count = 2); }

static void options_need_no_fields_and_by_default_cannot_be_cancelled(void **state) {
    ASKING(state);
    ens_reduce(book, Note, ask_to_go);
    ens_reduce(book, Go, score);
    ens_world *world = start(game);
    ens_emit(world, Note);
    assert_true(world_choice(world).count == 2 && !world_choice(world).cancellable);
    assert_status(ens_cancel_choice(world, world_choice(world)), ENS_REFUSED);
    assert_ok(pick(world, 1));
    assert_int_equal(points(world), 1);
}

static void a_choice_holds_the_texts_of_its_options(void **state) {
    CAMPAIGN(state);
    ens_world *world = start(game);
    play_steps(world, 0, CANCEL);
    for (int i = 0; i < 3; i++) {
        ens_spawn(world);
        assert_ok(ens_flush(world));
    }
    ens_text gold = ens_option(world, ens_choice_of(world, lettered(world, 'a')), Loot, 0)->prize;
    assert_string_equal(ens_text_chars(world, gold), "gold");
    assert_ok(pick(world, 1));
    ens_emit(world, Note);
    assert_string_equal(ens_text_chars(world, gold), "");
    assert_error(game, ENS_ERROR_STALE, "");
}

static void follow_up(ens_call *call) { ens_emit(call->world, Note, .number = 7); }
static void follow_pick(ens_call *call) { ens_emit(call->world, Note, .number = ens_event(call, Pick)->number); }

/* Go asks each unit, and leaves a 7 to be told afterwards. */
static ens_world *ask_three_players(Game *game) {
    ens_reduce(game->book, Go, ask_entity, ENS_WITH(Health), .order_by = "Label.letter", .descending = true);
    ens_reduce(game->book, Go, follow_up);
    ens_reduce(game->book, Note, tell_note);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 9});
    for (const char *letter = "abc"; *letter; letter++) unit(world, *letter);
    assert_ok(ens_emit(world, Go));
    return world;
}

static void several_players_answer_in_any_order_and_the_rest_waits_for_the_last(void **state) {
    ASKING(state);
    ens_reduce(book, Pick, speak, AS("by"));
    ens_reduce(book, Pick, follow_pick);
    ens_world *world = ask_three_players(game);
    ens_choice choices[3] = {{0}};
    assert_int_equal(ens_open_choices(world, choices, 2), 3);
    assert_int_equal(choices[2].ticket, 0);
    ens_open_choices(world, choices, 3);
    for (int i = 0; i < 3; i++) assert_int_equal(letter_of(world, choices[i].player), 'a' + i);
    assert_closed(game, (ens_choice){.ticket = choices[0].ticket, .player = choices[1].player});

    assert_ok(ens_answer(world, choices[1], 1));
    assert_false(ens_choice_of(world, choices[0].player).cancellable);
    assert_status(ens_cancel_choice(world, choices[0]), ENS_REFUSED);
    assert_ok(ens_answer(world, choices[2], 2));
    assert_story(game, "pick1 by:b pick2 by:c");
    assert_status(ens_emit(world, Go), ENS_WAITING);
    assert_ok(ens_answer(world, choices[0], 0));
    assert_story(game, "pick0 by:a 7 1 2 0");
}

static void a_choice_ends_with_its_player_and_the_last_death_lets_the_rest_go_on(void **state) {
    ASKING(state);
    ens_world *world = ask_three_players(game);
    ens_choice first = ens_choice_of(world, lettered(world, 'a'));
    ens_destroy(world, first.player);
    assert_int_equal(ens_open_choices(world, NULL, 0), 2);
    assert_closed(game, first);
    assert_ok(pick(world, 1));
    ens_destroy(world, lettered(world, 'c'));
    assert_false(ens_waiting(world));
    assert_ok(ens_emit(world, Note, .number = 8));
    assert_story(game, "pick1 7 8");
}

static void slay_rivals(ens_call *call) {
    for (ens_query q = ens_select(call->world, ENS_WITH(Health)); ens_next(&q);) {
        if (q.entity.id != call->entity.id) ens_destroy(call->world, q.entity);
    }
}

static void an_answer_that_kills_the_other_players_is_the_last(void **state) {
    ASKING(state);
    ens_reduce(book, Pick, slay_rivals);
    assert_ok(pick(ask_three_players(game), 2));
    assert_story(game, "pick2 7");
}

static void a_player_who_dies_in_the_asking_beat_stops_nothing(void **state) {
    ASKING(state);
    ens_after_hook(book, Go, die, ENS_WITH(Health));
    assert_false(ens_waiting(ask_three_players(game)));
    assert_story(game, "7");
}

static void the_rest_is_not_lost_when_the_flush_that_killed_the_last_player_fails(void **state) {
    ASKING(state);
    ens_watch(book, Health, break_down, .on = ENS_REMOVED);
    ens_world *world = ask_three_players(game);
    slay_rivals(&(ens_call){.world = world});
    assert_status(ens_flush(world), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_ok(ens_emit(world, Note, .number = 8));
    assert_story(game, "7 8");
}

static bool picks(const ens_call *call) { return ens_event(call, Pick)->number == *(const char *)call->user - '0'; }

static void a_refused_or_failed_answer_leaves_the_choice_open_and_a_cancelled_one_closes_it(void **state) {
    ASKING(state);
    ens_reduce(book, Go, ask_world);
    ens_reduce(book, Go, follow_up);
    ens_reduce(book, Note, tell_note);
    ens_guard(book, Pick, forbid, .when = picks, .user = "0");
    ens_reduce(book, Pick, break_down, .when = picks, .user = "1");
    ens_hook(book, Pick, ens_cancel, .when = picks, .user = "2");
    ens_world *world = start(game);
    ens_emit(world, Go);
    ens_choice choice = world_choice(world);
    uint64_t waiting = ens_hash(world);
    assert_status(ens_answer(world, choice, 0), ENS_REFUSED);
    assert_says(ens_last_error(world)->message, "not today");
    assert_status(ens_answer(world, choice, 1), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_int_equal(ens_hash(world), waiting);
    assert_true(world_choice(world).cancellable);
    assert_status(ens_answer(world, choice, 2), ENS_CANCELLED);
    assert_story(game, "pick1 7");
}

static void an_answer_can_ask_again_but_that_cannot_be_cancelled(void **state) {
    ASKING(state);
    ens_reduce(book, Go, ask_world);
    ens_reduce(book, Go, follow_up);
    ens_reduce(book, Note, tell_note);
    ens_reduce(book, Pick, ask_entity, .when = picks, .user = "0");
    ens_world *world = start(game);
    ens_emit(world, Go);
    ens_choice first = world_choice(world);
    assert_ok(pick(world, 0));
    assert_closed(game, first);
    assert_status(ens_cancel_choice(world, world_choice(world)), ENS_REFUSED);
    assert_ok(pick(world, 1));
    assert_story(game, "pick0 pick1 7");
}

static void a_ticket_names_one_asking_through_undo_and_in_a_clone_but_not_in_a_save(void **state) {
    ASKING(state);
    ens_reduce(book, Go, ask_world);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 9});
    ens_emit(world, Go);
    ens_choice first = world_choice(world);
    uint64_t waiting = ens_hash(world);
    ens_answer(world, first, 0);
    ens_undo(world);
    assert_int_equal(world_choice(world).ticket, first.ticket);
    ens_undo(world);
    assert_closed(game, first);
    ens_emit(world, Go);
    assert_closed(game, first);
    assert_int_equal(ens_hash(world), waiting);

    ens_choice second = world_choice(world);
    ens_world *clone = ens_clone(world, NULL);
    assert_ok(ens_answer(clone, second, 1));
    ens_emit(clone, Go);
    assert_true(world_choice(clone).ticket != first.ticket && world_choice(clone).ticket != second.ticket);
    ens_destroy_world(clone);

    ens_buffer save = {0};
    ens_save(world, &save);
    assert_ok(ens_load(world, save.bytes, save.size, NULL));
    ens_free_buffer(&save);
    assert_closed(game, first);
    assert_closed(game, second);
    assert_ok(pick(world, 2));
}

static void a_ticket_does_not_answer_what_a_clone_puts_in_its_place(void **state) {
    ASKING(state);
    ens_reduce(book, Go, ask_world);
    ens_reduce(book, Note, ask_entity);
    ens_world *world = start(game), *other = ens_clone(world, NULL);
    ens_emit(world, Go);
    ens_emit(other, Note);
    ens_choice replaced = world_choice(world);
    assert_ok(ens_clone_into(world, other));
    ens_destroy_world(other);
    assert_closed(game, replaced);
}

static void the_host_can_write_meanwhile_and_its_events_wait_their_turn(void **state) {
    ASKING(state);
    ens_watch(book, Health, tell_hp, AS("hp"));
    ens_watch(book, Health, sting);
    ens_reduce(book, Damage, speak, AS("damage"));
    ens_world *world = ask_three_players(game);
    ens_destroy(world, lettered(world, 'c'));
    ens_set(world, lettered(world, 'a'), Health, hp, 4);
    assert_ok(ens_flush(world));
    assert_story(game, "hp:a10>4");
    ens_begin(world);
    ens_set(world, lettered(world, 'b'), Health, hp, 5);
    assert_ok(ens_commit(world));
    ens_set(world, lettered(world, 'b'), Health, hp, 6);
    assert_ok(pick(world, 0));
    assert_ok(pick(world, 1));
    assert_story(game, "hp:b10>5 hp:b5>6 pick0 pick1 7 damage damage damage");
}

static void an_equal_write_leaves_a_choice_cancellable_and_cancelling_can_be_undone(void **state) {
    ASKING(state);
    allow_way(book, Health);
    ens_world *world = ask_three_players(game);
    ens_choice choice = ens_choice_of(world, lettered(world, 'b'));
    uint64_t waiting = ens_hash(world);
    put(world, choice.player, Health, hp, int32_t, 10);
    assert_int_equal(ens_hash(world), waiting);
    assert_ok(ens_cancel_choice(world, choice));
    assert_false(ens_waiting(world));
    assert_ok(ens_undo(world));
    assert_int_equal(ens_hash(world), waiting);
    assert_ok(ens_answer(world, choice, 1));
}

static void an_answer_inside_a_transaction_is_taken_back_with_it(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    ens_world *world = start(game);
    play_steps(world, 0, ANSWER);
    for (int commits = 0; commits < 2; commits++) {
        ens_begin(world);
        assert_ok(play(world, ANSWER));
        assert_ok(commits ? ens_commit(world) : ens_abort(world));
        assert_at(world, &course, ANSWER + commits);
    }
    finish_on_course(world, &course, ANSWER + 1);
}

static void end_on_a_point(ens_call *call) {
    if (points(call->world)) ens_end(call);
}

static void try_to_ask(ens_call *call) { say(call->world, "%s", ens_status_name(offer(call->world, ENS_NONE))); }

static void an_ending_drops_open_choices_and_the_rest_and_undo_brings_them_back(void **state) {
    ASKING(state);
    ens_define(book, Victory);
    ens_ending(book, Victory, end_on_a_point);
    ens_reduce(book, Victory, try_to_ask);
    ens_reduce(book, Pick, score, .when = picks, .user = "2");
    ens_world *world = ask_three_players(game);
    for (int by_host = 0; by_host < 2; by_host++) {
        if (by_host) ens_set(world, ENS_WORLD, Score, points, 1);
        assert_ok(by_host ? ens_flush(world) : pick(world, 2));
        assert_story(game, by_host ? "ENS_ENDED" : "pick2 ENS_ENDED");
        assert_true(ens_ended(world) && !ens_waiting(world));
        assert_status(ens_emit(world, Note), ENS_ENDED);
        assert_ok(ens_undo(world));
    }
    for (int i = 0; i < 3; i++) assert_ok(pick(world, 0));
    assert_story(game, "pick0 pick0 pick0 7");
}

static void an_ending_in_the_asking_beat_drops_the_choice(void **state) {
    ASKING(state);
    ens_ending(book, Damage, end_on_a_point);
    ens_after_hook(book, Go, score);
    ens_world *world = ask_three_players(game);
    assert_true(ens_ended(world) && !ens_waiting(world));
    assert_beats(game, "input(Go) ending(Damage)<0");
}

static void ask_badly(ens_call *call) {
    ens_world *world = call->world;
    const Loot stale = {{UINT64_C(7) << 32 | 7}};
    switch (ens_event(call, Note)->number) {
    case 0: ens_ask(world, Go, NULL, .count = 0); break;
    case 1: ens_ask(world, Pick, NULL, .count = 1); break;
    case 2: ens_ask(world, Health, (&(Health){0}), .count = 1); break;
    case 3: ens_ask(world, Loot, &stale, .count = 1); break;
    case 4: offer(world, (ens_entity){UINT64_C(5) << 32 | 5}); break;
    case 5: ask_world(call), ask_world(call); break;
    case 6: ens_resolve(world, Go, &(Go){0}); break;
    case 7: ens_run(world, "asker"); break;
    case 8: ens_begin(world), ask_world(call), ens_commit(world); break;
    default: ens_emit(world, Damage);
    }
}

static void asking_badly_or_where_nothing_can_wait_fails_the_action(void **state) {
    static const ens_error expected[] = {{ENS_ERROR_INVALID, "one or more"},   {ENS_ERROR_INVALID, "one or more"},
                                         {ENS_ERROR_WRONG_TYPE, "Health"},     {ENS_ERROR_STALE, "Loot.prize"},
                                         {ENS_ERROR_STALE, "ens_ask"},         {ENS_ERROR_DUPLICATE, "already"},
                                         {ENS_ERROR_MISPLACED, "ens_resolve"}, {ENS_ERROR_MISPLACED, "ens_run"},
                                         {ENS_ERROR_MISPLACED, "transaction"}, {ENS_ERROR_READ_ONLY, "hook"}};
    ASKING(state);
    ens_define(book, Loot);
    ens_reduce(book, Note, ask_badly);
    ens_reduce(book, Go, ask_world);
    ens_hook(book, Damage, ask_entity);
    ens_system(book, ask_world, .name = "asker", .manual = true);
    ens_world *world = start(game);
    uint64_t before = ens_hash(world);
    for (int i = 0; i < (int)(sizeof expected / sizeof *expected); i++) {
        assert_status(ens_emit(world, Note, .number = i), expected[i].status);
        assert_error(game, expected[i].status, expected[i].message);
    }
    assert_status(offer(world, ENS_NONE), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "for rules");
    ens_begin(world);
    assert_status(ens_emit(world, Go), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "transaction");
    assert_ok(ens_commit(world));
    assert_int_equal(ens_hash(world), before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_choice_lists_its_options_and_what_came_before_it_commits),
        GAME_TEST(inputs_ticks_and_systems_are_refused_meanwhile),
        GAME_TEST(an_option_that_is_not_listed_is_an_error),
        GAME_TEST(options_need_no_fields_and_by_default_cannot_be_cancelled),
        GAME_TEST(a_choice_holds_the_texts_of_its_options),
        GAME_TEST(several_players_answer_in_any_order_and_the_rest_waits_for_the_last),
        GAME_TEST(a_choice_ends_with_its_player_and_the_last_death_lets_the_rest_go_on),
        GAME_TEST(an_answer_that_kills_the_other_players_is_the_last),
        GAME_TEST(a_player_who_dies_in_the_asking_beat_stops_nothing),
        GAME_TEST(the_rest_is_not_lost_when_the_flush_that_killed_the_last_player_fails),
        GAME_TEST(a_refused_or_failed_answer_leaves_the_choice_open_and_a_cancelled_one_closes_it),
        GAME_TEST(an_answer_can_ask_again_but_that_cannot_be_cancelled),
        GAME_TEST(a_ticket_names_one_asking_through_undo_and_in_a_clone_but_not_in_a_save),
        GAME_TEST(a_ticket_does_not_answer_what_a_clone_puts_in_its_place),
        GAME_TEST(the_host_can_write_meanwhile_and_its_events_wait_their_turn),
        WAY_TESTS(an_equal_write_leaves_a_choice_cancellable_and_cancelling_can_be_undone),
        GAME_TEST(an_answer_inside_a_transaction_is_taken_back_with_it),
        GAME_TEST(an_ending_drops_open_choices_and_the_rest_and_undo_brings_them_back),
        GAME_TEST(an_ending_in_the_asking_beat_drops_the_choice),
        GAME_TEST(asking_badly_or_where_nothing_can_wait_fails_the_action),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
