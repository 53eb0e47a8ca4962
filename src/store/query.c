/* Starting queries, and stepping them by single entities. */
#include "store/query.h"

#include "store/ring.h"

/* Room for a page's rows, and for the 32 that decoding writes at a time. */
enum { ROWS_SIZE = (PAGE + 32) * sizeof(uint16_t) };

static ens_query start(Store *store, uint8_t source, const ens_query_desc *desc) {
    ens_query query = {.state_.world = world_of(store)};
    ens_query_state_ *state = &query.state_;
    if (desc && (ens_compile_aspect(store->book, &store->reporter, desc->aspect, &desc->with, &desc->any,
                                    &desc->without, &state->aspect) ||
                 ens_compile_order(store->book, &store->reporter, desc->order_by, desc->descending, &state->order))) {
        return query;
    }
    ens_make_aspect_usable(&state->aspect);
    state->source = source;
    return query;
}

ens_query ens_select_raw(const ens_world *world, const ens_query_desc *desc) {
    return start(store_of(world), FROM_ASPECT, desc);
}

ens_query ens_children_raw(const ens_world *world, ens_entity parent, const ens_query_desc *desc) {
    ens_query query = start(store_of(world), FROM_CHILDREN, desc);
    query.state_.key[0] = parent.id;
    return query;
}

static Index *need_index(Store *store, const ens_value *key) {
    Column *column = column_by_key(store, key->type.key);
    if (!column) return ens_no_column(store, key->type), NULL;
    uint64_t fields;
    Vetter vetter = vetter_of(store);
    if (ens_read_value(&vetter, column->type, key, &fields)) return NULL;
    for (Index *index = column->derived ? column->derived->indexes : NULL; index; index = index->next) {
        if (index->desc->fields == fields) return index;
    }
    REPORT(store, ENS_ERROR_UNKNOWN_NAME, "ens_lookup: %s has no index on exactly the %u fields that are given",
           column->type->desc.name, (unsigned)count_bits(fields));
    return NULL;
}

ens_query ens_lookup_raw(const ens_world *world, const ens_value *key, const ens_query_desc *desc) {
    Store *store = store_of(world);
    Index *index = need_index(store, key);
    ens_query query = start(store, index ? FROM_INDEX : NO_SOURCE, desc);
    if (index) {
        query.state_.index = (uint32_t)(index - store->indexes);
        ens_index_key(index, key->data, query.state_.key);
    }
    return query;
}

static bool gather_matches(Store *store, const Aspect *aspect, Entities *out) {
    Matches page;
    for (uint32_t from = 0; ens_next_matches(store, aspect, from, &page); from = page.first + page.words * 64) {
        if (!array_reserve(&store->memory, out, (size_t)page.words * 64)) return false;
        ens_entity *next = out->items + out->count;
        for (uint32_t i = 0; i < page.words; i++) {
            for (uint64_t bits = page.bits[i]; bits;) *next++ = entity_at(store, page.first + i * 64 + take_bit(&bits));
        }
        out->count = (uint32_t)(next - out->items);
    }
    return true;
}

static bool gather_one(Store *store, const Aspect *aspect, uint32_t slot, Entities *out) {
    if (!matches(store, aspect, slot)) return true;
    ens_entity *last = array_push(&store->memory, out);
    if (last) *last = entity_at(store, slot);
    return last != NULL;
}

static RingHead children_of(Store *store, const ens_query_state_ *state) {
    return is_alive(store, (ens_entity){state->key[0]}) ? head_of(store, CHILDREN, slot_of(state->key[0]))
                                                        : (RingHead){0};
}

static bool gather_from_source(Store *store, const ens_query_state_ *state, Entities *out) {
    bool gathered = true;
    if (state->source == FROM_ASPECT) return gather_matches(store, &state->aspect, out);
    if (state->source == FROM_INDEX) {
        gathered = ens_index_find(store, &store->indexes[state->index], state->key);
        for (uint32_t i = 0; gathered && i < store->pairs.count; i++) {
            gathered = gather_one(store, &state->aspect, (uint32_t)store->pairs.items[i].key, out);
        }
    } else {
        for (RingHead at = children_of(store, state); gathered && at.count; step_ring(store, CHILDREN, &at)) {
            gathered = gather_one(store, &state->aspect, at.first, out);
        }
    }
    return gathered;
}

