/* Listeners: who hears what, in which order, and what they never hear. */
#include "tavern.h"

/* Says the listener's name, and something of the beat. */
static void hear(const ens_view *view) {
    const char *name = view->user ? view->user : "";
    const ens_beat *beat = view->beat;
    const Punch *punch = ens_heard(view, Punch);
    const Pay *pay = ens_heard(view, Pay);
    if (punch || pay) {
        say(view->world, "%s%s%d", name, punch ? "punch" : "pay", punch ? punch->amount : pay->gold);
    } else if (beat->payload) {
        say(view->world, "%s%s", name, beat->event.name);
    } else {
        say(view->world, "%s%s", name,
            beat->kind == ENS_BEAT_REWIND    ? "rewind"
            : beat->kind == ENS_BEAT_LOAD    ? "load"
            : beat->kind == ENS_BEAT_REVOKED ? "revoked"
            : beat->kind == ENS_BEAT_CANCEL  ? "cancel"
                                             : "?");
    }
}

static void fine(ens_call *call) {
    ens_emit(call->world, Pay, .gold = 1);
    ens_emit(call->world, Pay, .gold = 2);
}

static ens_world *open_with_fines(Game *game) {
    define_tavern(game->book);
    ens_after_hook(game->book, Punch, fine);
    return start_with(game, (ens_world_desc){.history_actions = 100});
}

static void each_event_goes_to_its_listeners_as_made_however_they_chose_it(void **state) {
    Game *game = *state;
    ens_world *world = open_with_fines(game);
    ens_entity ann = ens_spawn(world, (Health), (Shielded));
    ens_token first = ens_listen(world, Toast, hear);
    ens_listen(world, Pay, hear, .user = "a:");
    ens_listen(world, Punch, hear, .user = "b:", .entity = ann);
    ens_listen_all(world, hear, .user = "c:");
    ens_dispose(world, first);
    ens_listen(world, Punch, hear, .user = "d:");
    ens_emit(world, Punch, .target = ann, .amount = 6);
    assert_story(game, "b:punch3 c:punch3 d:punch3 a:pay1 c:pay1 a:pay2 c:pay2");
}

static void look_round(const ens_view *view) {
    assert_true(view->hub == ens_hub_of(view->world) && !view->change && !view->cell.id);
    assert_same(view->token, *(ens_token *)view->user);
    say(view->world, "%s:%d:%d", view->beat->rule ? view->beat->rule : "host", view->beat->cause,
        ens_get(view->world, ENS_WORLD, Till)->gold);
}

static void a_listener_runs_once_the_whole_action_has_committed_and_sees_causes(void **state) {
    Game *game = *state;
    ens_world *world = open_with_fines(game);
    ens_token token = ens_listen_all(world, look_round, .user = &token);
    ens_emit(world, Punch);
    assert_story(game, "host:-1:3 fine:0:3 fine:0:3");
}

static void an_entity_is_heard_once_in_any_field_array_or_list(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_entity ann = ens_spawn(world), bob = ens_spawn(world), guests[] = {bob, ann, ann};
    ens_listen_all(world, hear, .entity = ann);
    ens_emit(world, Punch, .source = ann, .target = bob, .amount = 1);
    ens_emit(world, Punch, .source = bob, .target = bob, .amount = 2);
    ens_emit(world, Punch, .source = ann, .target = ann, .amount = 3);
    assert_story(game, "punch1 punch3");
    ens_emit(world, Toast, .hosts[1] = ann);
    assert_story(game, "Toast");
    ens_emit(world, Toast, .guests = ens_make_list(world, ens_entity, guests, 1));
    ens_emit(world, Toast, .guests = ens_make_list(world, ens_entity, guests, 3));
    assert_story(game, "Toast");
}

static void a_beats_own_entity_counts_but_not_for_a_role(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_entity ann = ens_spawn(world);
    ens_listen_all(world, hear, .entity = ann);
    ens_listen(world, Punch, hear, .user = "target:", .entity = ann, .role = "target");
    ens_schedule(world, (Punch, .amount = 1), .owner = ann, .after = 1);
    ens_schedule(world, (Punch, .amount = 2), .after = 1);
    ens_advance(world, 1);
    assert_story(game, "punch1");
}

