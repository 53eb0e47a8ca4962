/* One event: its steps, whom its rules run for, and their order. */
#include "skirmish.h"

static void halve(ens_call *call) { ens_event(call, Damage)->amount /= 2; }
static void tell_dealt(ens_call *call) { say(call->world, "dealt%d", ens_event(call, Damage)->dealt); }
static bool is_heavy(const ens_call *call) { return ens_event(call, Damage)->amount >= 5; }

static void the_steps_run_in_order_whatever_their_definition_and_priority(void **state) {
    SKIRMISH(state);
    ens_ending(book, Note, speak, AS("ending"), .priority = 7);
    ens_watch(book, Health, speak, AS("watcher"), .priority = 6);
    ens_check(book, Health, speak, AS("check"), .priority = 5);
    ens_after_hook(book, Damage, speak, AS("after"), .priority = 4);
    ens_reduce(book, Damage, speak, AS("reducer"), .priority = 3);
    ens_reduce(book, Damage, wound);
    ens_hook(book, Damage, speak, AS("hook"), .priority = 2);
    ens_guard(book, Damage, speak, AS("guard"), .priority = 1);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    settle(game);
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 1));
    assert_story(game, "guard hook reducer after check:a watcher:a ending");
}

static void a_hook_alters_the_payload_and_an_after_hook_sees_the_result(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, halve, .role = "target", ENS_WITH(Shielded));
    ens_reduce(book, Damage, wound);
    ens_after_hook(book, Damage, tell_dealt);
    ens_world *world = start(game);
    ens_entity bare = unit(world, 'a'), shielded = ens_spawn(world, (Health), (Shielded));
    assert_ok(ens_emit(world, Damage, .target = bare, .amount = 8));
    assert_ok(ens_emit(world, Damage, .target = shielded, .amount = 8));
    assert_story(game, "dealt8 dealt4");
    assert_int_equal(hp(world, bare), 2);
    assert_int_equal(hp(world, shielded), 6);
}

static void an_input_is_copied_and_omitted_fields_are_zero(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, halve);
    ens_after_hook(book, Damage, tell_dealt);
    ens_world *world = start(game);
    Damage mine = {.amount = 8, .dealt = 3};
    assert_ok(ens_emit_payload(world, Damage, &mine));
    assert_int_equal(mine.amount, 8);
    assert_ok(ens_emit(world, Damage));
    assert_ok(ens_emit(world, Damage, .amount = 1));
    assert_story(game, "dealt3 dealt0 dealt0");
}

static void demand_little(ens_call *call) {
    int amount = ens_event(call, Damage)->amount;
    if (amount > 5) ens_refuse(call, "%d is too much", amount);
    if (amount > 6) ens_refuse(call, "a second reason");
}

static void a_guard_refuses_an_input_with_a_reason_and_logs_nothing(void **state) {
    SKIRMISH(state);
    ens_guard(book, Damage, demand_little);
    ens_guard(book, Damage, speak, AS("guard"));
    ens_hook(book, Damage, speak, AS("hook"));
    ens_reduce(book, Damage, wound);
    ens_ending(book, Note, speak, AS("ending"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    settle(game);
    assert_status(ens_emit(world, Damage, .target = a, .amount = 9), ENS_REFUSED);
    assert_story(game, "");
    assert_int_equal(hp(world, a), 10);
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 5));
    assert_story(game, "guard hook ending");
    assert_status(ens_last_error(world)->status, ENS_REFUSED);
    assert_string_equal(ens_last_error(world)->message, "9 is too much");
}

static void hit_twice(ens_call *call) {
    ens_entity a = lettered(call->world, 'a');
    assert_ok(ens_emit(call->world, Damage, .target = a, .amount = 9));
    assert_ok(ens_emit(call->world, Damage, .target = a, .amount = 1));
    assert_int_equal(hp(call->world, a), 10);
}

static void a_guard_only_skips_an_event_that_a_rule_sent(void **state) {
    SKIRMISH(state);
    ens_guard(book, Damage, demand_little);
    ens_reduce(book, Go, hit_twice);
    ens_reduce(book, Damage, wound);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    assert_ok(ens_emit(world, Go));
    assert_int_equal(hp(world, a), 9);
}

static void spare_the_fallen(ens_call *call) {
    if (hp(call->world, call->entity) <= 1) ens_refuse(call, "down already");
}

