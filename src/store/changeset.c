/* Changesets. Applying one makes the ordinary calls, so it gives the notices that those give. */
#include "store/changeset.h"

#include "store/journal.h"

struct ens_changes {
    Store *store; /* NULL once the world is gone */
    ens_allocator allocator;
    ens_changes *next, **link;
    Array(ens_change) list;
    Arena bytes;
    uint32_t spawns;
    ens_status failure;
    bool refuses; /* it stands for the changeset that a rule would have if it were pure */
};

ens_changes *ens_create_changes(const ens_world *world) {
    Store *store = store_of(world);
    ens_changes *changes = ens_allocate(&store->memory, sizeof *changes);
    if (!changes) return NULL;
    *changes = (ens_changes){
        .store = store, .allocator = store->memory.allocator, .next = store->changesets, .link = &store->changesets};
    if (changes->next) changes->next->link = &changes->next;
    store->changesets = changes;
    return changes;
}

ens_changes *ens_create_refusing_changes(Store *store) {
    ens_changes *changes = ens_create_changes(world_of(store));
    if (changes) changes->refuses = true;
    return changes;
}

typedef void ElementVisitor(void *context, const ens_field_desc *field, char *element);

/* Visits each entity, text and list in a change's bytes, or in a copy of them. */
static void visit_handles(const Store *store, const ens_change *change, char *bytes, ElementVisitor *visit,
                          void *context) {
    if (!change->size) return;
    const ens_type_desc *type = ens_describe(store->book, change->type);
    const ens_field_desc *field = change->field ? change->field : type->fields;
    for (const ens_field_desc *end = change->field ? field + 1 : field + type->field_count; field < end; field++) {
        if (field->kind != ENS_FIELD_ENTITY && field->kind != ENS_FIELD_TEXT && field->kind != ENS_FIELD_LIST) continue;
        size_t start = change->field ? 0 : field->offset, size = change->field ? change->size : field_size(field);
        for (size_t at = start; at < start + size; at += sizeof(uint64_t)) visit(context, field, bytes + at);
    }
}

static void hold(void *pool, const ens_field_desc *field, char *element) {
    if (field->kind != ENS_FIELD_ENTITY) ens_pool_hold(pool, load_word(element));
}

static void drop(void *pool, const ens_field_desc *field, char *element) {
    if (field->kind != ENS_FIELD_ENTITY) ens_pool_drop(pool, load_word(element));
}

void ens_clear_changes(ens_changes *changes) {
    Store *store = changes->store;
    for (uint32_t i = 0; store && store->pool.entries.count && i < changes->list.count; i++) {
        visit_handles(store, &changes->list.items[i], (char *)changes->list.items[i].bytes, drop, &store->pool);
    }
    changes->list.count = changes->spawns = 0;
    changes->failure = ENS_OK;
    arena_clear(&changes->bytes);
}

static void orphan(ens_changes *changes) {
    ens_clear_changes(changes);
    array_free(&changes->store->memory, &changes->list);
    ens_arena_free(&changes->store->memory, &changes->bytes);
    *changes->link = changes->next;
    if (changes->next) changes->next->link = changes->link;
    changes->store = NULL;
}

void ens_orphan_changesets(Store *store) {
    while (store->changesets) orphan(store->changesets);
}

void ens_destroy_changes(ens_changes *changes) {
    if (!changes) return;
    Memory memory = changes->store ? changes->store->memory : (Memory){.allocator = changes->allocator};
    if (changes->store) orphan(changes);
    ens_release(&memory, changes, sizeof *changes);
}

const ens_change *ens_changes_list(const ens_changes *changes) { return changes->list.items; }
uint32_t ens_changes_count(const ens_changes *changes) { return changes->list.count; }

static ens_status spoil(ens_changes *changes, ens_status status) {
    if (!changes->failure) changes->failure = status;
    return status;
}

static ens_status append(ens_changes *changes, ens_change change) {
    Store *store = changes->store;
    if (!store) return ENS_ERROR_STALE;
    if (changes->refuses) return REPORT(store, ENS_ERROR_MISPLACED, "call->changes is for a rule with `.pure = true`");
    ens_change *last = array_push(&store->memory, &changes->list);
    if (!last) return spoil(changes, ENS_ERROR_MEMORY);
    *last = change;
    if (store->pool.entries.count) visit_handles(store, last, (char *)last->bytes, hold, &store->pool);
    return ENS_OK;
}

/* A stand-in has generation 0, which no entity has, and counts the changeset's spawns from 1. */
ens_entity ens_changes_spawn(ens_changes *changes, ens_prefab prefab) {
    ens_entity stand_in = {changes->spawns + 1};
    if (append(changes, (ens_change){.kind = ENS_CHANGE_SPAWN, .prefab = prefab, .entity = stand_in})) return ENS_NONE;
    changes->spawns++;
    return stand_in;
}

ens_status ens_changes_destroy(ens_changes *changes, ens_entity entity) {
    return append(changes, (ens_change){.kind = ENS_CHANGE_DESTROY, .entity = entity});
}

ens_status ens_changes_set_parent(ens_changes *changes, ens_entity child, ens_entity parent) {
    return append(changes, (ens_change){.kind = ENS_CHANGE_SET_PARENT, .entity = child, .parent = parent});
}

