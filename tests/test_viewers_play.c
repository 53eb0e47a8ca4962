/* Playing with only a viewer's stage: its handles, attachments, choices and clones. */
#include "viewing.h"

/* Shuffles. */

enum { CARDS = 6 };

static void fill_deck(const Viewing *viewing) {
    for (int32_t rank = 0; rank < CARDS; rank++) deal(viewing->game.world, viewing->at.deck, rank);
    catch_up(viewing);
}

typedef struct Handles {
    ens_entity items[CARDS];
} Handles;

static Handles deck_as_seen(const Viewing *viewing) {
    Handles handles;
    catch_up(viewing);
    for (int32_t i = 0; i < CARDS; i++)
        handles.items[i] = ens_child_at(viewing->shown, seen(viewing, viewing->at.deck), i);
    return handles;
}

/* New handles go by place, so their order says nothing either. */
static void assert_renewed(const Viewing *viewing, Handles *handles) {
    Handles now = deck_as_seen(viewing);
    for (int i = 0; i < CARDS; i++) {
        assert_false(ens_alive(viewing->shown, handles->items[i]));
        assert_true(ens_alive(viewing->shown, now.items[i]));
        assert_true(i == 0 || (uint32_t)now.items[i - 1].id < (uint32_t)now.items[i].id);
    }
    *handles = now;
}

static void no_handle_lasts_through_a_shuffle_or_its_undo_redo_or_a_load(void **state) {
    VIEWING(state);
    ens_buffer save = {0};
    fill_deck(viewing);
    assert_ok(ens_save(world, &save));
    Handles handles = deck_as_seen(viewing);
    for (int round = 0; round < 20; round++) {
        ens_shuffle(world, NULL, viewing->at.deck);
        assert_renewed(viewing, &handles);
        assert_ok(ens_undo(world));
        assert_renewed(viewing, &handles);
        assert_ok(ens_redo(world));
        assert_renewed(viewing, &handles);
    }
    assert_ok(ens_load(world, save.bytes, save.size, NULL));
    ens_free_buffer(&save);
    assert_renewed(viewing, &handles);
}

static void handles_last_through_an_open_shuffle_a_move_and_an_aborted_shuffle(void **state) {
    VIEWING(state);
    ens_entity open = deal(world, viewing->at.hand, 1), closed = deal(world, viewing->at.deck, 2);
    deal(world, viewing->at.hand, 3);
    catch_up(viewing);
    ens_entity open_handle = seen(viewing, open), closed_handle = seen(viewing, closed);
    ens_shuffle(world, NULL, viewing->at.hand);
    assert_ok(ens_begin(world));
    ens_shuffle(world, NULL, viewing->at.deck);
    assert_ok(ens_abort(world));
    ens_set_parent(world, closed, viewing->at.bobs_hand, ENS_NONE);
    catch_up(viewing);
    assert_ok(ens_undo(world));
    assert_same(seen(viewing, open), open_handle);
    assert_same(seen(viewing, closed), closed_handle);
}

static void a_field_loses_a_shuffled_card_until_that_is_fully_seen(void **state) {
    VIEWING(state);
    fill_deck(viewing);
    ens_entity card = ens_child_at(world, viewing->at.deck, 0);
    ens_add(world, viewing->at.alice, Aim, .target = card);
    catch_up(viewing);
    const Aim *aim = ens_get(viewing->shown, seen(viewing, viewing->at.alice), Aim);
    assert_same(aim->target, seen(viewing, card));
    ens_shuffle(world, NULL, viewing->at.deck);
    catch_up(viewing);
    assert_same(aim->target, ENS_NONE);
    ens_set_parent(world, card, viewing->at.hand, ENS_NONE);
    catch_up(viewing);
    assert_true(ens_alive(viewing->shown, aim->target));
}

static void shuffle_deck(ens_call *call) { ens_shuffle(call->world, NULL, ens_parent(call->world, call->entity)); }

static void the_event_that_shuffles_a_card_does_not_name_it(void **state) {
    ens_reduce(book_of(state), Strike, shuffle_deck, .role = "target");
    VIEWING(state);
    fill_deck(viewing);
    assert_ok(ens_emit(world, Strike, .target = ens_child_at(world, viewing->at.deck, 0)));
    assert_same(ens_beat_event(&only_cue(viewing)->beat, Strike)->target, ENS_NONE);
}