static void a_guard_asks_when_the_events_turn_comes(void **state) {
    SKIRMISH(state);
    ens_guard(book, Damage, spare_the_fallen, .role = "target");
    ens_reduce(book, Go, hit_twice);
    ens_reduce(book, Damage, wound);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    assert_ok(ens_emit(world, Go));
    assert_int_equal(hp(world, a), 1);
}

static void the_audit_reports_a_guard_that_edits_the_payload(void **state) {
    SKIRMISH(state);
    ens_guard(book, Damage, halve);
    ens_reduce(book, Damage, speak, AS("hit"));
    ens_world *world = start_with(game, (ens_world_desc){.audit = true});
    assert_status(ens_emit(world, Damage, .amount = 8), ENS_ERROR_READ_ONLY);
    assert_error(game, ENS_ERROR_READ_ONLY, "rule halve: a guard cannot edit Damage.amount");
    assert_story(game, "");
    Damage damage = {.amount = 8};
    assert_status(ens_evaluate(world, Damage, &damage, NULL), ENS_ERROR_READ_ONLY);
    assert_error(game, ENS_ERROR_READ_ONLY, "Damage.amount");
    assert_ok(ens_emit(world, Damage, .amount = 0));
    assert_story(game, "hit");
}

static void speak_and_cancel(ens_call *call) {
    speak(call);
    ens_cancel(call);
}

static void nothing_further_runs_for_a_cancelled_event(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, speak_and_cancel, AS("parry"), ENS_WITH(Health));
    ens_hook(book, Damage, speak, AS("hook"));
    ens_hook(book, Damage, speak, AS("worn"), .bundle = "gear");
    ens_reduce(book, Damage, speak, AS("reducer"));
    ens_after_hook(book, Damage, speak, AS("after"));
    ens_world *world = start(game);
    ens_attach(world, unit(world, 'a'), "gear", ENS_NONE);
    unit(world, 'b');
    assert_status(ens_emit(world, Damage), ENS_CANCELLED);
    assert_story(game, "parry:a");
    assert_beats(game, "input(Damage)");
}

static void an_event_with_no_reducer_is_just_news(void **state) {
    SKIRMISH(state);
    ens_after_hook(book, Note, tell_note);
    ens_world *world = start(game);
    uint64_t before = whole_state(world);
    assert_ok(ens_emit(world, Note, .number = 4));
    assert_story(game, "4");
    assert_ok(ens_emit(world, Go));
    assert_beats(game, "input(Go)");
    assert_unchanged(world, before);
}

static void a_role_runs_for_its_entity_if_that_lives_and_matches(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, speak, AS("source"), .role = "source");
    ens_reduce(book, Damage, speak, AS("target"), .role = "target", ENS_WITH(Health), ENS_WITHOUT(Immune));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b'), c = unit(world, 'c');
    ens_add(world, b, Immune);
    ens_destroy(world, c);
    ens_emit(world, Damage, .source = b, .target = a);
    assert_story(game, "source:b target:a");
    ens_emit(world, Damage, .source = a, .target = b);
    assert_story(game, "source:a");
    assert_ok(ens_emit(world, Damage, .source = c, .target = c));
    assert_ok(ens_emit(world, Damage));
    assert_story(game, "");
}

static void bystanders_run_rule_by_rule_in_entity_order(void **state) {
    SKIRMISH(state);
    ens_define_aspect(book, "guarded", ENS_ANY(Immune, Shielded));
    ens_reduce(book, Go, speak, AS("all"), ENS_WITH(Health));
    ens_reduce(book, Go, speak, AS("guarded"), .aspect = "guarded", ENS_WITHOUT(Poison));
    ens_reduce(book, Go, speak, AS("bare"), ENS_WITHOUT(Immune, Shielded));
    ens_world *world = start(game);
    ens_entity first = unit(world, 'x');
    ens_add(world, unit(world, 'b'), Immune);
    ens_spawn(world, (Label, .letter = 'c'), (Shielded), (Poison));
    ens_destroy(world, first);
    settle(game);
    unit(world, 'a');
    assert_ok(ens_emit(world, Go));
    assert_story(game, "all:a all:b guarded:b bare:a");
}

