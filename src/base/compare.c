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

/* A kernel is this loop around one way to compare a line. It lists every line and keeps those that differ, because a
 * branch on sparse changes would be mispredicted at each of them. Meanwhile it fetches what follows `b`, which a
 * sweep needs next. */
#define KERNEL(name, compare_line)                                                    \
    static size_t name(const char *a, const char *b, size_t lines, Difference *out) { \
        size_t count = 0;                                                             \
        for (size_t line = 0; line < lines; line++) {                                 \
            PREFETCH((const void *)((uintptr_t)b + (lines + line) * LINE));           \
            uint64_t bytes = compare_line(a + line * LINE, b + line * LINE);          \
            out[count] = (Difference){bytes, line};                                   \
            count += bytes != 0;                                                      \
        }                                                                             \
        return count;                                                                 \
    }

static uint64_t compare_bytes(const char *a, const char *b, size_t size) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < size; i++) bytes |= (uint64_t)(a[i] != b[i]) << i;
    return bytes;
}

static inline uint64_t portable_line(const char *a, const char *b) {
    uint64_t any = 0;
    for (size_t i = 0; i < LINE; i += 8) any |= load_word(a + i) ^ load_word(b + i);
    return any ? compare_bytes(a, b, LINE) : 0;
}

KERNEL(portable_kernel, portable_line)

#ifdef HAS_SSE2
static inline uint64_t sse2_same(const char *a, const char *b) {
    return (uint64_t)_mm_movemask_epi8(
        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)a), _mm_loadu_si128((const void *)b)));
}

static inline uint64_t sse2_line(const char *a, const char *b) {
    return ~(sse2_same(a, b) | sse2_same(a + 16, b + 16) << 16 | sse2_same(a + 32, b + 32) << 32 |
             sse2_same(a + 48, b + 48) << 48);
}

KERNEL(sse2_kernel, sse2_line)
#endif

#ifdef HAS_AVX2
#define AVX2 __attribute__((target("avx2")))

AVX2 static inline uint64_t avx2_same(const char *a, const char *b) {
    __m256i same = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)a), _mm256_loadu_si256((const void *)b));
    return (uint32_t)_mm256_movemask_epi8(same);
}

AVX2 static inline uint64_t avx2_line(const char *a, const char *b) {
    return ~(avx2_same(a, b) | avx2_same(a + 32, b + 32) << 32);
}

AVX2 KERNEL(avx2_kernel, avx2_line)

/* The processor must have the instructions, and the system must save their registers (bits 1 and 2 of XCR0). */
static bool runs_avx2(void) {
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_AVX)) return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & 6) == 6 && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
}
#endif

#ifdef HAS_NEON
/* NEON has no movemask: each differing byte keeps its own bit's weight, and pairwise sums pack them. */
static inline uint8x16_t neon_weights(const char *a, const char *b) {
    uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
    return vbicq_u8(weights, vceqq_u8(vld1q_u8((const uint8_t *)a), vld1q_u8((const uint8_t *)b)));
}

static inline uint64_t neon_line(const char *a, const char *b) {
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(neon_weights(a, b), neon_weights(a + 16, b + 16)),
                                vpaddq_u8(neon_weights(a + 32, b + 32), neon_weights(a + 48, b + 48)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

KERNEL(neon_kernel, neon_line)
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
        size_t lines = MIN((size - at) / LINE, COUNT_OF(found));
        size_t count = kernel(a + at, b + at, lines, found);
        for (size_t i = 0; i < count; i++) {
            mark_line(found[i].bytes, (uint32_t)(at + found[i].line * LINE), unit, mask, first);
        }
        at += lines * LINE;
    }
    mark_line(compare_bytes(a + at, b + at, size - at), (uint32_t)at, unit, mask, first);
}
