/* Tries each move on a copy of its view, and takes the one that leaves it best off. */
#include "bot.h"

/* What things are worth. The last few points of life count for more. */
enum { LIFE = 3, LAST_LIFE = 8, LOW_LIFE = 4, CARD_IN_HAND = 14, MINION_POINT = 10, MINION_COST = 4, VICTORY = 100000 };

/* The back of a card has a cost of 0, so it counts as just a card. */
static int32_t worth_of(const ens_world *world, ens_entity player) {
    const Zones *zones = zones_of(world, player);
    int32_t life = ens_get(world, player, Health)->hp;
    int32_t worth = life > 0 ? life * LIFE + min(life, LOW_LIFE) * LAST_LIFE : -VICTORY;
    for (ens_query q = ens_children(world, zones->hand); ens_next(&q);)
        worth += CARD_IN_HAND + ens_get(world, q.entity, Card)->cost;
    for (ens_query q = ens_children(world, zones->board); ens_next(&q);) {
        worth += MINION_POINT * (ens_get(world, q.entity, Minion)->attack + ens_get(world, q.entity, Health)->hp);
        worth += MINION_COST * ens_get(world, q.entity, Card)->cost;
    }
    return worth;
}

static int32_t lead_of(const ens_world *world, ens_entity player) {
    return worth_of(world, player) - worth_of(world, rival_of(world, player));
}

/* Any choice that the move leads to is among hidden cards, so one answer is as good as another. */
static ens_status play_out(ens_world *trial, Move move) {
    ens_status status = make_move(trial, move);
    for (ens_choice choice; status == ENS_OK && ens_open_choices(trial, &choice, 1);)
        status = ens_answer(trial, choice, 0);
    return status;
}

/* It does not guess at the rival's turn, so to end its own is to keep things as they are. */
static int32_t lead_after(ens_stage *stage, ens_world *trial, Move move) {
    if (move.kind == MOVE_END_TURN) return lead_of(ens_stage_world(stage), move.player);
    if (ens_clone_stage_into(trial, stage) != ENS_OK || play_out(trial, move) != ENS_OK) return INT32_MIN;
    return lead_of(trial, move.player);
}

Move choose_move(ens_stage *stage) {
    Moves moves;
    ens_skip(stage);
    list_moves(ens_stage_world(stage), &moves);

    ens_world *trial = ens_clone_stage(stage, NULL);
    int best = 0;
    int32_t best_lead = INT32_MIN;
    for (int i = 0; trial && i < moves.count; i++) {
        int32_t lead = lead_after(stage, trial, moves.items[i]);
        if (lead <= best_lead) continue;
        best = i;
        best_lead = lead;
    }
    ens_destroy_world(trial);
    return moves.items[best];
}
