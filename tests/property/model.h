/* The model's actions: docs/resolution.md, read literally. Net changes are the difference between two copies. */
#ifndef ENSUE_TESTS_PROPERTY_MODEL_H
#define ENSUE_TESTS_PROPERTY_MODEL_H

#include "model_writes.h"

/* Transactions. An action is one too. */

static void open_transaction(Model *model) {
    assert_true(model->depth < MAX_TRANSACTIONS);
    copy_state(&model->opened[model->depth].state, &model->state);
    model->opened[model->depth++].had_failed = model->failure != ENS_OK;
}

static void forget_the_dead(State *state) {
    free_held(&state->entity_slots);
    free_held(&state->timer_slots);
    free_held(&state->attachment_slots);
    for (int i = state->attachments.count; i-- > 0;) {
        if (state->attachments.items[i].ended) REMOVE_AT(state->attachments, i);
    }
}

/* Returns the failure. One that began inside the host's transaction ends with it; a rule's goes on. */
static ens_status close_transaction(Model *model, bool keep) {
    ens_status failure = model->failure;
    model->depth--;
    if (failure || !keep) copy_state(&model->state, &model->opened[model->depth].state);
    if (model->rules_running) return failure;
    if (!model->opened[model->depth].had_failed) model->failure = ENS_OK;
    look_afresh(model);
    if (!model->depth) forget_the_dead(&model->state);
    return failure;
}

/* The order of rules. */

/* A rule's turn within a step: on its own, or through one attachment. */
typedef struct Turn {
    const Rule *rule;
    Attachment attachment;
} Turn;

typedef struct Turns {
    int count;
    Turn items[500];
} Turns;

static void add_turns(const Model *model, ens_step step, int priority, Attachment attachment, Turns *turns) {
    for (int i = 0; i < RULES; i++) {
        const Rule *rule = &rules[i];
        int last = turns->count;
        if (model->setup->has_rule[i] && rule->step == step && rule->priority == priority &&
            rule->bundle == attachment.info.bundle)
            *INSERT_AT(*turns, last) = (Turn){rule, attachment};
    }
}

static void list_turns(const Model *model, ens_step step, Turns *turns) {
    turns->count = 0;
    for (int priority = TOP_PRIORITY; priority >= 0; priority--) {
        add_turns(model, step, priority, (Attachment){0}, turns);
        for (int i = 0; i < model->state.attachments.count; i++)
            add_turns(model, step, priority, model->state.attachments.items[i], turns);
    }
}

static Call call_for(const Turn *turn, Id entity) {
    return (Call){.rule = turn->rule,
                  .entity = entity,
                  .holder = turn->attachment.info.holder,
                  .attachment = turn->attachment.id};
}

/* Nothing starts after a failure. Returns false if the rule refuses. */
static bool run_rule(Model *model, const Call *call) {
    if (model->failure) return true;
    model->rules_running++;
    bool allowed = model->side.react(model->side.script, call);
    model->rules_running--;
    return allowed;
}

/* Events. */

/* Whom a rule runs for, as things stand when its turn comes. */
static void list_subjects(State *state, const Turn *turn, Event event, Id owner, Ids *out) {
    const Rule *rule = turn->rule;
    Id subject = turn->attachment.info.subject;
    out->count = 0;
    if (rule->bundle) {
        if (attachment_position(state, turn->attachment.id) >= 0 && (!rule->for_target || subject == event.target))
            push_id(out, subject);
    } else if (rule->for_target) {
        if (living(state, event.target)) push_id(out, event.target);
    } else if (terms_of(rule->aspect)) {
        list_matches(state, rule->aspect, out);
    } else {
        push_id(out, owner);
    }
}

/* Returns false if a guard refuses. */
static bool dispatch(Model *model, Event event, Id timer, Id owner) {
    Turns turns;
    Ids subjects;
    for (ens_step step = ENS_STEP_GUARD; step <= ENS_STEP_AFTER; step++) {
        list_turns(model, step, &turns);
        for (const Turn *turn = turns.items; turn < turns.items + turns.count; turn++) {
            if (turn->rule->type != event.type) continue;
            list_subjects(&model->state, turn, event, owner, &subjects);
            for (int i = 0; i < subjects.count; i++) {
                Call call = call_for(turn, subjects.items[i]);
                call.event = event;
                call.timer = timer;
                Aspect aspect = turn->rule->aspect;
                if (terms_of(aspect) && !matches(living(&model->state, call.entity), aspect)) continue;
                if (!run_rule(model, &call)) return false;
            }
        }
    }
    return true;
}

