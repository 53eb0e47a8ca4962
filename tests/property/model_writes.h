/* The model's writes: entities, components, children, changesets, timers, attachments, dice and moments. */
#ifndef ENSUE_TESTS_PROPERTY_MODEL_WRITES_H
#define ENSUE_TESTS_PROPERTY_MODEL_WRITES_H

#include "model_state.h"

/* A write to the dead is an error, but a watcher's write to its own entity is dropped. */
static ens_status refuse_dead(Model *model, Id id) {
    return id && id == model->excused ? ENS_OK : report(model, ENS_ERROR_STALE);
}

/* Timers. */

static int timer_position(const State *state, Id id) {
    for (int i = 0; i < state->timers.count; i++) {
        if (state->timers.items[i].id == id) return i;
    }
    return -1;
}

static void set_due(State *state, Timer *timer, int64_t after) {
    timer->info.due = state->counters.now + after;
    timer->order = state->counters.timers_ordered++;
    timer->queued = false;
}

static Id start_timer(State *state, TimerInfo info, int64_t after) {
    int last = state->timers.count;
    Timer *timer = INSERT_AT(state->timers, last);
    timer->id = take_slot(&state->timer_slots);
    timer->info = info;
    timer->info.running = true;
    set_due(state, timer, after);
    return timer->id;
}

static void end_timer(Model *model, int position) {
    State *state = &model->state;
    leave_slot(model, &state->timer_slots, state->timers.items[position].id);
    REMOVE_AT(state->timers, position);
}

static Id model_schedule(Side *side, Event event, Id owner, int64_t after, int64_t period) {
    if (!model_alive(side, owner)) return refuse_dead(model_of(side), owner), 0;
    return start_timer(state_of(side), (TimerInfo){.owner = owner, .period = period, .event = event}, after);
}

static ens_status model_move_timer(Side *side, Id id, int64_t after) {
    State *state = state_of(side);
    int position = timer_position(state, id);
    if (position < 0) return report(model_of(side), ENS_ERROR_STALE);
    set_due(state, &state->timers.items[position], after);
    return ENS_OK;
}

static void model_cancel_timer(Side *side, Id id) {
    int position = timer_position(state_of(side), id);
    if (position >= 0) end_timer(model_of(side), position);
}

static TimerInfo model_read_timer(Side *side, Id id) {
    int position = timer_position(state_of(side), id);
    return position < 0 ? (TimerInfo){0} : state_of(side)->timers.items[position].info;
}

static void model_timers_of(Side *side, Id owner, Ids *out) {
    const State *state = state_of(side);
    out->count = 0;
    for (int i = 0; i < state->timers.count; i++) {
        if (state->timers.items[i].info.owner == owner) push_id(out, state->timers.items[i].id);
    }
}

/* Attachments. */

static int attachment_position(const State *state, Id id) {
    for (int i = 0; i < state->attachments.count; i++) {
        if (state->attachments.items[i].id == id && !state->attachments.items[i].ended) return i;
    }
    return -1;
}

static Id model_attach(Side *side, Id subject, int bundle, Id holder) {
    State *state = state_of(side);
    if (!holder) holder = subject;
    if (!living(state, subject)) return refuse_dead(model_of(side), subject), 0;
    if (!living(state, holder)) return refuse_dead(model_of(side), holder), 0;
    int last = state->attachments.count;
    Attachment *attachment = INSERT_AT(state->attachments, last);
    attachment->info = (AttachmentInfo){bundle, subject, holder};
    return attachment->id = take_slot(&state->attachment_slots);
}

static void model_detach(Side *side, Id id) {
    State *state = state_of(side);
    int position = attachment_position(state, id);
    if (position < 0) return;
    leave_slot(model_of(side), &state->attachment_slots, id);
    REMOVE_AT(state->attachments, position);
}

