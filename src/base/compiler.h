/* Hints that compilers spell differently, and the smallest helpers. */
#ifndef ENSUE_BASE_COMPILER_H
#define ENSUE_BASE_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define LIKELY(condition)   __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define HOT_INLINE          static inline __attribute__((always_inline))
#define NEVER_INLINE        __attribute__((noinline))
#define COLD                __attribute__((cold, noinline))
#define PREFETCH(address)   __builtin_prefetch(address)
#define UNROLL              _Pragma("GCC unroll 8")
#else
#define LIKELY(condition)   (condition)
#define UNLIKELY(condition) (condition)
#define HOT_INLINE          static inline
#define NEVER_INLINE
#define COLD
#define UNROLL
#define PREFETCH(address) ((void)(address))
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b)       ((a) < (b) ? (a) : (b))
#define MAX(a, b)       ((a) > (b) ? (a) : (b))

/* Bytes in a cache line. */
enum { LINE = 64 };

/* No slot, or no position. */
#define NOWHERE UINT32_MAX

static inline size_t round_up(size_t size, size_t multiple) { return (size + multiple - 1) / multiple * multiple; }

#endif
