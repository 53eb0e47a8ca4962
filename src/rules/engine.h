/* A world: the store, and what it takes to resolve an action on it. Nothing here outside the store is game state. */
#ifndef ENSUE_RULES_ENGINE_H
#define ENSUE_RULES_ENGINE_H

#include "base/table.h"
#include "ensue/actions.h"
#include "ensue/clock.h"
#include "rules/schedule.h"
#include "store/journal.h"
#include "store/swaps.h"

enum { PHASES = ENS_MAX_PHASES + 1, MAX_SUSPECTS = 12 };

/* An event in the queue, or a timer whose event waits for its phase. With neither, it was withdrawn. */
typedef struct Waiting {
    const Type *event;
    void *payload;
    const char *rule;
    int32_t cause; /* below -1, it is in an earlier action: -2 is the beat before the first */
    uint32_t chain;
    uint32_t next; /* these count from 1, so that 0 is none */
    uint32_t timer;
} Waiting;

typedef struct Queue {
    Array(Waiting) waiting; /* all that were queued since it was last empty */
    uint64_t phases;        /* a bit for each that has any */
    uint32_t first_ahead;   /* from ens_emit_next */
    uint32_t last_ahead;    /* the latest of the current beat */
    uint32_t ending;        /* the one that is the ending's event */
    uint32_t next_due;      /* the tick's timers and systems that have yet to run */
    uint32_t systems_left;
    Pairs due;
    uint32_t first[PHASES], last[PHASES];
} Queue;

/* Where a transaction, or an action itself, goes back to. */
typedef struct Savepoint {
    Mark journal;
    ArenaMark payloads;
    uint32_t beats, spans, waiting, inputs;
    const Rule *rule; /* that opened it, or NULL for the host */
    uint32_t nesting;
    bool had_failed, had_halted, was_haunted;
    bool is_preview;
    uint64_t rolls_before; /* the world's, outside a preview */
} Savepoint;

typedef struct Frame Frame;
typedef struct Input Input;

/* How the layer above follows a world, once it has any need to. */
typedef struct Observer {
    /* Around each input or flush, inside its action. */
    void (*begin_input)(ens_world *world, const Input *input);
    void (*end_input)(ens_world *world, ens_status outcome);

    /* The outermost action may be about to commit. This gets the memory for that, or fails the action. */
    void (*prepare)(ens_world *world);

    /* It is over, and the journal has all of it that stands. */
    void (*commit)(ens_world *world);
} Observer;

/* Likewise for the views. The first four come from history, with the changes done. */
typedef struct Follower {
    void (*committed)(ens_world *world, Place first, Place end);
    void (*edited)(ens_world *world, const Edit *edit);           /* by a jump that is under way */
    void (*jumped)(ens_world *world, uint32_t from, uint32_t to); /* between steps */
    void (*replaced)(ens_world *world);

    void (*announce)(ens_world *world); /* an action with beats, while what it destroyed can be read */
    void (*rest)(ens_world *world);     /* after any of those, or an abort. It can send inputs. */
    ens_status (*evaluate)(ens_world *world, const Type *event, void *payload, ens_evaluation *report);
} Follower;

/* An input as a recording has it. It is kept here so that a savepoint can take it back. */
typedef struct NotedInput {
    const void *bytes;
    size_t size;
    Stretch writes; /* the records that those bytes cover */
} NotedInput;