static AttachmentInfo model_read_attachment(Side *side, Id id) {
    int position = attachment_position(state_of(side), id);
    return position < 0 ? (AttachmentInfo){0} : state_of(side)->attachments.items[position].info;
}

static void model_attachments_of(Side *side, Id subject, Ids *out) {
    const State *state = state_of(side);
    out->count = 0;
    for (int i = 0; i < state->attachments.count; i++) {
        const Attachment *attachment = &state->attachments.items[i];
        if (attachment->info.subject == subject && !attachment->ended) push_id(out, attachment->id);
    }
}

/* Children. */

static void leave_parent(State *state, Entity *child) {
    child->has &= ~BIT(CHILD);
    for (int i = state->family.count; i-- > 0;) {
        if (state->family.items[i] == child->id) REMOVE_AT(state->family, i);
    }
}

static ens_status set_parent(Model *model, Id id, Id parent, Id before) {
    State *state = &model->state;
    Entity *child = living(state, id);
    if (!child) return refuse_dead(model, id);
    if ((parent && !living(state, parent)) || (before && !living(state, before))) return report(model, ENS_ERROR_STALE);
    if (before && (!parent || parent_of(state, before) != parent)) return report(model, ENS_ERROR_INVALID);
    for (Id ancestor = parent; ancestor; ancestor = parent_of(state, ancestor)) {
        if (ancestor == id) return report(model, ENS_ERROR_INVALID);
    }
    if (before == id) return ENS_OK;

    leave_parent(state, child);
    if (!parent) return ENS_OK;
    child->has |= BIT(CHILD);
    child->child.parent.id = parent;
    int position = 0;
    while (position < state->family.count && state->family.items[position] != before) position++;
    *INSERT_AT(state->family, position) = id;
    return ENS_OK;
}

/* Entities and components. */

static void give_defaults(Entity *entity, Type type) {
    entity->has |= BIT(type);
    set_defaults(value_in(entity, type), type);
}

static void give_fields(Entity *entity, const Part *part) {
    for (int i = 0; i < types[part->type].field_count; i++) {
        const Field *field = &types[part->type].fields[i];
        if (part->field == i || part->field == ALL_FIELDS)
            copy_elements(value_in(entity, part->type), &part->value, field, 0, field->elements);
    }
}

static Entity *spawn_prefab(Model *model, int prefab) { // NOLINT(misc-no-recursion)
    State *state = &model->state;
    Id id = take_slot(&state->entity_slots);
    state->entities.count = state->entity_slots.count;
    Entity *entity = memset(&state->entities.items[slot_of(id)], 0, sizeof *entity);
    entity->id = id;
    entity->alive = true;
    for (Type type = 0; type < TYPES; type++) {
        if (prefabs[prefab].types & BIT(type)) give_defaults(entity, type);
    }
    entity->body.hp = prefabs[prefab].hp;
    for (const int *child = prefabs[prefab].children; *child; child++)
        set_parent(model, spawn_prefab(model, *child)->id, id, 0);
    return entity;
}

static Id model_spawn(Side *side, const Write *write) {
    Entity *entity = spawn_prefab(model_of(side), write->prefab);
    for (const Part *part = write->parts; part < write->parts + write->part_count; part++) {
        if (!(entity->has & BIT(part->type))) give_defaults(entity, part->type);
        give_fields(entity, part);
    }
    return entity->id;
}

static void end_ties(Model *model, Id id) {
    State *state = &model->state;
    for (int i = state->timers.count; i-- > 0;) {
        if (state->timers.items[i].info.owner == id) end_timer(model, i);
    }
    for (int i = state->attachments.count; i-- > 0;) {
        Attachment *attachment = &state->attachments.items[i];
        if (attachment->ended || (attachment->info.subject != id && attachment->info.holder != id)) continue;
        leave_slot(model, &state->attachment_slots, attachment->id);
        attachment->ended = true;
        if (attachment->info.subject != id) REMOVE_AT(state->attachments, i);
    }
}

