/* Held views: what listeners, bindings, stages and feeds get when a rollback is released. */
#include "cues.h"

static void note(ens_world *world, int32_t number) { assert_ok(ens_emit(world, Note, .number = number)); }

/* One action for each digit. A dot is a tick. */
static void notes(ens_world *world, const char *digits) {
    for (; *digits; digits++) {
        if (*digits == '.') {
            assert_advance(world, 1, 1, ENS_OK);
        } else {
            note(world, *digits - '0');
        }
    }
}

static void roll_back(ens_world *world, ens_moment mark, const char *digits) {
    assert_ok(ens_hold_views(world));
    assert_ok(ens_rewind(world, mark));
    notes(world, digits);
    assert_ok(ens_release_views(world));
}

/* The story is what a listener hears of the second timeline. Those of a stage and of a remote one hear the same. */
static void assert_correction(Game *game, const char *first, const char *second, const char *expected) {
    ens_world *world = start(game);
    ens_stage *stages[] = {open_stage(game), open_remote_stage(game)};
    listen_to(world);
    ens_moment mark = ens_mark(world);
    notes(world, first);
    pass_on_bytes(game);
    for (int i = 0; i < 2; i++) show_all(stages[i]), listen_to(ens_stage_world(stages[i]));
    game->story[0] = 0;

    roll_back(world, mark, second);
    assert_story(game, expected);
    pass_on_bytes(game);
    for (int i = 0; i < 2; i++) {
        show_all(stages[i]);
        assert_story(game, expected);
        assert_caught_up(stages[i], world);
    }
}

/* Which events. */

static void events_that_happen_again_are_not_heard_again(void **state) {
    PRODUCTION(state);
    assert_correction(game, "1.23.4", "1.23.4", "rewind");
    assert_correction(game, "123", "321", "rewind");
}

static void only_new_events_are_heard_and_in_their_order(void **state) {
    PRODUCTION(state);
    assert_correction(game, "1.2", "91.827.6", "rewind 9 8 7 6");
}

static void retractions_come_first_and_the_latest_of_them_first(void **state) {
    PRODUCTION(state);
    assert_correction(game, "12.34.56", "72.8", "rewind -6 -5 -4 -3 -1 7 8");
}

static void identical_events_are_counted(void **state) {
    PRODUCTION(state);
    assert_correction(game, "111", "1", "rewind -1 -1");
    assert_correction(game, "11", "11111", "rewind 1 1 1");
    assert_correction(game, "121", "1", "rewind -1 -2");
    assert_correction(game, "1", "121", "rewind 2 1");
}

static void an_event_at_another_tick_is_another_event(void **state) {
    PRODUCTION(state);
    assert_correction(game, "1.", ".1", "rewind -1 1");
}

ENS_EVENT(Chime, (int32_t, number));

static void an_event_of_another_type_or_entity_is_another_event(void **state) {
    PRODUCTION(state);
    ens_define(book, Chime);
    ens_world *world = start(game);
    ens_entity owners[] = {unit(world, 'a'), unit(world, 'b')};
    listen_to(world);
    ens_moment mark = ens_mark(world);
    note(world, 1);
    ens_schedule(world, (Note, .number = 2), .owner = owners[0], .after = 1);
    notes(world, ".");
    assert_ok(ens_hold_views(world));
    assert_ok(ens_rewind(world, mark));
    assert_ok(ens_emit(world, Chime, .number = 1));
    ens_schedule(world, (Note, .number = 2), .owner = owners[1], .after = 1);
    notes(world, ".");
    assert_ok(ens_release_views(world));
    assert_story(game, "1 2 rewind -2 -1 Chime 2");
}

static void loot(ens_world *world, const char *prize) {
    assert_ok(ens_emit(world, Loot, .prize = ens_make_text(world, prize)));
}

static void texts_compare_by_content_and_outlast_their_actions(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    listen_to(world);
    ens_moment mark = ens_mark(world);
    loot(world, "gold");
    loot(world, "silk");
    assert_ok(ens_hold_views(world));
    assert_ok(ens_rewind(world, mark));
    loot(world, "rope");
    loot(world, "gold");
    assert_ok(ens_forget(world, ens_mark(world)));
    note(world, 1);
    assert_ok(ens_release_views(world));
    assert_story(game, "gold silk rewind -silk rope 1");
}

