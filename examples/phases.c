/* Phases: deaths wait for every blow, so two duellists can kill each other, and the ending can call it a draw. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Duellist, (ens_entity, foe), (int32_t, hp, 3));
ENS_EVENT(Exchange);
ENS_EVENT(Stab, (ens_entity, attacker), (ens_entity, target));
ENS_EVENT(DuelOver, (bool, draw));

static void lunge(ens_call *call) {
    ens_emit(call->world, Stab, .attacker = call->entity, .target = ens_get(call->world, call->entity, Duellist)->foe);
}

static void must_be_alive(ens_call *call) {
    if (!ens_alive(call->world, ens_event(call, Stab)->attacker)) ens_refuse(call, "the attacker is dead");
}

static void wound(ens_call *call) { ens_edit(call->world, call->entity, Duellist)->hp -= 5; }
static void die(ens_call *call) { ens_destroy(call->world, call->entity); }

static void judge(ens_call *call) {
    uint32_t alive = ens_count(ens_select(call->world, ENS_WITH(Duellist)));
    ens_event(call, DuelOver)->draw = alive == 0;
    if (alive < 2) ens_end(call);
}

static void tell(const ens_world *world, const ens_action *action) {
    (void)world;
    for (const ens_beat *beat = action->beats; beat < action->beats + action->count; beat++) {
        const DuelOver *over = ens_beat_event(beat, DuelOver);
        if (over) printf("  %s\n", over->draw ? "a draw" : "the quicker one wins");
        if (ens_beat_event(beat, Stab) && beat->outcome == ENS_OK) printf("  a stab lands\n");
    }
}

/* `deaths` is a phase, or NULL for at once. */
static void duel(const char *deaths) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Duellist, Exchange, Stab, DuelOver);
    ens_define_phase(book, "blows", Stab);
    ens_define_phase(book, "aftermath");
    ens_reduce(book, Exchange, lunge, ENS_WITH(Duellist));
    ens_guard(book, Stab, must_be_alive);
    ens_reduce(book, Stab, wound, .role = "target");
    ens_watch(book, Duellist, die, .field = "hp", ENS_FALLS_TO(0), .phase = deaths);
    ens_ending(book, DuelOver, judge, .phase = "aftermath");

    ens_world *world = ens_create_world(book, &(ens_world_desc){.on_commit = tell});
    ens_entity first = ens_spawn(world, (Duellist));
    ens_entity second = ens_spawn(world, (Duellist, .foe = first));
    ens_set(world, first, Duellist, foe, second);
    ens_emit(world, Exchange);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
}

int main(void) {
    printf("deaths at once:\n");
    duel(NULL);
    printf("deaths in a later phase:\n");
    duel("aftermath");
    return 0;
}

/* Output:
deaths at once:
  a stab lands
  the quicker one wins
deaths in a later phase:
  a stab lands
  a stab lands
  a draw
*/
