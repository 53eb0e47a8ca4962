/* Prefabs: overrides, extension and children. */
#include "support.h"

ENS_ENUM(Size, SMALL, BIG);
ENS_COMPONENT(Stats, (int32_t, hp, 1), (int32_t, armor, 2), (int32_t, speed, 3), (int32_t, luck, 4));
ENS_COMPONENT(Label, (ens_text, name));
ENS_COMPONENT(Loot, (ens_prefab, drop), (Size, size));
ENS_COMPONENT(Map, (int32_t, depth, 1), ENS_ARRAY(uint8_t, tiles, 600));
ENS_TAG(Hostile);
ENS_SINGLETON(Score, (int32_t, points));
ENS_EVENT(Damage, (int32_t, amount));

static void assert_stats(const ens_world *world, ens_entity entity, Stats expected) {
    assert_memory_equal(ens_get(world, entity, Stats), &expected, sizeof expected);
}

static ens_prefab define_labelled(ens_rulebook *book, const char *name, const char *extends, const char *children) {
    return ens_define_prefab(book, (name, .extends = extends, .children = children),
                             (Label, .name = ens_constant_text(book, name)));
}

static void say_family(const ens_world *world, ens_entity entity) { // NOLINT(misc-no-recursion)
    say(world, "%s", ens_text_chars(world, ens_get(world, entity, Label)->name));
    if (!ens_child_count(world, entity)) return;
    say(world, "(");
    for (ens_query q = ens_children(world, entity); ens_next(&q);) say_family(world, q.entity);
    say(world, ")");
}

static void a_field_comes_from_the_spawn_then_the_prefab_then_its_base_then_the_type(void **state) {
    Game *game = *state;
    ens_define(game->book, Stats, Hostile);
    ens_prefab monster = ens_define_prefab(game->book, ("monster"), (Stats, .hp = 10, .armor = 20, .speed = 30));
    ens_prefab orc =
        ens_define_prefab(game->book, ("orc", .extends = "monster"), (Stats, .hp = 100, .armor = 200), (Hostile));
    ens_world *world = start(game);
    assert_stats(world, ens_spawn_from(world, orc, (Stats, .hp = 1000)), (Stats){1000, 200, 30, 4});
    assert_stats(world, ens_spawn_from(world, orc), (Stats){100, 200, 30, 4});
    assert_stats(world, ens_spawn_from(world, orc, (Stats)), (Stats){100, 200, 30, 4});
    assert_stats(world, ens_spawn_from(world, monster), (Stats){10, 20, 30, 4});
    assert_int_equal(ens_count(ens_select(world, ENS_WITH(Hostile))), 3);
}

static void a_zero_or_a_default_overrides_like_any_value(void **state) {
    Game *game = *state;
    ens_define(game->book, Stats);
    ens_define_prefab(game->book, ("monster"), (Stats, .hp = 10, .armor = 20, .speed = 30));
    ens_prefab slug = ens_define_prefab(game->book, ("slug", .extends = "monster"), (Stats, .speed = 0, .armor = 2));
    ens_world *world = start(game);
    assert_stats(world, ens_spawn_from(world, slug, (Stats, .hp = 0)), (Stats){0, 2, 0, 4});
}

static void a_type_given_twice_merges_in_order(void **state) {
    Game *game = *state;
    ens_define(game->book, Stats);
    ens_prefab twice = ens_define_prefab(game->book, ("twice"), (Stats, .hp = 5, .luck = 6), (Stats, .hp = 7));
    ens_world *world = start(game);
    assert_stats(world, ens_spawn_from(world, twice), (Stats){7, 2, 3, 6});
    assert_stats(world, ens_spawn(world, (Stats, .hp = 5, .luck = 6), (Stats, .hp = 7)), (Stats){7, 2, 3, 6});
    assert_int_equal(ens_count(ens_select(world, ENS_WITH(Stats))), 2);
}

static void instances_share_nothing_and_add_starts_from_the_type(void **state) {
    Game *game = *state;
    ens_define(game->book, Stats, Map);
    ens_prefab cave = ens_define_prefab(game->book, ("cave"), (Stats, .hp = 50), (Map, .tiles[599] = 8));
    ens_world *world = start(game);
    ens_entity first = ens_spawn_from(world, cave);
    ens_edit(world, first, Map)->tiles[599] = 0;
    ens_add(world, first, Stats, .luck = 0);
    assert_stats(world, first, (Stats){1, 2, 3, 0});
    const Map *map = ens_get(world, ens_spawn_from(world, cave, (Map, .depth = 2)), Map);
    assert_true(map->depth == 2 && map->tiles[599] == 8);
}

