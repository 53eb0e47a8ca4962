/* Checks: amending and rejecting changes, however the component is stored. */
#include "skirmish.h"

ENS_ENUM(Mood, CALM, ANGRY);
ENS_COMPONENT(Temper, (Mood, mood));
ENS_COMPONENT(Map, (int32_t, depth), ENS_ARRAY(int32_t, tiles, 1000));
ENS_COMPONENT(Title, (ens_text, text));

typedef enum Storage { PLAIN, INDEXED, SCANNED, SCANNED_AND_INDEXED, AUDITED } Storage;

static void clamp(ens_call *call) {
    if (ens_after(call, Health)->hp > ens_after(call, Health)->max)
        ens_proposed(call, Health)->hp = ens_after(call, Health)->max;
}

static void a_check_amends_a_change_before_later_checks_and_watchers_see_it(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, wound);
    ens_check(book, Health, clamp);
    ens_check(book, Health, tell_hp, AS("later"));
    ens_check(book, Health, tell_hp, AS("first"), .priority = 1);
    ens_watch(book, Health, tell_hp, AS("watcher"));
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Label, .letter = 'a'), (Health, .hp = 4));
    settle(game);
    assert_ok(ens_emit(world, Damage, .target = a, .amount = -20));
    assert_story(game, "first:a4>24 later:a4>10 watcher:a4>10");
    assert_ok(ens_emit(world, Damage, .target = a, .amount = -20));
    assert_story(game, "first:a10>30");
    assert_int_equal(hp(world, a), 10);
}

static void a_check_sees_arrivals_and_changes_but_no_removals(void **state) {
    SKIRMISH(state);
    ens_check(book, Health, clamp);
    ens_check(book, Health, tell_hp, AS("check"));
    ens_check(book, Health, tell_hp, AS("changes"), .on = ENS_CHANGED);
    ens_watch(book, Health, tell_hp, AS("watcher"), .on = ENS_ADDED);
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Label, .letter = 'a'), (Health, .hp = 40));
    assert_ok(ens_flush(world));
    assert_story(game, "check:a+10 watcher:a+10");
    ens_destroy(world, a);
    assert_ok(ens_flush(world));
    assert_story(game, "");
}

static void a_check_on_a_field_runs_when_an_earlier_check_amended_that_field(void **state) {
    SKIRMISH(state);
    ens_check(book, Health, speak, AS("too soon"), .field = "hp", .on = ENS_CHANGED);
    ens_check(book, Health, clamp, .field = "max");
    ens_check(book, Health, tell_hp, AS("hp"), .field = "hp");
    ens_check(book, Health, speak, AS("low"), .field = "hp", ENS_FALLS_TO(5));
    ens_check(book, Health, speak, AS("filtered"), ENS_WITH(Immune));
    ens_watch(book, Health, tell_hp, AS("watcher"), .field = "hp");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    settle(game);
    ens_set(world, a, Health, max, 3);
    assert_ok(ens_flush(world));
    assert_story(game, "hp:a10>3 low:a watcher:a10>3");
}

static void overheal(ens_call *call) {
    if (ens_after(call, Health)->hp == 1) ens_set(call->world, call->entity, Health, hp, 99);
}

