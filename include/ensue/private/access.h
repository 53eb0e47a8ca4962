/* Private: the part of a world that reads and writes are inlined against, and the macros that spawn. */
#ifndef ENSUE_PRIVATE_ACCESS_H
#define ENSUE_PRIVATE_ACCESS_H

#include "ensue/types.h"

ENS_BEGIN_

typedef struct ens_slot_ {
    uint32_t generation; /* of its latest occupant */
    uint32_t columns;    /* bit b is set if it may have a column whose position in its space is b modulo 32 */
} ens_slot_;

typedef struct ens_column_ {
    uint64_t key;
    struct ens_column_ *next; /* in its bucket */
    uint64_t *present;        /* a bit for each slot below `limit` */
    uint64_t *touched;        /* likewise: the journal has its before-image since the last cut */
    char *const *blocks;      /* the values of each 64 slots */
    uint16_t *page_counts;    /* how many are present in each 1024 slots */
    uint32_t limit;
    uint32_t edit_limit; /* below this slot, a record is all that an edit needs */
    uint32_t add_limit;  /* likewise to add or remove it, counted from slot 1 */
    uint32_t count;
    uint32_t slot_bit;    /* its bit in ens_slot_.columns */
    uint32_t tracked;     /* not 0 if its writes are journaled even outside an action */
    uint32_t headings[2]; /* the column, kind and flags of a first record: of its absence, and of its value */
    uint16_t number;
    uint8_t writes; /* what a write to it adds to the journal's `written` */
} ens_column_;

enum { ENS_WAS_ABSENT_ = 1, ENS_WAS_VALUE_ = 2, ENS_SETS_TOUCHED_ = 1, ENS_RECORD_ROOM_ = 24 };

typedef struct ens_record_ {
    uint32_t slot;
    uint16_t column;
    uint8_t kind, flags;
    union {
        char inside[ENS_RECORD_ROOM_]; /* a value that fits */
        const void *outside;           /* any other before-image */
    } before;
} ens_record_;

typedef struct ens_arena_ {
    char *top, *end;
    struct ens_chunk_ *current, *first;
} ens_arena_;

typedef struct ens_journal_ {
    struct {
        ens_record_ *items;
        uint32_t count, capacity;
    } records;
    ens_arena_ values;
    const char *lock; /* names the code that is running, if it may not write */
    uint32_t open;    /* while this is not 0, every column is journaled */
    uint32_t forced;  /* while this is not 0, every write is recorded, even after a first one */
    uint32_t cut;     /* the records from here on have their touched bits set */
    uint8_t written;
    bool unmarked;  /* some record since the cut has no touched bit */
    bool lending;   /* there are images or loans to end, or shadows to scan */
    bool has_boxes; /* some record is of a large component */
} ens_journal_;

enum { ENS_BUCKETS_ = 256 };

/* Every world starts with this, and then its journal. A type's bucket is at a constant offset, so finding its column is
 * a load and a compare. Each chain ends in a column whose key is 0. */
typedef struct ens_world_ {
    ens_slot_ *slots;
    const ens_column_ *alive;
    ens_column_ *buckets[ENS_BUCKETS_];
} ens_world_;

ENS_API const void *ens_find_raw(const ens_world *world, ens_entity entity, ens_type type);
ENS_API ENS_COLD_ const void *ens_get_absent_(const ens_world *world, ens_entity entity, ens_type type);
ENS_API void *ens_edit_raw(ens_world *world, ens_entity entity, ens_type type);
ENS_API ens_status ens_add_raw(ens_world *world, ens_entity entity, const ens_value *value);
ENS_API ens_status ens_remove_raw(ens_world *world, ens_entity entity, ens_type type);
ENS_API ens_status ens_set_(ens_world *world, ens_entity entity, ens_type type, size_t offset, size_t size,
                            const void *bytes, const char *spelling);
ENS_API ens_entity ens_spawn_from_(ens_world *world, ens_prefab prefab, const ens_value *values, uint32_t count);

