/* Loading a save whose types differ from the rulebook's: what carries over, what is lost, and renames and drops. */
#include "saving.h"

#include <math.h>

#define ENUM(name, ...) \
    (&(ens_enum_desc){name, (const char *const[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)})
#define LIST(name, item, ...) FIELD(name, LIST, .item_kind = ENS_FIELD_##item, __VA_ARGS__)

static void *edit(Game *game, ens_entity entity, ens_type type) { return ens_edit_raw(game->world, entity, type); }

static const void *constant_list(Game *game, ens_field_kind kind, const void *items, size_t count) {
    static ens_list list;
    list = ens_constant_list_raw(game->book, kind, items, count);
    return &list;
}

/* The load fails with this text and changes nothing, unless loss is allowed. Then the story has the losses. */
static void assert_loss(void **state, const char *text) {
    TRANSFER(state);
    uint64_t hash = ens_hash(world_of(reader));
    assert_status(carry(state, NULL), ENS_ERROR_LOSS);
    assert_error(reader, ENS_ERROR_LOSS, text);
    assert_int_equal(ens_hash(reader->world), hash);
    assert_ok(carry(state, ALLOWING_LOSS(reader)));
}

/* Fields. */

static void fields_and_types_are_matched_by_name(void **state) {
    TRANSFER(state);
    ens_type place = describe(writer, "Place", INT("x", 1), INT("y", 2));
    describe(writer, "Unused", INT("z", 3));
    describe(reader, "New", INT("x", 0));
    describe(reader, "Place", INT("y", 0), INT("x", 0));
    ens_entity entity = spawn_with(writer, place);
    assert_ok(carry(state, NULL));
    assert_value(reader->world, entity, "Place{y = 2, x = 1}");
    assert_int_equal(ens_hash(reader->world), ens_hash(writer->world));
}

ENS_SINGLETON(Weather, (int32_t, wind, 4));

static void new_fields_and_singletons_take_their_defaults(void **state) {
    TRANSFER(state);
    ens_entity entity = spawn_with(writer, describe(writer, "Stats", INT("hp", 5)));
    ens_text title = ens_constant_text(reader->book, "sir");
    describe(reader, "Stats", INT("armor", 2), INT("hp", 0), FIELD("title", TEXT, .initial = &title));
    ens_define(reader->book, Weather);
    ens_set(start(reader), ENS_WORLD, Weather, wind, 9);
    assert_ok(carry(state, NULL));
    assert_value(reader->world, entity, "Stats{armor = 2, hp = 5, title = \"sir\"}");
    assert_value(reader->world, ENS_WORLD, "Weather{wind = 4}");
}

static void a_tag_can_gain_fields(void **state) {
    TRANSFER(state);
    ens_entity entity = spawn_with(writer, ens_define_type(writer->book, &(ens_type_desc){.name = "Burning"}));
    describe(reader, "Burning", INT("heat", 3));
    assert_ok(carry(state, NULL));
    assert_value(reader->world, entity, "Burning{heat = 3}");
}

#define NUMBER(kind, Type, value) \
    ENS_FIELD_##kind, &(Type) { value }
#define FITS_NO(kind) ENS_FIELD_##kind, NULL

static void a_number_moves_to_any_kind_that_holds_it_exactly(void **state) {
    TRANSFER(state);
    const struct {
        ens_field_kind from;
        const void *saved;
        ens_field_kind to;
        const void *loaded;
    } cases[] = {
        {NUMBER(BOOL, bool, true), NUMBER(DOUBLE, double, 1)},
        {NUMBER(INT64, int64_t, 1), NUMBER(BOOL, bool, true)},
        {NUMBER(INT8, int8_t, 2), FITS_NO(BOOL)},
        {NUMBER(INT8, int8_t, -1), FITS_NO(BOOL)},
        {NUMBER(INT8, int8_t, -128), NUMBER(INT64, int64_t, -128)},
        {NUMBER(INT64, int64_t, -128), NUMBER(INT8, int8_t, -128)},
        {NUMBER(INT64, int64_t, -129), FITS_NO(INT8)},
        {NUMBER(UINT8, uint8_t, 128), FITS_NO(INT8)},
        {NUMBER(UINT8, uint8_t, 255), NUMBER(INT16, int16_t, 255)},
        {NUMBER(INT32, int32_t, 65535), NUMBER(UINT16, uint16_t, 65535)},
        {NUMBER(INT32, int32_t, 65536), FITS_NO(UINT16)},
        {NUMBER(INT32, int32_t, -1), FITS_NO(UINT32)},
        {NUMBER(INT64, int64_t, -1), FITS_NO(UINT64)},
        {NUMBER(UINT64, uint64_t, UINT64_MAX), FITS_NO(INT64)},
        {NUMBER(UINT64, uint64_t, INT64_MAX), NUMBER(INT64, int64_t, INT64_MAX)},
        {NUMBER(INT32, int32_t, 1 << 24), NUMBER(FLOAT, float, 0x1p24F)},
        {NUMBER(INT32, int32_t, (1 << 24) + 1), FITS_NO(FLOAT)},
        {NUMBER(INT64, int64_t, INT64_MIN), NUMBER(FLOAT, float, -0x1p63F)},
        {NUMBER(INT64, int64_t, (INT64_C(1) << 53) + 1), FITS_NO(DOUBLE)},
        {NUMBER(UINT64, uint64_t, UINT64_MAX), FITS_NO(DOUBLE)},
        {NUMBER(FLOAT, float, 0.1F), NUMBER(DOUBLE, double, 0.1F)},
        {NUMBER(DOUBLE, double, 0.1), FITS_NO(FLOAT)},
        {NUMBER(DOUBLE, double, 1e300), FITS_NO(FLOAT)},
        {NUMBER(DOUBLE, double, -INFINITY), NUMBER(FLOAT, float, -INFINITY)},
        {NUMBER(DOUBLE, double, NAN), NUMBER(FLOAT, float, NAN)},
        {NUMBER(DOUBLE, double, NAN), FITS_NO(INT32)},
        {NUMBER(FLOAT, float, 2.5F), FITS_NO(INT32)},
        {NUMBER(FLOAT, float, -3), NUMBER(INT8, int8_t, -3)},
        {NUMBER(DOUBLE, double, -0x1p63), NUMBER(INT64, int64_t, INT64_MIN)},
        {NUMBER(DOUBLE, double, 0x1p63), FITS_NO(INT64)},
        {NUMBER(DOUBLE, double, 0x1p64), FITS_NO(UINT64)},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start_over(writer), start_over(reader);
        ens_type saved = describe(writer, "Box", {"n", cases[i].from, .initial = cases[i].saved});
        ens_type type = describe(reader, "Box", {.name = "n", .kind = cases[i].to});
        ens_entity entity = spawn_with(writer, saved);
        if (!cases[i].loaded) {
            assert_loss(state, "Box.n has a value that does not fit");
            assert_story(reader, "[Box.n has a value that does not fit]");
            continue;
        }
        assert_ok(carry(state, NULL));
        assert_memory_equal(ens_get_raw(reader->world, entity, type), cases[i].loaded,
                            ens_describe(reader->book, type)->size);
    }
}

static void what_does_not_fit_takes_its_default_and_is_told_once(void **state) {
    TRANSFER(state);
    ens_type stats = describe(writer, "Stats", INT("hp", 300), INT("luck", 1));
    describe(reader, "Stats", FIELD("hp", INT8, .initial = &(int8_t){9}));
    ens_entity strong = spawn_with(writer, stats), weak = spawn_with(writer, stats);
    spawn_with(writer, stats);
    *(int32_t *)edit(writer, weak, stats) = 3;
    assert_loss(state, "ens_drop(book, 1, \"Stats.hp\")");
    assert_story(reader, "[Stats.hp has a value that does not fit] [Stats.luck has no place in the rulebook]");
    assert_value(reader->world, strong, "Stats{hp = 9}");
    assert_value(reader->world, weak, "Stats{hp = 3}");
}

static void a_field_cannot_become_another_sort_of_thing(void **state) {
    TRANSFER(state);
    const ens_field_desc others[] = {{.name = "n", .kind = ENS_FIELD_TEXT},
                                     {.name = "n", .kind = ENS_FIELD_ENTITY},
                                     {.name = "n", .kind = ENS_FIELD_PREFAB},
                                     FIELD("n", ENUM, .enumeration = ENUM("Team", "RED", "BLUE")),
                                     LIST("n", INT32, .count = 0)};
    spawn_with(writer, describe(writer, "Box", INT("n", 1)));
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        start_over(reader);
        describe(reader, "Box", others[i]);
        assert_loss(state, "Box.n");
        assert_story(reader, "[Box.n is now of a kind that cannot hold it]");
    }
}

