/* The ways of writing, interleaved at random while pointers and runs are still out, against a plain copy. */
#include "support.h"

enum { COUNT = 90, KEYS = 4, MOST_DEPTH = 3 };

/* The two ends of a component, which may be small or large. */
enum { KEY, TAIL };

typedef struct Copy {
    bool has[COUNT];
    int32_t values[COUNT][2];
} Copy;

typedef struct Mix {
    Game *game;
    ens_world *world;
    ens_changes *changes;
    ens_type type;
    uint32_t size;
    bool watched, scanned, indexed;
    uint64_t random;
    ens_entity entities[COUNT];
    char *lent[COUNT]; /* pointers that are still good */
    Copy now, seen, saved[MOST_DEPTH];
    int depth;
} Mix;

static int pick(Mix *mix, int choices) {
    mix->random = mix->random * 6364136223846793005U + 1442695040888963407U;
    return (int)((mix->random >> 33) % (unsigned)choices);
}

static size_t offset_of(const Mix *mix, int end) { return end == KEY ? 0 : mix->size - sizeof(int32_t); }

static void assert_value(const Mix *mix, const char *value, const int32_t *expected) {
    for (int end = KEY; end <= TAIL; end++) assert_memory_equal(value + offset_of(mix, end), &expected[end], 4);
}

static void take_notice(ens_call *call) {
    Mix *mix = call->user;
    int i = (int)(uint32_t)call->entity.id - 1;
    bool had = mix->seen.has[i], has = mix->now.has[i];
    assert_int_equal(call->notice, had && has ? ENS_CHANGED : has ? ENS_ADDED : had ? ENS_REMOVED : 0);
    if (had) assert_value(mix, ens_before_raw(call, mix->type), mix->seen.values[i]);
    if (has) assert_value(mix, ens_after_raw(call, mix->type), mix->now.values[i]);
    if (had && has) assert_memory_not_equal(mix->seen.values[i], mix->now.values[i], 8);
    mix->seen.has[i] = has;
    memcpy(mix->seen.values[i], mix->now.values[i], 8);
}

static void assert_world_is(const Mix *mix, const Copy *copy) {
    for (int i = 0; i < COUNT; i++) {
        const char *value = ens_find_raw(mix->world, mix->entities[i], mix->type);
        assert_int_equal(value != NULL, copy->has[i]);
        if (value) assert_value(mix, value, copy->values[i]);
    }
}

static void write_through(Mix *mix, int i, char *value) {
    int end = pick(mix, 2);
    mix->now.values[i][end] = pick(mix, KEYS);
    memcpy(value + offset_of(mix, end), &mix->now.values[i][end], 4);
}

static void look_up(Mix *mix) {
    int32_t key[200] = {pick(mix, KEYS)};
    uint32_t expected = 0;
    for (int i = 0; i < COUNT; i++) expected += mix->now.has[i] && mix->now.values[i][KEY] == key[0];
    assert_int_equal(ens_count(ens_lookup_raw(mix->world, &(ens_value){mix->type, key, "key"}, NULL)), expected);
}

/* A failure would doom an open transaction, so only the host's bare changesets fail. */
static void apply_changeset(Mix *mix, int i) {
    bool fails = !mix->depth && pick(mix, 2);
    int32_t value = pick(mix, KEYS);
    int end = pick(mix, 2);
    bool adds = !mix->now.has[i] || pick(mix, 4) == 0;
    ens_clear_changes(mix->changes);
    if (adds) ens_changes_add_raw(mix->changes, mix->entities[i], &(ens_value){.type = mix->type});
    ens_changes_set_raw(mix->changes, mix->entities[i], mix->type, offset_of(mix, end), 4, &value);
    if (fails && pick(mix, 2)) ens_changes_destroy(mix->changes, mix->entities[i]);
    if (fails) ens_changes_set_parent(mix->changes, ENS_NONE, ENS_NONE);
    assert_status(ens_apply(mix->world, mix->changes), fails ? ENS_ERROR_STALE : ENS_OK);
    if (fails) {
        assert_error(mix->game, ENS_ERROR_STALE, "none");
        return;
    }
    if (adds) memset(mix->now.values[i], 0, 8);
    mix->now.has[i] = true;
    mix->now.values[i][end] = value;
}

static void write_once(Mix *mix, int i) {
    ens_entity entity = mix->entities[i];
    int choice = pick(mix, 10), end = pick(mix, 2);
    if (choice == 0 && mix->indexed) {
        look_up(mix);
    } else if (choice <= 2) {
        apply_changeset(mix, i);
    } else if (choice == 3 || !mix->now.has[i]) {
        ens_add_raw(mix->world, entity, &(ens_value){.type = mix->type});
        mix->now.has[i] = true;
        memset(mix->now.values[i], 0, 8);
    } else if (choice == 4) {
        ens_remove_raw(mix->world, entity, mix->type);
        mix->now.has[i] = false;
        mix->lent[i] = NULL;
    } else if (choice <= 6) {
        mix->now.values[i][end] = pick(mix, KEYS);
        ens_set_raw(mix->world, entity, mix->type, offset_of(mix, end), 4, &mix->now.values[i][end]);
    } else {
        if (!mix->lent[i]) mix->lent[i] = ens_edit_raw(mix->world, entity, mix->type);
        write_through(mix, i, mix->lent[i]);
    }
}

