/* Every way of writing gives the same notices, and is undone alike. */
#include "ways.h"

#include <math.h>

ENS_COMPONENT(Health, (uint8_t, level), (int32_t, hp, 10), (float, regen));
ENS_COMPONENT(Map, (int32_t, depth), ENS_ARRAY(uint16_t, tiles, 40000), (uint8_t, lit));
ENS_SINGLETON(Score, (int32_t, points), (int32_t, best));
ENS_SINGLETON(Fog, ENS_ARRAY(uint8_t, seen, 3000));
ENS_EVENT(Act);

enum { CROWD = 1100 };

/* Entity i is in slot i. All have Health, and the first two have a Map. */
static ens_entity all[CROWD + 1];

typedef void Script(ens_world *world);
static Script *script;

static void act(ens_call *call) { script(call->world); }

static long long element(const ens_field_desc *field, const void *value, uint32_t index) {
    const void *at = (const char *)value + field->offset;
    switch (field->kind) {
    case ENS_FIELD_UINT8: return ((const uint8_t *)at)[index];
    case ENS_FIELD_UINT16: return ((const uint16_t *)at)[index];
    case ENS_FIELD_INT32: return ((const int32_t *)at)[index];
    default: return 0;
    }
}

/* Says "slot.field:before>after" for each range, with "[first+count]" for an array and its first element's values. */
static void say_change(ens_call *call) {
    const void *before = ens_before_raw(call, call->type), *after = ens_after_raw(call, call->type);
    int ranges = 0;
    for (ens_range range = {0}; ens_next_range(call, &range); ranges++) {
        char span[32] = "";
        if (range.field->count) (void)snprintf(span, sizeof span, "[%u+%u]", range.first, range.count);
        say(call->world, "%u.%s%s:%lld>%lld", (unsigned)call->entity.id, range.field->name, span,
            element(range.field, before, range.first), element(range.field, after, range.first));
    }
    assert_true(ranges > 0);
}

static void define_watched(Game *game) {
    ens_rulebook *book = game->book;
    ens_define(book, Health, Map, Score, Fog, Act);
    for (uint32_t i = 0; i < 4; i++) {
        ens_type type = ens_type_at(book, i);
        ens_define_rule(book, &(ens_rule_desc){ENS_STEP_WATCH, type, say_change, .name = type.name});
        if (way == BY_SCAN) ens_scan_raw(book, type);
    }
    ens_reduce(book, Act, act);
}

static ens_world *start_crowd(Game *game, bool audit) {
    ens_world *world = start_with(game, (ens_world_desc){.audit = audit});
    for (int i = 1; i <= CROWD; i++) all[i] = ens_spawn(world, (Health));
    for (int i = 1; i <= 2; i++) ens_add(world, all[i], Map);
    assert_ok(ens_flush(world));
    return world;
}

static void assert_untouched(const ens_world *world) {
    static const Map blank_map;
    static const Fog blank_fog;
    for (int i = 1; i <= CROWD; i++) {
        const Health *health = ens_get(world, all[i], Health);
        assert_true(health->level == 0 && health->hp == 10 && health->regen == 0);
    }
    for (int i = 1; i <= 2; i++) assert_memory_equal(ens_get(world, all[i], Map), &blank_map, offsetof(Map, lit) + 1);
    assert_memory_equal(ens_get(world, ENS_WORLD, Fog), &blank_fog, sizeof(Fog));
    assert_memory_equal(ens_get(world, ENS_WORLD, Score), (&(Score){0, 0}), sizeof(Score));
}

static Script *doomed;

static void write_and_fail(ens_world *world) {
    doomed(world);
    ens_fail(world, "on purpose");
}

static void write_and_abort(ens_world *world) {
    ens_begin(world);
    doomed(world);
    ens_abort(world);
}

/* The writes tell this story whether the host, a transaction or a rule makes them, with or without the audit. Before
 * that, they are rolled back in each way that there is, and leave no trace. */