static void a_role_or_audience_narrows_it_to_one_field(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_entity ann = ens_spawn(world), bob = ens_spawn(world);
    char role[] = "target";
    ens_listen(world, Punch, hear, .user = "hit:", .entity = ann, .role = role);
    ens_listen_all(world, hear, .user = "guest:", .entity = ann, .role = "guests");
    ens_listen_all(world, hear, .user = "ann:", .audience = ann);
    ens_listen(world, Whisper, hear, .user = "bob:", .audience = bob);
    role[0] = 0;
    ens_emit(world, Punch, .source = ann, .target = bob, .amount = 1);
    ens_emit(world, Punch, .source = bob, .target = ann, .amount = 2);
    ens_emit(world, Toast, .hosts[0] = ann);
    ens_emit(world, Toast, .guests = ens_make_list(world, ens_entity, &ann, 1));
    ens_emit(world, Whisper, .audience = bob);
    ens_emit(world, Whisper, .audience = ann);
    ens_emit(world, Whisper);
    assert_story(game, "hit:punch2 guest:Toast bob:Whisper ann:Whisper");
}

static void the_next_entity_in_a_slot_is_not_taken_for_the_last(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_entity ann = ens_spawn(world);
    ens_listen(world, Punch, hear, .entity = ann);
    ens_destroy(world, ann);
    ens_flush(world);
    ens_emit(world, Punch, .target = ens_spawn(world), .amount = 1);
    ens_emit(world, Punch, .target = ann, .amount = 2);
    assert_story(game, "punch2");
}

static void a_channel_serves_to_listen_and_for_what_takes_a_hub(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_channel *channel = ens_channel_of(world);
    ens_scope scope = ens_create_scope(channel, ENS_NO_SCOPE);
    ens_token token = ens_listen(channel, Pay, hear, .scope = scope);
    ens_listen_all(channel, hear, .user = "all:");
    ens_emit(world, Pay, .gold = 1);
    assert_true(ens_is_live(channel, token) && ens_is_live((const ens_world *)world, token));
    ens_dispose(channel, scope);
    ens_emit(world, Pay, .gold = 2);
    assert_story(game, "pay1 all:pay1 all:pay2");
}

static void hand_over(const ens_view *view) {
    hear(view);
    ens_dispose(view->hub, view->token);
    ens_listen_all(view->world, hear, .user = "new:");
}

static void one_made_during_delivery_starts_with_the_next_event_of_the_same_action(void **state) {
    Game *game = *state;
    ens_world *world = open_with_fines(game);
    ens_listen_all(world, hand_over, .user = "old:");
    ens_emit(world, Punch);
    assert_story(game, "old:punch0 new:pay1 new:pay2");
}

static void mourn(const ens_view *view) {
    ens_entity target = view->entity;
    assert_false(ens_alive(view->world, target));
    say(view->world, "%s:%d", ens_text_chars(view->world, ens_get(view->world, target, Name)->text),
        ens_get(view->world, target, Health)->hp);
}

static void what_the_action_destroyed_can_still_be_read(void **state) {
    Game *game = *state;
    define_tavern(game->book);
    ens_world *world = start(game);
    ens_entity ann = ens_spawn(world, (Health), (Name, .text = ens_make_text(world, "Ann")));
    ens_listen(world, Punch, mourn, .entity = ann);
    ens_emit(world, Punch, .target = ann, .amount = 12);
    assert_story(game, "Ann:-2");
    assert_null(ens_find_last(world, ann, Health));
}

static void waive(ens_call *call) {
    if (ens_event(call, Pay)->gold == 1) ens_cancel(call);
}

static void hit_back(ens_call *call) {
    if (!call->entity.id || !ens_event(call, Punch)->source.id) return;
    ens_emit(call->world, Punch, .source = call->entity, .amount = 9);
}

static void skipped_and_cancelled_events_are_not_heard(void **state) {
    Game *game = *state;
    define_tavern(game->book);
    ens_hook(game->book, Pay, waive);
    ens_after_hook(game->book, Punch, fine);
    ens_after_hook(game->book, Punch, hit_back, .role = "target");
    ens_world *world = start(game);
    ens_entity ann = ens_spawn(world), barred = ens_spawn(world, (Barred));
    ens_listen_all(world, hear);
    assert_status(ens_emit(world, Pay, .gold = 1), ENS_CANCELLED);
    assert_status(ens_emit(world, Punch, .source = barred), ENS_REFUSED);
    ens_emit(world, Punch, .source = ann, .target = barred);
    assert_story(game, "punch0 pay2");
}

static void bounce(ens_call *call) {
    if (ens_event(call, Pay)->gold == 2) ens_fail(call->world, "bounced");
}

