/* What a history counts, and what is no step of it. */
#include "support.h"

ENS_COMPONENT(Health, (int32_t, hp, 10));
ENS_SINGLETON(Map, ENS_ARRAY(uint8_t, tiles, 1000));
ENS_SINGLETON(Diary, (ens_text, text));
ENS_EVENT(Hit, (ens_entity, target));
ENS_EVENT(Ask);
ENS_EVENT(Pick, (int32_t, number));

static void hit(ens_call *call) { ens_edit(call->world, call->entity, Health)->hp--; }
static void ask(ens_call *call) { ens_ask(call->world, Pick, ((Pick[]){{1}}), .count = 1, .cancellable = true); }

static void limit(ens_call *call) {
    if (ens_after(call, Health)->hp > 100) ens_refuse(call, "too much");
    if (ens_after(call, Health)->hp > 10) ens_proposed(call, Health)->hp = 10;
}

static Game *define_rules(void **state) {
    Game *game = *state;
    ens_define(game->book, Health, Map, Diary, Hit, Ask, Pick);
    ens_reduce(game->book, Hit, hit, .role = "target");
    ens_reduce(game->book, Ask, ask);
    ens_check(game->book, Health, limit);
    return game;
}

static void assert_replays(Game *game, const ens_buffer *tape, ens_world_desc settings) {
    ens_world *other = ens_create_world(game->book, &settings);
    assert_ok(ens_start_replay(other, tape->bytes, tape->size, NULL));
    while (ens_replay_next(other)) continue;
    assert_ok(ens_read_replay(other).status);
    assert_int_equal(ens_hash(other), ens_hash(game->world));
    ens_destroy_world(other);
}

enum { REJECTED, CLAMPED_BACK, SET_BACK, TILE_SET_BACK, WAYS };

static void change_nothing(Game *game, ens_entity orc, int way) {
    ens_world *world = game->world;
    if (way == TILE_SET_BACK) {
        ens_set(world, ENS_WORLD, Map, tiles[3], 1);
        ens_set(world, ENS_WORLD, Map, tiles[3], 0);
    } else {
        ens_set(world, orc, Health, hp, way == REJECTED ? 500 : 50);
        if (way == SET_BACK) ens_set(world, orc, Health, hp, 10);
    }
    ens_flush(world);
    if (way == REJECTED) assert_error(game, ENS_ERROR_REJECTED, "too much");
}

static void writes_that_come_to_nothing_cost_neither_redo_nor_cancel(void **state) {
    enum { PLAIN, TRACED, AUDITED, SYNC_TESTED, RECORDED, SETTINGS };
    Game *game = define_rules(state);
    for (int i = 0; i < WAYS * SETTINGS; i++) {
        int way = i % WAYS, setting = i / WAYS;
        ens_world *world = start_with(game, (ens_world_desc){.history_actions = 9,
                                                             .trace = setting == TRACED,
                                                             .audit = setting == AUDITED,
                                                             .sync_test = setting == SYNC_TESTED});
        ens_buffer tape = {0};
        if (setting == RECORDED) assert_ok(ens_record(world, &tape));
        ens_entity orc = ens_spawn(world, (Health));
        assert_ok(ens_emit(world, Hit, .target = orc));
        assert_ok(ens_undo(world));
        change_nothing(game, orc, way);
        assert_int_equal(ens_read_history(world).redoable, 1);
        assert_ok(ens_emit(world, Ask));
        change_nothing(game, orc, way);
        assert_true(ens_choice_of(world, ENS_WORLD).cancellable);
        assert_ok(ens_stop_recording(world));
        if (setting == RECORDED) assert_replays(game, &tape, (ens_world_desc){.audit = true});
        ens_free_buffer(&tape);
    }
}

static void the_bound_counts_the_texts_that_the_history_holds(void **state) {
    enum { BOUND = 100000, LENGTH = 10000 };
    ens_world *world = start_with(define_rules(state), (ens_world_desc){.history_bytes = BOUND});
    char text[LENGTH + 1];
    for (int i = 0; i < 100; i++) {
        (void)snprintf(text, sizeof text, "%0*d", LENGTH, i);
        ens_set(world, ENS_WORLD, Diary, text, ens_make_text(world, text));
        assert_ok(ens_flush(world));
    }
    assert_in_range(ens_read_history(world).undoable, BOUND / LENGTH / 2, BOUND / LENGTH);
    assert_in_range(ens_read_history(world).bytes, BOUND / 2, BOUND);
}

static void another_worlds_mark_is_stale(void **state) {
    Game *game = define_rules(state);
    ens_world *world = start(game), *clone = ens_clone(world, NULL);
    ens_moment mark = ens_mark(world);
    ens_mark(clone);
    assert_status(ens_rewind(clone, mark), ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "the mark");
    ens_destroy_world(clone);
}

static void summon_once(ens_call *call) {
    ens_entity *boss = call->user;
    if (!boss->id) *boss = ens_spawn(call->world, (Health));
    ens_edit(call->world, *boss, Health)->hp--;
}

static void the_sync_test_owns_up_to_a_failure_of_the_second_run_alone(void **state) {
    Game *game = define_rules(state);
    ens_entity boss = ENS_NONE;
    ens_reduce(game->book, Pick, summon_once, .user = &boss);
    ens_world *world = start_with(game, (ens_world_desc){.sync_test = true});
    assert_status(ens_emit(world, Pick), ENS_ERROR_DIVERGED);
    assert_non_null(strstr(ens_last_error(world)->message, "only the second time"));
    assert_int_equal(game->errors, 2);
    game->errors = 0;
}

/* A replay checks such a family by the links that changed. */
static void moves_in_a_large_family_replay(void **state) {
    enum { CHILDREN = 500 };
    Game *game = define_rules(state);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 4});
    ens_entity parent = ens_spawn(world);
    ens_buffer tape = {0};
    for (int i = 0; i < CHILDREN; i++) ens_set_parent(world, ens_spawn(world), parent, ENS_NONE);
    assert_ok(ens_record(world, &tape));
    for (int32_t i = 1; i < 300; i++) {
        ens_entity child = ens_child_at(world, parent, i * 7 % 400), before = ens_child_at(world, parent, i * i % 400);
        if (i % 3 == 0) ens_set_parent(world, ens_spawn(world), parent, before);
        if (i % 3 == 1) ens_destroy(world, child);
        if (i % 3 == 2 && child.id != before.id) ens_set_parent(world, child, parent, before);
        if (i % 2 == 0) assert_ok(ens_flush(world));
        if (i % 10 == 0) assert_ok(ens_undo(world));
    }
    assert_ok(ens_stop_recording(world));
    assert_replays(game, &tape, (ens_world_desc){0});
    ens_free_buffer(&tape);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(writes_that_come_to_nothing_cost_neither_redo_nor_cancel),
        GAME_TEST(the_bound_counts_the_texts_that_the_history_holds),
        GAME_TEST(another_worlds_mark_is_stale),
        GAME_TEST(the_sync_test_owns_up_to_a_failure_of_the_second_run_alone),
        GAME_TEST(moves_in_a_large_family_replay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
