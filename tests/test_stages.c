/* Showing and skipping, and how a stage follows its world through history. */
#include "cues.h"

/* Showing. */

static void the_stage_and_its_views_move_only_when_a_cue_is_shown(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    const ens_world *shown = ens_stage_world(stage);
    listen_to(shown);
    bind_health(shown, a);
    hit(world, a, 3);
    hit(world, a, 2);
    assert_true(hp(world, a) == 5 && hp(shown, a) == 10);
    assert_story(game, "");
    uint64_t first = cue_at(stage, 0)->id;
    assert_ok(ens_show(stage, first));
    assert_story(game, "hit:a3 a=7");
    assert_false(ens_can_show(stage, first));
    assert_ok(ens_show(stage, first));
    assert_story(game, "");
    show_all(stage);
    assert_story(game, "hit:a2 a=5");
    assert_caught_up(stage, world);
}

static void halve(ens_call *call) { ens_event(call, Damage)->amount /= 2; }

static void tell_forecast(const ens_view *view) {
    Damage damage = {.target = view->entity, .amount = 8};
    assert_ok(ens_evaluate(view->world, Damage, &damage, NULL));
    say(view->world, "%d", damage.amount);
}

static void an_evaluation_goes_by_what_is_shown(void **state) {
    PRODUCTION(state);
    ens_hook(book, Damage, halve, .role = "target", ENS_WITH(Shielded));
    ens_hook(book, Damage, soften, .role = "target", .bundle = "armour");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    ens_bind(ens_stage_world(stage), tell_forecast, .entity = a);
    ens_add(world, a, Shielded);
    assert_ok(ens_flush(world));
    ens_attach(world, a, "armour", ENS_NONE);
    hit(world, a, 8);
    assert_story(game, "8");
    show_all(stage);
    assert_story(game, "4 3");
}

static void tell_move(const ens_view *view) {
    int sign = view->change->notice == ENS_ENTERED ? '+' : view->change->notice == ENS_LEFT ? '-' : '=';
    say(view->world, "%c%c", sign, letter_of(view->world, view->change->entity));
}

static void the_stages_views_can_read_what_the_cue_destroyed(void **state) {
    PRODUCTION(state);
    ens_watch(book, Health, die, .field = "hp", ENS_FALLS_TO(0));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    listen_to(ens_stage_world(stage));
    ens_bind_list(ens_select(ens_stage_world(stage), ENS_WITH(Health)), tell_move);
    hit(world, a, 10);
    unit(world, 'b');
    assert_ok(ens_flush(world));
    assert_story(game, "+a");
    show_all(stage);
    assert_story(game, "hit:a10 -a +b");
}

static void tell_loss(const ens_view *view) {
    const ens_update *update = view->cue ? ens_cue_update(view->cue, view->entity, Health) : NULL;
    if (update) {
        say(view->world, "%d>%d", ((const Health *)update->before)->hp, ((const Health *)update->after)->hp);
    } else {
        say(view->world, "%s", view->cue ? "no update" : "no cue");
    }
}

static void a_stages_listener_is_given_the_cue_that_is_being_shown(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    ens_listen_all(ens_stage_world(stage), tell_loss, .entity = a);
    hit(world, a, 3);
    hit(world, a, 2);
    show_at(stage, 0);
    assert_ok(ens_tell(ens_stage_world(stage), Damage, .target = a));
    assert_ok(ens_skip(stage));
    assert_story(game, "10>7 no cue no cue");
}

static void showing_runs_no_rules(void **state) {
    PRODUCTION(state);
    ens_watch(book, Health, tell_hp, AS("watch"));
    ens_watch(book, Health, tell_hp, AS("late"), .bundle = "spy");
    ens_check(book, Health, speak, AS("check"), .on = ENS_CHANGED);
    ens_every(book, 2, sting, ENS_WITH(Poison));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    ens_attach(world, a, "spy", ENS_NONE);
    ens_add(world, a, Poison);
    assert_advance(world, 2, 2, ENS_OK);
    assert_story(game, "check:a watch:a10>7 late:a10>7");
    show_all(stage);
    assert_caught_up(stage, world);
    assert_story(game, "");
}

static void hit_again(const ens_view *view) {
    const Damage *damage = ens_heard(view, Damage);
    if (damage->amount > 1)
        assert_ok(ens_post(game_of(view->world)->world, Damage, .target = damage->target, .amount = 1));
}

static void a_stages_listener_can_post_to_the_real_world(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    ens_listen(ens_stage_world(stage), Damage, hit_again);
    hit(world, a, 3);
    show_at(stage, 0);
    assert_true(hp(world, a) == 6 && hp(ens_stage_world(stage), a) == 7);
    assert_cues(stage, "input(Damage)");
}

