/* Saves and recordings that are damaged, cut short or forged. */
#include "dungeon_tests.h"
#include "seals.h"
#include "tally.h"

typedef ens_status Open(ens_world *world, const void *bytes, size_t size, const ens_load_desc *desc);

/* Reads from a copy of exactly that size, so that the sanitizer sees any read past its end. */
static ens_status open_copy(Open *open, Game *game, const unsigned char *bytes, size_t size) {
    unsigned char *copy = malloc(size ? size : 1);
    assert_non_null(copy);
    ens_status status = open(game->world, memcpy(copy, bytes, size), size, NULL);
    free(copy);
    return status;
}

static void assert_refused(Open *open, Game *game, const unsigned char *bytes, size_t size, ens_status status,
                           const char *text) {
    uint64_t hash = ens_hash(game->world);
    assert_status(open_copy(open, game, bytes, size), status);
    assert_error(game, status, text);
    assert_int_equal(ens_hash(game->world), hash);
}

/* A save of a world that waits, or a recording of that and what follows. The reader gets a state to keep. */
static void prepare(void **state, Open *open) {
    DUNGEON(state);
    furnish(start(reader));
    play_scene(world, RAID_SCENE);
    assert_ok(open == ens_load ? ens_save(world, bytes) : ens_record(world, bytes));
    answer_all(world);
    ens_undo(world);
    assert_ok(ens_stop_recording(world));
}

static void assert_untouched(Game *game) {
    ens_world *fresh = ens_create_world(game->book, NULL);
    furnish(fresh);
    assert_same_state(game->world, fresh);
    assert_int_equal(ens_read_replay(game->world).count, 0);
    ens_destroy_world(fresh);
}

/* Each byte takes another wrong value. What is checksummed needs no more, and the rest takes every one. */
static void assert_every_change_is_refused(void **state, Open *open) {
    TRANSFER(state);
    prepare(state, open);
    for (size_t at = 0; at < bytes->size; at++) {
        bool is_format = at >= 8 && at < PREAMBLE;
        for (unsigned flip = at < SAVE_HEADER ? 1 : at % 255 + 1; flip < 256; flip += at < SAVE_HEADER ? 1 : 256) {
            bytes->bytes[at] ^= (unsigned char)flip;
            assert_refused(open, reader, bytes->bytes, bytes->size, is_format ? ENS_ERROR_VERSION : ENS_ERROR_CORRUPT,
                           at < 8 ? "it is no Ensue" : "damaged");
            bytes->bytes[at] ^= (unsigned char)flip;
        }
    }
    assert_untouched(reader);
    assert_ok(open_copy(open, reader, bytes->bytes, bytes->size));
}

static void a_change_to_any_byte_of_a_save_is_refused(void **state) { assert_every_change_is_refused(state, ens_load); }

static void a_change_to_any_byte_of_a_recording_is_refused(void **state) {
    assert_every_change_is_refused(state, ens_start_replay);
}

static void every_truncation_of_a_save_is_refused(void **state) {
    TRANSFER(state);
    prepare(state, ens_load);
    for (size_t size = 0; size < bytes->size; size++)
        assert_refused(ens_load, reader, bytes->bytes, size, ENS_ERROR_CORRUPT, size ? "cut short" : "empty");
    assert_untouched(reader);
}

static void a_recording_cut_short_plays_to_its_last_whole_action(void **state) {
    DUNGEON(state);
    struct {
        size_t size;
        uint64_t hash;
    } ends[3];
    assert_ok(ens_record(world, bytes));
    for (int i = 0; i < 3; i++) {
        if (i) ens_emit(world, Hit, .target = HERO, .amount = 4);
        ends[i].size = bytes->size, ends[i].hash = ens_hash(world);
    }
    assert_ok(ens_stop_recording(world));

    furnish(start(reader));
    for (size_t size = 0; size < ends[0].size; size++)
        assert_refused(ens_start_replay, reader, bytes->bytes, size, ENS_ERROR_CORRUPT, size ? "cut short" : "empty");
    assert_untouched(reader);
    for (size_t size = ends[0].size, whole = 0; size <= bytes->size; size++) {
        whole += whole < 2 && size == ends[whole + 1].size;
        assert_ok(open_copy(ens_start_replay, reader, bytes->bytes, size));
        ens_replay_info info = play_to_end(reader->world);
        assert_true(info.status == ENS_OK && info.played == whole && info.count == whole);
        assert_int_equal(info.cut_short, size < bytes->size);
        assert_int_equal(ens_hash(reader->world), ends[whole].hash);
    }
}

/* A copy to tamper with. */
typedef struct Copy {
    unsigned char bytes[1 << 15];
    size_t size;
} Copy;

