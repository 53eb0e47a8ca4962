/* The journal: a before-image for each component that is written, in the order of first writes.
 *
 * Walked backwards it undoes them. Read forwards from any cut it gives the net changes since, so each reader needs only
 * a position. A cut makes the next write to each component take a new image. */
#ifndef ENSUE_STORE_JOURNAL_H
#define ENSUE_STORE_JOURNAL_H

#include "store/derived.h"

/* What a record's slot was before. */
enum {
    WAS_FREE, /* it was not in use, and had the generation that the record holds */
    WAS_ABSENT = ENS_WAS_ABSENT_,
    WAS_VALUE = ENS_WAS_VALUE_,
    WAS_ROWS,  /* a Patch of the rows of one page, counted from the record's slot */
    WAS_RANGES /* a Patch of part of a large value */
};

enum {
    SETS_TOUCHED = ENS_SETS_TOUCHED_, /* undoing it clears the touched bit */
    FROM_SHADOW = 2,    /* it is older than the step in which it was taken, so undoing that step passes it by */
    ALREADY_VETTED = 4, /* it is of one ens_set, so only rules need its change */
    HAS_LEFTOVER = 8    /* it was absent, but a watcher may yet be shown its last value, so that is kept */
};

typedef struct Shape {
    uint32_t start, end; /* unit 0 is at byte `start` of its value or block; no unit goes past `end` */
    uint32_t unit;
    uint32_t words;
} Shape;

/* A mask of units, followed by the bytes of those whose bits are set. */
typedef struct Patch {
    Shape shape;
    uint64_t mask[];
} Patch;

static inline char *patch_bytes(const Patch *patch) { return (char *)(patch->mask + patch->shape.words); }

static inline size_t unit_start(Shape shape, uint32_t unit) {
    return MIN(shape.start + (size_t)unit * shape.unit, shape.end);
}
static inline size_t stretch_size(Shape shape, Stretch units) {
    return unit_start(shape, units.end) - unit_start(shape, units.first);
}

/* Writes the patch's bytes back over a value or block. */
void ens_patch_apply(const Patch *patch, char *to);

static inline bool is_journaled(const Store *store, const Column *column) {
    return store->journal.open | store->journal.forced | column->head.tracked;
}

static inline void note_write(Store *store, const Column *column) { store->journal.written |= column->head.writes; }

/* The value or Patch in a record of one. */
HOT_INLINE const void *record_image(const Record *record, size_t size) {
    return record->kind <= WAS_VALUE && size <= ENS_RECORD_ROOM_ ? record->before.inside : record->before.outside;
}

static inline uint32_t generation_before(const Record *record) {
    return (uint32_t)load_bits(record->before.inside, sizeof(uint32_t));
}

/* A record's column, kind and flags, as one number. */
HOT_INLINE uint32_t heading_of(const Record *record) {
    uint32_t heading;
    memcpy(&heading, (const char *)record + offsetof(Record, column), sizeof heading);
    return heading;
}

HOT_INLINE bool is_edit(const Column *column, const Record *record) {
    return record->kind == WAS_VALUE && test_bit(column->head.present, record->slot);
}

/* Whether a record holds a value inside itself, from which its component has only changed since the last cut. */
HOT_INLINE bool is_first_small_edit(const Column *column, const Record *record) {
    return column->values.size - 1 < ENS_RECORD_ROOM_ && (record->flags & SETS_TOUCHED) && is_edit(column, record);
}

void ens_journal_free_outgrown(Store *store);
bool ens_reserve_records(Store *store, uint32_t count);
bool ens_add_record(Store *store, Column *column, uint32_t slot, uint8_t kind, const void *before, uint8_t flags);
bool ens_touch_slowly(Store *store, Column *column, uint32_t slot, const char *value);

/* As touch, for a caller that knows the column's size as a constant, and keeps its derived data current itself. */
HOT_INLINE bool record_write(Store *store, Column *column, uint32_t slot, const char *value, size_t size) {
    if (LIKELY(!column->unusual && !store->journal.forced)) {
        bool done = value ? ens_touch_(&store->head, &column->head, slot, WAS_VALUE, value, size)
                          : ens_touch_(&store->head, &column->head, slot, WAS_ABSENT, NULL, 0);
        if (LIKELY(done)) return true;
    }
    return ens_touch_slowly(store, column, slot, value);
}

/* Call this before any write to a reserved slot. `value` is the component, or NULL if it is absent. */
HOT_INLINE bool touch(Store *store, Column *column, uint32_t slot, const char *value) {
    if (column->derived) mark_stale(column, slot);
    return record_write(store, column, slot, value, column->values.size);
}

/* As touch, before a slot that is not in use gets an occupant or another generation. */
bool ens_touch_free_slot(Store *store, Space *space, uint32_t slot);

/* As touch, for a write to only these bytes of a large component that is present. */
bool ens_touch_range(Store *store, Column *column, uint32_t slot, uint32_t offset, uint32_t size);

/* As touch, for the present rows of a run or page, until ens_end_run is called with the ticket. */
bool ens_touch_run(Store *store, Column *column, uint32_t first, uint32_t length, uint64_t ticket);
void ens_end_run(Store *store, uint64_t ticket);

/* The library's own writes. They return the value to write to, or NULL on failure. */

