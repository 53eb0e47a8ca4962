/* A stable sort by integer key, in linear time. */
#ifndef ENSUE_BASE_SORT_H
#define ENSUE_BASE_SORT_H

#include "base/memory.h"

typedef struct Pair {
    uint64_t key, value;
} Pair;

typedef Array(Pair) Pairs;

bool ens_sort_many(const Memory *memory, Pairs *pairs, uint32_t first);

/* Sorts the pairs from `first` on, using the room after them. Pairs already in order cost one pass. */
static inline bool sort_pairs(const Memory *memory, Pairs *pairs, uint32_t first) {
    return pairs->count - first < 2 || ens_sort_many(memory, pairs, first);
}

static inline bool push_pair(const Memory *memory, Pairs *pairs, uint64_t key, uint64_t value) {
    Pair *pair = array_push(memory, pairs);
    if (pair) *pair = (Pair){key, value};
    return pair != NULL;
}

#endif
