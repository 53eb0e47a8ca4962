/* Random games with secrets: a viewer gets all that it may see, and nothing else. */
#include "masking.h"
#include "property/viewers/deeds.h"

enum { TWIN_SEEDS = 40, MASKING_SEEDS = 25, STEPS = 40 };

/* One game, and Alice's feed of it. */
typedef struct Side {
    Dealer dealer;
    ens_moment mark;
    ens_buffer save, bytes;
    ens_feed *feed;
} Side;

typedef struct Session {
    Game *game;
    Side sides[2];
    ens_stage *local, *remote;
    int cues[ENS_BEAT_RETRACTION + 1]; /* that came of all the seeds, by kind */
} Session;

/* The host's steps. Each leaves no write waiting. */

static void take_input(Side *side) { ens_emit(side->dealer.world, Turn, .actor = side->dealer.at.bob); }
static void set_mark(Side *side) { side->mark = ens_mark(side->dealer.world); }
static void save(Side *side) { assert_ok(ens_save(side->dealer.world, &side->save)); }

static void pass_time(Side *side) {
    side->dealer.is_ticking = true;
    ens_advance(side->dealer.world, 1 + below(&side->dealer.open, 4));
    side->dealer.is_ticking = false;
}

static void write_as_host(Side *side) {
    do_deeds(&side->dealer);
    count_round(&side->dealer);
    assert_ok(ens_flush(side->dealer.world));
}

static void abort_deeds(Side *side) {
    assert_ok(ens_begin(side->dealer.world));
    do_deeds(&side->dealer);
    assert_ok(ens_abort(side->dealer.world));
}

static void undo_deeds(Side *side) {
    write_as_host(side);
    assert_ok(ens_undo(side->dealer.world));
    if (one_in(&side->dealer.open, 2)) assert_ok(ens_redo(side->dealer.world));
}

static void rewind_to_mark(Side *side) {
    ens_moment present = ens_mark(side->dealer.world);
    assert_ok(ens_rewind(side->dealer.world, side->mark));
    if (one_in(&side->dealer.open, 2)) assert_ok(ens_rewind(side->dealer.world, present));
}

static void load(Side *side) {
    assert_ok(ens_load(side->dealer.world, side->save.bytes, side->save.size, NULL));
    set_mark(side);
}

static void settle_choice(Side *side) {
    Dealer *dealer = &side->dealer;
    ens_choice choices[3];
    int count = (int)ens_open_choices(dealer->world, choices, 3);
    if (!count) return;
    ens_choice choice = choices[below(&dealer->open, count)];
    Random *random = choice.player.id == dealer->at.bob.id ? &dealer->secret : &dealer->open;
    if (choice.cancellable && one_in(&dealer->open, 2)) {
        assert_ok(ens_cancel_choice(dealer->world, choice));

        /* A spare that came out both before the cancel and after it would be known for the same card. */
        if (!dealer->is_wild) set_mark(side);
    } else {
        assert_ok(ens_answer(dealer->world, choice, (uint32_t)below(random, (int)choice.count)));
    }
}

/* Whole actions that Alice must not learn of. One would make an open choice final, which she may know. */
static void act_in_secret(Dealer *dealer) {
    ens_world *world = dealer->world;
    while (!ens_waiting(world) && !ens_ended(world) && one_in(&dealer->secret, 2)) {
        ens_moment before = ens_mark(world);
        do_secret_deeds(dealer);
        assert_ok(ens_emit(world, Scheme, .vault = dealer->at.vault, .asks = one_in(&dealer->secret, 3)));
        ens_choice choice = ens_choice_of(world, dealer->at.bob);
        if (choice.ticket)
            assert_ok(one_in(&dealer->secret, 2) ? ens_cancel_choice(world, choice) : ens_answer(world, choice, 0));
        if (one_in(&dealer->secret, 4)) assert_ok(ens_rewind(world, before));
    }
}

static void take_step(Side *side) {
    static void (*const steps[])(Side *) = {take_input,     take_input, take_input,  take_input, write_as_host,
                                            pass_time,      pass_time,  abort_deeds, undo_deeds, set_mark,
                                            rewind_to_mark, save,       load};
    Dealer *dealer = &side->dealer;
    bool settles = ens_waiting(dealer->world) && !one_in(&dealer->open, 3);
    int step = settles ? -1 : below(&dealer->open, COUNT_OF(steps));
    if (dealer->is_verbose) print_error(" step %d\n", step);
    act_in_secret(dealer);
    (settles ? settle_choice : steps[step])(side);
}

/* Sides. */

static void start_side(Session *session, int number, uint64_t seed, Dealer settings) {
    Side *side = &session->sides[number];
    Dealer *dealer = &side->dealer;
    *dealer = settings;
    dealer->open = random_from(seed, 0);
    dealer->secret = random_from(seed, 1 + (uint64_t)number);
    dealer->world = ens_create_world(
        session->game->book, &(ens_world_desc){.seed = dealer->secret.state, .user = dealer, .trace = number == 1});
    assert_non_null(dealer->world);
    while (one_in(&dealer->secret, 2)) new_stranger(dealer);
    dealer->at = furnish_parlour(dealer->world);
    for (int i = 0; i < 8; i++) {
        add_card(dealer);
        do_secret_deeds(dealer);
    }
    set_mark(side);
    save(side);
    side->feed = ens_create_feed(dealer->world, dealer->at.alice, &side->bytes);
    assert_non_null(side->feed);
}

