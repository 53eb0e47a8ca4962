/* Choices: a rule asks a player to pick among events, and the action waits for the answer.
 *
 * After any beat that leaves a choice open, the action commits, and all that was still to come waits in the world.
 * Inputs and ticks are refused with ENS_WAITING until no choice is open. */
#ifndef ENSUE_CHOICES_H
#define ENSUE_CHOICES_H

#include "ensue/types.h"

ENS_BEGIN_

typedef struct ens_ask_desc {
    uint32_t count;    /* of options, 1 or more */
    ens_entity player; /* ENS_WORLD by default. It has one choice at a time, which ends if it dies. */
    bool cancellable;
} ens_ask_desc;

/* In a rule that may write: opens a choice among an array of payloads, which it copies.
 *
 *     ens_ask(world, Discard, options, .count = 3, .player = call->entity);
 *
 * Asking inside ens_resolve, a rule's ens_run or a transaction is an error. Once the game is over it does nothing, and
 * returns ENS_ENDED. */
#define ens_ask(world, Event, options, ...) \
    ens_ask_raw(world, ENS_TYPE(Event), ENS_TYPED_(Event, options), ENS_NEW_(ens_ask_desc, __VA_ARGS__))
ENS_API ens_status ens_ask_raw(ens_world *world, ens_type event, const void *options, const ens_ask_desc *desc);

/* The functions that take one go by its ticket and player alone, so those two are all that a client need send back. */
typedef struct ens_choice {
    uint64_t ticket; /* 0 for none. A world never issues one twice. Undo and clones keep it, and a load does not. */
    ens_entity player;
    ens_type event;
    uint32_t count;
    bool cancellable; /* as things stand */
    const char *rule; /* that asked */
} ens_choice;

/* Whether any choice is open. */
ENS_API bool ens_waiting(const ens_world *world);

/* The player's open choice, or none. A player that is none means ENS_WORLD. */
ENS_API ens_choice ens_choice_of(const ens_world *world, ens_entity player);

/* Finds the open choices, in entity order. Stores up to `capacity`, and returns how many there are. */
ENS_API uint32_t ens_open_choices(const ens_world *world, ens_choice *out, uint32_t capacity);

/* One option's payload, good while the choice is open. On failure, scratch. */
#define ens_option(world, choice, Event, position) \
    ((const Event *)ens_option_raw(world, choice, ENS_TYPE(Event), position))
ENS_API const void *ens_option_raw(const ens_world *world, ens_choice choice, ens_type event, uint32_t position);

/* For the host: flushes, closes the choice, and resolves that option's event as an input, ahead of all that waits. A
 * rule on it with no role or aspect has the player as its entity. The rest goes on once no choice is open. The result
 * is as ens_emit's: after a refusal or an error the choice is still open. */
ENS_API ens_status ens_answer(ens_world *world, ens_choice choice, uint32_t position);

/* For the host, outside any transaction or preview: an action that runs no rules, and puts everything back as it was
 * before the input, tick or system's run that led to the choice. It is ENS_REFUSED if the choice is not cancellable, if
 * it came of a flush, or if any answer or change has come in since that input. */
ENS_API ens_status ens_cancel_choice(ens_world *world, ens_choice choice);

ENS_END_

#endif
