/* Defining types, and finding them again. */
#include "schema/schema.h"

static ens_status refuse_field(Reporter *reporter, ens_status status, const ens_type_desc *type,
                               const ens_field_desc *field, const char *problem) {
    return ens_report(reporter, status, "%s.%s %s", type->name, field->name, problem);
}

/* Type and field names appear in lists such as "x, y" and "Unit.speed", so they leave out what separates those. */
static ens_status check_identifier(Reporter *reporter, const char *what, const char *name) {
    ens_status status = ens_check_name(reporter, what, name);
    if (status || !strpbrk(name, " .=[")) return status;
    return ens_report(reporter, ENS_ERROR_INVALID, "the %s name \"%s\" has a space, '.', '=' or '['", what, name);
}

static ens_status check_enum(Reporter *reporter, const ens_type_desc *type, const ens_field_desc *field) {
    const ens_enum_desc *enumeration = field->enumeration;
    if (!enumeration || !enumeration->values || !enumeration->count) {
        return refuse_field(reporter, ENS_ERROR_INVALID, type, field, "is an enum with no values");
    }
    ens_status status = check_identifier(reporter, "enum", enumeration->name);
    for (uint32_t i = 0; !status && i < enumeration->count; i++) {
        status = check_identifier(reporter, "enum value", enumeration->values[i]);
        for (uint32_t j = 0; !status && j < i; j++) {
            if (strcmp(enumeration->values[i], enumeration->values[j]) != 0) continue;
            status = ens_report(reporter, ENS_ERROR_DUPLICATE, "enum %s has two values named %s", enumeration->name,
                                enumeration->values[i]);
        }
    }
    return status;
}

static bool has_enum(const ens_field_desc *field) { return item_kind_of(field) == ENS_FIELD_ENUM; }

static ens_status check_field(Reporter *reporter, const ens_type_desc *type, const ens_field_desc *field) {
    ens_status status = check_identifier(reporter, "field", field->name);
    if (status) return status;
    if (!is_item_kind(item_kind_of(field))) {
        return refuse_field(reporter, ENS_ERROR_WRONG_TYPE, type, field, "has no valid kind, or kind of item");
    }
    if (field->count > ENS_MAX_SIZE / kind_size(field->kind)) {
        return refuse_field(reporter, ENS_ERROR_LIMIT, type, field, "is larger than ENS_MAX_SIZE");
    }
    if (type->kind == ENS_TYPE_EVENT && field->initial) {
        return refuse_field(reporter, ENS_ERROR_INVALID, type, field,
                            "has a default, but an event's fields start at zero");
    }
    if (type->size && (field->offset > type->size || field_size(field) > type->size - field->offset)) {
        return refuse_field(reporter, ENS_ERROR_INVALID, type, field, "lies outside its type");
    }
    for (const ens_field_desc *other = type->fields; other < field; other++) {
        if (strcmp(other->name, field->name) == 0)
            return refuse_field(reporter, ENS_ERROR_DUPLICATE, type, field, "is declared twice");
        if (type->size && other->offset < field->offset + field_size(field) &&
            field->offset < other->offset + field_size(other)) {
            return refuse_field(reporter, ENS_ERROR_INVALID, type, field, "overlaps an earlier field");
        }
    }
    return has_enum(field) ? check_enum(reporter, type, field) : ENS_OK;
}

ens_status ens_check_type_count(ens_rulebook *book, const char *name) {
    if (book->types.count <= BUILTIN_COUNT + ENS_MAX_TYPES) return ENS_OK;
    return ens_report(&book->reporter, ENS_ERROR_LIMIT, "%s is one more than ENS_MAX_TYPES", name);
}

static ens_status check_type(ens_rulebook *book, const ens_type_desc *desc) {
    Reporter *reporter = &book->reporter;
    ens_status status = ens_may_define_name(book, "type", desc ? desc->name : NULL, &book->type_names);
    if (status || !desc || (status = check_identifier(reporter, "type", desc->name))) return status;
    if (strlen(desc->name) > ENS_MAX_TYPE_NAME) {
        return ens_report(reporter, ENS_ERROR_LIMIT, "the name %s is longer than ENS_MAX_TYPE_NAME", desc->name);
    }
    if (book->types.count >= BUILTIN_COUNT && strncmp(desc->name, "ens_", 4) == 0) {
        return ens_report(reporter, ENS_ERROR_DUPLICATE,
                          "the name %s starts with ens_, which is for the library's types", desc->name);
    }
    if (desc->field_count > ENS_MAX_FIELDS) {
        return ens_report(reporter, ENS_ERROR_LIMIT, "%s has more than ENS_MAX_FIELDS fields", desc->name);
    }
    if ((unsigned)desc->kind > ENS_TYPE_EVENT || (desc->field_count && !desc->fields)) {
        return ens_report(reporter, ENS_ERROR_INVALID, "%s has no valid kind, or its fields are NULL", desc->name);
    }
    if (desc->kind == ENS_TYPE_SINGLETON && !desc->field_count) {
        return ens_report(reporter, ENS_ERROR_INVALID, "the singleton %s needs a field", desc->name);
    }
    for (uint32_t i = 0; !status && i < desc->field_count; i++) status = check_field(reporter, desc, &desc->fields[i]);
    return status ? status : ens_check_type_count(book, desc->name);
}

