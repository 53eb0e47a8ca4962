/* The operations that only look, and the survey of a whole state. */
#ifndef ENSUE_TESTS_PROPERTY_SCRIPT_READS_H
#define ENSUE_TESTS_PROPERTY_SCRIPT_READS_H

#include "script_choices.h"

static uint64_t digest_value(Script *script, Type type, const void *value) {
    uint64_t digest = value != NULL;
    for (int i = 0; value && i < types[type].field_count; i++) {
        const Field *field = &types[type].fields[i];
        for (int element = 0; element < field->elements; element++) {
            int64_t number = read_element(value, field, element);
            if (field->kind == TEXT) number = script->side->word_of(script->side, (ens_text){(uint64_t)number});
            digest = fold(digest, (uint64_t)number);
        }
    }
    return digest;
}

/* When an Aim and its target die of one cause, nothing says whether the link is cleared first. */
static uint64_t digest_last_value(Script *script, Id entity, Type type, const void *value) {
    if (value && type == AIM && !is_alive(script, entity)) return (uint64_t)((const Aim *)value)->range;
    return digest_value(script, type, value);
}

static uint64_t digest_ids(const Ids *ids) {
    uint64_t digest = 0;
    for (int i = 0; i < ids->count; i++) digest = fold(digest, ids->items[i]);
    return digest;
}

static void look_up(Script *script) {
    Type type = !script->setup->has_links || !chance(script, 3) ? TILE : chance(script, 2) ? AIM : LEASH;
    Part key = {.type = type, .field = ALL_FIELDS};
    for (int i = 0; i < types[type].field_count; i++) choose_element(script, &key.value, &types[type].fields[i], 0);
    const void *held = script->side->find(script->side, choose_living(script, type), type);
    if (held && !chance(script, 3)) memcpy(&key.value, held, types[type].size);

    bool lent = false;
    for (const Loan *loan = script->loans; loan < script->loans + LOANS; loan++)
        lent |= loan->value && loan->type == type;
    Ids found;
    script->side->lookup(script->side, &key, &found);
    note(script, lent ? LOOKED_UP_WITH_LOANS : LOOKED_UP, type, found.count, digest_ids(&found));
}

static void read_dead(Script *script) {
    Id entity = script->destroyed;
    for (Type type = 0; type < TYPES; type++) {
        const void *last =
            script->setup->types & BIT(type) ? script->side->find_last(script->side, entity, type) : NULL;
        if (last) note(script, READ_DEAD, entity, type, digest_last_value(script, entity, type, last));
    }
}

static void note_timer(Script *script, Id timer) {
    TimerInfo info = script->side->read_timer(script->side, timer);
    uint64_t digest = fold(info.running, (uint64_t)info.period);
    digest = fold(digest, info.every ? (uint64_t)(info.every - rules) : (uint64_t)info.event.type);
    digest = fold(fold(digest, (uint64_t)info.event.amount), info.event.target);
    note(script, HAS_TIMER, timer, info.owner, info.due, digest);
}

static void note_attachment(Script *script, Id attachment) {
    AttachmentInfo info = script->side->read_attachment(script->side, attachment);
    note(script, HAS_ATTACHMENT, attachment, info.subject, info.holder, info.bundle);
}

static void survey_entity(Script *script, Id entity, Ids *ids) {
    Side *side = script->side;
    for (Type type = 0; type < TYPES; type++) {
        const void *value = script->setup->types & BIT(type) ? side->find(side, entity, type) : NULL;
        if (value) note(script, HAS, entity, type, digest_value(script, type, value));
    }
    side->children(side, entity, ids);
    if (ids->count) note(script, HAS_CHILDREN, entity, ids->count, digest_ids(ids));
    side->timers_of(side, entity, ids);
    for (int i = 0; i < ids->count; i++) note_timer(script, ids->items[i]);
    side->attachments_of(side, entity, ids);
    for (int i = 0; i < ids->count; i++) note_attachment(script, ids->items[i]);
}

/* Notes all of the state. It makes no lookup, which would bring the indexes up to date and could so hide a fault. */
static void survey(Script *script) {
    Side *side = script->side;
    Ids everyone, ids;
    side->everyone(side, &everyone);
    script->population = everyone.count;
    survey_entity(script, WORLD, &ids);
    for (int i = 0; i < everyone.count; i++) {
        remember(script, everyone.items[i]);
        survey_entity(script, everyone.items[i], &ids);
    }
    note_timer(script, script->timer);
    note_attachment(script, script->attachment);
    note(script, CLOCK, side->now(side), everyone.count, digest_ids(&everyone));
}

#endif
