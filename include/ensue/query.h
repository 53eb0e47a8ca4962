/* Queries: the entities that match an aspect, hold an indexed value, or are the children of one entity.
 *
 *     for (ens_query q = ens_select(world, ENS_WITH(Health)); ens_next(&q);) heal(q.entity);
 *
 * A query is a value. Step it with just one of ens_next, ens_next_run and ens_next_page. A copy made before the first
 * step can be stepped afresh. Once stepped, it must stay where it is. It is safe to leave a loop early. A query that
 * fails to start matches nothing.
 *
 * Entity order is the order of slots, which depends on the world's state alone. */
#ifndef ENSUE_QUERY_H
#define ENSUE_QUERY_H

#include "ensue/private/query.h"
#include "ensue/rulebook.h"

ENS_BEGIN_

typedef struct ens_query_desc {
    const char *aspect;
    ens_types with, any, without;

    /* A number, bool or enum, as "Type.field", to sort by. Ties keep their order, and those that lack it come last. */
    const char *order_by;
    bool descending;
} ens_query_desc;

typedef struct ens_query {
    ens_entity entity;    /* after ens_next */
    int32_t count;        /* after ens_next_run or ens_next_page: how many entities match there */
    const uint16_t *rows; /* after ens_next_page: where those are in the page's arrays */
    ens_query_state_ state_;
} ens_query;

/* The entities that match, in entity order. With no aspect, that is all of them. */
#define ens_select(...) ENS_ALONE_OR_MORE_(ENS_SELECT_, __VA_ARGS__)(__VA_ARGS__)
ENS_API ens_query ens_select_raw(const ens_world *world, const ens_query_desc *desc);

/* Those whose fields hold these values: ens_lookup(world, (Position, .x = 3, .y = 4), ENS_WITH(Monster)). An index
 * must have exactly the fields that are named. It sees every write so far. It costs the size of the answer, plus a
 * look at each component of that type that the running rule, or the host since its last flush, has borrowed with
 * ens_edit. A pointer that a rule hands on to a later one is looked at again when the beat ends. */
#define ens_lookup(world, ...) ENS_ALONE_OR_MORE_(ENS_LOOKUP_, __VA_ARGS__)(world, __VA_ARGS__)
ENS_API ens_query ens_lookup_raw(const ens_world *world, const ens_value *key, const ens_query_desc *desc);

/* A parent's children, in their order: ens_children(world, bag, ENS_WITH(Potion)). A dead parent has none. */
#define ens_children(world, ...) ENS_ALONE_OR_MORE_(ENS_CHILDREN_, __VA_ARGS__)(world, __VA_ARGS__)
ENS_API ens_query ens_children_raw(const ens_world *world, ens_entity parent, const ens_query_desc *desc);

/* Steps to the next entity. Anything goes inside the loop: it visits those that matched at the first step, and
 * skips any that no longer match when their turn comes. */
ENS_API bool ens_next(ens_query *query);

/* How many entities match, and the first of them or none. */
ENS_API uint32_t ens_count(ens_query query);
ENS_API ens_entity ens_first(ens_query query);

/* Steps to the next run: `count` neighbours that all match, whose components are plain arrays. Adding, removing and
 * destroying are safe inside the loop, and show from the next run. The arrays are the components
 * themselves, so leave alone the element of one that has gone: a spawn may have its slot. It takes an unsorted
 * ens_select.
 *
 *     Position *p = ens_run_edit(&q, Position);
 *     const Velocity *v = ens_run_get(&q, Velocity);
 *     for (int i = 0; i < q.count; i++) p[i].x += v[i].x; */
ENS_API bool ens_next_run(ens_query *query);

/* As ens_next_run, but it steps to a whole page, gaps included, which is faster when the matches are scattered. Touch
 * only the elements at q.rows[0] to q.rows[q.count - 1]. */
ENS_API bool ens_next_page(ens_query *query);

/* The array of a type in the query's `with`. On failure, scratch. A writable one is good until the next step, or until
 * an ens_edit pointer would expire if that is sooner. */
#define ens_run_get(query, Type)  ((const Type *)ens_run_get_(query, ENS_TYPE(Type)))
#define ens_run_edit(query, Type) ((Type *)ens_run_edit_(query, ENS_TYPE(Type)))
ENS_API const void *ens_run_get_raw(ens_query *query, ens_type type);
ENS_API void *ens_run_edit_raw(ens_query *query, ens_type type);

/* The entity at this index of the run's or page's arrays. */
ENS_API ens_entity ens_run_entity(const ens_query *query, int32_t index);

/* Ends a query early, and gives back its buffer at once. Otherwise the world keeps that for the next query at the same
 * address, which suffices for a local variable. */
ENS_API void ens_end_query(ens_query *query);

ENS_END_

#include "ensue/private/runs.h"

#endif
