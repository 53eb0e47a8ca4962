/* Finds the bytes in which two blocks differ, with the best instructions that the processor has. */
#ifndef ENSUE_BASE_COMPARE_H
#define ENSUE_BASE_COMPARE_H

#include "base/compiler.h"
#include "ensue/world.h"

enum { LINE = 64, PAIR = 2 * LINE, KERNEL_BYTES = 64 * PAIR };

typedef struct Difference {
    uint64_t bytes; /* a bit for each byte of the line that differs */
    size_t offset;
} Difference;

/* Compares whole pairs of lines, up to KERNEL_BYTES, with no need for alignment. Lists the lines that differ in `out`,
 * which has room for them all, and returns how many there are. It prefetches as many bytes from `ahead`. */
typedef size_t Kernel(const char *a, const char *b, size_t size, uintptr_t ahead, Difference *out);

/* The kernel, or NULL if it cannot run here. It asks the processor, which is slow, so keep the answer. */
Kernel *ens_find_kernel(ens_kernel kernel);

/* Sets bit `first` + u of `mask` if the u-th `unit` of bytes differs. The last unit may be short. */
void ens_mark_differences(Kernel *kernel, const char *a, const char *b, size_t size, uint32_t unit, uint64_t *mask,
                          uint32_t first);

#endif
