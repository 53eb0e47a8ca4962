/* The order of resolution: what follows a beat, and which beat comes next. */
#include "rules/events.h"
#include "rules/notices.h"
#include "rules/pause.h"

HOT_INLINE void after_rules(ens_world *world) {
    if (UNLIKELY(world->rule_savepoints | world->unopened)) ens_close_rule_savepoints(world);
    if (UNLIKELY(world->traced)) {
        ens_note_span(world);
        ens_table_clear(&world->store.memory, &world->lent);
    }
    check_limits(world);
}

HOT_INLINE bool is_unsettled(const Store *store) { return (store->journal.written & WANTED) || store->journal.lending; }

/* Checks and watchers, in rounds, until nothing changes. Writes that nobody wants are left for a later cut. */
static NEVER_INLINE void settle(ens_world *world) {
    Store *store = &world->store;
    do {
        if (UNLIKELY(failure_of(world) || journal_gather(store)) || world->seen == store->journal.records.count) return;
        uint32_t from = world->seen;
        admit_changes(world, false);
        if (!run_round(world, WATCH_READER, from)) return;
        after_rules(world);
    } while (is_unsettled(store));
}

static void end_game(ens_world *world, const Rule *rule, void *payload) {
    if (failure_of(world) || !write_clock(world)) return;
    world->clock->ended = true;
    clear_queue(&world->queue);
    ens_drop_choices(world);
    if (ens_enqueue_event(world, rule->type, payload, rule, AHEAD)) world->queue.ending = world->queue.waiting.count;
}

static NEVER_INLINE void test_endings(ens_world *world, uint32_t phase) {
    RuleList endings = world->store.book->endings;
    for (uint32_t i = 0; i < endings.count && !world->clock->ended && !failure_of(world); i++) {
        const Rule *rule = endings.items[i];
        ArenaMark mark = arena_mark(&world->payloads);
        void *payload = rule->phase == phase ? keep_payload(world, rule->type, NULL) : NULL;
        if (!payload) continue;
        Frame frame;
        enter_frame(world, &frame, rule->type->handle);
        frame.call.event_ = payload;
        world->store.journal.lock = "an ending test";
        ens_call_for_each(world, &frame, rule);
        Vetter vetter = vetter_of(&world->store);
        if (frame.verdict) ens_vet_fields(&vetter, rule->type, rule->type->all.fields, payload);
        leave_frame(world, &frame);
        if (frame.verdict) {
            end_game(world, rule, payload);
        } else {
            arena_rewind(&world->payloads, mark);
        }
    }
}

void ens_finish_beat(ens_world *world) {
    after_rules(world);
    if (is_unsettled(&world->store) && !ens_pass_over_quiet_writes(world)) settle(world);
    uint64_t endings = world->store.book->ending_phases;
    world->untested = endings;
    if (endings & 1) test_endings(world, 0);
}

static bool run_phase_watchers(ens_world *world, uint32_t phase) {
    uint32_t from = world->phase_seen[phase];
    if (!has_unseen(world, phase)) return false;
    world->blaming = true;
    bool ran = ens_read_unseen(world, phase) && run_round(world, (uint8_t)(WATCH_READER + phase), from);
    if (ran) ens_finish_beat(world);
    world->blaming = false;
    return ran;
}

/* Runs the first watchers or ending that wait for no more than the phases before `limit`. Returns whether any did. */
static NEVER_INLINE bool serve_phases(ens_world *world, uint32_t limit) {
    for (uint64_t phases = world->phased & (UINT64_MAX >> (63 - limit)); phases && !failure_of(world);) {
        uint32_t phase = take_bit(&phases);
        if (run_phase_watchers(world, phase)) return true;
        if (!(world->untested & bit_of(phase)) || world->clock->ended) continue;
        world->untested &= ~bit_of(phase);
        test_endings(world, phase);
        if (world->clock->ended) return true;
    }
    return failure_of(world) != ENS_OK;
}

HOT_INLINE void resolve_waiting(ens_world *world, uint32_t number) {
    Queue *queue = &world->queue;
    Waiting waiting = queue->waiting.items[number - 1];
    world->chain = waiting.chain;
    if (UNLIKELY(!waiting.event)) {
        if (waiting.timer) ens_fire_timer(world, waiting.timer, false);
        return;
    }
    ens_beat *beat =
        begin_beat(world, number == queue->ending ? ENS_BEAT_ENDING : ENS_BEAT_EVENT, waiting.cause, waiting.rule);
    if (UNLIKELY(!beat)) return;
    if (UNLIKELY(waiting.cause < -1)) set_cause(beat, waiting.cause);
    ens_dispatch(world, waiting.event, waiting.payload, (ens_timer){0});
    ens_finish_beat(world);
}

/* The next system that this tick runs, or NULL. */
static const Rule *next_system(ens_world *world) {
    RuleList systems = world->store.book->systems;
    for (uint32_t *left = &world->queue.systems_left; *left; --*left) {
        const Rule *system = systems.items[systems.count - *left];
        if (system->desc.period <= 1 || world->clock->tick % system->desc.period == 0) return system;
    }
    return NULL;
}

void ens_drain(ens_world *world) {
    Queue *queue = &world->queue;
    while (!failure_of(world)) {
        if (UNLIKELY(is_waiting(world))) return;
        queue->last_ahead = 0;
        if (queue->first_ahead) {
            uint32_t number = queue->first_ahead;
            queue->first_ahead = queue->waiting.items[number - 1].next;
            resolve_waiting(world, number);
            continue;
        }
        if (queue->next_due < queue->due.count) {
            world->chain = 0;
            ens_fire_next_due(world);
            continue;
        }
        const Rule *system = queue->systems_left ? next_system(world) : NULL;
        uint32_t event_phase = lowest_bit(queue->phases | bit_of(PHASES));
        uint32_t phase = system ? MIN(system->phase, event_phase) : event_phase;
        if (world->phased && serve_phases(world, phase)) continue;
        if (phase == PHASES) break;
        if (phase == event_phase) {
            uint32_t number = queue->first[phase];
            queue->first[phase] = queue->waiting.items[number - 1].next;
            if (!queue->first[phase]) queue->phases &= ~bit_of(phase);
            resolve_waiting(world, number);
        } else {
            queue->systems_left--;
            world->chain = 0;
            ens_run_system(world, system, -1);
            ens_finish_beat(world);
        }
    }
    clear_queue(queue);
}
