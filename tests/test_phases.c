/* Watchers that wait for a phase, and endings. */
#include "skirmish.h"

ENS_EVENT(Late, (int32_t, number));
ENS_EVENT(Over, (int32_t, survivors), (ens_entity, winner));
ENS_COMPONENT(Map, ENS_ARRAY(int32_t, tiles, 500));

/* The phases are "deaths", and then "late" with the event Late. */
static void define_fight(ens_rulebook *book) {
    ens_define(book, Late, Over);
    ens_define_phase(book, "deaths");
    ens_define_phase(book, "late", Late);
    ens_reduce(book, Damage, wound);
}

static void set_three_times(ens_call *call) {
    ens_emit(call->world, Damage, .target = call->entity, .amount = 4);
    ens_emit(call->world, Damage, .target = call->entity, .amount = -1);
    ens_emit(call->world, Damage, .target = call->entity,
             .amount = letter_of(call->world, call->entity) == 'a' ? 2 : -3);
}

static void a_watcher_in_a_phase_sees_the_net_change_over_many_beats(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_reduce(book, Go, set_three_times, ENS_WITH(Health));
    ens_watch(book, Health, tell_hp, AS("net"), .phase = "deaths");
    ens_watch(book, Health, score);
    ens_world *world = start(game);
    unit(world, 'a');
    unit(world, 'b');
    assert_ok(ens_emit(world, Go));
    assert_story(game, "net:a10>5");
    assert_int_equal(points(world), 6);
    assert_ok(ens_emit(world, Go));
    assert_story(game, "net:a5>0");
}

static void summon(ens_call *call) {
    ens_emit(call->world, Damage, .target = unit(call->world, 'g'), .amount = 99);
    ens_emit(call->world, Damage, .target = unit(call->world, 's'), .amount = 1);
    ens_emit(call->world, Damage, .target = lettered(call->world, 'a'), .amount = 99);
}

static void what_came_and_went_before_the_phase_is_silent(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_reduce(book, Go, summon);
    ens_watch(book, Health, die, .when = is_negative);
    ens_watch(book, Health, tell_hp, AS("net"), .phase = "deaths", .on = ENS_ADDED | ENS_CHANGED | ENS_REMOVED);
    ens_watch_aspect(book, tell_notice, AS("open"), .phase = "late", ENS_WITH(Health), ENS_WITHOUT(Immune));
    unit(start(game), 'a');
    settle(game);
    assert_ok(ens_emit(game->world, Go));
    assert_story(game, "net:a--89 net:s+9 open-a open+s");
}

static void dig(ens_call *call) {
    int number = ens_event(call, Note)->number;
    if (number % 2) ens_edit(call->world, call->entity, Map)->tiles[(size_t)number * 100] = number;
    ens_set(call->world, call->entity, Map, tiles[1], number % 4);
    if (number < 4) ens_emit(call->world, Note, .number = number + 1);
}

static void tell_ranges(ens_call *call) {
    for (ens_range range = {0}; ens_next_range(call, &range);) {
        say(call->world, "%u:%d>%d", (unsigned)range.first, ens_before(call, Map)->tiles[range.first],
            ens_after(call, Map)->tiles[range.first]);
    }
}

static void the_net_change_of_a_large_component_is_pieced_together(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_define(book, Map);
    ens_reduce(book, Note, dig, ENS_WITH(Map));
    ens_watch(book, Map, tell_ranges, .phase = "deaths");
    ens_spawn(start(game), (Map));
    assert_ok(ens_emit(game->world, Note, .number = 1));
    assert_story(game, "100:0>1 300:0>3");
}

static void start_late(ens_call *call) {
    ens_emit(call->world, Late, .number = 1);
    ens_emit(call->world, Late, .number = 2);
    score(call);
}

static void tell_late(ens_call *call) {
    say(call->world, "late%d", ens_event(call, Late)->number);
    if (ens_event(call, Late)->number == 1) score(call);
}

static void a_phase_serves_its_watchers_ending_tests_events_and_systems_in_that_order(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_system(book, speak, AS("system"), .phase = "late");
    ens_reduce(book, Late, tell_late);
    ens_ending(book, Over, speak, AS("end?"), .phase = "late");
    ens_watch(book, Score, speak, AS("watcher"), .phase = "late");
    ens_watch(book, Score, speak, AS("earlier"), .phase = "deaths");
    ens_system(book, start_late);
    assert_advance(start(game), 1, 1, ENS_OK);
    assert_story(game, "earlier:@ watcher:@ end? late1 earlier:@ watcher:@ end? late2 end? system end?");
}

