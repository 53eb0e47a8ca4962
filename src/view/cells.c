/* Cells, computed values and bindings, as callers see them. */
#include "view/views.h"

/* A string or list. A list of strings has its pointers first, and then their characters. */
typedef struct Items {
    size_t count, size;
    uint64_t words[];
} Items;

static size_t item_size(ens_cell_kind kind) {
    return kind == ENS_CELL_STRING ? sizeof(ens_string) : kind_size((ens_field_kind)kind);
}
static const char *name_of_kind(ens_cell_kind kind) {
    return kind == ENS_CELL_STRING ? "ens_string" : ens_kind_name(MIN(kind, ENS_FIELD_LIST));
}
static bool has_block(const Node *node) { return node->value_kind == ENS_CELL_STRING || (node->flags & IS_LIST); }

static bool is_valid_kind(ens_hub *hub, ens_cell_kind kind) {
    if (!hub || (kind >= ENS_FIELD_BOOL && kind <= ENS_FIELD_ATTACHMENT) || kind == ENS_CELL_STRING) return hub != NULL;
    return !ens_hub_fail(hub, ENS_ERROR_WRONG_TYPE, "a cell cannot hold a world's %s: use ens_string, or a list cell",
                         name_of_kind(kind));
}

static COLD uint32_t refuse_cell(ens_hub *hub, const char *call, ens_cell cell, ens_cell_kind kind, bool is_list) {
    const Node *node = hub ? node_at(hub, find_node(hub, cell.id)) : NULL;
    if (!node) return 0;
    if (node->kind != NODE_CELL && node->kind != NODE_COMPUTED) {
        ens_hub_fail(hub, ENS_ERROR_STALE, "%s: the cell is none, or has ended", call);
    } else {
        ens_hub_fail(hub, ENS_ERROR_WRONG_TYPE, "%s: the cell holds %s%s, not %s%s", call,
                     node->flags & IS_LIST ? "a list of " : "", name_of_kind(node->value_kind),
                     is_list ? "a list of " : "", name_of_kind(kind));
    }
    return 0;
}

/* Only cells and computed values have a kind of value. */
HOT_INLINE uint32_t need_cell(ens_hub *hub, const char *call, ens_cell cell, ens_cell_kind kind, bool is_list) {
    uint32_t number = find_node(hub, cell.id);
    bool fits = number && kind && node_at(hub, number)->value_kind == kind &&
                !(node_at(hub, number)->flags & IS_LIST) == !is_list;
    return LIKELY(fits) ? number : refuse_cell(hub, call, cell, kind, is_list);
}

static ens_status last_status(const ens_hub *hub) { return ens_hub_error(hub)->status; }

/* Reading. */

HOT_INLINE void read_node(ens_hub *hub, uint32_t number, bool depends) {
    if (UNLIKELY(node_at(hub, number)->flags & BUSY)) {
        ens_hub_fail(hub, ENS_ERROR_RUNAWAY, "the computed value %s depends on itself", details_of(hub, number)->name);
    } else if (UNLIKELY(node_at(hub, number)->flags & STALE)) {
        ens_refresh(hub, number);
        if (UNLIKELY(node_at(hub, number)->flags & ENDED)) return;
    }
    if (depends && hub->reader) note_input(hub, number, node_at(hub, number)->bits);
}

void ens_read_own_cell(ens_hub *hub, uint32_t binding) {
    uint32_t cell = find_node(hub, load_word(details_of(hub, binding)->block));
    if (cell) read_node(hub, cell, true);
    hub->reader = 0;
}

static NEVER_INLINE void *get_string(const ens_hub *hub, uint32_t number, void *out) {
    const Items *items = number ? details_of(hub, number)->block : NULL;
    return memcpy(out, items ? (const void *)items->words : &(ens_string){""}, sizeof(ens_string));
}

void *ens_cell_get_raw(ens_hub *hub, ens_cell cell, ens_cell_kind kind, bool depends, void *out) {
    uint32_t number = need_cell(hub, "ens_cell_get", cell, kind, false);
    if (LIKELY(number)) read_node(hub, number, depends);
    if (UNLIKELY(kind == ENS_CELL_STRING)) return get_string(hub, number, out);
    store_bits(out, kind_size((ens_field_kind)MIN(kind, ENS_FIELD_LIST)),
               LIKELY(number) ? node_at(hub, number)->bits : 0);
    return out;
}

