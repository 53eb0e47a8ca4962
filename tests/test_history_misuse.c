/* Calls on the history from the wrong place give a named error, and change nothing. */
#include "asking.h"

/* The call to make, and what with. */
typedef struct Plot {
    int deed;
    ens_moment mark;
    ens_world *other;
} Plot;

static const char *const calls[] = {
    "ens_mark", "ens_rewind", "ens_forget",     "ens_undo", "ens_redo",          "ens_cancel_choice", "ens_clone_into",
    "ens_why",  "ens_clone",  "ens_clone_into", "ens_hash", "ens_begin_preview", "ens_end_preview",   "ens_answer"};

enum { WHY = 7, BARRED_IN_TRANSACTIONS, CALLS = sizeof calls / sizeof *calls };

/* Returns whether the call said that it failed. */
static bool try_call(ens_world *world, const Plot *plot) {
    ens_choice choice = ens_choice_of(world, ENS_WORLD);
    switch (plot->deed) {
    case 0: return !ens_mark(world).id;
    case 1: return ens_rewind(world, plot->mark);
    case 2: return ens_forget(world, plot->mark);
    case 3: return ens_undo(world);
    case 4: return ens_redo(world);
    case 5: return ens_cancel_choice(world, choice);
    case 6: return ens_clone_into(world, plot->other);
    case WHY: return !ens_why(world, ENS_WORLD, Score, points).count;
    case 8: return !ens_clone(world, NULL);
    case 9: return ens_clone_into(plot->other, world);
    case 10: return !ens_hash(world);
    case 11: return ens_begin_preview(world);
    case 12: return ens_end_preview(world);
    default: return ens_answer(world, choice, 0);
    }
}

/* There is an action to undo and one to redo. */
static ens_world *set_the_scene(Game *game, Plot *plot, ens_world_desc desc) {
    ens_reduce(game->book, Go, score);
    ens_reduce(game->book, Go, ask_world);
    desc.trace = true;
    ens_world *world = start_with(game, desc);
    plot->other = ens_clone(world, NULL);
    ens_emit(world, Go);
    plot->mark = ens_mark(world);
    unit(world, 'a');
    assert_ok(ens_flush(world));
    assert_ok(ens_undo(world));
    return world;
}

static void assert_barred(Game *game, const Plot *plot) {
    assert_error(game, ENS_ERROR_MISPLACED, calls[plot->deed]);
    assert_true(points(game->world) == 1 && points(plot->other) == 0);
}

static void culprit(ens_call *call) { assert_true(try_call(call->world, call->user)); }

static void a_rule_cannot_use_the_history(void **state) {
    ASKING(state);
    Plot plot = {0};
    ens_reduce(book, Pick, culprit, .user = &plot);
    ens_world *world = set_the_scene(game, &plot, (ens_world_desc){0});
    for (; plot.deed < CALLS; plot.deed++) {
        assert_status(pick(world, 0), ENS_ERROR_MISPLACED);
        assert_barred(game, &plot);
        assert_history(world, 1, 1);
    }
    ens_destroy_world(plot.other);
}

static void going_back_is_barred_inside_a_transaction_or_preview(void **state) {
    ASKING(state);
    Plot plot = {0};
    ens_world *world = set_the_scene(game, &plot, (ens_world_desc){0});
    for (; plot.deed < BARRED_IN_TRANSACTIONS; plot.deed++) {
        ens_begin(world);
        assert_true(try_call(world, &plot));
        assert_status(ens_commit(world), ENS_ERROR_MISPLACED);
        assert_barred(game, &plot);
        ens_begin_preview(world);
        assert_true(try_call(world, &plot));
        assert_ok(ens_end_preview(world));
        assert_barred(game, &plot);
        assert_history(world, 1, 1);
    }
    ens_destroy_world(plot.other);
}

/* What `on_commit` is to do, if anything. */
static const Plot *commit_plot;

static void overstep(const ens_world *world, const ens_action *action) {
    (void)action;
    if (commit_plot) assert_int_equal(try_call(game_of(world)->world, commit_plot), commit_plot->deed != WHY);
}

static void on_commit_can_only_ask_why(void **state) {
    ASKING(state);
    Plot plot = {0};
    ens_world *world = set_the_scene(game, &plot, (ens_world_desc){.on_commit = overstep});
    for (commit_plot = &plot; plot.deed < CALLS; plot.deed++) {
        assert_ok(pick(world, 0));
        if (plot.deed != WHY) assert_barred(game, &plot);
        assert_history(world, 2, 0);
        assert_ok(ens_undo(world));
    }
    commit_plot = NULL;
    ens_destroy_world(plot.other);
}

static void reseed(ens_call *call) {
    ens_reseed(call->world, 5);
    say(call->world, "%d", ens_rolled(call->world));
}

static void a_rule_can_reseed_if_it_may_write(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, reseed);
    ens_hook(book, Note, reseed, .name = "cheat");
    uint64_t seeded = ens_hash(start_with(game, (ens_world_desc){.seed = 5}));
    ens_world *world = start(game);
    assert_status(ens_emit(world, Note), ENS_ERROR_READ_ONLY);
    assert_error(game, ENS_ERROR_READ_ONLY, "ens_reseed");
    assert_int_not_equal(ens_hash(world), seeded);
    assert_ok(ens_emit(world, Go));
    assert_int_equal(ens_hash(world), seeded);
    assert_story(game, "0 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_rule_cannot_use_the_history),
        GAME_TEST(going_back_is_barred_inside_a_transaction_or_preview),
        GAME_TEST(on_commit_can_only_ask_why),
        GAME_TEST(a_rule_can_reseed_if_it_may_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
