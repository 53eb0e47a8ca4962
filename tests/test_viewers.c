/* What a viewer sees of entities, components and events. */
#include "viewing.h"

/* Entities and components. */

static void public_sight_gives_public_fields_and_defaults(void **state) {
    VIEWING(state);
    ens_entity card = deal(world, viewing->at.bobs_hand, 7);
    ens_set(world, card, Card, back, 2);
    ens_add(world, card, Tapped);
    ens_add(world, card, Cursed);
    ens_add(world, card, Veil, .secrecy = FACE_DOWN);
    catch_up(viewing);
    const ens_world *shown = viewing->shown;
    card = seen(viewing, card);
    assert_int_equal(ens_get(shown, card, Card)->back, 2);
    assert_int_equal(ens_get(shown, card, Card)->rank, -1);
    assert_string_equal(ens_text_chars(shown, ens_get(shown, card, Card)->name), "");
    assert_true(ens_has(shown, card, Tapped));
    assert_false(ens_has(shown, card, Cursed) || ens_has(shown, card, Veil));
    assert_same(ens_parent(shown, card), seen(viewing, viewing->at.bobs_hand));
    assert_int_equal(ens_count(ens_lookup(shown, (Card, .rank = 7))), 0);
}

static void a_hidden_entity_is_absent_from_families_and_fields(void **state) {
    VIEWING(state);
    ens_entity hidden = deal(world, viewing->at.board, 1), open = deal(world, viewing->at.board, 2);
    ens_entity child = ens_spawn(world, (Card));
    ens_add(world, hidden, Veil, .secrecy = HIDDEN);
    ens_set_parent(world, child, hidden, ENS_NONE);
    ens_add(world, open, Aim, .target = hidden, .others = ens_make_list(world, ens_entity, &hidden, 1));
    catch_up(viewing);
    const Aim *aim = ens_get(viewing->shown, seen(viewing, open), Aim);
    assert_same(seen(viewing, hidden), ENS_NONE);
    assert_int_equal(ens_child_count(viewing->shown, seen(viewing, viewing->at.board)), 1);
    assert_same(ens_parent(viewing->shown, seen(viewing, child)), ENS_NONE);
    assert_same(aim->target, ENS_NONE);
    assert_same(ens_list_items(viewing->shown, ens_entity, aim->others)[0], ENS_NONE);

    ens_remove(world, hidden, Veil);
    catch_up(viewing);
    assert_true(ens_alive(viewing->shown, aim->target));
    assert_same(ens_parent(viewing->shown, seen(viewing, child)), aim->target);
}

static void secret_changes_make_no_cue(void **state) {
    VIEWING(state);
    ens_entity card = deal(world, viewing->at.deck, 1);
    catch_up(viewing);
    ens_set(world, card, Card, rank, 2);
    ens_add(world, card, Cursed);
    ens_set(world, ENS_WORLD, Round, omen, ens_roll(world, NULL, 6));
    ens_schedule(world, (Pick), .owner = viewing->at.alice, .after = 3);
    ens_entity stranger = ens_spawn(world, (Veil));
    ens_set_parent(world, stranger, viewing->at.deck, card);
    assert_ok(ens_flush(world));
    assert_ok(ens_undo(world));
    assert_ok(ens_redo(world));
    ens_destroy(world, stranger);
    assert_ok(ens_flush(world));
    assert_int_equal(waiting(viewing), 0);
}

static ens_sight by_omen(const ens_world *world, ens_entity viewer, ens_entity entity, void *user) {
    if (entity.id != ENS_WORLD.id) return who_sees(world, viewer, entity, user);
    return (ens_sight)(ens_get(world, ENS_WORLD, Round)->omen + 1);
}

