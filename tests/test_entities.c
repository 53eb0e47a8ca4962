/* Handles, slots, addresses and singletons. */
#include "support.h"

ENS_COMPONENT(Health, (int32_t, hp, 10), (int32_t, max, 10));
ENS_COMPONENT(Colour, ENS_ARRAY(uint8_t, rgb, 3));
ENS_COMPONENT(Map, ENS_ARRAY(uint8_t, tiles, 1001));
ENS_TAG(Immune);
ENS_SINGLETON(Score, (int32_t, points, 5), (int32_t, best, 7));
ENS_SINGLETON(Fog, ENS_ARRAY(uint8_t, seen, 5000));

static uint32_t slot_of(ens_entity entity) { return (uint32_t)entity.id; }

static void a_spawn_takes_the_lowest_free_slot(void **state) {
    enum { COUNT = 9000 };
    static ens_entity all[COUNT];
    Game *game = *state;
    ens_world *world = start(game);
    for (int i = 0; i < COUNT; i++) all[i] = ens_spawn(world);
    const int holes[] = {0, 62, 63, 1023, 4094, 4095, 8999};
    for (int i = 7; i-- > 0;) ens_destroy(world, all[holes[i * 3 % 7]]);
    ens_flush(world);
    for (int i = 0; i < 7; i++) {
        ens_entity e = ens_spawn(world);
        assert_int_equal(slot_of(e), slot_of(all[holes[i]]));
        assert_true(ens_alive(world, e) && !ens_alive(world, all[holes[i]]));
    }
    assert_int_equal(slot_of(ens_spawn(world)), slot_of(all[COUNT - 1]) + 1);
}

static void a_new_entity_inherits_nothing_from_its_slot(void **state) {
    Game *game = *state;
    ens_define(game->book, Health, Map, Immune);
    ens_world *world = start(game);
    ens_entity old = ens_spawn(world, (Health, .hp = 1), (Map, .tiles[0] = 1, .tiles[1000] = 1), (Immune));
    ens_destroy(world, old);
    ens_flush(world);
    ens_entity e = ens_spawn(world);
    assert_int_equal(slot_of(e), slot_of(old));
    assert_false(ens_has(world, e, Health) || ens_has(world, e, Map) || ens_has(world, e, Immune));
    ens_add(world, e, Health);
    ens_add(world, e, Map);
    assert_int_equal(ens_get(world, e, Health)->hp, 10);
    assert_memory_equal(ens_get(world, e, Map), &(Map){{0}}, sizeof(Map));
    assert_null(ens_find(world, old, Health));
    assert_ok(ens_remove(world, old, Health));
    assert_ok(ens_destroy(world, old));
    assert_true(ens_has(world, e, Health));
}

static void destroying_removes_every_component_among_many_types(void **state) {
    enum { TYPES = 100 };
    Game *game = *state;
    ens_value values[TYPES] = {0};
    for (int i = 0; i < TYPES; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "Tag%d", i);
        values[i].type = ens_define_type(game->book, &(ens_type_desc){.name = name});
    }
    ens_world *world = start(game);
    for (int first = 0; first < TYPES; first += 7) {
        ens_entity e = ens_spawn_raw(world, (ens_prefab){0}, values + first, (uint32_t)(TYPES - first));
        for (int i = 0; i < TYPES; i++) assert_int_equal(ens_find_raw(world, e, values[i].type) != NULL, i >= first);
        ens_remove_raw(world, e, values[first].type);
        assert_ok(ens_destroy(world, e));
    }
    for (int i = 0; i < TYPES; i++) {
        assert_int_equal(ens_count(ens_select_raw(world, &(ens_query_desc){.with = {{values[i].type}}})), 0);
    }
}

