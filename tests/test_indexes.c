/* Indexes: finding entities by the values of their fields. */
#include "ways.h"

#include <math.h>

ENS_COMPONENT(Position, (int16_t, x), (int32_t, y), (int32_t, name));
ENS_COMPONENT(Region, ENS_ARRAY(uint8_t, tiles, 700), (int32_t, depth));
ENS_COMPONENT(Item, (ens_text, kind), (float, weight), (bool, worn));
ENS_TAG(Monster);
ENS_EVENT(Step, (ens_entity, who), (int32_t, y));
ENS_EVENT(Pause);

static void define_indexes(ens_rulebook *book) {
    ens_define(book, Position, Region, Item, Monster, Step);
    assert_ok(ens_index(book, Position, "x, y"));
    assert_ok(ens_index(book, Position, "y"));
    assert_ok(ens_index(book, Region, "depth"));
}

/* Entity i is named i, and is at (0, i). */
static ens_world *start_row(Game *game, ens_entity *row, int count) {
    ens_world *world = start(game);
    for (int i = 0; i < count; i++) row[i] = ens_spawn(world, (Position, .y = i, .name = i), (Region, .depth = i));
    ens_flush(world);
    assert_same(ens_first(ens_lookup(world, (Position, .y = 0))), row[0]);
    assert_same(ens_first(ens_lookup(world, (Region, .depth = 0))), row[0]);
    return world;
}

static void say_all(const ens_world *world, ens_query query) {
    while (ens_next(&query)) say(world, "%d", ens_get(world, query.entity, Position)->name);
}

#define assert_found(game, query, expected) \
    do {                                    \
        say_all((game)->world, query);      \
        assert_story(game, expected);       \
    } while (0)

static void a_lookup_gives_those_with_every_named_value_in_entity_order(void **state) {
    Game *game = *state;
    define_indexes(game->book);
    ens_entity row[6];
    ens_world *world = start_row(game, row, 6);
    for (int i = 5; i > 0; i -= 2) {
        ens_set(world, row[i], Position, y, 2);
        assert_same(ens_first(ens_lookup(world, (Position, .y = 2))), row[i < 2 ? i : 2]);
    }
    ens_set(world, row[3], Position, x, -1);
    assert_found(game, ens_lookup(world, (Position, .y = 2)), "1 2 3 5");
    assert_found(game, ens_lookup(world, (Position, .y = 2, .x = 0)), "1 2 5");
    assert_found(game, ens_lookup(world, (Position, .x = -1, .y = 2)), "3");
    assert_found(game, ens_lookup(world, (Position, .x = 2, .y = -1)), "");

    ens_add(world, row[2], Monster);
    assert_found(game, ens_lookup(world, (Position, .y = 2), ENS_WITH(Monster)), "2");
    assert_found(
        game,
        ens_lookup(world, (Position, .y = 2), ENS_WITHOUT(Monster), .order_by = "Position.name", .descending = true),
        "5 3 1");
}

static void a_lookup_needs_an_index_on_exactly_its_fields(void **state) {
    Game *game = *state;
    define_indexes(game->book);
    ens_entity row[1];
    ens_world *world = start_row(game, row, 1);
    assert_found(game, ens_lookup(world, (Position, .x = 0)), "");
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "Position");
    assert_int_equal(ens_count(ens_lookup(world, (Position, .x = 0, .y = 0, .name = 0))), 0);
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "Position");
    assert_same(ens_first(ens_lookup(world, (Position))), ENS_NONE);
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "Position");
    assert_found(game, ens_lookup(world, (Item, .worn = true)), "");
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "Item");
}

static void keys_compare_as_values_do(void **state) {
    Game *game = *state;
    ens_define(game->book, Item);
    ens_index(game->book, Item, "kind, worn");
    ens_index(game->book, Item, "weight");
    ens_world *world = start(game);
    ens_entity ring = ens_spawn(world, (Item, .kind = ens_make_text(world, "ring"), .worn = true, .weight = NAN));
    ens_entity feather = ens_spawn(world, (Item, .weight = -0.0F));
    ens_flush(world);
    assert_same(ens_first(ens_lookup(world, (Item, .kind = ens_make_text(world, "ring"), .worn = true))), ring);
    assert_same(ens_first(ens_lookup(world, (Item, .kind = ens_make_text(world, "rung"), .worn = true))), ENS_NONE);
    assert_same(ens_first(ens_lookup(world, (Item, .weight = -NAN))), ring);
    assert_same(ens_first(ens_lookup(world, (Item, .weight = -0.0F))), feather);
    assert_same(ens_first(ens_lookup(world, (Item, .weight = 0.0F))), ENS_NONE);
}

