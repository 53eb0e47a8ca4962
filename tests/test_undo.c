/* Undo, redo and marks bring back all of the state. */
#include "campaign.h"
#include "ways.h"

static ens_world *start_undoable(Game *game) { return start_with(game, (ens_world_desc){.history_actions = 100}); }

static void walk_back_and_forth(Game *game, ens_world_desc desc) {
    Course course = chart_course(game);
    ens_world *world = start_with(game, desc);
    finish_on_course(world, &course, 0);
    assert_history(world, STEPS, 0);
    for (int round = 0; round < 2; round++) {
        for (int step = STEPS - 1; step >= 0; step--) {
            assert_ok(ens_undo(world));
            assert_at(world, &course, step);
        }
        assert_status(ens_undo(world), ENS_REFUSED);
        assert_history(world, 0, STEPS);
        for (int step = 1; step <= STEPS; step++) {
            assert_ok(ens_redo(world));
            assert_at(world, &course, step);
        }
        assert_status(ens_redo(world), ENS_REFUSED);
    }
}

static void undo_and_redo_pass_through_every_state_of_a_game(void **state) {
    CAMPAIGN(state);
    walk_back_and_forth(game, (ens_world_desc){.history_actions = STEPS});
    walk_back_and_forth(game, (ens_world_desc){.history_bytes = 1 << 20, .audit = true});
    walk_back_and_forth(game, (ens_world_desc){.trace = true});
    walk_back_and_forth(game, (ens_world_desc){.trace = true, .audit = true, .sync_test = true});
}

static void the_future_is_the_same_after_a_rewind_to_any_mark(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    ens_world *world = start(game);
    ens_moment marks[STEPS];
    for (int step = 0; step < STEPS; step++) {
        marks[step] = ens_mark(world);
        assert_ok(play(world, step));
    }
    for (int step = STEPS - 1; step >= 0; step--) {
        assert_ok(ens_rewind(world, marks[step]));
        finish_on_course(world, &course, step);
    }
}

static void the_future_is_the_same_after_redoing_up_to_any_mark(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    for (int step = 1; step < STEPS; step++) {
        ens_world *world = start(game);
        ens_moment beginning = ens_mark(world);
        play_steps(world, 0, step);
        ens_moment ahead = ens_mark(world);
        assert_ok(ens_rewind(world, beginning));
        assert_at(world, &course, 0);
        assert_ok(ens_rewind(world, ahead));
        finish_on_course(world, &course, step);
    }
}

static void a_history_can_begin_at_any_point(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    for (int step = 0; step < STEPS; step++) {
        ens_world *world = start(game);
        play_steps(world, 0, step);
        ens_moment first = ens_mark(world);
        assert_status(ens_undo(world), ENS_REFUSED);
        play_steps(world, step, STEPS);
        assert_ok(ens_rewind(world, first));
        finish_on_course(world, &course, step);
    }
}

static void going_back_and_forward_runs_no_rule_then_or_later(void **state) {
    SKIRMISH(state);
    ens_scan(book, Health);
    ens_reduce(book, Damage, wound);
    ens_check(book, Health, speak, AS("check"));
    ens_watch(book, Health, tell_hp, AS("hp"), .on = ENS_ADDED | ENS_CHANGED | ENS_REMOVED);
    ens_define_phase(book, "late");
    ens_watch_aspect(book, tell_notice, AS("late"), ENS_WITH(Health), .phase = "late");
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 9, .on_commit = tell_commit});
    ens_entity a = unit(world, 'a');
    ens_emit(world, Damage, .target = a, .amount = 3);
    ens_destroy(world, a);
    settle(game);
    for (int i = 0; i < 6; i++) {
        assert_ok(i < 3 ? ens_undo(world) : ens_redo(world));
        assert_int_equal(ens_last_action(world).count, 0);
        assert_ok(ens_flush(world));
    }
    assert_story(game, "");
    assert_ok(ens_undo(world));
    ens_emit(world, Damage, .target = a, .amount = 1);
    assert_story(game, "check:a hp:a7>6 commit:1");
}

