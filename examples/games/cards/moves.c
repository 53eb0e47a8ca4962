#include "moves.h"

static bool is_legal(const ens_world *view, Move move) {
    Play play = {move.player, move.card, move.target};
    Attack attack = {move.player, move.card, move.target};
    ens_status status =
        move.kind == MOVE_PLAY ? ens_evaluate(view, Play, &play, NULL) : ens_evaluate(view, Attack, &attack, NULL);
    return status == ENS_OK;
}

static void add_if_legal(const ens_world *view, Moves *moves, Move move, ens_entity target) {
    move.target = target;
    if (is_legal(view, move)) moves->items[moves->count++] = move;
}

/* Tries each card of the zone with no target, and against each enemy. */
static void add_uses(const ens_world *view, Moves *moves, MoveKind kind, ens_entity player, ens_entity zone) {
    ens_entity rival = rival_of(view, player);
    for (ens_query cards = ens_children(view, zone); ens_next(&cards);) {
        Move move = {.kind = kind, .player = player, .card = cards.entity};
        add_if_legal(view, moves, move, ENS_NONE);
        add_if_legal(view, moves, move, rival);
        for (ens_query enemies = ens_children(view, zones_of(view, rival)->board); ens_next(&enemies);)
            add_if_legal(view, moves, move, enemies.entity);
    }
}

static void add_answers(const ens_world *view, Moves *moves, ens_choice choice) {
    bool is_pick = choice.event.key == ENS_TYPE(Pick).key;
    for (uint32_t i = 0; i < choice.count; i++) {
        ens_entity card =
            is_pick ? ens_option(view, choice, Pick, i)->card : ens_option(view, choice, Discard, i)->card;
        moves->items[moves->count++] = (Move){.kind = is_pick ? MOVE_PICK : MOVE_DISCARD,
                                              .player = choice.player,
                                              .card = card,
                                              .choice = choice,
                                              .option = i};
    }
}

void list_moves(const ens_world *view, Moves *moves) {
    ens_entity player = player_to_move(view);
    ens_choice choice = ens_choice_of(view, player);
    moves->count = 0;
    if (choice.ticket) {
        add_answers(view, moves, choice);
        return;
    }
    add_uses(view, moves, MOVE_PLAY, player, zones_of(view, player)->hand);
    add_uses(view, moves, MOVE_ATTACK, player, zones_of(view, player)->board);
    moves->items[moves->count++] = (Move){.kind = MOVE_END_TURN, .player = player};
}

ens_status make_move(ens_world *world, Move move) {
    switch (move.kind) {
    case MOVE_PLAY: return ens_emit(world, Play, .player = move.player, .card = move.card, .target = move.target);
    case MOVE_ATTACK: return ens_emit(world, Attack, .player = move.player, .card = move.card, .target = move.target);
    case MOVE_END_TURN: return ens_emit(world, EndTurn, .player = move.player);
    default: return ens_answer(world, move.choice, move.option);
    }
}

Move real_move(const ens_stage *stage, Move seen) {
    const ens_feed *feed = ens_stage_feed(stage);
    Move real = seen;
    real.player = ens_real_entity(feed, seen.player);
    real.card = ens_real_entity(feed, seen.card);
    real.target = ens_real_entity(feed, seen.target);
    real.choice = ens_real_choice(feed, seen.choice);
    return real;
}
