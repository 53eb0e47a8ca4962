#include "history/encoder.h"

#include "schema/parcels.h"

void ens_reset_encoder(Encoder *encoder) {
    ens_release(&encoder->store->memory, encoder->written, encoder->capacity * sizeof(Written));
    encoder->written = NULL;
    encoder->written_count = encoder->capacity = 0;
}

static Written *entry_for(Written *table, uint32_t capacity, uint64_t id, const ens_field_desc *field) {
    for (uint64_t at = scramble(id);; at++) {
        Written *entry = &table[at & (capacity - 1)];
        if (!entry->id || (entry->id == id && entry->field == field)) return entry;
    }
}

static bool reserve_written(Encoder *encoder) {
    if (encoder->written_count < encoder->capacity / 2) return true;
    uint32_t capacity = MAX(encoder->capacity * 2, 16);
    Written *larger = ens_allocate(&encoder->store->memory, capacity * sizeof *larger);
    if (!larger) return false;
    for (uint32_t i = 0; i < encoder->capacity; i++) {
        Written old = encoder->written[i];
        if (old.id) *entry_for(larger, capacity, old.id, old.field) = old;
    }
    ens_release(&encoder->store->memory, encoder->written, encoder->capacity * sizeof *larger);
    encoder->written = larger;
    encoder->capacity = capacity;
    return true;
}

static COLD uint64_t unfit(const Encoder *encoder, const Type *type, const ens_field_desc *field) {
    if (encoder->is_strict) {
        REPORT(encoder->store, ENS_ERROR_INVALID,
               "cannot save: %s.%s was given, through a pointer, what it cannot hold", type->desc.name, field->name);
    }
    return 0;
}

/* Writes which text or list this is. Returns it if its contents must follow. */
static const Interned *put_reference(Encoder *encoder, const Type *type, const ens_field_desc *field, uint64_t id,
                                     unsigned kind) {
    const Interned *value = ens_pool_find(&encoder->store->pool, id);
    if (!value || value->kind != kind || !reserve_written(encoder)) {
        put_number(&encoder->out, id ? unfit(encoder, type, field) : EMPTY_VALUE);
        return NULL;
    }
    const ens_field_desc *scope = kind == TEXT_BYTES ? NULL : field;
    Written *entry = entry_for(encoder->written, encoder->capacity, id, scope);
    put_number(&encoder->out, entry->id ? REPEATED_VALUE + (uint64_t)entry->position : NEW_VALUE);
    if (entry->id) return NULL;
    *entry = (Written){id, scope, encoder->written_count++};
    return value;
}

static void put_texts(Encoder *encoder, const Type *type, const ens_field_desc *field, const char *ids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const Interned *text = put_reference(encoder, type, field, load_word(ids + i * sizeof(ens_text)), TEXT_BYTES);
        if (!text) continue;
        put_number(&encoder->out, text->size);
        ens_put_bytes(&encoder->out, text->bytes, text->size);
    }
}

HOT_INLINE void put_items(Encoder *encoder, const Type *type, const ens_field_desc *field, const char *items,
                          size_t count) {
    ens_field_kind kind = item_kind_of(field);
    if (kind == ENS_FIELD_TEXT) {
        put_texts(encoder, type, field, items, count);
        return;
    }
    const Labels *labels = form_of(type, field)->labels;
    size_t size = kind_size(kind);
    unsigned char *room = put_room(&encoder->out, count * size);
    for (size_t at = 0; room && at < count * size; at += size) {
        uint64_t bits = element_bits(kind, items + at);
        if (labels && UNLIKELY(bits >= labels->count)) bits = unfit(encoder, type, field);
        store_little(room + at, size, kind == ENS_FIELD_BOOL ? bits != 0 : bits);
    }
}

// NOLINTBEGIN(misc-no-recursion): a parcel's value can hold a list, but no parcel
/* The last values of what is gone were never vetted. */
static void put_parcels(Encoder *encoder, const Interned *list) {
    const Pool *pool = &encoder->store->pool;
    uint32_t count = 0;
    for (Parcels at = parcels_in(pool, list); next_parcel(&at);) count++;
    put_number(&encoder->out, count);
    bool is_strict = encoder->is_strict;
    encoder->is_strict = false;
    for (Parcels at = parcels_in(pool, list); next_parcel(&at);) {
        put_number(&encoder->out, (uint64_t)at.type->number * 2 + (at.value != NULL));
        put_number(&encoder->out, at.parcel->role);
        put_number(&encoder->out, at.parcel->rule);
        put_number(&encoder->out, at.parcel->phase);
        put_number(&encoder->out, at.parcel->slot);
        put_number(&encoder->out, at.parcel->generation);
        if (at.value) ens_put_rows(encoder, at.type, at.value, 1);
    }
    encoder->is_strict = is_strict;
}

static NEVER_INLINE void put_lists(Encoder *encoder, const Type *type, const ens_field_desc *field, const char *ids,
                                   size_t count) {
    for (size_t i = 0; i < count; i++) {
        const Interned *list =
            put_reference(encoder, type, field, load_word(ids + i * sizeof(ens_list)), field->item_kind);
        if (list && list->kind == PARCELS) {
            put_parcels(encoder, list);
        } else if (list) {
            put_number(&encoder->out, list->size / kind_size(field->item_kind));
            put_items(encoder, type, field, list->bytes, list->size / kind_size(field->item_kind));
        }
    }
}

HOT_INLINE void put_elements(Encoder *encoder, const Type *type, const ens_field_desc *field, const char *elements,
                             uint32_t count) {
    if (UNLIKELY(field->kind == ENS_FIELD_LIST)) {
        put_lists(encoder, type, field, elements, count);
    } else {
        put_items(encoder, type, field, elements, count);
    }
}

void ens_put_elements(Encoder *encoder, const Type *type, const ens_field_desc *field, const char *elements,
                      uint32_t count) {
    put_elements(encoder, type, field, elements, count);
}

/* Whether any word has all the bits set that a NaN's exponent has, as a float or as the high half of a double. */
static bool may_have_nan(const char *bytes, size_t size) {
    uint32_t carries = 0;
    for (size_t at = 0; at < size; at += sizeof(float))
        carries |= ((uint32_t)load_bits(bytes + at, sizeof(float)) & 0x7F800000) + 0x00800000;
    return carries >> 31;
}

static void canonicalise_rows(const Type *type, unsigned char *rows, uint32_t count) {
    for (uint64_t fields = type->floats; fields;) {
        const ens_field_desc *field = &type->desc.fields[take_bit(&fields)];
        for (size_t row = 0; row < count; row++) {
            for (size_t at = field->offset; at < field->offset + field_size(field); at += kind_size(field->kind))
                ens_canonicalise(field->kind, rows + row * type->desc.size + at);
        }
    }
}

void ens_put_rows(Encoder *encoder, const Type *type, const char *values, uint32_t count) {
    size_t size = type->desc.size;
    if (type->is_packed) {
        unsigned char *rows = put_room(&encoder->out, count * size);
        if (!rows) return;
        memcpy(rows, values, count * size);
        if (type->floats && may_have_nan(values, count * size)) canonicalise_rows(type, rows, count);
        return;
    }
    for (; count > 0; count--, values += size) {
        for (const ens_field_desc *field = type->desc.fields; field < type->desc.fields + type->desc.field_count;
             field++)
            put_elements(encoder, type, field, values + field->offset, element_count(field));
    }
}
// NOLINTEND(misc-no-recursion)