/* Net changes. */

static Entity *in_slot(Entities *entities, int slot) {
    static Entity nobody;
    return slot < entities->count ? &entities->items[slot] : &nobody;
}

/* The slots in which any byte differs, which are the only ones worth asking about. */
static void list_differing(Entities *before, Entities *after, Ids *slots) {
    slots->count = 0;
    for (int slot = 0; slot < after->count; slot++) {
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c)
        if (memcmp(in_slot(before, slot), in_slot(after, slot), sizeof(Entity)) != 0) push_id(slots, (Id)slot);
    }
}

static bool change_concerns(const Rule *rule, const void *before, const void *after) {
    for (int i = 0; i < types[rule->type].field_count; i++) {
        const Field *field = &types[rule->type].fields[i];
        for (int element = 0; element < field->elements && (!rule->fields || (rule->fields & BIT(i))); element++) {
            int64_t was = read_element(before, field, element), is = read_element(after, field, element);
            if (rule->crossing == ENS_FALLING) return was > rule->threshold && is <= rule->threshold;
            if (rule->crossing == ENS_RISING) return was < rule->threshold && is >= rule->threshold;
            if (was != is) return true;
        }
    }
    return false;
}

static unsigned aspect_notice(Aspect aspect, const Entity *before, const Entity *after) {
    bool matched = matches(before, aspect), match = matches(after, aspect);
    return matched == match ? 0 : match ? ENS_ENTERED : ENS_LEFT;
}

static unsigned component_notice(const Rule *rule, Entity *before, Entity *after) {
    Type type = (Type)rule->type;
    bool had = before->has & BIT(type), has = after->has & BIT(type);
    if (terms_of(rule->aspect) && !matches(has ? after : before, rule->aspect)) return 0;
    if (had != has) return has ? ENS_ADDED : ENS_REMOVED;
    return has && change_concerns(rule, value_in(before, type), value_in(after, type)) ? ENS_CHANGED : 0;
}

/* Fills in the call, if a check or watcher is to hear of this difference. */
static bool describe_change(const Turn *turn, Entity *before, Entity *after, Call *call) {
    static Value defaults[TYPES];
    const Rule *rule = turn->rule;
    if (rule->bundle && turn->attachment.info.subject != after->id) return false;
    *call = call_for(turn, after->id);
    call->notice = rule->on & (rule->type == NO_TYPE ? aspect_notice(rule->aspect, before, after)
                                                     : component_notice(rule, before, after));
    if (call->notice && rule->type != NO_TYPE && rule->type != STUNNED) {
        Type type = (Type)rule->type;
        set_defaults(&defaults[type], type);
        call->before = call->notice == ENS_ADDED ? &defaults[type] : value_in(before, type);
        call->after = value_in(after, type);
    }
    return call->notice != 0;
}

/* Checks and watchers. */

static void *model_proposed(Side *side, const Call *call) {
    return model_edit(side, call->entity, (Type)call->rule->type);
}

static void restore_component(Entity *entity, Entity *before, Type type) {
    entity->has = (entity->has & ~BIT(type)) | (before->has & BIT(type));
    memcpy(value_in(entity, type), value_in(before, type), types[type].size);
}

/* If `restoring`, what a check objects to is put back, and the first objection is returned. */
static ens_status run_checks(Model *model, const Ids *slots, bool restoring) {
    ens_status objection = ENS_OK;
    Turns turns;
    list_turns(model, ENS_STEP_CHECK, &turns);
    for (const Turn *turn = turns.items; turn < turns.items + turns.count; turn++) {
        for (int i = 0; i < slots->count; i++) {
            int slot = (int)slots->items[i];
            Entity *before = in_slot(&model->looked[0], slot), *after = in_slot(&model->state.entities, slot);
            Call call;
            if (!describe_change(turn, before, after, &call)) continue;
            if (!run_rule(model, &call)) report(model, ENS_ERROR_REJECTED);
            if (!model->failure || !restoring) continue;
            if (!objection) objection = model->failure;
            model->failure = ENS_OK;
            restore_component(after, before, (Type)turn->rule->type);
        }
    }
    return objection;
}

static void start_every(State *state, const Rule *rule, Id owner) {
    start_timer(state, (TimerInfo){.owner = owner, .period = rule->period, .every = rule}, rule->period);
}

static void stop_every(Model *model, const Rule *rule, Id owner) {
    for (int i = model->state.timers.count; i-- > 0;) {
        const TimerInfo *info = &model->state.timers.items[i].info;
        if (info->every == rule && info->owner == owner) end_timer(model, i);
    }
}

