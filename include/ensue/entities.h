/* Entities, their components and their children.
 *
 * Every write here is open to the host, and to rules that may write. One that fails changes nothing. No rule runs
 * during a write: reactions come when the beat ends or, for the host's writes, at the next flush. */
#ifndef ENSUE_ENTITIES_H
#define ENSUE_ENTITIES_H

#include "ensue/private/access.h"
#include "ensue/types.h"

ENS_BEGIN_

/* Creates an entity in the lowest free slot; a destroyed entity's is not free until the action ends. Returns none on
 * failure.
 *
 *     ens_spawn(world, (Health, .hp = 5), (Immune));
 *     ens_spawn_from(world, orc, (Position, .x = 3));
 *
 * In ens_spawn_raw, a prefab that is none means no prefab. ens_spawn_from refuses one, since it is a misspelt name. */
#define ens_spawn(...)             ENS_ALONE_OR_MORE_(ENS_SPAWN_, __VA_ARGS__)(__VA_ARGS__)
#define ens_spawn_from(world, ...) ENS_ALONE_OR_MORE_(ENS_SPAWN_FROM_, __VA_ARGS__)(world, __VA_ARGS__)
ENS_API ens_entity ens_spawn_raw(ens_world *world, ens_prefab prefab, const ens_value *values, uint32_t count);

/* Destroys an entity with its children, timers and attachments, and applies the links that point to it. One that is
 * none or already dead is harmless. Until the action ends, ens_get and ens_find_last still read what it had. */
ENS_API ens_status ens_destroy(ens_world *world, ens_entity entity);

ENS_API bool ens_alive(const ens_world *world, ens_entity entity);

/* Gives the entity a component, or replaces the one that it has. Fields not named take their defaults:
 * ens_add(world, orc, Poison, .loss = 3). */
#define ens_add(world, entity, ...) ens_add_(world, entity, ENS_ARRAY_OF_(ens_value, ENS_VALUE(__VA_ARGS__)))
ENS_API ens_status ens_add_raw(ens_world *world, ens_entity entity, const ens_value *value);

/* Removing what is absent, or from an entity that is dead, is harmless. */
#define ens_remove(world, entity, Type) ens_remove_(world, entity, ENS_TYPE(Type))
ENS_API ens_status ens_remove_raw(ens_world *world, ens_entity entity, ens_type type);

/* The component, or NULL if the entity is dead or lacks it. A component never moves, so the pointer can be read for
 * as long as the component lives. */
#define ens_find(world, entity, Type) ((const Type *)ens_find_(world, entity, ENS_TYPE(Type)))
#define ens_has(world, entity, Type)  (ens_find(world, entity, Type) != NULL)
ENS_API const void *ens_find_raw(const ens_world *world, ens_entity entity, ens_type type);

/* As ens_find, but it also finds what an entity had when the open action destroyed it. */
#define ens_find_last(world, entity, Type) ((const Type *)ens_find_last_raw(world, entity, ENS_TYPE(Type)))
ENS_API const void *ens_find_last_raw(const ens_world *world, ens_entity entity, ens_type type);

/* As ens_find_last, but never NULL: it reports the error, which fails the open action, and returns scratch. */
#define ens_get(world, entity, Type) ((const Type *)ens_get_(world, entity, ENS_TYPE(Type)))
ENS_API const void *ens_get_raw(const ens_world *world, ens_entity entity, ens_type type);

/* A pointer to write through; on failure, scratch. It is good until checks and watchers next have their turn: after
 * the beat's other rules or a round of watchers, and at the host's next flush, abort, undo or load.
 * Write through it after that only if the type is scanned. */
#define ens_edit(world, entity, Type) ((Type *)ens_edit_(world, entity, ENS_TYPE(Type)))
ENS_API void *ens_edit_raw(ens_world *world, ens_entity entity, ens_type type);

/* Writes one field or array element: ens_set(world, orc, Health, hp, 3), ens_set(world, level, Map, tiles[i], WALL).
 * It lends no pointer, so it is the cheap way to write an indexed field, or part of a large component. The function
 * takes any bytes that make up whole elements of one field. */
#define ens_set(world, entity, Type, field, value) \
    ens_set_(world, entity, ENS_TYPE(Type), ENS_FIELD_BYTES_(Type, field, value), #field)
ENS_API ens_status ens_set_raw(ens_world *world, ens_entity entity, ens_type type, size_t offset, size_t size,
                               const void *bytes);

/* The entity whose component holds this address, or none. A tag has no address of its own. */
ENS_API ens_entity ens_entity_of(const ens_world *world, const void *address);

/* Children are ordered, and die with their parent. ens_children queries them. */

/* Every child has this component. Rules can watch its `parent` and aspects can name it, but only the functions below
 * write it. It is always defined. */
ENS_COMPONENT(ens_child, (ens_entity, parent), (uint32_t, next_), (uint32_t, previous_));

/* Makes `child` a child of `parent`, ahead of its child `before`, or last if that is none. A parent that is none
 * frees the child. An entity cannot go under itself or a descendant. */
ENS_API ens_status ens_set_parent(ens_world *world, ens_entity child, ens_entity parent, ens_entity before);

/* These return none, or 0, for an entity that is dead or has no such relative. ens_parent is like ens_find_last. */
ENS_API ens_entity ens_parent(const ens_world *world, ens_entity child);
ENS_API uint32_t ens_child_count(const ens_world *world, ens_entity parent);

/* Position 0 is the first child, and -1 the last. It costs the distance from the nearer end. */
ENS_API ens_entity ens_child_at(const ens_world *world, ens_entity parent, int32_t position);

ENS_END_

#endif
