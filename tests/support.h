/* What the cmocka tests share. */
#ifndef ENSUE_TESTS_SUPPORT_H
#define ENSUE_TESTS_SUPPORT_H

#include <ensue/ensue.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* A rulebook, its world once play has started, the errors that they logged, and what the rules had to say. */
typedef struct Game {
    ens_rulebook *book;
    ens_world *world;
    int errors; /* logged, and not yet expected */
    ens_error error;
    char story[8192];
} Game;

static inline void note_error(const ens_error *error, void *user) {
    Game *game = user;
    if (game->errors++ == 0) game->error = *error;
}

static inline int set_up(void **state) {
    Game *game = *state = calloc(1, sizeof(Game));
    if (game) game->book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {note_error, game}});
    return game && game->book ? 0 : -1;
}

/* An error that no test expected fails that test. */
static inline int tear_down(void **state) {
    Game *game = *state;
    int errors = game->errors;
    if (errors) print_error("unexpected error: %s\n", game->error.message);
    ens_destroy_world(game->world);
    ens_destroy_rulebook(game->book);
    free(game);
    return errors ? -1 : 0;
}

/* A test whose *state is a Game with an empty rulebook. */
#define GAME_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

/* Creates the game's world, in place of any earlier one. Its user pointer is the game. */
static inline ens_world *start_with(Game *game, ens_world_desc desc) {
    desc.user = game;
    ens_destroy_world(game->world);
    game->world = ens_create_world(game->book, &desc);
    if (!game->world) fail_msg("no world: %s", game->error.message);
    return game->world;
}

static inline ens_world *start(Game *game) { return start_with(game, (ens_world_desc){0}); }

/* Adds a word to the story. */
__attribute__((format(printf, 2, 3))) static inline void say(const ens_world *world, const char *format, ...) {
    Game *game = ens_world_user(world);
    size_t used = strlen(game->story);
    assert_true(used + 2 < sizeof game->story);
    if (used) game->story[used++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(game->story + used, sizeof game->story - used, format, arguments);
    va_end(arguments);
}

/* Checks the story so far, and starts a new one. */
#define assert_story(game, expected)                  \
    do {                                              \
        assert_string_equal((game)->story, expected); \
        (game)->story[0] = 0;                         \
    } while (0)

/* Checks that exactly one error was logged since the last such check, and that its message has this text in it. */
#define assert_error(game, expected, text)                                                       \
    do {                                                                                         \
        assert_int_equal((game)->errors, 1);                                                     \
        assert_string_equal(ens_status_name((game)->error.status), ens_status_name(expected));   \
        if (!strstr((game)->error.message, text)) fail_msg("got \"%s\"", (game)->error.message); \
        (game)->errors = 0;                                                                      \
    } while (0)

#define assert_status(status, expected) assert_string_equal(ens_status_name(status), ens_status_name(expected))
#define assert_ok(status)               assert_status(status, ENS_OK)
#define assert_same(a, b)               assert_int_equal((a).id, (b).id)

#endif
