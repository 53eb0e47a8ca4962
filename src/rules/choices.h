/* What the rest of the library needs of choices, beyond the API. */
#ifndef ENSUE_RULES_CHOICES_H
#define ENSUE_RULES_CHOICES_H

#include "ensue/choices.h"
#include "rules/engine.h"

static inline Choice *choice_at(Store *store, uint32_t player) {
    return (Choice *)(void *)value_at(&store->columns[CHOICE_COLUMN], player);
}

void ens_issue_ticket(ens_world *world, Choice *choice);

/* Fills in the rest of a choice from its ticket and player, or reports that it is not open. */
ens_status ens_need_choice(ens_world *world, const char *call, ens_choice *choice);

#endif
