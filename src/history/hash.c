/* The hash is a sum over the state's smallest parts, so a change takes the old part out and puts the new one in.
 * Recordings hold hashes: any change to how they are made needs a new format version. */
#include "history/history.h"
#include "schema/parcels.h"

#define GOLDEN UINT64_C(0x9E3779B97F4A7C15)

// NOLINTBEGIN(misc-no-recursion): a parcel's value can hold a list, but no parcel
HOT_INLINE uint64_t item_content(const Store *store, ens_field_kind kind, const Labels *labels, const char *item) {
    uint64_t bits = element_bits(kind, item);
    if (labels) return labels->hashes[bits < labels->count ? bits : 0];
    if (kind != ENS_FIELD_TEXT) return kind == ENS_FIELD_BOOL ? bits != 0 : bits;
    const Interned *text = ens_pool_find(&store->pool, bits);
    return text && text->kind == TEXT_BYTES ? text->hash : 0;
}

static uint64_t hash_items(const Store *store, const Interned *list, const Labels *labels) {
    ens_field_kind kind = (ens_field_kind)list->kind;
    uint64_t hash = 0;
    for (size_t at = 0; list->kind != PARCELS && at < list->size; at += kind_size(kind))
        hash = scramble(hash + GOLDEN) ^ item_content(store, kind, labels, list->bytes + at);
    for (Parcels at = parcels_in(&store->pool, list); next_parcel(&at);) {
        hash = scramble(hash + GOLDEN) ^ ens_value_content(store, at.types[PARCEL_COLUMN], (const char *)at.parcel);
        if (at.value) hash += ens_value_content(store, at.type, at.value);
    }
    return scramble(hash + GOLDEN);
}

/* Many entities may share one long list. */
static NEVER_INLINE uint64_t list_content(const Store *store, ens_field_kind kind, const Labels *labels, uint64_t id) {
    const Interned *list = ens_pool_find(&store->pool, id);
    History *history = ((const ens_world *)(const void *)store)->history;
    if (!list || list->kind != kind) return 0;
    if (!history) return hash_items(store, list, labels);
    HashedList *hashed = &history->hashed_lists[(uint32_t)id % COUNT_OF(history->hashed_lists)];
    if (hashed->id != id || hashed->labels != labels)
        *hashed = (HashedList){id, labels, hash_items(store, list, labels)};
    return hashed->content;
}

HOT_INLINE uint64_t content_of(const Store *store, const ens_field_desc *field, const FieldForm *form,
                               const char *element) {
    return UNLIKELY(field->kind == ENS_FIELD_LIST)
               ? list_content(store, field->item_kind, form->labels, load_word(element))
               : item_content(store, field->kind, form->labels, element);
}

/* Zero adds nothing, so a new field that defaults to it leaves hashes as they were. */
HOT_INLINE uint64_t part(uint64_t key, uint64_t content) { return content ? scramble(key ^ content) : 0; }

HOT_INLINE bool same_element(const char *a, const char *b, size_t size) {
    return LIKELY(size == 4) ? load_bits(a, 4) == load_bits(b, 4) : load_bits(a, size) == load_bits(b, size);
}

/* What some bytes of a value add, less what the same bytes of `old` did. Either may be NULL. */
HOT_INLINE uint64_t sum_parts(const Store *store, const Type *type, uint64_t key, Stretch bytes, const char *value,
                              const char *old) {
    uint64_t sum = 0;
    const FieldForm *form = type->forms;
    bool is_whole = !type->has_arrays && !is_large(type);
    for (const ens_field_desc *field = type->desc.fields, *end = field + type->desc.field_count; field < end;
         field++, form++) {
        size_t size = kind_size(field->kind);
        for (Stretch left = is_whole ? (Stretch){0, 1} : elements_within(field, bytes); left.first < left.end;
             left.first++) {
            size_t at = field->offset + left.first * size - bytes.first;
            if (value && old && same_element(value + at, old + at, size)) continue;
            uint64_t element_key = key + form->salt + left.first * GOLDEN;
            if (value) sum += part(element_key, content_of(store, field, form, value + at));
            if (old) sum -= part(element_key, content_of(store, field, form, old + at));
        }
    }
    return sum;
}

static uint64_t sum_value(const Store *store, const Type *type, uint64_t key, const char *value) {
    return sum_parts(store, type, key, all_bytes(type), value, NULL);
}

uint64_t ens_value_content(const Store *store, const Type *type, const char *value) {
    return type->salt + sum_value(store, type, type->salt, value);
}
// NOLINTEND(misc-no-recursion)

uint64_t ens_element_content(const Store *store, const Type *type, const ens_field_desc *field, const char *element) {
    return content_of(store, field, form_of(type, field), element);
}

static uint64_t key_of(const Column *column, uint32_t slot) { return scramble(column->type->salt + slot * GOLDEN); }
static uint64_t generation_part(uint64_t key, uint32_t generation) { return part(~key, generation); }

void ens_hash_edit(void *context, const Edit *edit) {
    const Hasher *hasher = context;
    const Column *column = edit->column;
    uint64_t key = key_of(column, edit->slot);
    if (UNLIKELY(!edit->after)) {
        *hasher->hash += generation_part(key, column->space->slots[edit->slot].generation) -
                         generation_part(key, edit->old_generation);
        return;
    }
    if (LIKELY(edit->had && edit->has)) {
        ENS_ASSUME_(edit->before != NULL);
        *hasher->hash += sum_parts(hasher->store, column->type, key, edit->bytes, edit->after, edit->before);
    } else if (edit->has) {
        *hasher->hash += key + sum_value(hasher->store, column->type, key, edit->after);
    } else if (edit->had) {
        *hasher->hash -= key + sum_value(hasher->store, column->type, key, edit->before);
    }
}

/* It also counts the work in `size`, as update_hash counts changes. */
static uint64_t hash_afresh(Store *store, size_t *size) {
    uint64_t hash = 0;
    *size = PAGE;
    for (Column *column = store->columns; column < store->columns + store->book->types.count; column++) {
        if (column->type->is_cache) continue;
        *size += column->head.count * (size_t)(1 + column->values.size / 8);
        for (uint32_t slot = 0; (slot = next_present(column, slot)) != NOWHERE; slot++) {
            uint64_t key = key_of(column, slot);
            hash += (column->values.single ? 0 : key) + sum_value(store, column->type, key, value_at(column, slot));
        }
        for (uint32_t slot = 0; column == column->space->alive && slot < column->space->limit; slot++)
            hash += generation_part(key_of(column, slot), column->space->slots[slot].generation);
    }
    return hash;
}

uint64_t ens_hash(ens_world *world) {
    Store *store = &world->store;
    size_t size;
    if (!is_host(world)) return ens_refuse_non_host(world, __func__), 0;

    /* After a failure the journal may not have it all, but the state can still be read. */
    History *history = flush_writes(world) && (failure_of(world) || store->journal.written || store->open_images)
                           ? NULL
                           : ens_history_of(world);
    if (!history || !capture_since(store, &world->swaps, 0)) return hash_afresh(store, &size);

    /* In a transaction, some changes have yet to commit. */
    uint64_t open = 0;
    review_swaps(store, &world->swaps, (Place){0}, end_of(&world->swaps),
                 (EditVisitor){ens_hash_edit, &(Hasher){store, &open}});
    if (!history->hashes) {
        history->hash = hash_afresh(store, &history->state_size) - open;
        history->hashes = true;
        ens_update_observer(world);
    }
    history->changed_size = 0;
    return history->hash + open;
}
