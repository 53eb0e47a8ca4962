/* Reading the journal: the net change of each component over a stretch of records. The touched bits tell a component's
 * first record from its later ones, and reading clears them. */
#include "store/journal.h"

static NEVER_INLINE void mark_again(Store *store, uint32_t from) {
    for (uint32_t at = from; at < store->journal.records.count; at++) {
        const Record *record = &store->journal.records.items[at];
        Column *column = &store->columns[record->column];
        if (record->kind == WAS_ROWS) {
            const Patch *patch = record->before.outside;
            for (uint32_t i = 0; i < patch->shape.words; i++)
                column->head.touched[record->slot / 64 + i] |= patch->mask[i];
        } else if (!(record->flags & ALREADY_VETTED) || column->type->plan->is_read) {
            set_bit(column->head.touched, record->slot);
        }
    }
}

static NEVER_INLINE void forget_flips(Store *store) {
    for (const Change *change = store->changes.items, *end = change + store->changes.count; change < end;) {
        Column *column = change->column;
        const Change *next = change + change->alike;
        for (uint64_t *flipped = column->flipped; change < next; change++) flipped[change->slot / 64] = 0;
        column->flips = 0;
    }
    store->has_flips = false;
}

HOT_INLINE void forget_changes(Store *store) {
    if (store->has_flips) forget_flips(store);
    store->changes.count = 0;
    arena_clear(&store->change_values);
}

void ens_journal_forget_changes(Store *store) { forget_changes(store); }

/* Appends the component's change if it has one, with no branch, since arrivals and removals come in any order. The
 * caller has made room. */
HOT_INLINE Change *add_change(Change *restrict next, Column *column, size_t slot, const char *before, char *after,
                              bool had, bool first) {
    uint64_t present = column->head.present[slot / 64] >> slot % 64 & 1, flipped = first & (had ^ present);
    uint8_t notice = (uint8_t)((ENS_ADDED << had) >> 2 * (had & present));
    *next = (Change){column, had ? before : column->type->defaults, after, (uint32_t)slot, 0, notice};
    column->flipped[slot / 64] |= flipped << slot % 64;
    column->flips += flipped;
    return next + (first & (had | present));
}

/* The commonest change by far: the component was there, and is. */
HOT_INLINE Change *add_edit(Change *restrict next, Column *column, uint32_t slot, const char *before, char *after,
                            bool first) {
    *next = (Change){column, before, after, slot, 0, ENS_CHANGED};
    return next + first;
}

/* Closes a group of changes to one column. */
HOT_INLINE void end_group(Store *store, const Column *column, Change *first, const Change *end) {
    if (end == first) return;
    first->alike = (uint16_t)(end - first);
    store->changes.count += first->alike;
    store->has_flips |= column->flips != 0;
}

static NEVER_INLINE bool read_rows(Store *store, const Record *record, uint32_t records_left) {
    Column *column = &store->columns[record->column];
    const Patch *patch = record->before.outside;
    Shape shape = patch->shape;
    uint64_t *touched = column->head.touched + record->slot / 64;
    if (is_read(column) && shape.words) {
        if (!array_reserve(&store->memory, &store->changes, shape.words * 64 + records_left)) return false;
        Change *first = store->changes.items + store->changes.count, *next = first;
        const char *before = patch_bytes(patch);
        const uint64_t *present = column->head.present + record->slot / 64;
        char *values = value_at(column, record->slot);
        for (uint64_t words = words_in_use(patch->mask, shape.words); words;) {
            uint32_t i = take_bit(&words);
            uint64_t rows = patch->mask[i];
            do {
                uint32_t bit = take_bit(&rows), row = i * 64 + bit, slot = record->slot + row;
                char *after = values + (size_t)row * shape.unit;
                bool is_first = touched[i] >> bit & 1;
                next = LIKELY(present[i] >> bit & 1) ? add_edit(next, column, slot, before, after, is_first)
                                                     : add_change(next, column, slot, before, after, true, is_first);
                before += shape.unit;
            } while (rows);
        }
        end_group(store, column, first, next);
    }
    for (uint32_t i = 0; i < shape.words; i++) touched[i] &= ~patch->mask[i];
    return true;
}

HOT_INLINE bool take_touched(uint64_t *touched, size_t slot) {
    uint64_t before = touched[slot / 64], after = before & ~(UINT64_C(1) << slot % 64);
    touched[slot / 64] = after;
    return before != after;
}

HOT_INLINE Change *read_one(Change *next, Column *column, const Record *record, const char *before, char *after) {
    bool first = take_touched(column->head.touched, record->slot);
    return add_change(next, column, record->slot, before, after, record->kind >= WAS_VALUE, first);
}

/* Reads on while the records are of one small component: first its edits, then whatever follows. Returns where it
 * stopped. */
