/* Calling a rule, and what it can ask of its call. */
#include "rules/calls.h"
#include "rules/events.h"
#include "store/query.h"

const char ens_pure_lock[] = "a pure rule";

void ens_begin_pure(ens_world *world, Frame *frame) {
    if (!world->pure_changes) world->pure_changes = ens_create_changes(world);
    if (world->pure_changes) frame->call.changes = world->pure_changes;
    world->store.journal.lock = ens_pure_lock;
}

void ens_end_pure(ens_world *world, Frame *frame) {
    ens_changes *changes = world->pure_changes;
    world->store.journal.lock = NULL;
    frame->call.changes = world->no_changes;
    if (!changes) return;
    if (world->naming && ens_changes_count(changes)) ens_note_suspect(world, world->rule->name);
    if (!failure_of(world)) ens_apply(world, changes);
    ens_clear_changes(changes);
}

bool ens_passes_test(ens_world *world, Frame *frame) {
    const char *lock = world->store.journal.lock;
    world->store.journal.lock = "a `when` test";
    bool passes = world->rule->when(&frame->call);
    world->store.journal.lock = lock;
    return passes && !failure_of(world);
}

static void call_and_explain(ens_world *world, Frame *frame, ens_rule_fn *callback) {
    const Memory *memory = &world->store.memory;
    const Type *event = world->rule->type;
    ArenaMark mark = arena_mark(frame->contribution_memory);
    void *before = ens_arena_copy(memory, frame->contribution_memory, frame->call.event_, event->desc.size);
    if (!before) return;
    callback(&frame->call);
    if (!frame->verdict && !ens_differing_field(event, event->all.fields, before, frame->call.event_)) {
        if (frame->contribution_memory == &world->payloads) arena_rewind(&world->payloads, mark);
        return;
    }
    void *after = ens_arena_copy(memory, frame->contribution_memory, frame->call.event_, event->desc.size);
    ens_contribution *added = after ? arena_take(memory, frame->contribution_memory, sizeof *added) : NULL;
    if (!added) return;
    *added = (ens_contribution){NULL, world->rule->name, frame->call.entity, frame->call.holder, before, after};
    *frame->contributions = added;
    frame->contributions = (const ens_contribution **)&added->next;
}

static void call_guard(ens_world *world, Frame *frame, ens_rule_fn *callback) {
    const Type *event = world->rule->type;
    ArenaMark mark = arena_mark(&world->payloads);
    const void *before = keep_payload(world, event, frame->call.event_);
    if (!before) return;
    callback(&frame->call);
    const ens_field_desc *field = ens_differing_field(event, event->all.fields, before, frame->call.event_);
    if (field) FAIL(world, ENS_ERROR_READ_ONLY, "a guard cannot edit %s.%s", event->desc.name, field->name);
    arena_rewind(&world->payloads, mark);
}

void ens_call_watchfully(ens_world *world, Frame *frame, ens_rule_fn *callback) {
    Journal *journal = &world->store.journal;
    if (world->rule->step == ENS_STEP_GUARD && world->watchful > world->traced) {
        call_guard(world, frame, callback);
        return;
    }
    if (world->rule->step == ENS_STEP_HOOK) {
        frame->contributions ? call_and_explain(world, frame, callback) : callback(&frame->call);
        if (world->store.reads.all) ens_note_roles(&world->store, world->rule->type, frame->call.event_);
        return;
    }
    if (world->traced && world->rule->step >= ENS_STEP_REDUCE) ens_note_span(world);

    /* Forcing makes every write show in the journal, and not only a component's first. */
    bool naming = world->naming;
    uint32_t records = journal->records.count, waiting = world->queue.waiting.count;
    journal->forced += naming;
    callback(&frame->call);
    journal->forced -= naming;
    if (naming && (journal->records.count != records || world->queue.waiting.count != waiting))
        ens_note_suspect(world, world->rule->name);
}

static void call_if_passes(ens_world *world, Frame *frame) {
    if (!failure_of(world) && (!world->rule->when || ens_passes_test(world, frame)))
        call_back(world, frame, world->rule->run);
}

void ens_call_slowly(ens_world *world, Frame *frame) {
    bool pure = world->rule->desc.pure;
    if (pure) ens_begin_pure(world, frame);
    call_if_passes(world, frame);
    if (pure) ens_end_pure(world, frame);
}

