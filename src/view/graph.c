/* Marking what is stale, and bringing it up to date. */
#include "view/views.h"

/* A computed value that reads a stale one runs that inside itself. Past DEEP, the inputs that it is likely to read are
 * brought up to date first, needed or not, so that a long chain takes no more stack. */
enum { DEEP = 48, DEEPER = 128, TOO_DEEP = 512, MOST_REWRITES = 1000 };

void ens_link_slowly(ens_hub *hub, uint32_t source, uint64_t seen) {
    if (node_at(hub, source)->read_in == hub->run) return;
    uint32_t link = hub->free_link;
    if (link) {
        hub->free_link = link_at(hub, link)->next_input;
    } else if (array_reserve(&hub->memory, &hub->links, 1)) {
        link = hub->links.count++;
    } else {
        hub->lost_links = true;
        return;
    }
    Node *reader = node_at(hub, hub->reader), *read = node_at(hub, source);
    uint32_t *place = reader->cursor ? &link_at(hub, reader->cursor)->next_input : &reader->first_input;
    *link_at(hub, link) = (Link){source, hub->reader, *place, read->first_output, 0, seen};
    if (read->first_output) link_at(hub, read->first_output)->previous_output = link;
    *place = reader->cursor = read->first_output = link;
    read->read_in = hub->run;
}

// NOLINTNEXTLINE(misc-no-recursion): see ens_free_if_done
void ens_drop_inputs(ens_hub *hub, uint32_t reader, uint32_t last_kept) {
    uint32_t *place = last_kept ? &link_at(hub, last_kept)->next_input : &node_at(hub, reader)->first_input;
    while (*place) {
        uint32_t number = *place;
        Link link = *link_at(hub, number);
        *place = link.next_input;
        if (link.next_output) link_at(hub, link.next_output)->previous_output = link.previous_output;
        *(link.previous_output ? &link_at(hub, link.previous_output)->next_output
                               : &node_at(hub, link.source)->first_output) = link.next_output;
        *link_at(hub, number) = (Link){.next_input = hub->free_link};
        hub->free_link = number;
        if (!node_at(hub, link.source)->first_output) ens_free_if_done(hub, link.source);
    }
}

HOT_INLINE void make_due(ens_hub *hub, uint32_t binding) {
    hub->due.items[hub->due.count++] = (Pair){node_at(hub, binding)->serial, binding};
}

void ens_mark_due(ens_hub *hub, uint32_t binding) {
    if (!(node_at(hub, binding)->flags & STALE)) make_due(hub, binding);
    node_at(hub, binding)->flags |= STALE | NEVER_RUN;
}

/* A node that is being checked is stale already, so its `next` is left alone. */
HOT_INLINE void mark_readers(ens_hub *hub, uint32_t source) {
    Node *nodes = hub->nodes.items;
    const Link *links = hub->links.items;
    for (uint32_t waiting = 0; source; source = waiting, waiting = nodes[waiting].next) {
        for (uint32_t link = nodes[source].first_output; link; link = links[link].next_output) {
            uint32_t number = links[link].reader;
            Node *reader = &nodes[number];
            if (reader->flags & STALE) continue;
            reader->flags |= STALE;
            if (reader->kind >= NODE_BINDING) {
                make_due(hub, number);
            } else {
                reader->next = waiting;
                waiting = number;
            }
        }
    }
}

void ens_mark_readers(ens_hub *hub, uint32_t source) { mark_readers(hub, source); }

static NEVER_INLINE void restart_runs(ens_hub *hub) {
    for (uint32_t node = 0; node < hub->nodes.count; node++) node_at(hub, node)->read_in = 0;
    hub->runs = 1;
}

static NEVER_INLINE void call_any(ens_hub *hub, uint32_t number) {
    if (node_at(hub, number)->flags & ENDED) return;
    ens_view view = ens_view_of(hub, number);
    if (node_at(hub, number)->flags & EXPLICIT) view.cell = ens_read_own_cell(hub, number);
    const Node *node = node_at(hub, number);
    if (node->flags & ENDED) return;
    if (node->kind == NODE_PROBE) {
        ens_run_probe(hub, number);
    } else if (node->kind == NODE_LIST) {
        ens_run_list(hub, number);
    } else {
        if (node->shape) view.cell.id = view.token.id;
        node->run(&view);
    }
}

