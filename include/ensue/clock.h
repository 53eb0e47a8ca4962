/* The clock, timers and dice. */
#ifndef ENSUE_CLOCK_H
#define ENSUE_CLOCK_H

#include "ensue/types.h"

ENS_BEGIN_

/* The current tick. It starts at 0. */
ENS_API int64_t ens_now(const ens_world *world);

typedef struct ens_progress {
    int64_t
        ticks; /* done and committed; a tick that halts, asks or ends the game counts, and one that fails does not */
    ens_status status; /* ENS_OK, ENS_HALTED, ENS_ENDED, ENS_WAITING or an error */
} ens_progress;

/* For the host: flushes, then runs each tick as an action. Ticks with no timer or system due cost nothing, and do not
 * test the ending: give a time limit a timer. */
ENS_API ens_progress ens_advance(ens_world *world, int64_t ticks);

/* In a rule that may emit: ens_advance stops once this tick has committed. Outside a tick it does nothing. */
ENS_API void ens_halt(ens_world *world);

typedef struct ens_timer_desc {
    ens_entity owner; /* the timer ends when it dies; ENS_WORLD by default */
    int64_t after;    /* ticks until it first fires, 1 or more; `period` by default */
    int64_t period;   /* ticks between firings; 0 fires once */
} ens_timer_desc;

/* Starts a timer that sends an event: ens_schedule(world, (Explode, .power = 3), .owner = bomb, .after = 5). Timers
 * due together fire in the order in which they were started, moved or last repeated. Each firing gets a fresh copy of
 * the payload. Returns none on failure. */
#define ens_schedule(world, event, ...) \
    ens_schedule_raw(world, ENS_ARRAY_OF_(ens_value, ENS_VALUE event), ENS_NEW_(ens_timer_desc, __VA_ARGS__))
ENS_API ens_timer ens_schedule_raw(ens_world *world, const ens_value *event, const ens_timer_desc *desc);

/* Makes the timer next fire `after` ticks from now, 1 or more. */
ENS_API ens_status ens_move_timer(ens_world *world, ens_timer timer, int64_t after);

/* One that is none or over is harmless. A cancelled ens_every starts again when its entity next begins to match. */
ENS_API ens_status ens_cancel_timer(ens_world *world, ens_timer timer);

typedef struct ens_timer_info {
    bool running; /* if not, the rest is zero. A timer that fires once is over as its event begins. */
    ens_entity owner;
    int64_t due, period;
    ens_type event; /* none for an ens_every */
    const void *payload;
    const char *rule; /* the ens_every */
} ens_timer_info;

ENS_API ens_timer_info ens_read_timer(const ens_world *world, ens_timer timer);

/* Finds an entity's timers, as started. Stores up to `capacity`, and returns how many there are. */
ENS_API uint32_t ens_timers_of(const ens_world *world, ens_entity owner, ens_timer *out, uint32_t capacity);

/* A roll from 0 to sides - 1, each equally likely; 0 on failure. `dice` is a name from ens_define_dice, or NULL for
 * the stream that every world has. A roll is a write, so guards, hooks and checks cannot make one. */
ENS_API int32_t ens_roll(ens_world *world, const char *dice, int32_t sides);

/* Puts a parent's children in a random order, each order equally likely. */
ENS_API ens_status ens_shuffle(ens_world *world, const char *dice, ens_entity parent);

ENS_END_

#endif
