/* A projection: a world of its own that has only what one viewer sees, kept up to date beat by beat.
 *
 * A viewer's cues are that world's changes, so they cannot hold anything that was never put in it. Its handles are its
 * own, and are issued in an order that depends only on what is seen. */
#ifndef ENSUE_VIEW_PROJECTION_H
#define ENSUE_VIEW_PROJECTION_H

#include "view/deltas.h"

enum {
    ASK = 1,        /* its sight may have changed */
    COPY = 2,       /* so may its components or attachments */
    REORDER = 4,    /* so may its children */
    SHUFFLED = 8,   /* in this beat */
    ANONYMOUS = 16, /* it has been shuffled since it was last fully seen, so no field may lead to it */
    REFERS = 32,    /* a field of its own that is seen names an entity */
    RENEWED = 64,   /* by a jump or load: to keep its handle would say which entity it was before */
    DUE = ASK | COPY | REORDER | SHUFFLED | RENEWED
};

/* What is known of the entity in one of the real world's slots. */
typedef struct Seen {
    ens_entity handle; /* none unless it is seen */
    ens_entity former; /* its handle until it went out of sight in this beat, or died in this action */
    uint32_t generation;
    uint8_t sight, former_sight, flags;
} Seen;

/* The viewer's open choice, or the world's. */
typedef struct SeenChoice {
    uint64_t real_ticket;
    ens_entity player; /* in the projection */
} SeenChoice;

typedef struct Projection {
    ens_world *real, *world;
    ens_entity viewer;
    Array(Seen) seen;
    Numbers due, departed; /* real slots */
    uint32_t dead;         /* how many of the departed died in earlier beats */
    Numbers real_slots;    /* by the projection's own */
    Words real_orders;     /* of its attachments, by slot */
    SeenChoice choices[2];

    /* The mark of each step that shuffled, with each real entity. Steps up to `known_after` came before the projection.
     */
    Pairs shuffles;
    uint64_t known_after;

    /* Each event that was seen in a step that a jump could still pass, or in this hold: the step's mark, with its
     * position there times four, plus the sight. */
    Pairs sightings;
    ens_sight event_sight; /* of the beat that was last masked */
    ens_sight held_sight;  /* that the beat at hand had when it happened, if it was held; else nothing */

    /* What the predicate has read besides the entity that it was asked about. A change there makes it ask about all. */
    Table wide_reads;
    uint32_t asking;
    bool asks_all, has_jumped;

    /* For each real slot, a chain of those whose fields have named it. A key is the first above a link of that chain,
     * or above NOWHERE for its start. The value is the next link, plus 2. Past the limit, all are worked out afresh. */
    Table referrers;
    uint32_t referrer_limit;

    Pairs sorted;
    Words value, items;
} Projection;

/* Everything is due in it. On failure it reports to the world, and returns NULL. Later failures may be in either world.
 */
Projection *ens_create_projection(ens_world *real, ens_entity viewer);
void ens_destroy_projection(Projection *projection);

/* Call it before an action's edits. */
void ens_note_action(Projection *projection, bool is_cancel);

/* Going past a shuffle, either way, counts as one. It passes the steps after the mark `after`, up to `last`. */
void ens_note_jump(Projection *projection, uint64_t after, uint64_t last);

void ens_note_edit(Projection *projection, const Edit *edit, bool is_jump);
void ens_note_shuffled(Projection *projection, uint32_t slot);
void ens_note_all(Projection *projection);

/* Catches up with the real world. If there is a beat, this adds the changes to `deltas`, and fills in `seen`: its
 * payload, which is NULL if it is hidden, is good until the next call. */
void ens_project(Projection *projection, Deltas *deltas, const ens_beat *beat, ens_beat *seen);

/* Call it as an action ends. */
void ens_forget_departed(Projection *projection);

ens_entity ens_project_entity(const Projection *projection, ens_entity real);
ens_entity ens_unproject_entity(const Projection *projection, ens_entity seen);
ens_choice ens_unproject_choice(const Projection *projection, ens_choice seen);

/* For the projection's own files. */

#define ANY_COLUMN UINT16_MAX

static inline const Memory *memory_of(const Projection *projection) { return &projection->world->store.memory; }
static inline Seen *seen_at(const Projection *projection, uint32_t slot) { return &projection->seen.items[slot]; }

/* Makes the array long enough for a position. New items are zero. */
#define cover(projection, array, position)                                                                     \
    ((position) < (array)->count ||                                                                            \
     (array_reserve(memory_of(projection), array, (position) + 1 - (array)->count) &&                          \
      (memset((array)->items + (array)->count, 0, ((position) + 1 - (array)->count) * sizeof *(array)->items), \
       (array)->count = (position) + 1)))

static inline bool push(const Projection *projection, Numbers *numbers, uint32_t number) {
    uint32_t *last = array_push(memory_of(projection), numbers);
    if (last) *last = number;
    return last != NULL;
}

static inline void make_due(Projection *projection, uint32_t slot, uint8_t flags) {
    if (!cover(projection, &projection->seen, slot)) return;
    if ((seen_at(projection, slot)->flags & DUE) || push(projection, &projection->due, slot))
        seen_at(projection, slot)->flags |= flags;
}

void ens_note_referrer(Projection *projection, uint32_t named, uint32_t referrer);
void ens_make_referrers_due(Projection *projection, uint32_t named);

/* Chains keep those that no longer name their entity, so this starts them afresh once they have doubled. */
void ens_renew_referrers(Projection *projection);

/* A predicate's answer that is no ens_sight shows nothing. */
static inline ens_sight valid_sight(ens_sight sight) {
    return sight == ENS_SEES_ALL || sight == ENS_SEES_PUBLIC ? sight : ENS_SEES_NOTHING;
}

/* What is known of the entity, or NULL. */
static inline Seen *find_seen(const Projection *projection, uint64_t id) {
    return slot_of(id) < projection->seen.count && id >> 32 && seen_at(projection, slot_of(id))->generation == id >> 32
               ? seen_at(projection, slot_of(id))
               : NULL;
}

/* A hash of what is seen of an entity's components, but for the handles in them. */
uint64_t ens_hash_appearance(Projection *projection, uint32_t slot);

/* While the views are held the projection is behind, so this asks the predicates afresh. */
ens_sight ens_ask_about_event(Projection *projection, const ens_beat *beat, bool has_happened);

void ens_note_sighting(Projection *projection, Pair place, ens_sight sight);
ens_sight ens_find_sighting(const Projection *projection, Pair place);
uint64_t ens_hash_public_event(const Projection *projection, const ens_beat *beat);

void ens_copy_components(Projection *projection, uint32_t slot);
void ens_copy_choices(Projection *projection);
void ens_mask_beat(Projection *projection, const ens_beat *beat, ens_beat *seen);

#endif
