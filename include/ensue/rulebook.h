/* The rulebook: types, aspects, prefabs, indexes, phases, dice and rules. Define a thing before what names it.
 *
 * The first world freezes the rulebook, and from then on any number of threads may share it. A definition that fails
 * changes nothing, but the first world cannot be created until ens_take_rulebook_error has acknowledged the failure. */
#ifndef ENSUE_RULEBOOK_H
#define ENSUE_RULEBOOK_H

#include "ensue/types.h"

ENS_BEGIN_

typedef struct ens_rulebook_desc {
    ens_allocator allocator; /* also the default for its worlds */
    ens_logger logger;       /* likewise */
    bool require_watched;    /* refuses a watcher on a field that is not declared ENS_WATCHED */
} ens_rulebook_desc;

/* `desc` may be NULL. Returns NULL when out of memory. */
ENS_API ens_rulebook *ens_create_rulebook(const ens_rulebook_desc *desc);

/* Gives up the caller's hold. The rulebook lives on until its last world is destroyed. NULL is harmless. */
ENS_API void ens_destroy_rulebook(ens_rulebook *book);

/* Returns the first error since the last call, with ENS_OK if there was none, and forgets it. */
ENS_API ens_error ens_take_rulebook_error(ens_rulebook *book);

/* Aspects. An entity matches if it has all of `with`, one or more of `any` (when given) and none of `without`. Rules
 * and queries take these three in place, a named `aspect`, or both, though only one of them may have an `any`. */

typedef struct ens_types {
    ens_type items[ENS_MAX_TERMS];
} ens_types;

#define ENS_WITH(...)    .with = ENS_TYPES_(__VA_ARGS__)
#define ENS_ANY(...)     .any = ENS_TYPES_(__VA_ARGS__)
#define ENS_WITHOUT(...) .without = ENS_TYPES_(__VA_ARGS__)

typedef struct ens_aspect_desc {
    const char *name;
    const char *aspect; /* another aspect, which this one narrows */
    ens_types with, any, without;
} ens_aspect_desc;

/* ens_define_aspect(book, "living", ENS_WITH(Health), ENS_WITHOUT(Dead)) */
#define ens_define_aspect(book, ...) \
    ENS_CALL_(ENS_DESC_LAST_, (ens_define_aspect_raw, book), ens_aspect_desc, .name = __VA_ARGS__)
ENS_API ens_status ens_define_aspect_raw(ens_rulebook *book, const ens_aspect_desc *desc);

/* Prefabs. A field's value comes from the spawn, else the prefab, else the one that it extends, else the type. */

typedef struct ens_prefab_desc {
    const char *name;
    const char *extends;  /* a prefab whose components and children this one starts from */
    const char *children; /* prefabs to spawn as its children, in order and after inherited ones: "sword, coin, coin" */
} ens_prefab_desc;

/* ens_define_prefab(book, ("orc", .extends = "monster"), (Health, .hp = 30), (Hostile)). Returns none on failure. */
#define ens_define_prefab(book, ...) ENS_ALONE_OR_MORE_(ENS_DEFINE_PREFAB_, __VA_ARGS__)(book, __VA_ARGS__)
ENS_API ens_prefab ens_define_prefab_raw(ens_rulebook *book, const ens_prefab_desc *desc, const ens_value *values,
                                         uint32_t count);

/* The prefab with this name, or none. */
ENS_API ens_prefab ens_prefab_named(const ens_rulebook *book, const char *name);

/* The prefab's name, or NULL. */
ENS_API const char *ens_prefab_name(const ens_rulebook *book, ens_prefab prefab);

/* Indexes fields of a component, alone or together, for ens_lookup: ens_index(book, Position, "x, y"). Arrays cannot
 * be indexed. */
#define ens_index(book, Type, fields) ens_index_raw(book, ENS_TYPE(Type), fields)
ENS_API ens_status ens_index_raw(ens_rulebook *book, ens_type type, const char *fields);

typedef enum ens_link_policy {
    ENS_LINK_CLEAR = 1, /* the field becomes none */
    ENS_LINK_DESTROY    /* the entity that has the field is destroyed too */
} ens_link_policy;

/* Says what happens to an entity field at the moment when its target is destroyed. A handle that is already dead when
 * it is written stays as it is. This also indexes the field, and each destruction costs an ens_lookup on it. */
#define ens_link(book, Type, field, policy) ens_link_raw(book, ENS_TYPE(Type), field, policy)
ENS_API ens_status ens_link_raw(ens_rulebook *book, ens_type type, const char *field, ens_link_policy policy);

/* Makes a type scanned: a pointer from ens_edit stays good for as long as its component lives. The price is a second
 * copy of each value, and a comparison of them all at each flush, after each beat and for each lookup by its fields.
 * So it does not suit many entities that each have a timer. */
#define ens_scan(book, Type) ens_scan_raw(book, ENS_TYPE(Type))
ENS_API ens_status ens_scan_raw(ens_rulebook *book, ens_type type);

/* Defines the next phase and puts events in it: ens_define_phase(book, "strike", Attack, Parry). Events in no phase
 * come before all phases. A phase needs no events: watchers, systems and endings can name it too. */
#define ens_define_phase(book, ...) ENS_ALONE_OR_MORE_(ENS_DEFINE_PHASE_, __VA_ARGS__)(book, __VA_ARGS__)
ENS_API ens_status ens_define_phase_raw(ens_rulebook *book, const char *name, const ens_type *events, uint32_t count);

/* Defines a stream of dice for ens_roll. Its rolls depend only on its name, the world's seed and its earlier rolls. */
ENS_API ens_status ens_define_dice(ens_rulebook *book, const char *name);

ENS_END_

#endif