static void assert_notices(Game *game, Script *writes, const char *story) {
    for (int setting = 0; setting < 6; setting++) {
        ens_world *world = start_crowd(game, setting >= 3);
        doomed = writes;
        write_and_abort(world);
        script = write_and_abort;
        assert_ok(ens_emit(world, Act));
        script = write_and_fail;
        ens_emit(world, Act);
        assert_error(game, ENS_ERROR_RULE, "on purpose");
        assert_ok(ens_flush(world));
        assert_story(game, "");
        assert_untouched(world);

        script = writes;
        ens_begin(world);
        assert_ok(ens_emit(world, Act));
        ens_abort(world);
        assert_story(game, story);
        assert_untouched(world);

        if (setting % 3 == 0) {
            writes(world);
            assert_story(game, "");
            assert_ok(ens_flush(world));
        } else if (setting % 3 == 1) {
            ens_begin(world);
            writes(world);
            assert_ok(ens_commit(world));
        } else {
            assert_ok(ens_emit(world, Act));
        }
        assert_story(game, story);
        assert_ok(ens_flush(world));
        assert_story(game, "");
    }
}

static void write_small(ens_world *world) {
    const int slots[] = {1024, 1, 256, CROWD, 63, 64, 1023, 255};
    for (int i = 0; i < 8; i++) put(world, all[slots[i]], Health, hp, int32_t, i);
    put(world, all[64], Health, hp, int32_t, 77);
    put(world, all[64], Health, level, uint8_t, 2);
}

static void changes_are_noticed_once_each_in_entity_order(void **state) {
    define_watched(*state);
    assert_notices(*state, write_small,
                   "1.hp:10>1 63.hp:10>4 64.level:0>2 64.hp:10>77 255.hp:10>7 256.hp:10>2 1023.hp:10>6 "
                   "1024.hp:10>0 1100.hp:10>3");
}

static void write_large(ens_world *world) {
    put(world, all[2], Map, lit, uint8_t, 1);
    for (size_t i = 33; i >= 28; i--) put(world, all[2], Map, tiles[i], uint16_t, 256);
    put(world, all[2], Map, tiles[30], uint16_t, 0);
    put(world, all[2], Map, tiles[39999], uint16_t, 4);
    put(world, all[1], Map, tiles[0], uint16_t, 5);
    put(world, all[1], Map, tiles[0], uint16_t, 6);
    put(world, all[1], Map, depth, int32_t, -1);
}

static void a_large_component_is_reported_by_the_ranges_that_differ(void **state) {
    define_watched(*state);
    assert_notices(*state, write_large,
                   "1.depth:0>-1 1.tiles[0+1]:0>6 2.tiles[28+2]:0>256 2.tiles[31+3]:0>256 2.tiles[39999+1]:0>4 "
                   "2.lit:0>1");
}

static void write_singletons(ens_world *world) {
    put(world, ENS_WORLD, Fog, seen[2999], uint8_t, 1);
    put(world, ENS_WORLD, Score, best, int32_t, 2);
    put(world, ENS_WORLD, Score, points, int32_t, 3);
    put(world, ENS_WORLD, Score, points, int32_t, 0);
}

static void singletons_are_noticed_like_any_component(void **state) {
    define_watched(*state);
    assert_notices(*state, write_singletons, "0.best:0>2 0.seen[2999+1]:0>1");
}

static void write_nothing_new(ens_world *world) {
    put(world, all[5], Health, hp, int32_t, 10);
    put(world, all[6], Health, hp, int32_t, 1);
    put(world, all[6], Health, hp, int32_t, 10);
    put(world, all[1], Map, tiles[9], uint16_t, 0);
    put(world, all[2], Map, tiles[9], uint16_t, 1);
    put(world, all[2], Map, tiles[9], uint16_t, 0);
}

static void an_equal_write_and_one_changed_back_are_silent(void **state) {
    define_watched(*state);
    assert_notices(*state, write_nothing_new, "");
}

static void write_around_structural_changes(ens_world *world) {
    put(world, all[5], Health, hp, int32_t, 1);
    ens_remove(world, all[5], Health);
    ens_remove(world, all[6], Health);
    ens_add(world, all[6], Health, .hp = 2);
    put(world, all[6], Health, hp, int32_t, 3);
    put(world, all[7], Health, hp, int32_t, 4);
    ens_destroy(world, all[7]);
    put(world, ens_spawn(world, (Health)), Health, hp, int32_t, 5);

    put(world, all[1], Map, tiles[100], uint16_t, 6);
    ens_remove(world, all[1], Map);
    ens_add(world, all[1], Map, .tiles[200] = 7);
    put(world, all[1], Map, tiles[300], uint16_t, 8);
    put(world, all[2], Map, tiles[100], uint16_t, 9);
    ens_destroy(world, all[2]);
}

