/* Refuses values that their fields cannot hold. */
#include "schema/schema.h"

/* How many values the elements can take, or 0 if they can take any. */
static uint64_t range_of(const Vetter *vetter, const ens_field_desc *field, ens_field_kind kind) {
    if (kind == ENS_FIELD_BOOL) return 2;
    if (kind == ENS_FIELD_ENUM) return field->enumeration->count;
    return kind == ENS_FIELD_PREFAB ? vetter->book->prefabs.count + 1 : 0;
}

static ens_status vet_range(const Vetter *vetter, const Type *type, const ens_field_desc *field, ens_field_kind kind,
                            const char *elements, size_t size) {
    uint64_t range = range_of(vetter, field, kind);
    for (size_t at = 0; range && at < size; at += kind_size(kind)) {
        uint32_t bits = (unsigned char)elements[at];
        if (kind != ENS_FIELD_BOOL) memcpy(&bits, elements + at, sizeof bits);
        if (bits < range) continue;
        return ens_report(vetter->reporter, ENS_ERROR_INVALID, "%s.%s cannot hold %d, which is no %s", type->desc.name,
                          field->name, (int)bits,
                          kind == ENS_FIELD_ENUM ? field->enumeration->name : ens_kind_name(kind));
    }
    return ENS_OK;
}

static ens_status vet_id(const Vetter *vetter, const Type *type, const ens_field_desc *field, uint64_t id) {
    const Interned *value = ens_pool_find(vetter->pool, id);
    unsigned kind = field->kind == ENS_FIELD_TEXT ? TEXT_BYTES : field->item_kind;
    if (!value) {
        return ens_report(vetter->reporter, ENS_ERROR_STALE,
                          "%s.%s was given a stale %s: nothing held it when an action ended", type->desc.name,
                          field->name, ens_kind_name(field->kind));
    }
    if (value->kind != kind) {
        return ens_report(vetter->reporter, ENS_ERROR_WRONG_TYPE, "%s.%s holds %s, but was given %s", type->desc.name,
                          field->name, ens_kind_name(kind), ens_kind_name(value->kind));
    }
    return kind == TEXT_BYTES ? ENS_OK : vet_range(vetter, type, field, field->item_kind, value->bytes, value->size);
}

ens_status ens_vet_elements(const Vetter *vetter, const Type *type, const ens_field_desc *field, const void *elements,
                            size_t size) {
    if (field->kind != ENS_FIELD_TEXT && field->kind != ENS_FIELD_LIST) {
        return vet_range(vetter, type, field, field->kind, elements, size);
    }
    ens_status status = ENS_OK;
    for (size_t at = 0; !status && at < size; at += sizeof(uint64_t)) {
        uint64_t id = load_word((const char *)elements + at);
        if (id) status = vet_id(vetter, type, field, id);
    }
    return status;
}

ens_status ens_vet_fields(const Vetter *vetter, const Type *type, uint64_t fields, const void *value) {
    ens_status status = ENS_OK;
    for (fields &= type->vetted; fields && !status;) {
        const ens_field_desc *field = &type->desc.fields[take_bit(&fields)];
        status = ens_vet_elements(vetter, type, field, (const char *)value + field->offset, field_size(field));
    }
    return status;
}

ens_status ens_read_value(const Vetter *vetter, const Type *type, const ens_value *value, uint64_t *fields) {
    *fields = value->data ? type->all.fields : 0;
    ens_status status =
        value->data && value->fields ? ens_parse_fields(vetter->reporter, type, value->fields, fields) : ENS_OK;
    return status ? status : ens_vet_fields(vetter, type, *fields, value->data);
}

static const ens_field_desc *field_holding(const Type *type, size_t offset, size_t size) {
    for (const ens_field_desc *field = type->desc.fields; field < type->desc.fields + type->desc.field_count; field++) {
        size_t start = offset - field->offset, total = field_size(field);
        if (start < total)
            return size && size <= total - start && !((start | size) & (kind_size(field->kind) - 1)) ? field : NULL;
    }
    return NULL;
}

ens_status ens_vet_set(const Vetter *vetter, const Type *type, Bytes bytes, const ens_field_desc **field) {
    const ens_field_desc *found = *field = field_holding(type, bytes.offset, bytes.size);

    /* An index past the end of its array lands in another field, or in none. */
    const char *spelling = bytes.spelling;
    if (type->has_arrays && spelling && strchr(spelling, '[') && (!found || !ens_starts_with_field(&spelling, found))) {
        return ens_report(vetter->reporter, ENS_ERROR_INVALID, "%s.%s: the index is outside the array", type->desc.name,
                          bytes.spelling);
    }
    if (!found) {
        return ens_report(vetter->reporter, ENS_ERROR_UNKNOWN_FIELD, "%s has no field of %zu bytes at offset %zu",
                          type->desc.name, bytes.size, bytes.offset);
    }
    if (!bytes.data)
        return ens_report(vetter->reporter, ENS_ERROR_INVALID, "%s.%s was set from NULL", type->desc.name, found->name);
    bool vetted = type->vetted >> (found - type->desc.fields) & 1 || found->kind == ENS_FIELD_BOOL;
    return vetted ? ens_vet_elements(vetter, type, found, bytes.data, bytes.size) : ENS_OK;
}
