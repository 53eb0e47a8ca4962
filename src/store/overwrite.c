#include "store/overwrite.h"

static bool reserve(Store *store, Column *column, uint32_t slot) {
    return ens_space_cover(store, column->space, slot) && reserve_slot(store, column, slot);
}

char *ens_overwrite(Store *store, Column *column, uint32_t slot, bool present) {
    if (column->values.single && slot)
        return REPORT(store, ENS_ERROR_CORRUPT, "it is malformed: an entity has %s", column->type->desc.name), NULL;
    if (!reserve(store, column, slot)) return NULL;
    bool is_alive_column = column == column->space->alive;
    if (is_alive_column && !is_present(column, slot) && !ens_touch_free_slot(store, column->space, slot)) return NULL;
    char *value = prepare_value(store, column, slot);
    if (!value) return NULL;
    set_presence(column, slot, present);
    if (is_alive_column) refresh_free(column->space, slot);
    return value;
}

/* The journal knows a generation only as that of a free slot, so a slot in use is free for a moment. */
bool ens_overwrite_generation(Store *store, Space *space, uint32_t slot, uint32_t generation) {
    bool present = is_present(space->alive, slot);
    if (!ens_overwrite(store, space->alive, slot, false) || !ens_touch_free_slot(store, space, slot)) return false;
    space->slots[slot].generation = generation;
    set_presence(space->alive, slot, present);
    refresh_free(space, slot);
    return true;
}

bool ens_haunt(Store *store, Column *column, uint32_t slot) {
    Space *space = column->space;
    if (!slot || is_present(space->alive, slot) || column->values.single) return true;
    if (column == space->alive) {
        HeldSlot *held = array_push(&store->memory, &store->held);
        if (!held) return false;
        *held = (HeldSlot){space, slot};
        ens_space_set_free(space, slot, false);
    } else if (!test_bit(space->free, slot)) {
        set_bit(column->ghosts, slot);
        space->slots[slot].columns |= column->head.slot_bit;
    }
    return true;
}

Stretch ens_next_array(const Column *column, uint32_t from) {
    const uint64_t *present = column->head.present;
    uint32_t first = next_present(column, from);
    if (first == NOWHERE) return (Stretch){0};
    if (column->values.boxed) return (Stretch){first, first + 1};
    uint32_t last = page_end(first) / 64 - 1;
    while (!present[last]) last--;
    return (Stretch){first, last * 64 + highest_bit(present[last]) + 1};
}

void ens_fill_present(Column *column, Stretch slots) {
    for (uint32_t word = slots.first / 64; word * 64 < slots.end; word++)
        column->head.present[word] |= bits_between(word, slots.first, slots.end);
    column->head.count += slots.end - slots.first;
    column->head.page_counts[slots.first / PAGE] += (uint16_t)(slots.end - slots.first);
    ens_slot_ *all = column->space->slots;
    for (uint32_t slot = slots.first, bit = column->head.slot_bit; bit && slot < slots.end; slot++)
        all[slot].columns |= bit;
    ens_note_overwritten(column, slots);
}
