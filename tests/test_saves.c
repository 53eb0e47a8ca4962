/* Saves in memory, under one rulebook. */
#include "dungeon_tests.h"
#include "tally.h"

#include <math.h>

static void every_kind_of_field_comes_back(void **state) {
    DUNGEON(state);
    assert_ok(carry(state, NULL));
    ens_world *loaded = reader->world;
    const Numbers *numbers = ens_get(loaded, HERO, Numbers);
    assert_true(numbers->flag && numbers->i8 == -8 && numbers->i16 == -16 && numbers->i32 == -32);
    assert_true(numbers->u8 == 8 && numbers->u16 == 16 && numbers->u32 == 32);
    assert_true(numbers->i64 == INT64_MIN && numbers->u64 == UINT64_MAX);
    assert_true(numbers->single == 0.5F && numbers->wide == -1e100);
    assert_same(ens_get(loaded, HERO, Hunter)->prey, ORC);
    assert_int_equal(ens_get(loaded, CELLAR, Map)->tiles[299], 7);

    const Diary *diary = ens_get(loaded, HERO, Diary);
    assert_string_equal(ens_text_chars(loaded, diary->name), "Zo\xC3\xAB");
    assert_string_equal(ens_prefab_name(reader->book, diary->kin), "orc");
    assert_string_equal(ens_read_attachment(loaded, diary->charm).bundle, "shield");
    assert_same(((const Hit *)ens_read_timer(loaded, diary->fuse).payload)->cry, diary->name);
    assert_int_equal(ens_list_count(loaded, diary->words), 3);
    assert_same(ens_list_items(loaded, ens_text, diary->words)[2], diary->pair[1]);
    assert_string_equal(ens_text_chars(loaded, diary->pair[1]), "rope");
    assert_int_equal(ens_list_items(loaded, Mood, diary->moods)[0], AFRAID);
    assert_true(ens_list_items(loaded, double, diary->weights)[1] == -8);
    assert_same_state(world, loaded);
}

static void odd_numbers_and_texts_come_back(void **state) {
    DUNGEON(state);
    ens_add(world, HERO, Numbers, .single = -0.0F, .wide = -INFINITY);
    ens_set(world, HERO, Diary, name, ens_make_text_raw(world, "a\0\xFF\r\n", 5));
    assert_ok(carry(state, NULL));
    const Numbers *numbers = ens_get(reader->world, HERO, Numbers);
    assert_true(numbers->single == 0 && signbit(numbers->single) && numbers->wide == -INFINITY);
    assert_same(ens_get(reader->world, HERO, Diary)->name, ens_make_text_raw(reader->world, "a\0\xFF\r\n", 5));
}

static void a_world_loaded_at_any_scene_has_the_same_future(void **state) {
    DUNGEON(state);
    for (int scene = 0; scene < SCENES; scene++) {
        start(reader);
        assert_ok(carry(state, NULL));
        assert_same_state(world, reader->world);
        ens_world *twins[] = {ens_clone(world, NULL), reader->world};
        for (int i = 0; i < 2; i++) {
            answer_all(twins[i]);
            ens_spawn(twins[i], (Health), (Poisoned));
            ens_advance(twins[i], 9);
        }
        assert_same_state(twins[0], twins[1]);
        ens_destroy_world(twins[0]);
        play_scene(world, scene);
    }
}

static void a_loaded_choice_can_be_cancelled(void **state) {
    DUNGEON(state);
    ens_world *before = ens_clone(world, NULL);
    play_scene(world, RAID_SCENE);
    assert_ok(carry(state, NULL));
    assert_ok(ens_cancel_choice(reader->world, ens_choice_of(reader->world, HERO)));
    assert_same_state(before, reader->world);
    ens_destroy_world(before);
}

static void a_ticket_does_not_outlast_a_load(void **state) {
    DUNGEON(state);
    play_scene(world, RAID_SCENE);
    ens_choice choice = ens_choice_of(world, HERO);
    assert_ok(ens_save(world, bytes));
    assert_ok(load(writer, bytes));
    assert_status(ens_answer(world, choice, 0), ENS_ERROR_STALE);
    assert_error(writer, ENS_ERROR_STALE, "no longer open");
    assert_ok(ens_answer(world, ens_choice_of(world, HERO), 0));
}