static void children_are_spawned_in_order_after_inherited_ones(void **state) {
    Game *game = *state;
    ens_define(game->book, Label, Hostile);
    define_labelled(game->book, "coin", NULL, "");
    define_labelled(game->book, "long sword", NULL, NULL);
    define_labelled(game->book, "purse", NULL, "coin,coin");
    ens_prefab guard = define_labelled(game->book, "guard", NULL, "long sword");
    ens_prefab captain = define_labelled(game->book, "captain", "guard", " purse , coin");
    ens_world *world = start(game);
    ens_entity e = ens_spawn_from(world, captain, (Hostile));
    say_family(world, e);
    assert_story(game, "captain ( long sword purse ( coin coin ) coin )");
    assert_int_equal(ens_count(ens_select(world, ENS_WITH(Hostile))), 1);
    ens_destroy(world, e);
    say_family(world, ens_spawn_from(world, guard));
    assert_story(game, "guard ( long sword )");
    assert_int_equal(ens_count(ens_select(world)), 2);
}

static void say_arrival(ens_call *call) { say(call->world, "%d", ens_after(call, Stats)->hp); }

static void a_watcher_sees_one_arrival_with_the_final_value(void **state) {
    Game *game = *state;
    ens_define(game->book, Stats);
    ens_define_prefab(game->book, ("rat"), (Stats, .hp = 2));
    ens_prefab nest = ens_define_prefab(game->book, ("nest", .children = "rat, rat"), (Stats, .hp = 9));
    ens_watch(game->book, Stats, say_arrival, .on = ENS_ADDED | ENS_CHANGED);
    ens_world *world = start(game);
    ens_spawn_from(world, nest, (Stats, .hp = 8));
    ens_flush(world);
    assert_story(game, "8 2 2");
}

static void an_abort_takes_back_a_whole_family_and_its_handles(void **state) {
    Game *game = *state;
    ens_define(game->book, Label);
    define_labelled(game->book, "coin", NULL, NULL);
    ens_prefab purse = define_labelled(game->book, "purse", NULL, "coin, coin");
    ens_world *world = start(game);
    ens_begin(world);
    ens_entity e = ens_spawn_from(world, purse), last = ens_child_at(world, e, -1);
    ens_abort(world);
    assert_int_equal(ens_count(ens_select(world)), 0);
    assert_same(ens_spawn_from(world, purse), e);
    assert_same(ens_child_at(world, e, 1), last);
    assert_int_equal(ens_child_count(world, e), 2);
}

static void a_prefab_is_found_by_name_and_can_be_a_value(void **state) {
    Game *game = *state;
    ens_define(game->book, Loot, Hostile);
    ens_prefab wasp = ens_define_prefab(game->book, ("wasp"), (Hostile));
    ens_prefab hive = ens_define_prefab(game->book, ("hive"), (Loot, .drop = wasp));
    assert_same(ens_prefab_named(game->book, "hive"), hive);
    assert_string_equal(ens_prefab_name(game->book, wasp), "wasp");
    assert_int_equal(ens_prefab_named(game->book, "hiv").id, 0);
    assert_null(ens_prefab_name(game->book, (ens_prefab){0}));
    assert_null(ens_prefab_name(game->book, (ens_prefab){hive.id + 1}));
    ens_world *world = start(game);
    ens_prefab drop = ens_get(world, ens_spawn_from(world, hive), Loot)->drop;
    assert_true(ens_has(world, ens_spawn_from(world, drop), Hostile));
}

static void a_spawn_that_fails_creates_nothing(void **state) {
    Game *game = *state;
    ens_define(game->book, Loot);
    ens_define_prefab(game->book, ("coin"));
    ens_prefab purse = ens_define_prefab(game->book, ("purse", .children = "coin"));
    ens_world *world = start(game);
    assert_same(ens_spawn_from(world, ens_prefab_named(game->book, "prse")), ENS_NONE);
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "prefab");
    assert_same(ens_spawn_from(world, (ens_prefab){purse.id + 1}), ENS_NONE);
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "prefab");
    assert_same(ens_spawn_from(world, purse, (Loot), (Stats)), ENS_NONE);
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "Stats");
    assert_int_equal(ens_count(ens_select(world)), 0);
}

