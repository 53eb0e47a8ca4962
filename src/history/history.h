/* What a world remembers beyond its state. Each action's journal becomes swaps as it commits, and the timeline, the
 * hash and a recording all read those. A world that needs none of this has no History, and pays nothing. */
#ifndef ENSUE_HISTORY_HISTORY_H
#define ENSUE_HISTORY_HISTORY_H

#include "ensue/history.h"
#include "ensue/recordings.h"
#include "ensue/why.h"
#include "rules/inputs.h"

/* Who made an action's swaps, from this one on. */
typedef struct Blame {
    uint32_t swap; /* counted from the action's first */
    int32_t beat;  /* or -1 */
    const char *rule;
} Blame;

/* An action's beats, and all that they point to, in one allocation. */
typedef struct Trace {
    size_t size;
    int64_t tick;
    uint64_t beats_before;
    uint32_t beat_count, blame_count;
    ens_beat *beats;
    Blame *blames;
} Trace;

/* A moment, and the action that led to it. */
typedef struct Step {
    uint64_t mark; /* these rise */
    Place end;     /* of its swaps */
    Trace *trace;  /* or NULL */
} Step;

/* The earliest step is only a moment: its swaps, like those before, wait to be cleared away. */
typedef struct Timeline {
    Swaps swaps;
    Array(Step) steps;
    uint32_t earliest, present;
    uint64_t marks;
    size_t trace_bytes;
    bool is_kept;
} Timeline;

/* The action that is about to commit. Its swaps follow the timeline's last. */
typedef struct Draft {
    bool is_ready;
    uint32_t records, beats; /* how many it was made from */
    Array(Place) places;     /* if the world is traced: where each record's swaps start, and where the last's end */
    Trace *trace;
} Draft;

/* The first of the sync test's two runs. */
typedef struct Rehearsal {
    bool is_done;
    ens_status outcome;
    uint32_t first_record, first_beat;
    uint64_t changes; /* what it added to the hash */
    Swaps swaps;      /* with its results */
    Pairs beats;      /* a hash of each, and its event's number */
} Rehearsal;

typedef struct HashedList {
    uint64_t id;
    const Labels *labels;
    uint64_t content;
} HashedList;

typedef struct History {
    Timeline timeline;
    Draft draft;
    Stretch latest; /* the swaps of the latest action, until the next begins */

    bool hashes; /* `hash` is that of the state as of the last commit, and is kept so */
    uint64_t hash;
    size_t state_size, changed_size; /* at the last full hash, and since the last ens_hash */
    HashedList hashed_lists[32];

    /* What the views need. */
    bool is_followed, keeps_beats, wants_spans;
    bool missed_writes; /* they began to follow while some awaited a flush */

    struct Recorder *recorder;
    ens_status recording_failure;
    struct Replay *replay;
    ens_replay_info replayed;
    bool is_replaying; /* the open action is a recorded one */
    bool feigns_jump;  /* and it makes the changes of an undo or redo that the timeline cannot */
    Rehearsal rehearsal;

    /* What ens_why last returned. */
    Words sides;
    Array(ens_cause) causes;
} History;

bool ens_init_history(ens_world *world);
void ens_free_history(ens_world *world);

/* The world's, made if need be; or NULL. */
History *ens_history_of(ens_world *world);

/* Makes the world journal, trace and report as much as its History now needs. */
void ens_update_observer(ens_world *world);

/* Refuses a call that is not the host's, or that is inside a transaction or preview. */
ens_status ens_need_rest(ens_world *world, const char *call);

/* The timeline. */

static inline Place timeline_end(const Timeline *timeline) {
    return timeline->steps.items[timeline->steps.count - 1].end;
}

/* Makes the draft the present, in place of all that could be redone. */
void ens_add_step(ens_world *world);

/* Leaves only the present, as a new moment. */
void ens_clear_timeline(ens_world *world);

/* Goes back or forward by some actions. ENS_REFUSED if it has too few. */
ens_status ens_travel(ens_world *world, int64_t actions);

/* Of the draft; or NULL. */
Trace *ens_make_trace(ens_world *world);

/* Replacing the state. Reserving is all that can fail, and `finish` must follow the copy. */
bool ens_reserve_state(ens_world *world, ens_world *source);
void ens_copy_state(ens_world *world, ens_world *source);
void ens_finish_state(ens_world *world);

/* All three of those. */
bool ens_copy_world(ens_world *target, ens_world *source);

/* What a clone takes from a world. */
ens_world_desc ens_inherited_settings(const ens_world *world);

/* Leaves a new world with no timers, and no trace of having had any. */
void ens_end_all_timers(ens_world *world);

/* A world for checking things in, with the same rulebook and allocator. It logs nothing, and its first error stays in
 * failure_of. If it cannot be made, this reports that to `world` and returns NULL. */
ens_world *ens_create_scratch_world(ens_world *world);

/* The hash. */

typedef struct Hasher {
    const Store *store;
    uint64_t *hash;
} Hasher;

/* An EditVisitor's function, whose context is a Hasher. */
void ens_hash_edit(void *hasher, const Edit *edit);

/* Both go by content: an enum, text or list has the same one in any world. */
uint64_t ens_element_content(const Store *store, const Type *type, const ens_field_desc *field, const char *element);
uint64_t ens_value_content(const Store *store, const Type *type, const char *value);

/* The sync test. */
void ens_rehearse_input(ens_world *world, const Input *input);
void ens_compare_with_rehearsal(ens_world *world, ens_status outcome);

#endif
