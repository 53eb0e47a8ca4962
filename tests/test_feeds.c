/* Feeds as bytes, and remote stages that are given good ones and bad. */
#include "masking.h"
#include "seals.h"
#include "tally.h"

/* A game, a feed of it, and a stage at the other end. */
typedef struct Link {
    Game *game;
    Parlour at;
    ens_entity viewer;
    ens_buffer bytes;
    ens_feed *feed;
    ens_stage *stage;
} Link;

static void offer_picks(ens_call *call) {
    const Pick options[] = {{call->entity, 1}, {call->entity, 2}};
    if (ens_event(call, Strike)->amount == 7) ens_ask(call->world, Pick, options, .count = 2, .player = call->entity);
}

static void start_game(Link *link, ens_world_desc desc) {
    desc.history_actions = 16;
    ens_world *world = start_with(link->game, desc);
    link->at = furnish_parlour(world);
    for (int32_t rank = 0; rank < 3; rank++) deal(world, link->at.deck, rank);
    assert_ok(ens_flush(world));
}

static void open_feed(Link *link, ens_entity viewer) {
    ens_destroy_feed(link->feed);
    link->viewer = viewer;
    link->feed = ens_create_feed(link->game->world, viewer, &link->bytes);
    assert_non_null(link->feed);
}

static void open_stage(Link *link, const ens_stage_desc *desc) {
    ens_destroy_stage(link->stage);
    link->stage = ens_create_remote_stage(link->game->book, desc);
    assert_non_null(link->stage);
}

static int open_link(void **state) {
    Link *link = calloc(1, sizeof *link);
    if (!link || set_up(state)) return free(link), -1;
    link->game = *state;
    *state = link;
    define_parlour(link->game->book);
    ens_define_sight(link->game->book, .of_entity = who_sees);
    ens_after_hook(link->game->book, Strike, offer_picks, .role = "target");
    start_game(link, (ens_world_desc){0});
    open_feed(link, link->at.alice);
    open_stage(link, NULL);
    return 0;
}

static void hang_up(Link *link) {
    ens_destroy_stage(link->stage);
    ens_destroy_feed(link->feed);
    ens_free_buffer(&link->bytes);
    link->stage = NULL;
    link->feed = NULL;
}

static int close_link(void **state) {
    Link *link = *state;
    hang_up(link);
    *state = link->game;
    free(link);
    return tear_down(state);
}

/* Declares a test's `link`, and its `world`. */
#define LINK(state)        \
    Link *link = *(state); \
    ens_world *world = link->game->world

#define LINK_TEST(test) cmocka_unit_test_setup_teardown(test, open_link, close_link)

/* Several actions, with texts, lists, a large component, an attachment, a shuffle and an undo. A choice is left open. */
static void play(const Link *link) {
    ens_world *world = link->game->world;
    const Parlour *at = &link->at;
    ens_entity card = ens_child_at(world, at->deck, 0);
    ens_begin(world);
    ens_set_parent(world, card, at->hand, ENS_NONE);
    ens_add(world, card, Notes, .page = 3);
    ens_add(world, card, Aim, .target = at->bob, .others = ens_make_list(world, ens_entity, &at->alice, 1));
    ens_attach(world, at->alice, "ward", card);
    ens_shuffle(world, NULL, at->deck);
    ens_commit(world);
    ens_emit(world, Strike, .target = at->bob, .amount = 2);
    ens_undo(world);
    ens_emit(world, Strike, .target = at->alice, .amount = 8, .cry = ens_make_text(world, "ha"));
}

/* Shows all that waits, and compares the stage with the world. */
static void assert_in_step(const Link *link) {
    show_all(link->stage);
    if (link->viewer.id) {
        assert_masked(&(Masking){link->game->world, ens_stage_world(link->stage), link->feed, link->viewer, true});
        return;
    }
    ens_world *clone = ens_clone_stage(link->stage, NULL);
    assert_non_null(clone);
    assert_int_equal(ens_hash(clone), ens_hash(link->game->world));
    ens_destroy_world(clone);
}

static void catch_up(Link *link) {
    pass_on(&link->bytes, link->stage);
    assert_in_step(link);
}

