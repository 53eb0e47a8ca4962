/* Moves as values: a player finds them in a view, and the host makes one in the real world. */
#ifndef CARDS_MOVES_H
#define CARDS_MOVES_H

#include "duel.h"

typedef enum MoveKind { MOVE_PLAY, MOVE_ATTACK, MOVE_END_TURN, MOVE_PICK, MOVE_DISCARD } MoveKind;

/* Its handles are those of one world. */
typedef struct Move {
    MoveKind kind;
    ens_entity player, card, target;
    ens_choice choice; /* that a pick or discard answers */
    uint32_t option;
} Move;

/* Each card could aim at each enemy. */
enum { MAX_MOVES = (DECK_SIZE + BOARD_SIZE) * (BOARD_SIZE + 1) + 1 };

typedef struct Moves {
    int count;
    Move items[MAX_MOVES];
} Moves;

/* What the player to move may do, as the guards have it. There is always something, and ending the turn comes last. */
void list_moves(const ens_world *view, Moves *moves);

/* The result is as ens_emit's. */
ens_status make_move(ens_world *world, Move move);

/* Turns a move that was found on this stage into one for the real world. */
Move real_move(const ens_stage *stage, Move seen);

#endif
