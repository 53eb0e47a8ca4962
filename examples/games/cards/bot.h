/* A bot that cannot cheat: it is handed a stage that has only what its player sees. */
#ifndef CARDS_BOT_H
#define CARDS_BOT_H

#include "moves.h"

/* The stage's viewer must be the player to move. This brings the stage up to date, and the move has its handles. */
Move choose_move(ens_stage *stage);

#endif
