/* Running an event's rules at once: ens_evaluate and ens_resolve. */
#include "skirmish.h"

ENS_EVENT(Armour, (ens_entity, wearer), (int32_t, value));

static void halve(ens_call *call) { ens_event(call, Damage)->amount /= 2; }
static void cancel(ens_call *call) { ens_cancel(call); }
static void add_venom(ens_call *call) {
    ens_event(call, Damage)->amount += ens_get(call->world, call->holder, Poison)->loss;
}
static bool is_heavy(const ens_call *call) { return ens_event(call, Damage)->amount > 50; }

static void tell_contributions(const ens_world *world, const ens_evaluation *report) {
    for (const ens_contribution *part = report->contributions; part; part = part->next) {
        const Damage *before = part->before, *after = part->after;
        say(world, "%s:%c%c%d>%d", part->rule, letter_of(world, part->entity), letter_of(world, part->holder),
            before->amount, after->amount);
    }
}

static void evaluating_runs_only_guards_and_hooks_and_needs_only_a_reader(void **state) {
    SKIRMISH(state);
    ens_guard(book, Damage, speak, AS("guard"));
    ens_hook(book, Damage, halve, .role = "target", ENS_WITH(Shielded));
    ens_reduce(book, Damage, wound);
    ens_after_hook(book, Damage, speak, AS("after"));
    ens_watch(book, Shielded, speak, AS("flushed"));
    ens_entity a = unit(start(game), 'a');
    assert_ok(ens_emit(game->world, Go));
    ens_add(game->world, a, Shielded);

    const ens_world *reader = game->world;
    uint64_t before = visible_state(reader);
    Damage damage = {.target = a, .amount = 8};
    assert_ok(ens_evaluate(reader, Damage, &damage, NULL));
    assert_int_equal(damage.amount, 4);
    assert_story(game, "guard");
    assert_int_equal(visible_state(reader), before);
    assert_beats(game, "input(Go)");
}

static void a_report_lists_the_hooks_that_changed_the_payload(void **state) {
    SKIRMISH(state);
    ens_guard(book, Damage, speak, AS("guard"));
    ens_hook(book, Damage, add_venom, .role = "source", .bundle = "fang", .priority = 1);
    ens_hook(book, Damage, speak, AS("idle"));
    ens_hook(book, Damage, halve, ENS_WITH(Shielded));
    ens_hook(book, Damage, cancel, .when = is_heavy);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_attach(world, a, "fang", ens_spawn(world, (Label, .letter = 'f'), (Poison, .loss = 4)));
    ens_add(world, unit(world, 'b'), Shielded);
    ens_add(world, unit(world, 'c'), Shielded);
    Damage damage = {.source = a, .amount = 8};
    ens_evaluation report;
    assert_ok(ens_evaluate(world, Damage, &damage, &report));
    tell_contributions(world, &report);
    assert_story(game, "guard idle add_venom:af8>12 halve:b-12>6 halve:c-6>3");
    assert_null(report.stopped_by);
    assert_null(report.reason);
}

static void a_report_names_the_guard_and_its_reason(void **state) {
    SKIRMISH(state);
    ens_guard(book, Damage, forbid);
    ens_hook(book, Damage, halve);
    Damage damage = {.amount = 8};
    ens_evaluation report;
    assert_status(ens_evaluate(start(game), Damage, &damage, &report), ENS_REFUSED);
    assert_string_equal(report.stopped_by, "forbid");
    assert_string_equal(report.reason, "not today");
    assert_null(report.contributions);
    assert_int_equal(damage.amount, 8);
}

static void a_hook_that_cancels_is_the_last_contribution(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, halve);
    ens_hook(book, Damage, cancel);
    ens_hook(book, Damage, halve, .name = "unreached");
    Damage damage = {.amount = 8};
    ens_evaluation report;
    assert_status(ens_evaluate(start(game), Damage, &damage, &report), ENS_CANCELLED);
    tell_contributions(game->world, &report);
    assert_story(game, "halve:--8>4 cancel:--4>4");
    assert_string_equal(report.stopped_by, "cancel");
    assert_null(report.reason);
}

static void an_event_with_no_fields_is_evaluated_without_a_payload(void **state) {
    SKIRMISH(state);
    ens_hook(book, Go, speak, AS("idle"));
    ens_hook(book, Go, cancel);
    ens_evaluation report;
    assert_status(ens_evaluate(start(game), Go, NULL, &report), ENS_CANCELLED);
    assert_story(game, "idle");
    assert_string_equal(report.contributions->rule, "cancel");
    assert_null(report.contributions->next);
}

