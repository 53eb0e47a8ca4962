/* Attacks, and what they do to health. */
#include "battle.h"

enum {
    ATTACK_PERIOD = 3, /* ticks */
    FRONT_RANK = 3,    /* how many of a line are within reach */
    ROLL_TO_HIT = 8    /* on a d20, plus aim */
};

static int32_t min(int32_t a, int32_t b) { return a < b ? a : b; }

/* From 1 to `sides`. */
static int32_t roll(ens_world *world, int32_t sides) { return 1 + ens_roll(world, "combat", sides); }

/* Picks one of the enemy's front rank, who then falls back to the rear. So blows spread over an army of any size. */
static ens_entity engage(ens_world *world, ens_entity army) {
    ens_entity enemy = ens_get(world, army, Army)->enemy;
    int32_t within_reach = min(FRONT_RANK, (int32_t)ens_child_count(world, enemy));
    ens_entity target = ens_child_at(world, enemy, ens_roll(world, "combat", within_reach));
    ens_set_parent(world, target, enemy, ENS_NONE);
    return target;
}

static void declare_attack(ens_call *call) { ens_emit(call->world, Attack, .attacker = call->entity); }

static void roll_attack(ens_call *call) {
    ens_world *world = call->world;
    Attack *attack = ens_event(call, Attack);
    const Skills *skills = ens_get(world, attack->attacker, Skills);
    ens_entity army = ens_parent(world, attack->attacker);

    Prowess prowess = {.army = army, .aim = skills->aim, .might = skills->might};
    ens_evaluate(world, Prowess, &prowess, NULL);

    attack->target = engage(world, army);
    attack->roll = roll(world, 20) + prowess.aim;
    attack->lands = attack->roll >= ROLL_TO_HIT;
    if (!attack->lands) return;

    attack->critical = roll(world, 100) <= skills->critical_percent;
    int32_t multiplier = attack->critical ? 2 : 1;
    int32_t damage = prowess.might + roll(world, 10);
    ens_emit(world, Hit, .attacker = attack->attacker, .target = attack->target, .amount = damage * multiplier,
             .from_aura = (prowess.might - skills->might) * multiplier);
}

/* These three only write health. What follows from that is for the watchers in conditions.c. */

static void take_hit(ens_call *call) {
    Hit *hit = ens_event(call, Hit);
    Health *health = ens_edit(call->world, hit->target, Health);
    health->hp -= hit->amount;
    hit->hp_left = health->hp;
}

static void take_damage(ens_call *call) {
    Damage *damage = ens_event(call, Damage);
    Health *health = ens_edit(call->world, damage->target, Health);
    health->hp -= damage->amount;
    damage->hp_left = health->hp;
}

static void take_healing(ens_call *call) {
    Heal *heal = ens_event(call, Heal);
    Health *health = ens_edit(call->world, heal->target, Health);
    heal->amount = min(heal->amount, health->max - health->hp);
    health->hp += heal->amount;
    heal->hp_left = health->hp;
}

void define_combat(ens_rulebook *book) {
    ens_every(book, ATTACK_PERIOD, declare_attack, ENS_WITH(Skills), ENS_WITHOUT(Panicked, Bleeding));
    ens_reduce(book, Attack, roll_attack);
    ens_reduce(book, Hit, take_hit);
    ens_reduce(book, Damage, take_damage);
    ens_reduce(book, Heal, take_healing);
}
