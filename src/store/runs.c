/* Matching an aspect a page at a time, and stepping queries by runs and pages. Where a run ends depends only on which
 * slots match and on the fixed page boundaries, never on where memory happens to be. */
#include "store/journal.h"
#include "store/query.h"

static const Column *term(const Store *store, const Aspect *aspect, unsigned position) {
    return &store->columns[aspect->columns[position]];
}

static uint32_t count_near(const Column *column, uint32_t slot) {
    return slot < column->head.limit ? column->head.page_counts[slot / PAGE] : 0;
}

/* A sweep of a large world flushes the cache, and the next step cannot start without these. */
HOT_INLINE void prefetch_next_page(const Column *column, uint32_t slot) {
    if (slot / PAGE + 1 >= column->values.limit / PAGE) return;
    size_t word = (slot / PAGE + 1) * (size_t)PAGE_WORDS;
    PREFETCH(&column->values.blocks[word]);
    if (column->head.page_counts[slot / PAGE + 1] == PAGE) return;
    PREFETCH(&column->head.present[word]);
    PREFETCH(&column->head.present[word + PAGE_WORDS - 1]);
}

static uint32_t next_used_page(const Column *column, uint32_t from) {
    if (!column->head.count) return NOWHERE;
    while (from < column->head.limit && !column->head.page_counts[from / PAGE]) from = from / PAGE * PAGE + PAGE;
    return from < column->head.limit ? from : NOWHERE;
}

/* The first slot from `from` on whose page could have a match, or NOWHERE. */
static uint32_t skip_empty_pages(const Store *store, const Aspect *aspect, uint32_t from) {
    const Column *rarest = &store->columns[ENTITY_COLUMN];
    for (unsigned i = 0; i < aspect->with_end; i++) {
        if (i == 0 || term(store, aspect, i)->head.count < rarest->head.count) rarest = term(store, aspect, i);
    }
    for (; (from = next_used_page(rarest, from)) != NOWHERE; from = from / PAGE * PAGE + PAGE) {
        uint32_t any = aspect->any_end == aspect->with_end;
        for (unsigned i = aspect->with_end; i < aspect->any_end; i++) any |= count_near(term(store, aspect, i), from);
        if (any) break;
    }
    return from;
}

/* Fills in some words that lie in one page. False if a term that is needed has nothing there. */
HOT_INLINE bool match_words(const Store *store, const Aspect *aspect, uint32_t first, uint32_t words,
                            uint64_t *restrict bits) {
    uint64_t start = aspect->any_end > aspect->with_end ? 0 : UINT64_MAX;
    for (uint32_t i = 0; i < words; i++) bits[i] = start;
    for (unsigned t = aspect->with_end; t < aspect->end; t++) {
        if (!count_near(term(store, aspect, t), first)) continue;
        const uint64_t *present = term(store, aspect, t)->head.present + first / 64;
        for (uint32_t i = 0; i < words; i++)
            bits[i] = t < aspect->any_end ? bits[i] | present[i] : bits[i] & ~present[i];
    }
    for (unsigned t = 0; t < aspect->with_end; t++) {
        uint32_t count = count_near(term(store, aspect, t), first);
        if (count == 0) return false;
        if (words == PAGE_WORDS) prefetch_next_page(term(store, aspect, t), first);
        if (count == PAGE) continue;
        const uint64_t *present = term(store, aspect, t)->head.present + first / 64;
        for (uint32_t i = 0; i < words; i++) bits[i] &= present[i];
    }
    return true;
}

bool ens_next_matches(const Store *store, const Aspect *aspect, uint32_t from, Matches *found) {
    /* Slot 0 is the world. */
    for (from = MAX(from, 1); (from = skip_empty_pages(store, aspect, from)) != NOWHERE; from = page_end(from)) {
        found->first = from / 64 * 64;
        found->words = (page_end(from) - found->first) / 64;
        ENS_ASSUME_(found->words > 0);
        if (!match_words(store, aspect, found->first, found->words, found->bits)) continue;
        found->bits[0] &= UINT64_MAX << from % 64;
        if (find_bit(found->bits, found->words, 0, 0) < found->words * 64) return true;
    }
    return false;
}

static bool has_large_term(const Store *store, const Aspect *aspect) {
    bool large = false;
    for (unsigned i = 0; i < aspect->with_end; i++) large |= term(store, aspect, i)->values.boxed;
    return large;
}

/* Where the run that starts at `first` ends, which is `first` itself if that slot does not match. It scans each term
 * alone, so it cannot judge an `any`. */
HOT_INLINE uint32_t end_of_run(const Store *store, const Aspect *aspect, uint32_t first) {
    uint32_t end = page_end(first);
    for (unsigned i = 0; i < aspect->end && end > first; i++) {
        const Column *column = term(store, aspect, i);
        uint32_t count = count_near(column, first);
        bool wanted = i < aspect->with_end;
        if (wanted && UNLIKELY(column->values.boxed)) end = first + 1;
        if (count == PAGE) prefetch_next_page(column, first);
        if (count == (wanted ? PAGE : 0)) continue;
        uint32_t stop = count ? find_bit(column->head.present, (end + 63) / 64, first, wanted ? UINT64_MAX : 0) : first;
        end = MIN(end, stop);
    }
    return end;
}

