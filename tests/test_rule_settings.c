/* Defining rules: their names, the settings that are refused, and messages that are safe to print. */
#include "skirmish.h"

ENS_COMPONENT(Stranger, (int32_t, age));
ENS_COMPONENT(Target, (ens_entity, foe), ENS_ARRAY(int32_t, scars, 2));
ENS_EVENT(Sweep, ENS_ARRAY(ens_entity, targets, 2));

/* The definition of the rule `speak` fails like this, and leaves no rule behind. */
#define assert_refused(definition, expected, text)                     \
    do {                                                               \
        assert_status(definition, expected);                           \
        assert_error(game, expected, text);                            \
        assert_says(game->error.message, "rule speak: ");              \
        assert_status(ens_take_rulebook_error(book).status, expected); \
        assert_null(ens_rule_at(book, 0));                             \
    } while (0)

static void a_rules_name_is_its_callbacks_unless_given_and_must_be_unique(void **state) {
    SKIRMISH(state);
    assert_ok(ens_reduce(book, Go, score));
    assert_status(ens_after_hook(book, Go, score), ENS_ERROR_DUPLICATE);
    assert_error(game, ENS_ERROR_DUPLICATE, "\"score\"");
    assert_status(ens_watch(book, Health, die, .name = "score"), ENS_ERROR_DUPLICATE);
    assert_error(game, ENS_ERROR_DUPLICATE, "\"score\"");
    assert_status(ens_watch(book, Health, NULL, .end = score), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "needs a name");
    assert_status(ens_define_rule(book, NULL), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "rule");
    assert_ok(ens_after_hook(book, Go, score, .name = "again"));
    ens_take_rulebook_error(book);
    assert_ok(ens_emit(start(game), Go));
    assert_int_equal(points(game->world), 2);
    assert_status(ens_reduce(book, Go, die), ENS_ERROR_FROZEN);
    assert_error(game, ENS_ERROR_FROZEN, "rule");
}

static void the_rulebook_lists_copies_of_its_rules_with_defaults_filled_in(void **state) {
    SKIRMISH(state);
    char field[] = "hp", name[] = "mine";
    ens_watch(book, Health, speak, .name = name, .field = field, .priority = -1);
    ens_watch(book, Immune, die);
    ens_watch_aspect(book, score, ENS_WITH(Health));
    ens_check(book, Health, forbid);
    field[0] = name[0] = 'x';
    const char *const names[] = {"mine", "die", "score", "forbid"};
    const uint32_t notices[] = {ENS_CHANGED, ENS_ADDED | ENS_REMOVED, ENS_ENTERED | ENS_LEFT, ENS_CHANGED | ENS_ADDED};
    for (uint32_t i = 0; i < 4; i++) {
        assert_string_equal(ens_rule_at(book, i)->name, names[i]);
        assert_int_equal(ens_rule_at(book, i)->on, notices[i]);
    }
    assert_string_equal(ens_rule_at(book, 0)->field, "hp");
    assert_null(ens_rule_at(book, 4));
}

static void unknown_names_and_fields_are_named(void **state) {
    SKIRMISH(state);
    assert_refused(ens_watch(book, Stranger, speak), ENS_ERROR_UNKNOWN_NAME, "Stranger");
    assert_refused(ens_reduce(book, Sweep, speak), ENS_ERROR_UNKNOWN_NAME, "Sweep");
    assert_refused(ens_system(book, speak, ENS_WITH(Stranger)), ENS_ERROR_UNKNOWN_NAME, "Stranger");
    assert_refused(ens_system(book, speak, .aspect = "undead"), ENS_ERROR_UNKNOWN_NAME, "undead");
    assert_refused(ens_system(book, speak, .phase = "dusk"), ENS_ERROR_UNKNOWN_NAME, "dusk");
    assert_refused(ens_watch(book, Health, speak, .field = "hp, mana"), ENS_ERROR_UNKNOWN_FIELD, "mana");
    assert_says(game->error.message, "Health");
    assert_refused(ens_hook(book, Damage, speak, .role = "victim"), ENS_ERROR_UNKNOWN_FIELD, "victim");
    assert_says(game->error.message, "Damage");
    assert_refused(ens_system(book, speak, ENS_WITH(Health), .order_by = "Health.speed"), ENS_ERROR_UNKNOWN_FIELD,
                   "speed");
}

