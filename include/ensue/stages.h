/* Stages: read-only copies of a world that lag behind it, so that a UI can show each beat at its own pace.
 *
 * Logic never waits. Each beat that commits becomes a cue. The UI reads the waiting cues, plays them for as long as it
 * likes, and shows each: only then do the stage's world, its listeners and its bindings move.
 *
 * What changes a stage or feed is for the host, and all but destroying one is for outside any transaction or preview.
 */
#ifndef ENSUE_STAGES_H
#define ENSUE_STAGES_H

#include "ensue/choices.h"
#include "ensue/saves.h"
#include "ensue/views.h"

ENS_BEGIN_

typedef struct ens_stage ens_stage;
typedef struct ens_feed ens_feed;

/* The viewer that sees everything, dice included. A viewer that is none is the same if the rulebook hides nothing. If
 * it has ens_define_sight, that is an error, so that a failed lookup of a player gives nothing away. */
#define ENS_ALL_SEEING ENS_LITERAL_(ens_entity, UINT32_MAX)

typedef struct ens_stage_desc {
    ens_entity viewer; /* it has only what this entity sees. Not for a remote stage. */

    /* When the waiting cues take more, the stage skips them all; 64 MiB by default. */
    size_t max_bytes;

    /* For the stage's world. A stage of a world has that world's by default. */
    ens_hub *hub;
    void *user;
    ens_allocator allocator;
    ens_logger logger;

    ens_load_desc receiving; /* for a remote stage: as for a load */
} ens_stage_desc;

/* Flushes, and makes a stage that equals the world. `desc` may be NULL. Returns NULL on failure. */
ENS_API ens_stage *ens_create_stage(ens_world *world, const ens_stage_desc *desc);

/* A stage can outlive its world, and then gets no more cues. NULL is harmless. */
ENS_API void ens_destroy_stage(ens_stage *stage);

/* For reading, evaluating, listening and binding. Its text and list ids are its own. */
ENS_API const ens_world *ens_stage_world(const ens_stage *stage);

/* A playable copy of what the stage shows, as ens_clone makes. That is how a bot looks ahead with only its own view. */
ENS_API ens_world *ens_clone_stage(ens_stage *stage, const ens_world_desc *desc);
ENS_API ens_status ens_clone_stage_into(ens_world *target, ens_stage *stage);

/* What a cue does to one component. */
typedef struct ens_update {
    uint32_t notice; /* ENS_ADDED, ENS_CHANGED or ENS_REMOVED */
    ens_entity entity;
    ens_type type; /* none for the entity itself, which is spawned or destroyed */

    /* NULL where it is absent. Each is the whole value, but a large component that changed has an update for each range
     * that was written, with only those bytes. They are in order, and may overlap. */
    const void *before, *after;
    uint32_t offset, size;
} ens_update;

/* It, and all that it points to, is good until it is shown or skipped. So keep its id. */
typedef struct ens_cue {
    uint64_t id;    /* these rise, and are never 0 */
    uint64_t cause; /* an earlier cue, or 0 */
    int64_t tick;
    ens_beat beat; /* its positions are all -1. An event that was skipped or cancelled has a cue too: see `outcome`. */

    /* All that was written from this beat's start to the next one's, by type and then by entity. */
    const ens_update *updates;
    uint32_t update_count;
} ens_cue;

/* The cue's update of one component, or NULL. */
#define ens_cue_update(cue, entity, Type) ens_cue_update_raw(cue, entity, ENS_TYPE(Type))
ENS_API const ens_update *ens_cue_update_raw(const ens_cue *cue, ens_entity entity, ens_type type);

/* The first waiting cue that comes after this id, or NULL. An id of 0 gives the first of all. */
ENS_API const ens_cue *ens_next_cue(const ens_stage *stage, uint64_t after);

/* The cue, if it is still waiting; or NULL. */
ENS_API const ens_cue *ens_find_cue(const ens_stage *stage, uint64_t id);

/* Whether a cue can be shown now. The first always can. Another can once its cause has been, and so has each earlier
 * one that changes an entity or singleton that it names or changes, or that names an entity that it changes. A rewind,
 * a load and the ending come strictly in order. */
ENS_API bool ens_can_show(const ens_stage *stage, uint64_t id);

/* Gives each cue once, when it can be shown, the earliest first; or NULL if there is none for now. Call it until then
 * in each frame, to start every animation whose turn has come. */
