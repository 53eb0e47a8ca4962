/* Marks, and what a history holds and lets go of. */
#include "campaign.h"
#include "tally.h"

ENS_COMPONENT(Atlas, ENS_ARRAY(uint64_t, regions, 1 << 19));

static void go(ens_world *world, int times) {
    for (int i = 0; i < times; i++) assert_ok(ens_emit(world, Go));
}

static void assert_stale(Game *game, ens_moment mark) {
    int before = points(game->world);
    assert_status(ens_rewind(game->world, mark), ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "ens_rewind");
    assert_int_equal(points(game->world), before);
}

static void a_world_has_no_history_until_its_first_mark(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_world *world = start(game);
    ens_hash(world);
    go(world, 2);
    assert_history(world, 0, 0);
    assert_int_equal(ens_read_history(world).bytes, 0);
    assert_status(ens_undo(world), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "keeps no history");
    assert_status(ens_redo(world), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "keeps no history");
    assert_stale(game, (ens_moment){1});
    ens_moment mark = ens_mark(world);
    go(world, 3);
    assert_history(world, 3, 0);
    assert_stale(game, (ens_moment){0});
    assert_ok(ens_rewind(world, mark));
    assert_int_equal(points(world), 2);
}

static void a_mark_flushes_first(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, score, .on = ENS_ADDED);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_moment mark = ens_mark(world);
    assert_int_equal(points(world), 1);
    assert_same(ens_mark(world), mark);
    assert_ok(ens_rewind(world, mark));
    assert_true(ens_alive(world, a) && points(world) == 1);
}

static void a_mark_ahead_is_good_until_the_next_action_and_never_names_another_moment(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_world *world = start(game);
    ens_moment first = ens_mark(world);
    go(world, 3);
    ens_moment last = ens_mark(world);
    assert_ok(ens_rewind(world, first));
    assert_history(world, 0, 3);
    assert_ok(ens_rewind(world, last));
    assert_int_equal(points(world), 3);
    assert_ok(ens_rewind(world, first));
    for (int i = 1; i < 6; i++) {
        go(world, 1);
        assert_history(world, i, 0);
        assert_stale(game, last);
        assert_int_not_equal(ens_mark(world).id, last.id);
    }
}

static void forgetting_makes_a_mark_the_earliest_moment(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_world *world = start(game);
    ens_moment first = ens_mark(world);
    go(world, 5);
    ens_moment middle = ens_mark(world);
    go(world, 3);
    ens_moment last = ens_mark(world);
    ens_undo(world);
    size_t bytes = ens_read_history(world).bytes;
    assert_ok(ens_forget(world, middle));
    assert_history(world, 2, 1);
    assert_in_range(ens_read_history(world).bytes, 1, bytes - 1);
    assert_stale(game, first);
    assert_ok(ens_forget(world, first));
    assert_ok(ens_forget(world, (ens_moment){0}));
    assert_status(ens_forget(world, last), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "ahead");

    assert_ok(ens_rewind(world, middle));
    assert_int_equal(points(world), 5);
    assert_status(ens_undo(world), ENS_REFUSED);
    assert_ok(ens_rewind(world, last));
    assert_int_equal(points(world), 8);
    assert_ok(ens_forget(world, last));
    assert_int_equal(ens_read_history(world).bytes, 0);
}

static void a_bound_on_actions_keeps_the_latest(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    for (int bound = 1; bound <= 4; bound += 3) {
        ens_world *world = start_with(game, (ens_world_desc){.history_actions = (uint32_t)bound, .trace = bound > 1});
        ens_moment beginning = ens_mark(world);
        for (int step = 1; step <= STEPS; step++) {
            assert_ok(play(world, step - 1));
            int kept = step < bound ? step : bound;
            assert_history(world, kept, 0);
            while (ens_undo(world) == ENS_OK) continue;
            assert_at(world, &course, step - kept);
            while (ens_redo(world) == ENS_OK) continue;
            assert_at(world, &course, step);
        }
        assert_stale(game, beginning);
    }
}

static void a_bound_on_bytes_holds_but_the_latest_action_always_stays(void **state) {
    enum { BOUND = 4000 };
    CAMPAIGN(state);
    ens_reduce(book, Note, score);
    for (int trace = 0; trace < 2; trace++) {
        ens_world *world = start_with(game, (ens_world_desc){.history_bytes = BOUND, .trace = trace});
        for (int i = 0; i < 500; i++) {
            assert_ok(ens_emit(world, Note));
            assert_in_range(ens_read_history(world).bytes, i < 200 ? 1 : BOUND * 3 / 4, BOUND);
        }
        assert_ok(ens_emit(world, Muster, .count = 500));
        assert_history(world, 1, 0);
        assert_true(ens_read_history(world).bytes > BOUND);
        assert_ok(ens_undo(world));
        assert_true(ens_count(ens_select(world)) == 0 && points(world) == 500);
    }
}

static void the_default_bound_is_64_mib(void **state) {
    SKIRMISH(state);
    ens_define(book, Atlas);
    ens_world *world = start(game);
    ens_entity atlas = ens_spawn(world, (Atlas));
    ens_mark(world);
    for (int i = 1; i <= 20; i++) {
        memset(ens_edit(world, atlas, Atlas), i, sizeof(Atlas));
        assert_ok(ens_flush(world));
    }
    assert_in_range(ens_read_history(world).bytes, (64 << 20) - sizeof(Atlas), 64 << 20);
}