static void a_type_with_no_place_is_a_loss(void **state) {
    TRANSFER(state);
    ens_entity entity = spawn_with(writer, describe(writer, "Weather", INT("wind", 1)));
    assert_loss(state, "Weather has no place");
    assert_story(reader, "[Weather has no place in the rulebook]");
    assert_true(ens_alive(reader->world, entity));

    ens_define(start_over(reader), Weather);
    assert_loss(state, "Weather has no place");
    assert_value(reader->world, ENS_WORLD, "Weather{wind = 4}");
}

static void an_array_grows_with_defaults_and_shrinks_past_zeros(void **state) {
    TRANSFER(state);
    ens_type bag = describe(writer, "Bag", FIELD("slots", INT32, .count = 3));
    ens_entity entity = spawn_with(writer, bag);
    memcpy(edit(writer, entity, bag), (int32_t[]){1, 2, 0}, sizeof(int32_t[3]));

    describe(reader, "Bag", FIELD("slots", INT64, .count = 4, .initial = &(int64_t){7}));
    assert_ok(carry(state, NULL));
    assert_value(reader->world, entity, "Bag{slots = {1, 2, 0, 7}}");

    start_over(reader);
    describe(reader, "Bag", FIELD("slots", INT8, .count = 2));
    assert_ok(carry(state, NULL));
    assert_value(reader->world, entity, "Bag{slots = {1, 2}}");

    start_over(reader);
    describe(reader, "Bag", INT("slots", 0));
    assert_loss(state, "Bag.slots has a value that does not fit");
    assert_value(reader->world, entity, "Bag{slots = 1}");
}