static void top_up(ens_call *call) {
    say(call->world, "%d>%d", ens_before(call, Score)->points, ens_after(call, Score)->points);
    if (points(call->world) < 3) ens_emit(call->world, Go);
}

static void a_later_phase_waits_while_an_earlier_watcher_sets_off_more(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_reduce(book, Go, score);
    ens_watch(book, Score, top_up, .phase = "deaths");
    ens_watch(book, Score, top_up, .name = "relay", .phase = "late");
    assert_ok(ens_emit(start(game), Go));
    assert_story(game, "0>1 1>2 2>3 0>3");
}

static void the_hosts_writes_reach_a_phase_as_the_checks_left_them(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_check(book, Health, forbid, .when = is_negative);
    ens_watch(book, Health, tell_hp, AS("net"), .phase = "deaths");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    settle(game);
    ens_set(world, a, Health, hp, -1);
    ens_set(world, b, Health, hp, 1);
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "not today");
    assert_story(game, "net:b10>1");
}

static void all_attack(ens_call *call) {
    ens_entity foe = lettered(call->world, letter_of(call->world, call->entity) == 'a' ? 'b' : 'a');
    ens_emit(call->world, Damage, .source = call->entity, .target = foe, .amount = 10);
}

static void the_dead_do_not_strike(ens_call *call) {
    if (!ens_alive(call->world, ens_event(call, Damage)->source)) ens_refuse(call, "dead");
}

static void last_one_standing(ens_call *call) {
    ens_query living = ens_select(call->world, ENS_WITH(Health));
    *ens_event(call, Over) = (Over){(int32_t)ens_count(living), ens_first(living)};
    if (ens_count(living) < 2) ens_end(call);
}

static void announce(ens_call *call) {
    assert_true(ens_ended(call->world));
    say(call->world, "over%d%c", ens_event(call, Over)->survivors,
        letter_of(call->world, ens_event(call, Over)->winner));
}

static void fight_a_duel(Game *game, const char *phase) {
    ens_rulebook *book = game->book;
    define_fight(book);
    ens_reduce(book, Go, all_attack, ENS_WITH(Health));
    ens_guard(book, Damage, the_dead_do_not_strike);
    ens_watch(book, Health, die, .field = "hp", ENS_FALLS_TO(0), .phase = phase);
    ens_ending(book, Over, last_one_standing, .phase = phase);
    ens_reduce(book, Over, announce);
    ens_world *world = start(game);
    unit(world, 'a');
    unit(world, 'b');
    assert_false(ens_ended(world));
    assert_ok(ens_emit(world, Go));
    assert_true(ens_ended(world));
}

static void without_a_phase_the_first_blow_wins(void **state) {
    SKIRMISH(state);
    fight_a_duel(game, NULL);
    assert_story(game, "over1a");
    assert_beats(game, "input(Go) event(Damage)<0 ending(Over)<1");
}

static void in_a_phase_two_who_kill_each_other_draw(void **state) {
    SKIRMISH(state);
    fight_a_duel(game, "deaths");
    assert_story(game, "over0-");
    assert_beats(game, "input(Go) event(Damage)<0 event(Damage)<0 watcher(die)<2 watcher(die)<1 ending(Over)<4");
}

static void end_on_a_point(ens_call *call) {
    if (points(call->world) > 0) ens_end(call);
}

static void score_and_send_more(ens_call *call) {
    score(call);
    ens_emit(call->world, Note, .number = 1);
    ens_emit_next(call->world, Note, .number = 2);
    ens_emit(call->world, Late, .number = 3);
}

static void celebrate(ens_call *call) {
    score(call);
    ens_emit(call->world, Late, .number = 8);
    ens_emit(call->world, Note, .number = 9);
}

