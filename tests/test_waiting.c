/* What an action carries across a choice, whatever happens to the waiting world. */
#include "asking.h"

typedef enum Detour { STRAIGHT, BY_CLONE, BY_REUSE, BY_SAVE, BY_UNDO, BY_PREVIEW, BY_AUDIT } Detour;

/* The running test's detour. */
static Detour detour;

static int set_up_detour(void **state) {
    detour = *(const Detour *)*state;
    return set_up(state);
}

#define ONE_DETOUR(test, which) \
    ((struct CMUnitTest){#test " " #which, test, set_up_detour, tear_down, &(Detour){which}})
#define DETOUR_TESTS(test)                                                                                         \
    ONE_DETOUR(test, STRAIGHT), ONE_DETOUR(test, BY_CLONE), ONE_DETOUR(test, BY_REUSE), ONE_DETOUR(test, BY_SAVE), \
        ONE_DETOUR(test, BY_UNDO), ONE_DETOUR(test, BY_PREVIEW), ONE_DETOUR(test, BY_AUDIT)

static ens_world *begin(Game *game) {
    return start_with(game,
                      (ens_world_desc){.history_actions = detour == BY_UNDO ? 9 : 0, .audit = detour == BY_AUDIT});
}

static void move_by_save(Game *game) {
    ens_buffer save = {0};
    assert_ok(ens_save(game->world, &save));
    assert_ok(ens_load(begin(game), save.bytes, save.size, NULL));
    ens_free_buffer(&save);
}

static void move_by_clone(Game *game) {
    ens_world *source = game->world;
    game->world = ens_clone(source, NULL);
    if (detour == BY_REUSE) {
        while (ens_waiting(game->world)) assert_ok(pick(game->world, 0));
        for (int i = 0; i < 9; i++) ens_spawn(game->world, (Label, .letter = '!'), (Health, .hp = -1));
        assert_ok(ens_clone_into(game->world, source));
    }
    ens_destroy_world(source);
}

/* It first goes on, and reuses the slots of the destroyed. */
static void go_on_and_come_back(ens_world *world) {
    ens_moment waiting = detour == BY_UNDO ? ens_mark(world) : (ens_moment){0};
    if (!waiting.id) ens_begin_preview(world);
    while (ens_waiting(world)) assert_ok(pick(world, 0));
    for (int i = 0; i < 9; i++) ens_spawn(world, (Label, .letter = '!'), (Health, .hp = -1));
    assert_ok(ens_flush(world));
    assert_ok(waiting.id ? ens_rewind(world, waiting) : ens_end_preview(world));
    if (waiting.id) assert_ok(ens_undo(world));
    if (waiting.id) assert_ok(ens_redo(world));
}

/* Returns the game's world, which has come by the test's detour to the state that it had. It tells no story. */
static ens_world *take_detour(Game *game) {
    size_t told = strlen(game->story);
    assert_true(ens_waiting(game->world));
    uint64_t hash = fresh_hash(game->world);
    if (detour == BY_SAVE) move_by_save(game);
    if (detour == BY_CLONE || detour == BY_REUSE) move_by_clone(game);
    if (detour == BY_UNDO || detour == BY_PREVIEW) go_on_and_come_back(game->world);
    assert_int_equal(fresh_hash(game->world), hash);
    game->story[told] = 0;
    return game->world;
}

static ens_world *pick_after_detour(Game *game, uint32_t number) {
    assert_ok(pick(take_detour(game), number));
    return game->world;
}

static void queue_notes(ens_call *call) {
    int base = call->type.key == ENS_TYPE(Go).key ? 10 : 20;
    ens_emit(call->world, Damage);
    ens_emit(call->world, Note, .number = base + 3);
    ens_emit_next(call->world, Note, .number = base + 1);
    ens_emit_next(call->world, Note, .number = base + 2);
    ens_emit(call->world, Note, .number = base + 4);
}

static void the_queue_keeps_its_order_and_the_answer_goes_first(void **state) {
    ASKING(state);
    ens_define_phase(book, "late", Damage);
    ens_reduce(book, Go, queue_notes);
    ens_reduce(book, Go, ask_world);
    ens_reduce(book, Pick, queue_notes, .name = "again");
    ens_reduce(book, Note, tell_note);
    ens_reduce(book, Damage, speak, AS("late"));
    assert_ok(ens_emit(begin(game), Go));
    assert_story(game, "");
    ens_action action = ens_last_action(pick_after_detour(game, 1));
    assert_story(game, "pick1 21 22 11 12 13 14 23 24 late late");
    assert_true(action.beats[1].cause == 0 && action.beats[3].cause == -1);
    assert_string_equal(action.beats[3].rule, "queue_notes");
}

static void ask_and_loot(ens_call *call) {
    ask_world(call);
    ens_emit(call->world, Loot, .prize = ens_make_text(call->world, "gold"));
}

static void tell_prize(ens_call *call) {
    say(call->world, "%s", ens_text_chars(call->world, ens_event(call, Loot)->prize));
}

static void an_event_that_waits_holds_its_texts(void **state) {
    ASKING(state);
    ens_define(book, Loot);
    ens_reduce(book, Go, ask_and_loot);
    ens_reduce(book, Loot, tell_prize);
    ens_world *world = begin(game);
    ens_emit(world, Go);
    for (int i = 0; i < 3; i++) {
        ens_spawn(world);
        assert_ok(ens_flush(world));
    }
    pick_after_detour(game, 0);
    assert_story(game, "pick0 gold");
}

static bool is_second(const ens_call *call) { return ens_event(call, Note)->number == 2; }

static void a_tick_goes_on_from_the_timer_that_asked(void **state) {
    ASKING(state);
    ens_define_phase(book, "late", Damage);
    ens_reduce(book, Note, tell_note);
    ens_reduce(book, Note, ask_world, .when = is_second);
    ens_reduce(book, Damage, speak, AS("late"));
    ens_every(book, 2, speak, AS("every"), ENS_WITH(Health));
    ens_system(book, speak, AS("last"), .phase = "late");
    ens_system(book, speak, AS("first"));
    ens_world *world = begin(game);
    ens_schedule(world, (Damage), .after = 2);
    for (int i = 1; i <= 4; i++) ens_schedule(world, (Note, .number = i), .after = 2, .period = i == 4);
    ens_schedule(world, (Damage), .owner = unit(world, 'a'), .after = 2);
    assert_advance(world, 5, 2, ENS_WAITING);
    assert_story(game, "first last 1 2");
    world = pick_after_detour(game, 0);
    assert_story(game, "pick0 3 4 every:a first late:@ late:a last");
    assert_int_equal(ens_now(world), 2);
    assert_advance(world, 1, 1, ENS_OK);
    assert_story(game, "4 first last");
}

static void a_timer_that_ends_or_moves_meanwhile_does_not_fire_in_the_rest_of_the_tick(void **state) {
    ASKING(state);
    ens_define_phase(book, "late", Damage);
    ens_reduce(book, Go, ask_world);
    ens_reduce(book, Note, tell_note);
    ens_reduce(book, Damage, speak, AS("late"));
    ens_world *world = begin(game);
    ens_timer phased = ens_schedule(world, (Damage), .after = 1), due[3];
    ens_schedule(world, (Go), .after = 1);
    for (int i = 0; i < 3; i++) due[i] = ens_schedule(world, (Note, .number = i), .after = 1);
    assert_advance(world, 1, 1, ENS_WAITING);
    ens_cancel_timer(world, phased);
    ens_cancel_timer(world, due[0]);
    ens_move_timer(world, due[1], 1);
    ens_flush(world);
    ens_schedule(world, (Note, .number = 8), .after = 1);
    ens_schedule(world, (Note, .number = 9), .after = 1);
    world = pick_after_detour(game, 0);
    assert_story(game, "pick0 2");
    assert_advance(world, 1, 1, ENS_OK);
    assert_story(game, "1 8 9");
}

static void a_tick_goes_on_from_each_system_that_asks(void **state) {
    ASKING(state);
    ens_system(book, speak, AS("A"));
    ens_system(book, ask_entity, ENS_WITH(Health));
    ens_system(book, speak, AS("never"), .period = 2);
    ens_system(book, speak, AS("B"));
    ens_system(book, ask_world);
    ens_system(book, speak, AS("C"));
    ens_world *world = begin(game);
    unit(world, 'a');
    unit(world, 'b');
    assert_advance(world, 1, 1, ENS_WAITING);
    for (uint32_t i = 0; i < 3; i++) world = pick_after_detour(game, i);
    assert_story(game, "A pick0 pick1 B pick2 C");
    assert_false(ens_waiting(world));
}

static void a_watcher_can_ask_and_its_beat_ends_first(void **state) {
    ASKING(state);
    ens_define_phase(book, "late");
    ens_define_phase(book, "later");
    ens_reduce(book, Damage, wound);
    ens_watch(book, Health, ask_entity);
    ens_watch(book, Health, score);
    ens_watch(book, Score, speak, AS("scored"));
    ens_watch(book, Health, ask_world, .phase = "late");
    ens_watch(book, Health, tell_hp, AS("late"), .phase = "late");
    ens_watch(book, Health, tell_hp, AS("later"), .phase = "later");
    ens_world *world = begin(game);
    assert_ok(ens_emit(world, Damage, .target = unit(world, 'a'), .amount = 3));
    assert_story(game, "scored:@");
    pick_after_detour(game, 0);
    assert_story(game, "pick0 late:a10>7");
    pick_after_detour(game, 1);
    assert_story(game, "pick1 later:a10>7");
}

static void before_the_choice(ens_call *call) {
    ens_world *world = call->world;
    for (const char *letter = "abcd"; *letter; letter++) ens_set(world, lettered(world, *letter), Health, hp, 7);
    ens_remove(world, lettered(world, 'd'), Health);
    ens_remove(world, lettered(world, 'e'), Health);
    ens_set(world, lettered(world, 'a'), Map, tiles[5], 5);
    unit(world, 'f');
    unit(world, 'g');
    ask_world(call);
}

static void after_the_choice(ens_call *call) {
    ens_world *world = call->world;
    ens_set(world, lettered(world, 'a'), Health, hp, 4);
    ens_set(world, lettered(world, 'b'), Health, hp, 10);
    ens_add(world, lettered(world, 'e'), Health, .hp = 1);
    ens_set(world, lettered(world, 'f'), Health, hp, 2);
    ens_destroy(world, lettered(world, 'g'));
    ens_set(world, lettered(world, 'a'), Map, tiles[500], 1);
}

static void tell_ranges(ens_call *call) {
    for (ens_range range = {0}; ens_next_range(call, &range);) say(call->world, "tile%u", (unsigned)range.first);
}

static void watchers_in_a_phase_see_the_net_change_across_a_choice(void **state) {
    ASKING(state);
    ens_define(book, Map);
    ens_define_phase(book, "late");
    ens_reduce(book, Go, before_the_choice);
    ens_reduce(book, Pick, after_the_choice);
    ens_watch(book, Health, tell_hp, AS("hp"), .on = ENS_ADDED | ENS_CHANGED | ENS_REMOVED, .phase = "late");
    ens_watch_aspect(book, tell_notice, AS("living"), ENS_WITH(Health), .phase = "late");
    ens_watch(book, Map, tell_ranges, .phase = "late");
    ens_world *world = begin(game);
    for (const char *letter = "abcde"; *letter; letter++) unit(world, *letter);
    ens_add(world, lettered(world, 'a'), Map);
    settle(game);
    assert_ok(ens_emit(world, Go));
    assert_story(game, "");
    pick_after_detour(game, 0);
    assert_story(game, "pick0 hp:a10>4 hp:c10>7 hp:d-7 hp:e10>1 hp:f+2 living-d living+f tile5 tile500");
}

static void kill_and_ask(ens_call *call) {
    ens_entity victim = lettered(call->world, 'v');
    ens_set(call->world, victim, Health, hp, 3);
    ens_destroy(call->world, victim);
    ens_emit(call->world, Damage, .source = victim);
    ask_world(call);
}

static void tell_of_the_dead(ens_call *call) {
    ens_world *world = call->world;
    ens_entity dead = ens_event(call, Damage)->source;
    assert_false(ens_alive(world, dead));
    assert_int_not_equal((uint32_t)ens_spawn(world).id, (uint32_t)dead.id);
    say(world, "%s:%d:%d:%c", ens_text_chars(world, ens_get(world, dead, Name)->text), hp(world, dead),
        ens_get(world, dead, Map)->tiles[9], letter_of(world, ens_parent(world, dead)));
}

static void the_destroyed_stay_readable_and_their_attached_watchers_still_hear(void **state) {
    ASKING(state);
    ens_define(book, Name, Map);
    ens_define_phase(book, "late");
    ens_reduce(book, Go, kill_and_ask);
    ens_reduce(book, Damage, tell_of_the_dead);
    ens_watch(book, Health, tell_hp, AS("all"), .on = ENS_REMOVED, .phase = "late");
    ens_watch(book, Health, tell_hp, AS("mourned"), .on = ENS_REMOVED, .phase = "late", .bundle = "bond");
    ens_world *world = begin(game);
    ens_entity parent = unit(world, 'p'), victim = unit(world, 'v');
    ens_set_parent(world, victim, parent, ENS_NONE);
    ens_add(world, victim, Name, .text = ens_make_text(world, "Vic"));
    ens_add(world, victim, Map, .tiles[9] = 9);
    ens_attach(world, victim, "bond", parent);
    assert_ok(ens_emit(world, Go));
    ens_spawn(world, (Label, .letter = 'n'));
    assert_ok(ens_flush(world));
    world = pick_after_detour(game, 0);
    assert_story(game, "pick0 Vic:3:9:p all:v-3 mourned:v-3");
    assert_null(ens_find_last(world, victim, Health));
    assert_int_equal((uint32_t)ens_spawn(world).id, (uint32_t)victim.id);
}

static void end_at_once(ens_call *call) {
    if (points(call->world)) ens_end(call);
}

static void an_ending_in_a_phase_waits_for_the_answer(void **state) {
    ASKING(state);
    ens_define_phase(book, "late");
    ens_reduce(book, Go, score);
    ens_reduce(book, Go, ask_world);
    ens_ending(book, Note, end_at_once, .phase = "late");
    assert_ok(ens_emit(begin(game), Go));
    assert_false(ens_ended(game->world));
    assert_true(ens_ended(pick_after_detour(game, 0)));
}

static void cancelling_puts_everything_back_as_before_the_input(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    assert_int_equal(course.contents[CANCEL + 1], course.contents[FIRST_RAID]);
    assert_int_equal(course.hashes[CANCEL + 1], course.hashes[FIRST_RAID]);
    play_steps(begin(game), 0, CANCEL);
    finish_on_course(take_detour(game), &course, CANCEL);
}

static void cancelling_takes_back_a_tick_or_a_systems_run_and_runs_no_rule(void **state) {
    ASKING(state);
    ens_reduce(book, Note, tell_note);
    ens_system(book, die, ENS_WITH(Health), .period = 5);
    ens_system(book, ask_world, .period = 5);
    ens_watch(book, Health, tell_hp, AS("hp"), .on = ENS_ADDED | ENS_REMOVED);
    ens_world *world = begin(game);
    unit(world, 'a');
    ens_schedule(world, (Note, .number = 1), .after = 5);
    assert_advance(world, 4, 4, ENS_OK);
    uint64_t before = ens_hash(world);
    for (int by_run = 0; by_run < 3; by_run++) {
        game->story[0] = 0;
        assert_status(by_run % 2 ? ens_run(world, "ask_world") : ens_advance(world, 9).status,
                      by_run % 2 ? ENS_OK : ENS_WAITING);
        world = take_detour(game);
        assert_ok(ens_cancel_choice(world, ens_choice_of(world, ENS_WORLD)));
        assert_true(ens_last_action(world).count == 1 && ens_last_action(world).beats->kind == ENS_BEAT_CANCEL);
        assert_ok(ens_flush(world));
        assert_story(game, by_run % 2 ? "" : "1 hp:a-10");
        assert_int_equal(ens_hash(world), before);
    }
}

static void a_choice_cannot_be_cancelled_after_a_write_or_if_it_came_of_a_flush(void **state) {
    ASKING(state);
    ens_reduce(book, Go, ask_world);
    ens_watch(book, Health, ask_entity, .on = ENS_ADDED);
    ens_world *world = begin(game);
    ens_emit(world, Go);
    ens_set(world, ENS_WORLD, Score, points, 1);
    assert_status(ens_cancel_choice(world, ens_choice_of(world, ENS_WORLD)), ENS_REFUSED);
    assert_false(ens_choice_of(take_detour(game), ENS_WORLD).cancellable);

    world = pick_after_detour(game, 0);
    ens_entity a = unit(world, 'a');
    assert_status(ens_emit(world, Note), ENS_WAITING);
    assert_status(ens_cancel_choice(world, ens_choice_of(world, a)), ENS_REFUSED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DETOUR_TESTS(the_queue_keeps_its_order_and_the_answer_goes_first),
        DETOUR_TESTS(an_event_that_waits_holds_its_texts),
        DETOUR_TESTS(a_tick_goes_on_from_the_timer_that_asked),
        DETOUR_TESTS(a_timer_that_ends_or_moves_meanwhile_does_not_fire_in_the_rest_of_the_tick),
        DETOUR_TESTS(a_tick_goes_on_from_each_system_that_asks),
        DETOUR_TESTS(a_watcher_can_ask_and_its_beat_ends_first),
        DETOUR_TESTS(watchers_in_a_phase_see_the_net_change_across_a_choice),
        DETOUR_TESTS(the_destroyed_stay_readable_and_their_attached_watchers_still_hear),
        DETOUR_TESTS(an_ending_in_a_phase_waits_for_the_answer),
        DETOUR_TESTS(cancelling_puts_everything_back_as_before_the_input),
        DETOUR_TESTS(cancelling_takes_back_a_tick_or_a_systems_run_and_runs_no_rule),
        DETOUR_TESTS(a_choice_cannot_be_cancelled_after_a_write_or_if_it_came_of_a_flush),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