static void destroy(Model *model, Id id) { // NOLINT(misc-no-recursion)
    State *state = &model->state;
    Entity *entity = living(state, id);
    if (!entity) return;
    entity->had_at_death = entity->has;
    leave_parent(state, entity);
    entity->has = 0;
    entity->alive = false;
    leave_slot(model, &state->entity_slots, id);
    end_ties(model, id);

    bool links = model->setup->has_links;
    for (Entity *other = state->entities.items; other < state->entities.items + state->entities.count; other++) {
        if (links && (other->has & BIT(AIM)) && other->aim.target.id == id) other->aim.target.id = 0;
        if (links && (other->has & BIT(LEASH)) && other->leash.target.id == id) destroy(model, other->id);
        if ((other->has & BIT(CHILD)) && other->child.parent.id == id) destroy(model, other->id);
    }
}

static ens_status model_write(Side *side, const Write *write) {
    Model *model = model_of(side);
    Entity *entity = living(&model->state, write->entity);
    const Part *part = write->parts;
    switch (write->kind) {
    case SET_PARENT: return set_parent(model, write->entity, write->parent, write->before);
    case DESTROY: destroy(model, write->entity); break;
    case REMOVE:
        if (entity) entity->has &= ~BIT(part->type);
        break;
    case ADD:
        if (!entity) return refuse_dead(model, write->entity);
        give_defaults(entity, part->type);
        give_fields(entity, part);
        break;
    case SET:
        if (!entity) return refuse_dead(model, write->entity);
        if (!(entity->has & BIT(part->type))) return report(model, ENS_ERROR_MISSING);
        copy_elements(value_in(entity, part->type), &part->value, &types[part->type].fields[part->field], part->element,
                      1);
        break;
    case SPAWN: model_spawn(side, write); break;
    }
    return ENS_OK;
}

static void *model_edit(Side *side, Id id, Type type) {
    Model *model = model_of(side);
    Entity *entity = living(&model->state, id);
    if (entity && (entity->has & BIT(type))) return value_in(entity, type);
    (void)(entity ? report(model, ENS_ERROR_MISSING) : refuse_dead(model, id));
    return &model->scratch;
}

static ens_status model_apply(Side *side, const Write *writes, int count) {
    Model *model = model_of(side);
    Id spawned[MAX_CHANGES];
    int spawns = 0;
    ens_status status = ENS_OK;
    copy_state(&model->before_changeset, &model->state);
    for (int i = 0; i < count && !status; i++) {
        Write write = writes[i];
        replace_stand_ins(&write, spawned);
        if (write.kind == SPAWN) {
            spawned[spawns++] = model_spawn(side, &write);
        } else {
            status = model_write(side, &write);
        }
    }
    if (status) copy_state(&model->state, &model->before_changeset);
    return status;
}

/* The model does not know how dice work: only that a stream's nth roll is always the same. */
static int32_t model_roll(Side *side, int stream) {
    return model_of(side)->rolls.of[stream][state_of(side)->counters.rolled[stream]++];
}

static int64_t model_now(Side *side) { return state_of(side)->counters.now; }

static Purse model_read_purse(Side *side) { return state_of(side)->counters.purse; }
static void model_write_purse(Side *side, Purse purse) { state_of(side)->counters.purse = purse; }

/* History. A moment is a copy, and every way of going to it is the same. */

static void look_afresh(Model *model) {
    for (int phase = 0; phase < PHASES; phase++) COPY_LIST(model->looked[phase], model->state.entities);
}

static void model_hash(Side *side) { (void)side; }
static void model_keep_moment(Side *side, int number) { copy_state(&model_of(side)->moments[number], state_of(side)); }

static void model_go_to_moment(Side *side, int number, Way way) {
    (void)way;
    copy_state(state_of(side), &model_of(side)->moments[number]);
    look_afresh(model_of(side));
}

#endif
