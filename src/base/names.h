/* A map from names to what they name. It borrows the names. */
#ifndef ENSUE_BASE_NAMES_H
#define ENSUE_BASE_NAMES_H

#include "base/memory.h"

typedef struct Name {
    const char *text;
    uint64_t hash;
    void *named;
} Name;

typedef struct Names {
    Name *entries;
    uint32_t count, capacity;
} Names;

/* The same on every platform. */
uint64_t ens_hash_bytes(const void *bytes, size_t size);

/* What the first `length` bytes name, or NULL. */
void *ens_names_find_part(const Names *names, const char *text, size_t length);

static inline void *names_find(const Names *names, const char *text) {
    return text ? ens_names_find_part(names, text, strlen(text)) : NULL;
}

/* Makes room for one more name, so that adding it cannot fail. */
bool ens_names_reserve(const Memory *memory, Names *names);
void ens_names_add(Names *names, const char *text, void *named);
void ens_names_free(const Memory *memory, Names *names);

#endif
