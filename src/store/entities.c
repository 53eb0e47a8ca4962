/* Spawning and destroying entities. */
#include "store/ring.h"

/* Leaves each value's given fields and column in store->pairs. */
static bool read_values(Store *store, const ens_value *values, uint32_t count) {
    Vetter vetter = vetter_of(store);
    store->pairs.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Column *column = column_by_key(store, values[i].type.key);
        uint64_t fields;
        if (!column) return ens_no_column(store, values[i].type), false;
        if (ens_may_hold(store, "ens_spawn", column, ENS_NONE) ||
            ens_read_value(&vetter, column->type, &values[i], &fields) ||
            !push_pair(&store->memory, &store->pairs, fields, column->head.number)) {
            return false;
        }
    }
    return true;
}

HOT_INLINE bool prepare_absent(Store *store, Column *column, uint32_t slot) {
    return reserve_slot(store, column, slot) && touch(store, column, slot, NULL);
}

/* One entity, without the prefab's children. Returns its slot, or NOWHERE. */
HOT_INLINE uint32_t spawn_one(Store *store, const Prefab *prefab, const ens_value *values, uint32_t count) {
    Space *space = &store->spaces[ENTITIES];
    const Part *parts = prefab->parts;
    const Pair *given = store->pairs.items;
    uint32_t slot = ens_space_next(store, space), part_count = prefab->part_count;
    if (UNLIKELY(slot == NOWHERE)) return NOWHERE;
    for (uint32_t i = 0; i < part_count; i++) {
        if (!prepare_absent(store, &store->columns[parts[i].type->number], slot)) return NOWHERE;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!prepare_absent(store, &store->columns[given[i].value], slot)) return NOWHERE;
    }
    if (!ens_space_claim(store, space, slot)) return NOWHERE;

    for (uint32_t i = 0; i < part_count; i++) {
        Column *column = &store->columns[parts[i].type->number];
        copy_bytes(value_at(column, slot), parts[i].value, column->values.size);
        set_present(column, slot);
    }
    for (uint32_t i = 0; i < count; i++) {
        Column *column = &store->columns[given[i].value];
        char *value = value_at(column, slot);
        bool present = test_bit(column->head.present, slot);
        merge_value(column->type, value, present ? value : column->type->defaults, values[i].data, given[i].key);
        if (!present) set_present(column, slot);
    }
    return slot;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than ENS_MAX_PREFAB_DEPTH
static uint32_t spawn_family(Store *store, const Prefab *prefab, const ens_value *values, uint32_t count) {
    uint32_t slot = spawn_one(store, prefab, values, count);
    for (uint32_t i = 0; slot != NOWHERE && i < prefab->child_count; i++) {
        uint32_t child = spawn_family(store, prefab->children[i], NULL, 0);
        if (child == NOWHERE || !ens_move_child(store, child, slot, 0)) return NOWHERE;
    }
    return slot;
}

ens_entity ens_spawn_raw(ens_world *world, ens_prefab id, const ens_value *values, uint32_t count) {
    static const Prefab empty = {0};
    Store *store = store_of(world);
    if (UNLIKELY(store->journal.lock)) return ens_refuse_write(store, "ens_spawn"), ENS_NONE;
    if (UNLIKELY(id.id > store->book->prefabs.count)) {
        REPORT(store, ENS_ERROR_UNKNOWN_NAME, "ens_spawn: the rulebook has no prefab %u", (unsigned)id.id);
        return ENS_NONE;
    }
    if (count && !read_values(store, values, count)) return ENS_NONE;
    const Prefab *prefab = id.id ? store->book->prefabs.items[id.id - 1] : &empty;
    uint32_t slot;
    if (LIKELY(!prefab->child_count)) {
        slot = spawn_one(store, prefab, values, count);
    } else {
        Mark mark = begin_atomic(store);
        slot = spawn_family(store, prefab, values, count);
        end_atomic(store, mark, slot != NOWHERE);
    }
    return slot == NOWHERE ? ENS_NONE : entity_at(store, slot);
}

ens_entity ens_spawn_from_(ens_world *world, ens_prefab prefab, const ens_value *values, uint32_t count) {
    if (LIKELY(prefab.id)) return ens_spawn_raw(world, prefab, values, count);
    REPORT(store_of(world), ENS_ERROR_UNKNOWN_NAME, "ens_spawn_from: the prefab is none");
    return ENS_NONE;
}

static bool doom(Store *store, uint32_t slot) {
    uint32_t *last = array_push(&store->memory, &store->doomed);
    if (last) *last = slot;
    return last != NULL;
}

