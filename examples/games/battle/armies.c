/* Who fights, how the armies muster, and when the battle is over. */
#include "battle.h"

#include <stdio.h>

enum { CALLINGS = 4, NAMES = 8 };

typedef struct Roster {
    const char *army;
    const char *names[NAMES];
} Roster;

static const Roster red = {"Red", {"Rowan", "Rhea", "Rurik", "Runa", "Ralf", "Rosa", "Roderic", "Rikka"}};
static const Roster blue = {"Blue", {"Brom", "Bryn", "Bjorn", "Bela", "Basil", "Brigid", "Boris", "Blythe"}};

static ens_text name_at(const ens_world *world, const Roster *roster, int32_t place) {
    if (place < NAMES) return ens_make_text(world, roster->names[place]);
    char numbered[32];
    (void)snprintf(numbered, sizeof numbered, "%s-%d", roster->names[place % NAMES], place / NAMES + 1);
    return ens_make_text(world, numbered);
}

/* A captain leads, and the dice choose the rest. */
static ens_prefab calling_at(ens_world *world, int32_t place) {
    static const char *const callings[CALLINGS] = {"knight", "rogue", "berserker", "golem"};
    const char *calling = place == 0 ? "captain" : callings[ens_roll(world, "muster", CALLINGS)];
    return ens_prefab_named(ens_world_rulebook(world), calling);
}

static ens_entity raise_army(ens_world *world, const Roster *roster, int32_t units) {
    ens_entity army = ens_spawn(world, (Name, .text = ens_make_text(world, roster->army)));
    for (int32_t place = 0; place < units; place++) {
        ens_emit(world, Enlist, .army = army, .calling = calling_at(world, place),
                 .name = name_at(world, roster, place));
    }
    return army;
}

static void muster(ens_call *call) {
    int32_t units = ens_event(call, Muster)->units;
    ens_entity red_army = raise_army(call->world, &red, units);
    ens_entity blue_army = raise_army(call->world, &blue, units);
    ens_add(call->world, red_army, Army, .enemy = blue_army);
    ens_add(call->world, blue_army, Army, .enemy = red_army);
}

static void enlist(ens_call *call) {
    ens_world *world = call->world;
    Enlist *recruit = ens_event(call, Enlist);
    recruit->unit = ens_spawn_from(world, recruit->calling, (Name, .text = recruit->name));
    ens_set_parent(world, recruit->unit, recruit->army, ENS_NONE);

    ens_list list = ens_get(world, recruit->unit, Kit)->gear;
    const ens_prefab *gear = ens_list_items(world, ens_prefab, list);
    for (size_t i = 0; i < ens_list_count(world, list); i++)
        ens_emit(world, Gain, .unit = recruit->unit, .kind = gear[i]);
}

/* It always comes to this: every hit wounds, and healing has only so many charges. */
static void end_if_wiped_out(ens_call *call) {
    if (ens_child_count(call->world, call->entity) > 0) return;
    ens_entity enemy = ens_get(call->world, call->entity, Army)->enemy;
    if (ens_child_count(call->world, enemy) > 0) ens_event(call, BattleOver)->winner = enemy;
    ens_end(call);
}

/* `second` may be NULL. */
static ens_list kit(ens_rulebook *book, const char *first, const char *second) {
    ens_prefab gear[] = {ens_prefab_named(book, first), second ? ens_prefab_named(book, second) : (ens_prefab){0}};
    return ens_constant_list(book, ens_prefab, gear, second ? 2 : 1);
}

void define_armies(ens_rulebook *book) {
    ens_define_prefab(book, ("captain"), (Health, .hp = 50, .max = 50), (Skills, .aim = 2, .might = 11),
                      (Kit, .gear = kit(book, "banner", NULL)));
    ens_define_prefab(book, ("knight"), (Health, .hp = 50, .max = 50), (Skills, .aim = 2, .might = 12),
                      (Kit, .gear = kit(book, "shield", NULL)));
    ens_define_prefab(book, ("rogue"), (Health, .hp = 40, .max = 40),
                      (Skills, .aim = 4, .might = 9, .critical_percent = 35),
                      (Kit, .gear = kit(book, "venom dagger", NULL)));
    ens_define_prefab(book, ("berserker"), (Health, .hp = 45, .max = 45), (Skills, .might = 13),
                      (Kit, .gear = kit(book, "leech axe", "bear charm")));
    ens_define_prefab(book, ("golem"), (Health, .hp = 60, .max = 60), (Skills, .might = 10), (Immune),
                      (Kit, .gear = kit(book, "thorn mail", NULL)));

    ens_reduce(book, Muster, muster);
    ens_reduce(book, Enlist, enlist);
    ens_ending(book, BattleOver, end_if_wiped_out, ENS_WITH(Army), .phase = "deaths");
}
