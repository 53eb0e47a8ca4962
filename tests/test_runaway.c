/* The limits that stop runaway rules, and let long finite ones pass. */
#include "skirmish.h"
#include "tally.h"

ENS_COMPONENT(Map, ENS_ARRAY(int32_t, tiles, 500));
ENS_COMPONENT(Chunk, ENS_ARRAY(char, bytes, 65536));
ENS_SINGLETON(Log, ENS_LIST(int64_t, entries));
ENS_EVENT(Cargo, ENS_ARRAY(char, bytes, 30000));

static void send_note(ens_call *call) { ens_emit(call->world, Note); }
static void send_go(ens_call *call) { ens_emit(call->world, Go); }
static void onlooker(ens_call *call) { (void)points(call->world); }

/* Checks that Go runs away, who is blamed, that the world is as before, and that it still works. */
static void expect_runaway(Game *game, ens_world_desc limits, const char *setting, const char *one, const char *other) {
    ens_reduce(game->book, Damage, wound);
    ens_world *world = start_with(game, limits);
    ens_entity a = unit(world, 'a');
    uint64_t before = whole_state(world);
    for (int i = 0; i < 2; i++) {
        assert_status(ens_emit(world, Go), ENS_ERROR_RUNAWAY);
        assert_error(game, ENS_ERROR_RUNAWAY, setting);
        assert_says(game->error.message, one);
        assert_says(game->error.message, other);
        assert_null(strstr(game->error.message, "onlooker"));
        assert_unchanged(world, before);
    }
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 1));
    assert_int_equal(hp(world, a), 9);
}

static void a_loop_of_events_names_its_rules_and_not_those_that_only_read(void **state) {
    SKIRMISH(state);
    ens_guard(book, Go, onlooker, .name = "onlooker 1");
    ens_hook(book, Note, onlooker, .name = "onlooker 2");
    ens_reduce(book, Go, send_note);
    ens_after_hook(book, Go, onlooker, .name = "onlooker 3", ENS_WITH(Health));
    ens_after_hook(book, Note, send_go);
    ens_ending(book, Note, onlooker, .name = "onlooker 4");
    expect_runaway(game, (ens_world_desc){.max_chain = 1000}, "max_chain", "send_note", "send_go");
}

static void kick_off(ens_call *call) { ens_add(call->world, call->entity, Immune); }
static void give_immunity(ens_call *call) { ens_add(call->world, call->entity, Immune); }
static void take_immunity(ens_call *call) { ens_remove(call->world, call->entity, Immune); }

static void a_loop_of_watchers_names_them_and_not_the_rule_that_set_it_off(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, kick_off, .name = "onlooker 1", ENS_WITH(Health));
    ens_watch(book, Immune, take_immunity, .on = ENS_ADDED);
    ens_watch(book, Immune, give_immunity, .on = ENS_REMOVED);
    ens_watch(book, Immune, onlooker);
    ens_check(book, Immune, onlooker, .name = "onlooker 2");
    expect_runaway(game, (ens_world_desc){0}, "max_chain", "take_immunity", "give_immunity");
}

static void two_watchers_that_write_one_component_in_one_round_are_both_named(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score, .name = "start");
    ens_watch(book, Score, score, .name = "first");
    ens_watch(book, Score, score, .name = "second");
    expect_runaway(game, (ens_world_desc){.max_chain = 100}, "max_chain", "first", "second");
}

static void a_loop_through_an_event_and_a_watcher_is_stopped(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_watch(book, Score, send_go);
    expect_runaway(game, (ens_world_desc){.max_chain = 1000}, "max_chain", "score", "send_go");
}

static void score_purely(ens_call *call) {
    ens_changes_set(call->changes, ENS_WORLD, Score, points, points(call->world) + 1);
}

static void a_loop_through_a_phase_and_a_pure_rule_is_stopped(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "late");
    ens_reduce(book, Go, score_purely, .pure = true);
    ens_watch(book, Score, send_go, .phase = "late");
    ens_watch(book, Score, onlooker, .phase = "late", .pure = true);
    expect_runaway(game, (ens_world_desc){.max_chain = 1000}, "max_chain", "score_purely", "send_go");
}

