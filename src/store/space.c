/* Which slots are in use. A spawn takes the lowest free one, so the handle that it gets follows from the state. */
#include "store/journal.h"

static size_t summary_words(uint32_t limit) { return (limit / 64 + 63) / 64; }
static size_t free_size(uint32_t limit) { return (limit / 64 + summary_words(limit)) * sizeof(uint64_t); }

static void release_tables(Store *store, Space *space) {
    ens_release(&store->memory, space->slots, space->limit * sizeof *space->slots);
    ens_release(&store->memory, space->free, free_size(space->limit));
}

void ens_space_set_free(Space *space, uint32_t slot, bool free) {
    if (free) {
        set_bit(space->free, slot);
        set_bit(space->any_free, slot / 64);
        space->first_any_free = MIN(space->first_any_free, slot / 64 / 64);
    } else {
        clear_bit(space->free, slot);
        if (!space->free[slot / 64]) clear_bit(space->any_free, slot / 64);
    }
}

void ens_space_sum_up_free(Space *space) {
    uint32_t words = space->limit / 64;
    clear_bit(space->free, 0);
    for (uint32_t i = 0; i < words; i += 64)
        space->any_free[i / 64] = words_in_use(space->free + i, MIN(words - i, 64));
    space->first_any_free = 0;
}

bool ens_space_cover(Store *store, Space *space, uint32_t slot) {
    if (slot < space->limit) return true;
    if (slot >= ENS_MAX_ENTITIES) {
        REPORT(store, ENS_ERROR_LIMIT, "the world has ENS_MAX_ENTITIES of %s", space->alive->type->desc.name);
        return false;
    }
    uint32_t old = space->limit, limit = ens_slots_to_cover(slot);
    ens_slot_ *slots = ens_allocate(&store->memory, limit * sizeof *slots);
    uint64_t *free = slots ? ens_allocate(&store->memory, free_size(limit)) : NULL;
    if (!free) {
        ens_release(&store->memory, slots, limit * sizeof *slots);
        return false;
    }
    if (old) {
        memcpy(slots, space->slots, old * sizeof *slots);
        memcpy(free, space->free, old / 8);
    }
    memset(free + old / 64, 0xFF, (limit - old) / 8);
    release_tables(store, space);
    space->slots = slots;
    space->free = free;
    space->any_free = free + limit / 64;
    space->limit = limit;
    ens_space_sum_up_free(space);
    store->head.slots = store->spaces[ENTITIES].slots;
    return true;
}

uint32_t ens_space_next(Store *store, Space *space) {
    for (;; space->first_any_free++) {
        if (UNLIKELY(space->first_any_free >= summary_words(space->limit)) &&
            !ens_space_cover(store, space, space->limit))
            return NOWHERE;
        uint64_t any = space->any_free[space->first_any_free];
        if (UNLIKELY(!any)) continue;
        uint32_t word = space->first_any_free * 64 + lowest_bit(any), slot = word * 64 + lowest_bit(space->free[word]);
        return reserve_slot(store, space->alive, slot) ? slot : NOWHERE;
    }
}

HOT_INLINE bool touch_free_slot(Store *store, Space *space, uint32_t slot) {
    Column *alive = space->alive;
    note_write(store, alive);
    if (alive->derived) mark_stale(alive, slot);
    if (!is_journaled(store, alive)) return true;
    if (!ens_add_record(store, alive, slot, WAS_FREE, NULL, test_bit(alive->head.touched, slot) ? 0 : SETS_TOUCHED))
        return false;
    Record *record = &store->journal.records.items[store->journal.records.count - 1];
    store_bits(record->before.inside, sizeof(uint32_t), space->slots[slot].generation);
    return true;
}

bool ens_touch_free_slot(Store *store, Space *space, uint32_t slot) { return touch_free_slot(store, space, slot); }

bool ens_space_claim(Store *store, Space *space, uint32_t slot) {
    Column *alive = space->alive;
    if (!touch_free_slot(store, space, slot)) return false;
    space->slots[slot] = (ens_slot_){space->slots[slot].generation + 1, 0};
    set_present(alive, slot);
    ens_space_set_free(space, slot, false);
    return true;
}

HOT_INLINE bool touch_present(Store *store, Column *column, uint32_t slot) {
    return !is_present(column, slot) || touch(store, column, slot, value_at(column, slot));
}

HOT_INLINE void take_away(Column *column, uint32_t slot, bool hold) {
    if (!is_present(column, slot)) return;
    set_absent(column, slot);
    if (hold) set_bit(column->ghosts, slot);
    if (UNLIKELY(column->unusual)) ens_column_free_box(column, slot);
}

bool ens_space_vacate(Store *store, Space *space, uint32_t slot) {
    bool hold = store->journal.open || store->holds_slots;
    if (hold || store->journal.forced || space->has_readers || store->tracks_all) {
        if (hold && !array_reserve(&store->memory, &store->held, 1)) return false;
        EACH_COLUMN(space, slot, column, if (!touch_present(store, column, slot)) return false)
        if (!touch_present(store, space->alive, slot)) return false;
    }
    note_write(store, space->alive);
    EACH_COLUMN(space, slot, column, take_away(column, slot, hold))
    set_absent(space->alive, slot);
    if (hold) {
        store->held.items[store->held.count++] = (HeldSlot){space, slot};
    } else if (space->slots[slot].generation < ENS_MAX_REUSE) {
        ens_space_set_free(space, slot, true);
    }
    return true;
}

static void forget_ghost(Column *column, uint32_t slot, bool for_good) {
    if (!is_ghost(column, slot)) return;
    clear_bit(column->ghosts, slot);
    if (for_good && column->unusual) ens_column_free_box(column, slot);
}

void ens_release_held(Store *store, uint32_t count, bool for_good) {
    while (store->held.count > count) {
        HeldSlot held = store->held.items[--store->held.count];
        EACH_COLUMN(held.space, held.slot, column, forget_ghost(column, held.slot, for_good))
        if (for_good && held.space->slots[held.slot].generation < ENS_MAX_REUSE)
            ens_space_set_free(held.space, held.slot, true);
    }
}

void ens_space_free(Store *store, Space *space) {
    release_tables(store, space);
    array_free(&store->memory, &space->columns);
}