/* The caller puts back `reader`, `running` and `run`. */
HOT_INLINE Node *run(ens_hub *hub, uint32_t number, Node *node) {
    if (UNLIKELY(++hub->runs == 0)) restart_runs(hub);
    hub->run = hub->runs;
    hub->reader = hub->running = number;
    node->cursor = 0;
    if (UNLIKELY(node->world || (node->flags & (EXPLICIT | ENDED)))) {
        call_any(hub, number);
    } else {
        uint64_t id = (uint64_t)node->generation << 32 | number;
        node->run(&(ens_view){.hub = hub, .user = node->user, .token = {id}, .cell = {node->shape ? id : 0}});
    }
    node = node_at(hub, number);
    if (UNLIKELY(node->cursor ? link_at(hub, node->cursor)->next_input : node->first_input))
        ens_drop_inputs(hub, number, node->cursor);
    return node;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than TOO_DEEP
/* What a computed value will read is not known before it has run, and may change, but it is likely to be older. */
static NEVER_INLINE void run_older_computeds(ens_hub *hub, uint64_t serial, unsigned flag) {
    Pairs older = {0};
    hub->is_catching_up = true;
    for (uint32_t number = 1; number < hub->nodes.count; number++) {
        const Node *node = node_at(hub, number);
        if (node->kind == NODE_COMPUTED && (node->flags & flag) && node->serial < serial &&
            !push_pair(&hub->memory, &older, node->serial, id_of(hub, number)))
            break;
    }
    sort_pairs(&hub->memory, &older, 0);
    for (uint32_t i = 0; i < older.count; i++) {
        uint32_t number = find_node(hub, older.items[i].value);
        if (number && (node_at(hub, number)->flags & (STALE | BUSY)) == STALE) ens_refresh(hub, number);
    }
    hub->is_catching_up = false;
    array_free(&hub->memory, &older);
}

/* Goes on through a node's inputs, and sets NEVER_RUN if one differs. Returns one that must be refreshed first, or 0.
 */
HOT_INLINE uint32_t check_inputs(ens_hub *hub, Node *node, uint32_t from, bool checks_all) {
    for (uint32_t at = from; at && (checks_all || !(node->flags & NEVER_RUN)); at = link_at(hub, at)->next_input) {
        const Link *link = link_at(hub, at);
        const Node *input = node_at(hub, link->source);
        unsigned state = input->flags & (STALE | BUSY | ENDED);
        if (state == STALE) return node->cursor = at, link->source;
        bool differs =
            UNLIKELY(state)
                ? !(state & ENDED)
                : link->seen != (UNLIKELY(input->kind == NODE_FIELD) ? ens_field_bits(hub, link->source) : input->bits);
        if (differs) node->flags |= NEVER_RUN;
    }
    return 0;
}

HOT_INLINE void refresh(ens_hub *hub, uint32_t number, bool checks_all, bool runs_last) {
    Node *node = node_at(hub, number);
    node->flags |= BUSY;
    node->next = 0;
    for (uint32_t from = node->first_input;;) {
        uint32_t input = check_inputs(hub, node, from, checks_all);
        if (input) {
            node = node_at(hub, input);
            node->flags |= BUSY;
            node->next = number;
            number = input;
            from = node->first_input;
            continue;
        }
        uint32_t reader = node->next;
        bool runs = (node->flags & NEVER_RUN) && (runs_last || reader);
        node->flags &= (uint16_t) ~(STALE | NEVER_RUN);
        if (runs) node = run(hub, number, node);
        node->flags &= (uint16_t)~BUSY;
        if (UNLIKELY(node->flags & ENDED)) ens_free_if_done(hub, number);
        if (!reader) return;
        node = node_at(hub, number = reader);
        from = node->cursor;
    }
}

void ens_refresh(ens_hub *hub, uint32_t number) {
    bool is_deep = hub->depth >= DEEP;
    if (UNLIKELY(hub->depth >= TOO_DEEP)) {
        ens_hub_fail(hub, ENS_ERROR_RUNAWAY,
                     "computed values run inside one another %d deep: make each after those that it reads", TOO_DEEP);
        hub->lost_links = true;
        return;
    }
    uint32_t reader = hub->reader, running = hub->running, outer_run = hub->run;
    enter_views(hub);
    hub->depth++;
    if (UNLIKELY(is_deep) && (!node_at(hub, number)->first_input || hub->depth >= DEEPER) && !hub->is_catching_up) {
        node_at(hub, number)->flags |= BUSY;
        run_older_computeds(hub, node_at(hub, number)->serial, hub->depth >= DEEPER ? STALE : NEVER_RUN);
    }
    refresh(hub, number, is_deep, true);
    hub->depth--;
    hub->reader = reader;
    hub->running = running;
    hub->run = outer_run;
    leave_views(hub);
}
// NOLINTEND(misc-no-recursion)

/* A binding's bits are the latest propagation in which it wrote, above how many of its runs in that one did. */
static bool keeps_rewriting(const ens_hub *hub, uint32_t binding) {
    return (uint32_t)node_at(hub, binding)->bits > MOST_REWRITES &&
           node_at(hub, binding)->bits >> 32 == hub->propagations;
}

static COLD void stop_rewriting(ens_hub *hub, uint32_t binding) {
    hub->running = binding;
    ens_hub_fail(hub, ENS_ERROR_RUNAWAY, "it keeps rewriting what it reads, by itself or with other bindings");
    refresh(hub, binding, true, false);
}

static uint64_t one_more_write(const ens_hub *hub, uint32_t binding) {
    uint64_t writes = node_at(hub, binding)->bits;
    return writes >> 32 == hub->propagations ? writes + 1 : (uint64_t)hub->propagations << 32 | 1;
}

/* One that a binding makes carries on its maker's count, so that an endless line of them is stopped too. */
ens_token ens_start_binding(ens_hub *hub, uint32_t binding) {
    ens_token token = {id_of(hub, binding)};
    if (node_at(hub, hub->running)->kind >= NODE_BINDING)
        node_at(hub, binding)->bits = one_more_write(hub, hub->running);
    ens_mark_due(hub, binding);
    ens_settle_hub(hub);
    return token;
}

HOT_INLINE void run_binding(ens_hub *hub, uint32_t binding) {
    if (UNLIKELY(keeps_rewriting(hub, binding))) {
        stop_rewriting(hub, binding);
        return;
    }
    uint32_t due = hub->due.count;
    refresh(hub, binding, false, true);
    if (LIKELY(hub->due.count == due) || node_at(hub, binding)->kind == NODE_FREE) return;
    node_at(hub, binding)->bits = one_more_write(hub, binding);
}

static COLD void rerun_all(ens_hub *hub) {
    hub->lost_links = false;
    for (uint32_t number = 1; number < hub->nodes.count; number++) {
        Node *node = node_at(hub, number);
        if (node->kind < NODE_COMPUTED || (node->flags & ENDED)) continue;
        if (node->kind >= NODE_BINDING) ens_mark_due(hub, number);
        node->flags |= STALE | NEVER_RUN;
    }
}

HOT_INLINE void run_due(ens_hub *hub) {
    enter_views(hub);
    for (hub->propagations++; hub->due.count;) {
        Pairs round = hub->due;
        hub->due = hub->round;
        hub->round = round;
        if (round.count == 2 && round.items[0].key > round.items[1].key) {
            Pair first = round.items[0];
            round.items[0] = round.items[1];
            round.items[1] = first;
        } else if (round.count > 2) {
            sort_pairs(&hub->memory, &hub->round, 0);
        }
        for (uint32_t i = 0; i < round.count; i++) run_binding(hub, (uint32_t)hub->round.items[i].value);
        hub->round.count = 0;
    }
    hub->reader = hub->running = 0;
    leave_views(hub);
}

ens_status ens_propagate(ens_hub *hub, uint32_t cell) {
    mark_readers(hub, cell);
    if (hub->entered) return ENS_OK;
    hub->failure = ENS_OK;
    if (!hub->batches && (!hub->worlds.count || ens_are_worlds_settled(hub))) {
        if (UNLIKELY(hub->lost_links)) rerun_all(hub);
        if (hub->due.count) run_due(hub);
    }
    ens_status failure = hub->failure;
    if (UNLIKELY(hub->news.list.count | hub->inputs.list.count)) ens_deliver_postings(hub);
    return failure;
}

ens_status ens_settle_hub(ens_hub *hub) { return ens_propagate(hub, 0); }
