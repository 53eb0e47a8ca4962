/* One event's guards, hooks, reducers and after-hooks, and the calls that run them at once. */
#include "rules/engine.h"
#include "store/query.h"
#include "store/ring.h"

const Type *ens_vet_event(ens_world *world, ens_type handle, const void *payload, ens_status *status) {
    Store *store = &world->store;
    Vetter vetter = vetter_of(store);
    const Type *type = ens_need_event(store->book, &store->reporter, handle);
    *status = !type     ? ens_type_problem(store->book, handle)
              : payload ? ens_vet_fields(&vetter, type, type->all.fields, payload)
                        : ENS_OK;
    return *status ? NULL : type;
}

static ens_entity in_role(const Frame *frame, uint32_t offset) {
    return (ens_entity){load_word((const char *)frame->call.event_ + offset)};
}

HOT_INLINE void run_unattached(ens_world *world, Frame *frame, const Rule *rule) {
    Store *store = &world->store;
    if (rule->role != NOWHERE) {
        ens_entity entity = in_role(frame, rule->role);
        if (is_alive(store, entity) && (!rule->has_aspect || matches(store, &rule->aspect, slot_of(entity.id)))) {
            call_rule(world, frame, rule, entity);
        }
    } else if (rule->has_aspect) {
        ens_call_for_each(world, frame, rule);
    } else {
        call_rule(world, frame, rule, frame->owner);
    }
}

/* The attached rules of one step that are yet to run. They sit on world->turns, from `next` to its end. */
typedef struct Turns {
    const Stage *stage;
    const Type *event;
    uint8_t step;
    uint32_t next;
    uint64_t attached_before; /* one attached during the step is too late for it */
    uint64_t done;            /* the key of the latest rule that ran */
    ens_entity subjects[ENS_MAX_FIELDS];
} Turns;

HOT_INLINE void add_turn(ens_world *world, const Turns *turns, const Rule *rule, uint32_t slot) {
    const Attachment *attachment = attachment_at(&world->store, slot);
    uint64_t key = attached_turn_key(rule, attachment);
    if (key <= turns->done || attachment->order >= turns->attached_before) return;
    push_pair(&world->store.memory, &world->turns, key, (uint64_t)rule->number << 32 | slot);
}

static void add_bystander_turns(ens_world *world, const Turns *turns, const Rule *rule) {
    Aspect tagged = {1, 1, 1, {rule->bundle->column}};
    Matches page;
    for (uint32_t from = 0; ens_next_matches(&world->store, &tagged, from, &page);
         from = page.first + page.words * 64) {
        for (uint32_t i = 0; i < page.words; i++) {
            while (page.bits[i]) add_turn(world, turns, rule, page.first + i * 64 + take_bit(&page.bits[i]));
        }
    }
}

HOT_INLINE void gather_turns(ens_world *world, const Frame *frame, Turns *turns) {
    Store *store = &world->store;
    world->turns.count = turns->next;
    ens_entity *subject = turns->subjects;
    for (uint64_t roles = turns->stage->roles; roles; subject++) {
        uint32_t role = turns->event->desc.fields[take_bit(&roles)].offset;
        *subject = in_role(frame, role);
        if (!ens_holds_(&store->head, &store->columns[ATTACHED_COLUMN].head, *subject)) continue;
        for (RingHead at = *head_at(store, ATTACHED, slot_of(subject->id)); at.count; step_ring(store, ATTACHED, &at)) {
            RuleList rules = store->book->bundles.items[attachment_at(store, at.first)->bundle]->rules;
            for (uint32_t i = 0; i < rules.count; i++) {
                const Rule *rule = rules.items[i];
                if (rule->role == role && rule->type == turns->event && rule->step == turns->step)
                    add_turn(world, turns, rule, at.first);
            }
        }
    }
    for (uint32_t i = 0; i < turns->stage->bystanders.count; i++)
        add_bystander_turns(world, turns, turns->stage->bystanders.items[i]);
    sort_pairs(&store->memory, &world->turns, turns->next);
}

