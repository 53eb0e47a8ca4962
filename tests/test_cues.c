/* What a stage's cues say: their beats, their causes and their updates. */
#include "cues.h"

/* Says each update as its entity's slot, sign and type: "1+ 1+Health 2=Health 3-". */
static void tell_updates(const ens_world *world, const ens_cue *cue) {
    for (uint32_t i = 0; i < cue->update_count; i++) {
        const ens_update *update = &cue->updates[i];
        int sign = update->notice == ENS_ADDED ? '+' : update->notice == ENS_CHANGED ? '=' : '-';
        assert_true(!update->type.key || (!update->before == (sign == '+') && !update->after == (sign == '-')));
        say(world, "%u%c%s", (unsigned)update->entity.id, sign, update->type.key ? update->type.name : "");
    }
}

#define assert_updates(game, cue, expected) \
    do {                                    \
        tell_updates((game)->world, cue);   \
        assert_story(game, expected);       \
    } while (0)

#define before_of(cue, entity, Type) ((const Type *)ens_cue_update(cue, entity, Type)->before)
#define after_of(cue, entity, Type)  ((const Type *)ens_cue_update(cue, entity, Type)->after)

static void note_the_hit(ens_call *call) { ens_emit(call->world, Note, .number = ens_event(call, Damage)->dealt); }

static void hit_everyone(ens_call *call) {
    for (ens_query q = ens_select(call->world, ENS_WITH(Health)); ens_next(&q);)
        ens_emit(call->world, Damage, .target = q.entity, .amount = 3);
}

static void a_new_stage_equals_the_world_with_its_writes_flushed(void **state) {
    PRODUCTION(state);
    ens_watch(book, Health, score, .on = ENS_ADDED);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = production_of(game)->stage = ens_create_stage(world, NULL);
    assert_int_equal(hp(ens_stage_world(stage), a), 10);
    assert_int_equal(points(ens_stage_world(stage)), 1);
    assert_caught_up(stage, world);
    ens_stage_info info = ens_read_stage(stage);
    assert_true(!info.waiting && !info.bytes && !info.overflows);
}

static void each_beat_is_a_cue_that_knows_its_cause(void **state) {
    PRODUCTION(state);
    ens_reduce(book, Go, hit_everyone);
    ens_after_hook(book, Damage, note_the_hit);
    ens_world *world = start(game);
    unit(world, 'a');
    ens_entity b = unit(world, 'b');
    ens_stage *stages[] = {open_stage(game), open_remote_stage(game)};
    assert_ok(ens_emit(world, Go));
    hit(world, b, 1);
    pass_on_bytes(game);
    for (int i = 0; i < 2; i++) {
        assert_cues(stages[i], "input(Go) event(Damage)<0 event(Damage)<0 event(Note)<1 event(Note)<2 "
                               "input(Damage) event(Note)<5");
        const ens_beat *beat = &cue_at(stages[i], 2)->beat;
        assert_same(ens_beat_event(beat, Damage)->target, b);
        assert_int_equal(ens_beat_event(beat, Damage)->dealt, 3);
        assert_string_equal(beat->rule, "hit_everyone");
        assert_true(beat->cause == -1 && beat->first_effect == -1 && beat->next_sibling == -1);
        assert_int_equal(cue_at(stages[i], 0)->cause, 0);
        assert_int_equal(cue_at(stages[i], 5)->cause, 0);
    }
}

static void cues_are_found_by_their_ids(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    for (int i = 0; i < 4; i++) assert_ok(ens_emit(world, Note, .number = i));
    uint64_t first = cue_at(stage, 0)->id;
    assert_int_equal(cue_at(stage, 3)->id, first + 3);
    assert_ok(ens_show(stage, first + 1));
    assert_ok(ens_show(stage, first + 2));
    assert_int_equal(ens_beat_event(&ens_find_cue(stage, first + 3)->beat, Note)->number, 3);
    assert_true(!ens_find_cue(stage, 0) && !ens_find_cue(stage, first + 1) && !ens_find_cue(stage, first + 4));
    for (uint64_t after = first; after < first + 3; after++)
        assert_int_equal(ens_next_cue(stage, after)->id, first + 3);
    assert_null(ens_next_cue(stage, first + 3));
    assert_null(ens_next_cue(stage, UINT64_MAX));
    assert_int_equal(ens_read_stage(stage).waiting, 2);
}

