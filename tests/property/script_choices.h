/* A script's memory, and its random choices. It goes by its seed and by what its side tells it, so two sides that agree
 * are given the same operations, down to those inside rules. */
#ifndef ENSUE_TESTS_PROPERTY_SCRIPT_CHOICES_H
#define ENSUE_TESTS_PROPERTY_SCRIPT_CHOICES_H

#include "side.h"
#include "trace.h"

/* A writable pointer that the script has kept. */
typedef struct Loan {
    void *value; /* NULL for none */
    Id entity;
    Type type;
    int epoch;
} Loan;

enum { LOANS = 6 };

typedef struct Keepsake {
    int age; /* 0 if the moment has yet to be kept, and higher for later ones */
    bool in_history;
} Keepsake;

typedef struct Script {
    Side *side;
    const Setup *setup;
    Random random;
    Trace trace;

    Ids known; /* the latest entity seen in each slot */
    Id recent; /* the entity that the next operation is likely to pick, so that operations collide */
    Id destroyed, timer, attachment; /* the latest of each, which may well be stale */
    int population, rolls;
    Loan loans[LOANS];
    int epoch;    /* rises whenever pointers expire */
    int removals; /* rises whenever a component may have gone */

    Keepsake moments[MOMENTS];
    int moments_kept;

    const Call *call; /* NULL for the host */
    int fuel;         /* the operations left to rules, until the host's next one */
    int nesting, loops, transactions;

    /* A changeset that fails in an action is taken back with that action, and no sooner. So the script then looks at
     * nothing more, and closes what it has opened. */
    bool leaving;
} Script;

/* Takes a kind and up to four numbers. */
#define note(script, ...) note_numbers(script, (const uint64_t[5]){__VA_ARGS__})

static void note_numbers(Script *script, const uint64_t *given) {
    add_note(
        &script->trace,
        (Note){(NoteKind)given[0], script->call ? script->call->rule : NULL, {given[1], given[2], given[3], given[4]}});
}

static int choose(Script *script, int limit) { return below(&script->random, limit); }
static bool chance(Script *script, int odds) { return one_in(&script->random, odds); }

static bool is_alive(Script *script, Id entity) { return script->side->alive(script->side, entity); }
static bool has(Script *script, Id entity, Type type) { return script->side->find(script->side, entity, type) != NULL; }

static void remember(Script *script, Id entity) {
    while (script->known.count <= slot_of(entity)) push_id(&script->known, 0);
    script->known.items[slot_of(entity)] = entity;
}

/* Any type that scripts write, but the singleton. */
static Type choose_type(Script *script) {
    static const Type weighted[] = {BODY, BODY, BODY, STUNNED, GRID, GRID, GAUGE, GAUGE, TILE, TILE, LABEL, AIM, LEASH};
    Type type = weighted[choose(script, COUNT_OF(weighted))];
    return script->setup->types & BIT(type) ? type : BODY;
}

static Type choose_type_with_fields(Script *script) {
    Type type = choose_type(script);
    return type == STUNNED ? SCORE : type;
}

/* A living entity, with this type unless that is NO_TYPE; or 0 if it finds none. */
static Id choose_living(Script *script, Type type) {
    if (type == SCORE) return WORLD;
    for (int tries = 0; tries < 12 && script->known.count; tries++) {
        int slot = choose(script, script->known.count);
        if (chance(script, 2)) slot = (slot_of(script->recent) + slot % 5) % script->known.count;
        Id entity = tries == 0 && chance(script, 2) ? script->recent : script->known.items[slot];
        if (entity != WORLD && (type == NO_TYPE ? is_alive(script, entity) : has(script, entity, type)))
            return script->recent = entity;
    }
    return 0;
}

/* The same, but now and then one that is dead or lacks the type. */
static Id choose_entity(Script *script, Type type) {
    const Call *call = script->call;
    if (type == SCORE) return WORLD;
    if (call && call->notice && !is_alive(script, call->entity) && chance(script, 4)) return call->entity;
    if (chance(script, 100)) return script->destroyed;
    return choose_living(script, chance(script, 100) ? NO_TYPE : type);
}

/* Values come from small sets, so that writes often meet an equal value or an earlier one. */
static void choose_element(Script *script, void *value, const Field *field, int element) {
    static const int objectionable[] = {TOO_HIGH, TOO_HIGH, TOO_HIGH, FORBIDDEN, FORBIDDEN, FATAL};
    static const double reals[] = {0.0, -0.0, 1.5, NAN, -NAN};
    void *at = (char *)value + offset_of(field, element);
    if (field->kind == INTEGER) {
        int number = chance(script, 12) ? objectionable[choose(script, COUNT_OF(objectionable))] : choose(script, 4);
        write_element(value, field, element, number);
    } else if (field->kind == TEXT) {
        *(ens_text *)at = script->side->make_text(script->side, choose(script, COUNT_OF(words)));
    } else if (field->kind == ENTITY) {
        Id target = chance(script, 8) ? script->destroyed : choose_living(script, NO_TYPE);
        *(ens_entity *)at = (ens_entity){target};
    } else if (field->size == sizeof(float)) {
        *(float *)at = (float)reals[choose(script, COUNT_OF(reals))];
    } else {
        *(double *)at = reals[choose(script, COUNT_OF(reals))];
    }
}

/* One element of one field. */
static Part choose_assignment(Script *script, Type type) {
    Part part = {.type = type, .field = choose(script, types[type].field_count)};
    const Field *field = &types[type].fields[part.field];
    if (field->elements > 1) part.element = choose(script, 5) * (field->elements - 1) / 4;
    memset(&part.value, 0, sizeof part.value);
    choose_element(script, &part.value, field, part.element);
    return part;
}

/* No field, one or all of them. */
static Part choose_part(Script *script, Type type) {
    if (type == STUNNED || chance(script, 4)) return (Part){.type = type, .field = NO_FIELDS};
    Part part = choose_assignment(script, type);
    if (chance(script, 2)) return part;
    part.field = ALL_FIELDS;
    if (type == BODY) memset(&part.value, choose(script, 256), sizeof(Body)); /* for the padding */
    for (int i = 0; i < types[type].field_count; i++) choose_element(script, &part.value, &types[type].fields[i], 0);
    return part;
}

static Event choose_event(Script *script) {
    Event event = {.type = chance(script, 2) ? ACT : choose(script, PHASES)};
    event.target = choose_living(script, NO_TYPE);
    event.amount = choose(script, 12);
    return event;
}

#endif
