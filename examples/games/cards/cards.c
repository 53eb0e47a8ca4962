/* The cards. Each is a prefab made of abilities, so a new one needs no rule of its own. */
#include "duel.h"

static const char *const deck_list[DECK_SIZE] = {"Wolf",  "Ogre", "Sentry", "Captain", "Adept",    "Warden", "Vampire",
                                                 "Thief", "Keg",  "Spider", "Scholar", "Firebolt", "Storm",  "Omen"};

ens_entity create_card(ens_world *world, ens_entity owner, ens_prefab kind) {
    return ens_spawn_from(world, kind, (Card, .owner = owner, .kind = kind));
}

void fill_deck(ens_world *world, ens_entity player) {
    for (int i = 0; i < DECK_SIZE; i++) {
        ens_prefab kind = ens_prefab_named(ens_world_rulebook(world), deck_list[i]);
        move_card(world, create_card(world, player, kind), zones_of(world, player)->deck);
    }
}

bool has_room(const ens_world *world, ens_entity player) {
    return ens_child_count(world, zones_of(world, player)->board) < BOARD_SIZE;
}

void enter_play(ens_world *world, ens_entity minion) {
    int32_t arrival = ++ens_edit(world, ENS_WORLD, Turn)->arrivals;
    ens_add(world, minion, InPlay, .arrival = arrival);
    move_card(world, minion, zones_of(world, owner_of(world, minion))->board);
}

#define CARD(mana, words)    (Card, .cost = (mana), .text = ens_constant_text(book, words))
#define STATS(power, points) (Minion, .attack = (power)), (Health, .hp = (points), .max = (points))

void define_cards(ens_rulebook *book) {
    ens_define_prefab(book, ("Wolf"), CARD(2, ""), STATS(3, 2));
    ens_define_prefab(book, ("Ogre"), CARD(5, ""), STATS(6, 5));
    ens_define_prefab(book, ("Sentry"), CARD(2, "Enemies must attack it first."), STATS(1, 4), (Taunt));

    ens_define_prefab(book, ("Captain"), CARD(3, "Your other minions deal 1 more in combat."), STATS(2, 3),
                      (Rally, .amount = 1));
    ens_define_prefab(book, ("Adept"), CARD(2, "Your spells deal 1 more."), STATS(2, 2), (SpellPower, .amount = 1));
    ens_define_prefab(book, ("Warden"), CARD(4, "Your other minions take 1 less."), STATS(3, 4),
                      (Shelter, .amount = 1));

    ens_define_prefab(book, ("Vampire"), CARD(3, "Heals you by what it deals."), STATS(3, 3), (Lifesteal));
    ens_define_prefab(book, ("Thief"), CARD(2, "A player that it hits must discard."), STATS(2, 2), (Pilfer));

    ens_prefab hatchling = ens_define_prefab(book, ("Hatchling"), CARD(1, ""), STATS(2, 1));
    ens_define_prefab(book, ("Spider"), CARD(3, "On death, leaves a Hatchling."), STATS(2, 2),
                      (Brood, .kind = hatchling));
    ens_define_prefab(book, ("Keg"), CARD(1, "On death, deals 2 to each enemy minion."), STATS(1, 1),
                      (Blast, .amount = 2));
    ens_define_prefab(book, ("Scholar"), CARD(1, "On death, draw a card."), STATS(1, 1), (Bequest));

    ens_define_prefab(book, ("Firebolt"), CARD(1, "Deals 3 to an enemy."), (Bolt, .amount = 3));
    ens_define_prefab(book, ("Storm"), CARD(3, "Deals 2 to each enemy minion."), (Sweep, .amount = 2));
    ens_define_prefab(book, ("Omen"), CARD(1, "Pick one of your top 3 cards, then heal 2."), (Discover),
                      (Mend, .amount = 2));
}