static void stages_of_one_world_go_at_their_own_paces(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *slow = open_stage(game);
    hit(world, a, 1);
    ens_stage *quick = ens_create_stage(world, NULL);
    hit(world, a, 2);
    show_all(quick);
    assert_true(hp(ens_stage_world(quick), a) == 7 && hp(ens_stage_world(slow), a) == 10);
    ens_destroy_stage(quick);
    hit(world, a, 3);
    assert_cues(slow, "input(Damage) input(Damage) input(Damage)");
}

/* Skipping. */

static void a_skip_gives_one_beat_and_the_net_change(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_stage *stage = open_stage(game);
    listen_to(ens_stage_world(stage));
    bind_health(ens_stage_world(stage), a);
    bind_health(ens_stage_world(stage), b);
    hit(world, a, 1);
    hit(world, b, 4);
    hit(world, a, 2);
    hit(world, b, -4);
    uint64_t skipped = cue_at(stage, 1)->id;
    assert_ok(ens_skip(stage));
    assert_story(game, "skip a=7");
    assert_caught_up(stage, world);
    assert_ok(ens_show(stage, skipped));
    assert_ok(ens_skip(stage));
    assert_story(game, "");
    assert_int_equal(ens_read_stage(stage).overflows, 0);
}

static void a_card_outlives_its_entity_in_cues_that_are_never_shown(void **state) {
    PRODUCTION(state);
    ens_system(book, score);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    ens_entity card = ens_spawn(world, (Name, .text = ens_make_text(world, "Fireball")), (Position));
    assert_ok(ens_emit(world, Walk, .walker = card, .x = 4));
    ens_destroy(world, card);
    for (int turn = 0; turn < 10; turn++) {
        assert_advance(world, 1, 1, ENS_OK);
        ens_spawn(world, (Name, .text = ens_make_text(world, "Filler")));
    }
    assert_ok(ens_flush(world));

    const ens_world *shown = ens_stage_world(stage);
    const Name *born = ens_cue_update(cue_at(stage, 0), card, Name)->after;
    const Position *moved = ens_cue_update(cue_at(stage, 1), card, Position)->after;
    const Name *gone = ens_cue_update(cue_at(stage, 2), card, Name)->before;
    assert_string_equal(ens_text_chars(shown, born->text), "Fireball");
    assert_int_equal(moved->x, 4);
    assert_string_equal(ens_text_chars(shown, gone->text), "Fireball");
    assert_int_equal(ens_count(ens_select(shown)), 0);
    assert_ok(ens_skip(stage));
    assert_true(points(shown) == 10 && !ens_alive(shown, card));
    assert_caught_up(stage, world);
}

static void past_its_limit_a_stage_skips_and_says_so(void **state) {
    enum { LIMIT = 40000 };
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage_with(game, (ens_stage_desc){.max_bytes = LIMIT});
    listen_to(ens_stage_world(stage));
    hit(world, a, 1);
    size_t each = ens_read_stage(stage).bytes;
    assert_true(each > sizeof(Damage) && each < LIMIT / 4);
    for (size_t waiting = 2; waiting <= LIMIT / each; waiting++) {
        hit(world, a, 1);
        assert_true(ens_read_stage(stage).waiting == waiting && ens_read_stage(stage).bytes == waiting * each);
    }
    assert_story(game, "");
    hit(world, a, 1);
    assert_story(game, "skip");
    assert_true(ens_read_stage(stage).overflows == 1 && ens_read_stage(stage).bytes == 0);
    assert_caught_up(stage, world);
    hit(world, a, 1);
    assert_cues(stage, "input(Damage)");
}

static void texts_count_towards_the_limit(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_stage *stage = open_stage_with(game, (ens_stage_desc){.max_bytes = 10000});
    char text[4000] = {0};
    for (text[0] = 0; text[0] < 3; text[0]++) {
        assert_int_equal(ens_read_stage(stage).overflows, 0);
        assert_ok(ens_emit(world, Loot, .prize = ens_make_text_raw(world, text, sizeof text)));
    }
    assert_int_equal(ens_read_stage(stage).overflows, 1);
}

/* History. */

static void a_stage_follows_undo_redo_and_rewind(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_moment mark = ens_mark(world);
    ens_stage *stage = open_stage(game);
    listen_to(ens_stage_world(stage));
    bind_health(ens_stage_world(stage), a);
    hit(world, a, 1);
    hit(world, a, 2);
    assert_ok(ens_undo(world));
    assert_ok(ens_redo(world));
    assert_ok(ens_rewind(world, mark));
    assert_ok(ens_rewind(world, mark));
    assert_cues(stage, "input(Damage) input(Damage) rewind() rewind() rewind()");
    show_all(stage);
    assert_story(game, "hit:a1 a=9 hit:a2 a=7 rewind a=9 rewind a=7 rewind a=10");
    assert_caught_up(stage, world);
}

