/* What the property tests share: their seeds, random numbers and digests.
 *
 *     ENSUE_FIRST_SEED=1000 ENSUE_SEEDS=5000    plays other seeds, or more
 *     ENSUE_VERBOSE=1                           prints every step, and not only one that differs */
#ifndef ENSUE_TESTS_PROPERTY_SEEDS_H
#define ENSUE_TESTS_PROPERTY_SEEDS_H

#include "../support.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define GOLDEN          UINT64_C(0x9E3779B97F4A7C15)

static inline uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

/* Returns whether it played the usual number or more, which is enough for everything to have happened. */
static inline bool play_seeds(void (*play)(void *state, uint64_t seed, bool verbose), void *state, uint64_t usual) {
    uint64_t first = setting("ENSUE_FIRST_SEED", 1), seeds = setting("ENSUE_SEEDS", usual);
    for (uint64_t i = 0; i < seeds; i++) play(state, first + i, setting("ENSUE_VERBOSE", 0) != 0);
    return seeds >= usual;
}

/* Draw at most once in an expression, or a seed would play differently with another compiler. */
typedef struct Random {
    uint64_t state;
} Random;

/* Neighbouring numbers give unrelated sequences. */
static inline Random random_from(uint64_t first, uint64_t second) {
    uint64_t mixed = (first * GOLDEN + second) * GOLDEN;
    return (Random){(mixed ^ mixed >> 29) * GOLDEN};
}

static inline int below(Random *random, int limit) {
    random->state = random->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((random->state >> 32) * (uint64_t)limit >> 32);
}

static inline bool one_in(Random *random, int odds) { return below(random, odds) == 0; }

/* Small numbers stay legible in a digest, as one hexadecimal byte each. */
static inline uint64_t fold(uint64_t digest, uint64_t number) {
    return (digest << 8 | digest >> 56) + (digest >> 48) * GOLDEN + number;
}

static inline ens_kernel choose_kernel(Random *random) {
    ens_kernel kernel = (ens_kernel)below(random, ENS_KERNEL_NEON + 1);
    return ens_kernel_available(kernel) ? kernel : ENS_KERNEL_BEST;
}

/* A new clone's first hash reads the whole world. */
static inline uint64_t hash_afresh(ens_world *world) {
    ens_world *clone = ens_clone(world, NULL);
    assert_non_null(clone);
    uint64_t hash = ens_hash(clone);
    ens_destroy_world(clone);
    return hash;
}

static inline bool same_bytes(const ens_buffer *a, const ens_buffer *b) {
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

/* Plays a whole recording, and returns the status of the first thing to go wrong. */
static inline ens_status replay_all(ens_world *world, const ens_buffer *recording) {
    ens_status status = ens_start_replay(world, recording->bytes, recording->size, NULL);
    if (status) return status;
    while (ens_replay_next(world)) continue;
    ens_replay_info replay = ens_read_replay(world);
    assert_true(replay.status || (replay.played == replay.count && !replay.cut_short));
    return replay.status;
}

#endif
