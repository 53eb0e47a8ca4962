/* Feeds as bytes, and the remote stages that take them. */
#include "link.h"
#include "tally.h"

static void a_remote_stage_is_empty_until_its_first_piece_which_it_shows(void **state) {
    Link *link = *state;
    assert_null(ens_stage_feed(link->stage));
    assert_ok(ens_receive(link->stage, NULL, 0));
    assert_int_equal(ens_count(ens_select(ens_stage_world(link->stage))), 0);
    pass_on(&link->bytes, link->stage);
    assert_int_equal(ens_read_stage(link->stage).waiting, 0);
    assert_in_step(link);
}

static void a_feed_flushes_and_replaces_the_buffers_contents(void **state) {
    LINK(state);
    play(link);
    deal(world, link->at.board, 5);
    open_feed(link, link->at.alice);
    assert_int_equal(end_of_frame(&link->bytes, PREAMBLE), link->bytes.size);
    catch_up(link);
}

static void later_pieces_wait_to_be_shown_and_may_come_together(void **state) {
    Link *link = *state;
    play(link);
    pass_on(&link->bytes, link->stage);
    assert_int_equal(ens_read_stage(link->stage).waiting, 4);
    assert_false(ens_waiting(ens_stage_world(link->stage)));
    assert_in_step(link);
    assert_true(ens_waiting(ens_stage_world(link->stage)));
}

static void an_all_seeing_feed_has_everything_and_translates_nothing(void **state) {
    LINK(state);
    ens_buffer save = {0};
    open_feed(link, ENS_ALL_SEEING);
    ens_schedule(world, (Pick), .after = 2);
    assert_ok(ens_save(world, &save));
    play(link);
    catch_up(link);
    assert_same(ens_seen_entity(link->feed, link->at.vault), link->at.vault);
    assert_same(ens_real_entity(link->feed, link->at.vault), link->at.vault);
    ens_choice choice = ens_choice_of(ens_stage_world(link->stage), link->at.alice);
    assert_int_equal(ens_real_choice(link->feed, choice).ticket, choice.ticket);
    assert_ok(ens_answer(world, choice, 1));
    catch_up(link);
    assert_ok(ens_load(world, save.bytes, save.size, NULL));
    ens_free_buffer(&save);
    ens_advance(world, 5);
    catch_up(link);
}

static void a_receiver_needs_only_the_types(void **state) {
    LINK(state);
    ens_rulebook *book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {note_error, link->game}});
    ens_define(book, Victory, Round);
    ens_define(book, Pick, Strike, Seer, Cursed, Tapped, Notes, Aim, Card, Veil, Zone, Player);
    ens_destroy_stage(link->stage);
    link->stage = ens_create_remote_stage(book, NULL);
    ens_destroy_rulebook(book);
    assert_non_null(link->stage);
    deal(world, link->at.hand, 9);
    assert_ok(ens_emit(world, Strike, .target = link->at.alice, .amount = 7));
    catch_up(link);
    assert_int_equal(ens_get(ens_stage_world(link->stage), ens_seen_entity(link->feed, link->at.alice), Player)->life,
                     13);
}

static void count_loss(const char *message, void *user) { *(int *)user += strstr(message, "Card") != NULL; }

static void a_type_that_the_receiver_lacks_is_a_loss(void **state) {
    Link *link = *state;
    int losses = 0;
    ens_rulebook *book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {note_error, link->game}});
    ens_define(book, Player, Zone, Round);
    ens_destroy_stage(link->stage);
    link->stage = ens_create_remote_stage(book, NULL);
    ens_stage *lenient =
        ens_create_remote_stage(book, &(ens_stage_desc){.receiving = {.on_loss = count_loss, .user = &losses}});
    ens_destroy_rulebook(book);
    assert_refused(link, link->bytes.bytes, link->bytes.size, ENS_ERROR_LOSS, "Card");
    pass_on(&link->bytes, lenient);
    assert_int_equal(losses, 1);
    assert_int_equal(ens_count(ens_select(ens_stage_world(lenient), ENS_WITH(Player))), 2);
    ens_destroy_stage(lenient);
}

static void a_remote_stage_evaluates_with_its_own_guards_and_hooks(void **state) {
    Link *link = *state;
    play(link);
    catch_up(link);
    Strike blow = {.target = ens_seen_entity(link->feed, link->at.alice), .amount = 5};
    assert_ok(ens_evaluate(ens_stage_world(link->stage), Strike, &blow, NULL));
    assert_int_equal(blow.amount, 4);
}

static void a_feed_outlives_its_world_and_sends_nothing_once_destroyed(void **state) {
    LINK(state);
    ens_buffer other = {0};
    ens_destroy_feed(ens_create_feed(world, link->at.bob, &other));
    size_t size = other.size;
    play(link);
    assert_int_equal(other.size, size);
    ens_free_buffer(&other);
    ens_destroy_feed(NULL);

    ens_destroy_world(world);
    link->game->world = NULL;
    pass_on(&link->bytes, link->stage);
    assert_same(ens_seen_entity(link->feed, link->at.alice), ENS_NONE);
    assert_same(ens_real_entity(link->feed, link->at.alice), ENS_NONE);
    assert_int_equal(ens_real_choice(link->feed, (ens_choice){.ticket = 1}).ticket, 0);
}

