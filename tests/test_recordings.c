/* Recordings and replay, in memory. */
#include "dungeon_tests.h"
#include "tally.h"
#include "ways.h"

/* Stops the writer's recording, and replays it in a new world of the reader's. */
static ens_replay_info replay_with(void **state, ens_world_desc desc) {
    TRANSFER(state);
    assert_ok(ens_stop_recording(writer->world));
    start_with(reader, desc);
    assert_ok(start_replay(reader, bytes));
    return play_to_end(reader->world);
}

static uint64_t assert_plays_alike(Game *writer, Game *reader) {
    ens_replay_info info = play_to_end(reader->world);
    if (info.status) fail_msg("%s", ens_last_error(reader->world)->message);
    assert_true(info.played == info.count && !info.cut_short);
    assert_same_state(writer->world, reader->world);
    return info.count;
}

/* Replays it in a world that traces and records, and then that recording in a plain one. Returns its count. */
static uint64_t assert_replays(void **state) {
    TRANSFER(state);
    assert_ok(ens_stop_recording(writer->world));
    start_with(reader, (ens_world_desc){.trace = true});
    assert_ok(start_replay(reader, bytes));
    assert_ok(ens_record(reader->world, bytes));
    uint64_t count = assert_plays_alike(writer, reader);
    assert_ok(ens_stop_recording(reader->world));

    start(reader);
    assert_ok(start_replay(reader, bytes));
    assert_int_equal(assert_plays_alike(writer, reader), count);
    return count;
}

static void a_whole_game_replays(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    play_scenes(world, 0, SCENES);
    assert_true(assert_replays(state) > SCENES);
}

static void a_recording_can_start_at_any_scene(void **state) {
    DUNGEON(state);
    for (int scene = 0; scene < SCENES; scene++) {
        assert_ok(ens_record(world, bytes));
        play_scene(world, scene);
        assert_ok(replay_with(state, (ens_world_desc){.trace = scene % 2}).status);
        assert_same_state(world, reader->world);
    }
}

static void each_step_is_one_thing_that_the_host_did(void **state) {
    DUNGEON(state);
    uint64_t hashes[8], count = 0;
    assert_ok(ens_record(world, bytes));
    hashes[count++] = ens_hash(world);
    ens_emit(world, Hit, .target = HERO, .amount = 4), hashes[count++] = ens_hash(world);
    ens_run(world, "count_round"), hashes[count++] = ens_hash(world);
    ens_advance(world, 2), hashes[count++] = ens_hash(world);
    ens_emit(world, Bell), hashes[count++] = ens_hash(world);
    ens_cancel_choice(world, ens_choice_of(world, ENS_WORLD)), hashes[count++] = ens_hash(world);
    ens_undo(world), hashes[count++] = ens_hash(world);
    answer_all(world), hashes[count++] = ens_hash(world);
    assert_ok(ens_stop_recording(world));

    assert_ok(start_replay(reader, bytes));
    for (uint64_t played = 0; played < count; played++) {
        assert_int_equal(ens_hash(reader->world), hashes[played]);
        assert_int_equal(ens_read_replay(reader->world).played, played);
        assert_int_equal(ens_read_replay(reader->world).count, count - 1);
        assert_int_equal(ens_replay_next(reader->world), played + 1 < count);
    }
    assert_false(ens_replay_next(reader->world));
    assert_ok(ens_read_replay(reader->world).status);
}

static void tell_beats(const ens_world *world, const ens_action *action) {
    for (const ens_beat *beat = action->beats; beat < action->beats + action->count; beat++)
        say(world, "%d:%d:%s", (int)action->tick, (int)beat->kind, beat->rule ? beat->rule : "");
}

static void a_replay_runs_the_rules_and_shows_the_same_beats(void **state) {
    DUNGEON(state);
    furnish(world = start_with(writer, (ens_world_desc){.on_commit = tell_beats, .history_actions = 9}));
    assert_ok(ens_record(world, bytes));
    writer->story[0] = 0;
    play_scenes(world, 0, SCENES);
    assert_ok(replay_with(state, (ens_world_desc){.on_commit = tell_beats}).status);
    assert_non_null(strstr(reader->story, "sicken"));
    assert_story(reader, writer->story);
}

