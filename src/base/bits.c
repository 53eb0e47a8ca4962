#include "base/bits.h"

#include "base/memory.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are sums of numbers
/* The positions of the set bits of each byte, in order, built by doubling: a higher bit adds its position at the end.
 */
#define ROWS_0(...) \
    { __VA_ARGS__ }
#define ROWS_1(...) ROWS_0(__VA_ARGS__), ROWS_0(0, __VA_ARGS__)
#define ROWS_2(...) ROWS_1(__VA_ARGS__), ROWS_1(1, __VA_ARGS__)
#define ROWS_3(...) ROWS_2(__VA_ARGS__), ROWS_2(2, __VA_ARGS__)
#define ROWS_4(...) ROWS_3(__VA_ARGS__), ROWS_3(3, __VA_ARGS__)
#define ROWS_5(...) ROWS_4(__VA_ARGS__), ROWS_4(4, __VA_ARGS__)
#define ROWS_6(...) ROWS_5(__VA_ARGS__), ROWS_5(5, __VA_ARGS__)
#define ROWS_7(...) ROWS_6(__VA_ARGS__), ROWS_6(6, __VA_ARGS__)
#define COUNTS_2(n) n, n + 1, n + 1, n + 2
#define COUNTS_4(n) COUNTS_2(n), COUNTS_2(n + 1), COUNTS_2(n + 1), COUNTS_2(n + 2)
#define COUNTS_6(n) COUNTS_4(n), COUNTS_4(n + 1), COUNTS_4(n + 1), COUNTS_4(n + 2)

/* The first position of each byte, eight times over. */
#define STARTS_1(n) \
    { n, n, n, n, n, n, n, n }
#define STARTS_4(n)  STARTS_1(n), STARTS_1(n + 8), STARTS_1(n + 16), STARTS_1(n + 24)
#define STARTS_16(n) STARTS_4(n), STARTS_4(n + 32), STARTS_4(n + 64), STARTS_4(n + 96)
#define STARTS_64(n) STARTS_16(n), STARTS_16(n + 128), STARTS_16(n + 256), STARTS_16(n + 384)

// NOLINTEND(bugprone-macro-parentheses)

/* It takes a byte at a time, with no branch on the bits. A big-endian word has its bytes in reverse. */
uint32_t ens_list_bits(const uint64_t *words, uint32_t count, uint16_t *out) {
    static _Alignas(16) const uint16_t positions[256][8] = {ROWS_7(0), ROWS_7(7)},
                                       starts[128][8] = {STARTS_64(0), STARTS_64(512)};
    static const uint8_t counts[256] = {COUNTS_6(0), COUNTS_6(1), COUNTS_6(1), COUNTS_6(2)};
    const uint8_t *bytes = (const uint8_t *)words, reversal = is_little_endian() ? 0 : 7;
    uint16_t *next = out;
    for (size_t word = 0; word < count; word++) {
        UNROLL for (size_t i = 0; i < 8; i++) {
            size_t at = word * 8 + i, byte = bytes[word * 8 + (i ^ reversal)];
            uint16_t eight[8];
            for (int k = 0; k < 8; k++) eight[k] = (uint16_t)(positions[byte][k] + starts[at][k]);
            memcpy(next, eight, sizeof eight);
            next += counts[byte];
        }
    }
    return (uint32_t)(next - out);
}
