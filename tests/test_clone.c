/* Clones, into new worlds and into used ones. */
#include "campaign.h"
#include "tally.h"

static void a_clone_made_at_any_point_has_the_same_future(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    ens_world *world = start(game);
    for (int step = 0; step < STEPS; step++) {
        ens_world *clone = ens_clone(world, step % 2 ? NULL : &(ens_world_desc){.audit = true, .trace = true});
        finish_on_course(clone, &course, step);
        ens_destroy_world(clone);
        assert_at(world, &course, step);
        assert_ok(play(world, step));
    }
}

static void a_used_world_keeps_nothing_of_its_own_state(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    ens_world *source = start(game);
    const int points_of_use[] = {MUSTER, MEDDLE, ANSWER, STEPS};
    for (int step = 0; step < STEPS; assert_ok(play(source, step++))) {
        for (int i = 0; i < 4; i++) {
            ens_world *target = ens_create_world(book, &(ens_world_desc){.seed = 9, .audit = (i + step) % 2});
            play_steps(target, 0, points_of_use[i]);
            if (step % 3) ens_hash(target);
            assert_ok(ens_clone_into(target, source));
            finish_on_course(target, &course, step);
            ens_destroy_world(target);
        }
    }
}

static void a_world_can_take_a_much_smaller_state_and_then_a_much_larger(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    ens_world *small = start(game), *large = ens_clone(small, NULL);
    play_steps(small, 0, MUSTER);
    play_steps(large, 0, HIT);
    assert_ok(ens_emit(large, Muster, .count = 5000));
    ens_world *target = ens_clone(large, NULL);
    assert_ok(ens_clone_into(target, small));
    finish_on_course(target, &course, MUSTER);

    assert_ok(ens_clone_into(small, large));
    assert_advance(small, 2, 2, ENS_OK);
    assert_advance(large, 2, 2, ENS_OK);
    assert_int_equal(contents(small), contents(large));
    assert_int_equal(ens_hash(small), ens_hash(large));
    ens_destroy_world(target);
    ens_destroy_world(large);
}

static void a_clone_outlives_its_source_and_the_callers_rulebook(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    play_steps(start(game), 0, ANSWER);
    ens_world *clone = ens_clone(game->world, NULL);
    ens_destroy_world(game->world);
    ens_destroy_rulebook(book);
    game->book = NULL;
    game->world = clone;
    finish_on_course(clone, &course, ANSWER);
}

static void the_source_is_flushed_and_no_rule_runs_in_the_copy(void **state) {
    SKIRMISH(state);
    ens_scan(book, Health);
    ens_watch(book, Health, tell_hp, AS("hp"), .on = ENS_ADDED | ENS_CHANGED | ENS_REMOVED);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_world *clone = ens_clone(world, NULL);
    assert_ok(ens_flush(clone));
    assert_story(game, "hp:a+10");

    ens_edit(clone, a, Health)->hp = 1;
    unit(clone, 'b');
    ens_set(world, a, Health, hp, 7);
    assert_ok(ens_clone_into(clone, world));
    assert_ok(ens_flush(clone));
    assert_story(game, "hp:a10>7");
    assert_true(hp(clone, a) == 7 && ens_count(ens_select(clone)) == 1);
    assert_same(ens_spawn(clone), ens_spawn(world));
    ens_destroy_world(clone);
}

static void echo(ens_call *call) { ens_emit(call->world, Note); }

static void a_clone_inherits_only_the_user_limits_allocator_and_logger(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, echo);
    Tally tally = {0};
    Game other = {0};
    ens_world *world = ens_create_world(book, &(ens_world_desc){.user = game,
                                                                .on_commit = tell_commit,
                                                                .trace = true,
                                                                .max_chain = 50,
                                                                .allocator = tally_allocator(&tally),
                                                                .logger = {note_error, &other}});
    ens_emit(world, Go);
    assert_story(game, "commit:1");
    size_t bytes = tally.bytes;
    ens_world *clone = ens_clone(world, NULL);
    assert_true(ens_world_user(clone) == game && ens_world_rulebook(clone) == book && tally.bytes > bytes);
    ens_emit(clone, Go);
    assert_story(game, "");
    assert_history(clone, 0, 0);
    ens_emit(clone, Note);
    assert_error(&other, ENS_ERROR_RUNAWAY, "50");
    ens_destroy_world(clone);
    ens_destroy_world(world);
    assert_int_equal(tally.bytes, 0);
}