static void the_world_stands_for_the_singletons(void **state) {
    VIEWING_WITH(state, .of_entity = by_omen);
    static const Round expected[] = {[ENS_SEES_NOTHING] = {0, -1}, [ENS_SEES_PUBLIC] = {5, -1}, {5, 1}};
    ens_set(world, ENS_WORLD, Round, number, 5);
    for (int32_t step = 0; step < 4; step++) {
        ens_set(world, ENS_WORLD, Round, omen, step % 3 - 1);
        assert_ok(ens_flush(world));
        show_all(viewing->stage);
        assert_memory_equal(ens_get(viewing->shown, ENS_WORLD, Round), &expected[step % 3], sizeof(Round));
    }
}

static void a_reveal_sends_only_the_current_values(void **state) {
    VIEWING(state);
    ens_entity card = deal(world, viewing->at.deck, 1);
    catch_up(viewing);
    ens_entity handle = seen(viewing, card);
    ens_set(world, card, Card, rank, 9);
    assert_ok(ens_flush(world));
    ens_set_parent(world, card, viewing->at.hand, ENS_NONE);
    assert_ok(ens_flush(world));
    const ens_update *update = ens_cue_update(only_cue(viewing), handle, Card);
    assert_int_equal(update->notice, ENS_CHANGED);
    assert_int_equal(((const Card *)update->before)->rank, -1);
    assert_int_equal(((const Card *)update->after)->rank, 9);
    catch_up(viewing);
    assert_string_equal(ens_text_chars(viewing->shown, ens_get(viewing->shown, handle, Card)->name), "knave");
}

static void what_goes_out_of_sight_leaves_as_it_was_last_seen(void **state) {
    VIEWING(state);
    ens_entity card = deal(world, viewing->at.board, 4);
    catch_up(viewing);
    ens_entity handle = seen(viewing, card);
    ens_set(world, card, Card, rank, 5);
    ens_set_parent(world, card, viewing->at.vault, ENS_NONE);
    assert_ok(ens_flush(world));
    const ens_update *update = ens_cue_update(only_cue(viewing), handle, Card);
    assert_int_equal(update->notice, ENS_REMOVED);
    assert_int_equal(((const Card *)update->before)->rank, 4);
    assert_same(ens_real_entity(ens_stage_feed(viewing->stage), handle), ENS_NONE);

    ens_set_parent(world, card, viewing->at.board, ENS_NONE);
    catch_up(viewing);
    assert_false(ens_alive(viewing->shown, handle));
}

static void the_predicate_is_asked_again_only_when_what_it_read_changes(void **state) {
    VIEWING(state);
    ens_entity card = ENS_NONE;
    for (int32_t rank = 0; rank < 50; rank++) card = deal(world, viewing->at.bobs_hand, rank);
    catch_up(viewing);
    viewing->askings = 0;
    ens_set(world, card, Card, back, 1);
    ens_set(world, ENS_WORLD, Round, number, 1);
    catch_up(viewing);
    assert_in_range(viewing->askings, 0, 2);

    ens_set(world, viewing->at.bobs_hand, Zone, to_others, FACE_UP);
    catch_up(viewing);
    assert_int_equal(ens_get(viewing->shown, seen(viewing, card), Card)->rank, 49);
    ens_add(world, viewing->at.alice, Seer);
    catch_up(viewing);
    assert_true(ens_alive(viewing->shown, seen(viewing, viewing->at.vault)));
}

static ens_sight by_query(const ens_world *world, ens_entity viewer, ens_entity entity, void *user) {
    bool is_lit = ens_now(world) == 2 || ens_count(ens_lookup(world, (Card, .rank = 13))) ||
                  ens_count(ens_select(world, ENS_WITH(Cursed))) || ens_child_count(world, viewer);
    return is_lit ? ENS_SEES_ALL : who_sees(world, viewer, entity, user);
}

static void assert_vault_is_seen(const Viewing *viewing, bool expected) {
    assert_ok(ens_flush(viewing->game.world));
    assert_int_equal(seen(viewing, viewing->at.vault).id != 0, expected);
}

