/* Systems, and advancing the clock. */
#include "skirmish.h"

static void tell_tick(ens_call *call) {
    say(call->world, "%s@%d", (const char *)call->user, (int)ens_now(call->world));
}
static bool is_third_tick(const ens_call *call) { return ens_now(call->world) == 3; }
static void halt(ens_call *call) { ens_halt(call->world); }

static void systems_run_each_tick_by_phase_priority_and_definition(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "move");
    ens_define_phase(book, "draw");
    ens_system(book, speak, AS("draw"), .phase = "draw", .priority = 9);
    ens_system(book, speak, AS("move"), .phase = "move");
    ens_system(book, speak, AS("z"));
    ens_system(book, speak, AS("a"));
    ens_system(book, speak, AS("urgent"), .priority = 1);
    assert_advance(start(game), 2, 2, ENS_OK);
    assert_story(game, "urgent z a move draw urgent z a move draw");
}

static void a_system_runs_over_its_aspect_in_the_stated_order_as_one_beat(void **state) {
    SKIRMISH(state);
    ens_system(book, speak, AS("plain"), ENS_WITH(Health), ENS_WITHOUT(Immune));
    ens_system(book, speak, AS("sorted"), ENS_WITH(Health), .order_by = "Health.hp", .descending = true);
    ens_system(book, score, ENS_WITH(Health));
    ens_watch(book, Score, speak, AS("watcher"));
    ens_world *world = start(game);
    unit(world, 'a');
    ens_set(world, unit(world, 'b'), Health, hp, 20);
    ens_add(world, unit(world, 'c'), Immune);
    assert_advance(world, 1, 1, ENS_OK);
    assert_story(game, "plain:a plain:b sorted:b sorted:a sorted:c watcher:@");
    assert_beats(game, "system(plain) system(sorted) system(score)");
}

static void a_system_with_a_period_runs_on_its_multiples(void **state) {
    SKIRMISH(state);
    ens_system(book, tell_tick, AS("three"), .period = 3);
    ens_system(book, tell_tick, AS("two"), .period = 2);
    ens_world *world = start(game);
    assert_advance(world, 1, 1, ENS_OK);
    assert_advance(world, 6, 6, ENS_OK);
    assert_story(game, "two@2 three@3 two@4 three@6 two@6");
}

static void send_a_note(ens_call *call) { ens_emit(call->world, Note, .number = 1); }
static void send_go(ens_call *call) { ens_emit(call->world, Go); }

static void a_systems_events_resolve_before_the_next_system_unless_their_phase_is_later(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "late", Go);
    ens_reduce(book, Note, tell_note);
    ens_reduce(book, Go, speak, AS("go"));
    ens_system(book, speak, AS("last"), .phase = "late");
    ens_system(book, send_go);
    ens_system(book, send_a_note);
    ens_system(book, speak, AS("next"));
    assert_advance(start(game), 1, 1, ENS_OK);
    assert_story(game, "1 next go last");
}

static void the_host_runs_any_system_as_an_action_after_a_flush(void **state) {
    SKIRMISH(state);
    ens_system(book, send_a_note, .manual = true);
    ens_system(book, tell_tick, AS("rare"), .period = 100);
    ens_watch(book, Immune, speak, AS("flushed"));
    ens_reduce(book, Note, tell_note);
    ens_world *world = start(game);
    assert_advance(world, 5, 5, ENS_OK);
    ens_add(world, unit(world, 'a'), Immune);
    assert_ok(ens_run(world, "rare"));
    assert_ok(ens_run(world, "send_a_note"));
    assert_story(game, "flushed:a rare@5 1");
    assert_beats(game, "system(send_a_note) event(Note)<0");
    assert_int_equal(ens_now(world), 5);
}

static void run_twice(ens_call *call) {
    for (int i = 0; i < 2; i++) {
        assert_ok(ens_run(call->world, "score"));
        say(call->world, "%d", points(call->world));
    }
    assert_int_equal(ens_event(call, Note)->number, 4);
    send_go(call);
}

static void a_rule_runs_a_system_at_once_and_watchers_wait_for_its_own_beat(void **state) {
    SKIRMISH(state);
    ens_system(book, score, .manual = true);
    ens_reduce(book, Note, run_twice);
    ens_watch(book, Score, speak, AS("watcher"));
    assert_ok(ens_emit(start(game), Note, .number = 4));
    assert_story(game, "1 2 watcher:@");
    assert_beats(game, "input(Note) system(score)<0 system(score)<0 event(Go)<0");
}

static void take_from_the_left(ens_call *call) {
    ens_world *world = call->world;
    ens_entity left = lettered(world, (char)(letter_of(world, call->entity) - 1));
    ens_changes_set(call->changes, call->entity, Health, hp, left.id ? hp(world, left) : 0);
    if (!left.id) ens_changes_add(call->changes, ens_changes_spawn(call->changes, (ens_prefab){0}), Immune);
}

