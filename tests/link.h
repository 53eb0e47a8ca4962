/* What the tests of feeds share. */
#ifndef ENSUE_TESTS_LINK_H
#define ENSUE_TESTS_LINK_H

#include "masking.h"
#include "seals.h"

/* A game, a feed of it, and a stage at the other end. */
typedef struct Link {
    Game *game;
    Parlour at;
    ens_entity viewer;
    ens_buffer bytes;
    ens_feed *feed;
    ens_stage *stage;
} Link;

static inline void offer_picks(ens_call *call) {
    const Pick options[] = {{call->entity, 1}, {call->entity, 2}};
    if (ens_event(call, Strike)->amount == 7) ens_ask(call->world, Pick, options, .count = 2, .player = call->entity);
}

static inline void start_game(Link *link, ens_world_desc desc) {
    desc.history_actions = 16;
    ens_world *world = start_with(link->game, desc);
    link->at = furnish_parlour(world);
    for (int32_t rank = 0; rank < 3; rank++) deal(world, link->at.deck, rank);
    assert_ok(ens_flush(world));
}

static inline void open_feed(Link *link, ens_entity viewer) {
    ens_destroy_feed(link->feed);
    link->viewer = viewer;
    link->feed = ens_create_feed(link->game->world, viewer, &link->bytes);
    assert_non_null(link->feed);
}

static inline void open_stage(Link *link, const ens_stage_desc *desc) {
    ens_destroy_stage(link->stage);
    link->stage = ens_create_remote_stage(link->game->book, desc);
    assert_non_null(link->stage);
}

static inline int open_link(void **state) {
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

static inline void hang_up(Link *link) {
    ens_destroy_stage(link->stage);
    ens_destroy_feed(link->feed);
    ens_free_buffer(&link->bytes);
    link->stage = NULL;
    link->feed = NULL;
}

static inline int close_link(void **state) {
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

/* Several actions, with texts, lists, a large component, an attachment, a shuffle and an undo. A choice is left open.
 */
static inline void play(const Link *link) {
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
static inline void assert_in_step(const Link *link) {
    show_all(link->stage);
    if (link->viewer.id != ENS_ALL_SEEING.id) {
        assert_same(ens_read_stage(link->stage).viewer, ens_seen_entity(link->feed, link->viewer));
        assert_masked(&(Masking){link->game->world, ens_stage_world(link->stage), link->feed, link->viewer});
        return;
    }
    ens_world *clone = ens_clone_stage(link->stage, NULL);
    assert_non_null(clone);
    assert_int_equal(ens_hash(clone), ens_hash(link->game->world));
    ens_destroy_world(clone);
}

static inline void catch_up(Link *link) {
    pass_on(&link->bytes, link->stage);
    assert_in_step(link);
}

/* It reads from a copy of exactly that size, so that the sanitizer sees any read past its end. */
static inline void assert_refused(const Link *link, const unsigned char *bytes, size_t size, ens_status status,
                                  const char *text) {
    unsigned char *copy = malloc(size ? size : 1);
    assert_non_null(copy);
    ens_status result = ens_receive(link->stage, memcpy(copy, bytes, size), size);
    free(copy);
    assert_status(result, status);
    assert_status(ens_last_error(ens_stage_world(link->stage))->status, status);
    assert_error(link->game, status, text);
}

static inline size_t end_of_frame(const ens_buffer *bytes, size_t frame) {
    return frame + frame_size((size_t)get_little(bytes->bytes + frame, 4));
}

#endif