HOT_INLINE void *write_value(Store *store, Column *column, uint32_t slot) {
    char *value = value_at(column, slot);
    return touch(store, column, slot, value) ? value : NULL;
}

/* The component may be absent. It is then ready for set_present, and its contents are left over. */
HOT_INLINE void *prepare_value(Store *store, Column *column, uint32_t slot) {
    if (!reserve_slot(store, column, slot)) return NULL;
    char *value = value_at(column, slot);
    return touch(store, column, slot, test_bit(column->head.present, slot) ? value : NULL) ? value : NULL;
}

/* The component must be present. */
HOT_INLINE bool remove_value(Store *store, Column *column, uint32_t slot) {
    if (!write_value(store, column, slot)) return false;
    set_absent(column, slot);
    if (UNLIKELY(column->unusual)) ens_column_free_box(column, slot);
    return true;
}

ens_status ens_end_loans(Store *store);

/* Brings in the writes made through pointers, and so expires those. Returns ENS_ERROR_EXPIRED_POINTER, which has not
 * stopped it, or ENS_ERROR_MEMORY, after which it can be tried again. */
static inline ens_status journal_gather(Store *store) { return store->journal.lending ? ens_end_loans(store) : ENS_OK; }

/* As journal_gather, but the pointers that are out stay covered until the next read: their images are kept whole. */
ens_status ens_journal_gather_whole(Store *store);

HOT_INLINE void clear_touched(Store *store, const Record *record) {
    Column *column = &store->columns[record->column];
    if (LIKELY(record->kind != WAS_ROWS)) {
        clear_bit(column->head.touched, record->slot);
        return;
    }
    const Patch *patch = record->before.outside;
    for (uint32_t i = 0; i < patch->shape.words; i++) column->head.touched[record->slot / 64 + i] &= ~patch->mask[i];
}

/* The journal must be gathered. */
HOT_INLINE void journal_cut(Store *store) {
    Journal *journal = &store->journal;
    const Record *records = journal->records.items;
    for (uint32_t i = journal->cut, end = journal->records.count; i < end; i++) clear_touched(store, &records[i]);
    journal->cut = journal->records.count;
    journal->unmarked = false;
}

/* Makes the next write to each component take a new record, so that the records tell who wrote what. Unlike a cut, it
 * expires no pointer. `from` is where it was last called. Without `all`, it is only for the columns that are read. */
void ens_journal_part(Store *store, uint32_t from, bool all);

/* Cuts, and leaves the net changes since the position `from`, an earlier cut, in store->changes, in no useful order.
 * They are good until it is next called. */
bool ens_journal_read(Store *store, uint32_t from);
void ens_journal_forget_changes(Store *store);

/* Whether the writes since this position, which must be gathered, have changed anything. It can err towards yes for
 * what was changed and then changed back. */
bool ens_journal_has_changes(Store *store, uint32_t from);

/* Lists a pair for each write since `from` to a column that is read, sorted by write_key: the value is its position.
 */
bool ens_journal_list_writes(Store *store, uint32_t from, Pairs *writes);
static inline uint64_t write_key(uint16_t column, uint32_t slot) { return (uint64_t)column << 32 | slot; }

typedef struct Mark {
    ArenaMark values;
    uint32_t records, held;
    bool is_step;
} Mark;

/* A point to rewind to. It must be at a cut. */
static inline Mark journal_mark(const Store *store) {
    return (Mark){arena_mark(&store->journal.values), store->journal.records.count, store->held.count, false};
}

/* A step is a mark that needs no cut, so pointers stay good across it. Until it ends, every write is recorded. */
static inline Mark begin_step(Store *store) {
    Mark mark = journal_mark(store);
    mark.is_step = true;
    store->journal.forced++;
    return mark;
}

/* Keeps the step's writes or undoes them, and returns `keep`. */
bool ens_end_step(Store *store, Mark step, bool keep);

/* Makes several writes atomic. An open action needs no step for that, since a failure undoes it all. */
static inline Mark begin_atomic(Store *store) { return store->journal.open ? (Mark){0} : begin_step(store); }
static inline bool end_atomic(Store *store, Mark mark, bool keep) {
    return mark.is_step ? ens_end_step(store, mark, keep) : keep;
}

/* Undoes everything since the mark. It allocates nothing. */
void ens_journal_rewind(Store *store, Mark mark);

/* Forgets all of the records, which must be cut, and lets go of held slots. */
void ens_journal_clear(Store *store);

static inline size_t journal_bytes(const Store *store) {
    return store->journal.records.count * sizeof(Record) + arena_used(&store->journal.values);
}

/* It grows by what an action takes: its journal, and the texts, lists and large components that it makes. */
static inline size_t bytes_taken(const Store *store) {
    return journal_bytes(store) + store->pool.made + store->large_added;
}

/* Images and shadows, for the journal's own files. */
bool ens_open_value_image(Store *store, Column *column, uint32_t slot, const char *value);
bool ens_close_images(Store *store);
bool ens_record_rows(Store *store, Column *column, uint32_t first, const uint64_t *mask, uint32_t words,
                     const char *rows);
ens_status ens_audit_value(Store *store, Column *column, uint32_t slot);
ens_status ens_scan_shadow(Store *store, Column *column);
bool ens_differs_from_shadow(const Store *store, Column *column);
void ens_restore_shadow(Store *store, Column *column);

#endif
