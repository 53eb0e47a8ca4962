/* Timers, and the ens_every rules that run on them. */
#include "rules/events.h"
#include "rules/notices.h"
#include "store/ring.h"

/* `draft` has its period, owner, and event or rule. Returns the slot, or NOWHERE. */
static uint32_t start_timer(ens_world *world, Timer draft, int64_t after) {
    Store *store = &world->store;
    Space *space = &store->spaces[TIMERS];
    uint32_t slot = ens_space_next(store, space);
    Column *column = &store->columns[TIMER_LINKS_COLUMN];
    if (slot == NOWHERE || !prepare_value(store, column, slot) || !write_clock(world) ||
        !ens_space_claim(store, space, slot))
        return NOWHERE;
    *links_of(store, OWNED_TIMERS, slot) = (RingLinks){0};
    set_present(column, slot);
    draft.due = world->clock->tick + after;
    draft.order = world->clock->timers_ordered++;
    *timer_at(store, slot) = draft;
    return ens_ring_insert(store, OWNED_TIMERS, draft.owner, slot, 0) ? slot : NOWHERE;
}

static bool end_timer(Store *store, uint32_t slot) {
    return ens_ring_remove(store, OWNED_TIMERS, timer_at(store, slot)->owner, slot) &&
           ens_space_vacate(store, &store->spaces[TIMERS], slot);
}

/* The caller sees to the schedule. */
HOT_INLINE bool move_timer(ens_world *world, uint32_t slot, Timer *timer, int64_t after) {
    Store *store = &world->store;
    if (!write_clock(world) ||
        !record_write(store, &store->columns[TIMER_COLUMN], slot, (const char *)timer, sizeof *timer))
        return false;
    timer->due = world->clock->tick + after;
    timer->order = world->clock->timers_ordered++;
    return true;
}

/* It updates the schedule at once, while the timer is in the cache. */
HOT_INLINE bool repeat_or_end(ens_world *world, uint32_t slot, Timer *timer) {
    if (!timer->period) return end_timer(&world->store, slot);
    return move_timer(world, slot, timer, timer->period) &&
           ens_schedule_move(&world->store, &world->schedule, slot, timer->due);
}

static bool untie_owner(Store *store, uint32_t owner) {
    for (RingHead at = head_of(store, OWNED_TIMERS, owner); at.count; step_ring(store, OWNED_TIMERS, &at)) {
        if (is_present(&store->columns[TIMER_COLUMN], at.first) &&
            !ens_space_vacate(store, &store->spaces[TIMERS], at.first))
            return false;
    }
    return true;
}

static bool refresh_schedule(Store *store, uint32_t slot) {
    return ens_schedule_refresh(store, &world_of(store)->schedule, slot);
}

bool ens_start_every(ens_world *world, const Rule *rule, uint32_t owner) {
    return start_timer(world, (Timer){.period = rule->desc.period, .owner = owner, .rule = rule_label(rule)},
                       rule->desc.period) != NOWHERE;
}

static void stop_every(Store *store, const Rule *rule, uint32_t owner) {
    for (RingHead at = head_of(store, OWNED_TIMERS, owner); at.count; step_ring(store, OWNED_TIMERS, &at)) {
        const Timer *timer = timer_at(store, at.first);
        if (timer->rule != rule_label(rule)) continue;
        end_timer(store, at.first);
        return;
    }
}

bool ens_init_timers(ens_world *world) {
    Store *store = &world->store;
    Derived *derived = ens_derive_from(store, &store->columns[TIMER_COLUMN]);
    if (!derived) return false;
    derived->refresh = refresh_schedule;
    world->schedule.places = make_cells(sizeof(uint32_t));
    store->columns[OWNED_TIMERS_COLUMN].untie = untie_owner;
    for (uint32_t i = 0; i < store->book->world_everies.count; i++) {
        if (!ens_start_every(world, store->book->world_everies.items[i], 0)) return false;
    }
    return true;
}

void ens_update_everies(ens_world *world) {
    if (!ens_choose(world, EVERY_READER)) return;
    for (uint32_t i = 0; i < world->notices.count && !failure_of(world); i++) {
        Notice notice = notice_at(world, i);
        if (notice.kind == ENS_ENTERED) {
            ens_start_every(world, notice.rule, notice.change->slot);
        } else {
            stop_every(&world->store, notice.rule, notice.change->slot);
        }
    }
}

static void run_every(ens_world *world, const Rule *rule, ens_entity owner, ens_timer timer) {
    Frame frame;
    enter_frame(world, &frame, (ens_type){0});
    frame.call.timer = timer;
    call_rule(world, &frame, rule, owner);
    leave_frame(world, &frame);

    note_likely_column(world, 0);
}

void ens_fire_timer(ens_world *world, uint32_t slot, bool may_wait) {
    Store *store = &world->store;
    Timer *timer = timer_at(store, slot);
    if (!test_bit(store->columns[TIMER_COLUMN].head.present, slot) || timer->due != world->clock->tick) return;
    Column *column = timer->event ? &store->columns[timer->event] : NULL;
    if (column && column->type->phase && may_wait) {
        ens_enqueue_timer(world, slot, column->type->phase);
        return;
    }
    ens_timer handle = {id_at(&store->spaces[TIMERS], slot)};
    ens_beat *beat = begin_beat(world, ENS_BEAT_TIMER, -1, NULL);
    void *payload = column ? keep_payload(world, column->type, value_at(column, slot)) : NULL;
    if (UNLIKELY(failure_of(world)) || !repeat_or_end(world, slot, timer)) return;
    beat->entity = entity_at(store, timer->owner);
    if (column) {
        ens_dispatch(world, column->type, payload, handle);
    } else {
        beat->rule = rule_name(store->book, timer->rule);
        run_every(world, rule_at(store->book, timer->rule), beat->entity, handle);
    }
    ens_finish_beat(world);
}

