/* Queries by single entities, runs and pages. */
#include "tally.h"

#include <math.h>

ENS_ENUM(Rank, PAWN, KNIGHT, QUEEN);
ENS_COMPONENT(Name, (int32_t, number));
ENS_COMPONENT(Speed, (int8_t, tiny), (int64_t, wide), (uint64_t, huge), (float, real), (bool, quick), (Rank, rank),
              (ens_entity, rival), ENS_ARRAY(int8_t, laps, 2));
ENS_COMPONENT(Map, (int32_t, number), ENS_ARRAY(uint8_t, tiles, 300));
ENS_TAG(Red);
ENS_TAG(Blue);
ENS_TAG(Dead);
ENS_EVENT(Search);

enum { MOST = 3200 };

/* Entity i is in slot i, and is named i. */
static ens_entity all[MOST + 1];

static void define_types(Game *game) { ens_define(game->book, Name, Speed, Map, Red, Blue, Dead, Search); }

static ens_world *fill(ens_world *world, int count) {
    for (int i = 1; i <= count; i++) all[i] = ens_spawn(world, (Name, .number = i));
    return world;
}

static ens_world *start_filled(Game *game, int count) {
    define_types(game);
    return fill(start(game), count);
}

static int number_of(const ens_world *world, ens_entity entity) { return ens_get(world, entity, Name)->number; }

#define assert_found(game, query, expected)                                                                    \
    do {                                                                                                       \
        for (ens_query q = query; ens_next(&q);) say((game)->world, "%d", number_of((game)->world, q.entity)); \
        assert_story(game, expected);                                                                          \
    } while (0)

/* Each way of stepping visits exactly these entities, in order. */
static void assert_matches(ens_query query, const ens_entity *expected, int count) {
    assert_int_equal(ens_count(query), count);
    assert_same(ens_first(query), count ? expected[0] : ENS_NONE);
    int singles = 0, runs = 0, pages = 0;
    for (ens_query q = query; ens_next(&q); singles++)
        assert_true(singles < count && q.entity.id == expected[singles].id);
    for (ens_query q = query; ens_next_run(&q);) {
        assert_in_range(q.count, 1, count - runs);
        for (int i = 0; i < q.count; i++, runs++) assert_same(ens_run_entity(&q, i), expected[runs]);
    }
    for (ens_query q = query; ens_next_page(&q);) {
        assert_in_range(q.count, 1, count - pages);
        for (int i = 0; i < q.count; i++, pages++) assert_same(ens_run_entity(&q, q.rows[i]), expected[pages]);
    }
    assert_true(singles == count && runs == count && pages == count);
}

static void an_aspect_is_all_of_any_of_and_none_of(void **state) {
    Game *game = *state;
    define_types(game);
    ens_define_aspect(game->book, "coloured", ENS_ANY(Red, Blue));
    ens_define_aspect(game->book, "playing", .aspect = "coloured", ENS_WITHOUT(Dead));
    ens_world *world = fill(start(game), 8);
    for (int i = 1; i <= 8; i++) {
        if (i & 1) ens_add(world, all[i], Red);
        if (i & 2) ens_add(world, all[i], Blue);
        if (i & 4) ens_add(world, all[i], Dead);
    }
    assert_found(game, ens_select(world), "1 2 3 4 5 6 7 8");
    assert_found(game, ens_select(world, ENS_WITH(Red, Blue, Red)), "3 7");
    assert_found(game, ens_select(world, ENS_ANY(Red, Blue)), "1 2 3 5 6 7");
    assert_found(game, ens_select(world, ENS_WITHOUT(Red, Blue)), "4 8");
    assert_found(game, ens_select(world, ENS_WITH(Dead), ENS_ANY(Red, Speed), ENS_WITHOUT(Blue, Map)), "5");
    assert_found(game, ens_select(world, ENS_WITH(Red), ENS_WITHOUT(Red)), "");
    assert_found(game, ens_select(world, ENS_ANY(Speed)), "");
    assert_found(game, ens_select(world, .aspect = "playing"), "1 2 3");
    assert_found(game, ens_select(world, .aspect = "playing", ENS_WITH(Blue), ENS_WITHOUT(Red)), "2");
}

