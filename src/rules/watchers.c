/* Running a round of watchers, once they are chosen. */
#include "rules/attachments.h"
#include "rules/beats.h"
#include "rules/notices.h"

/* How many notices ahead a large round fetches entities. */
enum { LEAD = 24 };

/* Each call of a watcher in a phase is a beat, caused by the beat that last wrote what it saw. Any other watcher's call
 * is part of that beat. */
static bool enter_beat_of(ens_world *world, Notice notice) {
    int32_t writer = ens_last_writer(world, notice.change);
    ens_beat *beat = notice.rule->phase ? begin_beat(world, ENS_BEAT_WATCHER, writer, notice.rule->name) : NULL;
    if (beat) {
        beat->entity = entity_at(&world->store, notice.change->slot);
        set_cause(beat, writer);
    }
    if (!notice.rule->phase && writer >= 0) resume_beat(world, writer);
    return !failure_of(world);
}

static void call_around_batch(ens_world *world, Frame *frame, ens_rule_fn *callback) {
    if (!callback || failure_of(world)) return;
    ens_call each = frame->call;
    frame->call = (ens_call){.world = world,
                             .user = each.user,
                             .count = world->batch.count,
                             .entities = world->batch.items,
                             .changes = each.changes};
    world->store.excuses_all = true;
    call_back(world, frame, callback);
    world->store.excuses_all = false;
    frame->call = each;
}

static NEVER_INLINE void run_batch(ens_world *world, Frame *frame, uint32_t first, uint32_t end) {
    const Rule *rule = notice_at(world, first).rule;
    world->batch.count = 0;
    if (rule->desc.begin || rule->desc.end) {
        if (!array_reserve(&world->store.memory, &world->batch, end - first)) return;
        for (uint32_t i = first; i < end; i++)
            world->batch.items[world->batch.count++] = entity_at(&world->store, notice_at(world, i).change->slot);
    }
    if (rule->desc.pure) ens_begin_pure(world, frame);
    for (uint32_t i = first; i < end && !failure_of(world); i++) {
        Notice notice = notice_at(world, i);
        if (world->blaming && !enter_beat_of(world, notice)) break;
        ens_describe_notice(world, frame, notice);
        if (i == first) call_around_batch(world, frame, rule->desc.begin);
        if (rule->run && !failure_of(world)) call_back(world, frame, rule->run);
    }
    call_around_batch(world, frame, rule->desc.end);
    world->store.excuses_all = true;
    if (rule->desc.pure) ens_end_pure(world, frame);
    world->store.excuses_all = false;
}

/* Runs a watcher that needs no batch. The call already describes the first of its notices. */
HOT_INLINE void run_plainly(ens_world *world, ens_call *call, const Pair *notice, const Pair *end, bool prefetches) {
    const Rule *rule = world->rule;
    const Change *changes = world->store.changes.items;
    ens_rule_fn *run = rule->run;

    /* A watcher with an aspect is apt to read that aspect's first component. */
    const Column *likely = rule->has_aspect ? &world->store.columns[rule->aspect.columns[0]] : NULL;
    for (bool typed = rule->type != NULL;;) {
        run(call);
        rest_loans(world);
        if (UNLIKELY(++notice == end || failure_of(world))) return;
        if (prefetches) prefetch_entity(&world->store, (uint32_t)notice[LEAD].key, likely);
        const Change *change = &changes[(uint32_t)notice->value];
        call->entity = entity_at(&world->store, change->slot);
        call->notice = (uint8_t)(notice->value >> 32);
        if (typed) call->before_ = change->before, call->after_ = change->after;
    }
}

void ens_run_notices(ens_world *world) {
    Store *store = &world->store;
    Frame frame;
    enter_frame(world, &frame, (ens_type){0});
    store->excused = &frame.call.entity;
    for (uint32_t at = 0, end; at < world->notices.count && !failure_of(world); at = end) {
        Notice notice = notice_at(world, at);
        const Rule *rule = notice.rule;
        const Pair *notices = world->notices.items;
        ens_describe_notice(world, &frame, notice);
        end = ens_end_of_batch(world, at, rule);
        if (rule->bundle || world->blaming || world->watchful || rule->desc.pure || rule->desc.begin ||
            rule->desc.end) {
            run_batch(world, &frame, at, end);
        } else if (outgrows_cache(store) && end - at > 2 * LEAD) {
            run_plainly(world, &frame.call, notices + at, notices + (end -= LEAD), true);
        } else {
            run_plainly(world, &frame.call, notices + at, notices + end, false);
        }
    }
    store->excused = NULL;
    leave_frame(world, &frame);
}