static void a_cue_stays_where_it_is_until_it_is_shown(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    assert_ok(ens_emit(world, Loot, .prize = ens_make_text(world, "silk")));
    hit(world, a, 4);
    const ens_cue *loot = cue_at(stage, 0), *wounding = cue_at(stage, 1);
    const char *prize = ens_text_chars(ens_stage_world(stage), ens_beat_event(&loot->beat, Loot)->prize);
    for (int i = 0; i < 300; i++) {
        assert_ok(ens_emit(world, Loot, .prize = ens_make_text_raw(world, (const char *)&i, sizeof i)));
        if (i % 2) show_at(stage, 2);
    }
    assert_ptr_equal(cue_at(stage, 0), loot);
    assert_string_equal(prize, "silk");
    assert_int_equal(after_of(wounding, a, Health)->hp, 6);
}

static void cues_have_the_ticks_at_which_they_happened(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_schedule(world, (Damage, .target = a, .amount = 1), .owner = a, .after = 3);
    ens_stage *stage = open_stage(game);
    assert_advance(world, 10, 10, ENS_OK);
    assert_cues(stage, "timer(Damage) clock()");
    assert_true(cue_at(stage, 0)->tick == 3 && cue_at(stage, 1)->tick == 10);
    assert_same(cue_at(stage, 0)->beat.entity, a);
    assert_int_equal(ens_now(ens_stage_world(stage)), 0);
    show_at(stage, 0);
    assert_int_equal(ens_now(ens_stage_world(stage)), 3);
    show_at(stage, 0);
    assert_caught_up(stage, world);
}

static void gild(ens_call *call) { ens_event(call, Loot)->prize = ens_make_text(call->world, call->user); }

static void a_cue_has_each_hooks_contribution(void **state) {
    PRODUCTION(state);
    ens_hook(book, Loot, gild, AS("silver"));
    ens_hook(book, Loot, gild, AS("gold"), ENS_WITH(Shielded));
    ens_world *world = start_with(game, (ens_world_desc){.trace = true});
    ens_entity smith = ens_spawn(world, (Shielded));
    ens_stage *stages[] = {open_stage(game), open_remote_stage(game)};
    assert_ok(ens_emit(world, Loot, .prize = ens_make_text(world, "tin")));
    assert_ok(ens_emit(world, Go));
    pass_on_bytes(game);
    for (int i = 0; i < 2; i++) {
        const ens_world *shown = ens_stage_world(stages[i]);
        for (const ens_contribution *hook = cue_at(stages[i], 0)->beat.contributions; hook; hook = hook->next) {
            say(world, "%s:%s>%s", hook->rule, ens_text_chars(shown, ((const Loot *)hook->before)->prize),
                ens_text_chars(shown, ((const Loot *)hook->after)->prize));
            assert_same(hook->entity, hook->next ? ENS_NONE : smith);
        }
        assert_story(game, "silver:tin>silver gold:silver>gold");
    }
}

static void block(ens_call *call) { ens_cancel(call); }

static void skipped_and_cancelled_events_are_cues_that_listeners_do_not_hear(void **state) {
    PRODUCTION(state);
    ens_reduce(book, Go, hit_everyone);
    ens_guard(book, Damage, forbid, .role = "target", ENS_WITH(Immune));
    ens_hook(book, Damage, block, .role = "target", ENS_WITH(Shielded));
    ens_world *world = start(game);
    ens_add(world, unit(world, 'a'), Immune);
    ens_add(world, unit(world, 'b'), Shielded);
    unit(world, 'c');
    ens_stage *stage = open_stage(game);
    listen_to(ens_stage_world(stage));
    assert_ok(ens_emit(world, Go));
    assert_status(cue_at(stage, 1)->beat.outcome, ENS_REFUSED);
    assert_string_equal(cue_at(stage, 1)->beat.reason, "not today");
    assert_status(cue_at(stage, 2)->beat.outcome, ENS_CANCELLED);
    assert_string_equal(cue_at(stage, 2)->beat.reason, "block");
    show_all(stage);
    assert_story(game, "Go hit:c3");
}