/* Sets the offsets, and returns the size. Sixty-four fields of the largest size cannot overflow it. */
static uint32_t lay_out(ens_field_desc *fields, uint32_t count) {
    size_t size = 0, alignment = 1;
    for (uint32_t i = 0; i < count; i++) {
        size_t unit = kind_size(fields[i].kind);
        fields[i].offset = (uint32_t)round_up(size, unit);
        size = fields[i].offset + field_size(&fields[i]);
        alignment = MAX(alignment, unit);
    }
    return (uint32_t)round_up(size, alignment);
}

static const ens_enum_desc *keep_enum(ens_rulebook *book, const ens_enum_desc *given) {
    const char **values = ens_keep(book, NULL, given->count * sizeof *values);
    for (uint32_t i = 0; values && i < given->count; i++) {
        values[i] = keep_name(book, given->values[i]);
        if (!values[i]) return NULL;
    }
    ens_enum_desc kept = {values ? keep_name(book, given->name) : NULL, values, given->count};
    return kept.name ? ens_keep(book, &kept, sizeof kept) : NULL;
}

static bool keep_field(ens_rulebook *book, Type *type, ens_field_desc *field, char *defaults) {
    uint32_t size = kind_size(field->kind);
    for (size_t i = 0; field->initial && i < element_count(field); i++) {
        memcpy(defaults + field->offset + i * size, field->initial, size);
    }
    field->initial = defaults + field->offset;

    uint64_t bit = bit_of((uint32_t)(field - type->desc.fields));
    if (is_float(field->kind)) type->floats |= bit;
    if (field->kind == ENS_FIELD_TEXT || field->kind == ENS_FIELD_LIST) type->values |= bit;
    if (field->kind == ENS_FIELD_ENUM || field->kind == ENS_FIELD_PREFAB) type->vetted |= bit;
    type->vetted |= type->values;
    type->has_arrays |= field->count > 0;
    type->is_misaligned |= field->offset % size != 0;

    field->name = keep_name(book, field->name);
    field->enumeration = field->name && has_enum(field) ? keep_enum(book, field->enumeration) : NULL;
    return field->name && (field->enumeration || !has_enum(field));
}

bool ens_make_field_set(ens_rulebook *book, const Type *type, uint64_t fields, FieldSet *set) {
    *set = (FieldSet){.fields = fields};
    if (is_large(type)) return true;
    uint64_t *bytes = ens_keep(book, NULL, type->desc.size);
    while (bytes && fields) {
        const ens_field_desc *field = &type->desc.fields[take_bit(&fields)];
        memset((char *)bytes + field->offset, 0xFF, field_size(field));
    }
    set->bytes = bytes;
    return bytes != NULL;
}

/* Copies a good description into the rulebook, without listing it. */
static ens_status build_type(ens_rulebook *book, const ens_type_desc *desc, Type **built) {
    Type *type = ens_keep(book, NULL, sizeof *type);
    ens_field_desc *fields = type ? ens_keep(book, desc->fields, desc->field_count * sizeof *fields) : NULL;
    const char *name = fields ? keep_name(book, desc->name) : NULL;
    if (!name) return ENS_ERROR_MEMORY;
    uint32_t size = desc->size && desc->field_count ? desc->size : lay_out(fields, desc->field_count);
    if (size > ENS_MAX_SIZE)
        return ens_report(&book->reporter, ENS_ERROR_LIMIT, "%s is larger than ENS_MAX_SIZE", name);
    type->desc = (ens_type_desc){name, desc->kind, fields, desc->field_count, size};
    type->handle.name = name;
    type->number = (uint16_t)book->types.count;

    char *defaults = ens_keep(book, NULL, size);
    bool kept = defaults != NULL;
    for (uint32_t i = 0; kept && i < desc->field_count; i++) kept = keep_field(book, type, &fields[i], defaults);
    type->defaults = defaults;
    uint64_t all = desc->field_count ? UINT64_MAX >> (64 - desc->field_count) : 0;
    if (!kept || !ens_make_field_set(book, type, all, &type->all) || !array_reserve(&book->memory, &book->types, 1)) {
        return ENS_ERROR_MEMORY;
    }
    *built = type;
    return ens_vet_fields(&(Vetter){book, &book->constants, &book->reporter}, type, all, defaults);
}

static void list_type(ens_rulebook *book, Type *type, SpaceId space) {
    type->space = (uint8_t)space;
    book->types.items[book->types.count++] = type;
}

Type *ens_add_hidden_type(ens_rulebook *book, SpaceId space, const ens_type_desc *desc) {
    Type *type = NULL;
    if (build_type(book, desc, &type) || !type) return NULL;
    type->sealed = true;
    list_type(book, type, space);
    return type;
}