static void a_misspelt_type_is_named_as_a_watchers_type_or_in_a_rules_aspect(void **state) {
    SKIRMISH(state);
    ens_type misspelt = ens_type_named(book, "Helth");
    const ens_rule_desc rules[] = {
        {.step = ENS_STEP_WATCH, .type = misspelt, .run = speak, .name = "speak"},
        {.step = ENS_STEP_WATCH, .type = misspelt, .run = speak, .name = "speak", ENS_WITH(Poison)},
        {.step = ENS_STEP_SYSTEM, .run = speak, .name = "speak", .with = {{misspelt}}},
        {.step = ENS_STEP_SYSTEM, .run = speak, .name = "speak", .any = {{ENS_TYPE(Poison), misspelt}}},
        {.step = ENS_STEP_SYSTEM, .run = speak, .name = "speak", .without = {{misspelt}}},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        assert_refused(ens_define_rule(book, &rules[i]), ENS_ERROR_UNKNOWN_NAME, "Helth");
    }
}

static void a_misspelt_type_is_named_in_a_named_aspect_or_a_query(void **state) {
    SKIRMISH(state);
    ens_type misspelt = ens_type_named(book, "Helth");
    ens_aspect_desc living = {.name = "living", .with = {{misspelt}}};
    assert_status(ens_define_aspect_raw(book, &living), ENS_ERROR_UNKNOWN_NAME);
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "Helth");
    ens_take_rulebook_error(book);
    ens_world *world = start(game);
    unit(world, 'a');
    const ens_query_desc queries[] = {{.with = {{misspelt}}}, {.any = {{misspelt}}}, {.without = {{misspelt}}}};
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        assert_int_equal(ens_count(ens_select_raw(world, &queries[i])), 0);
        assert_error(game, ENS_ERROR_UNKNOWN_NAME, "Helth");
    }
}

static void types_and_fields_of_the_wrong_kind_are_named(void **state) {
    SKIRMISH(state);
    ens_define(book, Target, Sweep);
    assert_refused(ens_reduce(book, Health, speak), ENS_ERROR_WRONG_TYPE, "Health");
    assert_refused(ens_ending(book, Score, speak), ENS_ERROR_WRONG_TYPE, "Score");
    assert_refused(ens_watch(book, Damage, speak), ENS_ERROR_WRONG_TYPE, "Damage");
    assert_refused(ens_system(book, speak, ENS_WITH(Damage)), ENS_ERROR_WRONG_TYPE, "Damage");
    assert_refused(ens_check(book, ens_child, speak), ENS_ERROR_WRONG_TYPE, "ens_child");
    assert_refused(ens_watch(book, Score, speak, ENS_WITH(Health)), ENS_ERROR_WRONG_TYPE, "Score");
    assert_refused(ens_hook(book, Damage, speak, .role = "amount"), ENS_ERROR_WRONG_TYPE, "Damage.amount");
    assert_refused(ens_hook(book, Sweep, speak, .role = "targets"), ENS_ERROR_WRONG_TYPE, "Sweep.targets");
    assert_refused(ens_watch(book, Target, speak, .field = "foe", ENS_FALLS_TO(0)), ENS_ERROR_WRONG_TYPE, "Target.foe");
    assert_refused(ens_watch(book, Target, speak, .field = "scars", ENS_FALLS_TO(0)), ENS_ERROR_WRONG_TYPE,
                   "Target.scars");
}

static void a_setting_that_does_not_apply_to_the_step_is_named(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "late");
    assert_refused(ens_watch(book, Health, speak, .role = "hp"), ENS_ERROR_INVALID, "role");
    assert_refused(ens_reduce(book, Damage, speak, .field = "amount"), ENS_ERROR_INVALID, "field");
    assert_refused(ens_watch_aspect(book, speak, ENS_WITH(Health), .field = "hp"), ENS_ERROR_INVALID, "field");
    assert_refused(ens_reduce(book, Go, speak, .on = ENS_ADDED), ENS_ERROR_INVALID, "`on`");
    assert_refused(ens_system(book, speak, ENS_FALLS_TO(0)), ENS_ERROR_INVALID, "crossing");
    assert_refused(ens_check(book, Health, speak, .begin = score), ENS_ERROR_INVALID, "begin");
    assert_refused(ens_watch(book, Health, speak, .bundle = "kit", .end = score), ENS_ERROR_INVALID, "end");
    assert_refused(ens_reduce(book, Go, speak, .phase = "late"), ENS_ERROR_INVALID, "phase");
    assert_refused(ens_check(book, Health, speak, .phase = "late"), ENS_ERROR_INVALID, "phase");
    assert_refused(ens_system(book, speak, .manual = true, .phase = "late"), ENS_ERROR_INVALID, "phase");
    assert_refused(ens_system(book, speak, .manual = true, .period = 2), ENS_ERROR_INVALID, "period");
    assert_refused(ens_watch(book, Health, speak, .period = 2), ENS_ERROR_INVALID, "period");
    assert_refused(ens_reduce(book, Go, speak, .manual = true), ENS_ERROR_INVALID, "manual");
    assert_refused(ens_hook(book, Go, speak, .pure = true), ENS_ERROR_INVALID, "pure");
    assert_refused(ens_system(book, speak, .bundle = "kit"), ENS_ERROR_INVALID, "bundle");
    assert_refused(ens_every(book, 2, speak, .type = ENS_TYPE(Health)), ENS_ERROR_INVALID, "type");
    assert_refused(ens_hook(book, Damage, speak, .role = "target", .order_by = "Health.hp"), ENS_ERROR_INVALID,
                   "order_by");
}

