/* A hub's life, and those of its nodes. */
#include "view/views.h"

static const char view_lock[] = "a view";

ens_status ens_hub_fail(ens_hub *hub, ens_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ens_report_list(&hub->reporter, status, format, arguments);
    va_end(arguments);
    if (!hub->failure) hub->failure = status;
    return status;
}

static void free_hub(ens_hub *hub) {
    Memory memory = hub->memory;
    array_free(&memory, &hub->nodes);
    array_free(&memory, &hub->details);
    array_free(&memory, &hub->links);
    array_free(&memory, &hub->due);
    array_free(&memory, &hub->round);
    array_free(&memory, &hub->worlds);
    ens_free_postings(hub, &hub->inputs);
    ens_free_postings(hub, &hub->news);
    ens_release(&memory, hub, sizeof *hub);
}

static const char *running_view(const void *context) {
    const ens_hub *hub = context;
    return hub->running ? details_of(hub, hub->running)->name : NULL;
}

ens_hub *ens_create_hub(const ens_hub_desc *desc) {
    ens_hub_desc settings = desc ? *desc : (ens_hub_desc){0};
    Reporter reporter = {.logger = settings.logger, .running_view = running_view};
    ens_hub *hub = ens_allocate(&(Memory){settings.allocator, &reporter, NULL, 0}, sizeof *hub);
    if (!hub) return NULL;
    hub->reporter = reporter;
    hub->reporter.hub = hub;
    hub->memory = (Memory){settings.allocator, &hub->reporter, NULL, 0};
    hub->holders = 1;
    hub->is_callers = true;
    if (!array_reserve(&hub->memory, &hub->nodes, 1) || !array_reserve(&hub->memory, &hub->details, 1) ||
        !array_reserve(&hub->memory, &hub->links, 1))
        return free_hub(hub), NULL;
    hub->nodes.count = hub->details.count = hub->links.count = 1;
    *node_at(hub, 0) = (Node){.flags = ENDED};
    *details_of(hub, 0) = (Details){0};
    *link_at(hub, 0) = (Link){0};
    return hub;
}

void ens_drop_hub(ens_hub *hub) {
    if (--hub->holders) return;
    for (uint32_t node = hub->nodes.count; node-- > 1;) ens_end_node(hub, node);
    free_hub(hub);
}

void ens_destroy_hub(ens_hub *hub) {
    if (!hub) return;
    if (!hub->is_callers) {
        ens_hub_fail(hub, ENS_ERROR_MISPLACED, "ens_destroy_hub: only its worlds hold this hub, and it ends with them");
    } else if (hub->entered && hub->holders == 1) {
        ens_hub_fail(hub, ENS_ERROR_MISPLACED, "ens_destroy_hub cannot be called from one of its views");
    } else {
        hub->is_callers = false;
        ens_drop_hub(hub);
    }
}

const ens_error *ens_hub_error(const ens_hub *hub) {
    static const ens_error none = {ENS_ERROR_MEMORY, "out of memory: there is no hub"};
    return hub ? &hub->reporter.last : &none;
}

void ens_lock_worlds(ens_hub *hub, bool locked) {
    for (uint32_t i = 0; i < hub->worlds.count; i++) {
        Views *views = hub->worlds.items[i];
        if (!views) continue;
        Store *store = &views->world->store;
        if (locked) views->outer_lock = store->journal.lock;
        store->journal.lock = locked ? view_lock : views->outer_lock;
        store->reads = locked ? (Reads){ens_follow_read, views, false} : (Reads){0};
    }
}

ens_view ens_view_of(ens_hub *hub, uint32_t node) {
    const Views *views = views_at(hub, node_at(hub, node)->world);
    return (ens_view){.hub = hub,
                      .world = views ? views->world : NULL,
                      .user = node_at(hub, node)->user,
                      .token = {id_of(hub, node)},
                      .entity = details_of(hub, node)->entity};
}

/* Making nodes. */

static bool is_binding(NodeKind kind) { return kind >= NODE_BINDING; }

/* Each is due at most once, but one that has ended stays in the queue, as a node that is not yet free. */
static bool reserve_binding(ens_hub *hub) {
    size_t room = ((size_t)hub->bindings + 1) * 2;
    return array_reserve(&hub->memory, &hub->due, room - hub->due.count) &&
           array_reserve(&hub->memory, &hub->round, room - hub->round.count);
}