static void a_field_finds_again_what_an_undo_brings_back(void **state) {
    VIEWING(state);
    ens_entity card = deal(world, viewing->at.board, 1);
    ens_add(world, viewing->at.alice, Aim, .target = card);
    ens_moment before = ens_mark(world);
    ens_destroy(world, card);
    catch_up(viewing);
    deal(world, viewing->at.board, 2);
    ens_set(world, viewing->at.alice, Player, plan, 5);
    catch_up(viewing);
    assert_ok(ens_rewind(world, before));
    catch_up(viewing);
    assert_true(ens_alive(viewing->shown, ens_get(viewing->shown, seen(viewing, viewing->at.alice), Aim)->target));
}

/* Attachments and evaluations. */

static int32_t evaluated_harm(const Viewing *viewing) {
    catch_up(viewing);
    Strike blow = {.target = seen(viewing, viewing->at.alice), .amount = 5};
    assert_ok(ens_evaluate(viewing->shown, Strike, &blow, NULL));
    return blow.amount;
}

static void an_attachment_counts_while_both_its_ends_are_fully_seen(void **state) {
    VIEWING(state);
    ens_entity trap = deal(world, viewing->at.bobs_hand, 1);
    ens_attach(world, viewing->at.alice, "ward", trap);
    assert_int_equal(evaluated_harm(viewing), 5);
    ens_attach(world, viewing->at.alice, "ward", deal(world, viewing->at.hand, 2));
    assert_int_equal(evaluated_harm(viewing), 4);
    ens_set_parent(world, trap, viewing->at.board, ENS_NONE);
    assert_int_equal(evaluated_harm(viewing), 3);
    ens_set_parent(world, trap, viewing->at.vault, ENS_NONE);
    assert_int_equal(evaluated_harm(viewing), 4);
}

/* Choices. */

/* Both players pick a card from the deck, and then Alice is struck. */
static void offer_picks(ens_call *call) {
    ens_world *world = call->world;
    const Parlour *at = &((Viewing *)ens_world_user(world))->at;
    const Pick options[] = {{ens_child_at(world, at->deck, 0), 10}, {at->vault, 20}};
    ens_ask(world, Pick, options, .count = 2, .player = at->alice, .cancellable = true);
    ens_ask(world, Pick, options, .count = 1, .player = at->bob);
    ens_emit(world, Strike, .target = at->alice, .amount = 1);
}

static void count_pick(ens_call *call) {
    ens_edit(call->world, ENS_WORLD, Round)->number += ens_event(call, Pick)->number;
}

static Viewing *start_picking(void **state) {
    ens_reduce(book_of(state), Victory, offer_picks);
    ens_reduce(book_of(state), Pick, count_pick);
    VIEWING(state);
    fill_deck(viewing);
    assert_ok(ens_emit(world, Victory));
    catch_up(viewing);
    return viewing;
}

static ens_choice own_choice(const Viewing *viewing) {
    return ens_choice_of(viewing->shown, seen(viewing, viewing->at.alice));
}

static void a_viewer_sees_its_own_choice_and_answers_by_translating(void **state) {
    Viewing *viewing = start_picking(state);
    ens_world *world = viewing->game.world;
    const ens_feed *feed = ens_stage_feed(viewing->stage);
    ens_choice choice = own_choice(viewing);
    assert_int_equal(ens_open_choices(viewing->shown, NULL, 0), 1);
    assert_true(choice.cancellable && !choice.rule);
    assert_same(ens_real_entity(feed, ens_option(viewing->shown, choice, Pick, 0)->card),
                ens_child_at(world, viewing->at.deck, 0));
    assert_same(ens_option(viewing->shown, choice, Pick, 1)->card, ENS_NONE);

    ens_choice sent = {.ticket = choice.ticket, .player = choice.player};
    assert_ok(ens_answer(world, ens_real_choice(feed, sent), 1));
    assert_int_equal(ens_real_choice(feed, sent).ticket, 0);
    catch_up(viewing);
    assert_int_equal(ens_get(viewing->shown, ENS_WORLD, Round)->number, 20);
}