static void descending_needs_something_to_order_by(void **state) {
    SKIRMISH(state);
    assert_refused(ens_system(book, speak, ENS_WITH(Health), .descending = true), ENS_ERROR_INVALID, "descending");
}

static void settings_that_make_no_sense_are_refused(void **state) {
    SKIRMISH(state);
    assert_refused(ens_define_rule(book, &(ens_rule_desc){.name = "speak", .run = speak}), ENS_ERROR_INVALID, "step");
    assert_refused(ens_system(book, NULL, .name = "speak"), ENS_ERROR_INVALID, "callback");
    assert_refused(ens_watch_aspect(book, speak), ENS_ERROR_INVALID, "aspect");
    assert_refused(ens_every(book, 0, speak), ENS_ERROR_INVALID, "period");
    assert_refused(ens_system(book, speak, .period = -1), ENS_ERROR_INVALID, "period");
    assert_refused(ens_system(book, speak, .order_by = "Health.hp"), ENS_ERROR_INVALID, "order_by");
    assert_refused(ens_watch(book, Immune, speak, .on = ENS_CHANGED), ENS_ERROR_INVALID, "`on`");
    assert_refused(ens_watch(book, Score, speak, .on = ENS_ADDED), ENS_ERROR_INVALID, "`on`");
    assert_refused(ens_watch(book, Health, speak, .on = ENS_ENTERED), ENS_ERROR_INVALID, "`on`");
    assert_refused(ens_check(book, Health, speak, .on = ENS_REMOVED), ENS_ERROR_INVALID, "`on`");
    assert_refused(ens_watch_aspect(book, speak, ENS_WITH(Health), .on = ENS_ADDED), ENS_ERROR_INVALID, "ENS_ENTERED");
    assert_refused(ens_watch(book, Health, speak, ENS_FALLS_TO(0)), ENS_ERROR_INVALID, "one field");
    assert_refused(ens_watch(book, Health, speak, .field = "hp", .threshold = 3), ENS_ERROR_INVALID, "crossing");
    assert_refused(ens_watch(book, Poison, speak, .on = ENS_ADDED, ENS_RISES_TO(1)), ENS_ERROR_INVALID, "ENS_CHANGED");
    assert_refused(ens_hook(book, Go, speak, .bundle = ""), ENS_ERROR_INVALID, "bundle");
}

static void a_bundle_takes_rules_up_to_its_limit_and_runs_them_in_order(void **state) {
    SKIRMISH(state);
    char names[ENS_MAX_BUNDLE][12], expected[sizeof game->story] = "";
    for (int i = 0; i < ENS_MAX_BUNDLE; i++) {
        (void)snprintf(names[i], sizeof names[i], "%d", i);
        assert_ok(ens_hook(book, Go, speak, AS(names[i]), .bundle = "kit"));
    }
    assert_status(ens_hook(book, Go, speak, .bundle = "kit"), ENS_ERROR_LIMIT);
    assert_error(game, ENS_ERROR_LIMIT, "kit");
    ens_take_rulebook_error(book);
    ens_world *world = start(game);
    for (const char *letter = "ab"; *letter; letter++) {
        ens_attach(world, unit(world, *letter), "kit", ENS_NONE);
        for (int i = 0; i < ENS_MAX_BUNDLE; i++) say(world, "%d:%c", i, *letter);
    }
    memcpy(expected, game->story, sizeof expected);
    game->story[0] = 0;
    assert_ok(ens_emit(world, Go));
    assert_story(game, expected);
}

