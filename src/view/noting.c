/* What a projection must look at again, after the real world's edits, shuffles and jumps. */
#include "view/projection.h"

static bool was_read(const Projection *projection, uint16_t column, uint32_t slot) {
    return table_get(&projection->wide_reads, write_key(column, slot));
}

/* The slot may now have another entity, even under the same handle. */
static void note_other_life(Projection *projection, uint32_t slot, uint8_t flags) {
    make_due(projection, slot, flags);
    if (slot < projection->seen.count) seen_at(projection, slot)->flags &= (uint8_t)~ANONYMOUS;
}

void ens_note_edit(Projection *projection, const Edit *edit, bool is_jump) {
    const Column *column = edit->column;
    uint16_t number = column->head.number;
    projection->asks_all |= was_read(projection, number, edit->slot) || was_read(projection, number, NOWHERE);
    if (column->type->space != ENTITIES) return;
    projection->asks_all |= was_read(projection, ANY_COLUMN, edit->slot);
    bool is_copied = !column->sealed || number == ENTITY_COLUMN || number == ATTACHED_COLUMN;
    make_due(projection, edit->slot,
             (uint8_t)(ASK | (is_copied ? COPY : 0) | (number == CHILDREN_COLUMN ? REORDER : 0)));
    if (number == ENTITY_COLUMN) note_other_life(projection, edit->slot, is_jump ? RENEWED : ASK);
    if (number == CHILD_COLUMN && edit->has) make_due(projection, slot_of(load_word(edit->after)), REORDER);
}

static void log_shuffled(Projection *projection, uint32_t slot) {
    push_pair(memory_of(projection), &projection->shuffles, projection->real->history->timeline.marks + 1,
              entity_at(&projection->real->store, slot).id);
}

void ens_note_shuffled(Projection *projection, uint32_t slot) {
    make_due(projection, slot, ASK | SHUFFLED);
    log_shuffled(projection, slot);
}

void ens_note_jump(Projection *projection, uint64_t after, uint64_t last) {
    const Column *children = &projection->real->store.columns[CHILD_COLUMN];
    const Pairs *shuffles = &projection->shuffles;
    projection->has_jumped = true;
    for (uint32_t i = shuffles->count; i > 0 && shuffles->items[i - 1].key > after; i--) {
        ens_entity entity = {shuffles->items[i - 1].value};
        if (shuffles->items[i - 1].key <= last && is_alive(&projection->real->store, entity))
            make_due(projection, slot_of(entity.id), ASK | SHUFFLED | RENEWED);
    }
    for (uint32_t slot = 0; after < projection->known_after && (slot = next_present(children, slot)) != NOWHERE; slot++)
        make_due(projection, slot, ASK | SHUFFLED | RENEWED);
}

/* Keeps the entries of the steps that a jump could still pass. */
static void trim_log(Pairs *log, uint64_t earliest, uint64_t present) {
    uint32_t gone = 0;
    while (log->count && log->items[log->count - 1].key > present) log->count--;
    if (!log->count || log->items[log->count / 2].key >= earliest) return;
    while (gone < log->count && log->items[gone].key < earliest) gone++;
    log->count -= gone;
    memmove(log->items, log->items + gone, log->count * sizeof(Pair));
}

void ens_note_sighting(Projection *projection, Pair place, ens_sight sight) {
    if (sight) push_pair(memory_of(projection), &projection->sightings, place.key, place.value * 4 + sight);
}

ens_sight ens_find_sighting(const Projection *projection, Pair place) {
    const Pair *log = projection->sightings.items;
    for (uint32_t low = 0, high = projection->sightings.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        Pair at = {log[middle].key, log[middle].value / 4};
        if (at.key == place.key && at.value == place.value) return (ens_sight)(log[middle].value % 4);
        bool is_before = at.key == place.key ? at.value < place.value : at.key < place.key;
        *(is_before ? &low : &high) = middle + is_before;
    }
    return ENS_SEES_NOTHING;
}

/* A cancel takes back the present step; or with no history, the action that was logged as the next. */
void ens_note_action(Projection *projection, bool is_cancel) {
    const Timeline *timeline = &projection->real->history->timeline;
    uint64_t present = timeline->steps.items[timeline->present].mark;
    if (is_cancel) ens_note_jump(projection, present - 1, present == timeline->marks ? UINT64_MAX : present);
    uint64_t earliest = timeline->steps.items[timeline->earliest].mark;
    trim_log(&projection->shuffles, earliest, present);
    if (!projection->real->views->holds) trim_log(&projection->sightings, earliest + 1, present);
    for (uint32_t i = 0; is_cancel && i < projection->due.count; i++) {
        if (seen_at(projection, projection->due.items[i])->flags & SHUFFLED)
            log_shuffled(projection, projection->due.items[i]);
    }
}

void ens_note_all(Projection *projection) {
    Store *real = &projection->real->store;
    for (uint32_t slot = 0; slot < MAX(real->spaces[ENTITIES].limit, projection->seen.count); slot++) {
        bool matters = is_present(&real->columns[ENTITY_COLUMN], slot) ||
                       (slot < projection->seen.count && seen_at(projection, slot)->generation);
        if (matters) note_other_life(projection, slot, ASK | COPY | REORDER | RENEWED);
    }
    projection->known_after = projection->real->history->timeline.marks;
    projection->shuffles.count = 0;
}

/* Fields that name entities. */

static uint64_t referrer_key(uint32_t named, uint32_t link) { return (uint64_t)named << 32 | link; }

void ens_note_referrer(Projection *projection, uint32_t named, uint32_t referrer) {
    Table *chains = &projection->referrers;
    seen_at(projection, referrer)->flags |= REFERS;
    if (table_get(chains, referrer_key(named, referrer)) || !ens_table_reserve(memory_of(projection), chains, 2))
        return;
    ens_table_set(chains, referrer_key(named, referrer), MAX(table_get(chains, referrer_key(named, NOWHERE)), 1));
    ens_table_set(chains, referrer_key(named, NOWHERE), referrer + 2);
}

/* Those that still name it join its chain again as they are copied. */
void ens_make_referrers_due(Projection *projection, uint32_t named) {
    for (uint64_t key = referrer_key(named, NOWHERE), next; (next = table_get(&projection->referrers, key));) {
        ens_table_set(&projection->referrers, key, 0);
        if (next == 1) return;
        make_due(projection, (uint32_t)next - 2, COPY);
        key = referrer_key(named, (uint32_t)next - 2);
    }
}

void ens_renew_referrers(Projection *projection) {
    Table *chains = &projection->referrers;
    if (!projection->referrer_limit && chains->count)
        projection->referrer_limit = 2 * chains->count + projection->seen.count;
    if (chains->count <= projection->referrer_limit) return;
    ens_table_clear(memory_of(projection), chains);
    projection->referrer_limit = 0;
    for (uint32_t slot = 0; slot < projection->seen.count; slot++) {
        if (seen_at(projection, slot)->flags & REFERS) make_due(projection, slot, COPY);
    }
}
