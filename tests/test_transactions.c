/* Flushing the host's writes, transactions, and what a failure undoes. */
#include "skirmish.h"

ENS_COMPONENT(Map, ENS_ARRAY(int32_t, tiles, 500));

static void watch_hp(ens_rulebook *book) {
    ens_reduce(book, Damage, wound);
    ens_watch(book, Health, tell_hp, AS("hp"));
}

static ens_entity start_with_one(Game *game) {
    ens_entity a = unit(start_with(game, (ens_world_desc){.on_commit = tell_beats}), 'a');
    settle(game);
    return a;
}

static void no_rule_runs_until_the_host_flushes_and_then_as_one_action(void **state) {
    SKIRMISH(state);
    watch_hp(book);
    ens_entity a = start_with_one(game);
    for (int i = 9; i >= 7; i--) ens_set(game->world, a, Health, hp, i);
    assert_story(game, "");
    assert_ok(ens_flush(game->world));
    assert_story(game, "hp:a10>7 writes()");
    assert_ok(ens_flush(game->world));
    assert_story(game, "");
}

static void an_input_a_tick_and_a_begin_each_flush_first(void **state) {
    SKIRMISH(state);
    watch_hp(book);
    ens_entity a = start_with_one(game);
    ens_world *world = game->world;
    ens_set(world, a, Health, hp, 9);
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 1));
    assert_story(game, "hp:a10>9 writes() hp:a9>8 input(Damage)");
    ens_set(world, a, Health, hp, 7);
    assert_advance(world, 0, 0, ENS_OK);
    assert_story(game, "hp:a8>7 writes()");
    ens_set(world, a, Health, hp, 6);
    assert_ok(ens_begin(world));
    assert_ok(ens_abort(world));
    assert_story(game, "hp:a7>6 writes()");
    assert_int_equal(hp(world, a), 6);
}

