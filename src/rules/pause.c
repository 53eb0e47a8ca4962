#include "rules/pause.h"

#include "rules/action.h"
#include "rules/choices.h"

bool ens_sort_unique(Store *store) {
    Pairs *pairs = &store->pairs;
    if (!sort_pairs(&store->memory, pairs, 0)) return false;
    uint32_t kept = MIN(pairs->count, 1);
    for (uint32_t i = 1; i < pairs->count; i++) {
        if (memcmp(&pairs->items[i], &pairs->items[kept - 1], sizeof(Pair)) != 0)
            pairs->items[kept++] = pairs->items[i];
    }
    pairs->count = kept;
    return true;
}

static void pack_waiting(ens_world *world, uint32_t first, ParcelRole role) {
    for (uint32_t number = first; number; number = world->queue.waiting.items[number - 1].next) {
        const Waiting *waiting = &world->queue.waiting.items[number - 1];
        if (waiting->event) {
            Parcel parcel = {.role = (uint8_t)role,
                             .type = waiting->event->number,
                             .rule = label_of_name(world->store.book, waiting->rule),
                             .origin = origin_of(world, waiting->cause)};
            add_parcel(world, parcel, waiting->payload);
        } else if (waiting->timer) {
            add_parcel(world, (Parcel){.role = PARCEL_TIMER, .slot = waiting->timer}, NULL);
        }
    }
}

static ens_list pack_queue(ens_world *world) {
    Queue *queue = &world->queue;
    RuleList systems = world->store.book->systems;
    pack_waiting(world, queue->first_ahead, PARCEL_AHEAD);
    for (uint64_t phases = queue->phases; phases;) pack_waiting(world, queue->first[take_bit(&phases)], PARCEL_EVENT);
    for (uint32_t i = queue->next_due; i < queue->due.count; i++)
        add_parcel(world, (Parcel){.role = PARCEL_DUE, .slot = (uint32_t)queue->due.items[i].value}, NULL);
    for (uint32_t i = systems.count - queue->systems_left; i < systems.count; i++)
        add_parcel(world, (Parcel){.role = PARCEL_SYSTEM, .rule = rule_label(systems.items[i])}, NULL);
    clear_queue(queue);
    return ens_seal_parcels(&world->store.pool, &world->parcels);
}

static void unpack_event(ens_world *world, const Parcels *at) {
    if (!is_event(at->type)) return;
    const Rule *sender = rule_at(world->store.book, at->parcel->rule);
    uint32_t phase = at->parcel->role == PARCEL_AHEAD ? AHEAD : at->type->phase;
    if (!ens_enqueue_event(world, at->type, keep_payload(world, at->type, at->value), sender, phase)) return;
    world->queue.waiting.items[world->queue.waiting.count - 1].cause = cause_of(world, at->parcel->origin);
}

/* Firing a timer needs the schedule to know it, which it may not after a load or an undo. */
static void unpack_timer(ens_world *world, const Parcel *parcel) {
    Store *store = &world->store;
    Column *timers = &store->columns[TIMER_COLUMN];
    if (!is_present(timers, parcel->slot) || !ens_catch_up(store, timers)) return;
    if (parcel->role == PARCEL_DUE) {
        push_pair(&store->memory, &world->queue.due, 0, parcel->slot);
    } else {
        ens_enqueue_timer(world, parcel->slot, store->columns[timer_at(store, parcel->slot)->event].type->phase);
    }
}

/* The tick goes on from the first of its systems that the rulebook still has. */
static void unpack_system(ens_world *world, const Parcel *parcel) {
    RuleList systems = world->store.book->systems;
    for (uint32_t i = 0; !world->queue.systems_left && i < systems.count; i++) {
        if (rule_label(systems.items[i]) == parcel->rule) world->queue.systems_left = systems.count - i;
    }
}

static void unpack_queue(ens_world *world, ens_list queue) {
    world->queue.last_ahead = 0;
    for (Parcels at = parcels_of(&world->store.pool, queue); !failure_of(world) && next_parcel(&at);) {
        switch (at.parcel->role) {
        case PARCEL_AHEAD:
        case PARCEL_EVENT: unpack_event(world, &at); break;
        case PARCEL_DUE:
        case PARCEL_TIMER: unpack_timer(world, at.parcel); break;
        default: unpack_system(world, at.parcel);
        }
    }
    world->queue.last_ahead = 0;
}

