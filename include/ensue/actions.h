/* Actions: an input, a tick, a flush or a transaction, and all that ensues. Each commits whole or not at all. */
#ifndef ENSUE_ACTIONS_H
#define ENSUE_ACTIONS_H

#include "ensue/types.h"
#include "ensue/world.h"

ENS_BEGIN_

/* The emit-only handle: it serves ens_emit and ens_emit_next, and nothing else. It lives as long as its world. */
typedef struct ens_emitter ens_emitter;
ENS_API ens_emitter *ens_emitter_of(ens_world *world);

/* Sends an event to a world or emitter: ens_emit(world, Damage, .target = orc, .amount = 3).
 *
 * From a rule, the event waits its turn in the queue, unless the action has already failed. From the host it is an
 * input: after a flush, it and all that ensues are resolved as one action. The result is then ENS_OK or ENS_CANCELLED,
 * which commit; ENS_REFUSED, with the guard's reason in ens_last_error; ENS_ENDED if the game was already over;
 * ENS_WAITING if a choice was already open; or an error. If the flush fails, its error is returned and the input is not
 * tried. */
#define ens_emit(target, ...) ens_emit_raw(ENS_EMITTER_(target), ENS_PAYLOAD_(__VA_ARGS__))
ENS_API ens_status ens_emit_raw(ens_emitter *emitter, ens_type event, const void *payload);

/* As ens_emit, for a payload that the caller already has. */
#define ens_emit_payload(target, Event, payload) \
    ens_emit_raw(ENS_EMITTER_(target), ENS_TYPE(Event), ENS_TYPED_(Event, payload))

/* As ens_emit, but it queues ahead of all that waits, whatever its phase. One beat's events keep their order. */
#define ens_emit_next(target, ...) ens_emit_next_raw(ENS_EMITTER_(target), ENS_PAYLOAD_(__VA_ARGS__))
ENS_API ens_status ens_emit_next_raw(ens_emitter *emitter, ens_type event, const void *payload);

/* In a rule that may write: runs the event's guards, hooks, reducers and after-hooks at once, as a beat of its own,
 * and leaves the result in the payload: ens_resolve(world, Damage, &damage). Checks and watchers wait for the end of
 * the caller's beat. Returns ENS_OK, ENS_REFUSED, ENS_CANCELLED or an error. */
#define ens_resolve(world, Event, ...) ens_resolve_raw(world, ENS_TYPE(Event), ENS_WRITABLE_(Event, __VA_ARGS__))
ENS_API ens_status ens_resolve_raw(ens_world *world, ens_type event, void *payload);

/* One hook that changed the payload, or cancelled the event. */
typedef struct ens_contribution {
    const struct ens_contribution *next;
    const char *rule;
    ens_entity entity, holder;
    const void *before, *after; /* the payload */
} ens_contribution;

/* What it points to is good until the next evaluation that asks for a report. */
typedef struct ens_evaluation {
    const ens_contribution *contributions; /* in order; NULL if there are none */
    const char *stopped_by;                /* the guard that refused, or the hook that cancelled */
    const char *reason;                    /* the guard's */
} ens_evaluation;

/* Runs only the event's guards and hooks on the payload, and changes nothing in the world. Anyone may call it, hooks
 * included. `report` may be NULL. Returns ENS_OK, ENS_REFUSED, ENS_CANCELLED or an error. */
#define ens_evaluate(world, Event, payload, report) \
    ens_evaluate_raw(world, ENS_TYPE(Event), ENS_WRITABLE_(Event, payload), report)
ENS_API ens_status ens_evaluate_raw(const ens_world *world, ens_type event, void *payload, ens_evaluation *report);

/* Runs a system now: from the host as an action, and from a rule as ens_resolve would an event. */
ENS_API ens_status ens_run(ens_world *world, const char *system);

/* Fails the open action with ENS_ERROR_RULE. The caller carries on to its end, and then everything is undone. */
ENS_API void ens_fail(const ens_world *world, const char *format, ...) ENS_PRINTF_(2, 3);

