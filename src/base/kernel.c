#include "base/kernel.h"

#include "base/memory.h"

#if defined(__x86_64__) || defined(_M_X64)
#define HAS_SSE2
#include <immintrin.h>
#ifdef __GNUC__
#define HAS_AVX
#include <cpuid.h>
#endif
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define HAS_NEON
#include <arm_neon.h>
#endif

/* A comparer is these loops around a way to ask whether a pair of lines differs, and a way to ask where a line does.
 * The first only collects bits, because a branch on sparse changes would be mispredicted at each of them. Meanwhile it
 * fetches the next page, which a sweep needs next. */
#define COMPARER(name, pair_differs, compare_line)                                                    \
    static size_t name(const char *a, const char *b, size_t size, uintptr_t ahead, Difference *out) { \
        uint64_t pairs = 0;                                                                           \
        for (size_t at = 0; at < size; at += PAIR) {                                                  \
            PREFETCH((const void *)(ahead + at));                                                     \
            PREFETCH((const void *)(ahead + at + LINE));                                              \
            pairs += pairs + pair_differs(a + at, b + at);                                            \
        }                                                                                             \
        Difference *end = out;                                                                        \
        while (pairs) {                                                                               \
            size_t first = size - PAIR - (size_t)take_bit(&pairs) * PAIR;                             \
            for (size_t at = first; at < first + PAIR; at += LINE) {                                  \
                *end = (Difference){compare_line(a + at, b + at), at};                                \
                end += end->bytes != 0;                                                               \
            }                                                                                         \
        }                                                                                             \
        return (size_t)(end - out);                                                                   \
    }

static inline bool portable_differs(const char *a, const char *b) {
    uint64_t any = 0;
    for (size_t i = 0; i < PAIR; i += 8) any |= load_word(a + i) ^ load_word(b + i);
    return any != 0;
}

static inline uint64_t portable_line(const char *a, const char *b) {
    uint64_t bytes = 0;
    for (size_t word = 0; word < LINE; word += 8) {
        if (load_word(a + word) == load_word(b + word)) continue;
        for (size_t i = word; i < word + 8; i++) bytes |= (uint64_t)(a[i] != b[i]) << i;
    }
    return bytes;
}

COMPARER(portable_compare, portable_differs, portable_line)

#ifdef HAS_SSE2
static inline __m128i sse2_same(const char *a, const char *b, size_t at) {
    return _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(a + at)), _mm_loadu_si128((const void *)(b + at)));
}

static inline bool sse2_differs(const char *a, const char *b) {
    __m128i same = sse2_same(a, b, 0);
    for (size_t at = 16; at < PAIR; at += 16) same = _mm_and_si128(same, sse2_same(a, b, at));
    return (unsigned)_mm_movemask_epi8(same) < 0xFFFF;
}

static inline uint64_t sse2_line(const char *a, const char *b) {
    uint64_t same = 0;
    for (size_t at = 0; at < LINE; at += 16) same |= (uint64_t)_mm_movemask_epi8(sse2_same(a, b, at)) << at;
    return ~same;
}

COMPARER(sse2_compare, sse2_differs, sse2_line)
#endif

#ifdef HAS_AVX
#define AVX2 __attribute__((target("avx2")))

AVX2 static inline __m256i avx2_same(const char *a, const char *b) {
    return _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)a), _mm256_loadu_si256((const void *)b));
}

AVX2 static inline bool avx2_differs(const char *a, const char *b) {
    __m256i same = avx2_same(a, b);
    for (size_t at = 32; at < PAIR; at += 32) same = _mm256_and_si256(same, avx2_same(a + at, b + at));
    return (uint32_t)_mm256_movemask_epi8(same) < UINT32_MAX;
}

AVX2 static inline uint64_t avx2_line(const char *a, const char *b) {
    uint64_t low = (uint32_t)_mm256_movemask_epi8(avx2_same(a, b)),
             high = (uint32_t)_mm256_movemask_epi8(avx2_same(a + 32, b + 32));
    return ~(low | high << 32);
}

AVX2 COMPARER(avx2_compare, avx2_differs, avx2_line)

#define AVX512 __attribute__((target("avx512bw,avx512vbmi2,popcnt")))

AVX512 static inline uint64_t avx512_line(const char *a, const char *b) {
    return _mm512_cmpneq_epi8_mask(_mm512_loadu_si512(a), _mm512_loadu_si512(b));
}

AVX512 static inline bool avx512_differs(const char *a, const char *b) {
    return !_kortestz_mask64_u8(avx512_line(a, b), avx512_line(a + LINE, b + LINE));
}

AVX512 COMPARER(avx512_compare, avx512_differs, avx512_line)