static void bystanders_can_be_ordered_by_a_field(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, speak, AS("up"), ENS_WITH(Label), .order_by = "Health.hp");
    ens_reduce(book, Go, speak, AS("down"), ENS_WITH(Label), .order_by = "Health.hp", .descending = true);
    ens_world *world = start(game);
    ens_spawn(world, (Label, .letter = 'z'));
    ens_set(world, unit(world, 'a'), Health, hp, 5);
    ens_set(world, unit(world, 'b'), Health, hp, -3);
    ens_set(world, unit(world, 'c'), Health, hp, 5);
    assert_ok(ens_emit(world, Go));
    assert_story(game, "up:b up:a up:c up:z down:a down:c down:b down:z");
}

static void the_highest_priority_goes_first_and_ties_go_as_defined(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, speak, AS("lowest"), .priority = INT32_MIN);
    ens_reduce(book, Go, speak, AS("z"));
    ens_reduce(book, Go, speak, AS("low"), .priority = -1);
    ens_reduce(book, Go, speak, AS("highest"), .priority = INT32_MAX);
    ens_reduce(book, Go, speak, AS("a"));
    ens_reduce(book, Go, speak, AS("high"), .priority = 1);
    assert_ok(ens_emit(start(game), Go));
    assert_story(game, "highest high z a low lowest");
}

static void grow_immune(ens_call *call) { ens_add(call->world, call->entity, Immune); }

static void an_aspect_is_tested_when_the_rules_turn_comes(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, speak, AS("early"), .role = "target", ENS_WITH(Immune));
    ens_reduce(book, Damage, grow_immune, .role = "target");
    ens_reduce(book, Damage, speak, AS("late"), .role = "target", ENS_WITH(Immune));
    ens_reduce(book, Damage, speak, AS("open"), ENS_WITHOUT(Immune));
    ens_reduce(book, Damage, die, .role = "target");
    ens_after_hook(book, Damage, speak, AS("dead"), .role = "target");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    unit(world, 'b');
    assert_ok(ens_emit(world, Damage, .target = a));
    assert_story(game, "late:a open:b");
}

static void take_the_blow(ens_call *call) { ens_event(call, Damage)->target = call->entity; }

static void later_rules_run_for_the_target_that_a_hook_put_in(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, speak, AS("early"), .role = "target");
    ens_hook(book, Damage, take_the_blow, ENS_WITH(Shielded));
    ens_hook(book, Damage, speak, AS("late"), .role = "target");
    ens_reduce(book, Damage, speak, AS("hit"), .role = "target");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_add(world, unit(world, 'b'), Shielded);
    assert_ok(ens_emit(world, Damage, .target = a));
    assert_story(game, "early:a late:b hit:b");
}

static bool is_hurt(const ens_call *call) { return hp(call->world, call->entity) < 10; }

static void a_when_test_sees_the_payload_and_the_entity(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, halve);
    ens_reduce(book, Damage, speak, AS("heavy"), .when = is_heavy);
    ens_reduce(book, Damage, speak, AS("hurt"), ENS_WITH(Health), .when = is_hurt);
    ens_world *world = start(game);
    unit(world, 'a');
    ens_set(world, unit(world, 'b'), Health, hp, 3);
    assert_ok(ens_emit(world, Damage, .amount = 9));
    assert_story(game, "hurt:b");
    assert_ok(ens_emit(world, Damage, .amount = 10));
    assert_story(game, "heavy hurt:b");
}

static void inspect_call(ens_call *call) {
    assert_ptr_equal(call->world, ((Game *)call->user)->world);
    assert_ptr_equal(game_of(call->world), call->user);
    assert_int_equal(call->type.key, ENS_TYPE(Note).key);
    assert_ptr_equal(ens_event_raw(call, call->type), ens_event(call, Note));
    assert_false(call->entity.id || call->holder.id || call->attachment.id || call->timer.id);
    assert_false(call->notice || call->count || call->entities);
    say(call->world, "%s", call->type.name);
}

static void a_global_rules_call_has_its_user_pointer_and_type_and_no_more(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, speak, AS("worn"), .bundle = "gear", .priority = 2);
    ens_reduce(book, Note, speak, AS("pure"), ENS_WITH(Health), .pure = true, .priority = 1);
    ens_define_rule(
        book,
        &(ens_rule_desc){
            .step = ENS_STEP_REDUCE, .type = ENS_TYPE(Note), .run = inspect_call, .user = game, .name = "inspect"});
    ens_world *world = start(game);
    ens_attach(world, unit(world, 'a'), "gear", ENS_NONE);
    assert_ok(ens_emit(world, Note));
    assert_story(game, "worn:a pure:a Note");
}

