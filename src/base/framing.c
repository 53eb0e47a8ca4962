#include "base/framing.h"

void ens_open_frame(Framer *framer, const Writer *out, unsigned kind) {
    framer->start = out->buffer->size;
    put_room(out, FRAME_HEADER);
    put_number(out, kind);
}

void ens_seal_frame(Framer *framer, const Writer *out) {
    Reporter *reporter = out->memory->reporter;
    size_t size = out->buffer->size - framer->start - FRAME_HEADER;
    if (!reporter->failure && size > INT32_MAX)
        ens_report(reporter, ENS_ERROR_LIMIT, "an action or a state takes more than 2 GiB");
    unsigned char *checksum = reporter->failure ? NULL : put_room(out, sizeof framer->checksum);
    if (!checksum) {
        out->buffer->size = framer->start;
        return;
    }
    unsigned char *header = out->buffer->bytes + framer->start;
    store_little(header, sizeof(uint32_t), size);
    store_little(header + sizeof(uint32_t), sizeof(uint32_t), ~size);
    framer->checksum = ens_checksum(header + FRAME_HEADER, size, framer->checksum);
    store_little(checksum, sizeof framer->checksum, framer->checksum);
}

Framing ens_get_frame(Reader *in, uint64_t *checksum, Reader *body) {
    if (bytes_left(in) < FRAME_HEADER) return FRAME_IS_CUT;
    uint64_t size = load_little(in->at, sizeof(uint32_t));
    if (size + load_little(in->at + sizeof(uint32_t), sizeof(uint32_t)) != UINT32_MAX) return FRAME_IS_DAMAGED;
    if (bytes_left(in) - FRAME_HEADER < size + sizeof *checksum) return FRAME_IS_CUT;
    *body = (Reader){in->at + FRAME_HEADER, in->at + FRAME_HEADER + size, in->reporter};
    uint64_t next = ens_checksum(body->at, (size_t)size, *checksum);
    if (next != load_little(body->end, sizeof next)) return FRAME_IS_DAMAGED;
    *checksum = next;
    in->at = body->end + sizeof next;
    return FRAME_IS_WHOLE;
}