static void what_a_viewer_makes_up_translates_to_none(void **state) {
    Viewing *viewing = start_picking(state);
    const ens_feed *feed = ens_stage_feed(viewing->stage);
    ens_choice own = own_choice(viewing), bobs = ens_choice_of(viewing->game.world, viewing->at.bob);
    ens_entity bob = seen(viewing, viewing->at.bob);
    const ens_choice forged[] = {bobs,
                                 {.ticket = bobs.ticket, .player = bob},
                                 {.ticket = own.ticket, .player = bob},
                                 {.ticket = own.ticket, .player = {UINT64_MAX}},
                                 {.ticket = own.ticket + 1, .player = own.player}};
    for (size_t i = 0; i < sizeof forged / sizeof *forged; i++)
        assert_int_equal(ens_real_choice(feed, forged[i]).ticket, 0);
    const uint64_t ids[] = {0, 1, ENS_WORLD.id + 5000, bob.id + ENS_WORLD.id, UINT64_MAX};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
        assert_same(ens_real_entity(feed, (ens_entity){ids[i]}), ENS_NONE);
        assert_same(ens_seen_entity(feed, (ens_entity){ids[i]}), ENS_NONE);
    }
    assert_same(ens_real_entity(feed, ENS_WORLD), ENS_WORLD);
}

static void an_option_does_not_follow_its_card_through_a_shuffle(void **state) {
    Viewing *viewing = start_picking(state);
    ens_shuffle(viewing->game.world, NULL, viewing->at.deck);
    catch_up(viewing);
    ens_set(viewing->game.world, ENS_WORLD, Round, number, 1);
    catch_up(viewing);
    assert_false(ens_alive(viewing->shown, ens_option(viewing->shown, own_choice(viewing), Pick, 0)->card));
}

static void pick_alone(ens_call *call) {
    ens_entity player = ens_event(call, Strike)->target;
    const Pick option = {.number = 7};
    ens_ask(call->world, Pick, &option, .count = 1, .player = player);
}

static void only_the_public_fields_of_another_players_answer_are_seen(void **state) {
    ens_reduce(book_of(state), Strike, pick_alone);
    VIEWING(state);
    ens_add(world, viewing->at.alice, Seer);
    const ens_entity players[] = {viewing->at.alice, viewing->at.bob};
    for (int i = 0; i < 2; i++) {
        assert_ok(ens_emit(world, Strike, .target = players[i]));
        catch_up(viewing);
        assert_ok(ens_answer(world, ens_choice_of(world, players[i]), 0));
        assert_same(only_cue(viewing)->beat.entity, seen(viewing, players[i]));
        assert_int_equal(ens_beat_event(&only_cue(viewing)->beat, Pick)->number, i == 0 ? 7 : 0);
    }
}

/* Held views. */

static const Strike *next_strike(const Viewing *viewing, uint64_t *after) {
    for (const ens_cue *cue; (cue = ens_next_cue(viewing->stage, *after));) {
        *after = cue->id;
        if (ens_beat_event(&cue->beat, Strike)) return cue->beat.payload;
    }
    return NULL;
}

static void a_release_gives_no_more_of_an_event_than_was_seen_when_it_happened(void **state) {
    VIEWING(state);
    ens_entity card = deal(world, viewing->at.vault, 1);
    ens_moment mark = ens_mark(world);
    ens_emit(world, Strike, .target = card, .amount = 1);
    catch_up(viewing);

    ens_hold_views(world);
    ens_rewind(world, mark);
    ens_emit(world, Strike, .target = card, .amount = 2);
    ens_set_parent(world, card, viewing->at.board, ENS_NONE);
    ens_emit(world, Strike, .target = card, .amount = 3);
    ens_release_views(world);
    uint64_t after = 0;
    assert_int_equal(next_strike(viewing, &after)->amount, 3);
    assert_null(next_strike(viewing, &after));
}

static void a_rollback_that_differs_in_a_hidden_field_alone_tells_nothing(void **state) {
    VIEWING(state);
    ens_moment mark = ens_mark(world);
    ens_emit(world, Strike, .target = viewing->at.bob, .amount = 1, .cry = ens_make_text(world, "left"));
    catch_up(viewing);
    ens_hold_views(world);
    ens_rewind(world, mark);
    ens_emit(world, Strike, .target = viewing->at.bob, .amount = 1, .cry = ens_make_text(world, "right"));
    ens_release_views(world);
    assert_int_equal(waiting(viewing), 0);
}

static void a_retraction_keeps_another_players_answer_secret(void **state) {
    ens_reduce(book_of(state), Strike, pick_alone);
    VIEWING(state);
    ens_add(world, viewing->at.alice, Seer);
    ens_emit(world, Strike, .target = viewing->at.bob);
    ens_moment mark = ens_mark(world);
    ens_answer(world, ens_choice_of(world, viewing->at.bob), 0);
    catch_up(viewing);
    ens_hold_views(world);
    ens_rewind(world, mark);
    ens_release_views(world);
    assert_int_equal(only_cue(viewing)->beat.kind, ENS_BEAT_RETRACTION);
    assert_int_equal(ens_beat_event(&only_cue(viewing)->beat, Pick)->number, 0);
}