static void write_hp_and_tile(ens_call *call) {
    int32_t number = ens_event(call, Note)->number;
    put(call->world, lettered(call->world, 'b'), Health, hp, int32_t, number);
    put(call->world, lettered(call->world, 'b'), Map, tiles[300], uint8_t, (uint8_t)number);
}

static void assert_written(const ens_world *world, ens_entity b, int number) {
    assert_int_equal(hp(world, b), number);
    assert_int_equal(ens_get(world, b, Map)->tiles[300], number);
    assert_same(ens_first(ens_lookup(world, (Health, .hp = number))), b);
}

static void each_way_of_writing_is_undone_and_redone(void **state) {
    SKIRMISH(state);
    ens_define(book, Map);
    allow_way(book, Health);
    allow_way(book, Map);
    ens_index(book, Health, "hp");
    ens_reduce(book, Note, write_hp_and_tile);
    ens_world *world = start(game);
    unit(world, 'a');
    ens_entity b = ens_spawn(world, (Label, .letter = 'b'), (Health, .hp = 0), (Map));
    ens_mark(world);
    assert_ok(ens_emit(world, Note, .number = 1));
    put(world, b, Health, hp, int32_t, 2);
    put(world, b, Map, tiles[300], uint8_t, 2);
    assert_ok(ens_flush(world));
    for (int number = 1; number >= 0; number--) {
        assert_ok(ens_undo(world));
        assert_written(world, b, number);
    }
    for (int number = 1; number <= 2; number++) {
        assert_ok(ens_redo(world));
        assert_written(world, b, number);
    }
}

static void writes_that_await_a_flush_are_undone_for_good(void **state) {
    SKIRMISH(state);
    allow_way(book, Health);
    ens_watch(book, Health, tell_hp, AS("hp"));
    ens_world *world = start_undoable(game);
    ens_entity a = unit(world, 'a');
    ens_moment mark = ens_mark(world);
    for (int by_rewind = 0; by_rewind < 2; by_rewind++) {
        put(world, a, Health, hp, int32_t, 3);
        assert_ok(by_rewind ? ens_rewind(world, mark) : ens_undo(world));
        assert_int_equal(hp(world, a), 10);
        assert_history(world, 1, 0);
        assert_status(ens_redo(world), ENS_REFUSED);
        assert_ok(ens_flush(world));
    }
    assert_story(game, "");
}

static void a_write_blocks_redo_until_it_is_undone(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_world *world = start_undoable(game);
    ens_emit(world, Go);
    ens_undo(world);
    ens_entity a = unit(world, 'a');
    assert_status(ens_redo(world), ENS_REFUSED);
    assert_true(ens_alive(world, a));
    assert_ok(ens_undo(world));
    assert_false(ens_alive(world, a));
    assert_ok(ens_redo(world));
    assert_int_equal(points(world), 1);
}

static void what_commits_nothing_is_no_step_and_leaves_redo_alone(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_guard(book, Note, forbid);
    ens_reduce(book, Damage, score, .name = "first");
    ens_reduce(book, Damage, break_down);
    ens_world *world = start_undoable(game);
    ens_emit(world, Go);
    ens_undo(world);
    assert_status(ens_emit(world, Note), ENS_REFUSED);
    assert_status(ens_emit(world, Damage), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    ens_begin(world);
    ens_emit(world, Go);
    ens_abort(world);
    ens_begin(world);
    ens_commit(world);
    ens_advance(world, 0);
    ens_mark(world);
    ens_hash(world);
    assert_history(world, 0, 1);
    assert_ok(ens_redo(world));
    assert_int_equal(points(world), 1);
}

static void an_equal_write_is_no_step(void **state) {
    SKIRMISH(state);
    allow_way(book, Health);
    ens_reduce(book, Go, score);
    ens_world *world = start_undoable(game);
    ens_entity a = unit(world, 'a');
    ens_emit(world, Go);
    put(world, a, Health, hp, int32_t, 10);
    assert_ok(ens_undo(world));
    assert_int_equal(points(world), 0);
    put(world, a, Health, hp, int32_t, 10);
    assert_ok(ens_flush(world));
    assert_history(world, 1, 1);
}

static void a_transaction_is_one_step_and_each_busy_tick_another(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_world *world = start_undoable(game);
    ens_begin(world);
    ens_emit(world, Go);
    ens_schedule(world, (Go), .period = 10);
    ens_advance(world, 10);
    ens_commit(world);
    assert_history(world, 1, 0);
    assert_advance(world, 25, 25, ENS_OK);
    const int ticks[] = {30, 20, 10, 0}, scores[] = {4, 3, 2, 0};
    for (int i = 0; i < 4; i++) {
        assert_ok(ens_undo(world));
        assert_int_equal(ens_now(world), ticks[i]);
        assert_int_equal(points(world), scores[i]);
    }
}

static void writes_whose_reactions_failed_are_a_step(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, score);
    ens_watch(book, Health, break_down);
    ens_world *world = start_with(game, (ens_world_desc){.trace = true});
    ens_entity a = unit(world, 'a');
    uint64_t before = ens_hash(world);
    ens_set(world, a, Health, hp, 3);
    assert_int_not_equal(ens_mark(world).id, 0);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_ok(ens_undo(world));
    assert_int_equal(ens_hash(world), before);
    assert_ok(ens_redo(world));
    assert_true(hp(world, a) == 3 && points(world) == 0);
    assert_int_equal(ens_hash(world), fresh_hash(world));
}