static void end_games(Session *session) {
    ens_destroy_stage(session->local);
    ens_destroy_stage(session->remote);
    session->local = session->remote = NULL;
    for (Side *side = session->sides; side < session->sides + COUNT_OF(session->sides); side++) {
        ens_destroy_feed(side->feed);
        ens_destroy_world(side->dealer.world);
        ens_free_buffer(&side->save);
        ens_free_buffer(&side->bytes);
        *side = (Side){0};
    }
}

static void start_remote(Session *session) {
    session->remote = ens_create_remote_stage(session->game->book, NULL);
    assert_non_null(session->remote);
}

/* Shows what waits, in any order that the stage allows. */
static void show_at_random(Session *session, ens_stage *stage, Random *random) {
    while (ens_read_stage(stage).waiting) {
        const ens_cue *cue = ens_next_cue(stage, 0);
        for (int i = below(random, (int)ens_read_stage(stage).waiting); i > 0; i--) cue = ens_next_cue(stage, cue->id);
        if (!ens_can_show(stage, cue->id)) continue;
        session->cues[cue->beat.kind]++;
        assert_ok(ens_show(stage, cue->id));
    }
}

static void assert_all_kinds_came(const Session *session) {
    static const ens_beat_kind kinds[] = {ENS_BEAT_WRITES, ENS_BEAT_INPUT,  ENS_BEAT_EVENT,  ENS_BEAT_TIMER,
                                          ENS_BEAT_ANSWER, ENS_BEAT_CANCEL, ENS_BEAT_REWIND, ENS_BEAT_LOAD};
    for (int i = 0; i < COUNT_OF(kinds); i++) assert_true(session->cues[kinds[i]] > 0);
}

/* The properties. */

static void play_twins(void *state, uint64_t seed, bool verbose) {
    Session *session = state;
    Side *sides = session->sides;
    Random order = random_from(seed, 3);
    start_side(session, 0, seed, (Dealer){.is_verbose = verbose});
    start_side(session, 1, seed, (Dealer){0});
    start_remote(session);
    for (int step = 0; step <= STEPS; step++) {
        for (int i = 0; step && i < 2; i++) take_step(&sides[i]);
        assert_int_equal(session->game->errors, 0);
        assert_int_equal(sides[0].dealer.open.state, sides[1].dealer.open.state);
        if (!same_bytes(&sides[0].bytes, &sides[1].bytes))
            fail_msg("seed %llu: the feeds differ at step %d", (unsigned long long)seed, step);
        pass_on(&sides[0].bytes, session->remote);
        sides[1].bytes.size = 0;
        show_at_random(session, session->remote, &order);
    }
    assert_int_not_equal(ens_hash(sides[0].dealer.world), ens_hash(sides[1].dealer.world));
    end_games(session);
}

static void games_that_differ_only_in_secret_give_the_same_feed(void **state) {
    if (play_seeds(play_twins, *state, TWIN_SEEDS)) assert_all_kinds_came(*state);
}

/* A stage may be left to lag. */
static void check_stage(Session *session, ens_stage *stage, const ens_feed *feed, Random *random) {
    const Dealer *dealer = &session->sides[0].dealer;
    if (one_in(random, 3)) return;
    if (one_in(random, 4)) assert_ok(ens_skip(stage));
    show_at_random(session, stage, random);
    assert_masked(&(Masking){dealer->world, ens_stage_world(stage), feed, dealer->at.alice});
}

static void play_wild(void *state, uint64_t seed, bool verbose) {
    Session *session = state;
    Side *side = session->sides;
    Random order = random_from(seed, 3);
    if (verbose) print_error("seed %llu\n", (unsigned long long)seed);
    start_side(session, 0, seed, (Dealer){.is_wild = true, .is_verbose = verbose});
    start_remote(session);
    session->local = ens_create_stage(side->dealer.world, &(ens_stage_desc){.viewer = side->dealer.at.alice});
    assert_non_null(session->local);
    for (int step = 0; step <= STEPS; step++) {
        if (step) take_step(side);
        assert_int_equal(session->game->errors, 0);
        pass_on(&side->bytes, session->remote);
        check_stage(session, session->local, ens_stage_feed(session->local), &order);
        check_stage(session, session->remote, side->feed, &order);
    }
    end_games(session);
}

static void a_viewers_stage_equals_the_world_masked_from_scratch(void **state) {
    if (play_seeds(play_wild, *state, MASKING_SEEDS)) assert_all_kinds_came(*state);
}

static int open_session(void **state) {
    Session *session = calloc(1, sizeof *session);
    if (!session || set_up(state)) return free(session), -1;
    session->game = *state;
    define_deeds(session->game->book);
    *state = session;
    return 0;
}

static int close_session(void **state) {
    Session *session = *state;
    end_games(session);
    *state = session->game;
    free(session);
    return tear_down(state);
}

#define SESSION_TEST(test) cmocka_unit_test_setup_teardown(test, open_session, close_session)

int main(void) {
    const struct CMUnitTest tests[] = {
        SESSION_TEST(games_that_differ_only_in_secret_give_the_same_feed),
        SESSION_TEST(a_viewers_stage_equals_the_world_masked_from_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
