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
        column->has_flips = false;
    }
    store->has_flips = false;
}

HOT_INLINE void forget_changes(Store *store) {
    if (store->has_flips) forget_flips(store);
    store->changes.count = 0;
    arena_clear(&store->change_values);
}

void ens_journal_forget_changes(Store *store) { forget_changes(store); }

/* Some changes to one column, while they are read. It copies what the loops need, since for all that a compiler knows
 * their stores could change the column. */
typedef struct Group {
    Column *column;
    const uint64_t *present;
    uint64_t *touched, *flipped;
    const char *defaults;
    uint64_t flips;
    Change *next;
} Group;

/* The caller has made room for the changes. */
HOT_INLINE Group begin_group(const Store *store, Column *column) {
    Change *first = store->changes.items + store->changes.count;
    return (Group){column, column->head.present, column->head.touched, column->flipped, column->type->defaults, 0,
                   first};
}

HOT_INLINE void end_group(Store *store, const Group *group) {
    Change *first = store->changes.items + store->changes.count;
    if (group->next == first) return;
    first->alike = (uint16_t)(group->next - first);
    store->changes.count += first->alike;
    group->column->has_flips |= group->flips != 0;
    store->has_flips |= group->flips != 0;
}

/* The commonest change by far: the component was there, and is. Only its first record counts. */
HOT_INLINE void add_edit(Group *group, size_t slot, const char *before, char *after, bool first) {
    *group->next = (Change){group->column, before, after, (uint32_t)slot, 0, ENS_CHANGED};
    group->next += first;
}

/* Any change, with no branch, since arrivals and removals come in any order. */
HOT_INLINE void add_change(Group *group, size_t slot, const char *before, char *after, uint64_t had, uint64_t first) {
    static const uint8_t notices[2][2] = {{0, ENS_ADDED}, {ENS_REMOVED, ENS_CHANGED}};
    uint64_t present = test_bit(group->present, slot), flipped = (first & (had ^ present)) << slot % 64;
    *group->next =
        (Change){group->column, had ? before : group->defaults, after, (uint32_t)slot, 0, notices[had][present]};
    group->flipped[slot / 64] |= flipped;
    group->flips |= flipped;
    group->next += first & (had | present);
}

static NEVER_INLINE bool read_rows(Store *store, const Record *record, uint32_t records_left) {
    Column *column = &store->columns[record->column];
    const Patch *patch = record->before.outside;
    Shape shape = patch->shape;
    if (is_read(column) && shape.words) {
        if (!array_reserve(&store->memory, &store->changes, shape.words * 64 + records_left)) return false;
        Group group = begin_group(store, column);
        const char *before = patch_bytes(patch);
        char *values = value_at(column, record->slot);
        for (uint64_t words = words_in_use(patch->mask, shape.words); words;) {
            uint32_t i = take_bit(&words);
            for (uint64_t rows = patch->mask[i]; rows; before += shape.unit) {
                size_t row = i * 64 + take_bit(&rows), slot = record->slot + row;
                add_change(&group, slot, before, values + row * shape.unit, true, test_bit(group.touched, slot));
            }
        }
        end_group(store, &group);
    }
    uint64_t *touched = column->head.touched + record->slot / 64;
    for (uint32_t i = 0; i < shape.words; i++) touched[i] &= ~patch->mask[i];
    return true;
}

HOT_INLINE bool take_touched(uint64_t *touched, size_t slot) {
    uint64_t before = touched[slot / 64], after = before & ~(UINT64_C(1) << slot % 64);
    touched[slot / 64] = after;
    return before != after;
}

/* These two read on while the records are of one small component, and return where they stopped. */

static NEVER_INLINE const Record *read_edits(Store *store, Column *column, const Record *record, const Record *end) {
    Group group = begin_group(store, column);
    char *const *blocks = column->values.blocks;
    size_t size = column->values.size;
    for (uint32_t heading = heading_of(record); record < end && heading_of(record) == heading; record++) {
        size_t slot = record->slot;
        if (UNLIKELY(!test_bit(group.present, slot))) break;
        add_edit(&group, slot, record->before.inside, blocks[slot / 64] + slot % 64 * size,
                 take_touched(group.touched, slot));
    }
    end_group(store, &group);
    return record;
}

static NEVER_INLINE const Record *read_mixed(Store *store, Column *column, const Record *record, const Record *end) {
    Group group = begin_group(store, column);
    char *const *blocks = column->values.blocks;
    size_t size = column->values.size;
    for (uint16_t number = record->column; record < end && record->column == number && record->kind != WAS_ROWS;
         record++) {
        size_t slot = record->slot;
        add_change(&group, slot, record->before.inside, blocks[slot / 64] + slot % 64 * size, record->kind == WAS_VALUE,
                   take_touched(group.touched, slot));
    }
    end_group(store, &group);
    return record;
}

static const Record *read_some(Store *store, Column *column, const Record *record, const Record *end) {
    if (column->values.size - 1 < ENS_RECORD_ROOM_) {
        end = record + MIN(end - record, PAGE);
        return is_edit(column, record) ? read_edits(store, column, record, end)
                                       : read_mixed(store, column, record, end);
    }
    Group group = begin_group(store, column);
    add_change(&group, record->slot, record_image(record, column->values.size), value_at(column, record->slot),
               record->kind >= WAS_VALUE, take_touched(group.touched, record->slot));
    end_group(store, &group);
    return record + 1;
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
        } else {
            record = read_some(store, column, record, end);
            continue;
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
