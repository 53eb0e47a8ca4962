/* A world's texts and lists. */
#include "ensue/values.h"

#include "store/store.h"

ens_text ens_make_text_raw(const ens_world *world, const char *bytes, size_t length) {
    return (ens_text){ens_pool_text(&store_of(world)->pool, bytes, length)};
}

static const Interned *read_text(const ens_world *world, ens_text text) {
    return text.id ? ens_pool_read(&store_of(world)->pool, text.id, TEXT_BYTES) : NULL;
}

const char *ens_text_chars(const ens_world *world, ens_text text) {
    const Interned *value = read_text(world, text);
    return value ? value->bytes : "";
}

size_t ens_text_length(const ens_world *world, ens_text text) {
    const Interned *value = read_text(world, text);
    return value ? value->size : 0;
}

ens_list ens_splice_list_raw(const ens_world *world, ens_field_kind kind, ens_list list, size_t position,
                             size_t removed, const void *items, size_t count) {
    return (ens_list){ens_pool_splice(&store_of(world)->pool, kind, list.id, position, removed, items, count)};
}

/* Any kind of list will do, but not a text. */
static const Interned *read_list(Store *store, ens_list list) {
    const Interned *value = ens_pool_find(&store->pool, list.id);
    return !list.id || (value && value->kind != TEXT_BYTES) ? value
                                                            : ens_pool_read(&store->pool, list.id, ENS_FIELD_LIST);
}

size_t ens_list_count(const ens_world *world, ens_list list) {
    const Interned *value = read_list(store_of(world), list);
    return value ? value->size / kind_size((ens_field_kind)value->kind) : 0;
}

const void *ens_list_items_raw(const ens_world *world, ens_field_kind kind, ens_list list) {
    Store *store = store_of(world);
    const Interned *value = read_list(store, list);
    if (value && ens_pool_read(&store->pool, list.id, (uint8_t)(is_item_kind(kind) ? kind : ENS_FIELD_LIST)))
        return value->bytes;

    /* The caller may go on to read the list's count of items, of the largest kind. */
    return ens_scratch(store, value ? value->size / kind_size((ens_field_kind)value->kind) * sizeof(uint64_t)
                                    : sizeof(uint64_t));
}