static void an_ending_drops_the_queue_and_resolves_its_event_once_with_what_that_sets_off(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_reduce(book, Go, score_and_send_more);
    ens_reduce(book, Note, tell_note);
    ens_reduce(book, Late, tell_late);
    ens_ending(book, Over, end_on_a_point);
    ens_reduce(book, Over, celebrate);
    ens_watch(book, Score, speak, AS("now"));
    ens_watch(book, Score, speak, AS("net"), .phase = "deaths");
    assert_ok(ens_emit(start(game), Go));
    assert_story(game, "now:@ now:@ 9 net:@ late8");
    assert_beats(game, "input(Go) ending(Over)<0 event(Note)<1 watcher(net)<1 event(Late)<1");
    assert_string_equal(ens_last_action(game->world).beats[1].rule, "end_on_a_point");
}

static void an_ending_drops_the_rest_of_the_tick_and_stops_the_clock(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_reduce(book, Go, score);
    ens_reduce(book, Note, tell_note);
    ens_reduce(book, Late, tell_late);
    ens_system(book, speak, AS("system"));
    ens_ending(book, Over, end_on_a_point);
    ens_world *world = start(game);
    ens_schedule(world, (Late, .number = 7), .after = 2);
    ens_schedule(world, (Note, .number = 1), .after = 2);
    ens_schedule(world, (Go), .after = 2);
    ens_schedule(world, (Note, .number = 2), .after = 2);
    assert_advance(world, 10, 2, ENS_ENDED);
    assert_story(game, "system 1");
    assert_advance(world, 10, 0, ENS_ENDED);
    assert_int_equal(ens_now(world), 2);
}

static void after_the_end_inputs_are_turned_away_but_the_host_can_write_and_flush(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_ending(book, Over, end_on_a_point);
    ens_reduce(book, Over, announce);
    ens_reduce(book, Go, speak, AS("input"));
    ens_system(book, speak, AS("system"), .manual = true);
    ens_watch(book, Score, speak, AS("watcher"));
    ens_world *world = start(game);
    ens_set(world, ENS_WORLD, Score, points, 1);
    assert_status(ens_emit(world, Go), ENS_ENDED);
    assert_story(game, "watcher:@ over0-");
    assert_status(ens_emit_next(world, Go), ENS_ENDED);
    assert_status(ens_run(world, "system"), ENS_ENDED);
    ens_set(world, ENS_WORLD, Score, points, 0);
    assert_ok(ens_flush(world));
    ens_set(world, ENS_WORLD, Score, points, 2);
    assert_ok(ens_flush(world));
    assert_story(game, "watcher:@ watcher:@");
    assert_true(ens_ended(world));
}

static void scribble(ens_call *call) {
    speak(call);
    ens_event(call, Over)->survivors = 99;
}

static void crown(ens_call *call) {
    speak(call);
    ens_event(call, Over)->winner = call->entity;
    ens_end(call);
}

static void the_first_ending_test_to_say_so_decides_with_a_fresh_event(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_ending(book, Over, crown, AS("crown"), ENS_WITH(Immune), .order_by = "Health.hp");
    ens_ending(book, Over, crown, AS("unreached"), ENS_WITH(Immune));
    ens_ending(book, Over, scribble, AS("scribble"), .priority = 1);
    ens_reduce(book, Over, announce);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_set(world, b, Health, hp, 1);
    assert_ok(ens_flush(world));
    ens_add(world, a, Immune);
    ens_add(world, b, Immune);
    assert_ok(ens_flush(world));
    assert_story(game, "scribble scribble crown:b over0b");
}

static void an_endings_event_goes_ahead_of_its_phase_and_a_guard_cannot_lift_the_ending(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_reduce(book, Go, score);
    ens_ending(book, Late, end_on_a_point);
    ens_guard(book, Late, forbid);
    ens_watch(book, Score, speak, AS("net"), .phase = "deaths");
    assert_ok(ens_emit(start(game), Go));
    assert_beats(game, "input(Go) ending(Late)<0 watcher(net)<0");
    assert_true(ens_ended(game->world));
}

