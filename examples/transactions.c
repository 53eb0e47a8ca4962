/* Transactions and checks: a purchase happens whole or not at all, and a check clamps or rejects a value. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Purse, (int32_t, gold));
ENS_COMPONENT(Quiver, (int32_t, arrows), (int32_t, capacity, 12));

static void no_debt(ens_call *call) {
    int32_t gold = ens_after(call, Purse)->gold;
    if (gold < 0) ens_refuse(call, "%d gold short", -gold);
}

static void clamp_arrows(ens_call *call) {
    Quiver *quiver = ens_proposed(call, Quiver);
    if (quiver->arrows > quiver->capacity) quiver->arrows = quiver->capacity;
}

static ens_status buy_arrows(ens_world *world, ens_entity buyer, int32_t count) {
    ens_begin(world);
    ens_edit(world, buyer, Quiver)->arrows += count;
    ens_edit(world, buyer, Purse)->gold -= 2 * count;
    return ens_commit(world);
}

static void show(const ens_world *world, const char *step, ens_entity buyer) {
    printf("%s: %d arrows, %d gold\n", step, ens_get(world, buyer, Quiver)->arrows, ens_get(world, buyer, Purse)->gold);
}

/* By default, errors go to stderr. */
static void print_error(const ens_error *error, void *user) {
    (void)user;
    printf("%s: %s\n", ens_status_name(error->status), error->message);
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {.log = print_error}});
    ens_define(book, Purse, Quiver);
    ens_check(book, Purse, no_debt);
    ens_check(book, Quiver, clamp_arrows);

    ens_world *world = ens_create_world(book, NULL);
    ens_entity archer = ens_spawn(world, (Purse, .gold = 30), (Quiver));

    buy_arrows(world, archer, 10);
    show(world, "bought 10", archer);

    if (buy_arrows(world, archer, 8) == ENS_ERROR_REJECTED) show(world, "no sale", archer);

    /* Transactions nest, so the outer one can take back a purchase that went through. */
    ens_begin(world);
    buy_arrows(world, archer, 5);
    show(world, "bought 5, clamped", archer);
    ens_abort(world);
    show(world, "thought better of it", archer);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
bought 10: 10 arrows, 10 gold
ENS_ERROR_REJECTED: rule no_debt: Purse of entity 1:1 was rejected: 6 gold short
no sale: 10 arrows, 10 gold
bought 5, clamped: 12 arrows, 0 gold
thought better of it: 10 arrows, 10 gold
*/
