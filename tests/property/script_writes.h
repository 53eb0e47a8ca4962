/* The operations that write, and that have no others inside them. */
#ifndef ENSUE_TESTS_PROPERTY_SCRIPT_WRITES_H
#define ENSUE_TESTS_PROPERTY_SCRIPT_WRITES_H

#include "script_choices.h"

/* Spawning and destroying. */

static Id spawn_entity(Script *script, const Write *write) {
    Id entity = script->side->spawn(script->side, write);
    remember(script, entity);
    script->population++;
    return script->recent = entity;
}

static void spawn(Script *script) {
    if (script->population > script->setup->crowd) return;
    Write write = {.kind = SPAWN, .prefab = chance(script, 3) ? choose(script, PREFABS) : NO_PREFAB};
    unsigned given = 0;
    for (int parts = choose(script, COUNT_OF(write.parts) + 1); parts > 0; parts--) {
        Type type = choose_type(script);
        if (!(given & BIT(type))) write.parts[write.part_count++] = choose_part(script, type);
        given |= BIT(type);
    }
    Id entity = spawn_entity(script, &write);
    note(script, write.prefab ? SPAWNED_PREFAB : SPAWNED, entity, given, write.prefab);
}

/* Makes up the numbers with entities that are alike, so that there are long runs. */
static void spawn_crowd(Script *script) {
    static const Type extras[] = {TILE, TILE, GAUGE, AIM};
    int missing = script->setup->crowd - script->population, gaps = chance(script, 2) ? 7 : 5000;
    if (missing < 8) return;
    Write write = {.kind = SPAWN, .parts = {{.type = BODY, .field = NO_FIELDS}, {.field = NO_FIELDS}}};
    write.parts[1].type = extras[choose(script, COUNT_OF(extras) - (missing > 100))];
    for (; missing > 0; missing--) {
        write.part_count = chance(script, gaps) ? choose(script, 2) : 2;
        spawn_entity(script, &write);
    }
    note(script, SPAWNED_CROWD, script->recent, BIT(BODY) | BIT(write.parts[1].type));
}

/* Single writes. */

static void choose_parent(Script *script, Write *write) {
    Ids siblings;
    write->parent = chance(script, 5) ? 0 : choose_entity(script, NO_TYPE);
    if (write->parent == write->entity && !chance(script, 20)) write->parent = 0;
    script->side->children(script->side, write->parent, &siblings);
    if (siblings.count && chance(script, 2)) write->before = siblings.items[choose(script, siblings.count)];
}

/* Its entity is 0 if none would do. */
static Write choose_write(Script *script, WriteKind kind) {
    Write write = {.kind = kind};
    Type type = kind == SET ? choose_type_with_fields(script) : choose_type(script);
    write.entity = choose_entity(script, kind == SET || kind == REMOVE ? type : NO_TYPE);
    write.parts[0] = kind == SET   ? choose_assignment(script, type)
                     : kind == ADD ? choose_part(script, type)
                                   : (Part){.type = type, .field = NO_FIELDS};
    if (kind == SET_PARENT) choose_parent(script, &write);
    if (write.entity && write.entity != WORLD) script->recent = write.entity;
    return write;
}

static void make_write(Script *script, const Write *write) {
    if (!write->entity) return;
    bool alive = is_alive(script, write->entity);
    ens_status status = script->side->write(script->side, write);
    script->removals += write->kind == DESTROY || write->kind == REMOVE;
    const Part *part = write->parts;
    if (write->kind == DESTROY) {
        note(script, alive ? DESTROYED : DESTROYED_DEAD, write->entity, status);
        script->destroyed = write->entity;
        script->population -= alive;
    } else if (write->kind == REMOVE) {
        note(script, REMOVED, write->entity, status, part->type);
    } else if (!alive) {
        note(script, status ? WROTE_TO_DEAD : WRITE_DROPPED, write->entity, status);
    } else if (write->kind == SET_PARENT) {
        note(script, REPARENTED, write->entity, status, write->parent, write->before);
    } else {
        note(script, write->kind == ADD ? ADDED : SET_FIELD, write->entity, status, part->type, part->field);
    }
}

