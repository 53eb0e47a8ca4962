/* Telling a follower what is read. */
#include "store/derived.h"
#include "store/query.h"

/* An inlined read that finds no column makes a call, which can tell of it. */
void ens_divert_reads(Store *store, Diversion *diversion) {
    diversion->reads = store->reads;
    if (store->reads.all) return;
    memcpy(diversion->buckets, store->head.buckets, sizeof diversion->buckets);
    for (size_t i = 0; i < ENS_BUCKETS_; i++) store->head.buckets[i] = &store->columns[ENTITY_COLUMN].head;
    store->reads.all = true;
}

void ens_restore_reads(Store *store, const Diversion *diversion) {
    if (!diversion->reads.all) memcpy(store->head.buckets, diversion->buckets, sizeof diversion->buckets);
    store->reads = diversion->reads;
}

Column *ens_diverted_column(const Store *store, uint64_t key) {
    const Type *type = key ? type_by_key(store->book, key) : NULL;
    return type && !is_event(type) ? &store->columns[type->number] : NULL;
}

void ens_note_query(Store *store, const ens_query_state_ *state) {
    bool is_family = state->source == FROM_CHILDREN;
    uint64_t parent = is_family ? slot_of(state->key[0]) : 0;
    for (unsigned i = 0; state->source != NO_SOURCE && i < state->aspect.end; i++)
        note_read(store, (Reading){.kind = is_family ? READ_FAMILY : READ_MEMBERS,
                                   .column = state->aspect.columns[i],
                                   .id = parent});
    if (state->order.field)
        note_read(
            store,
            (Reading){.kind = is_family ? READ_FAMILY : READ_COLUMN, .column = state->order.column, .id = parent});
    if (state->source == FROM_INDEX)
        note_read(store, (Reading){.kind = READ_COLUMN, .column = store->indexes[state->index].column->head.number});
    if (is_family) note_children(store, parent);
}