static void what_left_no_mark_is_not_recorded(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    assert_status(ens_emit(world, Hit, .target = CELLAR), ENS_REFUSED);
    assert_status(ens_emit(world, Loot, .coins = 661), ENS_ERROR_RULE);
    assert_error(writer, ENS_ERROR_RULE, "cursed");
    ens_begin_preview(world);
    ens_reseed(world, 5);
    ens_emit(world, Raid, .player = HERO, .victim = ORC);
    ens_end_preview(world);
    ens_begin(world);
    ens_destroy(world, ORC);
    ens_emit(world, Hit, .target = HERO, .amount = 4);
    ens_abort(world);
    ens_destroy(world, HOUND);
    assert_ok(ens_undo(world));
    assert_status(ens_redo(world), ENS_REFUSED);
    assert_int_equal(assert_replays(state), 0);
}

/* The host's writes. */

static void writes_of_every_way_replay(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    for (way = 0; way < WAY_COUNT; way++) {
        put(world, HERO, Purse, coins, uint32_t, 20 + way);
        if (way == BY_SCAN) break;
        put(world, HERO, Health, hp, uint32_t, 20 + way);
        put(world, CELLAR, Map, tiles[200], uint8_t, (uint8_t)(1 + way));
        put(world, HERO, Diary, name, ens_text, ens_make_text(world, way % 2 ? "odd" : "even"));
        assert_ok(ens_flush(world));
    }
    assert_int_equal(assert_replays(state), WAY_COUNT);
    assert_int_equal(ens_get(reader->world, ENS_WORLD, Score)->wounds, WAY_COUNT - 1);
}

static void writes_of_every_kind_replay(void **state) {
    DUNGEON(state);
    const Diary diary = *ens_get(world, HERO, Diary);
    assert_ok(ens_record(world, bytes));
    ens_entity orc = ens_spawn_from(world, diary.kin, (Poisoned), (Map));
    ens_set_parent(world, orc, CELLAR, HERO);
    ens_shuffle(world, "luck", CELLAR);
    ens_attach(world, orc, "temper", HOUND);
    ens_schedule(world, (Loot, .label = ens_make_text(world, "tip")), .owner = orc, .after = 2);
    ens_flush(world);
    ens_move_timer(world, diary.fuse, 1);
    ens_detach(world, diary.charm);
    ens_reseed(world, 99);
    ens_remove(world, ORC, Health);
    ens_advance(world, 2);
    ens_cancel_timer(world, diary.fuse);
    ens_set(world, orc, Health, hp, 77);
    ens_destroy(world, orc);
    ens_remove(world, CELLAR, Map);
    ens_advance(world, 1);
    ens_destroy(world, CELLAR);
    assert_replays(state);
    assert_true(ens_ended(reader->world));
}

static void a_rejected_write_replays_as_restored(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    ens_set(world, HERO, Health, hp, 101);
    ens_set(world, ORC, Health, hp, 0);
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(writer, ENS_ERROR_REJECTED, "too healthy");
    assert_int_equal(assert_replays(state), 1);
    assert_int_equal(ens_get(reader->world, HERO, Health)->hp, 40);
}

static void writes_whose_reactions_failed_replay_as_standing(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    ens_set(world, HERO, Purse, coins, 666);
    ens_set(world, ORC, Health, hp, 0);
    ens_add(world, HOUND, Poisoned);
    assert_status(ens_flush(world), ENS_ERROR_RULE);
    assert_error(writer, ENS_ERROR_RULE, "cursed");
    ens_advance(world, 3);
    assert_ok(replay_with(state, (ens_world_desc){0}).status);
    assert_error(reader, ENS_ERROR_RULE, "cursed");
    assert_same_state(world, reader->world);
}

static void a_write_while_a_choice_is_open_replays(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    play_scene(world, RAID_SCENE);
    ens_spawn(world, (Health));
    ens_answer(world, ens_choice_of(world, ENS_WORLD), 0);
    ens_destroy(world, HERO);
    assert_int_equal(assert_replays(state), 4);
}

