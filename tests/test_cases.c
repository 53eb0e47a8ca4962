/* Faults that users have reported in other libraries, and their neighbours. */
#include "skirmish.h"

#include <math.h>

ENS_COMPONENT(Gauge, (float, level, 1), (double, fine, 1));
ENS_COMPONENT(Padded, (int8_t, small), (int64_t, large), (int16_t, tail));
ENS_COMPONENT(PaddedMap, (int8_t, small), ENS_ARRAY(int64_t, cells, 64), (int8_t, tail));
ENS_EVENT(PaddedEvent, (int8_t, small), (int64_t, large));

/* Hits are numbered in `dealt`, and the score counts those resolved. */
static void scatter(ens_call *call) {
    const Damage *hit = ens_event(call, Damage);
    assert_int_equal(hit->dealt, points(call->world));
    score(call);
    if (hit->dealt) return;
    for (int i = 1; i <= 1000; i++) {
        if (call->user) {
            ens_emit_next(call->world, Damage, .amount = 1, .dealt = i);
        } else {
            ens_emit(call->world, Damage, .amount = 1, .dealt = i);
        }
    }
    assert_ptr_equal(ens_event(call, Damage), hit);
    assert_int_equal(hit->amount, 7);
}

static void expect_1001_hits_in_order(Game *game) {
    ens_world *world = start(game);
    assert_ok(ens_emit(world, Damage, .amount = 7));
    assert_int_equal(points(world), 1001);
    ens_action action = ens_last_action(world);
    assert_int_equal(action.count, 1001);
    for (uint32_t i = 0; i < action.count; i++) assert_int_equal(((const Damage *)action.beats[i].payload)->dealt, i);
}

static void a_payload_survives_a_thousand_emits(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, scatter);
    expect_1001_hits_in_order(game);
}

static void a_payload_survives_a_thousand_emits_ahead(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, scatter, AS("ahead"));
    expect_1001_hits_in_order(game);
}

static void scatter_at_once(ens_call *call) {
    const Damage *hit = ens_event(call, Damage);
    assert_int_equal(hit->dealt, points(call->world));
    score(call);
    if (hit->dealt) return;
    for (int i = 1; i <= 1000; i++) ens_resolve(call->world, Damage, (&(Damage){.amount = 1, .dealt = i}));
    assert_int_equal(hit->amount, 7);
}

static void a_payload_survives_a_thousand_resolves(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, scatter_at_once);
    expect_1001_hits_in_order(game);
}

static void raise_an_army(ens_call *call) {
    const Health *before = ens_before(call, Health), *after = ens_after(call, Health);
    for (int i = 0; i < 5000; i++) ens_spawn(call->world, (Health, .hp = i));
    say(call->world, "%d>%d", before->hp, after->hp);
}

static void a_watchers_values_survive_thousands_of_spawns(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, raise_an_army);
    ens_watch(book, Health, tell_hp, AS("next"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    settle(game);
    ens_set(world, a, Health, hp, 7);
    assert_ok(ens_flush(world));
    assert_story(game, "10>7 next:a10>7");
}

static void cheat_death(ens_call *call) {
    if (ens_after(call, Health)->hp == 0) ens_set(call->world, call->entity, Health, hp, 1);
}

static void all_watchers_see_a_change_and_then_what_one_of_them_made_of_it(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, tell_hp, AS("A"), .field = "hp");
    ens_watch(book, Health, cheat_death, .field = "hp");
    ens_watch(book, Health, tell_hp, AS("C"), .field = "hp");
    ens_reduce(book, Damage, wound);
    ens_world *world = start(game);
    ens_entity x = unit(world, 'x'), y = unit(world, 'y');
    settle(game);
    ens_set(world, x, Health, hp, 0);
    assert_ok(ens_flush(world));
    assert_story(game, "A:x10>0 C:x10>0 A:x0>1 C:x0>1");
    assert_ok(ens_emit(world, Damage, .target = y, .amount = 10));
    assert_story(game, "A:y10>0 C:y10>0 A:y0>1 C:y0>1");
}

static void strip_health(ens_call *call) { ens_remove(call->world, call->entity, Health); }

static void a_watcher_that_removes_the_component_does_not_hide_the_change(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, strip_health);
    ens_watch(book, Health, tell_hp, AS("C"), .on = ENS_CHANGED | ENS_REMOVED);
    ens_world *world = start(game);
    ens_entity x = unit(world, 'x');
    settle(game);
    ens_set(world, x, Health, hp, 3);
    assert_ok(ens_flush(world));
    assert_story(game, "C:x10>3 C:x-3");
}

