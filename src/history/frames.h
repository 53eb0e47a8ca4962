/* Reading a recording: its frames, and the state that they lead to, which takes no rules. */
#ifndef ENSUE_HISTORY_FRAMES_H
#define ENSUE_HISTORY_FRAMES_H

#include "history/recording.h"

typedef struct RecordedFrame {
    unsigned kind;
    const unsigned char *start, *end; /* what is between its kind and its hash */
    uint64_t hash;
} RecordedFrame;

/* Checks the checksums and the order of a whole recording. Leaves the reader with its frames, less any last one that
 * was cut short, and fills in `count` and `cut_short`. */
bool ens_open_frames(Reader *in, size_t max_bytes, ens_replay_info *info);

/* For frames that have been checked. False at the end. */
bool ens_next_frame(Reader *in, RecordedFrame *frame);

static inline Decoder decoder_for(Staging *staging, Store *store, const RecordedFrame *frame) {
    return (Decoder){.in = {frame->start, frame->end, &store->reporter},
                     .store = store,
                     .legend = &staging->legend,
                     .desc = &staging->desc,
                     .slot_limit = (uint32_t)MIN(staging->bytes_read, ENS_MAX_ENTITIES)};
}

/* Moves `blocks` past an action's next block, and gives the decoder just its contents. Returns its kind, or 0. */
unsigned ens_next_block(Reader *blocks, Decoder *decoder);

typedef struct RecordedInput {
    Input input; /* with no event or system if that has been dropped */
    bool in_transaction;
} RecordedInput;

/* Reads an input's block, up to any changes. The payload is in `room`. */
RecordedInput ens_get_input(Decoder *decoder, Words *room);

/* Gives a world the changes of an action or jump, as one action of its own that runs no rules. */
ens_status ens_follow_frame(Staging *staging, ens_world *world, const RecordedFrame *frame);

#endif