static void a_slot_that_would_wrap_is_retired(void **state) {
    Game *game = *state;
    ens_world *world = start(game);
    ens_entity first = ens_spawn(world), last = first;
    for (int i = 1; i < ENS_MAX_REUSE; i++) {
        ens_destroy(world, last);
        last = ens_spawn(world);
    }
    assert_int_equal(slot_of(last), slot_of(first));
    assert_true(last.id < UINT64_C(1) << 53);

    ens_begin(world);
    ens_destroy(world, last);
    ens_abort(world);
    assert_true(ens_alive(world, last));

    ens_begin(world);
    ens_destroy(world, last);
    assert_ok(ens_commit(world));
    assert_int_equal(slot_of(ens_spawn(world)), slot_of(first) + 1);
    assert_false(ens_alive(world, first) || ens_alive(world, last));

    /* The same outside any action. */
    last = ens_spawn(world);
    for (int i = 0; i < ENS_MAX_REUSE; i++) {
        ens_destroy(world, last);
        last = ens_spawn(world);
    }
    assert_int_equal(slot_of(last), slot_of(first) + 3);
    assert_int_equal(ens_count(ens_select(world)), 2);
}

static void a_made_up_handle_is_dead(void **state) {
    Game *game = *state;
    ens_define(game->book, Health);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Health));
    const uint64_t ids[] = {0, 1, 2, 63, 64, e.id + 1, e.id + (UINT64_C(1) << 32), UINT32_MAX, UINT64_MAX};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
        ens_entity fake = {ids[i]};
        assert_false(ens_alive(world, fake));
        assert_null(ens_find(world, fake, Health));
        assert_null(ens_find_last(world, fake, Health));
        assert_int_equal(ens_child_count(world, fake), 0);
        assert_ok(ens_destroy(world, fake));
    }
    assert_true(ens_has(world, e, Health));
}

static void the_destroyed_stay_readable_until_the_action_ends(void **state) {
    Game *game = *state;
    ens_define(game->book, Health, Map, Immune);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Health, .hp = 3), (Map, .tiles[9] = 4), (Immune));
    ens_begin(world);
    ens_remove(world, e, Immune);
    ens_destroy(world, e);
    ens_flush(world);
    assert_int_not_equal(slot_of(ens_spawn(world, (Health), (Map))), slot_of(e));
    assert_null(ens_find(world, e, Health));
    assert_null(ens_find_last(world, e, Immune));
    assert_int_equal(ens_get(world, e, Health)->hp, 3);
    assert_int_equal(ens_find_last(world, e, Map)->tiles[9], 4);
    assert_ok(ens_commit(world));
    assert_null(ens_find_last(world, e, Health));
    assert_null(ens_find_last(world, e, Map));
}

static void a_component_never_moves_and_its_address_gives_its_entity(void **state) {
    enum { COUNT = 5000 };
    static ens_entity all[COUNT];
    static const Colour *colours[COUNT];
    Game *game = *state;
    ens_define(game->book, Health, Colour, Map);
    ens_world *world = start(game);
    for (int i = 0; i < COUNT; i++) {
        all[i] = ens_spawn(world, (Colour));
        colours[i] = ens_get(world, all[i], Colour);
    }
    for (int i = COUNT; i-- > 0;) {
        ens_add(world, all[i], Health);
        if (i % 50 == 0) ens_add(world, all[i], Map);
    }
    for (int i = 0; i < COUNT; i++) {
        assert_ptr_equal(ens_get(world, all[i], Colour), colours[i]);
        assert_same(ens_entity_of(world, colours[i]), all[i]);
        assert_same(ens_entity_of(world, &colours[i]->rgb[2]), all[i]);
        assert_same(ens_entity_of(world, &ens_get(world, all[i], Health)->max), all[i]);
        if (i % 50 == 0) assert_same(ens_entity_of(world, &ens_get(world, all[i], Map)->tiles[1000]), all[i]);
    }
}

static void an_address_outside_any_live_component_gives_none(void **state) {
    Game *game = *state;
    ens_define(game->book, Health, Map, Immune);
    ens_world *world = start_with(game, (ens_world_desc){.audit = true}), *other = ens_create_world(game->book, NULL);
    ens_entity e = ens_spawn(world, (Health), (Map), (Immune));
    const Health *health = ens_get(world, e, Health);
    const Map *map = ens_get(world, e, Map);
    const void *strangers[] = {NULL,
                               game,
                               world,
                               health + 1,
                               health - 1,
                               map + 1,
                               ens_get(world, e, Immune),
                               ens_get(other, ens_spawn(other, (Health)), Health)};
    for (size_t i = 0; i < sizeof strangers / sizeof *strangers; i++) {
        assert_same(ens_entity_of(world, strangers[i]), ENS_NONE);
    }
    ens_destroy_world(other);
    ens_remove(world, e, Health);
    assert_same(ens_entity_of(world, health), ENS_NONE);
    ens_destroy(world, e);
    ens_flush(world);
    assert_same(ens_entity_of(world, map), ENS_NONE);
}

