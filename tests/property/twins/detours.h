/* A twin is a player with its own settings, who takes detours between moves. Each must end in the state it began in. */
#ifndef ENSUE_TESTS_PROPERTY_TWINS_DETOURS_H
#define ENSUE_TESTS_PROPERTY_TWINS_DETOURS_H

#include "moves.h"

enum { MAX_STEPS = 60 };

/* What came of one move. */
typedef struct Result {
    uint64_t seen, beats, survey, hash;
} Result;

/* The plain world's game so far. Step 0 fills the world. */
typedef struct Course {
    uint64_t seed;
    ens_rulebook *book;
    int step;
    Result results[MAX_STEPS];
    ens_buffer save; /* of the latest step */
} Course;

typedef struct Twin {
    Player player;
    const Course *course;
    Random random;
    const char *doing; /* for messages */

    ens_world_desc settings;
    bool keeps_history, records;
    int hash_odds;

    ens_world *spare;            /* one that it has left behind, or NULL */
    ens_moment marks[MAX_STEPS]; /* after each step; none if the history has been emptied since */
    ens_buffer save, recording;
} Twin;

#define expect(twin, condition) ((condition) ? (void)0 : give_up(twin, #condition, __LINE__))

static void give_up(const Twin *twin, const char *condition, int line) {
    const ens_world_desc *settings = &twin->settings;
    print_error("unexpected error: %s\nlatest error: %s\n", twin->player.seat.surprise.message,
                ens_last_error(twin->player.world)->message);
    fail_msg("seed %llu, step %d, %s: not %s, at line %d (history %u actions, %zu bytes; trace %d, audit %d, sync test "
             "%d, recording %d)",
             (unsigned long long)twin->course->seed, twin->course->step, twin->doing, condition, line,
             (unsigned)settings->history_actions, settings->history_bytes, settings->trace, settings->audit,
             settings->sync_test, twin->records);
}

static Result play_step(Player *player, uint64_t seed, int step) {
    Random random = random_from(seed, (uint64_t)step);
    player->seat.beats = 0;
    if (!step) fill_world(player->world);
    uint64_t seen = step ? play_move(player, &random) : flush(player);
    return (Result){.seen = seen, .beats = player->seat.beats};
}

static uint64_t present_hash(const Twin *twin) { return twin->course->results[twin->course->step].hash; }
static bool is_bounded(const Twin *twin) { return twin->settings.history_actions || twin->settings.history_bytes; }

/* Now and then it also asks the world itself, which from then on keeps its hash up to date. */
static uint64_t checked_hash(Twin *twin) {
    uint64_t afresh = hash_afresh(twin->player.world);
    if (one_in(&twin->random, twin->hash_odds)) expect(twin, ens_hash(twin->player.world) == afresh);
    return afresh;
}

static void follow_step(Twin *twin, int step) {
    const Result *expected = &twin->course->results[step];
    Result result = play_step(&twin->player, twin->course->seed, step);
    expect(twin, !twin->player.seat.surprise.status);
    expect(twin, result.seen == expected->seen);
    expect(twin, result.beats == expected->beats);
    if (twin->keeps_history) twin->marks[step] = ens_mark(twin->player.world);
}

/* Worlds and recordings. */

static ens_world *create_world(Twin *twin) {
    ens_world *world = ens_create_world(twin->course->book, &twin->settings);
    assert_non_null(world);
    return world;
}

static void start_recording(Twin *twin) {
    if (twin->records) expect(twin, ens_record(twin->player.world, &twin->recording) == ENS_OK);
}

static void replay_recording(Twin *twin) {
    if (!twin->records) return;
    expect(twin, ens_stop_recording(twin->player.world) == ENS_OK);
    ens_world_desc settings = one_in(&twin->random, 2) ? twin->settings : seated(&twin->player, (ens_world_desc){0});
    ens_world *world = ens_create_world(twin->course->book, &settings);
    ens_status replayed = replay_all(world, &twin->recording);
    uint64_t hash = ens_hash(world);
    ens_destroy_world(world);
    expect(twin, replayed == ENS_OK && hash == present_hash(twin));
    HAPPENED(twin->player.world, REPLAYED);
}

static void lose_history(Twin *twin) {
    memset(twin->marks, 0, sizeof twin->marks);
    twin->player.weather = NULL;
    if (twin->keeps_history) twin->marks[twin->course->step] = ens_mark(twin->player.world);
}

