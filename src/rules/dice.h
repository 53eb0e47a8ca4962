/* What the rest of the library needs of dice, beyond the API. */
#ifndef ENSUE_RULES_DICE_H
#define ENSUE_RULES_DICE_H

#include "rules/engine.h"

/* How far all of the streams have gone, together. */
uint64_t ens_count_rolls(Store *store);

#endif
