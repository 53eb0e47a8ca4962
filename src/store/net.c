/* Reading the journal: the net change of each component over a stretch of records. The touched bits tell a component's
 * first record from its later ones, and reading clears them. */
#include "store/journal.h"

static void mark_again(Store *store, uint32_t from) {
    for (uint32_t at = from; at < store->journal.records.count; at++) {
        const Record *record = &store->journal.records.items[at];
        Column *column = &store->columns[record->column];
        if (record->kind == WAS_ROWS) {
            const Patch *patch = record->before;
            for (uint32_t i = 0; i < patch->words; i++) column->touched[record->slot / 64 + i] |= patch->mask[i];
        } else if (!(record->flags & WAS_VETTED) || column->type->plan->is_read) {
            set_bit(column->touched, record->slot);
        }
    }
}

HOT_INLINE void forget_changes(Journal *journal) {
    const Change *changes = journal->changes.items;
    for (uint32_t i = 0, count = journal->has_flips ? journal->changes.count : 0; i < count; i++) {
        changes[i].column->flipped[changes[i].slot / 64] = 0;
    }
    journal->has_flips = false;
    journal->changes.count = 0;
    arena_clear(&journal->change_values);
}

void ens_journal_forget_changes(Store *store) { forget_changes(&store->journal); }

/* The caller has made room. `before` is NULL if the component was absent. */
HOT_INLINE void add_change(Journal *journal, Column *column, uint32_t slot, const char *before) {
    bool present = test_bit(column->head.present, slot);
    uint8_t notice = ENS_CHANGED;
    if (UNLIKELY(!before || !present)) {
        if (!before && !present) return;
        notice = present ? ENS_ADDED : ENS_REMOVED;
        before = before ? before : column->type->defaults;
        set_bit(column->flipped, slot);
        journal->has_flips = true;
    }
    journal->changes.items[journal->changes.count++] = (Change){column, before, value_at(column, slot), slot, notice};
}

static NEVER_INLINE bool read_rows(Store *store, const Record *record, uint32_t records_left) {
    Column *column = &store->columns[record->column];
    Patch *patch = record->before;
    bool wanted = column->is_read;
    if (wanted && !array_reserve(&store->memory, &store->journal.changes, patch->words * 64 + records_left))
        return false;
    const char *before = patch_bytes(patch);
    for (uint32_t i = 0; i < patch->words; i++) {
        uint64_t *touched = &column->touched[record->slot / 64 + i];
        for (uint64_t rows = wanted ? patch->mask[i] : 0; rows; before += patch->unit) {
            uint32_t row = take_bit(&rows);
            if (*touched >> row & 1) add_change(&store->journal, column, record->slot + i * 64 + row, before);
        }
        *touched &= ~patch->mask[i];
    }
    return true;
}

/* A large value's records hold only ranges, so its before-image is the value as it is now with those undone. */
static bool rebuild_large_values(Store *store, uint32_t from) {
    Journal *journal = &store->journal;
    bool built = true;
    for (uint32_t i = 0; built && i < journal->changes.count; i++) {
        Change *change = &journal->changes.items[i];
        const Cells *cells = &change->column->values;
        if (!cells->boxed || change->notice == ENS_ADDED) continue;
        char *copy = arena_take(&store->memory, &journal->change_values, cells->size);
        if (copy) change->before = *box_note(cells, change->slot) = memcpy(copy, change->after, cells->size);
        built = copy != NULL;
    }
    for (uint32_t at = journal->records.count; built && at-- > from;) {
        const Record *record = &journal->records.items[at];
        const Cells *cells = &store->columns[record->column].values;
        char *copy = cells->boxed && record->kind >= WAS_VALUE ? *box_note(cells, record->slot) : NULL;
        if (copy && record->kind == WAS_RANGES) ens_patch_apply(record->before, copy);
        if (copy && record->kind == WAS_VALUE) memcpy(copy, record->before, cells->size);
    }
    for (uint32_t i = 0; i < journal->changes.count; i++) {
        const Cells *cells = &journal->changes.items[i].column->values;
        if (cells->boxed) *box_note(cells, journal->changes.items[i].slot) = NULL;
    }
    return built;
}

bool ens_journal_read(Store *store, uint32_t from) {
    Journal *journal = &store->journal;
    forget_changes(journal);
    uint32_t end = journal->records.count;
    if (!array_reserve(&store->memory, &journal->changes, end - from)) return false;
    if (UNLIKELY(from != journal->cut || journal->unmarked)) mark_again(store, from);

    const Record *records = journal->records.items;
    for (uint32_t at = from; at < end; at++) {
        const Record *record = &records[at];
        Column *column = &store->columns[record->column];
        if (UNLIKELY(record->kind == WAS_ROWS)) {
            if (read_rows(store, record, end - at)) continue;
            journal->cut = at;
            ens_journal_cut(store);
            return false;
        }
        bool first = test_bit(column->touched, record->slot);
        clear_bit(column->touched, record->slot);
        if (first && column->is_read)
            add_change(journal, column, record->slot, record->kind >= WAS_VALUE ? record->before : NULL);
    }
    journal->cut = end;
    journal->unmarked = false;
    return !journal->has_boxes || rebuild_large_values(store, from);
}

static bool list_write(Store *store, Pairs *writes, const Record *record, uint32_t row, uint32_t position) {
    return push_pair(&store->memory, writes, write_key(record->column, record->slot + row), position);
}

bool ens_journal_list_writes(Store *store, uint32_t from, Pairs *writes) {
    bool listed = true;
    for (uint32_t at = from; listed && at < store->journal.records.count; at++) {
        const Record *record = &store->journal.records.items[at];
        if (!store->columns[record->column].is_read) continue;
        if (record->kind != WAS_ROWS) {
            listed = list_write(store, writes, record, 0, at);
            continue;
        }
        const Patch *patch = record->before;
        for (uint32_t i = 0; i < patch->words; i++) {
            for (uint64_t rows = patch->mask[i]; rows && listed;)
                listed = list_write(store, writes, record, i * 64 + take_bit(&rows), at);
        }
    }
    return listed && sort_pairs(&store->memory, writes, 0);
}
