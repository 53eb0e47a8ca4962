/* Which of a stage's cues can be shown side by side, and which must wait. */
#include "cues.h"

/* Checks which waiting cues can be shown now, as a 'y' or a '-' for each. */
#define assert_turns(stage, expected) assert_string_equal(turns_of(stage, (char[64]){0}), expected)

static const char *turns_of(const ens_stage *stage, char *out) {
    char *at = out;
    for (const ens_cue *cue = ens_next_cue(stage, 0); cue; cue = ens_next_cue(stage, cue->id))
        *at++ = ens_can_show(stage, cue->id) ? 'y' : '-';
    return out;
}

static void send_everyone_walking(ens_call *call) {
    for (ens_query q = ens_select(call->world, ENS_WITH(Position)); ens_next(&q);)
        ens_emit(call->world, Walk, .walker = q.entity, .x = 1);
}

static void stagger(ens_call *call) { ens_roll(call->world, NULL, 6); }
static void amble(ens_call *call) { ens_edit(call->world, call->entity, Position)->x++; }

enum { MONSTERS = 30 };

static ens_world *start_with_monsters(Game *game) {
    ens_world *world = start(game);
    for (int i = 0; i < MONSTERS; i++) ens_spawn(world, (Position));
    return world;
}

/* The last arrives first. */
static void walk_side_by_side(ens_stage *stage) {
    for (int left = MONSTERS; left > 0; left--) {
        assert_int_equal(ens_count(ens_lookup(ens_stage_world(stage), (Position, .x = 0))), left);
        for (int i = 0; i < left; i++) assert_true(ens_can_show(stage, cue_at(stage, i)->id));
        show_at(stage, left - 1);
    }
}

static void thirty_monsters_walk_at_once_although_each_rolls_dice(void **state) {
    PRODUCTION(state);
    ens_index(book, Position, "x");
    ens_reduce(book, Go, send_everyone_walking);
    ens_after_hook(book, Walk, stagger);
    ens_world *world = start_with_monsters(game);
    ens_stage *stages[] = {open_stage(game), open_remote_stage(game)};
    assert_ok(ens_emit(world, Go));
    pass_on_bytes(game);
    for (int i = 0; i < 2; i++) {
        assert_false(ens_can_show(stages[i], cue_at(stages[i], 1)->id));
        show_at(stages[i], 0);
        walk_side_by_side(stages[i]);
        assert_caught_up(stages[i], world);
    }
}

static void thirty_monsters_walk_at_once_on_their_own_timers(void **state) {
    PRODUCTION(state);
    ens_index(book, Position, "x");
    ens_every(book, 2, amble, ENS_WITH(Position));
    ens_world *world = start_with_monsters(game);
    ens_stage *stage = open_stage(game);
    assert_advance(world, 2, 2, ENS_OK);
    walk_side_by_side(stage);
    assert_caught_up(stage, world);
}

/* Says the amounts of the hits that start. */
static void start_what_can(ens_stage *stage) {
    for (const ens_cue *cue; (cue = ens_start_cue(stage));)
        say(ens_stage_world(stage), "%d", ens_beat_event(&cue->beat, Damage)->amount);
}

static void each_cue_starts_once_when_its_turn_has_come(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b'), c = unit(world, 'c');
    ens_stage *stage = open_stage(game);
    assert_null(ens_start_cue(stage));
    for (int i = 1; i <= 4; i++) hit(world, i % 2 ? a : b, i);
    start_what_can(stage);
    assert_story(game, "1 2");
    hit(world, c, 5);
    start_what_can(stage);
    assert_story(game, "5");
    show_at(stage, 1);
    start_what_can(stage);
    assert_story(game, "4");
    assert_ok(ens_skip(stage));
    hit(world, a, 6);
    start_what_can(stage);
    assert_story(game, "6");
}

