/* What abilities do. Each is a component and a rule that asks for it. */
#include "duel.h"

enum { OFFER_SIZE = 3 };

/* The owner of the card that a rule runs for. */
static ens_entity owner(const ens_call *call) { return owner_of(call->world, call->entity); }

/* Auras are hooks that run for each minion in play that has one. */

static bool is_other_friend(const ens_call *call, ens_entity entity) {
    const Card *card = ens_find(call->world, entity, Card);
    return card && card->owner.id == owner(call).id && entity.id != call->entity.id;
}

static void rally(ens_call *call) {
    Blow *blow = ens_event(call, Blow);
    if (blow->harm == BY_COMBAT && is_other_friend(call, blow->source))
        blow->amount += ens_get(call->world, call->entity, Rally)->amount;
}

static void empower(ens_call *call) {
    Blow *blow = ens_event(call, Blow);
    if (blow->harm == BY_SPELL && is_other_friend(call, blow->source))
        blow->amount += ens_get(call->world, call->entity, SpellPower)->amount;
}

static void shelter(ens_call *call) {
    Blow *blow = ens_event(call, Blow);
    if (is_other_friend(call, blow->target))
        blow->amount -= min(blow->amount, ens_get(call->world, call->entity, Shelter)->amount);
}

/* On a hit. */

static void steal_life(ens_call *call) {
    ens_emit_next(call->world, Heal, .target = owner(call), .amount = ens_event(call, Damage)->amount);
}

static void pilfer(ens_call *call) {
    ens_entity target = ens_event(call, Damage)->target;
    if (ens_has(call->world, target, Player)) ens_emit_next(call->world, Demand, .player = target);
}

/* On death. */

static void explode(ens_call *call) {
    int32_t amount = ens_get(call->world, call->entity, Blast)->amount;
    strike(call->world, blows_at_enemy_minions(call->world, call->entity, BY_BLAST, amount));
}

static void hatch(ens_call *call) {
    ens_emit_next(call->world, Summon, .player = owner(call), .kind = ens_get(call->world, call->entity, Brood)->kind);
}

static void bequeath(ens_call *call) { ens_emit_next(call->world, Draw, .player = owner(call)); }

static void need_room(ens_call *call) {
    if (!has_room(call->world, call->entity)) ens_refuse(call, "the board is full");
}

static void summon(ens_call *call) {
    enter_play(call->world, create_card(call->world, call->entity, ens_event(call, Summon)->kind));
}

/* Spells. */

static void cast_blows(ens_call *call) {
    strike(call->world, blows_of_spell(call->world, call->entity, ens_event(call, Play)->target));
}

static void discover(ens_call *call) { ens_emit_next(call->world, Offer, .player = owner(call)); }

static void mend(ens_call *call) {
    ens_emit_next(call->world, Heal, .target = owner(call), .amount = ens_get(call->world, call->entity, Mend)->amount);
}

/* Choices. The rest of the effect waits in the world until the answer is in. */

/* The cards move to a zone that only their owner sees, which is all that it takes to show them. */
static void offer(ens_call *call) {
    ens_world *world = call->world;
    const Zones *zones = zones_of(world, call->entity);
    Pick options[OFFER_SIZE];
    uint32_t count = 0;
    for (ens_query q = ens_children(world, zones->deck); count < OFFER_SIZE && ens_next(&q);) {
        move_card(world, q.entity, zones->offer);
        options[count++] = (Pick){call->entity, q.entity};
    }
    if (count) ens_ask(world, Pick, options, .count = count, .player = call->entity);
}

static void pick(ens_call *call) {
    ens_world *world = call->world;
    const Zones *zones = zones_of(world, call->entity);
    move_card(world, ens_event(call, Pick)->card, zones->hand);
    for (ens_query q = ens_children(world, zones->offer); ens_next(&q);) move_card(world, q.entity, zones->deck);
    ens_shuffle(world, NULL, zones->deck);
}

static void demand(ens_call *call) {
    ens_world *world = call->world;
    Discard options[DECK_SIZE];
    uint32_t count = 0;
    for (ens_query q = ens_children(world, zones_of(world, call->entity)->hand); count < DECK_SIZE && ens_next(&q);)
        options[count++] = (Discard){call->entity, q.entity};
    if (count) ens_ask(world, Discard, options, .count = count, .player = call->entity);
}

static void discard(ens_call *call) {
    move_card(call->world, ens_event(call, Discard)->card, zones_of(call->world, call->entity)->pile);
}

/* Auras apply in the order in which their minions came into play. */
#define AURA(Ability) ENS_WITH(Ability, InPlay), .order_by = "InPlay.arrival"

void define_abilities(ens_rulebook *book) {
    ens_hook(book, Blow, rally, AURA(Rally));
    ens_hook(book, Blow, empower, AURA(SpellPower));
    ens_hook(book, Blow, shelter, AURA(Shelter), .priority = -1); /* after what adds to a blow */

    ens_after_hook(book, Damage, steal_life, .role = "source", ENS_WITH(Lifesteal));
    ens_after_hook(book, Damage, pilfer, .role = "source", ENS_WITH(Pilfer));

    ens_after_hook(book, Death, explode, .role = "card", ENS_WITH(Blast));
    ens_after_hook(book, Death, hatch, .role = "card", ENS_WITH(Brood));
    ens_after_hook(book, Death, bequeath, .role = "card", ENS_WITH(Bequest));
    ens_guard(book, Summon, need_room, .role = "player");
    ens_reduce(book, Summon, summon, .role = "player");

    ens_after_hook(book, Play, cast_blows, .role = "card", ENS_ANY(Bolt, Sweep));
    ens_after_hook(book, Play, discover, .role = "card", ENS_WITH(Discover));
    ens_after_hook(book, Play, mend, .role = "card", ENS_WITH(Mend));

    ens_reduce(book, Offer, offer, .role = "player");
    ens_reduce(book, Pick, pick, .role = "player");
    ens_reduce(book, Demand, demand, .role = "player");
    ens_reduce(book, Discard, discard, .role = "player");
}