static void what_watchers_write_is_checked_too(void **state) {
    SKIRMISH(state);
    ens_check(book, Health, clamp);
    ens_watch(book, Health, overheal);
    ens_watch(book, Health, tell_hp, AS("watcher"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    settle(game);
    ens_set(world, a, Health, hp, 1);
    assert_ok(ens_flush(world));
    assert_story(game, "watcher:a10>1 watcher:a1>10");
}

static void a_rejection_fails_the_action_and_says_what_and_why(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, wound);
    ens_reduce(book, Damage, score);
    ens_check(book, Health, forbid, .when = is_negative);
    ens_check(book, Health, speak, AS("later"));
    ens_watch(book, Score, speak, AS("watcher"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    settle(game);
    uint64_t before = whole_state(world);
    assert_status(ens_emit(world, Damage, .target = a, .amount = 11), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "rule forbid: Health");
    assert_says(ens_last_error(world)->message, "not today");
    assert_story(game, "");
    assert_unchanged(world, before);
}

static void a_rejected_host_write_restores_that_component_and_the_rest_go_on(void **state) {
    SKIRMISH(state);
    ens_check(book, Health, forbid, .when = is_negative);
    ens_check(book, Health, speak, AS("later"));
    ens_watch(book, Health, tell_hp, AS("hp"), .on = ENS_ADDED | ENS_CHANGED | ENS_REMOVED);
    ens_watch(book, Immune, tell_notice, AS("immune"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    settle(game);
    *ens_edit(world, a, Health) = (Health){-1, 50};
    ens_add(world, a, Immune);
    ens_set(world, b, Health, hp, 1);
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "not today");
    assert_story(game, "later:b hp:b10>1 immune+a");
    assert_int_equal(hp(world, a), 10);
    assert_int_equal(ens_get(world, a, Health)->max, 10);
    assert_ok(ens_flush(world));
    assert_story(game, "");
}

static void a_rejected_arrival_is_taken_away_unseen(void **state) {
    SKIRMISH(state);
    ens_check(book, Poison, forbid, ENS_WITH(Immune));
    ens_watch(book, Poison, tell_notice, AS("poison"), .on = ENS_ADDED | ENS_REMOVED);
    ens_watch_aspect(book, tell_notice, AS("clean"), ENS_WITH(Health), ENS_WITHOUT(Poison));
    ens_every(book, 1, speak, AS("sting"), ENS_WITH(Poison));
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Label, .letter = 'a'), (Health), (Immune), (Poison));
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "Poison");
    assert_false(ens_has(world, a, Poison));
    assert_advance(world, 3, 3, ENS_OK);
    assert_story(game, "clean+a");
}

static void tags_and_singletons_can_be_checked(void **state) {
    SKIRMISH(state);
    ens_check(book, Immune, forbid, .name = "tag");
    ens_check(book, Score, forbid, .name = "singleton");
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Immune));
    ens_set(world, ENS_WORLD, Score, points, 1);
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_int_equal(game->errors, 2);
    game->errors = 0;
    assert_false(ens_has(world, a, Immune));
    assert_int_equal(points(world), 0);
}

static void a_check_that_fails_on_a_host_write_restores_it_too(void **state) {
    SKIRMISH(state);
    ens_check(book, Health, break_down, .when = is_negative);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    settle(game);
    ens_set(world, a, Health, hp, -1);
    ens_set(world, b, Health, hp, 1);
    assert_status(ens_flush(world), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_int_equal(hp(world, a), 10);
    assert_int_equal(hp(world, b), 1);
}

static void sink(ens_call *call) { ens_set(call->world, call->entity, Health, hp, -1); }

static void rejecting_a_reaction_undoes_the_reactions_and_keeps_the_amended_write(void **state) {
    SKIRMISH(state);
    ens_check(book, Health, clamp);
    ens_check(book, Health, forbid, .when = is_negative);
    ens_watch(book, Health, score);
    ens_watch(book, Health, sink);
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Health, .hp = 5));
    settle(game);
    ens_set(world, a, Health, hp, 50);
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "not today");
    assert_int_equal(hp(world, a), 10);
    assert_int_equal(points(world), 0);
}

static uint32_t count_with_hp(const ens_world *world, int value) {
    return ens_count(ens_lookup(world, (Health, .hp = value)));
}

static void find_self(ens_call *call) { assert_true(count_with_hp(call->world, ens_after(call, Health)->hp) > 0); }

static void expect_hp(Game *game, Storage storage, ens_entity entity, int value, int gone) {
    assert_int_equal(hp(game->world, entity), value);
    if (storage != INDEXED && storage != SCANNED_AND_INDEXED) return;
    assert_same(ens_first(ens_lookup(game->world, (Health, .hp = value))), entity);
    assert_int_equal(count_with_hp(game->world, gone), 0);
}

static void amend_reject_and_undo(Game *game, Storage storage) {
    ens_rulebook *book = game->book;
    bool indexed = storage == INDEXED || storage == SCANNED_AND_INDEXED;
    bool scanned = storage == SCANNED || storage == SCANNED_AND_INDEXED;
    if (indexed) ens_index(book, Health, "hp");
    if (scanned) ens_scan(book, Health);
    if (indexed) ens_check(book, Health, find_self, .name = "before");
    ens_check(book, Health, clamp);
    if (indexed) ens_check(book, Health, find_self, .name = "after");
    ens_check(book, Health, forbid, .when = is_negative);
    ens_reduce(book, Damage, wound);
    ens_watch(book, Health, tell_hp, AS("hp"));
    ens_world *world = start_with(game, (ens_world_desc){.audit = storage == AUDITED});
    ens_entity a = ens_spawn(world, (Label, .letter = 'a'), (Health, .hp = 5));
    Health *kept = ens_edit(world, a, Health);
    settle(game);

    ens_begin(world);
    (scanned ? kept : ens_edit(world, a, Health))->hp = 40;
    assert_ok(ens_flush(world));
    expect_hp(game, storage, a, 10, 40);
    ens_abort(world);
    expect_hp(game, storage, a, 5, 10);

    (scanned ? kept : ens_edit(world, a, Health))->hp = -1;
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "Health");
    expect_hp(game, storage, a, 5, -1);

    assert_status(ens_emit(world, Damage, .target = a, .amount = 7), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "Health");
    expect_hp(game, storage, a, 5, -2);

    (scanned ? kept : ens_edit(world, a, Health))->hp = 40;
    assert_ok(ens_flush(world));
    expect_hp(game, storage, a, 10, 40);
    assert_ok(ens_emit(world, Damage, .target = a, .amount = -7));
    expect_hp(game, storage, a, 10, 17);
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 1));
    assert_story(game, "hp:a5>10 hp:a5>10 hp:a10>9");
}

