/* Resolving an event, a system's run or a timer's firing. */
#ifndef ENSUE_RULES_EVENTS_H
#define ENSUE_RULES_EVENTS_H

#include "rules/action.h"
#include "rules/calls.h"
#include "store/ring.h"

/* The event's type, if the payload is good for it. Otherwise it reports why not, sets `status`, and returns NULL. */
COLD const Type *ens_vet_event(ens_world *world, ens_type handle, const void *payload, ens_status *status);

HOT_INLINE const Type *need_event(ens_world *world, ens_type handle, const void *payload, ens_status *status) {
    const Type *type = type_by_key(world->store.book, handle.key);
    return LIKELY(type && is_event(type) && !type->vetted) ? type : ens_vet_event(world, handle, payload, status);
}

/* Steps 1 to 4, as the current beat, which gets the event and its outcome. Returns that outcome. */
ens_status ens_dispatch(ens_world *world, const Type *event, void *payload, ens_timer timer);

/* As ens_evaluate, for a payload that is good. */
ens_status ens_evaluate_event(ens_world *world, const Type *event, void *payload, ens_evaluation *report);

/* Tells whoever follows reads of the entities in an event's roles. */
void ens_note_roles(Store *store, const Type *event, const char *payload);

/* A system's run, as a beat. */
void ens_run_system(ens_world *world, const Rule *system, int32_t cause);

#define OWNED_TIMERS ((Ring){OWNED_TIMERS_COLUMN, TIMER_LINKS_COLUMN, 0})

bool ens_init_timers(ens_world *world);
bool ens_start_every(ens_world *world, const Rule *rule, uint32_t owner);

/* Fires a timer as a beat, unless it is no longer due. With `may_wait`, one whose event has a phase queues instead. */
void ens_fire_timer(ens_world *world, uint32_t slot, bool may_wait);

void ens_fire_next_due(ens_world *world);

/* A guess at which component of its entities an event's rules will need, for prefetching; or NULL. */
HOT_INLINE const Column *likely_column(const ens_world *world, uint16_t event) {
    return world->likely_writes[event] ? &world->store.columns[world->likely_writes[event]] : NULL;
}

HOT_INLINE void note_likely_column(ens_world *world, uint16_t event) {
    const Store *store = &world->store;
    uint32_t count = store->journal.records.count;
    uint16_t number = count ? store->journal.records.items[count - 1].column : 0;
    if (number >= BUILTIN_COUNT && !store->columns[number].values.single) world->likely_writes[event] = number;
}

#endif