static void place_key(ens_rulebook *book, const Type *type) {
    uint32_t at = (uint32_t)(type->handle.key >> 32), mask = book->types_by_key.count - 1;
    while (book->types_by_key.items[at & mask]) at++;
    book->types_by_key.items[at & mask] = type;
}

static bool reserve_key(ens_rulebook *book) {
    if (book->type_names.count < book->types_by_key.count / 4) return true;
    uint32_t more = MAX(book->types_by_key.count, 32);
    if (!array_reserve(&book->memory, &book->types_by_key, more)) return false;
    book->types_by_key.count += more;
    memset(book->types_by_key.items, 0, book->types_by_key.count * sizeof(Type *));
    for (uint32_t i = 0; i < book->types.count; i++) {
        if (book->types.items[i]->handle.key) place_key(book, book->types.items[i]);
    }
    return true;
}

ens_status ens_define_declared_(ens_rulebook *book, const ens_type_desc *desc) {
    Type *type = NULL;
    ens_status status = check_type(book, desc);
    if (status || (status = build_type(book, desc, &type))) return status;
    if (!reserve_key(book) || !ens_names_reserve(&book->memory, &book->type_names) ||
        !array_reserve(&book->memory, &book->user_types, 1)) {
        return ENS_ERROR_MEMORY;
    }
    char padded[ENS_MAX_TYPE_NAME + 1] = {0};
    memcpy(padded, desc->name, strlen(desc->name) + 1);
    type->handle.key = ens_make_type_(padded, type->desc.size).key;
    const Type *twin = type_by_key(book, type->handle.key);
    if (twin) {
        return ens_report(&book->reporter, ENS_ERROR_DUPLICATE, "%s and %s have the same key: rename one", desc->name,
                          twin->desc.name);
    }
    list_type(book, type, is_event(type) ? TIMERS : ENTITIES);
    place_key(book, type);
    ens_names_add(&book->type_names, type->desc.name, type);
    book->user_types.items[book->user_types.count++] = type;
    return ENS_OK;
}

ens_type ens_define_type(ens_rulebook *book, const ens_type_desc *desc) {
    return ens_define_declared_(book, desc) ? (ens_type){0, "(a type that failed to be defined)"}
                                            : ens_type_named(book, desc->name);
}

ens_type ens_type_named(const ens_rulebook *book, const char *name) {
    const Type *type = names_find(&book->type_names, name);
    return type ? type->handle : (ens_type){0, shown(name)};
}

ens_type ens_type_at(const ens_rulebook *book, uint32_t position) {
    return position < book->user_types.count ? book->user_types.items[position]->handle : (ens_type){0};
}

const ens_type_desc *ens_describe(const ens_rulebook *book, ens_type handle) {
    const Type *type = type_by_key(book, handle.key);
    return type ? &type->desc : NULL;
}

const char *ens_enum_name_raw(const ens_enum_desc *enumeration, int32_t value) {
    return enumeration && (uint32_t)value < enumeration->count ? enumeration->values[value] : NULL;
}

ens_status ens_type_problem(const ens_rulebook *book, ens_type handle) {
    bool known = type_by_key(book, handle.key) || names_find(&book->type_names, handle.name);
    return known ? ENS_ERROR_WRONG_TYPE : ENS_ERROR_UNKNOWN_NAME;
}

const Type *ens_need_type(const ens_rulebook *book, Reporter *reporter, ens_type handle) {
    const Type *type = type_by_key(book, handle.key);
    if (type) return type;
    const Type *namesake = names_find(&book->type_names, handle.name);
    if (namesake) {
        ens_report(reporter, ENS_ERROR_WRONG_TYPE, "%s has %zu bytes here, but %u in the rulebook", handle.name,
                   ENS_SIZE_OF_(handle), (unsigned)namesake->desc.size);
    } else if (handle.name) {
        ens_report(reporter, ENS_ERROR_UNKNOWN_NAME, "the type %s is not defined in the rulebook", handle.name);
    } else {
        ens_report(reporter, ENS_ERROR_UNKNOWN_NAME, "a type is needed, but none was given");
    }
    return NULL;
}

const Type *ens_need_event(const ens_rulebook *book, Reporter *reporter, ens_type handle) {
    const Type *type = ens_need_type(book, reporter, handle);
    if (!type || is_event(type)) return type;
    ens_report(reporter, ENS_ERROR_WRONG_TYPE, "%s is a component, where an event is needed", type->desc.name);
    return NULL;
}

const Type *ens_need_component(const ens_rulebook *book, Reporter *reporter, ens_type handle) {
    const Type *type = ens_need_type(book, reporter, handle);
    if (!type || !is_event(type)) return type;
    ens_report(reporter, ENS_ERROR_WRONG_TYPE, "%s is an event, where a component is needed", type->desc.name);
    return NULL;
}
