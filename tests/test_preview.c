/* Previews, reseeding, and knowing whether dice were rolled. */
#include "campaign.h"

static void roll_for_points(ens_call *call) {
    ens_set(call->world, ENS_WORLD, Score, points, ens_roll(call->world, "luck", INT32_MAX));
}

static void define_luck(ens_rulebook *book) {
    ens_define_dice(book, "luck");
    ens_reduce(book, Go, roll_for_points);
}

static void preview_each_step(Game *game, ens_world_desc desc) {
    Course course = chart_course(game);
    ens_world *world = start_with(game, desc);
    for (int step = 0; step < STEPS; step++) {
        if (step != CANCEL) {
            assert_ok(ens_begin_preview(world));
            assert_ok(play(world, step));
            assert_at(world, &course, step + 1);
            assert_ok(ens_end_preview(world));
        }
        assert_at(world, &course, step);
        assert_ok(play(world, step));
    }
    assert_at(world, &course, STEPS);
}

static void a_preview_shows_what_play_then_does_and_changes_nothing(void **state) {
    CAMPAIGN(state);
    preview_each_step(game, (ens_world_desc){0});
    preview_each_step(game, (ens_world_desc){.trace = true, .audit = true, .sync_test = true});
}

static void a_preview_has_all_of_its_beats_so_far_and_the_destroyed(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, wound);
    ens_reduce(book, Go, sting, ENS_WITH(Health));
    ens_watch(book, Health, die, .field = "hp", ENS_FALLS_TO(0));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_begin_preview(world);
    ens_emit(world, Go);
    assert_beats(game, "input(Go) event(Damage)<0");
    ens_emit(world, Damage, .target = a, .amount = 9);
    assert_beats(game, "input(Go) event(Damage)<0 input(Damage)");
    ens_action action = ens_last_action(world);
    assert_true(action.beats[0].first_effect == 1 && ens_beat_event(&action.beats[2], Damage)->dealt == 9);
    assert_false(ens_alive(world, a));
    assert_int_equal(hp(world, a), -2);
    assert_ok(ens_end_preview(world));
    assert_int_equal(ens_last_action(world).count, 0);
    assert_true(ens_alive(world, a) && hp(world, a) == 10);
}

static void history_recordings_and_on_commit_see_nothing_of_a_preview(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_world *world = start_with(game, (ens_world_desc){.trace = true, .on_commit = tell_commit});
    ens_buffer recording = {0};
    assert_ok(ens_record(world, &recording));
    ens_emit(world, Go);
    ens_emit(world, Go);
    ens_undo(world);
    assert_story(game, "commit:1 commit:1");
    size_t recorded = recording.size, kept = ens_read_history(world).bytes;

    ens_begin_preview(world);
    unit(world, 'a');
    ens_emit(world, Go);
    ens_advance(world, 3);
    ens_end_preview(world);
    assert_story(game, "");
    assert_true(recording.size == recorded && ens_read_history(world).bytes == kept);
    assert_history(world, 1, 1);
    assert_ok(ens_redo(world));
    assert_true(points(world) == 2 && ens_now(world) == 0);
    assert_ok(ens_stop_recording(world));
    ens_free_buffer(&recording);
}

static void writes_before_a_preview_are_flushed_and_stay(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, tell_hp, AS("hp"), .on = ENS_ADDED | ENS_CHANGED);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_begin_preview(world);
    assert_story(game, "hp:a+10");
    ens_edit(world, a, Health)->hp = 1;
    ens_end_preview(world);
    assert_ok(ens_flush(world));
    assert_story(game, "");
    assert_int_equal(hp(world, a), 10);
}