ENS_API const ens_cue *ens_start_cue(ens_stage *stage);

/* Applies a cue, and then tells the stage's listeners and bindings. ENS_REFUSED if it cannot be shown yet. One that has
 * been shown or skipped is harmless. */
ENS_API ens_status ens_show(ens_stage *stage, uint64_t id);

/* Applies all that waits. Listeners get none of its events, but one ENS_BEAT_SKIP; bindings get the net change. */
ENS_API ens_status ens_skip(ens_stage *stage);

typedef struct ens_stage_info {
    uint32_t waiting;
    ens_entity viewer;  /* its own handle for that, if it has one; a load or undo can change it */
    size_t bytes;       /* as `max_bytes` counts them */
    uint64_t overflows; /* how often it has skipped by itself */
} ens_stage_info;

ENS_API ens_stage_info ens_read_stage(const ens_stage *stage);

/* Viewers. */

typedef enum ens_sight {
    ENS_SEES_NOTHING,
    ENS_SEES_PUBLIC, /* that it is there, its place in its family, and the fields and tags of ens_public */
    ENS_SEES_ALL
} ens_sight;

/* Both are asked as each beat ends. They may only read, and must depend on nothing but the world. */
typedef struct ens_sight_desc {
    /* ENS_WORLD stands for the singletons. It is asked again only when something that it read may have changed. */
    ens_sight (*of_entity)(const ens_world *world, ens_entity viewer, ens_entity entity, void *user);

    /* By default, an event is seen as well as the least seen of the entities that it names, or else as ENS_WORLD is. Of
     * another player's answer, at most the public fields are seen. */
    ens_sight (*of_event)(const ens_world *world, ens_entity viewer, const ens_beat *beat, void *user);
    void *user;
} ens_sight_desc;

/* Says what viewers see: ens_define_sight(book, .of_entity = who_sees). A rulebook has one. */
#define ens_define_sight(book, ...) ens_define_sight_raw(book, ENS_NEW_(ens_sight_desc, __VA_ARGS__))
ENS_API ens_status ens_define_sight_raw(ens_rulebook *book, const ens_sight_desc *desc);

/* Makes some fields of a component or event public, as "x, y"; or with NULL, all of them, or a tag. With public sight a
 * component's other fields have their defaults and an event's are zero, and a component that has none is absent. */
#define ens_public(book, Type, fields) ens_public_raw(book, ENS_TYPE(Type), fields)
ENS_API ens_status ens_public_raw(ens_rulebook *book, ens_type type, const char *fields);

/* Feeds: a stage's cues as bytes, for another process. */

/* Flushes, replaces the buffer's contents with the world as `viewer` sees it, and from then on appends each cue. The
 * buffer must stay where it is. Take its bytes between calls, and set its size to 0. Returns NULL on failure. */
ENS_API ens_feed *ens_create_feed(ens_world *world, ens_entity viewer, ens_buffer *buffer);

/* A feed can outlive its world. NULL is harmless. */
ENS_API void ens_destroy_feed(ens_feed *feed);

/* A stage that gets its cues from ens_receive. It is empty until the first. Its rulebook needs the feed's types, and
 * for ens_evaluate its guards and hooks. `desc` may be NULL. Returns NULL on failure. */
ENS_API ens_stage *ens_create_remote_stage(ens_rulebook *book, const ens_stage_desc *desc);

/* Takes the next of the pieces that were taken from a feed's buffer, or several of them together. The bytes are not
 * trusted: a piece that is damaged, cut short, repeated or out of order is refused whole, and the right one can still
 * follow. Errors are those of the stage's world. */
ENS_API ens_status ens_receive(ens_stage *stage, const void *bytes, size_t size);

/* A viewer has handles and tickets of its own, which say nothing of what is hidden. These translate, and give none for
 * what the viewer does not see now. For a feed that hides nothing they change nothing. */

ENS_API ens_entity ens_seen_entity(const ens_feed *feed, ens_entity real);
ENS_API ens_entity ens_real_entity(const ens_feed *feed, ens_entity seen);
ENS_API ens_choice ens_real_choice(const ens_feed *feed, ens_choice seen);

/* What feeds a stage of a world, for translating; NULL for a remote one. The stage owns it. */
ENS_API const ens_feed *ens_stage_feed(const ens_stage *stage);

ENS_END_

#endif
