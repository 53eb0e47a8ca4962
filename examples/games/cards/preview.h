/* Damage preview. It asks the player's own view, so it cannot give away a hidden card. */
#ifndef CARDS_PREVIEW_H
#define CARDS_PREVIEW_H

#include "moves.h"
#include "words.h"

/* The blows that the move itself would strike, and each aura's part in them: "4 to Bob's Ogre (3, +1 Captain); 6 to
 * Ann's Wolf". It is empty if there are none. Each lands as given, unless a trigger has killed its target first. */
Words preview_move(const ens_world *view, Move move);

#endif