static void an_index_follows_adding_removing_and_destroying(void **state) {
    Game *game = *state;
    define_indexes(game->book);
    ens_entity row[3];
    ens_world *world = start_row(game, row, 3);
    ens_add(world, row[1], Position, .name = 1);
    assert_found(game, ens_lookup(world, (Position, .y = 0)), "0 1");
    ens_remove(world, row[0], Position);
    assert_found(game, ens_lookup(world, (Position, .y = 0)), "1");
    ens_destroy(world, row[1]);
    ens_flush(world);
    ens_spawn(world);
    assert_int_equal(ens_count(ens_lookup(world, (Position, .y = 0))), 0);
    assert_int_equal(ens_count(ens_lookup(world, (Region, .depth = 1))), 0);
    ens_spawn(world, (Position, .y = 2, .name = 7));
    assert_found(game, ens_lookup(world, (Position, .y = 2)), "2 7");
}

static void a_lookup_sees_pending_writes_and_their_rollback(void **state) {
    Game *game = *state;
    define_indexes(game->book);
    allow_way(game->book, Position);
    allow_way(game->book, Region);
    ens_entity row[100];
    ens_world *world = start_row(game, row, 100);
    put(world, row[70], Position, y, int32_t, 5);
    put(world, row[70], Region, depth, int32_t, 5);
    assert_found(game, ens_lookup(world, (Position, .y = 5)), "5 70");
    assert_found(game, ens_lookup(world, (Region, .depth = 5)), "5 70");
    assert_found(game, ens_lookup(world, (Position, .x = 0, .y = 70)), "");

    for (int flushed = 0; flushed < 2; flushed++) {
        ens_begin(world);
        put(world, row[5], Position, y, int32_t, 6);
        put(world, row[5], Region, depth, int32_t, 6);
        if (flushed) ens_flush(world);
        ens_destroy(world, row[70]);
        ens_spawn(world, (Position, .y = 6, .name = 100));
        assert_found(game, ens_lookup(world, (Position, .y = 6)), "5 6 100");
        assert_found(game, ens_lookup(world, (Region, .depth = 6)), "5 6");
        assert_found(game, ens_lookup(world, (Position, .y = 5)), "");
        ens_abort(world);
        assert_found(game, ens_lookup(world, (Position, .y = 5)), "5 70");
        assert_found(game, ens_lookup(world, (Region, .depth = 5)), "5 70");
        assert_found(game, ens_lookup(world, (Position, .y = 6)), "6");
    }
}

static void step_and_look(ens_call *call) {
    const Step *step = ens_event(call, Step);
    put(call->world, step->who, Position, y, int32_t, step->y);
    if (ens_count(ens_lookup(call->world, (Position, .y = step->y))) > 1) ens_fail(call->world, "occupied");
}

static void a_rule_sees_its_own_writes_and_its_failure_leaves_none(void **state) {
    Game *game = *state;
    define_indexes(game->book);
    allow_way(game->book, Position);
    ens_reduce(game->book, Step, step_and_look);
    ens_entity row[10];
    ens_world *world = start_row(game, row, 10);
    assert_ok(ens_emit(world, Step, .who = row[1], .y = 20));
    ens_emit(world, Step, .who = row[2], .y = 20);
    assert_error(game, ENS_ERROR_RULE, "occupied");
    assert_found(game, ens_lookup(world, (Position, .y = 20)), "1");
    assert_found(game, ens_lookup(world, (Position, .y = 2)), "2");
}

