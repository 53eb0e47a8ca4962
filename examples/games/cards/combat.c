/* Attacks, blows, and what they do to health. */
#include "duel.h"

bool is_enemy(const ens_world *world, ens_entity player, ens_entity target) {
    ens_entity rival = rival_of(world, player);
    return target.id == rival.id || ens_parent(world, target).id == zones_of(world, rival)->board.id;
}

/* Blows. Rules and previews both get them here. */

static void add_blow(Blows *blows, Blow blow) {
    if (blows->count < MAX_BLOWS) blows->items[blows->count++] = blow;
}

/* A minion strikes back, even as it dies. */
Blows blows_of_attack(const ens_world *world, ens_entity attacker, ens_entity target) {
    Blows blows = {0};
    add_blow(&blows, (Blow){attacker, target, BY_COMBAT, ens_get(world, attacker, Minion)->attack});
    const Minion *defender = ens_find(world, target, Minion);
    if (defender) add_blow(&blows, (Blow){target, attacker, BY_COMBAT, defender->attack});
    return blows;
}

Blows blows_at_enemy_minions(const ens_world *world, ens_entity source, Harm harm, int32_t amount) {
    Blows blows = {0};
    ens_entity board = zones_of(world, rival_of(world, owner_of(world, source)))->board;
    for (ens_query q = ens_children(world, board); ens_next(&q);)
        add_blow(&blows, (Blow){source, q.entity, harm, amount});
    return blows;
}

Blows blows_of_spell(const ens_world *world, ens_entity card, ens_entity target) {
    const Sweep *sweep = ens_find(world, card, Sweep);
    const Bolt *bolt = ens_find(world, card, Bolt);
    Blows blows = sweep ? blows_at_enemy_minions(world, card, BY_SPELL, sweep->amount) : (Blows){0};
    if (bolt) add_blow(&blows, (Blow){card, target, BY_SPELL, bolt->amount});
    return blows;
}

void strike(ens_world *world, Blows blows) {
    for (Blow *blow = blows.items; blow < blows.items + blows.count; blow++) {
        ens_evaluate(world, Blow, blow, NULL);
        ens_emit_next(world, Damage, .source = blow->source, .target = blow->target, .amount = blow->amount);
    }
}

/* Attacks. */

static bool is_behind_taunt(const ens_world *world, ens_entity defender, ens_entity target) {
    return !ens_has(world, target, Taunt) &&
           ens_count(ens_children(world, zones_of(world, defender)->board, ENS_WITH(Taunt))) > 0;
}

static void may_attack(ens_call *call) {
    const ens_world *world = call->world;
    const Attack *attack = ens_event(call, Attack);
    const InPlay *attacker = ens_find(world, attack->card, InPlay);
    if (!need_turn(call, attack->player)) return;
    if (!attacker || owner_of(world, attack->card).id != attack->player.id) {
        ens_refuse(call, "that is no minion of yours");
    } else if (!attacker->is_ready) {
        ens_refuse(call, "that minion must wait for your next turn");
    } else if (!is_enemy(world, attack->player, attack->target)) {
        ens_refuse(call, "that is no enemy");
    } else if (is_behind_taunt(world, rival_of(world, attack->player), attack->target)) {
        ens_refuse(call, "another minion is in the way");
    }
}

static void fight(ens_call *call) {
    const Attack *attack = ens_event(call, Attack);
    ens_set(call->world, attack->card, InPlay, is_ready, false);
    strike(call->world, blows_of_attack(call->world, attack->card, attack->target));
}

/* Health. */

/* What an earlier blow set off may have killed this one's target. */
static void spare_the_dead(ens_call *call) { ens_refuse(call, "it is already dead"); }

static void take_damage(ens_call *call) {
    ens_edit(call->world, call->entity, Health)->hp -= ens_event(call, Damage)->amount;
}

static void take_healing(ens_call *call) {
    Heal *heal = ens_event(call, Heal);
    Health *health = ens_edit(call->world, call->entity, Health);
    heal->amount = min(heal->amount, health->max - health->hp);
    health->hp += heal->amount;
}

static void fall(ens_call *call) { ens_emit_next(call->world, Death, .card = call->entity); }

/* The card lives on in the pile, where its triggers and the display can still read it. */
static void bury(ens_call *call) {
    ens_remove(call->world, call->entity, InPlay);
    move_card(call->world, call->entity, zones_of(call->world, owner_of(call->world, call->entity))->pile);
}

void define_combat(ens_rulebook *book) {
    ens_guard(book, Attack, may_attack);
    ens_reduce(book, Attack, fight);

    ens_guard(book, Damage, spare_the_dead, .role = "target", ENS_WITH(Minion), ENS_WITHOUT(InPlay));
    ens_reduce(book, Damage, take_damage, .role = "target");
    ens_reduce(book, Heal, take_healing, .role = "target");
    ens_watch(book, Health, fall, .field = "hp", ENS_FALLS_TO(0), ENS_WITH(InPlay));
    ens_reduce(book, Death, bury, .role = "card");
}
