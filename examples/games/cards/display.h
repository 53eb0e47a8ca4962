/* The duel as text, from one player's point of view. It has a stage, and never the real world. */
#ifndef CARDS_DISPLAY_H
#define CARDS_DISPLAY_H

#include "words.h"

#include <stdio.h>

enum { RECENT_CUES = 256 };

/* One player's side of the table. Bindings keep the labels up to date. */
typedef struct Side {
    ens_entity player;
    Words life, hand, board;
} Side;

typedef struct Display {
    ens_stage *stage;
    FILE *out;
    Side sides[SEATS];
    int depths[RECENT_CUES]; /* by a cue's id: how many causes lead up to it */
} Display;

/* The players must have taken their seats. The display must stay where it is until the stage is destroyed. */
void open_display(Display *display, ens_stage *stage, FILE *out);

/* Shows all that waits. Each event gets a line, indented under its cause. */
void show_cues(Display *display);

/* Prints both players' hands and boards. */
void show_table(const Display *display);

#endif
