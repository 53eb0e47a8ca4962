/* The kernels: the loops that have a form for each set of vector instructions. */
#ifndef ENSUE_BASE_KERNEL_H
#define ENSUE_BASE_KERNEL_H

#include "base/compiler.h"
#include "ensue/world.h"

enum { PAIR = 2 * LINE, KERNEL_BYTES = 64 * PAIR };

typedef struct Difference {
    uint64_t bytes; /* a bit for each byte of the line that differs */
    size_t offset;
} Difference;

typedef struct Kernel {
    /* Compares whole pairs of lines, up to KERNEL_BYTES, with no need for alignment. Lists the lines that differ in
     * `out`, which has room for them all, and returns how many there are. It prefetches as many bytes from `ahead`. */
    size_t (*compare)(const char *a, const char *b, size_t size, uintptr_t ahead, Difference *out);

    /* As ens_list_bits. */
    uint32_t (*list_bits)(const uint64_t *words, uint32_t count, uint16_t *out);
} Kernel;

/* The kernel, or a zeroed one if it cannot run here. It asks the processor, which is slow, so keep the answer. */
Kernel ens_find_kernel(ens_kernel kernel);

/* Sets bit `first` + u of `mask` if the u-th `unit` of bytes differs. The last unit may be short. */
void ens_mark_differences(const Kernel *kernel, const char *a, const char *b, size_t size, uint32_t unit,
                          uint64_t *mask, uint32_t first);

#endif