static void a_stage_follows_an_undo_to_before_it_was_made(void **state) {
    PRODUCTION(state);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 9});
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    listen_to(ens_stage_world(stage));
    assert_ok(ens_undo(world));
    assert_true(ens_alive(ens_stage_world(stage), a));
    show_all(stage);
    assert_story(game, "rewind revoked");
    assert_caught_up(stage, world);
}

static void writes_that_are_undone_before_a_flush_never_reach_a_stage(void **state) {
    PRODUCTION(state);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 9});
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    ens_set(world, a, Health, hp, 1);
    assert_cues(stage, "");
    assert_ok(ens_undo(world));
    assert_caught_up(stage, world);
}

static void a_stage_gives_its_world_no_undo(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    open_stage(game);
    hit(world, a, 1);
    assert_status(ens_undo(world), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "keeps no history");
    assert_history(world, 0, 0);
}

static ens_stage *hit_load_and_hit(Game *game, ens_entity *a) {
    ens_world *world = start(game);
    ens_buffer *save = &production_of(game)->bytes;
    *a = unit(world, 'a');
    assert_ok(ens_save(world, save));
    ens_stage *stage = open_stage(game);
    listen_to(ens_stage_world(stage));
    bind_health(ens_stage_world(stage), *a);
    hit(world, *a, 1);
    assert_ok(ens_load(world, save->bytes, save->size, NULL));
    hit(world, *a, 2);
    return stage;
}

static void a_stage_follows_a_load(void **state) {
    PRODUCTION(state);
    ens_entity a;
    ens_stage *stage = hit_load_and_hit(game, &a);
    assert_cues(stage, "input(Damage) load() input(Damage)");
    show_all(stage);
    assert_story(game, "hit:a1 a=9 load a=10 hit:a2 a=8");
    assert_caught_up(stage, game->world);
}

/* Listeners must still learn that handles may name other entities. */
static void a_skip_over_a_load_tells_of_both(void **state) {
    PRODUCTION(state);
    ens_entity a;
    ens_stage *stage = hit_load_and_hit(game, &a);
    assert_ok(ens_skip(stage));
    assert_story(game, "skip load a=8");
    assert_caught_up(stage, game->world);
}

static void a_load_that_fails_leaves_no_cue(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    assert_status(ens_load(world, "nonsense", 8, NULL), ENS_ERROR_CORRUPT);
    assert_error(game, ENS_ERROR_CORRUPT, "");
    assert_caught_up(stage, world);
}

static void a_stage_follows_a_clone_into_its_world_but_not_one_out_of_it(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    ens_world *clone = ens_clone(world, NULL);
    hit(clone, a, 4);
    assert_cues(stage, "");
    assert_ok(ens_clone_into(world, clone));
    ens_destroy_world(clone);
    assert_cues(stage, "load()");
    assert_int_equal(hp(ens_stage_world(stage), a), 10);
    show_all(stage);
    assert_caught_up(stage, world);
}

static void a_stage_follows_a_replay(void **state) {
    PRODUCTION(state);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 9});
    ens_buffer *recording = &production_of(game)->bytes;
    ens_entity a = unit(world, 'a');
    assert_ok(ens_record(world, recording));
    hit(world, a, 1);
    ens_add(world, a, Poison);
    hit(world, a, 2);
    assert_ok(ens_undo(world));
    assert_ok(ens_stop_recording(world));

    world = start(game);
    ens_stage *stage = open_stage(game);
    assert_ok(ens_start_replay(world, recording->bytes, recording->size, NULL));
    while (ens_replay_next(world)) continue;
    assert_ok(ens_read_replay(world).status);
    assert_cues(stage, "load() input(Damage) writes() input(Damage) rewind()");
    show_all(stage);
    assert_int_equal(hp(ens_stage_world(stage), a), 9);
    assert_caught_up(stage, world);
}

/* Choices. */

static void ask_and_note(ens_call *call) {
    ens_emit(call->world, Note, .number = 7);
    ask_entity(call);
}

static void a_choice_is_on_the_stage_from_when_it_is_shown_until_its_answer_is(void **state) {
    PRODUCTION(state);
    ens_after_hook(book, Damage, ask_and_note, .role = "target");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    const ens_world *shown = ens_stage_world(stage);
    hit(world, a, 1);
    assert_false(ens_waiting(shown));
    show_all(stage);
    assert_caught_up(stage, world);
    ens_choice choice = ens_choice_of(shown, a);
    assert_true(choice.count == 3 && choice.cancellable && ens_option(shown, choice, Pick, 2)->number == 2);
    assert_ok(ens_answer(world, choice, 2));
    assert_cues(stage, "answer(Pick) event(Note)");
    assert_true(ens_waiting(shown));
    show_at(stage, 0);
    assert_false(ens_waiting(shown));
    show_all(stage);
    assert_caught_up(stage, world);
}

