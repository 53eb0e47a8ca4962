/* Fails each allocation of a game with views of every kind in turn. Nothing crashes or leaks, each view is released
 * once, and every binding is right again after the first step for which memory is back. */
#include "tally.h"
#include "tavern.h"

typedef struct Trial {
    Tally tally;
    int errors;
    ens_hub *hub;
    ens_world *world;
    ens_buffer save;
    ens_entity hero, orc;
    ens_scope scope;
    ens_cell factor, names, wealth, caption;
    int made, released;

    /* What the views show. */
    char text[32];
    int32_t punch, tile, crowd, echoes;
    size_t name_count;
    Mirror everyone, ranking;
} Trial;

static void note_lack(const ens_error *error, void *user) {
    if (error->status != ENS_ERROR_MEMORY) fail_msg("%s", error->message);
    ((Trial *)user)->errors++;
}

static void count_release(void *user) { ((Trial *)user)->released++; }

static int32_t read_punch(const Trial *t) {
    Punch punch = {.target = t->hero, .amount = 8};
    ens_evaluation report;
    return ens_evaluate(t->world, Punch, &punch, &report) == ENS_OK ? punch.amount : -1;
}

static ens_query ranked(const Trial *t) { return ens_select(t->world, ENS_WITH(Health), .order_by = "Health.hp"); }

static void compute_wealth(const ens_view *view) {
    const Trial *t = view->user;
    int32_t factor = ens_cell_get(view->hub, t->factor, int32_t);
    ens_return(view, int32_t, ens_read(t->world, ENS_WORLD, Till, gold) * factor);
}

static void compute_caption(const ens_view *view) {
    char text[32];
    snprintf(text, sizeof text, "%d gold", ens_cell_get(view->hub, ((Trial *)view->user)->wealth, int32_t));
    ens_return(view, ens_string, text);
}

static void show_caption(const ens_view *view) {
    Trial *t = view->user;
    snprintf(t->text, sizeof t->text, "%s", ens_cell_get(view->hub, t->caption, ens_string));
}

static void show_punch(const ens_view *view) { ((Trial *)view->user)->punch = read_punch(view->user); }

static void show_room(const ens_view *view) {
    Trial *t = view->user;
    t->tile = ens_read(t->world, t->hero, Floor, tiles[500]);
    t->crowd = (int32_t)ens_count(ens_read_query(ranked(t)));
}

static void show_names(const ens_view *view) {
    Trial *t = view->user;
    (void)ens_cell_items(view->hub, t->names, ens_string, &t->name_count);
}

static void answer(const ens_view *view) {
    ens_post(view, Pay, .gold = 1);
    ens_tell(view->world, Whisper, .words = ens_make_text(view->world, "ouch"));
}

static void count_echo(const ens_view *view) { ((Trial *)view->user)->echoes++; }

static ens_view_desc owned(Trial *t, ens_view_fn *run) {
    t->made++;
    return (ens_view_desc){run, t, count_release, .name = "a name to copy", .scope = t->scope};
}

static bool bind(Trial *t, ens_view_fn *run, ens_cell only) {
    ens_view_desc desc = owned(t, run);
    desc.cell = only;
    return ens_bind_raw(t->hub, t->world, &desc).id;
}

static bool listen(Trial *t, ens_view_fn *run, ens_type type, ens_entity entity) {
    ens_view_desc desc = owned(t, run);
    desc.type = type;
    desc.entity = entity;
    return ens_listen_raw(ens_channel_of(t->world), &desc).id;
}

static bool compute(Trial *t, ens_view_fn *run, ens_cell_kind kind, ens_cell *cell) {
    ens_view_desc desc = owned(t, run);
    return (*cell = ens_compute_raw(t->hub, t->world, kind, &desc)).id;
}

enum { SETUP_STEPS = 19, STEPS = 13 };

static bool set_up_step(Trial *t, ens_rulebook *book, bool shares, int step) {
    ens_world_desc desc = {.hub = t->hub, .allocator = tally_allocator(&t->tally), .logger = {note_lack, t}};
    ens_world *world = t->world;
    switch (step) {
    case 0: return !shares || (t->hub = ens_create_hub(&(ens_hub_desc){desc.allocator, desc.logger}));
    case 1: return desc.history_actions = 20, (t->world = ens_create_world(book, &desc));
    case 2: return (t->hero = ens_spawn(world, (Health, .hp = 50), (Floor))).id;
    case 3: return (t->orc = ens_spawn(world, (Health, .hp = 40))).id;
    case 4: return ens_save(world, &t->save) == ENS_OK;
    case 5: return (t->hub = ens_hub_of(world));
    case 6: return (t->scope = ens_create_scope(world, ENS_NO_SCOPE)).id;
    case 7: return (t->factor = ens_create_cell(world, int32_t, 2, t->scope)).id;
    case 8: return (t->names = ens_create_cell_raw(t->hub, ENS_CELL_STRING, true, &(ens_string){"A"}, 1, t->scope)).id;
    case 9: return compute(t, compute_wealth, ENS_FIELD_INT32, &t->wealth);
    case 10: return compute(t, compute_caption, ENS_CELL_STRING, &t->caption);
    case 11: return bind(t, show_caption, (ens_cell){0});
    case 12: return bind(t, show_punch, (ens_cell){0});
    case 13: return bind(t, show_room, (ens_cell){0});
    case 14: return bind(t, show_names, t->names);
    case 15: return ens_bind_list(ens_select(world), mirror_change, .user = &t->everyone).id;
    case 16: return ens_bind_list(ranked(t), mirror_change, .user = &t->ranking).id;
    case 17: return listen(t, answer, ENS_TYPE(Punch), t->hero);
    default: return listen(t, count_echo, ENS_TYPE(Whisper), ENS_NONE);
    }
}

