/* Writing and reading portable bytes. A fixed-size integer is little-endian, and any other is LEB128.
 *
 * Both sides report to a reporter that is catching, and carry on harmlessly after a failure. So callers look for one
 * only where they loop, and at the end. */
#ifndef ENSUE_BASE_BYTES_H
#define ENSUE_BASE_BYTES_H

#include "base/memory.h"
#include "ensue/saves.h"

/* XXH64. */
uint64_t ens_checksum(const unsigned char *bytes, size_t size, uint64_t seed);

HOT_INLINE uint64_t load_little(const unsigned char *bytes, size_t size) {
    if (is_little_endian()) return load_bits(bytes, size);
    uint64_t bits = 0;
    while (size > 0) bits = bits << 8 | bytes[--size];
    return bits;
}

HOT_INLINE void store_little(unsigned char *bytes, size_t size, uint64_t bits) {
    if (is_little_endian()) store_bits(bytes, size, bits);
    for (size_t i = 0; !is_little_endian() && i < size; i++, bits >>= 8) bytes[i] = (unsigned char)bits;
}

typedef struct Writer {
    ens_buffer *buffer;
    const Memory *memory;
} Writer;

bool ens_grow_buffer(const Writer *out, size_t more);

/* Room for more bytes at the end, good until the next write; or NULL. */
HOT_INLINE unsigned char *put_room(const Writer *out, size_t size) {
    ens_buffer *buffer = out->buffer;
    if (UNLIKELY(buffer->capacity_ - buffer->size <= size) && !ens_grow_buffer(out, size)) return NULL;
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

HOT_INLINE void put_fixed(const Writer *out, size_t size, uint64_t bits) {
    unsigned char *room = put_room(out, size);
    if (room) store_little(room, size, bits);
}

static inline void put_number(const Writer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7) put_fixed(out, 1, number | 0x80);
    put_fixed(out, 1, number);
}

/* Zigzag, so that small negative numbers are short too. */
static inline void put_signed(const Writer *out, int64_t number) {
    put_number(out, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

void ens_put_bytes(const Writer *out, const void *bytes, size_t size);

/* A length and then the bytes. NULL is as "". */
void ens_put_string(const Writer *out, const char *string);

typedef struct Reader {
    const unsigned char *at, *end;
    Reporter *reporter;
} Reader;

static inline size_t bytes_left(const Reader *in) { return (size_t)(in->end - in->at); }
static inline bool has_failed(const Reader *in) { return in->reporter->failure != ENS_OK; }
static inline bool has_more(const Reader *in) { return in->at < in->end && !has_failed(in); }

/* Reports the bytes as corrupt, skips the rest of them, and returns false. */
COLD bool ens_malformed(Reader *in, const char *problem);

/* The next bytes, or NULL if there are too few. */
HOT_INLINE const unsigned char *get_bytes(Reader *in, uint64_t size) {
    if (UNLIKELY(size > bytes_left(in))) return ens_malformed(in, "it claims more than it holds"), NULL;
    in->at += size;
    return in->at - size;
}

/* These give 0 on failure. */

HOT_INLINE uint64_t get_fixed(Reader *in, size_t size) {
    const unsigned char *bytes = get_bytes(in, size);
    return bytes ? load_little(bytes, size) : 0;
}

uint64_t ens_get_long_number(Reader *in);

HOT_INLINE uint64_t get_number(Reader *in) {
    return LIKELY(in->at < in->end && *in->at < 0x80) ? *in->at++ : ens_get_long_number(in);
}

static inline int64_t get_signed(Reader *in) {
    uint64_t number = get_number(in);
    return (int64_t)(number >> 1 ^ (0 - (number & 1)));
}

HOT_INLINE uint32_t get_below(Reader *in, uint32_t limit) {
    uint64_t number = get_number(in);
    return LIKELY(number < limit) ? (uint32_t)number : ens_malformed(in, "a number is out of range");
}

/* A count of things that each take this many bytes or more. */
static inline uint32_t get_count(Reader *in, size_t least_size) {
    uint64_t count = get_number(in);
    bool fits = count <= bytes_left(in) / least_size && count <= INT32_MAX;
    return fits ? (uint32_t)count : ens_malformed(in, "it claims more than it holds");
}

#endif
