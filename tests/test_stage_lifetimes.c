/* A stage's settings and lifetime, and the calls that it refuses. */
#include "cues.h"
#include "tally.h"

/* Lifetimes. */

static void a_stage_outlives_its_world_and_rulebook(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    listen_to(ens_stage_world(stage));
    bind_health(ens_stage_world(stage), a);
    hit(world, a, 4);
    uint64_t hash = ens_hash(world);
    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    game->world = NULL;
    game->book = NULL;
    assert_cues(stage, "input(Damage)");
    show_all(stage);
    assert_story(game, "hit:a4 a=6");
    assert_int_equal(stage_hash(stage), hash);
    assert_same(ens_real_entity(ens_stage_feed(stage), a), a);
}

static void a_world_outlives_its_stage_and_the_stages_views_end(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = ens_create_stage(world, NULL);
    ens_token listener = ens_listen_all(ens_stage_world(stage), tell_heard);
    ens_token binding = ens_bind(ens_stage_world(stage), tell_health, .entity = a);
    listen_to(world);
    hit(world, a, 1);
    ens_world *clone = ens_clone_stage(stage, NULL);
    assert_true(ens_is_live(world, listener) && ens_is_live(world, binding));
    ens_destroy_stage(stage);
    assert_true(!ens_is_live(world, listener) && !ens_is_live(world, binding));
    hit(world, a, 2);
    hit(clone, a, 5);
    assert_int_equal(hp(clone, a), 5);
    ens_destroy_world(clone);
    assert_story(game, "a=10 hit:a1 hit:a2");
}

static void a_feed_outlives_its_world(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *remote = open_remote_stage(game);
    hit(world, a, 4);
    start(game);
    pass_on_bytes(game);
    show_all(remote);
    assert_int_equal(hp(ens_stage_world(remote), a), 6);
    assert_null(ens_stage_feed(remote));
}

/* Settings. */

static void a_stage_takes_its_worlds_settings_by_default(void **state) {
    PRODUCTION(state);
    Tally *tally = start_counted(game);
    size_t bytes = tally->bytes;
    const ens_world *shown = ens_stage_world(open_stage(game));
    assert_true(tally->bytes >= 2 * bytes);
    assert_ptr_equal(ens_hub_of(shown), ens_hub_of(game->world));
    assert_ptr_equal(ens_world_user(shown), game);
    assert_ptr_equal(ens_world_rulebook(shown), book);
}

static void a_stage_can_have_settings_of_its_own(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    Tally tally = {0};
    Game other = {0};
    ens_hub *hub = ens_create_hub(NULL);
    ens_stage *stage = ens_create_stage(
        world, &(ens_stage_desc){
                   .hub = hub, .user = &other, .allocator = tally_allocator(&tally), .logger = {note_error, &other}});
    ens_destroy_hub(hub);
    const ens_world *shown = ens_stage_world(stage);
    assert_ptr_equal(ens_hub_of(shown), hub);
    bind_health(shown, a);
    size_t bytes = tally.bytes;
    hit(world, a, 1);
    assert_true(tally.bytes >= bytes + ens_read_stage(stage).bytes);
    assert_ok(ens_hold_views(world));
    show_all(stage);
    assert_story(&other, "a=9");
    assert_ok(ens_release_views(world));
    assert_status(ens_show(stage, UINT64_MAX), ENS_ERROR_STALE);
    assert_error(&other, ENS_ERROR_STALE, "no such cue");
    ens_destroy_stage(stage);
    assert_true(tally.bytes == 0 && tally.blocks == 0);
}

static void play_a_round(Game *game, ens_entity entity, int round) {
    Production *production = production_of(game);
    ens_set(game->world, entity, Name, text, ens_make_text_raw(game->world, (const char *)&round, sizeof round));
    assert_ok(ens_emit(game->world, Damage, .target = entity, .amount = 1));
    if (round % 2) show_all(production->stage);
    if (round % 4 == 0) assert_ok(ens_skip(production->stage));
}

static void a_stage_that_keeps_up_does_not_grow(void **state) {
    PRODUCTION(state);
    Tally *tally = start_counted(game);
    ens_entity a = ens_spawn(game->world, (Health), (Name));
    open_stage(game);
    int round = 0;
    while (round < 500) play_a_round(game, a, round++);
    size_t bytes = tally->bytes;
    while (round < 3000) play_a_round(game, a, round++);
    assert_true(tally->bytes < bytes + bytes / 4);
}

/* Misuse. */

static void destroying_no_stage_or_feed_is_harmless(void **state) {
    PRODUCTION(state);
    ens_destroy_stage(NULL);
    ens_destroy_feed(NULL);
    assert_int_equal(game->errors, 0);
}

static void a_cue_that_has_never_been_is_an_error(void **state) {
    PRODUCTION(state);
    start(game);
    ens_stage *stage = open_stage(game);
    assert_ok(ens_emit(game->world, Go));
    const uint64_t ids[] = {0, cue_at(stage, 0)->id + 1};
    for (int i = 0; i < 2; i++) {
        assert_false(ens_can_show(stage, ids[i]));
        assert_status(ens_show(stage, ids[i]), ENS_ERROR_STALE);
        assert_error(game, ENS_ERROR_STALE, "no such cue");
    }
    assert_cues(stage, "input(Go)");
}

