/* Private: the arrays of a run, inlined, since a short run costs little more than asking for them. */
#ifndef ENSUE_PRIVATE_RUNS_H
#define ENSUE_PRIVATE_RUNS_H

#include "ensue/private/access.h"
#include "ensue/query.h"

/* Whether the query is at a run or page, and has this column in its `with`. */
ENS_INLINE_ bool ens_run_has_(const ens_query_state_ *state, const ens_column_ *column) {
    for (unsigned i = 0; state->length && i < state->aspect.with_end; i++) {
        if (state->aspect.columns[i] == column->number) return true;
    }
    return false;
}

ENS_INLINE_ char *ens_run_array_(const ens_query_state_ *state, const ens_column_ *column, size_t size) {
    return column->blocks[state->first / 64] + state->first % 64 * size;
}

ENS_INLINE_ const void *ens_run_get_(ens_query *query, ens_type type) {
    const ens_query_state_ *state = &query->state_;
    ens_column_ *column = ens_column_of_((const ens_world_ *)(const void *)state->world, type.key);
    size_t size = ENS_SIZE_OF_(type);
    bool found = size && size <= ENS_LARGE_SIZE && column->key == type.key && ens_run_has_(state, column);
    return ENS_LIKELY_(found) ? ens_run_array_(state, column, size) : ens_run_get_raw(query, type);
}

/* The inlined case is the one that the journal need not see. */
ENS_INLINE_ void *ens_run_edit_(ens_query *query, ens_type type) {
    const ens_query_state_ *state = &query->state_;
    ens_world_ *head = (ens_world_ *)(void *)state->world;
    ens_journal_ *journal = (ens_journal_ *)(void *)(head + 1);
    ens_column_ *column = ens_column_of_(head, type.key);
    size_t size = ENS_SIZE_OF_(type);
    if (!size || !ens_writes_plainly_(head, column, type) || journal->open | column->tracked || !column->edit_limit ||
        !ens_run_has_(state, column)) {
        return ens_run_edit_raw(query, type);
    }
    journal->written |= column->writes;
    return ens_run_array_(state, column, size);
}

#endif
