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

/* Names for the numbers that a field holds, since those numbers mean nothing outside one rulebook. */
typedef struct Labels {
    const char *const *names; /* "" for none */
    const uint64_t *hashes;   /* of the names; 0 for none */
    uint32_t count;
    uint8_t table;
} Labels;

/* Saves hold these numbers. All but the types and enums start with none. */
enum { NO_LABELS, TYPE_LABELS, PREFAB_LABELS, RULE_LABELS, BUNDLE_LABELS, PHASE_LABELS, ENUM_LABELS };

/* What hashes and saves need of a field. */
typedef struct FieldForm {
    uint64_t salt;
    const Labels *labels; /* NULL if it holds plain numbers or handles */
} FieldForm;

typedef struct Type {
    ens_type handle;
    ens_type_desc desc;
    const char *defaults;
    FieldSet all;
    uint64_t floats; /* these are masks of fields */
    uint64_t values; /* texts and lists */
    uint64_t vetted; /* enums, prefabs, texts and lists, which a caller can get wrong */
    uint64_t public_fields;
    uint16_t number;
    uint8_t space;
    uint8_t phase; /* of an event; 0 is before all named phases */
    bool has_arrays;
    bool scanned;
    bool is_public;
    bool sealed;        /* only the library writes it */
    bool is_cache;      /* it follows from other state, so it is neither hashed nor saved */
    bool is_misaligned; /* some element could straddle two cache lines */

    /* Filled in by freezing. */
    bool is_packed; /* a save's row is its very bytes, unless it has a NaN */
    uint64_t salt;
    const FieldForm *forms;
    const struct Plan *plan; /* which rules concern it */
} Type;

static inline bool is_large(const Type *type) { return type->desc.size > ENS_LARGE_SIZE; }
static inline bool is_event(const Type *type) { return type->desc.kind == ENS_TYPE_EVENT; }
static inline bool is_singleton(const Type *type) { return type->desc.kind == ENS_TYPE_SINGLETON; }

static inline bool is_item_kind(ens_field_kind kind) { return kind >= ENS_FIELD_BOOL && kind < ENS_FIELD_LIST; }
static inline bool is_number(const ens_field_desc *field) { return field->kind <= ENS_FIELD_ENUM && !field->count; }

static inline uint32_t kind_size(ens_field_kind kind) {
    static const uint8_t sizes[] = {1, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 4, 8, 4, 8, 8, 8, 8, 1};
    return sizes[kind];
}

static inline uint32_t element_count(const ens_field_desc *field) { return MAX(field->count, 1); }
static inline uint32_t field_size(const ens_field_desc *field) { return kind_size(field->kind) * element_count(field); }

/* The kind of a field's elements, or of its list's items. */
static inline ens_field_kind item_kind_of(const ens_field_desc *field) {
    return field->kind == ENS_FIELD_LIST ? field->item_kind : field->kind;
}

static inline const FieldForm *form_of(const Type *type, const ens_field_desc *field) {
    return &type->forms[field - type->desc.fields];
}

/* The field's elements that lie in some bytes of a value, which split none. It may be empty. */
static inline Stretch elements_within(const ens_field_desc *field, Stretch bytes) {
    uint32_t first = MAX(bytes.first, field->offset), end = MIN(bytes.end, field->offset + field_size(field));
    uint32_t shift = lowest_bit(kind_size(field->kind));
    return first < end ? (Stretch){(first - field->offset) >> shift, (end - field->offset) >> shift} : (Stretch){0};
}

static inline Stretch all_bytes(const Type *type) { return (Stretch){0, type->desc.size}; }

static inline bool is_signed(ens_field_kind kind) {
    return (kind >= ENS_FIELD_INT8 && kind <= ENS_FIELD_INT64) || kind == ENS_FIELD_ENUM;
}
static inline bool is_float(ens_field_kind kind) { return kind == ENS_FIELD_FLOAT || kind == ENS_FIELD_DOUBLE; }
static inline uint64_t sign_bit(ens_field_kind kind) { return UINT64_C(1) << (kind_size(kind) * 8 - 1); }

/* An integer's bits, as those of the 64-bit integer with the same value. */
static inline uint64_t widened(ens_field_kind kind, uint64_t bits) {
    return is_signed(kind) ? (bits ^ sign_bit(kind)) - sign_bit(kind) : bits;
}

/* Also takes TEXT_BYTES and PARCELS. */
const char *ens_kind_name(unsigned kind);

/* Gives all NaNs one bit pattern. */
void ens_canonicalise(ens_field_kind kind, void *element);

/* An element's bits: two elements are equal exactly when these are. It tests bits and not values, so it holds under
 * -ffast-math. */
HOT_INLINE uint64_t element_bits(ens_field_kind kind, const void *element) {
    uint64_t bits = load_bits(element, kind_size(kind));
    if (kind == ENS_FIELD_FLOAT && (bits & INT32_MAX) > 0x7F800000) return 0x7FC00000;
    if (kind == ENS_FIELD_DOUBLE && (bits & INT64_MAX) > UINT64_C(0x7FF) << 52) return UINT64_C(0xFFF) << 51;
    return bits;
}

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
    return element_bits(field->kind, a + at) != element_bits(field->kind, b + at);
}

/* The first element from `start` on in which a field of two values differs; its count of elements if there is none. */
uint32_t ens_first_difference(const ens_field_desc *field, const char *a, const char *b, uint32_t start);

/* Whether some bytes of two values differ in any element. `a` and `b` are where those bytes start. */
bool ens_bytes_differ(const Type *type, const char *a, const char *b, Stretch bytes);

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

/* Calls `visit` with the address of each text and list id in some bytes of a value. `start` is where those begin. */
void ens_visit_ids(const Type *type, const void *start, Stretch bytes, IdVisitor *visit, void *context);

static inline void visit_value(const Type *type, const void *value, IdVisitor *visit, void *context) {
    if (type->values) ens_visit_ids(type, value, all_bytes(type), visit, context);
}

#endif
