/* Misuse during play gives a named error and an unchanged world. */
#include "skirmish.h"

ENS_COMPONENT(Stranger, (int32_t, age));
ENS_ENUM(Mood, CALM, ANGRY);
ENS_EVENT(Shout, (Mood, mood), (ens_text, words));

/* What the rule `culprit` is to do, and what with. */
typedef struct Plot {
    int deed;
    ens_entity dead;
    ens_timer timer;
    ens_attachment attachment;
    ens_changes *changes;
} Plot;

enum { NO_DEED = -1 };

static void set_the_scene(Game *game, Plot *plot, ens_world_desc desc) {
    ens_hook(game->book, Note, speak, AS("kit"), .bundle = "kit");
    ens_system(game->book, score, .name = "system", .manual = true);
    ens_world *world = start_with(game, desc);
    ens_entity a = unit(world, 'a');
    ens_set_parent(world, unit(world, 'b'), a, ENS_NONE);
    plot->dead = unit(world, 'd');
    ens_destroy(world, plot->dead);
    plot->timer = ens_schedule(world, (Note), .after = 99);
    plot->attachment = ens_attach(world, a, "kit", ENS_NONE);
    settle(game);
}

static const char *const writes[] = {"ens_spawn",
                                     "ens_destroy",
                                     "ens_add of Poison",
                                     "ens_remove of Health",
                                     "ens_edit of Health",
                                     "ens_set of Health",
                                     "ens_set_parent",
                                     "ens_apply",
                                     "ens_attach",
                                     "ens_detach",
                                     "ens_schedule",
                                     "ens_move_timer",
                                     "ens_cancel_timer",
                                     "ens_roll",
                                     "ens_shuffle",
                                     "ens_resolve",
                                     "ens_run",
                                     "ens_begin",
                                     "ens_commit",
                                     "ens_abort",
                                     "ens_run_edit",
                                     "ens_emit of Note",
                                     "of Note",
                                     "ens_halt"};

enum { WRITES = sizeof writes / sizeof *writes, WRITES_BARRED_TO_PURE_RULES = WRITES - 3 };

static void write_a_run(ens_world *world) {
    for (ens_query q = ens_select(world, ENS_WITH(Health)); ens_next_run(&q);) {
        ens_run_edit(&q, Health)->hp = 0;
    }
}

static void try_to_write(ens_world *world, const Plot *plot) {
    ens_entity a = lettered(world, 'a');
    switch (plot->deed) {
    case 0: assert_int_equal(ens_spawn(world, (Health)).id, 0); break;
    case 1: ens_destroy(world, a); break;
    case 2: ens_add(world, a, Poison); break;
    case 3: ens_remove(world, a, Health); break;
    case 4: ens_edit(world, a, Health)->hp = 0; break;
    case 5: ens_set(world, a, Health, hp, 0); break;
    case 6: ens_set_parent(world, lettered(world, 'b'), ENS_NONE, ENS_NONE); break;
    case 7: ens_apply(world, plot->changes); break;
    case 8: assert_int_equal(ens_attach(world, a, "kit", ENS_NONE).id, 0); break;
    case 9: ens_detach(world, plot->attachment); break;
    case 10: assert_int_equal(ens_schedule(world, (Go), .after = 1).id, 0); break;
    case 11: ens_move_timer(world, plot->timer, 1); break;
    case 12: ens_cancel_timer(world, plot->timer); break;
    case 13: assert_int_equal(ens_roll(world, NULL, 1000), 0); break;
    case 14: ens_shuffle(world, NULL, a); break;
    case 15: ens_resolve(world, Note, &(Note){0}); break;
    case 16: ens_run(world, "system"); break;
    case 17: ens_begin(world); break;
    case 18: ens_commit(world); break;
    case 19: ens_abort(world); break;
    case 20: write_a_run(world); break;
    case 21: ens_emit(world, Note); break;
    case 22: ens_emit_next(ens_emitter_of(world), Note); break;
    case 23: ens_halt(world); break;
    default: break;
    }
}

