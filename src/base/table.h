/* A hash table from integers to integers. A value of 0 means that the key is absent. */
#ifndef ENSUE_BASE_TABLE_H
#define ENSUE_BASE_TABLE_H

#include "base/sort.h"

typedef struct Table {
    Pair *entries;
    uint32_t count, capacity;
} Table;

static inline uint32_t table_home(const Table *table, uint64_t key) {
    return (uint32_t)scramble(key) & (table->capacity - 1);
}

/* The key's entry, or the empty one that it would take. The table must have some capacity. */
static inline Pair *table_entry(const Table *table, uint64_t key) {
    uint32_t at = table_home(table, key);
    while (table->entries[at].value && table->entries[at].key != key) at = (at + 1) & (table->capacity - 1);
    return &table->entries[at];
}

static inline uint64_t table_get(const Table *table, uint64_t key) {
    return table->count ? table_entry(table, key)->value : 0;
}

/* Makes room for more keys, so that setting them cannot fail. */
bool ens_table_reserve(const Memory *memory, Table *table, uint32_t more);

/* A value of 0 removes the key. */
void ens_table_set(Table *table, uint64_t key, uint64_t value);

static inline bool table_put(const Memory *memory, Table *table, uint64_t key, uint64_t value) {
    return ens_table_reserve(memory, table, 1) && (ens_table_set(table, key, value), true);
}

/* Costs no more than filling it did. */
void ens_table_clear(const Memory *memory, Table *table);
void ens_table_free(const Memory *memory, Table *table);

#endif