/* A rule may put another entity in a role, whose attachments then take the old one's place. */
HOT_INLINE bool roles_changed(const Frame *frame, const Turns *turns) {
    const ens_entity *subject = turns->subjects;
    for (uint64_t roles = turns->stage->roles; roles; subject++) {
        if (in_role(frame, turns->event->desc.fields[take_bit(&roles)].offset).id != subject->id) return true;
    }
    return false;
}

HOT_INLINE void run_attached(ens_world *world, Frame *frame, uint64_t turn) {
    Store *store = &world->store;
    const Rule *rule = store->book->rules.items[turn >> 32];
    uint32_t slot = (uint32_t)turn, subject = attachment_at(store, slot)->subject;
    if (!is_present(&store->columns[ATTACHMENT_COLUMN], slot) ||
        (rule->has_aspect && !matches(store, &rule->aspect, subject)))
        return;
    set_attachment(store, &frame->call, slot);
    call_rule(world, frame, rule, entity_at(store, subject));
    set_attachment(store, &frame->call, 0);
}

static NEVER_INLINE void run_mixed_stage(ens_world *world, Frame *frame, const Type *event, uint8_t step) {
    uint32_t base = world->turns.count;
    Turns turns;
    turns.stage = &event->plan->stages[step - ENS_STEP_GUARD];
    turns.event = event;
    turns.step = step;
    turns.next = base;
    turns.attached_before = world->clock->attachments_ordered;
    turns.done = 0;
    RuleList unattached = turns.stage->unattached;
    for (bool stale = true; !is_stopped(world, frame); stale = roles_changed(frame, &turns)) {
        if (stale) gather_turns(world, frame, &turns);
        Pair turn = turns.next < world->turns.count ? world->turns.items[turns.next] : (Pair){UINT64_MAX, 0};
        if (unattached.count && turn_key(unattached.items[0], 0) < turn.key) {
            turns.done = turn_key(unattached.items[0], 0);
            run_unattached(world, frame, unattached.items[0]);
            unattached = (RuleList){unattached.items + 1, unattached.count - 1};
        } else if (turn.key != UINT64_MAX) {
            turns.done = turn.key;
            turns.next++;
            run_attached(world, frame, turn.value);
        } else {
            break;
        }
    }
    world->turns.count = base;
}

HOT_INLINE void run_steps(ens_world *world, Frame *frame, const Type *event, unsigned last_step) {
    static const char *const locks[] = {
        [ENS_STEP_GUARD] = "a guard", [ENS_STEP_HOOK] = "a hook", [ENS_STEP_AFTER] = NULL};
    for (uint64_t steps = event->plan->steps & ((2U << last_step) - 1); steps && !is_stopped(world, frame);) {
        uint32_t step = take_bit(&steps);
        const Stage *stage = &event->plan->stages[step - ENS_STEP_GUARD];
        world->store.lock = locks[step];
        if (stage->has_attached) {
            run_mixed_stage(world, frame, event, (uint8_t)step);
            continue;
        }
        for (uint32_t i = 0; i < stage->unattached.count && !is_stopped(world, frame); i++)
            run_unattached(world, frame, stage->unattached.items[i]);
    }
}

static NEVER_INLINE void note_verdict(ens_world *world, const Frame *frame, ens_beat *beat) {
    beat->outcome = frame->verdict;
    beat->reason = frame->verdict == ENS_CANCELLED
                       ? frame->decider->name
                       : ens_arena_copy(&world->store.memory, &world->payloads, frame->reason, strlen(frame->reason));
}

ens_status ens_dispatch(ens_world *world, const Type *event, void *payload, ens_timer timer) {
    int32_t position = world->beat;
    ens_beat *beat = &world->beats.items[position];
    beat->event = event->handle;
    beat->payload = payload;
    if (!event->plan->steps) return ENS_OK;
    Frame frame;
    enter_frame(world, &frame, event->handle);
    frame.call.event_ = payload;
    frame.call.timer = timer;
    frame.owner = beat->entity;
    run_steps(world, &frame, event, ENS_STEP_AFTER);
    leave_frame(world, &frame);
    if (UNLIKELY(frame.verdict)) note_verdict(world, &frame, &world->beats.items[position]);
    return frame.verdict;
}

static bool may_nest(ens_world *world) {
    if (UNLIKELY(world->nesting >= world->settings.max_nesting)) ens_too_nested(world);
    return !failure_of(world);
}

