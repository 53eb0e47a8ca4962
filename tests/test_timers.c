/* Timers and ens_every. */
#include "skirmish.h"

ENS_EVENT(Late, (int32_t, number));
ENS_EVENT(Letter, (ens_text, text));
ENS_SINGLETON(Alarm, (ens_timer, timer));

static void tell_when(ens_call *call) {
    say(call->world, "%d@%lld", ens_event(call, Note)->number, (long long)ens_now(call->world));
}

static void tell_tick(ens_call *call) {
    say(call->world, "%s:%c@%lld", (const char *)call->user, letter_of(call->world, call->entity),
        (long long)ens_now(call->world));
}

static ens_timer alarm_of(const ens_world *world) { return ens_get(world, ENS_WORLD, Alarm)->timer; }

static void timers_fire_once_or_repeat(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, tell_when);
    ens_world *world = start(game);
    assert_int_equal(ens_now(world), 0);
    ens_schedule(world, (Note, .number = 1), .after = 3);
    ens_schedule(world, (Note, .number = 2), .period = 4);
    ens_schedule(world, (Note, .number = 3), .after = 1, .period = 5);
    assert_advance(world, 2, 2, ENS_OK);
    assert_advance(world, 0, 0, ENS_OK);
    assert_story(game, "3@1");
    assert_advance(world, 10, 10, ENS_OK);
    assert_story(game, "1@3 2@4 3@6 2@8 3@11 2@12");
    assert_int_equal(ens_now(world), 12);
}

static void timers_can_be_read_and_listed(void **state) {
    SKIRMISH(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    assert_advance(world, 10, 10, ENS_OK);
    ens_timer slow = ens_schedule(world, (Note, .number = 7), .owner = a, .after = 9, .period = 4);
    ens_timer quick = ens_schedule(world, (Go), .owner = a, .after = 1),
              unowned = ens_schedule(world, (Go), .after = 5);
    ens_timer_info info = ens_read_timer(world, slow);
    assert_true(info.running);
    assert_same(info.owner, a);
    assert_int_equal(info.due, 19);
    assert_int_equal(info.period, 4);
    assert_int_equal(info.event.key, ENS_TYPE(Note).key);
    assert_int_equal(((const Note *)info.payload)->number, 7);
    assert_null(info.rule);
    assert_same(ens_read_timer(world, unowned).owner, ENS_WORLD);

    ens_timer found[2] = {{0}};
    assert_int_equal(ens_timers_of(world, a, found, 1), 2);
    assert_same(found[0], slow);
    assert_int_equal(found[1].id, 0);
    assert_advance(world, 9, 9, ENS_OK);
    assert_int_equal(ens_read_timer(world, slow).due, 23);
    info = ens_read_timer(world, quick);
    assert_false(info.running || info.owner.id || info.due || info.period || info.event.key || info.payload);
    assert_int_equal(ens_timers_of(world, a, found, 2), 1);
}

static void timers_can_be_moved_and_cancelled(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, tell_when);
    ens_world *world = start(game);
    ens_timer sooner = ens_schedule(world, (Note, .number = 1), .period = 10);
    ens_timer later = ens_schedule(world, (Note, .number = 2), .after = 3);
    ens_timer never = ens_schedule(world, (Note, .number = 3), .after = 3);
    assert_advance(world, 2, 2, ENS_OK);
    assert_ok(ens_move_timer(world, sooner, 1));
    assert_ok(ens_move_timer(world, later, 5));
    assert_ok(ens_cancel_timer(world, never));
    assert_ok(ens_cancel_timer(world, never));
    assert_ok(ens_cancel_timer(world, (ens_timer){0}));
    assert_advance(world, 12, 12, ENS_OK);
    assert_story(game, "1@3 2@7 1@13");
}

static void timers_due_together_fire_as_started_moved_or_last_repeated(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, tell_when);
    ens_world *world = start(game);
    ens_timer first = ens_schedule(world, (Note, .number = 0), .after = 4);
    ens_schedule(world, (Note, .number = 1), .period = 2);
    ens_timer moved = ens_schedule(world, (Note, .number = 2), .after = 4);
    ens_schedule(world, (Note, .number = 3), .after = 4);
    ens_cancel_timer(world, first);
    assert_advance(world, 1, 1, ENS_OK);
    ens_move_timer(world, moved, 3);
    ens_schedule(world, (Note, .number = 4), .after = 3);
    assert_advance(world, 3, 3, ENS_OK);
    assert_story(game, "1@2 3@4 2@4 4@4 1@4");
}

