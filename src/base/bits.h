/* Words of bits, and bitsets made of them. */
#ifndef ENSUE_BASE_BITS_H
#define ENSUE_BASE_BITS_H

#include "base/compiler.h"

static inline uint32_t count_bits(uint64_t word) {
    word -= word >> 1 & UINT64_C(0x5555555555555555);
    word = (word & UINT64_C(0x3333333333333333)) + (word >> 2 & UINT64_C(0x3333333333333333));
    return (uint32_t)(((word + (word >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F)) * UINT64_C(0x0101010101010101) >> 56);
}

/* For both of these, the word must not be zero. */
static inline uint32_t lowest_bit(uint64_t word) {
#ifdef __GNUC__
    return (uint32_t)__builtin_ctzll(word);
#else
    return count_bits(~word & (word - 1));
#endif
}

static inline uint32_t highest_bit(uint64_t word) {
#ifdef __GNUC__
    return 63 - (uint32_t)__builtin_clzll(word);
#else
    for (unsigned shift = 1; shift < 64; shift *= 2) word |= word >> shift;
    return count_bits(word) - 1;
#endif
}

/* Clears the lowest set bit, and returns where it was. */
static inline uint32_t take_bit(uint64_t *word) {
    uint32_t position = lowest_bit(*word);
    *word &= *word - 1;
    return position;
}

static inline uint64_t bit_of(uint32_t position) { return UINT64_C(1) << position % 64; }
static inline bool test_bit(const uint64_t *words, size_t position) {
    return words[position / 64] >> position % 64 & 1;
}
static inline void set_bit(uint64_t *words, uint32_t position) { words[position / 64] |= bit_of(position); }
static inline void clear_bit(uint64_t *words, uint32_t position) { words[position / 64] &= ~bit_of(position); }

/* The bits of this word of a bitset that lie from `first` up to `end`. The word must overlap them. */
static inline uint64_t bits_between(uint32_t word, uint32_t first, uint32_t end) {
    uint64_t from_first = first > word * 64 ? UINT64_MAX << first % 64 : UINT64_MAX;
    return end < word * 64 + 64 ? from_first & (bit_of(end) - 1) : from_first;
}

/* Neighbouring set bits, from `first` up to `end`. */
typedef struct Stretch {
    uint32_t first, end;
} Stretch;

/* The first position from `from` on whose bit, xored with `flip`, is set; or the end of the words. */
static inline uint32_t find_bit(const uint64_t *words, uint32_t count, uint32_t from, uint64_t flip) {
    for (uint64_t wanted = UINT64_MAX << from % 64, at = from / 64; at < count; at++, wanted = UINT64_MAX) {
        uint64_t bits = (words[at] ^ flip) & wanted;
        if (bits) return (uint32_t)at * 64 + lowest_bit(bits);
    }
    return count * 64;
}

/* Sets exactly the stretch's bits. It starts in the first word, and ends in the last. */
static inline void fill_bits(uint64_t *words, uint32_t count, Stretch bits) {
    for (uint32_t i = 0; i < count; i++) words[i] = UINT64_MAX;
    words[count - 1] = UINT64_MAX >> (count * 64 - bits.end);
    words[0] = (count > 1 ? UINT64_MAX : words[count - 1]) & UINT64_MAX << bits.first;
}

/* A bit for each of up to 64 words that is not zero. Stepping through these spares a branch on each word. */
static inline uint64_t words_in_use(const uint64_t *words, uint32_t count) {
    uint64_t in_use = 0;
    while (count > 0) in_use += in_use + (words[--count] != 0);
    return in_use;
}

/* Lists the positions of the set bits in up to 16 words, and returns how many there are. `out` needs room for 32 more.
 */
uint32_t ens_list_bits(const uint64_t *words, uint32_t count, uint16_t *out);

/* SplitMix64's finaliser: a bijection in which every input bit reaches every output bit. */
static inline uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    value = (value ^ value >> 27) * UINT64_C(0x94D049BB133111EB);
    return value ^ value >> 31;
}

#endif
