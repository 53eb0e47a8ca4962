/* What the tests of viewers share: a game in the parlour, and Alice's stage of it. */
#ifndef ENSUE_TESTS_VIEWING_H
#define ENSUE_TESTS_VIEWING_H

#include "masking.h"

typedef struct Viewing {
    Game game; /* first, so that `say` and tear_down serve */
    Parlour at;
    ens_stage *stage;
    const ens_world *shown;
    int askings; /* of the predicate */
} Viewing;

static inline int open_viewing(void **state) {
    Viewing *viewing = *state = calloc(1, sizeof(Viewing));
    if (!viewing) return -1;
    viewing->game.book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {note_error, &viewing->game}});
    if (viewing->game.book) define_parlour(viewing->game.book);
    return viewing->game.book ? 0 : -1;
}

static inline int close_viewing(void **state) {
    ens_destroy_stage(((Viewing *)*state)->stage);
    return tear_down(state);
}

#define VIEWING_TEST(test) cmocka_unit_test_setup_teardown(test, open_viewing, close_viewing)

static inline ens_rulebook *book_of(void **state) { return ((Game *)*state)->book; }

static inline ens_world *start_viewing(Viewing *viewing, ens_sight_desc sight) {
    sight.user = &viewing->askings;
    assert_ok(ens_define_sight_raw(viewing->game.book, &sight));
    ens_world *world = start_with(&viewing->game, (ens_world_desc){.trace = true});
    viewing->at = furnish_parlour(world);
    viewing->stage = ens_create_stage(world, &(ens_stage_desc){.viewer = viewing->at.alice});
    assert_non_null(viewing->stage);
    viewing->shown = ens_stage_world(viewing->stage);
    return world;
}

/* Starts the game, and declares a test's `viewing` and `world`. It takes the settings of ens_define_sight. */
#define VIEWING_WITH(state, ...) \
    Viewing *viewing = *(state); \
    ens_world *world = start_viewing(viewing, (ens_sight_desc){__VA_ARGS__})

#define VIEWING(state) VIEWING_WITH(state, .of_entity = who_sees)

static inline ens_entity seen(const Viewing *viewing, ens_entity real) {
    return ens_seen_entity(ens_stage_feed(viewing->stage), real);
}

static inline uint32_t waiting(const Viewing *viewing) { return ens_read_stage(viewing->stage).waiting; }

/* Flushes, shows all that waits, and compares the stage with the world. */
static inline void catch_up(const Viewing *viewing) {
    assert_ok(ens_flush(viewing->game.world));
    show_all(viewing->stage);
    assert_masked(&(Masking){viewing->game.world, viewing->shown, ens_stage_feed(viewing->stage), viewing->at.alice});
}

static inline const ens_cue *only_cue(const Viewing *viewing) {
    assert_int_equal(waiting(viewing), 1);
    return ens_next_cue(viewing->stage, 0);
}

#endif