static void updates_go_by_type_and_then_by_entity(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_add(world, a, Poison, .loss = 5);
    ens_stage *stage = open_stage(game);
    ens_set(world, ENS_WORLD, Score, points, 4);
    ens_add(world, b, Immune);
    ens_remove(world, a, Poison);
    ens_set(world, b, Health, hp, 2);
    ens_set(world, a, Health, max, 12);
    ens_entity c = ens_spawn(world, (Health, .hp = 3));
    assert_ok(ens_flush(world));

    const ens_cue *cue = cue_at(stage, 0);
    assert_updates(game, cue, "3+ 1=Health 2=Health 3+Health 1-Poison 2+Immune 0=Score");
    assert_true(before_of(cue, b, Health)->hp == 10 && after_of(cue, b, Health)->hp == 2);
    assert_true(after_of(cue, c, Health)->hp == 3 && after_of(cue, c, Health)->max == 10);
    assert_int_equal(before_of(cue, a, Poison)->loss, 5);
    assert_true(before_of(cue, ENS_WORLD, Score)->points == 0 && after_of(cue, ENS_WORLD, Score)->points == 4);
    assert_true(ens_cue_update(cue, a, Health)->offset == 0 && ens_cue_update(cue, a, Health)->size == sizeof(Health));
    assert_null(ens_cue_update(cue, b, Poison));
}

static void a_cue_has_the_net_change_of_its_beat_and_its_watchers(void **state) {
    PRODUCTION(state);
    ens_check(book, Health, clamp);
    ens_watch(book, Health, score);
    ens_reduce(book, Go, hit_everyone);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    hit(world, a, 0);
    hit(world, a, 8);
    assert_ok(ens_emit(world, Go));
    assert_updates(game, cue_at(stage, 0), "");
    assert_updates(game, cue_at(stage, 1), "1=Health 0=Score");
    assert_updates(game, cue_at(stage, 2), "");
    assert_true(before_of(cue_at(stage, 3), a, Health)->hp == 2 && after_of(cue_at(stage, 3), a, Health)->hp == 0);
    assert_int_equal(after_of(cue_at(stage, 3), ENS_WORLD, Score)->points, 2);
}

static void score_around_a_hit(ens_call *call) {
    score(call);
    ens_resolve(call->world, Damage, &(Damage){.target = lettered(call->world, 'a'), .amount = 1});
    score(call);
}

static void a_cue_ends_where_the_next_beat_starts(void **state) {
    PRODUCTION(state);
    ens_reduce(book, Go, score_around_a_hit);
    ens_world *world = start(game);
    unit(world, 'a');
    ens_stage *stage = open_stage(game);
    assert_ok(ens_emit(world, Go));
    assert_cues(stage, "input(Go) event(Damage)<0");
    assert_updates(game, cue_at(stage, 0), "0=Score");
    assert_updates(game, cue_at(stage, 1), "1=Health 0=Score");
    assert_int_equal(after_of(cue_at(stage, 0), ENS_WORLD, Score)->points, 1);
    assert_int_equal(after_of(cue_at(stage, 1), ENS_WORLD, Score)->points, 2);
}

static void a_transaction_has_a_cue_for_each_of_its_beats(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    ens_begin(world);
    hit(world, a, 1);
    ens_add(world, a, Poison);
    hit(world, a, 2);
    assert_cues(stage, "");
    assert_ok(ens_commit(world));
    assert_cues(stage, "input(Damage) writes() input(Damage)");
    assert_updates(game, cue_at(stage, 0), "1=Health");
    assert_updates(game, cue_at(stage, 1), "1+Poison");
    assert_int_equal(before_of(cue_at(stage, 2), a, Health)->hp, 9);
}

