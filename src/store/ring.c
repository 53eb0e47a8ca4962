#include "store/ring.h"

static bool touch_members(Store *store, Ring ring, uint32_t member, RingLinks neighbours) {
    Column *members = &store->columns[ring.members];
    return write_value(store, members, member) && write_value(store, members, neighbours.next) &&
           write_value(store, members, neighbours.previous);
}

bool ens_ring_insert(Store *store, Ring ring, uint32_t owner, uint32_t member, uint32_t before) {
    Column *heads = &store->columns[ring.heads];
    RingHead head = head_of(store, ring, owner);
    RingLinks links = {member, member};
    if (head.count) {
        links.next = before ? before : head.first;
        links.previous = links_of(store, ring, links.next)->previous;
    }
    RingHead *stored = prepare_value(store, heads, owner);
    if (!stored || !touch_members(store, ring, member, links)) return false;
    if (!head.count) set_present(heads, owner);
    *stored = (RingHead){head.count && before != head.first ? head.first : member, head.count + 1};
    *links_of(store, ring, member) = links;
    links_of(store, ring, links.next)->previous = member;
    links_of(store, ring, links.previous)->next = member;
    return true;
}

bool ens_ring_remove(Store *store, Ring ring, uint32_t owner, uint32_t member) {
    Column *heads = &store->columns[ring.heads];
    RingLinks links = *links_of(store, ring, member);
    if (!links.next || !is_present(heads, owner)) return true;
    RingHead *head = write_value(store, heads, owner);
    if (!head || !touch_members(store, ring, member, links)) return false;
    links_of(store, ring, links.next)->previous = links.previous;
    links_of(store, ring, links.previous)->next = links.next;
    *links_of(store, ring, member) = (RingLinks){0};
    if (head->first == member) head->first = links.next;
    if (--head->count == 0) set_absent(heads, owner);
    return true;
}

uint32_t ens_ring_list(Store *store, Ring ring, ens_entity owner, void *out, uint32_t capacity) {
    note_field(store, ring.heads, owner, RingHead, count);
    if (capacity) note_slot(store, READ_COLUMN, ring.members, 0);
    if (!is_alive(store, owner)) return 0;
    RingHead head = head_of(store, ring, slot_of(owner.id));
    uint32_t stored = 0;
    for (RingHead at = head; at.count && stored < capacity; step_ring(store, ring, &at)) {
        uint64_t id = id_at(store->columns[ring.members].space, at.first);
        memcpy((char *)out + stored++ * sizeof id, &id, sizeof id);
    }
    return head.count;
}