static void when_reactions_fail_they_are_undone_and_the_writes_stand(void **state) {
    SKIRMISH(state);
    ens_watch(book, Poison, score, .on = ENS_ADDED);
    ens_watch(book, Poison, die, .on = ENS_ADDED);
    ens_watch(book, Score, break_down);
    ens_every(book, 2, speak, AS("sting"), ENS_WITH(Poison));
    ens_reduce(book, Go, speak, AS("input"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    settle(game);
    ens_add(world, a, Poison);
    ens_destroy(world, b);
    assert_status(ens_emit(world, Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_true(ens_has(world, a, Poison));
    assert_null(ens_find_last(world, b, Health));
    assert_int_equal(points(world), 0);
    assert_advance(world, 2, 2, ENS_OK);
    assert_story(game, "sting:a");
}

static void upheaval(ens_call *call) {
    ens_world *world = call->world;
    ens_entity a = lettered(world, 'a'), b = lettered(world, 'b'), born = unit(world, 'n');
    ens_timer timer;
    ens_timers_of(world, b, &timer, 1);
    ens_move_timer(world, timer, 50);
    ens_schedule(world, (Note), .owner = b, .after = 1);
    ens_attach(world, b, "kit", born);
    ens_set_parent(world, born, b, ens_child_at(world, b, 0));
    ens_add(world, b, Poison);
    ens_edit(world, b, Map)->tiles[400] = 1 + ens_roll(world, NULL, 6);
    ens_shuffle(world, NULL, b);
    ens_remove(world, b, Health);
    ens_destroy(world, a);
    ens_emit(world, Damage, .target = a);
    score(call);
}

static uint64_t set_the_scene(Game *game) {
    ens_rulebook *book = game->book;
    ens_define(book, Map);
    ens_hook(book, Note, speak, AS("kit"), .bundle = "kit");
    ens_every(book, 9, speak, AS("sting"), ENS_WITH(Poison));
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Label, .letter = 'a'), (Poison), (Map)), b = unit(world, 'b');
    ens_add(world, b, Map);
    for (int i = 0; i < 6; i++) ens_set_parent(world, unit(world, 'c'), i % 2 ? a : b, ENS_NONE);
    ens_attach(world, b, "kit", a);
    ens_schedule(world, (Go), .owner = b, .period = 1);
    return whole_state(world);
}

static void a_failure_undoes_handles_children_timers_attachments_dice_and_the_clock(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, upheaval);
    ens_reduce(book, Damage, break_down);
    uint64_t before = set_the_scene(game);
    assert_status(ens_emit(game->world, Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_unchanged(game->world, before);
    assert_advance(game->world, 1, 0, ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_unchanged(game->world, before);
}

static void upheaval_taken_back(ens_call *call) {
    assert_ok(ens_begin(call->world));
    upheaval(call);
    assert_ok(ens_abort(call->world));
}

static void an_abort_undoes_all_that_too(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, upheaval_taken_back);
    ens_watch(book, Score, speak, AS("watcher"));
    uint64_t before = set_the_scene(game);
    assert_ok(ens_emit(game->world, Go));
    assert_story(game, "");
    assert_beats(game, "input(Go)");
    assert_unchanged(game->world, before);
}

static void fail_twice_and_carry_on(ens_call *call) {
    ens_fail(call->world, "first of %d", 2);
    ens_get(call->world, ENS_NONE, Health);
    score(call);
    ens_emit(call->world, Note);
    say(call->world, "end");
}

static void a_failing_rule_runs_to_its_end_nothing_else_starts_and_the_first_error_is_kept(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, fail_twice_and_carry_on, ENS_WITH(Health));
    ens_reduce(book, Go, speak, AS("reducer"));
    ens_reduce(book, Note, speak, AS("event"));
    ens_watch(book, Score, speak, AS("watcher"));
    start_with_one(game);
    unit(game->world, 'b');
    settle(game);
    assert_status(ens_emit(game->world, Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "first of 2");
    assert_string_equal(ens_last_error(game->world)->message, "rule fail_twice_and_carry_on: first of 2");
    assert_story(game, "end");
    assert_int_equal(points(game->world), 0);
}

static void a_commit_flushes_and_makes_one_action_of_all_that_was_inside(void **state) {
    SKIRMISH(state);
    watch_hp(book);
    ens_entity a = start_with_one(game);
    ens_world *world = game->world;
    assert_ok(ens_begin(world));
    ens_set(world, a, Health, hp, 9);
    ens_schedule(world, (Damage, .target = a, .amount = 2), .after = 2);
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 1));
    assert_advance(world, 3, 3, ENS_OK);
    ens_set(world, a, Health, hp, 1);
    assert_story(game, "hp:a10>9 hp:a9>8 hp:a8>6");
    assert_int_equal(ens_last_action(world).count, 0);
    assert_ok(ens_commit(world));
    assert_story(game, "hp:a6>1 writes() input(Damage) timer(Damage) writes()");
    assert_int_equal(ens_last_action(world).tick, 3);
}

static void an_abort_takes_back_writes_inputs_and_ticks_unannounced(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, wound);
    ens_watch(book, Health, score);
    ens_entity a = start_with_one(game);
    ens_world *world = game->world;
    ens_schedule(world, (Damage, .target = a, .amount = 2), .after = 2);
    settle(game);
    uint64_t before = whole_state(world);
    ens_begin(world);
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 1));
    assert_advance(world, 5, 5, ENS_OK);
    assert_int_equal(points(world), 2);
    ens_edit(world, a, Health)->hp = 0;
    assert_ok(ens_abort(world));
    assert_unchanged(world, before);
    assert_story(game, "");
    assert_advance(world, 5, 5, ENS_OK);
    assert_int_equal(hp(world, a), 8);
}

static void an_inner_abort_leaves_the_outer_writes_and_an_outer_abort_takes_inner_commits(void **state) {
    SKIRMISH(state);
    watch_hp(book);
    ens_entity a = start_with_one(game);
    ens_world *world = game->world;
    ens_begin(world);
    ens_set(world, a, Health, hp, 9);
    ens_begin(world);
    ens_set(world, a, Health, hp, 8);
    ens_begin(world);
    ens_set(world, a, Health, hp, 7);
    assert_ok(ens_commit(world));
    assert_ok(ens_abort(world));
    assert_int_equal(hp(world, a), 9);
    ens_set(world, a, Health, hp, 5);
    assert_ok(ens_commit(world));
    assert_story(game, "hp:a10>9 hp:a9>8 hp:a8>7 hp:a9>5 writes() writes()");
}

