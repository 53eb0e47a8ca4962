/* One event's guards, hooks, reducers and after-hooks, and the calls that run them at once. */
#include "rules/events.h"
#include "rules/attachments.h"
#include "store/query.h"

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

/* Notes on world->turns each rule of the attachment that has this role in the stage. */
HOT_INLINE void add_turns(ens_world *world, const Stage *stage, uint32_t role, const Tie *tie) {
    RuleList rules = bundle_at(world->store.book, tie->bundle)->rules;
    for (const Rule **rule = rules.items; rule < rules.items + rules.count; rule++) {
        if ((*rule)->trigger != stage->trigger || (*rule)->role != role) continue;
        uint64_t turn = (uint64_t)(*rule)->number << 32 | slot_of(tie->attachment.id);
        push_pair(&world->store.memory, &world->turns, attached_turn_key(*rule, tie->order), turn);
    }
}

static NEVER_INLINE void add_later_turns(ens_world *world, const Stage *stage, uint32_t role,
                                         const Attached *attached) {
    Store *store = &world->store;
    for (RingHead at = {slot_of(attached->second.attachment.id), attached->ring.count - 2}; at.count > 0; at.count--) {
        at.first = attachment_at(store, at.first)->of_subject.next;
        Tie tie = tie_at(store, at.first);
        add_turns(world, stage, role, &tie);
    }
}

static NEVER_INLINE void add_bystander_turns(ens_world *world, const Stage *stage) {
    Store *store = &world->store;
    for (uint32_t r = 0; r < stage->bystanders.count; r++) {
        const Rule *rule = stage->bystanders.items[r];
        Aspect tagged = {1, 1, 1, {rule->bundle->column}};
        Matches page;
        for (uint32_t from = 0; ens_next_matches(store, &tagged, from, &page); from = page.first + page.words * 64) {
            for (uint32_t i = 0; i < page.words; i++) {
                while (page.bits[i]) {
                    uint32_t slot = page.first + i * 64 + take_bit(&page.bits[i]);
                    uint64_t key = attached_turn_key(rule, attachment_at(store, slot)->order);
                    push_pair(&store->memory, &world->turns, key, (uint64_t)rule->number << 32 | slot);
                }
            }
        }
    }
}

/* Stacks the stage's attached rules on world->turns, in order, and notes who is in each role. */
HOT_INLINE void gather_turns(ens_world *world, const Frame *frame, const Stage *stage, ens_entity *subjects) {
    Store *store = &world->store;
    uint32_t base = world->turns.count;
    for (uint32_t r = 0; r < stage->roles.count; r++) {
        uint32_t role = stage->roles.offsets[r];
        ens_entity subject = subjects[r] = in_role(frame, role);
        if (!holds(store, &store->columns[ATTACHED_COLUMN], subject)) continue;
        const Attached *attached = attached_at(store, slot_of(subject.id));
        add_turns(world, stage, role, &attached->first);
        if (attached->ring.count > 1) add_turns(world, stage, role, &attached->second);
        if (UNLIKELY(attached->ring.count > 2)) add_later_turns(world, stage, role, attached);
    }
    if (stage->bystanders.count) add_bystander_turns(world, stage);
    sort_pairs(&store->memory, &world->turns, base);
}

HOT_INLINE bool roles_changed(const Frame *frame, Roles roles, const ens_entity *subjects) {
    for (uint32_t r = 0; r < roles.count; r++) {
        if (in_role(frame, roles.offsets[r]).id != subjects[r].id) return true;
    }
    return false;
}

/* The subject's own copy of a tie, or NULL. */
HOT_INLINE const Tie *first_tie(const Store *store, uint32_t subject, uint32_t slot) {
    const Attached *attached = attached_at(store, subject);
    if (!test_bit(store->columns[ATTACHED_COLUMN].head.present, subject)) return NULL;
    if (slot_of(attached->first.attachment.id) == slot) return &attached->first;
    return slot_of(attached->second.attachment.id) == slot ? &attached->second : NULL;
}

/* One attached since `attached_before` was counted is too late for the step. */
HOT_INLINE void run_attached(ens_world *world, Frame *frame, uint64_t turn, uint64_t attached_before) {
    Store *store = &world->store;
    const Rule *rule = store->book->rules.items[turn >> 32];
    uint32_t slot = (uint32_t)turn;
    ens_entity subject =
        rule->role != NOWHERE ? in_role(frame, rule->role) : entity_at(store, attachment_at(store, slot)->subject);
    const Tie *tie = first_tie(store, slot_of(subject.id), slot);
    Tie later;
    if (UNLIKELY(!tie)) {
        if (!is_present(&store->columns[ATTACHMENT_COLUMN], slot)) return;
        later = tie_at(store, slot);
        tie = &later;
    }
    if (tie->order >= attached_before || (rule->has_aspect && !matches(store, &rule->aspect, slot_of(subject.id))))
        return;
    set_attachment(store, &frame->call, tie);
    call_rule(world, frame, rule, subject);
    clear_attachment(&frame->call);
}

/* Merges the stage's unattached rules with its attached ones. A rule may put another entity in a role, whose
 * attachments then take the old one's place from that point in the order. */