static void indexes_links_children_and_the_ending_work_after_a_load(void **state) {
    DUNGEON(state);
    ens_set(world, ORC, Health, mood, AFRAID);
    ens_spawn(start(reader), (Health, .mood = AFRAID));
    assert_ok(carry(state, NULL));
    ens_world *loaded = reader->world;
    assert_int_equal(ens_count(ens_lookup(loaded, (Health, .mood = AFRAID))), 1);
    assert_same(ens_first(ens_lookup(loaded, (Diary, .name = ens_make_text(loaded, "Zo\xC3\xAB")))), HERO);
    assert_same(ens_child_at(loaded, CELLAR, 0), HOUND);
    ens_destroy(loaded, ORC);
    assert_same(ens_get(loaded, HERO, Hunter)->prey, ENS_NONE);
    ens_destroy(loaded, HERO);
    assert_false(ens_alive(loaded, HOUND));

    assert_ok(ens_save(loaded, bytes));
    assert_ok(load(writer, bytes));
    assert_true(ens_ended(world));
}

static void a_large_world_with_gaps_replaces_a_larger_one(void **state) {
    DUNGEON(state);
    for (uint32_t i = 0; i < 5000; i++) {
        ens_entity entity = ens_spawn(world, (Place, .x = (float)i), (Purse, .coins = 1000 + i));
        if (i % 700 == 0) ens_add(world, entity, Map);
        if (i % 7 == 0 || (i > 1000 && i < 3500)) ens_destroy(world, entity);
    }
    start(reader);
    for (int i = 0; i < 9000; i++) ens_spawn(reader->world, (Place), (Hunter));
    assert_ok(carry(state, NULL));
    assert_same_state(world, reader->world);
    assert_int_equal(ens_count(ens_select(reader->world, ENS_WITH(Hunter))), 1);
    for (int i = 0; i < 4000; i++) assert_same(ens_spawn(world), ens_spawn(reader->world));
}

static void an_empty_world_comes_back(void **state) {
    TRANSFER(state);
    ens_spawn(start(reader));
    assert_ok(carry(state, NULL));
    assert_int_equal(ens_count(ens_select(reader->world)), 0);
    assert_same_state(writer->world, reader->world);
}

/* Equal states. */

static void padding_nans_and_text_ids_leave_no_trace(void **state) {
    TRANSFER(state);
    ens_world *worlds[] = {start(writer), start(reader)};
    ens_make_text(worlds[1], "made first");
    for (int i = 0; i < 2; i++) {
        ens_entity entity = ens_spawn(worlds[i], (Place), (Numbers), (Diary, .name = ens_make_text(worlds[i], "same")));
        assert_ok(ens_flush(worlds[i]));
        Numbers *numbers = memset(ens_edit(worlds[i], entity, Numbers), i ? 0xFF : 0, sizeof(Numbers));
        numbers->flag = true;
        numbers->i8 = 0, numbers->i16 = 0, numbers->i32 = 0, numbers->i64 = 0;
        numbers->u8 = 0, numbers->u16 = 0, numbers->u32 = 0, numbers->u64 = 0;
        numbers->single = i ? -NAN : NAN;
        numbers->wide = i ? nan("7") : NAN;
        ens_edit(worlds[i], entity, Place)->y = i ? -nanf("9") : NAN;
    }
    assert_same_state(worlds[0], worlds[1]);
}

static void what_was_undone_or_aborted_leaves_no_trace(void **state) {
    DUNGEON(state);
    assert_ok(ens_save(world, bytes));
    ens_moment mark = ens_mark(world);
    play_scenes(world, 0, SCENES);
    assert_ok(ens_rewind(world, mark));
    ens_begin(world);
    for (int i = 0; i < 200; i++) ens_spawn(world, (Health), (Poisoned));
    ens_abort(world);
    assert_saves_as(world, bytes);
}

static void a_save_holds_no_settings(void **state) {
    DUNGEON(state);
    furnish(start_with(reader, (ens_world_desc){.seed = 1, .audit = true, .trace = true, .max_chain = 50}));
    assert_same_state(world, reader->world);
}

/* The calls. */

