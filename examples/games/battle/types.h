/* The battle's state and events. Nothing about a battle lives outside these.
 *
 * An army's children are its units, in line. A unit's children are its effects: the gear and buffs that it bears. */
#ifndef BATTLE_TYPES_H
#define BATTLE_TYPES_H

#include <ensue/ensue.h>

/* Armies and units. */

ENS_COMPONENT(Name, (ens_text, text));
ENS_COMPONENT(Army, (ens_entity, enemy));
ENS_COMPONENT(Health, (int32_t, hp), (int32_t, max));
ENS_COMPONENT(Skills, (int32_t, aim), (int32_t, might), (int32_t, critical_percent, 15));
ENS_COMPONENT(Kit, ENS_LIST(ens_prefab, gear));

/* Conditions. */

ENS_COMPONENT(Poison, (int32_t, loss, 6));
ENS_COMPONENT(Panicked, (ens_timer, recovery));
ENS_TAG(Bleeding);
ENS_TAG(Immune);

/* Effects. Each is the holder of an attachment, and these components are its private state. */

ENS_COMPONENT(Effect, (ens_prefab, kind));
ENS_COMPONENT(Power, (int32_t, amount));
ENS_COMPONENT(Charges, (int32_t, left));
ENS_COMPONENT(Duration, (int32_t, ticks));
ENS_COMPONENT(Aura, (int32_t, aim), (int32_t, might));

/* Events. Rules fill in the results, such as `hp_left`, so the account can tell them afterwards. */

ENS_ENUM(Harm, BY_POISON, BY_BLEEDING, BY_THORNS);

/* The only input. */
ENS_EVENT(Muster, (int32_t, units));
ENS_EVENT(Enlist, (ens_entity, army), (ens_prefab, calling), (ens_text, name), (ens_entity, unit));

/* A question for ens_evaluate, never sent: what do these skills come to, in this army? */
ENS_EVENT(Prowess, (ens_entity, army), (int32_t, aim), (int32_t, might));

/* An attack rolls the dice. If it lands, its hit carries the result to the hooks, which may not roll. */
ENS_EVENT(Attack, (ens_entity, attacker), (ens_entity, target), (int32_t, roll), (bool, lands), (bool, critical));
ENS_EVENT(Hit, (ens_entity, attacker), (ens_entity, target), (int32_t, amount), (int32_t, from_aura),
          (int32_t, from_rage), (int32_t, blocked), (int32_t, hp_left));

/* Changes of health that are no blow, so gear ignores them. */
ENS_EVENT(Damage, (ens_entity, target), (Harm, harm), (int32_t, amount), (int32_t, hp_left));
ENS_EVENT(Heal, (ens_entity, target), (int32_t, amount), (int32_t, hp_left));

ENS_EVENT(Envenom, (ens_entity, unit));
ENS_EVENT(Panic, (ens_entity, unit));
ENS_EVENT(Rally, (ens_entity, unit));
ENS_EVENT(Collapse, (ens_entity, unit));
ENS_EVENT(Rise, (ens_entity, unit));
ENS_EVENT(Death, (ens_entity, unit));

ENS_EVENT(Gain, (ens_entity, unit), (ens_prefab, kind), (ens_entity, effect));
ENS_EVENT(Expire, (ens_entity, effect));
ENS_EVENT(AuraLost, (ens_entity, effect));

/* The ending. With no winner, it is a draw. */
ENS_EVENT(BattleOver, (ens_entity, winner));

#endif
