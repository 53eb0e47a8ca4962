#include "base/bytes.h"

#define PRIME_1 UINT64_C(0x9E3779B185EBCA87)
#define PRIME_2 UINT64_C(0xC2B2AE3D27D4EB4F)
#define PRIME_3 UINT64_C(0x165667B19E3779F9)
#define PRIME_4 UINT64_C(0x85EBCA77C2B2AE63)
#define PRIME_5 UINT64_C(0x27D4EB2F165667C5)

static uint64_t rotate(uint64_t word, unsigned by) { return word << by | word >> (64 - by); }
static uint64_t absorb(uint64_t lane, uint64_t word) { return rotate(lane + word * PRIME_2, 31) * PRIME_1; }
static uint64_t merge(uint64_t sum, uint64_t lane) { return (sum ^ absorb(0, lane)) * PRIME_1 + PRIME_4; }

static uint64_t sum_stripes(const unsigned char *at, size_t stripes, uint64_t seed) {
    uint64_t a = seed + PRIME_1 + PRIME_2, b = seed + PRIME_2, c = seed, d = seed - PRIME_1;
    for (; stripes > 0; stripes--, at += 32) {
        a = absorb(a, load_little(at, 8));
        b = absorb(b, load_little(at + 8, 8));
        c = absorb(c, load_little(at + 16, 8));
        d = absorb(d, load_little(at + 24, 8));
    }
    return merge(merge(merge(merge(rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18), a), b), c), d);
}

uint64_t ens_checksum(const unsigned char *bytes, size_t size, uint64_t seed) {
    uint64_t sum = (size >= 32 ? sum_stripes(bytes, size / 32, seed) : seed + PRIME_5) + size;
    size_t at = size / 32 * 32;
    for (; size - at >= 8; at += 8) sum = rotate(sum ^ absorb(0, load_little(bytes + at, 8)), 27) * PRIME_1 + PRIME_4;
    for (; size - at >= 4; at += 4) sum = rotate(sum ^ load_little(bytes + at, 4) * PRIME_1, 23) * PRIME_2 + PRIME_3;
    for (; at < size; at++) sum = rotate(sum ^ bytes[at] * PRIME_5, 11) * PRIME_1;
    sum = (sum ^ sum >> 33) * PRIME_2;
    sum = (sum ^ sum >> 29) * PRIME_3;
    return sum ^ sum >> 32;
}

/* A buffer is its holder's, so no world counts it. */
bool ens_grow_buffer(const Writer *out, size_t more) {
    ens_buffer *buffer = out->buffer;
    Reporter *reporter = out->memory->reporter;
    if (reporter->failure) return false;
    if (more > SIZE_MAX / 4 - MIN(buffer->capacity_, SIZE_MAX / 4))
        return !ens_report(reporter, ENS_ERROR_MEMORY, "out of memory: a buffer cannot grow by %zu bytes", more);
    if (!buffer->bytes) buffer->allocator_ = out->memory->allocator;
    size_t capacity = MAX(buffer->size + more + 1, MAX(buffer->capacity_ + buffer->capacity_ / 2, 1024));
    void *bytes =
        ens_resize(&(Memory){buffer->allocator_, reporter, NULL, 0}, buffer->bytes, buffer->capacity_, capacity);
    if (!bytes) return false;
    buffer->bytes = bytes;
    buffer->capacity_ = capacity;
    return true;
}

void ens_free_buffer(ens_buffer *buffer) {
    if (!buffer) return;
    ens_release(&(Memory){.allocator = buffer->allocator_}, buffer->bytes, buffer->capacity_);
    *buffer = (ens_buffer){0};
}

void ens_put_bytes(const Writer *out, const void *bytes, size_t size) {
    unsigned char *room = put_room(out, size);
    if (room && size) memcpy(room, bytes, size);
}

void ens_put_string(const Writer *out, const char *string) {
    size_t length = string ? strlen(string) : 0;
    put_number(out, length);
    ens_put_bytes(out, string, length);
}

bool ens_malformed(Reader *in, const char *problem) {
    ens_report(in->reporter, ENS_ERROR_CORRUPT, "it is malformed: %s", problem);
    in->at = in->end;
    return false;
}

uint64_t ens_get_long_number(Reader *in) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = get_fixed(in, 1);
        number |= (byte & 0x7F) << shift;
        if (byte < 0x80) return has_failed(in) ? 0 : number;
    }
    return ens_malformed(in, "a number is too long");
}
