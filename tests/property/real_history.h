/* The real world's ways of going back to a moment, and its recordings. */
#ifndef ENSUE_TESTS_PROPERTY_REAL_HISTORY_H
#define ENSUE_TESTS_PROPERTY_REAL_HISTORY_H

#include "side.h"

/* One state, kept in every form. */
typedef struct Moment {
    ens_moment mark;
    uint32_t undoable;
    uint64_t hash;
    ens_buffer save;
    ens_world *clone;
} Moment;

typedef struct Real {
    Side side;
    const Setup *setup;
    ens_world_desc settings;
    ens_world *world;
    ens_changes *changes;
    ens_error surprise; /* the first error of a kind that no script provokes */

    Moment moments[MOMENTS];
    ens_buffer save, recording;
    struct Real *replayer; /* the side on which recordings are replayed, if it makes them */
    long replayed;
} Real;

static Real *real_of(Side *side) { return (Real *)side; }
static ens_world *world_of(Side *side) { return real_of(side)->world; }

#define require(real, condition)                                                                    \
    do {                                                                                            \
        if (!(condition))                                                                           \
            fail_msg("seed %llu: not %s (%s)", (unsigned long long)(real)->setup->seed, #condition, \
                     (real)->surprise.message);                                                     \
    } while (0)

/* The world's own hash, which it keeps up to date from then on, must equal one computed afresh. */
static uint64_t checked_hash(Real *real) {
    uint64_t afresh = hash_afresh(real->world);
    if (real->setup->hashes) require(real, ens_hash(real->world) == afresh);
    return afresh;
}

static void real_hash(Side *side) { checked_hash(real_of(side)); }

/* Recordings. */

static void start_recording(Real *real) {
    if (real->replayer) require(real, ens_record(real->world, &real->recording) == ENS_OK);
}

static void replay_recording(Real *real) {
    Real *replayer = real->replayer;
    if (!replayer) return;
    ens_flush(real->world);
    require(real, ens_stop_recording(real->world) == ENS_OK);
    require(replayer, replay_all(replayer->world, &real->recording) == ENS_OK && !replayer->surprise.status);
    require(real, ens_hash(replayer->world) == checked_hash(real));
    real->replayed += (long)ens_read_replay(replayer->world).played;
}

/* Moments. */

static void real_keep_moment(Side *side, int number) {
    Real *real = real_of(side);
    Moment *moment = &real->moments[number];
    if (real->setup->keeps_history) moment->mark = ens_mark(real->world);
    moment->undoable = ens_read_history(real->world).undoable;
    moment->hash = checked_hash(real);
    require(real, ens_save(real->world, &moment->save) == ENS_OK);
    if (moment->clone) require(real, ens_clone_into(moment->clone, real->world) == ENS_OK);
    if (!moment->clone) moment->clone = ens_clone(real->world, NULL);
    require(real, moment->clone != NULL);
}

static void replace_world(Real *real, ens_world *world) {
    require(real, world != NULL);
    replay_recording(real);
    ens_destroy_changes(real->changes);
    ens_destroy_world(real->world);
    real->world = world;
    real->changes = ens_create_changes(world);
    start_recording(real);
}

static void step_to(Real *real, const Moment *moment) {
    while (ens_read_history(real->world).undoable > moment->undoable) require(real, ens_undo(real->world) == ENS_OK);
    while (ens_read_history(real->world).undoable < moment->undoable) require(real, ens_redo(real->world) == ENS_OK);
}

static void real_go_to_moment(Side *side, int number, Way way) {
    Real *real = real_of(side);
    const Moment *moment = &real->moments[number];
    if (way == BY_NEW_CLONE) replace_world(real, ens_clone(moment->clone, &real->settings));
    if (way == BY_LOAD_ELSEWHERE)
        replace_world(real, ens_create_world((ens_rulebook *)ens_world_rulebook(real->world), &real->settings));
    switch (way) {
    case BY_REWIND: require(real, ens_rewind(real->world, moment->mark) == ENS_OK); break;
    case BY_STEPS: step_to(real, moment); break;
    case BY_ONE_UNDO: require(real, ens_undo(real->world) == ENS_OK); break;
    case BY_ONE_REDO: require(real, ens_redo(real->world) == ENS_OK); break;
    case BY_REUSED_CLONE: require(real, ens_clone_into(real->world, moment->clone) == ENS_OK); break;
    case BY_NEW_CLONE: break;
    default: require(real, ens_load(real->world, moment->save.bytes, moment->save.size, NULL) == ENS_OK);
    }
    require(real, checked_hash(real) == moment->hash);
    require(real, ens_save(real->world, &real->save) == ENS_OK && same_bytes(&real->save, &moment->save));
}

static ens_status real_begin_preview(Side *side) { return ens_begin_preview(world_of(side)); }
static void real_end_preview(Side *side) { ens_end_preview(world_of(side)); }

static void free_history(Real *real) {
    for (Moment *moment = real->moments; moment < real->moments + MOMENTS; moment++) {
        ens_free_buffer(&moment->save);
        ens_destroy_world(moment->clone);
    }
    ens_free_buffer(&real->save);
    ens_free_buffer(&real->recording);
}

#endif