static void previews_nest_in_each_other_and_in_transactions(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_world *world = start(game);
    uint64_t hashes[3];
    ens_begin(world);
    for (int depth = 0; depth < 3; depth++) {
        ens_emit(world, Go);
        hashes[depth] = ens_hash(world);
        assert_ok(ens_begin_preview(world));
    }
    ens_begin(world);
    ens_emit(world, Go);
    assert_ok(ens_commit(world));
    assert_int_equal(points(world), 4);
    for (int depth = 2; depth >= 0; depth--) {
        assert_ok(ens_end_preview(world));
        assert_int_equal(points(world), depth + 1);
        assert_int_equal(ens_last_action(world).count, depth ? depth + 1 : 0);
        assert_int_equal(ens_hash(world), hashes[depth]);
    }
    assert_ok(ens_commit(world));
    assert_int_equal(ens_hash(world), hashes[0]);
    assert_int_equal(fresh_hash(world), hashes[0]);
}

static void a_preview_and_a_transaction_cannot_end_each_other(void **state) {
    SKIRMISH(state);
    ens_world *world = start(game);
    assert_status(ens_end_preview(world), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "ens_begin_preview");
    ens_begin_preview(world);
    ens_entity a = unit(world, 'a');
    assert_status(ens_commit(world), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "ens_begin");
    assert_ok(ens_end_preview(world));
    assert_false(ens_alive(world, a));
    ens_begin(world);
    assert_status(ens_end_preview(world), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "ens_begin_preview");
    assert_ok(ens_abort(world));
}