static void misuse_is_named(void **state) {
    LINK(state);
    Game *game = link->game;
    ens_buffer unused = {0};
    assert_null(ens_create_feed(world, link->at.alice, NULL));
    assert_error(game, ENS_ERROR_INVALID, "the buffer is NULL");
    assert_null(ens_create_remote_stage(game->book, &(ens_stage_desc){.viewer = link->at.alice}));
    assert_error(game, ENS_ERROR_INVALID, "a remote stage has no `viewer`");
    assert_status(ens_receive(link->stage, NULL, 1), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "NULL");

    assert_null(ens_create_stage(world, NULL));
    assert_error(game, ENS_ERROR_INVALID, "the viewer is none");
    ens_stage *local = ens_create_stage(world, &(ens_stage_desc){.viewer = link->at.alice});
    assert_same(ens_read_stage(local).viewer, ens_seen_entity(ens_stage_feed(local), link->at.alice));
    assert_status(ens_receive(local, link->bytes.bytes, link->bytes.size), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "needs a remote stage");
    ens_destroy_stage(local);

    assert_ok(ens_begin(world));
    assert_null(ens_create_feed(world, ENS_ALL_SEEING, &unused));
    assert_error(game, ENS_ERROR_MISPLACED, "ens_create_feed cannot be called inside a transaction");
    ens_abort(world);
    catch_up(link);
}

/* Running out of memory. */

static void fail_request(Tally *tally, size_t number) {
    tally->fail_from = tally->fail_to = tally->requests + number;
    tally->failures = 0;
}

/* Returns whether a request failed, which must have been logged. */
static bool stop_failing(Game *game, Tally *tally) {
    tally->fail_from = tally->fail_to = 0;
    if (game->errors) assert_status(game->error.status, ENS_ERROR_MEMORY);
    if (!tally->failures) assert_int_equal(game->errors, 0);
    game->errors = 0;
    return tally->failures != 0;
}

static void receive_despite_failure(Link *link, size_t start, size_t end) {
    ens_stage_info before = ens_read_stage(link->stage);
    uint32_t count = ens_count(ens_select(ens_stage_world(link->stage)));
    ens_status status = ens_receive(link->stage, link->bytes.bytes + start, end - start);
    if (!status) return;
    assert_status(status, ENS_ERROR_MEMORY);
    assert_error(link->game, ENS_ERROR_MEMORY, "");
    assert_int_equal(ens_read_stage(link->stage).waiting, before.waiting);
    assert_int_equal(ens_count(ens_select(ens_stage_world(link->stage))), count);
    assert_ok(ens_receive(link->stage, link->bytes.bytes + start, end - start));
}

static void a_receiver_that_runs_out_of_memory_can_take_the_piece_again(void **state) {
    static Tally tally;
    Link *link = *state;
    size_t first = link->bytes.size, number = 0;
    play(link);
    ens_destroy_stage(link->stage);
    for (bool failed = true; failed;) {
        fail_request(&tally, ++number);
        link->stage =
            ens_create_remote_stage(link->game->book, &(ens_stage_desc){.allocator = tally_allocator(&tally)});
        if (link->stage) {
            receive_despite_failure(link, 0, first);
            receive_despite_failure(link, first, link->bytes.size);
        }
        failed = stop_failing(link->game, &tally);
        if (link->stage) assert_in_step(link);
        ens_destroy_stage(link->stage);
        link->stage = NULL;
        assert_int_equal(tally.blocks, 0);
    }
    assert_true(number > 50);
}

static void assert_sender_recovers(Link *link, bool has_viewer) {
    static Tally tally;
    size_t number = 0;
    for (bool failed = true; failed;) {
        hang_up(link);
        ens_destroy_world(link->game->world);
        link->game->world = NULL;
        assert_int_equal(tally.blocks, 0);
        start_game(link, (ens_world_desc){.allocator = tally_allocator(&tally)});
        link->viewer = has_viewer ? link->at.alice : ENS_ALL_SEEING;
        fail_request(&tally, ++number);
        link->feed = ens_create_feed(link->game->world, link->viewer, &link->bytes);
        if (link->feed) play(link);
        failed = stop_failing(link->game, &tally);
        if (!link->feed) continue;
        ens_edit(link->game->world, ENS_WORLD, Round)->number++;
        assert_ok(ens_flush(link->game->world));
        open_stage(link, NULL);
        catch_up(link);
    }
    assert_true(number > 50);
}

static void a_feed_that_runs_out_of_memory_catches_up(void **state) { assert_sender_recovers(*state, false); }
static void a_viewers_feed_that_runs_out_of_memory_catches_up(void **state) { assert_sender_recovers(*state, true); }

int main(void) {
    const struct CMUnitTest tests[] = {
        LINK_TEST(a_remote_stage_is_empty_until_its_first_piece_which_it_shows),
        LINK_TEST(a_feed_flushes_and_replaces_the_buffers_contents),
        LINK_TEST(later_pieces_wait_to_be_shown_and_may_come_together),
        LINK_TEST(an_all_seeing_feed_has_everything_and_translates_nothing),
        LINK_TEST(a_receiver_needs_only_the_types),
        LINK_TEST(a_type_that_the_receiver_lacks_is_a_loss),
        LINK_TEST(a_remote_stage_evaluates_with_its_own_guards_and_hooks),
        LINK_TEST(a_feed_outlives_its_world_and_sends_nothing_once_destroyed),
        LINK_TEST(misuse_is_named),
        LINK_TEST(a_receiver_that_runs_out_of_memory_can_take_the_piece_again),
        LINK_TEST(a_feed_that_runs_out_of_memory_catches_up),
        LINK_TEST(a_viewers_feed_that_runs_out_of_memory_catches_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
