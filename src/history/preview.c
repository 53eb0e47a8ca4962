/* A preview is a transaction that is always aborted, and in which a rule may ask. */
#include "history/history.h"
#include "rules/dice.h"

ens_status ens_begin_preview(ens_world *world) {
    if (!is_host(world)) return ens_refuse_non_host(world, __func__);
    ens_status status = ens_begin(world);
    if (world->unopened) return status;
    innermost(world)->is_preview = true;
    innermost(world)->rolls_before = world->rolls_before;
    world->rolls_before = ens_count_rolls(&world->store);
    world->previews++;
    return status;
}

ens_status ens_end_preview(ens_world *world) {
    return is_host(world) ? ens_abort_preview(world) : ens_refuse_non_host(world, __func__);
}
