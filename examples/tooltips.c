/* Tooltips, auras and greyed-out cards: ens_evaluate asks the real rules, so no formula is written twice. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Mana, (int32_t, left, 5));
ENS_COMPONENT(FireAura, (int32_t, bonus));
ENS_TAG(Soaked);
ENS_EVENT(Fireball, (ens_entity, caster), (ens_entity, target), (int32_t, damage));

enum { COST = 3 };

static void need_mana(ens_call *call) {
    int32_t left = ens_get(call->world, call->entity, Mana)->left;
    if (left < COST) ens_refuse(call, "needs %d mana, and you have %d", COST, left);
}

/* It has an aspect and no role, so it runs for every bystander that matches. */
static void fire_aura(ens_call *call) {
    ens_event(call, Fireball)->damage += ens_get(call->world, call->entity, FireAura)->bonus;
}

static void soaked_target(ens_call *call) { ens_event(call, Fireball)->damage /= 2; }

static void cast(ens_call *call) {
    ens_edit(call->world, call->entity, Mana)->left -= COST;
    printf("cast for %d damage\n", ens_event(call, Fireball)->damage);
}

/* It changes nothing, so a read-only world will do. */
static void show_tooltip(const ens_world *world, Fireball fireball) {
    ens_evaluation report;
    if (ens_evaluate(world, Fireball, &fireball, &report) == ENS_REFUSED) {
        printf("Fireball (greyed out): %s\n", report.reason);
        return;
    }
    printf("Fireball: %d damage\n", fireball.damage);
    for (const ens_contribution *step = report.contributions; step; step = step->next) {
        const Fireball *before = step->before, *after = step->after;
        printf("  %+d from %s\n", after->damage - before->damage, step->rule);
    }
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Mana, FireAura, Soaked, Fireball);
    ens_guard(book, Fireball, need_mana, .role = "caster");
    ens_hook(book, Fireball, fire_aura, ENS_WITH(FireAura));
    ens_hook(book, Fireball, soaked_target, .role = "target", ENS_WITH(Soaked), .priority = -1);
    ens_reduce(book, Fireball, cast, .role = "caster");

    ens_world *world = ens_create_world(book, NULL);
    ens_entity mage = ens_spawn(world, (Mana));
    ens_entity troll = ens_spawn(world, (Soaked));
    ens_spawn(world, (FireAura, .bonus = 2));
    ens_spawn(world, (FireAura, .bonus = 4));

    Fireball fireball = {.caster = mage, .target = troll, .damage = 10};
    show_tooltip(world, fireball);
    ens_emit(world, Fireball, .caster = mage, .target = troll, .damage = 10);
    show_tooltip(world, fireball);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
Fireball: 8 damage
  +2 from fire_aura
  +4 from fire_aura
  -8 from soaked_target
cast for 8 damage
Fireball (greyed out): needs 3 mana, and you have 2
*/
