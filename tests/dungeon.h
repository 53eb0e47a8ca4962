/* A small game that has every kind of state, in three editions. It needs no test framework.
 *
 * The files in samples/ were made by its first edition, so that one must keep its types and rules. Its numbers are
 * unsigned, because the fuzzers give it any values at all. */
#ifndef ENSUE_TESTS_DUNGEON_H
#define ENSUE_TESTS_DUNGEON_H

#include <ensue/ensue.h>

#include <string.h>

typedef enum Edition {
    FIRST_EDITION,
    SECOND_EDITION, /* reorders, renames, drops, widens and narrows */
    THIRD_EDITION,  /* also has a migration */
    EDITIONS
} Edition;

ENS_ENUM(Mood, CALM, ANGRY, AFRAID);

ENS_COMPONENT(Health, (uint32_t, hp, 10), (Mood, mood));
ENS_COMPONENT(Place, (float, x), (float, y));
ENS_COMPONENT(Hunter, (ens_entity, prey));
ENS_COMPONENT(Pet, (ens_entity, master));
ENS_COMPONENT(Purse, (uint32_t, coins));
ENS_COMPONENT(Map, ENS_ARRAY(uint8_t, tiles, 300), (ens_text, title));
ENS_COMPONENT(Numbers, (bool, flag), (int8_t, i8), (int16_t, i16), (int32_t, i32), (int64_t, i64), (uint8_t, u8),
              (uint16_t, u16), (uint32_t, u32), (uint64_t, u64), (float, single), (double, wide));
ENS_COMPONENT(Diary, (ens_text, name), (ens_prefab, kin), (ens_timer, fuse), (ens_attachment, charm),
              ENS_LIST(ens_text, words), ENS_LIST(Mood, moods), ENS_LIST(double, weights),
              ENS_ARRAY(ens_text, pair, 2));
ENS_TAG(Poisoned);
ENS_SINGLETON(Score, (uint32_t, deaths), (uint32_t, wounds), (uint32_t, rounds), (uint32_t, days));

ENS_EVENT(Hit, (ens_entity, target), (uint32_t, amount), (ens_text, cry));
ENS_EVENT(Raid, (ens_entity, player), (ens_entity, victim));
ENS_EVENT(Loot, (uint32_t, coins), (ens_text, label));
ENS_EVENT(Bell);
ENS_EVENT(Doom);

/* The first entities of a furnished dungeon. */
#define IN_SLOT(slot) ((ens_entity){ENS_WORLD.id + (slot)})
#define HERO          IN_SLOT(1)
#define CELLAR        IN_SLOT(2)
#define HOUND         IN_SLOT(3)
#define ORC           IN_SLOT(4)

static inline Score *edit_score(ens_call *call) { return ens_edit(call->world, ENS_WORLD, Score); }

static inline void spare_the_dead(ens_call *call) {
    if (!ens_has(call->world, ens_event(call, Hit)->target, Health)) ens_refuse(call, "nobody is there");
}

static inline void soften(ens_call *call) {
    if (ens_event(call, Hit)->amount == 1) ens_cancel(call);
    ens_event(call, Hit)->amount /= 2;
}

static inline void hurt(ens_call *call) {
    Health *health = ens_edit(call->world, call->entity, Health);
    uint32_t amount = ens_event(call, Hit)->amount;
    health->hp -= amount < health->hp ? amount : health->hp;
}

static inline void rage(ens_call *call) { ens_set(call->world, call->entity, Health, mood, ANGRY); }
static inline void die(ens_call *call) { ens_destroy(call->world, call->entity); }
static inline void count_death(ens_call *call) { edit_score(call)->deaths += 1 + ens_before(call, Health)->hp / 1000; }
static inline void count_wound(ens_call *call) { edit_score(call)->wounds++; }
static inline void count_round(ens_call *call) { edit_score(call)->rounds++; }
static inline void count_day(ens_call *call) { edit_score(call)->days++; }
static inline void sicken(ens_call *call) { ens_emit(call->world, Hit, .target = call->entity, .amount = 2); }
static inline void drift(ens_call *call) { ens_edit(call->world, call->entity, Place)->x += 0.5F; }

