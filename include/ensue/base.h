/* Handles, errors, memory and limits: what every other header uses.
 *
 * Conventions. A zero in a descriptor means the default. Descriptors and names are copied, so they may be temporary.
 * A macro that takes a type's name wraps a function that takes an ens_type, usually named NAME_raw. A name that ends
 * in an underscore is private. */
#ifndef ENSUE_BASE_H
#define ENSUE_BASE_H

#include "ensue/private/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

ENS_BEGIN_

typedef struct ens_rulebook ens_rulebook;
typedef struct ens_world ens_world;
typedef struct ens_hub ens_hub;

/* Handles are plain values: copy them, store them in fields and compare their ids. An id of 0 is none. Every use is
 * checked, and an id stays below 2^53, so a double holds it exactly. */
typedef struct ens_entity {
    uint64_t id;
} ens_entity;
typedef struct ens_timer {
    uint64_t id;
} ens_timer;
typedef struct ens_attachment {
    uint64_t id;
} ens_attachment;
typedef struct ens_text {
    uint64_t id;
} ens_text;
typedef struct ens_list {
    uint64_t id;
} ens_list;
typedef struct ens_prefab {
    uint32_t id;
} ens_prefab;

/* No entity. */
#define ENS_NONE ENS_LITERAL_(ens_entity, 0)

/* The entity that has the singletons. It never dies, has no other component, and no query visits it. */
#define ENS_WORLD ENS_LITERAL_(ens_entity, UINT64_C(1) << 32)

enum {
    ENS_MAX_TYPE_NAME = 47,        /* bytes in the name of a type */
    ENS_MAX_NAME = 127,            /* bytes in any other name */
    ENS_MAX_TYPES = 32000,         /* types, dice and bundles in a rulebook */
    ENS_MAX_RULES = 32000,         /* rules in a rulebook */
    ENS_MAX_FIELDS = 64,           /* fields in a type; the declaring macros take 31 */
    ENS_MAX_SIZE = (1 << 24) - 1,  /* bytes in a component or payload */
    ENS_LARGE_SIZE = 256,          /* a component of more bytes is stored alone, and journaled by ranges */
    ENS_MAX_TERMS = 8,             /* types in each of an aspect's three lists */
    ENS_MAX_KEYS = 4,              /* fields in an index */
    ENS_MAX_PHASES = 62,           /* named phases */
    ENS_MAX_BUNDLE = 256,          /* rules in a bundle */
    ENS_MAX_PREFAB_DEPTH = 64,     /* levels of children in a prefab */
    ENS_MAX_ENTITIES = 1 << 30,    /* entities in a world at once; likewise timers, and attachments */
    ENS_MAX_REUSE = (1 << 21) - 1, /* entities that one slot holds in turn before it is retired */
    ENS_MAX_VALUE = 1 << 30        /* bytes in a text or list */
};

/* The clock's last tick, and the longest delay or period. */
#define ENS_MAX_TICKS (INT64_C(1) << 53)

typedef enum ens_status {
    ENS_OK,

    /* Outcomes that are part of play. They are not logged. */
    ENS_REFUSED,   /* a guard refused the event, or there is nothing to undo, redo or cancel */
    ENS_CANCELLED, /* a hook cancelled the event */
    ENS_HALTED,    /* a rule stopped the clock's advance */
    ENS_ENDED,     /* the game is over */
    ENS_WAITING,   /* a choice is open */

    /* Errors. Each fails the open action even if the caller ignores it, and is logged unless that had already failed.
     */
    ENS_ERROR_REJECTED,        /* a check rejected a change */
    ENS_ERROR_RULE,            /* ens_fail was called */
    ENS_ERROR_STALE,           /* a handle is none, or what it named is gone */
    ENS_ERROR_MISSING,         /* the entity lacks the component */
    ENS_ERROR_UNKNOWN_NAME,    /* no such type, aspect, prefab, index, phase, bundle, system or dice */
    ENS_ERROR_UNKNOWN_FIELD,   /* the type has no such field */
    ENS_ERROR_WRONG_TYPE,      /* the type or field exists, but cannot be used here */
    ENS_ERROR_DUPLICATE,       /* the name is taken */
    ENS_ERROR_READ_ONLY,       /* a write, event or roll from code that may only read */
    ENS_ERROR_FROZEN,          /* a definition after a world has used the rulebook */
    ENS_ERROR_INVALID,         /* an argument or a value makes no sense */
    ENS_ERROR_MISPLACED,       /* a call for the host from a rule, or the reverse; a commit with no begin */
    ENS_ERROR_EXPIRED_POINTER, /* the audit found a write that the journal would have missed */
    ENS_ERROR_RUNAWAY,         /* an action went past its limit on causes, nesting or memory */
    ENS_ERROR_CORRUPT,         /* the bytes are no whole save or recording */
    ENS_ERROR_VERSION,         /* they are of a format or game version that this one cannot read */
    ENS_ERROR_LOSS,            /* they have data that has no place in the rulebook, or does not fit */
    ENS_ERROR_DIVERGED,        /* a replay or the sync test came to a different result */
    ENS_ERROR_FILE,            /* a file could not be read or written */
    ENS_ERROR_LIMIT,           /* one of the limits above was passed, or a load's `max_bytes` */
    ENS_ERROR_MEMORY           /* the allocator failed */
} ens_status;

/* The enumerator's name, such as "ENS_ERROR_STALE". */
ENS_API const char *ens_status_name(ens_status status);

typedef struct ens_error {
    ens_status status;
    char message[380]; /* one line, free of control characters */
} ens_error;

/* Receives errors and the lines of ens_log, and must not call the library. The default prints a line to stderr. */
typedef struct ens_logger {
    void (*log)(const ens_error *error, void *user);
    void *user;
} ens_logger;

/* Allocates when `block` is NULL, frees when `new_size` is 0, and otherwise resizes. Blocks are aligned as malloc's
 * are. On failure it returns NULL and leaves the block alone. The default is realloc and free. */
typedef struct ens_allocator {
    void *(*reallocate)(void *block, size_t old_size, size_t new_size, void *user);
    void *user;
} ens_allocator;

ENS_END_

#endif