static void a_transaction_replays_as_one_action_without_what_it_took_back(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    ens_begin(world);
    ens_entity guest = ens_spawn(world, (Health));
    ens_emit(world, Hit, .target = guest, .amount = 3);
    ens_begin(world);
    ens_destroy(world, HERO);
    ens_advance(world, 2);
    ens_abort(world);
    ens_emit(world, Hit, .target = CELLAR);
    ens_begin_preview(world);
    ens_emit(world, Hit, .target = ORC, .amount = 9);
    ens_end_preview(world);
    ens_begin(world);
    ens_set(world, guest, Health, hp, 0);
    ens_commit(world);
    ens_advance(world, 3);
    ens_add(world, HOUND, Poisoned);
    assert_ok(ens_commit(world));
    assert_int_equal(assert_replays(state), 1);
}

/* Jumps. */

static void undo_redo_and_rewind_replay(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    ens_moment first = ens_mark(world);
    play_scenes(world, 0, 5);
    ens_moment last = ens_mark(world);
    assert_ok(ens_rewind(world, first));
    assert_ok(ens_redo(world));
    assert_ok(ens_rewind(world, last));
    assert_ok(ens_undo(world));
    play_scenes(world, 4, SCENES);
    assert_replays(state);
}

static void a_jump_can_go_back_before_the_recording_began(void **state) {
    DUNGEON(state);
    play_scenes(world, 0, 2);
    assert_ok(ens_undo(world));
    assert_ok(ens_record(world, bytes));
    assert_ok(ens_redo(world));
    while (ens_undo(world) == ENS_OK) continue;
    assert_ok(ens_redo(world));
    play_scene(world, RAID_SCENE);
    assert_ok(ens_undo(world));
    assert_replays(state);
}

static void loads_and_clones_replay(void **state) {
    DUNGEON(state);
    ens_buffer save = {0};
    ens_world *clone = ens_clone(world, NULL);
    play_scene(clone, RAID_SCENE);
    assert_ok(ens_save(world, &save));
    assert_ok(ens_record(world, bytes));
    play_scene(world, 0);
    assert_ok(ens_clone_into(world, clone));
    answer_all(world);
    assert_ok(load(writer, &save));
    play_scene(world, 0);
    assert_int_equal(assert_replays(state), 6);
    ens_destroy_world(clone);
    ens_free_buffer(&save);
}

/* The calls. */

static void a_recording_can_be_streamed(void **state) {
    DUNGEON(state);
    static unsigned char stream[1 << 16];
    size_t size = 0;
    ens_buffer piece = {0};
    assert_ok(ens_record(world, bytes));
    furnish(start_with(reader, (ens_world_desc){.seed = 1, .history_actions = 100}));
    assert_ok(ens_record(reader->world, &piece));
    for (int scene = 0; scene <= SCENES; scene++) {
        if (scene < SCENES) play_scene(world, scene), play_scene(reader->world, scene);
        if (scene == SCENES) ens_stop_recording(world), ens_stop_recording(reader->world);
        assert_true(size + piece.size <= sizeof stream);
        memcpy(stream + size, piece.bytes, piece.size);
        size += piece.size;
        piece.size = 0;
    }
    ens_free_buffer(&piece);
    assert_same_bytes(bytes, (&(ens_buffer){.bytes = stream, .size = size}));
}

static void starting_flushes_and_replaces_what_the_buffer_had(void **state) {
    DUNGEON(state);
    assert_ok(ens_save(world, bytes));
    ens_set(world, ORC, Health, hp, 0);
    assert_ok(ens_record(world, bytes));
    assert_int_equal(assert_replays(state), 0);
    assert_false(ens_alive(reader->world, ORC));
}

static void a_recording_is_whole_once_it_is_stopped_or_its_world_is_destroyed(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    play_scene(world, 0);
    assert_ok(start_replay(reader, bytes));
    assert_true(ens_read_replay(reader->world).cut_short);
    start_over(writer);
    assert_ok(start_replay(reader, bytes));
    ens_free_buffer(bytes);
    ens_replay_info info = play_to_end(reader->world);
    assert_true(info.status == ENS_OK && info.played == 1 && !info.cut_short);
}