const void *ens_cell_items_raw(ens_hub *hub, ens_cell cell, ens_cell_kind kind, bool depends, size_t *count) {
    uint32_t number = need_cell(hub, "ens_cell_items", cell, kind, true);
    if (number) read_node(hub, number, depends);
    const Items *items = number ? details_of(hub, number)->block : NULL;
    if (count) *count = items ? items->count : 0;
    return items ? items->words : NULL;
}

/* Writing. */

static ens_string string_at(const void *strings, size_t position) {
    ens_string string = ((const ens_string *)strings)[position];
    return string ? string : "";
}

/* Returns the hash of the contents. */
static uint64_t fill_items(Items *copy, ens_cell_kind kind, const void *items) {
    char *bytes = (char *)copy->words, *end = bytes + copy->count * item_size(kind);
    if (kind != ENS_CELL_STRING) {
        memcpy(bytes, items, copy->size);
        for (char *item = bytes; item < end; item += item_size(kind)) ens_canonicalise((ens_field_kind)kind, item);
        return ens_hash_bytes(bytes, copy->size);
    }
    char *characters = end;
    for (size_t i = 0; i < copy->count; i++) {
        size_t size = strlen(string_at(items, i)) + 1;
        memcpy(bytes + i * sizeof(ens_string), &end, sizeof(ens_string));
        end = (char *)memcpy(end, string_at(items, i), size) + size;
    }
    return ens_hash_bytes(characters, (size_t)(end - characters));
}

/* An empty one has no block, and its bits are 0. It gets its new bits unless this fails. */
static NEVER_INLINE ens_status store_items(ens_hub *hub, uint32_t number, const void *items, size_t count,
                                           uint64_t *bits) {
    const Node *node = node_at(hub, number);
    ens_cell_kind kind = node->value_kind;
    size_t size = count > ENS_MAX_VALUE ? SIZE_MAX : count * item_size(kind);
    if (!items && count) return ens_hub_fail(hub, ENS_ERROR_INVALID, "a cell's items cannot be NULL");
    for (size_t i = 0; kind == ENS_CELL_STRING && i < count && size <= ENS_MAX_VALUE; i++)
        size += strlen(string_at(items, i)) + 1;
    if (size > ENS_MAX_VALUE) return ens_hub_fail(hub, ENS_ERROR_LIMIT, "a cell's value is longer than ENS_MAX_VALUE");
    Items *copy = NULL;
    if (node->flags & IS_LIST ? count != 0 : *string_at(items, 0) != '\0') {
        if (!(copy = ens_allocate(&hub->memory, sizeof *copy + size))) return ENS_ERROR_MEMORY;
        *copy = (Items){count, size};
    }
    *bits = copy ? fill_items(copy, kind, items) : 0;
    Details *details = details_of(hub, number);
    if (*bits == node->bits) return ens_release(&hub->memory, copy, sizeof *copy + size), ENS_OK;
    ens_release(&hub->memory, details->block, details->size);
    details->block = copy;
    details->size = sizeof *copy + size;
    return ENS_OK;
}

static COLD ens_status refuse_write(ens_hub *hub, uint32_t number) {
    return ens_hub_fail(hub, ENS_ERROR_READ_ONLY, "%s",
                        node_at(hub, number)->kind == NODE_CELL ? "a computed value cannot write a cell"
                                                                : "only its own callback can set a computed value");
}

HOT_INLINE ens_status write_cell(ens_hub *hub, uint32_t number, const void *items, size_t count) {
    Node *node = node_at(hub, number);
    uint8_t writer = node_at(hub, hub->running)->kind;
    bool is_result = node->kind == NODE_COMPUTED;
    if (UNLIKELY(is_result ? hub->running != number : writer == NODE_COMPUTED || writer == NODE_PROBE))
        return refuse_write(hub, number);
    uint64_t bits = 0;
    ens_status status = UNLIKELY(has_block(node)) ? store_items(hub, number, items, count, &bits) : ENS_OK;
    if (LIKELY(!has_block(node))) bits = element_bits((ens_field_kind)node->value_kind, items);
    if (UNLIKELY(status) || bits == node->bits) return status;
    node->bits = bits;

    /* A computed value's readers are stale already. */
    if (is_result) return ENS_OK;
    ens_mark_readers(hub, number);
    return ens_settle_hub(hub);
}

