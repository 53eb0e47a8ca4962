/* An index: a hash table of keys, each with a ring of the slots that have it. One slot of each ring, its leader, stands
 * for the key in the table, so a lookup never walks another key's slots. */
#include "store/derived.h"

/* Slots are stored plus one, so that zeroed memory is an empty index. */
typedef struct Node {
    uint32_t next, previous; /* 0 if the slot is not indexed */
    uint32_t next_leader;
    bool leads;
    uint64_t key[];
} Node;

Index ens_make_index(const IndexDesc *desc, Column *column) {
    uint32_t width = count_bits(desc->fields);
    Cells nodes = make_cells((uint32_t)(sizeof(Node) + width * sizeof(uint64_t)));
    return (Index){.desc = desc, .column = column, .nodes = nodes, .width = width};
}

static Node *node_at(const Index *index, uint32_t link) { return (Node *)(void *)cell_at(&index->nodes, link - 1); }

void ens_index_key(const Index *index, const char *value, uint64_t *key) {
    for (uint64_t fields = index->desc->fields; fields;) {
        const ens_field_desc *field = &index->desc->type->desc.fields[take_bit(&fields)];
        *key++ = element_bits(field->kind, value + field->offset);
    }
}

static bool has_key(const Index *index, const Node *node, const uint64_t *key) {
    uint64_t difference = 0;
    for (uint32_t i = 0; i < index->width; i++) difference |= node->key[i] ^ key[i];
    return !difference;
}

/* The link to the key's leader, or the empty link at the end of its bucket. */
static uint32_t *find_leader(const Index *index, const uint64_t *key) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < index->width; i++) hash = scramble(hash + key[i]);
    uint32_t *link = &index->buckets.items[hash & (index->buckets.count - 1)];
    while (*link && !has_key(index, node_at(index, *link), key)) link = &node_at(index, *link)->next_leader;
    return link;
}

static bool reserve_key(Store *store, Index *index) {
    if (index->distinct_keys < index->buckets.count) return true;
    Numbers old = index->buckets, larger = {0};
    uint32_t count = MAX(old.count * 2, 8);
    if (!array_reserve(&store->memory, &larger, count)) return false;
    memset(larger.items, 0, count * sizeof *larger.items);
    larger.count = count;
    index->buckets = larger;
    for (uint32_t i = 0; i < old.count; i++) {
        for (uint32_t link = old.items[i], next; link; link = next) {
            Node *leader = node_at(index, link);
            next = leader->next_leader;
            leader->next_leader = 0;
            *find_leader(index, leader->key) = link;
        }
    }
    array_free(&store->memory, &old);
    return true;
}

static void unlink_node(Index *index, uint32_t self) {
    Node *node = node_at(index, self), *next = node_at(index, node->next);
    if (node->leads && node == next) {
        *find_leader(index, node->key) = node->next_leader;
        index->distinct_keys--;
    } else if (node->leads) {
        *find_leader(index, node->key) = node->next;
        next->leads = true;
        next->next_leader = node->next_leader;
    }
    next->previous = node->previous;
    node_at(index, node->previous)->next = node->next;
    *node = (Node){0};
}

static void link_node(Index *index, uint32_t self, const uint64_t *key) {
    Node *node = node_at(index, self);
    uint32_t *link = find_leader(index, key);
    if (*link) {
        Node *leader = node_at(index, *link);
        *node = (Node){.next = *link, .previous = leader->previous};
        node_at(index, leader->previous)->next = self;
        leader->previous = self;
    } else {
        *node = (Node){.next = self, .previous = self, .leads = true};
        *link = self;
        index->distinct_keys++;
    }
    for (uint32_t i = 0; i < index->width; i++) node->key[i] = key[i];
}

bool ens_index_refresh(Store *store, Index *index, uint32_t slot) {
    bool indexed = has_cell(&index->nodes, slot) && node_at(index, slot + 1)->next;
    if (!is_present(index->column, slot)) {
        if (indexed) unlink_node(index, slot + 1);
        return true;
    }
    uint64_t key[ENS_MAX_KEYS] = {0};
    ens_index_key(index, value_at(index->column, slot), key);
    if (indexed && has_key(index, node_at(index, slot + 1), key)) return true;
    if (!reserve_cell(&store->slabs, &index->nodes, slot) || !reserve_key(store, index)) return false;
    if (indexed) unlink_node(index, slot + 1);
    link_node(index, slot + 1, key);
    return true;
}

bool ens_index_find(Store *store, Index *index, const uint64_t *key) {
    store->pairs.count = 0;
    if (!ens_catch_up_for_lookup(store, index->column)) return false;
    uint32_t leader = index->distinct_keys ? *find_leader(index, key) : 0;
    for (uint32_t link = leader; link;) {
        if (!push_pair(&store->memory, &store->pairs, link - 1, 0)) return false;
        link = node_at(index, link)->next;
        if (link == leader) break;
    }
    return sort_pairs(&store->memory, &store->pairs, 0);
}