static void a_loop_between_two_phases_is_stopped(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "early");
    ens_define_phase(book, "late");
    ens_reduce(book, Go, kick_off, ENS_WITH(Health));
    ens_watch(book, Immune, take_immunity, .on = ENS_ADDED, .phase = "early");
    ens_watch(book, Immune, NULL, .name = "onlooker", .end = onlooker, .phase = "late");
    ens_watch(book, Immune, score, .on = ENS_REMOVED);
    ens_watch(book, Score, send_go, .phase = "late");
    expect_runaway(game, (ens_world_desc){.max_chain = 1000}, "max_chain", "take_immunity", "send_go");
}

static void send_go_next(ens_call *call) { ens_emit_next(call->world, Go); }
static void resolve_note(ens_call *call) { ens_resolve(call->world, Note, &(Note){0}); }
static void resolve_go(ens_call *call) { ens_resolve(call->world, Go, NULL); }

static void a_loop_through_a_resolve_and_an_emit_next_is_stopped(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, resolve_note);
    ens_reduce(book, Note, send_go_next);
    expect_runaway(game, (ens_world_desc){.max_chain = 1000}, "max_chain", "resolve_note", "send_go_next");
}

static void resolves_inside_one_another_are_stopped(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, onlooker);
    ens_reduce(book, Go, resolve_note);
    ens_reduce(book, Note, resolve_go);
    expect_runaway(game, (ens_world_desc){0}, "64 levels", "resolve_note", "resolve_go");
}

static void run_again(ens_call *call) { ens_run(call->world, "again"); }

static void a_system_that_runs_itself_is_stopped(void **state) {
    SKIRMISH(state);
    ens_system(book, run_again, .name = "again", .manual = true);
    ens_reduce(book, Go, run_again);
    expect_runaway(game, (ens_world_desc){.max_nesting = 5}, "max_nesting", "again", "5 levels");
}

static void evaluate_note(ens_call *call) { ens_evaluate(call->world, Note, &(Note){0}, NULL); }
static void evaluate_go(ens_call *call) { ens_evaluate(call->world, Go, NULL, NULL); }

static void auras_that_evaluate_each_other_are_stopped_in_and_out_of_an_action(void **state) {
    SKIRMISH(state);
    ens_hook(book, Go, evaluate_note);
    ens_hook(book, Note, evaluate_go);
    expect_runaway(game, (ens_world_desc){0}, "max_nesting", "evaluate_note", "evaluate_go");
    ens_evaluation report;
    assert_status(ens_evaluate(game->world, Go, NULL, &report), ENS_ERROR_RUNAWAY);
    assert_error(game, ENS_ERROR_RUNAWAY, "evaluate_go");
    assert_ok(ens_evaluate(game->world, Damage, &(Damage){.amount = 1}, NULL));
}

static void a_loop_that_doubles_is_stopped_by_its_memory(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, send_note);
    ens_reduce(book, Go, send_go);
    ens_reduce(book, Note, send_go, .name = "echo");
    ens_after_hook(book, Note, onlooker);
    expect_runaway(game, (ens_world_desc){.max_action_bytes = 1 << 20}, "max_action_bytes", "send_note", "echo");
}

static void split(ens_call *call) {
    for (int i = 0; i < 2; i++) ens_emit(call->world, Note);
}

/* Breadth first, such a loop spends thousands of beats in one rule before the other has a turn. */
static void a_wide_loop_names_the_rule_whose_generation_is_not_running(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, split);
    ens_reduce(book, Note, send_go);
    expect_runaway(game, (ens_world_desc){.max_action_bytes = 1 << 20}, "max_action_bytes", "split", "send_go");
}

static void send_cargo(ens_call *call) { ens_emit(call->world, Cargo); }

static void a_loop_of_large_payloads_names_both_rules(void **state) {
    SKIRMISH(state);
    ens_define(book, Cargo);
    ens_reduce(book, Go, send_cargo);
    ens_reduce(book, Cargo, send_go);
    ens_after_hook(book, Go, onlooker);
    expect_runaway(game, (ens_world_desc){.max_action_bytes = 1 << 20}, "max_action_bytes", "send_cargo", "send_go");
}

