/* Types, and what can be done with a value by knowing its fields. */
#ifndef ENSUE_SCHEMA_FIELDS_H
#define ENSUE_SCHEMA_FIELDS_H

#include "schema/builtin.h"
#include "schema/pool.h"

/* Some fields of one type. */
typedef struct FieldSet {
    uint64_t fields;       /* a bit for each */
    const uint64_t *bytes; /* a value whose bytes are 0xFF in those fields and 0 elsewhere; NULL if the type is large */
} FieldSet;

typedef struct Type {
    ens_type handle;
    ens_type_desc desc;
    const char *defaults;
    FieldSet all;
    uint64_t floats; /* these are masks of fields */
    uint64_t values; /* texts and lists */
    uint64_t vetted; /* enums, prefabs, texts and lists, which a caller can get wrong */
    uint16_t number;
    uint8_t space;
    uint8_t phase; /* of an event; 0 is before all named phases */
    bool has_arrays;
    bool scanned;
    bool sealed;             /* only the library writes it */
    const struct Plan *plan; /* which rules concern it, once the rulebook is frozen */
} Type;

static inline bool is_large(const Type *type) { return type->desc.size > ENS_LARGE_SIZE; }
static inline bool is_event(const Type *type) { return type->desc.kind == ENS_TYPE_EVENT; }
static inline bool is_singleton(const Type *type) { return type->desc.kind == ENS_TYPE_SINGLETON; }

static inline bool is_item_kind(ens_field_kind kind) { return kind >= ENS_FIELD_BOOL && kind < ENS_FIELD_LIST; }
static inline bool is_number(const ens_field_desc *field) { return field->kind <= ENS_FIELD_ENUM && !field->count; }

static inline uint32_t kind_size(ens_field_kind kind) {
    static const uint8_t sizes[] = {1, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 4, 8, 4, 8, 8, 8, 8};
    return sizes[kind];
}

static inline uint32_t element_count(const ens_field_desc *field) { return MAX(field->count, 1); }
static inline uint32_t field_size(const ens_field_desc *field) { return kind_size(field->kind) * element_count(field); }

/* Also takes TEXT_BYTES. */
const char *ens_kind_name(unsigned kind);

/* Gives all NaNs one bit pattern. */
void ens_canonicalise(ens_field_kind kind, void *element);

/* An element's bits: two elements are equal exactly when these are. */
uint64_t ens_element_bits(ens_field_kind kind, const void *element);

/* A number's value, and an integer that sorts as it does. NaN sorts last. */
double ens_number_value(ens_field_kind kind, const void *element);
uint64_t ens_number_rank(ens_field_kind kind, const void *element);

HOT_INLINE double number_value(ens_field_kind kind, const void *element) {
    int32_t number;
    if (UNLIKELY(kind != ENS_FIELD_INT32)) return ens_number_value(kind, element);
    memcpy(&number, element, sizeof number);
    return number;
}

static inline bool element_differs(const ens_field_desc *field, const char *a, const char *b, size_t position) {
    size_t at = field->offset + position * kind_size(field->kind);
    return ens_element_bits(field->kind, a + at) != ens_element_bits(field->kind, b + at);
}

/* The first element from `start` on in which a field of two values differs; its count of elements if there is none. */
uint32_t ens_first_difference(const ens_field_desc *field, const char *a, const char *b, uint32_t start);

/* The first of these fields in which two values differ, or NULL. */
const ens_field_desc *ens_differing_field(const Type *type, uint64_t fields, const void *a, const void *b);

/* Both values must be readable to the end of their last word, as those in columns and arenas are. */
HOT_INLINE bool words_differ(const uint64_t *mask, size_t words, const char *a, const char *b) {
    uint64_t difference = 0;
    for (size_t i = 0; i < words; i++) difference |= (load_word(a + i * 8) ^ load_word(b + i * 8)) & mask[i];
    return difference != 0;
}

HOT_INLINE bool fields_differ(const Type *type, const FieldSet *set, const char *a, const char *b) {
    if (LIKELY(set->bytes)) {
        if (!words_differ(set->bytes, (type->desc.size + 7) / 8, a, b)) return false;
        if (!(set->fields & type->floats)) return true;
    }
    return ens_differing_field(type, set->fields, a, b) != NULL;
}

/* If the text starts with the field's whole name, moves it past that. */
bool ens_starts_with_field(const char **text, const ens_field_desc *field);

/* Reads a list of field names into a mask. It takes "x, y", and the settings that ENS_VALUE quotes. */
ens_status ens_parse_fields(Reporter *reporter, const Type *type, const char *names, uint64_t *fields);

/* The one field with this name. It reports any other case, and returns NULL. */
const ens_field_desc *ens_parse_field(Reporter *reporter, const Type *type, const char *name);

void ens_copy_fields(const Type *type, uint64_t fields, void *to, const void *from);

/* Calls `visit` with the id of each text and list in a value. */
void ens_visit_values(const Type *type, const void *value, Pool *pool, void (*visit)(Pool *, uint64_t));

#endif