static NEVER_INLINE void run_mixed_stage(ens_world *world, Frame *frame, const Stage *stage) {
    ens_entity subjects[ENS_MAX_FIELDS];
    uint64_t attached_before = world->clock->attachments_ordered, done = 0;
    uint32_t base = world->turns.count, unattached = 0;
    for (bool regather = true; regather; world->turns.count = base) {
        gather_turns(world, frame, stage, subjects);
        uint32_t next = base;
        while (UNLIKELY(done) && next < world->turns.count && world->turns.items[next].key <= done) next++;
        for (regather = false; !regather && !is_stopped(world, frame);
             regather = roles_changed(frame, stage->roles, subjects)) {
            uint64_t key = next < world->turns.count ? world->turns.items[next].key : UINT64_MAX;
            if (unattached < stage->unattached.count && turn_key(stage->unattached.items[unattached], 0) < key) {
                done = turn_key(stage->unattached.items[unattached], 0);
                run_unattached(world, frame, stage->unattached.items[unattached++]);
            } else if (key != UINT64_MAX) {
                done = key;
                run_attached(world, frame, world->turns.items[next++].value, attached_before);
            } else {
                break;
            }
        }
    }
}

HOT_INLINE void take_turns(ens_world *world, Frame *frame, const Turn *turn, uint32_t count) {
    for (; count > 0 && !is_stopped(world, frame); count--, turn++) {
        world->store.journal.lock = turn->lock;
        if (turn->rule) {
            run_unattached(world, frame, turn->rule);
        } else {
            run_mixed_stage(world, frame, turn->stage);
        }
    }
}

static NEVER_INLINE void note_verdict(ens_world *world, const Frame *frame, ens_beat *beat) {
    beat->outcome = frame->verdict;
    beat->reason = frame->verdict == ENS_CANCELLED
                       ? frame->decider->name
                       : ens_arena_copy(&world->store.memory, &world->payloads, frame->reason, strlen(frame->reason));
}

/* In a world too large for the cache, an event's cost is its misses. This starts them all at once. */
HOT_INLINE void prefetch_roles(ens_world *world, const Type *event, const char *payload) {
    const Store *store = &world->store;
    Roles roles = event->plan->roles;
    const Column *likely = likely_column(world, event->number);
    for (uint32_t r = 0; r < roles.count; r++) {
        uint32_t slot = slot_of(load_word(payload + roles.offsets[r]));
        prefetch_entity(store, slot, likely);
        prefetch_value(&store->columns[ATTACHED_COLUMN], slot);
    }
}

ens_status ens_dispatch(ens_world *world, const Type *event, void *payload, ens_timer timer) {
    int32_t position = world->beat;
    ens_beat *beat = &world->beats.items[position];
    beat->event = event->handle;
    beat->payload = payload;
    if (!event->plan->turn_count) return ENS_OK;
    bool prefetches = outgrows_cache(&world->store);
    if (prefetches) prefetch_roles(world, event, payload);
    Frame frame;
    enter_frame(world, &frame, event->handle);
    frame.call.event_ = payload;
    frame.call.timer = timer;
    frame.owner = beat->entity;
    if (UNLIKELY(world->traced)) {
        /* No beat can begin, and move this one, until the hooks are done. */
        frame.contributions = &beat->contributions;
        frame.contribution_memory = &world->payloads;
    }
    take_turns(world, &frame, event->plan->turns, event->plan->turn_count);
    leave_frame(world, &frame);
    if (prefetches) note_likely_column(world, event->number);
    if (UNLIKELY(frame.verdict)) note_verdict(world, &frame, &world->beats.items[position]);
    return frame.verdict;
}

static ens_status refuse_null_payload(ens_world *world, const char *call, const Type *event) {
    return FAIL(world, ENS_ERROR_INVALID, "%s of %s: the payload is NULL", call, event->desc.name);
}

ens_status ens_resolve_raw(ens_world *world, ens_type handle, void *payload) {
    ens_status status = ENS_OK;
    if (world->store.journal.lock) return ens_refuse_write(&world->store, "ens_resolve");
    if (!world->rule)
        return FAIL(world, ENS_ERROR_MISPLACED, "ens_resolve is for rules: the host sends an input with ens_emit");
    const Type *event = need_event(world, handle, payload, &status);
    if (!event) return status;
    if (!payload && event->desc.size) return refuse_null_payload(world, "ens_resolve", event);

    Caller caller = leave_caller(world);
    void *kept = may_nest(world) ? keep_payload(world, event, payload) : NULL;
    if (!kept || !begin_beat(world, ENS_BEAT_EVENT, caller.beat, world->rule->name)) return failure_of(world);
    world->nesting++;
    status = ens_dispatch(world, event, kept, (ens_timer){0});
    world->nesting--;
    return_to_caller(world, caller);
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

    begin_catching(reporter);
    if (may_nest(world)) {
        uint32_t explains = report != NULL;
        if (explains && !world->explaining) arena_clear(&world->explanations);
        Frame frame;
        enter_frame(world, &frame, event->handle);
        frame.call.event_ = payload ? payload : &frame;
        frame.contributions = report ? &report->contributions : NULL;
        frame.contribution_memory = &world->explanations;
        world->nesting++, world->explaining += explains, world->watchful += explains;
        take_turns(world, &frame, event->plan->turns, event->plan->writing_turn);
        world->nesting--, world->explaining -= explains, world->watchful -= explains;
        leave_frame(world, &frame);
        if (report) report_verdict(world, &frame, report);
        status = frame.verdict;
    }
    ens_status failure = end_catching(reporter);
    return failure ? failure : status;
}
