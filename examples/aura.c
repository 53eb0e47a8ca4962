/* A tooltip that follows an aura. Its binding evaluates the real hooks, and so depends on whatever those read. */
#include <ensue/ensue.h>

#include <stdio.h>
#include <stdlib.h>

ENS_COMPONENT(Position, (int32_t, x));
ENS_COMPONENT(Banner, (int32_t, bonus), (int32_t, reach, 2));
ENS_EVENT(Strike, (ens_entity, attacker), (int32_t, damage));
ENS_EVENT(Walk, (ens_entity, who), (int32_t, to));

static void banner(ens_call *call) {
    const Banner *aura = ens_get(call->world, call->entity, Banner);
    Strike *strike = ens_event(call, Strike);
    int32_t from = ens_get(call->world, call->entity, Position)->x;
    int32_t to = ens_get(call->world, strike->attacker, Position)->x;
    if (abs(to - from) <= aura->reach) strike->damage += aura->bonus;
}

static void walk(ens_call *call) { ens_set(call->world, call->entity, Position, x, ens_event(call, Walk)->to); }

/* It names neither banners nor positions, and reruns only when the evaluation comes out differently. */
static void tooltip(const ens_view *view) {
    Strike strike = {.attacker = view->entity, .damage = 10};
    ens_evaluation report;
    ens_evaluate(view->world, Strike, &strike, &report);
    printf("  Strike: %d damage", strike.damage);
    for (const ens_contribution *step = report.contributions; step; step = step->next) {
        const Strike *before = step->before, *after = step->after;
        printf(" (%+d %s)", after->damage - before->damage, step->rule);
    }
    printf("\n");
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Position, Banner, Strike, Walk);
    ens_hook(book, Strike, banner, ENS_WITH(Banner, Position));
    ens_reduce(book, Walk, walk, .role = "who");
    ens_world *world = ens_create_world(book, NULL);
    ens_entity knight = ens_spawn(world, (Position));

    puts("the tooltip opens");
    ens_bind(world, tooltip, .entity = knight);

    puts("a herald arrives, far away");
    ens_entity herald = ens_spawn(world, (Position, .x = 9), (Banner, .bonus = 3));
    ens_flush(world); /* the host's writes count once they have committed */
    puts("the herald comes near");
    ens_emit(world, Walk, .who = herald, .to = 2);
    puts("the knight takes a step");
    ens_emit(world, Walk, .who = knight, .to = 1);
    puts("the banner is blessed");
    ens_set(world, herald, Banner, bonus, 5);
    ens_flush(world);
    puts("the herald falls");
    ens_destroy(world, herald);
    ens_flush(world);

    ens_destroy_world(world); /* the binding ends with it */
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
the tooltip opens
  Strike: 10 damage
a herald arrives, far away
the herald comes near
  Strike: 13 damage (+3 banner)
the knight takes a step
the banner is blessed
  Strike: 15 damage (+5 banner)
the herald falls
  Strike: 10 damage
*/