/* Says its holder. B ends itself and C, and attaches E. */
static void listen_and_meddle(ens_call *call) {
    ens_world *world = call->world;
    say(world, "%c", letter_of(world, call->holder));
    if (letter_of(world, call->holder) != 'B') return;
    ens_attachment all[4];
    assert_int_equal(ens_attachments_of(world, call->entity, all, 4), 4);
    ens_detach(world, call->attachment);
    ens_detach(world, all[2]);
    ens_attach(world, call->entity, "ears", lettered(world, 'E'));
}

static ens_entity attach_four_listeners(Game *game) {
    ens_world *world = start(game);
    ens_entity subject = unit(world, 'x');
    for (const char *letter = "ABCD"; *letter; letter++) ens_attach(world, subject, "ears", unit(world, *letter));
    unit(world, 'E');
    settle(game);
    return subject;
}

static void expect_ended_listeners_to_stop_and_new_ones_to_wait(Game *game) {
    ens_entity subject = attach_four_listeners(game);
    assert_ok(ens_emit(game->world, Damage, .target = subject));
    assert_story(game, "A B D");
    assert_ok(ens_emit(game->world, Damage, .target = subject));
    assert_story(game, "A D E");
}

static void attachments_can_end_and_begin_during_an_event(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, listen_and_meddle, .role = "target", .bundle = "ears");
    expect_ended_listeners_to_stop_and_new_ones_to_wait(game);
}

static void attachments_with_no_role_can_end_and_begin_during_an_event(void **state) {
    SKIRMISH(state);
    ens_after_hook(book, Damage, listen_and_meddle, .bundle = "ears");
    expect_ended_listeners_to_stop_and_new_ones_to_wait(game);
}

static void attached_watchers_that_were_chosen_run_and_new_ones_wait(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, listen_and_meddle, .bundle = "ears");
    ens_entity subject = attach_four_listeners(game);
    ens_set(game->world, subject, Health, hp, 9);
    assert_ok(ens_flush(game->world));
    assert_story(game, "A B C D");
    ens_set(game->world, subject, Health, hp, 8);
    assert_ok(ens_flush(game->world));
    assert_story(game, "A D E");
}

static void press_on(ens_call *call) {
    if (hp(call->world, call->entity) > 0) ens_emit(call->world, Damage, .target = call->entity, .amount = 1);
}

static void drain_away(ens_call *call) {
    if (hp(call->world, call->entity) > 0) ens_edit(call->world, call->entity, Health)->hp--;
}

static void expect_500_hp_to_run_out(Game *game, uint32_t beats) {
    ens_world *world = start(game);
    ens_entity giant = ens_spawn(world, (Health, .hp = 500));
    assert_ok(ens_emit(world, Damage, .target = giant, .amount = 1));
    assert_int_equal(hp(world, giant), 0);
    assert_int_equal(ens_last_action(world).count, beats);
}

static void a_long_chain_of_events_finishes(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, wound);
    ens_after_hook(book, Damage, press_on, .role = "target");
    expect_500_hp_to_run_out(game, 500);
}

static void a_long_chain_of_watcher_rounds_finishes(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, wound);
    ens_watch(book, Health, drain_away);
    expect_500_hp_to_run_out(game, 1);
}

static void serve(ens_call *call) {
    score(call);
    ens_emit(call->world, Note, .number = 1);
}

static void volley(ens_call *call) { ens_emit(call->world, Go); }

static void two_rules_that_trigger_each_other_fail_by_name(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, serve);
    ens_reduce(book, Note, volley);
    ens_world *world = start(game);
    uint64_t before = whole_state(world);
    assert_status(ens_emit(world, Go), ENS_ERROR_RUNAWAY);
    assert_error(game, ENS_ERROR_RUNAWAY, "100000");
    assert_says(game->error.message, "serve");
    assert_says(game->error.message, "volley");
    assert_unchanged(world, before);
}

static void visit_and_destroy(ens_call *call) {
    ens_world *world = call->world;
    say(world, "%c", letter_of(world, call->entity));
    if (letter_of(world, call->entity) != '2') return;
    assert_ok(ens_destroy(world, lettered(world, '1')));
    assert_ok(ens_destroy(world, call->entity));
    assert_ok(ens_destroy(world, call->entity));
    assert_ok(ens_destroy(world, lettered(world, '4')));
    unit(world, '6');
}

static void visit_in_a_loop(ens_call *call) {
    for (ens_query q = ens_select(call->world, ENS_WITH(Health)); ens_next(&q);) {
        visit_and_destroy(&(ens_call){.world = call->world, .entity = q.entity});
    }
}