/* For the host: reacts to its writes since the last flush, as one action. A check that rejects one restores that
 * component, the rest go on, and the result is ENS_ERROR_REJECTED. If the reactions fail they are undone, and the
 * writes stand. Inside a transaction, either of those fails the transaction instead. */
ENS_API ens_status ens_flush(ens_world *world);

/* A transaction makes writes and reactions atomic together. ens_begin always opens one, even if it returns an error:
 * the commit then fails with that error.
 *
 * For the host, ens_begin and ens_commit both flush. A transaction that fails or is aborted is undone, and the one
 * around it goes on; inputs and ticks inside it are such inner transactions. The outermost commit ends the action.
 *
 * A rule must close what it opens. Its abort takes back its events, and its writes but for those through
 * pointers from before the begin, and its commit leaves the reactions
 * to the end of the beat. An error in a rule fails the action either way. */
ENS_API ens_status ens_begin(ens_world *world);
ENS_API ens_status ens_commit(ens_world *world);
ENS_API ens_status ens_abort(ens_world *world);

/* Whether an ending test has ended the game. */
ENS_API bool ens_ended(const ens_world *world);

typedef enum ens_beat_kind {
    ENS_BEAT_WRITES = 1, /* the host's writes */
    ENS_BEAT_INPUT,      /* an event from the host */
    ENS_BEAT_EVENT,      /* an event that a rule emitted or resolved */
    ENS_BEAT_TIMER,      /* a timer's event, or one run of an ens_every */
    ENS_BEAT_SYSTEM,     /* a system's run over all of its entities */
    ENS_BEAT_WATCHER,    /* one call of a watcher in a phase, caused by the beat that last wrote what it saw */
    ENS_BEAT_ENDING,     /* the ending's event */
    ENS_BEAT_ANSWER,     /* the option that a player chose */
    ENS_BEAT_CANCEL,     /* ens_cancel_choice */

    /* Only views see these. */
    ENS_BEAT_REWIND,    /* an undo, redo or rewind */
    ENS_BEAT_LOAD,      /* all of the state was replaced, so any handle may now name another entity */
    ENS_BEAT_SKIP,      /* a stage skipped what was waiting */
    ENS_BEAT_REVOKED,   /* its entity's spawn had committed and is undone, so that handle may be issued again */
    ENS_BEAT_CLOCK,     /* a stage's cue for ticks in which nothing ran */
    ENS_BEAT_NEWS,      /* an event from ens_tell */
    ENS_BEAT_RETRACTION /* an event that was delivered, and has not happened after all */
} ens_beat_kind;

typedef struct ens_beat {
    ens_beat_kind kind;
    ens_status outcome; /* ENS_OK, ENS_REFUSED if a guard skipped it, or ENS_CANCELLED */
    int32_t cause;      /* the position of an earlier beat, or -1 */

    /* The tree of causes, as positions or -1: the first beat that this one caused, and the next with the same cause. */
    int32_t first_effect, next_sibling;

    /* If it has waited for a choice, its cause committed this many beats before the first of this action. Else 0. */
    uint32_t earlier_cause;

    ens_type event;      /* none if it has no event */
    const void *payload; /* as its rules left it */
    const char *rule;    /* the rule that sent the event, or that the beat runs; or NULL */
    ens_entity entity;   /* the timer's owner, the watcher's entity, or the player */
    const char *reason;  /* the guard's reason, or the name of the hook that cancelled it */

    const ens_contribution *contributions; /* its hooks', while the world traces or records */
} ens_beat;

/* The beat's payload if its event is of this type, else NULL. */
#define ens_beat_event(beat, Event) \
    ((beat)->event.key == ENS_TYPE(Event).key ? (const Event *)(beat)->payload : (const Event *)NULL)

struct ens_action {
    int64_t tick;
    const ens_beat *beats; /* in the order in which they began */
    uint32_t count;
};

/* The latest action, good until the next one opens. It has no beats if it failed or was refused, while it is open,
 * or after an undo or load. A flush whose reactions failed has the one beat of its writes.
 * One call can run several actions: `on_commit` sees them all. */
ENS_API ens_action ens_last_action(const ens_world *world);

ENS_END_

#include "ensue/private/emit.h"

#endif
