/* Why a field has its value. */
#include "asking.h"
#include "ways.h"

static ens_world *start_traced(Game *game) { return start_with(game, (ens_world_desc){.trace = true}); }

/* Says the rule, then each cause's event or else its rule: "wound Damage Go". */
static void tell_why(const ens_world *world, ens_explanation why) {
    say(world, "%s", why.rule ? why.rule : why.count ? "nobody" : "unknown");
    for (uint32_t i = 0; i < why.count; i++) {
        const ens_beat *beat = why.causes[i].beat;
        const char *kind = beat->kind == ENS_BEAT_WRITES ? "writes" : "cancel";
        say(world, "%s", beat->event.key ? beat->event.name : beat->rule ? beat->rule : kind);
    }
}

#define assert_why(game, entity, Type, field, expected)                          \
    do {                                                                         \
        ens_explanation explained = ens_why((game)->world, entity, Type, field); \
        (game)->story[0] = 0;                                                    \
        tell_why((game)->world, explained);                                      \
        assert_story(game, expected);                                            \
    } while (0)

static void assert_hp_went(const ens_world *world, ens_entity entity, int from, int to) {
    ens_explanation why = ens_why(world, entity, Health, hp);
    assert_true(why.before && why.after);
    assert_int_equal(((const Health *)why.before)->hp, from);
    assert_int_equal(((const Health *)why.after)->hp, to);
}

static void double_it(ens_call *call) { ens_event(call, Damage)->amount *= 2; }
static void go_on(ens_call *call) { ens_emit(call->world, Go); }

static void why_gives_the_rule_each_hooks_part_and_the_chain_back_to_the_input(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, go_on);
    ens_reduce(book, Go, sting, ENS_WITH(Poison));
    ens_hook(book, Damage, double_it);
    ens_hook(book, Damage, speak, AS("idle"));
    ens_hook(book, Damage, soften, .role = "target", .bundle = "armour");
    ens_reduce(book, Damage, wound);
    ens_world *world = start_traced(game);
    ens_entity a = ens_spawn(world, (Health), (Poison)), mail = ens_spawn(world);
    ens_attach(world, a, "armour", mail);
    ens_advance(world, 4);
    ens_emit(world, Note, .number = 42);
    ens_advance(world, 4);
    ens_emit(world, Damage, .target = unit(world, 'b'), .amount = 1);
    assert_why(game, a, Health, hp, "wound Damage Go Note");
    assert_hp_went(world, a, 10, 5);

    ens_explanation why = ens_why(world, a, Health, hp);
    assert_true(why.causes[0].tick == 4 && why.causes[2].beat->kind == ENS_BEAT_INPUT);
    assert_int_equal(ens_beat_event(why.causes[2].beat, Note)->number, 42);
    assert_string_equal(why.causes[0].beat->rule, "sting");
    assert_true(why.causes[0].beat->cause == 1 && why.causes[1].beat->first_effect == 2);
    for (const ens_contribution *hook = why.causes[0].beat->contributions; hook; hook = hook->next) {
        say(world, "%s:%d>%d", hook->rule, ((const Damage *)hook->before)->amount,
            ((const Damage *)hook->after)->amount);
        if (!hook->next) assert_true(hook->entity.id == a.id && hook->holder.id == mail.id);
    }
    assert_story(game, "double_it:3>6 soften:6>5");
}

static void a_chain_can_start_with_a_timer_a_system_or_the_hosts_writes(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "late");
    ens_reduce(book, Damage, wound);
    ens_every(book, 2, sting, ENS_WITH(Poison));
    ens_system(book, sting, .name = "sweep", ENS_WITH(Health), .manual = true);
    ens_watch(book, Immune, sting, .name = "jab", .on = ENS_ADDED);
    ens_watch(book, Health, score, .phase = "late");
    ens_world *world = start_traced(game);
    ens_entity a = ens_spawn(world, (Health), (Poison));
    ens_advance(world, 3);
    assert_why(game, a, Health, hp, "wound Damage sting");
    assert_int_equal(ens_why(world, a, Health, hp).causes[1].tick, 2);
    ens_run(world, "sweep");
    assert_why(game, a, Health, hp, "wound Damage sweep");
    ens_add(world, a, Immune);
    assert_why(game, a, Health, hp, "wound Damage writes");
    assert_why(game, ENS_WORLD, Score, points, "score score Damage writes");
}