static void a_predicate_may_read_queries_indexes_families_and_the_clock(void **state) {
    VIEWING_WITH(state, .of_entity = by_query);
    ens_entity card = deal(world, viewing->at.vault, 1);
    for (int is_on = 1; is_on >= 0; is_on--) {
        ens_set(world, card, Card, rank, is_on ? 13 : 1);
        assert_vault_is_seen(viewing, is_on);
    }
    for (int is_on = 1; is_on >= 0; is_on--) {
        assert_ok(is_on ? ens_add(world, card, Cursed) : ens_remove(world, card, Cursed));
        assert_vault_is_seen(viewing, is_on);
    }
    for (int is_on = 1; is_on >= 0; is_on--) {
        ens_set_parent(world, card, is_on ? viewing->at.alice : ENS_NONE, ENS_NONE);
        assert_vault_is_seen(viewing, is_on);
    }
    for (int is_on = 1; is_on >= 0; is_on--) {
        ens_advance(world, 2);
        assert_vault_is_seen(viewing, is_on);
    }
}

/* Events. */

static const Strike *strike_seen(const Viewing *viewing, ens_entity target, ens_entity source) {
    ens_world *world = viewing->game.world;
    assert_ok(ens_flush(world));
    show_all(viewing->stage);
    assert_ok(ens_emit(world, Strike, target, source, 3, ens_make_text(world, "ha")));
    return waiting(viewing) ? ens_beat_event(&only_cue(viewing)->beat, Strike) : NULL;
}

static void an_event_is_seen_as_the_least_seen_entity_that_it_names(void **state) {
    VIEWING(state);
    const Parlour *at = &viewing->at;
    const Strike *blow = strike_seen(viewing, at->alice, deal(world, at->board, 1));
    assert_string_equal(ens_text_chars(viewing->shown, blow->cry), "ha");
    assert_same(blow->target, seen(viewing, at->alice));

    blow = strike_seen(viewing, at->alice, at->bob);
    assert_int_equal(blow->cry.id, 0);
    assert_int_equal(blow->amount, 3);
    assert_same(blow->source, seen(viewing, at->bob));

    assert_null(strike_seen(viewing, at->board, at->vault));
    assert_int_equal(waiting(viewing), 0);
}

static void an_event_that_names_nothing_is_seen_as_the_world_is(void **state) {
    VIEWING(state);
    assert_int_equal(strike_seen(viewing, ENS_NONE, ENS_NONE)->cry.id, 0);
    ens_add(world, viewing->at.alice, Seer);
    assert_int_not_equal(strike_seen(viewing, ENS_NONE, ENS_NONE)->cry.id, 0);
}

static void destroy_target(ens_call *call) { ens_destroy(call->world, call->entity); }

static void an_event_still_names_what_it_destroyed(void **state) {
    ens_after_hook(book_of(state), Strike, destroy_target, .role = "target");
    VIEWING(state);
    ens_entity card = deal(world, viewing->at.board, 1);
    catch_up(viewing);
    ens_entity handle = seen(viewing, card);
    assert_same(strike_seen(viewing, card, ENS_NONE)->target, handle);
}

static ens_sight by_amount(const ens_world *world, ens_entity viewer, const ens_beat *beat, void *user) {
    assert_true(ens_has(world, viewer, Player) && user);
    return (ens_sight)ens_beat_event(beat, Strike)->amount;
}

static void of_event_decides_but_cannot_name_what_is_hidden(void **state) {
    VIEWING_WITH(state, .of_entity = who_sees, .of_event = by_amount);
    for (int32_t sight = ENS_SEES_NOTHING; sight <= ENS_SEES_ALL; sight++) {
        assert_ok(ens_emit(world, Strike, viewing->at.board, viewing->at.vault, sight, ens_make_text(world, "ha")));
        assert_int_equal(waiting(viewing), sight != ENS_SEES_NOTHING);
        if (sight == ENS_SEES_NOTHING) continue;
        const Strike *blow = ens_beat_event(&only_cue(viewing)->beat, Strike);
        assert_same(blow->source, ENS_NONE);
        assert_string_equal(ens_text_chars(viewing->shown, blow->cry), sight == ENS_SEES_ALL ? "ha" : "");
        show_all(viewing->stage);
    }
}

