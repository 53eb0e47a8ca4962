/* The side that is a real world. Some macros are inlined, and so are another path than the functions that they wrap.
 * That is why it uses the macros for some types, and the functions for others. */
#ifndef ENSUE_TESTS_PROPERTY_REAL_H
#define ENSUE_TESTS_PROPERTY_REAL_H

#include "real_history.h"
#include "real_rulebook.h"

static ens_entity handle(Id id) { return (ens_entity){id}; }

/* Every event is laid out as an Act is. */
static Act payload_of(Event event) { return (Act){handle(event.target), event.amount}; }

static Event event_from(ens_type type, const void *payload) {
    Act act;
    memcpy(&act, payload, sizeof act);
    int number = 0;
    while (number < TIDY && event_handle(number).key != type.key) number++;
    return (Event){number, act.target.id, act.amount};
}

static void run_real_rule(ens_call *real) {
    Side *side = ens_world_user(real->world);
    const Rule *rule = real->user;
    Call call = {.rule = rule,
                 .entity = real->entity.id,
                 .holder = real->holder.id,
                 .attachment = real->attachment.id,
                 .timer = real->timer.id,
                 .notice = real->notice,
                 .context = real};
    if (is_event_rule(rule)) {
        call.event = event_from(real->type, ens_event_raw(real, event_handle(rule->type)));
    } else if (rule->type != NO_TYPE && rule->type != STUNNED) {
        call.before = ens_before_raw(real, type_handle((Type)rule->type));
        call.after = ens_after_raw(real, type_handle((Type)rule->type));
    }
    if (!side->react(side->script, &call)) ens_refuse(real, "the script says no");
}

/* Reading. */

static void collect(ens_query query, Ids *out) {
    for (out->count = 0; ens_next(&query);) push_id(out, query.entity.id);
}

static bool real_alive(Side *side, Id id) { return ens_alive(world_of(side), handle(id)); }

static const void *real_find(Side *side, Id id, Type type) {
    switch (type) {
    case BODY: return ens_find(world_of(side), handle(id), Body);
    case STUNNED: return ens_find(world_of(side), handle(id), Stunned);
    case GRID: return ens_find(world_of(side), handle(id), Grid);
    case SCORE: return ens_find(world_of(side), handle(id), Score);
    default: return ens_find_raw(world_of(side), handle(id), type_handle(type));
    }
}

static const void *real_find_last(Side *side, Id id, Type type) {
    return ens_find_last_raw(world_of(side), handle(id), type_handle(type));
}

static void real_everyone(Side *side, Ids *out) { collect(ens_select(world_of(side)), out); }
static void real_children(Side *side, Id id, Ids *out) { collect(ens_children(world_of(side), handle(id)), out); }

static void real_lookup(Side *side, const Part *key, Ids *out) {
    ens_value value = {type_handle(key->type), &key->value, key->type == TILE ? "x, y" : "target"};
    collect(ens_lookup_raw(world_of(side), &value, NULL), out);
}

static ens_text real_make_text(Side *side, int word) { return ens_make_text(world_of(side), words[word]); }

static int real_word_of(Side *side, ens_text text) {
    const char *chars = ens_text_chars(world_of(side), text);
    for (int word = 0; word < COUNT_OF(words); word++) {
        if (strcmp(chars, words[word]) == 0) return text.id && !word ? -1 : word;
    }
    return -1;
}

/* Writing. */

static ens_value value_of(const Part *part) {
    return (ens_value){type_handle(part->type), part->field == NO_FIELDS ? NULL : &part->value,
                       part->field < 0 ? NULL : types[part->type].fields[part->field].name};
}

static ens_prefab prefab_handle(Side *side, int prefab) {
    return prefab ? ens_prefab_named(ens_world_rulebook(world_of(side)), prefabs[prefab].name) : (ens_prefab){0};
}

static Id real_spawn(Side *side, const Write *write) {
    ens_value values[COUNT_OF(write->parts)];
    for (int i = 0; i < write->part_count; i++) values[i] = value_of(&write->parts[i]);
    return ens_spawn_raw(world_of(side), prefab_handle(side, write->prefab), write->part_count ? values : NULL,
                         (uint32_t)write->part_count)
        .id;
}

