/* Whatever the host does, a stage that has shown all its cues equals the world, and held views hear the final timeline.
 *
 * The game is the twins'. property/seeds.h says how to play other seeds. */
#include "property/stages/onlooker.h"

enum { STAGE_SEEDS = 20, ROLLBACK_SEEDS = 16, STEPS = 50, MARKS = 4, MAX_ROLLBACK = 6 };

/* A player, and what it can go back to. */
typedef struct Host {
    Player player;
    uint64_t events; /* the sum of those that have committed */
    ens_moment marks[MARKS];
    ens_buffer save;
} Host;

typedef struct Theatre {
    Tally tally;
    Sightings sightings;
    ens_rulebook *book;
    Host host, plain; /* the plain one has no views */
    Onlooker direct;  /* of the host's world itself */
    Onlooker local, remote;
    ens_feed *feed;
    ens_buffer bytes;
} Theatre;

static void clear_host(Host *host) {
    ens_destroy_world(host->player.world);
    ens_free_buffer(&host->save);
}

static void clear_theatre(Theatre *theatre) {
    ens_destroy_stage(theatre->remote.stage);
    ens_destroy_stage(theatre->local.stage);
    ens_destroy_feed(theatre->feed);
    ens_free_buffer(&theatre->bytes);
    clear_host(&theatre->host);
    clear_host(&theatre->plain);
    ens_destroy_rulebook(theatre->book);
    *theatre = (Theatre){.tally = theatre->tally, .sightings = theatre->sightings};
}

static void sum_events(const ens_world *world, const ens_action *action) {
    Host *host = ens_world_user(world);
    for (uint32_t i = 0; i < action->count; i++) host->events += event_digest(world, &action->beats[i]);
    if (host->player.seat.verbose) note_commit(world, action);
}

static void start_host(Theatre *theatre, Host *host, uint64_t seed, ens_world_desc settings) {
    static const int crowds[] = {8, 14, 5, 24, 8, 14, 5};
    host->player.seat = (Seat){.crowd = seed % 19 ? crowds[seed % COUNT_OF(crowds)] : 90,
                               .last_death = seed % 4 ? 1000 : 2,
                               .tally = &theatre->tally};
    settings.seed = seed;
    settings = seated(&host->player, settings);
    settings.on_commit = sum_events;
    host->player.world = ens_create_world(theatre->book, &settings);
    assert_non_null(host->player.world);
    fill_world(host->player.world);
}

static void pass_on_bytes(Theatre *theatre) {
    ens_status status = ens_receive(theatre->remote.stage, theatre->bytes.bytes, theatre->bytes.size);
    if (status) print_error("%s\n", ens_last_error(ens_stage_world(theatre->remote.stage))->message);
    expect(&theatre->remote, status == ENS_OK);
    theatre->bytes.size = 0;
}

static void start_theatre(Theatre *theatre, uint64_t seed, bool verbose, size_t max_bytes) {
    Random random = random_from(~seed, 0);
    clear_theatre(theatre);
    theatre->book = create_rulebook(theatre->tally.rules, seed % 3 ? 0 : seed);
    ens_world_desc settings = {.kernel = choose_kernel(&random)};
    settings.trace = one_in(&random, 2);
    settings.sync_test = one_in(&random, 6);
    settings.audit = one_in(&random, 6);
    start_host(theatre, &theatre->host, seed, settings);
    start_host(theatre, &theatre->plain, seed, settings);
    theatre->host.player.seat.verbose = verbose;

    ens_world *world = theatre->host.player.world;
    Seat *seat = &theatre->host.player.seat;
    theatre->direct = (Onlooker){"the world", seed, random_from(~seed, 1), .sightings = &theatre->sightings};
    theatre->local = (Onlooker){"the local stage", seed, random_from(~seed, 2), .sightings = &theatre->sightings};
    theatre->remote = (Onlooker){"the remote stage", seed, random_from(~seed, 3), .sightings = &theatre->sightings};
    theatre->local.stage = ens_create_stage(world, &(ens_stage_desc){.max_bytes = max_bytes});
    theatre->remote.stage = ens_create_remote_stage(
        theatre->book, &(ens_stage_desc){.max_bytes = max_bytes, .user = seat, .logger = {note_surprise, seat}});
    theatre->feed = ens_create_feed(world, ENS_NONE, &theatre->bytes);
    assert_true(theatre->local.stage && theatre->remote.stage && theatre->feed);
    pass_on_bytes(theatre);
    subscribe(&theatre->local, ens_stage_world(theatre->local.stage));
    subscribe(&theatre->remote, ens_stage_world(theatre->remote.stage));
}