static void handles_that_were_taken_away_are_issued_again(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, soften, .bundle = "armour");
    ens_world *world = start(game);
    ens_destroy(world, ens_spawn(world));
    ens_moment mark = ens_mark(world);
    ens_entity a = unit(world, 'a');
    ens_timer timer = ens_schedule(world, (Go), .after = 1);
    ens_attachment attachment = ens_attach(world, a, "armour", ENS_NONE);
    ens_flush(world);
    assert_ok(ens_rewind(world, mark));
    assert_false(ens_alive(world, a) || ens_read_timer(world, timer).running);
    assert_null(ens_read_attachment(world, attachment).bundle);
    assert_same(ens_spawn(world), a);
    assert_false(ens_has(world, a, Health));
    assert_same(ens_schedule(world, (Note), .after = 5), timer);
    assert_same(ens_attach(world, a, "armour", ENS_NONE), attachment);
}

static uint64_t churn_handles(ens_world *world) {
    uint64_t digest = 1;
    for (int i = 0; i < 40; i++) {
        ens_entity parent = ens_spawn(world, (Poison));
        ens_timer timer = ens_schedule(world, (Go), .owner = parent, .after = 3);
        ens_set_parent(world, ens_spawn(world), parent, ENS_NONE);
        stir_number(&digest, parent.id);
        stir_number(&digest, timer.id);
        if (i % 3) ens_destroy(world, parent);
        if (i % 4 == 0) ens_cancel_timer(world, timer);
        if (i % 7 == 0) ens_flush(world);
    }
    return digest;
}

static void handles_are_the_same_with_a_history_as_without(void **state) {
    SKIRMISH(state);
    uint64_t plain = churn_handles(start(game)), hash = ens_hash(game->world);
    assert_int_equal(churn_handles(start_undoable(game)), plain);
    assert_int_equal(ens_hash(game->world), hash);
    assert_int_equal(churn_handles(start_with(game, (ens_world_desc){.trace = true, .sync_test = true})), plain);
    ens_hash(start(game));
    assert_int_equal(churn_handles(game->world), plain);
}

static void a_link_that_destroyed_its_holder_is_undone_and_works_again(void **state) {
    SKIRMISH(state);
    ens_define(book, Position);
    ens_link(book, Position, "leader", ENS_LINK_DESTROY);
    ens_world *world = start_undoable(game);
    ens_entity leader = ens_spawn(world), follower = ens_spawn(world, (Position, .leader = leader));
    for (int i = 0; i < 2; i++) {
        ens_flush(world);
        ens_destroy(world, leader);
        assert_false(ens_alive(world, follower));
        if (i) ens_flush(world);
        assert_ok(ens_undo(world));
        assert_same(ens_first(ens_lookup(world, (Position, .leader = leader))), follower);
    }
    ens_destroy(world, leader);
    assert_false(ens_alive(world, follower));
}

