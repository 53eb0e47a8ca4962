/* The limits that stop a runaway action. */
#ifndef ENSUE_RULES_LIMITS_H
#define ENSUE_RULES_LIMITS_H

#include "rules/engine.h"

void ens_check_limits(ens_world *world);
COLD void ens_too_nested(ens_world *world);
void ens_note_suspect(ens_world *world, const char *rule);

/* An action cannot take more than the whole world has allocated, which spares most of them the sum. */
HOT_INLINE void check_limits(ens_world *world) {
    if (UNLIKELY(world->chain >= world->naming_chain || world->store.allocated >= world->naming_bytes))
        ens_check_limits(world);
}

/* Whether a rule may run others inside itself: the action has not failed, and is not nested too deeply. */
static inline bool may_nest(ens_world *world) {
    if (UNLIKELY(world->nesting >= world->settings.max_nesting)) ens_too_nested(world);
    return !failure_of(world);
}

#endif
