/* Puts the rulebook together. A mistake in any definition is logged, and then no world can be created. */
#include "battle.h"

ens_rulebook *create_battle_rulebook(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    if (!book) return NULL;

    ens_define(book, Name, Army, Health, Skills, Kit);
    ens_define(book, Poison, Panicked, Bleeding, Immune);
    ens_define(book, Effect, Power, Charges, Duration, Aura);
    ens_define(book, Muster, Enlist, Prowess, Attack, Hit, Damage, Heal);
    ens_define(book, Envenom, Panic, Rally, Collapse, Rise, Death, Gain, Expire, AuraLost, BattleOver);

    /* Events in no phase go first, so each attack plays out before the next begins. Buffs and deaths wait for all of
     * the tick's attacks, so neither army gains by its place in the queue, and two units can kill each other. */
    ens_define_phase(book, "attacks", Attack);
    ens_define_phase(book, "gains", Gain);
    ens_define_phase(book, "deaths");

    /* With separate streams, a change to the rules of combat leaves a seed's armies as they were. */
    ens_define_dice(book, "muster");
    ens_define_dice(book, "combat");

    define_effects(book);
    define_armies(book);
    define_combat(book);
    define_conditions(book);
    return book;
}