static uint32_t take_node(ens_hub *hub) {
    uint32_t node = hub->free_node;
    if (node) return hub->free_node = node_at(hub, node)->next, node;
    if (!array_reserve(&hub->memory, &hub->nodes, 1) || !array_reserve(&hub->memory, &hub->details, 1)) return 0;

    /* So a handle of another hub is unlikely to be one of this. */
    node_at(hub, hub->nodes.count++)->generation = (uint32_t)(scramble((uintptr_t)hub) % (ENS_MAX_REUSE / 2));
    return hub->details.count++;
}

uint32_t ens_add_node(ens_hub *hub, NodeKind kind, ens_scope scope) {
    uint32_t owner = find_node(hub, scope.id);
    if (!hub) return 0;
    if (scope.id && node_at(hub, owner)->kind != NODE_SCOPE)
        return ens_hub_fail(hub, ENS_ERROR_STALE, "the scope has ended"), 0;
    uint32_t node = !is_binding(kind) || reserve_binding(hub) ? take_node(hub) : 0;
    if (!node) return 0;
    hub->bindings += is_binding(kind);
    *node_at(hub, node) =
        (Node){.generation = node_at(hub, node)->generation + 1, .kind = (uint8_t)kind, .serial = ++hub->serials};
    uint32_t older = owner ? details_of(hub, owner)->last_child : 0;
    *details_of(hub, node) = (Details){.owner = owner, .older = older};
    if (older) details_of(hub, older)->younger = node;
    if (owner) details_of(hub, owner)->last_child = node;
    return node;
}

static const char *misplaced_setting(NodeKind kind, const ens_view_desc *desc) {
    bool listens = desc->type.name || desc->role || desc->audience.id || desc->retract || desc->refused;
    if (listens && kind != NODE_LISTENER) return "a listener's setting";
    if (desc->cell.id && kind != NODE_BINDING) return "`cell`";
    return desc->is_list && kind != NODE_COMPUTED ? "`is_list`" : NULL;
}

static bool may_add_view(ens_hub *hub, const ens_world *world, NodeKind kind, const ens_view_desc *desc) {
    if (!desc || !desc->run) return !ens_hub_fail(hub, ENS_ERROR_INVALID, "a view needs a callback");
    if (misplaced_setting(kind, desc))
        return !ens_hub_fail(hub, ENS_ERROR_INVALID, "%s does not apply to such a view", misplaced_setting(kind, desc));
    if (desc->entity.id && !world) return !ens_hub_fail(hub, ENS_ERROR_INVALID, "`entity` needs a view on a world");
    if (world && world->rule) return !FAIL(engine_of(world), ENS_ERROR_MISPLACED, "a rule cannot make a view");
    return !world || ens_hub_of(world) == hub ||
           !ens_hub_fail(hub, ENS_ERROR_INVALID, "the view's world has another hub");
}

uint32_t ens_add_view(ens_hub *hub, const ens_world *world, NodeKind kind, const ens_view_desc *desc) {
    uint32_t node = hub && may_add_view(hub, world, kind, desc) ? ens_add_node(hub, kind, desc->scope) : 0;
    if (!node) {
        if (desc && desc->release) desc->release(desc->user);
        return 0;
    }
    node_at(hub, node)->run = desc->run;
    node_at(hub, node)->user = desc->user;
    node_at(hub, node)->world = world ? world->views->number : 0;
    Details *details = details_of(hub, node);
    details->release = desc->release;
    details->entity = desc->entity.id ? desc->entity : desc->audience;
    details->name = desc->default_name ? desc->default_name : "(unnamed)";
    char *name = desc->name ? ens_allocate(&hub->memory, strlen(desc->name) + 1) : NULL;
    if (desc->name && !name) return ens_end_node(hub, node), 0;
    if (name) details->name = memcpy(name, desc->name, strlen(desc->name) + 1);
    details->owns_name = name != NULL;
    return node;
}

void *ens_add_block(ens_hub *hub, uint32_t node, size_t size) {
    void *block = node ? ens_allocate(&hub->memory, size) : NULL;
    if (!block) return node ? ens_end_node(hub, node) : (void)0, NULL;
    details_of(hub, node)->size = size;
    return details_of(hub, node)->block = block;
}

