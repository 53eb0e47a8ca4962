/* The dungeon, for cmocka's tests. */
#ifndef ENSUE_TESTS_DUNGEON_TESTS_H
#define ENSUE_TESTS_DUNGEON_TESTS_H

#include "dungeon.h"
#include "saving.h"

/* The writer has a furnished dungeon with a history, and the reader has the same rules but no world yet. */
static inline int set_up_dungeon(void **state) {
    if (set_up_transfer(state)) return -1;
    TRANSFER(state);
    define_dungeon(writer->book, FIRST_EDITION);
    define_dungeon(reader->book, FIRST_EDITION);
    return furnish(start_with(writer, (ens_world_desc){.seed = 1, .history_actions = 100})) ? -1 : 0;
}

#define DUNGEON_TEST(test) cmocka_unit_test_setup_teardown(test, set_up_dungeon, tear_down_transfer)

/* As TRANSFER, and `world` is the writer's. */
#define DUNGEON(state) \
    TRANSFER(state);   \
    ens_world *world = writer->world

static inline void play_scenes(ens_world *world, int first, int end) {
    while (first < end) play_scene(world, first++);
}

#endif
