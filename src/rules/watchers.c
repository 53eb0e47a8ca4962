/* A round of watchers: choosing them all from the changes last read, and then running them. */
#include "rules/engine.h"
#include "store/query.h"
#include "store/ring.h"

static NEVER_INLINE bool crosses(const Rule *rule, const Change *change) {
    const ens_field_desc *field = rule->crossed;
    double before = ens_number_value(field->kind, change->before + field->offset);
    double after = ens_number_value(field->kind, change->after + field->offset), threshold = rule->desc.threshold;
    return rule->desc.crossing == ENS_FALLING ? before > threshold && after <= threshold
                                              : before < threshold && after >= threshold;
}

HOT_INLINE bool concerns(const Store *store, const Rule *rule, const Change *change) {
    if (!(rule->on & change->notice)) return false;
    if (change->notice == ENS_CHANGED) {
        if (rule->crossed ? !crosses(rule, change)
                          : !fields_differ(rule->type, &rule->fields, change->before, change->after))
            return false;
    }
    return !rule->has_aspect || matches_when(store, &rule->aspect, change->slot, change->notice == ENS_REMOVED);
}

bool ens_change_concerns(const Store *store, const Rule *rule, const Change *change) {
    return concerns(store, rule, change);
}

/* ENS_ENTERED, ENS_LEFT or 0. Several terms may have flipped at once: only the change of the first gives the notice. */
HOT_INLINE uint8_t aspect_notice(const Store *store, const Aspect *aspect, const Change *change) {
    uint32_t slot = change->slot, now = 0, flips = 0;
    const Column *first_flipped = NULL;
    for (unsigned i = aspect->end; i-- > 0;) {
        const Column *column = &store->columns[aspect->columns[i]];
        bool covered = slot < column->head.limit, flipped = covered && test_bit(column->flipped, slot);
        now = now << 1 | (covered && test_bit(column->head.present, slot));
        flips = flips << 1 | flipped;
        first_flipped = flipped ? column : first_flipped;
    }
    bool matched = terms_match(aspect, now ^ flips), match = terms_match(aspect, now);
    return (uint8_t)((first_flipped == change->column && matched != match) * (ENS_LEFT >> match));
}

HOT_INLINE void describe(ens_world *world, ens_call *call, const Rule *rule, const Change *change, uint8_t kind) {
    call->entity = entity_at(&world->store, change->slot);
    call->notice = kind;
    call->before_ = rule->type ? change->before : NULL;
    call->after_ = rule->type ? change->after : NULL;
}

void ens_describe_notice(ens_world *world, Frame *frame, Notice notice) {
    enter_rule(world, frame, notice.rule);
    frame->call.type = notice.rule->type ? notice.rule->type->handle : (ens_type){0};
    describe(world, &frame->call, notice.rule, notice.change, notice.kind);
    set_attachment(&world->store, &frame->call, notice.attachment);
}

static NEVER_INLINE bool passes_test(ens_world *world, Notice notice) {
    Frame frame;
    enter_frame(world, &frame, (ens_type){0});
    ens_describe_notice(world, &frame, notice);
    bool passes = ens_passes_test(world, &frame);
    leave_frame(world, &frame);
    return passes;
}

/* Returns whether the rule was chosen. A check is chosen for any change, since earlier checks may yet amend it. */
HOT_INLINE bool consider(ens_world *world, const Rule *rule, uint32_t position, uint32_t attachment) {
    Store *store = &world->store;
    Change *change = &store->journal.changes.items[position];
    uint8_t kind = change->notice;
    if (!rule->type) {
        kind = kind == ENS_CHANGED ? 0 : aspect_notice(store, &rule->aspect, change);
        if (!(rule->on & kind)) return false;
    } else if (rule->step == ENS_STEP_CHECK ? !(rule->on & kind) : !concerns(store, rule, change)) {
        return false;
    }
    if (rule->when && rule->step == ENS_STEP_WATCH && !passes_test(world, (Notice){rule, change, attachment, kind}))
        return false;

    uint64_t key = turn_key(rule, change->slot);
    if (attachment) {
        key = attached_turn_key(rule, attachment_at(store, attachment));
        if (!push_pair(&store->memory, &world->attached_notices, position, attachment)) return false;
        position = world->attached_notices.count - 1;
    }
    return push_pair(&store->memory, &world->notices, key,
                     (uint64_t)rule->number << 40 | (uint64_t)kind << 32 | position);
}

/* A destroyed subject's attachments have ended, but can still be read, and hear of its end if their holders live. */
static NEVER_INLINE bool consider_attached(ens_world *world, uint8_t reader, uint32_t position) {
    Store *store = &world->store;
    const Change *change = &store->journal.changes.items[position];
    const Column *heads = &store->columns[ATTACHED_COLUMN];
    if (!is_present(heads, change->slot) && !is_ghost(heads, change->slot)) return false;
    bool chosen = false;
    for (RingHead at = *head_at(store, ATTACHED, change->slot); at.count; step_ring(store, ATTACHED, &at)) {
        const Attachment *attachment = attachment_at(store, at.first);
        if (attachment->holder != change->slot && !is_present(&store->columns[ENTITY_COLUMN], attachment->holder))
            continue;
        RuleList rules = store->book->bundles.items[attachment->bundle]->rules;
        for (uint32_t i = 0; i < rules.count; i++) {
            const Rule *rule = rules.items[i];
            if (rule->step < ENS_STEP_CHECK || rule->reader != reader ||
                (rule->type && rule->type != change->column->type))
                continue;
            chosen |= consider(world, rule, position, at.first);
        }
    }
    return chosen;
}