static void move_to(Twin *twin, ens_world *world) {
    expect(twin, world != NULL);
    replay_recording(twin);
    if (twin->spare != world) ens_destroy_world(twin->spare);
    twin->spare = twin->player.world;
    twin->player.world = world;
    lose_history(twin);
    start_recording(twin);
}

static void load_present(Twin *twin, ens_world *world) {
    expect(twin, ens_load(world, twin->course->save.bytes, twin->course->save.size, NULL) == ENS_OK);
}

/* Returns false if the bounds have dropped the mark. */
static bool rewind_to(Twin *twin, ens_moment mark) {
    ens_status status = ens_rewind(twin->player.world, mark);
    expect(twin, status == ENS_OK || (status == ENS_ERROR_STALE && is_bounded(twin)));
    if (status) HAPPENED(twin->player.world, OUTRAN_HISTORY);
    twin->player.weather = NULL;
    return status == ENS_OK;
}

static void undo(Twin *twin) {
    expect(twin, ens_undo(twin->player.world) == ENS_OK);
    twin->player.weather = NULL;
}

static void redo(Twin *twin) {
    expect(twin, ens_redo(twin->player.world) == ENS_OK);
    twin->player.weather = NULL;
}

/* Detours. Each returns whether it took place. */

/* A rewind that failed may have left writes, and a move starts with none. */
static void wander(Twin *twin) {
    ens_flush(twin->player.world);
    for (int left = 1 + below(&twin->random, 3); left > 0; left--) play_move(&twin->player, &twin->random);
}

static bool wander_and_load(Twin *twin) {
    wander(twin);
    if (one_in(&twin->random, 2)) make_writes(&twin->player, &twin->random);
    load_present(twin, twin->player.world);
    lose_history(twin);
    return true;
}

static bool wander_and_rewind(Twin *twin) {
    ens_moment mark = twin->marks[twin->course->step];
    wander(twin);
    if (one_in(&twin->random, 2)) make_writes(&twin->player, &twin->random);
    return rewind_to(twin, mark) || !wander_and_load(twin);
}

/* The first rewind counts the actions. */
static bool wander_and_undo(Twin *twin) {
    ens_world *world = twin->player.world;
    wander(twin);
    uint64_t far_hash = checked_hash(twin);
    ens_moment far = ens_mark(world);
    uint32_t far_undoable = ens_read_history(world).undoable;
    if (!rewind_to(twin, twin->marks[twin->course->step])) return !wander_and_load(twin);
    uint32_t actions = far_undoable - ens_read_history(world).undoable;
    expect(twin, rewind_to(twin, far) && checked_hash(twin) == far_hash);
    for (uint32_t i = 0; i < actions; i++) undo(twin);
    return actions > 0;
}

static bool undo_and_redo(Twin *twin) {
    uint64_t hashes[6];
    int count = 0, wanted = 1 + below(&twin->random, COUNT_OF(hashes));
    for (; count < wanted && ens_read_history(twin->player.world).undoable; count++) {
        undo(twin);
        hashes[count] = checked_hash(twin);
    }
    for (int i = count; i-- > 0; redo(twin)) expect(twin, checked_hash(twin) == hashes[i]);
    return count > 0;
}

static bool write_and_undo(Twin *twin) {
    make_writes(&twin->player, &twin->random);
    ens_spawn(twin->player.world);
    undo(twin);
    return true;
}

/* As rollback netcode does. */
static bool rewind_and_play_again(Twin *twin) {
    const Course *course = twin->course;
    int step = course->step - 1 - below(&twin->random, 5);
    if (step < 0 || !twin->marks[step].id || !rewind_to(twin, twin->marks[step])) return false;
    expect(twin, checked_hash(twin) == course->results[step].hash);
    if (one_in(&twin->random, 4)) {
        expect(twin, ens_forget(twin->player.world, twin->marks[step]) == ENS_OK);
        memset(twin->marks, 0, (size_t)step * sizeof *twin->marks);
    }
    while (step++ < course->step) follow_step(twin, step);
    return true;
}

static bool preview(Twin *twin) {
    ens_world *world = twin->player.world;
    uint64_t beats = twin->player.seat.beats;
    expect(twin, ens_begin_preview(world) == ENS_OK);
    for (int left = 1 + below(&twin->random, 3); left > 0; left--) write_and_act(&twin->player, &twin->random);
    if (ens_flush(world) == ENS_OK) checked_hash(twin);
    expect(twin, ens_end_preview(world) == ENS_OK && twin->player.seat.beats == beats);
    return true;
}