static void culprit(ens_call *call) { try_to_write(call->world, call->user); }

static bool culprit_test(const ens_call *call) {
    try_to_write(call->world, call->user);
    return false;
}

static void expect_every_write_to_fail(Game *game, Plot *plot, const char *place, int count) {
    ens_reduce(game->book, Go, score);
    set_the_scene(game, plot, (ens_world_desc){0});
    plot->changes = ens_create_changes(game->world);
    ens_changes_destroy(plot->changes, lettered(game->world, 'a'));
    uint64_t before = whole_state(game->world);
    for (int deed = 0; deed < count; deed++) {
        plot->deed = deed;
        assert_status(ens_emit(game->world, Go), ENS_ERROR_READ_ONLY);
        plot->deed = NO_DEED;
        assert_error(game, ENS_ERROR_READ_ONLY, writes[deed]);
        assert_says(game->error.message, "rule culprit: ");
        assert_says(game->error.message, place);
        assert_unchanged(game->world, before);
    }
    assert_ok(ens_emit(game->world, Go));
    ens_destroy_changes(plot->changes);
}

static void a_guard_cannot_write_emit_or_roll(void **state) {
    SKIRMISH(state);
    Plot plot = {.deed = NO_DEED};
    ens_guard(book, Go, culprit, .user = &plot);
    expect_every_write_to_fail(game, &plot, "a guard", WRITES);
}

static void a_hook_cannot_write_emit_or_roll(void **state) {
    SKIRMISH(state);
    Plot plot = {.deed = NO_DEED};
    ens_hook(book, Go, culprit, .user = &plot, .bundle = "kit");
    expect_every_write_to_fail(game, &plot, "a hook", WRITES);
}

static void a_check_cannot_write_emit_or_roll(void **state) {
    SKIRMISH(state);
    Plot plot = {.deed = NO_DEED};
    ens_check(book, Score, culprit, .user = &plot);
    expect_every_write_to_fail(game, &plot, "a check", WRITES);
}

static void an_ending_test_cannot_write_emit_or_roll(void **state) {
    SKIRMISH(state);
    Plot plot = {.deed = NO_DEED};
    ens_ending(book, Note, culprit, .user = &plot);
    expect_every_write_to_fail(game, &plot, "an ending test", WRITES);
}

static void a_reducers_when_test_cannot_write_emit_or_roll(void **state) {
    SKIRMISH(state);
    Plot plot = {.deed = NO_DEED};
    ens_reduce(book, Go, culprit, .user = &plot, .when = culprit_test, .pure = true);
    expect_every_write_to_fail(game, &plot, "`when`", WRITES);
}

static void a_watchers_when_test_cannot_write_emit_or_roll(void **state) {
    SKIRMISH(state);
    Plot plot = {.deed = NO_DEED};
    ens_watch(book, Score, culprit, .user = &plot, .when = culprit_test);
    expect_every_write_to_fail(game, &plot, "`when`", WRITES);
}

static void a_pure_rule_cannot_write_or_roll(void **state) {
    SKIRMISH(state);
    Plot plot = {.deed = NO_DEED};
    ens_watch(book, Score, culprit, .user = &plot, .pure = true);
    expect_every_write_to_fail(game, &plot, "a pure rule", WRITES_BARRED_TO_PURE_RULES);
}

static void a_hook_cannot_write_in_the_hosts_evaluation_either(void **state) {
    SKIRMISH(state);
    Plot plot = {.deed = NO_DEED};
    ens_hook(book, Go, culprit, .user = &plot);
    set_the_scene(game, &plot, (ens_world_desc){0});
    uint64_t before = whole_state(game->world);
    for (plot.deed = 0; plot.deed < WRITES; plot.deed++) {
        assert_status(ens_evaluate(game->world, Go, NULL, NULL), ENS_ERROR_READ_ONLY);
        assert_error(game, ENS_ERROR_READ_ONLY, writes[plot.deed]);
        assert_unchanged(game->world, before);
    }
}