static void breed(ens_call *call) {
    for (int i = 0; i < 2; i++) ens_spawn(call->world, (Immune));
}

static void watchers_that_breed_are_stopped_by_their_memory(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, breed, .name = "start");
    ens_watch(book, Immune, breed);
    ens_watch(book, Immune, onlooker);
    expect_runaway(game, (ens_world_desc){.max_action_bytes = 1 << 20}, "max_action_bytes", "breed", "1048576");
}

static void flood(ens_call *call) {
    for (int i = 0; i < 50000; i++) ens_emit(call->world, Note);
}

static void one_call_that_floods_the_queue_is_named(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, flood);
    ens_after_hook(book, Go, onlooker);
    expect_runaway(game, (ens_world_desc){.max_action_bytes = 1 << 20}, "max_action_bytes", "flood", "1048576");
}

static void emit_until_stopped(ens_call *call) {
    int sent = 0;
    while (sent < 1000000 && ens_emit(call->world, Note) == ENS_OK) sent++;
    assert_true(sent < 1000000);
}

static void a_loop_inside_one_call_is_stopped_by_its_memory(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, emit_until_stopped);
    expect_runaway(game, (ens_world_desc){.max_action_bytes = 1 << 20}, "max_action_bytes", "emit_until_stopped",
                   "1048576");
}

enum { MEGABYTE = 1 << 20 };

/* Checks that Go passes a limit of a megabyte, each time, and how much more memory the world then keeps. The
 * chain is short enough that memory which goes uncounted shows as the wrong limit. */
static void expect_memory_runaway(Game *game, const char *rule, int times, size_t most_kept) {
    static Tally tally;
    tally = (Tally){0};
    ens_world *world = start_with(
        game, (ens_world_desc){.max_chain = 2000, .max_action_bytes = MEGABYTE, .allocator = tally_allocator(&tally)});
    uint64_t before = whole_state(world);
    size_t bytes = tally.bytes;
    for (int i = 0; i < times; i++) {
        assert_status(ens_emit(world, Go), ENS_ERROR_RUNAWAY);
        assert_error(game, ENS_ERROR_RUNAWAY, "max_action_bytes");
        assert_says(game->error.message, rule);
        assert_in_range(tally.bytes, 1, bytes + most_kept);
    }
    assert_unchanged(world, before);
}

static void lengthen_the_log(ens_call *call) {
    Log *log = ens_edit(call->world, ENS_WORLD, Log);
    log->entries = ens_splice_list(call->world, int64_t, log->entries, 0, 0, &(int64_t){1}, 1);
    ens_emit(call->world, Go);
}

static void a_loop_that_grows_a_list_is_stopped_by_its_memory_and_the_lists_are_freed(void **state) {
    SKIRMISH(state);
    ens_define(book, Log);
    ens_reduce(book, Go, lengthen_the_log);
    expect_memory_runaway(game, "lengthen_the_log", 4, MEGABYTE / 4);
}

static void spawn_a_chunk(ens_call *call) {
    ens_spawn(call->world, (Chunk));
    ens_emit(call->world, Go);
}

static void a_loop_that_spawns_large_components_is_stopped_by_its_memory(void **state) {
    SKIRMISH(state);
    ens_define(book, Chunk);
    ens_reduce(book, Go, spawn_a_chunk);
    expect_memory_runaway(game, "spawn_a_chunk", 1, (size_t)2 * MEGABYTE);
}

/* The world may keep their storage, but what it uses again must count again. */
static void a_loop_that_spawns_large_components_gets_no_further_when_it_is_tried_again(void **state) {
    SKIRMISH(state);
    ens_define(book, Chunk);
    ens_reduce(book, Go, spawn_a_chunk);
    expect_memory_runaway(game, "spawn_a_chunk", 8, (size_t)3 * MEGABYTE);
}