static bool list_swapped(Store *store, const Swaps *swaps) {
    store->pairs.count = 0;
    for (const Swap *swap = swaps->list.items; swap < swaps->list.items + swaps->list.count; swap++) {
        const Column *column = &store->columns[swap->column];
        for (uint32_t row = 0; !column->type->is_cache && row < swap->rows; row++) {
            if (!push_pair(&store->memory, &store->pairs, portable_key(column, swap->slot + row), swap->column))
                return false;
        }
    }
    return ens_sort_unique(store);
}

static void pack_listed(ens_world *world) {
    Store *store = &world->store;
    for (uint32_t i = 0; i < store->pairs.count && !failure_of(world); i++) {
        Column *column = &store->columns[store->pairs.items[i].value];
        Parcel parcel = {
            .role = PARCEL_BEFORE, .type = column->head.number, .slot = (uint32_t)store->pairs.items[i].key};
        if (column == column->space->alive) parcel.generation = column->space->slots[parcel.slot].generation;
        add_parcel(world, parcel, is_present(column, parcel.slot) ? value_at(column, parcel.slot) : NULL);
    }
}

static bool is_as_packed(Store *store, const Parcels *at) {
    Column *column = &store->columns[at->type->number];
    uint32_t slot = at->parcel->slot;
    if (column == column->space->alive && column->space->slots[slot].generation != at->parcel->generation) return false;
    if (!at->value || !is_present(column, slot)) return !at->value && !is_present(column, slot);
    return !ens_differing_field(at->type, at->type->all.fields, at->value, value_at(column, slot));
}

/* What was written but not changed depends on the way of writing, so it must not be part of the state. */
static void keep_only_changed(ens_world *world) {
    Words *parcels = &world->parcels;
    size_t kept = 0;
    for (Parcels at = parcels_at(&world->store.pool, parcels->items, parcels->count * sizeof(uint64_t));
         next_parcel(&at);) {
        if (is_as_packed(&world->store, &at)) continue;
        size_t size = parcel_size(at.type, at.value != NULL);
        memmove((char *)parcels->items + kept, at.parcel, size);
        kept += size;
    }
    parcels->count = (uint32_t)(kept / sizeof(uint64_t));
}

/* It is never empty, since the choice itself is new. */
static ens_list pack_cancel(ens_world *world) {
    Store *store = &world->store;
    Swaps *swaps = &world->swaps;
    if (capture_since(store, swaps, innermost(world)->journal.records) && list_swapped(store, swaps)) {
        ens_exchange(store, swaps, end_of(swaps), (Place){0}, (EditVisitor){0});
        pack_listed(world);
        ens_exchange(store, swaps, (Place){0}, end_of(swaps), (EditVisitor){0});
        keep_only_changed(world);
    }
    return ens_seal_parcels(&store->pool, &world->parcels);
}

static bool any_cancellable(Store *store) {
    Column *choices = &store->columns[CHOICE_COLUMN];
    for (uint32_t slot = 0; (slot = next_present(choices, slot)) != NOWHERE; slot++) {
        if (choice_at(store, slot)->cancellable) return true;
    }
    return false;
}

void ens_pause(ens_world *world, bool cancellable) {
    if (journal_gather(&world->store)) return;
    journal_cut(&world->store);
    Pause pause = {.paused = true};
    pause.queue = pack_queue(world);
    pause.backlog = ens_pack_backlog(world);
    if (cancellable && !failure_of(world) && any_cancellable(&world->store)) pause.cancel = pack_cancel(world);
    if (write_pause(world)) *world->pause = pause;
}

void ens_resume(ens_world *world) {
    Pause pause = *world->pause;
    if (!write_pause(world)) return;
    *world->pause = (Pause){0};
    unpack_queue(world, pause.queue);
    ens_unpack_backlog(world, pause.backlog);
}

void ens_add_writes_to_pause(ens_world *world) {
    if (!write_pause(world)) return;
    ens_unpack_backlog(world, world->pause->backlog);
    world->pause->backlog = ens_pack_backlog(world);
    world->pause->cancel.id = 0;
    ens_journal_read(&world->store, 0);
}