static void misplaced_calls_are_refused(void **state) {
    DUNGEON(state);
    assert_ok(ens_stop_recording(world));
    assert_false(ens_replay_next(world));
    assert_int_equal(ens_read_replay(world).count, 0);
    assert_status(ens_record(world, NULL), ENS_ERROR_INVALID);
    assert_error(writer, ENS_ERROR_INVALID, "NULL");
    assert_status(ens_start_replay(world, NULL, 1, NULL), ENS_ERROR_INVALID);
    assert_error(writer, ENS_ERROR_INVALID, "NULL");
    assert_ok(ens_record(world, bytes));
    assert_status(ens_record(world, bytes), ENS_ERROR_MISPLACED);
    assert_error(writer, ENS_ERROR_MISPLACED, "already");

    ens_begin(world);
    assert_status(ens_stop_recording(world), ENS_ERROR_MISPLACED);
    assert_error(writer, ENS_ERROR_MISPLACED, "inside a transaction");
    ens_abort(world);
    ens_begin_preview(world);
    assert_status(start_replay(writer, bytes), ENS_ERROR_MISPLACED);
    assert_error(writer, ENS_ERROR_MISPLACED, "ens_start_replay");
    ens_end_preview(world);
    assert_int_equal(assert_replays(state), 0);
}

static void a_recording_that_runs_out_of_memory_says_so_and_play_goes_on(void **state) {
    DUNGEON(state);
    (void)world;
    int stopped = 0;
    for (size_t request = 1;; request++) {
        Tally *tally = start_counted(writer);
        furnish(writer->world);
        assert_ok(ens_record(writer->world, bytes));
        tally->fail_from = tally->fail_to = tally->requests + request;
        ens_status played = ens_emit(writer->world, Raid, .player = HERO, .victim = ORC);
        tally->fail_to = 0;
        ens_status status = ens_stop_recording(writer->world);
        if (played || status) assert_error(writer, ENS_ERROR_MEMORY, "");
        assert_int_equal(ens_waiting(writer->world), played == ENS_OK);

        assert_ok(start_replay(reader, bytes));
        ens_replay_info info = play_to_end(reader->world);
        assert_ok(info.status);
        assert_int_equal(info.cut_short, status == ENS_ERROR_MEMORY);
        assert_int_equal(info.played, !played && !status);
        stopped += info.cut_short;
        ens_free_buffer(bytes);
        if (!tally->failures) break;
    }
    assert_true(stopped > 0);
}

/* Other rules. */

static void hit_harder(ens_call *call) {
    if (ens_now(call->world) > 0) ens_event(call, Hit)->amount++;
}

static void a_changed_rule_is_found_at_its_first_action_and_field(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    ens_emit(world, Hit, .target = HOUND, .amount = 2);
    ens_advance(world, 2);
    ens_emit(world, Hit, .target = HOUND, .amount = 2);
    ens_emit(world, Hit, .target = ORC, .amount = 2);
    ens_hook(reader->book, Hit, hit_harder);
    ens_replay_info info = replay_with(state, (ens_world_desc){0});
    assert_error(reader, ENS_ERROR_DIVERGED, "action 3 (tick 2): Health.hp of entity 3:1 is 5, but 6 in the recording");
    assert_true(info.status == ENS_ERROR_DIVERGED && info.played == 2 && info.count == 4);
    assert_false(ens_replay_next(reader->world));
    assert_int_equal(ens_get(reader->world, HOUND, Health)->hp, 5);
}

static void refuse_all(ens_call *call) { ens_refuse(call, "no"); }

static void an_input_that_is_now_refused_is_a_difference(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    play_scene(world, RAID_SCENE);
    ens_guard(reader->book, Raid, refuse_all);
    assert_status(replay_with(state, (ens_world_desc){0}).status, ENS_ERROR_DIVERGED);
    assert_error(reader, ENS_ERROR_DIVERGED, "action 1");
}

static void a_write_between_steps_is_a_difference(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    play_scene(world, 0);
    assert_ok(start_replay(reader, bytes));
    ens_set(reader->world, CELLAR, Map, tiles[42], 1);
    assert_false(ens_replay_next(reader->world));
    assert_error(reader, ENS_ERROR_DIVERGED, "Map.tiles[42]");
}

/* The second edition has dropped the banner, so this takes it down first. */
static void record_without_banner(ens_world *world, ens_buffer *bytes) {
    ens_attachment banner;
    assert_int_equal(ens_attachments_of(world, CELLAR, &banner, 1), 1);
    ens_detach(world, banner);
    assert_ok(ens_record(world, bytes));
    ens_add_raw(world, HOUND, &(ens_value){.type = ens_type_named(ens_world_rulebook(world), "Gear")});
    play_scenes(world, 0, SCENES);
}

