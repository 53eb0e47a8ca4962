/* A pure system returns a changeset, so every entity sees the same world: fire spreads one tree a tick. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Tree, (ens_entity, upwind), (int32_t, wood, 2));
ENS_TAG(Burning);

/* If this wrote at once, each tree would find its neighbour alight, and the whole row would catch in one tick. */
static void burn(ens_call *call) {
    const ens_world *world = call->world;
    const Tree *tree = ens_get(world, call->entity, Tree);
    if (ens_has(world, call->entity, Burning)) {
        ens_changes_set(call->changes, call->entity, Tree, wood, tree->wood - 1);
        if (tree->wood == 1) ens_changes_remove(call->changes, call->entity, Burning);
    } else if (tree->wood > 0 && ens_has(world, tree->upwind, Burning)) {
        ens_changes_add(call->changes, call->entity, Burning);
    }
}

static void draw(const ens_world *world) {
    printf("tick %d:", (int)ens_now(world));
    for (ens_query q = ens_select(world, ENS_WITH(Tree)); ens_next(&q);) {
        const char *unlit = ens_get(world, q.entity, Tree)->wood > 0 ? "tree" : "ash";
        printf(" %s", ens_has(world, q.entity, Burning) ? "FIRE" : unlit);
    }
    printf("\n");
}

/* A changeset is a value, so the host can build one too, and look before it applies it. */
static void rain(ens_world *world) {
    ens_changes *changes = ens_create_changes(world);
    for (ens_query q = ens_select(world, ENS_WITH(Burning)); ens_next(&q);) {
        ens_changes_remove(changes, q.entity, Burning);
    }
    const ens_change *list = ens_changes_list(changes);
    for (uint32_t i = 0; i < ens_changes_count(changes); i++) printf("rain will remove a %s\n", list[i].type.name);
    ens_apply(world, changes);
    ens_destroy_changes(changes);
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Tree, Burning);
    ens_system(book, burn, ENS_WITH(Tree), .pure = true);

    ens_world *world = ens_create_world(book, NULL);
    ens_entity last = ens_spawn(world, (Tree), (Burning));
    for (int i = 0; i < 5; i++) last = ens_spawn(world, (Tree, .upwind = last));

    for (int i = 0; i < 3; i++) {
        ens_advance(world, 1);
        draw(world);
    }
    rain(world);
    ens_advance(world, 1);
    draw(world);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
tick 1: FIRE FIRE tree tree tree tree
tick 2: ash FIRE FIRE tree tree tree
tick 3: ash ash FIRE FIRE tree tree
rain will remove a Burning
rain will remove a Burning
tick 4: ash ash tree tree tree tree
*/
