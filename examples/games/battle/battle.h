/* A seeded auto-battler: what its files offer one another. */
#ifndef BATTLE_BATTLE_H
#define BATTLE_BATTLE_H

#include "types.h"

/* The whole game, ready for any number of worlds. Returns NULL when out of memory. */
ens_rulebook *create_battle_rulebook(void);

/* Its chapters, each in the file of that name. */
void define_effects(ens_rulebook *book);
void define_armies(ens_rulebook *book);
void define_combat(ens_rulebook *book);
void define_conditions(ens_rulebook *book);

#endif