static void count_down(ens_call *call) {
    int32_t number = ens_event(call, Note)->number;
    if (number > 1) ens_emit(call->world, Note, .number = number - 1);
}

static void refuse_twos(ens_call *call) {
    if (ens_event(call, Note)->number == 2) forbid(call);
}

static void the_events_of_one_action_are_retracted_in_reverse(void **state) {
    PRODUCTION(state);
    ens_reduce(book, Note, count_down);
    assert_correction(game, "4", "2", "rewind -3 -4");
}

static void a_skipped_event_is_not_retracted(void **state) {
    PRODUCTION(state);
    ens_reduce(book, Note, count_down);
    ens_guard(book, Note, refuse_twos);
    assert_correction(game, "4", "", "rewind -3 -4");
}

static void what_is_done_and_undone_within_a_hold_is_never_heard(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    listen_to(world);
    ens_moment mark = ens_mark(world);
    notes(world, "12");
    assert_ok(ens_hold_views(world));
    notes(world, "34");
    assert_ok(ens_rewind(world, mark));
    notes(world, "1356");
    assert_ok(ens_undo(world));
    assert_ok(ens_undo(world));
    assert_ok(ens_redo(world));
    assert_story(game, "1 2");
    assert_ok(ens_release_views(world));
    assert_story(game, "rewind -2 3 5");
}

static void undos_one_by_one_retract_the_latest_first(void **state) {
    PRODUCTION(state);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 9});
    listen_to(world);
    notes(world, "123");
    assert_ok(ens_hold_views(world));
    for (int i = 0; i < 3; i++) assert_ok(ens_undo(world));
    assert_ok(ens_release_views(world));
    assert_story(game, "1 2 3 rewind -3 -2 -1");
}

static void a_later_rollback_retracts_what_an_earlier_one_delivered(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    listen_to(world);
    ens_moment mark = ens_mark(world);
    notes(world, "12");
    roll_back(world, mark, "13");
    roll_back(world, mark, "4");
    assert_story(game, "1 2 rewind -2 3 rewind -3 -1 4");
}

static void events_from_before_any_listener_cannot_be_retracted(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_moment mark = ens_mark(world);
    note(world, 1);
    listen_to(world);
    note(world, 2);
    roll_back(world, mark, "");
    assert_story(game, "2 rewind -2");
}

static void retractions_go_by_each_listeners_filter(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_listen(world, Damage, tell_heard, .retract = tell_heard, .entity = b);
    ens_listen(world, Note, tell_heard);
    ens_moment mark = ens_mark(world);
    hit(world, a, 1);
    hit(world, b, 2);
    note(world, 3);
    roll_back(world, mark, "");
    assert_story(game, "hit:b2 3 -hit:b2");
}

/* Net changes. */

static void bindings_wait_and_then_get_the_net_change(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_moment mark = ens_mark(world);
    hit(world, a, 3);
    hit(world, b, 3);
    bind_health(world, a);
    bind_health(world, b);
    assert_ok(ens_hold_views(world));
    assert_ok(ens_rewind(world, mark));
    hit(world, a, 1);
    hit(world, a, 2);
    hit(world, b, 1);
    hit(world, b, 1);
    assert_story(game, "");
    assert_ok(ens_release_views(world));
    assert_story(game, "b=8");
}

static void tell_cell(const ens_view *view) {
    say(view->world, "%d", ens_cell_get(view->hub, *(const ens_cell *)view->user, int32_t));
}

static void all_of_the_hubs_bindings_wait_even_for_their_first_run(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_cell cell = ens_create_cell(world, int32_t, 1, ENS_NO_SCOPE);
    settle(game);
    ens_bind(world, tell_cell, .user = &cell);
    assert_ok(ens_hold_views(world));
    ens_cell_set(world, cell, int32_t, 2);
    ens_bind(world, tell_health, .entity = a);
    assert_story(game, "1");
    assert_ok(ens_release_views(world));
    assert_story(game, "2 a=10");
}

