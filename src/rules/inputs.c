#include "rules/inputs.h"

#include "rules/choices.h"
#include "rules/events.h"
#include "rules/notices.h"
#include "rules/pause.h"

HOT_INLINE ens_status start_event(ens_world *world, ens_beat_kind kind, const Input *input) {
    void *payload = keep_payload(world, input->event, input->payload);
    ens_beat *beat = payload ? begin_beat(world, kind, -1, NULL) : NULL;
    if (UNLIKELY(!beat)) return ENS_OK;
    if (kind == ENS_BEAT_ANSWER) {
        beat->entity = entity_at(&world->store, input->player);
        set_cause(beat, cause_of(world, choice_at(&world->store, input->player)->origin));
    }
    ens_status outcome = ens_dispatch(world, input->event, payload, (ens_timer){0});
    if (UNLIKELY(outcome == ENS_REFUSED))
        return FAIL(world, ENS_REFUSED, "%s", shown(world->beats.items[world->beat].reason));
    ens_finish_beat(world);
    return outcome;
}

/* The empty ticks before this one are part of its action. */
static void start_tick(ens_world *world, int64_t tick) {
    Store *store = &world->store;
    if (!write_clock(world) || !ens_catch_up(store, &store->columns[TIMER_COLUMN])) return;
    world->clock->tick = tick;
    world->queue.systems_left = store->book->systems.count;
    if (first_due_tick(&world->schedule) == tick) ens_schedule_list_first(store, &world->schedule, &world->queue.due);
}

/* Runs all that waits, unless a choice stops it. */
HOT_INLINE void carry_on(ens_world *world, bool cancellable) {
    drain(world);
    if (UNLIKELY(is_waiting(world)) && !failure_of(world)) ens_pause(world, cancellable);
}

void ens_observe_writes(ens_world *world, bool admitted) {
    if (LIKELY(!world->observer)) return;
    Stretch writes = {admitted ? 0 : world->seen, world->store.journal.records.count};
    world->observer->begin_input(world, &(Input){.kind = INPUT_WRITES, .writes = writes, .admitted = admitted});
}

/* Writes that the checks put back must not end the chance to cancel a choice. */
static bool leaves_pause_alone(ens_world *world) {
    return is_waiting(world) && !journal_gather(&world->store) && !ens_journal_has_changes(&world->store, 0);
}

ens_status ens_admit_writes(ens_world *world, bool is_observed) {
    if (!ens_begin_writes_beat(world, 0)) return ENS_OK;
    ens_status rejected = admit_changes(world, true);
    if (UNLIKELY(rejected) && is_observed) ens_observe_writes(world, true);
    if (UNLIKELY(world->pause->paused) && !failure_of(world) && !leaves_pause_alone(world))
        ens_add_writes_to_pause(world);
    return rejected;
}

void ens_react_to_writes(ens_world *world) {
    if (UNLIKELY(world->pause->paused) && leaves_pause_alone(world)) return;
    resume(world);
    run_round(world, WATCH_READER, 0);
    ens_finish_beat(world);
    carry_on(world, false);
}

static ens_status resolve_writes(ens_world *world) {
    if (!world->transactions) {
        ens_admit_writes(world, false);
        ens_react_to_writes(world);
    } else if (ens_begin_writes_beat(world, world->seen)) {
        resume(world);
        ens_finish_beat(world);
        carry_on(world, false);
    }
    return ENS_OK;
}

HOT_INLINE ens_status resolve_input(ens_world *world, const Input *input) {
    ens_status outcome = ENS_OK;
    switch (input->kind) {
    case INPUT_EVENT: outcome = start_event(world, ENS_BEAT_INPUT, input); break;
    case INPUT_TICK: start_tick(world, input->tick); break;
    case INPUT_SYSTEM:
        ens_run_system(world, input->system, -1);
        ens_finish_beat(world);
        break;
    case INPUT_ANSWER:
        resume(world);
        if (remove_value(&world->store, &world->store.columns[CHOICE_COLUMN], input->player))
            outcome = start_event(world, ENS_BEAT_ANSWER, input);
        break;
    default: return resolve_writes(world);
    }
    if (LIKELY(outcome != ENS_REFUSED)) carry_on(world, input->kind != INPUT_ANSWER);
    return outcome;
}

ens_status ens_resolve_input(ens_world *world, const Input *input) { return resolve_input(world, input); }

static NEVER_INLINE ens_status resolve_observed(ens_world *world, Input input) {
    if (world->traced) ens_note_span(world);
    world->observer->begin_input(world, &input);
    ens_status outcome = failure_of(world) ? ENS_OK : ens_resolve_input(world, &input);
    world->observer->end_input(world, outcome);
    return outcome;
}

HOT_INLINE ens_status perform(ens_world *world, Input input) {
    if (UNLIKELY(!ens_open_action(world))) return failure_of(world);
    ens_status outcome = UNLIKELY(world->observer) ? resolve_observed(world, input) : resolve_input(world, &input);
    ens_status failure = ens_close_action(world, outcome != ENS_REFUSED);
    return failure ? failure : outcome;
}

ens_status ens_perform(ens_world *world, const Input *input) { return perform(world, *input); }

/* The host may have destroyed the last player who had a choice, in a flush whose reactions then failed. */
static COLD ens_status await_while_paused(ens_world *world) {
    if (!is_waiting(world)) world->store.journal.written |= WRITTEN;
    return flush_writes(world);
}

HOT_INLINE ens_status await_input(ens_world *world) {
    ens_status status = flush_writes(world);
    if (UNLIKELY(status) || (UNLIKELY(world->pause->paused) && (status = await_while_paused(world)))) return status;
    if (UNLIKELY(world->clock->ended)) return FAIL(world, ENS_ENDED, "the game is over");
    return UNLIKELY(is_waiting(world)) ? FAIL(world, ENS_WAITING, "a choice is open, and must be answered first")
                                       : ENS_OK;
}

ens_status ens_await_input(ens_world *world) { return await_input(world); }

ens_status ens_take_input(ens_world *world, const Type *event, const void *payload) {
    /* The payload may be an earlier beat's, which the flush and this action are about to overwrite. */
    if (UNLIKELY(arena_holds(&world->payloads, payload))) {
        if (!array_reserve(&world->store.memory, &world->input, event->desc.size / 8 + 1)) return ENS_ERROR_MEMORY;
        copy_bytes(world->input.items, payload, event->desc.size);
        payload = world->input.items;
    }
    ens_status status = await_input(world);
    return UNLIKELY(status) ? status : perform(world, (Input){.kind = INPUT_EVENT, .event = event, .payload = payload});
}
