/* Reading an action's beats: their kinds, causes and outcomes. */
#include "skirmish.h"

ENS_EVENT(Letter, (ens_text, text));

static void send_a_note(ens_call *call) { ens_emit(call->world, Note, .number = letter_of(call->world, call->entity)); }
static void halve(ens_call *call) { ens_event(call, Damage)->amount /= 2; }
static void cancel(ens_call *call) { ens_cancel(call); }

static void hit_everyone(ens_call *call) { ens_emit(call->world, Damage, .target = call->entity, .amount = 8); }

static void beats_know_their_cause_their_sender_and_their_final_payload(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, hit_everyone, ENS_WITH(Health));
    ens_hook(book, Damage, halve);
    ens_reduce(book, Damage, wound);
    ens_watch(book, Health, send_a_note);
    ens_world *world = start(game);
    assert_int_equal(ens_last_action(world).count, 0);
    unit(world, 'a');
    unit(world, 'b');
    assert_advance(world, 7, 7, ENS_OK);
    assert_ok(ens_emit(world, Go));
    assert_beats(game, "input(Go) event(Damage)<0 event(Damage)<0 event(Note)<1 event(Note)<2");
    ens_action action = ens_last_action(world);
    assert_int_equal(action.tick, 7);
    assert_null(action.beats[0].rule);
    assert_non_null(ens_beat_event(&action.beats[0], Go));
    assert_null(ens_beat_event(&action.beats[0], Damage));
    assert_string_equal(action.beats[1].rule, "hit_everyone");
    assert_int_equal(ens_beat_event(&action.beats[1], Damage)->amount, 4);
    assert_int_equal(ens_beat_event(&action.beats[1], Damage)->dealt, 4);
    assert_string_equal(action.beats[4].rule, "send_a_note");
    assert_int_equal(ens_beat_event(&action.beats[4], Note)->number, 'b');
}

static void send_both(ens_call *call) {
    ens_emit(call->world, Note);
    ens_emit(call->world, Damage);
}

static void a_stopped_beat_has_its_outcome_and_reason(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, send_both);
    ens_guard(book, Note, forbid);
    ens_hook(book, Damage, cancel, .name = "parry");
    assert_ok(ens_emit(start(game), Go));
    const ens_beat *beats = ens_last_action(game->world).beats;
    assert_ok(beats[0].outcome);
    assert_null(beats[0].reason);
    assert_status(beats[1].outcome, ENS_REFUSED);
    assert_string_equal(beats[1].reason, "not today");
    assert_status(beats[2].outcome, ENS_CANCELLED);
    assert_string_equal(beats[2].reason, "parry");
}

static void the_hosts_writes_are_a_beat_that_causes_what_watchers_send(void **state) {
    SKIRMISH(state);
    ens_watch(book, Immune, send_a_note);
    ens_spawn(start(game), (Immune));
    assert_ok(ens_flush(game->world));
    assert_beats(game, "writes() event(Note)<0");
    const ens_beat *writes = ens_last_action(game->world).beats;
    assert_false(writes->event.key || writes->payload || writes->rule || writes->entity.id);
    assert_null(ens_beat_event(writes, Note));
}

static void timers_everies_and_systems_start_chains_of_their_own(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, send_a_note);
    ens_every(book, 1, send_a_note, .name = "every", ENS_WITH(Immune));
    ens_system(book, send_a_note, .name = "system");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = ens_spawn(world, (Immune));
    ens_schedule(world, (Go), .owner = a, .after = 1);
    assert_advance(world, 1, 1, ENS_OK);
    assert_beats(game, "timer(Go) timer(every) event(Note)<0 event(Note)<1 system(system) event(Note)<4");
    assert_same(ens_last_action(world).beats[0].entity, a);
    assert_same(ens_last_action(world).beats[1].entity, b);
}

static void hit_b_then_a_twice(ens_call *call) {
    for (const char *letter = "baa"; *letter; letter++)
        ens_emit(call->world, Damage, .target = lettered(call->world, *letter), .amount = 1);
    ens_emit(call->world, Note);
}

static void a_watcher_in_a_phase_is_a_beat_caused_by_the_last_write_that_it_saw(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "late");
    ens_reduce(book, Go, hit_b_then_a_twice);
    ens_reduce(book, Damage, wound);
    ens_watch(book, Health, send_a_note, .phase = "late");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    assert_ok(ens_emit(world, Go));
    assert_beats(game, "input(Go) event(Damage)<0 event(Damage)<0 event(Damage)<0 event(Note)<0 "
                       "watcher(send_a_note)<3 watcher(send_a_note)<1 event(Note)<5 event(Note)<6");
    assert_same(ens_last_action(world).beats[5].entity, a);
    assert_same(ens_last_action(world).beats[6].entity, b);
    ens_set(world, a, Health, hp, 1);
    assert_ok(ens_flush(world));
    assert_beats(game, "writes() watcher(send_a_note)<0 event(Note)<1");
}