/* An escape sequence, a line break, a delete, and the one-character form of an escape sequence. */
#define UNPRINTABLE "a\033[2J\r\n\177\302\233z"

static void assert_printable(const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        assert_true(*at >= ' ' && *at != 0x7F);
        assert_false(at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0);
    }
}

static void expect_a_printable_error(Game *game) {
    assert_int_equal(game->errors, 1);
    game->errors = 0;
    assert_printable(game->error.message);
}

static void refuse_rudely(ens_call *call) { ens_refuse(call, "%s", UNPRINTABLE); }

static void control_characters_in_names_and_reasons_never_reach_a_message(void **state) {
    SKIRMISH(state);
    const ens_rule_desc rules[] = {
        {.step = ENS_STEP_SYSTEM, .run = speak, .name = UNPRINTABLE},
        {.step = ENS_STEP_SYSTEM, .run = speak, .name = "phase", .phase = UNPRINTABLE},
        {.step = ENS_STEP_SYSTEM, .run = speak, .name = "aspect", .aspect = UNPRINTABLE},
        {.step = ENS_STEP_HOOK, .type = ENS_TYPE(Damage), .run = speak, .name = "role", .role = UNPRINTABLE},
        {.step = ENS_STEP_HOOK, .type = ENS_TYPE(Damage), .run = speak, .name = "bundle", .bundle = UNPRINTABLE},
        {.step = ENS_STEP_HOOK, .type = {1, UNPRINTABLE}, .run = speak, .name = "type"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        ens_define_rule(book, &rules[i]);
        expect_a_printable_error(game);
    }
    ens_take_rulebook_error(book);
    ens_guard(book, Go, refuse_rudely);
    ens_check(book, Score, refuse_rudely, .name = "check");
    ens_world *world = start(game);
    ens_run(world, UNPRINTABLE);
    expect_a_printable_error(game);
    ens_roll(world, UNPRINTABLE, 6);
    expect_a_printable_error(game);
    ens_attach(world, ENS_WORLD, UNPRINTABLE, ENS_NONE);
    expect_a_printable_error(game);
    ens_fail(world, "%s", UNPRINTABLE);
    expect_a_printable_error(game);
    ens_set(world, ENS_WORLD, Score, points, 1);
    ens_flush(world);
    expect_a_printable_error(game);
    assert_status(ens_emit(world, Go), ENS_REFUSED);
    assert_printable(ens_last_error(world)->message);
}

static void a_rule_name_with_a_high_control_character_never_reaches_a_message(void **state) {
    SKIRMISH(state);
    if (ens_reduce(book, Go, break_down, .name = "a\302\233z") == ENS_OK) ens_emit(start(game), Go);
    expect_a_printable_error(game);
}

static void refuse_at_length(ens_call *call) {
    char reason[1001] = "";
    for (size_t i = 0; i < 1000; i += 2) memcpy(reason + i, "\303\251", 3);
    ens_refuse(call, "%s%s", ens_event(call, Note)->number ? "x" : "", reason);
}

static void a_long_reason_is_cut_between_characters(void **state) {
    SKIRMISH(state);
    ens_guard(book, Note, refuse_at_length);
    ens_world *world = start(game);
    for (int offset = 0; offset < 2; offset++) {
        assert_status(ens_emit(world, Note, .number = offset), ENS_REFUSED);
        const char *message = ens_last_error(world)->message;
        assert_string_equal(message + strlen(message) - 5, "\303\251...");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_rules_name_is_its_callbacks_unless_given_and_must_be_unique),
        GAME_TEST(the_rulebook_lists_copies_of_its_rules_with_defaults_filled_in),
        GAME_TEST(unknown_names_and_fields_are_named),
        GAME_TEST(a_misspelt_type_is_named_as_a_watchers_type_or_in_a_rules_aspect),
        GAME_TEST(a_misspelt_type_is_named_in_a_named_aspect_or_a_query),
        GAME_TEST(types_and_fields_of_the_wrong_kind_are_named),
        GAME_TEST(a_setting_that_does_not_apply_to_the_step_is_named),
        GAME_TEST(descending_needs_something_to_order_by),
        GAME_TEST(settings_that_make_no_sense_are_refused),
        GAME_TEST(a_bundle_takes_rules_up_to_its_limit_and_runs_them_in_order),
        GAME_TEST(control_characters_in_names_and_reasons_never_reach_a_message),
        GAME_TEST(a_rule_name_with_a_high_control_character_never_reaches_a_message),
        GAME_TEST(a_long_reason_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
