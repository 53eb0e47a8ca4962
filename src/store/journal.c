/* Writing the journal, and undoing it. */
#include "store/journal.h"

/* The limit is checked between beats too. Here it stops a rule that would write for ever. */
static bool grow_records(Store *store) {
    Journal *journal = &store->journal;
    if (journal->open && bytes_taken(store) - store->bytes_before > store->max_journal_bytes) {
        REPORT(store, ENS_ERROR_RUNAWAY, "the action passed %zu bytes (max_action_bytes)", store->max_journal_bytes);
        return false;
    }
    Array(Record) larger = {0};
    if (!array_reserve(&store->memory, &store->outgrown, 1) ||
        !array_reserve(&store->memory, &larger, MAX(journal->records.capacity * 2, 8))) {
        return false;
    }
    if (journal->records.items) {
        memcpy(larger.items, journal->records.items, array_bytes(&journal->records));
        store->outgrown.items[store->outgrown.count++] =
            (Block){journal->records.items, array_bytes(&journal->records)};
    }
    journal->records.items = larger.items;
    journal->records.capacity = larger.capacity;
    return true;
}

void ens_journal_free_outgrown(Store *store) {
    for (uint32_t i = 0; i < store->outgrown.count; i++) {
        ens_release(&store->memory, store->outgrown.items[i].start, store->outgrown.items[i].size);
    }
    store->outgrown.count = 0;
}

bool ens_reserve_records(Store *store, uint32_t count) {
    while (store->journal.records.capacity - store->journal.records.count < count) {
        if (!grow_records(store)) return false;
    }
    return true;
}

bool ens_add_record(Store *store, Column *column, uint32_t slot, uint8_t kind, const void *before, uint8_t flags) {
    Journal *journal = &store->journal;
    if (!ens_reserve_records(store, 1)) return false;
    journal->records.items[journal->records.count++] =
        (Record){slot, column->head.number, kind, flags, {.outside = before}};
    if (flags & SETS_TOUCHED) set_bit(column->head.touched, slot);
    return true;
}

static bool record_value(Store *store, Column *column, uint32_t slot, const char *value, uint8_t flags) {
    Journal *journal = &store->journal;
    uint8_t kind = value ? WAS_VALUE : WAS_ABSENT;
    if (!value && journal->forced && is_read(column)) {
        value = value_at(column, slot);
        flags |= HAS_LEFTOVER;
    }
    size_t size = value ? column->values.size : 0;
    void *outside = size > ENS_RECORD_ROOM_ ? arena_take(&store->memory, &journal->values, size) : NULL;
    if ((size > ENS_RECORD_ROOM_ && !outside) || !ens_add_record(store, column, slot, kind, outside, flags)) {
        return false;
    }
    copy_bytes(outside ? outside : journal->records.items[journal->records.count - 1].before.inside, value, size);
    return true;
}

bool ens_touch_slowly(Store *store, Column *column, uint32_t slot, const char *value) {
    note_write(store, column);
    if (!is_journaled(store, column)) return true;
    bool forced = store->journal.forced, large = column->values.boxed;
    store->journal.has_boxes |= large;
    if (large && !value) store->large_added += column->values.size;
    bool parted = column->unusual && test_bit(column->parted, slot);
    if (parted) clear_bit(column->parted, slot);
    if (!test_bit(column->head.touched, slot)) {
        const char *before = value;
        if (value && column->shadow) {
            before = cell_at(column->shadow, slot);
            ens_audit_value(store, column, slot);
        }
        if (value && large && !forced) return ens_open_value_image(store, column, slot, before);
        bool second = forced && before != value;
        if (!record_value(store, column, slot, before, second ? SETS_TOUCHED | FROM_SHADOW : SETS_TOUCHED))
            return false;
        if (!second) return true;
    }
    if (!forced && !parted) return true;

    /* This record starts from a state in between, which only the whole of an earlier image can undo. */
    if (large) store->whole_before = store->journal.records.count;
    return record_value(store, column, slot, value, 0);
}

bool ens_touch_range(Store *store, Column *column, uint32_t slot, uint32_t offset, uint32_t size) {
    const char *value = value_at(column, slot);
    if (column->shadow || test_bit(column->head.touched, slot) || !(store->journal.open | column->head.tracked))
        return touch(store, column, slot, value);
    Patch *patch = arena_take(&store->memory, &store->journal.values, sizeof(Patch) + sizeof(uint64_t) + size);
    if (!patch) return false;
    patch->shape = (Shape){offset, offset + size, size, 1};
    patch->mask[0] = 1;
    memcpy(patch_bytes(patch), value + offset, size);
    if (column->derived) mark_stale(column, slot);
    note_write(store, column);
    store->journal.unmarked = store->journal.has_boxes = true;
    return ens_add_record(store, column, slot, WAS_RANGES, patch, ALREADY_VETTED);
}

