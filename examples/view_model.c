/* The top bar as a view model: cells, a computed value and bindings, with no world and no rulebook. */
#include <ensue/ensue.h>

#include <stdio.h>

typedef struct Shop {
    ens_cell gold, price;
    ens_cell can_buy; /* computed from those */
} Shop;

static void can_buy(const ens_view *view) {
    const Shop *shop = view->user;
    int32_t gold = ens_cell_get(view->hub, shop->gold, int32_t);
    ens_return(view, bool, gold >= ens_cell_get(view->hub, shop->price, int32_t));
}

static void gold_label(const ens_view *view) {
    const Shop *shop = view->user;
    printf("  gold: %d\n", ens_cell_get(view->hub, shop->gold, int32_t));
}

/* It reruns when the answer changes, and not whenever the gold does. */
static void buy_button(const ens_view *view) {
    const Shop *shop = view->user;
    printf("  Buy is %s\n", ens_cell_get(view->hub, shop->can_buy, bool) ? "lit" : "greyed out");
}

/* The batch keeps the bindings from seeing the new gold beside the old price. */
static void press_buy(ens_hub *hub, const Shop *shop) {
    puts("press Buy");
    if (!ens_cell_get(hub, shop->can_buy, bool)) return;
    ens_begin_batch(hub);
    ens_cell_add(hub, shop->gold, int32_t, -ens_cell_get(hub, shop->price, int32_t));
    ens_cell_add(hub, shop->price, int32_t, -10); /* a regular pays less */
    ens_end_batch(hub);
}

int main(void) {
    ens_hub *hub = ens_create_hub(NULL);
    Shop shop = {.gold = ens_create_cell(hub, int32_t, 100, ENS_NO_SCOPE),
                 .price = ens_create_cell(hub, int32_t, 53, ENS_NO_SCOPE)};
    shop.can_buy = ens_compute(hub, bool, can_buy, .user = &shop);

    puts("the bar opens");
    ens_bind(hub, gold_label, .user = &shop);
    ens_bind(hub, buy_button, .user = &shop);

    press_buy(hub, &shop); /* 47 gold would not meet the old price */
    press_buy(hub, &shop);
    press_buy(hub, &shop);

    puts("payday");
    ens_cell_set(hub, shop.gold, int32_t, 100);
    puts("the same again");
    ens_cell_set(hub, shop.gold, int32_t, 100);

    ens_destroy_hub(hub); /* and all that is in it */
    return 0;
}

/* Output:
the bar opens
  gold: 100
  Buy is lit
press Buy
  gold: 47
press Buy
  gold: 4
  Buy is greyed out
press Buy
payday
  gold: 100
  Buy is lit
the same again
*/