static void a_list_converts_its_items_and_loses_those_that_do_not_fit(void **state) {
    TRANSFER(state);
    const void *items = constant_list(writer, ENS_FIELD_INT32, (int32_t[]){1, -2, 3}, 3);
    ens_entity entity = spawn_with(writer, describe(writer, "Bag", LIST("items", INT32, .initial = items)));
    describe(reader, "Bag", LIST("items", DOUBLE, .count = 0));
    assert_ok(carry(state, NULL));
    assert_value(reader->world, entity, "Bag{items = [1, -2, 3]}");

    start_over(reader);
    describe(reader, "Bag", LIST("items", UINT8, .count = 0));
    assert_loss(state, "Bag.items has a value that does not fit");
    assert_value(reader->world, entity, "Bag{items = [1, 3]}");
}

/* Enums and prefabs. */

static void define_flag(Game *game, const ens_enum_desc *colours, int32_t initial, const void *stripes) {
    describe(game, "Flag", FIELD("field", ENUM, .enumeration = colours, .initial = &initial),
             LIST("stripes", ENUM, .enumeration = colours, .initial = stripes));
}

/* Its field is BLUE, and its stripes are RED, BLUE and RED. */
static ens_entity raise_flag(Game *game) {
    define_flag(game, ENUM("Colour", "RED", "GREEN", "BLUE"), 2,
                constant_list(game, ENS_FIELD_ENUM, (int32_t[]){0, 2, 0}, 3));
    return spawn_with(game, ens_type_named(game->book, "Flag"));
}

static void an_enum_can_be_reordered_and_lose_values_that_nothing_holds(void **state) {
    TRANSFER(state);
    ens_entity flag = raise_flag(writer);
    define_flag(reader, ENUM("Colour", "BLUE", "PINK", "RED"), 1, NULL);
    assert_ok(carry(state, NULL));
    assert_value(reader->world, flag, "Flag{field = BLUE, stripes = [RED, BLUE, RED]}");
    assert_int_equal(ens_hash(reader->world), ens_hash(writer->world));
}

static void an_enum_and_its_values_can_be_renamed(void **state) {
    TRANSFER(state);
    ens_entity flag = raise_flag(writer);
    define_flag(reader, ENUM("Hue", "NAVY", "RED"), 1, NULL);
    ens_rename(reader->book, 1, "Colour", "Hue");
    ens_rename(reader->book, 1, "Hue.BLUE", "Hue.NAVY");
    assert_ok(carry(state, NULL));
    assert_value(reader->world, flag, "Flag{field = NAVY, stripes = [RED, NAVY, RED]}");
}

static void a_value_that_is_gone_gives_way_to_the_default_and_leaves_lists(void **state) {
    TRANSFER(state);
    ens_entity flag = raise_flag(writer);
    define_flag(reader, ENUM("Colour", "RED", "GREEN"), 1, NULL);
    assert_loss(state, "Colour.BLUE has no place");
    assert_story(reader, "[Colour.BLUE has no place in the rulebook]");
    assert_value(reader->world, flag, "Flag{field = GREEN, stripes = [RED, RED]}");

    ens_drop(start_over(reader), 1, "Colour.BLUE");
    define_flag(reader, ENUM("Colour", "RED", "GREEN"), 1, NULL);
    assert_ok(carry(state, NULL));
    assert_value(reader->world, flag, "Flag{field = GREEN, stripes = [RED, RED]}");
}