static void update_everies(Model *model, const Ids *slots) {
    Turns turns;
    list_turns(model, ENS_STEP_EVERY, &turns);
    for (const Turn *turn = turns.items; turn < turns.items + turns.count; turn++) {
        for (int i = 0; i < slots->count && terms_of(turn->rule->aspect); i++) {
            int slot = (int)slots->items[i];
            const Entity *after = in_slot(&model->state.entities, slot);
            unsigned notice = aspect_notice(turn->rule->aspect, in_slot(&model->looked[0], slot), after);
            if (notice == ENS_ENTERED) start_every(&model->state, turn->rule, after->id);
            if (notice == ENS_LEFT) stop_every(model, turn->rule, after->id);
        }
    }
}

/* What comes before a round of watchers. */
static ens_status admit_changes(Model *model, bool restoring) {
    Ids slots;
    list_differing(&model->looked[0], &model->state.entities, &slots);
    ens_status objection = run_checks(model, &slots, restoring);
    if (!model->failure) update_everies(model, &slots);
    return objection;
}

/* One round, chosen from two frozen copies. Returns whether any watcher ran. */
static bool run_watchers(Model *model, int phase) {
    Entities *before = &model->earlier, *after = &model->looked[phase];
    Ids slots;
    list_differing(after, &model->state.entities, &slots);
    if (!slots.count || model->failure) return false;
    COPY_LIST(*before, *after);
    COPY_LIST(*after, model->state.entities);

    bool ran = false;
    Turns turns;
    list_turns(model, ENS_STEP_WATCH, &turns);
    for (const Turn *turn = turns.items; turn < turns.items + turns.count; turn++) {
        for (int i = 0; i < slots.count && turn->rule->phase == phase; i++) {
            int slot = (int)slots.items[i];
            Call call;
            if (!describe_change(turn, in_slot(before, slot), in_slot(after, slot), &call)) continue;
            model->excused = call.entity;
            run_rule(model, &call);
            model->excused = 0;
            ran = true;
        }
    }
    return ran;
}

static void settle(Model *model) {
    do admit_changes(model, false);
    while (run_watchers(model, 0));
}

/* The queue. */

static void enqueue(State *state, Waiting waiting) {
    int position = waiting.phase == AHEAD ? state->counters.emitted_ahead++ : state->queue.count;
    *INSERT_AT(state->queue, position) = waiting;
}

static Timer *first_due_timer(State *state) {
    Timer *first = NULL;
    for (Timer *timer = state->timers.items; timer < state->timers.items + state->timers.count; timer++) {
        if (timer->info.due == state->counters.now && !timer->queued && (!first || timer->order < first->order))
            first = timer;
    }
    return first;
}

static void fire_timer(Model *model, Id id) {
    State *state = &model->state;
    TimerInfo info = model_read_timer(&model->side, id);
    if (!info.running || info.due != state->counters.now) return;
    if (info.period) {
        model_move_timer(&model->side, id, info.period);
    } else {
        model_cancel_timer(&model->side, id);
    }
    if (info.every) {
        run_rule(model, &(Call){.rule = info.every, .entity = info.owner, .timer = id});
    } else {
        dispatch(model, info.event, id, info.owner);
    }
}

static bool run_due_timer(Model *model) {
    Timer *timer = first_due_timer(&model->state);
    if (!timer) return false;
    if (!timer->info.every && timer->info.event.type != ACT) {
        timer->queued = true;
        enqueue(&model->state, (Waiting){.phase = timer->info.event.type, .timer = timer->id});
    } else {
        fire_timer(model, timer->id);
    }
    return true;
}

static bool run_waiting(Model *model, int phase) {
    State *state = &model->state;
    for (int i = 0; i < state->queue.count; i++) {
        Waiting waiting = state->queue.items[i];
        if (waiting.phase != phase) continue;
        REMOVE_AT(state->queue, i);
        if (waiting.timer) {
            fire_timer(model, waiting.timer);
        } else {
            dispatch(model, waiting.event, 0, 0);
        }
        return true;
    }
    return false;
}

static bool run_next_beat(Model *model) {
    model->state.counters.emitted_ahead = 0;
    if (run_waiting(model, AHEAD) || run_due_timer(model) || run_waiting(model, 0)) return true;
    for (int phase = 1; phase < PHASES; phase++) {
        if (run_watchers(model, phase) || run_waiting(model, phase)) return true;
    }
    return false;
}