void ens_call_for_each(ens_world *world, Frame *frame, const Rule *rule) {
    if (!rule->has_aspect) {
        call_rule(world, frame, rule, frame->owner);
        return;
    }
    for (unsigned i = 0; i < rule->aspect.with_end; i++) {
        if (!world->store.columns[rule->aspect.columns[i]].head.count) return;
    }
    enter_rule(world, frame, rule);
    if (rule->desc.pure) ens_begin_pure(world, frame);
    ens_query query = query_over(&world->store, &rule->aspect, &rule->order);
    while (!is_stopped(world, frame) && ens_next(&query)) {
        frame->call.entity = query.entity;
        call_if_passes(world, frame);
    }
    ens_end_query(&query);
    if (rule->desc.pure) ens_end_pure(world, frame);
}

void *ens_wrong_side_(const ens_call *call, ens_type type, const char *accessor) {
    ens_world *world = call->world;
    if (call->type.key && call->type.key != type.key) {
        FAIL(world, ENS_ERROR_WRONG_TYPE, "%s of %s: the rule is about %s", accessor, shown(type.name),
             call->type.name);
    } else {
        FAIL(world, ENS_ERROR_WRONG_TYPE, "%s of %s: such a rule has none", accessor, shown(type.name));
    }
    return ens_scratch(&world->store, ENS_SIZE_OF_(type));
}

void *ens_event_raw(const ens_call *call, ens_type type) { return ens_side_(call, call->event_, type, "ens_event"); }
const void *ens_before_raw(const ens_call *call, ens_type type) {
    return ens_side_(call, call->before_, type, "ens_before");
}
const void *ens_after_raw(const ens_call *call, ens_type type) {
    return ens_side_(call, call->after_, type, "ens_after");
}

bool ens_next_range(const ens_call *call, ens_range *range) {
    const Type *type = call->before_ ? type_by_key(call->world->store.book, call->type.key) : NULL;
    if (!type) {
        FAIL(call->world, ENS_ERROR_MISPLACED, "ens_next_range is for a watcher or check on a component");
        return false;
    }
    const ens_field_desc *field = range->field ? range->field : type->desc.fields,
                         *end = type->desc.fields + type->desc.field_count;
    for (uint32_t from = range->first + range->count; field < end; field++, from = 0) {
        uint32_t first = ens_first_difference(field, call->before_, call->after_, from), last = first;
        if (first == element_count(field)) continue;
        while (last + 1 < element_count(field) && element_differs(field, call->before_, call->after_, last + 1)) last++;
        *range = (ens_range){field, first, last + 1 - first};
        return true;
    }
    return false;
}

/* The frame to give a verdict in, if the running rule's step can give it and has not yet. */
static Frame *frame_to_decide(ens_world *world, bool allowed, const char *problem) {
    if (!allowed) FAIL(world, ENS_ERROR_MISPLACED, "%s", problem);
    if (!allowed || world->frame->verdict) return NULL;
    world->frame->decider = world->rule;
    return world->frame;
}

static bool is_running(const ens_world *world, ens_step step) { return world->rule && world->rule->step == step; }

void ens_refuse(ens_call *call, const char *format, ...) {
    ens_world *world = call->world;
    bool allowed = is_running(world, ENS_STEP_GUARD) || is_running(world, ENS_STEP_CHECK);
    Frame *frame = frame_to_decide(world, allowed, "ens_refuse is for guards and checks");
    if (!frame) return;
    frame->verdict = ENS_REFUSED;
    va_list arguments;
    va_start(arguments, format);
    ens_format_line(frame->reason, sizeof frame->reason, format, arguments);
    va_end(arguments);
}

void ens_cancel(ens_call *call) {
    Frame *frame = frame_to_decide(call->world, is_running(call->world, ENS_STEP_HOOK), "ens_cancel is for hooks");
    if (frame) frame->verdict = ENS_CANCELLED;
}

void ens_end(ens_call *call) {
    Frame *frame =
        frame_to_decide(call->world, is_running(call->world, ENS_STEP_ENDING), "ens_end is for ending tests");
    if (frame) frame->verdict = ENS_ENDED;
}
