/* A first game: poison stings every six ticks, a shield halves the damage, and whoever falls to zero dies. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Health, (int32_t, hp, 10), (int32_t, max, 10)); /* the struct, its fields and their defaults, once */
ENS_COMPONENT(Poison, (int32_t, loss, 4));
ENS_TAG(Immune);
ENS_TAG(Shielded);
ENS_EVENT(Damage, (ens_entity, target), (int32_t, amount));

static void halve(ens_call *call) { ens_event(call, Damage)->amount /= 2; }

static void wound(ens_call *call) {
    ens_edit(call->world, call->entity, Health)->hp -= ens_event(call, Damage)->amount; /* a plain C write */
}

static void sting(ens_call *call) {
    int32_t loss = ens_get(call->world, call->entity, Poison)->loss;
    ens_emit(call->world, Damage, .target = call->entity, .amount = loss);
}

static void die(ens_call *call) { ens_destroy(call->world, call->entity); }

static void show(const ens_world *world, const char *name, ens_entity entity) {
    if (ens_alive(world, entity)) {
        printf("  %s has %d hp\n", name, ens_get(world, entity, Health)->hp);
    } else {
        printf("  %s is dead\n", name);
    }
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Health, Poison, Immune, Shielded, Damage);
    ens_hook(book, Damage, halve, .role = "target", ENS_WITH(Shielded));
    ens_reduce(book, Damage, wound, .role = "target", ENS_WITH(Health));
    ens_every(book, 6, sting, ENS_WITH(Health, Poison), ENS_WITHOUT(Immune));
    ens_watch(book, Health, die, .field = "hp", ENS_FALLS_TO(0));

    ens_world *world = ens_create_world(book, NULL);
    ens_entity goblin = ens_spawn(world, (Health, .hp = 6), (Poison));
    ens_entity knight = ens_spawn(world, (Health), (Poison), (Shielded));
    ens_entity golem = ens_spawn(world, (Health), (Poison), (Immune));

    while (ens_alive(world, goblin) && ens_advance(world, 6).status == ENS_OK) {
        printf("tick %d\n", (int)ens_now(world));
        show(world, "the goblin", goblin);
        show(world, "the knight", knight);
        show(world, "the golem", golem);
    }

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
tick 6
  the goblin has 2 hp
  the knight has 8 hp
  the golem has 10 hp
tick 12
  the goblin is dead
  the knight has 6 hp
  the golem has 10 hp
*/