static void a_report_outlives_actions_and_evaluations_that_ask_for_none(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, halve);
    ens_world *world = start(game);
    Damage damage = {.amount = 8};
    ens_evaluation report;
    assert_ok(ens_evaluate(world, Damage, &damage, &report));
    assert_ok(ens_evaluate(world, Damage, &damage, NULL));
    assert_ok(ens_emit(world, Damage, .amount = 100));
    tell_contributions(world, &report);
    assert_story(game, "halve:--8>4");
}

static void lend_armour(ens_call *call) { ens_event(call, Armour)->value++; }

static void subtract_armour(ens_call *call) {
    Armour armour = {.wearer = call->entity};
    ens_evaluation report;
    assert_ok(ens_evaluate(call->world, Armour, &armour, call->user ? &report : NULL));
    if (call->user) assert_string_equal(report.contributions->rule, "lend_armour");
    assert_same(call->entity, armour.wearer);
    ens_event(call, Damage)->amount -= armour.value;
}

static void a_hook_can_evaluate_and_the_inner_hooks_stay_out_of_the_outer_report(void **state) {
    SKIRMISH(state);
    ens_define(book, Armour);
    ens_hook(book, Armour, lend_armour, ENS_WITH(Shielded));
    ens_hook(book, Armour, lend_armour, .name = "worn", .role = "wearer", .bundle = "mail");
    ens_hook(book, Damage, halve);
    ens_hook(book, Damage, subtract_armour, .name = "quiet", .role = "target", .bundle = "mail");
    ens_hook(book, Damage, subtract_armour, AS("loud"), .role = "target", .bundle = "mail");
    ens_reduce(book, Damage, wound);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_attach(world, a, "mail", ENS_NONE);
    ens_spawn(world, (Shielded));
    Damage damage = {.target = a, .amount = 20};
    ens_evaluation report;
    assert_ok(ens_evaluate(world, Damage, &damage, &report));
    tell_contributions(world, &report);
    assert_story(game, "halve:--20>10 quiet:aa10>8 loud:aa8>6");
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 20));
    assert_int_equal(hp(world, a), 10 - damage.amount);
}

static bool may_not_take_notes(const ens_call *call) {
    return ens_evaluate(call->world, Note, &(Note){0}, NULL) == ENS_REFUSED;
}

static void ask_and_speak(ens_call *call) {
    if (may_not_take_notes(call)) speak(call);
}

static void ask_and_write(ens_call *call) {
    ask_and_speak(call);
    score(call);
}

static void ask_on_commit(const ens_world *world, const ens_action *action) {
    assert_status(ens_evaluate(world, Note, &(Note){0}, NULL), ENS_REFUSED);
    say(world, "commit%u", (unsigned)action->count);
}

static void anyone_may_evaluate_and_a_refusal_is_only_an_answer(void **state) {
    SKIRMISH(state);
    ens_guard(book, Note, forbid);
    ens_guard(book, Go, ask_and_speak, AS("guard"));
    ens_hook(book, Go, ask_and_speak, AS("hook"));
    ens_reduce(book, Go, ask_and_write, AS("reducer"));
    ens_after_hook(book, Go, ask_and_speak, AS("pure"), .pure = true);
    ens_check(book, Score, ask_and_speak, AS("check"));
    ens_watch(book, Score, speak, AS("when"), .when = may_not_take_notes);
    ens_ending(book, Damage, ask_and_speak, AS("ending"));
    ens_world *world = start_with(game, (ens_world_desc){.on_commit = ask_on_commit});
    assert_ok(ens_emit(world, Go));
    assert_story(game, "guard hook reducer pure check:@ when:@ ending commit1");
    assert_int_equal(points(world), 1);
}

static void an_error_in_an_evaluation_is_returned_and_then_forgotten(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, break_down, .when = is_heavy);
    ens_hook(book, Damage, halve);
    ens_world *world = start(game);
    Damage damage = {.amount = 60};
    assert_status(ens_evaluate(world, Damage, &damage, NULL), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "rule break_down: broken");
    assert_int_equal(damage.amount, 60);
    damage.amount = 8;
    assert_ok(ens_evaluate(world, Damage, &damage, NULL));
    assert_ok(ens_emit(world, Go));
}

