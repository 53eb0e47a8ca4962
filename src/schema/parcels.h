/* Lists of parcels: walking one, and building one. */
#ifndef ENSUE_SCHEMA_PARCELS_H
#define ENSUE_SCHEMA_PARCELS_H

#include "schema/fields.h"

/* for (Parcels at = parcels_of(pool, list); next_parcel(&at);) uses at.parcel, at.type and at.value. */
typedef struct Parcels {
    const Parcel *parcel;
    const Type *type;
    const char *value; /* NULL if it has none */
    const char *next;
    size_t left;
    Type *const *types;
} Parcels;

static inline size_t parcel_size(const Type *type, bool has_value) {
    return sizeof(Parcel) + (has_value ? round_up(type->desc.size, 8) : 0);
}

static inline Parcels parcels_at(const Pool *pool, const void *bytes, size_t size) {
    return (Parcels){.next = bytes, .left = size, .types = pool->types};
}

/* Any other kind of value has none, and neither has NULL. */
static inline Parcels parcels_in(const Pool *pool, const Interned *list) {
    return list && list->kind == PARCELS ? parcels_at(pool, list->bytes, list->size) : (Parcels){0};
}

static inline Parcels parcels_of(const Pool *pool, ens_list list) {
    return parcels_in(pool, ens_pool_find(pool, list.id));
}

static inline bool next_parcel(Parcels *at) {
    if (!at->left) return false;
    at->parcel = (const Parcel *)(const void *)at->next;
    at->type = at->types[at->parcel->type];
    at->value = at->parcel->has_value ? at->next + sizeof(Parcel) : NULL;
    size_t size = parcel_size(at->type, at->parcel->has_value);
    at->next += size;
    at->left -= size;
    return true;
}

/* Appends a parcel of the type that it names. It has a value unless that is NULL. */
bool ens_add_parcel(const Pool *pool, Words *list, Parcel parcel, const void *value);

/* Turns what was appended into a list, and empties `list`. On failure the result is empty. */
ens_list ens_seal_parcels(Pool *pool, Words *list);

#endif
