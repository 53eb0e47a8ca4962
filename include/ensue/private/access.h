/* Private: the part of a world that reads are inlined against, and the macros that spawn. */
#ifndef ENSUE_PRIVATE_ACCESS_H
#define ENSUE_PRIVATE_ACCESS_H

#include "ensue/types.h"

ENS_BEGIN_

typedef struct ens_slot_ {
    uint32_t generation; /* of its latest occupant */
    uint32_t columns;    /* bit b is set if it may have a column whose position in its space is b modulo 32 */
} ens_slot_;

typedef struct ens_column_ {
    uint64_t *present;   /* a bit for each slot below `limit` */
    char *const *blocks; /* the values of each 64 slots */
    uint32_t limit;
} ens_column_;

typedef struct ens_column_entry_ {
    uint64_t key;
    ens_column_ *column;
} ens_column_entry_;

/* Every world starts with this. */
typedef struct ens_world_ {
    ens_column_entry_ *columns; /* open-addressed by key, and never full */
    const ens_slot_ *slots;
    uint32_t mask;
} ens_world_;

ENS_API const void *ens_find_raw(const ens_world *world, ens_entity entity, ens_type type);
ENS_API const void *ens_get_absent_(const ens_world *world, ens_entity entity, ens_type type);
ENS_API ens_entity ens_spawn_from_(ens_world *world, ens_prefab prefab, const ens_value *values, uint32_t count);

ENS_INLINE_ ens_column_ *ens_column_of_(const ens_world_ *world, uint64_t key) {
    for (uint32_t at = (uint32_t)(key >> 32);; at++) {
        const ens_column_entry_ *entry = &world->columns[at & world->mask];
        if (ENS_LIKELY_(entry->key == key) || entry->key == 0) return entry->column;
    }
}

ENS_INLINE_ bool ens_holds_(const ens_world_ *world, const ens_column_ *column, ens_entity entity) {
    uint32_t slot = (uint32_t)entity.id;
    return slot < column->limit && world->slots[slot].generation == entity.id >> 32 &&
           (column->present[slot / 64] >> slot % 64 & 1);
}

ENS_INLINE_ const void *ens_find_(const ens_world *world, ens_entity entity, ens_type type) {
    const ens_world_ *head = (const ens_world_ *)(const void *)world;
    const ens_column_ *column = ens_column_of_(head, type.key);
    size_t size = ENS_SIZE_OF_(type);
    uint32_t slot = (uint32_t)entity.id;
    if (!ENS_LIKELY_(column) || size > ENS_LARGE_SIZE) return ens_find_raw(world, entity, type);
    if (!ENS_LIKELY_(ens_holds_(head, column, entity))) return NULL;
    return size ? (const void *)(column->blocks[slot / 64] + slot % 64 * size) : (const void *)column;
}

ENS_INLINE_ const void *ens_get_(const ens_world *world, ens_entity entity, ens_type type) {
    const void *found = ens_find_(world, entity, type);
    return ENS_LIKELY_(found) ? found : ens_get_absent_(world, entity, type);
}

ENS_END_

#define ENS_SPAWN_ALONE_(world)                  ens_spawn_raw(world, ENS_LITERAL_(ens_prefab, 0), NULL, 0)
#define ENS_SPAWN_MORE_(world, ...)              ens_spawn_raw(world, ENS_LITERAL_(ens_prefab, 0), ENS_VALUES_(__VA_ARGS__))
#define ENS_SPAWN_FROM_ALONE_(world, prefab)     ens_spawn_from_(world, prefab, NULL, 0)
#define ENS_SPAWN_FROM_MORE_(world, prefab, ...) ens_spawn_from_(world, prefab, ENS_VALUES_(__VA_ARGS__))

#endif
