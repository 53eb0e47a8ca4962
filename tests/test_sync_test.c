/* The sync test finds the state that rules keep outside the world, and nothing else. */
#include "asking.h"
#include "ways.h"

static ens_world *start_synced(Game *game) { return start_with(game, (ens_world_desc){.sync_test = true}); }

/* The state outside the world is an int, to which the rule's user pointer leads. */
static int count_call(const ens_call *call) { return ++*(int *)call->user; }

static void score_the_count(ens_call *call) { ens_set(call->world, ENS_WORLD, Score, points, count_call(call)); }

#define assert_diverges(game, status, text)           \
    do {                                              \
        assert_status(status, ENS_ERROR_DIVERGED);    \
        assert_error(game, ENS_ERROR_DIVERGED, text); \
    } while (0)

static void a_counter_outside_the_world_is_found_in_every_kind_of_action(void **state) {
    ASKING(state);
    int calls = 0;
    ens_reduce(book, Note, score_the_count, .name = "input", .user = &calls);
    ens_system(book, score_the_count, .name = "system", .user = &calls);
    ens_watch(book, Health, score_the_count, .name = "watcher", .user = &calls);
    ens_reduce(book, Pick, score_the_count, .name = "answer", .user = &calls);
    ens_reduce(book, Go, ask_world);
    ens_world *world = start_synced(game);
    ens_entity a = unit(world, 'a');
    uint64_t before = ens_hash(world);
    assert_diverges(game, ens_emit(world, Note), "Score.points of the world is 1, but 2 the second time");
    assert_diverges(game, ens_advance(world, 1).status, "is 3, but 4");
    assert_diverges(game, ens_run(world, "system"), "is 5, but 6");
    ens_begin(world);
    assert_diverges(game, ens_emit(world, Note), "is 7, but 8");
    ens_set(world, a, Health, hp, 1);
    assert_diverges(game, ens_commit(world), "is 9, but 10");
    assert_int_equal(ens_hash(world), before);

    ens_set(world, a, Health, hp, 1);
    assert_diverges(game, ens_flush(world), "is 11, but 12");
    assert_true(hp(world, a) == 1 && points(world) == 0);
    assert_ok(ens_emit(world, Go));
    assert_diverges(game, pick(world, 0), "is 13, but 14");
    assert_true(ens_waiting(world));
}

static void misbehave(ens_call *call) {
    ens_world *world = call->world;
    ens_entity a = lettered(world, 'a');
    bool is_first = count_call(call) % 2;
    switch (ens_event(call, Note)->number) {
    case 0: ens_set(world, a, Map, tiles[321], is_first); break;
    case 1: ens_set(world, a, Map, legend, ens_make_text(world, is_first ? "north" : "south")); break;
    case 2: is_first ? ens_add(world, a, Map) : ens_remove(world, a, Map); break;
    case 3: ens_destroy(world, is_first ? a : ENS_NONE); break;
    case 4: is_first ? ens_spawn(world) : a; break;
    case 5: ens_schedule(world, (Go), .after = 1 + is_first); break;
    case 6: ens_emit(world, Damage, .amount = is_first); break;
    case 7: is_first ? ens_emit(world, Go) : ENS_OK; break;
    case 8: is_first ? ENS_OK : ens_emit(world, Go); break;
    default: is_first ? break_down(call) : score(call);
    }
}

static void the_error_names_the_first_difference_in_the_state_or_else_in_the_events(void **state) {
    static const char *const differences[] = {"Map.tiles[321] of entity 1:1 is 1, but 0",
                                              "Map.legend of entity 1:1 is \"north\", but \"south\"",
                                              "entity 1:1 has Map, but lacks it",
                                              "entity 1:1 is not alive, but is",
                                              "entity 2:1 was created, but was not",
                                              "due of timer 1:1 is 2, but 1",
                                              "beat 1 (Damage) differs",
                                              "beat 1 (Go) differs",
                                              "beat 1 (Go) differs",
                                              "ENS_ERROR_RULE, but ENS_OK the second time"};
    SKIRMISH(state);
    int calls = 0;
    ens_define(book, Map);
    ens_reduce(book, Note, misbehave, .user = &calls);
    ens_world *world = start_synced(game);
    ens_add(world, unit(world, 'a'), Map);
    uint64_t before = ens_hash(world);
    for (int i = 0; i < (int)(sizeof differences / sizeof *differences); i++) {
        assert_diverges(game, ens_emit(world, Note, .number = i), differences[i]);
        assert_int_equal(fresh_hash(world), before);
    }
}

static bool is_odd_call(const ens_call *call) { return count_call(call) % 2; }

