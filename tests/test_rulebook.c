/* A rulebook's definition errors, its limits, and its life. */
#include "support.h"

ENS_COMPONENT(Health, (int32_t, hp, 10));
ENS_COMPONENT(Wide, (int8_t, a), (int8_t, b), (int8_t, c), (int8_t, d), (int8_t, e), ENS_ARRAY(ens_entity, many, 2),
              (ens_entity, one));
ENS_TAG(Immune);
ENS_SINGLETON(Turn, (ens_entity, who));
ENS_EVENT(Damage, (int32_t, amount));

static void nothing(ens_call *call) { (void)call; }

/* The error was logged, and waits in the rulebook. */
#define assert_refused(game, expected, text)                                   \
    do {                                                                       \
        assert_error(game, expected, text);                                    \
        assert_status(ens_take_rulebook_error((game)->book).status, expected); \
    } while (0)

static ens_type define_fields(Game *game, const char *name, const ens_field_desc *fields, uint32_t count,
                              uint32_t size) {
    return ens_define_type(game->book, &(ens_type_desc){name, ENS_TYPE_COMPONENT, fields, count, size});
}

static ens_type define_tag(Game *game, const char *name) { return define_fields(game, name, NULL, 0, 0); }

/* Good until the next call. */
static const char *numbered(const char *prefix, int number) {
    static char name[32];
    (void)snprintf(name, sizeof name, "%s%d", prefix, number);
    return name;
}