bool ens_sort_by_order(Store *store, const Order *order) {
    Pairs *pairs = &store->pairs;
    Column *column = &store->columns[order->column];
    uint64_t largest = UINT64_MAX >> (64 - 8 * kind_size(order->field->kind));
    if (!pairs->count) return true;
    if (!array_reserve(&store->memory, pairs, pairs->count)) return false;

    /* Every key is some value's rank, so those that lack the field must also start out last. */
    Pair *ranked = pairs->items, *end = pairs->items + pairs->count, *lacking = end;
    for (const Pair *pair = pairs->items; pair < end; pair++) {
        uint32_t slot = (uint32_t)pair->key;
        if (is_present(column, slot) || is_ghost(column, slot)) {
            uint64_t rank = ens_number_rank(order->field->kind, value_at(column, slot) + order->field->offset);
            *ranked++ = (Pair){order->descending ? largest - rank : rank, pair->value};
        } else {
            *lacking++ = (Pair){largest, pair->value};
        }
    }
    memcpy(ranked, end, (size_t)(lacking - end) * sizeof *ranked);
    return sort_pairs(&store->memory, pairs, 0);
}

static bool gather(Store *store, const ens_query_state_ *state, Entities *out) {
    out->count = 0;
    if (!gather_from_source(store, state, out)) return false;
    if (!state->order.field) return true;
    store->pairs.count = 0;
    for (uint32_t i = 0; i < out->count; i++) {
        if (!push_pair(&store->memory, &store->pairs, slot_of(out->items[i].id), out->items[i].id)) return false;
    }
    if (!ens_sort_by_order(store, &state->order)) return false;
    for (uint32_t i = 0; i < out->count; i++) out->items[i].id = store->pairs.items[i].value;
    return true;
}

static bool still_matches(Store *store, const ens_query_state_ *state, ens_entity entity) {
    uint32_t slot = slot_of(entity.id);
    if (entity_at(store, slot).id != entity.id || !matches(store, &state->aspect, slot)) return false;
    if (state->source == FROM_CHILDREN) return ens_parent(world_of(store), entity).id == state->key[0];
    if (state->source != FROM_INDEX) return true;
    const Index *index = &store->indexes[state->index];
    uint64_t key[ENS_MAX_KEYS] = {0};
    if (!is_present(index->column, slot)) return false;
    ens_index_key(index, value_at(index->column, slot), key);
    return memcmp(key, state->key, sizeof key) == 0;
}

static void release(Store *store, Cursor *cursor) {
    cursor->owner = NULL;
    cursor->ticket = 0;
    store->open_cursors--;
}

/* Only one query can be at an address, so a cursor whose owner was there belongs to a loop that was left early. */
static bool claim(Store *store, ens_query *query) {
    Cursor *cursor = NULL;
    for (uint32_t i = store->cursors.count; i-- > 0;) {
        Cursor *candidate = &store->cursors.items[i];
        if (candidate->owner == query) release(store, candidate);
        if (!candidate->owner) cursor = candidate;
    }
    if (!cursor) {
        cursor = array_push(&store->memory, &store->cursors);
        if (!cursor) return false;
        *cursor = (Cursor){0};
    }
    cursor->owner = query;
    cursor->ticket = query->state_.cursor_ticket = ++store->tickets;
    query->state_.cursor = (uint32_t)(cursor - store->cursors.items);
    cursor->in_rule = store->reporter.rule != NULL;
    store->open_cursors++;
    return true;
}

static Cursor *find_cursor(Store *store, ens_query *query) {
    ens_query_state_ *state = &query->state_;
    if (!state->cursor_ticket && !claim(store, query)) return NULL;
    if (store->cursors.items[state->cursor].ticket == state->cursor_ticket) {
        store->cursors.items[state->cursor].owner = query;
        return &store->cursors.items[state->cursor];
    }
    REPORT(store, ENS_ERROR_STALE,
           "the query is over: it was copied or moved after its first step, or its action has ended");
    return NULL;
}

Cursor *ens_cursor_of(Store *store, ens_query *query) {
    Cursor *cursor = find_cursor(store, query);
    bool needs_rows = query->state_.stepping == BY_PAGE;
    if (cursor && needs_rows && !cursor->rows) cursor->rows = ens_allocate(&store->memory, ROWS_SIZE);
    if (cursor && (cursor->rows || !needs_rows)) return cursor;
    ens_end_query(query);
    return NULL;
}

