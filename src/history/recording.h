/* Recordings, as docs/format.md has them: what the recorder and the replayer share, and what the rest needs of each. */
#ifndef ENSUE_HISTORY_RECORDING_H
#define ENSUE_HISTORY_RECORDING_H

#include "base/framing.h"
#include "history/load.h"

enum { FRAME_STATE = 1, FRAME_ACTION, FRAME_JUMP, FRAME_END };
enum { BLOCK_INPUT = 1, BLOCK_CHANGES, BLOCK_BEATS };
enum { CHANGE_GENERATION = 1, CHANGE_ADD, CHANGE_SET, CHANGE_REMOVE, CHANGE_REMOVE_SHOWN, CHANGE_REMOVE_GHOST };

/* Beats. Reading one keeps its payloads in the arena, unless that is NULL. Its cause must come before `position`. */

void ens_put_beat(Encoder *encoder, const ens_beat *beat);
ens_beat ens_get_beat(Decoder *decoder, int64_t position, Arena *arena);

/* Changes. */

typedef struct ChangeWriter {
    Encoder encoder;
    bool keeps_removed; /* with its last value, which rules are about to be shown */
} ChangeWriter;

/* An EditVisitor's function, whose context is a ChangeWriter. */
void ens_put_change(void *writer, const Edit *edit);

/* Overwrites the decoder's store with all the changes that it has left. If `ghosts` is not NULL, it lists there the
 * components that went with their entities: a column above a slot. */
void ens_get_changes(Decoder *decoder, Pairs *ghosts);

/* The recorder. */

/* Where a recording goes besides its buffer. Both report any failure. */
typedef struct Sink {
    bool (*write)(struct Sink *sink, Reporter *reporter, const ens_buffer *bytes);
    void (*close)(struct Sink *sink, const Memory *memory); /* also frees it */
} Sink;

/* Takes over the sink, which may be NULL, even on failure. With a sink, `buffer` is NULL. */
ens_status ens_start_recording(ens_world *world, ens_buffer *buffer, Sink *sink);

/* Marks any recording as whole, and stops it. */
void ens_end_recording(ens_world *world);

/* A failure in noting an input fails its action. One in the others stops the recording. */
void ens_note_input(ens_world *world, const Input *input);
void ens_record_action(ens_world *world);
void ens_record_state(ens_world *world);

/* An undo, redo or rewind is these three, with any number of edits. */
void ens_begin_jump(ens_world *world, int64_t actions);
void ens_record_edit(struct Recorder *recorder, const Edit *edit);
void ens_end_frame(ens_world *world);

/* The replayer. */

/* Takes over the buffer, even on failure. Errors give this name for it. */
ens_status ens_begin_replay(ens_world *world, ens_buffer bytes, const ens_load_desc *desc, const char *name);
void ens_end_replay(ens_world *world);

#endif