static void every_stretch_between_page_boundaries_is_found(void **state) {
    const int edges[] = {1, 2, 63, 64, 65, 128, 255, 256, 257, 1023, 1024, 1025, 2047, 2048, 2049, 3072, 3073};
    enum { EDGES = sizeof edges / sizeof *edges };
    ens_world *world = start_filled(*state, MOST);
    for (int from = 0; from < EDGES; from++) {
        for (int to = from + 1; to < EDGES; to++) {
            for (int i = edges[to - 1]; i < edges[to]; i++) ens_add(world, all[i], Red);
            assert_matches(ens_select(world, ENS_WITH(Name, Red)), all + edges[from], edges[to] - edges[from]);
        }
        for (int i = 1; i <= MOST; i++) ens_remove(world, all[i], Red);
    }
}

static void all_ways_of_stepping_agree_at_any_density(void **state) {
    static ens_entity expected[3][MOST];
    Game *game = *state;
    define_types(game);
    const int thousandths[] = {0, 1, 30, 500, 970, 999, 1000};
    for (uint64_t seed = 0; seed < 21; seed++) {
        ens_world *world = fill(start_with(game, (ens_world_desc){.seed = seed}), MOST);
        int counts[3] = {0}, density = thousandths[seed % 7], blue_end = 50 << seed / 7 * 2;
        for (int i = 1; i <= MOST; i++) {
            bool red = ens_roll(world, NULL, 1000) < density, blue = i < blue_end && ens_roll(world, NULL, 2);
            bool dead = i > 2040 && ens_roll(world, NULL, 1000) == 0;
            if (red) ens_add(world, all[i], Red);
            if (blue) ens_add(world, all[i], Blue);
            if (dead) ens_destroy(world, all[i]);
            const bool matches[] = {red && !blue, red || blue, !red};
            for (int k = 0; k < 3; k++) {
                if (matches[k] && !dead) expected[k][counts[k]++] = all[i];
            }
        }
        assert_matches(ens_select(world, ENS_WITH(Red, Name), ENS_WITHOUT(Blue)), expected[0], counts[0]);
        assert_matches(ens_select(world, ENS_ANY(Blue, Red)), expected[1], counts[1]);
        assert_matches(ens_select(world, ENS_WITHOUT(Red)), expected[2], counts[2]);
    }
}

static void runs_and_pages_are_the_components_themselves(void **state) {
    ens_world *world = start_filled(*state, MOST);
    for (int i = 1; i <= MOST; i++) {
        if (i % 700) ens_add(world, all[i], Speed);
    }
    for (ens_query q = ens_select(world, ENS_WITH(Name, Speed)); ens_next_run(&q);) {
        const Name *names = ens_run_get(&q, Name);
        Speed *speeds = ens_run_edit(&q, Speed);
        for (int i = 0; i < q.count; i++) speeds[i].wide += names[i].number;
    }
    for (ens_query q = ens_select(world, ENS_WITH(Name, Speed)); ens_next_page(&q);) {
        const Name *names = ens_run_get(&q, Name);
        Speed *speeds = ens_run_edit(&q, Speed);
        for (int i = 0; i < q.count; i++) speeds[q.rows[i]].wide += names[q.rows[i]].number;
    }
    for (int i = 1; i <= MOST; i++) {
        if (i % 700) assert_int_equal(ens_get(world, all[i], Speed)->wide, 2 * i);
    }
}

static void large_components_come_in_runs_and_pages_too(void **state) {
    ens_world *world = start_filled(*state, 1100);
    for (int i = 1000; i < 1100; i++) ens_add(world, all[i], Map);
    ens_query query = ens_select(world, ENS_WITH(Name, Map));
    assert_matches(query, all + 1000, 100);
    for (ens_query q = query; ens_next_run(&q);) {
        for (int i = 0; i < q.count; i++) ens_run_edit(&q, Map)[i].number += ens_run_get(&q, Name)[i].number;
    }
    for (ens_query q = query; ens_next_page(&q);) {
        for (int i = 0; i < q.count; i++) {
            ens_run_edit(&q, Map)[q.rows[i]].number += ens_run_get(&q, Name)[q.rows[i]].number;
        }
    }
    for (int i = 1000; i < 1100; i++) assert_int_equal(ens_get(world, all[i], Map)->number, 2 * i);
}