static void nothing_is_heard_of_a_failed_action_even_inside_a_transaction(void **state) {
    Game *game = *state;
    define_tavern(game->book);
    ens_after_hook(game->book, Punch, fine);
    ens_after_hook(game->book, Pay, bounce);
    ens_world *world = start(game);
    ens_listen_all(world, hear);
    ens_emit(world, Punch);
    assert_error(game, ENS_ERROR_RULE, "bounced");
    ens_begin(world);
    ens_emit(world, Pay, .gold = 5);
    ens_emit(world, Punch);
    assert_error(game, ENS_ERROR_RULE, "bounced");
    ens_emit(world, Pay, .gold = 6);
    assert_story(game, "");
    assert_ok(ens_commit(world));
    assert_story(game, "pay5 pay6");
}

static void nor_of_previews_aborts_evaluations_and_clones_nor_twice_of_anything(void **state) {
    Game *game = *state;
    define_tavern(game->book);
    ens_world *world = start_with(game, (ens_world_desc){.sync_test = true});
    ens_listen_all(world, hear);
    ens_emit(world, Pay, .gold = 1);
    ens_begin_preview(world);
    ens_emit(world, Pay, .gold = 2);
    ens_end_preview(world);
    ens_begin(world);
    ens_emit(world, Pay, .gold = 3);
    ens_abort(world);
    ens_evaluate(world, Pay, &(Pay){4}, NULL);
    ens_world *clone = ens_clone(world, NULL);
    ens_emit(clone, Pay, .gold = 5);
    ens_destroy_world(clone);
    ens_flush(world);
    ens_advance(world, 3);
    assert_story(game, "pay1");
}

static void a_listener_to_all_hears_of_undo_redo_and_loads_but_no_event_again(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game), *clone = ens_clone(world, NULL);
    ens_listen(world, Pay, hear, .user = "typed:");
    ens_listen_all(world, hear);
    ens_moment mark = ens_mark(world);
    ens_emit(world, Pay, .gold = 1);
    assert_story(game, "typed:pay1 pay1");
    ens_undo(world);
    assert_status(ens_undo(world), ENS_REFUSED);
    ens_redo(world);
    ens_rewind(world, mark);
    assert_story(game, "rewind rewind rewind");

    ens_buffer save = {0};
    ens_save(world, &save);
    ens_load(world, save.bytes, save.size - 1, NULL);
    assert_error(game, ENS_ERROR_CORRUPT, "");
    assert_story(game, "");
    ens_load(world, save.bytes, save.size, NULL);
    assert_story(game, "load");
    ens_clone_into(world, clone);
    assert_story(game, "load");
    ens_free_buffer(&save);
    ens_destroy_world(clone);
}

static void keep_revoked(const ens_view *view) {
    if (view->beat->kind == ENS_BEAT_REVOKED) *(ens_entity *)view->user = view->beat->entity;
}

static void a_spawn_that_is_taken_back_revokes_its_handle(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_entity old = ens_spawn(world), revoked = ENS_NONE;
    ens_flush(world);
    ens_listen_all(world, hear, .user = "old:", .entity = old);
    ens_listen_all(world, keep_revoked, .user = &revoked);
    ens_entity ann = ens_spawn(world);
    ens_listen_all(world, hear, .user = "ann:", .entity = ann);
    ens_flush(world);
    ens_undo(world);
    assert_story(game, "old:rewind ann:rewind ann:revoked");
    assert_same(revoked, ann);

    ens_redo(world);
    ens_destroy(world, old);
    ens_flush(world);
    ens_undo(world);
    assert_story(game, "old:rewind ann:rewind old:rewind ann:rewind");
}

static void so_does_each_spawn_of_one_slot_that_a_rewind_passes(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    char *names[] = {"a:", "b:", "c:"};
    ens_moment mark = ens_mark(world);
    for (int i = 0; i < 3; i++) {
        ens_entity guest = ens_spawn(world);
        ens_listen_all(world, hear, .user = names[i], .entity = guest);
        ens_flush(world);
        ens_destroy(world, guest);
        ens_flush(world);
    }
    ens_rewind(world, mark);
    assert_story(game, "a:rewind b:rewind c:rewind a:revoked b:revoked c:revoked");
}

static void one_that_waits_for_an_entity_hears_of_a_load(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game), *clone = ens_clone(world, NULL);
    ens_entity ann = ens_spawn(world);
    ens_listen_all(world, hear, .entity = ann, .role = "target");
    ens_listen(world, Punch, hear, .user = "typed:", .entity = ann);
    ens_clone_into(world, clone);
    assert_story(game, "load");
    ens_destroy_world(clone);
}

