/* Reading and writing one component, and saying why that is not possible. */
#include "store/journal.h"

ens_status ens_no_column(Store *store, ens_type type) {
    ens_need_component(store->book, &store->reporter, type);
    return ens_type_problem(store->book, type);
}

ens_status ens_refuse_write(Store *store, const char *call) {
    return REPORT(store, ENS_ERROR_READ_ONLY, "%s: %s cannot write to the world", call, store->journal.lock);
}

ens_status ens_refuse_entity(Store *store, const char *call, ens_entity entity) {
    if (!entity.id) return REPORT(store, ENS_ERROR_STALE, "%s: the entity is none", call);
    return REPORT(store, ENS_ERROR_STALE, "%s: entity " HANDLE_FORMAT " is dead", call, HANDLE_PARTS(entity.id));
}

ens_status ens_may_hold(Store *store, const char *call, const Column *column, ens_entity entity) {
    const Type *type = column->type;
    if (type->sealed)
        return REPORT(store, ENS_ERROR_READ_ONLY, "%s: only the library writes %s", call, type->desc.name);
    if (is_singleton(type) == (entity.id == ENS_WORLD.id)) return ENS_OK;
    return REPORT(store, ENS_ERROR_WRONG_TYPE,
                  is_singleton(type) ? "%s: %s is a singleton, which only ENS_WORLD has"
                                     : "%s: %s is no singleton, so ENS_WORLD cannot have it",
                  call, type->desc.name);
}

static COLD ens_status refuse_absent(Store *store, const char *call, const Column *column, ens_entity entity) {
    const char *name = column->type->desc.name;
    if (!entity.id) return REPORT(store, ENS_ERROR_STALE, "%s of %s: the entity is none", call, name);
    if (!is_alive(store, entity)) {
        return REPORT(store, ENS_ERROR_STALE, "%s of %s: entity " HANDLE_FORMAT " is dead", call, name,
                      HANDLE_PARTS(entity.id));
    }
    ens_status status = column->type->sealed ? ENS_OK : ens_may_hold(store, call, column, entity);
    return status ? status
                  : REPORT(store, ENS_ERROR_MISSING, "%s: entity " HANDLE_FORMAT " has no %s", call,
                           HANDLE_PARTS(entity.id), name);
}

const void *ens_find_raw(const ens_world *world, ens_entity entity, ens_type type) {
    Store *store = store_of(world);
    Column *column = column_by_key(store, type.key);
    if (UNLIKELY(!column)) return ens_no_column(store, type), NULL;
    if (store->reads.all) note_slot(store, READ_COMPONENT, column->head.number, entity.id);
    return holds(store, column, entity) ? value_at(column, slot_of(entity.id)) : NULL;
}

static const void *find_last(Store *store, Column *column, ens_entity entity) {
    uint32_t slot = slot_of(entity.id);
    if (store->reads.all) note_slot(store, READ_COMPONENT, column->head.number, slot);
    bool readable = is_present(column, slot) || (store->journal.open && !store->reads.all && is_ghost(column, slot));
    return readable && entity_at(store, slot).id == entity.id ? value_at(column, slot) : NULL;
}

const void *ens_find_last_raw(const ens_world *world, ens_entity entity, ens_type type) {
    Store *store = store_of(world);
    Column *column = column_by_key(store, type.key);
    if (UNLIKELY(!column)) return ens_no_column(store, type), NULL;
    return find_last(store, column, entity);
}

const void *ens_get_raw(const ens_world *world, ens_entity entity, ens_type type) {
    Store *store = store_of(world);
    Column *column = column_by_key(store, type.key);
    const void *value = column ? find_last(store, column, entity) : NULL;
    if (LIKELY(value)) return value;
    if (column) {
        refuse_absent(store, "ens_get", column, entity);
    } else {
        ens_no_column(store, type);
    }
    return ens_scratch(store, ENS_SIZE_OF_(type));
}

const void *ens_get_absent_(const ens_world *world, ens_entity entity, ens_type type) {
    /* Of a type with no column, the inlined ens_find has already spoken. */
    if (!column_by_key(store_of(world), type.key)) return ens_scratch(store_of(world), ENS_SIZE_OF_(type));
    return ens_get_raw(world, entity, type);
}

HOT_INLINE bool may_write(const Store *store, const Column *column, ens_entity entity) {
    return column && !store->journal.lock && !column->sealed && holds(store, column, entity);
}