/* Of what it shows, and what waits. */
static uint64_t digest_of(ens_stage *stage) {
    ens_world *clone = ens_clone_stage(stage, NULL);
    assert_non_null(clone);
    ens_stage_info info = ens_read_stage(stage);
    uint64_t digest = ens_hash(clone) + ((uint64_t)info.waiting << 32) + info.bytes;
    ens_destroy_world(clone);
    return digest;
}

/* It reads from a copy of exactly that size, so that the sanitizer sees any read past its end. */
static void assert_refused(const Link *link, const unsigned char *bytes, size_t size, ens_status status,
                           const char *text) {
    unsigned char *copy = malloc(size);
    assert_non_null(copy);
    ens_status result = ens_receive(link->stage, memcpy(copy, bytes, size), size);
    free(copy);
    assert_status(result, status);
    assert_status(ens_last_error(ens_stage_world(link->stage))->status, status);
    assert_error(link->game, status, text);
}

static size_t end_of_frame(const ens_buffer *bytes, size_t frame) {
    return frame + frame_size((size_t)get_little(bytes->bytes + frame, 4));
}

/* Good feeds. */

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

static void a_feed_with_no_viewer_has_everything_and_translates_nothing(void **state) {
    LINK(state);
    ens_buffer save = {0};
    open_feed(link, ENS_NONE);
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
    assert_int_equal(ens_get(ens_stage_world(link->stage), ens_seen_entity(link->feed, link->at.alice), Player)->life, 13);
}

static void count_loss(const char *message, void *user) { *(int *)user += strstr(message, "Card") != NULL; }

static void a_type_that_the_receiver_lacks_is_a_loss(void **state) {
    Link *link = *state;
    int losses = 0;
    ens_rulebook *book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {note_error, link->game}});
    ens_define(book, Player, Zone, Round);
    ens_destroy_stage(link->stage);
    link->stage = ens_create_remote_stage(book, NULL);
    ens_stage *lenient = ens_create_remote_stage(book, &(ens_stage_desc){.receiving = {count_loss, &losses}});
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

/* Bad feeds. Each test ends by giving the stage the right piece. */

/* A cut between two frames leaves two good pieces. */
static void assert_cuts_are_refused(Link *link, size_t first_frame) {
    uint64_t digest = digest_of(link->stage);
    for (size_t size = 1, end = end_of_frame(&link->bytes, first_frame); size < link->bytes.size; size++) {
        if (size == end) {
            end = end_of_frame(&link->bytes, end);
        } else {
            assert_refused(link, link->bytes.bytes, size, ENS_ERROR_CORRUPT, "cut short");
        }
    }
    assert_int_equal(digest_of(link->stage), digest);
    catch_up(link);
}

static void assert_changes_are_refused(Link *link, size_t first_frame) {
    uint64_t digest = digest_of(link->stage);
    unsigned char *bytes = link->bytes.bytes;
    for (size_t at = 0; at < link->bytes.size; at++) {
        bool is_magic = at < first_frame && at < 8, is_format = at < first_frame && !is_magic;
        unsigned char flip = (unsigned char)(at % 255 + 1);
        bytes[at] ^= flip;
        assert_refused(link, bytes, link->bytes.size, is_format ? ENS_ERROR_VERSION : ENS_ERROR_CORRUPT,
                       is_magic ? "it is no Ensue feed" : "damaged");
        bytes[at] ^= flip;
    }
    assert_int_equal(digest_of(link->stage), digest);
    catch_up(link);
}

static void every_truncation_of_the_first_piece_is_refused(void **state) {
    play(*state);
    assert_cuts_are_refused(*state, PREAMBLE);
}

static void every_truncation_of_a_later_piece_is_refused(void **state) {
    catch_up(*state);
    play(*state);
    assert_cuts_are_refused(*state, 0);
}

static void a_change_to_any_byte_of_the_first_piece_is_refused(void **state) {
    play(*state);
    assert_changes_are_refused(*state, PREAMBLE);
}

static void a_change_to_any_byte_of_a_later_piece_is_refused(void **state) {
    catch_up(*state);
    play(*state);
    assert_changes_are_refused(*state, 0);
}

static void a_state_in_a_refused_piece_replaces_nothing(void **state) {
    LINK(state);
    ens_buffer save = {0};
    open_feed(link, ENS_NONE);
    catch_up(link);
    assert_ok(ens_save(world, &save));
    assert_ok(ens_emit(world, Strike, .target = link->at.bob, .amount = 1));
    assert_ok(ens_load(world, save.bytes, save.size, NULL));
    ens_free_buffer(&save);
    play(link);
    assert_refused(link, link->bytes.bytes, link->bytes.size - 1, ENS_ERROR_CORRUPT, "cut short");
    assert_int_equal(ens_read_stage(link->stage).waiting, 0);
    catch_up(link);
}