static void a_pure_system_sees_the_world_as_it_was_and_its_changes_apply_once(void **state) {
    SKIRMISH(state);
    ens_system(book, take_from_the_left, ENS_WITH(Health), .pure = true);
    ens_watch(book, Health, tell_hp, AS("hp"));
    ens_world *world = start(game);
    for (int i = 0; i < 3; i++) ens_set(world, unit(world, (char)('a' + i)), Health, hp, i + 1);
    assert_advance(world, 2, 2, ENS_OK);
    assert_story(game, "hp:a1>0 hp:b2>1 hp:c3>2 hp:b1>0 hp:c2>1");
    assert_int_equal(ens_count(ens_select(world, ENS_WITH(Immune))), 2);
}

static void plan_and_maybe_fail(ens_call *call) {
    bool *fails = call->user;
    ens_changes_add(call->changes, ens_changes_spawn(call->changes, (ens_prefab){0}), Immune);
    if (*fails) break_down(call);
}

static void a_failed_pure_rules_changes_are_forgotten(void **state) {
    SKIRMISH(state);
    bool fails = true;
    ens_system(book, plan_and_maybe_fail, .pure = true, .user = &fails);
    ens_world *world = start(game);
    assert_advance(world, 1, 0, ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    fails = false;
    assert_advance(world, 1, 1, ENS_OK);
    assert_int_equal(ens_count(ens_select(world)), 1);
}

static void a_halt_stops_the_advance_once_its_tick_has_committed(void **state) {
    SKIRMISH(state);
    ens_system(book, halt, .when = is_third_tick);
    ens_system(book, score);
    ens_world *world = start(game);
    assert_advance(world, 10, 3, ENS_HALTED);
    assert_int_equal(points(world), 3);
    assert_advance(world, 10, 10, ENS_OK);
    assert_advance(start(game), 3, 3, ENS_HALTED);
}

static void a_halt_outside_a_tick_does_nothing(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, halt);
    ens_watch(book, Immune, halt, .name = "watcher");
    ens_world *world = start(game);
    ens_halt(world);
    assert_ok(ens_emit(world, Go));
    ens_spawn(world, (Immune));
    assert_advance(world, 5, 5, ENS_OK);
}

static void halt_and_think_again(ens_call *call) {
    ens_begin(call->world);
    halt(call);
    ens_abort(call->world);
}

static void a_rules_abort_takes_back_its_halt(void **state) {
    SKIRMISH(state);
    ens_system(book, halt_and_think_again);
    assert_advance(start(game), 5, 5, ENS_OK);
}

static void a_tick_that_fails_is_undone_and_not_counted(void **state) {
    SKIRMISH(state);
    ens_system(book, score);
    ens_system(book, halt, .when = is_third_tick);
    ens_system(book, break_down, .when = is_third_tick);
    ens_world *world = start(game);
    ens_timer once = ens_schedule(world, (Go), .after = 3), often = ens_schedule(world, (Go), .period = 1);
    assert_advance(world, 10, 2, ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "rule break_down");
    assert_int_equal(ens_now(world), 2);
    assert_int_equal(points(world), 2);
    assert_int_equal(ens_read_timer(world, once).due, 3);
    assert_int_equal(ens_read_timer(world, often).due, 3);
    assert_int_equal(ens_last_action(world).count, 0);
}

static void the_empty_ticks_before_a_failure_count_and_the_tick_can_be_tried_again(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, tell_note);
    ens_reduce(book, Go, break_down);
    ens_world *world = start(game);
    ens_schedule(world, (Note, .number = 1), .after = 50);
    ens_timer faulty = ens_schedule(world, (Go), .after = 50);
    ens_schedule(world, (Note, .number = 2), .after = 50);
    assert_advance(world, 100, 49, ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_says(ens_last_error(world)->message, "broken");
    assert_story(game, "1");
    ens_cancel_timer(world, faulty);
    assert_advance(world, 1, 1, ENS_OK);
    assert_story(game, "1 2");
}

static void no_tick_runs_if_the_flush_fails(void **state) {
    SKIRMISH(state);
    ens_watch(book, Immune, break_down);
    ens_system(book, score);
    ens_world *world = start(game);
    ens_spawn(world, (Immune));
    assert_advance(world, 5, 0, ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_advance(world, 5, 5, ENS_OK);
    assert_int_equal(points(world), 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(systems_run_each_tick_by_phase_priority_and_definition),
        GAME_TEST(a_system_runs_over_its_aspect_in_the_stated_order_as_one_beat),
        GAME_TEST(a_system_with_a_period_runs_on_its_multiples),
        GAME_TEST(a_systems_events_resolve_before_the_next_system_unless_their_phase_is_later),
        GAME_TEST(the_host_runs_any_system_as_an_action_after_a_flush),
        GAME_TEST(a_rule_runs_a_system_at_once_and_watchers_wait_for_its_own_beat),
        GAME_TEST(a_pure_system_sees_the_world_as_it_was_and_its_changes_apply_once),
        GAME_TEST(a_failed_pure_rules_changes_are_forgotten),
        GAME_TEST(a_halt_stops_the_advance_once_its_tick_has_committed),
        GAME_TEST(a_halt_outside_a_tick_does_nothing),
        GAME_TEST(a_rules_abort_takes_back_its_halt),
        GAME_TEST(a_tick_that_fails_is_undone_and_not_counted),
        GAME_TEST(the_empty_ticks_before_a_failure_count_and_the_tick_can_be_tried_again),
        GAME_TEST(no_tick_runs_if_the_flush_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