/* Ends the current beat, and resolves all that ensues. */
static void play_out(Model *model) {
    do settle(model);
    while (!model->failure && run_next_beat(model));
}

/* Actions. */

static ens_status model_flush(Side *side) {
    Model *model = model_of(side);
    if (model->depth) {
        play_out(model);
        return model->failure;
    }
    open_transaction(model);
    ens_status objection = admit_changes(model, true);
    copy_state(&model->opened[0].state, &model->state); /* what has been admitted stands */
    run_watchers(model, 0);
    play_out(model);
    ens_status failure = close_transaction(model, true);
    return failure ? failure : objection;
}

static ens_status model_emit(Side *side, Event event, bool next) {
    Model *model = model_of(side);
    if (model->rules_running) {
        enqueue(&model->state, (Waiting){.phase = next ? AHEAD : event.type, .event = event});
        return model->failure;
    }
    ens_status status = model_flush(side);
    if (status) return status;
    open_transaction(model);
    if (!dispatch(model, event, 0, 0)) report(model, ENS_REFUSED);
    play_out(model);
    return close_transaction(model, true);
}

static ens_status model_resolve(Side *side, Event event) {
    Model *model = model_of(side);
    bool allowed = dispatch(model, event, 0, 0);
    return model->failure ? model->failure : allowed ? ENS_OK : ENS_REFUSED;
}

static ens_progress model_advance(Side *side, int64_t ticks) {
    Model *model = model_of(side);
    ens_progress progress = {0, model_flush(side)};
    while (!progress.status && progress.ticks < ticks) {
        open_transaction(model);
        model->state.counters.now++;
        play_out(model);
        progress.status = close_transaction(model, true);
        progress.ticks += progress.status == ENS_OK;
    }
    return progress;
}

static ens_status model_begin(Side *side) {
    Model *model = model_of(side);
    ens_status status = model->rules_running ? model->failure : model_flush(side);
    open_transaction(model);
    return report(model, status);
}

static ens_status model_commit(Side *side) {
    if (!model_of(side)->rules_running) model_flush(side);
    return close_transaction(model_of(side), true);
}

static void model_abort(Side *side) { close_transaction(model_of(side), false); }
static void model_fail_action(Side *side) { report(model_of(side), ENS_ERROR_RULE); }

static const Side model_side = {
    .alive = model_alive,
    .find = model_find,
    .find_last = model_find_last,
    .everyone = model_everyone,
    .children = model_children,
    .lookup = model_lookup,
    .make_text = model_make_text,
    .word_of = model_word_of,
    .spawn = model_spawn,
    .write = model_write,
    .apply = model_apply,
    .edit = model_edit,
    .proposed = model_proposed,
    .step = model_step,
    .borrow = model_borrow,
    .end_loop = model_end_loop,
    .schedule = model_schedule,
    .move_timer = model_move_timer,
    .cancel_timer = model_cancel_timer,
    .read_timer = model_read_timer,
    .timers_of = model_timers_of,
    .attach = model_attach,
    .detach = model_detach,
    .read_attachment = model_read_attachment,
    .attachments_of = model_attachments_of,
    .roll = model_roll,
    .now = model_now,
    .emit = model_emit,
    .resolve = model_resolve,
    .advance = model_advance,
    .flush = model_flush,
    .begin = model_begin,
    .commit = model_commit,
    .abort = model_abort,
    .fail_action = model_fail_action,
    .read_purse = model_read_purse,
    .write_purse = model_write_purse,
    .begin_preview = model_begin,
    .end_preview = model_abort,
    .hash = model_hash,
    .keep_moment = model_keep_moment,
    .go_to_moment = model_go_to_moment,
};

/* `rolls` are the first rolls of each stream in a world with this setup. */
static void start_model(Model *model, const Setup *setup, const Rolls *rolls) {
    static State empty;
    model->side = model_side;
    model->setup = setup;
    model->rolls = *rolls;
    State *state = &model->state;
    copy_state(state, &empty);
    state->entity_slots.count = state->timer_slots.count = state->attachment_slots.count = 1;
    Entity *world = INSERT_AT(state->entities, 0);
    world->id = WORLD;
    world->alive = true;
    give_defaults(world, SCORE);
    look_afresh(model);
    for (int i = 0; i < RULES; i++) {
        if (setup->has_rule[i] && rules[i].step == ENS_STEP_EVERY && !terms_of(rules[i].aspect))
            start_every(state, &rules[i], WORLD);
    }
}

#endif