static void play_step(Trial *t, int step) {
    ens_world *world = t->world;
    const ens_string names[] = {"Ann", "Bob", "Cy"};
    switch (step) {
    case 0: ens_emit(world, Pay, .gold = 5); break;
    case 1: ens_cell_set(world, t->factor, int32_t, 3); break;
    case 2: ens_cell_set_items(world, t->names, ens_string, names, 3); break;
    case 3:
        for (int i = 0; i < 40; i++) ens_spawn(world, (Health, .hp = 60 - i), (Aura, .bonus = i % 8 == 0));
        break;
    case 4: ens_attach(world, t->hero, "armour", ens_spawn(world, (Armour))); break;
    case 5: ens_emit(world, Punch, .target = t->hero, .amount = 9); break;
    case 6: ens_set(world, t->hero, Floor, tiles[500], 7); break;
    case 7: ens_destroy(world, t->orc); break;
    case 8:
    case 9:
    case 10: ens_undo(world); break;
    case 11: ens_redo(world); break;
    default: ens_load(world, t->save.bytes, t->save.size, NULL);
    }
    ens_flush(world);
}

#define CHECK(t, condition)                                                                           \
    do {                                                                                              \
        if (!(condition)) fail_msg("after request %zu failed: %s", (t)->tally.fail_from, #condition); \
    } while (0)

/* It only reads, so it has memory of its own to spare. */
static void check_views(Trial *t) {
    Tally *tally = &t->tally;
    size_t requests = tally->requests, fail_to = tally->fail_to;
    tally->fail_to = 0;
    char text[32];
    size_t name_count;
    (void)ens_cell_items(t->hub, t->names, ens_string, &name_count);
    snprintf(text, sizeof text, "%d gold",
             ens_get(t->world, ENS_WORLD, Till)->gold * ens_cell_get(t->hub, t->factor, int32_t));
    CHECK(t, strcmp(t->text, text) == 0);
    CHECK(t, t->name_count == name_count);
    CHECK(t, t->punch == read_punch(t));
    CHECK(t, t->tile == ens_get(t->world, t->hero, Floor)->tiles[500]);
    CHECK(t, t->crowd == (int32_t)ens_count(ranked(t)));
    CHECK(t, mirrors(&t->everyone, ens_select(t->world)));
    CHECK(t, mirrors(&t->ranking, ranked(t)));
    tally->requests = requests;
    tally->fail_to = fail_to;
}

/* If memory has just run out, that must have been logged. It is plentiful from then on. */
static bool recovers(Trial *t) {
    if (!t->tally.failures || !t->tally.fail_to) return false;
    t->tally.fail_to = 0;
    CHECK(t, t->errors > 0);
    return true;
}

static void run_trial(Trial *t, ens_rulebook *book, bool shares) {
    for (int step = 0; step < SETUP_STEPS; step++) {
        bool done = set_up_step(t, book, shares, step), ran_out = recovers(t);
        CHECK(t, done || (ran_out && set_up_step(t, book, shares, step)));
    }
    for (int step = 0; step < STEPS; step++) {
        play_step(t, step);
        if (recovers(t)) assert_ok(ens_emit(t->world, Toast));
        check_views(t);
    }
    t->tally.fail_to = 0;
    int echoes = t->echoes;
    int32_t gold = ens_get(t->world, ENS_WORLD, Till)->gold;
    assert_ok(ens_emit(t->world, Punch, .target = t->hero));
    CHECK(t, t->echoes == echoes + 1 && ens_get(t->world, ENS_WORLD, Till)->gold == gold + 1);
    check_views(t);

    ens_free_buffer(&t->save);
    ens_destroy_world(t->world);
    if (shares) ens_destroy_hub(t->hub);
    CHECK(t, t->released == t->made && t->tally.bytes == 0 && t->tally.blocks == 0);
}

static void fail_each_request(Game *game, bool shares, bool and_the_rest) {
    define_tavern(game->book);
    Trial whole = {0};
    run_trial(&whole, game->book, shares);
    assert_true(whole.tally.requests > 100 && whole.errors == 0);
    for (size_t request = 1; request <= whole.tally.requests; request++) {
        Trial t = {.tally = {.fail_from = request, .fail_to = and_the_rest ? SIZE_MAX : request}};
        run_trial(&t, game->book, shares);
    }
}

static void any_one_allocation_may_fail(void **state) { fail_each_request(*state, false, false); }
static void any_one_allocation_may_fail_with_a_shared_hub(void **state) { fail_each_request(*state, true, false); }
static void memory_may_run_out_for_the_rest_of_any_step(void **state) { fail_each_request(*state, false, true); }

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(any_one_allocation_may_fail),
        GAME_TEST(any_one_allocation_may_fail_with_a_shared_hub),
        GAME_TEST(memory_may_run_out_for_the_rest_of_any_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
