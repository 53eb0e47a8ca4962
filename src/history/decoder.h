/* Reading values by a legend. Whatever it stores is a value that its field can hold. */
#ifndef ENSUE_HISTORY_DECODER_H
#define ENSUE_HISTORY_DECODER_H

#include "history/legend.h"

/* A text or list that has been read. */
typedef struct Known {
    uint64_t id;
    const SavedField *field; /* NULL for a text */
} Known;

typedef struct Decoder {
    Reader in;
    Store *store; /* that gets the texts and lists, and the errors */
    Legend *legend;
    const ens_load_desc *desc;
    Array(Known) known;
    uint32_t slot_limit;              /* for changes */
    bool allows_orphans, has_orphans; /* timers, attachments or choices that have lost what they were of */
} Decoder;

static inline void free_decoder(Decoder *decoder) { array_free(&decoder->store->memory, &decoder->known); }

/* Today's label for a saved one, or DROPPED. One that has no place is a loss. */
uint32_t ens_place_label(Decoder *decoder, SavedLabels *labels, uint64_t label);

static inline uint32_t get_label(Decoder *decoder, unsigned table) {
    return ens_place_label(decoder, &decoder->legend->tables[table], get_number(&decoder->in));
}

/* Reads a type's number. If it has no place, that is a loss. */
static inline SavedType *get_type(Decoder *decoder) {
    uint32_t label = get_below(&decoder->in, decoder->legend->tables[TYPE_LABELS].count);
    ens_place_label(decoder, &decoder->legend->tables[TYPE_LABELS], label);
    return &decoder->legend->types[label];
}

/* These read into a value of today's type; or if that is NULL, past the bytes. */

void ens_get_elements(Decoder *decoder, const SavedType *type, SavedField *field, Stretch elements, char *value);
void ens_get_rows(Decoder *decoder, const SavedType *type, char *values, uint32_t count);

#endif