static NEVER_INLINE Stretch search_for_run(const Store *store, const Aspect *aspect, uint32_t from) {
    /* Short runs are common, so it looks at one word before it matches a whole page. */
    uint64_t word = 0;
    uint64_t bits = match_words(store, aspect, from / 64 * 64, 1, &word) ? word & UINT64_MAX << from % 64 : 0;
    uint64_t after = bits + (bits & (0 - bits));
    Stretch run = {0};
    Matches page;
    if (after) {
        run = (Stretch){from / 64 * 64 + lowest_bit(bits), from / 64 * 64 + lowest_bit(after)};
    } else if (ens_next_matches(store, aspect, from, &page)) {
        uint32_t first = find_bit(page.bits, page.words, 0, 0);
        run = (Stretch){page.first + first, page.first + find_bit(page.bits, page.words, first, UINT64_MAX)};
    }
    if (run.end && has_large_term(store, aspect)) run.end = run.first + 1;
    return run;
}

/* Ends the last step's loans. False if the query is over. */
HOT_INLINE bool begin_next(ens_query *query, uint8_t stepping, const char *call) {
    ens_query_state_ *state = &query->state_;
    if (state->loan_ticket) ens_end_run(store_of(state->world), state->loan_ticket);
    state->loan_ticket = 0;
    return LIKELY(state->stepping == stepping) || ens_start_step(query, stepping, call);
}

static void set_slots(ens_query_state_ *state, Stretch slots) {
    state->first = slots.first;
    state->length = slots.end - slots.first;
    state->position = slots.end;
}

bool ens_next_run(ens_query *query) {
    ens_query_state_ *state = &query->state_;
    const Store *store = store_of(state->world);
    if (!begin_next(query, BY_RUN, __func__)) return false;
    const Aspect *aspect = &state->aspect;
    uint32_t from = MAX(state->position, 1);
    Stretch run = {from, aspect->any_end == aspect->with_end ? end_of_run(store, aspect, from) : from};
    if (run.end == from) run = search_for_run(store, aspect, from);
    if (!run.end) return ens_end_query(query), false;
    set_slots(state, run);
    query->count = (int32_t)state->length;
    return true;
}

bool ens_next_page(ens_query *query) {
    ens_query_state_ *state = &query->state_;
    Store *store = store_of(state->world);
    Cursor *cursor = begin_next(query, BY_PAGE, __func__) ? ens_cursor_of(store, query) : NULL;
    Matches page;
    if (!cursor) return false;
    if (!ens_next_matches(store, &state->aspect, state->position, &page)) return ens_end_query(query), false;
    if (has_large_term(store, &state->aspect)) {
        page = (Matches){page.first + find_bit(page.bits, page.words, 0, 0), 1, {1}};
        set_slots(state, (Stretch){page.first, page.first + 1});
    } else {
        set_slots(state, (Stretch){page.first, page.first + page.words * 64});
    }
    query->rows = cursor->rows;
    query->count = (int32_t)store->kernel.list_bits(page.bits, page.words, cursor->rows);
    return true;
}

static COLD void *scratch_array(ens_query *query, ens_type type) {
    Store *store = store_of(query->state_.world);
    void *scratch = ens_scratch(store, MAX(query->state_.length, 1) * ENS_SIZE_OF_(type));
    if (scratch) return scratch;
    query->count = 0;
    return ens_scratch(store, ENS_SIZE_OF_(type));
}

/* The column, if the query can give an array of it. */
static Column *need_array(ens_query *query, ens_type type, const char *call) {
    const ens_query_state_ *state = &query->state_;
    Store *store = store_of(state->world);
    Column *column = column_by_key(store, type.key);
    if (!column) {
        ens_no_column(store, type);
    } else if (!state->length) {
        REPORT(store, ENS_ERROR_MISPLACED, "%s of %s: the query is not at a run or page", call, type.name);
    } else if (!ens_run_has_(state, &column->head)) {
        REPORT(store, ENS_ERROR_WRONG_TYPE, "%s: %s is not in the query's `with`", call, type.name);
    } else if (!is_reserved(column, state->first)) {
        REPORT(store, ENS_ERROR_MISSING, "%s: the run's %s has been removed", call, type.name);
    } else {
        return column;
    }
    return NULL;
}

const void *ens_run_get_raw(ens_query *query, ens_type type) {
    Column *column = need_array(query, type, "ens_run_get");
    if (column && store_of(query->state_.world)->reads.all)
        note_slot(store_of(query->state_.world), READ_COLUMN, column->head.number, 0);
    return LIKELY(column) ? value_at(column, query->state_.first) : scratch_array(query, type);
}

void *ens_run_edit_raw(ens_query *query, ens_type type) {
    ens_query_state_ *state = &query->state_;
    Store *store = store_of(state->world);
    Column *column = need_array(query, type, "ens_run_edit");
    if (UNLIKELY(!column)) return scratch_array(query, type);
    if (UNLIKELY(store->journal.lock || column->sealed)) {
        (void)(store->journal.lock ? ens_refuse_write(store, "ens_run_edit")
                                   : ens_may_hold(store, "ens_run_edit", column, ENS_NONE));
        return scratch_array(query, type);
    }
    note_write(store, column);
    if (!state->loan_ticket) state->loan_ticket = ++store->tickets;
    bool touched = ens_touch_run(store, column, state->first, state->length, state->loan_ticket);
    return LIKELY(touched) ? value_at(column, state->first) : scratch_array(query, type);
}

ens_entity ens_run_entity(const ens_query *query, int32_t index) {
    const ens_query_state_ *state = &query->state_;
    Store *store = store_of(state->world);
    if ((uint32_t)index < state->length) return entity_at(store, state->first + (uint32_t)index);
    REPORT(store, ENS_ERROR_INVALID, "ens_run_entity: the run has no index %d", (int)index);
    return ENS_NONE;
}
