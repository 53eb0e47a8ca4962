/* Making cues. */
#include "rules/attachments.h"
#include "rules/schedule.h"
#include "view/stage.h"

typedef struct Builder {
    ens_stage *stage;
    Store *store, *source;
    const Deltas *deltas;
    Cue *cue;
} Builder;

/* A copy; or zeros if `bytes` is NULL. */
static void *keep(const Builder *builder, const void *bytes, size_t size) {
    return ens_arena_copy(&builder->store->memory, &builder->cue->memory, bytes, size);
}

static Cue *begin_cue(ens_stage *stage, ens_beat beat, int64_t tick) {
    Arena memory = {0};
    Cue *cue = arena_take(&stage->world->store.memory, &memory, sizeof *cue);
    if (!cue) return NULL;
    beat.cause = beat.first_effect = beat.next_sibling = -1;
    beat.earlier_cause = 0;
    *cue = (Cue){.shown = {.tick = tick, .beat = beat}, .memory = memory};
    return cue;
}

static void keep_beat(const Builder *builder, ens_beat *beat) {
    size_t size = beat->payload ? type_by_key(builder->store->book, beat->event.key)->desc.size : 0;
    if (beat->payload) beat->payload = keep(builder, beat->payload, size);
    if (beat->reason) beat->reason = keep(builder, beat->reason, strlen(beat->reason));
    for (const ens_contribution **link = &beat->contributions; *link;) {
        ens_contribution *hook = keep(builder, *link, sizeof *hook);
        if (!(*link = hook)) return;
        hook->before = keep(builder, hook->before, size);
        hook->after = keep(builder, hook->after, size);
        link = &hook->next;
    }
}

static void keep_writes(const Builder *builder) {
    const Deltas *deltas = builder->deltas;
    Cue *cue = builder->cue;
    cue->writes = keep(builder, NULL, deltas->order.count * sizeof(Write));
    for (uint32_t i = 0; cue->writes && i < deltas->order.count; i++) {
        const Delta *delta = sealed_delta(deltas, i);
        size_t size = delta->bytes.end - delta->bytes.first;
        cue->writes[cue->write_count++] =
            (Write){delta->slot,
                    builder->source->columns[delta->column].space->slots[delta->slot].generation,
                    delta->column,
                    delta->had,
                    delta->has,
                    delta->bytes,
                    delta->had ? keep(builder, side_of(deltas, delta, false), size) : NULL,
                    delta->has ? keep(builder, side_of(deltas, delta, true), size) : NULL};
    }
}

static void visit_ids(Store *store, Cue *cue, IdVisitor *visit, void *context) {
    ens_visit_beat_ids(store, &cue->shown.beat, 1, visit, context);
    for (const Write *write = cue->writes; write < cue->writes + cue->write_count; write++) {
        const Type *type = store->columns[write->column].type;
        if (type->values && write->had) ens_visit_ids(type, write->before, write->bytes, visit, context);
        if (type->values && write->has) ens_visit_ids(type, write->after, write->bytes, visit, context);
    }
}

static void import_id(void *context, char *id) {
    const Builder *builder = context;
    bool is_live = ens_pool_find(&builder->source->pool, load_word(id));
    uint64_t imported =
        is_live ? ens_pool_import(&builder->store->pool, &builder->source->pool, load_word(id), NULL) : 0;
    ens_pool_hold(&builder->store->pool, imported);
    store_bits(id, sizeof imported, imported);
}

/* What callers are told. */

static void add_update(ens_update *updates, Cue *cue, const Type *type, const Write *write, uint32_t notice,
                       uint32_t generation) {
    bool has_value = type->number != ENTITY_COLUMN;
    updates[cue->shown.update_count++] = (ens_update){notice,
                                                      {(uint64_t)generation << 32 | write->slot},
                                                      has_value ? type->handle : (ens_type){0},
                                                      has_value && notice != ENS_ADDED ? write->before : NULL,
                                                      has_value && notice != ENS_REMOVED ? write->after : NULL,
                                                      write->bytes.first,
                                                      write->bytes.end - write->bytes.first};
}