static void a_stage_gets_one_cue_of_changes_and_then_the_events(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_stage *stage = open_stage(game);
    open_remote_stage(game);
    ens_moment mark = ens_mark(world);
    hit(world, a, 3);
    hit(world, b, 3);
    pass_on_bytes(game);
    assert_ok(ens_hold_views(world));
    assert_ok(ens_rewind(world, mark));
    hit(world, a, 3);
    notes(world, "..");
    hit(world, b, 1);
    assert_cues(stage, "input(Damage) input(Damage)");
    assert_int_equal(production_of(game)->bytes.size, 0);
    assert_ok(ens_release_views(world));

    assert_cues(stage, "input(Damage) input(Damage) rewind() retraction(Damage) input(Damage)");
    const ens_cue *net = cue_at(stage, 2);
    assert_int_equal(net->update_count, 1);
    assert_int_equal(((const Health *)ens_cue_update(net, b, Health)->before)->hp, 7);
    assert_int_equal(((const Health *)ens_cue_update(net, b, Health)->after)->hp, 9);
    assert_true(cue_at(stage, 3)->tick == 0 && cue_at(stage, 4)->tick == 2);
    assert_true(!cue_at(stage, 3)->update_count && !cue_at(stage, 4)->update_count);
}

static void a_spawn_that_happens_again_is_not_revoked(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    listen_to(world);
    ens_moment mark = ens_mark(world);
    unit(world, 'a');
    unit(world, 'b');
    assert_ok(ens_flush(world));
    assert_ok(ens_hold_views(world));
    assert_ok(ens_rewind(world, mark));
    unit(world, 'a');
    assert_ok(ens_release_views(world));
    assert_story(game, "rewind revoked");
}

static void a_load_within_a_hold_arrives_with_the_release(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_buffer *save = &production_of(game)->bytes;
    ens_entity a = unit(world, 'a');
    assert_ok(ens_save(world, save));
    hit(world, a, 5);
    ens_stage *stage = open_stage(game);
    listen_to(world);
    bind_health(world, a);
    assert_ok(ens_hold_views(world));
    assert_ok(ens_load(world, save->bytes, save->size, NULL));
    hit(world, a, 1);
    assert_story(game, "");
    assert_cues(stage, "");
    assert_ok(ens_release_views(world));
    assert_story(game, "load hit:a1 a=9");
    assert_cues(stage, "load() input(Damage)");
    show_all(stage);
    assert_caught_up(stage, world);
}

/* Holding. */

static void holds_nest(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    listen_to(world);
    ens_moment mark = ens_mark(world);
    assert_ok(ens_hold_views(world));
    note(world, 1);
    roll_back(world, mark, "2");
    assert_story(game, "");
    assert_ok(ens_release_views(world));
    note(world, 3);
    assert_story(game, "rewind 2 3");
}

static void a_hold_with_no_rewind_only_delays(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    listen_to(world);
    assert_ok(ens_hold_views(world));
    assert_ok(ens_release_views(world));
    assert_story(game, "");
    assert_cues(stage, "");
    assert_ok(ens_hold_views(world));
    notes(world, "11.2");
    assert_ok(ens_release_views(world));
    assert_story(game, "1 1 2");
    show_all(stage);
    assert_caught_up(stage, world);
}

static void a_stage_can_show_its_earlier_cues_during_a_hold(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    listen_to(ens_stage_world(stage));
    bind_health(ens_stage_world(stage), a);
    hit(world, a, 1);
    assert_ok(ens_hold_views(world));
    show_all(stage);
    assert_story(game, "hit:a1");
    assert_ok(ens_release_views(world));
    assert_story(game, "a=9");
}

static void news_is_not_held(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    listen_to(world);
    assert_ok(ens_hold_views(world));
    note(world, 1);
    assert_ok(ens_tell(world, Note, .number = 2));
    assert_ok(ens_release_views(world));
    assert_story(game, "2 1");
}

static void post_a_note(const ens_view *view) { assert_ok(ens_post(view, Note, .number = 5)); }

static void an_input_posted_on_release_runs_after_all_that_was_held(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_listen(world, Go, post_a_note);
    listen_to(world);
    assert_ok(ens_hold_views(world));
    assert_ok(ens_emit(world, Go));
    note(world, 1);
    assert_ok(ens_release_views(world));
    assert_story(game, "Go 1 5");
}

