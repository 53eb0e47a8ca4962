/* Loading. A save is first read into a world of its own, so that any failure leaves the real one as it was. */
#ifndef ENSUE_HISTORY_LOAD_H
#define ENSUE_HISTORY_LOAD_H

#include "history/decoder.h"

/* The rows of a type whose every byte is valid. They need no staging, and go straight to the real world at the end. */
typedef struct Bulk {
    const SavedType *type;
    Reader in;
} Bulk;

typedef struct Staging {
    ens_load_desc desc; /* with its defaults */
    ens_world *world;   /* a scratch world, which has any error */
    Legend legend;
    Reader description;
    Array(Bulk) bulk;
    bool has_orphans;
    size_t bytes_read; /* of the save and of any changes to it. Each slot that was ever used took some. */
} Staging;

ens_load_desc ens_load_defaults(const ens_load_desc *desc);

/* Checks how a save or recording starts, and leaves the reader after its format version. */
bool ens_get_preamble(Reader *in, const char *magic, size_t max_bytes);

/* Reads a save into a new staging world, in place of any earlier one. If `is_exact`, that gets all of the state as it
 * was saved. Otherwise it leaves out the bulk, and the state has yet to be upgraded. */
bool ens_stage(Staging *staging, ens_world *world, const unsigned char *bytes, size_t size, bool is_exact);

bool ens_needs_migration(const Staging *staging);

/* Brings the staged state up to date with the rulebook. */
bool ens_upgrade(Staging *staging);

/* Tells `world` of the staging world's error, if it has one, after "cannot VERB NAME". Returns the world's failure. */
ens_status ens_pass_on_error(const Staging *staging, ens_world *world, const char *verb, const char *name);

void ens_free_staging(Staging *staging);

/* As ens_load, but errors give this name for the bytes. */
ens_status ens_load_named(ens_world *world, const void *bytes, size_t size, const ens_load_desc *desc,
                          const char *name);

#endif