static void changes_to_one_entity_come_in_order(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_stage *stage = open_stage(game);
    hit(world, a, 1);
    ens_add(world, a, Poison);
    hit(world, b, 2);
    hit(world, a, 3);
    assert_turns(stage, "y-y-");
    assert_status(ens_show(stage, cue_at(stage, 1)->id), ENS_REFUSED);
    assert_false(ens_has(ens_stage_world(stage), a, Poison));
    show_at(stage, 2);
    assert_true(hp(ens_stage_world(stage), a) == 10 && hp(ens_stage_world(stage), b) == 8);
    assert_turns(stage, "y--");
    show_at(stage, 0);
    assert_turns(stage, "y-");
}

static void an_entity_that_is_named_is_as_the_cue_found_it(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b'), archer = unit(world, 'c');
    ens_stage *stage = open_stage(game);
    hit(world, archer, 1);
    assert_ok(ens_emit(world, Damage, .target = a, .source = archer, .amount = 1));
    assert_ok(ens_emit(world, Damage, .target = b, .source = archer, .amount = 1));
    ens_destroy(world, archer);
    assert_ok(ens_flush(world));
    assert_turns(stage, "y---");
    show_at(stage, 0);
    assert_turns(stage, "yy-");
    show_at(stage, 1);
    assert_turns(stage, "y-");
}

ENS_EVENT(Volley, ENS_ARRAY(ens_entity, pair, 2), ENS_LIST(ens_entity, crowd));

static void arrays_and_lists_name_entities_too(void **state) {
    PRODUCTION(state);
    ens_define(book, Volley);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_stage *stage = open_stage(game);
    hit(world, a, 1);
    assert_ok(ens_emit_payload(world, Volley, (&(Volley){.pair = {b, a}})));
    assert_ok(ens_emit(world, Volley, .crowd = ens_make_list(world, ens_entity, &a, 1)));
    assert_ok(ens_emit(world, Volley, .crowd = ens_make_list(world, ens_entity, &b, 1)));
    assert_turns(stage, "y--y");
}

ENS_SINGLETON(Weather, (int32_t, wind));

static void changes_to_one_singleton_come_in_order(void **state) {
    PRODUCTION(state);
    ens_define(book, Weather);
    ens_reduce(book, Note, score);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    assert_ok(ens_emit(world, Note));
    assert_ok(ens_emit(world, Note));
    ens_set(world, ENS_WORLD, Weather, wind, 3);
    assert_ok(ens_flush(world));
    assert_turns(stage, "y-y");
}

static void note_it(ens_call *call) { ens_emit(call->world, Note); }

static void an_effect_waits_for_its_cause(void **state) {
    PRODUCTION(state);
    ens_reduce(book, Go, note_it);
    ens_world *world = start(game);
    ens_stage *stage = open_stage(game);
    assert_ok(ens_emit(world, Go));
    assert_ok(ens_emit(world, Go));
    assert_turns(stage, "y-y-");
    show_at(stage, 2);
    assert_turns(stage, "y-y");
}

static void cards_leave_one_deck_in_order(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity decks[] = {ens_spawn(world), ens_spawn(world)};
    for (int i = 0; i < 12; i++) ens_set_parent(world, ens_spawn(world), decks[i % 2], ENS_NONE);
    ens_stage *stage = open_stage(game);
    for (int i = 0; i < 4; i++) {
        ens_set_parent(world, ens_child_at(world, decks[i / 2], 3 * (i % 2)), ENS_NONE, ENS_NONE);
        assert_ok(ens_flush(world));
    }
    assert_turns(stage, "y-y-");
    show_at(stage, 2);
    assert_true(ens_child_count(ens_stage_world(stage), decks[0]) == 6);
    assert_true(ens_count(ens_children(ens_stage_world(stage), decks[1])) == 5);
}

static void an_entity_waits_for_its_slot(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    ens_destroy(world, a);
    for (int i = 0; i < 2; i++) {
        assert_ok(ens_flush(world));
        unit(world, 'b');
    }
    assert_ok(ens_flush(world));
    assert_turns(stage, "y-y");
    show_at(stage, 2);
    show_all(stage);
    assert_caught_up(stage, world);
}