static inline void cap_health(ens_call *call) {
    if (ens_after(call, Health)->hp > 100) ens_refuse(call, "too healthy");
}

static inline void curse_wealth(ens_call *call) {
    if (ens_after(call, Purse)->coins == 666) ens_fail(call->world, "the coins are cursed");
}

static inline void offer_loot(ens_call *call, ens_entity player) {
    ens_world *world = call->world;
    Loot options[] = {{1, ens_make_text(world, "copper")}, {(uint32_t)ens_roll(world, "luck", 50), {0}}};
    if (!ens_choice_of(world, player).ticket)
        ens_ask(world, Loot, options, .count = 2, .player = player, .cancellable = true);
}

/* It leaves events, a ghost and unseen changes waiting behind its choices. */
static inline void raid(ens_call *call) {
    ens_world *world = call->world;
    ens_entity player = call->entity;
    ens_destroy(world, ens_event(call, Raid)->victim);
    if (!ens_alive(world, player)) return;
    ens_edit(world, player, Health)->hp--;
    ens_remove(world, player, Poisoned);
    ens_spawn_from(world, ens_prefab_named(ens_world_rulebook(world), "coin"));
    ens_emit(world, Hit, .target = player, .amount = 4, .cry = ens_make_text(world, "ouch"));
    ens_emit_next(world, Loot, .coins = 7);
    offer_loot(call, player);
    offer_loot(call, ENS_WORLD);
}

static inline void ring(ens_call *call) { offer_loot(call, ENS_WORLD); }

static inline void pocket(ens_call *call) {
    ens_edit(call->world, call->entity, Purse)->coins += ens_event(call, Loot)->coins;
}

static inline void end_when_all_are_dead(ens_call *call) {
    if (ens_get(call->world, ENS_WORLD, Score)->deaths && !ens_count(ens_select(call->world, ENS_WITH(Health))))
        ens_end(call);
}

static inline void double_the_coins(ens_world *world, void *user) {
    (void)user;
    for (ens_query q = ens_select(world, ENS_WITH(Purse)); ens_next(&q);) ens_edit(world, q.entity, Purse)->coins *= 2;
    ens_destroy(world, HOUND);
    ens_spawn(world, (Health), (Poisoned));
}

/* Gear is described at run time, since its layout differs between editions. */
static inline void define_gear(ens_rulebook *book, bool is_first) {
    static const char *const old_metals[] = {"TIN", "IRON", "GOLD"}, *const metals[] = {"GOLD", "STEEL"};
    static const ens_enum_desc old_metal = {"Metal", old_metals, 3}, metal = {"Metal", metals, 2};
    const ens_field_desc old_fields[] = {
        {"weight", ENS_FIELD_INT16, .initial = &(int16_t){-3}},
        {"worth", ENS_FIELD_DOUBLE, .initial = &(double){12}},
        {"metal", ENS_FIELD_ENUM, .enumeration = &old_metal, .initial = &(int32_t){1}},
        {"runes", ENS_FIELD_UINT8, .count = 4},
        {"dents", ENS_FIELD_LIST, .item_kind = ENS_FIELD_INT32},
        {"rust", ENS_FIELD_BOOL, .initial = &(bool){true}},
    };
    const ens_field_desc fields[] = {
        {"dents", ENS_FIELD_LIST, .item_kind = ENS_FIELD_FLOAT},
        {"runes", ENS_FIELD_INT64, .count = 2},
        {"metal", ENS_FIELD_ENUM, .enumeration = &metal},
        {"price", ENS_FIELD_UINT16, .count = 0},
        {"weight", ENS_FIELD_DOUBLE, .count = 0},
        {"shine", ENS_FIELD_UINT8, .initial = &(uint8_t){9}},
    };
    ens_define_type(book, &(ens_type_desc){is_first ? "Gear" : "Kit", ENS_TYPE_COMPONENT,
                                           is_first ? old_fields : fields, .field_count = 6});
}