static void destroying_during_a_visit_skips_the_dead_and_notices_each_once(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, visit_in_a_loop);
    ens_reduce(book, Note, visit_and_destroy, ENS_WITH(Health));
    ens_system(book, visit_and_destroy, .name = "sweep", ENS_WITH(Health));
    ens_watch(book, Health, tell_notice, AS("gone"), .on = ENS_REMOVED);
    for (int way = 0; way < 4; way++) {
        ens_world *world = start(game);
        for (const char *letter = "12345"; *letter; letter++) unit(world, *letter);
        settle(game);
        if (way == 0) visit_in_a_loop(&(ens_call){.world = world});
        if (way == 1) assert_ok(ens_emit(world, Go));
        if (way == 2) assert_ok(ens_emit(world, Note));
        if (way == 3) assert_ok(ens_run(world, "sweep"));
        assert_ok(ens_flush(world));
        assert_story(game, "1 2 3 5 gone-1 gone-2 gone-4");
    }
}

static void tell_poison(ens_call *call) {
    tell_notice(call);
    say(call->world, "%d>%d", ens_before(call, Poison)->loss, ens_after(call, Poison)->loss);
}

static void churn_poison(ens_call *call) {
    ens_world *world = call->world;
    ens_entity x = lettered(world, 'X'), y = lettered(world, 'Y'), z = lettered(world, 'Z');
    ens_remove(world, x, Poison);
    ens_add(world, x, Poison, .loss = 2);
    ens_add(world, y, Poison, .loss = 2);
    ens_remove(world, y, Poison);
    ens_remove(world, z, Poison);
    ens_add(world, z, Poison, .loss = 1);
    ens_destroy(world, ens_spawn(world, (Poison)));
}

static void removing_and_adding_in_one_beat_is_one_change_or_none(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, churn_poison);
    ens_watch(book, Poison, tell_poison, AS("poison"), .on = ENS_CHANGED | ENS_ADDED | ENS_REMOVED);
    ens_watch_aspect(book, tell_notice, AS("poisoned"), ENS_WITH(Poison));
    for (int by_rule = 0; by_rule < 2; by_rule++) {
        ens_world *world = start(game);
        ens_add(world, unit(world, 'X'), Poison, .loss = 1);
        unit(world, 'Y');
        ens_add(world, unit(world, 'Z'), Poison, .loss = 1);
        settle(game);
        if (!by_rule) churn_poison(&(ens_call){.world = world});
        assert_ok(by_rule ? ens_emit(world, Go) : ens_flush(world));
        assert_story(game, "poison=X 1>2");
    }
}

static void a_handle_stays_dead_however_often_its_slot_is_reused(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, speak, AS("hit"), .role = "target");
    ens_hook(book, Damage, speak, AS("worn"), .role = "target", .bundle = "armour");
    ens_world *world = start(game);
    ens_entity kept = unit(world, 'k');
    ens_timer timer = ens_schedule(world, (Go), .owner = kept, .after = 1);
    ens_attachment attachment = ens_attach(world, kept, "armour", ENS_NONE);
    ens_destroy(world, kept);
    for (int i = 0; i < 70000; i++) {
        ens_flush(world);
        ens_entity heir = unit(world, 'h');
        ens_schedule(world, (Go), .owner = heir, .after = 1);
        ens_attach(world, heir, "armour", ENS_NONE);
        assert_false(ens_alive(world, kept) || ens_has(world, kept, Health));
        assert_false(ens_read_timer(world, timer).running || ens_read_attachment(world, attachment).bundle);
        assert_int_equal(ens_timers_of(world, kept, NULL, 0) + ens_attachments_of(world, kept, NULL, 0), 0);
        ens_emit(world, Damage, .target = kept);
        ens_destroy(world, kept);
        ens_cancel_timer(world, timer);
        ens_detach(world, attachment);
        assert_int_equal(ens_timers_of(world, heir, NULL, 0) + ens_attachments_of(world, heir, NULL, 0), 2);
        ens_destroy(world, heir);
    }
    assert_story(game, "");
}

static void floats_compare_by_bits_and_all_nans_are_one(void **state) {
    SKIRMISH(state);
    ens_define(book, Gauge);
    ens_watch(book, Gauge, speak, AS("float"), .field = "level");
    ens_watch(book, Gauge, speak, AS("double"), .field = "fine");
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Label, .letter = 'a'), (Gauge));
    settle(game);
    const float values[] = {NAN, NAN, -NAN, 0.0F, -0.0F, -0.0F};
    const bool noticed[] = {true, false, false, true, true, false};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        ens_set(world, a, Gauge, level, values[i]);
        ens_edit(world, a, Gauge)->fine = values[i];
        assert_ok(ens_flush(world));
        assert_story(game, noticed[i] ? "float:a double:a" : "");
    }
}