static void resolve_and_then_score(ens_call *call) {
    ens_resolve(call->world, Note, &(Note){0});
    score(call);
}

static void a_write_after_a_resolve_belongs_to_the_callers_beat(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "late");
    ens_reduce(book, Go, resolve_and_then_score);
    ens_watch(book, Score, speak, AS("net"), .phase = "late");
    assert_ok(ens_emit(start(game), Go));
    assert_beats(game, "input(Go) event(Note)<0 watcher(net)<0");
}

static void what_ensues_from_a_phased_watchers_write_is_caused_by_that_call(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "deaths");
    ens_watch(book, Health, die, .phase = "deaths");
    ens_watch(book, Health, send_a_note, .on = ENS_REMOVED);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    settle(game);
    ens_set(world, a, Health, hp, 0);
    ens_set(world, b, Health, hp, 0);
    assert_ok(ens_flush(world));
    assert_beats(game, "writes() watcher(die)<0 watcher(die)<0 event(Note)<1 event(Note)<2");
}

static void causes_count_from_the_start_of_a_transaction(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, send_a_note);
    ens_world *world = start(game);
    ens_begin(world);
    ens_emit(world, Go);
    ens_begin(world);
    ens_emit(world, Damage);
    ens_abort(world);
    ens_emit(world, Go);
    assert_ok(ens_commit(world));
    assert_beats(game, "input(Go) event(Note)<0 input(Go) event(Note)<2");
}

static void count_beats(ens_call *call) { say(call->world, "%u", (unsigned)ens_last_action(call->world).count); }

static void an_action_has_no_beats_while_open_or_if_it_failed_or_was_refused(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, count_beats);
    ens_guard(book, Note, forbid);
    ens_reduce(book, Damage, break_down);
    ens_world *world = start_with(game, (ens_world_desc){.on_commit = tell_beats});
    assert_ok(ens_emit(world, Go));
    assert_status(ens_emit(world, Note), ENS_REFUSED);
    assert_int_equal(ens_last_action(world).count, 0);
    assert_ok(ens_emit(world, Go));
    assert_ok(ens_emit(world, Go));
    assert_status(ens_emit(world, Damage), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_int_equal(ens_last_action(world).count, 0);
    assert_story(game, "0 input(Go) 0 input(Go) 0 input(Go)");
}

static void a_flush_whose_reactions_fail_commits_the_writes_alone(void **state) {
    SKIRMISH(state);
    ens_watch(book, Immune, send_a_note);
    ens_reduce(book, Note, break_down);
    ens_world *world = start_with(game, (ens_world_desc){.on_commit = tell_beats});
    ens_spawn(world, (Immune));
    assert_status(ens_flush(world), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_story(game, "writes()");
}

static void tell_commit(const ens_world *world, const ens_action *action) {
    assert_ptr_equal(ens_last_action(world).beats, action->beats);
    say(world, "%d:%d", (int)action->tick, points(world));
    tell_beats(world, action);
}

static void on_commit_sees_every_action_of_one_call_but_no_empty_one(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, score);
    ens_world *world = start_with(game, (ens_world_desc){.on_commit = tell_commit});
    ens_schedule(world, (Go), .period = 4);
    assert_advance(world, 10, 10, ENS_OK);
    ens_begin(world);
    assert_ok(ens_commit(world));
    assert_story(game, "0:0 writes() 4:1 timer(Go) 8:2 timer(Go)");
}

static void sign(ens_call *call) { ens_event(call, Letter)->text = ens_make_text(call->world, "signed"); }

static void the_latest_action_outlives_host_writes_and_holds_its_texts(void **state) {
    SKIRMISH(state);
    ens_define(book, Letter);
    ens_reduce(book, Letter, sign);
    ens_world *world = start(game);
    assert_ok(ens_emit(world, Letter));
    ens_action action = ens_last_action(world);
    assert_ok(ens_flush(world));
    for (int i = 0; i < 1000; i++) unit(world, 'a');
    assert_string_equal(ens_text_chars(world, ens_beat_event(action.beats, Letter)->text), "signed");
}

static void a_beats_payload_can_be_sent_again_as_an_input(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, tell_note);
    ens_world *world = start(game);
    assert_ok(ens_emit(world, Note, .number = 7));
    const ens_beat *beat = ens_last_action(world).beats;
    assert_ok(ens_emit_raw(ens_emitter_of(world), beat->event, beat->payload));
    assert_story(game, "7 7");
}

static void send_damage(ens_call *call) {
    ens_emit(call->world, Damage, .target = lettered(call->world, 'a'), .source = ENS_WORLD, .amount = 3, .dealt = 4);
}

static void tell_damage(ens_call *call) {
    const Damage *damage = ens_event(call, Damage);
    say(call->world, "%c>%c:%d,%d", letter_of(call->world, damage->source), letter_of(call->world, damage->target),
        damage->amount, damage->dealt);
}

