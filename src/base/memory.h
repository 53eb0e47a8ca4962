/* Allocation, growable arrays and arenas. Whatever fails here has already been reported. */
#ifndef ENSUE_BASE_MEMORY_H
#define ENSUE_BASE_MEMORY_H

#include "base/bits.h"
#include "base/error.h"
#include "ensue/private/access.h"

#include <string.h>

typedef struct Memory {
    ens_allocator allocator;
    Reporter *reporter;
    size_t *allocated; /* counts the bytes that are out, unless it is NULL */
    size_t limit;      /* on that count, while a load is under way; otherwise 0 */
} Memory;

/* Reports that something would pass the limit. */
COLD ens_status ens_refuse_size(const Memory *memory);

/* New bytes are zero. On failure these return NULL, and leave the block alone. */
void *ens_allocate(const Memory *memory, size_t size);
void *ens_resize(const Memory *memory, void *block, size_t old_size, size_t new_size);
void ens_release(const Memory *memory, void *block, size_t size);

#define Array(Item)        \
    struct {               \
        Item *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

/* `items` is the address of the array's pointer. */
bool ens_grow_array(const Memory *memory, void *items, uint32_t *capacity, size_t needed, size_t item_size);

/* Makes room for `more` items after the last. */
#define array_reserve(memory, array, more)                                                        \
    (LIKELY((array)->capacity - (array)->count >= (size_t)(more)) ||                              \
     ens_grow_array(memory, &(array)->items, &(array)->capacity, (size_t)(array)->count + (more), \
                    sizeof *(array)->items))

/* The address of a new last item, whose contents are left over, or NULL. */
#define array_push(memory, array) (array_reserve(memory, array, 1) ? &(array)->items[(array)->count++] : NULL)

#define array_bytes(array) ((size_t)(array)->capacity * sizeof *(array)->items)

#define array_free(memory, array)                                                    \
    (ens_release(memory, (array)->items, array_bytes(array)), (array)->items = NULL, \
     (array)->count = (array)->capacity = 0)

typedef Array(uint32_t) Numbers;
typedef Array(uint64_t) Words;

typedef struct ens_chunk_ {
    struct ens_chunk_ *next;
    size_t size;   /* of the bytes that follow */
    size_t before; /* in use in earlier chunks */
    uint64_t bytes[];
} Chunk;

/* Hands out blocks that never move, and takes them back all at once. It keeps its chunks for the next time. */
typedef ens_arena_ Arena;

typedef struct ArenaMark {
    char *top;
    Chunk *chunk;
} ArenaMark;

void *ens_arena_take_slowly(const Memory *memory, Arena *arena, size_t size);
size_t ens_arena_size(const Arena *arena); /* all that it has allocated */
void ens_arena_free(const Memory *memory, Arena *arena);

/* A block of whole words, with left-over contents, or NULL. The size must not be zero. */
HOT_INLINE void *arena_take(const Memory *memory, Arena *arena, size_t size) {
    size = round_up(size, 8);
    if (UNLIKELY((uintptr_t)arena->end - (uintptr_t)arena->top < size))
        return ens_arena_take_slowly(memory, arena, size);
    char *block = arena->top;
    arena->top += size;
    return block;
}

/* A copy with a zero after it, and zeros to the end of its last word, or NULL. */
void *ens_arena_copy(const Memory *memory, Arena *arena, const void *bytes, size_t size);

static inline ArenaMark arena_mark(const Arena *arena) { return (ArenaMark){arena->top, arena->current}; }

static inline void arena_clear(Arena *arena) {
    if (!arena->first) return;
    arena->current = arena->first;
    arena->top = (char *)arena->first->bytes;
    arena->end = arena->top + arena->first->size;
}

static inline void arena_rewind(Arena *arena, ArenaMark mark) {
    if (!mark.chunk) {
        arena_clear(arena);
        return;
    }
    arena->current = mark.chunk;
    arena->top = mark.top;
    arena->end = (char *)mark.chunk->bytes + mark.chunk->size;
}

static inline bool arena_holds(const Arena *arena, const void *address) {
    for (const Chunk *chunk = arena->first; chunk; chunk = chunk == arena->current ? NULL : chunk->next) {
        if ((uintptr_t)address - (uintptr_t)chunk->bytes < chunk->size) return true;
    }
    return false;
}

static inline size_t arena_used(const Arena *arena) {
    return arena->current ? arena->current->before + (size_t)(arena->top - (char *)arena->current->bytes) : 0;
}

static inline uint64_t load_word(const void *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* An unsigned integer of 1, 2, 4 or 8 bytes. */
HOT_INLINE uint64_t load_bits(const void *bytes, size_t size) {
    uint16_t half;
    uint32_t word;
    switch (size) {
    case 1: return *(const unsigned char *)bytes;
    case 2: memcpy(&half, bytes, sizeof half); return half;
    case 4: memcpy(&word, bytes, sizeof word); return word;
    default: return load_word(bytes);
    }
}

HOT_INLINE void store_bits(void *bytes, size_t size, uint64_t bits) {
    switch (size) {
    case 1: *(unsigned char *)bytes = (unsigned char)bits; break;
    case 2: memcpy(bytes, &(uint16_t){(uint16_t)bits}, sizeof(uint16_t)); break;
    case 4: memcpy(bytes, &(uint32_t){(uint32_t)bits}, sizeof(uint32_t)); break;
    default: memcpy(bytes, &bits, sizeof bits);
    }
}

static inline bool is_little_endian(void) { return *(const uint8_t *)&(uint16_t){1}; }

HOT_INLINE void copy_bytes(void *to, const void *from, size_t size) { ens_copy_(to, from, size); }

/* As memmove and memcmp, without the call for the size that most fields have. */
HOT_INLINE void move_bytes(void *to, const void *from, size_t size) {
    (void)(size == 4 ? memmove(to, from, 4) : memmove(to, from, size));
}
HOT_INLINE bool same_bytes(const void *a, const void *b, size_t size) {
    return size == 4 ? memcmp(a, b, 4) == 0 : memcmp(a, b, size) == 0;
}

#endif
