/* A world: all of one game's state. One thread uses it at a time.
 *
 * A `const ens_world *` is the read-only handle: it gives every read, query and evaluation, and nothing else. */
#ifndef ENSUE_WORLD_H
#define ENSUE_WORLD_H

#include "ensue/base.h"

ENS_BEGIN_

/* The instructions that compare pages and list their matches. All give the same results. */
typedef enum ens_kernel {
    ENS_KERNEL_BEST,
    ENS_KERNEL_PORTABLE,
    ENS_KERNEL_SSE2,
    ENS_KERNEL_AVX2,
    ENS_KERNEL_AVX512,
    ENS_KERNEL_NEON
} ens_kernel;

/* Whether this build and this processor can run the kernel. */
ENS_API bool ens_kernel_available(ens_kernel kernel);

typedef struct ens_action ens_action;

typedef struct ens_world_desc {
    uint64_t seed; /* for the dice */
    void *user;
    ens_hub *hub; /* for its views; one of its own by default */

    /* Called after each action that commits with one or more beats. It may only read, and can still read what
     * the action destroyed. */
    void (*on_commit)(const ens_world *world, const ens_action *action);

    /* Scans every type, and reports a write through an expired pointer as ENS_ERROR_EXPIRED_POINTER. In an action that
     * fails it; outside one, the write is kept and noticed. It costs what scanning costs, so use it in tests. */
    bool audit;

    /* Either of these makes the world keep a history from its start, and not only from its first ens_mark. The oldest
     * actions leave it when it passes either, but the latest always stays. */
    uint32_t history_actions; /* no limit by default */
    size_t history_bytes;     /* of changes and traces, with the texts and lists that they hold; 64 MiB by default */

    /* Keeps a history, and in it what ens_why needs: each action's beats, and which rule made each change. */
    bool trace;

    /* Resolves everything twice, with a rewind in between, and fails the action with ENS_ERROR_DIVERGED if the results
     * differ. That finds the state that rules keep outside the world. */
    bool sync_test;

    /* An action that passes one of these fails with ENS_ERROR_RUNAWAY. */
    uint32_t max_chain;      /* links in a chain of causes, watcher rounds included; 100,000 by default */
    uint32_t max_nesting;    /* ens_resolve, ens_evaluate and ens_run inside one another; 64 by default */
    size_t max_action_bytes; /* one action's journal, queue, beats, and new texts, lists and large values; 1 GiB by
                                default */

    ens_kernel kernel;
    ens_allocator allocator; /* the rulebook's by default */
    ens_logger logger;       /* likewise */
} ens_world_desc;

/* Freezes the rulebook. `desc` may be NULL. On failure it logs why and returns NULL. */
ENS_API ens_world *ens_create_world(ens_rulebook *book, const ens_world_desc *desc);

/* Runs no rules. NULL is harmless. A call from a rule or callback of this world is refused. */
ENS_API void ens_destroy_world(ens_world *world);

ENS_API const ens_rulebook *ens_world_rulebook(const ens_world *world);
ENS_API void *ens_world_user(const ens_world *world);

/* The latest error or refusal; for a failed action, the first error in it. Success does not clear it. */
ENS_API const ens_error *ens_last_error(const ens_world *world);

ENS_END_

#endif