static void inspect_firing(ens_call *call) {
    Note *note = ens_event(call, Note);
    say(call->world, "%c%d%s", letter_of(call->world, call->entity), note->number++,
        ens_read_timer(call->world, call->timer).running ? "+" : ".");
    if (ens_now(call->world) == 3) ens_cancel_timer(call->world, call->timer);
}

static void each_firing_has_its_timer_its_owner_and_a_fresh_payload(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, inspect_firing);
    ens_world *world = start(game);
    ens_schedule(world, (Note, .number = 1), .owner = unit(world, 'a'), .period = 1);
    ens_schedule(world, (Note, .number = 5), .after = 1);
    assert_advance(world, 9, 9, ENS_OK);
    assert_story(game, "a1+ @5. a1+ a1+");
}

static void read_letter(ens_call *call) {
    say(call->world, "%s", ens_text_chars(call->world, ens_event(call, Letter)->text));
}

static void a_timer_keeps_the_text_in_its_payload_alive(void **state) {
    SKIRMISH(state);
    ens_define(book, Letter);
    ens_reduce(book, Letter, read_letter);
    ens_world *world = start(game);
    ens_schedule(world, (Letter, .text = ens_make_text(world, "hello")), .after = 3);
    for (int i = 0; i < 3; i++) assert_advance(world, 1, 1, ENS_OK);
    assert_story(game, "hello");
    assert_string_equal(ens_text_chars(world, ens_beat_event(ens_last_action(world).beats, Letter)->text), "hello");
}

static void kill_b(ens_call *call) { ens_destroy(call->world, lettered(call->world, 'b')); }

static void a_timer_ends_with_its_owner_even_in_the_tick_when_it_is_due(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, kill_b);
    ens_reduce(book, Note, tell_when);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_timer timer = ens_schedule(world, (Note, .number = 1), .owner = a, .period = 1);
    ens_schedule(world, (Go), .owner = b, .period = 2);
    ens_schedule(world, (Note, .number = 2), .owner = b, .after = 2);
    ens_destroy(world, a);
    assert_false(ens_read_timer(world, timer).running);
    assert_advance(world, 9, 9, ENS_OK);
    assert_false(ens_alive(world, b));
    assert_story(game, "");
}

static void snooze(ens_call *call) {
    if (call->user) {
        ens_cancel_timer(call->world, alarm_of(call->world));
        ens_schedule(call->world, (Note, .number = 9), .after = 1);
    } else {
        ens_move_timer(call->world, alarm_of(call->world), 2);
    }
}

static void a_timer_that_is_due_can_still_be_moved_or_cancelled(void **state) {
    SKIRMISH(state);
    ens_define(book, Alarm);
    ens_reduce(book, Go, snooze);
    ens_reduce(book, Damage, snooze, AS("cancel"));
    ens_reduce(book, Note, tell_when);
    ens_world *world = start(game);
    ens_schedule(world, (Go), .after = 1);
    ens_schedule(world, (Damage), .after = 4);
    ens_set(world, ENS_WORLD, Alarm, timer, ens_schedule(world, (Note, .number = 1), .period = 1));
    assert_advance(world, 9, 9, ENS_OK);
    assert_story(game, "1@3 9@5");
}

static void follow_up(ens_call *call) {
    int number = ens_event(call, Note)->number;
    tell_note(call);
    if (number >= 10) return;
    ens_emit(call->world, Note, .number = number + 20);
    ens_emit_next(call->world, Note, .number = number + 10);
}

static void due_timers_go_after_what_was_emitted_next_and_before_the_queue(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, follow_up);
    ens_system(book, speak, AS("system"));
    ens_world *world = start(game);
    ens_schedule(world, (Note, .number = 1), .after = 1);
    ens_schedule(world, (Note, .number = 2), .after = 1);
    assert_advance(world, 1, 1, ENS_OK);
    assert_story(game, "1 11 2 12 21 22 system");
}

