/* What a viewer sees of components, events and choices. */
#include "rules/choices.h"
#include "rules/pause.h"
#include "store/overwrite.h"
#include "view/projection.h"

typedef struct Mask {
    Projection *projection;
    Seen *owner; /* of the component; NULL for an event */
} Mask;

static uint64_t seen_fields(const Type *type, uint8_t sight) {
    return sight == ENS_SEES_ALL ? type->all.fields : sight == ENS_SEES_PUBLIC ? type->public_fields : 0;
}
static bool is_seen(const Type *type, uint8_t sight) {
    return !type->sealed && (sight == ENS_SEES_ALL || (sight == ENS_SEES_PUBLIC && type->is_public));
}

/* A rule names an entity in an event on purpose, and now. But a field may have named it since before a shuffle, and
 * so may an event that was held. */
static uint64_t mask_entity(const Mask *mask, uint64_t id) {
    Seen *seen = find_seen(mask->projection, id);
    if (mask->owner && id)
        ens_note_referrer(mask->projection, slot_of(id), (uint32_t)(mask->owner - seen_at(mask->projection, 0)));
    if (!seen || (mask->projection->held_sight && (seen->flags & ANONYMOUS))) return 0;
    if (!mask->owner)
        return (seen->flags & SHUFFLED) && seen->sight == ENS_SEES_PUBLIC ? 0
               : seen->handle.id                                          ? seen->handle.id
                                                                          : seen->former.id;
    return seen->flags & ANONYMOUS ? 0 : seen->handle.id;
}

static bool is_handle(ens_field_kind kind) {
    return kind == ENS_FIELD_ENTITY || kind == ENS_FIELD_TIMER || kind == ENS_FIELD_ATTACHMENT;
}

static uint64_t mask_handle(const Mask *mask, ens_field_kind kind, uint64_t id) {
    return kind == ENS_FIELD_ENTITY ? mask_entity(mask, id) : 0;
}

static uint64_t mask_value(const Mask *mask, const ens_field_desc *field, uint64_t id) {
    Pool *real = &mask->projection->real->store.pool, *pool = &mask->projection->world->store.pool;
    Words *items = &mask->projection->items;
    const Interned *value = ens_pool_find(real, id);
    if (!value || !is_handle((ens_field_kind)value->kind)) return value ? ens_pool_import(pool, real, id, NULL) : 0;
    if (!array_reserve(pool->memory, items, value->size / sizeof id)) return 0;
    for (size_t i = 0; i < value->size / sizeof id; i++)
        items->items[i] = mask_handle(mask, field->item_kind, load_word(value->bytes + i * sizeof id));
    return ens_pool_intern(pool, value->kind, items->items, value->size);
}

/* The result is good until the next call; or NULL. */
static const char *mask_fields(const Mask *mask, const Type *type, uint64_t fields, const char *real) {
    Words *room = &mask->projection->value;
    if (!array_reserve(&mask->projection->world->store.memory, room, type->desc.size / 8 + 1) || !room->items)
        return NULL;
    char *masked = (char *)room->items;
    copy_bytes(masked, type->defaults, type->desc.size);
    ens_copy_fields(type, fields, masked, real);
    while (fields) {
        const ens_field_desc *field = &type->desc.fields[take_bit(&fields)];
        for (size_t i = 0; (is_handle(field->kind) || field->kind >= ENS_FIELD_TEXT) && i < element_count(field); i++) {
            char *element = masked + field->offset + i * sizeof(uint64_t);
            store_bits(element, sizeof(uint64_t),
                       is_handle(field->kind) ? mask_handle(mask, field->kind, load_word(element))
                                              : mask_value(mask, field, load_word(element)));
        }
    }
    return masked;
}

static uint64_t hash_fields(const Store *real, const Type *type, uint8_t sight, const char *value, bool with_entities) {
    uint64_t hash = type->salt;
    for (uint64_t fields = seen_fields(type, sight); fields;) {
        const ens_field_desc *field = &type->desc.fields[take_bit(&fields)];
        bool counts = !is_handle(item_kind_of(field)) || (with_entities && item_kind_of(field) == ENS_FIELD_ENTITY);
        for (size_t i = 0; counts && i < element_count(field); i++)
            hash = scramble(hash + 1) ^
                   ens_element_content(real, type, field, value + field->offset + i * kind_size(field->kind));
    }
    return scramble(hash);
}

static uint64_t hash_component(Store *real, Column *column, uint32_t slot, uint8_t sight) {
    if (!is_present(column, slot) || !is_seen(column->type, sight)) return 0;
    return hash_fields(real, column->type, sight, value_at(column, slot), false);
}