static void a_pointer_can_be_written_again_after_a_lookup(void **state) {
    Game *game = *state;
    define_indexes(game->book);
    ens_entity row[10];
    ens_world *world = start_row(game, row, 10);
    Position *position = ens_edit(world, row[0], Position);
    position->y = 1;
    assert_found(game, ens_lookup(world, (Position, .y = 1)), "0 1");
    position->y = 2;
    assert_found(game, ens_lookup(world, (Position, .y = 2)), "0 2");
    position->y = 3;
    ens_flush(world);
    assert_found(game, ens_lookup(world, (Position, .y = 3)), "0 3");
}

static void a_run_can_be_written_between_lookups_and_then_abandoned(void **state) {
    Game *game = *state;
    define_indexes(game->book);
    ens_entity row[10];
    ens_world *world = start_row(game, row, 10);
    ens_query q = ens_select(world, ENS_WITH(Position));
    assert_true(ens_next_run(&q));
    Position *positions = ens_run_edit(&q, Position);
    for (int i = 0; i < q.count; i++) {
        assert_int_equal(ens_count(ens_lookup(world, (Position, .y = -1))), i);
        positions[i].y = -1;
    }
    ens_flush(world);
    assert_int_equal(ens_count(ens_lookup(world, (Position, .y = -1))), 10);
}

static void begin_and_commit(ens_call *call) {
    assert_ok(ens_begin(call->world));
    assert_ok(ens_commit(call->world));
}

/* A step to below 0 fails, after the lookups. */
static void step_after_a_pause(ens_call *call) {
    ens_world *world = call->world;
    int32_t y = ens_event(call, Step)->y;
    Position *position = ens_edit(world, call->entity, Position);
    Region *region = ens_edit(world, call->entity, Region);
    assert_ok(ens_resolve(world, Pause, &(Pause){0}));
    position->y = region->depth = y;
    say_all(world, ens_lookup(world, (Position, .y = y)));
    say_all(world, ens_lookup(world, (Region, .depth = y)));
    if (y < 0) ens_fail(world, "off the map");
}

static void a_lookup_sees_a_write_through_a_pointer_from_before_a_resolved_rules_transaction(void **state) {
    Game *game = *state;
    define_indexes(game->book);
    ens_define(game->book, Pause);
    ens_reduce(game->book, Pause, begin_and_commit);
    ens_reduce(game->book, Step, step_after_a_pause, .role = "who");
    ens_entity row[3];
    ens_world *world = start_row(game, row, 3);
    assert_ok(ens_emit(world, Step, .who = row[1], .y = 7));
    assert_story(game, "1 1");
    assert_status(ens_emit(world, Step, .who = row[1], .y = -1), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "off the map");
    assert_story(game, "1 1");
    assert_found(game, ens_lookup(world, (Position, .y = -1)), "");
    assert_found(game, ens_lookup(world, (Region, .depth = -1)), "");
    assert_found(game, ens_lookup(world, (Position, .y = 7)), "1");
    assert_found(game, ens_lookup(world, (Region, .depth = 7)), "1");
}

/* The tile ahead is free only if the lookup sees that the one before has left it, and the tile after that is taken. */
static void shuffle_forward(ens_call *call) {
    ens_world *world = call->world;
    const Position *position = ens_get(world, call->entity, Position);
    int32_t ahead = position->y - 1;
    assert_int_equal(ens_count(ens_lookup(world, (Position, .x = 0, .y = ahead))), 0);
    assert_int_equal(ens_count(ens_lookup(world, (Position, .y = ahead - 1))), position->name > 0);
    ens_edit(world, call->entity, Position)->y = ahead;
}

static void each_call_of_a_system_looks_up_the_moves_of_the_calls_before_it(void **state) {
    enum { COUNT = 1500, TICKS = 3 };
    Game *game = *state;
    define_indexes(game->book);
    ens_system(game->book, shuffle_forward, ENS_WITH(Position));
    static ens_entity row[COUNT];
    ens_world *world = start_row(game, row, COUNT);
    assert_ok(ens_advance(world, TICKS).status);
    for (int i = 0; i < COUNT; i++) assert_same(ens_first(ens_lookup(world, (Position, .y = i - TICKS))), row[i]);
}