static ens_status add_to(ens_world *world, ens_entity entity, const Part *part) {
    const Body *body = &part->value.body;
    const Gauge *gauge = &part->value.gauge;
    const Tile *tile = &part->value.tile;
    if (part->type == STUNNED) return ens_add(world, entity, Stunned);
    switch (part->field == ALL_FIELDS ? part->type : NO_TYPE) {
    case BODY:
        return ens_add(world, entity, Body, .mood = body->mood, .speed = body->speed, .hp = body->hp,
                       .mass = body->mass);
    case GAUGE: return ens_add(world, entity, Gauge, .level = gauge->level, .charge = gauge->charge);
    case TILE: return ens_add(world, entity, Tile, .x = tile->x, .y = tile->y, .height = tile->height);
    default: break;
    }
    ens_value value = value_of(part);
    return ens_add_raw(world, entity, &value);
}

static ens_status remove_from(ens_world *world, ens_entity entity, Type type) {
    switch (type) {
    case BODY: return ens_remove(world, entity, Body);
    case STUNNED: return ens_remove(world, entity, Stunned);
    case GRID: return ens_remove(world, entity, Grid);
    case GAUGE: return ens_remove(world, entity, Gauge);
    case TILE: return ens_remove(world, entity, Tile);
    default: return ens_remove_raw(world, entity, type_handle(type));
    }
}

/* Makes the write, or appends it to the changeset if there is one. */
static ens_status write_to(ens_world *world, ens_changes *changes, const Write *write) {
    ens_entity entity = handle(write->entity), parent = handle(write->parent);
    const Part *part = write->parts;
    ens_value value = value_of(part);
    switch (write->kind) {
    case DESTROY: return changes ? ens_changes_destroy(changes, entity) : ens_destroy(world, entity);
    case ADD: return changes ? ens_changes_add_raw(changes, entity, &value) : add_to(world, entity, part);
    case REMOVE:
        return changes ? ens_changes_remove_raw(changes, entity, value.type) : remove_from(world, entity, part->type);
    case SET_PARENT:
        return changes ? ens_changes_set_parent(changes, entity, parent)
                       : ens_set_parent(world, entity, parent, handle(write->before));
    default: break;
    }
    const Field *field = &types[part->type].fields[part->field];
    size_t offset = offset_of(field, part->element);
    const char *bytes = (const char *)&part->value + offset;
    return changes ? ens_changes_set_raw(changes, entity, value.type, offset, field->size, bytes)
                   : ens_set_raw(world, entity, value.type, offset, field->size, bytes);
}

static ens_status real_write(Side *side, const Write *write) { return write_to(world_of(side), NULL, write); }

static ens_status real_apply(Side *side, const Write *writes, int count) {
    ens_changes *changes = real_of(side)->changes;
    Id stand_ins[MAX_CHANGES];
    for (int i = 0, spawns = 0; i < count; i++) {
        Write write = writes[i];
        replace_stand_ins(&write, stand_ins);
        if (write.kind == SPAWN) {
            stand_ins[spawns++] = ens_changes_spawn(changes, prefab_handle(side, write.prefab)).id;
        } else {
            write_to(NULL, changes, &write);
        }
    }
    ens_status status = ens_apply(world_of(side), changes);
    ens_clear_changes(changes);
    return status;
}

static void *real_edit(Side *side, Id id, Type type) {
    switch (type) {
    case BODY: return ens_edit(world_of(side), handle(id), Body);
    case GRID: return ens_edit(world_of(side), handle(id), Grid);
    case GAUGE: return ens_edit(world_of(side), handle(id), Gauge);
    case TILE: return ens_edit(world_of(side), handle(id), Tile);
    case LABEL: return ens_edit(world_of(side), handle(id), Label);
    case SCORE: return ens_edit(world_of(side), handle(id), Score);
    default: return ens_edit_raw(world_of(side), handle(id), type_handle(type));
    }
}

static void *real_proposed(Side *side, const Call *call) {
    return (void)side, ens_proposed_raw(call->context, type_handle((Type)call->rule->type));
}

/* Loops. */

