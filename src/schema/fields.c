#include "schema/fields.h"

const char *ens_kind_name(unsigned kind) {
    static const char names[][12] = {"characters", "bool",   "int8",       "int16", "int32",  "int64",  "uint8",
                                     "uint16",     "uint32", "uint64",     "float", "double", "enum",   "entity",
                                     "prefab",     "timer",  "attachment", "text",  "list",   "parcels"};
    return names[kind];
}

void ens_canonicalise(ens_field_kind kind, void *element) {
    store_bits(element, kind_size(kind), element_bits(kind, element));
}

double ens_number_value(ens_field_kind kind, const void *element) {
    float single;
    double wide;
    if (kind == ENS_FIELD_FLOAT) return memcpy(&single, element, sizeof single), (double)single;
    if (kind == ENS_FIELD_DOUBLE) return memcpy(&wide, element, sizeof wide), wide;
    uint64_t bits = widened(kind, element_bits(kind, element));
    return is_signed(kind) ? (double)(int64_t)bits : (double)bits;
}

uint64_t ens_number_rank(ens_field_kind kind, const void *element) {
    uint64_t bits = element_bits(kind, element), sign = sign_bit(kind);
    if (!is_float(kind)) return is_signed(kind) ? bits ^ sign : bits;
    return bits & sign ? sign - (bits ^ sign) : sign + bits;
}

uint32_t ens_first_difference(const ens_field_desc *field, const char *a, const char *b, uint32_t start) {
    enum { STRIDE = 64 };
    size_t size = kind_size(field->kind);
    uint32_t at = start, end = element_count(field);
    while (at < end) {
        uint32_t stop = MIN(at + STRIDE, end);
        size_t offset = field->offset + at * size;
        if (stop - at > 1 && memcmp(a + offset, b + offset, (stop - at) * size) == 0) at = stop;
        for (; at < stop; at++) {
            if (element_differs(field, a, b, at)) return at;
        }
    }
    return end;
}

const ens_field_desc *ens_differing_field(const Type *type, uint64_t fields, const void *a, const void *b) {
    while (fields) {
        const ens_field_desc *field = &type->desc.fields[take_bit(&fields)];
        if (field->count ? ens_first_difference(field, a, b, 0) < field->count : element_differs(field, a, b, 0))
            return field;
    }
    return NULL;
}

/* Control characters, the space, ',', '.', '=' and '['. */
static bool ends_name(unsigned char c) {
    const uint64_t low = (bit_of(' ' + 1) - 1) | bit_of(',') | bit_of('.') | bit_of('=');
    return c < 64 ? low >> c & 1 : c == '[';
}

bool ens_starts_with_field(const char **text, const ens_field_desc *field) {
    const char *name = field->name, *at = *text;
    while (*name && *name == *at) name++, at++;
    if (*name || !ends_name((unsigned char)*at)) return false;
    *text = at;
    return true;
}

static uint32_t find_field(const Type *type, const char **text) {
    for (uint32_t i = 0; i < type->desc.field_count; i++) {
        if (ens_starts_with_field(text, &type->desc.fields[i])) return i;
    }
    return NOWHERE;
}

/* The end of a quoted setting. One with an initialiser in braces spans a line for each of its commas. */
static const char *end_of_setting(const char *at) {
    char quote = 0;
    for (int depth = 0; *at && (*at != '\n' || depth > 0); at++) {
        if (quote) {
            if (*at == quote) quote = 0;
            if (*at == '\\' && at[1]) at++;
        } else if (*at == '"' || *at == '\'') {
            quote = *at;
        } else {
            depth += (*at == '{') - (*at == '}');
        }
    }
    return at;
}

ens_status ens_parse_fields(Reporter *reporter, const Type *type, const char *names, uint64_t *fields) {
    const char *at = shown(names);
    *fields = 0;
    do {
        while (*at == ' ') at++;
        bool is_setting = *at == '.';
        if (is_setting) at += at[1] == ' ' ? 2 : 1;
        const char *name = at;
        uint32_t position = find_field(type, &at);
        if (is_setting && position != NOWHERE) {
            const char *line_end = type->desc.fields[position].count ? NULL : strchr(at, '\n');
            at = line_end ? line_end : end_of_setting(at);
        }
        while (*at == ' ') at++;
        if (position == NOWHERE || (*at && *at != ',' && *at != '\n')) {
            return ens_report(reporter, ENS_ERROR_UNKNOWN_FIELD, "%s has no field \"%.*s\"", type->desc.name,
                              (int)strcspn(name, ",\n="), name);
        }
        *fields |= bit_of(position);
    } while (*at && *++at);
    return ENS_OK;
}

const ens_field_desc *ens_parse_field(Reporter *reporter, const Type *type, const char *name) {
    const char *rest = name;
    uint32_t position = name ? find_field(type, &rest) : NOWHERE;
    if (position != NOWHERE && !*rest) return &type->desc.fields[position];
    ens_report(reporter, ENS_ERROR_UNKNOWN_FIELD, "%s has no field \"%s\"", type->desc.name, shown(name));
    return NULL;
}

void ens_copy_fields(const Type *type, uint64_t fields, void *to, const void *from) {
    while (fields) {
        const ens_field_desc *field = &type->desc.fields[take_bit(&fields)];
        copy_bytes((char *)to + field->offset, (const char *)from + field->offset, field_size(field));
    }
}

void ens_visit_ids(const Type *type, const void *start, Stretch bytes, IdVisitor *visit, void *context) {
    for (uint64_t fields = type->values; fields;) {
        const ens_field_desc *field = &type->desc.fields[take_bit(&fields)];
        for (Stretch ids = elements_within(field, bytes); ids.first < ids.end; ids.first++)
            visit(context, (char *)start + (field->offset + ids.first * sizeof(uint64_t) - bytes.first));
    }
}
