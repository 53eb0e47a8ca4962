/* Writing a rulebook's description and a world's values, as docs/format.md has them. */
#ifndef ENSUE_HISTORY_ENCODER_H
#define ENSUE_HISTORY_ENCODER_H

#include "base/bytes.h"
#include "history/history.h"

enum { FORMAT_VERSION = 1, MAGIC_SIZE = 8 };

#define SAVE_MAGIC      "ENSUESAV"
#define RECORDING_MAGIC "ENSUEREC"
#define FEED_MAGIC      "ENSUEFED"

/* A text or list is one of these, or refers to the n-th that has been written as REPEATED_VALUE + n. */
enum { EMPTY_VALUE, NEW_VALUE, REPEATED_VALUE };

/* A text or list that has been written. A list is shared only within its field, which gives its items their meaning. */
typedef struct Written {
    uint64_t id; /* 0 in an empty entry */
    const ens_field_desc *field;
    uint32_t position;
} Written;

typedef struct Encoder {
    Writer out;
    Store *store;
    bool is_strict; /* a value that its field cannot hold is an error, and not written as zero */
    Written *written;
    uint32_t written_count, capacity;
} Encoder;

static inline Encoder make_encoder(Store *store, ens_buffer *buffer) {
    return (Encoder){.out = {buffer, &store->memory}, .store = store};
}

/* Forgets the texts and lists written so far. Call it at the end too. */
void ens_reset_encoder(Encoder *encoder);

void ens_put_elements(Encoder *encoder, const Type *type, const ens_field_desc *field, const char *elements,
                      uint32_t count);

/* Some neighbouring values. */
void ens_put_rows(Encoder *encoder, const Type *type, const char *values, uint32_t count);

void ens_put_preamble(const Writer *out, const char *magic);
void ens_put_description(const Writer *out, const ens_rulebook *book);

/* Appends a whole save. No write may await a flush. */
void ens_put_save(Store *store, ens_buffer *buffer);

#endif