void ens_end_query(ens_query *query) {
    ens_query_state_ *state = &query->state_;
    Store *store = store_of(state->world);
    if (state->loan_ticket) ens_end_run(store, state->loan_ticket);
    if (state->cursor_ticket && store->cursors.items[state->cursor].ticket == state->cursor_ticket) {
        release(store, &store->cursors.items[state->cursor]);
    }
    state->cursor_ticket = state->loan_ticket = 0;
    state->length = 0;
    state->stepping = FINISHED;
    query->entity = ENS_NONE;
    query->count = 0;
    query->rows = NULL;
}

void ens_reclaim_cursors(Store *store) {
    for (uint32_t i = 0; i < store->cursors.count; i++) {
        Cursor *cursor = &store->cursors.items[i];
        if (cursor->owner && cursor->in_rule) release(store, cursor);
    }
}

void ens_cursors_free(Store *store) {
    for (uint32_t i = 0; i < store->cursors.count; i++) {
        array_free(&store->memory, &store->cursors.items[i].entities);
        ens_release(&store->memory, store->cursors.items[i].rows, ROWS_SIZE);
    }
    array_free(&store->memory, &store->cursors);
}

bool ens_start_step(ens_query *query, uint8_t stepping, const char *call) {
    ens_query_state_ *state = &query->state_;
    if (state->source == NO_SOURCE || state->stepping == FINISHED) return false;
    const char *problem = NULL;
    if (stepping != BY_ENTITY && (state->source != FROM_ASPECT || state->order.field))
        problem = "it takes an unsorted ens_select";
    if (state->stepping != NOT_STEPPED && state->stepping != stepping)
        problem = "the query has been stepped in another way";
    if (problem) {
        REPORT(store_of(state->world), ENS_ERROR_MISPLACED, "%s: %s", call, problem);
        ens_end_query(query);
        return false;
    }
    state->stepping = stepping;
    follow_query(store_of(state->world), state);
    return true;
}

bool ens_next(ens_query *query) {
    ens_query_state_ *state = &query->state_;
    Store *store = store_of(state->world);
    bool first = state->stepping != BY_ENTITY;
    if (UNLIKELY(first) && !ens_start_step(query, BY_ENTITY, __func__)) return false;
    Cursor *cursor = ens_cursor_of(store, query);
    if (UNLIKELY(!cursor)) return false;
    if (!first || gather(store, state, &cursor->entities)) {
        while (state->position < cursor->entities.count) {
            query->entity = cursor->entities.items[state->position++];
            if (still_matches(store, state, query->entity)) return true;
        }
    }
    ens_end_query(query);
    return false;
}

bool ens_gather_query(Store *store, const ens_query_state_ *state) { return gather(store, state, &store->found); }

uint32_t ens_count(ens_query query) {
    ens_query_state_ *state = &query.state_;
    Store *store = store_of(state->world);
    if (state->source == NO_SOURCE) return 0;
    follow_query(store, state);
    if (state->source != FROM_ASPECT) {
        store->found.count = 0;
        return gather_from_source(store, state, &store->found) ? store->found.count : 0;
    }
    uint16_t column = state->aspect.columns[0];
    if (state->aspect.end == 1) return store->columns[column].head.count - (column == ENTITY_COLUMN);
    uint32_t count = 0;
    Matches page;
    for (uint32_t from = 0; ens_next_matches(store, &state->aspect, from, &page); from = page.first + page.words * 64) {
        for (uint32_t i = 0; i < page.words; i++) count += count_bits(page.bits[i]);
    }
    return count;
}

ens_entity ens_first(ens_query query) {
    ens_query_state_ *state = &query.state_;
    Store *store = store_of(state->world);
    if (state->source == NO_SOURCE) return ENS_NONE;
    follow_query(store, state);
    if (state->source == FROM_CHILDREN && !state->order.field) {
        RingHead at = children_of(store, state);
        while (at.count && !matches(store, &state->aspect, at.first)) step_ring(store, CHILDREN, &at);
        return at.count ? entity_at(store, at.first) : ENS_NONE;
    }
    if (state->source != FROM_ASPECT || state->order.field) {
        return gather(store, state, &store->found) && store->found.count ? store->found.items[0] : ENS_NONE;
    }
    Matches page;
    if (!ens_next_matches(store, &state->aspect, 0, &page)) return ENS_NONE;
    return entity_at(store, page.first + find_bit(page.bits, page.words, 0, 0));
}
