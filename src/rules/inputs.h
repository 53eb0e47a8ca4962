/* Inputs: what the host does to start things off. Outside a transaction, each is one action. */
#ifndef ENSUE_RULES_INPUTS_H
#define ENSUE_RULES_INPUTS_H

#include "rules/action.h"

/* Recordings hold these numbers. */
typedef enum InputKind {
    INPUT_WRITES = 1,
    INPUT_EVENT,
    INPUT_TICK,
    INPUT_SYSTEM,
    INPUT_ANSWER,
    INPUT_CANCEL
} InputKind;

struct Input {
    InputKind kind;
    const Type *event; /* also of an answer */
    const void *payload;
    const Rule *system;
    int64_t tick;
    uint32_t player, option;
    Stretch writes; /* their records */
    bool admitted;  /* the checks and ens_every rules have already had their turn at those */
};

/* For the host, after a flush that succeeded: the input as an action. It returns as ens_emit does. */
ens_status ens_perform(ens_world *world, const Input *input);

/* Flushes, and sees whether the world takes inputs. */
ens_status ens_await_input(ens_world *world);

/* For the host: flushes, and then sends an event as an input. */
ens_status ens_take_input(ens_world *world, const Type *event, const void *payload);

/* One action of ens_advance: the next tick at which anything is due, or `limit` if that is sooner. */
ens_status ens_run_next_tick(ens_world *world, int64_t limit);

/* Resolves an input, or the host's writes, in the open action. Returns ENS_REFUSED if the action is not to be kept. */
ens_status ens_resolve_input(ens_world *world, const Input *input);

/* The two halves of that for writes made outside any action, which stand even if the second half fails. The first
 * returns the error for any that it had to put back, and if `is_observed` tells the observer what is left of them. */
ens_status ens_admit_writes(ens_world *world, bool is_observed);
void ens_react_to_writes(ens_world *world);

void ens_observe_writes(ens_world *world, bool admitted);

#endif
