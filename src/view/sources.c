/* Sources: a node for each part of a world that a view has read, found from a change by a hash table. */
#include "view/views.h"

typedef struct Source {
    Reading reading;
    uint64_t key;
    uint64_t fields; /* that its bytes lie in */
} Source;

/* A large component's fields are filed by the cache line that they lie in, so that one tile's change finds only its own
 * readers. */
enum { ANY_LINE = 0 };

static uint64_t key_of(ReadingKind kind, uint32_t column, uint32_t slot, uint32_t line) {
    return (uint64_t)kind << 61 ^ (uint64_t)column << 45 ^ (uint64_t)line << 30 ^ slot;
}

static uint64_t key_of_reading(const Store *store, const Reading *reading) {
    Stretch bytes = reading->bytes;
    bool has_line = reading->kind == READ_FIELD && store->columns[reading->column].values.boxed &&
                    bytes.first < bytes.end && bytes.first / LINE == (bytes.end - 1) / LINE;
    return key_of(reading->kind, reading->column, slot_of(reading->id), has_line ? bytes.first / LINE + 1 : ANY_LINE);
}

static Source *source_of(const ens_hub *hub, uint32_t node) { return details_of(hub, node)->block; }

static void touch_source(Views *views, uint32_t source) {
    Node *node = node_at(views->hub, source);
    if (!(node->flags & TOUCHED)) views->touched.items[views->touched.count++] = source;
    node->flags |= TOUCHED;
}

static void tell_lists(Views *views, uint32_t source, uint32_t slot) {
    ens_hub *hub = views->hub;
    for (uint32_t link = node_at(hub, source)->first_output; link; link = link_at(hub, link)->next_output) {
        if (node_at(hub, link_at(hub, link)->reader)->kind == NODE_LIST)
            ens_note_list_slot(hub, link_at(hub, link)->reader, slot);
    }
}

/* Nothing else knows yet of a write through a scanned type's kept pointer. */
static NEVER_INLINE void look_for_kept_write(Store *store, const Reading *reading) {
    Column *column = &store->columns[reading->column];
    uint32_t slot = slot_of(reading->id);
    if ((reading->kind == READ_FIELD || reading->kind == READ_COMPONENT) &&
        holds(store, column, (ens_entity){reading->id}) &&
        memcmp(value_at(column, slot), cell_at(column->shadow, slot), column->values.size) != 0)
        store->journal.written |= WRITTEN;
}

/* What is read now may be taken back with no commit to say so. So it is looked at again once that is settled. */
static void touch_if_unsettled(Views *views, uint32_t source) {
    Store *store = &views->world->store;
    const Reading *reading = &source_of(views->hub, source)->reading;
    if (UNLIKELY(store->columns[reading->column].shadow) && !has_open_writes(views->world))
        look_for_kept_write(store, reading);
    if (LIKELY(!has_open_writes(views->world))) return;
    touch_source(views, source);
    tell_lists(views, source, NOWHERE);
}

static uint64_t field_bits(Store *store, const Source *source) {
    Column *column = &store->columns[source->reading.column];
    if (!holds(store, column, (ens_entity){source->reading.id})) return 0;
    const char *value = value_at(column, slot_of(source->reading.id));
    uint64_t bits = 1;
    for (uint64_t fields = source->fields; fields;) {
        const ens_field_desc *field = &column->type->desc.fields[take_bit(&fields)];
        for (Stretch left = elements_within(field, source->reading.bytes); left.first < left.end; left.first++) {
            const char *element = value + field->offset + (size_t)left.first * kind_size(field->kind);
            bits = scramble(bits + element_bits(field->kind, element)) + 1;
        }
    }
    return bits;
}

uint64_t ens_field_bits(ens_hub *hub, uint32_t source) {
    Views *views = views_at(hub, node_at(hub, source)->world);
    touch_if_unsettled(views, source);
    return field_bits(&views->world->store, source_of(hub, source));
}

static bool is_same_reading(const Reading *a, const Reading *b) {
    return a->id == b->id && a->kind == b->kind && a->column == b->column && a->bytes.first == b->bytes.first &&
           a->bytes.end == b->bytes.end;
}

static uint32_t add_source(Views *views, const Reading *reading, uint64_t key) {
    ens_hub *hub = views->hub;
    if (!array_reserve(&hub->memory, &views->touched, views->source_count + 1 - views->touched.count)) return 0;
    uint32_t node = ens_add_node(hub, reading->kind == READ_FIELD ? NODE_FIELD : NODE_COUNTER, ENS_NO_SCOPE);
    Source *source = ens_add_block(hub, node, sizeof *source);
    if (!source) return 0;
    *source = (Source){*reading, key, 0};
    const ens_type_desc *type = &views->world->store.columns[reading->column].type->desc;
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (elements_within(&type->fields[i], reading->bytes).end) source->fields |= bit_of(i);
    }
    node_at(hub, node)->world = views->number;
    views->interests[reading->column] |= (uint8_t)(1U << reading->kind);
    views->source_count++;
    if (ens_update_following(views) && ens_join_chain(hub, &views->sources, key, node)) return node;
    ens_end_node(hub, node);
    return 0;
}

void ens_forget_source(Views *views, uint32_t source) {
    ens_leave_chain(views->hub, &views->sources, source_of(views->hub, source)->key, source);
    views->source_count--;
}

