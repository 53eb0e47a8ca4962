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

/* The rules that are running for one event, round or system. Frames nest through ens_resolve and the like. */
typedef struct Frame {
    ens_call call;
    ens_entity owner;   /* the entity for rules that name none */
    ens_status verdict; /* ENS_REFUSED, ENS_CANCELLED or ENS_ENDED once a rule has said so */
    const Rule *decider;
    const ens_contribution **contributions; /* where the next one goes, if they are wanted */
    struct Frame *outer;
    const Rule *outer_rule;
    const char *outer_lock;
    bool amended; /* a check wrote in a way that the changes already read do not show */
    char reason[200];
} Frame;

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
    ens_changes *pure_changes;
    Arena explanations;
    uint32_t explaining;
    Schedule schedule;
    uint32_t phase_seen[PHASES];

    size_t largest_flush;
    uint32_t suspect_count;
    const char *suspects[MAX_SUSPECTS];

    ens_world_desc settings;
    uint32_t naming_chain;
    size_t naming_bytes;
};

/* The one lock under which a rule may still emit. */
extern const char ens_pure_lock[];

static inline ens_world *engine_of(const ens_world *world) { return (ens_world *)world; }
static inline ens_status failure_of(const ens_world *world) { return world->store.reporter.failure; }
static inline bool is_host(const ens_world *world) { return !world->rule && !world->store.journal.lock; }

#define FAIL(world, ...) REPORT(&(world)->store, __VA_ARGS__)

/* action.c */

/* Reports a call that only the host may make. */
COLD ens_status ens_refuse_non_host(ens_world *world, const char *call);

/* Reacts to the host's writes, if there are any. */
ens_status ens_flush_slowly(ens_world *world);

static inline ens_status flush_writes(ens_world *world) {
    const Store *store = &world->store;
    return store->journal.written || store->journal.lending || store->reporter.failure ? ens_flush_slowly(world)
                                                                                       : ENS_OK;
}

/* For the host, after a flush that succeeded. If opening succeeds, closing must follow: it runs all that waits, keeps
 * the result or undoes it, and returns the failure. */
bool ens_open_action(ens_world *world);
ens_status ens_close_action(ens_world *world, bool keep);

/* Flushes, and opens an action unless that fails or the game is over. */
static inline ens_status open_input(ens_world *world) {
    ens_status status = flush_writes(world);
    if (UNLIKELY(status)) return status;
    if (UNLIKELY(world->clock->ended)) return FAIL(world, ENS_ENDED, "the game is over");
    return ens_open_action(world) ? ENS_OK : failure_of(world);
}

/* Fails the action if a rule has returned with a transaction open. */
COLD void ens_close_rule_savepoints(ens_world *world);

void ens_free_action_buffers(ens_world *world);

/* beats.c */

void ens_check_limits(ens_world *world);
COLD void ens_too_nested(ens_world *world);
void ens_note_suspect(ens_world *world, const char *rule);

/* An action cannot take more than the whole world has allocated, which spares most of them the sum. */
HOT_INLINE void check_limits(ens_world *world) {
    if (UNLIKELY(world->chain >= world->naming_chain || world->store.allocated >= world->naming_bytes))
        ens_check_limits(world);
}

/* Makes a beat the current one. Only watchers in phases need to know which beat made each write. */
HOT_INLINE void resume_beat(ens_world *world, int32_t beat) {
    world->beat = beat;
    if (world->phased)
        push_pair(&world->store.memory, &world->spans, world->store.journal.records.count, (uint64_t)beat);
}

/* Makes a new beat the current one, and returns it until the next is begun; or NULL. */
HOT_INLINE ens_beat *begin_beat(ens_world *world, ens_beat_kind kind, int32_t cause, const char *rule) {
    if (!array_reserve(&world->store.memory, &world->beats, 1)) return NULL;
    resume_beat(world, (int32_t)world->beats.count);
    ens_beat *beat = &world->beats.items[world->beats.count++];
    *beat = (ens_beat){.kind = kind, .cause = cause, .first_effect = -1, .rule = rule};
    return beat;
}

/* The host's writes began at this journal position, before their beat did. */
bool ens_begin_writes_beat(ens_world *world, uint32_t first_write);

/* The beat that last wrote what changed. It needs world->writes listed. */
int32_t ens_last_writer(const ens_world *world, const Change *change);

/* Frees the texts and lists that neither the state nor the latest beats hold. */
void ens_collect_unheld(ens_world *world);

/* A payload that lives as long as the action's beats, or NULL. NULL copies as zero. */
HOT_INLINE void *keep_payload(ens_world *world, const Type *event, const void *payload) {
    if (!event->desc.size) return &world->no_fields;
    void *copy = arena_take(&world->store.memory, &world->payloads, event->desc.size);
    if (LIKELY(copy) && copy != payload) copy_bytes(copy, payload ? payload : event->defaults, event->desc.size);
    return copy;
}

/* calls.c */

HOT_INLINE void enter_frame(ens_world *world, Frame *frame, ens_type type) {
    /* In halves, because gcc clears a larger block with a string instruction that is slow to start. */
    memset(&frame->call, 0, offsetof(ens_call, entities));
    memset(&frame->call.entities, 0, sizeof(ens_call) - offsetof(ens_call, entities));
    frame->call.world = world;
    frame->call.type = type;
    frame->owner = ENS_NONE;
    frame->verdict = ENS_OK;
    frame->contributions = NULL;
    frame->outer = world->frame;
    frame->outer_rule = world->rule;
    frame->outer_lock = world->store.journal.lock;
    world->frame = frame;
}