static void call_as_the_host(ens_world *world) {
    assert_status(ens_flush(world), ENS_ERROR_MISPLACED);
    assert_advance(world, 1, 0, ENS_ERROR_MISPLACED);
    ens_destroy_world(world);
}

static void write_on_commit(const ens_world *world, const ens_action *action) {
    Game *game = game_of(world);
    if (action->beats[0].kind != ENS_BEAT_INPUT) return;
    uint64_t before = visible_state(world);
    Plot plot = *(const Plot *)ens_rule_at(game->book, 0)->user;
    for (plot.deed = 0; plot.deed < WRITES; plot.deed++) {
        try_to_write(game->world, &plot);
        assert_error(game, ENS_ERROR_READ_ONLY, writes[plot.deed]);
        assert_says(game->error.message, "on_commit");
    }
    call_as_the_host(game->world);
    assert_int_equal(game->errors, 3);
    game->errors = 0;
    assert_int_equal(visible_state(world), before);
    say(world, "tried");
}

static void on_commit_can_only_read_and_its_errors_undo_nothing(void **state) {
    SKIRMISH(state);
    Plot plot = {.deed = NO_DEED};
    ens_reduce(book, Go, score, .user = &plot);
    set_the_scene(game, &plot, (ens_world_desc){.on_commit = write_on_commit});
    assert_ok(ens_emit(game->world, Go));
    assert_story(game, "tried");
    assert_int_equal(points(game->world), 1);
}

typedef struct Blunder {
    ens_status status;
    const char *says;
} Blunder;

static const Blunder blunders[] = {{ENS_ERROR_STALE, "ens_get of Health"},
                                   {ENS_ERROR_STALE, "ens_edit of Health"},
                                   {ENS_ERROR_STALE, "ens_set of Health"},
                                   {ENS_ERROR_STALE, "ens_add of Poison: the entity is none"},
                                   {ENS_ERROR_STALE, "ens_attach"},
                                   {ENS_ERROR_STALE, "ens_attach"},
                                   {ENS_ERROR_STALE, "ens_schedule"},
                                   {ENS_ERROR_STALE, "ens_move_timer"},
                                   {ENS_ERROR_STALE, "ens_shuffle"},
                                   {ENS_ERROR_STALE, "Shout.words"},
                                   {ENS_ERROR_MISSING, "has no Poison"},
                                   {ENS_ERROR_UNKNOWN_NAME, "Stranger"},
                                   {ENS_ERROR_UNKNOWN_NAME, "Stranger"},
                                   {ENS_ERROR_UNKNOWN_NAME, "\"hat\""},
                                   {ENS_ERROR_UNKNOWN_NAME, "\"loaded\""},
                                   {ENS_ERROR_UNKNOWN_NAME, "\"loaded\""},
                                   {ENS_ERROR_UNKNOWN_NAME, "system named \"kit\""},
                                   {ENS_ERROR_UNKNOWN_NAME, "ens_attach"},
                                   {ENS_ERROR_UNKNOWN_NAME, "system"},
                                   {ENS_ERROR_UNKNOWN_FIELD, "Health"},
                                   {ENS_ERROR_UNKNOWN_FIELD, "volume"},
                                   {ENS_ERROR_WRONG_TYPE, "Health"},
                                   {ENS_ERROR_WRONG_TYPE, "Health"},
                                   {ENS_ERROR_WRONG_TYPE, "Health"},
                                   {ENS_ERROR_WRONG_TYPE, "Note"},
                                   {ENS_ERROR_INVALID, "Shout.mood"},
                                   {ENS_ERROR_INVALID, "Shout.mood"},
                                   {ENS_ERROR_INVALID, "ens_evaluate of Note"},
                                   {ENS_ERROR_INVALID, "0 sides"},
                                   {ENS_ERROR_INVALID, "-6 sides"},
                                   {ENS_ERROR_INVALID, "ens_schedule"},
                                   {ENS_ERROR_INVALID, "ens_schedule"},
                                   {ENS_ERROR_INVALID, "ens_move_timer"},
                                   {ENS_ERROR_LIMIT, "ENS_MAX_TICKS"},
                                   {ENS_ERROR_MISPLACED, "ens_commit has no ens_begin"},
                                   {ENS_ERROR_MISPLACED, "ens_abort has no ens_begin"}};