/* Alice strikes, so the vault does, so Bob does, and so he does again. */
static void strike_back(ens_call *call) {
    const Parlour *at = &((Viewing *)ens_world_user(call->world))->at;
    const ens_entity sources[] = {at->bob, at->bob, at->vault};
    int32_t left = ens_event(call, Strike)->amount - 1;
    if (left > 0) ens_emit(call->world, Strike, .target = at->alice, .source = sources[left - 1], .amount = left);
}

static void a_hidden_event_shows_only_its_effects_and_is_no_cause(void **state) {
    ens_after_hook(book_of(state), Strike, strike_back);
    VIEWING(state);
    assert_ok(ens_emit(world, Strike, .target = viewing->at.bob, .amount = 4));
    assert_int_equal(waiting(viewing), 4);
    const ens_cue *hidden = ens_next_cue(viewing->stage, ens_next_cue(viewing->stage, 0)->id);
    const ens_cue *effect = ens_next_cue(viewing->stage, hidden->id), *last = ens_next_cue(viewing->stage, effect->id);
    assert_int_equal(hidden->beat.kind, ENS_BEAT_WRITES);
    assert_true(!hidden->beat.payload && !hidden->beat.event.key && !hidden->cause);
    assert_non_null(ens_cue_update(hidden, seen(viewing, viewing->at.alice), Player));
    assert_int_equal(effect->cause, 0);
    assert_int_equal(last->cause, effect->id);
    assert_null(last->beat.rule);
}

static void strike_in_vain(ens_call *call) { ens_emit(call->world, Strike, .amount = -1); }

static void hooks_and_guards_leave_no_names_and_skipped_events_no_cue(void **state) {
    ens_reduce(book_of(state), Pick, strike_in_vain);
    VIEWING(state);
    ens_attach(world, viewing->at.alice, "ward", viewing->at.vault);
    assert_int_equal(strike_seen(viewing, viewing->at.alice, ENS_NONE)->amount, 2);
    assert_non_null(ens_last_action(world).beats[0].contributions);
    assert_null(only_cue(viewing)->beat.contributions);
    show_all(viewing->stage);

    assert_status(ens_emit(world, Strike, .target = viewing->at.alice, .amount = 1), ENS_CANCELLED);
    assert_status(only_cue(viewing)->beat.outcome, ENS_CANCELLED);
    assert_null(only_cue(viewing)->beat.reason);
    show_all(viewing->stage);

    assert_ok(ens_emit(world, Pick));
    assert_int_equal(ens_last_action(world).count, 2);
    assert_non_null(ens_beat_event(&only_cue(viewing)->beat, Pick));
}

static void a_hidden_timer_shows_neither_itself_nor_its_tick(void **state) {
    VIEWING(state);
    ens_entity card = deal(world, viewing->at.hand, 1);
    ens_add(world, card, Aim,
            .fuse = ens_schedule(world, (Pick, .card = viewing->at.vault), .owner = card, .period = 4));
    catch_up(viewing);
    assert_int_equal(ens_get(viewing->shown, seen(viewing, card), Aim)->fuse.id, 0);
    assert_int_equal(ens_timers_of(viewing->shown, seen(viewing, card), NULL, 0), 0);
    ens_advance(world, 10);
    assert_int_equal(only_cue(viewing)->beat.kind, ENS_BEAT_CLOCK);
    assert_int_equal(only_cue(viewing)->tick, 10);
}

static void the_ending_is_seen(void **state) {
    VIEWING(state);
    assert_ok(ens_emit(world, Strike, .target = viewing->at.bob, .amount = 20));
    catch_up(viewing);
    assert_true(ens_ended(viewing->shown));
}

/* Misuse. */