static void send_four_notes(ens_call *call) {
    for (int i = 0; i < 4; i++) ens_emit(call->world, Note, .number = 99);
}

/* Starts the game, and plays an input that causes damage. */
static const Damage *damage_in_second_beat(Game *game) {
    ens_reduce(game->book, Go, send_damage);
    ens_reduce(game->book, Damage, tell_damage);
    ens_watch(game->book, Score, send_four_notes);
    ens_reduce(game->book, Note, tell_note);
    ens_world *world = start(game);
    unit(world, 'a');
    assert_ok(ens_emit(world, Go));
    assert_story(game, "@>a:3,4");
    ens_action action = ens_last_action(world);
    assert_int_equal(action.count, 2);
    return ens_beat_event(&action.beats[1], Damage);
}

static void a_later_beats_payload_can_be_sent_again_as_an_input(void **state) {
    SKIRMISH(state);
    const Damage *damage = damage_in_second_beat(game);
    assert_ok(ens_emit_payload(game->world, Damage, damage));
    assert_story(game, "@>a:3,4");
    assert_beats(game, "input(Damage)");
}

static void a_payload_that_is_sent_again_survives_the_flush_before_it(void **state) {
    SKIRMISH(state);
    const Damage *damage = damage_in_second_beat(game);
    ens_set(game->world, ENS_WORLD, Score, points, 1);
    assert_ok(ens_emit_payload(game->world, Damage, damage));
    assert_story(game, "99 99 99 99 @>a:3,4");
}

static void branch(ens_call *call) {
    int number = ens_event(call, Note)->number;
    for (int i = 1; number < 100 && i <= 2; i++) ens_emit(call->world, Note, .number = number * 10 + i);
}

/* Says the notes depth first, as an account indented by cause would. */
static void walk_the_tree(const ens_world *world, const ens_action *action) {
    for (int32_t at = 0; at >= 0;) {
        const ens_beat *beat = &action->beats[at];
        say(world, "%d", ens_beat_event(beat, Note)->number);
        if (beat->first_effect >= 0) {
            at = beat->first_effect;
            continue;
        }
        while (beat->next_sibling < 0 && beat->cause >= 0) beat = &action->beats[beat->cause];
        at = beat->next_sibling;
    }
}

static void beats_form_a_tree_of_causes_with_a_root_for_each_input(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, branch);
    ens_world *world = start_with(game, (ens_world_desc){.on_commit = walk_the_tree});
    ens_begin(world);
    ens_emit(world, Note, .number = 1);
    ens_emit(world, Note, .number = 20);
    assert_ok(ens_commit(world));
    assert_story(game, "1 11 111 112 12 121 122 20 201 202");
    ens_last_action(world);
    ens_action again = ens_last_action(world);
    walk_the_tree(world, &again);
    assert_story(game, "1 11 111 112 12 121 122 20 201 202");
}

static void name_the_target(const ens_world *world, const ens_action *action) {
    const Damage *damage = ens_beat_event(action->beats, Damage);
    if (damage) say(world, "%c%d", letter_of(world, damage->target), ens_alive(world, damage->target));
}

static void on_commit_can_still_read_what_the_action_destroyed(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, die, .role = "target");
    ens_world *world = start_with(game, (ens_world_desc){.on_commit = name_the_target});
    ens_entity a = unit(world, 'a');
    assert_ok(ens_emit(world, Damage, .target = a));
    assert_story(game, "a0");
    assert_null(ens_find_last(world, a, Label));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(beats_know_their_cause_their_sender_and_their_final_payload),
        GAME_TEST(a_stopped_beat_has_its_outcome_and_reason),
        GAME_TEST(the_hosts_writes_are_a_beat_that_causes_what_watchers_send),
        GAME_TEST(timers_everies_and_systems_start_chains_of_their_own),
        GAME_TEST(a_watcher_in_a_phase_is_a_beat_caused_by_the_last_write_that_it_saw),
        GAME_TEST(a_write_after_a_resolve_belongs_to_the_callers_beat),
        GAME_TEST(what_ensues_from_a_phased_watchers_write_is_caused_by_that_call),
        GAME_TEST(causes_count_from_the_start_of_a_transaction),
        GAME_TEST(an_action_has_no_beats_while_open_or_if_it_failed_or_was_refused),
        GAME_TEST(a_flush_whose_reactions_fail_commits_the_writes_alone),
        GAME_TEST(on_commit_sees_every_action_of_one_call_but_no_empty_one),
        GAME_TEST(the_latest_action_outlives_host_writes_and_holds_its_texts),
        GAME_TEST(a_beats_payload_can_be_sent_again_as_an_input),
        GAME_TEST(a_later_beats_payload_can_be_sent_again_as_an_input),
        GAME_TEST(a_payload_that_is_sent_again_survives_the_flush_before_it),
        GAME_TEST(beats_form_a_tree_of_causes_with_a_root_for_each_input),
        GAME_TEST(on_commit_can_still_read_what_the_action_destroyed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