static void tell_late(ens_call *call) { say(call->world, "late%d", ens_event(call, Late)->number); }

static void send_late(ens_call *call) {
    ens_emit(call->world, Late, .number = 2);
    ens_emit(call->world, Note);
}

static void a_timer_whose_event_has_a_phase_waits_in_that_queue_and_can_be_cancelled_there(void **state) {
    SKIRMISH(state);
    ens_define(book, Late, Alarm);
    ens_define_phase(book, "late", Late);
    ens_reduce(book, Late, tell_late);
    ens_reduce(book, Go, send_late);
    ens_reduce(book, Note, snooze, AS("cancel"));
    ens_world *world = start(game);
    ens_schedule(world, (Late, .number = 1), .after = 1);
    ens_schedule(world, (Go), .after = 1);
    ens_set(world, ENS_WORLD, Alarm, timer, ens_schedule(world, (Late, .number = 3), .after = 1));
    ens_schedule(world, (Late, .number = 4), .after = 1);
    assert_advance(world, 1, 1, ENS_OK);
    assert_story(game, "late1 late2 late4");
    assert_beats(game, "timer(Go) event(Note)<0 timer(Late) event(Late)<0 timer(Late)");
}

static void a_guard_skips_a_timers_event_and_the_timer_goes_on(void **state) {
    SKIRMISH(state);
    ens_guard(book, Go, forbid);
    ens_world *world = start(game);
    ens_timer timer = ens_schedule(world, (Go), .period = 2);
    assert_advance(world, 4, 4, ENS_OK);
    assert_status(ens_last_action(world).beats[0].outcome, ENS_REFUSED);
    assert_int_equal(ens_read_timer(world, timer).due, 6);
}

static void an_every_starts_one_period_after_a_match_and_stops_with_it(void **state) {
    SKIRMISH(state);
    ens_every(book, 6, tell_tick, AS("sting"), ENS_WITH(Poison), ENS_WITHOUT(Immune));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_add(world, b, Poison);
    assert_advance(world, 2, 2, ENS_OK);
    ens_add(world, a, Poison);
    assert_advance(world, 11, 11, ENS_OK);
    assert_story(game, "sting:b@6 sting:a@8 sting:b@12");
    ens_add(world, a, Immune);
    ens_destroy(world, b);
    assert_advance(world, 7, 7, ENS_OK);
    assert_int_equal(ens_timers_of(world, a, NULL, 0), 0);
    ens_remove(world, a, Immune);
    assert_advance(world, 6, 6, ENS_OK);
    assert_story(game, "sting:a@26");
}

static void an_every_keeps_its_rhythm_through_changes_that_net_to_a_match(void **state) {
    SKIRMISH(state);
    ens_every(book, 3, tell_tick, AS("sting"), ENS_WITH(Poison));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_add(world, a, Poison);
    assert_advance(world, 2, 2, ENS_OK);
    ens_remove(world, a, Poison);
    ens_add(world, a, Poison, .loss = 9);
    assert_advance(world, 4, 4, ENS_OK);
    assert_story(game, "sting:a@3 sting:a@6");
}

static void everies_that_start_together_run_by_priority_definition_and_entity(void **state) {
    SKIRMISH(state);
    ens_every(book, 2, speak, AS("one"), ENS_WITH(Health));
    ens_every(book, 2, speak, AS("two"), ENS_WITHOUT(Immune));
    ens_every(book, 2, speak, AS("urgent"), ENS_WITH(Health), .priority = 1);
    ens_every(book, 2, speak, AS("world"));
    ens_world *world = start(game);
    unit(world, 'a');
    unit(world, 'b');
    for (int i = 0; i < 2; i++) {
        assert_advance(world, 2, 2, ENS_OK);
        assert_story(game, "world:@ urgent:a urgent:b one:a one:b two:a two:b");
    }
}

static void cure_everyone(ens_call *call) {
    speak(call);
    for (ens_query q = ens_select(call->world, ENS_WITH(Poison)); ens_next(&q);)
        ens_remove(call->world, q.entity, Poison);
}

