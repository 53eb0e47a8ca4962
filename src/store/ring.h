/* Rings: the ordered members that an entity owns, such as its children or its timers. The links are fields of
 * components, so the journal undoes them like any others. */
#ifndef ENSUE_STORE_RING_H
#define ENSUE_STORE_RING_H

#include "store/journal.h"

typedef struct Ring {
    uint16_t heads;   /* the column of the owners' RingHeads */
    uint16_t members; /* the column that has the RingLinks */
    uint32_t offset;
} Ring;

#define CHILDREN ((Ring){CHILDREN_COLUMN, CHILD_COLUMN, offsetof(ens_child, next_)})

HOT_INLINE RingLinks *links_of(Store *store, Ring ring, uint32_t member) {
    return (RingLinks *)(void *)(cell_at(&store->columns[ring.members].values, member) + ring.offset);
}

HOT_INLINE RingHead *head_at(Store *store, Ring ring, uint32_t owner) {
    return (RingHead *)(void *)cell_at(&store->columns[ring.heads].values, owner);
}

HOT_INLINE RingHead head_of(Store *store, Ring ring, uint32_t owner) {
    return is_present(&store->columns[ring.heads], owner) ? *head_at(store, ring, owner) : (RingHead){0};
}

/* Moves on to the next member: for (RingHead at = head_of(...); at.count; step_ring(..., &at)) uses at.first. */
HOT_INLINE void step_ring(Store *store, Ring ring, RingHead *at) {
    if (--at->count) at->first = links_of(store, ring, at->first)->next;
}

/* Both are atomic. A `before` of 0 puts the member last. Removing one that is in no ring does nothing. */
bool ens_ring_insert(Store *store, Ring ring, uint32_t owner, uint32_t member, uint32_t before);
bool ens_ring_remove(Store *store, Ring ring, uint32_t owner, uint32_t member);

/* Stores the ids of up to `capacity` members in `out`, an array of handles, and returns how many there are. */
uint32_t ens_ring_list(Store *store, Ring ring, ens_entity owner, void *out, uint32_t capacity);

/* Moves a live child under a live parent, with no checks. A parent of NOWHERE frees it. Call it in a step. */
bool ens_move_child(Store *store, uint32_t child, uint32_t parent, uint32_t before);

#endif
