/* Saves outlive the game that wrote them: a later version renames one field, drops another, and migrates a type. */
#include <ensue/ensue.h>

#include <stdio.h>

/* The game as it first shipped. */
ENS_COMPONENT(Stats, (int16_t, life), (int32_t, luck));
ENS_COMPONENT(Coins, (int32_t, copper));

/* The game today. It keeps Coins only to read old saves. */
ENS_COMPONENT(Health, (int32_t, armor, 2), (int32_t, hp));
ENS_COMPONENT(Purse, (int32_t, silver), (int32_t, copper));

static void change_coins(ens_world *world, void *user) {
    (void)user;
    for (ens_query q = ens_select(world, ENS_WITH(Coins)); ens_next(&q);) {
        int32_t copper = ens_get(world, q.entity, Coins)->copper;
        ens_add(world, q.entity, Purse, .silver = copper / 100, .copper = copper % 100);
        ens_remove(world, q.entity, Coins);
    }
}

static void print_error(const ens_error *error, void *user) {
    (void)user;
    puts(error->message);
}

/* ens_save_file and ens_load_file do the same with a path. */
static void save_old_game(ens_buffer *save) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Stats, Coins);
    ens_world *world = ens_create_world(book, NULL);
    ens_spawn(world, (Stats, .life = 30, .luck = 7), (Coins, .copper = 1234));
    ens_save(world, save);
    ens_destroy_world(world);
    ens_destroy_rulebook(book);
}

static void load_in_new_game(const ens_buffer *save, bool drops_luck) {
    ens_rulebook *book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {.log = print_error}});
    ens_define(book, Purse, Health, Coins);
    ens_rename(book, 1, "Stats", "Health");
    ens_rename(book, 1, "Health.life", "Health.hp"); /* it is wider now, which needs no declaring */
    if (drops_luck) ens_drop(book, 1, "Health.luck");
    ens_migrate(book, 2, change_coins, NULL);

    ens_world *world = ens_create_world(book, NULL);
    if (ens_load(world, save->bytes, save->size, NULL) == ENS_OK) {
        ens_entity hero = ens_first(ens_select(world, ENS_WITH(Health)));
        char text[80];
        puts(ens_format_value(world, ENS_TYPE(Health), ens_get(world, hero, Health), text, sizeof text));
        puts(ens_format_value(world, ENS_TYPE(Purse), ens_get(world, hero, Purse), text, sizeof text));
    }
    ens_destroy_world(world);
    ens_destroy_rulebook(book);
}

int main(void) {
    ens_buffer save = {0};
    save_old_game(&save);
    load_in_new_game(&save, false); /* nothing is lost without a word */
    load_in_new_game(&save, true);

    save.bytes[save.size / 2] ^= 1;
    load_in_new_game(&save, true);
    ens_free_buffer(&save);
    return 0;
}

/* Output:
cannot load the save: Stats.luck has no place in the rulebook: declare a rename, or ens_drop(book, 2, "Health.luck")
Health{armor = 2, hp = 30}
Purse{silver = 12, copper = 34}
cannot load the save: it is damaged: its checksum is wrong
*/