static void check_surprises(Theatre *theatre) {
    const ens_error *surprise = &theatre->host.player.seat.surprise;
    if (surprise->status) fail_msg("seed %llu: %s", (unsigned long long)theatre->direct.seed, surprise->message);
}

/* Any mix of moves and jumps. */

static void preview(Player *player, Random *random) {
    ens_flush(player->world);
    ens_begin_preview(player->world);
    write_and_act(player, random);
    ens_end_preview(player->world);
}

static void clone_back(Player *player, Random *random) {
    ens_flush(player->world);
    ens_world *clone = ens_clone(player->world, NULL);
    play_move(player, random);
    assert_ok(ens_clone_into(player->world, clone));
    ens_destroy_world(clone);
}

static void jump(Host *host, Random *random) {
    Player *player = &host->player;
    ens_world *world = player->world;
    ens_moment *mark = &host->marks[below(random, MARKS)];
    int kind = below(random, 12);
    tell(world, "  jump of kind %d\n", kind);
    if (one_in(random, 4)) make_writes(player, random);
    if (kind < 4) {
        for (int left = 1 + below(random, 4); left > 0; left--) ens_undo(world);
        for (int left = below(random, 3); left > 0; left--) ens_redo(world);
    } else if (kind < 8) {
        if (!mark->id || ens_rewind(world, *mark)) *mark = ens_mark(world);
    } else if (kind < 9) {
        preview(player, random);
    } else if (kind < 10) {
        clone_back(player, random);
    } else if (host->save.size && kind < 11) {
        assert_ok(ens_load(world, host->save.bytes, host->save.size, NULL));
    } else {
        ens_save(world, &host->save);
    }
    player->weather = NULL;
    ens_flush(world);
}

static uint64_t take_step(Host *host, uint64_t seed, int step) {
    Random random = random_from(seed, (uint64_t)step);
    if (!step) host->marks[0] = ens_mark(host->player.world);
    if (one_in(&random, 4)) jump(host, &random);
    return play_move(&host->player, &random);
}

/* What a stage shows can be saved, loaded and played, even in the middle of an action. */
static void play_a_clone(const Theatre *theatre, Onlooker *onlooker) {
    Host bot = {.player.seat = theatre->host.player.seat};
    ens_world_desc settings = seated(&bot.player, (ens_world_desc){0});
    ens_world *clone = bot.player.world = ens_clone_stage(onlooker->stage, &settings);
    expect(onlooker, clone && survey(clone) == survey(ens_stage_world(onlooker->stage)));
    if (!ens_save(clone, &bot.save)) ens_load(clone, bot.save.bytes, bot.save.size, NULL);
    play_move(&bot.player, &onlooker->random);
    clear_host(&bot);
    if (bot.player.seat.surprise.status) print_error("%s\n", bot.player.seat.surprise.message);
    expect(onlooker, !bot.player.seat.surprise.status);
}

/* `is_current` says whether it has been given all that the world has done. */
static void look_on(Theatre *theatre, Onlooker *onlooker, bool is_current) {
    Random *random = &onlooker->random;
    if (one_in(random, 2)) return;
    show_some(onlooker, below(random, 40));
    if (one_in(random, 6)) play_a_clone(theatre, onlooker);
    if (one_in(random, 2)) return;
    if (one_in(random, 3)) skip_the_rest(onlooker);
    show_some(onlooker, INT32_MAX);
    if (is_current) check_equal(onlooker, theatre->host.player.world);
}

static void play_any_mix(void *state, uint64_t seed, bool verbose) {
    Theatre *theatre = state;
    Random random = random_from(~seed, 4);
    start_theatre(theatre, seed, verbose, seed % 5 ? 0 : 20000);
    ens_flush(theatre->plain.player.world);
    ens_world *world = theatre->host.player.world;
    if (one_in(&random, 2)) subscribe(&theatre->direct, world);
    for (int step = 0, holds = 0; step < STEPS; step++) {
        tell(world, "seed %llu, step %d, %d holds\n", (unsigned long long)seed, step, holds);
        for (; holds < 2 && one_in(&random, 10); holds++) assert_ok(ens_hold_views(world));
        expect(&theatre->direct, take_step(&theatre->host, seed, step) == take_step(&theatre->plain, seed, step));
        expect(&theatre->direct, hash_afresh(world) == hash_afresh(theatre->plain.player.world));
        for (; holds && one_in(&random, 2); holds--) assert_ok(ens_release_views(world));
        theatre->direct.is_held = theatre->local.is_held = holds;
        check_label(&theatre->direct, world);
        if (one_in(&random, 2)) pass_on_bytes(theatre);
        look_on(theatre, &theatre->local, !holds);
        look_on(theatre, &theatre->remote, !holds && !theatre->bytes.size);
        check_surprises(theatre);
    }
    theatre->sightings.overflows += (long)ens_read_stage(theatre->local.stage).overflows;
}

