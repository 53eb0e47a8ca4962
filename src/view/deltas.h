/* Deltas: the net change of each component over a beat, or over all that happened while views were held. */
#ifndef ENSUE_VIEW_DELTAS_H
#define ENSUE_VIEW_DELTAS_H

#include "view/views.h"

/* A large component has one for each range that is written, in order, unless it is also written whole. */
typedef struct Delta {
    uint32_t slot;
    uint16_t column;
    bool had, has;
    uint32_t old_generation; /* if the column is a space's `alive` */
    Stretch bytes;
    uint32_t sides;   /* where the bytes before are among the words. Those after follow. */
    uint32_t earlier; /* the position of the component's range before this, counted from 1; or 0 */
} Delta;

typedef struct Deltas {
    Store *store;
    Table positions; /* by write_key, counted from 1 */
    Array(Delta) list;
    Words words;
    Pairs order; /* once sealed: those that changed anything, by column and slot */
} Deltas;

static inline uint32_t side_words(const Delta *delta) { return (delta->bytes.end - delta->bytes.first + 7) / 8; }

static inline char *side_of(const Deltas *deltas, const Delta *delta, bool after) {
    return (char *)(deltas->words.items + delta->sides + (after ? side_words(delta) : 0));
}

static inline const Delta *sealed_delta(const Deltas *deltas, uint32_t position) {
    return &deltas->list.items[deltas->order.items[position].value];
}

/* An EditVisitor's function, whose context is the Deltas. */
void ens_add_delta(void *deltas, const Edit *edit);

/* Call it while the store is as the last edit left it. */
void ens_seal_deltas(Deltas *deltas);

/* The slot's generation before them all. */
uint32_t ens_old_generation(const Deltas *deltas, const Space *space, uint32_t slot);

void ens_clear_deltas(Deltas *deltas);
void ens_free_deltas(Deltas *deltas);

/* Adds what the journal has since a record. It must be gathered. */
void ens_add_journal_deltas(Deltas *deltas, uint32_t from);

#endif