void ens_journal_part(Store *store, uint32_t from, bool all) {
    Journal *journal = &store->journal;
    for (uint32_t at = MAX(from, journal->cut); at < journal->records.count; at++) {
        const Record *record = &journal->records.items[at];
        Column *column = &store->columns[record->column];
        if (!all && !is_read(column)) continue;
        if (!column->unusual) {
            clear_touched(store, record);
            journal->unmarked = true;
        } else if (record->kind != WAS_ROWS) {
            set_bit(column->parted, record->slot);
        }
    }

    /* A run that is still open goes by the touched bits to know which rows it can leave out. */
    for (uint32_t i = store->open_images; i-- > 0 && store->images.items[i].record >= from;) {
        if (store->images.items[i].ticket) store->whole_before = journal->records.count;
    }
}

static ens_status close_and_scan(Store *store) {
    if (!ens_close_images(store)) return ENS_ERROR_MEMORY;
    ens_status status = ENS_OK;
    for (uint32_t i = 0; i < store->shadowed.count; i++) {
        ens_status scanned = ens_scan_shadow(store, store->shadowed.items[i]);
        if (scanned == ENS_ERROR_MEMORY) return scanned;
        if (scanned) status = scanned;
    }
    return status;
}

ens_status ens_end_loans(Store *store) {
    ens_status status = close_and_scan(store);
    if (status == ENS_ERROR_MEMORY) return status;
    ens_end_derived_loans(store, 0);
    store->journal.lending = store->shadowed.count > 0;
    return status;
}

ens_status ens_journal_gather_whole(Store *store) {
    store->whole_before = store->journal.records.count;
    return close_and_scan(store);
}

static void restore_presence(Column *column, uint32_t slot, bool present) {
    if (column->derived) mark_stale(column, slot);
    set_presence(column, slot, present);
}

static void restore_bytes(const Record *record, const Cells *cells) {
    if (record->kind > WAS_VALUE) {
        ens_patch_apply(record->before.outside, cell_at(cells, record->slot));
    } else if (cells->size) {
        copy_bytes(cell_at(cells, record->slot), record_image(record, cells->size), cells->size);
    }
}

static void restore_rows(Column *column, uint32_t first, const uint64_t *mask, uint32_t words) {
    for (uint32_t i = 0; i < words; i++) {
        uint64_t rows = column->derived ? mask[i] : mask[i] & ~column->head.present[first / 64 + i];
        while (rows) restore_presence(column, first + i * 64 + take_bit(&rows), true);
    }
}

/* `rows` is the mask to go by if the record's run is still open: its patch then covers absent rows too. */
static void undo(Store *store, const Record *record, const uint64_t *rows, bool in_step) {
    Column *column = &store->columns[record->column];
    if (record->flags & SETS_TOUCHED) clear_touched(store, record);
    if (in_step && (record->flags & FROM_SHADOW)) return;
    bool had = record->kind >= WAS_VALUE;
    if (had || (record->flags & HAS_LEFTOVER)) restore_bytes(record, &column->values);
    if (had && column->shadow && !in_step) restore_bytes(record, column->shadow);

    if (record->kind == WAS_ROWS) {
        const Patch *patch = record->before.outside;
        restore_rows(column, record->slot, rows ? rows : patch->mask, patch->shape.words);
        return;
    }
    if (record->kind == WAS_FREE) column->space->slots[record->slot].generation = generation_before(record);
    restore_presence(column, record->slot, had);
    if (column == column->space->alive) refresh_free(column->space, record->slot);
}

void ens_journal_rewind(Store *store, Mark mark) {
    Journal *journal = &store->journal;
    ens_release_held(store, mark.held, false);
    if (!mark.is_step) {
        for (uint32_t i = 0; i < store->shadowed.count; i++) ens_restore_shadow(store, store->shadowed.items[i]);
    }
    while (journal->records.count > mark.records) {
        uint32_t position = --journal->records.count;
        const Image *image = store->open_images ? &store->images.items[store->open_images - 1] : NULL;
        bool is_open = image && image->record == position;
        undo(store, &journal->records.items[position], is_open ? image->owned : NULL, mark.is_step);
        store->open_images -= is_open;
    }
    arena_rewind(&journal->values, mark.values);
    journal->cut = MIN(journal->cut, mark.records);
    store->whole_before = MIN(store->whole_before, mark.records);
}

bool ens_end_step(Store *store, Mark step, bool keep) {
    Journal *journal = &store->journal;
    if (!keep) ens_journal_rewind(store, step);
    journal->forced--;

    /* If the step is all that the journal was on for, a host that never flushes must not pay for it. */
    if (!journal->forced && !journal->open && !store->holds_slots && !store->shadowed.count && !store->tracks_all) {
        journal_cut(store);
        ens_journal_clear(store);
    }
    return keep;
}

void ens_journal_clear(Store *store) {
    Journal *journal = &store->journal;
    if (store->held.count) ens_release_held(store, 0, true);
    for (uint32_t i = 0; UNLIKELY(journal->has_boxes) && i < journal->records.count; i++) {
        ens_column_free_box(&store->columns[journal->records.items[i].column], journal->records.items[i].slot);
    }
    if (UNLIKELY(store->outgrown.count)) ens_journal_free_outgrown(store);
    journal->has_boxes = false;
    journal->records.count = journal->cut = store->whole_before = 0;
    arena_clear(&journal->values);
}
