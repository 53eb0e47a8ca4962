/* Choices: a spell stops halfway, to ask both players for a tribute. The rest of it waits in the world. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Player, (int32_t, gold, 5), (int32_t, life, 10));
ENS_EVENT(Curse, (ens_entity, caster));
ENS_EVENT(Tribute, (int32_t, gold), (int32_t, life));
ENS_EVENT(Reward, (ens_entity, caster));

static void cast(ens_call *call) {
    ens_edit(call->world, call->entity, Player)->gold -= 1;
    ens_emit(call->world, Reward, .caster = call->entity); /* it waits until every answer is in */
}

/* It has an aspect and no role, so it runs for each player. */
static void demand_tribute(ens_call *call) {
    Tribute options[] = {{.gold = 2}, {.life = 3}};
    ens_ask(call->world, Tribute, options, .count = 2, .player = call->entity, .cancellable = true);
}

/* A rule on an answer has the player as its entity. */
static void pay(ens_call *call) {
    Player *player = ens_edit(call->world, call->entity, Player);
    player->gold -= ens_event(call, Tribute)->gold;
    player->life -= ens_event(call, Tribute)->life;
}

static void reward(ens_call *call) { ens_edit(call->world, call->entity, Player)->life += 5; }

static void show(const ens_world *world, const char *step, ens_entity ann, ens_entity bob) {
    const Player *a = ens_get(world, ann, Player), *b = ens_get(world, bob, Player);
    printf("%-12s Ann %d gold, %d life; Bob %d gold, %d life; open choices: %u\n", step, a->gold, a->life, b->gold,
           b->life, (unsigned)ens_open_choices(world, NULL, 0));
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Player, Curse, Tribute, Reward);
    ens_reduce(book, Curse, cast, .role = "caster");
    ens_reduce(book, Curse, demand_tribute, ENS_WITH(Player));
    ens_reduce(book, Tribute, pay);
    ens_reduce(book, Reward, reward, .role = "caster");

    ens_world *world = ens_create_world(book, NULL);
    ens_entity ann = ens_spawn(world, (Player)), bob = ens_spawn(world, (Player));

    ens_emit(world, Curse, .caster = ann);
    show(world, "Ann casts:", ann, bob);
    ens_cancel_choice(world, ens_choice_of(world, ann));
    show(world, "and cancels:", ann, bob);

    ens_emit(world, Curse, .caster = ann);
    printf("Ann casts again, so Bob's own spell gets %s\n", ens_status_name(ens_emit(world, Curse, .caster = bob)));
    ens_choice choice = ens_choice_of(world, bob);
    for (uint32_t i = 0; i < choice.count; i++) {
        const Tribute *option = ens_option(world, choice, Tribute, i);
        printf("  option %u: pay %d gold and %d life\n", (unsigned)i, option->gold, option->life);
    }
    ens_answer(world, choice, 1); /* players answer in any order */
    show(world, "Bob answers:", ann, bob);
    printf("cancelling now gets %s\n", ens_status_name(ens_cancel_choice(world, ens_choice_of(world, ann))));
    ens_answer(world, ens_choice_of(world, ann), 0);
    show(world, "Ann answers:", ann, bob);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
Ann casts:   Ann 4 gold, 10 life; Bob 5 gold, 10 life; open choices: 2
and cancels: Ann 5 gold, 10 life; Bob 5 gold, 10 life; open choices: 0
Ann casts again, so Bob's own spell gets ENS_WAITING
  option 0: pay 2 gold and 0 life
  option 1: pay 0 gold and 3 life
Bob answers: Ann 4 gold, 10 life; Bob 5 gold, 7 life; open choices: 1
cancelling now gets ENS_REFUSED
Ann answers: Ann 2 gold, 15 life; Bob 5 gold, 7 life; open choices: 0
*/
