/* What the two halves of querying share: single entities in query.c, and runs in runs.c. */
#ifndef ENSUE_STORE_QUERY_H
#define ENSUE_STORE_QUERY_H

#include "store/store.h"

/* Where a query's entities come from. A zeroed query has no source, and matches nothing. */
enum { NO_SOURCE, FROM_ASPECT, FROM_INDEX, FROM_CHILDREN };
enum { NOT_STEPPED, BY_ENTITY, BY_RUN, BY_PAGE, FINISHED };

static inline ens_query query_over(Store *store, const Aspect *aspect, const Order *order) {
    return (ens_query){.state_ = {.world = world_of(store), .aspect = *aspect, .order = *order, .source = FROM_ASPECT}};
}

/* The matches in one page. */
typedef struct Matches {
    uint32_t first, words;
    uint64_t bits[PAGE_WORDS];
} Matches;

/* Finds the next page with a match at `from` or later. Earlier matches in it are left out. */
bool ens_next_matches(const Store *store, const Aspect *aspect, uint32_t from, Matches *found);

/* Sorts store->pairs, whose keys are slots, by an order that has a field. It overwrites the keys. */
bool ens_sort_by_order(Store *store, const Order *order);

/* Sets how the query is stepped, or checks that it is the same as before. False if the query is over. */
bool ens_start_step(ens_query *query, uint8_t stepping, const char *call);

/* The query's buffer, which the first call claims. On failure it ends the query, and returns NULL. */
Cursor *ens_cursor_of(Store *store, ens_query *query);

/* Leaves all that a query gives in store->found. */
bool ens_gather_query(Store *store, const ens_query_state_ *state);

/* Tells whoever follows reads of all that decides a query's entities and their order. */
void ens_note_query(Store *store, const ens_query_state_ *state);

static inline void follow_query(Store *store, const ens_query_state_ *state) {
    if (UNLIKELY(store->reads.all)) ens_note_query(store, state);
}

/* Takes back the buffers of queries that rules abandoned. */
void ens_reclaim_cursors(Store *store);
void ens_cursors_free(Store *store);

#endif