static void a_loop_in_a_flush_is_undone_and_the_write_stands(void **state) {
    SKIRMISH(state);
    ens_watch(book, Score, score);
    ens_world *world = start_with(game, (ens_world_desc){.max_chain = 50});
    ens_set(world, ENS_WORLD, Score, points, 7);
    assert_status(ens_flush(world), ENS_ERROR_RUNAWAY);
    assert_error(game, ENS_ERROR_RUNAWAY, "score");
    assert_int_equal(points(world), 7);
    assert_ok(ens_emit(world, Go));
}

static void a_loop_in_a_tick_inside_a_transaction_spares_the_transaction(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, send_go);
    ens_world *world = start_with(game, (ens_world_desc){.max_chain = 50});
    ens_begin(world);
    ens_schedule(world, (Go), .after = 3);
    assert_advance(world, 5, 2, ENS_ERROR_RUNAWAY);
    assert_error(game, ENS_ERROR_RUNAWAY, "send_go");
    assert_ok(ens_commit(world));
    assert_int_equal(ens_now(world), 2);
}

static void count_down(ens_call *call) {
    int left = ens_event(call, Note)->number;
    if (left) ens_emit(call->world, Note, .number = left - 1);
}

static void a_chain_may_be_exactly_as_long_as_the_limit(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, count_down);
    const uint32_t limits[] = {1, 10, 0};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        ens_world *world = start_with(game, (ens_world_desc){.max_chain = limits[i]});
        int links = limits[i] ? (int)limits[i] : 100000;
        assert_ok(ens_emit(world, Note, .number = links));
        assert_status(ens_emit(world, Note, .number = links + 1), ENS_ERROR_RUNAWAY);
        assert_error(game, ENS_ERROR_RUNAWAY, "count_down");
    }
}

static void dive(ens_call *call) {
    int left = ens_event(call, Note)->number;
    if (left) ens_resolve(call->world, Note, &(Note){left - 1});
}

static void nesting_may_be_exactly_as_deep_as_the_limit(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, dive);
    ens_world *world = start(game);
    assert_status(ens_emit(world, Note, .number = 65), ENS_ERROR_RUNAWAY);
    assert_error(game, ENS_ERROR_RUNAWAY, "dive");
    assert_ok(ens_emit(world, Note, .number = 64));
}

static void breadth_is_not_a_chain(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "early");
    ens_define_phase(book, "late", Note);
    ens_reduce(book, Go, send_note, ENS_WITH(Health));
    ens_reduce(book, Note, score);
    ens_watch(book, Score, onlooker);
    ens_watch(book, Score, onlooker, .name = "phased", .phase = "early");
    ens_every(book, 1, send_note, .name = "every", ENS_WITH(Health));
    ens_world *world = start_with(game, (ens_world_desc){.max_chain = 3});
    for (int i = 0; i < 1000; i++) unit(world, 'a');
    assert_ok(ens_emit(world, Go));
    assert_advance(world, 2, 2, ENS_OK);
    assert_int_equal(points(world), 3000);
}

static void the_hosts_own_writes_do_not_count_against_their_flush(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, score, .on = ENS_ADDED);
    ens_world *world = start_with(game, (ens_world_desc){.max_action_bytes = 1 << 16});
    for (int i = 0; i < 20000; i++) unit(world, 'a');
    assert_ok(ens_flush(world));
    assert_int_equal(points(world), 20000);
}

/* Near a limit the journal works differently, to find who writes. The results must not show that. */
static void write_in_every_way(ens_call *call) {
    ens_world *world = call->world;
    for (ens_query q = ens_select(world, ENS_WITH(Health)); ens_next_run(&q);) {
        Health *health = ens_run_edit(&q, Health);
        for (int i = 0; i < q.count; i++) health[i].hp++;
    }
    int left = ens_event(call, Note)->number;
    Map *map = ens_edit(world, call->entity, Map);
    ens_set(world, call->entity, Map, tiles[left + 100], 1);
    map->tiles[left]++;
    ens_edit(world, call->entity, Poison)->loss++;
    ens_begin(world);
    ens_destroy(world, call->entity);
    ens_abort(world);
    count_down(call);
}