static void a_large_components_reused_memory_gives_its_new_entity(void **state) {
    Game *game = *state;
    ens_define(game->book, Map);
    ens_world *world = start(game);
    ens_entity first = ens_spawn(world, (Map)), second = ens_spawn(world);
    ens_remove(world, first, Map);
    ens_flush(world);
    ens_add(world, second, Map);
    assert_same(ens_entity_of(world, ens_get(world, second, Map)), second);
}

static void each_world_has_its_own_singletons_from_the_start(void **state) {
    Game *game = *state;
    ens_define(game->book, Score, Fog);
    ens_world *world = start(game), *other = ens_create_world(game->book, NULL);
    const Score *score = ens_get(world, ENS_WORLD, Score);
    assert_true(ens_alive(world, ENS_WORLD) && score->points == 5 && score->best == 7);
    assert_ok(ens_set(world, ENS_WORLD, Score, points, 6));
    ens_edit(world, ENS_WORLD, Fog)->seen[4999] = 1;
    assert_int_equal(score->points, 6);
    assert_int_equal(ens_get(other, ENS_WORLD, Score)->points, 5);
    assert_int_equal(ens_get(other, ENS_WORLD, Fog)->seen[4999], 0);
    ens_destroy_world(other);

    assert_ok(ens_add(world, ENS_WORLD, Score, .best = 9));
    assert_true(score->points == 5 && score->best == 9);
    assert_same(ens_entity_of(world, &score->best), ENS_WORLD);
    assert_same(ens_entity_of(world, &ens_get(world, ENS_WORLD, Fog)->seen[4999]), ENS_WORLD);
}

static void only_the_world_has_singletons_and_it_has_nothing_else(void **state) {
    Game *game = *state;
    ens_define(game->book, Score, Health);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Health));
    assert_null(ens_find(world, e, Score));
    assert_null(ens_find(world, ENS_WORLD, Health));
    ens_add(world, e, Score);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Score");
    assert_same(ens_spawn(world, (Score)), ENS_NONE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Score");
    ens_edit(world, e, Score)->points = 1;
    assert_error(game, ENS_ERROR_WRONG_TYPE, "ENS_WORLD");
    ens_add(world, ENS_WORLD, Health);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Health");
    ens_remove(world, ENS_WORLD, Score);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Score");
    ens_destroy(world, ENS_WORLD);
    assert_error(game, ENS_ERROR_INVALID, "ENS_WORLD");
    assert_int_equal(ens_get(world, ENS_WORLD, Score)->points, 5);
}

static void no_query_visits_the_world(void **state) {
    Game *game = *state;
    ens_define(game->book, Score, Health);
    ens_world *world = start(game);
    const ens_query queries[] = {ens_select(world), ens_select(world, ENS_WITHOUT(Health))};
    for (int i = 0; i < 2; i++) {
        ens_query single = queries[i], run = queries[i], page = queries[i];
        assert_int_equal(ens_count(queries[i]), 0);
        assert_same(ens_first(queries[i]), ENS_NONE);
        assert_false(ens_next(&single) || ens_next_run(&run) || ens_next_page(&page));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_spawn_takes_the_lowest_free_slot),
        GAME_TEST(a_new_entity_inherits_nothing_from_its_slot),
        GAME_TEST(destroying_removes_every_component_among_many_types),
        GAME_TEST(a_slot_that_would_wrap_is_retired),
        GAME_TEST(a_made_up_handle_is_dead),
        GAME_TEST(the_destroyed_stay_readable_until_the_action_ends),
        GAME_TEST(a_component_never_moves_and_its_address_gives_its_entity),
        GAME_TEST(an_address_outside_any_live_component_gives_none),
        GAME_TEST(a_large_components_reused_memory_gives_its_new_entity),
        GAME_TEST(each_world_has_its_own_singletons_from_the_start),
        GAME_TEST(only_the_world_has_singletons_and_it_has_nothing_else),
        GAME_TEST(no_query_visits_the_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