uint64_t ens_hash_public_event(const Projection *projection, const ens_beat *beat) {
    const Store *real = &projection->real->store;
    return hash_fields(real, type_by_key(real->book, beat->event.key), ENS_SEES_PUBLIC, beat->payload, true);
}

uint64_t ens_hash_appearance(Projection *projection, uint32_t slot) {
    Store *real = &projection->real->store;
    uint8_t sight = seen_at(projection, slot)->sight;
    uint64_t hash = 0;
    EACH_COLUMN(&real->spaces[ENTITIES], slot, column, hash += hash_component(real, column, slot, sight))
    return hash;
}

static void copy_component(Projection *projection, uint16_t number, uint32_t slot) {
    Store *store = &projection->world->store;
    Column *real = &projection->real->store.columns[number], *column = &store->columns[number];
    Seen *seen = seen_at(projection, slot);
    uint32_t own = slot_of(seen->handle.id);
    const Type *type = column->type;
    if (type->sealed) return;
    if (!column->values.single && (!is_present(real, slot) || !is_seen(type, seen->sight))) {
        if (is_present(column, own)) remove_value(store, column, own);
        return;
    }
    const char *masked =
        mask_fields(&(Mask){projection, seen}, type, seen_fields(type, seen->sight), value_at(real, slot));
    if (!masked ||
        (is_present(column, own) && !ens_differing_field(type, type->all.fields, masked, value_at(column, own))))
        return;
    char *value = ens_overwrite(store, column, own, true);
    if (value) copy_bytes(value, masked, type->desc.size);
}

void ens_copy_components(Projection *projection, uint32_t slot) {
    Store *store = &projection->world->store, *real = &projection->real->store;
    uint32_t own = slot_of(seen_at(projection, slot)->handle.id);
    seen_at(projection, slot)->flags &= (uint8_t)~REFERS;
    for (uint32_t number = 0; !slot && number < real->book->types.count; number++) {
        if (real->columns[number].values.single) copy_component(projection, (uint16_t)number, 0);
    }
    if (!slot) return;
    EACH_COLUMN(&store->spaces[ENTITIES], own, column,
                if (!is_present(&real->columns[column->head.number], slot))
                    copy_component(projection, column->head.number, slot))
    EACH_COLUMN(&real->spaces[ENTITIES], slot, column,
                if (is_present(column, slot)) copy_component(projection, column->head.number, slot))
}

/* Events. */

typedef struct LeastSight {
    const Projection *projection;
    uint8_t sight;
    bool names_any, asks;
} LeastSight;

static uint8_t sight_of_named(const LeastSight *least, uint64_t id) {
    const Projection *projection = least->projection;
    const ens_sight_desc *predicate = &projection->real->store.book->sight;
    ens_entity entity = {id};
    if (least->asks && is_alive(&projection->real->store, entity))
        return (uint8_t)valid_sight(
            predicate->of_entity(projection->real, projection->viewer, entity, predicate->user));
    const Seen *seen = find_seen(projection, id);
    return seen ? MAX(seen->sight, seen->former_sight) : ENS_SEES_NOTHING;
}

static void note_named(void *context, uint64_t id) {
    LeastSight *least = context;
    uint8_t sight = sight_of_named(least, id);
    least->sight = least->names_any ? MIN(least->sight, sight) : sight;
    least->names_any = true;
}

static ens_sight sight_of_event(Projection *projection, const ens_beat *beat, const Type *event, bool asks) {
    const Store *real = &projection->real->store;
    const ens_sight_desc *predicate = &real->book->sight;
    if (predicate->of_event && projection->held_sight) return projection->held_sight;
    if (predicate->of_event)
        return valid_sight(predicate->of_event(projection->real, projection->viewer, beat, predicate->user));
    LeastSight least = {projection, seen_at(projection, 0)->sight, false, asks};
    if (asks) least.sight = sight_of_named(&least, ENS_WORLD.id);
    bool is_secret =
        beat->kind == ENS_BEAT_ANSWER && slot_of(beat->entity.id) && beat->entity.id != projection->viewer.id;
    if (beat->entity.id) note_named(&least, beat->entity.id);
    for (uint32_t i = 0; i < event->desc.field_count; i++)
        ens_visit_entities(real, &event->desc.fields[i], beat->payload, note_named, &least);
    return is_secret ? MIN((ens_sight)least.sight, ENS_SEES_PUBLIC) : (ens_sight)least.sight;
}

ens_sight ens_ask_about_event(Projection *projection, const ens_beat *beat, bool has_happened) {
    Store *real = &projection->real->store;
    const char *lock = real->journal.lock;
    if (!beat->payload || beat->outcome != ENS_OK || (real->book->sight.of_event && !has_happened))
        return ENS_SEES_NOTHING;
    real->journal.lock = "a sight predicate";
    ens_sight sight = sight_of_event(projection, beat, type_by_key(real->book, beat->event.key), true);
    real->journal.lock = lock;
    return sight;
}

