/* History: marks, undo and redo, previews, clones and the hash. All but ens_rolled and ens_reseed are for the host.
 *
 * Going back or forward restores all of the state exactly, runs no rules, and costs what changed. It ends the loan of
 * every pointer, and cannot be done inside a transaction or preview. An entity, timer or attachment that it takes away
 * may have its handle issued again. */
#ifndef ENSUE_HISTORY_H
#define ENSUE_HISTORY_H

#include "ensue/world.h"

ENS_BEGIN_

/* Names one moment of one world. Its id never comes to name another, and other worlds refuse it as stale. */
typedef struct ens_moment {
    uint64_t id;
} ens_moment;

/* Flushes, and marks the present. A world that keeps no history starts to, from here. Returns none on failure. */
ENS_API ens_moment ens_mark(ens_world *world);

/* Returns to a mark, and discards any writes that await a flush. What it passes can be redone until the next action,
 * and so a mark that lies ahead is still good. A mark that has left the history is ENS_ERROR_STALE. */
ENS_API ens_status ens_rewind(ens_world *world, ens_moment mark);

/* Lets go of the history before a mark, which becomes the earliest moment. One that has already left is harmless. */
ENS_API ens_status ens_forget(ens_world *world, ens_moment mark);

/* Takes back the latest action, or brings back the one last taken back. ENS_REFUSED means that there is none.
 * Writes that await a flush count as the latest action, but cannot be redone. Those that change nothing never count. */
ENS_API ens_status ens_undo(ens_world *world);
ENS_API ens_status ens_redo(ens_world *world);

typedef struct ens_history_info {
    uint32_t undoable, redoable; /* actions that have committed */
    size_t bytes;                /* as `history_bytes` counts them */
} ens_history_info;

ENS_API ens_history_info ens_read_history(const ens_world *world);

/* A preview is a transaction that is always taken back, and that history, recordings and `on_commit` never see. Inside
 * it, send inputs and read the results: ens_last_action has all of its beats so far, and the destroyed stay readable.
 * A choice stops the action as it would in play. As with ens_begin, end one even if beginning it returned an error. */
ENS_API ens_status ens_begin_preview(ens_world *world);
ENS_API ens_status ens_end_preview(ens_world *world);

/* Flushes, and creates a world with the same state and handles, but no history. With no `desc`, it has this world's
 * user pointer, limits, kernel, allocator and logger, and nothing else. A seed in `desc` is ignored. Text and list ids
 * differ between worlds. Returns NULL on failure. */
ENS_API ens_world *ens_clone(ens_world *world, const ens_world_desc *desc);

/* Likewise, but it replaces the state of a world with the same rulebook, and reuses that world's memory. The target
 * keeps its settings, loses its history, and hears of any failure, which leaves it as it was. */
ENS_API ens_status ens_clone_into(ens_world *target, ens_world *source);

/* Gives all dice a new seed, so that a preview or clone reveals nothing of the real rolls. It is an ordinary write. */
ENS_API ens_status ens_reseed(ens_world *world, uint64_t seed);

/* Whether any dice have been rolled since the innermost preview began; or else since the world was created, cloned or
 * loaded. */
ENS_API bool ens_rolled(const ens_world *world);

/* Flushes, and returns a hash of all that affects the future. It goes by content and names, so it is the same on every
 * platform, and whatever the order of definitions. The first call reads the whole world, and later ones cost what has
 * changed. It is no defence against forgery. */
ENS_API uint64_t ens_hash(ens_world *world);

ENS_END_

#endif