static void a_failure_in_the_endings_event_lifts_the_ending(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_reduce(book, Go, score);
    ens_ending(book, Over, end_on_a_point);
    ens_reduce(book, Over, break_down);
    ens_world *world = start(game);
    assert_status(ens_emit(world, Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_false(ens_ended(world));
    assert_ok(ens_emit(world, Note));
    assert_beats(game, "input(Note)");
}

static void aborting_a_transaction_lifts_its_ending(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_reduce(book, Go, score);
    ens_ending(book, Over, end_on_a_point);
    ens_world *world = start(game);
    ens_begin(world);
    assert_ok(ens_emit(world, Go));
    assert_status(ens_emit(world, Note), ENS_ENDED);
    assert_ok(ens_abort(world));
    assert_false(ens_ended(world));
    assert_advance(world, 3, 3, ENS_OK);
}

static void end_at_tick_five(ens_call *call) {
    if (ens_now(call->world) >= 5) ens_end(call);
}

static void empty_ticks_do_not_test_the_ending_so_a_time_limit_needs_a_timer(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_ending(book, Over, end_at_tick_five);
    ens_ending(book, Over, end_at_tick_five, .name = "phased", .phase = "deaths");
    ens_world *world = start(game);
    ens_schedule(world, (Go), .after = 20);
    assert_advance(world, 10, 10, ENS_OK);
    assert_advance(world, 100, 10, ENS_ENDED);
}

static void score_and_take_note(ens_call *call) {
    score(call);
    ens_emit(call->world, Note);
}

static void a_failed_action_leaves_no_ending_test_owing(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_ending(book, Over, end_at_tick_five, .phase = "deaths");
    ens_reduce(book, Go, score_and_take_note);
    ens_reduce(book, Note, break_down);
    ens_world *world = start(game);
    assert_status(ens_emit(world, Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_advance(world, 10, 10, ENS_OK);
}

static void a_failed_action_leaves_nothing_for_a_phase_to_hear(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_reduce(book, Go, score_and_take_note);
    ens_reduce(book, Note, break_down);
    ens_watch(book, Score, speak, AS("score?"), .phase = "deaths");
    ens_watch(book, Health, tell_hp, AS("net"), .phase = "deaths");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_begin(world);
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 1));
    assert_status(ens_emit(world, Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 1));
    assert_ok(ens_commit(world));
    assert_story(game, "net:a10>9 net:a9>8");
}

static void report_next(ens_call *call) { ens_emit_next(call->world, Late, .number = hp(call->world, call->entity)); }

static void count_batch(ens_call *call) {
    say(call->world, "batch%u", (unsigned)call->count);
    ens_emit(call->world, Note, .number = 9);
}

static void a_phases_watchers_run_as_one_round_and_emit_next_in_order(void **state) {
    SKIRMISH(state);
    define_fight(book);
    ens_watch(book, Health, report_next, .phase = "deaths", .begin = count_batch, .end = count_batch);
    ens_reduce(book, Late, tell_late);
    ens_reduce(book, Note, tell_note);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    settle(game);
    ens_set(world, b, Health, hp, 3);
    ens_set(world, a, Health, hp, 2);
    assert_ok(ens_flush(world));
    assert_story(game, "batch2 batch2 late2 late3 9 9");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_watcher_in_a_phase_sees_the_net_change_over_many_beats),
        GAME_TEST(what_came_and_went_before_the_phase_is_silent),
        GAME_TEST(the_net_change_of_a_large_component_is_pieced_together),
        GAME_TEST(a_phase_serves_its_watchers_ending_tests_events_and_systems_in_that_order),
        GAME_TEST(a_later_phase_waits_while_an_earlier_watcher_sets_off_more),
        GAME_TEST(the_hosts_writes_reach_a_phase_as_the_checks_left_them),
        GAME_TEST(without_a_phase_the_first_blow_wins),
        GAME_TEST(in_a_phase_two_who_kill_each_other_draw),
        GAME_TEST(an_ending_drops_the_queue_and_resolves_its_event_once_with_what_that_sets_off),
        GAME_TEST(an_ending_drops_the_rest_of_the_tick_and_stops_the_clock),
        GAME_TEST(after_the_end_inputs_are_turned_away_but_the_host_can_write_and_flush),
        GAME_TEST(the_first_ending_test_to_say_so_decides_with_a_fresh_event),
        GAME_TEST(an_endings_event_goes_ahead_of_its_phase_and_a_guard_cannot_lift_the_ending),
        GAME_TEST(a_failure_in_the_endings_event_lifts_the_ending),
        GAME_TEST(aborting_a_transaction_lifts_its_ending),
        GAME_TEST(empty_ticks_do_not_test_the_ending_so_a_time_limit_needs_a_timer),
        GAME_TEST(a_failed_action_leaves_no_ending_test_owing),
        GAME_TEST(a_failed_action_leaves_nothing_for_a_phase_to_hear),
        GAME_TEST(a_phases_watchers_run_as_one_round_and_emit_next_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
