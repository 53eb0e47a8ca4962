/* Advancing the clock. */
#include "rules/action.h"
#include "rules/calls.h"

int64_t ens_now(const ens_world *world) { return world->clock->tick; }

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

/* The empty ticks before this one are part of its action. */
static ens_status run_tick(ens_world *world, int64_t tick) {
    Store *store = &world->store;
    if (!ens_open_action(world)) return failure_of(world);
    if (write_clock(world)) {
        world->clock->tick = tick;
        world->queue.systems_left = store->book->systems.count;
        if (first_due_tick(&world->schedule) == tick)
            ens_schedule_list_first(store, &world->schedule, &world->queue.due);
    }
    return ens_close_action(world, true);
}

static ens_status advance_to(ens_world *world, int64_t target) {
    Store *store = &world->store;
    for (world->halted = false; !world->clock->ended && !world->halted && world->clock->tick < target;) {
        if (!ens_catch_up(store, &store->columns[TIMER_COLUMN])) return ENS_ERROR_MEMORY;
        int64_t tick = next_busy_tick(world, target);
        ens_status failure = run_tick(world, tick);
        if (!failure) continue;
        if (tick - 1 > world->clock->tick && !failure_of(world)) run_tick(world, tick - 1);
        return failure;
    }
    return world->clock->ended ? ENS_ENDED : world->halted ? ENS_HALTED : ENS_OK;
}

ens_progress ens_advance(ens_world *world, int64_t ticks) {
    int64_t start = world->clock->tick;
    ens_status status;
    if (!is_host(world)) {
        status = ens_refuse_non_host(world, __func__);
    } else if (ticks < 0) {
        status = FAIL(world, ENS_ERROR_INVALID, "ens_advance: the clock cannot go back");
    } else if (!(status = flush_writes(world))) {
        status = advance_to(world, start + MIN(ticks, ENS_MAX_TICKS - start));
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