static NEVER_INLINE const Record *read_alike(Store *store, Column *restrict column, const Record *record,
                                             const Record *end) {
    Change *first = store->changes.items + store->changes.count, *next = first;
    size_t size = column->values.size;
    char *const *blocks = column->values.blocks;
    uint16_t number = record->column;
    end = record + MIN(end - record, PAGE);
    for (; record < end && record->column == number && is_edit(column, record); record++) {
        size_t slot = record->slot;
        next = add_edit(next, column, record->slot, record->before.inside, blocks[slot / 64] + slot % 64 * size,
                        take_touched(column->head.touched, slot));
    }
    for (; record < end && record->column == number && record->kind != WAS_ROWS; record++) {
        size_t slot = record->slot;
        next = read_one(next, column, record, record->before.inside, blocks[slot / 64] + slot % 64 * size);
    }
    end_group(store, column, first, next);
    return record;
}

static void read_alone(Store *store, Column *column, const Record *record) {
    Change *change = store->changes.items + store->changes.count;
    const char *before = record_image(record, column->values.size);
    end_group(store, column, change, read_one(change, column, record, before, value_at(column, record->slot)));
}

/* A large value's records hold only ranges, so its before-image is the value as it is now with those undone. */
static NEVER_INLINE bool rebuild_large_values(Store *store, uint32_t from) {
    Journal *journal = &store->journal;
    bool built = true;
    for (uint32_t i = 0; built && i < store->changes.count; i++) {
        Change *change = &store->changes.items[i];
        const Cells *cells = &change->column->values;
        if (!cells->boxed || change->notice == ENS_ADDED) continue;
        char *copy = arena_take(&store->memory, &store->change_values, cells->size);
        if (copy) change->before = *box_note(cells, change->slot) = memcpy(copy, change->after, cells->size);
        built = copy != NULL;
    }
    for (uint32_t at = journal->records.count; built && at-- > from;) {
        const Record *record = &journal->records.items[at];
        const Cells *cells = &store->columns[record->column].values;
        char *copy = cells->boxed && record->kind >= WAS_VALUE ? *box_note(cells, record->slot) : NULL;
        if (copy && record->kind == WAS_RANGES) ens_patch_apply(record->before.outside, copy);
        if (copy && record->kind == WAS_VALUE) memcpy(copy, record->before.outside, cells->size);
    }
    for (uint32_t i = 0; i < store->changes.count; i++) {
        const Cells *cells = &store->changes.items[i].column->values;
        if (cells->boxed) *box_note(cells, store->changes.items[i].slot) = NULL;
    }
    return built;
}

/* Leaves the journal cut, so that the same records can be read again. */
static COLD bool give_up(Store *store, const Record *unread) {
    store->journal.cut = (uint32_t)(unread - store->journal.records.items);
    journal_cut(store);
    return false;
}

bool ens_journal_read(Store *store, uint32_t from) {
    Journal *journal = &store->journal;
    forget_changes(store);
    if (UNLIKELY(from == journal->records.count)) return true;
    if (!array_reserve(&store->memory, &store->changes, journal->records.count - from)) return false;
    if (UNLIKELY(from != journal->cut || journal->unmarked)) mark_again(store, from);

    for (const Record *record = journal->records.items + from, *end = journal->records.items + journal->records.count;
         record < end;) {
        Column *column = &store->columns[record->column];
        if (UNLIKELY(record->kind == WAS_ROWS)) {
            if (!read_rows(store, record, (uint32_t)(end - record))) return give_up(store, record);
        } else if (!is_read(column)) {
            take_touched(column->head.touched, record->slot);
        } else if (record + 1 < end && record[1].column == record->column &&
                   column->values.size - 1 < ENS_RECORD_ROOM_) {
            record = read_alike(store, column, record, end);
            continue;
        } else {
            read_alone(store, column, record);
        }
        record++;
    }
    journal->cut = journal->records.count;
    journal->unmarked = false;
    return LIKELY(!journal->has_boxes) || rebuild_large_values(store, from);
}

static bool list_write(Store *store, Pairs *writes, const Record *record, uint32_t row, uint32_t position) {
    return push_pair(&store->memory, writes, write_key(record->column, record->slot + row), position);
}

bool ens_journal_list_writes(Store *store, uint32_t from, Pairs *writes) {
    bool listed = true;
    writes->count = 0;
    for (uint32_t at = from; listed && at < store->journal.records.count; at++) {
        const Record *record = &store->journal.records.items[at];
        if (!is_read(&store->columns[record->column])) continue;
        if (record->kind != WAS_ROWS) {
            listed = list_write(store, writes, record, 0, at);
            continue;
        }
        const Patch *patch = record->before.outside;
        for (uint32_t i = 0; i < patch->shape.words; i++) {
            for (uint64_t rows = patch->mask[i]; rows && listed;)
                listed = list_write(store, writes, record, i * 64 + take_bit(&rows), at);
        }
    }
    return listed && sort_pairs(&store->memory, writes, 0);
}