static void saving_flushes_and_loading_runs_no_rules(void **state) {
    DUNGEON(state);
    ens_set(world, ORC, Health, hp, 0);
    assert_ok(ens_save(world, bytes));
    assert_false(ens_alive(world, ORC));

    furnish(start(reader));
    ens_set(reader->world, HERO, Purse, coins, 666);
    assert_ok(load(reader, bytes));
    assert_int_equal(ens_last_action(reader->world).count, 0);
    assert_ok(ens_flush(reader->world));
    assert_saves_as(reader->world, bytes);
}

static void loading_empties_the_history(void **state) {
    DUNGEON(state);
    ens_moment mark = ens_mark(world);
    play_scenes(world, 0, 2);
    assert_ok(ens_undo(world));
    assert_ok(ens_save(world, bytes));
    assert_ok(load(writer, bytes));
    assert_status(ens_undo(world), ENS_REFUSED);
    assert_status(ens_redo(world), ENS_REFUSED);
    assert_status(ens_rewind(world, mark), ENS_ERROR_STALE);
    assert_error(writer, ENS_ERROR_STALE, "");
    play_scene(world, RAID_SCENE);
    assert_ok(ens_undo(world));
    assert_saves_as(world, bytes);
}

static void a_failed_load_keeps_the_history_and_the_writes_that_await_a_flush(void **state) {
    DUNGEON(state);
    assert_ok(ens_save(world, bytes));
    ens_moment mark = ens_mark(world);
    play_scene(world, 0);
    ens_set(world, ORC, Health, hp, 0);
    assert_status(ens_load(world, bytes->bytes, bytes->size - 1, NULL), ENS_ERROR_CORRUPT);
    assert_error(writer, ENS_ERROR_CORRUPT, "cut short");
    assert_true(ens_alive(world, ORC));
    assert_ok(ens_flush(world));
    assert_false(ens_alive(world, ORC));
    assert_ok(ens_rewind(world, mark));
    assert_saves_as(world, bytes);
}

static void a_buffer_is_reused_and_outlives_its_world(void **state) {
    DUNGEON(state);
    assert_ok(ens_save(world, bytes));
    const ens_buffer first = *bytes;
    assert_ok(ens_save(world, bytes));
    assert_ptr_equal(bytes->bytes, first.bytes);
    assert_int_equal(bytes->size, first.size);
    start_over(writer);
    assert_ok(load(reader, bytes));
    ens_free_buffer(bytes);
    assert_memory_equal(bytes, &(ens_buffer){0}, sizeof *bytes);
}

static void a_failed_save_leaves_the_buffer_empty(void **state) {
    DUNGEON(state);
    assert_ok(ens_save(world, bytes));
    ens_set(world, HERO, Purse, coins, 666);
    assert_status(ens_save(world, bytes), ENS_ERROR_RULE);
    assert_error(writer, ENS_ERROR_RULE, "cursed");
    assert_int_equal(bytes->size, 0);
}

static void a_value_that_could_not_be_loaded_is_not_saved(void **state) {
    TRANSFER(state);
    ens_define(writer->book, Health);
    ens_entity entity = ens_spawn(start(writer), (Health));
    assert_ok(ens_flush(writer->world));
    ens_edit(writer->world, entity, Health)->mood = (Mood)3;
    assert_status(ens_save(writer->world, bytes), ENS_ERROR_INVALID);
    assert_error(writer, ENS_ERROR_INVALID, "Health.mood");
}

static void null_arguments_are_refused(void **state) {
    DUNGEON(state);
    assert_status(ens_save(world, NULL), ENS_ERROR_INVALID);
    assert_error(writer, ENS_ERROR_INVALID, "NULL");
    assert_status(ens_load(world, NULL, 10, NULL), ENS_ERROR_INVALID);
    assert_error(writer, ENS_ERROR_INVALID, "NULL");
    assert_status(ens_load(world, NULL, 0, NULL), ENS_ERROR_CORRUPT);
    assert_error(writer, ENS_ERROR_CORRUPT, "empty");
}

static void nothing_is_loaded_inside_a_transaction_or_preview(void **state) {
    DUNGEON(state);
    assert_ok(ens_save(world, bytes));
    ens_begin(world);
    assert_status(load(writer, bytes), ENS_ERROR_MISPLACED);
    assert_error(writer, ENS_ERROR_MISPLACED, "ens_load");
    ens_abort(world);
    ens_begin_preview(world);
    assert_status(load(writer, bytes), ENS_ERROR_MISPLACED);
    assert_error(writer, ENS_ERROR_MISPLACED, "ens_load");
    ens_end_preview(world);
}

