/* Hubs, tokens and scopes: what owns what, for how long, and that views cannot change a world. */
#include "labels.h"
#include "tavern.h"

static ens_world *join(Game *game) {
    ens_world *world = ens_create_world(game->book, &(ens_world_desc){.user = game, .hub = hub, .history_actions = 9});
    assert_non_null(world);
    return world;
}

static ens_world *open_on_hub(Game *game) {
    define_tavern(game->book);
    return game->world = join(game);
}

static void show_gold(const ens_view *view) { count_run(view)->shown = ens_read(view->world, ENS_WORLD, Till, gold); }

static void each_world_has_a_hub_of_its_own_unless_it_names_one(void **state) {
    ens_world *shared = open_on_hub(*state), *first = ens_clone(shared, NULL), *second = ens_clone(shared, NULL);
    assert_true(ens_hub_of(shared) == hub && ens_hub_of(first) != hub && ens_hub_of(first) != ens_hub_of(second));
    assert_ptr_equal(ens_hub_of(first), ens_hub_of(first));
    Label label = {0};
    assert_int_equal(ens_bind_raw(hub, first, &(ens_view_desc){count, &label, .release = count_release}).id, 0);
    assert_error((Game *)*state, ENS_ERROR_INVALID, "another hub");
    assert_int_equal(label.releases, 1);
    ens_destroy_world(first);
    ens_destroy_world(second);
}

typedef struct Ledger {
    const ens_world *worlds[2];
    int32_t total;
} Ledger;

static void add_tills(const ens_view *view) {
    Ledger *ledger = view->user;
    ledger->total = 0;
    for (int i = 0; i < 2 && ledger->worlds[i]; i++)
        ledger->total += ens_read(ledger->worlds[i], ENS_WORLD, Till, gold);
}

static void a_binding_follows_all_of_its_hubs_worlds_and_waits_for_any(void **state) {
    ens_world *first = open_on_hub(*state), *second = join(*state);
    Ledger ledger = {{first, second}, 0};
    ens_bind(hub, add_tills, .user = &ledger);
    ens_emit(second, Pay, .gold = 1);
    assert_int_equal(ledger.total, 1);
    ens_begin(second);
    ens_emit(second, Pay, .gold = 100);
    ens_emit(first, Pay, .gold = 10);
    assert_int_equal(ledger.total, 1);
    ens_abort(second);
    assert_int_equal(ledger.total, 11);

    ens_destroy_world(second);
    ledger.worlds[1] = second = join(*state);
    ens_emit(first, Pay, .gold = 10);
    ens_emit(second, Pay, .gold = 2);
    assert_int_equal(ledger.total, 22);

    ens_begin(second);
    ens_emit(first, Pay, .gold = 10);
    ledger.worlds[1] = NULL;
    ens_destroy_world(second);
    assert_int_equal(ledger.total, 30);
}

static void compute_gold(const ens_view *view) {
    ens_return(view, int32_t, ens_read(view->world, ENS_WORLD, Till, gold));
}

static void a_worlds_views_end_with_it_and_the_hubs_live_on(void **state) {
    Game *game = *state;
    ens_world *world = open_on_hub(game);
    Label worldly = {0}, label = {.cell = ens_create_cell(world, int32_t, 1, ENS_NO_SCOPE)};
    ens_scope scope = ens_create_scope(world, ENS_NO_SCOPE);
    ens_spawn(world);
    ens_token tokens[] = {
        ens_bind(world, show_gold, .user = &worldly, .release = count_release, .scope = scope),
        ens_listen(world, Pay, count, .user = &worldly, .release = count_release),
        ens_bind_list(ens_select(world), count, .user = &worldly, .release = count_release),
        {ens_compute(world, int32_t, compute_gold, .user = &worldly, .release = count_release).id},
    };
    ens_bind(hub, count, .user = &worldly, .cell = (ens_cell){tokens[3].id});
    ens_bind(hub, show, .user = &label, .scope = scope);
    ens_begin_batch(hub);
    ens_emit(world, Pay, .gold = 1);
    int runs = worldly.runs;
    ens_destroy_world(world);
    game->world = NULL;
    ens_end_batch(hub);
    assert_true(worldly.releases == 4 && worldly.runs == runs);
    for (int i = 0; i < 4; i++) assert_false(ens_is_live(hub, tokens[i]));
    set(label.cell, 2);
    assert_label(label, 2, 2);
    ens_dispose(hub, scope);
    assert_int_equal(worldly.releases, 4);
}