static void checks_work_on_a_plain_component(void **state) {
    SKIRMISH(state);
    amend_reject_and_undo(game, PLAIN);
}

static void checks_work_on_an_indexed_component(void **state) {
    SKIRMISH(state);
    amend_reject_and_undo(game, INDEXED);
}

static void checks_work_on_a_scanned_component(void **state) {
    SKIRMISH(state);
    amend_reject_and_undo(game, SCANNED);
}

static void checks_work_on_a_scanned_and_indexed_component(void **state) {
    SKIRMISH(state);
    amend_reject_and_undo(game, SCANNED_AND_INDEXED);
}

static void checks_work_under_the_audit(void **state) {
    SKIRMISH(state);
    amend_reject_and_undo(game, AUDITED);
}

/* It also writes far from the change, in a range of which the journal has no image yet. */
static void level_off(ens_call *call) {
    for (ens_range range = {0}; ens_next_range(call, &range);) {
        if (range.field->count && ens_after(call, Map)->tiles[range.first] > 9) {
            ens_proposed(call, Map)->tiles[range.first] = 9;
            ens_proposed(call, Map)->tiles[900] = 1;
        }
    }
    if (ens_after(call, Map)->depth < 0) ens_refuse(call, "too deep");
}

static void tell_tiles(ens_call *call) {
    for (ens_range range = {0}; ens_next_range(call, &range);) {
        say(call->world, "%u:%d>%d", (unsigned)range.first, ens_before(call, Map)->tiles[range.first],
            ens_after(call, Map)->tiles[range.first]);
    }
}

static void amend_reject_and_undo_a_map(Game *game) {
    ens_check(game->book, Map, level_off);
    ens_watch(game->book, Map, tell_tiles);
    ens_world *world = start(game);
    ens_entity level = ens_spawn(world, (Map));
    uint64_t blank = whole_state(world);
    ens_begin(world);
    ens_set(world, level, Map, tiles[300], 50);
    assert_ok(ens_flush(world));
    assert_story(game, "300:0>9 900:0>1");
    ens_abort(world);
    assert_unchanged(world, blank);

    ens_set(world, level, Map, tiles[300], 50);
    ens_edit(world, level, Map)->depth = -1;
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "too deep");
    assert_unchanged(world, blank);

    ens_entity pit = ens_spawn(world, (Map, .depth = -1));
    ens_edit(world, level, Map)->tiles[7] = 50;
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "too deep");
    assert_false(ens_has(world, pit, Map));
    assert_story(game, "7:0>9 900:0>1");
}

static void checks_work_on_a_large_component(void **state) {
    SKIRMISH(state);
    ens_define(book, Map);
    amend_reject_and_undo_a_map(game);
}

static void checks_work_on_a_large_scanned_component(void **state) {
    SKIRMISH(state);
    ens_define(book, Map);
    ens_scan(book, Map);
    amend_reject_and_undo_a_map(game);
}

static void checks_pick_single_rows_out_of_a_written_run(void **state) {
    SKIRMISH(state);
    ens_check(book, Health, clamp);
    ens_check(book, Health, forbid, .when = is_negative);
    ens_watch(book, Health, score);
    ens_world *world = start(game);
    ens_entity all[300];
    for (int i = 0; i < 300; i++) all[i] = ens_spawn(world, (Health, .hp = i == 150 ? 0 : 5, .max = i % 2 ? 5 : 6));
    settle(game);
    for (ens_query q = ens_select(world, ENS_WITH(Health)); ens_next_run(&q);) {
        Health *health = ens_run_edit(&q, Health);
        for (int i = 0; i < q.count; i++) health[i].hp = health[i].hp * 2 - 1;
    }
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "Health");
    for (int i = 0; i < 300; i++) assert_int_equal(hp(world, all[i]), i == 150 ? 0 : i % 2 ? 5 : 6);
    assert_int_equal(points(world), 149);
}

