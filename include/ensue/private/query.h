/* Private: what a query keeps in its caller's frame, and the macros that start one. */
#ifndef ENSUE_PRIVATE_QUERY_H
#define ENSUE_PRIVATE_QUERY_H

#include "ensue/base.h"

/* Columns to have all of, then any of, then none of. */
typedef struct ens_aspect_ {
    uint8_t with_end, any_end, end;
    uint16_t columns[3 * ENS_MAX_TERMS + 1];
} ens_aspect_;

typedef struct ens_order_ {
    const struct ens_field_desc *field; /* NULL for entity order */
    uint16_t column;
    bool descending;
} ens_order_;

typedef struct ens_query_state_ {
    const ens_world *world;
    ens_aspect_ aspect;
    ens_order_ order;
    uint64_t key[ENS_MAX_KEYS]; /* an index's values, or the parent */
    uint32_t index;
    uint32_t position;      /* where the next step starts */
    uint32_t first, length; /* the slots of the current run or page */
    uint32_t cursor;
    uint64_t cursor_ticket, loan_ticket;
    uint8_t source, stepping;
} ens_query_state_;

#define ENS_QUERY_(call, ...)                  ENS_CALL_(ENS_DESC_LAST_, call, ens_query_desc, __VA_ARGS__)
#define ENS_KEY_(key)                          ENS_ARRAY_OF_(ens_value, ENS_VALUE key)
#define ENS_SELECT_ALONE_(world)               ens_select_raw(world, NULL)
#define ENS_SELECT_MORE_(world, ...)           ENS_QUERY_((ens_select_raw, world), __VA_ARGS__)
#define ENS_LOOKUP_ALONE_(world, key)          ens_lookup_raw(world, ENS_KEY_(key), NULL)
#define ENS_LOOKUP_MORE_(world, key, ...)      ENS_QUERY_((ens_lookup_raw, world, ENS_KEY_(key)), __VA_ARGS__)
#define ENS_CHILDREN_ALONE_(world, parent)     ens_children_raw(world, parent, NULL)
#define ENS_CHILDREN_MORE_(world, parent, ...) ENS_QUERY_((ens_children_raw, world, parent), __VA_ARGS__)

#endif
