/* The state that the library keeps for itself. It is all components, so the journal covers it with no special case. */
#ifndef ENSUE_SCHEMA_BUILTIN_H
#define ENSUE_SCHEMA_BUILTIN_H

#include "ensue/entities.h"

/* Each space has slots and handles of its own, so timers and attachments leave no gaps between entities. Slot 0 is the
 * world among entities, and unused elsewhere. An event's column holds the payloads of timers. */
typedef enum SpaceId { ENTITIES, TIMERS, ATTACHMENTS, SPACE_COUNT } SpaceId;

/* Type numbers, which are also column numbers. The first three say which slots of each space are in use. */
enum {
    ENTITY_COLUMN,
    TIMER_COLUMN,
    ATTACHMENT_COLUMN,
    CHILD_COLUMN,
    CHILDREN_COLUMN,
    OWNED_TIMERS_COLUMN,
    ATTACHED_COLUMN,
    HELD_COLUMN,
    CHOICE_COLUMN,
    TIMER_LINKS_COLUMN,
    CLOCK_COLUMN,
    SEED_COLUMN,
    PAUSE_COLUMN,
    PARCEL_COLUMN, /* always empty: it is there for its type */
    BUILTIN_COUNT
};

/* An entity has one of these for each ring of which it owns one or more members. */
typedef struct RingHead {
    uint32_t first, count;
} RingHead;

/* Slots. Both are 0 outside a ring. */
typedef struct RingLinks {
    uint32_t next, previous;
} RingLinks;

/* Its links among its owner's timers are a column apart, so that a firing reads one cache line. */
typedef struct Timer {
    int64_t due, period;
    uint64_t order; /* among the timers due together */
    uint32_t owner;
    uint16_t event; /* its column, or 0 for an ens_every */
    uint16_t rule;  /* the label of the ens_every, or 0 */
} Timer;

typedef struct Attachment {
    uint64_t order;
    uint32_t bundle;
    uint32_t subject, holder;
    RingLinks of_subject, of_holder; /* it joins the holder's ring only if that is another entity */
} Attachment;

/* What dispatch needs of an attachment. */
typedef struct Tie {
    uint64_t order;
    ens_attachment attachment;
    uint32_t holder, bundle;
} Tie;

/* A subject's ring of attachments. It fills one cache line, with a copy of the first ties, which spares dispatch a
 * miss. The copy is in no field, so it is neither hashed nor saved. */
typedef struct Attached {
    RingHead ring;
    Tie first, second;
    uint64_t padding;
} Attached;

typedef struct Clock {
    int64_t tick;
    uint64_t timers_ordered, attachments_ordered;
    bool ended;
} Clock;

/* A player's open choice. */
typedef struct Choice {
    ens_list options; /* parcels */
    uint16_t rule;
    bool cancellable;
    uint64_t ticket, origin; /* in no field, like a parcel's origin */
} Choice;

/* What is left of an action that waits for choices. Each list is of parcels. */
typedef struct Pause {
    ens_list queue;
    ens_list backlog; /* what the journal would have told the rest of the action */
    ens_list cancel;  /* the components that the action changed, as they were; empty if it cannot be cancelled */
    bool paused;
} Pause;

/* Saves hold these numbers. */
typedef enum ParcelRole {
    PARCEL_OPTION = 1,
    PARCEL_AHEAD,   /* an event from ens_emit_next */
    PARCEL_EVENT,   /* an event in its phase */
    PARCEL_DUE,     /* a timer that this tick has yet to fire */
    PARCEL_TIMER,   /* one that waits for its event's phase */
    PARCEL_SYSTEM,  /* a system that this tick has yet to run */
    PARCEL_UNSEEN,  /* a component as the watchers of a phase last saw it */
    PARCEL_REMOVED, /* the last value of one that has been removed */
    PARCEL_GHOST,   /* a destroyed entity, timer or attachment, or a component that it had */
    PARCEL_BEFORE   /* a component as it was before the action */
} ParcelRole;

/* An item of the one kind of list whose items differ in type. Its value follows it, padded to a whole word. */
typedef struct Parcel {
    uint8_t role;
    bool has_value;
    uint16_t type, rule, phase;
    uint32_t slot, generation;
    uint64_t origin; /* the beat that caused it, counted from 1 over the world's life, or 0. It is in no field. */
} Parcel;

#endif
