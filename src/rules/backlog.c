/* Carries across a pause what the journal would have told the rest of the action. So a rule need not know whether a
 * choice came between a cause and its effect. */
#include "rules/pause.h"

#include "rules/beats.h"
#include "store/overwrite.h"

static void pack_change(ens_world *world, uint32_t phase, const Change *change) {
    const Type *type = change->column->type;
    if (change->notice == ENS_CHANGED && !ens_differing_field(type, type->all.fields, change->before, change->after))
        return;
    Parcel parcel = {.role = PARCEL_UNSEEN,
                     .type = type->number,
                     .phase = (uint16_t)phase,
                     .slot = change->slot,
                     .generation = world->store.head.slots[change->slot].generation,
                     .origin = origin_of(world, ens_last_writer(world, change))};
    add_parcel(world, parcel, change->notice == ENS_ADDED ? NULL : change->before);
    parcel.role = PARCEL_REMOVED;
    if (change->notice == ENS_REMOVED && type->desc.size) add_parcel(world, parcel, change->after);
}

static void pack_unseen(ens_world *world, uint32_t phase) {
    Store *store = &world->store;
    uint32_t from = world->phase_seen[phase];
    if (!has_unseen(world, phase) || !ens_read_unseen(world, phase) ||
        !ens_journal_list_writes(store, from, &world->writes))
        return;
    store->pairs.count = 0;
    for (uint32_t i = 0; i < store->changes.count; i++) {
        const Change *change = &store->changes.items[i];
        if (change->column->type->plan->is_read)
            push_pair(&store->memory, &store->pairs, portable_key(change->column, change->slot), i);
    }
    if (!sort_pairs(&store->memory, &store->pairs, 0)) return;
    for (uint32_t i = 0; i < store->pairs.count; i++)
        pack_change(world, phase, &store->changes.items[store->pairs.items[i].value]);
}

/* The slots themselves, and what rules can tell of a ghost: its components, its parent and its attachments. */
static bool is_worth_haunting(const Column *column) {
    uint16_t number = column->head.number;
    return number < SPACE_COUNT || number == CHILD_COLUMN || number == ATTACHED_COLUMN ||
           (!column->sealed && !is_event(column->type));
}

static void list_ghost(Store *store, const Column *column, uint32_t slot) {
    if (is_worth_haunting(column) && (column == column->space->alive || is_ghost(column, slot)))
        push_pair(&store->memory, &store->pairs, portable_key(column, slot), column->head.number);
}

static void pack_ghosts(ens_world *world) {
    Store *store = &world->store;
    store->pairs.count = 0;
    for (uint32_t i = 0; i < store->held.count; i++) {
        HeldSlot held = store->held.items[i];
        list_ghost(store, held.space->alive, held.slot);
        EACH_COLUMN(held.space, held.slot, column, list_ghost(store, column, held.slot))
    }
    if (!ens_sort_unique(store)) return;
    for (uint32_t i = 0; i < store->pairs.count; i++) {
        Column *column = &store->columns[store->pairs.items[i].value];
        uint32_t slot = (uint32_t)store->pairs.items[i].key;
        Parcel parcel = {.role = PARCEL_GHOST,
                         .type = column->head.number,
                         .slot = slot,
                         .generation = column->space->slots[slot].generation};
        add_parcel(world, parcel, value_at(column, slot));
    }
}

ens_list ens_pack_backlog(ens_world *world) {
    for (uint64_t phases = world->phased; phases;) pack_unseen(world, take_bit(&phases));
    pack_ghosts(world);
    world->haunted = true;
    return ens_seal_parcels(&world->store.pool, &world->parcels);
}

/* The parcel's column, if its slot still has the same occupant; or NULL. */
static Column *column_for(Store *store, const Parcels *at) {
    Column *column = &store->columns[at->type->number];
    const Parcel *parcel = at->parcel;
    bool is_same = parcel->generation && parcel->slot < column->space->limit &&
                   column->space->slots[parcel->slot].generation == parcel->generation;
    return is_same && (!column->values.single || !parcel->slot) ? column : NULL;
}

