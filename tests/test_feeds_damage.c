/* Pieces of a feed that are damaged, cut short, out of order or forged. */
#include "link.h"
#include "tally.h"

/* Of what it shows, and what waits. */
static uint64_t digest_of(ens_stage *stage) {
    ens_world *clone = ens_clone_stage(stage, NULL);
    assert_non_null(clone);
    ens_stage_info info = ens_read_stage(stage);
    uint64_t digest = ens_hash(clone) + ((uint64_t)info.waiting << 32) + info.bytes;
    ens_destroy_world(clone);
    return digest;
}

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
    open_feed(link, ENS_ALL_SEEING);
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
    FORGE("");                                                 /* no kind */
    FORGE("\3");                                               /* an unknown one */
    FORGE("\1\0ENSUESAV");                                     /* a state with half a save */
    FORGE("\2\0\0");                                           /* a cue with no beat */
    FORGE("\2\0\xFF\xFF\xFF\xFF" HUGE_NUMBER PLAIN_BEAT "\0"); /* a huge tick */
    FORGE("\2\0\0\1\0\1\0\0" HUGE_NUMBER);                     /* a huge reason */
    FORGE("\2\0\0" PLAIN_BEAT "\2\7\0");                       /* a ticket of no choice */
    FORGE("\2\0\0" PLAIN_BEAT "\0\0" HUGE_NUMBER "\1\1");      /* a huge slot */
    FORGE("\2\0\0" PLAIN_BEAT "\0\0\0\4");                     /* the world's entity dies */
    FORGE("\2\0\0" PLAIN_BEAT "\0\0\1\4");                     /* another dies, and leaves its components */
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

int main(void) {
    const struct CMUnitTest tests[] = {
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
