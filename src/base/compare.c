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

/* A kernel is these loops around a way to ask whether a line differs, and a way to ask where. The first lists every
 * line and keeps those that differ, because a branch on sparse changes would be mispredicted at each of them.
 * Meanwhile it fetches what follows `b`, which a sweep needs next. */
#define KERNEL(name, line_differs, compare_line)                                     \
    static size_t name(const char *a, const char *b, size_t size, Difference *out) { \
        Difference *end = out;                                                       \
        uintptr_t ahead = (uintptr_t)b + size;                                       \
        UNROLL for (size_t at = 0; at < size; at += LINE) {                          \
            PREFETCH((const void *)(ahead + at));                                    \
            end->offset = at;                                                        \
            end += line_differs(a + at, b + at);                                     \
        }                                                                            \
        for (Difference *line = out; line < end; line++)                             \
            line->bytes = compare_line(a + line->offset, b + line->offset);          \
        return (size_t)(end - out);                                                  \
    }

static uint64_t compare_bytes(const char *a, const char *b, size_t size) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < size; i++) bytes |= (uint64_t)(a[i] != b[i]) << i;
    return bytes;
}

static inline bool portable_differs(const char *a, const char *b) {
    uint64_t any = 0;
    for (size_t i = 0; i < LINE; i += 8) any |= load_word(a + i) ^ load_word(b + i);
    return any != 0;
}

static inline uint64_t portable_line(const char *a, const char *b) { return compare_bytes(a, b, LINE); }

KERNEL(portable_kernel, portable_differs, portable_line)

#ifdef HAS_SSE2
static inline __m128i sse2_same(const char *a, const char *b, size_t at) {
    return _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(a + at)), _mm_loadu_si128((const void *)(b + at)));
}

static inline bool sse2_differs(const char *a, const char *b) {
    __m128i low = _mm_and_si128(sse2_same(a, b, 0), sse2_same(a, b, 16)),
            high = _mm_and_si128(sse2_same(a, b, 32), sse2_same(a, b, 48));
    return _mm_movemask_epi8(_mm_and_si128(low, high)) != 0xFFFF;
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
    return _mm256_movemask_epi8(_mm256_and_si256(avx2_same(a, b), avx2_same(a + 32, b + 32))) != -1;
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
    uint8x16_t low = vandq_u8(neon_same(a, b, 0), neon_same(a, b, 16)),
               high = vandq_u8(neon_same(a, b, 32), neon_same(a, b, 48));
    return vminvq_u8(vandq_u8(low, high)) == 0;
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
    Difference found[256];
    size_t at = 0;
    while (size - at >= LINE) {
        size_t some = MIN((size - at) / LINE, COUNT_OF(found)) * LINE, count = kernel(a + at, b + at, some, found);
        for (size_t i = 0; i < count; i++)
            mark_line(found[i].bytes, (uint32_t)(at + found[i].offset), unit, mask, first);
        at += some;
    }
    if (at == size) return;
    mark_line(compare_bytes(a + at, b + at, size - at), (uint32_t)at, unit, mask, first);
}