static int row_of(const Loop *loop, int i) { return loop->stepping == BY_PAGE ? loop->query.rows[i] : i; }

static bool real_step(Side *side, Loop *loop) {
    ens_query *query = &loop->query;
    if (!loop->started) {
        *query = ens_select(world_of(side), .with = type_handles(loop->aspect.with),
                            .any = type_handles(loop->aspect.any), .without = type_handles(loop->aspect.without));
    }
    loop->started = true;
    loop->at.count = 0;
    if (loop->stepping == BY_ENTITY) {
        if (ens_next(query)) push_id(&loop->at, query->entity.id);
    } else if (loop->stepping == BY_RUN ? ens_next_run(query) : ens_next_page(query)) {
        for (int i = 0; i < query->count; i++) push_id(&loop->at, ens_run_entity(query, row_of(loop, i)).id);
    }
    return loop->at.count > 0;
}

static void real_borrow(Side *side, Loop *loop, Type type, void **rows) {
    (void)side;
    char *array = ens_run_edit_raw(&loop->query, type_handle(type));
    for (int i = 0; i < loop->at.count; i++) rows[i] = array + (size_t)row_of(loop, i) * types[type].size;
}

static void real_end_loop(Side *side, Loop *loop) { (void)side, ens_end_query(&loop->query); }

/* Timers, attachments and dice. */

enum { MAX_TIES = 32 };

static Id real_schedule(Side *side, Event event, Id owner, int64_t after, int64_t period) {
    Act payload = payload_of(event);
    ens_value value = {event_handle(event.type), &payload, NULL};
    return ens_schedule_raw(world_of(side), &value, &(ens_timer_desc){handle(owner), after, period}).id;
}

static ens_status real_move_timer(Side *side, Id id, int64_t after) {
    return ens_move_timer(world_of(side), (ens_timer){id}, after);
}

static void real_cancel_timer(Side *side, Id id) { ens_cancel_timer(world_of(side), (ens_timer){id}); }

static TimerInfo real_read_timer(Side *side, Id id) {
    ens_timer_info real = ens_read_timer(world_of(side), (ens_timer){id});
    TimerInfo info = {.running = real.running, .owner = real.owner.id, .due = real.due, .period = real.period};
    if (real.event.key) info.event = event_from(real.event, real.payload);
    for (int i = 0; real.rule && i < RULES; i++) {
        if (strcmp(real.rule, rules[i].name) == 0) info.every = &rules[i];
    }
    return info;
}

static void real_timers_of(Side *side, Id owner, Ids *out) {
    ens_timer timers[MAX_TIES];
    out->count = (int)ens_timers_of(world_of(side), handle(owner), timers, MAX_TIES);
    for (int i = 0; i < out->count && i < MAX_TIES; i++) out->items[i] = timers[i].id;
}

static Id real_attach(Side *side, Id subject, int bundle, Id holder) {
    return ens_attach(world_of(side), handle(subject), bundle_names[bundle], handle(holder)).id;
}

static void real_detach(Side *side, Id id) { ens_detach(world_of(side), (ens_attachment){id}); }

static AttachmentInfo real_read_attachment(Side *side, Id id) {
    ens_attachment_info real = ens_read_attachment(world_of(side), (ens_attachment){id});
    int bundle = !real.bundle ? NO_BUNDLE : strcmp(real.bundle, bundle_names[CHARM]) == 0 ? CHARM : CURSE;
    return (AttachmentInfo){bundle, real.subject.id, real.holder.id};
}

static void real_attachments_of(Side *side, Id subject, Ids *out) {
    ens_attachment attachments[MAX_TIES];
    out->count = (int)ens_attachments_of(world_of(side), handle(subject), attachments, MAX_TIES);
    for (int i = 0; i < out->count && i < MAX_TIES; i++) out->items[i] = attachments[i].id;
}

static int32_t real_roll(Side *side, int stream) { return ens_roll(world_of(side), dice_names[stream], SIDES); }
static int64_t real_now(Side *side) { return ens_now(world_of(side)); }

/* Actions. */

