/* Types: components, tags, singletons and events. Declare them with a macro, or describe them at run time. */
#ifndef ENSUE_TYPES_H
#define ENSUE_TYPES_H

#include "ensue/base.h"

ENS_BEGIN_

/* Each of these declares a struct, its fields and their defaults. Put them at file scope, in a header if several
 * files use them, and hand them to ens_define.
 *
 *     ENS_ENUM(Team, RED, BLUE);
 *     ENS_COMPONENT(Unit, (Team, team), (int32_t, hp, 10), ENS_LIST(ens_entity, foes));
 *
 * A field is (TYPE, name) or (TYPE, name, default), or one of the three forms below. TYPE is bool, char, int,
 * unsigned, int8_t to uint64_t, float, double, an ENS_ENUM, ens_entity, ens_prefab, ens_timer, ens_attachment or
 * ens_text. Events have no defaults: what an emitter omits is zero. */
#define ENS_COMPONENT(...) ENS_DECLARE_(ENS_TYPE_COMPONENT, __VA_ARGS__)
#define ENS_SINGLETON(...) ENS_DECLARE_(ENS_TYPE_SINGLETON, __VA_ARGS__)
#define ENS_EVENT(...)     ENS_DECLARE_(ENS_TYPE_EVENT, __VA_ARGS__)
#define ENS_TAG(Name)      ENS_DECLARE_(ENS_TYPE_COMPONENT, Name)

/* An enum whose values count from 0. A field of this type refuses any other value, unless the host writes it through a
 * pointer while nothing reads that type's changes. */
#define ENS_ENUM(Name, ...) ENS_DECLARE_ENUM_(Name, __VA_ARGS__)

/* A fixed array of `count` zeroed elements. */
#define ENS_ARRAY(Type, name, count) (ENS_ARRAY_, Type, name, count)

/* An ens_list whose items are of this type. */
#define ENS_LIST(Type, name) (ENS_LIST_, Type, name, 0)

/* Any field, marked as one that rules watch: ENS_WATCHED((int32_t, hp, 10)). See `require_watched`. */
#define ENS_WATCHED(field) (ENS_WATCHED_, field, 0, 0, 0)

/* The name of an enum's value, or NULL if it has none. */
#define ens_enum_name(Enum, value) ens_enum_name_raw(ENS_FIELD_TYPE_(Enum).enumeration, (int32_t)(value))

/* Names a type. Its key comes from its name and size, so it is the same in every file and rulebook. */
typedef struct ens_type {
    uint64_t key; /* 0 for none */
    const char *name;
} ens_type;

/* The ens_type of a declared type. Optimisers fold it to a constant. */
#define ENS_TYPE(Type) ens_type_of_##Type##_()

/* Some or all of the fields of one type. Macros write it in parentheses: (Health, .hp = 5), or just (Health). */
typedef struct ens_value {
    ens_type type;
    const void *data;   /* a whole struct of the type, or NULL to give no field */
    const char *fields; /* the fields of `data` that are given, as "hp, max", or NULL for all. An array is one field. */
} ens_value;

#define ENS_VALUE(...) ENS_ALONE_OR_MORE_(ENS_VALUE_, __VA_ARGS__)(__VA_ARGS__)

typedef enum ens_field_kind {
    ENS_FIELD_BOOL = 1,
    ENS_FIELD_INT8,
    ENS_FIELD_INT16,
    ENS_FIELD_INT32,
    ENS_FIELD_INT64,
    ENS_FIELD_UINT8,
    ENS_FIELD_UINT16,
    ENS_FIELD_UINT32,
    ENS_FIELD_UINT64,
    ENS_FIELD_FLOAT,
    ENS_FIELD_DOUBLE,
    ENS_FIELD_ENUM, /* stored as int32_t */
    ENS_FIELD_ENTITY,
    ENS_FIELD_PREFAB,
    ENS_FIELD_TIMER,
    ENS_FIELD_ATTACHMENT,
    ENS_FIELD_TEXT,
    ENS_FIELD_LIST
} ens_field_kind;

typedef struct ens_enum_desc {
    const char *name;
    const char *const *values; /* the names of 0, 1, 2 and so on */
    uint32_t count;
} ens_enum_desc;

typedef struct ens_field_desc {
    const char *name;
    ens_field_kind kind;
    ens_field_kind item_kind;         /* for a list: any kind but a list */
    const ens_enum_desc *enumeration; /* for an enum, or a list of them */
    uint32_t count;                   /* elements, for a fixed array */
    uint32_t offset;
    const void *initial; /* the default of each element, or NULL for zero */
    bool watched;
} ens_field_desc;

typedef enum ens_type_kind {
    ENS_TYPE_COMPONENT, /* with no fields, a tag */
    ENS_TYPE_SINGLETON, /* ENS_WORLD always has it, and no other entity can */
    ENS_TYPE_EVENT
} ens_type_kind;

typedef struct ens_type_desc {
    const char *name;
    ens_type_kind kind;
    const ens_field_desc *fields;
    uint32_t field_count;
    uint32_t size; /* 0 ignores the offsets, and lays the fields out in order, each aligned to its size */
} ens_type_desc;

/* Defines declared types: ens_define(book, Health, Poison, Damage). Returns the first error, if any. */
#define ens_define(book, ...) ENS_DEFINE_(book, __VA_ARGS__)

/* Defines a type from its description. Returns none on failure. The name in the result lives with the rulebook. */
ENS_API ens_type ens_define_type(ens_rulebook *book, const ens_type_desc *desc);

/* The type with this name. If there is none the key is 0, and the result borrows the name for the error that any use of
 * it gives. */
ENS_API ens_type ens_type_named(const ens_rulebook *book, const char *name);

/* The types that were defined, in that order. Past the last it returns none. */
ENS_API ens_type ens_type_at(const ens_rulebook *book, uint32_t position);

/* The description of a type with its size, offsets and defaults filled in, or NULL. It lives with the rulebook. */
ENS_API const ens_type_desc *ens_describe(const ens_rulebook *book, ens_type type);

ENS_API const char *ens_enum_name_raw(const ens_enum_desc *enumeration, int32_t value);

ENS_END_

#include "ensue/private/declare.h"

#endif