static void a_bad_prefab_is_refused_and_leaves_its_name_and_base_alone(void **state) {
    Game *game = *state;
    ens_rulebook *book = game->book;
    ens_define(book, Stats, Loot, Score, Damage);
    ens_prefab base = ens_define_prefab(book, ("base"), (Stats, .hp = 5));
    ens_define_prefab(book, ("base"));
    assert_error(game, ENS_ERROR_DUPLICATE, "base");
    ens_define_prefab(book, ("orc", .extends = "orc"));
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "orc");
    ens_define_prefab(book, ("orc", .children = "base, axe"));
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "axe");
    ens_define_prefab(book, ("orc", .children = ",base"));
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "orc");
    ens_define_prefab(book, ("orc", .extends = "base"), (Stats, .hp = 6), (Score));
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Score");
    ens_define_prefab(book, ("orc"), (Damage));
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Damage");
    ens_define_prefab(book, ("orc"), (ens_child));
    assert_error(game, ENS_ERROR_WRONG_TYPE, "ens_child");
    ens_define_prefab(book, ("orc"), (Loot, .size = (Size)2));
    assert_error(game, ENS_ERROR_INVALID, "Loot.size");
    ens_define_prefab_raw(book, &(ens_prefab_desc){.name = "orc"}, &(ens_value){ENS_TYPE(Stats), &(Stats){0}, "mp"}, 1);
    assert_error(game, ENS_ERROR_UNKNOWN_FIELD, "mp");

    ens_take_rulebook_error(book);
    assert_int_equal(ens_define_prefab(book, ("orc")).id, base.id + 1);
    ens_world *world = start(game);
    assert_stats(world, ens_spawn_from(world, base), (Stats){5, 2, 3, 4});
}

/* Defines prefab `level`, whose children are copies of the one before. */
static ens_prefab define_level(ens_rulebook *book, int level, bool forked) {
    char name[16], children[32] = "";
    (void)snprintf(name, sizeof name, "p%d", level);
    if (level) (void)snprintf(children, sizeof children, "p%d, p%d", level - 1, level - 1);
    if (!forked) children[strcspn(children, ",")] = 0;
    return ens_define_prefab(book, (name, .children = children));
}

static void children_nest_as_deep_as_the_limit(void **state) {
    Game *game = *state;
    ens_prefab deepest = {0};
    for (int level = 0; level <= ENS_MAX_PREFAB_DEPTH; level++) deepest = define_level(game->book, level, false);
    assert_int_equal(define_level(game->book, ENS_MAX_PREFAB_DEPTH + 1, false).id, 0);
    assert_error(game, ENS_ERROR_LIMIT, "ENS_MAX_PREFAB_DEPTH");
    ens_take_rulebook_error(game->book);
    ens_world *world = start(game);
    ens_spawn_from(world, deepest);
    assert_int_equal(ens_count(ens_select(world, ENS_WITH(ens_child))), ENS_MAX_PREFAB_DEPTH);
}

static void a_prefab_that_no_world_could_hold_is_refused(void **state) {
    Game *game = *state;
    for (int level = 0; level < 30; level++) assert_int_not_equal(define_level(game->book, level, true).id, 0);
    assert_int_equal(define_level(game->book, 30, true).id, 0);
    assert_error(game, ENS_ERROR_LIMIT, "ENS_MAX_ENTITIES");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_field_comes_from_the_spawn_then_the_prefab_then_its_base_then_the_type),
        GAME_TEST(a_zero_or_a_default_overrides_like_any_value),
        GAME_TEST(a_type_given_twice_merges_in_order),
        GAME_TEST(instances_share_nothing_and_add_starts_from_the_type),
        GAME_TEST(children_are_spawned_in_order_after_inherited_ones),
        GAME_TEST(a_watcher_sees_one_arrival_with_the_final_value),
        GAME_TEST(an_abort_takes_back_a_whole_family_and_its_handles),
        GAME_TEST(a_prefab_is_found_by_name_and_can_be_a_value),
        GAME_TEST(a_spawn_that_fails_creates_nothing),
        GAME_TEST(a_bad_prefab_is_refused_and_leaves_its_name_and_base_alone),
        GAME_TEST(children_nest_as_deep_as_the_limit),
        GAME_TEST(a_prefab_that_no_world_could_hold_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