static void writes_net_out_with_adding_removing_and_destroying(void **state) {
    define_watched(*state);
    assert_notices(*state, write_around_structural_changes, "6.hp:10>3 1.tiles[200+1]:0>7 1.tiles[300+1]:0>8");
}

static void floats_compare_by_bits_and_all_nans_are_one(void **state) {
    Game *game = *state;
    define_watched(game);
    ens_world *world = start_crowd(game, false);
    const float values[] = {-0.0F, NAN, -NAN, 0.0F};
    for (int i = 0; i < 4; i++) {
        put(world, all[9], Health, regen, float, values[i]);
        ens_flush(world);
        assert_story(game, i == 2 ? "" : "9.regen:0>0");
    }
}

static void limit_hp(ens_call *call) {
    if (ens_after(call, Health)->hp < 0) ens_refuse(call, "negative");
    if (ens_after(call, Health)->hp > 20) ens_proposed(call, Health)->hp = 20;
}

static void limit_depth(ens_call *call) {
    if (ens_after(call, Map)->depth < 0) ens_refuse(call, "above ground");
    if (ens_after(call, Map)->depth > 20) ens_proposed(call, Map)->tiles[20000] = 1;
}

static void write_too_much(ens_world *world) {
    put(world, all[9], Health, hp, int32_t, 99);
    put(world, all[1], Map, depth, int32_t, 99);
}

static void define_checked(Game *game) {
    define_watched(game);
    ens_check(game->book, Health, limit_hp);
    ens_check(game->book, Map, limit_depth);
}

static void checks_amend_a_write_before_watchers_see_it(void **state) {
    define_checked(*state);
    assert_notices(*state, write_too_much, "9.hp:10>20 1.depth:0>99 1.tiles[20000+1]:0>1");
}

static void a_rejected_write_by_the_host_restores_that_component_alone(void **state) {
    Game *game = *state;
    define_checked(game);
    ens_world *world = start_crowd(game, false);
    put(world, all[9], Health, hp, int32_t, -1);
    put(world, all[10], Health, hp, int32_t, 1);
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "negative");
    assert_story(game, "10.hp:10>1");
    put(world, all[10], Health, hp, int32_t, 10);
    put(world, all[1], Map, tiles[30000], uint16_t, 1);
    put(world, all[1], Map, depth, int32_t, -1);
    ens_flush(world);
    assert_error(game, ENS_ERROR_REJECTED, "above ground");
    ens_flush(world);
    assert_story(game, "10.hp:1>10");
    assert_untouched(world);
}

static void pass_it_on(ens_call *call) {
    int slot = (int)(uint32_t)call->entity.id;
    if (slot < 3) put(call->world, all[slot + 1], Health, hp, int32_t, slot);
    if (slot == 3) put(call->world, all[1], Map, depth, int32_t, 3);
}

static void write_first(ens_world *world) { put(world, all[1], Health, hp, int32_t, 0); }

static void what_a_watcher_writes_is_the_next_round(void **state) {
    Game *game = *state;
    define_watched(game);
    ens_watch(game->book, Health, pass_it_on);
    assert_notices(game, write_first, "1.hp:10>0 2.hp:10>1 3.hp:10>2 1.depth:0>3");
}

static void write_in_two_beats(ens_world *world) {
    int32_t hp = ens_get(world, all[70], Health)->hp;
    put(world, all[70], Health, hp, int32_t, hp + 1);
    put(world, all[1], Map, tiles[hp], uint16_t, 1);
    if (hp == 10) ens_emit(world, Act);
}