static void an_every_that_is_due_does_not_run_once_its_entity_has_stopped_matching(void **state) {
    SKIRMISH(state);
    ens_every(book, 1, cure_everyone, AS("cure"), ENS_WITH(Poison));
    ens_every(book, 1, speak, AS("other"), ENS_WITH(Health));
    ens_world *world = start(game);
    ens_add(world, unit(world, 'a'), Poison);
    ens_add(world, unit(world, 'b'), Poison);
    assert_advance(world, 2, 2, ENS_OK);
    assert_story(game, "cure:a other:a other:b other:a other:b");
}

static void an_everys_timer_can_be_read_moved_and_cancelled(void **state) {
    SKIRMISH(state);
    ens_every(book, 5, tell_tick, AS("sting"), ENS_WITH(Poison));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_add(world, a, Poison);
    settle(game);
    ens_timer timer;
    assert_int_equal(ens_timers_of(world, a, &timer, 1), 1);
    ens_timer_info info = ens_read_timer(world, timer);
    assert_string_equal(info.rule, "sting");
    assert_int_equal(info.event.key, 0);
    assert_int_equal(info.period, 5);
    assert_ok(ens_move_timer(world, timer, 1));
    assert_advance(world, 7, 7, ENS_OK);
    assert_ok(ens_cancel_timer(world, timer));
    assert_advance(world, 13, 13, ENS_OK);
    assert_story(game, "sting:a@1 sting:a@6");
    ens_remove(world, a, Poison);
    settle(game);
    ens_add(world, a, Poison);
    assert_advance(world, 5, 5, ENS_OK);
    assert_story(game, "sting:a@25");
}

static bool is_even_tick(const ens_call *call) { return ens_now(call->world) % 2 == 0; }

static void regenerate(ens_call *call) {
    assert_string_equal(ens_read_timer(call->world, call->timer).rule, "regenerate");
    ens_changes_set(call->changes, call->entity, Health, hp, hp(call->world, call->entity) + 1);
}

static void an_every_can_have_a_test_and_be_pure(void **state) {
    SKIRMISH(state);
    ens_every(book, 3, regenerate, ENS_WITH(Health), .when = is_even_tick, .pure = true);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    assert_advance(world, 12, 12, ENS_OK);
    assert_int_equal(hp(world, a), 12);
}

static void empty_ticks_cost_nothing(void **state) {
    SKIRMISH(state);
    const int64_t age = INT64_C(1000000000000);
    ens_reduce(book, Note, tell_when);
    ens_system(book, tell_tick, AS("epoch"), .period = age * 2);
    ens_system(book, speak, AS("manual"), .manual = true);
    ens_world *world = start(game);
    ens_schedule(world, (Note, .number = 1), .after = age + 1);
    assert_advance(world, age * 3, age * 3, ENS_OK);
    assert_story(game, "1@1000000000001 epoch:-@2000000000000");
}

static void the_clock_stops_at_its_last_tick(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_world *world = start(game);
    ens_schedule(world, (Go), .period = ENS_MAX_TICKS);
    assert_advance(world, 1, 1, ENS_OK);
    assert_advance(world, INT64_MAX, ENS_MAX_TICKS - 1, ENS_ERROR_LIMIT);
    assert_error(game, ENS_ERROR_LIMIT, "ENS_MAX_TICKS");
    assert_int_equal(points(world), 1);
}

static void count_in_order(ens_call *call) {
    int *next = call->user;
    if (ens_event(call, Note)->number == *next) ++*next;
}

static void a_million_timers_due_at_once_pass(void **state) {
    SKIRMISH(state);
    int next = 0;
    ens_reduce(book, Note, count_in_order, .user = &next);
    ens_world *world = start(game);
    for (int i = 0; i < 1000000; i++) ens_schedule(world, (Note, .number = i), .after = 1);
    assert_advance(world, 1, 1, ENS_OK);
    assert_int_equal(next, 1000000);
    assert_int_equal(ens_timers_of(world, ENS_WORLD, NULL, 0), 0);
}

/* A plain list of what should fire, against which the schedule is tried. */
enum { MODEL_TIMERS = 200 };

typedef struct Model {
    struct {
        ens_timer handle;
        int64_t due, period, order; /* a `due` of 0 is over */
    } timers[MODEL_TIMERS];
    int64_t orders, fired;
} Model;