static void a_hub_lives_until_its_last_world_is_destroyed(void **state) {
    Game *game = *state;
    ens_world *world = open_on_hub(game), *last = join(game);
    Label label = {.cell = number(1)};
    ens_bind(hub, show, .user = &label, .release = count_release);
    ens_destroy_hub(hub);
    ens_destroy_world(world);
    set(label.cell, 2);
    assert_true(label.shown == 2 && label.releases == 0);
    ens_destroy_world(last);
    assert_int_equal(label.releases, 1);
    game->world = NULL;
    hub = NULL;
}

static void every_call_on_no_hub_fails_quietly_and_still_releases(void **state) {
    (void)state;
    ens_hub *none = NULL;
    Label label = {.cell = number(1)};
    assert_int_equal(ens_create_scope(none, ENS_NO_SCOPE).id, 0);
    assert_int_equal(ens_create_cell(none, int32_t, 1, ENS_NO_SCOPE).id, 0);
    assert_int_equal(ens_bind(none, count, .user = &label, .release = count_release).id, 0);
    assert_int_equal(ens_compute(none, int32_t, count, .user = &label, .release = count_release).id, 0);
    assert_int_equal(ens_cell_get(none, label.cell, int32_t), 0);
    assert_string_equal(ens_cell_get(none, label.cell, ens_string), "");
    assert_null(ens_cell_items(none, label.cell, int32_t, &(size_t){0}));
    assert_status(ens_cell_set(none, label.cell, int32_t, 2), ENS_ERROR_MEMORY);
    assert_status(ens_cell_add(none, label.cell, int32_t, 2), ENS_ERROR_MEMORY);
    ens_begin_batch(none);
    assert_status(ens_end_batch(none), ENS_ERROR_MEMORY);
    assert_status(ens_hub_error(none)->status, ENS_ERROR_MEMORY);
    ens_dispose(none, label.cell);
    assert_false(ens_is_live(none, label.cell));
    ens_destroy_hub(none);
    assert_true(label.runs == 0 && label.releases == 2);
}

static void a_hubs_errors_are_not_its_worlds_nor_the_reverse(void **state) {
    Game *game = *state;
    ens_world *world = open_on_hub(game);
    ens_begin(world);
    (void)ens_cell_get(world, (ens_cell){0}, int32_t);
    assert_error(game, ENS_ERROR_STALE, "cell");
    assert_ok(ens_commit(world));
    assert_ok(ens_last_error(world)->status);
    ens_listen(world, Health, count);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Health");
    assert_status(ens_last_error(world)->status, ENS_ERROR_WRONG_TYPE);
    assert_status(ens_hub_error(hub)->status, ENS_ERROR_STALE);
}

static void a_handle_is_never_issued_twice_and_ending_it_again_is_harmless(void **state) {
    (void)state;
    ens_cell first = number(0), latest = first;
    for (int i = 0; i < 70000; i++) {
        ens_cell ended = latest;
        ens_dispose(hub, ended);
        latest = number(i);
        ens_dispose(hub, ended);
        ens_dispose(hub, first);
        assert_true(ens_is_live(hub, latest) && !ens_is_live(hub, ended) && !ens_is_live(hub, first));
    }
    ens_dispose(hub, ENS_NO_SCOPE);
    assert_false(ens_is_live(hub, ENS_NO_SCOPE));
}

typedef struct Farewell {
    char *story, letter;
} Farewell;

static void ignore(const ens_view *view) { (void)view; }

static void say_farewell(void *user) {
    const Farewell *farewell = user;
    farewell->story[strlen(farewell->story)] = farewell->letter;
}