static void the_clock_never_goes_back_for_a_cue_that_is_late(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    for (int i = 1; i <= 2; i++) {
        ens_entity owner = unit(world, 'a');
        ens_schedule(world, (Damage, .target = owner, .amount = 1), .owner = owner, .after = i);
    }
    ens_stage *stage = open_stage(game);
    assert_advance(world, 2, 2, ENS_OK);
    show_at(stage, 1);
    show_at(stage, 0);
    assert_int_equal(ens_now(ens_stage_world(stage)), 2);
    assert_caught_up(stage, world);
}

/* Three cues wait, none of which concerns another. */
static void assert_the_middle_one_is_in_order(ens_stage *stage) {
    assert_turns(stage, "y--");
    show_at(stage, 0);
    assert_turns(stage, "y-");
}

static void a_rewind_comes_strictly_in_order(void **state) {
    PRODUCTION(state);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 9});
    unit(world, 'a');
    ens_stage *stage = open_stage(game);
    assert_ok(ens_emit(world, Note));
    ens_moment mark = ens_mark(world);
    unit(world, 'b');
    assert_ok(ens_flush(world));
    show_at(stage, 1);
    assert_ok(ens_rewind(world, mark));
    assert_ok(ens_emit(world, Note));
    assert_the_middle_one_is_in_order(stage);
}

static void a_load_comes_strictly_in_order(void **state) {
    PRODUCTION(state);
    ens_world *world = start(game);
    ens_buffer *save = &production_of(game)->bytes;
    assert_ok(ens_save(world, save));
    ens_stage *stage = open_stage(game);
    assert_ok(ens_emit(world, Note));
    assert_ok(ens_load(world, save->bytes, save->size, NULL));
    assert_ok(ens_emit(world, Note));
    assert_the_middle_one_is_in_order(stage);
}

static void the_ending_comes_strictly_in_order(void **state) {
    PRODUCTION(state);
    ens_ending(book, Go, win);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    assert_ok(ens_emit(world, Note));
    ens_add(world, a, Immune);
    assert_ok(ens_flush(world));
    assert_cues(stage, "input(Note) writes() ending(Go)<1");
    unit(world, 'b');
    assert_ok(ens_flush(world));
    assert_turns(stage, "y---");
    show_at(stage, 0);
    assert_false(ens_ended(ens_stage_world(stage)));
    assert_the_middle_one_is_in_order(stage);
    show_at(stage, 0);
    assert_true(ens_ended(ens_stage_world(stage)));
}

static void a_choice_opens_only_after_all_that_led_to_it(void **state) {
    PRODUCTION(state);
    ens_reduce(book, Go, ask_world);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_stage *stage = open_stage(game);
    hit(world, a, 1);
    assert_ok(ens_emit(world, Go));
    assert_turns(stage, "y-");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(thirty_monsters_walk_at_once_although_each_rolls_dice),
        STAGE_TEST(thirty_monsters_walk_at_once_on_their_own_timers),
        STAGE_TEST(each_cue_starts_once_when_its_turn_has_come),
        STAGE_TEST(changes_to_one_entity_come_in_order),
        STAGE_TEST(an_entity_that_is_named_is_as_the_cue_found_it),
        STAGE_TEST(arrays_and_lists_name_entities_too),
        STAGE_TEST(changes_to_one_singleton_come_in_order),
        STAGE_TEST(an_effect_waits_for_its_cause),
        STAGE_TEST(cards_leave_one_deck_in_order),
        STAGE_TEST(an_entity_waits_for_its_slot),
        STAGE_TEST(the_clock_never_goes_back_for_a_cue_that_is_late),
        STAGE_TEST(a_rewind_comes_strictly_in_order),
        STAGE_TEST(a_load_comes_strictly_in_order),
        STAGE_TEST(the_ending_comes_strictly_in_order),
        STAGE_TEST(a_choice_opens_only_after_all_that_led_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
