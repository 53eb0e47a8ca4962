/* Advancing the clock. */
#include "rules/calls.h"
#include "rules/inputs.h"

int64_t ens_now(const ens_world *world) {
    note_field(&world->store, CLOCK_COLUMN, ENS_WORLD, Clock, tick);
    return world->clock->tick;
}

/* The next tick at which a timer or system is due, or `limit` if that is sooner. */
static int64_t next_busy_tick(const ens_world *world, int64_t limit) {
    int64_t now = world->clock->tick, next = MIN(limit, first_due_tick(&world->schedule));
    RuleList systems = world->store.book->systems;
    for (uint32_t i = 0; i < systems.count && next > now + 1; i++) {
        int64_t period = MAX(systems.items[i]->desc.period, 1);
        next = MIN(next, now - now % period + period);
    }
    return next;
}

static ens_status run_tick(ens_world *world, int64_t tick) {
    return ens_perform(world, &(Input){.kind = INPUT_TICK, .tick = tick});
}

ens_status ens_run_next_tick(ens_world *world, int64_t limit) {
    if (!ens_catch_up(&world->store, &world->store.columns[TIMER_COLUMN])) return ENS_ERROR_MEMORY;
    int64_t tick = next_busy_tick(world, limit);
    ens_status failure = run_tick(world, tick);
    if (failure && tick - 1 > world->clock->tick && !failure_of(world)) run_tick(world, tick - 1);
    return failure;
}

static ens_status advance_to(ens_world *world, int64_t target) {
    for (world->halted = false;
         !world->clock->ended && !is_waiting(world) && !world->halted && world->clock->tick < target;) {
        ens_status failure = ens_run_next_tick(world, target);
        if (failure) return failure;
    }
    return world->clock->ended ? ENS_ENDED : is_waiting(world) ? ENS_WAITING : world->halted ? ENS_HALTED : ENS_OK;
}

ens_progress ens_advance(ens_world *world, int64_t ticks) {
    int64_t start = world->clock->tick;
    ens_status status;
    if (!is_host(world)) {
        status = ens_refuse_non_host(world, __func__);
    } else if (ticks < 0) {
        status = FAIL(world, ENS_ERROR_INVALID, "ens_advance: the clock cannot go back");
    } else if (!(status = ens_await_input(world))) {
        world->is_advancing = true;
        status = advance_to(world, start + MIN(ticks, ENS_MAX_TICKS - start));
        world->is_advancing = false;
        if (!world->savepoints.count) rest_views(world);
        if (!status && ticks > ENS_MAX_TICKS - start)
            status = FAIL(world, ENS_ERROR_LIMIT, "ens_advance: the clock is at ENS_MAX_TICKS");
    }
    return (ens_progress){world->clock->tick - start, status};
}

void ens_halt(ens_world *world) {
    if (world->store.journal.lock && world->store.journal.lock != ens_pure_lock) {
        ens_refuse_write(&world->store, __func__);
    } else {
        world->halted = true;
    }
}