static void expect_one_step(ens_call *call) {
    int changed = 0;
    for (ens_range range = {0}; ens_next_range(call, &range);) changed += (int)range.count;
    assert_int_equal(changed, call->type.key == ENS_TYPE(Map).key ? 2 : 1);
    score(call);
}

static void a_combo_that_ends_just_short_of_the_limit_is_unharmed(void **state) {
    SKIRMISH(state);
    ens_define(book, Map);
    ens_scan(book, Poison);
    ens_reduce(book, Note, write_in_every_way, ENS_WITH(Map));
    ens_watch(book, Health, expect_one_step, .name = "health");
    ens_watch(book, Map, expect_one_step, .name = "map");
    ens_watch(book, Poison, expect_one_step, .name = "poison");
    for (int audit = 0; audit < 2; audit++) {
        ens_world *world = start_with(game, (ens_world_desc){.max_chain = 40, .audit = audit});
        ens_spawn(world, (Map), (Poison));
        for (int i = 0; i < 10; i++) unit(world, 'a');
        uint64_t before = whole_state(world);
        assert_status(ens_emit(world, Note, .number = 60), ENS_ERROR_RUNAWAY);
        assert_error(game, ENS_ERROR_RUNAWAY, "write_in_every_way");
        assert_unchanged(world, before);
        assert_ok(ens_emit(world, Note, .number = 38));
        assert_int_equal(points(world), 39 * 12);
    }
}

static void a_loop_of_many_long_names_still_gives_one_line(void **state) {
    SKIRMISH(state);
    for (int i = 0; i < 20; i++) {
        char name[ENS_MAX_NAME + 1];
        (void)snprintf(name, sizeof name, "%02d%0120d", i, 0);
        ens_reduce(book, Go, i ? score : send_go, .name = name);
    }
    expect_runaway(game, (ens_world_desc){.max_chain = 10}, "max_chain", "010000", "...");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_loop_of_events_names_its_rules_and_not_those_that_only_read),
        GAME_TEST(a_loop_of_watchers_names_them_and_not_the_rule_that_set_it_off),
        GAME_TEST(two_watchers_that_write_one_component_in_one_round_are_both_named),
        GAME_TEST(a_loop_through_an_event_and_a_watcher_is_stopped),
        GAME_TEST(a_loop_through_a_phase_and_a_pure_rule_is_stopped),
        GAME_TEST(a_loop_between_two_phases_is_stopped),
        GAME_TEST(a_loop_through_a_resolve_and_an_emit_next_is_stopped),
        GAME_TEST(resolves_inside_one_another_are_stopped),
        GAME_TEST(a_system_that_runs_itself_is_stopped),
        GAME_TEST(auras_that_evaluate_each_other_are_stopped_in_and_out_of_an_action),
        GAME_TEST(a_loop_that_doubles_is_stopped_by_its_memory),
        GAME_TEST(a_wide_loop_names_the_rule_whose_generation_is_not_running),
        GAME_TEST(a_loop_of_large_payloads_names_both_rules),
        GAME_TEST(watchers_that_breed_are_stopped_by_their_memory),
        GAME_TEST(one_call_that_floods_the_queue_is_named),
        GAME_TEST(a_loop_inside_one_call_is_stopped_by_its_memory),
        GAME_TEST(a_loop_that_grows_a_list_is_stopped_by_its_memory_and_the_lists_are_freed),
        GAME_TEST(a_loop_that_spawns_large_components_is_stopped_by_its_memory),
        GAME_TEST(a_loop_that_spawns_large_components_gets_no_further_when_it_is_tried_again),
        GAME_TEST(a_loop_in_a_flush_is_undone_and_the_write_stands),
        GAME_TEST(a_loop_in_a_tick_inside_a_transaction_spares_the_transaction),
        GAME_TEST(a_chain_may_be_exactly_as_long_as_the_limit),
        GAME_TEST(nesting_may_be_exactly_as_deep_as_the_limit),
        GAME_TEST(breadth_is_not_a_chain),
        GAME_TEST(the_hosts_own_writes_do_not_count_against_their_flush),
        GAME_TEST(a_combo_that_ends_just_short_of_the_limit_is_unharmed),
        GAME_TEST(a_loop_of_many_long_names_still_gives_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