static void pieces_are_taken_only_in_order_and_once(void **state) {
    enum { PIECES = 5 };
    Link *link = *state;
    size_t ends[PIECES + 1] = {0, link->bytes.size};
    play(link);
    for (int i = 1; i < PIECES; i++) ends[i + 1] = end_of_frame(&link->bytes, ends[i]);
    for (int right = 0; right < PIECES; right++) {
        uint64_t digest = digest_of(link->stage);
        for (int i = 0; i < PIECES; i++) {
            if (i != right)
                assert_refused(link, link->bytes.bytes + ends[i], ends[i + 1] - ends[i], ENS_ERROR_CORRUPT,
                               right ? "repeated or out of order" : "it is no Ensue feed");
        }
        assert_int_equal(digest_of(link->stage), digest);
        assert_ok(ens_receive(link->stage, link->bytes.bytes + ends[right], ends[right + 1] - ends[right]));
    }
    assert_in_step(link);
}

static void a_piece_of_another_viewers_feed_is_refused(void **state) {
    LINK(state);
    ens_buffer bobs = {0};
    deal(world, link->at.hand, 1);
    ens_feed *feed = ens_create_feed(world, link->at.bob, &bobs);
    catch_up(link);
    bobs.size = 0;
    play(link);
    assert_refused(link, bobs.bytes, bobs.size, ENS_ERROR_CORRUPT, "out of order");
    ens_destroy_feed(feed);
    ens_free_buffer(&bobs);
    catch_up(link);
}

static void saves_recordings_and_feeds_are_not_taken_for_one_another(void **state) {
    LINK(state);
    ens_buffer file = {0};
    assert_ok(ens_save(world, &file));
    assert_refused(link, file.bytes, file.size, ENS_ERROR_CORRUPT, "it is a save, not a feed");
    assert_ok(ens_record(world, &file));
    assert_ok(ens_stop_recording(world));
    assert_refused(link, file.bytes, file.size, ENS_ERROR_CORRUPT, "it is a recording, not a feed");
    assert_status(ens_load(world, link->bytes.bytes, link->bytes.size, NULL), ENS_ERROR_CORRUPT);
    assert_error(link->game, ENS_ERROR_CORRUPT, "it is a feed, not a save");
    assert_status(ens_start_replay(world, link->bytes.bytes, link->bytes.size, NULL), ENS_ERROR_CORRUPT);
    assert_error(link->game, ENS_ERROR_CORRUPT, "it is a feed, not a recording");
    catch_up(link);
    assert_refused(link, file.bytes, file.size, ENS_ERROR_CORRUPT, "damaged");
    ens_free_buffer(&file);
    play(link);
    catch_up(link);
}

static void a_huge_claimed_size_is_refused_and_takes_no_memory(void **state) {
    static Tally tally;
    Link *link = *state;
    open_stage(link, &(ens_stage_desc){.allocator = tally_allocator(&tally)});
    catch_up(link);
    size_t bytes = tally.bytes;
    for (uint64_t claimed = 256; claimed <= UINT64_C(1) << 32; claimed *= 2) {
        unsigned char frame[64] = {0};
        put_little(frame, 4, claimed - 1);
        put_little(frame + 4, 4, ~(claimed - 1));
        assert_refused(link, frame, sizeof frame, ENS_ERROR_CORRUPT, "cut short");
    }
    assert_in_range(tally.bytes, 0, bytes + 4096);
    play(link);
    catch_up(link);
}

/* Gives the stage one frame with a good checksum, as the next after the feed's first piece. */
static void assert_forgery_is_refused(const Link *link, uint64_t checksum, const char *body, size_t size) {
    unsigned char frame[128];
    memcpy(frame + FRAME_HEADER, body, size);
    put_little(frame, 4, size);
    seal_frame(frame, size, checksum);
    assert_refused(link, frame, frame_size(size), ENS_ERROR_CORRUPT, "");
}

#define HUGE_NUMBER "\xFF\xFF\xFF\xFF\x07"
#define PLAIN_BEAT  "\1\0\1\0\0\0\0"