static void set_hp(ens_call *call) { put(call->world, lettered(call->world, 'a'), Health, hp, int32_t, 4); }
static void set_max(ens_call *call) { put(call->world, lettered(call->world, 'a'), Health, max, int32_t, 20); }

static void each_field_is_put_down_to_the_rule_that_changed_it(void **state) {
    SKIRMISH(state);
    allow_way(book, Health);
    ens_reduce(book, Go, set_hp);
    ens_reduce(book, Go, set_max);
    ens_after_hook(book, Go, set_hp, .name = "the same again");
    ens_world *world = start_traced(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_emit(world, Go);
    assert_why(game, a, Health, hp, way == BY_SCAN ? "nobody Go" : "set_hp Go");
    assert_why(game, a, Health, max, way == BY_SCAN ? "nobody Go" : "set_max Go");
    assert_why(game, b, Health, hp, "nobody writes");
    assert_hp_went(world, a, 10, 4);
    put(world, a, Health, hp, int32_t, 1);
    assert_why(game, a, Health, hp, "nobody writes");
    assert_hp_went(world, a, 4, 1);
    assert_why(game, a, Health, max, way == BY_SCAN ? "nobody Go" : "set_max Go");
}

/* The rule's user pointer leads to its way. */
static void set_hp_ones_own_way(ens_call *call) {
    way = *(const Way *)call->user;
    set_hp(call);
}

static void set_max_ones_own_way(ens_call *call) {
    way = *(const Way *)call->user;
    set_max(call);
}

static void rules_that_write_in_different_ways_are_told_apart(void **state) {
    SKIRMISH(state);
    Way first, second;
    ens_reduce(book, Go, set_hp_ones_own_way, .name = "first", .user = &first);
    ens_reduce(book, Go, set_max_ones_own_way, .name = "second", .user = &second);
    for (first = BY_SET; first < BY_SCAN; first++) {
        for (second = BY_SET; second < BY_SCAN; second++) {
            ens_entity a = unit(start_traced(game), 'a');
            ens_emit(game->world, Go);
            assert_why(game, a, Health, hp, "first Go");
            assert_why(game, a, Health, max, "second Go");
        }
    }
}

static void dig(ens_call *call) {
    int at = ens_event(call, Note)->number + (call->user ? 1 : 0);
    write_bytes(way, call->world, call->entity, ENS_TYPE(Map), (size_t)at, 1, "\x01");
}

static void each_element_of_a_large_component_has_its_own_reason(void **state) {
    SKIRMISH(state);
    ens_define(book, Map);
    allow_way(book, Map);
    ens_reduce(book, Note, dig, ENS_WITH(Map));
    ens_reduce(book, Note, dig, AS("widen"), ENS_WITH(Map));
    ens_world *world = start_traced(game);
    ens_entity level = ens_spawn(world, (Map, .tiles[599] = 9));
    const int places[] = {300, 302, 5};
    for (int i = 0; i < 3; i++) ens_emit(world, Note, .number = places[i]);
    assert_why(game, level, Map, tiles[300], way == BY_SCAN ? "nobody Note" : "dig Note");
    assert_why(game, level, Map, tiles[301], way == BY_SCAN ? "nobody Note" : "widen Note");
    assert_why(game, level, Map, tiles[304], "nobody writes");
    ens_explanation why = ens_why(world, level, Map, tiles[301]);
    const Map *before = why.before, *after = why.after;
    assert_int_equal(ens_beat_event(why.causes->beat, Note)->number, 300);
    assert_true(!before->tiles[301] && after->tiles[301] && !after->tiles[302] && !after->tiles[5]);
    assert_true(before->tiles[599] == 9 && after->tiles[599] == 9);
    assert_int_equal(ens_beat_event(ens_why(world, level, Map, tiles).causes->beat, Note)->number, 5);
}

static void strike_and_mend(ens_call *call) {
    ens_entity a = lettered(call->world, 'a');
    ens_edit(call->world, a, Health)->max = 11;
    ens_resolve(call->world, Damage, (&(Damage){.target = a, .amount = 2}));
    ens_set(call->world, ENS_WORLD, Score, points, 1);
}

static void a_nested_resolve_answers_for_its_own_writes_alone(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, strike_and_mend);
    ens_reduce(book, Damage, wound);
    ens_world *world = start_traced(game);
    ens_entity a = unit(world, 'a');
    ens_emit(world, Go);
    assert_why(game, a, Health, hp, "wound Damage Go");
    assert_why(game, a, Health, max, "strike_and_mend Go");
    assert_why(game, ENS_WORLD, Score, points, "strike_and_mend Go");
}