static void clamp(ens_call *call) {
    if (ens_after(call, Position)->y < 0) ens_refuse(call, "off the map");
    if (ens_after(call, Position)->y <= 9) return;
    Position *proposed = ens_proposed(call, Position);
    say(call->world, "%u", ens_count(ens_lookup(call->world, (Position, .y = proposed->y))));
    proposed->y = 9;
}

static void an_index_follows_what_checks_amend_and_restore(void **state) {
    Game *game = *state;
    define_indexes(game->book);
    ens_check(game->book, Position, clamp);
    ens_entity row[3];
    ens_world *world = start_row(game, row, 3);
    ens_set(world, row[1], Position, y, 50);
    ens_set(world, row[2], Position, y, -1);
    assert_found(game, ens_lookup(world, (Position, .y = -1)), "2");
    ens_flush(world);
    assert_error(game, ENS_ERROR_REJECTED, "off the map");
    assert_story(game, "1");
    assert_found(game, ens_lookup(world, (Position, .y = 9)), "1");
    assert_found(game, ens_lookup(world, (Position, .y = 2)), "2");
}

static void a_loop_over_a_lookup_skips_those_that_left_and_those_that_came(void **state) {
    Game *game = *state;
    define_indexes(game->book);
    ens_entity row[6];
    ens_world *world = start_row(game, row, 6);
    for (int i = 0; i < 5; i++) ens_set(world, row[i], Position, y, 0);
    for (ens_query q = ens_lookup(world, (Position, .y = 0)); ens_next(&q);) {
        say(world, "%d", ens_get(world, q.entity, Position)->name);
        ens_edit(world, row[1], Position)->y = 1;
        ens_remove(world, row[2], Position);
        ens_destroy(world, row[3]);
        ens_set(world, row[5], Position, y, 0);
        assert_true(ens_count(ens_lookup(world, (Position, .y = 0))) == 3);
    }
    assert_story(game, "0 4");
}

static void an_index_agrees_with_a_search_as_thousands_wander(void **state) {
    enum { COUNT = 3000, SIDE = 40 };
    static ens_entity all[COUNT];
    Game *game = *state;
    define_indexes(game->book);
    ens_world *world = start(game);
    for (int round = 0; round < 12; round++) {
        for (int i = 0; i < COUNT; i++) {
            if (ens_roll(world, NULL, 2)) continue;
            ens_destroy(world, all[i]);
            all[i] = ens_spawn(world, (Position, .x = (int16_t)ens_roll(world, NULL, SIDE)));
            ens_set(world, all[i], Position, y, ens_roll(world, NULL, 1 + round % 4 * (SIDE / 4)));
        }
        uint32_t counts[SIDE][SIDE] = {{0}};
        for (ens_query q = ens_select(world); ens_next(&q);) {
            const Position *position = ens_get(world, q.entity, Position);
            counts[position->x][position->y]++;
        }
        for (int x = 0; x < SIDE; x++) {
            for (int y = 0; y < SIDE; y++) {
                assert_int_equal(ens_count(ens_lookup(world, (Position, .x = (int16_t)x, .y = y))), counts[x][y]);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_lookup_gives_those_with_every_named_value_in_entity_order),
        GAME_TEST(a_lookup_needs_an_index_on_exactly_its_fields),
        GAME_TEST(keys_compare_as_values_do),
        GAME_TEST(an_index_follows_adding_removing_and_destroying),
        WAY_TESTS(a_lookup_sees_pending_writes_and_their_rollback),
        WAY_TESTS(a_rule_sees_its_own_writes_and_its_failure_leaves_none),
        GAME_TEST(a_pointer_can_be_written_again_after_a_lookup),
        GAME_TEST(a_run_can_be_written_between_lookups_and_then_abandoned),
        GAME_TEST(a_lookup_sees_a_write_through_a_pointer_from_before_a_resolved_rules_transaction),
        GAME_TEST(each_call_of_a_system_looks_up_the_moves_of_the_calls_before_it),
        GAME_TEST(an_index_follows_what_checks_amend_and_restore),
        GAME_TEST(a_loop_over_a_lookup_skips_those_that_left_and_those_that_came),
        GAME_TEST(an_index_agrees_with_a_search_as_thousands_wander),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