static void copy_the_other(ens_call *call) {
    ens_world *world = call->world;
    ens_entity other = lettered(world, letter_of(world, call->entity) == 'a' ? 'b' : 'a');
    ens_changes_set(call->changes, call->entity, Health, hp, hp(world, other));
    ens_emit(world, Note, .number = hp(world, other));
}

static void tell_present_hp(ens_call *call) { say(call->world, "hp%d", hp(call->world, call->entity)); }

static void a_pure_rule_sees_one_world_for_all_of_its_entities(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, copy_the_other, ENS_WITH(Health), .pure = true);
    ens_reduce(book, Go, tell_present_hp, ENS_WITH(Health));
    ens_reduce(book, Note, tell_note);
    ens_world *world = start(game);
    ens_set(world, unit(world, 'a'), Health, hp, 1);
    ens_set(world, unit(world, 'b'), Health, hp, 2);
    assert_ok(ens_emit(world, Go));
    assert_story(game, "hp2 hp1 2 1");
}

static void send_a_note(ens_emitter *emitter, int number) {
    assert_ok(ens_emit(emitter, Note, .number = number));
    assert_ok(ens_emit_next(emitter, Note, .number = number + 1));
}

static void send_from_a_module(ens_call *call) { send_a_note(ens_emitter_of(call->world), 3); }

static void an_emitter_sends_inputs_for_the_host_and_queues_for_a_rule(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, tell_note);
    ens_reduce(book, Go, send_from_a_module);
    ens_emitter *emitter = ens_emitter_of(start(game));
    send_a_note(emitter, 1);
    assert_ok(ens_emit(emitter, Go));
    assert_story(game, "1 2 4 3");
}

static void count_on_another_world(ens_call *call) {
    ens_world *other = *(ens_world **)call->user;
    score(call);
    if (call->world != other) assert_ok(ens_emit(other, Go));
    assert_int_equal(points(other), 1);
}

static void a_rule_is_the_host_of_any_other_world(void **state) {
    SKIRMISH(state);
    ens_world *other = NULL;
    ens_reduce(book, Go, count_on_another_world, .user = &other);
    other = ens_create_world(book, NULL);
    assert_ok(ens_emit(start(game), Go));
    assert_int_equal(points(game->world), 1);
    assert_int_equal(ens_last_action(other).beats[0].kind, ENS_BEAT_INPUT);
    ens_destroy_world(other);
}

/* The queue. */

ENS_EVENT(Early, (int32_t, number));
ENS_EVENT(Late, (int32_t, number));

/* Note n sends 10n + 1 and 10n + 2, for two levels. */
static void branch(ens_call *call) {
    int number = ens_event(call, Note)->number;
    tell_note(call);
    for (int i = 1; number < 100 && i <= 2; i++) {
        if (call->user) {
            ens_emit_next(call->world, Note, .number = number * 10 + i);
        } else {
            ens_emit(call->world, Note, .number = number * 10 + i);
        }
    }
}

static void emitted_events_resolve_breadth_first(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, branch);
    assert_ok(ens_emit(start(game), Note, .number = 1));
    assert_story(game, "1 11 12 111 112 121 122");
}

static void events_emitted_next_resolve_depth_first(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, branch, AS("ahead"));
    assert_ok(ens_emit(start(game), Note, .number = 1));
    assert_story(game, "1 11 111 112 12 121 122");
}

static void tell_early(ens_call *call) { say(call->world, "early%d", ens_event(call, Early)->number); }

static void tell_late(ens_call *call) {
    int number = ens_event(call, Late)->number;
    say(call->world, "late%d", number);
    if (number == 1) ens_emit(call->world, Early, .number = 9);
}

static void define_phases(ens_rulebook *book) {
    ens_define(book, Late, Early);
    ens_define_phase(book, "early", Early);
    ens_define_phase(book, "empty");
    ens_define_phase(book, "late", Late);
    ens_reduce(book, Note, tell_note);
    ens_reduce(book, Early, tell_early);
    ens_reduce(book, Late, tell_late);
}