/* As memcpy, without the call for the sizes that most components have. */
ENS_INLINE_ void ens_copy_(void *to, const void *from, size_t size) {
    char *out = (char *)to;
    const char *in = (const char *)from;
    if (size == 16) {
        memcpy(out, in, 16);
    } else if (size >= 8 && size < 16) {
        memcpy(out, in, 8);
        memcpy(out + size - 8, in + size - 8, 8);
    } else if (size == 4) {
        memcpy(out, in, 4);
    } else if (size > 16 && size <= 32) {
        memcpy(out, in, 16);
        memcpy(out + size - 16, in + size - 16, 16);
    } else if (size) {
        memcpy(out, in, size);
    }
}

/* The key's column, or the one that ends its chain. */
ENS_INLINE_ ens_column_ *ens_column_of_(const ens_world_ *world, uint64_t key) {
    ens_column_ *column = world->buckets[(key >> 32) % ENS_BUCKETS_];
    while (!ENS_LIKELY_(column->key == key) && column->key) column = column->next;
    return column;
}

ENS_INLINE_ bool ens_holds_(const ens_world_ *world, const ens_column_ *column, uint32_t limit, ens_entity entity) {
    size_t slot = (uint32_t)entity.id;
    return (uint32_t)slot < limit && world->slots[slot].generation == (uint32_t)(entity.id >> 32) &&
           (column->present[slot / 64] >> slot % 64 & 1);
}

ENS_INLINE_ const void *ens_find_(const ens_world *world, ens_entity entity, ens_type type) {
    const ens_world_ *head = (const ens_world_ *)(const void *)world;
    ens_column_ *column = ens_column_of_(head, type.key);
    size_t size = ENS_SIZE_OF_(type), slot = (uint32_t)entity.id;
    if (size > ENS_LARGE_SIZE || !ENS_LIKELY_(column->key == type.key)) return ens_find_raw(world, entity, type);
    if (!ENS_LIKELY_(ens_holds_(head, column, column->limit, entity))) return NULL;
    const void *value = size ? (const void *)(column->blocks[slot / 64] + slot % 64 * size) : (const void *)column;
    ENS_ASSUME_(value != NULL);
    return value;
}

ENS_INLINE_ const void *ens_get_(const ens_world *world, ens_entity entity, ens_type type) {
    const void *found = ens_find_(world, entity, type);
    return ENS_LIKELY_(found) ? found : ens_get_absent_(world, entity, type);
}

/* Takes a before-image if one is due. False means that the journal needs more room first. Whether a write is the first
 * is hard to predict, so the record is always made, and kept only if it is. */
ENS_INLINE_ bool ens_touch_(ens_world_ *head, ens_column_ *column, size_t slot, uint8_t kind, const void *value,
                            size_t size) {
    ens_journal_ *journal = (ens_journal_ *)(void *)(head + 1);
    journal->written |= column->writes;
    if (!(journal->open | column->tracked)) return true;
    uint32_t count = journal->records.count;
    if (!ENS_LIKELY_(count < journal->records.capacity)) return false;
    ens_record_ *record = &journal->records.items[count];
    uint64_t *touched = &column->touched[slot / 64], before = *touched, after = before | UINT64_C(1) << slot % 64;
    if (size > ENS_RECORD_ROOM_) {
        char *top = journal->values.top;
        if (before == after) return true;
        if (!ENS_LIKELY_((uintptr_t)top + size <= (uintptr_t)journal->values.end)) return false;
        journal->values.top = top + (size + 7) / 8 * 8;
        record->before.outside = memcpy(top, value, size);
    }
    *touched = after;
    journal->records.count = count + (before != after);
    record->slot = (uint32_t)slot;
    memcpy((char *)record + offsetof(ens_record_, column), &column->headings[kind - ENS_WAS_ABSENT_],
           sizeof *column->headings);
    if (size <= ENS_RECORD_ROOM_) ens_copy_(record->before.inside, value, size);
    return true;
}

ENS_INLINE_ bool ens_writes_plainly_(const ens_world_ *head, const ens_column_ *column, ens_type type) {
    const ens_journal_ *journal = (const ens_journal_ *)(const void *)(head + 1);
    return ENS_SIZE_OF_(type) <= ENS_LARGE_SIZE && column->key == type.key &&
           !((uintptr_t)journal->lock | journal->forced);
}