static void undo_lifts_an_ending_and_redo_brings_it_back(void **state) {
    CAMPAIGN(state);
    ens_world *world = start_undoable(game);
    play_steps(world, 0, STEPS);
    assert_ok(ens_undo(world));
    assert_false(ens_ended(world));
    assert_ok(ens_redo(world));
    assert_status(ens_emit(world, Note), ENS_ENDED);
    assert_ok(ens_undo(world));
    assert_advance(world, 2, 2, ENS_OK);
}

static void a_kept_pointer_to_a_scanned_type_outlives_an_undo(void **state) {
    SKIRMISH(state);
    ens_scan(book, Health);
    ens_watch(book, Health, tell_hp, AS("hp"));
    ens_world *world = start_undoable(game);
    Health *health = ens_edit(world, unit(world, 'a'), Health);
    settle(game);
    health->hp = 5;
    ens_flush(world);
    ens_undo(world);
    assert_int_equal(health->hp, 10);
    health->hp = 5;
    ens_flush(world);
    assert_story(game, "hp:a10>5 hp:a10>5");
}

static void the_audit_knows_that_an_undo_ends_every_loan(void **state) {
    SKIRMISH(state);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 9, .audit = true});
    ens_entity a = unit(world, 'a');
    settle(game);
    Health *health = ens_edit(world, a, Health);
    health->hp = 5;
    assert_ok(ens_undo(world));
    health->hp = 6;
    assert_status(ens_flush(world), ENS_ERROR_EXPIRED_POINTER);
    assert_error(game, ENS_ERROR_EXPIRED_POINTER, "Health");
}

static void a_large_component_comes_back_whole_after_edits_and_removal(void **state) {
    SKIRMISH(state);
    ens_define(book, Map);
    ens_world *world = start_undoable(game);
    ens_entity level = ens_spawn(world, (Map));
    for (int i = 0; i < 600; i++) ens_edit(world, level, Map)->tiles[i] = (uint8_t)i;
    Map original = *ens_get(world, level, Map);
    uint64_t before = ens_hash(world);
    ens_set(world, level, Map, tiles[1], 99);
    ens_remove(world, level, Map);
    ens_add(world, level, Map, .tiles[2] = 7);
    ens_edit(world, level, Map)->tiles[599] = 1;
    uint64_t replaced = ens_hash(world);
    ens_destroy(world, level);
    ens_flush(world);
    ens_spawn(world, (Map, .tiles[3] = 3));
    ens_flush(world);
    for (int i = 0; i < 3; i++) assert_ok(ens_undo(world));
    assert_memory_equal(ens_get(world, level, Map)->tiles, original.tiles, sizeof original.tiles);
    assert_int_equal(ens_hash(world), before);
    assert_ok(ens_redo(world));
    assert_int_equal(ens_hash(world), replaced);
    assert_int_equal(fresh_hash(world), replaced);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(undo_and_redo_pass_through_every_state_of_a_game),
        GAME_TEST(the_future_is_the_same_after_a_rewind_to_any_mark),
        GAME_TEST(the_future_is_the_same_after_redoing_up_to_any_mark),
        GAME_TEST(a_history_can_begin_at_any_point),
        GAME_TEST(going_back_and_forward_runs_no_rule_then_or_later),
        WAY_TESTS(each_way_of_writing_is_undone_and_redone),
        WAY_TESTS(writes_that_await_a_flush_are_undone_for_good),
        GAME_TEST(a_write_blocks_redo_until_it_is_undone),
        GAME_TEST(what_commits_nothing_is_no_step_and_leaves_redo_alone),
        WAY_TESTS(an_equal_write_is_no_step),
        GAME_TEST(a_transaction_is_one_step_and_each_busy_tick_another),
        GAME_TEST(writes_whose_reactions_failed_are_a_step),
        GAME_TEST(handles_that_were_taken_away_are_issued_again),
        GAME_TEST(handles_are_the_same_with_a_history_as_without),
        GAME_TEST(a_link_that_destroyed_its_holder_is_undone_and_works_again),
        GAME_TEST(undo_lifts_an_ending_and_redo_brings_it_back),
        GAME_TEST(a_kept_pointer_to_a_scanned_type_outlives_an_undo),
        GAME_TEST(the_audit_knows_that_an_undo_ends_every_loan),
        GAME_TEST(a_large_component_comes_back_whole_after_edits_and_removal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