static void a_stage_that_has_shown_everything_equals_the_world(void **state) {
    Theatre *theatre = *state;
    const Sightings *seen = &theatre->sightings;
    if (!play_seeds(play_any_mix, theatre, STAGE_SEEDS)) return;
    assert_true(seen->overtakings && seen->skips && seen->ranges && seen->overflows);
    assert_true(seen->cues[ENS_BEAT_CLOCK] && seen->cues[ENS_BEAT_RETRACTION]);
    for (int kind = ENS_BEAT_WRITES; kind <= ENS_BEAT_LOAD; kind++) {
        if (!seen->cues[kind]) fail_msg("no cue was of kind %d", kind);
    }
}

/* Rollback. */

typedef struct Frame {
    uint64_t input;
    ens_moment mark; /* before it */
    uint64_t events; /* likewise */
} Frame;

static void play_frame(Host *host, Frame *frame) {
    Random random = random_from(frame->input, 0);
    frame->mark = ens_mark(host->player.world);
    frame->events = host->events;
    play_move(&host->player, &random);
}

/* Plays the frames from `first` to `last` again. */
static void roll_back(Host *host, Frame *first, const Frame *last) {
    assert_ok(ens_rewind(host->player.world, first->mark));
    host->events = first->events;
    host->player.weather = NULL;
    for (Frame *frame = first; frame <= last; frame++) play_frame(host, frame);
}

/* Returns whether any input changed. */
static bool correct_inputs(Host *host, Frame *frames, int now, Random *random) {
    bool has_changed = false;
    assert_ok(ens_hold_views(host->player.world));
    do {
        int first = now - below(random, now < MAX_ROLLBACK ? now + 1 : MAX_ROLLBACK);
        bool changes_input = !one_in(random, 3);
        if (changes_input) frames[first + below(random, now - first + 1)].input = ~random->state;
        has_changed |= changes_input;
        roll_back(host, &frames[first], &frames[now]);
    } while (one_in(random, 3));
    assert_ok(ens_release_views(host->player.world));
    return has_changed;
}

static void check_events(Theatre *theatre, Onlooker *onlooker) {
    show_some(onlooker, INT32_MAX);
    expect(onlooker, onlooker->events == theatre->host.events && onlooker->calls == theatre->direct.calls);
    check_equal(onlooker, theatre->host.player.world);
}

static void play_with_rollback(void *state, uint64_t seed, bool verbose) {
    Theatre *theatre = state;
    Host *host = &theatre->host;
    Onlooker *direct = &theatre->direct;
    Random random = random_from(~seed, 4);
    Frame frames[STEPS / 2];
    start_theatre(theatre, seed, verbose, 0);
    subscribe(direct, host->player.world);
    host->events = 0;
    for (int now = 0; now < COUNT_OF(frames); now++) {
        tell(host->player.world, "seed %llu, frame %d\n", (unsigned long long)seed, now);
        frames[now].input = random_from(seed, (uint64_t)now).state;
        play_frame(host, &frames[now]);
        long calls = direct->calls;
        if (one_in(&random, 2) && !correct_inputs(host, frames, now, &random)) expect(direct, direct->calls == calls);
        expect(direct, direct->events == host->events);
        check_label(direct, host->player.world);
        if (one_in(&random, 3)) check_events(theatre, &theatre->local);
        if (one_in(&random, 2)) pass_on_bytes(theatre);
        if (one_in(&random, 2) && !theatre->bytes.size) check_events(theatre, &theatre->remote);
        check_surprises(theatre);
    }
}

static void events_less_retractions_are_those_of_the_final_timeline(void **state) {
    Theatre *theatre = *state;
    if (play_seeds(play_with_rollback, theatre, ROLLBACK_SEEDS))
        assert_true(theatre->sightings.cues[ENS_BEAT_RETRACTION] > 0);
}

static int open_theatre(void **state) {
    *state = calloc(1, sizeof(Theatre));
    return *state ? 0 : -1;
}

static int close_theatre(void **state) {
    clear_theatre(*state);
    free(*state);
    return 0;
}

#define THEATRE_TEST(test) cmocka_unit_test_setup_teardown(test, open_theatre, close_theatre)

int main(void) {
    const struct CMUnitTest tests[] = {
        THEATRE_TEST(a_stage_that_has_shown_everything_equals_the_world),
        THEATRE_TEST(events_less_retractions_are_those_of_the_final_timeline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