static void a_scope_ends_all_that_it_owns_the_latest_first(void **state) {
    ens_world *world = open_on_hub(*state);
    char story[8] = "";
    Farewell farewells[6];
    for (int i = 0; i < 6; i++) farewells[i] = (Farewell){story, (char)('a' + i)};
    ens_scope outer = ens_create_scope(hub, ENS_NO_SCOPE);
    ens_bind(hub, ignore, .user = &farewells[0], .release = say_farewell, .scope = outer);
    ens_scope inner = ens_create_scope(hub, outer);
    ens_listen(world, Pay, ignore, .user = &farewells[1], .release = say_farewell, .scope = inner);
    ens_compute(hub, bool, ignore, .user = &farewells[2], .release = say_farewell, .scope = inner);
    ens_token early = ens_bind(hub, ignore, .user = &farewells[3], .release = say_farewell, .scope = outer);
    ens_bind_list(ens_select(world), ignore, .user = &farewells[4], .release = say_farewell, .scope = outer);
    ens_cell cell = ens_create_cell(hub, ens_string, "owned", inner), free_cell = number(1);
    ens_dispose(hub, early);
    ens_dispose(hub, outer);
    ens_dispose(hub, inner);
    ens_dispose(hub, outer);
    assert_string_equal(story, "decba");
    assert_true(!ens_is_live(hub, inner) && !ens_is_live(hub, cell) && ens_is_live(hub, free_cell));
}

static void an_inner_scope_ends_alone_however_deep_it_goes(void **state) {
    (void)state;
    Label label = {0};
    ens_scope outer = ens_create_scope(hub, ENS_NO_SCOPE), inner = ens_create_scope(hub, outer), deepest = inner;
    ens_cell sibling = ens_create_cell(hub, int32_t, 1, outer);
    for (int i = 0; i < 100000; i++) deepest = ens_create_scope(hub, deepest);
    ens_bind(hub, count, .user = &label, .release = count_release, .scope = deepest);
    ens_dispose(hub, inner);
    assert_true(label.releases == 1 && ens_is_live(hub, outer) && ens_is_live(hub, sibling));
}

static void a_scope_that_has_ended_or_is_no_scope_can_own_nothing(void **state) {
    Game *game = *state;
    ens_world *world = open_on_hub(game);
    Label label = {0};
    ens_scope scopes[] = {ens_create_scope(hub, ENS_NO_SCOPE), {number(1).id}};
    ens_dispose(hub, scopes[0]);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(ens_create_scope(hub, scopes[i]).id, 0);
        assert_error(game, ENS_ERROR_STALE, "scope");
        assert_int_equal(ens_create_cell(hub, int32_t, 1, scopes[i]).id, 0);
        assert_error(game, ENS_ERROR_STALE, "scope");
        assert_int_equal(ens_listen(world, Pay, count, .user = &label, .release = count_release, .scope = scopes[i]).id,
                         0);
        assert_error(game, ENS_ERROR_STALE, "scope");
    }
    assert_int_equal(label.releases, 2);
}

typedef struct Scene {
    ens_scope scope;
    int runs;
} Scene;

/* Its release frees the scene, so that must wait until it has returned. */
static void close_scene(const ens_view *view) {
    Scene *scene = view->user;
    ens_dispose(view->hub, scene->scope);
    assert_int_equal(++scene->runs, 1);
}

static void a_view_may_end_its_own_scope_with_others_that_are_due(void **state) {
    ens_world *world = open_on_hub(*state);
    Scene *scene = malloc(sizeof *scene);
    *scene = (Scene){ens_create_scope(hub, ENS_NO_SCOPE), 0};
    Label label = {0};
    ens_listen(world, Pay, close_scene, .user = scene, .release = free, .scope = scene->scope);
    ens_listen(world, Pay, count, .user = &label, .release = count_release, .scope = scene->scope);
    ens_bind(world, show_gold, .user = &label, .release = count_release, .scope = scene->scope);
    ens_emit(world, Pay, .gold = 5);
    assert_label(label, 0, 1);
    assert_int_equal(label.releases, 2);
}

typedef struct Meddler {
    Game *game;
    ens_world *world;
    ens_entity entity;
    int runs;
} Meddler;

#define assert_refused(game, call)           \
    do {                                     \
        (void)(call);                        \
        assert_int_equal((game)->errors, 1); \
        (game)->errors = 0;                  \
    } while (0)

