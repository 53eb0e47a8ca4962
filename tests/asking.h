/* Stock rules and helpers for the tests of choices. */
#ifndef ENSUE_TESTS_ASKING_H
#define ENSUE_TESTS_ASKING_H

#include "campaign.h"

ENS_EVENT(Pick, (int32_t, number));

/* Declares a test's `game`, and its `book` with the skirmish's types and Pick, which says "pick" and its number. */
#define ASKING(state)       \
    SKIRMISH(state);        \
    ens_define(book, Pick); \
    ens_reduce(book, Pick, tell_pick)

static inline void tell_pick(ens_call *call) { say(call->world, "pick%d", ens_event(call, Pick)->number); }

/* Offers the numbers 0, 1 and 2. */
static inline ens_status offer(ens_world *world, ens_entity player) {
    const Pick options[] = {{0}, {1}, {2}};
    return ens_ask(world, Pick, options, .count = 3, .player = player, .cancellable = true);
}

static inline void ask_world(ens_call *call) { offer(call->world, ENS_NONE); }
static inline void ask_entity(ens_call *call) { offer(call->world, call->entity); }

/* Answers the first open choice. */
static inline ens_status pick(ens_world *world, uint32_t number) {
    ens_choice choice = {0};
    assert_true(ens_open_choices(world, &choice, 1) > 0);
    return ens_answer(world, choice, number);
}

#endif