static void a_preview_goes_on_after_an_input_that_failed_or_was_refused(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_guard(book, Note, forbid);
    ens_reduce(book, Damage, break_down);
    ens_world *world = start(game);
    ens_begin_preview(world);
    assert_status(ens_emit(world, Note), ENS_REFUSED);
    assert_status(ens_emit(world, Damage), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_ok(ens_emit(world, Go));
    assert_beats(game, "input(Go)");
    assert_ok(ens_end_preview(world));
    assert_int_equal(points(world), 0);
}

static void a_preview_whose_flush_failed_must_still_be_ended(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, break_down, .on = ENS_ADDED);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    assert_status(ens_begin_preview(world), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_ok(ens_end_preview(world));
    assert_true(ens_alive(world, a));
    assert_ok(ens_emit(world, Go));
}

static void a_choice_stops_a_preview_and_can_be_answered_in_it(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    ens_world *world = start(game);
    play_steps(world, 0, SECOND_RAID);
    ens_begin_preview(world);
    assert_ok(play(world, SECOND_RAID));
    assert_status(ens_emit(world, Note), ENS_WAITING);
    ens_choice choice = ens_choice_of(world, lettered(world, 'a'));
    for (int i = 0; i < 2; i++) {
        ens_begin_preview(world);
        assert_ok(ens_answer(world, choice, 1));
        assert_at(world, &course, ANSWER + 1);
        ens_end_preview(world);
        assert_at(world, &course, ANSWER);
    }
    ens_end_preview(world);
    assert_false(ens_waiting(world));
    assert_status(ens_answer(world, choice, 0), ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "no longer open");
    finish_on_course(world, &course, SECOND_RAID);
}

static void a_preview_can_be_cloned_and_saved(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    ens_world *world = start(game);
    ens_buffer save = {0};
    for (int step = 0; step < STEPS; play(world, step++)) {
        if (step == CANCEL) continue;
        ens_begin_preview(world);
        assert_ok(play(world, step));
        ens_world *clone = ens_clone(world, NULL);
        assert_ok(ens_save(world, &save));
        ens_end_preview(world);
        finish_on_course(clone, &course, step + 1);
        assert_ok(ens_load(clone, save.bytes, save.size, NULL));
        assert_at(clone, &course, step + 1);
        ens_destroy_world(clone);
    }
    ens_free_buffer(&save);
}

static int previewed_roll(ens_world *world, uint64_t seed) {
    ens_begin_preview(world);
    if (seed) assert_ok(ens_reseed(world, seed));
    ens_emit(world, Go);
    int roll = points(world);
    ens_end_preview(world);
    return roll;
}

static void a_reseeded_preview_reveals_nothing_and_spends_nothing(void **state) {
    SKIRMISH(state);
    define_luck(book);
    ens_world *world = start(game);
    ens_emit(world, Go);
    int real = previewed_roll(world, 0), other = previewed_roll(world, 1);
    assert_int_not_equal(other, real);
    assert_int_not_equal(previewed_roll(world, 2), other);
    assert_int_equal(previewed_roll(world, 1), other);
    ens_emit(world, Go);
    assert_int_equal(points(world), real);
}

static void reseeding_is_an_ordinary_write(void **state) {
    SKIRMISH(state);
    define_luck(book);
    uint64_t seeded = ens_hash(start_with(game, (ens_world_desc){.seed = 7}));
    int roll = previewed_roll(game->world, 0);
    ens_world *world = start_with(game, (ens_world_desc){.seed = 8, .history_actions = 1});
    uint64_t before = ens_hash(world);
    assert_ok(ens_reseed(world, 7));
    assert_false(ens_rolled(world));
    assert_int_equal(ens_hash(world), seeded);
    assert_int_equal(previewed_roll(world, 0), roll);
    assert_ok(ens_undo(world));
    assert_int_equal(ens_hash(world), before);
}

static void rolled_tells_of_the_innermost_preview(void **state) {
    SKIRMISH(state);
    define_luck(book);
    ens_world *world = start(game);
    previewed_roll(world, 0);
    assert_false(ens_rolled(world));
    ens_emit(world, Go);
    assert_true(ens_rolled(world));
    ens_begin_preview(world);
    ens_reseed(world, 5);
    ens_emit(world, Note);
    assert_false(ens_rolled(world));
    ens_roll(world, NULL, 6);
    assert_true(ens_rolled(world));
    ens_begin_preview(world);
    assert_false(ens_rolled(world));
    ens_end_preview(world);
    assert_true(ens_rolled(world));
    ens_end_preview(world);
    assert_true(ens_rolled(world));
}

static void rolled_starts_afresh_with_a_clone_or_load(void **state) {
    SKIRMISH(state);
    define_luck(book);
    ens_world *world = start(game);
    ens_emit(world, Go);
    ens_world *clone = ens_clone(world, NULL);
    assert_false(ens_rolled(clone));
    ens_emit(clone, Go);
    assert_true(ens_rolled(clone));
    ens_clone_into(clone, world);
    assert_false(ens_rolled(clone));
    ens_destroy_world(clone);

    ens_buffer save = {0};
    ens_save(world, &save);
    assert_true(ens_rolled(world));
    assert_ok(ens_load(world, save.bytes, save.size, NULL));
    assert_false(ens_rolled(world));
    ens_free_buffer(&save);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_preview_shows_what_play_then_does_and_changes_nothing),
        GAME_TEST(a_preview_has_all_of_its_beats_so_far_and_the_destroyed),
        GAME_TEST(history_recordings_and_on_commit_see_nothing_of_a_preview),
        GAME_TEST(writes_before_a_preview_are_flushed_and_stay),
        GAME_TEST(previews_nest_in_each_other_and_in_transactions),
        GAME_TEST(a_preview_and_a_transaction_cannot_end_each_other),
        GAME_TEST(a_preview_goes_on_after_an_input_that_failed_or_was_refused),
        GAME_TEST(a_preview_whose_flush_failed_must_still_be_ended),
        GAME_TEST(a_choice_stops_a_preview_and_can_be_answered_in_it),
        GAME_TEST(a_preview_can_be_cloned_and_saved),
        GAME_TEST(a_reseeded_preview_reveals_nothing_and_spends_nothing),
        GAME_TEST(reseeding_is_an_ordinary_write),
        GAME_TEST(rolled_tells_of_the_innermost_preview),
        GAME_TEST(rolled_starts_afresh_with_a_clone_or_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