static void an_action_keeps_what_it_changed_and_not_what_it_borrowed(void **state) {
    CAMPAIGN(state);
    ens_world *world = start(game);
    ens_entity level = ens_spawn(world, (Map));
    ens_emit(world, Muster, .count = 2000);
    ens_mark(world);
    ens_edit(world, level, Map)->tiles[300] = 1;
    for (ens_query q = ens_select(world, ENS_WITH(Health)); ens_next_run(&q);) {
        ens_run_edit(&q, Health)->max += ens_run_entity(&q, 0).id == level.id + 1;
    }
    assert_ok(ens_flush(world));
    assert_in_range(ens_read_history(world).bytes, 1, sizeof(Map) / 2);
}

static void assert_text_lives(Game *game, ens_text text, const char *expected) {
    assert_string_equal(ens_text_chars(game->world, text), expected);
    if (!*expected) assert_error(game, ENS_ERROR_STALE, "");
}

static ens_text rename_to(ens_world *world, ens_entity entity, const char *name) {
    ens_text text = ens_make_text(world, name);
    ens_set(world, entity, Name, deeds, ens_make_list(world, ens_text, &text, 1));
    assert_ok(ens_flush(world));
    return text;
}

static void the_history_holds_texts_and_lists_until_it_lets_go(void **state) {
    SKIRMISH(state);
    ens_define(book, Name);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 2});
    ens_entity a = ens_spawn(world, (Name));
    ens_text first = rename_to(world, a, "first"), second = rename_to(world, a, "second");
    ens_text third = rename_to(world, a, "third");
    assert_text_lives(game, first, "first");
    ens_text fourth = rename_to(world, a, "fourth");
    ens_flush(world);
    assert_text_lives(game, first, "");

    ens_undo(world);
    ens_undo(world);
    ens_flush(world);
    assert_same(ens_list_items(world, ens_text, ens_get(world, a, Name)->deeds)[0], second);
    assert_text_lives(game, fourth, "fourth");
    rename_to(world, a, "fifth");
    ens_flush(world);
    assert_text_lives(game, third, "");
    assert_text_lives(game, fourth, "");

    assert_text_lives(game, second, "second");
    ens_forget(world, ens_mark(world));
    ens_flush(world);
    assert_text_lives(game, second, "");
}

static void a_trace_holds_the_texts_of_its_events(void **state) {
    SKIRMISH(state);
    ens_define(book, Loot);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 3, .trace = true});
    ens_text prize = ens_make_text(world, "gold");
    ens_emit(world, Loot, .prize = prize);
    go(world, 2);
    assert_text_lives(game, prize, "gold");
    go(world, 2);
    assert_text_lives(game, prize, "");
}

/* The names differ each time, so any that were never freed would add up. */
static void live_a_little(ens_world *world, int round) {
    char name[32];
    (void)snprintf(name, sizeof name, "name %06d", round);
    ens_entity e = ens_spawn(world, (Name), (Map, .legend = ens_make_text(world, name + 1)));
    rename_to(world, e, name);
    ens_emit(world, Loot, .prize = ens_make_text(world, name + 2));
    if (round % 3 == 0) ens_undo(world);
    ens_destroy(world, e);
    ens_hash(world);
}

static void assert_memory_stays_flat(Game *game, ens_world_desc desc, bool forgets) {
    Tally tally = {0};
    desc.allocator = tally_allocator(&tally);
    ens_world *world = ens_create_world(game->book, &desc);
    size_t most[2] = {0};
    for (int round = 0; round < 1500; round++) {
        live_a_little(world, round);
        if (forgets && round % 10 == 0) ens_forget(world, ens_mark(world));
        if (tally.bytes > most[round >= 300]) most[round >= 300] = tally.bytes;
    }
    ens_destroy_world(world);
    assert_in_range(most[1], 1, most[0]);
    assert_int_equal(tally.bytes, 0);
}

static void memory_stays_flat_under_either_bound_or_by_forgetting(void **state) {
    SKIRMISH(state);
    ens_define(book, Name, Map, Loot);
    for (int trace = 0; trace < 2; trace++) {
        assert_memory_stays_flat(game, (ens_world_desc){.history_actions = 16, .trace = trace}, false);
        assert_memory_stays_flat(game, (ens_world_desc){.history_bytes = 20000, .trace = trace}, false);
        assert_memory_stays_flat(game, (ens_world_desc){.history_actions = UINT32_MAX, .trace = trace}, true);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_world_has_no_history_until_its_first_mark),
        GAME_TEST(a_mark_flushes_first),
        GAME_TEST(a_mark_ahead_is_good_until_the_next_action_and_never_names_another_moment),
        GAME_TEST(forgetting_makes_a_mark_the_earliest_moment),
        GAME_TEST(a_bound_on_actions_keeps_the_latest),
        GAME_TEST(a_bound_on_bytes_holds_but_the_latest_action_always_stays),
        GAME_TEST(the_default_bound_is_64_mib),
        GAME_TEST(an_action_keeps_what_it_changed_and_not_what_it_borrowed),
        GAME_TEST(the_history_holds_texts_and_lists_until_it_lets_go),
        GAME_TEST(a_trace_holds_the_texts_of_its_events),
        GAME_TEST(memory_stays_flat_under_either_bound_or_by_forgetting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