static void a_watcher_in_a_phase_sees_the_net_change_of_several_beats(void **state) {
    Game *game = *state;
    ens_define(game->book, Health, Map, Act);
    ens_define_phase(game->book, "late");
    allow_way(game->book, Health);
    allow_way(game->book, Map);
    ens_watch(game->book, Health, say_change, .name = "health", .phase = "late");
    ens_watch(game->book, Map, say_change, .name = "map", .phase = "late");
    ens_reduce(game->book, Act, act);
    script = write_in_two_beats;
    assert_ok(ens_emit(start_crowd(game, false), Act));
    assert_story(game, "70.hp:10>12 1.tiles[10+2]:0>1");
}

static void a_map_that_changed_throughout_is_one_range(void **state) {
    Game *game = *state;
    way = BY_EDIT;
    define_watched(game);
    ens_world *world = start_crowd(game, false);
    Map *map = ens_edit(world, all[1], Map);
    for (int i = 0; i < 40000; i++) map->tiles[i] = 1;
    ens_flush(world);
    assert_story(game, "1.tiles[0+40000]:0>1");
}

static void write_one_tile(ens_world *world) {
    ens_set(world, all[1], Map, tiles[7], 1);
    ens_edit(world, all[2], Map)->tiles[7]++;
    if (ens_get(world, all[2], Map)->tiles[7] < 50) ens_emit(world, Act);
}

static void a_large_component_is_journaled_by_what_changed(void **state) {
    Game *game = *state;
    ens_define(game->book, Map, Act);
    ens_reduce(game->book, Act, act);
    ens_world *world = start_with(game, (ens_world_desc){.max_action_bytes = sizeof(Map)});
    for (int i = 1; i <= 2; i++) all[i] = ens_spawn(world, (Map));
    script = write_one_tile;
    assert_ok(ens_emit(world, Act));
    assert_int_equal(ens_get(world, all[2], Map)->tiles[7], 50);
}

static void a_large_component_removed_and_added_in_different_beats_is_restored(void **state) {
    Game *game = *state;
    ens_define(game->book, Map);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Map, .tiles[500] = 7));
    ens_begin(world);
    ens_remove(world, e, Map);
    ens_flush(world);
    ens_add(world, e, Map);
    ens_abort(world);
    assert_int_equal(ens_get(world, e, Map)->tiles[500], 7);
}

static void remove_then_add(ens_world *world) {
    if (!ens_has(world, all[1], Map)) {
        ens_add(world, all[1], Map, .tiles[600] = 8);
        return;
    }
    ens_remove(world, all[1], Map);
    ens_emit(world, Act);
}

static void a_large_component_removed_and_added_in_different_beats_nets_to_a_change(void **state) {
    Game *game = *state;
    ens_define(game->book, Map, Act);
    ens_define_phase(game->book, "late");
    ens_watch(game->book, Map, say_change, .phase = "late");
    ens_reduce(game->book, Act, act);
    ens_world *world = start(game);
    all[1] = ens_spawn(world, (Map, .tiles[500] = 7));
    script = remove_then_add;
    assert_ok(ens_emit(world, Act));
    assert_story(game, "1.tiles[500+1]:7>0 1.tiles[600+1]:0>8");
}

static void a_scanned_pointer_stays_good_for_as_long_as_its_component_lives(void **state) {
    Game *game = *state;
    way = BY_SCAN;
    define_watched(game);
    ens_world *world = start_crowd(game, true);
    Health *health = ens_edit(world, all[3], Health);
    for (int i = 0; i < 3000; i++) ens_spawn(world, (Health));
    ens_flush(world);
    health->hp = 1;
    ens_advance(world, 1);
    health->hp = 2;
    ens_begin(world);
    health->hp = 3;
    ens_abort(world);
    assert_story(game, "3.hp:10>1 3.hp:1>2");
    assert_int_equal(health->hp, 2);
}

static void a_pointer_is_safe_until_the_flush_though_its_component_was_removed(void **state) {
    Game *game = *state;
    ens_define(game->book, Map);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Map));
    Map *map = ens_edit(world, e, Map);
    ens_remove(world, e, Map);
    map->depth = 1;
    ens_flush(world);
    for (int i = 0; i < 3; i++) assert_int_equal(ens_get(world, ens_spawn(world, (Map)), Map)->depth, 0);
}

