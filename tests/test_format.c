/* Values as text. */
#include "every_kind.h"

#define format(world, Type, value, line) ens_format_value(world, ENS_TYPE(Type), value, line, sizeof(line))

static void every_kind_of_field_is_written_plainly(void **state) {
    SKIRMISH(state);
    define_sampler(book);
    ens_world *world = start(game);
    char line[512];
    assert_ptr_equal(format(world, Sampler, ens_get(world, spawn_sampler(world), Sampler), line), line);
    assert_string_equal(line, "Sampler{flag = true, i8 = -128, i16 = -2, i32 = -3, i64 = -9223372036854775808, "
                              "u8 = 255, u16 = 2, u32 = 4294967295, u64 = 18446744073709551615, f32 = 1.5, "
                              "f64 = -0.25, mood = ANGRY, entity = 1:1, prefab = orc, timer = 1:1, attachment = 1:1, "
                              "text = \"a text of some length\", moods = [SLY, CALM], texts = [\"one\", \"\"], "
                              "trio = {-1, 0, 3}}");
    assert_says(format(world, Sampler, &(Sampler){0}, line),
                "entity = none, prefab = none, timer = none, attachment = none, text = \"\", moods = [], texts = []");
    assert_string_equal(format(world, Note, &(Note){5}, line), "Note{number = 5}");
    assert_string_equal(format(world, Go, &(Go){0}, line), "Go");
    assert_string_equal(format(world, Health, NULL, line), "Health");
}

static void what_does_not_fit_ends_in_an_ellipsis(void **state) {
    static const char whole[] = "Health{hp = 1, max = 2}";
    SKIRMISH(state);
    ens_world *world = start(game);
    for (size_t size = 4; size <= sizeof whole; size++) {
        char *line = malloc(size), expected[sizeof whole];
        memcpy(expected, whole, sizeof whole);
        if (size < sizeof whole) memcpy(expected + size - 4, "...", 4);
        assert_string_equal(ens_format_value(world, ENS_TYPE(Health), &(Health){1, 2}, line, size), expected);
        free(line);
    }
}

static void a_text_cannot_break_the_line_or_drive_a_terminal(void **state) {
    SKIRMISH(state);
    ens_define(book, Loot);
    ens_world *world = start(game);
    char line[64];
    format(world, Loot, &(Loot){ens_make_text(world, "a\nb\x1B[2J\x7F\xC2\x9Bz")}, line);
    assert_null(strpbrk(line, "\n\x1B\x7F\x9B"));
    assert_says(line, "z\"}");
}

static void a_bad_request_is_an_error_and_gives_an_empty_line(void **state) {
    SKIRMISH(state);
    ens_world *world = start(game);
    char line[16], scrap[3];
    assert_string_equal(format(world, Note, &(Note){0}, scrap), "");
    assert_error(game, ENS_ERROR_INVALID, "4 bytes");
    assert_string_equal(format(world, Heat, &(Heat){0}, line), "");
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "Heat");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(every_kind_of_field_is_written_plainly),
        GAME_TEST(what_does_not_fit_ends_in_an_ellipsis),
        GAME_TEST(a_text_cannot_break_the_line_or_drive_a_terminal),
        GAME_TEST(a_bad_request_is_an_error_and_gives_an_empty_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
