/* Repairs the sizes and checksums of a save, recording or feed that has been tampered with, as docs/format.md has them.
 * It uses xxHash's own library. */
#ifndef ENSUE_TESTS_SEALS_H
#define ENSUE_TESTS_SEALS_H

#include <stddef.h>
#include <stdint.h>
#include <xxhash.h>

enum { PREAMBLE = 12, SAVE_HEADER = PREAMBLE + 8, FRAME_HEADER = 8, CHECKSUM = 8, HASH = 8 };
enum { STATE_FRAME = 1, ACTION_FRAME, JUMP_FRAME, END_FRAME };

static inline uint64_t get_little(const unsigned char *bytes, size_t size) {
    uint64_t number = 0;
    while (size > 0) number = number << 8 | bytes[--size];
    return number;
}

static inline void put_little(unsigned char *bytes, size_t size, uint64_t number) {
    for (size_t i = 0; i < size; i++, number >>= 8) bytes[i] = (unsigned char)number;
}

static inline void seal_save(unsigned char *bytes, size_t size) {
    if (size < SAVE_HEADER + CHECKSUM) return;
    put_little(bytes + PREAMBLE, 8, size);
    put_little(bytes + size - CHECKSUM, CHECKSUM, XXH64(bytes, size - CHECKSUM, 0));
}

/* The size of the body of the frame that starts there, or 0 if no whole one does. */
static inline size_t body_size(const unsigned char *bytes, size_t size, size_t frame) {
    if (size < frame + FRAME_HEADER + CHECKSUM) return 0;
    size_t body = (size_t)get_little(bytes + frame, 4);
    return body > HASH && body <= size - frame - FRAME_HEADER - CHECKSUM ? body : 0;
}

static inline size_t frame_size(size_t body) { return FRAME_HEADER + body + CHECKSUM; }

/* Returns its checksum, which seeds the next. */
static inline uint64_t seal_frame(unsigned char *frame, size_t body, uint64_t seed) {
    uint64_t checksum = XXH64(frame + FRAME_HEADER, body, seed);
    put_little(frame + 4, 4, ~body);
    put_little(frame + FRAME_HEADER + body, CHECKSUM, checksum);
    return checksum;
}

static inline void seal_recording(unsigned char *bytes, size_t size) {
    uint64_t checksum = 0;
    for (size_t frame = PREAMBLE, length; (length = body_size(bytes, size, frame)); frame += frame_size(length)) {
        unsigned char *body = bytes + frame + FRAME_HEADER;
        if (*body == STATE_FRAME) seal_save(body + 1, length - 1 - HASH);
        checksum = seal_frame(bytes + frame, length, checksum);
    }
}

/* Returns where the next number starts. */
static inline size_t skip_number(const unsigned char *bytes, size_t size, size_t at) {
    while (at < size && bytes[at++] & 0x80) continue;
    return at;
}

/* In a feed's state, the save comes after the viewer and the tickets. */
static inline void seal_feed_state(unsigned char *body, size_t size) {
    size_t at = skip_number(body, size, 1);
    while (at < size && body[at]) at = skip_number(body, size, skip_number(body, size, at));
    if (at < size) seal_save(body + at + 1, size - at - 1);
}

#endif
