/* A world: the store, and what it takes to resolve an action on it. Nothing here outside the store is game state. */
#ifndef ENSUE_RULES_ENGINE_H
#define ENSUE_RULES_ENGINE_H

#include "ensue/actions.h"
#include "ensue/clock.h"
#include "rules/schedule.h"
#include "store/journal.h"

enum { PHASES = ENS_MAX_PHASES + 1, MAX_SUSPECTS = 12 };

/* An event in the queue, or a timer whose event waits for its phase. With neither, it was withdrawn. */
typedef struct Waiting {
    const Type *event;
    void *payload;
    const char *rule;
    int32_t cause;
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
    uint32_t beats, spans, waiting;
    const Rule *rule; /* that opened it, or NULL for the host */
    uint32_t nesting;
    bool had_failed, had_halted;
} Savepoint;

typedef struct Frame Frame;

struct ens_world {
    Store store;
    const Rule *rule; /* that is running; NULL for the host */
    Frame *frame;
    Clock *clock;
    int32_t beat;
    uint32_t chain; /* links from the action's start to here */
    uint32_t nesting;
    uint32_t watchful;   /* while this is not 0, even plain rules take the slow path */
    uint32_t seen;       /* the journal position up to which checks and watchers have read */
    uint64_t phased;     /* a bit for each named phase that has watchers or endings */
    uint64_t untested;   /* the phases whose endings have not been tested since the last beat */
    bool checks_changes; /* there are checks, or fields to vet */
    bool tracing;        /* the changes at hand come from several beats, so each notice must find its own */
    bool linked;         /* the last action's beats have their tree of causes */
    char no_fields;      /* the payload of every event that has none */
    bool halted;
    bool naming; /* a limit is near, so the rules that write or emit are noted as suspects */

    Array(Savepoint) savepoints;
    uint32_t rule_savepoints;
    uint32_t unopened; /* transactions that there was no memory to open */
    Array(ens_beat) beats;
    Arena payloads;
    ens_action last_action;
    Queue queue;
    Pairs turns;            /* a stack of the attached rules that are yet to run */
    Pairs notices;          /* a round's watchers, in order */
    Pairs attached_notices; /* for those that are attached: the change and the attachment */
    Pairs spans;            /* a journal position, and the beat that ran from there */
    Pairs writes;           /* from ens_journal_list_writes, while `tracing` */
    Entities batch;
    Array(uint64_t) input;
    ens_changes *pure_changes, *no_changes;
    Arena explanations;
    uint32_t explaining;
    Schedule schedule;
    uint16_t *likely_writes; /* by event number, and at 0 for ens_every: the column that its rules last wrote */
    uint32_t phase_seen[PHASES];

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

#define FAIL(world, ...) REPORT(&(world)->store, __VA_ARGS__)

HOT_INLINE Clock *write_clock(ens_world *world) {
    Store *store = &world->store;
    Column *column = &store->columns[CLOCK_COLUMN];
    bool recorded = column->head.touched[0] && store->journal.open && !store->journal.forced;
    return recorded || ens_touch_slowly(store, column, 0, (const char *)world->clock) ? world->clock : NULL;
}

#endif