static inline void declare_upgrades(ens_rulebook *book, Edition edition) {
    if (edition == FIRST_EDITION) return;
    ens_rename(book, 1, "Gear", "Kit");
    ens_rename(book, 1, "Kit.worth", "Kit.price");
    ens_rename(book, 1, "Metal.IRON", "Metal.STEEL");
    ens_rename(book, 1, "rule sicken", "rule fester");
    ens_drop(book, 1, "Kit.rust");
    ens_drop(book, 1, "Metal.TIN");
    ens_drop(book, 1, "bundle banner");
    if (edition == THIRD_EDITION) ens_migrate(book, 2, double_the_coins, NULL);
}

static inline void define_dungeon(ens_rulebook *book, Edition edition) {
    bool is_first = edition == FIRST_EDITION;
    if (!is_first) define_gear(book, is_first);
    ens_define(book, Health, Place, Hunter, Pet, Purse, Map, Numbers, Diary, Poisoned, Score);
    ens_define(book, Hit, Raid, Loot, Bell, Doom);
    if (is_first) define_gear(book, is_first);
    ens_index(book, Health, "mood");
    ens_index(book, Diary, "name");
    ens_link(book, Hunter, "prey", ENS_LINK_CLEAR);
    ens_link(book, Pet, "master", ENS_LINK_DESTROY);
    ens_scan(book, Purse);
    ens_define_dice(book, "luck");
    ens_define_phase(book, "strike", Hit);
    ens_define_phase(book, "count");
    ens_define_prefab(book, ("coin"), (Place, .y = 1));
    ens_define_prefab(book, ("orc", .children = "coin, coin"), (Health, .hp = 6), (Place));

    ens_guard(book, Hit, spare_the_dead);
    ens_hook(book, Hit, soften, .role = "target", .bundle = "shield");
    ens_reduce(book, Hit, hurt, .role = "target", ENS_WITH(Health));
    ens_after_hook(book, Hit, rage, .bundle = "temper", ENS_WITH(Health));
    if (is_first) ens_after_hook(book, Doom, count_day, .name = "wave", .bundle = "banner");
    ens_reduce(book, Raid, raid, .role = "player", ENS_WITH(Health));
    ens_reduce(book, Loot, pocket, ENS_WITH(Purse));
    ens_reduce(book, Bell, ring);
    ens_check(book, Health, cap_health);
    ens_watch(book, Purse, curse_wealth);
    ens_watch(book, Health, die, .field = "hp", ENS_FALLS_TO(0));
    ens_watch(book, Health, count_death, .on = ENS_REMOVED, .phase = "count");
    ens_watch(book, Health, count_wound, .field = "hp", .phase = "count");
    ens_watch(book, Health, count_wound, .name = "mourn", .on = ENS_REMOVED, .bundle = "temper", .phase = "count");
    ens_watch_aspect(book, count_round, .name = "notice_poison", ENS_WITH(Poisoned, Health), .phase = "count");
    ens_every(book, 3, sicken, .name = is_first ? "sicken" : "fester", ENS_WITH(Poisoned));
    ens_every(book, 5, count_day);
    ens_system(book, drift, ENS_WITH(Place, Health), .period = 2);
    ens_system(book, count_round, .manual = true);
    ens_ending(book, Doom, end_when_all_are_dead, .phase = "count");
    declare_upgrades(book, edition);
}

static inline void write_diary(ens_world *world, ens_prefab kin) {
    const ens_text name = ens_make_text(world, "Zo\xC3\xAB"), words[] = {name, {0}, ens_make_text(world, "rope")};
    const Mood moods[] = {AFRAID, CALM};
    const double weights[] = {0.25, -8};
    ens_timer fuse = ens_schedule(world, (Hit, .target = HERO, .amount = 6, .cry = name), .owner = HERO, .period = 4);
    ens_attachment charm = ens_attach(world, HERO, "shield", HOUND);
    ens_add(world, HERO, Diary, .name = name, .kin = kin, .fuse = fuse, .charm = charm,
            .words = ens_make_list(world, ens_text, words, 3), .moods = ens_make_list(world, Mood, moods, 2),
            .weights = ens_make_list(world, double, weights, 2));
    ens_set(world, HERO, Diary, pair[1], words[2]);
}

