/* A column's memory. */
#include "store/derived.h"

static size_t bitset_count(const Column *column) { return 4U + (column->derived ? 2 : 0) + column->unusual; }
static size_t tables_size(const Column *column, uint32_t limit) {
    return bitset_count(column) * (limit / 8) + page_counts_size(limit);
}

static bool grow_tables(Store *store, Column *column, uint32_t limit) {
    uint64_t *old = column->head.present, *tables = ens_allocate(&store->memory, tables_size(column, limit));
    if (!tables) return false;
    size_t words = limit / 64, old_words = column->head.limit / 64, count = bitset_count(column);
    if (old) {
        for (size_t i = 0; i < count; i++) memcpy(tables + i * words, old + i * old_words, old_words * sizeof *old);
        memcpy(tables + count * words, column->head.page_counts, page_counts_size(column->head.limit));
        ens_release(&store->memory, old, tables_size(column, column->head.limit));
    }
    column->head.limit = limit;
    column->head.present = tables;
    column->head.touched = tables + words;
    column->flipped = tables + 2 * words;
    column->ghosts = tables + 3 * words;
    column->head.page_counts = (uint16_t *)(tables + count * words);
    if (column->unusual) column->parted = tables + (count - 1) * words;
    if (column->derived) {
        column->derived->stale = tables + 4 * words;
        column->derived->lent = tables + 5 * words;
    }
    return true;
}

static bool add_cell(Store *store, Column *column, uint32_t slot) {
    /* The value's cell comes last, since having one is what tells a write that all is ready. */
    if (!ens_reserve_scratch(store, column->values.size)) return false;
    if (column->shadow && !reserve_cell(&store->slabs, column->shadow, slot)) return false;
    if (column->derived) {
        Cells *held = &column->derived->held;
        if (held->size && !reserve_cell(&store->slabs, held, slot)) return false;
        Numbers *stale = &column->derived->stale_slots;
        uint32_t slots = column->values.paged + page_end(slot) - page_start(slot);
        if (!array_reserve(&store->memory, stale, slots - stale->count)) return false;
    }
    return reserve_cell(&store->slabs, &column->values, slot);
}

bool ens_column_grow(Store *store, Column *column, uint32_t slot) {
    bool grown = (slot < column->head.limit || grow_tables(store, column, ens_slots_to_cover(slot))) &&
                 (!column->values.size || add_cell(store, column, slot));
    uint32_t limit = column->values.size ? MIN(column->head.limit, column->values.limit) : column->head.limit;
    bool plain = limit && !column->unusual && !column->sealed && !column->derived;
    column->head.blocks = column->values.blocks;
    column->head.edit_limit = plain ? limit : 0;
    column->head.add_limit = plain && !column->values.single && !column->type->vetted ? limit - 1 : 0;
    return grown;
}

void ens_note_overwritten(Column *column, Stretch slots) {
    for (uint32_t slot = slots.first; column->derived && slot < slots.end; slot++) mark_stale(column, slot);
    if (!column->shadow) return;
    memcpy(cell_at(column->shadow, slots.first), value_at(column, slots.first),
           (size_t)(slots.end - slots.first) * column->values.size);
}

void ens_column_free_box(Column *column, uint32_t slot) {
    if (!column->values.boxed || is_present(column, slot) || is_ghost(column, slot) ||
        test_bit(column->head.touched, slot))
        return;
    ens_cells_free_box(&column->values, slot);
    if (column->shadow) ens_cells_free_box(column->shadow, slot);
}

void ens_column_free(Store *store, Column *column) {
    ens_release(&store->memory, column->head.present, tables_size(column, column->head.limit));
    ens_cells_free(&store->slabs, &column->values);
    if (column->shadow) ens_cells_free(&store->slabs, column->shadow);
    ens_release(&store->memory, column->shadow, sizeof(Cells));
}