static void christen(ens_world *world, ens_entity entity, const char *name) {
    ens_text text = ens_make_text(world, name);
    ens_add(world, entity, Name, .text = text, .deeds = ens_make_list(world, ens_text, &text, 1));
    assert_ok(ens_flush(world));
}

static void tell_name(const ens_world *world, const Name *name) {
    assert_int_equal(ens_list_count(world, name->deeds), 1);
    say(world, "%s[%s]", ens_text_chars(world, name->text),
        ens_text_chars(world, ens_list_items(world, ens_text, name->deeds)[0]));
}

static void texts_and_lists_are_the_stages_own(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    christen(world, a, "Ada");
    ens_stage *stage = open_stage(game);
    const ens_world *shown = ens_stage_world(stage);
    christen(world, a, "Bo");
    christen(world, a, "Cy");
    ens_destroy_world(world);
    game->world = NULL;
    tell_name(shown, before_of(cue_at(stage, 0), a, Name));
    tell_name(shown, after_of(cue_at(stage, 0), a, Name));
    show_at(stage, 0);
    tell_name(shown, ens_get(shown, a, Name));
    tell_name(shown, after_of(cue_at(stage, 0), a, Name));
    assert_story(game, "Ada[Ada] Bo[Bo] Bo[Bo] Cy[Cy]");
}

static void a_large_component_has_an_update_for_each_range(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    ens_entity level = ens_spawn(world, (Map));
    assert_ok(ens_flush(world));
    ens_set(world, level, Map, tiles[7], 1);
    ens_set(world, level, Map, tiles[500], 2);
    assert_ok(ens_flush(world));
    ens_remove(world, level, Map);
    assert_ok(ens_flush(world));

    assert_updates(game, cue_at(stage, 0), "1+ 1+Map");
    assert_int_equal(ens_cue_update(cue_at(stage, 0), level, Map)->size, sizeof(Map));
    assert_updates(game, cue_at(stage, 1), "1=Map 1=Map");
    for (uint32_t i = 0; i < 2; i++) {
        const ens_update *range = &cue_at(stage, 1)->updates[i];
        uint32_t at = (i ? 500 : 7) - range->offset;
        assert_true(at < range->size && range->size < ENS_LARGE_SIZE);
        assert_true(((const uint8_t *)range->before)[at] == 0 && ((const uint8_t *)range->after)[at] == i + 1);
    }
    assert_updates(game, cue_at(stage, 2), "1-Map");
    assert_int_equal(before_of(cue_at(stage, 2), level, Map)->tiles[500], 2);
}

static void a_childs_update_is_of_its_parent(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity deck = ens_spawn(world), hand = ens_spawn(world), top = ens_spawn(world), next = ens_spawn(world);
    ens_set_parent(world, top, deck, ENS_NONE);
    ens_set_parent(world, next, deck, ENS_NONE);
    ens_stage *stage = open_stage(game);
    ens_set_parent(world, top, hand, ENS_NONE);
    assert_ok(ens_flush(world));
    assert_updates(game, cue_at(stage, 0), "3=ens_child");
    assert_same(before_of(cue_at(stage, 0), top, ens_child)->parent, deck);
    assert_same(after_of(cue_at(stage, 0), top, ens_child)->parent, hand);
    assert_same(ens_child_at(ens_stage_world(stage), deck, 0), top);
    show_all(stage);
    assert_same(ens_child_at(ens_stage_world(stage), deck, 0), next);
    assert_same(ens_child_at(ens_stage_world(stage), hand, 0), top);
}

static void the_destroyed_have_their_last_values(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), sword = ens_spawn(world);
    ens_set_parent(world, sword, a, ENS_NONE);
    ens_stage *stage = open_stage(game);
    ens_destroy(world, a);
    assert_ok(ens_flush(world));
    ens_entity heir = unit(world, 'b');
    assert_ok(ens_flush(world));
    assert_updates(game, cue_at(stage, 0), "1- 2- 2-ens_child 1-Label 1-Health");
    assert_int_equal(before_of(cue_at(stage, 0), a, Label)->letter, 'a');
    assert_int_equal(ens_cue_update_raw(cue_at(stage, 0), a, (ens_type){0})->notice, ENS_REMOVED);
    assert_int_equal(after_of(cue_at(stage, 1), heir, Label)->letter, 'b');
    assert_null(ens_cue_update(cue_at(stage, 1), a, Label));
}