static ens_status refuse_null_payload(ens_world *world, const char *call, const Type *event) {
    return FAIL(world, ENS_ERROR_INVALID, "%s of %s: the payload is NULL", call, event->desc.name);
}

ens_status ens_resolve_raw(ens_world *world, ens_type handle, void *payload) {
    ens_status status = ENS_OK;
    if (world->store.lock) return ens_refuse_write(&world->store, "ens_resolve");
    if (!world->rule)
        return FAIL(world, ENS_ERROR_MISPLACED, "ens_resolve is for rules: the host sends an input with ens_emit");
    const Type *event = need_event(world, handle, payload, &status);
    if (!event) return status;
    if (!payload && event->desc.size) return refuse_null_payload(world, "ens_resolve", event);

    int32_t caller = world->beat;
    void *kept = may_nest(world) ? keep_payload(world, event, payload) : NULL;
    if (!kept || !begin_beat(world, ENS_BEAT_EVENT, caller, world->rule->name)) return failure_of(world);
    world->nesting++;
    status = ens_dispatch(world, event, kept, (ens_timer){0});
    world->nesting--;
    world->beat = caller;
    if (payload) copy_bytes(payload, kept, event->desc.size);
    check_limits(world);
    return failure_of(world) ? failure_of(world) : status;
}

static void report_verdict(ens_world *world, const Frame *frame, ens_evaluation *report) {
    if (!frame->verdict) return;
    report->stopped_by = frame->decider->name;
    if (frame->verdict == ENS_REFUSED) {
        report->reason =
            ens_arena_copy(&world->store.memory, &world->explanations, frame->reason, strlen(frame->reason));
    }
}

ens_status ens_evaluate_raw(const ens_world *reader, ens_type handle, void *payload, ens_evaluation *report) {
    ens_world *world = engine_of(reader);
    Reporter *reporter = &world->store.reporter;
    ens_status status = ENS_OK;
    if (report) *report = (ens_evaluation){0};
    const Type *event = need_event(world, handle, payload, &status);
    if (!event) return status;
    if (!payload && event->desc.size) return refuse_null_payload(world, "ens_evaluate", event);

    reporter->catching++;
    if (may_nest(world)) {
        uint32_t explains = report != NULL;
        if (explains && !world->explaining) arena_clear(&world->explanations);
        Frame frame;
        enter_frame(world, &frame, event->handle);
        frame.call.event_ = payload ? payload : &frame;
        frame.contributions = report ? &report->contributions : NULL;
        world->nesting++, world->explaining += explains, world->watchful += explains;
        run_steps(world, &frame, event, ENS_STEP_HOOK);
        world->nesting--, world->explaining -= explains, world->watchful -= explains;
        leave_frame(world, &frame);
        if (report) report_verdict(world, &frame, report);
        status = frame.verdict;
    }
    if (reporter->failure) status = reporter->failure;
    if (--reporter->catching == 0) reporter->failure = ENS_OK;
    return status;
}

void ens_run_system(ens_world *world, const Rule *system, int32_t cause) {
    if (!begin_beat(world, ENS_BEAT_SYSTEM, cause, system->name)) return;
    Frame frame;
    enter_frame(world, &frame, (ens_type){0});
    ens_call_for_each(world, &frame, system);
    leave_frame(world, &frame);
}

ens_status ens_run(ens_world *world, const char *name) {
    if (world->store.lock) return ens_refuse_write(&world->store, __func__);
    const Rule *system = names_find(&world->store.book->rule_names, name);
    if (!system || system->step != ENS_STEP_SYSTEM)
        return FAIL(world, ENS_ERROR_UNKNOWN_NAME, "there is no system named \"%s\"", shown(name));
    if (world->rule) {
        int32_t caller = world->beat;
        if (!may_nest(world)) return failure_of(world);
        world->nesting++;
        ens_run_system(world, system, caller);
        world->nesting--;
        world->beat = caller;
        check_limits(world);
        return failure_of(world);
    }
    ens_status status = open_input(world);
    if (status) return status;
    ens_run_system(world, system, -1);
    ens_finish_beat(world);
    return ens_close_action(world, true);
}
