/* Recordings: a save, then all that the host does, with what came of it. All are for the host, outside any transaction
 * or preview. */
#ifndef ENSUE_RECORDINGS_H
#define ENSUE_RECORDINGS_H

#include "ensue/saves.h"

ENS_BEGIN_

/* Flushes, replaces the buffer's contents, and from then on appends each action, undo, redo, rewind and load to it. The
 * buffer must stay where it is until the recording stops. To stream it, take its bytes between calls and set its size
 * to 0. A world makes one recording at a time. */
ENS_API ens_status ens_record(ens_world *world, ens_buffer *buffer);

/* Likewise into a file, which it empties first: unlike a save, one that fails to be written costs the old file. Each
 * action is handed to the system as it commits, so a crash of the program loses none of those. */
ENS_API ens_status ens_record_file(ens_world *world, const char *path);

/* Flushes, and marks the recording as whole. Destroying the world does the latter too. If the disk or memory gave out
 * earlier, that was logged and play went on unrecorded: this returns that error. With no recording it does nothing. */
ENS_API ens_status ens_stop_recording(ens_world *world);

/* Copies a recording, checks all of it, and loads its start into the world. The bytes are not trusted: any failure
 * leaves the world as it was. Renames and drops apply, but ENS_ERROR_VERSION refuses a recording that needs a
 * migration, or that has timers, attachments or choices of what has been dropped. */
ENS_API ens_status ens_start_replay(ens_world *world, const void *bytes, size_t size, const ens_load_desc *desc);
ENS_API ens_status ens_start_replay_file(ens_world *world, const char *path, const ens_load_desc *desc);

/* Does the next thing that the host did, which runs the rules, and compares the state with the recorded one. Returns
 * false if there was nothing left or it failed, and ens_read_replay says which. A difference is ENS_ERROR_DIVERGED,
 * whose message names the action and the first field; the world is left as its own rules made it.
 *
 *     while (ens_replay_next(world)) continue; */
ENS_API bool ens_replay_next(ens_world *world);

/* Gives up what is left of a replay, so that the game can be played on from here. With no replay it does nothing. */
ENS_API ens_status ens_stop_replay(ens_world *world);

typedef struct ens_replay_info {
    ens_status status;      /* ENS_OK, or the error that stopped it */
    uint64_t played, count; /* actions, undos and the like; one that failed is not counted as played */
    bool cut_short;         /* the recording was never stopped, so it ends with its last whole action */
} ens_replay_info;

/* Of the latest replay that started; zero if none has. */
ENS_API ens_replay_info ens_read_replay(const ens_world *world);

ENS_END_

#endif