static uint32_t link_offset(const Index *index) {
    return index->column->type->desc.fields[lowest_bit(index->desc->fields)].offset;
}

static bool clear_link(Store *store, const Index *index, uint32_t slot) {
    char *value = write_value(store, index->column, slot);
    if (value) memset(value + link_offset(index), 0, sizeof(ens_entity));
    return value != NULL;
}

static bool apply_link(Store *store, Index *index, ens_entity target) {
    bool applied = ens_index_find(store, index, &target.id);
    for (uint32_t i = 0; applied && i < store->pairs.count; i++) {
        uint32_t slot = (uint32_t)store->pairs.items[i].key;
        applied = index->desc->link == ENS_LINK_DESTROY ? doom(store, slot) : clear_link(store, index, slot);
    }
    return applied;
}

/* A dead parent's ring dies with it, so its children need not leave it. */
static bool leave_family(Store *store, uint32_t slot) {
    for (RingHead at = head_of(store, CHILDREN, slot); at.count; step_ring(store, CHILDREN, &at)) {
        if (!doom(store, at.first)) return false;
    }
    Column *column = &store->columns[CHILD_COLUMN];
    if (!is_present(column, slot)) return true;
    return ens_ring_remove(store, CHILDREN, slot_of(((ens_child *)(void *)value_at(column, slot))->parent.id), slot);
}

static bool destroy_one(Store *store, uint32_t slot) {
    ens_entity entity = entity_at(store, slot);
    if (!leave_family(store, slot)) return false;

    /* These are the heads of the rings that the layer above keeps. */
    for (Column *column = &store->columns[OWNED_TIMERS_COLUMN]; column <= &store->columns[HELD_COLUMN]; column++) {
        if (is_present(column, slot) && !column->untie(store, slot)) return false;
    }
    if (!ens_space_vacate(store, &store->spaces[ENTITIES], slot)) return false;
    for (uint32_t i = 0; store->has_links && i < store->book->indexes.count; i++) {
        Index *index = &store->indexes[i];
        if (index->desc->link && index->column->head.count && !apply_link(store, index, entity)) return false;
    }
    return true;
}

/* It keeps a list of its own, since families and chains of links can be deeper than the C stack. */
static NEVER_INLINE bool destroy_with_ties(Store *store, uint32_t slot) {
    Mark mark = begin_atomic(store);
    store->doomed.count = 0;
    bool done = destroy_one(store, slot);
    while (done && store->doomed.count) {
        uint32_t next = store->doomed.items[--store->doomed.count];
        done = !is_present(&store->columns[ENTITY_COLUMN], next) || destroy_one(store, next);
    }
    return end_atomic(store, mark, done);
}

void ens_apply_links_of(Store *store, Column *column, uint32_t slot) {
    for (Index *index = column->derived ? column->derived->indexes : NULL; index && is_present(column, slot);
         index = index->next) {
        ens_entity target = {index->desc->link ? load_word(value_at(column, slot) + link_offset(index)) : 0};
        bool just_died = target.id && !is_alive(store, target) && is_held(store, target);
        if (just_died)
            (void)(index->desc->link == ENS_LINK_DESTROY ? destroy_with_ties(store, slot)
                                                         : clear_link(store, index, slot));
    }
}

ens_status ens_destroy(ens_world *world, ens_entity entity) {
    /* The library's columns come first in their space, so they have the lowest bits. */
    enum { BUILTIN_BITS = (1 << (CHOICE_COLUMN - CHILD_COLUMN + 1)) - 1 };
    Store *store = store_of(world);
    Space *space = &store->spaces[ENTITIES];
    uint32_t slot = slot_of(entity.id);
    if (UNLIKELY(store->journal.lock)) return ens_refuse_write(store, __func__);
    if (!is_alive(store, entity)) return ENS_OK;
    if (UNLIKELY(slot == 0)) return REPORT(store, ENS_ERROR_INVALID, "ens_destroy: ENS_WORLD cannot be destroyed");
    bool tied = store->has_links || (space->slots[slot].columns & BUILTIN_BITS);
    return (tied ? destroy_with_ties(store, slot) : ens_space_vacate(store, space, slot)) ? ENS_OK : ENS_ERROR_MEMORY;
}

bool ens_alive(const ens_world *world, ens_entity entity) {
    note_read(store_of(world), (Reading){.kind = READ_FIELD, .column = ENTITY_COLUMN, .id = entity.id});
    return is_alive(store_of(world), entity);
}
