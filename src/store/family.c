/* Parents and their ordered children. */
#include "store/ring.h"

/* The slot of the child's parent, or NOWHERE. */
static uint32_t parent_of(Store *store, uint32_t child) {
    Column *column = &store->columns[CHILD_COLUMN];
    return is_present(column, child) ? slot_of(((ens_child *)(void *)value_at(column, child))->parent.id) : NOWHERE;
}

bool ens_move_child(Store *store, uint32_t child, uint32_t parent, uint32_t before) {
    Column *column = &store->columns[CHILD_COLUMN];
    uint32_t old_parent = parent_of(store, child);
    if (old_parent != NOWHERE && !ens_ring_remove(store, CHILDREN, old_parent, child)) return false;
    if (parent == NOWHERE) return old_parent == NOWHERE || remove_value(store, column, child);
    ens_child *value = prepare_value(store, column, child);
    if (!value) return false;
    if (old_parent == NOWHERE) set_present(column, child);
    *value = (ens_child){.parent = entity_at(store, parent)};
    return ens_ring_insert(store, CHILDREN, parent, child, before);
}

/* A child with no children can be no ancestor, which spares most moves the walk. */
static bool is_within(Store *store, uint32_t slot, uint32_t ancestor) {
    if (!head_of(store, CHILDREN, ancestor).count) return slot == ancestor;
    while (slot != NOWHERE && slot != ancestor) slot = parent_of(store, slot);
    return slot == ancestor;
}

ens_status ens_set_parent(ens_world *world, ens_entity child, ens_entity parent, ens_entity before) {
    Store *store = store_of(world);
    if (store->journal.lock) return ens_refuse_write(store, __func__);
    if (!is_alive(store, child)) return is_excused(store, child) ? ENS_OK : ens_refuse_entity(store, __func__, child);
    if (parent.id && !is_alive(store, parent)) return ens_refuse_entity(store, __func__, parent);
    if (before.id && !is_alive(store, before)) return ens_refuse_entity(store, __func__, before);
    uint32_t slot = slot_of(child.id), parent_slot = parent.id ? slot_of(parent.id) : NOWHERE,
             next = slot_of(before.id);
    if (slot == 0) return REPORT(store, ENS_ERROR_INVALID, "ens_set_parent: ENS_WORLD cannot be a child");
    if (before.id && (!parent.id || parent_of(store, next) != parent_slot)) {
        return REPORT(store, ENS_ERROR_INVALID,
                      "ens_set_parent: entity " HANDLE_FORMAT " is no child of the new parent",
                      HANDLE_PARTS(before.id));
    }
    if (is_within(store, parent_slot, slot)) {
        return REPORT(store, ENS_ERROR_INVALID,
                      "ens_set_parent: entity " HANDLE_FORMAT " cannot go under itself or a descendant",
                      HANDLE_PARTS(child.id));
    }
    if (next == slot) return ENS_OK;
    Mark mark = begin_atomic(store);
    return end_atomic(store, mark, ens_move_child(store, slot, parent_slot, next)) ? ENS_OK : ENS_ERROR_MEMORY;
}

ens_entity ens_parent(const ens_world *world, ens_entity child) {
    const ens_child *value = note_field(store_of(world), CHILD_COLUMN, child, ens_child, parent)
                                 ? ens_find(world, child, ens_child)
                                 : ens_find_last(world, child, ens_child);
    return value ? value->parent : ENS_NONE;
}

uint32_t ens_child_count(const ens_world *world, ens_entity parent) {
    return ens_ring_list(store_of(world), CHILDREN, parent, NULL, 0);
}

ens_entity ens_child_at(const ens_world *world, ens_entity parent, int32_t position) {
    Store *store = store_of(world);
    int64_t count = ens_child_count(world, parent), forward = position < 0 ? count + position : position;
    note_children(store, parent.id);
    if (forward < 0 || forward >= count) return ENS_NONE;
    uint32_t slot = head_of(store, CHILDREN, slot_of(parent.id)).first;
    if (forward <= count / 2) {
        for (; forward > 0; forward--) slot = links_of(store, CHILDREN, slot)->next;
    } else {
        for (; forward < count; forward++) slot = links_of(store, CHILDREN, slot)->previous;
    }
    return entity_at(store, slot);
}
