/* Checks every kernel that can run here against the expected notices and rows, and against the others. It uses no test
 * library, so that it can be cross-compiled. With the argument `neon` it fails unless NEON is one of them. */
#include <ensue/ensue.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ENTITIES = 1100, MOST_BYTES = 1100 * 256 };

typedef enum Pattern { NOTHING, ONE_BYTE, EDGES, SPARSE, HALF, EVERYTHING, PATTERN_COUNT } Pattern;

typedef struct Trial {
    const char *kernel;
    uint32_t size, count;
    bool scanned;
    uint32_t round;
    ens_world *world;
    ens_type type;
    uint64_t random, digest;
    uint32_t notices;
    ens_entity entities[MOST_ENTITIES];
    unsigned char before[MOST_BYTES], after[MOST_BYTES];
} Trial;

static void expect(const Trial *t, bool holds, const char *what) {
    if (holds) return;
    printf("%s, %u bytes, %s, round %u: %s\n", t->kernel, (unsigned)t->size, t->scanned ? "scanned" : "lent",
           (unsigned)t->round, what);
    exit(1);
}

static uint32_t pick(Trial *t, uint32_t choices) {
    t->random = t->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(t->random >> 33) % choices;
}

/* Entities were spawned in order into an empty world, so they are in the slots from 1 on. */
static size_t start_of(const Trial *t, ens_entity entity) { return ((uint32_t)entity.id - 1) * (size_t)t->size; }

static void take_notice(ens_call *call) {
    Trial *t = call->user;
    size_t start = start_of(t, call->entity);
    expect(t, memcmp(ens_before_raw(call, t->type), t->before + start, t->size) == 0, "a wrong before");
    expect(t, memcmp(ens_after_raw(call, t->type), t->after + start, t->size) == 0, "a wrong after");
    for (ens_range range = {0}; ens_next_range(call, &range);) {
        t->digest = t->digest * 1000003 + (start + range.first) * 257 + range.count;
    }
    t->notices++;
}

static bool changes(Trial *t, Pattern pattern, size_t at, size_t size, size_t chosen) {
    switch (pattern) {
    case ONE_BYTE: return at == chosen;
    case EDGES: return at == 0 || at == size - 1;
    case SPARSE: return pick(t, 200) == 0;
    case HALF: return pick(t, 2 * t->size) == 0;
    default: return pattern == EVERYTHING;
    }
}

/* Flips single bits, so that a kernel that misses any lane or any bit shows. */
static void scribble(Trial *t, Pattern pattern, unsigned char *bytes, size_t start, size_t size) {
    size_t chosen = pick(t, (uint32_t)size);
    for (size_t at = 0; at < size; at++) {
        if (!changes(t, pattern, at, size, chosen)) continue;
        bytes[at] ^= (unsigned char)(1U << pick(t, 8));
        t->after[start + at] = bytes[at];
    }
}

static void scribble_on_runs(Trial *t, Pattern pattern, ens_type gap) {
    ens_query q = ens_select_raw(t->world, &(ens_query_desc){.with = {{t->type}}, .without = {{gap}}});
    while (ens_next_run(&q)) {
        unsigned char *bytes = ens_run_edit_raw(&q, t->type);
        scribble(t, pattern, bytes, start_of(t, ens_run_entity(&q, 0)), (size_t)q.count * t->size);
    }
}

/* Each round moves the gaps, so that runs start and end at other offsets. Every other pass is rolled back. */
static void play_round(Trial *t, ens_type gap) {
    Pattern pattern = (Pattern)(t->round % PATTERN_COUNT);
    bool aborts = t->round / PATTERN_COUNT % 2;
    for (uint32_t i = 0; i < t->count; i++) {
        ens_remove_raw(t->world, t->entities[i], gap);
        if (pick(t, 1 + 8 * t->round) == 1) ens_add_raw(t->world, t->entities[i], &(ens_value){.type = gap});
    }
    if (aborts) ens_begin(t->world);
    scribble_on_runs(t, pattern, gap);
    t->notices = 0;
    expect(t, ens_flush(t->world) == ENS_OK, "the flush failed");
    uint32_t expected = 0;
    size_t total = (size_t)t->count * t->size;
    for (size_t at = 0; at < total; at += t->size) expected += memcmp(t->before + at, t->after + at, t->size) != 0;
    expect(t, t->notices == expected, "a wrong number of notices");

    if (aborts) ens_abort(t->world);
    memcpy(aborts ? t->after : t->before, aborts ? t->before : t->after, total);
    for (uint32_t i = 0; i < t->count; i++) {
        const void *value = ens_get_raw(t->world, t->entities[i], t->type);
        expect(t, memcmp(value, t->after + (size_t)i * t->size, t->size) == 0, "a wrong value");
    }
}

static uint64_t run_trial(Trial *t, ens_kernel kernel) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    expect(t, book != NULL, "no rulebook");
    ens_field_desc field = {.name = "bytes", .kind = ENS_FIELD_UINT8, .count = t->size};
    t->type = ens_define_type(book, &(ens_type_desc){.name = "Blob", .fields = &field, .field_count = 1});
    ens_type gap = ens_define_type(book, &(ens_type_desc){.name = "Gap"});
    if (t->scanned) ens_scan_raw(book, t->type);
    ens_define_rule(book, &(ens_rule_desc){ENS_STEP_WATCH, t->type, take_notice, .user = t, .name = "notice"});
    t->world = ens_create_world(book, &(ens_world_desc){.kernel = kernel});
    expect(t, t->world != NULL, "no world");

    t->random = t->size;
    t->digest = 0;
    t->count = t->size <= 24 || t->size == 64 ? MOST_ENTITIES : t->size <= ENS_LARGE_SIZE ? 140 : 3;
    memset(t->before, 0, sizeof t->before);
    memset(t->after, 0, sizeof t->after);
    for (uint32_t i = 0; i < t->count; i++) {
        t->entities[i] = ens_spawn_raw(t->world, (ens_prefab){0}, &(ens_value){.type = t->type}, 1);
    }
    ens_flush(t->world);
    for (t->round = 0; t->round < 2 * PATTERN_COUNT; t->round++) play_round(t, gap);
    ens_destroy_world(t->world);
    ens_destroy_rulebook(book);
    return t->digest;
}

