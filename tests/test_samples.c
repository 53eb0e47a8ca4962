/* The files in samples/, which stand for those that players have. docs/format.md says how to add to them. */
#include "dungeon_tests.h"

#define SAVE      SAMPLES "/format-1.save"
#define RECORDING SAMPLES "/format-1.recording"
#define SAVE_HASH UINT64_C(0xE44E897237C1DC36)

static void the_sample_save_has_its_values_and_hash(void **state) {
    TRANSFER(state);
    ens_world *world = start(reader);
    assert_ok(ens_load_file(world, SAVE, NULL));
    assert_int_equal(ens_hash(world), SAVE_HASH);
    assert_value(world, HERO, "Health{hp = 37, mood = ANGRY}");
    assert_value(world, HERO, "Place{x = 1.5, y = 0}");
    assert_value(world, HERO,
                 "Gear{weight = -3, worth = 12, metal = IRON, runes = {0, 0, 0, 0}, dents = [3, -4], rust = true}");
    assert_value(world, HERO,
                 "Diary{name = \"Zo\xC3\xAB\", kin = orc, fuse = 3:1, charm = 1:1, words = [\"Zo\xC3\xAB\", \"\", "
                 "\"rope\"], moods = [AFRAID, CALM], weights = [0.25, -8], pair = {\"\", \"rope\"}}");
    assert_value(world, HOUND, "Pet{master = 1:1}");
    assert_true(ens_get(world, CELLAR, Map)->tiles[5] == 1 && ens_get(world, CELLAR, Map)->tiles[299] == 7);
    assert_false(ens_alive(world, ORC));
    assert_int_equal(ens_open_choices(world, NULL, 0), 2);
    assert_string_equal(ens_text_chars(world, ens_option(world, ens_choice_of(world, HERO), Loot, 0)->label), "copper");
}

/* If this fails, the format or the game has changed. */
static void the_library_still_writes_the_sample_save(void **state) {
    DUNGEON(state);
    static unsigned char sample[1 << 16];
    FILE *file = fopen(SAVE, "rb");
    assert_non_null(file);
    size_t size = fread(sample, 1, sizeof sample, file);
    fclose(file);
    play_scenes(world, 0, RAID_SCENE + 1);
    assert_saves_as(world, &(ens_buffer){.bytes = sample, .size = size});
}

static void later_editions_load_the_sample_save(void **state) {
    TRANSFER(state);
    define_dungeon(start_over(reader), THIRD_EDITION);
    assert_ok(ens_load_file(start(reader), SAVE, NULL));
    assert_value(reader->world, HERO,
                 "Kit{dents = [3, -4], runes = {0, 0}, metal = STEEL, price = 12, weight = -3, shine = 9}");
    assert_value(reader->world, HERO, "Purse{coins = 10}");
    answer_all(reader->world);
    assert_false(ens_waiting(reader->world));
}

static void the_sample_recording_replays_as_the_game_plays(void **state) {
    DUNGEON(state);
    assert_ok(ens_start_replay_file(start(reader), RECORDING, NULL));
    assert_same_state(world, reader->world);
    for (uint64_t left = ens_read_replay(reader->world).count; left > 1; left--)
        assert_true(ens_replay_next(reader->world));
    play_scenes(world, 0, SCENES);
    assert_same_state(world, reader->world);

    ens_replay_info info = play_to_end(reader->world);
    assert_true(info.status == ENS_OK && !info.cut_short);
    assert_int_equal(ens_hash(reader->world), SAVE_HASH);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DUNGEON_TEST(the_sample_save_has_its_values_and_hash),
        DUNGEON_TEST(the_library_still_writes_the_sample_save),
        DUNGEON_TEST(later_editions_load_the_sample_save),
        DUNGEON_TEST(the_sample_recording_replays_as_the_game_plays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