static void strike_and_then_mend(ens_call *call) {
    Health *health = ens_edit(call->world, call->entity, Health);
    ens_resolve(call->world, Damage, (&(Damage){.target = call->entity, .amount = 2}));
    health->max = 11;
}

static void a_pointer_kept_across_a_nested_resolve_still_writes_for_its_rule(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, strike_and_then_mend, ENS_WITH(Health));
    ens_reduce(book, Damage, wound);
    ens_world *world = start_traced(game);
    ens_entity a = unit(world, 'a');
    ens_emit(world, Go);
    assert_why(game, a, Health, hp, "wound Damage Go");
    assert_why(game, a, Health, max, "strike_and_then_mend Go");
}

static void drain(ens_call *call) { ens_changes_set(call->changes, call->entity, Health, max, 3); }

static void checks_watchers_and_pure_rules_answer_for_what_they_write(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, wound);
    ens_check(book, Health, clamp);
    ens_watch(book, Health, score, .field = "hp");
    ens_system(book, drain, ENS_WITH(Health), .pure = true);
    ens_world *world = start_traced(game);
    ens_entity a = unit(world, 'a');
    ens_emit(world, Damage, .target = a, .amount = 4);
    assert_why(game, a, Health, hp, "wound Damage");
    assert_why(game, ENS_WORLD, Score, points, "score Damage");
    ens_emit(world, Damage, .target = a, .amount = 9);
    assert_why(game, a, Health, hp, "clamp Damage");
    assert_hp_went(world, a, -3, 0);
    ens_set(world, a, Health, hp, 2);
    ens_flush(world);
    ens_set(world, a, Health, hp, -8);
    assert_why(game, a, Health, hp, "clamp writes");
    ens_advance(world, 1);
    assert_why(game, a, Health, max, "drain drain");
}

static void think_better(ens_call *call) {
    ens_begin(call->world);
    ens_set(call->world, lettered(call->world, 'a'), Health, hp, 1);
    ens_abort(call->world);
    score(call);
}

static void what_was_aborted_or_previewed_is_no_reason(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, wound);
    ens_reduce(book, Go, think_better);
    ens_world *world = start_traced(game);
    ens_entity a = unit(world, 'a');
    ens_begin(world);
    ens_emit(world, Damage, .target = a, .amount = 4);
    ens_begin_preview(world);
    ens_emit(world, Damage, .target = a, .amount = 1);
    ens_end_preview(world);
    ens_set(world, a, Health, max, 12);
    ens_emit(world, Go);
    ens_commit(world);
    assert_why(game, a, Health, hp, "wound Damage");
    assert_hp_went(world, a, 10, 6);
    assert_why(game, a, Health, max, "nobody writes");
    assert_why(game, ENS_WORLD, Score, points, "think_better Go");
}

static void poison(ens_call *call) { ens_add(call->world, call->entity, Poison, .loss = 5); }
static void cure(ens_call *call) { ens_remove(call->world, call->entity, Poison); }