/* Of a child, callers see only the parent. */
static bool is_told(const Type *type, const Write *write, bool is_new) {
    if (type->number != CHILD_COLUMN)
        return type->number == ENTITY_COLUMN || (type->space == ENTITIES && !type->sealed);
    return is_new || write->had != write->has || load_word(write->before) != load_word(write->after);
}

static void list_updates(const Builder *builder) {
    Cue *cue = builder->cue;
    const Space *entities = &builder->source->spaces[ENTITIES];
    ens_update *updates = keep(builder, NULL, 2 * (size_t)cue->write_count * sizeof *updates);
    cue->shown.updates = updates;
    for (const Write *write = cue->writes; updates && write < cue->writes + cue->write_count; write++) {
        const Type *type = builder->store->columns[write->column].type;
        uint32_t old = type->space == ENTITIES ? ens_old_generation(builder->deltas, entities, write->slot) : 0;
        bool is_new = old != write->generation && (write->bytes.end - write->bytes.first == type->desc.size);
        if (!is_told(type, write, is_new)) continue;
        if (write->had && (is_new || !write->has)) add_update(updates, cue, type, write, ENS_REMOVED, old);
        if (write->has)
            add_update(updates, cue, type, write, write->had && !is_new ? ENS_CHANGED : ENS_ADDED, write->generation);
    }
}

/* What decides its turn. A key is a space, or SPACE_COUNT for the singletons, above a slot or column. */

#define EVERYTHING UINT32_MAX

static void add_key(const Builder *builder, uint64_t space, uint32_t slot, bool writes) {
    push_pair(&builder->store->memory, &builder->stage->keys, (space << 32 | slot) * 2 + !writes, 0);
}

static void add_named(void *builder, uint64_t id) { add_key(builder, ENTITIES, slot_of(id), false); }

/* A ring stays whole only if its changes come in order, so they count as changes to its owner. */
static void add_owners(const Builder *builder, const Write *write, const char *value) {
    if (!value) return;
    if (write->column == CHILD_COLUMN) add_key(builder, ENTITIES, slot_of(load_word(value)), true);
    if (write->column == TIMER_LINKS_COLUMN && is_present(&builder->source->columns[TIMER_COLUMN], write->slot))
        add_key(builder, ENTITIES, timer_at(builder->source, write->slot)->owner, true);
    if (write->column != ATTACHMENT_COLUMN) return;
    add_key(builder, ENTITIES, ((const Attachment *)(const void *)value)->subject, true);
    add_key(builder, ENTITIES, ((const Attachment *)(const void *)value)->holder, true);
}

/* Moving a whole family under another could close a loop, if an earlier move had yet to open it. Neither a prompt nor
 * the end of the game should come before what leads up to it. */
static bool must_wait_for_all(const Builder *builder, const Write *write) {
    if (write->column == CLOCK_COLUMN)
        return ((const Clock *)(const void *)write->before)->ended !=
               ((const Clock *)(const void *)write->after)->ended;
    return write->column == CHOICE_COLUMN || (write->column == CHILD_COLUMN && write->has &&
                                              is_told(builder->store->columns[CHILD_COLUMN].type, write, false) &&
                                              is_present(&builder->source->columns[CHILDREN_COLUMN], write->slot));
}