/* The names of rules, and what hooks did, could tell of hidden cards. So could an event that a guard skipped. */
void ens_mask_beat(Projection *projection, const ens_beat *beat, ens_beat *seen) {
    const Type *event = beat->payload && beat->outcome != ENS_REFUSED
                            ? type_by_key(projection->real->store.book, beat->event.key)
                            : NULL;
    ens_sight sight = event ? sight_of_event(projection, beat, event, false) : ENS_SEES_NOTHING;
    if (projection->held_sight) sight = MIN(sight, projection->held_sight);
    projection->event_sight = sight;
    Mask mask = {projection, NULL};
    bool is_jump = beat->kind >= ENS_BEAT_CANCEL && beat->kind <= ENS_BEAT_LOAD;
    bool ends_advance = beat->kind == ENS_BEAT_CLOCK && !projection->real->is_advancing;
    *seen = (ens_beat){.kind = is_jump || ends_advance ? beat->kind : ENS_BEAT_WRITES, .cause = -1};
    if (!event || !sight) return;
    seen->kind = beat->kind;
    seen->outcome = beat->outcome;
    seen->event = beat->event;
    seen->entity.id = mask_entity(&mask, beat->entity.id);
    seen->payload = mask_fields(&mask, event, seen_fields(event, (uint8_t)sight), beat->payload);
}

/* Choices. */

static ens_list mask_options(Projection *projection, ens_list options) {
    ens_world *world = projection->world;
    for (Parcels at = parcels_of(&projection->real->store.pool, options); next_parcel(&at) && !failure_of(world);) {
        const char *option = mask_fields(&(Mask){projection, NULL}, at.type, at.type->all.fields, at.value);
        if (option) add_parcel(world, (Parcel){.role = PARCEL_OPTION, .type = at.type->number}, option);
    }
    return ens_seal_parcels(&world->store.pool, &world->parcels);
}

/* Returns whether it can be cancelled. */
static bool copy_choice(Projection *projection, SeenChoice *seen, ens_entity player) {
    ens_world *world = projection->world;
    Store *store = &world->store;
    Column *column = &store->columns[CHOICE_COLUMN];
    ens_entity own = ens_project_entity(projection, player);
    ens_choice real = own.id ? ens_choice_of(projection->real, player) : (ens_choice){0};
    if (holds(store, column, seen->player) && (real.ticket != seen->real_ticket || own.id != seen->player.id))
        remove_value(store, column, slot_of(seen->player.id));
    *seen = (SeenChoice){real.ticket, real.ticket ? own : ENS_NONE};
    if (!real.ticket) return false;

    /* Options stay as they were first seen, or they would follow a card through a shuffle. */
    if (holds(store, column, own)) return real.cancellable;
    ens_list options = mask_options(projection, choice_at(&projection->real->store, slot_of(player.id))->options);
    Choice *choice = failure_of(world) ? NULL : (Choice *)(void *)ens_overwrite(store, column, slot_of(own.id), true);
    if (choice)
        *choice = (Choice){.options = options, .cancellable = real.cancellable, .ticket = ++world->tickets << 16};
    return real.cancellable;
}

/* What a cancel would restore is hidden, so here it only closes the choices. */
void ens_copy_choices(Projection *projection) {
    ens_world *world = projection->world;
    bool is_cancellable = copy_choice(projection, &projection->choices[0], ENS_WORLD);
    if (projection->viewer.id != ENS_WORLD.id)
        is_cancellable |= copy_choice(projection, &projection->choices[1], projection->viewer);
    for (size_t i = 0; is_cancellable && i < COUNT_OF(projection->choices); i++) {
        uint64_t player = projection->choices[i].player.id;
        if (player)
            add_parcel(world, (Parcel){.role = PARCEL_BEFORE, .type = CHOICE_COLUMN, .slot = slot_of(player)}, NULL);
    }
    ens_list cancel = ens_seal_parcels(&world->store.pool, &world->parcels);
    if (cancel.id != world->pause->cancel.id && write_pause(world)) world->pause->cancel = cancel;
}

ens_choice ens_unproject_choice(const Projection *projection, ens_choice seen) {
    ens_choice own = ens_choice_of(projection->world, seen.player);
    for (size_t i = 0; own.ticket && own.ticket == seen.ticket && i < COUNT_OF(projection->choices); i++) {
        ens_choice real = ens_choice_of(projection->real, i ? projection->viewer : ENS_WORLD);
        if (projection->choices[i].player.id == own.player.id && real.ticket == projection->choices[i].real_ticket)
            return real;
    }
    return (ens_choice){0};
}