bool ens_follow_read(void *context, const Reading *reading) {
    Views *views = context;
    ens_hub *hub = views->hub;
    if (!hub->reader) return false;
    uint64_t key = key_of_reading(&views->world->store, reading);
    uint32_t source = (uint32_t)table_get(&views->sources, key);
    while (source && !is_same_reading(&source_of(hub, source)->reading, reading))
        source = details_of(hub, source)->next_alike;
    if (!source && !(source = add_source(views, reading, key))) return hub->lost_links = true;
    note_input(hub, source,
               reading->kind == READ_FIELD ? field_bits(&views->world->store, source_of(hub, source))
                                           : node_at(hub, source)->bits);
    touch_if_unsettled(views, source);
    if (UNLIKELY(!node_at(hub, source)->first_output)) ens_free_if_done(hub, source);
    return true;
}

/* Touching. */

static void touch_chain(Views *views, ReadingKind kind, uint32_t column, uint32_t slot, uint32_t line) {
    if (!(views->interests[column] >> kind & 1)) return;
    uint32_t source = (uint32_t)table_get(&views->sources, key_of(kind, column, slot, line));
    for (; source; source = details_of(views->hub, source)->next_alike) touch_source(views, source);
}

static void touch_members(Views *views, uint32_t column, uint32_t slot) {
    uint32_t source = views->interests[column] >> READ_MEMBERS & 1
                          ? (uint32_t)table_get(&views->sources, key_of(READ_MEMBERS, column, 0, ANY_LINE))
                          : 0;
    for (; source; source = details_of(views->hub, source)->next_alike) {
        touch_source(views, source);
        tell_lists(views, source, slot);
    }
}

static void touch_slot(Views *views, const Column *column, uint32_t slot, Stretch bytes, bool flipped) {
    Store *store = &views->world->store;
    uint32_t number = column->head.number;
    touch_chain(views, READ_FIELD, number, slot, ANY_LINE);
    for (uint32_t line = bytes.first / LINE; column->values.boxed && line * LINE < bytes.end; line++)
        touch_chain(views, READ_FIELD, number, slot, line + 1);
    touch_chain(views, READ_COMPONENT, number, slot, ANY_LINE);
    touch_chain(views, READ_COLUMN, number, 0, ANY_LINE);
    if (flipped) touch_members(views, number, slot);
    if (column->type->space != ENTITIES) return;
    touch_chain(views, READ_ENTITY, ENTITY_COLUMN, slot, ANY_LINE);
    const Column *children = &store->columns[CHILD_COLUMN];
    if (views->interests[number] >> READ_FAMILY & 1 && is_present(children, slot))
        touch_chain(views, READ_FAMILY, number,
                    slot_of(((const ens_child *)(void *)small_value_at(children, slot))->parent.id), ANY_LINE);
}

/* A new occupant may have the very components that the last had. */
static void touch_occupant(Views *views, Space *space, uint32_t slot) {
    touch_slot(views, space->alive, slot, (Stretch){0}, true);
    EACH_COLUMN(space, slot, column,
                if (is_present(column, slot)) touch_slot(views, column, slot, all_bytes(column->type), true))
}

void ens_touch_sources(Views *views, const Swaps *swaps, Stretch some) {
    Store *store = &views->world->store;
    bool follows_entities = views->interests[ENTITY_COLUMN] >> READ_ENTITY & 1;
    for (const Swap *swap = swaps->list.items + some.first; swap < swaps->list.items + some.end; swap++) {
        const Column *column = &store->columns[swap->column];
        if (swap->kind == SWAP_GENERATION) touch_occupant(views, column->space, swap->slot);
        Stretch bytes = swap->kind == SWAP_RANGE ? swap->other.bytes : all_bytes(column->type);
        for (uint32_t row = 0; row < swap->rows && (follows_entities || views->interests[swap->column]); row++) {
            bool flipped =
                swap->kind == SWAP_ROWS && (swap->other.present >> row & 1) != is_present(column, swap->slot + row);
            touch_slot(views, column, swap->slot + row, bytes, flipped);
        }
    }
}

void ens_touch_all_sources(Views *views) {
    for (uint32_t i = 0; i < views->sources.capacity; i++) {
        for (uint32_t source = (uint32_t)views->sources.entries[i].value; source;
             source = details_of(views->hub, source)->next_alike) {
            touch_source(views, source);
            tell_lists(views, source, NOWHERE);
        }
    }
}

void ens_announce_sources(Views *views) {
    ens_hub *hub = views->hub;
    while (views->touched.count && !has_open_writes(views->world)) {
        uint32_t source = views->touched.items[--views->touched.count];
        node_at(hub, source)->flags &= (uint16_t)~TOUCHED;
        node_at(hub, source)->bits++;
        ens_mark_readers(hub, source);
        ens_free_if_done(hub, source);
    }
}

/* Reading. */

static const void *read_field(Store *store, ens_entity entity, ens_type type, size_t offset, size_t size, bool *has) {
    Column *column = column_by_key(store, type.key);
    *has = false;
    if (!column) return ens_no_column(store, type), ens_scratch(store, ENS_SIZE_OF_(type));
    if (offset > column->values.size || size > column->values.size - offset) {
        REPORT(store, ENS_ERROR_INVALID, "ens_read: the field or index is outside %s", type.name);
        return column->type->defaults;
    }
    note_read(store,
              (Reading){READ_FIELD, column->head.number, entity.id, {(uint32_t)offset, (uint32_t)(offset + size)}});
    *has = holds(store, column, entity);
    if (LIKELY(*has)) return value_at(column, slot_of(entity.id));
    if (ens_reserve_scratch(store, column->values.size)) memset((char *)store->scratch + offset, 0, size);
    return store->scratch;
}

const void *ens_read_raw(const ens_world *world, ens_entity entity, ens_type type, size_t offset, size_t size) {
    return read_field(store_of(world), entity, type, offset, size, &(bool){false});
}

bool ens_read_has_raw(const ens_world *world, ens_entity entity, ens_type type) {
    bool has;
    read_field(store_of(world), entity, type, 0, 0, &has);
    return has;
}