enum { BLUNDERS = sizeof blunders / sizeof *blunders };

static void blunder(ens_world *world, const Plot *plot) {
    ens_entity a = lettered(world, 'a');
    int32_t number = 1;
    switch (plot->deed) {
    case 0: assert_int_equal(ens_get(world, plot->dead, Health)->hp, 0); break;
    case 1: ens_edit(world, plot->dead, Health)->hp = 1; break;
    case 2: ens_set(world, plot->dead, Health, hp, 1); break;
    case 3: ens_add(world, ENS_NONE, Poison); break;
    case 4: ens_attach(world, plot->dead, "kit", a); break;
    case 5: ens_attach(world, a, "kit", plot->dead); break;
    case 6: ens_schedule(world, (Go), .owner = plot->dead, .after = 1); break;
    case 7: ens_move_timer(world, (ens_timer){plot->timer.id + 1000}, 1); break;
    case 8: ens_shuffle(world, NULL, plot->dead); break;
    case 9: ens_emit(world, Shout, .words = {UINT64_C(5) << 32}); break;
    case 10: ens_edit(world, a, Poison)->loss = 1; break;
    case 11: ens_add(world, a, Stranger); break;
    case 12: ens_emit(world, Stranger, .age = 1); break;
    case 13: ens_attach(world, a, "hat", ENS_NONE); break;
    case 14: ens_roll(world, "loaded", 6); break;
    case 15: ens_shuffle(world, "loaded", a); break;
    case 16: ens_run(world, "kit"); break;
    case 17: ens_attach(world, a, NULL, ENS_NONE); break;
    case 18: ens_run(world, NULL); break;
    case 19: ens_set_raw(world, a, ENS_TYPE(Health), 2, sizeof number, &number); break;
    case 20:
        ens_schedule_raw(world, &(ens_value){ENS_TYPE(Note), &number, "volume"}, &(ens_timer_desc){.after = 1});
        break;
    case 21: ens_emit(world, Health, .hp = 1); break;
    case 22: ens_schedule(world, (Health), .after = 1); break;
    case 23: ens_evaluate(world, Health, &(Health){0}, NULL); break;
    case 24: ens_add(world, a, Note); break;
    case 25: ens_emit(world, Shout, .mood = (Mood)2); break;
    case 26: ens_schedule(world, (Shout, .mood = (Mood)2), .after = 1); break;
    case 27: ens_evaluate(world, Note, NULL, NULL); break;
    case 28: ens_roll(world, NULL, 0); break;
    case 29: ens_roll(world, NULL, -6); break;
    case 30: ens_schedule(world, (Go), .owner = a); break;
    case 31: ens_schedule(world, (Go), .after = 1, .period = -1); break;
    case 32: ens_move_timer(world, plot->timer, 0); break;
    case 33: ens_move_timer(world, plot->timer, INT64_MAX); break;
    case 34: ens_commit(world); break;
    case 35: ens_abort(world); break;
    default: fail();
    }
}

static void blunderer(ens_call *call) {
    score(call);
    blunder(call->world, call->user);
}

static void the_hosts_blunders_are_named_and_change_nothing(void **state) {
    SKIRMISH(state);
    Plot plot = {.deed = NO_DEED};
    ens_define(book, Shout);
    set_the_scene(game, &plot, (ens_world_desc){0});
    uint64_t before = whole_state(game->world);
    for (plot.deed = 0; plot.deed < BLUNDERS; plot.deed++) {
        blunder(game->world, &plot);
        assert_error(game, blunders[plot.deed].status, blunders[plot.deed].says);
        assert_string_equal(ens_last_error(game->world)->message, game->error.message);
        assert_unchanged(game->world, before);
    }
}

