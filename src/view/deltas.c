#include "view/deltas.h"

static void visit_part(Deltas *deltas, const Delta *delta, bool after, Stretch bytes, IdVisitor *visit) {
    const Type *type = deltas->store->columns[delta->column].type;
    if (type->values && (after ? delta->has : delta->had))
        ens_visit_ids(type, side_of(deltas, delta, after) + bytes.first - delta->bytes.first, bytes, visit,
                      &deltas->store->pool);
}

static void visit_side(Deltas *deltas, const Delta *delta, bool after, IdVisitor *visit) {
    visit_part(deltas, delta, after, delta->bytes, visit);
}

static bool is_whole(const Deltas *deltas, const Delta *delta) {
    return delta->bytes.end - delta->bytes.first == deltas->store->columns[delta->column].values.size;
}

/* A whole value takes the place of the ranges that came before it. */
static void absorb_ranges(Deltas *deltas, const Delta *whole) {
    for (uint32_t position = whole->earlier; position;) {
        Delta *range = &deltas->list.items[position - 1];
        copy_bytes(side_of(deltas, whole, false) + range->bytes.first, side_of(deltas, range, false),
                   range->bytes.end - range->bytes.first);
        visit_side(deltas, range, false, ens_drop_id);
        visit_side(deltas, range, true, ens_drop_id);
        range->had = range->has = false;
        position = range->earlier;
    }
}

static Delta *begin_delta(Deltas *deltas, const Edit *edit, uint32_t earlier) {
    Store *store = deltas->store;
    Column *column = edit->column;
    bool is_there = is_present(column, edit->slot);
    Delta delta = {edit->slot,
                   column->head.number,
                   edit->after ? edit->had : is_there,
                   false,
                   edit->after ? column->space->slots[edit->slot].generation : edit->old_generation,
                   edit->after ? edit->bytes : all_bytes(column->type),
                   deltas->words.count,
                   earlier};
    if (!array_reserve(&store->memory, &deltas->words, 2 * side_words(&delta) + 1) ||
        !array_reserve(&store->memory, &deltas->list, 1) ||
        !table_put(&store->memory, &deltas->positions, write_key(delta.column, delta.slot), deltas->list.count + 1)) {
        return NULL;
    }
    deltas->words.count += 2 * side_words(&delta);
    copy_bytes(side_of(deltas, &delta, false), edit->after ? edit->before : value_at(column, edit->slot),
               delta.bytes.end - delta.bytes.first);
    if (is_whole(deltas, &delta)) absorb_ranges(deltas, &delta);
    visit_side(deltas, &delta, false, ens_hold_id);
    deltas->list.items[deltas->list.count] = delta;
    return &deltas->list.items[deltas->list.count++];
}

void ens_add_delta(void *context, const Edit *edit) {
    Deltas *deltas = context;
    Column *column = edit->column;
    uint32_t position = (uint32_t)table_get(&deltas->positions, write_key(column->head.number, edit->slot));
    Delta *delta = position ? &deltas->list.items[position - 1] : NULL;
    if ((!delta || !is_whole(deltas, delta)) && !(delta = begin_delta(deltas, edit, position))) return;
    Stretch bytes = edit->after ? edit->bytes : delta->bytes;
    visit_part(deltas, delta, true, bytes, ens_drop_id);
    delta->has = is_present(column, edit->slot);
    copy_bytes(side_of(deltas, delta, true) + bytes.first - delta->bytes.first,
               value_at(column, edit->slot) + bytes.first, bytes.end - bytes.first);
    visit_part(deltas, delta, true, bytes, ens_hold_id);
}

uint32_t ens_old_generation(const Deltas *deltas, const Space *space, uint32_t slot) {
    uint64_t position = table_get(&deltas->positions, write_key(space->alive->head.number, slot));
    return position ? deltas->list.items[position - 1].old_generation : space->slots[slot].generation;
}

/* The library's own components have bytes that are in no field, and matter. */
static bool changes_anything(const Deltas *deltas, const Delta *delta) {
    const Column *column = &deltas->store->columns[delta->column];
    const char *before = side_of(deltas, delta, false), *after = side_of(deltas, delta, true);
    bool is_new =
        ens_old_generation(deltas, column->space, delta->slot) != column->space->slots[delta->slot].generation;
    if (delta->had != delta->has || (is_new && (delta->has || column == column->space->alive))) return true;
    if (!delta->has) return false;
    return column->sealed ? memcmp(before, after, column->values.size) != 0
                          : ens_bytes_differ(column->type, before, after, delta->bytes);
}

void ens_seal_deltas(Deltas *deltas) {
    deltas->order.count = 0;
    for (uint32_t i = 0; i < deltas->list.count; i++) {
        const Delta *delta = &deltas->list.items[i];
        if (changes_anything(deltas, delta))
            push_pair(&deltas->store->memory, &deltas->order, write_key(delta->column, delta->slot), i);
    }
    sort_pairs(&deltas->store->memory, &deltas->order, 0);
}

void ens_clear_deltas(Deltas *deltas) {
    for (uint32_t i = 0; i < deltas->list.count; i++) {
        visit_side(deltas, &deltas->list.items[i], false, ens_drop_id);
        visit_side(deltas, &deltas->list.items[i], true, ens_drop_id);
    }
    deltas->list.count = deltas->words.count = deltas->order.count = 0;
    ens_table_clear(&deltas->store->memory, &deltas->positions);
}

void ens_free_deltas(Deltas *deltas) {
    if (!deltas->store) return;
    const Memory *memory = &deltas->store->memory;
    ens_clear_deltas(deltas);
    ens_table_free(memory, &deltas->positions);
    array_free(memory, &deltas->list);
    array_free(memory, &deltas->words);
    array_free(memory, &deltas->order);
    deltas->store = NULL;
}

void ens_add_journal_deltas(Deltas *deltas, uint32_t from) {
    Swaps *swaps = &world_of(deltas->store)->swaps;
    if (capture_since(deltas->store, swaps, from))
        review_swaps(deltas->store, swaps, (Place){0}, end_of(swaps), (EditVisitor){ens_add_delta, deltas});
}
