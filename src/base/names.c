#include "base/names.h"

uint64_t ens_hash_bytes(const void *bytes, size_t size) {
    const unsigned char *at = bytes;
    uint64_t hash = size, tail = 0;
    for (; size >= 8; at += 8, size -= 8) {
        uint64_t word = (uint64_t)at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 | (uint64_t)at[3] << 24 |
                        (uint64_t)at[4] << 32 | (uint64_t)at[5] << 40 | (uint64_t)at[6] << 48 | (uint64_t)at[7] << 56;
        hash = scramble(hash ^ word);
    }
    while (size > 0) tail = tail << 8 | at[--size];
    return scramble(scramble(hash) ^ tail);
}

void *ens_names_find_part(const Names *names, const char *text, size_t length) {
    if (!names->count) return NULL;
    uint64_t hash = ens_hash_bytes(text, length);
    for (size_t at = (size_t)hash;; at++) {
        const Name *name = &names->entries[at & (names->capacity - 1)];
        if (!name->text) return NULL;
        if (name->hash == hash && strncmp(name->text, text, length) == 0 && !name->text[length]) return name->named;
    }
}

static void place(Names *names, Name name) {
    size_t at = (size_t)name.hash;
    while (names->entries[at & (names->capacity - 1)].text) at++;
    names->entries[at & (names->capacity - 1)] = name;
    names->count++;
}

bool ens_names_reserve(const Memory *memory, Names *names) {
    if (names->count < names->capacity / 2) return true;
    Names larger = {.capacity = MAX(names->capacity * 2, 8)};
    larger.entries = ens_allocate(memory, larger.capacity * sizeof(Name));
    if (!larger.entries) return false;
    for (uint32_t i = 0; i < names->capacity; i++) {
        if (names->entries[i].text) place(&larger, names->entries[i]);
    }
    ens_names_free(memory, names);
    *names = larger;
    return true;
}

void ens_names_add(Names *names, const char *text, void *named) {
    place(names, (Name){text, ens_hash_bytes(text, strlen(text)), named});
}

void ens_names_free(const Memory *memory, Names *names) {
    ens_release(memory, names->entries, names->capacity * sizeof(Name));
    *names = (Names){0};
}
