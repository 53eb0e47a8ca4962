/* The sync test: each input is rehearsed and taken back, and then resolved in earnest, and the two are compared. */
#include "history/line.h"
#include "rules/pause.h"
#include "store/overwrite.h"

/* Captures what the run has changed, and returns what that adds to the hash. */
static uint64_t hash_changes(ens_world *world, Swaps *swaps) {
    Store *store = &world->store;
    uint64_t hash = 0;
    if (!failure_of(world) && !journal_gather(store) &&
        capture_since(store, swaps, world->history->rehearsal.first_record))
        review_swaps(store, swaps, (Place){0}, end_of(swaps), (EditVisitor){ens_hash_edit, &(Hasher){store, &hash}});
    return hash;
}

static Pair hash_beat(const Store *store, const ens_beat *beat) {
    const Type *event = beat->payload ? type_by_key(store->book, beat->event.key) : NULL;
    uint64_t hash = scramble(scramble(beat->entity.id) + (uint64_t)beat->kind * 64 + beat->outcome);
    return (Pair){hash + (event ? ens_value_content(store, event, beat->payload) : 0), event ? event->number : 0};
}

/* It leaves the swaps with the results, and the store with much of the rewinding done. */
static void keep_results(ens_world *world, ens_status outcome) {
    Store *store = &world->store;
    Rehearsal *rehearsal = &world->history->rehearsal;
    rehearsal->changes = hash_changes(world, &rehearsal->swaps);
    rehearsal->beats.count = 0;
    for (uint32_t i = rehearsal->first_beat; i < world->beats.count && !failure_of(world); i++) {
        Pair beat = hash_beat(store, &world->beats.items[i]);
        push_pair(&store->memory, &rehearsal->beats, beat.key, beat.value);
    }
    rehearsal->outcome = failure_of(world) ? failure_of(world) : outcome;
    if (!failure_of(world))
        ens_exchange(store, &rehearsal->swaps, end_of(&rehearsal->swaps), (Place){0}, (EditVisitor){0});
}

/* A rewind does not bring back the last value of what the host removed, which watchers are about to be shown. */
static ens_list pack_removed(ens_world *world, Stretch writes) {
    Store *store = &world->store;
    for (uint32_t at = writes.first; at < writes.end; at++) {
        const Record *record = &store->journal.records.items[at];
        Column *column = &store->columns[record->column];
        const Patch *patch = record->kind == WAS_ROWS ? record->before.outside : NULL;
        uint32_t rows = patch ? patch->shape.words * 64 : 1;
        for (uint32_t slot = record->slot; is_read(column) && slot < record->slot + rows; slot++) {
            if ((!patch || test_bit(patch->mask, slot - record->slot)) && !is_present(column, slot))
                add_parcel(world, (Parcel){.type = record->column, .slot = slot}, value_at(column, slot));
        }
    }
    return ens_seal_parcels(&store->pool, &world->parcels);
}

void ens_rehearse_input(ens_world *world, const Input *input) {
    Store *store = &world->store;
    Rehearsal *rehearsal = &world->history->rehearsal;
    ens_list removed = pack_removed(world, input->writes);
    rehearsal->is_done = !failure_of(world);
    if (!rehearsal->is_done) return;
    rehearsal->first_record = store->journal.records.count;
    rehearsal->first_beat = world->beats.count;
    ens_rehearse(world, input, keep_results);
    for (Parcels at = parcels_of(&store->pool, removed); next_parcel(&at);)
        ens_copy_fields(at.type, at.type->all.fields, value_at(&store->columns[at.type->number], at.parcel->slot),
                        at.value);
    if (rehearsal->outcome == ENS_ERROR_MEMORY) FAIL(world, ENS_ERROR_MEMORY, "out of memory in the sync test");
}

/* For a moment the world has the first run's results again, while a scratch world has the second's. */
static void add_changed_field(Line *line, ens_world *world, Swaps *first, Swaps *second) {
    Store *store = &world->store;
    ens_world *scratch = ens_create_scratch_world(world);
    if (scratch && ens_reserve_copy(&scratch->store, store)) {
        ens_copy_store(&scratch->store, store);
        ens_exchange(store, second, end_of(second), (Place){0}, (EditVisitor){0});
        ens_exchange(store, first, (Place){0}, end_of(first), (EditVisitor){0});
        ens_add_difference(line, store, &scratch->store, first, (Stretch){0, first->list.count}, "the second time");
        ens_exchange(store, first, end_of(first), (Place){0}, (EditVisitor){0});
        ens_exchange(store, second, (Place){0}, end_of(second), (EditVisitor){0});
    }
    ens_destroy_world(scratch);
}

static void add_changed_beat(Line *line, ens_world *world) {
    const Rehearsal *rehearsal = &world->history->rehearsal;
    uint32_t count = world->beats.count - rehearsal->first_beat;
    for (uint32_t i = 0; i < MAX(count, rehearsal->beats.count) && !line->used; i++) {
        Pair first = i < rehearsal->beats.count ? rehearsal->beats.items[i] : (Pair){0};
        Pair second = i < count ? hash_beat(&world->store, &world->beats.items[rehearsal->first_beat + i]) : (Pair){0};
        uint64_t event = first.value ? first.value : second.value;
        if (first.key != second.key)
            ens_add_words(line, "beat %u (%s) differs", (unsigned)i,
                          event ? world->store.columns[event].type->desc.name : "no event");
    }
}

void ens_compare_with_rehearsal(ens_world *world, ens_status outcome) {
    Rehearsal *rehearsal = &world->history->rehearsal;
    rehearsal->is_done = false;
    uint64_t changes = hash_changes(world, &world->swaps);
    Reporter *reporter = &world->store.reporter;
    if (reporter->failure && reporter->failure != ENS_ERROR_MEMORY && !is_error(rehearsal->outcome)) {
        ens_error second = reporter->last;
        reporter->failure = ENS_OK;
        FAIL(world, ENS_ERROR_DIVERGED,
             "sync test: a rule depends on something outside the world: it failed only the second time: %s",
             second.message);
    }
    if (failure_of(world)) return;

    char text[sizeof world->store.reporter.last.message];
    Line line = {text, sizeof text, 0};
    if (outcome != rehearsal->outcome) {
        ens_add_words(&line, "the result is %s, but %s the second time", ens_status_name(rehearsal->outcome),
                      ens_status_name(outcome));
    } else if (changes != rehearsal->changes) {
        add_changed_field(&line, world, &rehearsal->swaps, &world->swaps);
        if (!line.used) ens_add_words(&line, "the state differs");
    } else {
        add_changed_beat(&line, world);
    }
    if (line.used)
        FAIL(world, ENS_ERROR_DIVERGED, "sync test: a rule depends on something outside the world: %s", text);
}
