#include "store/derived.h"

Derived *ens_derive_from(Store *store, Column *column) {
    if (column->derived) return column->derived;
    if (!array_reserve(&store->memory, &store->with_derived, 1)) return NULL;
    column->derived = ens_allocate(&store->memory, sizeof(Derived));
    if (!column->derived) return NULL;
    store->with_derived.items[store->with_derived.count++] = column;
    column->derived->busy_list = &store->busy;
    column->space->has_readers |= !column->values.single && column->head.number != CHOICE_COLUMN;
    return column->derived;
}

static uint32_t size_of_ids(const Type *type) {
    uint32_t size = 0;
    for (uint64_t fields = type->values; fields;) size += field_size(&type->desc.fields[take_bit(&fields)]);
    return size;
}

bool ens_derive_all(Store *store) {
    const ens_rulebook *book = store->book;
    for (uint32_t i = 0; i < book->types.count; i++) {
        const Type *type = book->types.items[i];
        if (!type->values) continue;
        Derived *derived = ens_derive_from(store, &store->columns[i]);
        if (!derived) return false;
        derived->held = make_cells(size_of_ids(type));
    }
    if (!book->indexes.count) return true;
    store->indexes = ens_allocate(&store->memory, book->indexes.count * sizeof(Index));
    for (uint32_t i = 0; store->indexes && i < book->indexes.count; i++) {
        const IndexDesc *desc = &book->indexes.items[i];
        Column *column = &store->columns[desc->type->number];
        Derived *derived = ens_derive_from(store, column);
        if (!derived) return false;
        store->indexes[i] = ens_make_index(desc, column);
        store->indexes[i].next = derived->indexes;
        derived->indexes = &store->indexes[i];
        store->has_links |= desc->link != 0;
    }
    return store->indexes != NULL;
}

void ens_derived_free(Store *store) {
    for (uint32_t i = 0; i < store->with_derived.count; i++) {
        Derived *derived = store->with_derived.items[i]->derived;
        for (Index *index = derived->indexes; index; index = index->next) {
            ens_cells_free(&store->slabs, &index->nodes);
            array_free(&store->memory, &index->buckets);
        }
        ens_cells_free(&store->slabs, &derived->held);
        array_free(&store->memory, &derived->stale_slots);
        array_free(&store->memory, &derived->loans);
        ens_release(&store->memory, derived, sizeof *derived);
    }
    array_free(&store->memory, &store->with_derived);
    ens_release(&store->memory, store->indexes, store->book->indexes.count * sizeof(Index));
}

bool ens_lend(Store *store, Column *column, uint32_t first, uint32_t length, uint64_t ticket) {
    Derived *derived = column->derived;
    if (column->type->scanned || (!ticket && test_bit(derived->lent, first))) return true;
    Loan *loan = array_push(&store->memory, &derived->loans);
    if (!loan) return false;
    *loan = (Loan){first, length, ticket, store->tickets};
    if (!ticket) set_bit(derived->lent, first);
    mark_busy(column);
    store->journal.lending = true;
    return true;
}

static void mark_present_stale(Column *column, uint32_t first, uint32_t length) {
    for (uint32_t word = first / 64; word * 64 < first + length; word++) {
        uint64_t bits = column->head.present[word] & bits_between(word, first, first + length);
        while (bits) mark_stale(column, word * 64 + take_bit(&bits));
    }
}

static void end_column_loans(Column *column, uint64_t ticket) {
    Derived *derived = column->derived;
    uint32_t kept = derived->loans.count;
    while (kept && derived->loans.items[kept - 1].opened >= ticket) kept--;
    for (uint32_t i = kept; i < derived->loans.count; i++) {
        Loan loan = derived->loans.items[i];
        if (ticket && loan.ticket != ticket) {
            derived->loans.items[kept++] = loan;
            continue;
        }
        mark_present_stale(column, loan.first, loan.length);
        if (!loan.ticket) clear_bit(derived->lent, loan.first);
    }
    derived->loans.count = kept;
    derived->resting_loans = MIN(derived->resting_loans, kept);
}

void ens_end_derived_loans(Store *store, uint64_t ticket) {
    for (Column *column = store->busy; column; column = column->derived->next_busy) end_column_loans(column, ticket);
}

static void mark_loans_stale(Column *column) {
    const Derived *derived = column->derived;
    for (uint32_t i = derived->resting_loans; i < derived->loans.count; i++) {
        mark_present_stale(column, derived->loans.items[i].first, derived->loans.items[i].length);
    }
}

void ens_rest_loans(Store *store) {
    for (Column *column = store->busy; column; column = column->derived->next_busy) {
        Derived *derived = column->derived;
        mark_loans_stale(column);
        for (; derived->resting_loans < derived->loans.count; derived->resting_loans++) {
            clear_bit(derived->lent, derived->loans.items[derived->resting_loans].first);
        }
    }
}

/* It allocates nothing: a slot gets its cell here along with its value. */
static void refresh_held(Store *store, Column *column, uint32_t slot) {
    Cells *held = &column->derived->held;
    const char *value = is_present(column, slot) ? value_at(column, slot) : NULL;
    uint64_t *counted = (uint64_t *)(void *)cell_at(held, slot);
    for (uint64_t fields = column->type->values; fields;) {
        const ens_field_desc *field = &column->type->desc.fields[take_bit(&fields)];
        for (size_t i = 0; i < element_count(field); i++, counted++) {
            uint64_t id = value ? load_word(value + field->offset + i * sizeof id) : 0;
            ens_pool_hold(&store->pool, id);
            ens_pool_drop(&store->pool, *counted);
            *counted = id;
        }
    }
}

static bool refresh(Store *store, Column *column, uint32_t slot) {
    Derived *derived = column->derived;
    for (Index *index = derived->indexes; index; index = index->next) {
        if (!ens_index_refresh(store, index, slot)) return false;
    }
    if (derived->held.size) refresh_held(store, column, slot);
    return !derived->refresh || derived->refresh(store, slot);
}

bool ens_catch_up(Store *store, Column *column) {
    Derived *derived = column->derived;
    mark_loans_stale(column);
    Numbers *stale = &derived->stale_slots;
    for (uint32_t i = 0; i < stale->count; i++) {
        if (!refresh(store, column, stale->items[i])) {
            stale->count -= i;
            memmove(stale->items, stale->items + i, stale->count * sizeof *stale->items);
            return false;
        }
        clear_bit(derived->stale, stale->items[i]);
    }
    stale->count = 0;
    return true;
}

bool ens_catch_up_for_lookup(Store *store, Column *column) {
    if (column->type->scanned) mark_present_stale(column, 0, column->head.limit);
    return ens_catch_up(store, column);
}

void ens_count_holders(Store *store, bool may_allocate) {
    for (Column **link = &store->busy; *link;) {
        Column *column = *link;
        Derived *derived = column->derived;
        if (derived->held.size && ((derived->indexes && !may_allocate) || !ens_catch_up(store, column))) {
            for (uint32_t i = 0; i < derived->stale_slots.count; i++)
                refresh_held(store, column, derived->stale_slots.items[i]);
        }
        if (derived->stale_slots.count || derived->loans.count) {
            link = &derived->next_busy;
        } else {
            *link = derived->next_busy;
            derived->is_busy = false;
        }
    }
}