static void haggle(ens_call *call) {
    const Pay offers[] = {{1}, {2}};
    ens_ask(call->world, Pay, offers, .count = 2, .cancellable = true);
    ens_emit(call->world, Whisper);
}

static void each_part_of_an_action_with_a_choice_is_heard_as_it_commits(void **state) {
    Game *game = *state;
    define_tavern(game->book);
    ens_reduce(game->book, Toast, haggle);
    ens_world *world = start(game);
    ens_listen_all(world, hear);
    ens_emit(world, Toast);
    assert_story(game, "Toast");
    ens_cancel_choice(world, ens_choice_of(world, ENS_NONE));
    assert_story(game, "cancel");
    ens_emit(world, Toast);
    ens_answer(world, ens_choice_of(world, ENS_NONE), 1);
    assert_story(game, "Toast pay2 Whisper");
}

static void blunder(const ens_view *view) { (void)ens_get(view->world, ENS_NONE, Health); }

static void one_listeners_error_stops_neither_the_others_nor_the_action(void **state) {
    Game *game = *state;
    ens_world *world = open_with_fines(game);
    ens_listen(world, Punch, blunder);
    ens_listen_all(world, hear);
    for (int round = 1; round <= 2; round++) {
        assert_ok(ens_emit(world, Punch));
        assert_error(game, ENS_ERROR_STALE, "Health");
        assert_story(game, "punch0 pay1 pay2");
        assert_int_equal(ens_get(world, ENS_WORLD, Till)->gold, 3 * round);
    }
}

static void settings_that_make_no_sense_are_refused(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_entity ann = ens_spawn(world);
    assert_int_equal(ens_listen(world, Health, hear).id, 0);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Health");
    assert_int_equal(ens_listen_all(world, hear, .role = "target").id, 0);
    assert_error(game, ENS_ERROR_INVALID, "needs an `entity`");
    assert_int_equal(ens_listen(world, Punch, hear, .entity = ann, .role = "victim").id, 0);
    assert_error(game, ENS_ERROR_UNKNOWN_FIELD, "victim");
    assert_int_equal(ens_listen(world, Punch, hear, .entity = ann, .role = "amount").id, 0);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Punch.amount");
    assert_int_equal(ens_listen(world, Punch, hear, .audience = ann).id, 0);
    assert_error(game, ENS_ERROR_UNKNOWN_FIELD, "audience");
    assert_int_equal(ens_listen(world, Whisper, hear, .audience = ann, .entity = ann).id, 0);
    assert_error(game, ENS_ERROR_INVALID, "takes the place");
    assert_int_equal(ens_listen(world, Pay, hear, .is_list = true).id, 0);
    assert_error(game, ENS_ERROR_INVALID, "does not apply");
    ens_view_desc desc = {hear, .type = ens_type_named(game->book, "Kick")};
    assert_int_equal(ens_listen_raw(ens_channel_of(world), &desc).id, 0);
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "Kick");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(each_event_goes_to_its_listeners_as_made_however_they_chose_it),
        GAME_TEST(a_listener_runs_once_the_whole_action_has_committed_and_sees_causes),
        GAME_TEST(an_entity_is_heard_once_in_any_field_array_or_list),
        GAME_TEST(a_beats_own_entity_counts_but_not_for_a_role),
        GAME_TEST(a_role_or_audience_narrows_it_to_one_field),
        GAME_TEST(the_next_entity_in_a_slot_is_not_taken_for_the_last),
        GAME_TEST(a_channel_serves_to_listen_and_for_what_takes_a_hub),
        GAME_TEST(one_made_during_delivery_starts_with_the_next_event_of_the_same_action),
        GAME_TEST(what_the_action_destroyed_can_still_be_read),
        GAME_TEST(skipped_and_cancelled_events_are_not_heard),
        GAME_TEST(nothing_is_heard_of_a_failed_action_even_inside_a_transaction),
        GAME_TEST(nor_of_previews_aborts_evaluations_and_clones_nor_twice_of_anything),
        GAME_TEST(a_listener_to_all_hears_of_undo_redo_and_loads_but_no_event_again),
        GAME_TEST(a_spawn_that_is_taken_back_revokes_its_handle),
        GAME_TEST(so_does_each_spawn_of_one_slot_that_a_rewind_passes),
        GAME_TEST(one_that_waits_for_an_entity_hears_of_a_load),
        GAME_TEST(each_part_of_an_action_with_a_choice_is_heard_as_it_commits),
        GAME_TEST(one_listeners_error_stops_neither_the_others_nor_the_action),
        GAME_TEST(settings_that_make_no_sense_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
