/* A hub: the nodes that views, cells and scopes are, and the links between those that read and those that are read.
 *
 * A change marks all that lies downstream stale, and queues the bindings there. Each of those then checks its inputs in
 * the order in which it read them, and runs only if one differs from what it saw. Both walks keep their place in the
 * nodes themselves, so they need neither memory nor the C stack. */
#ifndef ENSUE_VIEW_HUB_H
#define ENSUE_VIEW_HUB_H

#include "ensue/cells.h"
#include "history/history.h"

typedef enum NodeKind {
    NODE_FREE,
    NODE_SCOPE,
    NODE_LISTENER,
    NODE_CELL,
    NODE_COUNTER, /* a part of a world; it counts the times that this may have changed */
    NODE_FIELD,   /* a part of a world that is small enough to compare */
    NODE_COMPUTED,
    NODE_PROBE, /* the library's own computed value: a digest of an evaluation or a query */
    NODE_BINDING,
    NODE_LIST /* a list's binding */
} NodeKind;

enum {
    STALE = 1,     /* an input may have changed. All of its readers are stale too, or being checked. */
    NEVER_RUN = 2, /* it must run, whatever its inputs say */
    BUSY = 4,      /* it is being checked or run, so it cannot be freed */
    ENDED = 8,
    EXPLICIT = 16, /* what it reads makes no link */
    TOUCHED = 32   /* a part of a world that waits to be announced */
};

enum { A_LIST = 128 };

/* Nodes and links are numbered from 1, so that 0 is none. */
typedef struct Node {
    uint32_t generation;
    uint8_t kind;
    uint8_t shape; /* of its value: an ens_cell_kind, plus A_LIST for a list of those; or 0 */
    uint16_t flags;
    uint32_t first_input;
    uint32_t cursor; /* the link that it has got to, in a check or a run */
    uint32_t first_output;
    uint32_t next;    /* among the free or those being marked; or in a check, the link by which it was reached */
    uint32_t read_in; /* the run that last read it */
    uint32_t world;   /* a position among the hub's, counted from 1 */
    uint64_t bits;    /* its value, or a hash of that; for a binding, how often it has written in one propagation */
    uint64_t serial;
    ens_view_fn *run;
    void *user;
} Node;

/* What propagation does not need. */
typedef struct Details {
    uint32_t owner, last_child, older, younger;
    uint32_t next_alike, previous_alike; /* in a chain of listeners, or of parts of a world */
    ens_entity entity;
    const char *name;
    bool owns_name;
    void (*release)(void *user);
    void *block; /* by kind: a string or list, a Listener, Source, Probe or List */
    size_t size;
} Details;

typedef struct Link {
    uint32_t source, reader;
    uint32_t next_input;
    uint32_t next_output, previous_output;
    uint64_t seen;
} Link;

/* An input or a piece of news that waits its turn. */
typedef struct Posting {
    uint32_t world, payload; /* where that is among the words */
    const Type *event;
} Posting;

typedef struct Postings {
    Array(Posting) list;
    Words payloads;
    uint32_t next;
    bool is_running;
} Postings;

typedef struct Views Views;

struct ens_hub {
    Array(Node) nodes;
    Array(Link) links;
    uint32_t reader;  /* the node whose reads make links now, or 0 */
    uint32_t running; /* the innermost whose callback is, or 0 */
    uint32_t run, runs;
    uint32_t depth; /* of computed values inside one another */
    uint32_t batches;
    uint32_t entered; /* how many calls that run views are under way */
    uint32_t free_node, free_link;
    Pairs due, round; /* bindings by serial. Both have room for all, and for sorting. */
    uint32_t bindings;
    uint32_t propagations;
    bool is_catching_up;   /* with the computed values that have never run */
    bool lost_links;       /* memory ran out, so any reader may lack one */
    ens_status failure;    /* the first of this propagation */
    Array(Views *) worlds; /* NULL where one has gone */

    Array(Details) details;
    uint64_t serials;
    Postings inputs, news;
    uint32_t holders;
    bool is_callers; /* one of those is whoever created it */
    Memory memory;
    Reporter reporter;
};

