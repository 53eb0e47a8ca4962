/* Swaps: what the journal recorded, in a form that lasts and that works both ways.
 *
 * Each swap holds the side of a change that the store does not have. Exchanging them from last to first undoes the
 * changes and leaves the swaps holding the new values, so exchanging them from first to last redoes it all. */
#ifndef ENSUE_STORE_SWAPS_H
#define ENSUE_STORE_SWAPS_H

#include "store/store.h"

enum {
    SWAP_ROWS,      /* whole values in neighbouring slots of one block, and whether each is present */
    SWAP_RANGE,     /* some bytes of a large value, which is present on both sides */
    SWAP_GENERATION /* of a slot, whose column is its space's `alive` */
};

typedef struct Swap {
    uint32_t slot;
    uint16_t column;
    uint8_t kind, rows;
    union {
        uint64_t present; /* a bit for each row */
        Stretch bytes;
        uint32_t generation;
    } other;
} Swap;

typedef struct Swaps {
    Array(Swap) list;
    Words words; /* their bytes in the same order, each padded to a whole word */
} Swaps;

/* A position between two swaps. */
typedef struct Place {
    uint32_t swap, word;
} Place;

static inline Place end_of(const Swaps *swaps) { return (Place){swaps->list.count, swaps->words.count}; }

static inline void truncate_swaps(Swaps *swaps, Place end) {
    swaps->list.count = end.swap;
    swaps->words.count = end.word;
}

HOT_INLINE size_t swap_size(const Column *column, const Swap *swap) {
    if (UNLIKELY(swap->kind == SWAP_RANGE)) return swap->other.bytes.end - swap->other.bytes.first;
    return (size_t)swap->rows * column->values.size;
}

HOT_INLINE uint32_t swap_words(const Column *column, const Swap *swap) {
    return (uint32_t)((swap_size(column, swap) + 7) / 8);
}

/* Appends swaps for some of the journal's records, which must be gathered. */
bool ens_capture(Store *store, Swaps *swaps, Stretch records);

/* Empties `swaps`, and captures the records from this one on. */
static inline bool capture_since(Store *store, Swaps *swaps, uint32_t first) {
    truncate_swaps(swaps, (Place){0});
    return ens_capture(store, swaps, (Stretch){first, store->journal.records.count});
}

/* What an exchange has just done to one slot. */
typedef struct Edit {
    Column *column;
    uint32_t slot;
    uint32_t old_generation;    /* if that is what changed */
    Stretch bytes;              /* of the value */
    const char *before, *after; /* where those bytes are, left over on an absent side; NULL for a new generation */
    bool had, has;
} Edit;

typedef struct EditVisitor {
    void (*visit)(void *context, const Edit *edit); /* may be NULL */
    void *context;
} EditVisitor;

/* Exchanges the swaps between two places, in whichever direction that is, to have a look. Nothing that is derived hears
 * of it, so the caller must come back before anything else uses the store. The journal must still have the records. */
void ens_exchange(Store *store, Swaps *swaps, Place from, Place to, EditVisitor visitor);

/* Shows the visitor the changes in order, and leaves them done. */
static inline void review_swaps(Store *store, Swaps *swaps, Place first, Place end, EditVisitor visitor) {
    ens_exchange(store, swaps, end, first, (EditVisitor){0});
    ens_exchange(store, swaps, first, end, visitor);
}

/* Exchanges them for good, between actions. The swaps must hold their texts and lists. Reserving comes first, and is
 * all that can fail. */
bool ens_reserve_for_swaps(Store *store, const Swaps *swaps, Place from, Place to);
void ens_apply_swaps(Store *store, Swaps *swaps, Place from, Place to, EditVisitor visitor);

/* Holds or drops the texts and lists in some swaps. */
void ens_visit_swapped_ids(Store *store, const Swaps *swaps, Place first, Place end, IdVisitor *visit);

static inline void visit_swapped_ids(Store *store, const Swaps *swaps, Place first, Place end, IdVisitor *visit) {
    if (store->pool.entries.count) ens_visit_swapped_ids(store, swaps, first, end, visit);
}

/* Takes out the swaps between two places, and closes the gap. */
void ens_remove_swaps(Swaps *swaps, Place first, Place end);

static inline void free_swaps(const Memory *memory, Swaps *swaps) {
    array_free(memory, &swaps->list);
    array_free(memory, &swaps->words);
}

#endif
