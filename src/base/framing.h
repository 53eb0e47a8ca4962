/* Frames: bytes in pieces, each with a checksum that the one before seeds. So one that is missing, repeated or out of
 * order is found too. */
#ifndef ENSUE_BASE_FRAMING_H
#define ENSUE_BASE_FRAMING_H

#include "base/bytes.h"

/* A frame starts with its size and the complement of that, so that damage there is not taken for a cut. */
enum { FRAME_HEADER = 2 * sizeof(uint32_t) };

typedef struct Framer {
    size_t start; /* of the open frame */
    uint64_t checksum;
} Framer;

void ens_open_frame(Framer *framer, const Writer *out, unsigned kind);

/* After a failure, it takes the frame out again. */
void ens_seal_frame(Framer *framer, const Writer *out);

typedef enum Framing { FRAME_IS_WHOLE, FRAME_IS_CUT, FRAME_IS_DAMAGED } Framing;

/* Moves past a frame that is whole, updates the checksum, and gives its body, which starts with its kind. */
Framing ens_get_frame(Reader *in, uint64_t *checksum, Reader *body);

#endif