struct ens_world {
    Store store;
    const Rule *rule; /* that is running; NULL for the host */
    Frame *frame;
    Clock *clock;
    Pause *pause;
    const Observer *observer; /* or NULL */
    const Follower *follower; /* likewise */
    int32_t beat;
    uint32_t chain; /* links from the action's start to here */
    uint32_t nesting;
    uint32_t watchful;   /* while this is not 0, even plain rules take the slow path */
    uint32_t seen;       /* the journal position up to which checks and watchers have read */
    uint64_t phased;     /* a bit for each named phase that has watchers or endings */
    uint64_t untested;   /* the phases whose endings have not been tested since the last beat */
    bool checks_changes; /* there are checks, or fields to vet */
    bool traced;         /* each beat gets its hooks' contributions, and each rule's writes a span */
    bool has_spans;      /* it is traced or phased */
    bool blaming;        /* the changes at hand come from several beats, so each notice must find its own */
    bool linked;         /* the last action's beats have their tree of causes */
    char no_fields;      /* the payload of every event that has none */
    bool halted;
    bool naming; /* a limit is near, so the rules that write or emit are noted as suspects */

    Array(Savepoint) savepoints;
    uint32_t rule_savepoints;
    uint32_t transactions, previews; /* the host's; a preview is both */
    uint32_t unopened;               /* transactions that there was no memory to open */
    Array(ens_beat) beats;
    Arena payloads;
    ens_action last_action;
    Queue queue;
    Pairs turns;            /* a stack of the attached rules that are yet to run */
    Pairs notices;          /* a round's watchers, in order */
    Pairs attached_notices; /* for those that are attached: the change and the attachment */
    Pairs spans;            /* a journal position, and what ran from there: a rule's label above a beat */
    Pairs writes;           /* from ens_journal_list_writes, while `blaming` */
    Table lent;             /* while traced: the write_key of what rules had borrowed when they nested another */
    Entities batch;
    Words input;
    Array(NotedInput) inputs;
    ens_changes *pure_changes, *no_changes;
    Arena explanations;
    uint32_t explaining;
    Schedule schedule;
    uint16_t *likely_writes; /* by event number, and at 0 for ens_every: the column that its rules last wrote */
    uint32_t phase_seen[PHASES];

    /* For choices. */
    uint64_t beats_before; /* that have ever committed */
    uint64_t tickets;
    ens_list backlog;        /* of the pause that this input has resumed */
    uint64_t backlog_phases; /* those whose watchers have yet to read it */
    bool haunted;            /* this action has the backlog's ghosts */
    Array(Record) unseen;
    Pairs earlier_writes; /* for each of those that is from the backlog: its write_key, and its cause */
    Words parcels;
    Swaps swaps;

    struct History *history; /* the layer above's, or NULL */
    struct Views *views;     /* likewise */
    uint32_t keeps_values;   /* while this is not 0, no text or list is freed */
    bool is_advancing;
    uint32_t viewers;
    Pairs shuffled;        /* if there are any of those: a journal position, and a child that was shuffled before it */
    uint64_t rolls_before; /* for ens_rolled */
    bool admitted;         /* the writes being replayed have been through the checks */

    size_t largest_flush;
    uint32_t suspect_count;
    const char *suspects[MAX_SUSPECTS];

    ens_world_desc settings;
    uint32_t naming_chain;
    size_t naming_bytes;
};

static inline ens_world *engine_of(const ens_world *world) { return (ens_world *)world; }
static inline ens_status failure_of(const ens_world *world) { return world->store.reporter.failure; }
static inline bool is_host(const ens_world *world) { return !world->rule && !world->store.journal.lock; }

static inline bool is_waiting(const ens_world *world) { return world->store.columns[CHOICE_COLUMN].head.count != 0; }
static inline Savepoint *innermost(const ens_world *world) {
    return &world->savepoints.items[world->savepoints.count - 1];
}

static inline void rest_views(ens_world *world) {
    if (UNLIKELY(world->follower)) world->follower->rest(world);
}

#define FAIL(world, ...) REPORT(&(world)->store, __VA_ARGS__)

HOT_INLINE Clock *write_clock(ens_world *world) {
    Store *store = &world->store;
    Column *column = &store->columns[CLOCK_COLUMN];
    bool recorded = column->head.touched[0] && store->journal.open && !store->journal.forced;
    return recorded || ens_touch_slowly(store, column, 0, (const char *)world->clock) ? world->clock : NULL;
}

#endif