ens_status ens_cell_set_raw(ens_hub *hub, ens_cell cell, ens_cell_kind kind, bool is_list, const void *items,
                            size_t count) {
    uint32_t number = need_cell(hub, "ens_cell_set", cell, kind, is_list);
    if (UNLIKELY(!number)) return last_status(hub);
    if (UNLIKELY(!is_list && (!items || count != 1)))
        return ens_hub_fail(hub, ENS_ERROR_INVALID, "ens_cell_set needs one value");
    return write_cell(hub, number, items, count);
}

ens_status ens_cell_add_raw(ens_hub *hub, ens_cell cell, ens_cell_kind kind, const void *amount) {
    uint32_t number = need_cell(hub, "ens_cell_add", cell, kind, false);
    if (!number) return last_status(hub);
    if (kind == ENS_FIELD_BOOL || kind > ENS_FIELD_DOUBLE || !amount)
        return ens_hub_fail(hub, ENS_ERROR_WRONG_TYPE, "ens_cell_add: a cell of %s is no number", name_of_kind(kind));
    union {
        float single;
        double wide;
    } sum, added;
    store_bits(&sum, item_size(kind), node_at(hub, number)->bits);
    memcpy(&added, amount, item_size(kind));
    if (kind == ENS_FIELD_FLOAT) sum.single += added.single;
    if (kind == ENS_FIELD_DOUBLE) sum.wide += added.wide;
    if (!is_float((ens_field_kind)kind))
        store_bits(&sum, item_size(kind), node_at(hub, number)->bits + load_bits(amount, item_size(kind)));
    return write_cell(hub, number, &sum, 1);
}

/* Making them. */

static ens_cell give_kind(ens_hub *hub, uint32_t number, ens_cell_kind kind, uint8_t flags) {
    node_at(hub, number)->value_kind = (uint8_t)kind;
    node_at(hub, number)->flags = flags;
    return (ens_cell){id_of(hub, number)};
}

ens_cell ens_create_cell_raw(ens_hub *hub, ens_cell_kind kind, bool is_list, const void *items, size_t count,
                             ens_scope scope) {
    uint32_t number = is_valid_kind(hub, kind) ? ens_add_node(hub, NODE_CELL, scope) : 0;
    if (!number) return (ens_cell){0};
    ens_cell cell = give_kind(hub, number, kind, is_list ? IS_LIST : 0);
    if (!items || !count) return cell;
    uint64_t bits = has_block(node_at(hub, number)) ? 0 : element_bits((ens_field_kind)kind, items);
    if (has_block(node_at(hub, number)) && store_items(hub, number, items, is_list ? count : 1, &bits))
        return ens_end_node(hub, number), (ens_cell){0};
    node_at(hub, number)->bits = bits;
    return cell;
}

ens_cell ens_compute_raw(ens_hub *hub, const ens_world *world, ens_cell_kind kind, const ens_view_desc *desc) {
    uint32_t number = ens_add_view(is_valid_kind(hub, kind) ? hub : NULL, world, NODE_COMPUTED, desc);
    return number ? give_kind(hub, number, kind, (uint8_t)(STALE | NEVER_RUN | (desc->is_list ? IS_LIST : 0)))
                  : (ens_cell){0};
}

ens_token ens_start_binding(ens_hub *hub, uint32_t binding) {
    ens_token token = {id_of(hub, binding)};
    ens_mark_due(hub, binding);
    ens_settle_hub(hub);
    return token;
}

ens_token ens_bind_raw(ens_hub *hub, const ens_world *world, const ens_view_desc *desc) {
    uint32_t number = ens_add_view(hub, world, NODE_BINDING, desc);
    if (!number) return (ens_token){0};
    if (!desc->cell.id) return ens_start_binding(hub, number);
    if (!node_at(hub, find_node(hub, desc->cell.id))->value_kind)
        return refuse_cell(hub, "ens_bind", desc->cell, 0, false), ens_end_node(hub, number), (ens_token){0};
    ens_cell *cell = ens_add_block(hub, number, sizeof *cell);
    if (!cell) return (ens_token){0};
    *cell = desc->cell;
    node_at(hub, number)->flags |= EXPLICIT;
    return ens_start_binding(hub, number);
}

void ens_begin_batch_raw(ens_hub *hub) {
    if (hub) hub->batches++;
}

ens_status ens_end_batch_raw(ens_hub *hub) {
    if (!hub) return ENS_ERROR_MEMORY;
    if (!hub->batches) return ens_hub_fail(hub, ENS_ERROR_MISPLACED, "ens_end_batch has no ens_begin_batch to match");
    hub->batches--;
    return ens_settle_hub(hub);
}
