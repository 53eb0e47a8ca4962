/* Data derived from a column: indexes, the counts that keep texts and lists alive, and the timers' schedule.
 *
 * None of it is state. The journal marks a slot stale when it is written or rewound, which allocates nothing, and the
 * data catches up when it is next needed. */
#ifndef ENSUE_STORE_DERIVED_H
#define ENSUE_STORE_DERIVED_H

#include "store/store.h"

/* Slots that a pointer can still change, and that an index must therefore look at again for each lookup. */
typedef struct Loan {
    uint32_t first, length;
    uint64_t ticket; /* the query step that ends it, or 0 */
    uint64_t opened; /* the latest ticket at the time */
} Loan;

struct Index {
    const IndexDesc *desc;
    Column *column;
    Index *next; /* on the same column */
    Cells nodes;
    Numbers buckets;
    uint32_t width; /* fields in a key */
    uint32_t distinct_keys;
};

struct Derived {
    uint64_t *stale, *lent; /* in the column's allocation */
    Numbers stale_slots;    /* in the order written; it always has room for every slot */
    Array(Loan) loans;
    uint32_t resting_loans; /* the first so many belong to calls that have returned, so lookups pass them by */
    bool is_busy;
    Column *next_busy, **busy_list;
    Index *indexes;
    Cells held; /* the text and list ids that each slot is counted as holding */

    /* Set by a layer above. It must cope with a slot that has not changed, and may fail for lack of memory. */
    bool (*refresh)(Store *store, uint32_t slot);
};

static inline void mark_busy(Column *column) {
    Derived *derived = column->derived;
    if (derived->is_busy) return;
    derived->is_busy = true;
    derived->next_busy = *derived->busy_list;
    *derived->busy_list = column;
}

HOT_INLINE void mark_stale(Column *column, uint32_t slot) {
    Derived *derived = column->derived;
    if (test_bit(derived->stale, slot)) return;
    mark_busy(column);
    set_bit(derived->stale, slot);
    derived->stale_slots.items[derived->stale_slots.count++] = slot;
}

/* Gives a column that has no slots yet its Derived, and returns it, or NULL. */
Derived *ens_derive_from(Store *store, Column *column);
bool ens_derive_all(Store *store);
void ens_derived_free(Store *store);

/* Notes that the caller now has a pointer to these slots of an indexed column. */
bool ens_lend(Store *store, Column *column, uint32_t first, uint32_t length, uint64_t ticket);

/* Ends the loans with this ticket, or all of them for 0. */
void ens_end_derived_loans(Store *store, uint64_t ticket);

/* Call this when the code that has the loans returns. Lookups stop looking at them, so that a rule that moves each of
 * many entities does not pay for all the earlier ones. They are looked at once more when they end. */
void ens_rest_loans(Store *store);

bool ens_catch_up(Store *store, Column *column);

/* Also sees what pointers to a scanned type have written since the last scan. */
bool ens_catch_up_for_lookup(Store *store, Column *column);

/* Brings the pool's counts up to date with the columns. The journal's before-images are not counted. If it may
 * allocate, those columns' indexes catch up too. */
void ens_count_holders(Store *store, bool may_allocate);

Index ens_make_index(const IndexDesc *desc, Column *column);

/* Reads the key of a value into `key`. */
void ens_index_key(const Index *index, const char *value, uint64_t *key);
bool ens_index_refresh(Store *store, Index *index, uint32_t slot);

/* Leaves a pair in store->pairs for each slot that has this key now, sorted, with the slot as its key. */
bool ens_index_find(Store *store, Index *index, const uint64_t *key);

#endif