ENS_INLINE_ void *ens_edit_(ens_world *world, ens_entity entity, ens_type type) {
    ens_world_ *head = (ens_world_ *)(void *)world;
    ens_column_ *column = ens_column_of_(head, type.key);
    size_t size = ENS_SIZE_OF_(type), slot = (uint32_t)entity.id;
    if (size &&
        ENS_LIKELY_(ens_writes_plainly_(head, column, type) && ens_holds_(head, column, column->edit_limit, entity))) {
        char *value = column->blocks[slot / 64] + slot % 64 * size;
        if (ENS_LIKELY_(ens_touch_(head, column, slot, ENS_WAS_VALUE_, value, size))) return value;
    }
    return ens_edit_raw(world, entity, type);
}

ENS_INLINE_ void ens_set_present_(ens_column_ *column, ens_slot_ *slots, size_t slot) {
    column->present[slot / 64] |= UINT64_C(1) << slot % 64;
    column->count++;
    column->page_counts[slot / 1024]++;
    slots[slot].columns |= column->slot_bit;
}

ENS_INLINE_ void ens_set_absent_(ens_column_ *column, size_t slot) {
    column->present[slot / 64] &= ~(UINT64_C(1) << slot % 64);
    column->count--;
    column->page_counts[slot / 1024]--;
}

/* The inlined case is a value that is given whole, for an entity that lacks it. */
ENS_INLINE_ ens_status ens_add_(ens_world *world, ens_entity entity, const ens_value *value) {
    ens_world_ *head = (ens_world_ *)(void *)world;
    ens_value given = *value;
    ens_column_ *column = ens_column_of_(head, given.type.key);
    size_t size = ENS_SIZE_OF_(given.type), slot = (uint32_t)entity.id;
    if (!given.fields && (given.data || !size) &&
        ENS_LIKELY_(ens_writes_plainly_(head, column, given.type) && slot - 1 < column->add_limit &&
                    ens_holds_(head, head->alive, column->limit, entity) &&
                    !(column->present[slot / 64] >> slot % 64 & 1))) {
        char *block = size ? column->blocks[slot / 64] : (char *)column;
        if (ENS_LIKELY_(block && ens_touch_(head, column, slot, ENS_WAS_ABSENT_, NULL, 0))) {
            ens_set_present_(column, head->slots, slot);
            ens_copy_(block + slot % 64 * size, given.data, size);
            return ENS_OK;
        }
    }
    return ens_add_raw(world, entity, ENS_ARRAY_OF_(ens_value, given));
}

ENS_INLINE_ ens_status ens_remove_(ens_world *world, ens_entity entity, ens_type type) {
    ens_world_ *head = (ens_world_ *)(void *)world;
    ens_column_ *column = ens_column_of_(head, type.key);
    size_t size = ENS_SIZE_OF_(type), slot = (uint32_t)entity.id;
    if (ENS_LIKELY_(ens_writes_plainly_(head, column, type) && slot - 1 < column->add_limit &&
                    ens_holds_(head, column, column->limit, entity))) {
        const char *value = size ? column->blocks[slot / 64] + slot % 64 * size : NULL;
        if (ENS_LIKELY_(ens_touch_(head, column, slot, ENS_WAS_VALUE_, value, size))) {
            ens_set_absent_(column, slot);
            return ENS_OK;
        }
    }
    return ens_remove_raw(world, entity, type);
}

ENS_END_

#define ENS_SPAWN_ALONE_(world)                  ens_spawn_raw(world, ENS_LITERAL_(ens_prefab, 0), NULL, 0)
#define ENS_SPAWN_MORE_(world, ...)              ens_spawn_raw(world, ENS_LITERAL_(ens_prefab, 0), ENS_VALUES_(__VA_ARGS__))
#define ENS_SPAWN_FROM_ALONE_(world, prefab)     ens_spawn_from_(world, prefab, NULL, 0)
#define ENS_SPAWN_FROM_MORE_(world, prefab, ...) ens_spawn_from_(world, prefab, ENS_VALUES_(__VA_ARGS__))

#endif