/* Says why may_write refused. ENS_OK means that the write is to be dropped. */
static COLD ens_status refuse(Store *store, const char *call, ens_entity entity, ens_type type) {
    const Column *column = column_by_key(store, type.key);
    if (!column) return ens_no_column(store, type);
    if (store->journal.lock)
        return REPORT(store, ENS_ERROR_READ_ONLY, "%s of %s: %s cannot write to the world", call, type.name,
                      store->journal.lock);
    if (column->sealed) return ens_may_hold(store, call, column, entity);
    return !is_alive(store, entity) && is_excused(store, entity) ? ENS_OK : refuse_absent(store, call, column, entity);
}

static COLD void *edit_scratch(Store *store, ens_entity entity, ens_type type) {
    Column *column = column_by_key(store, type.key);
    const void *last = column ? find_last(store, column, entity) : NULL;
    void *scratch = ens_scratch(store, ENS_SIZE_OF_(type));
    return last ? memcpy(scratch, last, column->values.size) : scratch;
}

void *ens_edit_raw(ens_world *world, ens_entity entity, ens_type type) {
    Store *store = store_of(world);
    Column *column = column_by_key(store, type.key);
    uint32_t slot = slot_of(entity.id);
    if (UNLIKELY(!may_write(store, column, entity))) {
        refuse(store, "ens_edit", entity, type);
    } else if (!column->derived || !column->derived->indexes || ens_lend(store, column, slot, 1, 0)) {
        void *value = write_value(store, column, slot);
        if (LIKELY(value)) return value;
    }
    return edit_scratch(store, entity, type);
}

ens_status ens_set_(ens_world *world, ens_entity entity, ens_type type, size_t offset, size_t size, const void *bytes,
                    const char *spelling) {
    Store *store = store_of(world);
    Column *column = column_by_key(store, type.key);
    if (UNLIKELY(!may_write(store, column, entity))) return refuse(store, "ens_set", entity, type);
    const ens_field_desc *field;
    Vetter vetter = vetter_of(store);
    ens_status status = ens_vet_set(&vetter, column->type, (Bytes){offset, size, bytes, spelling}, &field);
    if (UNLIKELY(status)) return status;
    uint32_t slot = slot_of(entity.id);
    char *value = value_at(column, slot);
    if (same_bytes(value + offset, bytes, size)) return ENS_OK;
    bool touched = column->values.boxed ? ens_touch_range(store, column, slot, (uint32_t)offset, (uint32_t)size)
                                        : touch(store, column, slot, value);
    if (UNLIKELY(!touched)) return ENS_ERROR_MEMORY;
    move_bytes(value + offset, bytes, size);
    return ENS_OK;
}

ens_status ens_set_raw(ens_world *world, ens_entity entity, ens_type type, size_t offset, size_t size,
                       const void *bytes) {
    return ens_set_(world, entity, type, offset, size, bytes, NULL);
}

ens_status ens_add_raw(ens_world *world, ens_entity entity, const ens_value *value) {
    Store *store = store_of(world);
    Column *column = column_by_key(store, value->type.key);
    if (!column || store->journal.lock || !is_alive(store, entity))
        return refuse(store, "ens_add", entity, value->type);
    Vetter vetter = vetter_of(store);
    uint64_t fields;
    ens_status status = ens_may_hold(store, "ens_add", column, entity);
    if (status || (status = ens_read_value(&vetter, column->type, value, &fields))) return status;
    uint32_t slot = slot_of(entity.id);
    void *stored = prepare_value(store, column, slot);
    if (!stored) return ENS_ERROR_MEMORY;
    if (!test_bit(column->head.present, slot)) set_present(column, slot);
    merge_value(column->type, stored, column->type->defaults, value->data, fields);
    return ENS_OK;
}

ens_status ens_remove_raw(ens_world *world, ens_entity entity, ens_type type) {
    Store *store = store_of(world);
    Column *column = column_by_key(store, type.key);
    if (UNLIKELY(!column || store->journal.lock || column->sealed)) return refuse(store, "ens_remove", entity, type);
    if (UNLIKELY(column->values.single)) {
        return REPORT(store, ENS_ERROR_WRONG_TYPE, "ens_remove: %s is a singleton, which cannot be removed", type.name);
    }
    return !holds(store, column, entity) || remove_value(store, column, slot_of(entity.id)) ? ENS_OK : ENS_ERROR_MEMORY;
}

ens_entity ens_entity_of(const ens_world *world, const void *address) {
    Store *store = store_of(world);
    uint32_t slot;
    const Cells *cells = ens_cells_holding(&store->slabs, address, &slot);
    size_t number = ((uintptr_t)cells - (uintptr_t)store->columns) / sizeof(Column);
    if (!cells || number >= store->book->types.count || store->columns[number].type->space != ENTITIES) return ENS_NONE;
    return find_last(store, &store->columns[number], entity_at(store, slot)) ? entity_at(store, slot) : ENS_NONE;
}