static void why_tells_how_a_component_came_and_went(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, poison, ENS_WITH(Health));
    ens_reduce(book, Note, cure, ENS_WITH(Health));
    ens_reduce(book, Note, crown);
    ens_world *world = start_traced(game);
    ens_entity a = unit(world, 'a');
    assert_why(game, a, Poison, loss, "unknown");
    ens_emit(world, Go);
    ens_explanation why = ens_why(world, a, Poison, loss);
    assert_true(!why.before && ((const Poison *)why.after)->loss == 5);
    ens_set(world, a, Poison, loss, 6);
    assert_string_equal(ens_why_raw(world, a, ENS_TYPE(Poison), 0, 0).rule, "poison");
    ens_emit(world, Note);
    assert_why(game, a, Poison, loss, "cure Note");
    why = ens_why(world, a, Poison, loss);
    assert_true(((const Poison *)why.before)->loss == 6 && !why.after);
    why = ens_why_raw(world, a, ENS_TYPE(Immune), 0, 0);
    assert_true(!strcmp(why.rule, "crown") && !why.before && why.after);
}

static void recruit(ens_call *call) { unit(call->world, 'r'); }

static void the_dead_and_the_heirs_of_their_slots_each_have_their_own_reasons(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, die, .role = "target");
    ens_reduce(book, Go, recruit);
    ens_world *world = start_traced(game);
    ens_entity a = ens_spawn(world, (Health), (Poison)), child = unit(world, 'c');
    ens_set_parent(world, child, a, ENS_NONE);
    ens_emit(world, Damage, .target = a);
    ens_emit(world, Go);
    ens_entity heir = lettered(world, 'r');
    assert_int_equal((uint32_t)heir.id, (uint32_t)a.id);
    assert_why(game, heir, Health, hp, "recruit Go");
    assert_null(ens_why(world, heir, Health, hp).before);
    assert_why(game, heir, Poison, loss, "unknown");
    ens_destroy(world, heir);
    assert_why(game, heir, Health, hp, "nobody writes");
    assert_why(game, child, Health, hp, "die Damage");
    assert_why(game, a, Health, hp, "die Damage");
    ens_explanation why = ens_why(world, a, Health, hp);
    assert_true(!why.before && !why.after);
}

static void why_follows_undo_and_redo_and_stops_at_the_historys_bound(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, wound);
    ens_world *world = start_with(game, (ens_world_desc){.trace = true, .history_actions = 3});
    ens_entity a = unit(world, 'a');
    ens_emit(world, Damage, .target = a, .amount = 1);
    ens_emit(world, Damage, .target = a, .amount = 2);
    ens_undo(world);
    assert_hp_went(world, a, 10, 9);
    ens_redo(world);
    for (int i = 0; i < 3; i++) {
        assert_hp_went(world, a, 9, 7);
        ens_emit(world, Go);
    }
    assert_why(game, a, Health, hp, "unknown");
    assert_null(ens_why(world, a, Health, hp).after);
}

static void a_chain_goes_back_across_choices_as_far_as_the_history_does(void **state) {
    ASKING(state);
    ens_reduce(book, Note, go_on);
    ens_reduce(book, Go, sting, ENS_WITH(Health));
    ens_reduce(book, Go, ask_entity, ENS_WITH(Health));
    ens_reduce(book, Damage, wound);
    ens_reduce(book, Pick, score);
    ens_world *world = start_traced(game);
    ens_entity a = unit(world, 'a');
    unit(world, 'b');
    ens_emit(world, Note);
    ens_moment asked = ens_mark(world);
    pick(world, 0);
    ens_undo(world);
    ens_spawn(world);
    pick(world, 1);
    pick(world, 2);
    assert_why(game, a, Health, hp, "wound Damage Go Note");
    assert_why(game, ENS_WORLD, Score, points, "score Pick Go Note");
    ens_forget(world, asked);
    assert_why(game, a, Health, hp, "wound Damage");
}

static void a_watcher_in_a_phase_is_caused_by_a_write_from_before_the_choice(void **state) {
    ASKING(state);
    ens_define_phase(book, "late");
    ens_reduce(book, Damage, wound);
    ens_reduce(book, Damage, ask_world);
    ens_watch(book, Health, score, .phase = "late");
    ens_world *world = start_traced(game);
    ens_emit(world, Damage, .target = unit(world, 'a'), .amount = 1);
    pick(world, 0);
    assert_why(game, ENS_WORLD, Score, points, "score score Damage");
}

