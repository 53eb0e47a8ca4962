/* Digests of values, beats and whole worlds. They go by the ordinary reads, and owe nothing to the hash or to saves. */
#ifndef ENSUE_TESTS_PROPERTY_TWINS_DIGESTS_H
#define ENSUE_TESTS_PROPERTY_TWINS_DIGESTS_H

#include "game.h"

#include <math.h>

enum { MAX_TIES = 16, MAX_CHOICES = 64 };

static uint64_t fold_string(uint64_t digest, const char *string) {
    for (; string && *string; string++) digest = fold(digest, (unsigned char)*string);
    return fold(digest, string != NULL);
}

static uint64_t fold_list(uint64_t digest, const ens_world *world, ens_field_kind kind, ens_list list) {
    for (size_t i = 0; i < ens_list_count(world, list); i++) {
        digest = kind == ENS_FIELD_TEXT
                     ? fold_string(digest, ens_text_chars(world, ens_list_items(world, ens_text, list)[i]))
                     : fold(digest, (uint64_t)ens_list_items(world, int32_t, list)[i]);
    }
    return fold(digest, ens_list_count(world, list));
}

/* Texts and lists go by content, since their ids differ between worlds. */
static uint64_t fold_element(uint64_t digest, const ens_world *world, const ens_field_desc *field, const char *at) {
    union {
        uint64_t bits;
        float single;
        double real;
    } element = {0};
    memcpy(&element, at, size_of_kind(field->kind));
    switch (field->kind) {
    case ENS_FIELD_TEXT: return fold_string(digest, ens_text_chars(world, (ens_text){element.bits}));
    case ENS_FIELD_LIST: return fold_list(digest, world, field->item_kind, (ens_list){element.bits});
    case ENS_FIELD_FLOAT: return fold(digest, isnan(element.single) ? 1 : element.bits);
    case ENS_FIELD_DOUBLE: return fold(digest, isnan(element.real) ? 1 : element.bits);
    default: return fold(digest, element.bits);
    }
}

static uint64_t fold_field(uint64_t digest, const ens_world *world, const ens_field_desc *field, const void *value) {
    const char *first = (const char *)value + field->offset;
    for (uint32_t i = 0; i < elements_of(field); i++)
        digest = fold_element(digest, world, field, first + i * size_of_kind(field->kind));
    return digest;
}

static uint64_t fold_value(uint64_t digest, const ens_world *world, ens_type type, const void *value) {
    const ens_type_desc *desc = value ? describe(world, type) : NULL;
    for (uint32_t i = 0; desc && i < desc->field_count; i++)
        digest = fold_field(digest, world, &desc->fields[i], value);
    return fold(digest, value != NULL);
}

static uint64_t fold_query(uint64_t digest, ens_query query) {
    while (ens_next(&query)) digest = fold(digest, query.entity.id);
    return digest;
}

/* Of an entity that lives, or that the open action has destroyed. */
static uint64_t fold_components(uint64_t digest, const ens_world *world, ens_entity entity) {
    for (int i = 0; i < COUNT_OF(components); i++) {
        ens_type type = type_named(world, components[i]);
        digest = fold_value(digest, world, type, ens_find_last_raw(world, entity, type));
    }
    return fold(digest, ens_parent(world, entity).id);
}

/* It leaves out the causes. */
static uint64_t fold_beat(uint64_t digest, const ens_world *world, const ens_beat *beat) {
    digest = fold(fold(digest, beat->kind), beat->outcome);
    digest = fold_string(fold_string(fold(digest, beat->entity.id), beat->rule), beat->reason);
    return fold_value(fold(digest, beat->event.key), world, beat->event, beat->payload);
}

static uint64_t fold_ties(uint64_t digest, const ens_world *world, ens_entity entity) {
    ens_timer timers[MAX_TIES];
    for (uint32_t i = 0, count = ens_timers_of(world, entity, timers, MAX_TIES); i < count && i < MAX_TIES; i++) {
        ens_timer_info timer = ens_read_timer(world, timers[i]);
        digest = fold(fold(fold(digest, timers[i].id), (uint64_t)timer.due), (uint64_t)timer.period);
        digest =
            fold_value(fold_string(digest, timer.rule), world, timer.event, timer.event.key ? timer.payload : NULL);
    }
    ens_attachment ties[MAX_TIES];
    for (uint32_t i = 0, count = ens_attachments_of(world, entity, ties, MAX_TIES); i < count && i < MAX_TIES; i++) {
        ens_attachment_info attachment = ens_read_attachment(world, ties[i]);
        digest = fold_string(fold(fold(digest, ties[i].id), attachment.holder.id), attachment.bundle);
    }
    return digest;
}

static uint64_t fold_choice(uint64_t digest, const ens_world *world, ens_choice choice) {
    for (uint32_t i = 0; i < choice.count; i++)
        digest = fold_value(digest, world, choice.event, ens_option_raw(world, choice, choice.event, i));
    return fold_string(fold(digest, choice.cancellable), choice.rule);
}

/* Those that an index gives for the entity's own values. */
static uint64_t fold_lookups(uint64_t digest, const ens_world *world, ens_entity entity) {
    const Place *place = ens_find(world, entity, Place);
    const Name *name = ens_find(world, entity, Name);
    if (place) digest = fold_query(digest, ens_lookup(world, (Place, .x = place->x, .y = place->y)));
    if (name) digest = fold_query(digest, ens_lookup(world, (Name, .text = name->text)));
    return fold_query(digest, ens_lookup(world, (Aim, .target = entity)));
}

static uint64_t fold_entity(uint64_t digest, const ens_world *world, ens_entity entity) {
    digest = fold_ties(fold(digest, entity.id), world, entity);
    return fold_choice(digest, world, ens_choice_of(world, entity));
}

/* It makes no lookup, which would bring the indexes up to date and could so hide a fault. */
static uint64_t survey(const ens_world *world) {
    uint64_t digest = fold_entity(fold((uint64_t)ens_now(world), ens_ended(world)), world, ENS_WORLD);
    digest = fold_value(digest, world, ENS_TYPE(Weather), ens_get(world, ENS_WORLD, Weather));
    digest = fold_value(digest, world, ENS_TYPE(Ledger), ens_get(world, ENS_WORLD, Ledger));
    for (ens_query all = ens_select(world); ens_next(&all);) {
        digest = fold_components(fold_entity(digest, world, all.entity), world, all.entity);
        digest = fold_query(digest, ens_children(world, all.entity));
        tell(world, "    entity %llx has components %llx and ties %llx\n", (unsigned long long)all.entity.id,
             (unsigned long long)fold_components(0, world, all.entity),
             (unsigned long long)fold_ties(0, world, all.entity));
    }
    return digest;
}

#endif