static void a_rewind_that_changes_a_slots_entity_removes_one_and_adds_the_other(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity old = ens_spawn(world, (Health, .hp = 1), (Map));
    ens_set(world, old, Map, tiles[3], 3);
    ens_moment mark = ens_mark(world);
    ens_destroy(world, old);
    assert_ok(ens_flush(world));
    ens_entity heir = ens_spawn(world, (Health, .hp = 1), (Map));
    ens_stage *stages[] = {open_stage(game), open_remote_stage(game)};
    assert_ok(ens_rewind(world, mark));
    pass_on_bytes(game);
    for (int i = 0; i < 2; i++) {
        const ens_cue *cue = cue_at(stages[i], 0);
        assert_updates(game, cue, "1- 1+ 1-Health 1+Health 1-Map 1+Map");
        assert_true(before_of(cue, heir, Map)->tiles[3] == 0 && after_of(cue, old, Map)->tiles[3] == 3);
        assert_true(before_of(cue, heir, Health)->hp == 1 && after_of(cue, old, Health)->hp == 1);
    }
}

static void what_does_not_commit_leaves_no_cue(void **state) {
    PRODUCTION(state);
    ens_guard(book, Note, forbid);
    ens_reduce(book, Go, hit_everyone);
    ens_after_hook(book, Damage, break_down, .role = "target", ENS_WITH(Immune));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_add(world, unit(world, 'b'), Immune);
    ens_stage *stage = open_stage(game);
    assert_status(ens_emit(world, Note), ENS_REFUSED);
    assert_status(ens_emit(world, Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    ens_begin(world);
    hit(world, a, 1);
    assert_ok(ens_abort(world));
    ens_begin_preview(world);
    hit(world, a, 1);
    assert_ok(ens_end_preview(world));
    assert_ok(ens_tell(world, Note));
    assert_ok(ens_flush(world));
    assert_caught_up(stage, world);
}

static void the_hosts_writes_are_a_cue_even_if_their_reactions_fail(void **state) {
    PRODUCTION(state);
    ens_watch(book, Health, score);
    ens_watch(book, Score, break_down);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    ens_set(world, a, Health, hp, 3);
    assert_status(ens_flush(world), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_cues(stage, "writes()");
    assert_updates(game, cue_at(stage, 0), "1=Health");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_new_stage_equals_the_world_with_its_writes_flushed),
        STAGE_TEST(each_beat_is_a_cue_that_knows_its_cause),
        STAGE_TEST(cues_are_found_by_their_ids),
        STAGE_TEST(a_cue_stays_where_it_is_until_it_is_shown),
        STAGE_TEST(cues_have_the_ticks_at_which_they_happened),
        STAGE_TEST(a_cue_has_each_hooks_contribution),
        STAGE_TEST(skipped_and_cancelled_events_are_cues_that_listeners_do_not_hear),
        STAGE_TEST(updates_go_by_type_and_then_by_entity),
        STAGE_TEST(a_cue_has_the_net_change_of_its_beat_and_its_watchers),
        STAGE_TEST(a_cue_ends_where_the_next_beat_starts),
        STAGE_TEST(a_transaction_has_a_cue_for_each_of_its_beats),
        STAGE_TEST(texts_and_lists_are_the_stages_own),
        STAGE_TEST(a_large_component_has_an_update_for_each_range),
        STAGE_TEST(a_childs_update_is_of_its_parent),
        STAGE_TEST(the_destroyed_have_their_last_values),
        STAGE_TEST(a_rewind_that_changes_a_slots_entity_removes_one_and_adds_the_other),
        STAGE_TEST(what_does_not_commit_leaves_no_cue),
        STAGE_TEST(the_hosts_writes_are_a_cue_even_if_their_reactions_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