/* Writes to a few rows of each run or page, amid other writes to the same rows and loops inside the loop. */
static void write_in_loop(Mix *mix, int nesting) { // NOLINT(misc-no-recursion)
    bool by_page = pick(mix, 2);
    ens_query q = ens_select_raw(mix->world, &(ens_query_desc){.with = {{mix->type}}});
    while (by_page ? ens_next_page(&q) : ens_next_run(&q)) {
        char *values = ens_run_edit_raw(&q, mix->type);
        int position = pick(mix, q.count), row = by_page ? q.rows[position] : position;
        int i = (int)(uint32_t)ens_run_entity(&q, row).id - 1;
        for (int turns = pick(mix, 6); turns > 0 && mix->now.has[i]; turns--) {
            int choice = pick(mix, 12);
            if (choice < 6) write_through(mix, i, values + (size_t)row * mix->size);
            if (choice >= 6) write_once(mix, choice < 11 ? i : pick(mix, COUNT));
        }
        if (nesting < 2 && pick(mix, 8) == 0) {
            bool had = mix->now.has[i];
            write_in_loop(mix, nesting + 1);
            if (had && mix->now.has[i] && mix->size <= ENS_LARGE_SIZE) {
                write_through(mix, i, values + (size_t)row * mix->size);
            }
        }
        if (pick(mix, 8) == 0) break;
    }
}

/* A flush, begin, commit or abort. */
static void settle(Mix *mix) {
    int choice = pick(mix, 4);
    bool aborts = choice == 0 && mix->depth;
    if (aborts) {
        ens_abort(mix->world);
        mix->seen = mix->now = mix->saved[--mix->depth];
    } else if (choice == 1 && mix->depth) {
        assert_ok(ens_commit(mix->world));
        mix->depth--;
    } else if (choice == 2 && mix->depth < MOST_DEPTH) {
        assert_ok(ens_begin(mix->world));
        mix->saved[mix->depth++] = mix->now;
    } else {
        assert_ok(ens_flush(mix->world));
    }
    if (!mix->scanned || aborts) memset(mix->lent, 0, sizeof mix->lent);
    assert_world_is(mix, &mix->now);
    if (mix->watched) assert_world_is(mix, &mix->seen);
}

static void play(Game *game, unsigned options, uint64_t seed) {
    Mix mix = {.game = game, .watched = options & 1, .scanned = options & 2, .indexed = options & 4, .random = seed};
    ens_destroy_rulebook(game->book);
    game->book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {note_error, game}});
    const ens_field_desc fields[] = {{.name = "key", .kind = ENS_FIELD_INT32},
                                     {.name = "rest", .kind = ENS_FIELD_INT32, .count = options & 8 ? 199 : 2}};
    mix.type = ens_define_type(game->book, &(ens_type_desc){.name = "Thing", .fields = fields, .field_count = 2});
    mix.size = ens_describe(game->book, mix.type)->size;
    if (mix.scanned) ens_scan_raw(game->book, mix.type);
    if (mix.indexed) ens_index_raw(game->book, mix.type, "key");
    if (mix.watched) {
        ens_define_rule(game->book, &(ens_rule_desc){ENS_STEP_WATCH, mix.type, take_notice, .user = &mix,
                                                     .name = "notice", .on = ENS_ADDED | ENS_CHANGED | ENS_REMOVED});
    }
    mix.world = start_with(game, (ens_world_desc){.audit = options & 16});
    mix.changes = ens_create_changes(mix.world);
    for (int i = 0; i < COUNT; i++) {
        mix.entities[i] = ens_spawn_raw(mix.world, (ens_prefab){0}, &(ens_value){.type = mix.type}, 1);
        mix.now.has[i] = true;
    }
    for (int step = 0; step < 2500; step++) {
        int choice = pick(&mix, 10);
        if (choice < 6) write_once(&mix, pick(&mix, 2) ? 60 + pick(&mix, 6) : pick(&mix, COUNT));
        if (choice == 6 || choice == 7) write_in_loop(&mix, 0);
        if (choice > 7) settle(&mix);
    }
    ens_destroy_changes(mix.changes);
    assert_int_equal(game->errors, 0);
}

/* Each bit of the options is one choice: watched, scanned, indexed, large, audited. */
static void play_each(Game *game, unsigned fixed) {
    for (unsigned options = 0; options < 8; options++) play(game, fixed | options, fixed + options + 1);
}

static void small_components_agree_with_the_copy(void **state) { play_each(*state, 0); }
static void large_components_agree_with_the_copy(void **state) { play_each(*state, 8); }
static void small_components_pass_the_audit(void **state) { play_each(*state, 16); }
static void large_components_pass_the_audit(void **state) { play_each(*state, 24); }

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(small_components_agree_with_the_copy),
        GAME_TEST(large_components_agree_with_the_copy),
        GAME_TEST(small_components_pass_the_audit),
        GAME_TEST(large_components_pass_the_audit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
