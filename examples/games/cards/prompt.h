/* A person's seat: a menu of moves, and the line that picks one. Like the bot, it has only its player's stage. */
#ifndef CARDS_PROMPT_H
#define CARDS_PROMPT_H

#include "display.h"
#include "moves.h"

/* The display must have shown all its cues, and its viewer must be the player to move. This asks until a line names a
 * move, which has the stage's handles. Returns false if the person quits, or the input ends. */
bool ask_for_move(const Display *display, FILE *in, Move *move);

#endif