static void write_one(Script *script, WriteKind kind) {
    Write write = choose_write(script, kind);
    make_write(script, &write);
    if (kind == DESTROY && chance(script, 8)) make_write(script, &write);
}

static void destroy_one(Script *script) { write_one(script, DESTROY); }
static void add_one(Script *script) { write_one(script, ADD); }
static void remove_one(Script *script) { write_one(script, REMOVE); }
static void set_one(Script *script) { write_one(script, SET); }
static void reparent_one(Script *script) { write_one(script, SET_PARENT); }

/* Pointers. */

static void assign(void *value, const Part *part) {
    copy_elements(value, &part->value, &types[part->type].fields[part->field], part->element, 1);
}

static void scribble(Script *script, void *value, Type type) {
    Part part = choose_assignment(script, type);
    assign(value, &part);
    if (type == BODY && chance(script, 4)) ((unsigned char *)value)[1] ^= 0x5A; /* padding */
}

static void keep_loan(Script *script, void *value, Id entity, Type type) {
    script->loans[choose(script, LOANS)] = (Loan){value, entity, type, script->epoch};
}

/* Must be called between a component's removal and any return of it. */
static void drop_expired_loans(Script *script) {
    for (Loan *loan = script->loans; loan < script->loans + LOANS; loan++) {
        bool expired = loan->epoch != script->epoch && !(script->setup->scanned & BIT(loan->type));
        if (loan->value && (expired || !has(script, loan->entity, loan->type))) loan->value = NULL;
    }
}

static void edit(Script *script) {
    Type type = choose_type_with_fields(script);
    Id entity = choose_entity(script, type);
    if (!entity) return;
    void *value = script->side->edit(script->side, entity, type);
    if (!chance(script, 4)) scribble(script, value, type);
    if (has(script, entity, type)) keep_loan(script, value, entity, type);
    note(script, EDITED, entity, type);
}

static void edit_again(Script *script) {
    for (int i = 0, first = choose(script, LOANS); i < LOANS; i++) {
        const Loan *loan = &script->loans[(first + i) % LOANS];
        if (!loan->value) continue;
        scribble(script, loan->value, loan->type);
        note(script, loan->epoch == script->epoch ? EDITED_AGAIN : WROTE_KEPT_POINTER, loan->entity, loan->type);
        if (loan->entity != WORLD) script->recent = loan->entity;
        return;
    }
}

static void set_somehow(Script *script, const Write *write) {
    Side *side = script->side;
    switch (choose(script, 3)) {
    case 0: side->write(side, write); break;
    case 1: side->apply(side, write, 1); break;
    default: assign(side->edit(side, write->entity, write->parts[0].type), write->parts);
    }
}

/* Writes what is there already, at once or after something else. */
static void write_in_vain(Script *script) {
    Write other = choose_write(script, SET), same = other;
    Type type = other.parts[0].type;
    const void *value = script->side->find(script->side, other.entity, type);
    if (!value) return;
    memcpy(&same.parts[0].value, value, types[type].size);
    bool detour = chance(script, 2);
    if (detour) set_somehow(script, &other);
    set_somehow(script, &same);
    note(script, detour ? CHANGED_BACK : WROTE_EQUAL, same.entity, type);
}

/* Changesets. */

