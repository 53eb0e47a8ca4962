/* Interned texts and lists. A rulebook has a pool of constants, and each world has one for the rest. */
#ifndef ENSUE_SCHEMA_POOL_H
#define ENSUE_SCHEMA_POOL_H

#include "base/memory.h"
#include "ensue/types.h"

/* In place of the kind of a list's items. */
enum { TEXT_BYTES = 0, PARCELS = ENS_FIELD_LIST + 1 };

typedef void IdVisitor(void *context, char *id);

typedef struct Interned {
    char *bytes; /* followed by a zero; NULL while the entry is free */
    uint64_t hash;
    uint32_t size;
    uint32_t generation; /* 0 for a constant */
    uint32_t next;       /* the number of the next entry in its bucket, or in the free list */
    uint32_t holders;
    uint32_t keepers; /* those of the holders that are a history's */
    uint8_t kind;
    bool listed; /* in `unheld` */
} Interned;

/* Entries are numbered from 1, and an id is a generation above a number. */
typedef struct Pool {
    const Memory *memory;
    const struct Pool *constants; /* NULL in the rulebook's own */
    struct Type *const *types;    /* by number, for the values in parcels */
    Array(Interned) entries;
    Numbers buckets;
    Numbers unheld; /* those that may have no holder; it always has room for every entry */
    uint32_t first_free;
    size_t made; /* bytes, ever */
    size_t kept; /* bytes in the values that have keepers */
} Pool;

/* The entry, or NULL if the id is 0 or stale. */
const Interned *ens_pool_find(const Pool *pool, uint64_t id);

/* The id of these contents; 0 if they are empty, or on failure. A list holds the ids among its items. */
uint64_t ens_pool_intern(Pool *pool, uint8_t kind, const void *bytes, size_t size);

/* The id here of a value in another pool with the same constants; 0 on failure. `known` may be NULL, or have the result
 * so far for each of that pool's entries, or 0. */
uint64_t ens_pool_import(Pool *pool, const Pool *from, uint64_t id, uint64_t *known);

/* Both ignore ids that are 0, stale or constant. */
void ens_pool_hold(Pool *pool, uint64_t id);
void ens_pool_drop(Pool *pool, uint64_t id);

/* The same, as visitors whose context is the pool. */
IdVisitor ens_hold_id, ens_drop_id;

/* The same again for a history, whose bound counts what it holds. */
IdVisitor ens_keep_id, ens_unkeep_id;

/* Frees the values that nothing holds. */
void ens_pool_collect(Pool *pool);
void ens_pool_free(Pool *pool);

/* These check a caller's arguments, and report what is wrong with them. */
uint64_t ens_pool_text(Pool *pool, const char *bytes, size_t length);
uint64_t ens_pool_splice(Pool *pool, ens_field_kind kind, uint64_t list, size_t position, size_t removed,
                         const void *items, size_t count);

/* The entry for an id that is not 0. It reports one that is stale or of another kind, and returns NULL. */
const Interned *ens_pool_read(const Pool *pool, uint64_t id, uint8_t kind);

#endif