static uint64_t run_kernel(Trial *t, ens_kernel kernel) {
    static const uint32_t sizes[] = {1,  2,  3,  4,  5,   7,   8,   12,  15,  16,  17,  24,   31,    32,   33,
                                     48, 63, 64, 65, 100, 127, 128, 129, 255, 256, 257, 1000, 16385, 70001};
    uint64_t digest = 0;
    for (size_t i = 0; i < 2 * (sizeof sizes / sizeof sizes[0]); i++) {
        t->size = sizes[i / 2];
        t->scanned = i % 2;
        digest = digest * 31 + run_trial(t, kernel);
    }
    return digest;
}

ENS_COMPONENT(Number, (uint32_t, value));
ENS_TAG(Chosen);

enum { PAGED_ENTITIES = 5000 };

static void expect_of_pages(const Trial *t, uint32_t density, bool holds, const char *what) {
    if (holds) return;
    printf("%s, pages with %u in 1000 chosen: %s\n", t->kernel, (unsigned)density, what);
    exit(1);
}

/* The rows must lead to the chosen entities and their components, all of them and in order. */
static void list_pages(Trial *t, ens_kernel kernel, uint32_t density) {
    static ens_entity chosen[PAGED_ENTITIES];
    ens_rulebook *book = ens_create_rulebook(NULL);
    expect_of_pages(t, density, book && ens_define(book, Number, Chosen) == ENS_OK, "no rulebook");
    ens_world *world = ens_create_world(book, &(ens_world_desc){.kernel = kernel});
    expect_of_pages(t, density, world != NULL, "no world");
    t->random = density;
    uint32_t count = 0, seen = 0;
    for (uint32_t i = 0; i < PAGED_ENTITIES; i++) {
        if (pick(t, 1000) < density) {
            chosen[count] = ens_spawn(world, (Number, .value = count), (Chosen));
            count++;
        } else {
            ens_spawn(world, (Number, .value = UINT32_MAX));
        }
    }
    for (ens_query q = ens_select(world, ENS_WITH(Number, Chosen)); ens_next_page(&q);) {
        const Number *numbers = ens_run_get(&q, Number);
        expect_of_pages(t, density, q.count > 0 && (uint32_t)q.count <= count - seen, "a wrong count");
        for (int32_t i = 0; i < q.count; i++, seen++) {
            expect_of_pages(t, density, ens_run_entity(&q, q.rows[i]).id == chosen[seen].id, "a wrong entity");
            expect_of_pages(t, density, numbers[q.rows[i]].value == seen, "a wrong value");
        }
    }
    expect_of_pages(t, density, seen == count, "rows are missing");
    ens_destroy_world(world);
    ens_destroy_rulebook(book);
}

static void list_pages_of_each_density(Trial *t, ens_kernel kernel) {
    static const uint32_t densities[] = {0, 1, 15, 60, 125, 250, 500, 750, 900, 990, 1000};
    for (size_t i = 0; i < sizeof densities / sizeof densities[0]; i++) list_pages(t, kernel, densities[i]);
}

static void keep_status(const ens_error *error, void *user) { *(ens_status *)user = error->status; }

static bool is_refused(ens_kernel kernel) {
    ens_status status = ENS_OK;
    ens_rulebook *book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {keep_status, &status}});
    ens_world *world = ens_create_world(book, &(ens_world_desc){.kernel = kernel});
    bool refused = !world && status == ENS_ERROR_INVALID;
    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return refused;
}

int main(int argc, char **argv) {
    static const char *const names[] = {"best", "portable", "sse2", "avx2", "avx512", "neon"};
    static Trial trial;
    trial.kernel = names[ENS_KERNEL_BEST];
    bool needs_neon = argc == 2 && strcmp(argv[1], "neon") == 0;
    if (argc > 1 && !needs_neon) return puts("usage: kernels [neon]"), 2;
    if (needs_neon && !ens_kernel_available(ENS_KERNEL_NEON)) return puts("neon is not available"), 1;
    expect(&trial, ens_kernel_available(ENS_KERNEL_BEST) && ens_kernel_available(ENS_KERNEL_PORTABLE), "no kernel");

    uint64_t first = 0;
    for (int kernel = ENS_KERNEL_PORTABLE; kernel <= ENS_KERNEL_NEON; kernel++) {
        trial.kernel = names[kernel];
        if (!ens_kernel_available((ens_kernel)kernel)) {
            expect(&trial, is_refused((ens_kernel)kernel), "a world was given a kernel that cannot run");
            continue;
        }
        uint64_t digest = run_kernel(&trial, (ens_kernel)kernel);
        if (kernel == ENS_KERNEL_PORTABLE) first = digest;
        expect(&trial, digest == first, "its notices differ from the portable kernel's");
        list_pages_of_each_density(&trial, (ens_kernel)kernel);
        printf("%s: ok\n", names[kernel]);
    }
    return 0;
}
