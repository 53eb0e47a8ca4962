/* An action that waits for choices. When it pauses, all that it still needs is packed into the state, so that undo,
 * clones and saves need know nothing of it. Whatever resolves next unpacks that. Parcels can come from a file, so
 * unpacking passes over any that make no sense. */
#ifndef ENSUE_RULES_PAUSE_H
#define ENSUE_RULES_PAUSE_H

#include "rules/engine.h"
#include "schema/parcels.h"

static inline bool write_pause(ens_world *world) {
    return write_value(&world->store, &world->store.columns[PAUSE_COLUMN], 0) != NULL;
}

static inline bool add_parcel(ens_world *world, Parcel parcel, const void *value) {
    return ens_add_parcel(&world->store.pool, &world->parcels, parcel, value);
}

/* Between a cause, as a Waiting has it, and an origin. */

static inline uint64_t origin_of(const ens_world *world, int32_t cause) {
    return cause == -1 ? 0 : (uint64_t)((int64_t)world->beats_before + cause + (cause < 0 ? 2 : 1));
}

static inline int32_t cause_of(const ens_world *world, uint64_t origin) {
    if (!origin || origin > world->beats_before + world->beats.count) return -1;
    int64_t position = (int64_t)origin - 1 - (int64_t)world->beats_before;
    return position >= 0 ? (int32_t)position : position > INT32_MIN ? (int32_t)position - 1 : -1;
}

/* A key that sorts components in the same way in any rulebook, after the slots that they belong to. */
static inline uint64_t portable_key(const Column *column, uint32_t slot) {
    return (column == column->space->alive ? column->head.number : column->type->salt >> 32 | 4) << 32 | slot;
}

/* Sorts store->pairs by key, and drops each that repeats the one before. */
bool ens_sort_unique(Store *store);

void ens_pause(ens_world *world, bool cancellable);
void ens_resume(ens_world *world);

static inline void resume(ens_world *world) {
    if (UNLIKELY(world->pause->paused)) ens_resume(world);
}

/* The host's writes stand even if their reactions fail, so the pause takes them in before those begin. It leaves their
 * changes read. */
void ens_add_writes_to_pause(ens_world *world);

void ens_drop_choices(ens_world *world);

/* The backlog: the changes that watchers in phases have yet to see, and the destroyed. */

ens_list ens_pack_backlog(ens_world *world);
void ens_unpack_backlog(ens_world *world, ens_list backlog);

/* Whether a phase's watchers have changes to read. */
static inline bool has_unseen(const ens_world *world, uint32_t phase) {
    return (world->store.book->watcher_phases & bit_of(phase)) &&
           (world->phase_seen[phase] != world->store.journal.records.count || (world->backlog_phases & bit_of(phase)));
}

/* As ens_journal_read, from where those watchers last looked. */
bool ens_read_unseen(ens_world *world, uint32_t phase);

/* The slots of the destroyed stay held while the world waits. Call it between actions: to let go before the state is
 * replaced, and to hold after. */
void ens_hold_backlog_slots(ens_world *world, bool hold);

#endif