/* If a flush destroys the last player who had a choice and then fails, the next input is two actions: the first is what
 * had been waiting. */
static bool has_work_left(Twin *twin) {
    ens_world *clone = ens_clone(twin->player.world, NULL);
    bool has_work = ens_advance(clone, 0).status > ENS_WAITING || ens_hash(clone) != present_hash(twin);
    ens_destroy_world(clone);
    return has_work;
}

/* A preview foretells what the action does, and one undo takes it back. */
static bool preview_act_and_undo(Twin *twin) {
    ens_world *world = twin->player.world;
    if (has_work_left(twin)) return false;
    Random random = random_from(twin->random.state, 0), same = random;
    ens_begin_preview(world);
    uint64_t seen = take_action(&twin->player, &random), hash = checked_hash(twin);
    ens_end_preview(world);
    expect(twin, take_action(&twin->player, &same) == seen && checked_hash(twin) == hash);
    if (hash != present_hash(twin)) {
        undo(twin);
    } else if (!rewind_to(twin, twin->marks[twin->course->step])) {
        wander_and_load(twin);
    }
    return hash != present_hash(twin);
}

static bool move_to_new_clone(Twin *twin) {
    move_to(twin, ens_clone(twin->player.world, &twin->settings));
    return true;
}

/* The spare has some other state, and writes that await a flush. */
static ens_world *used_world(Twin *twin) {
    if (twin->spare) write_something(twin->spare, &twin->random);
    return twin->spare;
}

static bool move_to_reused_clone(Twin *twin) {
    if (!used_world(twin)) return false;
    expect(twin, ens_clone_into(twin->spare, twin->player.world) == ENS_OK);
    move_to(twin, twin->spare);
    return true;
}

static bool move_to_loaded_world(Twin *twin) {
    ens_world *world = one_in(&twin->random, 2) && used_world(twin) ? twin->spare : create_world(twin);
    load_present(twin, world);
    move_to(twin, world);
    return true;
}

static bool wander_and_clone_back(Twin *twin) {
    ens_world *clone = ens_clone(twin->player.world, NULL);
    wander(twin);
    ens_status status = ens_clone_into(twin->player.world, clone);
    ens_destroy_world(clone);
    expect(twin, status == ENS_OK);
    lose_history(twin);
    return true;
}

/* A waiting world carries what cancelling needs, even through a save. */
static bool act_and_cancel(Twin *twin) {
    ens_world *world = twin->player.world;
    if (ens_waiting(world) || has_work_left(twin)) return false;
    take_action(&twin->player, &twin->random);
    bool reloads = one_in(&twin->random, 2);
    if (reloads) {
        expect(twin, ens_save(world, &twin->save) == ENS_OK);
        expect(twin, ens_load(world, twin->save.bytes, twin->save.size, NULL) == ENS_OK);
    }
    ens_choice choice = choose_choice(world, &twin->random);
    if (choice.cancellable) {
        expect(twin, ens_cancel_choice(world, choice) == ENS_OK);
    } else {
        load_present(twin, world);
    }
    lose_history(twin);
    return choice.cancellable;
}

static const struct {
    const char *name;
    bool (*run)(Twin *);
    bool needs_history;
} detours[] = {
    {"wander and rewind", wander_and_rewind, true},
    {"wander and undo", wander_and_undo, true},
    {"undo and redo", undo_and_redo, true},
    {"write and undo", write_and_undo, true},
    {"rewind and play again", rewind_and_play_again, true},
    {"preview, act and undo", preview_act_and_undo, true},
    {"preview", preview, false},
    {"act and cancel", act_and_cancel, false},
    {"wander and load", wander_and_load, false},
    {"wander and clone back", wander_and_clone_back, false},
    {"move to a new clone", move_to_new_clone, false},
    {"move to a reused clone", move_to_reused_clone, false},
    {"move to a loaded world", move_to_loaded_world, false},
};

/* A twin with a history usually keeps it, so that it grows long. */
static void take_detour(Twin *twin) {
    bool uses_history = twin->keeps_history && one_in(&twin->random, 2), waits = ens_waiting(twin->player.world);
    int kind;
    do kind = below(&twin->random, COUNT_OF(detours));
    while (detours[kind].needs_history ? !twin->keeps_history : uses_history);
    twin->doing = detours[kind].name;
    tell(twin->player.world, "  %s\n", twin->doing);
    twin->player.seat.tally->detours[kind][waits] += detours[kind].run(twin);
}

#endif