static void a_rules_blunders_name_it_and_fail_the_action_though_it_ignores_them(void **state) {
    SKIRMISH(state);
    Plot plot = {.deed = NO_DEED};
    ens_define(book, Shout);
    ens_reduce(book, Go, blunderer, .user = &plot);
    set_the_scene(game, &plot, (ens_world_desc){0});
    uint64_t before = whole_state(game->world);
    for (plot.deed = 0; plot.deed < BLUNDERS; plot.deed++) {
        assert_status(ens_emit(game->world, Go), blunders[plot.deed].status);
        assert_error(game, blunders[plot.deed].status, blunders[plot.deed].says);
        assert_says(game->error.message, "rule blunderer: ");
        assert_unchanged(game->world, before);
    }
}

static const Blunder overreaches[] = {{ENS_ERROR_WRONG_TYPE, "ens_event of Damage: the rule is about Note"},
                                      {ENS_ERROR_WRONG_TYPE, "ens_before of Health"},
                                      {ENS_ERROR_WRONG_TYPE, "ens_after of Note"},
                                      {ENS_ERROR_WRONG_TYPE, "ens_proposed of Health"},
                                      {ENS_ERROR_MISPLACED, "ens_next_range"},
                                      {ENS_ERROR_MISPLACED, "ens_refuse"},
                                      {ENS_ERROR_MISPLACED, "ens_cancel"},
                                      {ENS_ERROR_MISPLACED, "ens_end"},
                                      {ENS_ERROR_MISPLACED, "ens_flush is for the host"},
                                      {ENS_ERROR_MISPLACED, "ens_advance"},
                                      {ENS_ERROR_MISPLACED, "ens_destroy_world"},
                                      {ENS_ERROR_MISPLACED, "transaction open"},
                                      {ENS_ERROR_INVALID, "ens_resolve of Note"},
                                      {ENS_ERROR_STALE, "ens_set of Health"}};

static void overreach(ens_call *call) {
    ens_world *world = call->world;
    score(call);
    switch (ens_event(call, Note)->number) {
    case 0: ens_event(call, Damage)->dealt = 1; break;
    case 1: assert_int_equal(ens_before(call, Health)->max, 0); break;
    case 2: assert_int_equal(ens_after(call, Note)->number, 0); break;
    case 3: ens_proposed(call, Health)->max = 1; break;
    case 4: assert_false(ens_next_range(call, &(ens_range){0})); break;
    case 5: forbid(call); break;
    case 6: ens_cancel(call); break;
    case 7: ens_end(call); break;
    case 8: ens_flush(world); break;
    case 9: ens_advance(world, 1); break;
    case 10: ens_destroy_world(world); break;
    case 11: ens_begin(world); break;
    case 12: ens_resolve(world, Note, NULL); break;
    default: die(call), ens_set(world, call->entity, Health, hp, 1);
    }
}

static void a_reducer_cannot_do_what_is_for_other_steps_or_for_the_host(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, overreach, ENS_WITH(Health));
    ens_world *world = start(game);
    unit(world, 'a');
    uint64_t before = whole_state(world);
    for (size_t i = 0; i < sizeof overreaches / sizeof *overreaches; i++) {
        assert_status(ens_emit(world, Note, .number = (int32_t)i), overreaches[i].status);
        assert_error(game, overreaches[i].status, overreaches[i].says);
        assert_says(game->error.message, "rule overreach");
        assert_unchanged(world, before);
    }
}

static void the_host_cannot_resolve_or_turn_the_clock_back(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_world *world = start(game);
    assert_status(ens_resolve(world, Go, NULL), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "ens_resolve is for rules");
    assert_advance(world, -1, 0, ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "ens_advance");
    assert_int_equal(points(world), 0);
}

static void open_one(ens_call *call) { ens_begin(call->world); }
static void close_one(ens_call *call) { ens_commit(call->world); }

