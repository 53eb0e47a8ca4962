/* Undo, redo, marks and previews. The rules know nothing of them, and the dice go back with everything else. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Health, (int32_t, hp, 20));
ENS_EVENT(Strike, (ens_entity, target), (int32_t, dice));

static void wound(ens_call *call) {
    Health *health = ens_edit(call->world, call->entity, Health);
    for (int32_t i = 0; i < ens_event(call, Strike)->dice; i++) health->hp -= 1 + ens_roll(call->world, NULL, 6);
}

static void die(ens_call *call) { ens_destroy(call->world, call->entity); }

static void show(const ens_world *world, const char *step, ens_entity orc) {
    if (ens_alive(world, orc)) {
        printf("%-14s the orc has %d hp\n", step, ens_get(world, orc, Health)->hp);
    } else {
        printf("%-14s the orc is dead\n", step);
    }
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Health, Strike);
    ens_reduce(book, Strike, wound, .role = "target");
    ens_watch(book, Health, die, .field = "hp", ENS_FALLS_TO(0));

    ens_world *world = ens_create_world(book, &(ens_world_desc){.seed = 1});
    ens_entity orc = ens_spawn(world, (Health));
    ens_moment start = ens_mark(world); /* the history starts here */
    uint64_t hash = ens_hash(world);

    ens_emit(world, Strike, .target = orc, .dice = 2);
    show(world, "a jab:", orc);
    ens_emit(world, Strike, .target = orc, .dice = 20);
    show(world, "a great blow:", orc);
    ens_undo(world);
    show(world, "undo:", orc); /* under the same handle */
    ens_redo(world);
    show(world, "redo:", orc);

    ens_rewind(world, start);
    show(world, "rewind:", orc);
    printf("the hash is %s, and %u actions can be redone\n", ens_hash(world) == hash ? "as it was" : "different",
           (unsigned)ens_read_history(world).redoable);

    /* With other dice, a preview gives away nothing of the real roll. */
    ens_begin_preview(world);
    ens_reseed(world, 99);
    ens_emit(world, Strike, .target = orc, .dice = 2);
    show(world, ens_rolled(world) ? "a jab, maybe:" : "a jab, surely:", orc);
    ens_end_preview(world);

    ens_emit(world, Strike, .target = orc, .dice = 2);
    show(world, "the same jab:", orc);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
a jab:         the orc has 17 hp
a great blow:  the orc is dead
undo:          the orc has 17 hp
redo:          the orc is dead
rewind:        the orc has 20 hp
the hash is as it was, and 2 actions can be redone
a jab, maybe:  the orc has 18 hp
the same jab:  the orc has 17 hp
*/