static void an_error_in_a_rules_evaluation_fails_the_action(void **state) {
    SKIRMISH(state);
    ens_hook(book, Note, break_down);
    ens_reduce(book, Go, ask_and_write, AS("reducer"));
    ens_world *world = start(game);
    assert_status(ens_emit(world, Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "break_down");
    assert_int_equal(points(world), 0);
}

static void strike_twice(ens_call *call) {
    ens_world *world = call->world;
    for (int i = 0; i < 2; i++) {
        Damage damage = {.target = call->entity, .amount = 6};
        assert_ok(ens_resolve(world, Damage, &damage));
        say(world, "dealt%d,left%d", damage.dealt, hp(world, call->entity));
    }
}

static void take_note(ens_call *call) { ens_emit(call->world, Note, .number = hp(call->world, call->entity)); }

static void resolving_runs_four_steps_at_once_and_leaves_the_rest_to_the_beat(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, strike_twice, ENS_WITH(Health));
    ens_guard(book, Damage, speak, AS("guard"));
    ens_hook(book, Damage, halve);
    ens_reduce(book, Damage, wound);
    ens_after_hook(book, Damage, take_note, .role = "target");
    ens_reduce(book, Note, tell_note);
    ens_check(book, Health, tell_hp, AS("check"));
    ens_watch(book, Health, tell_hp, AS("watcher"));
    unit(start(game), 'a');
    settle(game);
    assert_ok(ens_emit(game->world, Go));
    assert_story(game, "guard dealt3,left7 guard dealt3,left4 check:a10>4 watcher:a10>4 7 4");
    assert_beats(game, "input(Go) event(Damage)<0 event(Damage)<0 event(Note)<1 event(Note)<2");
}

static void try_both(ens_call *call) {
    assert_status(ens_resolve(call->world, Note, &(Note){0}), ENS_REFUSED);
    assert_status(ens_resolve(call->world, Damage, &(Damage){.amount = 1}), ENS_CANCELLED);
    score(call);
}

static void a_resolved_event_that_is_stopped_does_not_stop_its_caller(void **state) {
    SKIRMISH(state);
    ens_guard(book, Note, forbid);
    ens_hook(book, Damage, cancel);
    ens_reduce(book, Go, try_both);
    ens_after_hook(book, Go, score);
    ens_world *world = start(game);
    assert_ok(ens_emit(world, Go));
    assert_int_equal(points(world), 2);
    const ens_beat *beats = ens_last_action(world).beats;
    assert_ok(beats[0].outcome);
    assert_status(beats[1].outcome, ENS_REFUSED);
    assert_status(beats[2].outcome, ENS_CANCELLED);
}

static void resolve_go(ens_call *call) { assert_ok(ens_resolve(call->world, Go, NULL)); }

static void watchers_everies_and_systems_can_resolve_whatever_the_phase(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "late", Go);
    ens_reduce(book, Go, score);
    ens_watch(book, Immune, resolve_go, .name = "watcher");
    ens_every(book, 1, resolve_go, .name = "every");
    ens_system(book, resolve_go, .name = "system");
    ens_world *world = start(game);
    ens_spawn(world, (Immune));
    assert_advance(world, 1, 1, ENS_OK);
    assert_int_equal(points(world), 3);
    assert_beats(game, "timer(every) event(Go)<0 system(system) event(Go)<2");
}

static void resolve_and_ignore_the_error(ens_call *call) {
    score(call);
    assert_status(ens_resolve(call->world, Note, &(Note){0}), ENS_ERROR_RULE);
    assert_status(ens_resolve(call->world, Damage, &(Damage){.amount = 1}), ENS_ERROR_RULE);
    assert_status(ens_evaluate(call->world, Damage, &(Damage){.amount = 1}, NULL), ENS_ERROR_RULE);
    assert_status(ens_run(call->world, "system"), ENS_ERROR_RULE);
}

static void after_an_error_in_a_resolved_event_nothing_else_starts(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, resolve_and_ignore_the_error);
    ens_reduce(book, Note, break_down);
    ens_hook(book, Damage, speak, AS("hook"));
    ens_system(book, speak, AS("system"));
    assert_status(ens_emit(start(game), Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "rule break_down");
    assert_story(game, "");
    assert_int_equal(points(game->world), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(evaluating_runs_only_guards_and_hooks_and_needs_only_a_reader),
        GAME_TEST(a_report_lists_the_hooks_that_changed_the_payload),
        GAME_TEST(a_report_names_the_guard_and_its_reason),
        GAME_TEST(a_hook_that_cancels_is_the_last_contribution),
        GAME_TEST(an_event_with_no_fields_is_evaluated_without_a_payload),
        GAME_TEST(a_report_outlives_actions_and_evaluations_that_ask_for_none),
        GAME_TEST(a_hook_can_evaluate_and_the_inner_hooks_stay_out_of_the_outer_report),
        GAME_TEST(anyone_may_evaluate_and_a_refusal_is_only_an_answer),
        GAME_TEST(an_error_in_an_evaluation_is_returned_and_then_forgotten),
        GAME_TEST(an_error_in_a_rules_evaluation_fails_the_action),
        GAME_TEST(resolving_runs_four_steps_at_once_and_leaves_the_rest_to_the_beat),
        GAME_TEST(a_resolved_event_that_is_stopped_does_not_stop_its_caller),
        GAME_TEST(watchers_everies_and_systems_can_resolve_whatever_the_phase),
        GAME_TEST(after_an_error_in_a_resolved_event_nothing_else_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