/* Fetching a timer and then its owner are two misses in a row, so they run a few firings ahead of each other. */
HOT_INLINE void prefetch_firings(ens_world *world, const Pair *due, uint32_t left) {
    enum { LEAD = 4 };
    Store *store = &world->store;
    if (left > 2 * LEAD) prefetch_value(&store->columns[TIMER_COLUMN], (uint32_t)due[LEAD + LEAD].value);
    if (left <= LEAD) return;
    uint32_t slot = (uint32_t)due[LEAD].value;
    const Timer *timer = timer_at(store, slot);
    PREFETCH(&store->spaces[TIMERS].slots[slot]);
    prefetch_cell(&world->schedule.places, slot);
    prefetch_entity(store, timer->owner, likely_column(world, timer->event));
}

void ens_fire_next_due(ens_world *world) {
    Queue *queue = &world->queue;
    const Pair *due = queue->due.items + queue->next_due;
    if (outgrows_cache(&world->store)) prefetch_firings(world, due, queue->due.count - queue->next_due);
    queue->next_due++;
    ens_fire_timer(world, (uint32_t)due->value, true);
}

static ens_status check_delay(ens_world *world, const char *call, int64_t ticks) {
    if (ticks >= 1 && ticks <= ENS_MAX_TICKS) return ENS_OK;
    return FAIL(world, ticks < 1 ? ENS_ERROR_INVALID : ENS_ERROR_LIMIT,
                "%s: a delay or period must be from 1 to ENS_MAX_TICKS, not %lld", call, (long long)ticks);
}

static bool store_payload(Store *store, uint32_t slot, const Type *event, const void *given, uint64_t fields) {
    Column *column = &store->columns[event->number];
    void *payload = event->desc.size ? prepare_value(store, column, slot) : NULL;
    if (!payload) return !event->desc.size;
    merge_value(event, payload, event->defaults, given, fields);
    set_present(column, slot);
    return true;
}

ens_timer ens_schedule_raw(ens_world *world, const ens_value *value, const ens_timer_desc *desc) {
    Store *store = &world->store;
    ens_timer none = {0};
    if (store->journal.lock) return ens_refuse_write(store, "ens_schedule"), none;
    ens_timer_desc timer = desc ? *desc : (ens_timer_desc){0};
    ens_entity owner = timer.owner.id ? timer.owner : ENS_WORLD;
    int64_t after = timer.after ? timer.after : timer.period;
    Vetter vetter = vetter_of(store);
    uint64_t fields;
    const Type *event = ens_need_event(store->book, &store->reporter, value->type);
    if (!event || ens_read_value(&vetter, event, value, &fields) || check_delay(world, "ens_schedule", after) ||
        (timer.period && check_delay(world, "ens_schedule", timer.period)) || !may_use(store, "ens_schedule", owner)) {
        return none;
    }
    Mark mark = begin_atomic(store);
    uint32_t slot =
        start_timer(world, (Timer){.period = timer.period, .owner = slot_of(owner.id), .event = event->number}, after);
    bool started = slot != NOWHERE && store_payload(store, slot, event, value->data, fields);
    return end_atomic(store, mark, started) ? (ens_timer){id_at(&store->spaces[TIMERS], slot)} : none;
}

ens_status ens_move_timer(ens_world *world, ens_timer timer, int64_t after) {
    Store *store = &world->store;
    ens_status status = store->journal.lock ? ens_refuse_write(store, __func__) : check_delay(world, __func__, after);
    if (status) return status;
    if (!is_in_use(&store->spaces[TIMERS], timer.id))
        return FAIL(world, ENS_ERROR_STALE, "ens_move_timer: the timer is none, or over");
    uint32_t slot = slot_of(timer.id);
    mark_stale(&store->columns[TIMER_COLUMN], slot);
    return move_timer(world, slot, timer_at(store, slot), after) ? ENS_OK : ENS_ERROR_MEMORY;
}

ens_status ens_cancel_timer(ens_world *world, ens_timer timer) {
    Store *store = &world->store;
    if (store->journal.lock) return ens_refuse_write(store, __func__);
    if (!is_in_use(&store->spaces[TIMERS], timer.id)) return ENS_OK;
    Mark mark = begin_atomic(store);
    return end_atomic(store, mark, end_timer(store, slot_of(timer.id))) ? ENS_OK : ENS_ERROR_MEMORY;
}

ens_timer_info ens_read_timer(const ens_world *world, ens_timer handle) {
    Store *store = store_of(world);
    note_slot(store, READ_COMPONENT, TIMER_COLUMN, handle.id);
    if (!is_in_use(&store->spaces[TIMERS], handle.id)) return (ens_timer_info){0};
    const Timer *timer = timer_at(store, slot_of(handle.id));
    ens_timer_info info = {
        .running = true, .owner = entity_at(store, timer->owner), .due = timer->due, .period = timer->period};
    if (timer->event) {
        Column *column = &store->columns[timer->event];
        info.event = column->type->handle;
        info.payload =
            is_present(column, slot_of(handle.id)) ? value_at(column, slot_of(handle.id)) : column->type->defaults;
    } else {
        info.rule = rule_name(store->book, timer->rule);
    }
    return info;
}

uint32_t ens_timers_of(const ens_world *world, ens_entity owner, ens_timer *out, uint32_t capacity) {
    return ens_ring_list(store_of(world), OWNED_TIMERS, owner, out, capacity);
}