static void cancelling_is_the_reason_for_what_it_put_back(void **state) {
    ASKING(state);
    ens_reduce(book, Go, score);
    ens_reduce(book, Go, ask_world);
    ens_world *world = start_traced(game);
    ens_emit(world, Go);
    assert_ok(ens_cancel_choice(world, ens_choice_of(world, ENS_WORLD)));
    assert_why(game, ENS_WORLD, Score, points, "nobody cancel");
}

static void explain_the_score(const ens_world *world, const ens_action *action) {
    (void)action;
    tell_why(world, ens_why(world, ENS_WORLD, Score, points));
}

static void on_commit_can_ask_about_the_action_that_it_is_told_of(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Note, go_on);
    ens_reduce(book, Go, score);
    ens_world *world =
        start_with(game, (ens_world_desc){.trace = true, .history_actions = 1, .on_commit = explain_the_score});
    ens_emit(world, Note);
    ens_emit(world, Go);
    ens_emit(world, Damage);
    assert_story(game, "score Go Note score Go unknown");
}

static void tracing_and_asking_why_change_no_result(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    ens_world *world = start_traced(game);
    for (int step = 1; step <= STEPS; step++) {
        assert_ok(play(world, step - 1));
        for (ens_query q = ens_select(world, ENS_WITH(Health)); ens_next(&q);) {
            ens_explanation why = ens_why(world, q.entity, Health, hp);
            assert_int_equal(((const Health *)why.after)->hp, hp(world, q.entity));
            assert_int_not_equal(why.causes[why.count - 1].beat->kind, ENS_BEAT_EVENT);
            assert_int_not_equal(why.causes[why.count - 1].beat->kind, ENS_BEAT_WATCHER);
        }
        assert_at(world, &course, step);
    }
}

static void a_question_that_makes_no_sense_is_an_error(void **state) {
    SKIRMISH(state);
    assert_int_equal(ens_why(start(game), ENS_WORLD, Score, points).count, 0);
    assert_error(game, ENS_ERROR_MISPLACED, "trace");
    ens_world *world = start_traced(game);
    ens_entity a = unit(world, 'a');
    assert_why(game, ENS_NONE, Health, hp, "unknown");
    assert_error(game, ENS_ERROR_STALE, "ens_why");
    assert_why(game, (ens_entity){a.id + (UINT64_C(1) << 32)}, Health, hp, "unknown");
    assert_error(game, ENS_ERROR_STALE, "ens_why");
    assert_why(game, a, Heat, degrees, "unknown");
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "Heat");
    assert_why(game, a, Note, number, "unknown");
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Note");
    assert_int_equal(ens_why_raw(world, a, ENS_TYPE(Health), 4, SIZE_MAX).count, 0);
    assert_error(game, ENS_ERROR_INVALID, "outside Health");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(why_gives_the_rule_each_hooks_part_and_the_chain_back_to_the_input),
        GAME_TEST(a_chain_can_start_with_a_timer_a_system_or_the_hosts_writes),
        WAY_TESTS(each_field_is_put_down_to_the_rule_that_changed_it),
        GAME_TEST(rules_that_write_in_different_ways_are_told_apart),
        WAY_TESTS(each_element_of_a_large_component_has_its_own_reason),
        GAME_TEST(a_nested_resolve_answers_for_its_own_writes_alone),
        GAME_TEST(a_pointer_kept_across_a_nested_resolve_still_writes_for_its_rule),
        GAME_TEST(checks_watchers_and_pure_rules_answer_for_what_they_write),
        GAME_TEST(what_was_aborted_or_previewed_is_no_reason),
        GAME_TEST(why_tells_how_a_component_came_and_went),
        GAME_TEST(the_dead_and_the_heirs_of_their_slots_each_have_their_own_reasons),
        GAME_TEST(why_follows_undo_and_redo_and_stops_at_the_historys_bound),
        GAME_TEST(a_chain_goes_back_across_choices_as_far_as_the_history_does),
        GAME_TEST(a_watcher_in_a_phase_is_caused_by_a_write_from_before_the_choice),
        GAME_TEST(cancelling_is_the_reason_for_what_it_put_back),
        GAME_TEST(on_commit_can_ask_about_the_action_that_it_is_told_of),
        GAME_TEST(tracing_and_asking_why_change_no_result),
        GAME_TEST(a_question_that_makes_no_sense_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