static ens_status real_emit(Side *side, Event event, bool next) {
    Act payload = payload_of(event);
    return (next ? ens_emit_next_raw : ens_emit_raw)(ens_emitter_of(world_of(side)), event_handle(event.type),
                                                     &payload);
}

static ens_status real_resolve(Side *side, Event event) {
    Act payload = payload_of(event);
    return ens_resolve_raw(world_of(side), event_handle(event.type), &payload);
}

static ens_progress real_advance(Side *side, int64_t ticks) { return ens_advance(world_of(side), ticks); }
static ens_status real_flush(Side *side) { return ens_flush(world_of(side)); }
static ens_status real_begin(Side *side) { return ens_begin(world_of(side)); }
static ens_status real_commit(Side *side) { return ens_commit(world_of(side)); }
static void real_abort(Side *side) { ens_abort(world_of(side)); }
static void real_fail_action(Side *side) { ens_fail(world_of(side), "the script fails"); }

static Purse real_read_purse(Side *side) { return *ens_get(world_of(side), ENS_WORLD, Purse); }
static void real_write_purse(Side *side, Purse purse) { *ens_edit(world_of(side), ENS_WORLD, Purse) = purse; }

static const Side real_side = {
    .alive = real_alive,
    .find = real_find,
    .find_last = real_find_last,
    .everyone = real_everyone,
    .children = real_children,
    .lookup = real_lookup,
    .make_text = real_make_text,
    .word_of = real_word_of,
    .spawn = real_spawn,
    .write = real_write,
    .apply = real_apply,
    .edit = real_edit,
    .proposed = real_proposed,
    .step = real_step,
    .borrow = real_borrow,
    .end_loop = real_end_loop,
    .schedule = real_schedule,
    .move_timer = real_move_timer,
    .cancel_timer = real_cancel_timer,
    .read_timer = real_read_timer,
    .timers_of = real_timers_of,
    .attach = real_attach,
    .detach = real_detach,
    .read_attachment = real_read_attachment,
    .attachments_of = real_attachments_of,
    .roll = real_roll,
    .now = real_now,
    .emit = real_emit,
    .resolve = real_resolve,
    .advance = real_advance,
    .flush = real_flush,
    .begin = real_begin,
    .commit = real_commit,
    .abort = real_abort,
    .fail_action = real_fail_action,
    .read_purse = real_read_purse,
    .write_purse = real_write_purse,
    .begin_preview = real_begin_preview,
    .end_preview = real_end_preview,
    .hash = real_hash,
    .keep_moment = real_keep_moment,
    .go_to_moment = real_go_to_moment,
};

static void note_surprise(const ens_error *error, void *user) {
    Real *real = user;
    ens_status status = error->status;
    bool provoked = status == ENS_ERROR_REJECTED || status == ENS_ERROR_RULE || status == ENS_ERROR_STALE ||
                    status == ENS_ERROR_MISSING || status == ENS_ERROR_INVALID;
    if (!provoked && !real->surprise.status) real->surprise = *error;
}

/* Also lists the first rolls of each stream, as a second world that does nothing else gives them. */
static void start_real(Real *real, const Setup *setup, Rolls *rolls) {
    ens_rulebook *book = create_rulebook(setup, run_real_rule);
    ens_world *roller = ens_create_world(book, &(ens_world_desc){.seed = setup->seed});
    assert_non_null(roller);
    for (int stream = 0; stream < STREAMS; stream++) {
        for (int i = 0; i < MAX_ROLLS; i++) rolls->of[stream][i] = ens_roll(roller, dice_names[stream], SIDES);
    }
    ens_destroy_world(roller);

    ens_world_desc desc = {.seed = setup->seed,
                           .user = &real->side,
                           .audit = setup->audit,
                           .kernel = setup->kernel,
                           .logger = {note_surprise, real}};
    *real = (Real){.side = real_side, .setup = setup, .settings = desc, .world = ens_create_world(book, &desc)};
    ens_destroy_rulebook(book);
    assert_non_null(real->world);
    real->changes = ens_create_changes(real->world);
}

static void stop_real(Real *real) {
    ens_destroy_changes(real->changes);
    ens_destroy_world(real->world);
    free_history(real);
    *real = (Real){0};
}

#endif