static void a_nan_crosses_no_threshold(void **state) {
    SKIRMISH(state);
    ens_define(book, Gauge);
    ens_watch(book, Gauge, speak, AS("empty"), .field = "level", ENS_FALLS_TO(0));
    ens_watch(book, Gauge, speak, AS("full"), .field = "level", ENS_RISES_TO(2));
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Label, .letter = 'a'), (Gauge));
    const float values[] = {1, NAN, -1, NAN, 3, -INFINITY, INFINITY};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        ens_set(world, a, Gauge, level, values[i]);
        assert_ok(ens_flush(world));
    }
    assert_story(game, "empty:a full:a");
}

static void fill_padded(Padded *padded, int filler) {
    memset(padded, filler, sizeof *padded);
    padded->small = 1;
    padded->large = 2;
    padded->tail = 3;
}

static void fill_map(PaddedMap *map, int filler) {
    memset(map, filler, sizeof *map);
    memset(map->cells, 0, sizeof map->cells);
    map->small = map->tail = 0;
}

static void padding_is_never_a_change(void **state) {
    SKIRMISH(state);
    ens_define(book, Padded, PaddedMap);
    ens_check(book, Padded, speak, AS("check"));
    ens_watch(book, Padded, speak, AS("small"));
    ens_watch(book, PaddedMap, speak, AS("large"));
    for (int audit = 0; audit < 2; audit++) {
        ens_world *world = start_with(game, (ens_world_desc){.audit = audit});
        ens_entity a = ens_spawn(world, (Padded, .small = 1, .large = 2, .tail = 3), (PaddedMap));
        settle(game);
        for (int filler = 0xFF; filler >= 0; filler -= 0x55) {
            Padded value;
            fill_padded(&value, filler);
            assert_ok(ens_add_raw(world, a, &(ens_value){.type = ENS_TYPE(Padded), .data = &value}));
            assert_ok(ens_flush(world));
            fill_padded(ens_edit(world, a, Padded), ~filler);
            fill_map(ens_edit(world, a, PaddedMap), filler);
            assert_ok(ens_flush(world));
            assert_story(game, "");
        }
    }
}

static void smudge_padding(ens_call *call) {
    PaddedEvent *event = ens_event(call, PaddedEvent);
    memset(event, 0xFF, sizeof *event);
    event->small = 1;
    event->large = 2;
}

static void padding_is_never_a_hooks_contribution(void **state) {
    SKIRMISH(state);
    ens_define(book, PaddedEvent);
    ens_hook(book, PaddedEvent, smudge_padding);
    PaddedEvent event;
    memset(&event, 0, sizeof event);
    event.small = 1;
    event.large = 2;
    ens_evaluation report;
    assert_ok(ens_evaluate(start(game), PaddedEvent, &event, &report));
    assert_null(report.contributions);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_payload_survives_a_thousand_emits),
        GAME_TEST(a_payload_survives_a_thousand_emits_ahead),
        GAME_TEST(a_payload_survives_a_thousand_resolves),
        GAME_TEST(a_watchers_values_survive_thousands_of_spawns),
        GAME_TEST(all_watchers_see_a_change_and_then_what_one_of_them_made_of_it),
        GAME_TEST(a_watcher_that_removes_the_component_does_not_hide_the_change),
        GAME_TEST(attachments_can_end_and_begin_during_an_event),
        GAME_TEST(attachments_with_no_role_can_end_and_begin_during_an_event),
        GAME_TEST(attached_watchers_that_were_chosen_run_and_new_ones_wait),
        GAME_TEST(a_long_chain_of_events_finishes),
        GAME_TEST(a_long_chain_of_watcher_rounds_finishes),
        GAME_TEST(two_rules_that_trigger_each_other_fail_by_name),
        GAME_TEST(destroying_during_a_visit_skips_the_dead_and_notices_each_once),
        GAME_TEST(removing_and_adding_in_one_beat_is_one_change_or_none),
        GAME_TEST(a_handle_stays_dead_however_often_its_slot_is_reused),
        GAME_TEST(floats_compare_by_bits_and_all_nans_are_one),
        GAME_TEST(a_nan_crosses_no_threshold),
        GAME_TEST(padding_is_never_a_change),
        GAME_TEST(padding_is_never_a_hooks_contribution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