static void destroy_the_world(const ens_view *view) { ens_destroy_world(view->user); }

static void a_stage_that_overflows_in_another_hub_cannot_destroy_its_world(void **state) {
    VIEWING(state);
    ens_hub *hub = ens_create_hub(NULL);
    ens_stage *stage =
        ens_create_stage(world, &(ens_stage_desc){.viewer = viewing->at.bob, .hub = hub, .max_bytes = 1});
    ens_destroy_hub(hub);
    ens_listen_all(ens_stage_world(stage), destroy_the_world, .user = world);
    for (int i = 0; i < 2; i++) ens_emit(world, Strike, .target = viewing->at.bob, .amount = 1);
    assert_error(&viewing->game, ENS_ERROR_MISPLACED, "ens_destroy_world");

    ens_destroy_hub(ens_hub_of(world));
    assert_error(&viewing->game, ENS_ERROR_MISPLACED, "ens_destroy_hub");
    ens_begin(world);
    ens_destroy_stage(stage);
    assert_ok(ens_commit(world));
}

/* Clones. */

static void a_clone_can_answer_but_knows_nothing_of_what_waits(void **state) {
    Viewing *viewing = start_picking(state);
    ens_world *clone = ens_clone_stage(viewing->stage, NULL);
    ens_entity alice = seen(viewing, viewing->at.alice);
    assert_ok(ens_answer(clone, ens_choice_of(clone, alice), 0));
    assert_false(ens_waiting(clone));
    assert_int_equal(ens_get(clone, ENS_WORLD, Round)->number, 10);
    assert_int_equal(ens_get(clone, alice, Player)->life, 20);

    assert_ok(ens_clone_stage_into(clone, viewing->stage));
    assert_ok(ens_cancel_choice(clone, ens_choice_of(clone, alice)));
    assert_false(ens_waiting(clone));
    ens_destroy_world(clone);
    catch_up(viewing);
}

static void a_clone_is_playable_and_has_none_of_the_real_dice(void **state) {
    VIEWING(state);
    ens_attach(world, viewing->at.alice, "ward", deal(world, viewing->at.hand, 1));
    catch_up(viewing);
    ens_world *clone = ens_clone_stage(viewing->stage, NULL);
    uint64_t hash = ens_hash(clone);
    ens_reseed(world, 99);
    ens_roll(world, NULL, 6);
    catch_up(viewing);
    assert_ok(ens_clone_stage_into(clone, viewing->stage));
    assert_int_equal(ens_hash(clone), hash);

    ens_entity alice = seen(viewing, viewing->at.alice);
    assert_ok(ens_emit(clone, Strike, .target = alice, .amount = 5));
    assert_int_equal(ens_get(clone, alice, Player)->life, 16);
    assert_ok(ens_emit(clone, Strike, .target = seen(viewing, viewing->at.bob), .amount = 20));
    assert_true(ens_ended(clone));
    assert_false(ens_ended(viewing->shown));
    ens_destroy_world(clone);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        VIEWING_TEST(no_handle_lasts_through_a_shuffle_or_its_undo_redo_or_a_load),
        VIEWING_TEST(handles_last_through_an_open_shuffle_a_move_and_an_aborted_shuffle),
        VIEWING_TEST(a_field_loses_a_shuffled_card_until_that_is_fully_seen),
        VIEWING_TEST(the_event_that_shuffles_a_card_does_not_name_it),
        VIEWING_TEST(a_field_finds_again_what_an_undo_brings_back),
        VIEWING_TEST(an_attachment_counts_while_both_its_ends_are_fully_seen),
        VIEWING_TEST(a_viewer_sees_its_own_choice_and_answers_by_translating),
        VIEWING_TEST(what_a_viewer_makes_up_translates_to_none),
        VIEWING_TEST(an_option_does_not_follow_its_card_through_a_shuffle),
        VIEWING_TEST(only_the_public_fields_of_another_players_answer_are_seen),
        VIEWING_TEST(a_release_gives_no_more_of_an_event_than_was_seen_when_it_happened),
        VIEWING_TEST(a_rollback_that_differs_in_a_hidden_field_alone_tells_nothing),
        VIEWING_TEST(a_retraction_keeps_another_players_answer_secret),
        VIEWING_TEST(a_stage_that_overflows_in_another_hub_cannot_destroy_its_world),
        VIEWING_TEST(a_clone_can_answer_but_knows_nothing_of_what_waits),
        VIEWING_TEST(a_clone_is_playable_and_has_none_of_the_real_dice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