static void meddle(const ens_view *view) {
    Meddler *meddler = view->user;
    Game *game = meddler->game;
    ens_world *world = meddler->world;
    meddler->runs++;
    assert_status(ens_set(world, meddler->entity, Health, hp, 1), ENS_ERROR_READ_ONLY);
    assert_error(game, ENS_ERROR_READ_ONLY, "a view");
    assert_refused(game, ens_edit(world, meddler->entity, Health)->hp = 1);
    assert_refused(game, ens_spawn(world));
    assert_refused(game, ens_destroy(world, meddler->entity));
    assert_refused(game, ens_roll(world, NULL, 6));
    assert_refused(game, ens_emit(world, Pay, .gold = 1));
    assert_refused(game, ens_advance(world, 1));
    assert_refused(game, ens_flush(world));
    assert_refused(game, ens_undo(world));
    assert_refused(game, ens_destroy_world(world));
    assert_refused(game, ens_create_world(game->book, &(ens_world_desc){.hub = hub}));
}

static void no_view_can_change_any_world_of_its_hub(void **state) {
    Game *game = *state;
    ens_world *world = open_on_hub(game), *other = join(game), *both[] = {world, other};
    ens_spawn(world, (Health));
    ens_entity entity = ens_spawn(other, (Health));
    uint64_t hash = ens_hash(world);
    for (int i = 0; i < 2; i++) {
        Meddler meddler = {game, both[i], entity, 0};
        ens_scope scope = ens_create_scope(hub, ENS_NO_SCOPE);
        assert_int_equal(ens_hash(both[i]), hash);
        ens_bind(hub, meddle, .user = &meddler, .scope = scope);
        ens_bind_list(ens_select(world), meddle, .user = &meddler, .scope = scope);
        (void)get(ens_compute(hub, int32_t, meddle, .user = &meddler, .scope = scope));
        ens_listen(world, Toast, meddle, .user = &meddler, .scope = scope);
        ens_tell(world, Toast);
        assert_ok(ens_emit(world, Toast));
        assert_true(meddler.runs == 5 && ens_hash(both[i]) == hash);
        ens_dispose(hub, scope);
        assert_ok(ens_emit(both[i], Pay));
    }
    ens_destroy_world(other);
}

static void play_elsewhere(const ens_view *view) { assert_ok(ens_emit((ens_world *)view->user, Pay, .gold = 3)); }

static void a_world_of_another_hub_is_not_locked(void **state) {
    ens_world *world = open_on_hub(*state), *other = ens_clone(world, NULL);
    ens_bind(hub, play_elsewhere, .user = other);
    assert_int_equal(ens_get(other, ENS_WORLD, Till)->gold, 3);
    ens_destroy_world(other);
}

static void destroy_own_hub(const ens_view *view) { ens_destroy_hub(view->hub); }
static void bind_from_a_rule(ens_call *call) { ens_bind(call->world, ignore); }

static void a_view_cannot_destroy_its_hub_and_a_rule_cannot_make_a_view(void **state) {
    Game *game = *state;
    ens_bind(hub, destroy_own_hub);
    assert_error(game, ENS_ERROR_MISPLACED, "ens_destroy_hub");
    define_tavern(game->book);
    ens_reduce(game->book, Toast, bind_from_a_rule);
    assert_status(ens_emit(start(game), Toast), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "a rule cannot make a view");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HUB_TEST(each_world_has_a_hub_of_its_own_unless_it_names_one),
        HUB_TEST(a_binding_follows_all_of_its_hubs_worlds_and_waits_for_any),
        HUB_TEST(a_worlds_views_end_with_it_and_the_hubs_live_on),
        HUB_TEST(a_hub_lives_until_its_last_world_is_destroyed),
        HUB_TEST(every_call_on_no_hub_fails_quietly_and_still_releases),
        HUB_TEST(a_hubs_errors_are_not_its_worlds_nor_the_reverse),
        HUB_TEST(a_handle_is_never_issued_twice_and_ending_it_again_is_harmless),
        HUB_TEST(a_scope_ends_all_that_it_owns_the_latest_first),
        HUB_TEST(an_inner_scope_ends_alone_however_deep_it_goes),
        HUB_TEST(a_scope_that_has_ended_or_is_no_scope_can_own_nothing),
        HUB_TEST(a_view_may_end_its_own_scope_with_others_that_are_due),
        HUB_TEST(no_view_can_change_any_world_of_its_hub),
        HUB_TEST(a_world_of_another_hub_is_not_locked),
        HUB_TEST(a_view_cannot_destroy_its_hub_and_a_rule_cannot_make_a_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