static void list_keys(const Builder *builder) {
    const Cue *cue = builder->cue;
    const ens_beat *beat = &cue->shown.beat;
    bool is_in_order = beat->kind == ENS_BEAT_ENDING || (beat->kind >= ENS_BEAT_CANCEL && beat->kind <= ENS_BEAT_LOAD);
    for (const Write *write = cue->writes; write < cue->writes + cue->write_count; write++) {
        const Column *column = &builder->store->columns[write->column];
        if (!column->values.single) add_key(builder, column->type->space, write->slot, true);
        if (column->values.single && !column->sealed) add_key(builder, SPACE_COUNT, write->column, true);
        add_owners(builder, write, write->before);
        add_owners(builder, write, write->after);
        is_in_order |= must_wait_for_all(builder, write);
    }
    add_key(builder, SPACE_COUNT, EVERYTHING, is_in_order);
    if (slot_of(beat->entity.id)) add_named((void *)builder, beat->entity.id);
    const ens_type_desc *event = beat->payload ? ens_describe(builder->store->book, beat->event) : NULL;
    for (uint32_t i = 0; event && i < event->field_count; i++)
        ens_visit_entities(builder->store, &event->fields[i], beat->payload, add_named, (void *)builder);
}

static Cue *finish_cue(const Builder *builder) {
    Cue *cue = builder->cue;
    Pairs *keys = &builder->stage->keys;
    keys->count = 0;
    if (!builder->store->reporter.failure) list_keys(builder);
    cue->turnstiles =
        sort_pairs(&builder->store->memory, keys, 0) ? keep(builder, NULL, keys->count * sizeof(Turnstile)) : NULL;
    for (uint32_t i = 0; cue->turnstiles && i < keys->count; i++) {
        uint64_t key = keys->items[i].key;
        if (!i || key / 2 != keys->items[i - 1].key / 2)
            cue->turnstiles[cue->turnstile_count++] = (Turnstile){.key = key / 2, .writes = key % 2 == 0};
    }
    cue->size += ens_arena_size(&cue->memory);
    if (!builder->store->reporter.failure) return cue;
    ens_free_cue(builder->stage, cue);
    return NULL;
}

Cue *ens_make_cue(ens_stage *stage, const Deltas *deltas, const ens_beat *beat, int64_t tick, uint64_t cause) {
    Builder builder = {stage, &stage->world->store, deltas->store, deltas, begin_cue(stage, *beat, tick)};
    Cue *cue = builder.cue;
    if (!cue) return NULL;
    cue->shown.cause = cause;
    keep_beat(&builder, &cue->shown.beat);
    keep_writes(&builder);
    if ((cue->holds_ids = !failure_of(stage->world))) {
        size_t made = builder.store->pool.made;
        visit_ids(builder.store, cue, import_id, &builder);
        cue->size = builder.store->pool.made - made;
        list_updates(&builder);
    }
    return finish_cue(&builder);
}

Cue *ens_make_state_cue(ens_stage *stage, ens_world *state) {
    Builder builder = {stage, &stage->world->store, &state->store, NULL,
                       begin_cue(stage, (ens_beat){.kind = ENS_BEAT_LOAD}, state->clock->tick)};
    Cue *cue = builder.cue;
    if (!cue) return NULL;
    cue->writes = keep(&builder, NULL, 0); /* so that loops need not add to NULL */
    cue->shown.updates = keep(&builder, NULL, 0);
    cue->state = ens_create_scratch_world(stage->world);
    if (cue->state && !ens_copy_world(cue->state, state))
        FAIL(stage->world, ENS_ERROR_MEMORY, "%s", ens_last_error(cue->state)->message);
    if (cue->state) cue->size = cue->state->store.allocated;
    return finish_cue(&builder);
}

void ens_free_cue(ens_stage *stage, Cue *cue) {
    if (!cue) return;
    Store *store = &stage->world->store;
    Arena memory = cue->memory;
    if (cue->holds_ids) visit_ids(store, cue, ens_drop_id, &store->pool);
    ens_destroy_world(cue->state);
    ens_arena_free(&store->memory, &memory);
}

const ens_update *ens_cue_update_raw(const ens_cue *cue, ens_entity entity, ens_type type) {
    for (uint32_t i = 0; cue && i < cue->update_count; i++) {
        if (cue->updates[i].entity.id == entity.id && cue->updates[i].type.key == type.key) return &cue->updates[i];
    }
    return NULL;
}