static void a_rule_cannot_close_the_transaction_of_the_host_or_of_another_rule(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, close_one);
    ens_reduce(book, Note, open_one);
    ens_after_hook(book, Note, close_one, .name = "partner");
    ens_watch(book, Immune, open_one, .name = "watcher");
    ens_world *world = start(game);
    ens_begin(world);
    ens_set(world, ENS_WORLD, Score, points, 1);
    assert_status(ens_emit(world, Go), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "rule close_one");
    assert_status(ens_emit(world, Note), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "rule ");
    assert_ok(ens_commit(world));
    ens_spawn(world, (Immune));
    assert_status(ens_flush(world), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "rule watcher");
    assert_ok(ens_emit(world, Damage));
    assert_int_equal(points(world), 1);
}

static void write_to_no_entity(ens_call *call) { ens_add(call->world, call->entity, Shielded); }

static void a_write_to_no_entity_is_an_error_in_a_batch_too(void **state) {
    SKIRMISH(state);
    ens_watch(book, Immune, NULL, .name = "batch", .begin = write_to_no_entity);
    ens_spawn(start(game), (Immune));
    assert_status(ens_flush(game->world), ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "the entity is none");
}

static void ask_for_values(ens_call *call) { assert_int_equal(ens_after(call, Health)->hp, 0); }
static void amend(ens_call *call) { ens_proposed(call, Score)->points = 9; }

static void a_watcher_cannot_amend_and_one_on_an_aspect_has_no_values(void **state) {
    SKIRMISH(state);
    ens_watch_aspect(book, ask_for_values, ENS_WITH(Health));
    ens_watch(book, Score, amend);
    ens_world *world = start(game);
    unit(world, 'a');
    assert_status(ens_flush(world), ENS_ERROR_WRONG_TYPE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "rule ask_for_values: ens_after of Health");
    ens_set(world, ENS_WORLD, Score, points, 1);
    assert_status(ens_flush(world), ENS_ERROR_WRONG_TYPE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "rule amend: ens_proposed of Score");
    assert_int_equal(points(world), 1);
}

static void garble(ens_call *call) {
    ens_event(call, Shout)->mood = (Mood)9;
    ens_end(call);
}

static void an_ending_cannot_fill_its_event_with_nonsense(void **state) {
    SKIRMISH(state);
    ens_define(book, Shout);
    ens_ending(book, Shout, garble);
    assert_status(ens_emit(start(game), Go), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "Shout.mood");
    assert_says(game->error.message, "garble");
    assert_false(ens_ended(game->world));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_guard_cannot_write_emit_or_roll),
        GAME_TEST(a_hook_cannot_write_emit_or_roll),
        GAME_TEST(a_check_cannot_write_emit_or_roll),
        GAME_TEST(an_ending_test_cannot_write_emit_or_roll),
        GAME_TEST(a_reducers_when_test_cannot_write_emit_or_roll),
        GAME_TEST(a_watchers_when_test_cannot_write_emit_or_roll),
        GAME_TEST(a_pure_rule_cannot_write_or_roll),
        GAME_TEST(a_hook_cannot_write_in_the_hosts_evaluation_either),
        GAME_TEST(on_commit_can_only_read_and_its_errors_undo_nothing),
        GAME_TEST(the_hosts_blunders_are_named_and_change_nothing),
        GAME_TEST(a_rules_blunders_name_it_and_fail_the_action_though_it_ignores_them),
        GAME_TEST(a_reducer_cannot_do_what_is_for_other_steps_or_for_the_host),
        GAME_TEST(the_host_cannot_resolve_or_turn_the_clock_back),
        GAME_TEST(a_rule_cannot_close_the_transaction_of_the_host_or_of_another_rule),
        GAME_TEST(a_write_to_no_entity_is_an_error_in_a_batch_too),
        GAME_TEST(a_watcher_cannot_amend_and_one_on_an_aspect_has_no_values),
        GAME_TEST(an_ending_cannot_fill_its_event_with_nonsense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