static void transactions_nest_a_thousand_deep(void **state) {
    SKIRMISH(state);
    ens_world *world = start(game);
    for (int depth = 1; depth <= 1000; depth++) {
        assert_ok(ens_begin(world));
        ens_set(world, ENS_WORLD, Score, points, depth);
    }
    for (int depth = 1000; depth > 0; depth--) assert_ok(depth > 400 ? ens_abort(world) : ens_commit(world));
    assert_int_equal(points(world), 400);
}

static void a_commit_whose_reactions_fail_takes_the_writes_back(void **state) {
    SKIRMISH(state);
    ens_watch(book, Immune, break_down);
    ens_check(book, Health, forbid, .when = is_negative);
    ens_entity a = start_with_one(game);
    ens_world *world = game->world;
    uint64_t before = whole_state(world);
    ens_begin(world);
    ens_add(world, a, Immune);
    assert_status(ens_commit(world), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    ens_begin(world);
    ens_add(world, a, Shielded);
    ens_set(world, a, Health, hp, -1);
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_status(ens_commit(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "not today");
    assert_unchanged(world, before);
    assert_story(game, "");
}

static void an_input_tick_or_inner_transaction_that_fails_does_not_fail_the_one_around_it(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_reduce(book, Go, break_down);
    ens_guard(book, Note, forbid);
    ens_entity a = start_with_one(game);
    ens_world *world = game->world;
    ens_begin(world);
    ens_schedule(world, (Go), .after = 3);
    assert_status(ens_emit(world, Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_status(ens_emit(world, Note), ENS_REFUSED);
    assert_advance(world, 5, 2, ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    ens_begin(world);
    ens_destroy(world, a);
    ens_fail(world, "second thoughts");
    assert_status(ens_commit(world), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "second thoughts");
    assert_ok(ens_emit(world, Damage));
    assert_ok(ens_commit(world));
    assert_story(game, "writes() input(Damage)");
    assert_true(ens_alive(world, a));
    assert_int_equal(points(world), 0);
    assert_int_equal(ens_now(world), 2);
}

static void an_ignored_error_dooms_the_transaction_and_all_that_follows_in_it(void **state) {
    SKIRMISH(state);
    watch_hp(book);
    ens_entity a = start_with_one(game);
    ens_world *world = game->world;
    uint64_t before = whole_state(world);
    for (int commits = 0; commits < 2; commits++) {
        ens_begin(world);
        ens_set(world, a, Health, hp, 9);
        ens_edit(world, a, Poison)->loss = 1;
        assert_status(ens_emit(world, Damage, .target = a, .amount = 1), ENS_ERROR_MISSING);
        assert_advance(world, 1, 0, ENS_ERROR_MISSING);
        assert_status(ens_begin(world), ENS_ERROR_MISSING);
        ens_destroy(world, a);
        assert_status(ens_commit(world), ENS_ERROR_MISSING);
        assert_status(commits ? ens_commit(world) : ens_abort(world), commits ? ENS_ERROR_MISSING : ENS_OK);
        assert_error(game, ENS_ERROR_MISSING, "Poison");
        assert_unchanged(world, before);
    }
    assert_story(game, "");
}

static void a_begin_whose_flush_fails_still_opens_and_its_commit_fails(void **state) {
    SKIRMISH(state);
    watch_hp(book);
    ens_watch(book, Immune, break_down);
    ens_entity a = start_with_one(game);
    ens_world *world = game->world;
    ens_add(world, a, Immune);
    assert_status(ens_begin(world), ENS_ERROR_RULE);
    game->story[0] = 0;
    ens_edit(world, a, Health)->hp = 1;
    ens_destroy(world, a);
    assert_status(ens_commit(world), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_true(ens_has(world, a, Immune));
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 1));
    assert_story(game, "hp:a10>9 input(Damage)");
}

static void the_destroyed_stay_readable_until_the_outermost_commit(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, die, .role = "target");
    ens_entity a = start_with_one(game);
    ens_begin(game->world);
    assert_ok(ens_emit(game->world, Damage, .target = a));
    assert_int_equal(hp(game->world, a), 10);
    assert_ok(ens_commit(game->world));
    assert_null(ens_find_last(game->world, a, Health));
}

static void a_world_can_be_destroyed_with_transactions_open(void **state) {
    SKIRMISH(state);
    watch_hp(book);
    ens_entity a = start_with_one(game);
    ens_begin(game->world);
    ens_begin(game->world);
    ens_set(game->world, a, Health, hp, 1);
    ens_destroy_world(game->world);
    game->world = NULL;
    assert_story(game, "");
}

static void try_and_keep_some(ens_call *call) {
    ens_world *world = call->world;
    ens_edit(world, call->entity, Health)->hp = 9;
    ens_emit(world, Note, .number = 1);
    ens_emit_next(world, Note, .number = 2);
    assert_ok(ens_begin(world));
    ens_edit(world, call->entity, Health)->hp = 8;
    ens_emit(world, Note, .number = 3);
    assert_ok(ens_begin(world));
    ens_emit(world, Note, .number = 4);
    ens_emit_next(world, Note, .number = 5);
    ens_resolve(world, Damage, (&(Damage){.target = call->entity, .amount = 5}));
    assert_ok(ens_abort(world));
    assert_int_equal(hp(world, call->entity), 8);
    ens_emit_next(world, Note, .number = 6);
    assert_ok(ens_commit(world));
    ens_emit(world, Note, .number = 7);
    say(world, "done");
}

static void a_rules_abort_takes_back_its_events_and_its_commit_leaves_reactions_to_the_beat(void **state) {
    SKIRMISH(state);
    watch_hp(book);
    ens_reduce(book, Go, try_and_keep_some, ENS_WITH(Health));
    ens_reduce(book, Note, tell_note);
    start_with_one(game);
    assert_ok(ens_emit(game->world, Go));
    assert_story(
        game,
        "done hp:a10>8 2 6 1 3 7 input(Go) event(Note)<0 event(Note)<0 event(Note)<0 event(Note)<0 event(Note)<0");
}

static void ponder(ens_call *call) {
    ens_begin(call->world);
    ens_destroy(call->world, call->entity);
    for (int i = 0; i < 2000; i++) unit(call->world, 'x');
    ens_abort(call->world);
    ens_begin(call->world);
    score(call);
    ens_commit(call->world);
    tell_hp(call);
}

static void a_watchers_transactions_disturb_neither_its_values_nor_the_round(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, ponder, AS("ponder"));
    ens_watch(book, Health, tell_hp, AS("hp"), .on = ENS_CHANGED | ENS_ADDED | ENS_REMOVED);
    ens_watch(book, Score, speak, AS("score"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    settle(game);
    ens_set(world, a, Health, hp, 1);
    ens_set(world, b, Health, hp, 2);
    assert_ok(ens_flush(world));
    assert_story(game, "ponder:a10>1 ponder:b10>2 hp:a10>1 hp:b10>2 score:@");
    assert_int_equal(points(world), 2);
}

static void begin_and_commit(ens_call *call) {
    assert_ok(ens_begin(call->world));
    assert_ok(ens_commit(call->world));
}

static void edit_after_a_resolve(ens_call *call) {
    Map *map = ens_edit(call->world, lettered(call->world, 'a'), Map);
    assert_ok(ens_resolve(call->world, Go, &(Go){0}));
    map->tiles[400] = ens_event(call, Note)->number;
}

static void write_a_run_after_a_resolve(ens_call *call) {
    for (ens_query q = ens_select(call->world, ENS_WITH(Health)); ens_next_run(&q);) {
        Health *health = ens_run_edit(&q, Health);
        assert_ok(ens_resolve(call->world, Go, &(Go){0}));
        for (int i = 0; i < q.count; i++) health[i].hp = ens_event(call, Note)->number;
    }
}

static bool is_unlucky(const ens_call *call) { return ens_event(call, Note)->number == 13; }

/* Note 7 commits, and note 13 fails after the write. */
static ens_entity write_7_and_then_13(Game *game, ens_rule_fn *writer, const char *story) {
    ens_define(game->book, Map);
    ens_reduce(game->book, Go, begin_and_commit);
    ens_reduce(game->book, Note, writer);
    ens_after_hook(game->book, Note, break_down, .when = is_unlucky);
    ens_watch(game->book, Map, speak, AS("map"));
    ens_watch(game->book, Health, tell_hp, AS("hp"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    unit(world, 'b');
    ens_add(world, a, Map);
    assert_ok(ens_emit(world, Note, .number = 7));
    assert_story(game, story);
    uint64_t before = whole_state(world);
    assert_status(ens_emit(world, Note, .number = 13), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_unchanged(world, before);
    return a;
}

static void a_pointer_to_a_large_component_outlives_a_resolved_rules_transaction(void **state) {
    SKIRMISH(state);
    ens_entity a = write_7_and_then_13(game, edit_after_a_resolve, "map:a");
    assert_int_equal(ens_get(game->world, a, Map)->tiles[400], 7);
}

static void a_runs_array_outlives_a_resolved_rules_transaction(void **state) {
    SKIRMISH(state);
    ens_entity a = write_7_and_then_13(game, write_a_run_after_a_resolve, "hp:a10>7 hp:b10>7");
    assert_int_equal(hp(game->world, a), 7);
}

static void fail_and_abort(ens_call *call) {
    score(call);
    ens_begin(call->world);
    break_down(call);
    ens_abort(call->world);
}

static void an_abort_does_not_excuse_a_rules_error(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, fail_and_abort);
    assert_status(ens_emit(start(game), Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_int_equal(points(game->world), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(no_rule_runs_until_the_host_flushes_and_then_as_one_action),
        GAME_TEST(an_input_a_tick_and_a_begin_each_flush_first),
        GAME_TEST(when_reactions_fail_they_are_undone_and_the_writes_stand),
        GAME_TEST(a_failure_undoes_handles_children_timers_attachments_dice_and_the_clock),
        GAME_TEST(an_abort_undoes_all_that_too),
        GAME_TEST(a_failing_rule_runs_to_its_end_nothing_else_starts_and_the_first_error_is_kept),
        GAME_TEST(a_commit_flushes_and_makes_one_action_of_all_that_was_inside),
        GAME_TEST(an_abort_takes_back_writes_inputs_and_ticks_unannounced),
        GAME_TEST(an_inner_abort_leaves_the_outer_writes_and_an_outer_abort_takes_inner_commits),
        GAME_TEST(transactions_nest_a_thousand_deep),
        GAME_TEST(a_commit_whose_reactions_fail_takes_the_writes_back),
        GAME_TEST(an_input_tick_or_inner_transaction_that_fails_does_not_fail_the_one_around_it),
        GAME_TEST(an_ignored_error_dooms_the_transaction_and_all_that_follows_in_it),
        GAME_TEST(a_begin_whose_flush_fails_still_opens_and_its_commit_fails),
        GAME_TEST(the_destroyed_stay_readable_until_the_outermost_commit),
        GAME_TEST(a_world_can_be_destroyed_with_transactions_open),
        GAME_TEST(a_rules_abort_takes_back_its_events_and_its_commit_leaves_reactions_to_the_beat),
        GAME_TEST(a_watchers_transactions_disturb_neither_its_values_nor_the_round),
        GAME_TEST(a_pointer_to_a_large_component_outlives_a_resolved_rules_transaction),
        GAME_TEST(a_runs_array_outlives_a_resolved_rules_transaction),
        GAME_TEST(an_abort_does_not_excuse_a_rules_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
