#include "base/compare.h"

#include "base/memory.h"

#if defined(__x86_64__) || defined(_M_X64)
#define HAS_SSE2
#include <immintrin.h>
#ifdef __GNUC__
#define HAS_AVX2
#include <cpuid.h>
#endif
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define HAS_NEON
#include <arm_neon.h>
#endif

/* A kernel is these loops around a way to ask whether a pair of lines differs, and a way to ask where a line does. The
 * first only collects bits, because a branch on sparse changes would be mispredicted at each of them. Meanwhile it
 * fetches the next page, which a sweep needs next. */
#define KERNEL(name, pair_differs, compare_line)                                                      \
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

KERNEL(portable_kernel, portable_differs, portable_line)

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

KERNEL(sse2_kernel, sse2_differs, sse2_line)
#endif

#ifdef HAS_AVX2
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

AVX2 KERNEL(avx2_kernel, avx2_differs, avx2_line)

/* The processor must have the instructions, and the system must save their registers (bits 1 and 2 of XCR0). */
static bool runs_avx2(void) {
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_AVX)) return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & 6) == 6 && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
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

KERNEL(neon_kernel, neon_differs, neon_line)
#endif

Kernel *ens_find_kernel(ens_kernel kernel) {
    bool best = kernel == ENS_KERNEL_BEST;
#ifdef HAS_AVX2
    if ((best || kernel == ENS_KERNEL_AVX2) && runs_avx2()) return avx2_kernel;
#endif
#ifdef HAS_SSE2
    if (best || kernel == ENS_KERNEL_SSE2) return sse2_kernel;
#endif
#ifdef HAS_NEON
    if (best || kernel == ENS_KERNEL_NEON) return neon_kernel;
#endif
    return best || kernel == ENS_KERNEL_PORTABLE ? portable_kernel : NULL;
}

bool ens_kernel_available(ens_kernel kernel) { return ens_find_kernel(kernel) != NULL; }

static void mark_line(uint64_t bytes, uint32_t start, uint32_t unit, uint64_t *mask, uint32_t first) {
    while (bytes) {
        uint32_t position = (start + lowest_bit(bytes)) / unit, next = (position + 1) * unit - start;
        set_bit(mask, first + position);
        bytes = next < LINE ? bytes >> next << next : 0;
    }
}

void ens_mark_differences(Kernel *kernel, const char *a, const char *b, size_t size, uint32_t unit, uint64_t *mask,
                          uint32_t first) {
    Difference found[KERNEL_BYTES / LINE];
    for (size_t at = 0, some; at < size; at += some) {
        size_t count;
        some = MIN((size - at) / PAIR * PAIR, KERNEL_BYTES);
        if (some) {
            count = kernel(a + at, b + at, some, (uintptr_t)b + size + at, found);
        } else if (size >= PAIR) {
            /* The tail overlaps what went before, which does no harm. */
            at = size - (some = PAIR);
            count = kernel(a + at, b + at, some, (uintptr_t)b + at, found);
        } else {
            char padded[2][PAIR] = {{0}};
            some = size;
            count = kernel(memcpy(padded[0], a, size), memcpy(padded[1], b, size), PAIR, (uintptr_t)b, found);
        }
        for (size_t i = 0; i < count; i++)
            mark_line(found[i].bytes, (uint32_t)(at + found[i].offset), unit, mask, first);
    }
}
