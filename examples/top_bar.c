/* A button sends an event, a reducer pays, and the gold label follows. No code tells the label to refresh. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_SINGLETON(Player, (int32_t, gold, 100), (int32_t, potions));
ENS_EVENT(BuyPotion, (int32_t, price));
ENS_EVENT(Drink);

/* The rules, which know nothing of the screen. */

static void pay(ens_call *call) {
    Player *player = ens_edit(call->world, ENS_WORLD, Player);
    player->gold -= ens_event(call, BuyPotion)->price;
    player->potions++;
}

static void drink(ens_call *call) { ens_edit(call->world, ENS_WORLD, Player)->potions--; }

/* The top bar. A binding runs again when a field that it got through ens_read has changed. */

static void gold_label(const ens_view *view) { printf("  gold: %d\n", ens_read(view->world, ENS_WORLD, Player, gold)); }

static void potion_label(const ens_view *view) {
    printf("  potions: %d\n", ens_read(view->world, ENS_WORLD, Player, potions));
}

/* A listener is for what happened, where a binding is for how things stand. */
static void ring_till(const ens_view *view) { printf("  the till rings up %d\n", ens_heard(view, BuyPotion)->price); }

static ens_scope open_top_bar(const ens_world *world) {
    ens_scope bar = ens_create_scope(world, ENS_NO_SCOPE);
    ens_bind(world, gold_label, .scope = bar);
    ens_bind(world, potion_label, .scope = bar);
    ens_listen(world, BuyPotion, ring_till, .scope = bar);
    return bar;
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Player, BuyPotion, Drink);
    ens_reduce(book, BuyPotion, pay);
    ens_reduce(book, Drink, drink);
    ens_world *world = ens_create_world(book, &(ens_world_desc){.history_actions = 10});

    puts("the bar opens");
    ens_scope bar = open_top_bar(world);

    puts("press Buy");
    ens_emit(world, BuyPotion, .price = 30);
    puts("press Drink");
    ens_emit(world, Drink); /* the same component, but not the gold */
    puts("press Buy");
    ens_emit(world, BuyPotion, .price = 45);
    puts("press Undo");
    ens_undo(world); /* the labels follow, and the till is silent */

    puts("the bar closes, and Buy is pressed");
    ens_dispose(world, bar);
    ens_emit(world, BuyPotion, .price = 30);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
the bar opens
  gold: 100
  potions: 0
press Buy
  the till rings up 30
  gold: 70
  potions: 1
press Drink
  potions: 0
press Buy
  the till rings up 45
  gold: 25
  potions: 1
press Undo
  gold: 70
  potions: 0
the bar closes, and Buy is pressed
*/
