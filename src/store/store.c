/* Setting up a store from its rulebook, and taking it down. */
#include "store/changeset.h"
#include "store/journal.h"
#include "store/query.h"

static bool add_shadow(Store *store, Column *column) {
    if (!array_reserve(&store->memory, &store->shadowed, 1)) return false;
    column->shadow = ens_allocate(&store->memory, sizeof(Cells));
    if (!column->shadow) return false;
    *column->shadow = column->values;
    column->head.tracked = 1;
    column->unusual = store->journal.lending = true;
    store->shadowed.items[store->shadowed.count++] = column;
    return true;
}

static bool init_column(Store *store, Column *column, const Type *type) {
    Space *space = &store->spaces[type->space];
    bool is_users = !type->sealed && !is_event(type);
    *column =
        (Column){.head.number = type->number, .type = type, .space = space, .values = make_cells(type->desc.size)};
    column->values.single = is_singleton(type);
    column->unusual = column->values.boxed;
    column->stages = type->plan->stages;
    for (int kind = WAS_ABSENT; kind <= WAS_VALUE; kind++) {
        Record first = {.column = type->number, .kind = (uint8_t)kind, .flags = SETS_TOUCHED};
        column->head.headings[kind - WAS_ABSENT] = heading_of(&first);
    }
    column->only_watchers = type->plan->only_watchers;
    column->sealed = type->sealed;
    column->head.writes = type->plan->is_read || (is_users && type->vetted) ? WRITTEN | WANTED : WRITTEN;
    column->head.tracked = type->plan->is_read || (is_users && (type->values || type->scanned));
    store->has_large |= column->values.boxed;
    store->has_vetted |= is_users && type->vetted;
    store->holds_slots |= column->head.tracked;
    if (is_users && type->desc.size && (type->scanned || store->audit) && !add_shadow(store, column)) return false;
    space->has_readers |= column->head.tracked;

    if (type->number < SPACE_COUNT) {
        space->alive = column;
    } else if (!is_singleton(type)) {
        if (!array_reserve(&store->memory, &space->columns, 1)) return false;
        column->head.slot_bit = UINT32_C(1) << space->columns.count % 32;
        space->columns.items[space->columns.count++] = column;
    }
    return true;
}

/* Columns that callers cannot name have key 0, so the first of them serves to end every chain. */
static void init_buckets(Store *store) {
    for (size_t i = 0; i < ENS_BUCKETS_; i++) store->head.buckets[i] = &store->columns[ENTITY_COLUMN].head;
    for (uint32_t i = store->book->types.count; i-- > 0;) {
        Column *column = &store->columns[i];
        if (!column->type->handle.key || is_event(column->type)) continue;
        ens_column_ **bucket = &store->head.buckets[(column->type->handle.key >> 32) % ENS_BUCKETS_];
        column->head.key = column->type->handle.key;
        column->head.next = *bucket;
        *bucket = &column->head;
    }
}

static bool init_world_entity(Store *store) {
    Space *space = &store->spaces[ENTITIES];
    if (ens_space_next(store, space) == NOWHERE) return false;
    store->head.alive = &space->alive->head;
    space->slots[0].generation = 1;
    set_present(space->alive, 0);
    for (Column *column = store->columns; column < store->columns + store->book->types.count; column++) {
        if (!column->values.single) continue;
        if (!reserve_slot(store, column, 0)) return false;
        memcpy(value_at(column, 0), column->type->defaults, column->values.size);
        if (column->shadow) memcpy(cell_at(column->shadow, 0), column->type->defaults, column->values.size);
        set_present(column, 0);
    }
    return true;
}

bool ens_store_init(Store *store) {
    const ens_rulebook *book = store->book;
    store->slabs.memory = store->pool.memory = &store->memory;
    store->pool.constants = &book->constants;
    store->pool.types = book->types.items;
    store->columns = ens_allocate(&store->memory, book->types.count * sizeof(Column));
    if (!store->columns) return false;
    for (uint32_t i = 0; i < book->types.count; i++) {
        if (!init_column(store, &store->columns[i], book->types.items[i])) return false;
    }
    init_buckets(store);
    return ens_reserve_scratch(store, ENS_LARGE_SIZE) && ens_derive_all(store) && init_world_entity(store);
}

void ens_track_all(Store *store, uint8_t reason, bool on) {
    if (on == ((store->tracks_all & reason) != 0)) return;
    store->tracks_all ^= reason;
    for (uint32_t i = 0; i < store->book->types.count; i++) store->columns[i].head.tracked ^= reason;
}

/* Earlier scratch stays allocated, since a caller may still have it. */
bool ens_reserve_scratch(Store *store, size_t size) {
    if (size <= store->scratch_size) return true;
    size_t larger = MAX(size, store->scratch_size * 2);
    char *scratch = arena_take(&store->memory, &store->scratch_memory, larger);
    if (!scratch) return false;
    store->scratch = scratch;
    store->scratch_size = larger;
    return true;
}

void *ens_scratch(Store *store, size_t size) {
    return ens_reserve_scratch(store, size) ? memset(store->scratch, 0, size) : NULL;
}

void ens_store_trim(Store *store) {
    Journal *journal = &store->journal;
    const Memory *memory = &store->memory;
    ens_journal_forget_changes(store);
    for (uint32_t i = 0; i < store->images.count; i++) {
        ens_release(memory, store->images.items[i].buffer.start, store->images.items[i].buffer.size);
    }
    array_free(memory, &store->images);
    array_free(memory, &journal->records);
    ens_journal_free_outgrown(store);
    array_free(memory, &store->outgrown);
    array_free(memory, &store->changes);
    ens_arena_free(memory, &journal->values);
    ens_arena_free(memory, &store->change_values);
    array_free(memory, &store->held);
    array_free(memory, &store->pairs);
    array_free(memory, &store->doomed);
    array_free(memory, &store->found);
    array_free(memory, &store->spawned);
    array_free(memory, &store->copy);
    array_free(memory, &store->translations);
}

void ens_store_free(Store *store) {
    const Memory *memory = &store->memory;
    ens_orphan_changesets(store);
    ens_store_trim(store);
    ens_cursors_free(store);
    ens_slabs_free(&store->slabs);
    for (uint32_t i = 0; store->columns && i < store->book->types.count; i++)
        ens_column_free(store, &store->columns[i]);
    ens_derived_free(store);
    for (int i = 0; i < SPACE_COUNT; i++) ens_space_free(store, &store->spaces[i]);
    ens_pool_free(&store->pool);
    array_free(memory, &store->shadowed);
    ens_arena_free(memory, &store->scratch_memory);
    ens_release(memory, store->columns, store->book->types.count * sizeof(Column));
}
