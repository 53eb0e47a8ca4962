/* A stage: its world, and the cues that wait to be applied to that.
 *
 * Cues come from deltas: of the real world, of a viewer's projection of it, or of the world in which a remote stage
 * checks what it receives. */
#ifndef ENSUE_VIEW_STAGE_H
#define ENSUE_VIEW_STAGE_H

#include "history/load.h"
#include "view/deltas.h"

/* A delta, as a cue applies it. */
typedef struct Write {
    uint32_t slot, generation;
    uint16_t column;
    bool had, has;
    Stretch bytes;
    char *before, *after;
} Write;

/* A cue's turn at an entity, a singleton or the like. It comes once so many of the reads and writes have been shown. */
typedef struct Turnstile {
    uint64_t key;
    uint32_t writes_before, reads_before;
    bool writes;
} Turnstile;

typedef struct Cue {
    ens_cue shown; /* as callers see it */
    struct Cue *previous, *next;
    Write *writes;
    Turnstile *turnstiles;
    uint32_t write_count, turnstile_count;
    ens_world *state; /* that replaces the stage's, or NULL */
    bool holds_ids, is_started;
    size_t size;
    Arena memory; /* which has the cue too */
} Cue;

typedef struct CueList {
    Cue *first, *last;
} CueList;

struct ens_stage {
    ens_world *world;
    ens_feed *feed;
    struct Receiver *receiver;
    CueList waiting;
    Cue *latest;       /* that was shown, which has the world's last action */
    Cue *passed;       /* ens_start_cue has nothing to give up to here, or NULL */
    Table by_id;       /* their addresses */
    Table turns;       /* by a key times two, plus one for writes: how many have been issued, above how many shown */
    Table bookkeeping; /* by the column of one of the library's singletons: the latest cue to have written it */
    Pairs keys;
    uint64_t cues; /* ever */
    size_t max_bytes;
    ens_stage_info info;
};

/* A stage with an empty world, or NULL. */
ens_stage *ens_begin_stage(ens_rulebook *book, const ens_stage_desc *desc, ens_world_desc settings);

/* These return NULL once they have reported why to the stage's world, which must be catching. The deltas are sealed,
 * and the beat has their store's ids. `cause` is how many cues back that is, or 0. */
Cue *ens_make_cue(ens_stage *stage, const Deltas *deltas, const ens_beat *beat, int64_t tick, uint64_t cause);
Cue *ens_make_state_cue(ens_stage *stage, ens_world *state);

void ens_free_cue(ens_stage *stage, Cue *cue);
void ens_append_cue(CueList *list, Cue *cue);

/* Makes all of these cues wait, or frees them all. */
bool ens_queue_cues(ens_stage *stage, CueList cues);

/* Skips if too much is waiting. */
void ens_limit_stage(ens_stage *stage);

void ens_free_receiver(ens_stage *stage);

/* Feeds, as docs/format.md has them. */

enum { FEED_STATE = 1, FEED_CUE };

/* Takes over neither. One of `stage` and `buffer` is NULL. Returns NULL on failure. */
ens_feed *ens_open_feed(ens_world *world, ens_entity viewer, ens_stage *stage, ens_buffer *buffer);

/* Frees it, unless its world is busy. */
bool ens_close_feed(ens_feed *feed);

#endif