static void fire_in_the_model(ens_call *call) {
    Model *model = call->user;
    int number = ens_event(call, Note)->number;
    int64_t now = ens_now(call->world);
    assert_int_equal(model->timers[number].due, now);
    for (int i = 0; i < MODEL_TIMERS; i++) {
        if (!model->timers[i].due || model->timers[i].due > now) continue;
        assert_true(model->timers[i].due == now && model->timers[i].order >= model->timers[number].order);
    }
    model->timers[number].due = model->timers[number].period ? now + model->timers[number].period : 0;
    model->timers[number].order = model->orders++;
    model->fired++;
}

static int pick(uint32_t *seed, int choices) {
    *seed = *seed * 1664525U + 1013904223U;
    return (int)(*seed >> 8) % choices;
}

static void meddle(ens_world *world, Model *model, uint32_t *seed) {
    int number = pick(seed, MODEL_TIMERS), after = 1 + pick(seed, pick(seed, 2) ? 4 : 300);
    if (!model->timers[number].due) {
        int64_t period = model->timers[number].period = pick(seed, 3) ? 0 : 1 + pick(seed, 40);
        model->timers[number].handle = ens_schedule(world, (Note, .number = number), .after = after, .period = period);
    } else if (pick(seed, 2)) {
        assert_ok(ens_move_timer(world, model->timers[number].handle, after));
    } else {
        assert_ok(ens_cancel_timer(world, model->timers[number].handle));
        model->timers[number].due = 0;
        return;
    }
    model->timers[number].due = ens_now(world) + after;
    model->timers[number].order = model->orders++;
}

static void random_timers_fire_as_a_plain_list_would_through_aborted_ticks(void **state) {
    SKIRMISH(state);
    Model model = {.orders = 0};
    uint32_t seed = 1;
    ens_reduce(book, Note, fire_in_the_model, .user = &model);
    ens_world *world = start(game);
    for (int round = 0; round < 1000; round++) {
        Model saved = model;
        bool aborts = pick(&seed, 4) == 0;
        if (aborts) ens_begin(world);
        for (int i = pick(&seed, 30); i > 0; i--) meddle(world, &model, &seed);
        assert_ok(ens_advance(world, pick(&seed, 6)).status);
        for (int i = 0; i < MODEL_TIMERS; i++)
            assert_true(!model.timers[i].due || model.timers[i].due > ens_now(world));
        if (aborts) ens_abort(world);
        if (aborts) model = saved;
    }
    assert_true(model.fired > 5000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(timers_fire_once_or_repeat),
        GAME_TEST(timers_can_be_read_and_listed),
        GAME_TEST(timers_can_be_moved_and_cancelled),
        GAME_TEST(timers_due_together_fire_as_started_moved_or_last_repeated),
        GAME_TEST(each_firing_has_its_timer_its_owner_and_a_fresh_payload),
        GAME_TEST(a_timer_keeps_the_text_in_its_payload_alive),
        GAME_TEST(a_timer_ends_with_its_owner_even_in_the_tick_when_it_is_due),
        GAME_TEST(a_timer_that_is_due_can_still_be_moved_or_cancelled),
        GAME_TEST(due_timers_go_after_what_was_emitted_next_and_before_the_queue),
        GAME_TEST(a_timer_whose_event_has_a_phase_waits_in_that_queue_and_can_be_cancelled_there),
        GAME_TEST(a_guard_skips_a_timers_event_and_the_timer_goes_on),
        GAME_TEST(an_every_starts_one_period_after_a_match_and_stops_with_it),
        GAME_TEST(an_every_keeps_its_rhythm_through_changes_that_net_to_a_match),
        GAME_TEST(everies_that_start_together_run_by_priority_definition_and_entity),
        GAME_TEST(an_every_that_is_due_does_not_run_once_its_entity_has_stopped_matching),
        GAME_TEST(an_everys_timer_can_be_read_moved_and_cancelled),
        GAME_TEST(an_every_can_have_a_test_and_be_pure),
        GAME_TEST(empty_ticks_cost_nothing),
        GAME_TEST(the_clock_stops_at_its_last_tick),
        GAME_TEST(a_million_timers_due_at_once_pass),
        GAME_TEST(random_timers_fire_as_a_plain_list_would_through_aborted_ticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