static Write choose_change(Script *script, int *spawns) {
    static const WriteKind kinds[] = {SPAWN, DESTROY, ADD, ADD, ADD, REMOVE, REMOVE, SET, SET, SET, SET, SET_PARENT};
    WriteKind kind = kinds[choose(script, COUNT_OF(kinds))];
    if (kind == SPAWN && script->population <= script->setup->crowd)
        return (Write){.kind = SPAWN, .entity = (Id)++ * spawns, .prefab = choose(script, PREFABS)};
    Write write = choose_write(script, kind == SPAWN ? DESTROY : kind);
    write.before = 0;
    if (!*spawns || kind == SET || chance(script, 2)) return write;

    Id stand_in = 1 + (Id)choose(script, *spawns);
    if (kind == SET_PARENT && chance(script, 2)) {
        write.parent = stand_in;
    } else if (kind == ADD && write.parts[0].type == AIM) {
        write.parts[0].value.aim.target.id = stand_in;
    } else {
        write.entity = stand_in;
    }
    return write;
}

static void apply_changeset(Script *script) {
    Write writes[MAX_CHANGES];
    int count = 0, spawns = 0;
    bool in_action = script->call || script->transactions;
    for (int left = 1 + choose(script, MAX_CHANGES - 1); left > 0; left--) {
        Write write = choose_change(script, &spawns);
        if (write.entity || write.kind == SPAWN) writes[count++] = write;
    }

    /* An add to no entity fails, after the others have been made. */
    if (chance(script, in_action ? 20 : 3)) writes[count++] = (Write){.kind = ADD, .parts[0].field = NO_FIELDS};

    for (const Write *write = writes; write < writes + count; write++)
        note(script, PLANNED, write->entity, write->kind, write->parts[0].type);
    ens_status status = script->side->apply(script->side, writes, count);
    note(script, !status ? APPLIED : in_action ? APPLY_FAILED_IN_ACTION : APPLY_FAILED, count, status);
    script->leaving = status && in_action;
    if (status) return;

    script->removals++;
    for (const Write *write = writes; write < writes + count; write++) {
        for (Loan *loan = script->loans; loan < script->loans + LOANS; loan++) {
            if (write->kind == REMOVE && loan->type == write->parts[0].type) loan->value = NULL;
        }
    }
}

/* Timers, attachments and dice. */

enum { FEW_TIES = 3 };

static void use_timers(Script *script) {
    Side *side = script->side;
    Id owner = chance(script, 6) ? WORLD : choose_entity(script, NO_TYPE);
    Ids timers;
    side->timers_of(side, owner, &timers);
    int64_t after = 1 + choose(script, 4);
    if (owner && timers.count < FEW_TIES && !chance(script, 3)) {
        int64_t period = chance(script, 3) ? 1 + choose(script, 4) : 0;
        script->timer = side->schedule(side, choose_event(script), owner, after, period);
        note(script, SCHEDULED, script->timer, owner);
        return;
    }
    if (timers.count) script->timer = timers.items[choose(script, timers.count)];
    if (chance(script, 2)) {
        side->cancel_timer(side, script->timer);
        note(script, CANCELLED_TIMER, script->timer);
    } else if (side->read_timer(side, script->timer).running || chance(script, 10)) {
        note(script, MOVED_TIMER, script->timer, side->move_timer(side, script->timer, after));
    }
}

static void use_attachments(Script *script) {
    Side *side = script->side;
    Id subject = choose_entity(script, NO_TYPE);
    Ids attachments;
    side->attachments_of(side, subject, &attachments);
    if (subject && attachments.count < FEW_TIES && !chance(script, 4)) {
        Id holder = chance(script, 2) ? 0 : choose_entity(script, NO_TYPE);
        script->attachment = side->attach(side, subject, chance(script, 2) ? CHARM : CURSE, holder);
        note(script, ATTACHED, script->attachment, subject, holder);
        return;
    }
    if (attachments.count) script->attachment = attachments.items[choose(script, attachments.count)];
    side->detach(side, script->attachment);
    note(script, DETACHED, script->attachment);
}

static void roll(Script *script) {
    int stream = choose(script, STREAMS);
    if (script->rolls++ < MAX_ROLLS) note(script, ROLLED, stream, script->side->roll(script->side, stream));
}

#endif