static void what_waited_for_a_choice_still_knows_its_cause(void **state) {
    PRODUCTION(state);
    ens_after_hook(book, Damage, ask_and_note, .role = "target");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    hit(world, a, 1);
    ens_add(world, a, Poison);
    assert_ok(pick(world, 0));
    assert_cues(stage, "input(Damage) writes() answer(Pick)<0 event(Note)<0");
}

static void a_stage_follows_a_cancel(void **state) {
    PRODUCTION(state);
    ens_after_hook(book, Damage, ask_and_note, .role = "target");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    listen_to(ens_stage_world(stage));
    bind_health(ens_stage_world(stage), a);
    hit(world, a, 1);
    assert_ok(ens_cancel_choice(world, ens_choice_of(world, a)));
    assert_cues(stage, "input(Damage) cancel()");
    show_all(stage);
    assert_story(game, "hit:a1 a=9 cancel a=10");
    assert_caught_up(stage, world);
}

/* Clones. */

static void a_clone_of_a_stage_plays_on_from_what_is_shown(void **state) {
    PRODUCTION(state);
    ens_watch(book, Health, score);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    hit(world, a, 1);
    hit(world, a, 2);
    show_at(stage, 0);
    ens_world *clone = ens_clone_stage(stage, &(ens_world_desc){.history_actions = 1});
    assert_true(hp(clone, a) == 9 && points(clone) == 1);
    hit(clone, a, 2);
    assert_int_equal(ens_hash(clone), ens_hash(world));
    assert_history(clone, 1, 0);
    assert_ok(ens_clone_stage_into(clone, stage));
    assert_int_equal(ens_hash(clone), stage_hash(stage));
    ens_destroy_world(clone);
    assert_int_equal(hp(ens_stage_world(stage), a), 9);
    assert_cues(stage, "input(Damage)");
}

static void a_clone_at_any_step_finishes_the_game_as_the_world_does(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    for (int step = 0; step < STEPS; step++) {
        assert_ok(play(world, step));
        assert_int_equal(contents(ens_stage_world(stage)), course.contents[step]);
        show_all(stage);
        ens_world *clone = ens_clone_stage(stage, NULL);
        finish_on_course(clone, &course, step + 1);
        ens_destroy_world(clone);
    }
    assert_at(world, &course, STEPS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(the_stage_and_its_views_move_only_when_a_cue_is_shown),
        STAGE_TEST(an_evaluation_goes_by_what_is_shown),
        STAGE_TEST(the_stages_views_can_read_what_the_cue_destroyed),
        STAGE_TEST(a_stages_listener_is_given_the_cue_that_is_being_shown),
        STAGE_TEST(showing_runs_no_rules),
        STAGE_TEST(a_stages_listener_can_post_to_the_real_world),
        STAGE_TEST(stages_of_one_world_go_at_their_own_paces),
        STAGE_TEST(a_skip_gives_one_beat_and_the_net_change),
        STAGE_TEST(a_card_outlives_its_entity_in_cues_that_are_never_shown),
        STAGE_TEST(past_its_limit_a_stage_skips_and_says_so),
        STAGE_TEST(texts_count_towards_the_limit),
        STAGE_TEST(a_stage_follows_undo_redo_and_rewind),
        STAGE_TEST(a_stage_follows_an_undo_to_before_it_was_made),
        STAGE_TEST(writes_that_are_undone_before_a_flush_never_reach_a_stage),
        STAGE_TEST(a_stage_gives_its_world_no_undo),
        STAGE_TEST(a_stage_follows_a_load),
        STAGE_TEST(a_skip_over_a_load_tells_of_both),
        STAGE_TEST(a_load_that_fails_leaves_no_cue),
        STAGE_TEST(a_stage_follows_a_clone_into_its_world_but_not_one_out_of_it),
        STAGE_TEST(a_stage_follows_a_replay),
        STAGE_TEST(a_choice_is_on_the_stage_from_when_it_is_shown_until_its_answer_is),
        STAGE_TEST(what_waited_for_a_choice_still_knows_its_cause),
        STAGE_TEST(a_stage_follows_a_cancel),
        STAGE_TEST(a_clone_of_a_stage_plays_on_from_what_is_shown),
        STAGE_TEST(a_clone_at_any_step_finishes_the_game_as_the_world_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
