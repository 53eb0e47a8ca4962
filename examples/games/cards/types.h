/* The duel's state and events. Nothing about a duel lives outside these.
 *
 * A player's children are its zones. A zone's children are its cards, in order: the first of a deck is the top. */
#ifndef CARDS_TYPES_H
#define CARDS_TYPES_H

#include <ensue/ensue.h>

/* The table. */

ENS_ENUM(Seat, FIRST_SEAT, SECOND_SEAT);
ENS_ENUM(Secrecy, FACE_UP, FOR_OWNER, FACE_DOWN);

ENS_SINGLETON(Turn, (ens_entity, player), (int32_t, number), (int32_t, arrivals));
ENS_COMPONENT(Player, (Seat, seat), (ens_entity, rival), (int32_t, mana), (int32_t, fatigue));
ENS_COMPONENT(Zones, (ens_entity, deck), (ens_entity, hand), (ens_entity, offer), (ens_entity, board),
              (ens_entity, pile));
ENS_COMPONENT(Zone, (Secrecy, secrecy));
ENS_COMPONENT(Health, (int32_t, hp), (int32_t, max)); /* of a player or minion */

/* Cards. One that is no minion is a spell. */

ENS_COMPONENT(Card, (ens_entity, owner), (ens_prefab, kind), (int32_t, cost), (ens_text, text));
ENS_COMPONENT(Minion, (int32_t, attack));
ENS_COMPONENT(InPlay, (int32_t, arrival), (bool, is_ready));

/* Abilities. A card has any mix of them. */

ENS_TAG(Taunt);

ENS_COMPONENT(Rally, (int32_t, amount)); /* auras */
ENS_COMPONENT(SpellPower, (int32_t, amount));
ENS_COMPONENT(Shelter, (int32_t, amount));

ENS_TAG(Lifesteal); /* on a hit */
ENS_TAG(Pilfer);

ENS_COMPONENT(Blast, (int32_t, amount)); /* on death */
ENS_COMPONENT(Brood, (ens_prefab, kind));
ENS_TAG(Bequest);

ENS_COMPONENT(Bolt, (int32_t, amount)); /* when a spell is played */
ENS_COMPONENT(Sweep, (int32_t, amount));
ENS_COMPONENT(Mend, (int32_t, amount));
ENS_TAG(Discover);

/* The host's inputs. Viewers must be there before their stages, so seating comes apart from dealing. */

ENS_EVENT(TakeSeats);
ENS_EVENT(Deal);

/* The players' inputs, and their answers to choices. */

ENS_EVENT(Play, (ens_entity, player), (ens_entity, card), (ens_entity, target));
ENS_EVENT(Attack, (ens_entity, player), (ens_entity, card), (ens_entity, target));
ENS_EVENT(EndTurn, (ens_entity, player));
ENS_EVENT(Pick, (ens_entity, player), (ens_entity, card));
ENS_EVENT(Discard, (ens_entity, player), (ens_entity, card));

/* A question for ens_evaluate, never sent: what does this blow come to, with the auras in play? */
ENS_ENUM(Harm, BY_COMBAT, BY_SPELL, BY_BLAST);
ENS_EVENT(Blow, (ens_entity, source), (ens_entity, target), (Harm, harm), (int32_t, amount));

/* What ensues. */

ENS_EVENT(BeginTurn, (ens_entity, player));
ENS_EVENT(Draw, (ens_entity, player), (ens_entity, card)); /* its reducer fills in the card, if there is one */
ENS_EVENT(Fatigue, (ens_entity, player), (int32_t, amount));
ENS_EVENT(Offer, (ens_entity, player));
ENS_EVENT(Demand, (ens_entity, player));
ENS_EVENT(Summon, (ens_entity, player), (ens_prefab, kind));
ENS_EVENT(Damage, (ens_entity, source), (ens_entity, target), (int32_t, amount));
ENS_EVENT(Heal, (ens_entity, target), (int32_t, amount));
ENS_EVENT(Death, (ens_entity, card));
ENS_EVENT(DuelOver, (ens_entity, winner));

#endif