static void save_in_rule(ens_call *call) { ens_save(call->world, call->user); }
static void load_in_rule(ens_call *call) { load(ens_world_user(call->world), call->user); }

static void rules_can_neither_save_nor_load(void **state) {
    TRANSFER(state);
    ens_system(writer->book, save_in_rule, .user = bytes);
    ens_system(writer->book, load_in_rule, .user = bytes);
    assert_ok(ens_save(start(writer), bytes));
    assert_status(ens_run(writer->world, "load_in_rule"), ENS_ERROR_MISPLACED);
    assert_error(writer, ENS_ERROR_MISPLACED, "ens_load");
    assert_status(ens_run(writer->world, "save_in_rule"), ENS_ERROR_MISPLACED);
    assert_error(writer, ENS_ERROR_MISPLACED, "ens_save");
}

static void max_bytes_bounds_the_file_and_its_state(void **state) {
    DUNGEON(state);
    assert_ok(ens_save(world, bytes));
    assert_status(carry(state, &(ens_load_desc){.max_bytes = bytes->size - 1}), ENS_ERROR_LIMIT);
    assert_error(reader, ENS_ERROR_LIMIT, "max_bytes");
    assert_status(carry(state, &(ens_load_desc){.max_bytes = bytes->size}), ENS_ERROR_LIMIT);
    assert_error(reader, ENS_ERROR_LIMIT, "max_bytes");
    assert_false(ens_alive(reader->world, HERO));
    assert_ok(carry(state, &(ens_load_desc){.max_bytes = 1 << 20}));
    assert_ok(carry(state, &(ens_load_desc){.max_bytes = SIZE_MAX}));
}

static void a_load_that_runs_out_of_memory_anywhere_changes_nothing(void **state) {
    DUNGEON(state);
    play_scene(world, RAID_SCENE);
    assert_ok(ens_save(world, bytes));
    ens_buffer before = {0};
    for (size_t request = 1;; request++) {
        Tally *tally = start_counted(reader);
        ens_spawn(reader->world, (Health), (Map, .title = ens_make_text(reader->world, "attic")));
        assert_ok(ens_save(reader->world, &before));
        tally->fail_from = tally->fail_to = tally->requests + request;
        ens_status status = load(reader, bytes);
        tally->fail_to = 0;
        if (status) assert_error(reader, ENS_ERROR_MEMORY, "");
        assert_saves_as(reader->world, status ? &before : bytes);
        ens_free_buffer(&before);
        if (!tally->failures) break;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DUNGEON_TEST(every_kind_of_field_comes_back),
        DUNGEON_TEST(odd_numbers_and_texts_come_back),
        DUNGEON_TEST(a_world_loaded_at_any_scene_has_the_same_future),
        DUNGEON_TEST(a_loaded_choice_can_be_cancelled),
        DUNGEON_TEST(a_ticket_does_not_outlast_a_load),
        DUNGEON_TEST(indexes_links_children_and_the_ending_work_after_a_load),
        DUNGEON_TEST(a_large_world_with_gaps_replaces_a_larger_one),
        TRANSFER_TEST(an_empty_world_comes_back),
        DUNGEON_TEST(padding_nans_and_text_ids_leave_no_trace),
        DUNGEON_TEST(what_was_undone_or_aborted_leaves_no_trace),
        DUNGEON_TEST(a_save_holds_no_settings),
        DUNGEON_TEST(saving_flushes_and_loading_runs_no_rules),
        DUNGEON_TEST(loading_empties_the_history),
        DUNGEON_TEST(a_failed_load_keeps_the_history_and_the_writes_that_await_a_flush),
        DUNGEON_TEST(a_buffer_is_reused_and_outlives_its_world),
        DUNGEON_TEST(a_failed_save_leaves_the_buffer_empty),
        TRANSFER_TEST(a_value_that_could_not_be_loaded_is_not_saved),
        DUNGEON_TEST(null_arguments_are_refused),
        DUNGEON_TEST(nothing_is_loaded_inside_a_transaction_or_preview),
        TRANSFER_TEST(rules_can_neither_save_nor_load),
        DUNGEON_TEST(max_bytes_bounds_the_file_and_its_state),
        DUNGEON_TEST(a_load_that_runs_out_of_memory_anywhere_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