static void censor(ens_call *call) {
    const char *text = ens_text_chars(call->world, ens_after(call, Title)->text);
    if (strcmp(text, "rude") == 0) ens_proposed(call, Title)->text = ens_make_text(call->world, "polite");
    if (strcmp(text, "worse") == 0) forbid(call);
}

static void a_text_that_a_check_puts_in_or_restores_stays_alive(void **state) {
    SKIRMISH(state);
    ens_define(book, Title);
    ens_check(book, Title, censor);
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Title, .text = ens_make_text(world, "rude")));
    assert_ok(ens_flush(world));
    ens_set(world, a, Title, text, ens_make_text(world, "worse"));
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "Title");
    assert_ok(ens_emit(world, Go));
    assert_string_equal(ens_text_chars(world, ens_get(world, a, Title)->text), "polite");
}

static void propose_nonsense(ens_call *call) { ens_proposed(call, Temper)->mood = (Mood)7; }

static void a_check_cannot_amend_a_field_to_what_it_cannot_hold(void **state) {
    SKIRMISH(state);
    ens_define(book, Temper);
    ens_check(book, Temper, propose_nonsense, .on = ENS_CHANGED);
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Temper));
    settle(game);
    ens_set(world, a, Temper, mood, ANGRY);
    assert_status(ens_flush(world), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "rule propose_nonsense: Temper.mood");
    assert_int_equal(ens_get(world, a, Temper)->mood, CALM);
}

static void clamp_and_look_back(ens_call *call) {
    int before = ens_before(call, Health)->hp;
    const Health *kept = ens_before(call, Health);
    ens_proposed(call, Health)->hp = before + 1;
    assert_int_equal(kept->hp, before);
}

static void expect_one_more(ens_call *call) {
    assert_int_equal(ens_after(call, Health)->hp, ens_before(call, Health)->hp + 1);
    score(call);
}

static void earlier_values_survive_thousands_of_amendments_and_new_timers(void **state) {
    SKIRMISH(state);
    ens_index(book, Health, "hp");
    ens_check(book, Health, clamp_and_look_back, .on = ENS_CHANGED);
    ens_every(book, 5, speak, AS("sting"), ENS_WITH(Poison));
    ens_watch(book, Health, expect_one_more);
    ens_world *world = start(game);
    for (int i = 0; i < 3000; i++) {
        ens_spawn(world, (Health, .hp = i));
        ens_flush(world);
    }
    for (ens_query q = ens_select(world); ens_next(&q);) {
        ens_set(world, q.entity, Health, hp, -1);
        ens_add(world, q.entity, Poison);
    }
    assert_ok(ens_flush(world));
    assert_int_equal(points(world), 3000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_check_amends_a_change_before_later_checks_and_watchers_see_it),
        GAME_TEST(a_check_sees_arrivals_and_changes_but_no_removals),
        GAME_TEST(a_check_on_a_field_runs_when_an_earlier_check_amended_that_field),
        GAME_TEST(what_watchers_write_is_checked_too),
        GAME_TEST(a_rejection_fails_the_action_and_says_what_and_why),
        GAME_TEST(a_rejected_host_write_restores_that_component_and_the_rest_go_on),
        GAME_TEST(a_rejected_arrival_is_taken_away_unseen),
        GAME_TEST(tags_and_singletons_can_be_checked),
        GAME_TEST(a_check_that_fails_on_a_host_write_restores_it_too),
        GAME_TEST(rejecting_a_reaction_undoes_the_reactions_and_keeps_the_amended_write),
        GAME_TEST(checks_work_on_a_plain_component),
        GAME_TEST(checks_work_on_an_indexed_component),
        GAME_TEST(checks_work_on_a_scanned_component),
        GAME_TEST(checks_work_on_a_scanned_and_indexed_component),
        GAME_TEST(checks_work_under_the_audit),
        GAME_TEST(checks_work_on_a_large_component),
        GAME_TEST(checks_work_on_a_large_scanned_component),
        GAME_TEST(checks_pick_single_rows_out_of_a_written_run),
        GAME_TEST(a_text_that_a_check_puts_in_or_restores_stays_alive),
        GAME_TEST(a_check_cannot_amend_a_field_to_what_it_cannot_hold),
        GAME_TEST(earlier_values_survive_thousands_of_amendments_and_new_timers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