/* Fills in the change's type, and makes room for `size` bytes of it. On failure it sets `status`, and returns NULL. */
static const Type *prepare(ens_changes *changes, ens_type handle, size_t size, ens_change *change, ens_status *status) {
    Store *store = changes->store;
    const Column *column = store ? column_by_key(store, handle.key) : NULL;
    *status = column ? ENS_OK : spoil(changes, store ? ens_no_column(store, handle) : ENS_ERROR_STALE);
    if (!column) return NULL;
    change->type = column->type->handle;
    change->size = (uint32_t)MIN(size, column->values.size);
    if (change->size && !(change->bytes = arena_take(&store->memory, &changes->bytes, change->size))) {
        *status = spoil(changes, ENS_ERROR_MEMORY);
    }
    return *status ? NULL : column->type;
}

ens_status ens_changes_add_raw(ens_changes *changes, ens_entity entity, const ens_value *value) {
    ens_change change = {.kind = ENS_CHANGE_ADD, .entity = entity};
    ens_status status;
    uint64_t fields;
    const Type *type = prepare(changes, value->type, SIZE_MAX, &change, &status);
    if (!type) return status;
    Vetter vetter = vetter_of(changes->store);
    if ((status = ens_read_value(&vetter, type, value, &fields))) return spoil(changes, status);
    if (change.size) merge_value(type, (void *)change.bytes, type->defaults, value->data, fields);
    return append(changes, change);
}

ens_status ens_changes_remove_raw(ens_changes *changes, ens_entity entity, ens_type handle) {
    ens_change change = {.kind = ENS_CHANGE_REMOVE, .entity = entity};
    ens_status status;
    return prepare(changes, handle, 0, &change, &status) ? append(changes, change) : status;
}

ens_status ens_changes_set_(ens_changes *changes, ens_entity entity, ens_type handle, size_t offset, size_t size,
                            const void *bytes, const char *spelling) {
    ens_change change = {.kind = ENS_CHANGE_SET, .entity = entity, .offset = (uint32_t)offset};
    ens_status status;
    const Type *type = prepare(changes, handle, size, &change, &status);
    if (!type) return status;
    Vetter vetter = vetter_of(changes->store);
    if ((status = ens_vet_set(&vetter, type, (Bytes){offset, size, bytes, spelling}, &change.field)))
        return spoil(changes, status);
    memcpy((void *)change.bytes, bytes, size);
    return append(changes, change);
}

ens_status ens_changes_set_raw(ens_changes *changes, ens_entity entity, ens_type handle, size_t offset, size_t size,
                               const void *bytes) {
    return ens_changes_set_(changes, entity, handle, offset, size, bytes, NULL);
}

typedef struct Application {
    Store *store;
    const ens_changes *changes;
    bool out_of_memory;
} Application;

static ens_entity real_entity(const Application *application, ens_entity entity) {
    const Entities *spawned = &application->store->spawned;
    return entity.id - 1 < spawned->count ? spawned->items[entity.id - 1] : entity;
}

static void translate(void *context, const ens_field_desc *field, char *element) {
    Application *application = context;
    uint64_t id = load_word(element), translated = id;
    if (field->kind == ENS_FIELD_ENTITY) {
        translated = real_entity(application, (ens_entity){id}).id;
    } else if (application->store != application->changes->store) {
        translated = ens_pool_import(&application->store->pool, &application->changes->store->pool, id, NULL);
    }
    application->out_of_memory |= id && !translated;
    memcpy(element, &translated, sizeof translated);
}

static ens_status apply_one(Application *application, const ens_change *change) {
    Store *store = application->store;
    ens_world *world = world_of(store);
    ens_entity entity = real_entity(application, change->entity);
    const void *bytes = change->bytes;
    if (change->size && (store->spawned.count || store != application->changes->store)) {
        if (!array_reserve(&store->memory, &store->copy, change->size / 8 + 1)) return ENS_ERROR_MEMORY;
        bytes = memcpy(store->copy.items, bytes, change->size);
        visit_handles(store, change, (char *)store->copy.items, translate, application);
        if (application->out_of_memory) return ENS_ERROR_MEMORY;
    }
    switch (change->kind) {
    case ENS_CHANGE_DESTROY: return ens_destroy(world, entity);
    case ENS_CHANGE_SET_PARENT:
        return ens_set_parent(world, entity, real_entity(application, change->parent), ENS_NONE);
    case ENS_CHANGE_ADD: return ens_add_raw(world, entity, &(ens_value){change->type, bytes, NULL});
    case ENS_CHANGE_REMOVE: return ens_remove_raw(world, entity, change->type);
    case ENS_CHANGE_SET: return ens_set_raw(world, entity, change->type, change->offset, change->size, bytes);
    case ENS_CHANGE_SPAWN: break;
    }
    if (!array_reserve(&store->memory, &store->spawned, 1)) return ENS_ERROR_MEMORY;
    entity = store->spawned.items[store->spawned.count++] = ens_spawn_raw(world, change->prefab, NULL, 0);
    return entity.id ? ENS_OK : store->reporter.last.status;
}

ens_status ens_apply(ens_world *world, const ens_changes *changes) {
    Store *store = store_of(world);
    if (store->journal.lock) return ens_refuse_write(store, __func__);
    if (!changes || !changes->store || changes->store->book != store->book) {
        return REPORT(store, ENS_ERROR_INVALID,
                      "ens_apply: the changeset is NULL, has outlived its world, or is for another rulebook");
    }
    if (changes->failure) {
        return REPORT(store, changes->failure,
                      "ens_apply: the changeset is not whole, since a write could not be added to it");
    }
    Application application = {store, changes, false};
    store->spawned.count = 0;
    ens_status status = ENS_OK;
    Mark mark = begin_atomic(store);
    for (uint32_t i = 0; !status && i < changes->list.count; i++)
        status = apply_one(&application, &changes->list.items[i]);
    end_atomic(store, mark, !status);
    return status;
}
