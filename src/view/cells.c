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
static ens_cell_kind kind_of(const Node *node) { return node->shape % A_LIST; }
static bool has_block(const Node *node) { return node->shape >= ENS_CELL_STRING; }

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
                     node->shape & A_LIST ? "a list of " : "", name_of_kind(kind_of(node)), is_list ? "a list of " : "",
                     name_of_kind(kind));
    }
    return 0;
}

/* Only cells and computed values have a shape. */
HOT_INLINE bool fits(const ens_hub *hub, ens_cell cell, uint64_t shape, unsigned unwanted_flags) {
    if (UNLIKELY(!hub || (uint32_t)cell.id >= hub->nodes.count)) return false;
    const Node *node = node_at(hub, (uint32_t)cell.id);
    return node->generation == cell.id >> 32 && node->shape == shape && shape && !(node->flags & unwanted_flags);
}

HOT_INLINE uint32_t need_cell(ens_hub *hub, const char *call, ens_cell cell, ens_cell_kind kind, bool is_list) {
    return LIKELY(kind < A_LIST && fits(hub, cell, kind + (is_list ? A_LIST : 0), ENDED))
               ? (uint32_t)cell.id
               : refuse_cell(hub, call, cell, kind, is_list);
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

ens_cell ens_read_own_cell(ens_hub *hub, uint32_t binding) {
    ens_cell cell = {load_word(details_of(hub, binding)->block)};
    if (find_node(hub, cell.id)) read_node(hub, (uint32_t)cell.id, true);
    hub->reader = 0;
    return cell;
}

/* The bits of a number, as the first bytes of a word. */
HOT_INLINE uint64_t as_word(ens_cell_kind kind, uint64_t bits) {
    return is_little_endian() ? bits : bits << (64 - 8 * item_size(kind));
}

static NEVER_INLINE uint64_t get_slowly(ens_hub *hub, ens_cell cell, ens_cell_kind kind, bool depends) {
    uint32_t number = need_cell(hub, "ens_cell_get", cell, kind, false);
    if (number) read_node(hub, number, depends);
    if (kind != ENS_CELL_STRING) return number ? as_word(kind, node_at(hub, number)->bits) : 0;
    const Items *items = number ? details_of(hub, number)->block : NULL;
    uint64_t word = 0;
    memcpy(&word, items ? (const void *)items->words : &(ens_string){""}, sizeof(ens_string));
    return word;
}

uint64_t ens_cell_get_raw(ens_hub *hub, ens_cell cell, ens_cell_kind kind, bool depends) {
    if (UNLIKELY(kind >= ENS_CELL_STRING || !fits(hub, cell, kind, ENDED | STALE | BUSY)))
        return get_slowly(hub, cell, kind, depends);
    uint64_t bits = node_at(hub, (uint32_t)cell.id)->bits;
    if (UNLIKELY(depends && hub->reader && !keep_input(hub, (uint32_t)cell.id, bits)))
        return get_slowly(hub, cell, kind, true);
    return as_word(kind, bits);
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
    ens_cell_kind kind = kind_of(node);
    size_t size = count > ENS_MAX_VALUE ? SIZE_MAX : count * item_size(kind);
    if (!items && count) return ens_hub_fail(hub, ENS_ERROR_INVALID, "a cell's items cannot be NULL");
    for (size_t i = 0; kind == ENS_CELL_STRING && i < count && size <= ENS_MAX_VALUE; i++)
        size += strlen(string_at(items, i)) + 1;
    if (size > ENS_MAX_VALUE) return ens_hub_fail(hub, ENS_ERROR_LIMIT, "a cell's value is longer than ENS_MAX_VALUE");
    Items *copy = NULL;
    if (node->shape & A_LIST ? count != 0 : *string_at(items, 0) != '\0') {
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

HOT_INLINE bool may_write(const ens_hub *hub, uint32_t number) {
    if (node_at(hub, number)->kind == NODE_COMPUTED) return hub->running == number;
    return node_at(hub, hub->running)->kind != NODE_COMPUTED && node_at(hub, hub->running)->kind != NODE_PROBE;
}

/* A computed value's readers are stale already. */
HOT_INLINE ens_status write_bits(ens_hub *hub, uint32_t number, uint64_t bits) {
    Node *node = node_at(hub, number);
    if (bits == node->bits) return ENS_OK;
    node->bits = bits;
    return node->kind == NODE_COMPUTED ? ENS_OK : ens_propagate(hub, number);
}

static NEVER_INLINE ens_status set_slowly(ens_hub *hub, ens_cell cell, ens_cell_kind kind, bool is_list,
                                          const void *items, size_t count) {
    uint32_t number = need_cell(hub, "ens_cell_set", cell, kind, is_list);
    if (!number) return last_status(hub);
    if (!is_list && (!items || count != 1)) return ens_hub_fail(hub, ENS_ERROR_INVALID, "ens_cell_set needs one value");
    if (!may_write(hub, number)) return refuse_write(hub, number);
    uint64_t bits = 0;
    ens_status status = store_items(hub, number, items, count, &bits);
    hub->lost_links |= status == ENS_ERROR_MEMORY && hub->running;
    return status ? status : write_bits(hub, number, bits);
}

ens_status ens_cell_set_raw(ens_hub *hub, ens_cell cell, ens_cell_kind kind, bool is_list, const void *items,
                            size_t count) {
    if (UNLIKELY(is_list || !items || count != 1 || kind >= ENS_CELL_STRING || !fits(hub, cell, kind, ENDED) ||
                 !may_write(hub, (uint32_t)cell.id)))
        return set_slowly(hub, cell, kind, is_list, items, count);
    return write_bits(hub, (uint32_t)cell.id, element_bits((ens_field_kind)kind, items));
}

ens_status ens_cell_add_raw(ens_hub *hub, ens_cell cell, ens_cell_kind kind, const void *amount) {
    uint32_t number = need_cell(hub, "ens_cell_add", cell, kind, false);
    if (!number) return last_status(hub);
    if (kind == ENS_FIELD_BOOL || kind > ENS_FIELD_DOUBLE || !amount)
        return ens_hub_fail(hub, ENS_ERROR_WRONG_TYPE, "ens_cell_add: a cell of %s is no number", name_of_kind(kind));
    union {
        float single;
        double wide;
    } sum = {0}, added = {0};
    store_bits(&sum, item_size(kind), node_at(hub, number)->bits);
    memcpy(&added, amount, item_size(kind));
    if (kind == ENS_FIELD_FLOAT) sum.single += added.single;
    if (kind == ENS_FIELD_DOUBLE) sum.wide += added.wide;
    if (!is_float((ens_field_kind)kind))
        store_bits(&sum, item_size(kind), node_at(hub, number)->bits + load_bits(amount, item_size(kind)));
    return ens_cell_set_raw(hub, cell, kind, false, &sum, 1);
}

/* Making them. */

static ens_cell give_kind(ens_hub *hub, uint32_t number, ens_cell_kind kind, bool is_list) {
    node_at(hub, number)->shape = (uint8_t)(kind + (is_list ? A_LIST : 0));
    return (ens_cell){id_of(hub, number)};
}

ens_cell ens_create_cell_raw(ens_hub *hub, ens_cell_kind kind, bool is_list, const void *items, size_t count,
                             ens_scope scope) {
    uint32_t number = is_valid_kind(hub, kind) ? ens_add_node(hub, NODE_CELL, scope) : 0;
    if (!number) return (ens_cell){0};
    ens_cell cell = give_kind(hub, number, kind, is_list);
    if (!items || !count) return cell;
    uint64_t bits = has_block(node_at(hub, number)) ? 0 : element_bits((ens_field_kind)kind, items);
    if (has_block(node_at(hub, number)) && store_items(hub, number, items, is_list ? count : 1, &bits))
        return ens_end_node(hub, number), (ens_cell){0};
    node_at(hub, number)->bits = bits;
    return cell;
}

ens_cell ens_compute_raw(ens_hub *hub, const ens_world *world, ens_cell_kind kind, const ens_view_desc *desc) {
    uint32_t number = ens_add_view(is_valid_kind(hub, kind) ? hub : NULL, world, NODE_COMPUTED, desc);
    if (!number) return (ens_cell){0};
    node_at(hub, number)->flags = STALE | NEVER_RUN;
    return give_kind(hub, number, kind, desc->is_list);
}

ens_token ens_bind_raw(ens_hub *hub, const ens_world *world, const ens_view_desc *desc) {
    uint32_t number = ens_add_view(hub, world, NODE_BINDING, desc);
    if (!number) return (ens_token){0};
    if (!desc->cell.id) return ens_start_binding(hub, number);
    if (!node_at(hub, find_node(hub, desc->cell.id))->shape)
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