AVX512 static uint32_t avx512_list_bits(const uint64_t *words, uint32_t count, uint16_t *out) {
    static const uint16_t lanes[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                       16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    __m512i positions = _mm512_loadu_si512(lanes);
    uint32_t listed = 0;
    for (uint32_t half = 0; half < 2 * count; half++) {
        uint32_t bits;
        memcpy(&bits, (const char *)words + half * sizeof bits, sizeof bits);
        _mm512_storeu_si512(out + listed, _mm512_maskz_compress_epi16(bits, positions));
        positions = _mm512_add_epi16(positions, _mm512_set1_epi16(32));
        listed += (uint32_t)__builtin_popcount(bits);
    }
    return listed;
}

/* The processor must have the features, which are bits of leaf 7, and the system must save the registers (XCR0). */
static bool runs(unsigned registers, unsigned in_ebx, unsigned in_ecx) {
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_AVX)) return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & registers) != registers || !__get_cpuid_count(7, 0, &a, &b, &c, &d)) return false;
    return (b & in_ebx) == in_ebx && (c & in_ecx) == in_ecx;
}
#endif

#ifdef HAS_NEON
static inline uint8x16_t neon_same(const char *a, const char *b, size_t at) {
    return vceqq_u8(vld1q_u8((const uint8_t *)a + at), vld1q_u8((const uint8_t *)b + at));
}

static inline bool neon_differs(const char *a, const char *b) {
    uint8x16_t same = neon_same(a, b, 0);
    for (size_t at = 16; at < PAIR; at += 16) same = vandq_u8(same, neon_same(a, b, at));
    return vminvq_u8(same) == 0;
}

/* NEON has no movemask: each differing byte keeps its own bit's weight, and pairwise sums pack them. */
static inline uint8x16_t neon_weights(const char *a, const char *b, size_t at) {
    return vbicq_u8(vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201))), neon_same(a, b, at));
}

static inline uint64_t neon_line(const char *a, const char *b) {
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(neon_weights(a, b, 0), neon_weights(a, b, 16)),
                                vpaddq_u8(neon_weights(a, b, 32), neon_weights(a, b, 48)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

COMPARER(neon_compare, neon_differs, neon_line)
#endif

Kernel ens_find_kernel(ens_kernel kernel) {
    bool best = kernel == ENS_KERNEL_BEST;
#ifdef HAS_AVX
    /* Asking for VBMI2 also rules out the early processors that slow their clocks for AVX-512. */
    if ((best || kernel == ENS_KERNEL_AVX512) && runs(0xE6, bit_AVX512F | bit_AVX512BW, bit_AVX512VBMI2)) {
        return (Kernel){avx512_compare, avx512_list_bits};
    }
    if ((best || kernel == ENS_KERNEL_AVX2) && runs(0x06, bit_AVX2, 0)) return (Kernel){avx2_compare, ens_list_bits};
#endif
#ifdef HAS_SSE2
    if (best || kernel == ENS_KERNEL_SSE2) return (Kernel){sse2_compare, ens_list_bits};
#endif
#ifdef HAS_NEON
    if (best || kernel == ENS_KERNEL_NEON) return (Kernel){neon_compare, ens_list_bits};
#endif
    return best || kernel == ENS_KERNEL_PORTABLE ? (Kernel){portable_compare, ens_list_bits} : (Kernel){0};
}

bool ens_kernel_available(ens_kernel kernel) { return ens_find_kernel(kernel).compare != NULL; }

/* Multiplying by a unit's reciprocal divides exactly, since sizes and offsets are below 2^24. */
enum { RECIPROCAL_BITS = 48 };

static void mark_line(Difference line, uint64_t unit, uint64_t reciprocal, uint64_t *mask, uint32_t first) {
    do {
        uint64_t position = (line.offset + lowest_bit(line.bytes)) * reciprocal >> RECIPROCAL_BITS;
        uint64_t next = (position + 1) * unit - line.offset;
        set_bit(mask, first + (uint32_t)position);
        line.bytes &= next < LINE ? UINT64_MAX << next : 0;
    } while (line.bytes);
}

void ens_mark_differences(const Kernel *kernel, const char *a, const char *b, size_t size, uint32_t unit,
                          uint64_t *mask, uint32_t first) {
    Difference found[KERNEL_BYTES / LINE];
    uint64_t reciprocal = (UINT64_C(1) << RECIPROCAL_BITS) / unit + 1;
    for (size_t at = 0, some; at < size; at += some) {
        size_t count;
        some = MIN((size - at) / PAIR * PAIR, KERNEL_BYTES);
        if (some) {
            count = kernel->compare(a + at, b + at, some, (uintptr_t)b + size + at, found);
        } else if (size >= PAIR) {
            /* The tail overlaps what went before, which does no harm. */
            at = size - (some = PAIR);
            count = kernel->compare(a + at, b + at, some, (uintptr_t)b + at, found);
        } else {
            char padded[2][PAIR] = {{0}};
            some = size;
            count = kernel->compare(memcpy(padded[0], a, size), memcpy(padded[1], b, size), PAIR, (uintptr_t)b, found);
        }
        for (size_t i = 0; i < count; i++) {
            mark_line((Difference){found[i].bytes, at + found[i].offset}, unit, reciprocal, mask, first);
        }
    }
}
