/* Gear and buffs. Each kind is a prefab for its state and a bundle of rules, under one name. */
#include "battle.h"

static int32_t power(const ens_call *call) { return ens_get(call->world, call->holder, Power)->amount; }

/* How any effect comes and goes. Destroying the holder ends its attachment. */

static void gain(ens_call *call) {
    ens_world *world = call->world;
    Gain *gained = ens_event(call, Gain);
    ens_entity effect = ens_spawn_from(world, gained->kind, (Effect, .kind = gained->kind));
    ens_set_parent(world, effect, gained->unit, ENS_NONE);
    gained->effect = effect;

    /* An aura attaches once, to the bearer's whole army. */
    ens_entity subject = ens_has(world, effect, Aura) ? ens_parent(world, gained->unit) : gained->unit;
    ens_attach(world, subject, ens_prefab_name(ens_world_rulebook(world), gained->kind), effect);

    const Duration *duration = ens_find(world, effect, Duration);
    if (duration) ens_schedule(world, (Expire, .effect = effect), .owner = effect, .after = duration->ticks);
}

static void spend_charge(ens_call *call) { ens_edit(call->world, call->holder, Charges)->left--; }
static void run_out(ens_call *call) { ens_emit(call->world, Expire, .effect = call->entity); }
static void expire(ens_call *call) { ens_destroy(call->world, call->entity); }

/* Hooks alter a stat, or a hit before it lands. */

static void inspire(ens_call *call) {
    const Aura *aura = ens_get(call->world, call->holder, Aura);
    Prowess *prowess = ens_event(call, Prowess);
    prowess->aim += aura->aim;
    prowess->might += aura->might;
}

static void strike_in_rage(ens_call *call) {
    Hit *hit = ens_event(call, Hit);
    hit->from_rage = hit->amount * power(call) / 100;
    hit->amount += hit->from_rage;
}

static void block(ens_call *call) {
    Hit *hit = ens_event(call, Hit);
    hit->blocked = hit->amount * power(call) / 100;
    hit->amount -= hit->blocked;
}

/* After-hooks react on a hit, or when hit. */

static void poison_target(ens_call *call) { ens_emit(call->world, Envenom, .unit = ens_event(call, Hit)->target); }

static bool is_wounded(const ens_call *call) {
    const Health *health = ens_get(call->world, call->entity, Health);
    return health->hp < health->max;
}

static void leech(ens_call *call) {
    ens_emit(call->world, Heal, .target = call->entity, .amount = ens_event(call, Hit)->amount * power(call) / 100);
    spend_charge(call);
}

static void prick_attacker(ens_call *call) {
    ens_emit(call->world, Damage, .target = ens_event(call, Hit)->attacker, .harm = BY_THORNS, .amount = power(call));
}

static void enrage(ens_call *call) {
    ens_prefab rage = ens_prefab_named(ens_world_rulebook(call->world), "rage");
    ens_emit(call->world, Gain, .unit = call->entity, .kind = rage);
    spend_charge(call);
}

static void notice_lost_aura(ens_call *call) { ens_emit(call->world, AuraLost, .effect = call->entity); }

void define_effects(ens_rulebook *book) {
    ens_reduce(book, Gain, gain);
    ens_watch(book, Charges, run_out, .field = "left", ENS_FALLS_TO(0));
    ens_reduce(book, Expire, expire, .role = "effect");
    ens_watch(book, Aura, notice_lost_aura, .on = ENS_REMOVED);

    /* The army fights better while its captain lives. */
    ens_define_prefab(book, ("banner"), (Aura, .aim = 2, .might = 3));
    ens_hook(book, Prowess, inspire, .bundle = "banner", .role = "army");

    /* Stops half of a hit, twice. Its low priority lets the attacker's effects count first. */
    ens_define_prefab(book, ("shield"), (Power, .amount = 50), (Charges, .left = 2));
    ens_hook(book, Hit, block, .bundle = "shield", .role = "target", .priority = -1);
    ens_after_hook(book, Hit, spend_charge, .bundle = "shield", .role = "target");

    /* Poisons whoever it hits. */
    ens_define_prefab(book, ("venom dagger"));
    ens_after_hook(book, Hit, poison_target, .bundle = "venom dagger", .role = "attacker");

    /* Heals its bearer by a share of the damage, twice. */
    ens_define_prefab(book, ("leech axe"), (Power, .amount = 40), (Charges, .left = 2));
    ens_after_hook(book, Hit, leech, .bundle = "leech axe", .role = "attacker", .when = is_wounded);

    /* Hurts whoever hits its wearer. */
    ens_define_prefab(book, ("thorn mail"), (Power, .amount = 4));
    ens_after_hook(book, Hit, prick_attacker, .bundle = "thorn mail", .role = "target");

    /* The first hit on its wearer brings on a rage: half as much damage again, for a while. */
    ens_define_prefab(book, ("bear charm"), (Charges, .left = 1));
    ens_after_hook(book, Hit, enrage, .bundle = "bear charm", .role = "target");
    ens_define_prefab(book, ("rage"), (Power, .amount = 50), (Duration, .ticks = 4));
    ens_hook(book, Hit, strike_in_rage, .bundle = "rage", .role = "attacker");
}
