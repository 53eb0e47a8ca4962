/* Choosing the rules that the changes last read set off, and putting them in order. */
#include "rules/notices.h"
#include "rules/attachments.h"

#include "store/query.h"

HOT_INLINE bool crosses(const Rule *rule, const Change *change) {
    const ens_field_desc *field = rule->crossed;
    double before = number_value(field->kind, change->before + field->offset);
    double after = number_value(field->kind, change->after + field->offset), threshold = rule->threshold;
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

void ens_describe_notice(ens_world *world, Frame *frame, Notice notice) {
    const Type *type = notice.rule->type;
    ens_call *call = &frame->call;
    enter_rule(world, frame, notice.rule);
    call->type = type ? type->handle : (ens_type){0};
    call->entity = entity_at(&world->store, notice.change->slot);
    call->notice = notice.kind;
    call->before_ = type ? notice.change->before : NULL;
    call->after_ = type ? notice.change->after : NULL;
    clear_attachment(call);
    if (!notice.attachment) return;
    Tie tie = tie_at(&world->store, notice.attachment);
    set_attachment(&world->store, call, &tie);
}

HOT_INLINE bool sets_nothing_off(const Store *store, Column *column, const Record *record) {
    const Stage *watchers = column->only_watchers;
    if (!watchers || !is_first_small_edit(column, record)) return false;
    Change change = {column, record->before.inside, small_value_at(column, record->slot), record->slot, 1, ENS_CHANGED};
    for (uint32_t i = 0; i < watchers->unattached.count; i++) {
        if (concerns(store, watchers->unattached.items[i], &change)) return false;
    }
    return true;
}

bool ens_pass_over_quiet_writes(ens_world *world) {
    enum { FEW = 8 };
    Store *store = &world->store;
    Journal *journal = &store->journal;
    if (journal->records.count - world->seen > FEW || world->seen != journal->cut || journal->lending) return false;
    for (uint32_t at = world->seen; at < journal->records.count; at++) {
        Column *column = &store->columns[journal->records.items[at].column];
        if (is_read(column) && !sets_nothing_off(store, column, &journal->records.items[at])) return false;
    }
    journal_cut(store);
    world->seen = journal->cut;
    journal->written = WRITTEN;
    return true;
}

/* What all of a rule's notices share. */
HOT_INLINE Pair notice_base(const Rule *rule) { return (Pair){turn_key(rule, 0), (uint64_t)rule->number << 40}; }

HOT_INLINE Pair *add_notice(Pair *next, Pair base, uint32_t slot, uint32_t position, unsigned kind) {
    *next = (Pair){base.key + slot, base.value + ((uint64_t)kind << 32) + position};
    return next + (kind != 0);
}

/* The choose_by functions append a notice for each of some changes to one column that concerns a rule. They return the
 * new end. */

HOT_INLINE Pair *choose_by_words(const Store *store, const Rule *rule, Stretch some, Pair *restrict next,
                                 size_t words) {
    const Change *change = store->changes.items + some.first;
    const uint64_t *mask = rule->fields.bytes;
    Pair base = notice_base(rule);
    for (uint32_t at = some.first; at < some.end; at++, change++) {
        if (LIKELY(change->notice == ENS_CHANGED && words_differ(mask, words, change->before, change->after))) {
            next = add_notice(next, base, change->slot, at, ENS_CHANGED);
        }
    }
    return next;
}

static NEVER_INLINE Pair *choose_many_by_words(const Store *store, const Rule *rule, Stretch some,
                                               Pair *restrict next) {
    if (rule->words == 1) return choose_by_words(store, rule, some, next, 1);
    return rule->words == 2 ? choose_by_words(store, rule, some, next, 2)
                            : choose_by_words(store, rule, some, next, rule->words);
}

/* A check is chosen for any change, since earlier checks may yet amend it. */
HOT_INLINE Pair *choose_by_fields(const Store *store, const Rule *rule, Stretch some, Pair *restrict next) {
    if (rule->words) return choose_many_by_words(store, rule, some, next);
    for (uint32_t at = some.first; at < some.end; at++) {
        const Change *change = &store->changes.items[at];
        if (rule->step == ENS_STEP_CHECK ? rule->on & change->notice : concerns(store, rule, change)) {
            next = add_notice(next, notice_base(rule), change->slot, at, change->notice);
        }
    }
    return next;
}

/* One term's bitset, and which term it is. */
typedef struct Term {
    const uint64_t *words;
    uint32_t limit, bit;
} Term;

HOT_INLINE uint32_t read_terms(const Term *term, const Term *end, size_t slot) {
    uint32_t bits = 0;
    for (; term < end; term++) {
        if (LIKELY(slot < term->limit)) bits += (uint32_t)(term->words[slot / 64] >> slot % 64 & 1) * term->bit;
    }
    return bits;
}

/* An aspect of few terms has its answers in one word. */
HOT_INLINE unsigned rule_matches(const Rule *rule, uint64_t truth, uint32_t terms) {
    return LIKELY(truth) ? (unsigned)(truth >> terms & 1) : terms_match(&rule->aspect, terms);
}

/* Several of an entity's terms may have flipped at once: only the change of the first gives the notice. */
static NEVER_INLINE Pair *choose_by_aspect(const Store *store, const Rule *rule, Stretch some, Pair *restrict next) {
    const Aspect aspect = rule->aspect;
    const Column *own = store->changes.items[some.first].column;
    if (!own->has_flips) return next;
    Term present[COUNT_OF(aspect.columns)], *present_end = present;
    Term flipped[COUNT_OF(aspect.columns)], *flipped_end = flipped;
    uint32_t own_terms = 0;
    for (unsigned i = 0; i < aspect.end; i++) {
        const Column *column = &store->columns[aspect.columns[i]];
        if (column == own) own_terms |= 1U << i;
        if (column != own) *present_end++ = (Term){column->head.present, column->head.limit, 1U << i};
        if (column != own && column->has_flips) *flipped_end++ = (Term){column->flipped, column->head.limit, 1U << i};
    }
    uint32_t earlier_terms = (own_terms & (0 - own_terms)) - 1, on = own_terms ? rule->on : 0;
    uint64_t truth = rule->truth;
    Pair base = notice_base(rule);
    const Change *change = store->changes.items + some.first;
    for (uint32_t at = some.first; at < some.end; at++, change++) {
        uint32_t flips = read_terms(flipped, flipped_end, change->slot);
        if (change->notice == ENS_CHANGED || (flips & earlier_terms)) continue;
        uint32_t now = read_terms(present, present_end, change->slot) + (change->notice == ENS_ADDED) * own_terms;
        unsigned match = rule_matches(rule, truth, now), matched = rule_matches(rule, truth, now ^ flips ^ own_terms);
        next = add_notice(next, base, change->slot, at, (match ^ matched) * (ENS_LEFT >> match) & on);
    }
    return next;
}

/* Keeps those of the rule's notices, from `first` on, that pass its `when`. */
static NEVER_INLINE void test_notices(ens_world *world, uint32_t first) {
    uint32_t kept = first;
    Frame frame;
    enter_frame(world, &frame, (ens_type){0});
    for (uint32_t at = first; at < world->notices.count && !failure_of(world); at++) {
        ens_describe_notice(world, &frame, notice_at(world, at));
        if (ens_passes_test(world, &frame)) world->notices.items[kept++] = world->notices.items[at];
    }
    leave_frame(world, &frame);
    world->notices.count = kept;
}

/* An attached rule gets one change at a time. */
static NEVER_INLINE void consider(ens_world *world, const Rule *rule, Stretch some, uint32_t attachment) {
    Store *store = &world->store;
    if (!array_reserve(&store->memory, &world->notices, some.end - some.first)) return;
    uint32_t first = world->notices.count;
    Pair *added = world->notices.items + first;
    Pair *end = rule->type ? choose_by_fields(store, rule, some, added) : choose_by_aspect(store, rule, some, added);
    if (end == added) return;
    if (attachment) {
        added->key = attached_turn_key(rule, attachment_at(store, attachment)->order);
        added->value = added->value >> 32 << 32 | world->attached_notices.count;
        if (!push_pair(&store->memory, &world->attached_notices, some.first, attachment)) return;
    }
    world->notices.count += (uint32_t)(end - added);
    if (rule->when && rule->step == ENS_STEP_WATCH) test_notices(world, first);
}

/* A destroyed subject's attachments have ended, but can still be read, and hear of its end. */
static void consider_attached_to(ens_world *world, uint8_t reader, uint32_t position) {
    Store *store = &world->store;
    const Change *change = &store->changes.items[position];
    const Column *heads = &store->columns[ATTACHED_COLUMN];
    if (!is_present(heads, change->slot) && !ens_has_ghost_ties(store, change->slot)) return;
    for (RingHead at = *head_at(store, ATTACHED, change->slot); at.count; step_ring(store, ATTACHED, &at)) {
        const Attachment *attachment = attachment_at(store, at.first);
        RuleList rules = bundle_at(store->book, attachment->bundle)->rules;
        for (uint32_t i = 0; i < rules.count; i++) {
            const Rule *rule = rules.items[i];
            if (rule->step < ENS_STEP_CHECK || rule->reader != reader ||
                (rule->type && rule->type != change->column->type))
                continue;
            consider(world, rule, (Stretch){position, position + 1}, at.first);
        }
    }
}

static NEVER_INLINE void consider_attached(ens_world *world, uint8_t reader, Stretch some) {
    for (uint32_t at = some.first; at < some.end; at++) consider_attached_to(world, reader, at);
}

/* What a watcher is shown must not move when an earlier one writes. */
HOT_INLINE void freeze_sized(Change *change, const Change *end, char *frozen, size_t size) {
    for (; change < end; change++, frozen += round_up(size, 8)) {
        copy_bytes(frozen, change->after, size);
        change->after = frozen;
    }
}

static NEVER_INLINE void freeze(Store *store, Stretch some) {
    Change *first = store->changes.items + some.first, *end = store->changes.items + some.end;
    size_t size = round_up(first->column->values.size, 8);
    char *frozen = arena_take(&store->memory, &store->change_values, size * (some.end - some.first));
    if (!frozen) return;
    if (size == 16) {
        freeze_sized(first, end, frozen, 16);
    } else {
        freeze_sized(first, end, frozen, size);
    }
}

uint32_t ens_end_of_batch(const ens_world *world, uint32_t first, const Rule *rule) {
    if (!rule->bundle && world->notices.items[world->notices.count - 1].key >> 48 == rule->rank)
        return world->notices.count;
    uint32_t end = first + 1;
    while (!rule->bundle && end < world->notices.count && world->notices.items[end].key >> 48 == rule->rank) end++;
    return end;
}

static NEVER_INLINE void order_batches(ens_world *world) {
    Store *store = &world->store;
    for (uint32_t first = 0, end; first < world->notices.count; first = end) {
        const Rule *rule = notice_at(world, first).rule;
        end = ens_end_of_batch(world, first, rule);
        store->pairs.count = 0;
        if (!rule->order.field || !array_reserve(&store->memory, &store->pairs, end - first)) continue;
        for (uint32_t i = first; i < end; i++) {
            store->pairs.items[store->pairs.count++] =
                (Pair){notice_at(world, i).change->slot, world->notices.items[i].value};
        }
        if (!ens_sort_by_order(store, &rule->order)) return;
        for (uint32_t i = first; i < end; i++) world->notices.items[i].value = store->pairs.items[i - first].value;
    }
}

HOT_INLINE void choose_for_group(ens_world *world, uint8_t reader, const Change *first) {
    Store *store = &world->store;
    const Stage *stage = first->column->stages + reader;
    uint32_t position = (uint32_t)(first - store->changes.items), chosen = world->notices.count;
    Stretch some = {position, position + first->alike};
    for (uint32_t i = 0; i < stage->unattached.count; i++) {
        consider(world, stage->unattached.items[i], some, 0);
    }
    if (UNLIKELY(stage->has_attached)) consider_attached(world, reader, some);
    if (world->notices.count > chosen && stage->shows_values) freeze(store, some);
}

bool ens_choose(ens_world *world, uint8_t reader) {
    Store *store = &world->store;
    world->notices.count = world->attached_notices.count = 0;
    for (const Change *first = store->changes.items, *end = first + store->changes.count; first < end;
         first += first->alike) {
        if (first->column->stages) choose_for_group(world, reader, first);
    }
    if (!world->notices.count || failure_of(world) || !sort_pairs(&store->memory, &world->notices, 0)) return false;
    if (store->book->has_ordered_notices) order_batches(world);
    return !failure_of(world);
}
