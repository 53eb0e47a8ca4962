#include "rules/beats.h"

void ens_note_span(ens_world *world) {
    Store *store = &world->store;
    Pairs *spans = &world->spans;
    uint64_t runner = (uint64_t)(world->traced ? rule_label(world->rule) : 0) << 32 | (uint32_t)world->beat;
    if (spans->count && spans->items[spans->count - 1].value == runner) return;
    ens_journal_part(store, spans->count ? (uint32_t)spans->items[spans->count - 1].key : 0, world->traced);
    push_pair(&store->memory, spans, store->journal.records.count, runner);
}

void ens_note_loans(ens_world *world) {
    Store *store = &world->store;
    uint32_t from = world->spans.count ? (uint32_t)world->spans.items[world->spans.count - 1].key : 0;
    for (uint32_t at = from; at < store->journal.records.count; at++) {
        const Record *record = &store->journal.records.items[at];
        if (!store->columns[record->column].sealed && record->kind != WAS_ROWS && !(record->flags & ALREADY_VETTED))
            table_put(&store->memory, &world->lent, write_key(record->column, record->slot), 1);
    }
}

void ens_renew_loans(ens_world *world, uint32_t from) {
    Store *store = &world->store;
    for (uint32_t at = from, end = store->journal.records.count; at < end && !failure_of(world); at++) {
        Record record = store->journal.records.items[at];
        Column *column = &store->columns[record.column];
        if (is_present(column, record.slot) && table_get(&world->lent, write_key(record.column, record.slot)))
            write_value(store, column, record.slot);
    }
}

void ens_set_traced(ens_world *world, bool traced) {
    world->watchful = world->watchful - world->traced + traced;
    world->traced = traced;
    world->has_spans = traced || world->phased;
}

bool ens_begin_writes_beat(ens_world *world, uint32_t first_write) {
    if (!begin_beat(world, ENS_BEAT_WRITES, -1, NULL) || failure_of(world)) return false;
    if (world->has_spans) world->spans.items[world->spans.count - 1].key = first_write;
    return true;
}

/* The last of these sorted pairs whose key is no greater, or else the first. */
static Pair last_up_to(const Pairs *pairs, uint64_t key) {
    uint32_t low = 0, high = pairs->count;
    while (low + 1 < high) {
        uint32_t middle = (low + high) / 2;
        *(pairs->items[middle].key <= key ? &low : &high) = middle;
    }
    return pairs->count ? pairs->items[low] : (Pair){UINT64_MAX, UINT64_MAX};
}

int32_t ens_last_writer(const ens_world *world, const Change *change) {
    uint64_t key = write_key(change->column->head.number, change->slot);
    Pair write = last_up_to(&world->writes, key);
    if (write.key == key) return span_beat(last_up_to(&world->spans, write.value));
    write = last_up_to(&world->earlier_writes, key);
    return write.key == key ? (int32_t)(uint32_t)write.value : -1;
}

void ens_link_beats(ens_beat *beats, uint32_t count) {
    int32_t first_root = -1;
    for (uint32_t i = 0; i < count; i++) beats[i].first_effect = -1;
    for (int32_t i = (int32_t)count; i-- > 0;) {
        int32_t *first = beats[i].cause < 0 ? &first_root : &beats[beats[i].cause].first_effect;
        beats[i].next_sibling = *first;
        *first = i;
    }
}

/* The tree is worked out only for those who look. */
ens_action ens_last_action(const ens_world *reader) {
    ens_world *world = engine_of(reader);
    bool previewing = world->previews && !world->rule;
    ens_action action =
        previewing ? (ens_action){world->clock->tick, world->beats.items, world->beats.count} : world->last_action;
    if (previewing || !world->linked) ens_link_beats(world->beats.items, action.count);
    world->linked = true;
    return action;
}

void ens_visit_beat_ids(Store *store, const ens_beat *beats, uint32_t count, IdVisitor *visit) {
    for (uint32_t i = 0; store->pool.entries.count && i < count; i++) {
        const Type *event = beats[i].payload ? type_by_key(store->book, beats[i].event.key) : NULL;
        if (!event || !event->values) continue;
        visit_value(event, beats[i].payload, visit, &store->pool);
        for (const ens_contribution *hook = beats[i].contributions; hook; hook = hook->next) {
            visit_value(event, hook->before, visit, &store->pool);
            visit_value(event, hook->after, visit, &store->pool);
        }
    }
}

void ens_collect_unheld(ens_world *world, bool may_allocate) {
    Store *store = &world->store;
    ens_count_holders(store, may_allocate);
    if (!store->pool.unheld.count) return;
    ens_visit_beat_ids(store, world->beats.items, world->beats.count, ens_hold_id);
    ens_pool_collect(&store->pool);
    ens_visit_beat_ids(store, world->beats.items, world->beats.count, ens_drop_id);
}