static void append(Copy *copy, const void *bytes, size_t size) {
    assert_true(size <= sizeof copy->bytes - copy->size);
    memcpy(copy->bytes + copy->size, bytes, size);
    copy->size += size;
}

/* The copy has other bytes in place of some. */
static Copy *spliced(const ens_buffer *from, size_t at, size_t removed, const void *bytes, size_t size) {
    static Copy copy;
    copy.size = 0;
    append(&copy, from->bytes, at);
    append(&copy, bytes, size);
    append(&copy, from->bytes + at + removed, from->size - at - removed);
    return &copy;
}

static void assert_mangling_is_refused(void **state, Open *open, const char *mistaken) {
    TRANSFER(state);
    prepare(state, open);
    Copy *copy = spliced(bytes, 0, 0, "\xEF\xBB\xBF", 3);
    assert_refused(open, reader, copy->bytes, copy->size, ENS_ERROR_CORRUPT, "it is no Ensue");
    copy = spliced(bytes, bytes->size, 0, "\n", 1);
    assert_refused(open, reader, copy->bytes, copy->size, ENS_ERROR_CORRUPT, "it is");

    copy->size = 0;
    for (const unsigned char *at = bytes->bytes; at < bytes->bytes + bytes->size; at++) {
        if (*at == '\n') append(copy, "\r", 1);
        append(copy, at, 1);
    }
    assert_refused(open, reader, copy->bytes, copy->size, ENS_ERROR_CORRUPT, "damaged");
    assert_refused(open == ens_load ? ens_start_replay : ens_load, reader, bytes->bytes, bytes->size, ENS_ERROR_CORRUPT,
                   mistaken);
}

static void a_save_taken_for_text_or_for_a_recording_is_refused(void **state) {
    assert_mangling_is_refused(state, ens_load, "it is a save, not a recording");
}

static void a_recording_taken_for_text_or_for_a_save_is_refused(void **state) {
    assert_mangling_is_refused(state, ens_start_replay, "it is a recording, not a save");
}

static size_t frame_after(const ens_buffer *recording, size_t frame) {
    return frame + frame_size(body_size(recording->bytes, recording->size, frame));
}

static void an_action_that_is_missing_or_repeated_is_found(void **state) {
    TRANSFER(state);
    prepare(state, ens_start_replay);
    size_t first = frame_after(bytes, PREAMBLE), size = frame_after(bytes, first) - first;
    Copy *copy = spliced(bytes, first, size, "", 0);
    assert_refused(ens_start_replay, reader, copy->bytes, copy->size, ENS_ERROR_CORRUPT, "damaged after action 0");
    copy = spliced(bytes, first, 0, bytes->bytes + first, size);
    assert_refused(ens_start_replay, reader, copy->bytes, copy->size, ENS_ERROR_CORRUPT, "damaged after action 1");
}

/* Good checksums. */

static void the_checksums_are_xxh64_at_every_length(void **state) {
    DUNGEON(state);
    for (size_t length = 1; length <= 32; length++) {
        ens_set(world, CELLAR, Map, title, ens_make_text_raw(world, "a title that can fill one stripe", length));
        assert_ok(ens_record(world, bytes));
        assert_ok(ens_stop_recording(world));
        Copy *copy = spliced(bytes, 0, 0, "", 0);
        seal_recording(copy->bytes, copy->size);
        assert_same_bytes(copy, bytes);
    }
}

static void a_wrong_hash_is_found_before_the_replay_starts(void **state) {
    TRANSFER(state);
    prepare(state, ens_start_replay);
    bytes->bytes[frame_after(bytes, frame_after(bytes, PREAMBLE)) - CHECKSUM - HASH]++;
    seal_recording(bytes->bytes, bytes->size);
    assert_refused(ens_start_replay, reader, bytes->bytes, bytes->size, ENS_ERROR_CORRUPT, "hashes");
}

static void a_save_that_claims_a_huge_size_is_refused(void **state) {
    TRANSFER(state);
    prepare(state, ens_load);
    put_little(bytes->bytes + PREAMBLE, 8, UINT64_MAX);
    put_little(bytes->bytes + bytes->size - CHECKSUM, CHECKSUM, XXH64(bytes->bytes, bytes->size - CHECKSUM, 0));
    assert_refused(ens_load, reader, bytes->bytes, bytes->size, ENS_ERROR_CORRUPT, "should have");
}

static unsigned char *find_bytes(const ens_buffer *in, const void *bytes, size_t size) {
    size_t at = 0;
    while (at + size <= in->size && memcmp(in->bytes + at, bytes, size) != 0) at++;
    assert_true(at + size <= in->size);
    return in->bytes + at;
}

/* Each of four entities is under the one before. Then the last goes under the first, and the others under each other.
 */
