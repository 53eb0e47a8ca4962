/* Cancelling a choice: putting back the components that the waiting action changed. */
#include "history/soundness.h"
#include "rules/choices.h"
#include "rules/pause.h"
#include "store/overwrite.h"

static bool put_back(Store *store, const Parcels *at) {
    Column *column = &store->columns[at->type->number];
    uint32_t slot = at->parcel->slot, generation = at->parcel->generation;
    if (slot >= column->space->limit || generation > ENS_MAX_REUSE)
        return !REPORT(store, ENS_ERROR_CORRUPT, "ens_cancel_choice: the state to go back to is malformed");
    if (column == column->space->alive && !ens_overwrite_generation(store, column->space, slot, generation))
        return false;
    char *value = ens_overwrite(store, column, slot, at->value != NULL);
    if (value && at->value) copy_bytes(value, at->value, column->values.size);
    return value != NULL;
}

static void take_back(ens_world *world, ens_entity player) {
    Store *store = &world->store;
    if (world->observer)
        world->observer->begin_input(world, &(Input){.kind = INPUT_CANCEL, .player = slot_of(player.id)});
    ens_beat *beat = begin_beat(world, ENS_BEAT_CANCEL, -1, NULL);
    if (!beat || !write_pause(world)) return;
    beat->entity = player;
    ens_hold_backlog_slots(world, false);
    Parcels at = parcels_of(&store->pool, world->pause->cancel);
    *world->pause = (Pause){0};
    while (next_parcel(&at) && put_back(store, &at)) continue;
    if (!failure_of(world) && ens_check_records(world, 0)) journal_gather(store);
}

ens_status ens_cancel_choice(ens_world *world, ens_choice choice) {
    ens_status status = ens_need_rest(world, __func__);
    if (status || (status = flush_writes(world)) || (status = ens_need_choice(world, __func__, &choice))) return status;
    if (!choice.cancellable) return FAIL(world, ENS_REFUSED, "the choice of %s cannot be cancelled", choice.event.name);
    ens_open_action(world);
    take_back(world, choice.player);
    return ens_close_action(world, true);
}
