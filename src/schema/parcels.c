#include "schema/parcels.h"

bool ens_add_parcel(const Pool *pool, Words *list, Parcel parcel, const void *value) {
    const Type *type = pool->types[parcel.type];
    parcel.has_value = value != NULL;
    size_t size = parcel_size(type, parcel.has_value);
    if (size > ENS_MAX_VALUE - list->count * sizeof *list->items) {
        ens_report(pool->memory->reporter, ENS_ERROR_LIMIT, "what waits for a choice is larger than ENS_MAX_VALUE");
        return false;
    }
    if (!array_reserve(pool->memory, list, size / 8)) return false;
    char *added = memset(list->items + list->count, 0, size);
    list->count += (uint32_t)(size / 8);
    memcpy(added, &parcel, sizeof parcel);
    if (value) ens_copy_fields(type, type->all.fields, added + sizeof parcel, value);
    return true;
}

ens_list ens_seal_parcels(Pool *pool, Words *list) {
    size_t size = list->count * sizeof *list->items;
    list->count = 0;
    return (ens_list){ens_pool_intern(pool, PARCELS, list->items, size)};
}