ens_scope ens_create_scope_raw(ens_hub *hub, ens_scope parent) {
    uint32_t node = ens_add_node(hub, NODE_SCOPE, parent);
    return (ens_scope){node ? id_of(hub, node) : 0};
}

/* Ending them. */

// NOLINTBEGIN(misc-no-recursion): a reader lets go of a probe, and that of the parts of a world
static void let_go(ens_hub *hub, uint32_t node) {
    Details *details = details_of(hub, node);
    ens_drop_inputs(hub, node, 0);
    if (details->block) ens_leave_world(hub, node);
    ens_release(&hub->memory, details->block, details->size);
    if (details->owns_name) ens_release(&hub->memory, (char *)details->name, strlen(details->name) + 1);
    if (details->release) details->release(node_at(hub, node)->user);
    *details = (Details){0};
}

void ens_free_if_done(ens_hub *hub, uint32_t number) {
    Node *node = node_at(hub, number);
    bool is_the_library_s = node->kind == NODE_COUNTER || node->kind == NODE_FIELD || node->kind == NODE_PROBE;
    if (is_the_library_s && !node->first_output && !(node->flags & TOUCHED)) node->flags |= ENDED;
    if (node->kind == NODE_FREE || (node->flags & (ENDED | BUSY)) != ENDED) return;
    node->flags |= BUSY;
    let_go(hub, number);
    node->flags &= (uint16_t)~BUSY;
    if (node->first_output || (is_binding((NodeKind)node->kind) && (node->flags & STALE))) return;
    hub->bindings -= is_binding((NodeKind)node->kind);
    *node = (Node){.generation = node->generation, .flags = ENDED, .next = hub->free_node};
    if (node->generation < ENS_MAX_REUSE) hub->free_node = number;
}
// NOLINTEND(misc-no-recursion)

static void leave_owner(ens_hub *hub, uint32_t node) {
    Details *details = details_of(hub, node);
    if (details->older) details_of(hub, details->older)->younger = details->younger;
    if (details->younger) details_of(hub, details->younger)->older = details->older;
    if (details->owner && !details->younger) details_of(hub, details->owner)->last_child = details->older;
}

void ens_end_node(ens_hub *hub, uint32_t root) {
    for (uint32_t node = root; !(node_at(hub, root)->flags & ENDED);) {
        while (details_of(hub, node)->last_child) node = details_of(hub, node)->last_child;
        uint32_t owner = details_of(hub, node)->owner;
        leave_owner(hub, node);
        node_at(hub, node)->flags |= ENDED;
        ens_free_if_done(hub, node);
        node = owner;
    }
}

/* The library's own nodes have no handles, but a made-up id could name one. */
static uint32_t find_callers_node(const ens_hub *hub, uint64_t id) {
    uint32_t node = find_node(hub, id);
    NodeKind kind = node ? (NodeKind)node_at(hub, node)->kind : NODE_FREE;
    return kind == NODE_COUNTER || kind == NODE_FIELD || kind == NODE_PROBE ? 0 : node;
}

void ens_dispose_raw(ens_hub *hub, uint64_t id) {
    uint32_t node = find_callers_node(hub, id);
    if (node) ens_end_node(hub, node);
}

bool ens_is_live_raw(const ens_hub *hub, uint64_t id) { return find_callers_node(hub, id) != 0; }

bool ens_join_chain(ens_hub *hub, Table *chains, uint64_t key, uint32_t node) {
    uint32_t next = (uint32_t)table_get(chains, key);
    if (!table_put(&hub->memory, chains, key, node)) return false;
    details_of(hub, node)->next_alike = next;
    if (next) details_of(hub, next)->previous_alike = node;
    return true;
}

void ens_leave_chain(ens_hub *hub, Table *chains, uint64_t key, uint32_t node) {
    uint32_t next = details_of(hub, node)->next_alike, previous = details_of(hub, node)->previous_alike;
    if (next) details_of(hub, next)->previous_alike = previous;
    if (previous) details_of(hub, previous)->next_alike = next;
    if (!previous && table_get(chains, key) == node) ens_table_set(chains, key, next);
}