static void parents_that_go_round_in_a_circle_are_refused(void **state) {
    TRANSFER(state);
    enum { CHILD_ROW = 16, HEAD_ROW = 8 };
    ens_entity parent = ens_spawn(start(writer));
    for (int i = 0; i < 3; i++) {
        ens_entity child = ens_spawn(writer->world);
        ens_set_parent(writer->world, child, parent, ENS_NONE);
        parent = child;
    }
    assert_ok(ens_save(writer->world, bytes));
    unsigned char *children = find_bytes(bytes, "\1\0\0\0\1\0\0\0\2\0\0\0\2\0\0\0", CHILD_ROW);
    unsigned char *heads = find_bytes(bytes, "\2\0\0\0\1\0\0\0\3\0\0\0\1\0\0\0", (size_t)2 * HEAD_ROW);
    children[0] = 3, children[(size_t)2 * CHILD_ROW] = 1;
    heads[0] = 4, heads[(size_t)2 * HEAD_ROW] = 2;
    seal_save(bytes->bytes, bytes->size);
    start(reader);
    assert_refused(ens_load, reader, bytes->bytes, bytes->size, ENS_ERROR_CORRUPT, "ens_children at slot 2");
}

/* The largest that a count, a slot and any number can be. */
static const char *const HUGE_NUMBERS[] = {"\xFF\xFF\xFF\x07", "\xFF\xFF\xFF\xFF\x03",
                                           "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01"};

static size_t most_bytes;

static void *note_most_bytes(void *block, size_t old_size, size_t new_size, void *tally) {
    size_t bytes = ((Tally *)tally)->bytes - old_size + new_size;
    if (bytes > most_bytes) most_bytes = bytes;
    return bytes > 64 << 20 ? NULL : tally_reallocate(block, old_size, new_size, tally);
}

/* Whatever the byte was part of, the default `max_bytes` is not what keeps the memory small. */
static void assert_little_memory(Open *open, Game *game, const Copy *copy, size_t at) {
    static Tally tally;
    if (!game->world) start_with(game, (ens_world_desc){.allocator = {note_most_bytes, &tally}});
    most_bytes = 0;
    ens_status status = open_copy(open, game, copy->bytes, copy->size);
    if (status) assert_error(game, status, "cannot");
    if (most_bytes > 1 << 20) fail_msg("a number at byte %zu took %zu bytes", at, most_bytes);
}

static void a_huge_number_anywhere_in_a_save_takes_little_memory(void **state) {
    DUNGEON(state);
    play_scene(world, RAID_SCENE);
    assert_ok(ens_save(world, bytes));
    for (size_t at = SAVE_HEADER; at < bytes->size - CHECKSUM; at++) {
        const char *number = HUGE_NUMBERS[at % 3];
        Copy *copy = spliced(bytes, at, 1, number, strlen(number));
        seal_save(copy->bytes, copy->size);
        assert_little_memory(ens_load, reader, copy, at);
    }
}

static void a_huge_number_anywhere_in_an_action_takes_little_memory(void **state) {
    DUNGEON(state);
    assert_ok(ens_record(world, bytes));
    size_t first = bytes->size + FRAME_HEADER;
    ens_spawn(world, (Pet), (Map, .title = ens_make_text(world, "den")));
    ens_schedule(world, (Bell), .after = 1);
    assert_ok(ens_flush(world));
    size_t end = bytes->size - CHECKSUM - HASH;
    assert_ok(ens_stop_recording(world));
    for (size_t at = first; at < end; at++) {
        const char *number = HUGE_NUMBERS[0];
        Copy *copy = spliced(bytes, at, strlen(number), number, strlen(number));
        seal_recording(copy->bytes, copy->size);
        assert_little_memory(ens_start_replay, reader, copy, at);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DUNGEON_TEST(a_change_to_any_byte_of_a_save_is_refused),
        DUNGEON_TEST(a_change_to_any_byte_of_a_recording_is_refused),
        DUNGEON_TEST(every_truncation_of_a_save_is_refused),
        DUNGEON_TEST(a_recording_cut_short_plays_to_its_last_whole_action),
        DUNGEON_TEST(a_save_taken_for_text_or_for_a_recording_is_refused),
        DUNGEON_TEST(a_recording_taken_for_text_or_for_a_save_is_refused),
        DUNGEON_TEST(an_action_that_is_missing_or_repeated_is_found),
        DUNGEON_TEST(the_checksums_are_xxh64_at_every_length),
        DUNGEON_TEST(a_wrong_hash_is_found_before_the_replay_starts),
        DUNGEON_TEST(a_save_that_claims_a_huge_size_is_refused),
        DUNGEON_TEST(parents_that_go_round_in_a_circle_are_refused),
        DUNGEON_TEST(a_huge_number_anywhere_in_a_save_takes_little_memory),
        DUNGEON_TEST(a_huge_number_anywhere_in_an_action_takes_little_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
