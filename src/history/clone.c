/* Giving one world the state of another. */
#include "history/recording.h"
#include "rules/dice.h"
#include "store/overwrite.h"

bool ens_reserve_state(ens_world *world, ens_world *source) {
    if (journal_gather(&world->store) == ENS_ERROR_MEMORY) return false;
    journal_cut(&world->store);
    return ens_reserve_copy(&world->store, &source->store);
}

void ens_copy_state(ens_world *world, ens_world *source) {
    Store *store = &world->store;

    /* Clearing the journal later frees the boxes that are not needed. Now it would free some that were reserved. */
    ens_release_held(store, 0, false);
    ens_copy_store(store, &source->store);

    /* The state has tickets and origins from the other's counts. */
    world->tickets = MAX(world->tickets, source->tickets);
    world->beats_before = MAX(world->beats_before, source->beats_before + source->beats.count);
}

void ens_finish_state(ens_world *world) {
    History *history = world->history;
    world->rolls_before = ens_count_rolls(&world->store);
    if (history) {
        ens_clear_timeline(world);
        history->hashes = false;
        ens_update_observer(world);
    }
    ens_restart(world);
    if (history && history->recorder) ens_record_state(world);
    if (world->follower) world->follower->replaced(world);
    rest_views(world);
}

bool ens_copy_world(ens_world *target, ens_world *source) {
    if (!ens_reserve_state(target, source)) return false;
    ens_copy_state(target, source);
    ens_finish_state(target);
    return true;
}

static ens_world *create_sibling(ens_world *world, const ens_world_desc *desc) {
    return ens_create_world((ens_rulebook *)world->store.book, desc);
}

ens_world_desc ens_inherited_settings(const ens_world *world) {
    const ens_world_desc *own = &world->settings;
    return (ens_world_desc){.user = own->user,
                            .max_chain = own->max_chain,
                            .max_nesting = own->max_nesting,
                            .max_action_bytes = own->max_action_bytes,
                            .kernel = own->kernel,
                            .allocator = own->allocator,
                            .logger = own->logger};
}

static void keep_error(const ens_error *error, void *kept) { *(ens_error *)kept = *error; }

ens_world *ens_create_scratch_world(ens_world *world) {
    ens_error error = {0};
    ens_world_desc settings = ens_inherited_settings(world);
    settings.logger = (ens_logger){keep_error, &error};
    settings.max_action_bytes = SIZE_MAX;
    ens_world *scratch = create_sibling(world, &settings);
    if (!scratch) return FAIL(world, error.status, "%s", error.message), NULL;
    scratch->store.reporter.logger = scratch->settings.logger = (ens_logger){ens_log_nothing, NULL};
    begin_catching(&scratch->store.reporter);
    return scratch;
}

static ens_status settle(ens_world *source, const char *call) {
    return is_host(source) ? flush_writes(source) : ens_refuse_non_host(source, call);
}

ens_world *ens_clone(ens_world *world, const ens_world_desc *desc) {
    ens_world_desc settings = desc ? *desc : ens_inherited_settings(world);
    ens_world *clone = settle(world, __func__) ? NULL : create_sibling(world, &settings);
    if (!clone || ens_copy_world(clone, world)) return clone;
    ens_destroy_world(clone);
    return NULL;
}

ens_status ens_clone_into(ens_world *target, ens_world *source) {
    ens_status status = ens_need_rest(target, __func__);
    if (status) return status;
    if (!source || source == target || source->store.book != target->store.book)
        return FAIL(target, ENS_ERROR_INVALID,
                    "ens_clone_into: the source must be another world with the same rulebook");
    if ((status = settle(source, __func__))) {
        target->store.reporter.last = source->store.reporter.last;
        return status;
    }
    return ens_copy_world(target, source) ? ENS_OK : ENS_ERROR_MEMORY;
}