static void a_world_can_be_destroyed_while_its_views_are_held(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    bind_health(ens_stage_world(stage), a);
    hit(world, a, 1);
    assert_ok(ens_hold_views(world));
    loot(world, "gold");
    ens_destroy_world(world);
    game->world = NULL;
    show_all(stage);
    assert_story(game, "a=9");
}

/* Misuse. */

static void hold_from_a_rule(ens_call *call) { assert_status(ens_hold_views(call->world), ENS_ERROR_MISPLACED); }
static void hold_from_a_view(const ens_view *view) { assert_status(ens_hold_views(view->user), ENS_ERROR_MISPLACED); }

static void holding_is_for_the_host_outside_any_transaction(void **state) {
    PRODUCTION(state);
    ens_reduce(book, Go, hold_from_a_rule);
    ens_world *world = start(game);
    assert_status(ens_release_views(world), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "no ens_hold_views to match");
    assert_status(ens_emit(world, Go), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "ens_hold_views is for the host");
    ens_token token = ens_listen(world, Note, hold_from_a_view, .user = (void *)world);
    note(world, 1);
    assert_error(game, ENS_ERROR_MISPLACED, "ens_hold_views is for the host");
    ens_dispose(world, token);

    assert_ok(ens_hold_views(world));
    ens_status (*const calls[])(ens_world *) = {ens_hold_views, ens_release_views};
    for (int i = 0; i < 2; i++) {
        ens_begin(world);
        assert_status(calls[i](world), ENS_ERROR_MISPLACED);
        assert_error(game, ENS_ERROR_MISPLACED, "inside a transaction");
        ens_abort(world);
    }
    assert_ok(ens_release_views(world));
    listen_to(world);
    note(world, 2);
    assert_story(game, "2");
}

static void no_stage_or_feed_starts_during_a_hold(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    assert_ok(ens_hold_views(world));
    assert_null(ens_create_stage(world, NULL));
    assert_error(game, ENS_ERROR_MISPLACED, "held");
    assert_null(ens_create_feed(world, ENS_NONE, &production_of(game)->bytes));
    assert_error(game, ENS_ERROR_MISPLACED, "held");
    assert_ok(ens_release_views(world));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(events_that_happen_again_are_not_heard_again),
        STAGE_TEST(only_new_events_are_heard_and_in_their_order),
        STAGE_TEST(retractions_come_first_and_the_latest_of_them_first),
        STAGE_TEST(identical_events_are_counted),
        STAGE_TEST(an_event_at_another_tick_is_another_event),
        STAGE_TEST(an_event_of_another_type_or_entity_is_another_event),
        STAGE_TEST(texts_compare_by_content_and_outlast_their_actions),
        STAGE_TEST(the_events_of_one_action_are_retracted_in_reverse),
        STAGE_TEST(a_skipped_event_is_not_retracted),
        STAGE_TEST(what_is_done_and_undone_within_a_hold_is_never_heard),
        STAGE_TEST(undos_one_by_one_retract_the_latest_first),
        STAGE_TEST(a_later_rollback_retracts_what_an_earlier_one_delivered),
        STAGE_TEST(events_from_before_any_listener_cannot_be_retracted),
        STAGE_TEST(retractions_go_by_each_listeners_filter),
        STAGE_TEST(bindings_wait_and_then_get_the_net_change),
        STAGE_TEST(all_of_the_hubs_bindings_wait_even_for_their_first_run),
        STAGE_TEST(a_stage_gets_one_cue_of_changes_and_then_the_events),
        STAGE_TEST(a_spawn_that_happens_again_is_not_revoked),
        STAGE_TEST(a_load_within_a_hold_arrives_with_the_release),
        STAGE_TEST(holds_nest),
        STAGE_TEST(a_hold_with_no_rewind_only_delays),
        STAGE_TEST(a_stage_can_show_its_earlier_cues_during_a_hold),
        STAGE_TEST(news_is_not_held),
        STAGE_TEST(an_input_posted_on_release_runs_after_all_that_was_held),
        STAGE_TEST(a_world_can_be_destroyed_while_its_views_are_held),
        STAGE_TEST(holding_is_for_the_host_outside_any_transaction),
        STAGE_TEST(no_stage_or_feed_starts_during_a_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
