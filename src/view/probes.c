/* Probes: how a view depends on an evaluation or a query. A probe depends on all that those might read, and its value
 * is a digest of the result. So the view reruns only if that differs. */
#include "rules/events.h"
#include "store/query.h"
#include "view/views.h"

typedef struct Probe {
    const Type *event; /* NULL for a query */
    bool explains;
    bool is_first; /* its reader is waiting for this run's result */
    ens_status status;
    void *result;
    ens_evaluation *report;
    uint64_t words[]; /* the query; or the payload, and room for a copy */
} Probe;

static Probe *probe_of(const ens_hub *hub, uint32_t node) { return details_of(hub, node)->block; }
static size_t payload_words(const Type *event) { return event->desc.size / 8 + 1; }

void ens_visit_query_ids(ens_query *query, IdVisitor *visit) {
    ens_query_state_ *state = &query->state_;
    Store *store = store_of(state->world);
    const IndexDesc *index = state->source == FROM_INDEX ? store->indexes[state->index].desc : NULL;
    uint64_t *key = state->key;
    for (uint64_t fields = index ? index->fields : 0; fields; key++) {
        if (index->type->values >> take_bit(&fields) & 1) visit(&store->pool, (char *)key);
    }
}

static void visit_ids(Store *store, Probe *probe, IdVisitor *visit) {
    if (probe->event) {
        visit_value(probe->event, probe->words, visit, &store->pool);
    } else {
        ens_visit_query_ids((ens_query *)(void *)probe->words, visit);
    }
}

void ens_forget_probe(Views *views, uint32_t probe) {
    visit_ids(&views->world->store, probe_of(views->hub, probe), ens_drop_id);
}

static uint64_t fold(uint64_t digest, uint64_t more) { return scramble(digest + 1) ^ more; }
static uint64_t fold_text(uint64_t digest, const char *text) {
    return fold(digest, text ? ens_hash_bytes(text, strlen(text)) : 0);
}

static uint64_t digest_query(Store *store, const Probe *probe) {
    ens_query query = *(const ens_query *)(const void *)probe->words;
    uint64_t digest = 0;
    ens_note_query(store, &query.state_);
    while (ens_next(&query)) digest = fold(digest, query.entity.id);
    return digest;
}

static uint64_t digest_report(const Store *store, const Type *event, const ens_evaluation *report, uint64_t digest) {
    for (const ens_contribution *hook = report->contributions; hook; hook = hook->next) {
        digest = fold(fold(fold_text(digest, hook->rule), hook->entity.id), hook->holder.id);
        digest = fold(digest, ens_value_content(store, event, hook->after));
    }
    return fold_text(fold_text(digest, report->stopped_by), report->reason);
}

/* A later run must leave alone the report that a view may be reading, so it adds to that memory and takes it back. */
static uint64_t digest_evaluation(ens_world *world, Probe *probe) {
    Store *store = &world->store;
    ens_evaluation own_report = {0}, *report = probe->is_first ? probe->report : probe->explains ? &own_report : NULL;
    void *result = probe->is_first
                       ? probe->result
                       : memcpy(probe->words + payload_words(probe->event), probe->words, probe->event->desc.size);
    ArenaMark mark = arena_mark(&world->explanations);
    Diversion diversion;
    world->explaining += !probe->is_first;
    ens_divert_reads(store, &diversion);
    probe->status = ens_evaluate_event(world, probe->event, result, report);
    ens_restore_reads(store, &diversion);
    world->explaining -= !probe->is_first;
    uint64_t digest = fold(result ? ens_value_content(store, probe->event, result) : 0, probe->status);
    if (report) digest = digest_report(store, probe->event, report, digest);
    if (!probe->is_first) arena_rewind(&world->explanations, mark);
    probe->is_first = false;
    return digest;
}

void ens_run_probe(ens_hub *hub, uint32_t node) {
    ens_world *world = views_at(hub, node_at(hub, node)->world)->world;
    Probe *probe = probe_of(hub, node);
    uint64_t digest = probe->event ? digest_evaluation(world, probe) : digest_query(&world->store, probe);
    node_at(hub, node)->bits = digest;
}

/* Runs a new probe for the view that is reading, and links the two. Returns its status, or ENS_ERROR_MEMORY. */
static ens_status follow(Views *views, const Probe *draft, const void *bytes, size_t size, size_t room) {
    ens_hub *hub = views->hub;
    uint32_t node = ens_add_node(hub, NODE_PROBE, ENS_NO_SCOPE);
    Probe *probe = ens_add_block(hub, node, sizeof *probe + room);
    hub->lost_links |= !probe;
    if (!probe) return ENS_ERROR_MEMORY;
    *probe = *draft;
    copy_bytes(probe->words, bytes, size);
    visit_ids(&views->world->store, probe, ens_hold_id);
    node_at(hub, node)->world = views->number;
    node_at(hub, node)->flags = STALE | NEVER_RUN;
    details_of(hub, node)->name = details_of(hub, hub->reader)->name;
    note_input(hub, node, 0);
    uint32_t link = node_at(hub, hub->reader)->cursor;
    ens_refresh(hub, node);
    if (link_at(hub, link)->source == node) link_at(hub, link)->seen = node_at(hub, node)->bits;
    ens_status status = probe->is_first && draft->event ? ENS_ERROR_RUNAWAY : probe->status;
    probe->is_first = false;
    ens_free_if_done(hub, node);
    return status;
}

static bool is_followed(const ens_world *world) {
    return world->views && world->views->hub->reader && !world->store.reads.all;
}

ens_status ens_follow_evaluation(ens_world *world, const Type *event, void *payload, ens_evaluation *report) {
    if (!is_followed(world)) return ens_evaluate_event(world, event, payload, report);
    Probe draft = {.event = event, .explains = report != NULL, .is_first = true, .result = payload, .report = report};
    return follow(world->views, &draft, payload, event->desc.size, 2 * payload_words(event) * sizeof(uint64_t));
}

ens_query ens_read_query(ens_query query) {
    const ens_world *world = query.state_.world;
    if (!world || !is_followed(world)) return query;
    if (query.state_.stepping != NOT_STEPPED)
        return FAIL(engine_of(world), ENS_ERROR_MISPLACED, "ens_read_query: the query has been stepped"), query;
    follow(world->views, &(Probe){0}, &query, sizeof query, sizeof query);
    return query;
}