static void renames_and_drops_apply(void **state) {
    DUNGEON(state);
    record_without_banner(world, bytes);
    define_dungeon(start_over(reader), SECOND_EDITION);
    assert_ok(replay_with(state, (ens_world_desc){0}).status);
    assert_value(reader->world, HOUND,
                 "Kit{dents = [], runes = {0, 0}, metal = STEEL, price = 12, weight = -3, shine = 9}");
    uint64_t replayed = ens_hash(reader->world);
    assert_ok(carry(state, NULL));
    assert_int_equal(ens_hash(reader->world), replayed);
}

static void a_recording_that_needs_a_dropped_bundle_is_refused(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    play_scene(world, 0);
    define_dungeon(start_over(reader), SECOND_EDITION);
    assert_status(start_replay(reader, bytes), ENS_ERROR_VERSION);
    assert_error(reader, ENS_ERROR_VERSION, "dropped");
}

static void a_recording_that_needs_a_migration_is_refused(void **state) {
    DUNGEON(state);
    record_without_banner(world, bytes);
    define_dungeon(start_over(reader), THIRD_EDITION);
    assert_status(start_replay(reader, bytes), ENS_ERROR_VERSION);
    assert_error(reader, ENS_ERROR_VERSION, "migration");
    assert_false(ens_alive(reader->world, HERO));
}

static void a_loss_anywhere_in_a_recording_is_found_at_the_start_and_told_once(void **state) {
    TRANSFER(state);
    ens_type stats = describe(writer, "Stats", INT("hp", 5), INT("luck", 6));
    describe(reader, "Stats", INT("hp", 0));
    assert_ok(ens_record(start(writer), bytes));
    ens_spawn(writer->world);
    ens_flush(writer->world);
    ens_entity entity = spawn_with(writer, stats);
    assert_ok(ens_stop_recording(writer->world));

    assert_status(start_replay(reader, bytes), ENS_ERROR_LOSS);
    assert_error(reader, ENS_ERROR_LOSS, "Stats.luck");
    assert_ok(ens_start_replay(reader->world, bytes->bytes, bytes->size, ALLOWING_LOSS(reader)));
    assert_ok(play_to_end(reader->world).status);
    assert_story(reader, "[Stats.luck has no place in the rulebook]");
    assert_value(reader->world, entity, "Stats{hp = 5}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DUNGEON_TEST(a_whole_game_replays),
        DUNGEON_TEST(a_recording_can_start_at_any_scene),
        DUNGEON_TEST(each_step_is_one_thing_that_the_host_did),
        DUNGEON_TEST(a_replay_runs_the_rules_and_shows_the_same_beats),
        DUNGEON_TEST(what_left_no_mark_is_not_recorded),
        DUNGEON_TEST(writes_of_every_way_replay),
        DUNGEON_TEST(writes_of_every_kind_replay),
        DUNGEON_TEST(a_rejected_write_replays_as_restored),
        DUNGEON_TEST(writes_whose_reactions_failed_replay_as_standing),
        DUNGEON_TEST(a_write_while_a_choice_is_open_replays),
        DUNGEON_TEST(a_transaction_replays_as_one_action_without_what_it_took_back),
        DUNGEON_TEST(undo_redo_and_rewind_replay),
        DUNGEON_TEST(a_jump_can_go_back_before_the_recording_began),
        DUNGEON_TEST(loads_and_clones_replay),
        DUNGEON_TEST(a_recording_can_be_streamed),
        DUNGEON_TEST(starting_flushes_and_replaces_what_the_buffer_had),
        DUNGEON_TEST(a_recording_is_whole_once_it_is_stopped_or_its_world_is_destroyed),
        DUNGEON_TEST(misplaced_calls_are_refused),
        DUNGEON_TEST(a_recording_that_runs_out_of_memory_says_so_and_play_goes_on),
        DUNGEON_TEST(a_changed_rule_is_found_at_its_first_action_and_field),
        DUNGEON_TEST(an_input_that_is_now_refused_is_a_difference),
        DUNGEON_TEST(a_write_between_steps_is_a_difference),
        DUNGEON_TEST(renames_and_drops_apply),
        DUNGEON_TEST(a_recording_that_needs_a_dropped_bundle_is_refused),
        DUNGEON_TEST(a_recording_that_needs_a_migration_is_refused),
        TRANSFER_TEST(a_loss_anywhere_in_a_recording_is_found_at_the_start_and_told_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