/* The position after the last notice of the same unattached rule. An attached one stands alone. */
static uint32_t end_of_batch(const ens_world *world, uint32_t first, const Rule *rule) {
    uint32_t end = first + 1;
    while (!rule->bundle && end < world->notices.count && world->notices.items[end].key >> 48 == rule->rank) end++;
    return end;
}

static void order_batches(ens_world *world) {
    Store *store = &world->store;
    for (uint32_t first = 0, end; first < world->notices.count; first = end) {
        const Rule *rule = notice_at(world, first).rule;
        end = end_of_batch(world, first, rule);
        store->pairs.count = 0;
        if (!rule->order.field || !array_reserve(&store->memory, &store->pairs, end - first)) continue;
        for (uint32_t i = first; i < end; i++) {
            uint64_t key = ens_order_key(store, &rule->order, notice_at(world, i).change->slot);
            store->pairs.items[store->pairs.count++] = (Pair){key, world->notices.items[i].value};
        }
        if (!sort_pairs(&store->memory, &store->pairs, 0)) return;
        for (uint32_t i = first; i < end; i++) world->notices.items[i].value = store->pairs.items[i - first].value;
    }
}

bool ens_choose(ens_world *world, uint8_t reader) {
    Store *store = &world->store;
    Journal *journal = &store->journal;
    world->notices.count = world->attached_notices.count = 0;
    for (uint32_t position = 0, count = journal->changes.count; position < count; position++) {
        Change *change = &journal->changes.items[position];
        const Stage *stages = change->column->type->plan->stages;
        if (!stages) continue;
        const Stage *stage = &stages[reader];
        bool chosen = UNLIKELY(stage->has_attached) && consider_attached(world, reader, position);
        for (uint32_t i = 0; i < stage->unattached.count; i++)
            chosen |= consider(world, stage->unattached.items[i], position, 0);

        /* What a watcher is shown must not move when an earlier one writes. */
        if (!stage->shows_values || !chosen) continue;
        uint32_t size = change->column->values.size;
        char *frozen = arena_take(&store->memory, &journal->change_values, size);
        if (UNLIKELY(!frozen)) return false;
        copy_bytes(frozen, change->after, size);
        change->after = frozen;
    }
    if (!world->notices.count || failure_of(world) || !sort_pairs(&store->memory, &world->notices, 0)) return false;
    if (store->book->has_ordered_notices) order_batches(world);
    return !failure_of(world);
}

/* Each call of a watcher in a phase is a beat, caused by the beat that last wrote what it saw. */
static bool begin_watcher_beat(ens_world *world, Notice notice) {
    uint64_t key = write_key(notice.change->column->number, notice.change->slot);
    uint32_t low = 0, high = world->writes.count;
    while (low + 1 < high) {
        uint32_t middle = (low + high) / 2;
        *(world->writes.items[middle].key <= key ? &low : &high) = middle;
    }
    int32_t cause = ens_beat_at_write(world, (uint32_t)world->writes.items[low].value);
    ens_beat *beat = begin_beat(world, ENS_BEAT_WATCHER, cause, notice.rule->name);
    if (beat) beat->entity = entity_at(&world->store, notice.change->slot);
    return beat != NULL;
}

static void call_around_batch(ens_world *world, Frame *frame, ens_rule_fn *callback) {
    if (!callback || failure_of(world)) return;
    ens_call each = frame->call;
    frame->call = (ens_call){.world = world,
                             .user = each.user,
                             .count = world->batch.count,
                             .entities = world->batch.items,
                             .changes = each.changes};
    call_back(world, frame, callback);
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
        if (rule->phase && !begin_watcher_beat(world, notice)) break;
        ens_describe_notice(world, frame, notice);
        if (i == first) call_around_batch(world, frame, rule->desc.begin);
        if (rule->run && !failure_of(world)) call_back(world, frame, rule->run);
    }
    call_around_batch(world, frame, rule->desc.end);
    if (rule->desc.pure) ens_end_pure(world, frame);
}

void ens_run_notices(ens_world *world) {
    Store *store = &world->store;
    Frame frame;
    enter_frame(world, &frame, (ens_type){0});
    store->excused = &frame.call.entity;
    const Pair *notices = world->notices.items;
    const Change *changes = store->journal.changes.items;
    for (uint32_t at = 0, count = world->notices.count; at < count && !failure_of(world);) {
        Notice notice = notice_at(world, at);
        const Rule *rule = notice.rule;
        ens_describe_notice(world, &frame, notice);
        if (rule->bundle || rule->phase || rule->desc.pure || rule->desc.begin || rule->desc.end) {
            uint32_t end = end_of_batch(world, at, rule);
            run_batch(world, &frame, at, end);
            at = end;
            continue;
        }
        for (; at < count && notices[at].value >> 40 == rule->number && !failure_of(world); at++) {
            describe(world, &frame.call, rule, &changes[(uint32_t)notices[at].value],
                     (uint8_t)(notices[at].value >> 32));
            call_back(world, &frame, rule->run);
        }
    }
    store->excused = NULL;
    leave_frame(world, &frame);
}
