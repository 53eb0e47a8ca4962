/* Bringing a staged save up to date with the rulebook: orphans, migrations, and the timers of ens_every rules. */
#include "history/load.h"
#include "rules/attachments.h"
#include "rules/choices.h"
#include "rules/events.h"
#include "store/query.h"

#include <stdio.h>

static bool is_due(const Staging *staging, const Upgrade *upgrade) {
    return upgrade->migrate && upgrade->version > staging->legend.version;
}

bool ens_needs_migration(const Staging *staging) {
    const ens_rulebook *book = staging->world->store.book;
    bool needs = false;
    for (uint32_t i = 0; i < book->upgrades.count; i++) needs |= is_due(staging, &book->upgrades.items[i]);
    return needs;
}

static void remove_orphans(ens_world *world) {
    Store *store = &world->store;
    for (uint32_t slot = 0; (slot = next_present(&store->columns[TIMER_COLUMN], slot)) != NOWHERE; slot++) {
        if (!timer_at(store, slot)->event && !timer_at(store, slot)->rule)
            ens_cancel_timer(world, (ens_timer){id_at(&store->spaces[TIMERS], slot)});
    }
    for (uint32_t slot = 0; (slot = next_present(&store->columns[ATTACHMENT_COLUMN], slot)) != NOWHERE; slot++) {
        if (!attachment_at(store, slot)->bundle)
            ens_detach(world, (ens_attachment){id_at(&store->spaces[ATTACHMENTS], slot)});
    }
    for (uint32_t slot = 0; (slot = next_present(&store->columns[CHOICE_COLUMN], slot)) != NOWHERE; slot++) {
        if (!choice_at(store, slot)->options.id) remove_value(store, &store->columns[CHOICE_COLUMN], slot);
    }
}

/* It runs as a rule, which keeps it from flushing and from the host's other calls. */
static void migrate(ens_world *world, const Upgrade *upgrade) {
    char name[sizeof "migration to 4294967295"];
    (void)snprintf(name, sizeof name, "migration to %u", (unsigned)upgrade->version);
    const Rule rule = {.name = name};
    world->rule = &rule;
    world->beat = -1;
    world->settings.max_nesting = 0;
    world->store.reporter.rule = name;
    upgrade->migrate(world, upgrade->user);
    ens_close_rule_savepoints(world);
    if (world->queue.waiting.count)
        FAIL(world, ENS_ERROR_MISPLACED, "a migration can read and write, but not set off rules");
    world->rule = NULL;
    world->store.reporter.rule = NULL;
}

static void vet_all(Store *store) {
    Vetter vetter = vetter_of(store);
    for (Column *column = store->columns; column < store->columns + store->book->types.count; column++) {
        if (!column->type->vetted || column->sealed) continue;
        for (uint32_t slot = 0; !store->reporter.failure && (slot = next_present(column, slot)) != NOWHERE; slot++)
            ens_vet_fields(&vetter, column->type, column->type->vetted, value_at(column, slot));
    }
}

static bool applies(const Store *store, const Rule *every, uint32_t owner) {
    return every->has_aspect ? matches(store, &every->aspect, owner) : owner == 0;
}

/* These two return whether they changed anything. */

static bool update_everies(ens_world *world) {
    Store *store = &world->store;
    bool changed = false;
    for (uint32_t slot = 0; (slot = next_present(&store->columns[TIMER_COLUMN], slot)) != NOWHERE; slot++) {
        Timer *timer = timer_at(store, slot);
        const Rule *every = rule_at(store->book, timer->rule);
        if (!every || (applies(store, every, timer->owner) && timer->period == every->desc.period)) continue;
        changed = true;
        timer->period = every->desc.period;
        timer->due = MIN(timer->due, world->clock->tick + timer->period);
        if (!applies(store, every, timer->owner))
            ens_cancel_timer(world, (ens_timer){id_at(&store->spaces[TIMERS], slot)});
    }
    return changed;
}

static bool start_if_lacking(ens_world *world, const Rule *every, uint32_t owner) {
    Store *store = &world->store;
    for (RingHead at = head_of(store, OWNED_TIMERS, owner); at.count; step_ring(store, OWNED_TIMERS, &at)) {
        if (timer_at(store, at.first)->rule == rule_label(every)) return false;
    }
    return ens_start_every(world, every, owner);
}

/* A rule that the save knew has all the timers that it should, since one may have been cancelled. */
static bool start_everies(const Staging *staging, bool migrated) {
    ens_world *world = staging->world;
    Store *store = &world->store;
    bool changed = false;
    for (uint32_t i = 0; i < store->book->rules.count; i++) {
        const Rule *rule = store->book->rules.items[i];
        if (rule->step != ENS_STEP_EVERY || (staging->legend.knows_every[i] && !(migrated && rule->has_aspect)))
            continue;
        if (!rule->has_aspect) changed |= start_if_lacking(world, rule, 0);
        for (ens_query query = query_over(store, &rule->aspect, &(Order){0});
             rule->has_aspect && !failure_of(world) && ens_next(&query);)
            changed |= start_if_lacking(world, rule, slot_of(query.entity.id));
    }
    return changed;
}

bool ens_upgrade(Staging *staging) {
    ens_world *world = staging->world;
    const ens_rulebook *book = world->store.book;
    bool migrates = ens_needs_migration(staging);
    remove_orphans(world);
    for (uint32_t i = 0; i < book->upgrades.count && !failure_of(world); i++) {
        if (is_due(staging, &book->upgrades.items[i])) migrate(world, &book->upgrades.items[i]);
    }
    if (migrates) vet_all(&world->store);
    if (failure_of(world)) return false;
    bool changed = update_everies(world);
    changed |= start_everies(staging, migrates);

    /* The state that a cancel would go back to has had none of this done to it. */
    if (changed || migrates || staging->has_orphans) world->pause->cancel.id = 0;
    return !failure_of(world);
}