static void a_guard_or_hook_that_changes_its_mind_is_found(void **state) {
    SKIRMISH(state);
    int calls = 0;
    ens_guard(book, Go, forbid, .when = is_odd_call, .user = &calls);
    ens_hook(book, Note, ens_cancel, .when = is_odd_call, .user = &calls);
    ens_world *world = start_synced(game);
    assert_diverges(game, ens_emit(world, Go), "ENS_REFUSED, but ENS_OK");
    assert_diverges(game, ens_emit(world, Note), "ENS_CANCELLED, but ENS_OK");
    calls = 1;
    assert_diverges(game, ens_emit(world, Go), "ENS_OK, but ENS_REFUSED");
}

static void amend_by_the_count(ens_call *call) { ens_proposed(call, Health)->hp = count_call(call); }

static void a_check_on_the_hosts_writes_is_tested_too(void **state) {
    SKIRMISH(state);
    int calls = 0;
    ens_check(book, Health, amend_by_the_count, .user = &calls);
    ens_world *world = start_synced(game);
    unit(world, 'a');
    assert_diverges(game, ens_flush(world), "Health.hp of entity 1:1 is 1, but 2");
}

static void a_sound_game_takes_the_same_course(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    finish_on_course(start_synced(game), &course, 0);
    ens_world *world = start_synced(game);
    ens_begin(world);
    play_steps(world, 0, HIT + 1);
    assert_ok(ens_commit(world));
    finish_on_course(world, &course, HIT + 1);
}

static void halt_the_clock(ens_call *call) { ens_halt(call->world); }

static void rules_run_twice_but_the_host_hears_of_everything_once(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, tell_note);
    ens_guard(book, Go, forbid);
    ens_reduce(book, Damage, break_down);
    ens_check(book, Poison, forbid, .name = "no poison");
    ens_system(book, halt_the_clock, .period = 3);
    ens_world *world = start_with(game, (ens_world_desc){.sync_test = true, .on_commit = tell_commit});
    assert_ok(ens_emit(world, Note, .number = 5));
    assert_story(game, "5 5 commit:1");
    assert_status(ens_emit(world, Go), ENS_REFUSED);
    assert_status(ens_emit(world, Damage), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    ens_entity e = ens_spawn(world, (Poison), (Health));
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "not today");
    assert_true(ens_has(world, e, Health) && !ens_has(world, e, Poison));
    assert_advance(world, 9, 3, ENS_HALTED);
    assert_history(world, 0, 0);
}

static void regrow(ens_call *call) {
    say(call->world, "%d", ens_after(call, Health)->hp);
    if (ens_alive(call->world, call->entity))
        ens_add(call->world, call->entity, Health, .hp = ens_after(call, Health)->hp + 1);
}

static void redraw(ens_call *call) {
    say(call->world, "%d", ens_after(call, Map)->tiles[400]);
    if (ens_alive(call->world, call->entity)) ens_add(call->world, call->entity, Map, .tiles[400] = 1);
}

static void what_the_host_removed_and_a_watcher_adds_again_is_no_alarm(void **state) {
    SKIRMISH(state);
    ens_define(book, Map);
    allow_way(book, Health);
    allow_way(book, Map);
    ens_watch(book, Health, regrow, .on = ENS_REMOVED);
    ens_watch(book, Map, redraw, .on = ENS_REMOVED);
    ens_world *world = start_synced(game);
    for (int kind = 0; kind < 4; kind++) {
        bool destroys = kind & 1, in_transaction = kind & 2;
        ens_entity e = ens_spawn(world, (Health), (Map));
        assert_ok(in_transaction ? ens_begin(world) : ens_flush(world));
        put(world, e, Health, hp, int32_t, 4);
        put(world, e, Map, tiles[400], uint8_t, 7);
        if (destroys) ens_destroy(world, e);
        ens_remove(world, e, Health);
        ens_remove(world, e, Map);
        assert_ok(in_transaction ? ens_commit(world) : ens_flush(world));
        assert_story(game, "4 7 4 7");
        assert_true(destroys || hp(world, e) == 5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_counter_outside_the_world_is_found_in_every_kind_of_action),
        GAME_TEST(the_error_names_the_first_difference_in_the_state_or_else_in_the_events),
        GAME_TEST(a_guard_or_hook_that_changes_its_mind_is_found),
        GAME_TEST(a_check_on_the_hosts_writes_is_tested_too),
        GAME_TEST(a_sound_game_takes_the_same_course),
        GAME_TEST(rules_run_twice_but_the_host_hears_of_everything_once),
        WAY_TESTS(what_the_host_removed_and_a_watcher_adds_again_is_no_alarm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