static void nonsense_behind_a_good_checksum_is_refused(void **state) {
    Link *link = *state;
    uint64_t checksum = get_little(link->bytes.bytes + link->bytes.size - CHECKSUM, CHECKSUM);
    catch_up(link);
    uint64_t digest = digest_of(link->stage);
#define FORGE(body) assert_forgery_is_refused(link, checksum, body, sizeof(body) - 1)
    FORGE("");                                               /* no kind */
    FORGE("\3");                                             /* an unknown one */
    FORGE("\1\0ENSUESAV");                                   /* a state with half a save */
    FORGE("\2\0\0");                                         /* a cue with no beat */
    FORGE("\2\0\xFF\xFF\xFF\xFF" HUGE_NUMBER PLAIN_BEAT "\0"); /* a huge tick */
    FORGE("\2\0\0\1\0\1\0\0" HUGE_NUMBER);                   /* a huge reason */
    FORGE("\2\0\0" PLAIN_BEAT "\2\7\0");                     /* a ticket of no choice */
    FORGE("\2\0\0" PLAIN_BEAT "\0\0" HUGE_NUMBER "\1\1");    /* a huge slot */
    FORGE("\2\0\0" PLAIN_BEAT "\0\0\0\4");                   /* the world's entity dies */
    FORGE("\2\0\0" PLAIN_BEAT "\0\0\1\4");                   /* another dies, and leaves its components */
    assert_int_equal(digest_of(link->stage), digest);
    play(link);
    catch_up(link);
}

static void max_bytes_limits_a_piece_and_its_state(void **state) {
    Link *link = *state;
    open_stage(link, &(ens_stage_desc){.receiving = {.max_bytes = link->bytes.size - 1}});
    assert_refused(link, link->bytes.bytes, link->bytes.size, ENS_ERROR_LIMIT, "larger than `max_bytes`");
    open_stage(link, &(ens_stage_desc){.receiving = {.max_bytes = link->bytes.size}});
    assert_refused(link, link->bytes.bytes, link->bytes.size, ENS_ERROR_LIMIT, "max_bytes");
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

    ens_stage *local = ens_create_stage(world, NULL);
    assert_status(ens_receive(local, link->bytes.bytes, link->bytes.size), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "needs a remote stage");
    ens_destroy_stage(local);

    assert_ok(ens_begin(world));
    assert_null(ens_create_feed(world, ENS_NONE, &unused));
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
        link->stage = ens_create_remote_stage(link->game->book, &(ens_stage_desc){.allocator = tally_allocator(&tally)});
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
        link->viewer = has_viewer ? link->at.alice : ENS_NONE;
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
        LINK_TEST(a_feed_with_no_viewer_has_everything_and_translates_nothing),
        LINK_TEST(a_receiver_needs_only_the_types),
        LINK_TEST(a_type_that_the_receiver_lacks_is_a_loss),
        LINK_TEST(a_remote_stage_evaluates_with_its_own_guards_and_hooks),
        LINK_TEST(a_feed_outlives_its_world_and_sends_nothing_once_destroyed),
        LINK_TEST(every_truncation_of_the_first_piece_is_refused),
        LINK_TEST(every_truncation_of_a_later_piece_is_refused),
        LINK_TEST(a_change_to_any_byte_of_the_first_piece_is_refused),
        LINK_TEST(a_change_to_any_byte_of_a_later_piece_is_refused),
        LINK_TEST(a_state_in_a_refused_piece_replaces_nothing),
        LINK_TEST(pieces_are_taken_only_in_order_and_once),
        LINK_TEST(a_piece_of_another_viewers_feed_is_refused),
        LINK_TEST(saves_recordings_and_feeds_are_not_taken_for_one_another),
        LINK_TEST(a_huge_claimed_size_is_refused_and_takes_no_memory),
        LINK_TEST(nonsense_behind_a_good_checksum_is_refused),
        LINK_TEST(max_bytes_limits_a_piece_and_its_state),
        LINK_TEST(misuse_is_named),
        LINK_TEST(a_receiver_that_runs_out_of_memory_can_take_the_piece_again),
        LINK_TEST(a_feed_that_runs_out_of_memory_catches_up),
        LINK_TEST(a_viewers_feed_that_runs_out_of_memory_catches_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
