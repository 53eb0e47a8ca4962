#include "base/sort.h"

enum { FEW = 24, NARROW_DIGIT = 7, WIDE_DIGIT = 10 };

static void sort_by_insertion(Pair *pairs, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        Pair pair = pairs[i];
        uint32_t at = i;
        for (; at > 0 && pairs[at - 1].key > pair.key; at--) pairs[at] = pairs[at - 1];
        pairs[at] = pair;
    }
}

static void sort_by_digit(const Pair *from, Pair *to, uint32_t count, uint32_t shift, uint32_t mask) {
    uint32_t starts[1 << WIDE_DIGIT];
    memset(starts, 0, (mask + 1) * sizeof *starts);
    for (uint32_t i = 0; i < count; i++) starts[from[i].key >> shift & mask]++;
    for (uint32_t digit = 0, start = 0; digit <= mask; digit++) {
        uint32_t size = starts[digit];
        starts[digit] = start;
        start += size;
    }
    for (uint32_t i = 0; i < count; i++) to[starts[from[i].key >> shift & mask]++] = from[i];
}

bool ens_sort_many(const Memory *memory, Pairs *pairs, uint32_t first) {
    uint32_t count = pairs->count - first;
    Pair *from = pairs->items + first;
    if (count <= FEW) {
        sort_by_insertion(from, count);
        return true;
    }
    uint32_t ordered = 1;
    while (ordered < count && from[ordered - 1].key <= from[ordered].key) ordered++;
    if (ordered == count) return true;
    uint64_t varying = 0;
    for (uint32_t i = 0; i < count; i++) varying |= from[i].key ^ from[0].key;
    if (!array_reserve(memory, pairs, count)) return false;

    /* Only the digits in which keys differ need a pass. */
    from = pairs->items + first;
    Pair *home = from, *to = from + count;
    uint32_t mask = (1U << (count < 256 ? NARROW_DIGIT : WIDE_DIGIT)) - 1;
    while (varying) {
        uint32_t shift = lowest_bit(varying), narrowed = mask;
        while (varying >> shift <= narrowed / 2) narrowed /= 2;
        sort_by_digit(from, to, count, shift, narrowed);
        varying &= ~((uint64_t)narrowed << shift);
        Pair *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != home) memcpy(home, from, count * sizeof *from);
    return true;
}