static void a_bad_field_is_refused_by_name_and_defines_nothing(void **state) {
    Game *game = *state;
    const ens_enum_desc empty = {"Empty", NULL, 0}, twice = {"Twice", (const char *[]){"A", "A"}, 2},
                        one = {"One", (const char *[]){"A"}, 1};
    const struct {
        ens_field_desc field;
        ens_status status;
        const char *text;
    } cases[] = {
        {{.kind = ENS_FIELD_INT8}, ENS_ERROR_INVALID, "needs a name"},
        {{.name = "a.b", .kind = ENS_FIELD_INT8}, ENS_ERROR_INVALID, "a.b"},
        {{.name = "a,b", .kind = ENS_FIELD_INT8}, ENS_ERROR_INVALID, "a,b"},
        {{.name = "x"}, ENS_ERROR_WRONG_TYPE, "Bad.x"},
        {{.name = "x", .kind = (ens_field_kind)(ENS_FIELD_LIST + 1)}, ENS_ERROR_WRONG_TYPE, "Bad.x"},
        {{.name = "x", .kind = ENS_FIELD_LIST}, ENS_ERROR_WRONG_TYPE, "Bad.x"},
        {{.name = "x", .kind = ENS_FIELD_LIST, .item_kind = ENS_FIELD_LIST}, ENS_ERROR_WRONG_TYPE, "Bad.x"},
        {{.name = "x", .kind = ENS_FIELD_ENUM}, ENS_ERROR_INVALID, "Bad.x"},
        {{.name = "x", .kind = ENS_FIELD_ENUM, .enumeration = &empty}, ENS_ERROR_INVALID, "Bad.x"},
        {{.name = "x", .kind = ENS_FIELD_ENUM, .enumeration = &twice}, ENS_ERROR_DUPLICATE, "Twice"},
        {{.name = "x", .kind = ENS_FIELD_ENUM, .enumeration = &one, .initial = &(int32_t){1}},
         ENS_ERROR_INVALID,
         "Bad.x"},
        {{.name = "x", .kind = ENS_FIELD_TEXT, .initial = &(ens_text){5}}, ENS_ERROR_STALE, "Bad.x"},
        {{.name = "x", .kind = ENS_FIELD_INT64, .count = UINT32_MAX}, ENS_ERROR_LIMIT, "Bad.x"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(define_fields(game, "Bad", &cases[i].field, 1, 0).key, 0);
        assert_refused(game, cases[i].status, cases[i].text);
        assert_int_equal(ens_type_at(game->book, 0).key, 0);
    }
    assert_int_not_equal(define_tag(game, "Bad").key, 0);
    start(game);
}

static void fields_must_differ_and_lie_apart_inside_their_type(void **state) {
    Game *game = *state;
    ens_field_desc fields[] = {{.name = "a", .kind = ENS_FIELD_INT32},
                               {.name = "a", .kind = ENS_FIELD_INT16, .offset = 4}};
    define_fields(game, "Pair", fields, 2, 8);
    assert_refused(game, ENS_ERROR_DUPLICATE, "Pair.a");
    fields[1].name = "b";
    fields[1].offset = 2;
    define_fields(game, "Pair", fields, 2, 8);
    assert_refused(game, ENS_ERROR_INVALID, "Pair.b overlaps");
    fields[1].offset = 8;
    define_fields(game, "Pair", fields, 2, 8);
    assert_refused(game, ENS_ERROR_INVALID, "Pair.b lies outside");
    fields[1].offset = UINT32_MAX;
    define_fields(game, "Pair", fields, 2, 8);
    assert_refused(game, ENS_ERROR_INVALID, "Pair.b lies outside");
    fields[1].offset = 6;
    assert_int_equal(ens_describe(game->book, define_fields(game, "Pair", fields, 2, 8))->fields[1].offset, 6);
}

static void a_bad_type_is_refused(void **state) {
    Game *game = *state;
    const ens_field_desc field = {.name = "x", .kind = ENS_FIELD_INT8, .initial = &(int8_t){1}};
    ens_define_type(game->book, NULL);
    assert_refused(game, ENS_ERROR_INVALID, "needs a name");
    define_tag(game, "");
    assert_refused(game, ENS_ERROR_INVALID, "needs a name");
    define_tag(game, "two words");
    assert_refused(game, ENS_ERROR_INVALID, "two words");
    define_tag(game, "bell\a");
    assert_refused(game, ENS_ERROR_INVALID, "bell?");
    define_fields(game, "Hollow", NULL, 1, 0);
    assert_refused(game, ENS_ERROR_INVALID, "Hollow");
    ens_define_type(game->book, &(ens_type_desc){.name = "Odd", .kind = (ens_type_kind)3});
    assert_refused(game, ENS_ERROR_INVALID, "Odd");
    ens_define_type(game->book, &(ens_type_desc){.name = "Lone", .kind = ENS_TYPE_SINGLETON});
    assert_refused(game, ENS_ERROR_INVALID, "Lone");
    ens_define_type(game->book, &(ens_type_desc){"News", ENS_TYPE_EVENT, &field, 1, 0});
    assert_refused(game, ENS_ERROR_INVALID, "News.x");
    define_tag(game, "ens_child");
    assert_refused(game, ENS_ERROR_DUPLICATE, "ens_child");
}

static void define_goes_on_past_an_error_and_returns_the_first(void **state) {
    Game *game = *state;
    define_tag(game, "Health");
    assert_status(ens_define(game->book, Immune, Health, Damage), ENS_ERROR_DUPLICATE);
    assert_refused(game, ENS_ERROR_DUPLICATE, "Health");
    assert_non_null(ens_describe(game->book, ENS_TYPE(Damage)));
    assert_int_equal(ens_describe(game->book, ens_type_named(game->book, "Health"))->size, 0);
}

static void no_world_is_created_until_an_error_is_acknowledged(void **state) {
    Game *game = *state;
    ens_define(game->book, Health, Health);
    assert_error(game, ENS_ERROR_DUPLICATE, "Health");
    ens_index(game->book, Health, "mana");
    assert_error(game, ENS_ERROR_UNKNOWN_FIELD, "mana");
    assert_null(ens_create_world(game->book, NULL));
    assert_error(game, ENS_ERROR_DUPLICATE, "Health");

    ens_error first = ens_take_rulebook_error(game->book);
    assert_status(first.status, ENS_ERROR_DUPLICATE);
    assert_non_null(strstr(first.message, "Health"));
    assert_ok(ens_take_rulebook_error(game->book).status);
    assert_ok(ens_define(game->book, Immune));
    start(game);
}

static void the_first_world_freezes_every_kind_of_definition(void **state) {
    Game *game = *state;
    ens_rulebook *book = game->book;
    ens_define(book, Health, Wide, Damage);
    ens_destroy_world(ens_create_world(book, NULL));
    assert_status(ens_define(book, Immune), ENS_ERROR_FROZEN);
    assert_refused(game, ENS_ERROR_FROZEN, "type");
    ens_define_aspect(book, "living", ENS_WITH(Health));
    assert_refused(game, ENS_ERROR_FROZEN, "aspect");
    assert_int_equal(ens_define_prefab(book, ("orc")).id, 0);
    assert_refused(game, ENS_ERROR_FROZEN, "prefab");
    ens_index(book, Health, "hp");
    assert_refused(game, ENS_ERROR_FROZEN, "index");
    ens_link(book, Wide, "one", ENS_LINK_CLEAR);
    assert_refused(game, ENS_ERROR_FROZEN, "link");
    ens_scan(book, Health);
    assert_refused(game, ENS_ERROR_FROZEN, "scan");
    ens_define_phase(book, "late");
    assert_refused(game, ENS_ERROR_FROZEN, "phase");
    ens_define_dice(book, "loot");
    assert_refused(game, ENS_ERROR_FROZEN, "dice");
    ens_reduce(book, Damage, nothing);
    assert_refused(game, ENS_ERROR_FROZEN, "rule");
    assert_int_equal(ens_constant_text(book, "late").id, 0);
    assert_refused(game, ENS_ERROR_FROZEN, "constant");
    assert_int_equal(ens_constant_list(book, int, &(int){1}, 1).id, 0);
    assert_refused(game, ENS_ERROR_FROZEN, "constant");
    assert_null(ens_describe(book, ENS_TYPE(Immune)));
    start(game);
}

static void a_rulebook_lives_on_until_its_last_world_is_destroyed(void **state) {
    Game *game = *state;
    ens_define(game->book, Health);
    ens_world *world = start(game), *other = ens_create_world(game->book, NULL);
    assert_ptr_equal(ens_world_rulebook(world), game->book);
    ens_destroy_rulebook(game->book);
    game->book = NULL;
    ens_destroy_world(other);
    assert_int_equal(ens_get(world, ens_spawn(world, (Health)), Health)->hp, 10);
    assert_string_equal(ens_type_at(ens_world_rulebook(world), 0).name, "Health");
}

static void indexes_links_and_scans_refuse_what_cannot_have_them(void **state) {
    Game *game = *state;
    ens_rulebook *book = game->book;
    ens_define(book, Wide, Immune, Turn, Damage);
    assert_status(ens_index(book, Health, "hp"), ENS_ERROR_UNKNOWN_NAME);
    assert_refused(game, ENS_ERROR_UNKNOWN_NAME, "Health");
    assert_status(ens_index(book, Damage, "amount"), ENS_ERROR_WRONG_TYPE);
    assert_refused(game, ENS_ERROR_WRONG_TYPE, "Damage");
    ens_index(book, Wide, "many");
    assert_refused(game, ENS_ERROR_WRONG_TYPE, "Wide.many");
    ens_index(book, Wide, NULL);
    assert_refused(game, ENS_ERROR_UNKNOWN_FIELD, "Wide");
    ens_index(book, Turn, "who");
    assert_refused(game, ENS_ERROR_WRONG_TYPE, "Turn");
    ens_link(book, Wide, "a", ENS_LINK_CLEAR);
    assert_refused(game, ENS_ERROR_WRONG_TYPE, "Wide.a");
    ens_link(book, Wide, "many", ENS_LINK_CLEAR);
    assert_refused(game, ENS_ERROR_WRONG_TYPE, "Wide.many");
    ens_link(book, Wide, "one", (ens_link_policy)0);
    assert_refused(game, ENS_ERROR_INVALID, "Wide.one");
    ens_link(book, Turn, "who", ENS_LINK_DESTROY);
    assert_refused(game, ENS_ERROR_INVALID, "Turn.who");
    ens_scan(book, Immune);
    assert_refused(game, ENS_ERROR_WRONG_TYPE, "Immune");
    ens_scan(book, ens_child);
    assert_refused(game, ENS_ERROR_WRONG_TYPE, "ens_child");
}

static void an_index_or_link_is_defined_once(void **state) {
    Game *game = *state;
    ens_define(game->book, Wide);
    assert_ok(ens_index(game->book, Wide, "a, b"));
    ens_index(game->book, Wide, "b,a");
    assert_refused(game, ENS_ERROR_DUPLICATE, "Wide");
    assert_ok(ens_index(game->book, Wide, "one"));
    assert_ok(ens_link(game->book, Wide, "one", ENS_LINK_CLEAR));
    ens_link(game->book, Wide, "one", ENS_LINK_DESTROY);
    assert_refused(game, ENS_ERROR_DUPLICATE, "Wide");
}

static void a_bad_aspect_is_refused(void **state) {
    Game *game = *state;
    ens_rulebook *book = game->book;
    ens_define(book, Health, Immune, Turn, Damage);
    assert_ok(ens_define_aspect(book, "either", ENS_ANY(Health, Immune)));
    ens_define_aspect(book, "either", ENS_WITH(Health));
    assert_refused(game, ENS_ERROR_DUPLICATE, "either");
    ens_define_aspect(book, "new", .aspect = "neither");
    assert_refused(game, ENS_ERROR_UNKNOWN_NAME, "neither");
    ens_define_aspect(book, "new", .aspect = "either", ENS_ANY(Health));
    assert_refused(game, ENS_ERROR_INVALID, "either");
    ens_define_aspect(book, "new", ENS_WITH(Turn));
    assert_refused(game, ENS_ERROR_WRONG_TYPE, "Turn");
    ens_define_aspect(book, "new", ENS_WITHOUT(Damage));
    assert_refused(game, ENS_ERROR_WRONG_TYPE, "Damage");
    ens_define_aspect(book, "new", ENS_WITHOUT(Wide));
    assert_refused(game, ENS_ERROR_UNKNOWN_NAME, "Wide");
    assert_ok(ens_define_aspect(book, "new", .aspect = "either", ENS_WITHOUT(Immune)));
}

static void names_may_be_as_long_as_their_limits(void **state) {
    Game *game = *state;
    char letters[ENS_MAX_NAME + 2] = {0};
    memset(letters, 'n', ENS_MAX_NAME + 1);
    const char *end = letters + ENS_MAX_NAME + 1;
    define_tag(game, end - ENS_MAX_TYPE_NAME - 1);
    assert_refused(game, ENS_ERROR_LIMIT, "ENS_MAX_TYPE_NAME");
    assert_string_equal(define_tag(game, end - ENS_MAX_TYPE_NAME).name, end - ENS_MAX_TYPE_NAME);
    ens_define_dice(game->book, letters);
    assert_refused(game, ENS_ERROR_LIMIT, "ENS_MAX_NAME");
    assert_ok(ens_define_dice(game->book, letters + 1));
    assert_string_equal(ens_prefab_name(game->book, ens_define_prefab(game->book, (letters + 1))), letters + 1);
    assert_int_equal(ens_roll(start(game), letters + 1, 1), 0);
}

static void say_ranges(ens_call *call) {
    for (ens_range range = {0}; ens_next_range(call, &range);) say(call->world, "%s", range.field->name);
}

static void the_last_of_the_most_fields_can_be_named_watched_and_indexed(void **state) {
    Game *game = *state;
    char names[ENS_MAX_FIELDS + 1][16];
    ens_field_desc fields[ENS_MAX_FIELDS + 1];
    for (int i = 0; i <= ENS_MAX_FIELDS; i++) {
        (void)snprintf(names[i], sizeof names[i], "f%d", i);
        fields[i] = (ens_field_desc){.name = names[i], .kind = ENS_FIELD_UINT8};
    }
    define_fields(game, "Many", fields, ENS_MAX_FIELDS + 1, 0);
    assert_refused(game, ENS_ERROR_LIMIT, "ENS_MAX_FIELDS");
    ens_type type = define_fields(game, "Many", fields, ENS_MAX_FIELDS, 0);
    ens_index_raw(game->book, type, "f63");
    ens_define_rule(game->book, &(ens_rule_desc){ENS_STEP_WATCH, type, say_ranges, .name = "last", .field = "f63"});
    ens_world *world = start(game);

    ens_entity e = ens_spawn_raw(world, (ens_prefab){0}, &(ens_value){.type = type}, 1);
    ens_flush(world);
    uint8_t bytes[ENS_MAX_FIELDS] = {[0] = 1, [6] = 1, [63] = 9};
    ens_add_raw(world, e, &(ens_value){type, bytes, "f6, f63"});
    ens_flush(world);
    assert_story(game, "f6 f63");
    assert_same(ens_first(ens_lookup_raw(world, &(ens_value){type, bytes, "f63"}, NULL)), e);
}

static void a_component_may_be_as_large_as_its_limit(void **state) {
    Game *game = *state;
    ens_field_desc fields[] = {{.name = "bytes", .kind = ENS_FIELD_UINT8, .count = ENS_MAX_SIZE},
                               {.name = "more", .kind = ENS_FIELD_UINT8}};
    define_fields(game, "Huge", fields, 2, 0);
    assert_refused(game, ENS_ERROR_LIMIT, "ENS_MAX_SIZE");
    ens_type type = define_fields(game, "Huge", fields, 1, 0);
    ens_world *world = start(game);
    ens_entity e = ens_spawn_raw(world, (ens_prefab){0}, &(ens_value){.type = type}, 1);
    ens_begin(world);
    uint8_t *bytes = ens_edit_raw(world, e, type);
    bytes[0] = bytes[ENS_MAX_SIZE - 1] = 1;
    assert_ok(ens_flush(world));
    assert_same(ens_entity_of(world, &bytes[ENS_MAX_SIZE - 1]), e);
    ens_abort(world);
    assert_int_equal(bytes[0] | bytes[ENS_MAX_SIZE - 1], 0);
}

static void a_rulebook_holds_the_most_types_and_no_more(void **state) {
    Game *game = *state;
    ens_type first = define_tag(game, "First"), last = first;
    for (int i = 1; i < ENS_MAX_TYPES; i++) last = define_tag(game, numbered("T", i));
    assert_int_equal(game->errors, 0);
    define_tag(game, "Extra");
    assert_refused(game, ENS_ERROR_LIMIT, "ENS_MAX_TYPES");
    ens_define_dice(game->book, "extra");
    assert_refused(game, ENS_ERROR_LIMIT, "ENS_MAX_TYPES");

    ens_world *world = start(game);
    ens_entity e = ens_spawn_raw(world, (ens_prefab){0}, &(ens_value){.type = last}, 1);
    ens_query query = ens_select_raw(world, &(ens_query_desc){.with = {{last}}, .without = {{first}}});
    assert_same(ens_first(query), e);
    ens_destroy(world, e);
    assert_int_equal(ens_count(query), 0);
}

static void count_call(ens_call *call) { ++*(int *)call->user; }

static void a_rulebook_holds_the_most_rules_and_no_more(void **state) {
    Game *game = *state;
    int calls = 0;
    ens_define(game->book, Damage);
    for (int i = 0; i < ENS_MAX_RULES; i++) {
        assert_ok(ens_reduce(game->book, Damage, count_call, .name = numbered("r", i), .user = &calls));
    }
    ens_reduce(game->book, Damage, nothing);
    assert_refused(game, ENS_ERROR_LIMIT, "ENS_MAX_RULES");
    assert_ok(ens_emit(start(game), Damage));
    assert_int_equal(calls, ENS_MAX_RULES);
}

static void a_bundle_holds_the_most_rules_and_no_more(void **state) {
    Game *game = *state;
    int calls = 0;
    ens_define(game->book, Damage);
    for (int i = 0; i < ENS_MAX_BUNDLE; i++) {
        ens_reduce(game->book, Damage, count_call, .name = numbered("r", i), .user = &calls, .bundle = "all");
    }
    ens_reduce(game->book, Damage, nothing, .bundle = "all");
    assert_refused(game, ENS_ERROR_LIMIT, "ENS_MAX_BUNDLE");
    ens_world *world = start(game);
    ens_attach(world, ens_spawn(world), "all", ENS_NONE);
    assert_ok(ens_emit(world, Damage));
    assert_int_equal(calls, ENS_MAX_BUNDLE);
}

static void the_last_of_the_most_phases_is_resolved(void **state) {
    Game *game = *state;
    int calls = 0;
    ens_define(game->book, Damage, Immune);
    for (int i = 1; i < ENS_MAX_PHASES; i++) assert_ok(ens_define_phase(game->book, numbered("p", i)));
    assert_ok(ens_define_phase(game->book, "last", Damage));
    ens_define_phase(game->book, "extra");
    assert_refused(game, ENS_ERROR_LIMIT, "ENS_MAX_PHASES");
    ens_reduce(game->book, Damage, count_call, .user = &calls);
    ens_watch(game->book, Immune, count_call, .name = "late", .user = &calls, .phase = "last");
    ens_world *world = start(game);
    ens_spawn(world, (Immune));
    ens_schedule(world, (Damage), .after = 1);
    assert_ok(ens_advance(world, 1).status);
    assert_int_equal(calls, 2);
}

static void an_index_takes_the_most_keys_and_no_more(void **state) {
    Game *game = *state;
    ens_define(game->book, Wide);
    ens_index(game->book, Wide, "a, b, c, d, e");
    assert_refused(game, ENS_ERROR_LIMIT, "ENS_MAX_KEYS");
    assert_ok(ens_index(game->book, Wide, "a, b, c, d"));
    ens_world *world = start(game);
    ens_spawn(world, (Wide, .a = 1, .d = 3));
    ens_entity e = ens_spawn(world, (Wide, .a = 1, .d = 4));
    assert_same(ens_first(ens_lookup(world, (Wide, .a = 1, .b = 0, .c = 0, .d = 4))), e);
}

static void each_list_of_an_aspect_takes_the_most_terms_and_no_more(void **state) {
    Game *game = *state;
    ens_aspect_desc full = {.name = "full"};
    ens_value values[ENS_MAX_TERMS + 1] = {0};
    for (int i = 0; i < ENS_MAX_TERMS; i++) {
        values[i].type = full.with.items[i] = define_tag(game, numbered("With", i));
        values[ENS_MAX_TERMS].type = full.any.items[i] = define_tag(game, numbered("Any", i));
        full.without.items[i] = define_tag(game, numbered("Without", i));
    }
    ens_define(game->book, Immune);
    assert_ok(ens_define_aspect_raw(game->book, &full));
    ens_define_aspect(game->book, "fuller", .aspect = "full", ENS_WITH(Immune));
    assert_refused(game, ENS_ERROR_LIMIT, "ENS_MAX_TERMS");

    ens_world *world = start(game);
    ens_spawn_raw(world, (ens_prefab){0}, values, ENS_MAX_TERMS);
    ens_entity e = ens_spawn_raw(world, (ens_prefab){0}, values, ENS_MAX_TERMS + 1);
    ens_query query = ens_select(world, .aspect = "full");
    assert_same(ens_first(query), e);
    ens_add_raw(world, e, &(ens_value){.type = full.without.items[ENS_MAX_TERMS - 1]});
    assert_false(ens_next(&query));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_bad_field_is_refused_by_name_and_defines_nothing),
        GAME_TEST(fields_must_differ_and_lie_apart_inside_their_type),
        GAME_TEST(a_bad_type_is_refused),
        GAME_TEST(define_goes_on_past_an_error_and_returns_the_first),
        GAME_TEST(no_world_is_created_until_an_error_is_acknowledged),
        GAME_TEST(the_first_world_freezes_every_kind_of_definition),
        GAME_TEST(a_rulebook_lives_on_until_its_last_world_is_destroyed),
        GAME_TEST(indexes_links_and_scans_refuse_what_cannot_have_them),
        GAME_TEST(an_index_or_link_is_defined_once),
        GAME_TEST(a_bad_aspect_is_refused),
        GAME_TEST(names_may_be_as_long_as_their_limits),
        GAME_TEST(the_last_of_the_most_fields_can_be_named_watched_and_indexed),
        GAME_TEST(a_component_may_be_as_large_as_its_limit),
        GAME_TEST(a_rulebook_holds_the_most_types_and_no_more),
        GAME_TEST(a_rulebook_holds_the_most_rules_and_no_more),
        GAME_TEST(a_bundle_holds_the_most_rules_and_no_more),
        GAME_TEST(the_last_of_the_most_phases_is_resolved),
        GAME_TEST(an_index_takes_the_most_keys_and_no_more),
        GAME_TEST(each_list_of_an_aspect_takes_the_most_terms_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
