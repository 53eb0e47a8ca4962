/* A card duel: what the files of its rules offer one another, and the host.
 *
 * The same rules run on the real world and on a bot's copy of its view. So they must cope with cards that have only a
 * back, and must never go by entity order, which differs between the two. */
#ifndef CARDS_DUEL_H
#define CARDS_DUEL_H

#include "types.h"

enum {
    SEATS = 2,
    DECK_SIZE = 14, /* no hand can be larger */
    BOARD_SIZE = 5,
    MAX_BLOWS = BOARD_SIZE + 1 /* of one card at once */
};

/* The whole game, ready for any number of worlds. Returns NULL when out of memory. */
ens_rulebook *create_duel_rulebook(void);

/* Its chapters, each in the file of that name. */
void define_cards(ens_rulebook *book);
void define_turns(ens_rulebook *book);
void define_combat(ens_rulebook *book);
void define_abilities(ens_rulebook *book);
void define_sight(ens_rulebook *book);

/* cards.c */

ens_entity create_card(ens_world *world, ens_entity owner, ens_prefab kind);
void fill_deck(ens_world *world, ens_entity player);
bool has_room(const ens_world *world, ens_entity player);
void enter_play(ens_world *world, ens_entity minion);

/* turns.c */

/* None before TakeSeats. */
ens_entity player_at(const ens_world *world, Seat seat);

/* Whoever has a choice open, or else whose turn it is. */
ens_entity player_to_move(const ens_world *world);

/* In a guard: refuses the event, and returns false, unless it is this player's turn. */
bool need_turn(ens_call *call, ens_entity player);

/* combat.c */

/* Whether the target is the rival of this player, or a minion that the rival has in play. */
bool is_enemy(const ens_world *world, ens_entity player, ens_entity target);

/* Blows as the cards print them, before any aura. */
typedef struct Blows {
    int count;
    Blow items[MAX_BLOWS];
} Blows;

Blows blows_of_attack(const ens_world *world, ens_entity attacker, ens_entity target);
Blows blows_of_spell(const ens_world *world, ens_entity card, ens_entity target);
Blows blows_at_enemy_minions(const ens_world *world, ens_entity source, Harm harm, int32_t amount);

/* Works out all of the blows now, as a preview does. They then land in turn, each with all that it sets off. */
void strike(ens_world *world, Blows blows);

/* Shorthands. */

static inline ens_entity owner_of(const ens_world *world, ens_entity card) { return ens_get(world, card, Card)->owner; }
static inline ens_entity rival_of(const ens_world *world, ens_entity player) {
    return ens_get(world, player, Player)->rival;
}
static inline const Zones *zones_of(const ens_world *world, ens_entity player) { return ens_get(world, player, Zones); }
static inline void move_card(ens_world *world, ens_entity card, ens_entity zone) {
    ens_set_parent(world, card, zone, ENS_NONE);
}
static inline int32_t min(int32_t a, int32_t b) { return a < b ? a : b; }

#endif