static void post_to_its_own_world(const ens_view *view) { assert_status(ens_post(view, Note), ENS_ERROR_READ_ONLY); }

static void a_stage_takes_no_inputs(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    ens_listen(ens_stage_world(stage), Go, post_to_its_own_world);
    assert_ok(ens_emit(world, Go));
    show_at(stage, 0);
    assert_error(game, ENS_ERROR_READ_ONLY, "post it to the real world");
    assert_caught_up(stage, world);
}

static void write_to_the_real_world(const ens_view *view) {
    assert_status(ens_set(game_of(view->world)->world, ENS_WORLD, Score, points, 1), ENS_ERROR_READ_ONLY);
}

static void a_stages_view_cannot_write_to_the_real_world(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    ens_listen(ens_stage_world(stage), Go, write_to_the_real_world);
    assert_ok(ens_emit(world, Go));
    show_all(stage);
    assert_error(game, ENS_ERROR_READ_ONLY, "view");
    assert_int_equal(points(world), 0);
}

/* Each of these must be refused, and leave the game's stage as it was. */
typedef void Meddling(Game *game);

static void show_the_first(Game *game) {
    ens_stage *stage = production_of(game)->stage;
    assert_status(ens_show(stage, cue_at(stage, 0)->id), ENS_ERROR_MISPLACED);
}

static void skip_all(Game *game) { assert_status(ens_skip(production_of(game)->stage), ENS_ERROR_MISPLACED); }
static void destroy_the_stage(Game *game) { ens_destroy_stage(production_of(game)->stage); }
static void create_another(Game *game) { assert_null(ens_create_stage(game->world, NULL)); }

static Meddling *const meddlings[] = {show_the_first, skip_all, create_another, destroy_the_stage};
enum { MEDDLINGS = sizeof meddlings / sizeof *meddlings };

static void meddle_from_a_rule(ens_call *call) { meddlings[ens_event(call, Note)->number](game_of(call->world)); }
static void meddle_from_a_view(const ens_view *view) { meddlings[ens_heard(view, Note)->number](game_of(view->world)); }

static void a_rule_cannot_change_a_stage(void **state) {
    PRODUCTION(state);
    ens_reduce(book, Note, meddle_from_a_rule);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    assert_ok(ens_emit(world, Go));
    for (int i = 0; i < MEDDLINGS; i++) {
        assert_status(ens_emit(world, Note, .number = i), ENS_ERROR_MISPLACED);
        assert_error(game, ENS_ERROR_MISPLACED, "for the host");
    }
    assert_cues(stage, "input(Go)");
}

static void a_view_cannot_change_a_stage(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    ens_listen(ens_stage_world(stage), Note, meddle_from_a_view);
    for (int i = 0; i < MEDDLINGS; i++) assert_ok(ens_emit(world, Note, .number = i));
    assert_ok(ens_emit(world, Go));
    for (int i = 0; i < MEDDLINGS; i++) {
        show_at(stage, 0);
        assert_error(game, ENS_ERROR_MISPLACED, "for the host");
    }
    assert_cues(stage, "input(Go)");
}

static void no_stage_changes_inside_a_transaction_or_preview(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    assert_ok(ens_emit(world, Go));
    for (int i = 0; meddlings[i] != destroy_the_stage; i++) {
        ens_begin(world);
        meddlings[i](game);
        assert_error(game, ENS_ERROR_MISPLACED, "inside a transaction");
        ens_abort(world);
        ens_begin_preview(world);
        meddlings[i](game);
        assert_error(game, ENS_ERROR_MISPLACED, "inside a transaction or preview");
        ens_end_preview(world);
    }
    assert_cues(stage, "input(Go)");
}

static void a_local_stage_receives_nothing_and_a_feed_needs_a_buffer(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    assert_status(ens_receive(open_stage(game), "bytes", 5), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "remote stage");
    assert_null(ens_create_feed(world, ENS_NONE, NULL));
    assert_error(game, ENS_ERROR_INVALID, "buffer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_stage_outlives_its_world_and_rulebook),
        STAGE_TEST(a_world_outlives_its_stage_and_the_stages_views_end),
        STAGE_TEST(a_feed_outlives_its_world),
        STAGE_TEST(a_stage_takes_its_worlds_settings_by_default),
        STAGE_TEST(a_stage_can_have_settings_of_its_own),
        STAGE_TEST(a_stage_that_keeps_up_does_not_grow),
        STAGE_TEST(destroying_no_stage_or_feed_is_harmless),
        STAGE_TEST(a_cue_that_has_never_been_is_an_error),
        STAGE_TEST(a_stage_takes_no_inputs),
        STAGE_TEST(a_stages_view_cannot_write_to_the_real_world),
        STAGE_TEST(a_rule_cannot_change_a_stage),
        STAGE_TEST(a_view_cannot_change_a_stage),
        STAGE_TEST(no_stage_changes_inside_a_transaction_or_preview),
        STAGE_TEST(a_local_stage_receives_nothing_and_a_feed_needs_a_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
