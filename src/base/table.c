#include "base/table.h"

enum { LEAST_CAPACITY = 16 };

bool ens_table_reserve(const Memory *memory, Table *table, uint32_t more) {
    size_t needed = ((size_t)table->count + more) * 2, capacity = LEAST_CAPACITY;
    if (LIKELY(needed <= table->capacity)) return true;
    while (capacity < needed) capacity *= 2;
    Pairs room = {0};
    if (!array_reserve(memory, &room, capacity)) return false;
    Table larger = {memset(room.items, 0, array_bytes(&room)), table->count, room.capacity};
    for (uint32_t i = 0; i < table->capacity; i++) {
        if (table->entries[i].value) *table_entry(&larger, table->entries[i].key) = table->entries[i];
    }
    ens_table_free(memory, table);
    *table = larger;
    return true;
}

/* Moves up each later entry that a search would no longer reach. */
static void close_gap(Table *table, uint32_t gap) {
    uint32_t mask = table->capacity - 1;
    for (uint32_t at = (gap + 1) & mask; table->entries[at].value; at = (at + 1) & mask) {
        if (((at - table_home(table, table->entries[at].key)) & mask) < ((at - gap) & mask)) continue;
        table->entries[gap] = table->entries[at];
        gap = at;
    }
    table->entries[gap].value = 0;
}

void ens_table_set(Table *table, uint64_t key, uint64_t value) {
    if (!table->capacity) return;
    Pair *entry = table_entry(table, key);
    table->count += (uint32_t)(value != 0) - (entry->value != 0);
    if (value) {
        *entry = (Pair){key, value};
    } else if (entry->value) {
        close_gap(table, (uint32_t)(entry - table->entries));
    }
}

void ens_table_clear(const Memory *memory, Table *table) {
    if (!table->count) return;
    if (table->capacity / 16 > MAX(table->count, LEAST_CAPACITY)) ens_table_free(memory, table);
    if (table->entries) memset(table->entries, 0, table->capacity * sizeof(Pair));
    table->count = 0;
}

void ens_table_free(const Memory *memory, Table *table) {
    ens_release(memory, table->entries, table->capacity * sizeof(Pair));
    *table = (Table){0};
}