static void a_clone_takes_all_of_a_description_but_its_seed(void **state) {
    SKIRMISH(state);
    ens_world *world = start_with(game, (ens_world_desc){.seed = 1, .history_actions = 5});
    ens_emit(world, Go);
    ens_world *clone = ens_clone(world, &(ens_world_desc){.seed = 2, .history_actions = 5});
    assert_null(ens_world_user(clone));
    assert_status(ens_undo(clone), ENS_REFUSED);
    assert_int_equal(ens_roll(clone, NULL, INT32_MAX), ens_roll(world, NULL, INT32_MAX));
    ens_reseed(clone, 2);
    assert_int_not_equal(ens_roll(clone, NULL, INT32_MAX), ens_roll(world, NULL, INT32_MAX));
    ens_flush(clone);
    assert_history(clone, 1, 0);
    ens_destroy_world(clone);
}

static void a_target_keeps_its_settings_and_loses_its_history(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_world *target = start_with(game, (ens_world_desc){.trace = true, .on_commit = tell_commit});
    ens_world *source = ens_create_world(book, NULL);
    ens_set(source, ENS_WORLD, Score, points, 40);
    ens_moment mark = ens_mark(target);
    ens_emit(target, Go);
    ens_emit(target, Go);
    ens_undo(target);
    assert_ok(ens_clone_into(target, source));
    ens_destroy_world(source);
    assert_history(target, 0, 0);
    assert_int_equal(ens_why(target, ENS_WORLD, Score, points).count, 0);
    assert_status(ens_rewind(target, mark), ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "mark");
    ens_emit(target, Go);
    assert_story(game, "commit:1 commit:1 commit:1");
    assert_ok(ens_undo(target));
    assert_int_equal(points(target), 40);
}

static void texts_go_by_content_and_the_targets_own_are_freed(void **state) {
    SKIRMISH(state);
    ens_define(book, Name, Loot);
    ens_world *target = start(game), *source = ens_clone(target, NULL);
    ens_text own = ens_make_text(target, "own");
    ens_spawn(target, (Name, .text = own));
    ens_spawn(target, (Name, .text = ens_make_text(target, "shared")));
    ens_text deeds[] = {ens_make_text(source, "shared"), ens_make_text(source, "new")};
    ens_entity a = ens_spawn(source, (Name, .text = deeds[1], .deeds = ens_make_list(source, ens_text, deeds, 2)));
    ens_timer timer = ens_schedule(source, (Loot, .prize = ens_make_text(source, "gold")), .after = 1);
    assert_ok(ens_clone_into(target, source));
    ens_destroy_world(source);
    ens_flush(target);

    const Name *name = ens_get(target, a, Name);
    const Loot *loot = ens_read_timer(target, timer).payload;
    assert_string_equal(ens_text_chars(target, loot->prize), "gold");
    assert_string_equal(ens_text_chars(target, own), "");
    assert_error(game, ENS_ERROR_STALE, "");
    ens_text again[] = {ens_make_text(target, "shared"), ens_make_text(target, "new")};
    assert_same(name->text, again[1]);
    assert_same(name->deeds, ens_make_list(target, ens_text, again, 2));
}

static void a_bad_source_is_refused_and_the_target_hears_why(void **state) {
    SKIRMISH(state);
    ens_watch(book, Poison, break_down, .on = ENS_ADDED);
    ens_world *target = start(game);
    unit(target, 'a');
    uint64_t before = ens_hash(target);
    ens_rulebook *other_book = ens_create_rulebook(NULL);
    ens_world *stranger = ens_create_world(other_book, NULL), *sources[] = {NULL, target, stranger};
    for (int i = 0; i < 3; i++) {
        assert_status(ens_clone_into(target, sources[i]), ENS_ERROR_INVALID);
        assert_error(game, ENS_ERROR_INVALID, "same rulebook");
    }
    ens_destroy_world(stranger);
    ens_destroy_rulebook(other_book);

    ens_world *source = ens_clone(target, NULL);
    ens_spawn(source, (Poison));
    assert_status(ens_clone_into(target, source), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_says(ens_last_error(target)->message, "broken");
    ens_spawn(source, (Poison));
    assert_null(ens_clone(source, NULL));
    assert_error(game, ENS_ERROR_RULE, "broken");
    ens_destroy_world(source);
    assert_int_equal(ens_hash(target), before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_clone_made_at_any_point_has_the_same_future),
        GAME_TEST(a_used_world_keeps_nothing_of_its_own_state),
        GAME_TEST(a_world_can_take_a_much_smaller_state_and_then_a_much_larger),
        GAME_TEST(a_clone_outlives_its_source_and_the_callers_rulebook),
        GAME_TEST(the_source_is_flushed_and_no_rule_runs_in_the_copy),
        GAME_TEST(a_clone_inherits_only_the_user_limits_allocator_and_logger),
        GAME_TEST(a_clone_takes_all_of_a_description_but_its_seed),
        GAME_TEST(a_target_keeps_its_settings_and_loses_its_history),
        GAME_TEST(texts_go_by_content_and_the_targets_own_are_freed),
        GAME_TEST(a_bad_source_is_refused_and_the_target_hears_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
