/* Gear as attachments: rules tied to one entity at run time, with a holder that keeps their private state. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Health, (int32_t, hp, 20));
ENS_COMPONENT(Shield, (int32_t, absorbs, 3), (int32_t, charges, 2));
ENS_COMPONENT(Sword, (int32_t, bonus));
ENS_EVENT(Strike, (ens_entity, attacker), (ens_entity, target), (int32_t, amount));

/* In an attached rule, call->entity is the wearer and call->holder is the gear. */
static void sharpen(ens_call *call) {
    ens_event(call, Strike)->amount += ens_get(call->world, call->holder, Sword)->bonus;
}

static void absorb(ens_call *call) {
    Strike *strike = ens_event(call, Strike);
    int32_t absorbs = ens_get(call->world, call->holder, Shield)->absorbs;
    strike->amount = strike->amount > absorbs ? strike->amount - absorbs : 0;
}

/* A hook writes only the payload, since a tooltip may be running it. The charge is spent afterwards. */
static void wear_out(ens_call *call) {
    if (--ens_edit(call->world, call->holder, Shield)->charges > 0) return;
    printf("the shield breaks\n");
    ens_destroy(call->world, call->holder); /* which ends the attachment */
}

static void wound(ens_call *call) {
    int32_t amount = ens_event(call, Strike)->amount;
    Health *health = ens_edit(call->world, call->entity, Health);
    health->hp -= amount;
    printf("struck for %d, down to %d hp\n", amount, health->hp);
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Health, Shield, Sword, Strike);
    ens_reduce(book, Strike, wound, .role = "target");
    ens_hook(book, Strike, sharpen, .bundle = "sword", .role = "attacker");
    ens_hook(book, Strike, absorb, .bundle = "shield", .role = "target", .priority = -1);
    ens_after_hook(book, Strike, wear_out, .bundle = "shield", .role = "target");

    ens_world *world = ens_create_world(book, NULL);
    ens_entity orc = ens_spawn(world, (Health));
    ens_entity knight = ens_spawn(world, (Health));
    ens_attachment wielded = ens_attach(world, orc, "sword", ens_spawn(world, (Sword, .bonus = 2)));
    ens_attach(world, knight, "shield", ens_spawn(world, (Shield)));

    for (int i = 0; i < 3; i++) ens_emit(world, Strike, .attacker = orc, .target = knight, .amount = 4);

    printf("the orc drops the sword\n");
    ens_detach(world, wielded);
    ens_emit(world, Strike, .attacker = orc, .target = knight, .amount = 4);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
struck for 3, down to 17 hp
struck for 3, down to 14 hp
the shield breaks
struck for 6, down to 8 hp
the orc drops the sword
struck for 4, down to 4 hp
*/