ENS_COMPONENT(Nest, (ens_prefab, brood), ENS_LIST(ens_prefab, guests));

static void assert_nest(Game *game, ens_entity entity, const char *expected) {
    const Nest *nest = ens_get(game->world, entity, Nest);
    say(game->world, "%s:", nest->brood.id ? ens_prefab_name(game->book, nest->brood) : "none");
    for (size_t i = 0; i < ens_list_count(game->world, nest->guests); i++)
        say(game->world, "%s", ens_prefab_name(game->book, ens_list_items(game->world, ens_prefab, nest->guests)[i]));
    assert_story(game, expected);
}

static void define_nest(Game *game, const char *first, const char *second) {
    ens_define(start_over(game), Nest);
    ens_define_prefab(game->book, (first));
    ens_define_prefab(game->book, (second));
}

static void prefabs_can_be_reordered_renamed_and_dropped(void **state) {
    TRANSFER(state);
    define_nest(writer, "orc", "rat");
    const ens_prefab guests[] = {ens_prefab_named(writer->book, "orc"), ens_prefab_named(writer->book, "rat")};
    start(writer);
    ens_entity nest = ens_spawn(
        writer->world, (Nest, .brood = guests[0], .guests = ens_make_list(writer->world, ens_prefab, guests, 2)));

    define_nest(reader, "rat", "orc");
    assert_ok(carry(state, NULL));
    assert_nest(reader, nest, "orc: orc rat");
    assert_int_equal(ens_hash(reader->world), ens_hash(writer->world));

    define_nest(reader, "rat", "troll");
    ens_rename(reader->book, 1, "prefab orc", "prefab troll");
    assert_ok(carry(state, NULL));
    assert_nest(reader, nest, "troll: troll rat");

    define_nest(reader, "rat", "orc");
    ens_drop(reader->book, 1, "prefab orc");
    assert_ok(carry(state, NULL));
    assert_nest(reader, nest, "none: rat");

    define_nest(reader, "rat", "troll");
    assert_loss(state, "prefab orc has no place");
}

/* Renames, drops and versions. */

static void a_dropped_type_or_field_is_no_loss_even_if_its_name_is_used_again(void **state) {
    TRANSFER(state);
    ens_type stats = describe(writer, "Stats", INT("hp", 5), INT("luck", 6)),
             gone = describe(writer, "Gone", INT("n", 1));
    ens_entity entity = spawn_with(writer, stats);
    spawn_with(writer, gone);
    describe(reader, "Stats", INT("hp", 0), INT("luck", 1));
    gone = describe(reader, "Gone", INT("n", 1));
    ens_drop(reader->book, 1, "Stats.luck");
    ens_drop(reader->book, 1, "Gone");
    assert_ok(carry(state, ALLOWING_LOSS(reader)));
    assert_story(reader, "");
    assert_value(reader->world, entity, "Stats{hp = 5, luck = 1}");
    assert_int_equal(ens_count(ens_select_raw(reader->world, &(ens_query_desc){.with = {{gone}}})), 0);
}

/* Version 1 renames the type, version 2 swaps two fields' names, and version 3 drops one. */
static void declare_versions(ens_rulebook *book, uint32_t last) {
    if (last >= 1) ens_rename(book, 1, "Stat", "Stats");
    if (last >= 2) {
        ens_rename(book, 2, "Stats.a", "Stats.spare");
        ens_rename(book, 2, "Stats.b", "Stats.a");
        ens_rename(book, 2, "Stats.spare", "Stats.b");
    }
    if (last >= 3) ens_drop(book, 3, "Stats.b");
}

static void each_upgrade_applies_only_to_saves_of_earlier_versions(void **state) {
    TRANSFER(state);
    const char *expected[] = {"Stats{a = 2, b = 0, ab = 3}", "Stats{a = 2, b = 0, ab = 3}",
                              "Stats{a = 1, b = 0, ab = 3}", "Stats{a = 1, b = 2, ab = 3}"};
    describe(reader, "Stats", INT("a", 0), INT("b", 0), INT("ab", 0));
    declare_versions(reader->book, 3);
    for (uint32_t version = 0; version <= 3; version++) {
        declare_versions(start_over(writer), version);
        ens_type stats = describe(writer, version ? "Stats" : "Stat", INT("a", 1), INT("b", 2), INT("ab", 3));
        ens_entity entity = spawn_with(writer, stats);
        assert_ok(carry(state, NULL));
        assert_value(reader->world, entity, expected[version]);
    }
}

