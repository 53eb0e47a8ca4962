/* Changesets: writes as a value, to build, inspect and apply whole. Building one changes no state. */
#ifndef ENSUE_CHANGES_H
#define ENSUE_CHANGES_H

#include "ensue/types.h"

ENS_BEGIN_

typedef struct ens_changes ens_changes;

/* A changeset reports errors to this world, and holds the texts and lists that it names there. It can outlive the
 * world, but can then only be destroyed. Returns NULL when out of memory. */
ENS_API ens_changes *ens_create_changes(const ens_world *world);
ENS_API void ens_destroy_changes(ens_changes *changes);

/* Empties it, and keeps its memory. */
ENS_API void ens_clear_changes(ens_changes *changes);

/* Each of these appends the write of the same name. After one has failed, the changeset refuses to be applied until
 * it is cleared, so that no part of it goes missing unseen. */

/* The prefab may be none. Returns a stand-in, which later changes can use as their entity or parent, or in an entity
 * field. Applying puts the real entity in its place. */
ENS_API ens_entity ens_changes_spawn(ens_changes *changes, ens_prefab prefab);
ENS_API ens_status ens_changes_destroy(ens_changes *changes, ens_entity entity);
ENS_API ens_status ens_changes_set_parent(ens_changes *changes, ens_entity child, ens_entity parent);

#define ens_changes_add(changes, entity, ...) \
    ens_changes_add_raw(changes, entity, ENS_ARRAY_OF_(ens_value, ENS_VALUE(__VA_ARGS__)))
ENS_API ens_status ens_changes_add_raw(ens_changes *changes, ens_entity entity, const ens_value *value);

#define ens_changes_remove(changes, entity, Type) ens_changes_remove_raw(changes, entity, ENS_TYPE(Type))
ENS_API ens_status ens_changes_remove_raw(ens_changes *changes, ens_entity entity, ens_type type);

#define ens_changes_set(changes, entity, Type, field, value) \
    ens_changes_set_(changes, entity, ENS_TYPE(Type), ENS_FIELD_BYTES_(Type, field, value), #field)
ENS_API ens_status ens_changes_set_raw(ens_changes *changes, ens_entity entity, ens_type type, size_t offset,
                                       size_t size, const void *bytes);
ENS_API ens_status ens_changes_set_(ens_changes *changes, ens_entity entity, ens_type type, size_t offset, size_t size,
                                    const void *bytes, const char *spelling);

typedef enum ens_change_kind {
    ENS_CHANGE_SPAWN = 1,
    ENS_CHANGE_DESTROY,
    ENS_CHANGE_SET_PARENT,
    ENS_CHANGE_ADD,
    ENS_CHANGE_REMOVE,
    ENS_CHANGE_SET
} ens_change_kind;

typedef struct ens_change {
    ens_change_kind kind;
    ens_prefab prefab; /* spawn */
    ens_entity entity;
    ens_entity parent;           /* set_parent */
    ens_type type;               /* add, remove, set */
    const ens_field_desc *field; /* set */
    uint32_t offset, size;       /* add, set: which bytes of the component are written */
    const void *bytes;
} ens_change;

/* The changes in order. The array is good until the changeset next changes. */
ENS_API const ens_change *ens_changes_list(const ens_changes *changes);
ENS_API uint32_t ens_changes_count(const ens_changes *changes);

/* Makes all of the writes, in order, or none: in an action, by failing it. The world is the changeset's own or another
 * with the same rulebook, and the caller must be free to use both. */
ENS_API ens_status ens_apply(ens_world *world, const ens_changes *changes);

ENS_END_

#endif
