/* Actions: opening and closing one, and resolving what waits in it. */
#ifndef ENSUE_RULES_ACTION_H
#define ENSUE_RULES_ACTION_H

#include "rules/beats.h"
#include "rules/limits.h"

/* Reports a call that only the host may make. */
COLD ens_status ens_refuse_non_host(ens_world *world, const char *call);

/* Reacts to the host's writes, if there are any. */
ens_status ens_flush_slowly(ens_world *world);

static inline ens_status flush_writes(ens_world *world) {
    const Store *store = &world->store;
    return store->journal.written || store->journal.lending || store->reporter.failure ? ens_flush_slowly(world)
                                                                                       : ENS_OK;
}

/* For the host, after a flush that succeeded. If opening succeeds, closing must follow: it keeps the result or undoes
 * it, and returns the failure. What was written in between must have been gathered, and sets off no more rules. */
bool ens_open_action(ens_world *world);
ens_status ens_close_action(ens_world *world, bool keep);

/* Resolves an input that has just begun, lets `look` see the result, and puts everything back in silence. */
void ens_rehearse(ens_world *world, const Input *input, void (*look)(ens_world *world, ens_status outcome));

/* As ens_abort, for the innermost preview. */
ens_status ens_abort_preview(ens_world *world);

/* Between actions, once the state has changed by other means than one. It forgets any records in the journal. */
void ens_restart(ens_world *world);

/* Fails the action if a rule has returned with a transaction open. */
COLD void ens_close_rule_savepoints(ens_world *world);

void ens_free_action_buffers(ens_world *world);

/* Steps 5 to 7 for the current beat. */
void ens_finish_beat(ens_world *world);

/* Resolves all that waits, until nothing does, a choice is open or the action has failed. */
void ens_drain(ens_world *world);

static inline void drain(ens_world *world) {
    const Queue *queue = &world->queue;
    if (queue->waiting.count || queue->due.count || queue->systems_left || world->phased) ens_drain(world);
}

/* These put an entry last in a phase, or ahead of all. A payload of NULL is a failure that has been reported. */
enum { AHEAD = PHASES };
bool ens_enqueue_event(ens_world *world, const Type *event, void *payload, const Rule *sender, uint32_t phase);
void ens_enqueue_timer(ens_world *world, uint32_t slot, uint32_t phase);

static inline void clear_queue(Queue *queue) {
    queue->waiting.count = queue->due.count = 0;
    queue->phases = 0;
    queue->first_ahead = queue->last_ahead = queue->ending = queue->next_due = queue->systems_left = 0;
}

#endif