static void a_save_of_a_later_version_is_refused(void **state) {
    TRANSFER(state);
    declare_versions(writer->book, 3);
    declare_versions(reader->book, 2);
    assert_status(carry(state, ALLOWING_LOSS(reader)), ENS_ERROR_VERSION);
    assert_error(reader, ENS_ERROR_VERSION, "version 3");
}

static void two_things_cannot_become_one(void **state) {
    TRANSFER(state);
    spawn_with(writer, describe(writer, "Stats", INT("a", 1), INT("b", 2)));
    describe(reader, "Stats", INT("b", 0));
    ens_rename(reader->book, 1, "Stats.a", "Stats.b");
    assert_status(carry(state, NULL), ENS_ERROR_DUPLICATE);
    assert_error(reader, ENS_ERROR_DUPLICATE, "both become");
}

static void dice_go_on_under_a_new_name_or_are_dropped(void **state) {
    TRANSFER(state);
    ens_define_dice(writer->book, "loot");
    ens_roll(start(writer), "loot", 6);
    assert_loss(state, "dice loot has no place");

    ens_drop(start_over(reader), 1, "dice loot");
    assert_ok(carry(state, NULL));

    ens_rename(start_over(reader), 1, "dice loot", "dice spoils");
    ens_define_dice(reader->book, "spoils");
    ens_roll(start(reader), "spoils", 6);
    uint64_t after_one_roll = ens_hash(reader->world);
    start(reader);
    assert_ok(carry(state, NULL));
    assert_int_equal(ens_hash(reader->world), after_one_roll);
}

static void upgrades_that_make_no_sense_are_refused(void **state) {
    Game *game = *state;
    const char *pairs[][2] = {{"A.x", "B.x"},
                              {"A", "A.x"},
                              {"prefab a", "rule a"},
                              {"widget a", "widget b"},
                              {"A.", "A.x"},
                              {".x", ".y"},
                              {"", "A"},
                              {NULL, "A"},
                              {"A", NULL}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        assert_status(ens_rename(game->book, 1, pairs[i][0], pairs[i][1]), ENS_ERROR_INVALID);
        assert_error(game, ENS_ERROR_INVALID, "");
    }
    assert_status(ens_drop(game->book, 0, "A"), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "start at 1");
    assert_ok(ens_drop(game->book, 5, "A"));
    assert_status(ens_drop(game->book, 4, "B"), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "in order");
    assert_status(ens_migrate(game->book, 5, NULL, NULL), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "NULL");
    ens_take_rulebook_error(game->book);
    start(game);
    assert_status(ens_drop(game->book, 6, "B"), ENS_ERROR_FROZEN);
    assert_error(game, ENS_ERROR_FROZEN, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TRANSFER_TEST(fields_and_types_are_matched_by_name),
        TRANSFER_TEST(new_fields_and_singletons_take_their_defaults),
        TRANSFER_TEST(a_tag_can_gain_fields),
        TRANSFER_TEST(a_number_moves_to_any_kind_that_holds_it_exactly),
        TRANSFER_TEST(what_does_not_fit_takes_its_default_and_is_told_once),
        TRANSFER_TEST(a_field_cannot_become_another_sort_of_thing),
        TRANSFER_TEST(a_type_with_no_place_is_a_loss),
        TRANSFER_TEST(an_array_grows_with_defaults_and_shrinks_past_zeros),
        TRANSFER_TEST(a_list_converts_its_items_and_loses_those_that_do_not_fit),
        TRANSFER_TEST(an_enum_can_be_reordered_and_lose_values_that_nothing_holds),
        TRANSFER_TEST(an_enum_and_its_values_can_be_renamed),
        TRANSFER_TEST(a_value_that_is_gone_gives_way_to_the_default_and_leaves_lists),
        TRANSFER_TEST(prefabs_can_be_reordered_renamed_and_dropped),
        TRANSFER_TEST(a_dropped_type_or_field_is_no_loss_even_if_its_name_is_used_again),
        TRANSFER_TEST(each_upgrade_applies_only_to_saves_of_earlier_versions),
        TRANSFER_TEST(a_save_of_a_later_version_is_refused),
        TRANSFER_TEST(two_things_cannot_become_one),
        TRANSFER_TEST(dice_go_on_under_a_new_name_or_are_dropped),
        GAME_TEST(upgrades_that_make_no_sense_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