HOT_INLINE void leave_frame(ens_world *world, const Frame *frame) {
    world->frame = frame->outer;
    world->rule = frame->outer_rule;
    world->store.reporter.rule = frame->outer_rule ? frame->outer_rule->name : NULL;
    world->store.journal.lock = frame->outer_lock;
}

HOT_INLINE bool is_stopped(const ens_world *world, const Frame *frame) { return frame->verdict | failure_of(world); }

HOT_INLINE void enter_rule(ens_world *world, Frame *frame, const Rule *rule) {
    world->rule = rule;
    world->store.reporter.rule = rule->name;
    frame->call.user = rule->user;
}

/* These take a rule that has been entered. A pure one's calls go between the first two. */
void ens_begin_pure(ens_world *world, Frame *frame);
void ens_end_pure(ens_world *world, Frame *frame);
bool ens_passes_test(ens_world *world, Frame *frame);
void ens_call_watchfully(ens_world *world, Frame *frame, ens_rule_fn *callback);
void ens_call_slowly(ens_world *world, Frame *frame);

HOT_INLINE void call_back(ens_world *world, Frame *frame, ens_rule_fn *callback) {
    if (LIKELY(!world->watchful)) {
        callback(&frame->call);
    } else {
        ens_call_watchfully(world, frame, callback);
    }
}

/* Runs a rule for one entity, if its test passes. */
HOT_INLINE void call_rule(ens_world *world, Frame *frame, const Rule *rule, ens_entity entity) {
    enter_rule(world, frame, rule);
    frame->call.entity = entity;
    if (LIKELY(rule->plain && !world->watchful)) {
        rule->run(&frame->call);
    } else {
        ens_call_slowly(world, frame);
    }
}

/* Runs a rule for each entity that matches its aspect, or once if it has none. */
void ens_call_for_each(ens_world *world, Frame *frame, const Rule *rule);

/* events.c */

/* The event's type, if the payload is good for it. Otherwise it reports why not, sets `status`, and returns NULL. */
COLD const Type *ens_vet_event(ens_world *world, ens_type handle, const void *payload, ens_status *status);

HOT_INLINE const Type *need_event(ens_world *world, ens_type handle, const void *payload, ens_status *status) {
    const Type *type = type_by_key(world->store.book, handle.key);
    return LIKELY(type && is_event(type) && !type->vetted) ? type : ens_vet_event(world, handle, payload, status);
}

/* Steps 1 to 4, as the current beat, which gets the event and its outcome. Returns that outcome. */
ens_status ens_dispatch(ens_world *world, const Type *event, void *payload, ens_timer timer);

/* A system's run, as a beat. */
void ens_run_system(ens_world *world, const Rule *system, int32_t cause);

/* resolve.c */

/* Steps 5 to 7 for the current beat. */
void ens_finish_beat(ens_world *world);

/* Resolves all that waits, until nothing does or the action has failed. */
void ens_drain(ens_world *world);

static inline void drain(ens_world *world) {
    const Queue *queue = &world->queue;
    if (queue->waiting.count || queue->due.count || queue->systems_left || world->phased) ens_drain(world);
}

/* queue.c */

/* Puts an entry last in a phase, or ahead of all. Returns its number, or 0 on failure. */
enum { AHEAD = PHASES };
uint32_t ens_enqueue(ens_world *world, Waiting waiting, uint32_t phase);

static inline void clear_queue(Queue *queue) {
    queue->waiting.count = queue->due.count = 0;
    queue->phases = 0;
    queue->first_ahead = queue->last_ahead = queue->ending = queue->next_due = queue->systems_left = 0;
}

/* timers.c */

bool ens_init_timers(ens_world *world);

/* Fires a timer as a beat, unless it is no longer due. With `may_wait`, one whose event has a phase queues instead. */
void ens_fire_timer(ens_world *world, uint32_t slot, bool may_wait);

void ens_fire_next_due(ens_world *world);

/* attachments.c */

#define ATTACHED ((Ring){ATTACHED_COLUMN, ATTACHMENT_COLUMN, offsetof(Attachment, of_subject)})

void ens_init_attachments(Store *store);

HOT_INLINE Attachment *attachment_at(Store *store, uint32_t slot) {
    return (Attachment *)(void *)store->columns[ATTACHMENT_COLUMN].values.blocks[slot / 64] + slot % 64;
}

/* Sorts a rule's call among all others: by rank, and then by its entity's slot, or by its attachment. */
static inline uint64_t turn_key(const Rule *rule, uint64_t within_rank) {
    return (uint64_t)rule->rank << 48 | within_rank;
}
static inline uint64_t attached_turn_key(const Rule *rule, const Attachment *attachment) {
    return turn_key(rule, attachment->order * ENS_MAX_BUNDLE + rule->place);
}

HOT_INLINE void set_attachment(Store *store, ens_call *call, uint32_t slot) {
    call->holder = entity_at(store, attachment_at(store, slot)->holder);
    call->attachment.id = id_at(&store->spaces[ATTACHMENTS], slot);
}

HOT_INLINE void clear_attachment(ens_call *call) { call->holder.id = call->attachment.id = 0; }

HOT_INLINE Clock *write_clock(ens_world *world) {
    Store *store = &world->store;
    Column *column = &store->columns[CLOCK_COLUMN];
    bool recorded = column->head.touched[0] && store->journal.open && !store->journal.forced;
    return recorded || ens_touch_slowly(store, column, 0, (const char *)world->clock) ? world->clock : NULL;
}

#endif