static void sight_is_defined_once_and_before_play(void **state) {
    Game *game = *state;
    assert_status(ens_define_sight(game->book, .of_event = by_amount), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "needs `of_entity`");
    assert_ok(ens_define_sight(game->book, .of_entity = who_sees));
    assert_status(ens_define_sight(game->book, .of_entity = who_sees), ENS_ERROR_DUPLICATE);
    assert_error(game, ENS_ERROR_DUPLICATE, "already has its sight");
    assert_status(ens_public(game->book, Card, "suit"), ENS_ERROR_UNKNOWN_FIELD);
    assert_error(game, ENS_ERROR_UNKNOWN_FIELD, "suit");
    assert_status(ens_public(game->book, ens_child, NULL), ENS_ERROR_WRONG_TYPE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "always public");
    assert_status(ens_public_raw(game->book, ens_type_named(game->book, "Coin"), NULL), ENS_ERROR_UNKNOWN_NAME);
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "Coin");
    ens_take_rulebook_error(game->book);
    start(game);
    assert_status(ens_public(game->book, Card, "rank"), ENS_ERROR_FROZEN);
    assert_error(game, ENS_ERROR_FROZEN, "");
}

static void a_viewer_needs_sight(void **state) {
    Game *game = *state;
    ens_world *world = start(game);
    assert_null(ens_create_stage(world, &(ens_stage_desc){.viewer = ens_spawn(world)}));
    assert_error(game, ENS_ERROR_INVALID, "ens_define_sight");
}

static void a_viewer_must_be_alive(void **state) {
    VIEWING(state);
    ens_destroy(world, viewing->at.bob);
    assert_null(ens_create_stage(world, &(ens_stage_desc){.viewer = viewing->at.bob}));
    assert_error(&viewing->game, ENS_ERROR_STALE, "the viewer");
}

static ens_sight meddle(const ens_world *world, ens_entity viewer, ens_entity entity, void *user) {
    if (ens_has(world, entity, Cursed)) ens_set((ens_world *)world, viewer, Player, life, 1);
    return who_sees(world, viewer, entity, user);
}

static void a_predicate_cannot_write(void **state) {
    VIEWING_WITH(state, .of_entity = meddle);
    ens_entity card = ens_spawn(world, (Cursed));
    ens_flush(world);
    assert_true(viewing->game.errors > 0);
    assert_status(viewing->game.error.status, ENS_ERROR_READ_ONLY);
    assert_non_null(strstr(viewing->game.error.message, "a sight predicate"));
    viewing->game.errors = 0;
    assert_int_equal(ens_get(world, viewing->at.alice, Player)->life, 20);
    assert_ok(ens_remove(world, card, Cursed));
    catch_up(viewing);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        VIEWING_TEST(public_sight_gives_public_fields_and_defaults),
        VIEWING_TEST(a_hidden_entity_is_absent_from_families_and_fields),
        VIEWING_TEST(secret_changes_make_no_cue),
        VIEWING_TEST(the_world_stands_for_the_singletons),
        VIEWING_TEST(a_reveal_sends_only_the_current_values),
        VIEWING_TEST(what_goes_out_of_sight_leaves_as_it_was_last_seen),
        VIEWING_TEST(the_predicate_is_asked_again_only_when_what_it_read_changes),
        VIEWING_TEST(a_predicate_may_read_queries_indexes_families_and_the_clock),
        VIEWING_TEST(an_event_is_seen_as_the_least_seen_entity_that_it_names),
        VIEWING_TEST(an_event_that_names_nothing_is_seen_as_the_world_is),
        VIEWING_TEST(an_event_still_names_what_it_destroyed),
        VIEWING_TEST(of_event_decides_but_cannot_name_what_is_hidden),
        VIEWING_TEST(a_hidden_event_shows_only_its_effects_and_is_no_cause),
        VIEWING_TEST(hooks_and_guards_leave_no_names_and_skipped_events_no_cue),
        VIEWING_TEST(a_hidden_timer_shows_neither_itself_nor_its_tick),
        VIEWING_TEST(the_ending_is_seen),
        VIEWING_TEST(sight_is_defined_once_and_before_play),
        VIEWING_TEST(a_viewer_needs_sight),
        VIEWING_TEST(a_viewer_must_be_alive),
        VIEWING_TEST(a_predicate_cannot_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
