/* The course of a duel: seating, turns, drawing and playing cards, and the ending.
 *
 * Every rule in the game emits with ens_emit_next, so an event and all that it sets off are done before the next. */
#include "duel.h"

enum { STARTING_LIFE = 12, OPENING_HAND = 3, MAX_MANA = 8 };

ens_entity player_at(const ens_world *world, Seat seat) {
    for (ens_query q = ens_select(world, ENS_WITH(Player)); ens_next(&q);) {
        if (ens_get(world, q.entity, Player)->seat == seat) return q.entity;
    }
    return ENS_NONE;
}

ens_entity player_to_move(const ens_world *world) {
    ens_choice choice;
    return ens_open_choices(world, &choice, 1) ? choice.player : ens_get(world, ENS_WORLD, Turn)->player;
}

/* Setting up. */

static ens_entity create_zone(ens_world *world, ens_entity player, Secrecy secrecy) {
    ens_entity zone = ens_spawn(world, (Zone, .secrecy = secrecy));
    ens_set_parent(world, zone, player, ENS_NONE);
    return zone;
}

static ens_entity create_player(ens_world *world, Seat seat) {
    ens_entity player =
        ens_spawn(world, (Player, .seat = seat), (Health, .hp = STARTING_LIFE, .max = STARTING_LIFE), (Zones));
    Zones *zones = ens_edit(world, player, Zones);
    zones->deck = create_zone(world, player, FACE_DOWN);
    zones->hand = create_zone(world, player, FOR_OWNER);
    zones->offer = create_zone(world, player, FOR_OWNER);
    zones->board = create_zone(world, player, FACE_UP);
    zones->pile = create_zone(world, player, FACE_UP);
    fill_deck(world, player);
    return player;
}

static void take_seats(ens_call *call) {
    ens_entity first = create_player(call->world, FIRST_SEAT);
    ens_entity second = create_player(call->world, SECOND_SEAT);
    ens_set(call->world, first, Player, rival, second);
    ens_set(call->world, second, Player, rival, first);
}

static void deal(ens_call *call) {
    ens_world *world = call->world;
    for (Seat seat = FIRST_SEAT; seat <= SECOND_SEAT; seat++) {
        ens_entity player = player_at(world, seat);
        const Zones *zones = zones_of(world, player);
        ens_shuffle(world, NULL, zones->deck);
        for (int i = 0; i < OPENING_HAND; i++) move_card(world, ens_child_at(world, zones->deck, 0), zones->hand);
    }
    ens_emit_next(world, BeginTurn, .player = player_at(world, FIRST_SEAT));
}

/* Turns. */

bool need_turn(ens_call *call, ens_entity player) {
    bool has_turn = player.id && player.id == ens_get(call->world, ENS_WORLD, Turn)->player.id;
    if (!has_turn) ens_refuse(call, "it is not your turn");
    return has_turn;
}

static void may_end_turn(ens_call *call) { need_turn(call, ens_event(call, EndTurn)->player); }

static void begin_turn(ens_call *call) {
    ens_world *world = call->world;
    Turn *turn = ens_edit(world, ENS_WORLD, Turn);
    turn->player = call->entity;
    turn->number++;
    ens_set(world, call->entity, Player, mana, min(1 + turn->number / 2, MAX_MANA));
    for (ens_query q = ens_children(world, zones_of(world, call->entity)->board); ens_next(&q);)
        ens_set(world, q.entity, InPlay, is_ready, true);
    ens_emit_next(world, Draw, .player = call->entity);
}

static void end_turn(ens_call *call) {
    ens_emit_next(call->world, BeginTurn, .player = rival_of(call->world, call->entity));
}

/* An empty deck hurts more each time, so every duel ends. */
static void draw(ens_call *call) {
    ens_world *world = call->world;
    const Zones *zones = zones_of(world, call->entity);
    ens_entity card = ens_event(call, Draw)->card = ens_child_at(world, zones->deck, 0);
    if (card.id) {
        move_card(world, card, zones->hand);
    } else {
        int32_t amount = ++ens_edit(world, call->entity, Player)->fatigue;
        ens_emit_next(world, Fatigue, .player = call->entity, .amount = amount);
    }
}

static void tire(ens_call *call) {
    ens_edit(call->world, call->entity, Health)->hp -= ens_event(call, Fatigue)->amount;
}

/* Playing a card. What a spell does is in abilities.c. */

static void may_play(ens_call *call) {
    const ens_world *world = call->world;
    const Play *play = ens_event(call, Play);
    if (!need_turn(call, play->player)) return;
    if (ens_parent(world, play->card).id != zones_of(world, play->player)->hand.id) {
        ens_refuse(call, "that card is not in your hand");
    } else if (ens_get(world, play->card, Card)->cost > ens_get(world, play->player, Player)->mana) {
        ens_refuse(call, "you lack the mana");
    } else if (ens_has(world, play->card, Minion) && !has_room(world, play->player)) {
        ens_refuse(call, "your board is full");
    } else if (!ens_has(world, play->card, Bolt) && play->target.id) {
        ens_refuse(call, "that card takes no target");
    } else if (ens_has(world, play->card, Bolt) && !is_enemy(world, play->player, play->target)) {
        ens_refuse(call, "that card needs an enemy to aim at");
    }
}

static void play_card(ens_call *call) {
    ens_world *world = call->world;
    const Play *play = ens_event(call, Play);
    ens_edit(world, play->player, Player)->mana -= ens_get(world, play->card, Card)->cost;
    if (ens_has(world, play->card, Minion)) {
        enter_play(world, play->card);
    } else {
        move_card(world, play->card, zones_of(world, play->player)->pile);
    }
}

/* It is tested after each event, so the first to fall loses, and there is no draw. */
static void find_winner(ens_call *call) {
    for (ens_query q = ens_select(call->world, ENS_WITH(Player)); ens_next(&q);) {
        if (ens_get(call->world, q.entity, Health)->hp > 0) continue;
        ens_event(call, DuelOver)->winner = rival_of(call->world, q.entity);
        ens_end(call);
    }
}

void define_turns(ens_rulebook *book) {
    ens_reduce(book, TakeSeats, take_seats);
    ens_reduce(book, Deal, deal);

    ens_guard(book, EndTurn, may_end_turn);
    ens_reduce(book, BeginTurn, begin_turn, .role = "player");
    ens_reduce(book, EndTurn, end_turn, .role = "player");
    ens_reduce(book, Draw, draw, .role = "player");
    ens_reduce(book, Fatigue, tire, .role = "player");

    ens_guard(book, Play, may_play);
    ens_reduce(book, Play, play_card);
    ens_ending(book, DuelOver, find_winner);
}