static void send_backwards(ens_call *call) {
    for (int i = 1; i <= 2; i++) {
        ens_emit(call->world, Late, .number = i);
        ens_emit(call->world, Early, .number = i);
        ens_emit(call->world, Note, .number = i);
    }
}

static void the_earliest_phase_is_chosen_afresh_after_every_beat(void **state) {
    SKIRMISH(state);
    define_phases(book);
    ens_reduce(book, Go, send_backwards);
    assert_ok(ens_emit(start(game), Go));
    assert_story(game, "1 2 early1 early2 late1 early9 late2");
}

static void jump_the_queue(ens_call *call) {
    score(call);
    ens_emit(call->world, Note, .number = points(call->world));
    ens_emit_next(call->world, Late, .number = 10 + points(call->world));
}

static void interrupt(ens_call *call) { ens_emit_next(call->world, Early, .number = 5); }

static void one_beats_rules_emit_next_in_order_and_ahead_of_every_phase(void **state) {
    SKIRMISH(state);
    define_phases(book);
    ens_reduce(book, Go, jump_the_queue);
    ens_after_hook(book, Go, jump_the_queue, .name = "again");
    ens_watch(book, Score, interrupt);
    assert_ok(ens_emit(start(game), Go));
    assert_story(game, "late11 late12 early5 1 2");
}

static void send_early_and_late(ens_call *call) {
    ens_emit(call->world, Late, .number = 2);
    ens_emit(call->world, Early, .number = 2);
    score(call);
}

static void the_last_possible_phase_is_served(void **state) {
    SKIRMISH(state);
    ens_define(book, Late, Early);
    ens_define_phase(book, "first", Early);
    for (int i = 2; i < ENS_MAX_PHASES; i++) {
        char name[20];
        (void)snprintf(name, sizeof name, "phase %d", i);
        assert_ok(ens_define_phase(book, name));
    }
    assert_ok(ens_define_phase(book, "last", Late));
    ens_reduce(book, Early, tell_early);
    ens_reduce(book, Late, tell_late);
    ens_reduce(book, Go, send_early_and_late);
    ens_watch(book, Score, speak, AS("watcher"), .phase = "last");
    assert_ok(ens_emit(start(game), Go));
    assert_story(game, "early2 watcher:@ late2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(the_steps_run_in_order_whatever_their_definition_and_priority),
        GAME_TEST(a_hook_alters_the_payload_and_an_after_hook_sees_the_result),
        GAME_TEST(an_input_is_copied_and_omitted_fields_are_zero),
        GAME_TEST(a_guard_refuses_an_input_with_a_reason_and_logs_nothing),
        GAME_TEST(a_guard_only_skips_an_event_that_a_rule_sent),
        GAME_TEST(a_guard_asks_when_the_events_turn_comes),
        GAME_TEST(the_audit_reports_a_guard_that_edits_the_payload),
        GAME_TEST(nothing_further_runs_for_a_cancelled_event),
        GAME_TEST(an_event_with_no_reducer_is_just_news),
        GAME_TEST(a_role_runs_for_its_entity_if_that_lives_and_matches),
        GAME_TEST(bystanders_run_rule_by_rule_in_entity_order),
        GAME_TEST(bystanders_can_be_ordered_by_a_field),
        GAME_TEST(the_highest_priority_goes_first_and_ties_go_as_defined),
        GAME_TEST(an_aspect_is_tested_when_the_rules_turn_comes),
        GAME_TEST(later_rules_run_for_the_target_that_a_hook_put_in),
        GAME_TEST(a_when_test_sees_the_payload_and_the_entity),
        GAME_TEST(a_global_rules_call_has_its_user_pointer_and_type_and_no_more),
        GAME_TEST(a_pure_rule_sees_one_world_for_all_of_its_entities),
        GAME_TEST(an_emitter_sends_inputs_for_the_host_and_queues_for_a_rule),
        GAME_TEST(a_rule_is_the_host_of_any_other_world),
        GAME_TEST(emitted_events_resolve_breadth_first),
        GAME_TEST(events_emitted_next_resolve_depth_first),
        GAME_TEST(the_earliest_phase_is_chosen_afresh_after_every_beat),
        GAME_TEST(one_beats_rules_emit_next_in_order_and_ahead_of_every_phase),
        GAME_TEST(the_last_possible_phase_is_served),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