static void restore_last_value(Store *store, const Parcels *at) {
    Column *column = column_for(store, at);
    uint32_t slot = at->parcel->slot;
    if (!column || !at->value || !is_worth_haunting(column) || is_present(column, slot) ||
        !reserve_slot(store, column, slot))
        return;
    copy_bytes(value_at(column, slot), at->value, column->values.size);
    if (at->parcel->role == PARCEL_GHOST) ens_haunt(store, column, slot);
}

void ens_unpack_backlog(ens_world *world, ens_list backlog) {
    world->backlog = backlog;
    for (Parcels at = parcels_of(&world->store.pool, backlog); !failure_of(world) && next_parcel(&at);) {
        if (at.parcel->role == PARCEL_UNSEEN) {
            world->backlog_phases |= bit_of(at.parcel->phase) & world->phased;
        } else if (!world->haunted || at.parcel->role == PARCEL_REMOVED) {
            restore_last_value(&world->store, &at);
        }
    }
    world->haunted = true;
}

static bool add_unseen_record(ens_world *world, const Parcels *at) {
    Store *store = &world->store;
    Column *column = column_for(store, at);
    uint32_t slot = at->parcel->slot;
    if (!column || !at->type->plan->is_read || (!at->value && !is_reserved(column, slot))) return true;
    Record *record = reserve_slot(store, column, slot) ? array_push(&store->memory, &world->unseen) : NULL;
    if (!record) return false;
    *record = (Record){slot, column->head.number, at->value ? WAS_VALUE : WAS_ABSENT, 0, {.outside = at->value}};
    if (at->value && column->values.size <= ENS_RECORD_ROOM_)
        copy_bytes(record->before.inside, at->value, column->values.size);
    store->journal.has_boxes |= column->values.boxed;
    return push_pair(&store->memory, &world->earlier_writes, write_key(record->column, slot),
                     (uint32_t)cause_of(world, at->parcel->origin));
}

/* The backlog becomes records again, ahead of those since, and the journal reads them in place of its own. */
static NEVER_INLINE bool read_with_backlog(ens_world *world, uint32_t phase, uint32_t from) {
    Store *store = &world->store;
    Journal *journal = &store->journal;
    world->unseen.count = 0;
    for (Parcels at = parcels_of(&store->pool, world->backlog); next_parcel(&at);) {
        if (at.parcel->role == PARCEL_UNSEEN && at.parcel->phase == phase && !add_unseen_record(world, &at))
            return false;
    }
    Record *own = journal->records.items;
    uint32_t count = journal->records.count;
    if (!sort_pairs(&store->memory, &world->earlier_writes, 0) ||
        !array_reserve(&store->memory, &world->unseen, count - from + 1))
        return false;
    for (uint32_t i = from; i < count; i++) world->unseen.items[world->unseen.count++] = own[i];

    journal_cut(store);
    journal->records.items = world->unseen.items;
    journal->records.count = journal->cut = world->unseen.count;
    bool read = ens_journal_read(store, 0);
    journal->records.items = own;
    journal->records.count = journal->cut = count;
    return read;
}

bool ens_read_unseen(ens_world *world, uint32_t phase) {
    uint32_t from = world->phase_seen[phase];
    bool has_backlog = world->backlog_phases & bit_of(phase);
    world->phase_seen[phase] = world->store.journal.records.count;
    world->backlog_phases &= ~bit_of(phase);
    world->earlier_writes.count = 0;
    return UNLIKELY(has_backlog) ? read_with_backlog(world, phase, from) : ens_journal_read(&world->store, from);
}

void ens_hold_backlog_slots(ens_world *world, bool hold) {
    for (Parcels at = parcels_of(&world->store.pool, world->pause->backlog); next_parcel(&at);) {
        Column *column = at.parcel->role == PARCEL_GHOST ? column_for(&world->store, &at) : NULL;
        if (!column || column != column->space->alive) continue;
        refresh_free(column->space, at.parcel->slot);
        if (hold) ens_space_set_free(column->space, at.parcel->slot, false);
    }
}