static void order_by_sorts_every_kind_of_number(void **state) {
    Game *game = *state;
    ens_world *world = start_filled(game, 5);
    ens_add(world, all[2], Speed, .tiny = 127, .wide = INT64_MAX - 1, .huge = 1, .real = -1.5F, .rank = QUEEN);
    ens_add(world, all[3], Speed, .tiny = -128, .wide = -1, .huge = UINT64_C(1) << 63, .real = INFINITY, .quick = true);
    ens_add(world, all[4], Speed, .tiny = -1, .wide = INT64_MIN + 1, .huge = 2, .real = -20, .rank = KNIGHT);
    ens_add(world, all[5], Speed, .tiny = -1, .wide = INT64_MAX - 2, .huge = 3, .real = 0.25F);
    const char *cases[][3] = {{"Speed.tiny", "3 4 5 2 1", "2 4 5 3 1"},  {"Speed.wide", "4 3 5 2 1", "2 5 3 4 1"},
                              {"Speed.huge", "2 4 5 3 1", "3 5 4 2 1"},  {"Speed.real", "4 2 5 3 1", "3 5 2 4 1"},
                              {"Speed.quick", "2 4 5 3 1", "3 2 4 5 1"}, {"Speed.rank", "3 5 4 2 1", "2 4 3 5 1"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_found(game, ens_select(world, .order_by = cases[i][0]), cases[i][1]);
        assert_found(game, ens_select(world, .order_by = cases[i][0], .descending = true), cases[i][2]);
        assert_same(ens_first(ens_select(world, .order_by = cases[i][0])), all[cases[i][1][0] - '0']);
    }
}

static void those_that_lack_the_field_come_after_its_extremes(void **state) {
    Game *game = *state;
    ens_world *world = start_filled(game, 3);
    ens_add(world, all[2], Speed, .huge = 0, .wide = INT64_MIN);
    ens_add(world, all[3], Speed, .huge = UINT64_MAX, .wide = INT64_MAX);
    assert_found(game, ens_select(world, .order_by = "Speed.huge", .descending = true), "3 2 1");
    assert_found(game, ens_select(world, .order_by = "Speed.huge"), "2 3 1");
    assert_found(game, ens_select(world, .order_by = "Speed.wide", .descending = true), "3 2 1");
    assert_found(game, ens_select(world, .order_by = "Speed.wide"), "2 3 1");
}

static void ties_keep_their_order_among_thousands(void **state) {
    ens_world *world = start_filled(*state, MOST);
    for (int i = 1; i <= MOST; i++) ens_add(world, all[i], Speed, .wide = ens_roll(world, NULL, 600) - 300);
    int64_t previous = INT64_MIN;
    int count = 0;
    for (ens_query q = ens_select(world, .order_by = "Speed.wide"); ens_next(&q); count++) {
        int64_t place = ens_get(world, q.entity, Speed)->wide * 10000 + number_of(world, q.entity);
        assert_true(place > previous);
        previous = place;
    }
    assert_int_equal(count, MOST);
}

static void a_query_that_fails_to_start_matches_nothing(void **state) {
    Game *game = *state;
    ens_world *world = start_filled(game, 3);
    const struct {
        ens_query_desc desc;
        ens_status status;
        const char *text;
    } cases[] = {{{.aspect = "living"}, ENS_ERROR_UNKNOWN_NAME, "living"},
                 {{.with = {{ENS_TYPE(Search)}}}, ENS_ERROR_WRONG_TYPE, "Search"},
                 {{.order_by = "tiny"}, ENS_ERROR_UNKNOWN_NAME, "tiny"},
                 {{.order_by = "Speed.slow"}, ENS_ERROR_UNKNOWN_FIELD, "slow"},
                 {{.order_by = "Speed.rival"}, ENS_ERROR_WRONG_TYPE, "Speed.rival"},
                 {{.order_by = "Speed.laps"}, ENS_ERROR_WRONG_TYPE, "Speed.laps"},
                 {{.descending = true}, ENS_ERROR_INVALID, "order_by"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_matches(ens_select_raw(world, &cases[i].desc), all, 0);
        assert_error(game, cases[i].status, cases[i].text);
    }
}

static void a_run_gives_scratch_for_what_it_does_not_have(void **state) {
    Game *game = *state;
    ens_world *world = start_filled(game, MOST);
    ens_query q = ens_select(world, ENS_WITH(Name));
    assert_int_equal(ens_run_get(&q, Name)->number, 0);
    assert_error(game, ENS_ERROR_MISPLACED, "Name");
    while (ens_next_run(&q)) {
        Map *maps = ens_run_edit(&q, Map);
        assert_error(game, ENS_ERROR_WRONG_TYPE, "Map");
        maps[q.count - 1].tiles[299] = 1;
        assert_same(ens_run_entity(&q, q.count), ENS_NONE);
        assert_error(game, ENS_ERROR_INVALID, "index");
    }
    assert_false(ens_next_run(&q));
    assert_int_equal(q.count, 0);
}

static void a_query_is_stepped_in_one_way_and_runs_are_unsorted(void **state) {
    Game *game = *state;
    ens_world *world = start_filled(game, 100);
    ens_query q = ens_select(world);
    assert_true(ens_next(&q));
    assert_false(ens_next_run(&q));
    assert_error(game, ENS_ERROR_MISPLACED, "ens_next_run");
    q = ens_select(world, .order_by = "Name.number");
    assert_false(ens_next_page(&q));
    assert_error(game, ENS_ERROR_MISPLACED, "unsorted");
    q = ens_children(world, all[1]);
    assert_false(ens_next_run(&q));
    assert_error(game, ENS_ERROR_MISPLACED, "ens_select");
}

static void a_loop_visits_those_that_matched_at_first_and_still_do(void **state) {
    Game *game = *state;
    ens_world *world = start_filled(game, 7);
    ens_add(world, all[6], Dead);
    ens_query q = ens_select(world, ENS_WITH(Name), ENS_WITHOUT(Dead));
    ens_spawn(world, (Name, .number = 8));
    while (ens_next(&q)) {
        say(world, "%d", number_of(world, q.entity));
        if (q.entity.id != all[1].id) continue;
        ens_add(world, all[2], Dead);
        ens_remove(world, all[3], Name);
        ens_add(world, all[3], Name, .number = 33);
        ens_destroy(world, all[4]);
        ens_flush(world);
        for (int i = 0; i < 2000; i++) ens_spawn(world, (Name, .number = 99));
        ens_remove(world, all[6], Dead);
    }
    assert_story(game, "1 33 5 7 8");
}

static void search_all(ens_call *call) { say(call->world, "%u", ens_count(ens_select(call->world))); }

static void a_hosts_loop_can_run_actions(void **state) {
    Game *game = *state;
    define_types(game);
    ens_system(game->book, search_all, ENS_WITH(Red));
    ens_world *world = fill(start(game), 3);
    for (ens_query q = ens_select(world, .order_by = "Name.number", .descending = true); ens_next(&q);) {
        ens_add(world, q.entity, Red);
        assert_ok(ens_advance(world, 1).status);
        ens_destroy(world, q.entity);
    }
    assert_story(game, "3 2 1");
}

static int count_paths(const ens_world *world, int depth) { // NOLINT(misc-no-recursion)
    int paths = depth == 0;
    for (ens_query q = ens_select(world); depth && ens_next(&q);) paths += count_paths(world, depth - 1);
    return paths;
}

static void loops_nest(void **state) { assert_int_equal(count_paths(start_filled(*state, 2), 12), 4096); }

static void structural_changes_show_from_the_next_run(void **state) {
    ens_world *world = start_filled(*state, 2100);
    for (int by_page = 0; by_page < 2; by_page++) {
        ens_begin(world);
        int visited = 0;
        for (ens_query q = ens_select(world, ENS_WITH(Name)); by_page ? ens_next_page(&q) : ens_next_run(&q);) {
            Name *names = ens_run_edit(&q, Name);
            if (!visited) {
                for (int i = 1024; i < 2048; i++) ens_remove(world, all[i], Name);
                ens_destroy(world, all[2100]);
                for (int i = 0; i < 5000; i++) ens_spawn(world, (Name));
            }
            for (int i = 0; i < q.count; i++, visited++) {
                int row = by_page ? q.rows[i] : i;
                names[row].number = -1;
                ens_destroy(world, ens_run_entity(&q, row));
            }
        }
        assert_int_equal(visited, 2100 - 1024 - 1 + 5000);
        assert_int_equal(ens_count(ens_select(world, ENS_WITH(Name))), 0);
        ens_abort(world);
        assert_matches(ens_select(world, ENS_WITH(Name)), all + 1, 2100);
        for (int i = 1; i <= 2100; i++) assert_int_equal(number_of(world, all[i]), i);
    }
}

static void a_run_keeps_naming_the_entities_that_it_began_with(void **state) {
    ens_world *world = start_filled(*state, 3);
    ens_query q = ens_select(world, ENS_WITH(Name));
    assert_true(ens_next_run(&q));
    ens_destroy(world, all[2]);
    assert_same(ens_run_entity(&q, 1), all[2]);
    assert_int_equal(ens_run_get(&q, Name)[2].number, 3);
}

static void leave_loops_early(const ens_world *world) {
    for (ens_query q = ens_select(world, .order_by = "Name.number"); ens_next(&q);) {
        if (number_of(world, q.entity) == 2) break;
    }
    ens_query page = ens_select(world);
    assert_true(ens_next_page(&page));
}

static void search_a_little(ens_call *call) { leave_loops_early(call->world); }

static void leaving_loops_early_keeps_memory_flat(void **state) {
    Game *game = *state;
    define_types(game);
    ens_reduce(game->book, Search, search_a_little);
    const Tally *tally = start_counted(game);
    ens_world *world = fill(game->world, 100);
    size_t warm = 0;
    /* A sanitizer's fake stack cycles through a few hundred addresses for each local. */
    for (int i = 0; i < 6000; i++) {
        leave_loops_early(world);
        ens_emit(world, Search);
        if (i == 3000) warm = tally->bytes;
    }
    assert_int_equal(tally->bytes, warm);
}

static void ending_a_query_gives_its_buffer_back(void **state) {
    static ens_query queries[50];
    Game *game = *state;
    define_types(game);
    const Tally *tally = start_counted(game);
    ens_world *world = fill(game->world, 100);
    size_t warm = 0;
    for (int i = 0; i < 50; i++) {
        queries[i] = ens_select(world);
        assert_true(ens_next(&queries[i]));
        ens_end_query(&queries[i]);
        ens_end_query(&queries[i]);
        assert_false(ens_next(&queries[i]));
        if (i == 0) warm = tally->bytes;
    }
    assert_int_equal(tally->bytes, warm);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(an_aspect_is_all_of_any_of_and_none_of),
        GAME_TEST(every_stretch_between_page_boundaries_is_found),
        GAME_TEST(all_ways_of_stepping_agree_at_any_density),
        GAME_TEST(runs_and_pages_are_the_components_themselves),
        GAME_TEST(large_components_come_in_runs_and_pages_too),
        GAME_TEST(order_by_sorts_every_kind_of_number),
        GAME_TEST(those_that_lack_the_field_come_after_its_extremes),
        GAME_TEST(ties_keep_their_order_among_thousands),
        GAME_TEST(a_query_that_fails_to_start_matches_nothing),
        GAME_TEST(a_run_gives_scratch_for_what_it_does_not_have),
        GAME_TEST(a_query_is_stepped_in_one_way_and_runs_are_unsorted),
        GAME_TEST(a_loop_visits_those_that_matched_at_first_and_still_do),
        GAME_TEST(a_hosts_loop_can_run_actions),
        GAME_TEST(loops_nest),
        GAME_TEST(structural_changes_show_from_the_next_run),
        GAME_TEST(a_run_keeps_naming_the_entities_that_it_began_with),
        GAME_TEST(leaving_loops_early_keeps_memory_flat),
        GAME_TEST(ending_a_query_gives_its_buffer_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