static void the_audit_names_the_hosts_expired_write_and_keeps_it(void **state) {
    Game *game = *state;
    way = BY_EDIT;
    define_watched(game);
    ens_world *world = start_crowd(game, true);
    Health *health = ens_edit(world, all[3], Health);
    Map *map = ens_edit(world, all[1], Map);
    Score *score = ens_edit(world, ENS_WORLD, Score);
    assert_ok(ens_flush(world));
    health->hp = 1;
    assert_status(ens_flush(world), ENS_ERROR_EXPIRED_POINTER);
    assert_error(game, ENS_ERROR_EXPIRED_POINTER, "Health.hp");
    map->tiles[5] = 2;
    ens_flush(world);
    assert_error(game, ENS_ERROR_EXPIRED_POINTER, "Map.tiles");
    score->best = 3;
    ens_flush(world);
    assert_error(game, ENS_ERROR_EXPIRED_POINTER, "Score.best");
    assert_story(game, "3.hp:10>1 1.tiles[5+1]:0>2 0.best:0>3");

    /* A later borrow does not hide it. */
    health->hp = 4;
    ens_edit(world, all[3], Health)->level = 5;
    ens_flush(world);
    assert_error(game, ENS_ERROR_EXPIRED_POINTER, "Health.hp");
    assert_story(game, "3.level:0>5 3.hp:1>4");
}

static void write_through_an_earlier_beats_pointer(ens_world *world) {
    static Health *kept;
    if (kept) {
        kept->hp = 2;
        kept = NULL;
        return;
    }
    kept = ens_edit(world, all[3], Health);
    kept->hp = 1;
    ens_emit(world, Act);
}

static void the_audit_fails_an_action_that_writes_through_an_expired_pointer(void **state) {
    Game *game = *state;
    ens_define(game->book, Health, Map, Score, Fog, Act);
    ens_reduce(game->book, Act, act);
    ens_world *world = start_crowd(game, true);
    script = write_through_an_earlier_beats_pointer;
    assert_status(ens_emit(world, Act), ENS_ERROR_EXPIRED_POINTER);
    assert_error(game, ENS_ERROR_EXPIRED_POINTER, "Health.hp");
    assert_ok(ens_flush(world));
    assert_untouched(world);
}

static void padding_is_no_write_even_to_the_audit(void **state) {
    Game *game = *state;
    way = BY_EDIT;
    define_watched(game);
    ens_world *world = start_crowd(game, true);
    unsigned char *health = (unsigned char *)ens_edit(world, all[3], Health);
    unsigned char *map = (unsigned char *)ens_edit(world, all[1], Map);
    for (unsigned char i = 1; i <= 2; i++) {
        health[1] = map[sizeof(Map) - 1] = i;
        assert_ok(ens_flush(world));
    }
    assert_story(game, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WAY_TESTS(changes_are_noticed_once_each_in_entity_order),
        WAY_TESTS(a_large_component_is_reported_by_the_ranges_that_differ),
        SINGLETON_WAY_TESTS(singletons_are_noticed_like_any_component),
        WAY_TESTS(an_equal_write_and_one_changed_back_are_silent),
        WAY_TESTS(writes_net_out_with_adding_removing_and_destroying),
        WAY_TESTS(floats_compare_by_bits_and_all_nans_are_one),
        WAY_TESTS(checks_amend_a_write_before_watchers_see_it),
        WAY_TESTS(a_rejected_write_by_the_host_restores_that_component_alone),
        WAY_TESTS(what_a_watcher_writes_is_the_next_round),
        WAY_TESTS(a_watcher_in_a_phase_sees_the_net_change_of_several_beats),
        GAME_TEST(a_map_that_changed_throughout_is_one_range),
        GAME_TEST(a_large_component_is_journaled_by_what_changed),
        GAME_TEST(a_large_component_removed_and_added_in_different_beats_is_restored),
        GAME_TEST(a_large_component_removed_and_added_in_different_beats_nets_to_a_change),
        GAME_TEST(a_scanned_pointer_stays_good_for_as_long_as_its_component_lives),
        GAME_TEST(a_pointer_is_safe_until_the_flush_though_its_component_was_removed),
        GAME_TEST(the_audit_names_the_hosts_expired_write_and_keeps_it),
        GAME_TEST(the_audit_fails_an_action_that_writes_through_an_expired_pointer),
        GAME_TEST(padding_is_no_write_even_to_the_audit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