static inline Node *node_at(const ens_hub *hub, uint32_t node) { return &hub->nodes.items[node]; }
static inline Details *details_of(const ens_hub *hub, uint32_t node) { return &hub->details.items[node]; }
static inline Link *link_at(const ens_hub *hub, uint32_t link) { return &hub->links.items[link]; }
static inline uint64_t id_of(const ens_hub *hub, uint32_t node) {
    return (uint64_t)node_at(hub, node)->generation << 32 | node;
}
static inline Views *views_at(const ens_hub *hub, uint32_t world) {
    return world ? hub->worlds.items[world - 1] : NULL;
}

/* The node, or 0 if it has ended. */
HOT_INLINE uint32_t find_node(const ens_hub *hub, uint64_t id) {
    uint32_t node = (uint32_t)id;
    return hub && node < hub->nodes.count && node_at(hub, node)->generation == id >> 32 &&
                   !(node_at(hub, node)->flags & ENDED)
               ? node
               : 0;
}

COLD ens_status ens_hub_fail(ens_hub *hub, ens_status status, const char *format, ...) ENS_PRINTF_(3, 4);

/* These return 0 on failure. */
uint32_t ens_add_node(ens_hub *hub, NodeKind kind, ens_scope scope);

/* Checks the description, and on failure releases it. `world` may be NULL. */
uint32_t ens_add_view(ens_hub *hub, const ens_world *world, NodeKind kind, const ens_view_desc *desc);

/* Gives a node a zeroed block, and returns that; or ends the node, and returns NULL. */
void *ens_add_block(ens_hub *hub, uint32_t node, size_t size);

/* It is freed once it is not busy, and nothing links to it. */
void ens_end_node(ens_hub *hub, uint32_t node);
void ens_free_if_done(ens_hub *hub, uint32_t node);

/* Chains of nodes that share a key in a table. */
bool ens_join_chain(ens_hub *hub, Table *chains, uint64_t key, uint32_t node);
void ens_leave_chain(ens_hub *hub, Table *chains, uint64_t key, uint32_t node);

/* Every callback runs between these, which lock the hub's worlds. */
void ens_lock_worlds(ens_hub *hub, bool locked);

HOT_INLINE void enter_views(ens_hub *hub) {
    if (hub->entered++ == 0 && hub->worlds.count) ens_lock_worlds(hub, true);
}
HOT_INLINE void leave_views(ens_hub *hub) {
    if (--hub->entered == 0 && hub->worlds.count) ens_lock_worlds(hub, false);
}

/* The call of a node's callback, with nothing of its kind filled in. */
ens_view ens_view_of(ens_hub *hub, uint32_t node);

/* The graph. */

/* Links the running reader, if there is one, to what it has just read. */
void ens_link_slowly(ens_hub *hub, uint32_t source, uint64_t seen);

/* The same, if that is what it read next on its last run; else false. */
HOT_INLINE bool keep_input(ens_hub *hub, uint32_t source, uint64_t seen) {
    Node *reader = node_at(hub, hub->reader);
    uint32_t next = reader->cursor ? link_at(hub, reader->cursor)->next_input : reader->first_input;
    Link *link = link_at(hub, next);
    if (UNLIKELY(link->source != source)) return false;
    node_at(hub, source)->read_in = hub->run;
    reader->cursor = next;
    link->seen = seen;
    return true;
}

HOT_INLINE void note_input(ens_hub *hub, uint32_t source, uint64_t seen) {
    if (!keep_input(hub, source, seen)) ens_link_slowly(hub, source, seen);
}

void ens_drop_inputs(ens_hub *hub, uint32_t reader, uint32_t last_kept);

/* Marks all that reads a node. */
void ens_mark_readers(ens_hub *hub, uint32_t source);
void ens_mark_due(ens_hub *hub, uint32_t binding);

/* Brings a stale node up to date. */
void ens_refresh(ens_hub *hub, uint32_t node);

/* Runs the bindings that are due, unless they must wait, and then delivers what views have posted. Returns the first
 * error of that. */
ens_status ens_settle_hub(ens_hub *hub);

/* Marks all that reads a cell, and settles. */
ens_status ens_propagate(ens_hub *hub, uint32_t cell);

#endif