static inline void add_old_gear(ens_world *world, ens_type gear) {
    const int32_t dents[] = {3, -4};
    ens_list list = ens_make_list(world, int32_t, dents, 2);
    ens_add_raw(world, HERO, &(ens_value){.type = gear});
    ens_set_raw(world, HERO, gear, ens_describe(ens_world_rulebook(world), gear)->fields[4].offset, sizeof list, &list);
    ens_attach(world, CELLAR, "banner", ENS_NONE);
}

/* Fills a new world. The bell rings at tick 4, and opens a choice in the middle of that tick. */
static inline ens_status furnish(ens_world *world) {
    const ens_rulebook *book = ens_world_rulebook(world);
    ens_prefab orc = ens_prefab_named(book, "orc");
    ens_type old_gear = ens_type_named(book, "Gear");
    ens_spawn(world, (Health, .hp = 40), (Place, .x = 1.5F), (Purse, .coins = 5), (Poisoned), (Hunter, .prey = ORC));
    ens_spawn(world, (Map, .title = ens_make_text(world, "cellar")));
    ens_spawn(world, (Health), (Pet, .master = HERO));
    ens_spawn_from(world, orc, (Poisoned));
    ens_destroy(world, ens_spawn_from(world, orc));
    ens_set(world, CELLAR, Map, tiles[299], 7);
    ens_set_parent(world, HERO, CELLAR, ENS_NONE);
    ens_set_parent(world, HOUND, CELLAR, HERO);
    ens_set_parent(world, ORC, CELLAR, ENS_NONE);
    ens_add(world, HERO, Numbers, .flag = true, .i8 = -8, .i16 = -16, .i32 = -32, .i64 = INT64_MIN, .u8 = 8, .u16 = 16,
            .u32 = 32, .u64 = UINT64_MAX, .single = 0.5F, .wide = -1e100);
    ens_schedule(world, (Bell), .after = 4);
    write_diary(world, orc);
    ens_attach(world, ORC, "temper", HERO);
    ens_attach(world, HERO, "temper", ENS_NONE);
    if (old_gear.key) add_old_gear(world, old_gear);
    return ens_flush(world);
}

static inline void answer_all(ens_world *world) {
    ens_choice choice;
    for (int i = 0; i < 4 && ens_open_choices(world, &choice, 1); i++) ens_answer(world, choice, choice.count - 1);
}

/* A game in scenes, which between them do all that a host can. It needs a history. */
enum { RAID_SCENE = 2, SCENES = 10 };

static inline void play_scene(ens_world *world, int scene) {
    switch (scene) {
    case 0: ens_emit(world, Hit, .target = HERO, .amount = 4, .cry = ens_make_text(world, "ha")); break;
    case 1:
        ens_set(world, CELLAR, Map, tiles[5], 1);
        ens_remove(world, HERO, Numbers);
        ens_destroy(world, ens_spawn(world, (Health)));
        ens_destroy(world, ens_child_at(world, ORC, 0));
        ens_run(world, "count_round");
        break;
    case RAID_SCENE: ens_emit(world, Raid, .player = HERO, .victim = ORC); break;
    case 3: ens_cancel_choice(world, ens_choice_of(world, HERO)); break;
    case 4: ens_advance(world, 4); break;
    case 5: answer_all(world); break;
    case 6:
        ens_begin(world);
        ens_set(world, HOUND, Health, hp, 3);
        ens_emit(world, Hit, .target = HERO, .amount = 1);
        ens_emit(world, Hit, .target = HOUND, .amount = 3);
        ens_commit(world);
        break;
    case 7: ens_undo(world), ens_undo(world), ens_redo(world); break;
    case 8:
        ens_emit(world, Raid, .player = HERO, .victim = ORC);
        ens_answer(world, ens_choice_of(world, HERO), 0);
        break;
    default: answer_all(world), ens_advance(world, 3);
    }
}

#endif
