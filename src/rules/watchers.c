/* Running a round of watchers, once they are chosen. */
#include "rules/attachments.h"
#include "rules/beats.h"
#include "rules/notices.h"

/* Each call of a watcher in a phase is a beat, caused by the beat that last wrote what it saw. Any other watcher's call
 * is part of that beat. */
static bool enter_beat_of(ens_world *world, Notice notice) {
    int32_t writer = ens_last_writer(world, notice.change);
    ens_beat *beat = notice.rule->phase ? begin_beat(world, ENS_BEAT_WATCHER, writer, notice.rule->name) : NULL;
    if (beat) beat->entity = entity_at(&world->store, notice.change->slot);
    if (!notice.rule->phase) resume_beat(world, writer);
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
        if (world->tracing && !enter_beat_of(world, notice)) break;
        ens_describe_notice(world, frame, notice);
        if (i == first) call_around_batch(world, frame, rule->desc.begin);
        if (rule->run && !failure_of(world)) call_back(world, frame, rule->run);
    }
    call_around_batch(world, frame, rule->desc.end);
    world->store.excuses_all = true;
    if (rule->desc.pure) ens_end_pure(world, frame);
    world->store.excuses_all = false;
}

/* Runs a watcher that needs no batch, from its first notice. Returns the position after its last. */
HOT_INLINE uint32_t run_plainly(ens_world *world, Frame *frame, const Rule *rule, uint32_t first) {
    const Pair *notice = world->notices.items + first, *end = world->notices.items + world->notices.count;
    const Change *changes = world->store.changes.items;
    uint64_t next_rank = turn_key(rule, 0) + (UINT64_C(1) << 48);
    ens_rule_fn *run = rule->run;

    /* A watcher with an aspect is apt to read that aspect's first component. */
    enum { LEAD = 24 };
    const Pair *prefetch_end = outgrows_cache(&world->store) && end - notice > LEAD ? end - LEAD : notice;
    const Column *likely = rule->has_aspect ? &world->store.columns[rule->aspect.columns[0]] : NULL;
    for (ens_call *call = &frame->call;;) {
        call_back(world, frame, run);
        if (UNLIKELY(++notice == end || notice->key >= next_rank || failure_of(world))) break;
        if (notice < prefetch_end) prefetch_entity(&world->store, (uint32_t)notice[LEAD].key, likely);
        const Change *change = &changes[(uint32_t)notice->value];
        call->entity.id = (uint64_t)world->store.head.slots[change->slot].generation << 32 | change->slot;
        call->notice = (uint8_t)(notice->value >> 32);
        if (rule->type) call->before_ = value_before(change), call->after_ = change->after;
    }
    return (uint32_t)(notice - world->notices.items);
}

void ens_run_notices(ens_world *world) {
    Store *store = &world->store;
    Frame frame;
    enter_frame(world, &frame, (ens_type){0});
    store->excused = &frame.call.entity;
    for (uint32_t at = 0, count = world->notices.count; at < count && !failure_of(world);) {
        Notice notice = notice_at(world, at);
        const Rule *rule = notice.rule;
        ens_describe_notice(world, &frame, notice);
        if (rule->bundle || world->tracing || rule->desc.pure || rule->desc.begin || rule->desc.end) {
            uint32_t end = ens_end_of_batch(world, at, rule);
            run_batch(world, &frame, at, end);
            at = end;
            continue;
        }
        at = run_plainly(world, &frame, rule, at);
    }
    store->excused = NULL;
    leave_frame(world, &frame);
}
