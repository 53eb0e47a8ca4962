/* Puts the rulebook together. A mistake in any definition is logged, and then no world can be created. */
#include "duel.h"

ens_rulebook *create_duel_rulebook(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    if (!book) return NULL;

    ens_define(book, Turn, Player, Zones, Zone, Health, Card, Minion, InPlay);
    ens_define(book, Taunt, Rally, SpellPower, Shelter, Lifesteal, Pilfer, Blast, Brood, Bequest);
    ens_define(book, Bolt, Sweep, Mend, Discover);
    ens_define(book, TakeSeats, Deal, Play, Attack, EndTurn, Pick, Discard, Blow);
    ens_define(book, BeginTurn, Draw, Fatigue, Offer, Demand, Summon, Damage, Heal, Death, DuelOver);

    define_cards(book);
    define_turns(book);
    define_combat(book);
    define_abilities(book);
    define_sight(book);
    return book;
}
