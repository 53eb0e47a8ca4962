#include "base/memory.h"

#include <stdlib.h>

enum { FIRST_CHUNK = 512, LARGEST_CHUNK = 1 << 20 };

ens_status ens_refuse_size(const Memory *memory) {
    return ens_report(memory->reporter, ENS_ERROR_LIMIT, "the saved state would take more memory than `max_bytes`");
}

static void *reallocate(const Memory *memory, void *block, size_t old_size, size_t new_size) {
    const ens_allocator *allocator = &memory->allocator;
    if (memory->limit && new_size > old_size &&
        new_size - old_size > memory->limit - MIN(*memory->allocated, memory->limit)) {
        return ens_refuse_size(memory), NULL;
    }
    void *moved = allocator->reallocate ? allocator->reallocate(block, old_size, new_size, allocator->user)
                                        : realloc(block, MAX(new_size, 1));
    if (!moved) ens_report(memory->reporter, ENS_ERROR_MEMORY, "out of memory: could not get %zu bytes", new_size);
    if (moved && memory->allocated) *memory->allocated += new_size - old_size;
    return moved;
}

void *ens_resize(const Memory *memory, void *block, size_t old_size, size_t new_size) {
    char *moved = reallocate(memory, block, old_size, new_size);
    if (moved && new_size > old_size) memset(moved + old_size, 0, new_size - old_size);
    return moved;
}

void *ens_allocate(const Memory *memory, size_t size) { return ens_resize(memory, NULL, 0, size); }

void ens_release(const Memory *memory, void *block, size_t size) {
    if (!block) return;
    if (memory->allocated) *memory->allocated -= size;
    if (memory->allocator.reallocate) {
        memory->allocator.reallocate(block, size, 0, memory->allocator.user);
    } else {
        free(block);
    }
}

bool ens_grow_array(const Memory *memory, void *items, uint32_t *capacity, size_t needed, size_t item_size) {
    size_t most = MIN((size_t)INT32_MAX, SIZE_MAX / item_size);
    if (needed > most) {
        ens_report(memory->reporter, ENS_ERROR_MEMORY, "out of memory: an array cannot hold %zu items", needed);
        return false;
    }
    size_t wanted = MIN(MAX(MAX(needed, 4), (size_t)*capacity * 2), most);
    void *block;
    memcpy(&block, items, sizeof block);
    block = reallocate(memory, block, *capacity * item_size, wanted * item_size);
    if (!block) return false;
    memcpy(items, &block, sizeof block);
    *capacity = (uint32_t)wanted;
    return true;
}

void *ens_arena_take_slowly(const Memory *memory, Arena *arena, size_t size) {
    Chunk **link = arena->current ? &arena->current->next : &arena->first;
    size_t used = arena_used(arena);
    if (!*link || (*link)->size < size) {
        size_t room = MAX(size, MIN(MAX(round_up(used, 8), FIRST_CHUNK), LARGEST_CHUNK));
        Chunk *chunk = reallocate(memory, NULL, 0, sizeof(Chunk) + room);
        if (!chunk) return NULL;
        /* It replaces the chunk that was too small, so the arena does not pile those up. */
        *chunk = (Chunk){.next = *link ? (*link)->next : NULL, .size = room};
        if (*link) ens_release(memory, *link, sizeof(Chunk) + (*link)->size);
        *link = chunk;
    }
    (*link)->before = used;
    char *block = (char *)(*link)->bytes;
    arena_rewind(arena, (ArenaMark){block + size, *link});
    return block;
}

void *ens_arena_copy(const Memory *memory, Arena *arena, const void *bytes, size_t size) {
    char *copy = arena_take(memory, arena, size + 1);
    if (!copy) return NULL;
    memset(copy, 0, round_up(size + 1, 8));
    if (bytes) memcpy(copy, bytes, size);
    return copy;
}

size_t ens_arena_size(const Arena *arena) {
    size_t size = 0;
    for (const Chunk *chunk = arena->first; chunk; chunk = chunk->next) size += sizeof(Chunk) + chunk->size;
    return size;
}

void ens_arena_free(const Memory *memory, Arena *arena) {
    for (Chunk *chunk = arena->first, *next; chunk; chunk = next) {
        next = chunk->next;
        ens_release(memory, chunk, sizeof(Chunk) + chunk->size);
    }
    *arena = (Arena){0};
}
