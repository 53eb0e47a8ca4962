#include "rules/beats.h"

bool ens_begin_writes_beat(ens_world *world, uint32_t first_write) {
    if (!begin_beat(world, ENS_BEAT_WRITES, -1, NULL) || failure_of(world)) return false;
    if (world->phased) world->spans.items[world->spans.count - 1].key = first_write;
    return true;
}

/* The value of the last of these sorted pairs whose key is no greater. There is always one. */
static uint64_t last_up_to(const Pairs *pairs, uint64_t key) {
    uint32_t low = 0, high = pairs->count;
    while (low + 1 < high) {
        uint32_t middle = (low + high) / 2;
        *(pairs->items[middle].key <= key ? &low : &high) = middle;
    }
    return pairs->items[low].value;
}

int32_t ens_last_writer(const ens_world *world, const Change *change) {
    return (int32_t)last_up_to(&world->spans,
                               last_up_to(&world->writes, write_key(change->column->head.number, change->slot)));
}

/* The tree is worked out only for those who look. */
ens_action ens_last_action(const ens_world *reader) {
    ens_world *world = engine_of(reader);
    int32_t first_root = -1;
    for (int32_t i = world->linked ? 0 : (int32_t)world->last_action.count; i-- > 0;) {
        ens_beat *beat = &world->beats.items[i];
        int32_t *first = beat->cause < 0 ? &first_root : &world->beats.items[beat->cause].first_effect;
        beat->next_sibling = *first;
        *first = i;
    }
    world->linked = true;
    return world->last_action;
}

static void visit_payloads(ens_world *world, void (*visit)(Pool *, uint64_t)) {
    for (uint32_t i = 0; i < world->beats.count; i++) {
        const ens_beat *beat = &world->beats.items[i];
        if (beat->payload)
            ens_visit_values(type_by_key(world->store.book, beat->event.key), beat->payload, &world->store.pool, visit);
    }
}

void ens_collect_unheld(ens_world *world, bool may_allocate) {
    ens_count_holders(&world->store, may_allocate);
    if (!world->store.pool.unheld.count) return;
    visit_payloads(world, ens_pool_hold);
    ens_pool_collect(&world->store.pool);
    visit_payloads(world, ens_pool_drop);
}
