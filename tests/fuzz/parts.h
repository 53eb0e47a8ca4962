/* Mutating a file that is made of frames. */
#ifndef ENSUE_TESTS_FUZZ_PARTS_H
#define ENSUE_TESTS_FUZZ_PARTS_H

#include "trial.h"

enum { MAX_PARTS = 256, MAX_GROWTH = 64 };

/* The contents of a frame or block, and where the sizes that count them are. A frame's contents have no `block`. */
typedef struct Part {
    size_t start, size, frame, block;
} Part;

/* Returns how many it found, up to MAX_PARTS. */
typedef size_t FindParts(const uint8_t *file, size_t size, Part *parts);

/* Most mutations keep to one part, and leave those after it in step. */
static inline size_t mutate_part(FindParts *find_parts, uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    Part parts[MAX_PARTS];
    uint8_t *file = data + 1;
    size_t count = size && size + MAX_GROWTH <= max_size ? find_parts(file, size - 1, parts) : 0;
    if (!count || seed % 8 == 0) return LLVMFuzzerMutate(data, size, max_size);

    Part part = parts[seed / 8 % count];
    uint8_t *start = file + part.start, *aside = start + part.size + MAX_GROWTH;
    size_t rest = size - 1 - part.start - part.size;
    memmove(aside, start + part.size, rest);
    size_t new_size = LLVMFuzzerMutate(start, part.size, part.size + MAX_GROWTH);
    memmove(start + new_size, aside, rest);
    put_little(file + part.frame, 4, get_little(file + part.frame, 4) + new_size - part.size);
    if (part.block) put_little(file + part.block, 4, new_size);
    return size + new_size - part.size;
}

#endif
