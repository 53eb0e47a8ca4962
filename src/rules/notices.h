/* The rules that read changes: checks, the aspects of ens_every, and watchers. A notice is one call of one of them. */
#ifndef ENSUE_RULES_NOTICES_H
#define ENSUE_RULES_NOTICES_H

#include "rules/calls.h"

/* Most beats edit a value or two and set nothing off, which is quicker to see from their records than by reading those.
 * If so, this counts them as read, and returns true. */
bool ens_pass_over_quiet_writes(ens_world *world);

/* Leaves in world->notices the rules of one reader that the changes last read set off. Returns whether there are any.
 */
bool ens_choose(ens_world *world, uint8_t reader);
void ens_run_notices(ens_world *world);

/* A round of one reader's watchers, for the changes last read, which began at `from`. Returns whether any ran. */
static inline bool run_round(ens_world *world, uint8_t reader, uint32_t from) {
    if (!world->store.changes.count || failure_of(world) || !ens_choose(world, reader)) return false;
    if (world->blaming && !ens_journal_list_writes(&world->store, from, &world->writes)) return false;
    world->chain++;
    ens_run_notices(world);
    return true;
}

typedef struct Notice {
    const Rule *rule;
    Change *change;
    uint32_t attachment; /* its slot, or 0 */
    uint8_t kind;
} Notice;

HOT_INLINE Notice notice_at(const ens_world *world, uint32_t position) {
    uint64_t packed = world->notices.items[position].value;
    Notice notice = {.rule = world->store.book->rules.items[packed >> 40], .kind = (uint8_t)(packed >> 32)};
    uint32_t index = (uint32_t)packed;
    if (UNLIKELY(notice.rule->bundle)) {
        notice.attachment = (uint32_t)world->attached_notices.items[index].value;
        index = (uint32_t)world->attached_notices.items[index].key;
    }
    notice.change = &world->store.changes.items[index];
    return notice;
}

/* The position after the last notice of the same unattached rule. An attached one stands alone. */
uint32_t ens_end_of_batch(const ens_world *world, uint32_t first, const Rule *rule);

/* Enters the notice's rule, and fills in its call. */
void ens_describe_notice(ens_world *world, Frame *frame, Notice notice);

/* Whether a change to a component concerns the rule's fields, threshold and aspect. */
bool ens_change_concerns(const Store *store, const Rule *rule, const Change *change);

/* Lets the checks amend or reject the changes last read. If `restoring`, a rejected change is put back and the first
 * such error is returned; otherwise it fails the action. */
ens_status ens_check_changes(ens_world *world, bool restoring);

/* Starts and stops the timers of ens_every rules, for the changes last read. */
void ens_update_everies(ens_world *world);

/* Reads the changes since `seen`, and does all that comes before the watchers. */
HOT_INLINE ens_status admit_changes(ens_world *world, bool restoring) {
    Store *store = &world->store;
    ens_status rejected = ENS_OK;
    if (!(store->journal.written & WANTED)) {
        journal_cut(store);
        world->seen = store->journal.cut;
    }
    if (UNLIKELY(!ens_journal_read(store, world->seen))) return ENS_OK;
    bool is_new = !restoring || !world->admitted;
    if (world->checks_changes && store->changes.count && is_new) rejected = ens_check_changes(world, restoring);
    world->seen = store->journal.records.count;
    store->journal.written = WRITTEN;
    if (store->has_flips && store->book->has_everies && is_new && !failure_of(world)) ens_update_everies(world);
    return rejected;
}

#endif
