/* Puts a world together from the layers. */
#include "rules/attachments.h"
#include "rules/events.h"
#include "store/changeset.h"
#include "view/views.h"

enum { DEFAULT_CHAIN = 100000, DEFAULT_NESTING = 64, DEFAULT_ACTION_BYTES = 1 << 30, NAMING_LINKS = 256 };

static ens_world_desc with_defaults(const ens_rulebook *book, const ens_world_desc *desc) {
    ens_world_desc settings = desc ? *desc : (ens_world_desc){0};
    if (!settings.max_chain) settings.max_chain = DEFAULT_CHAIN;
    if (!settings.max_nesting) settings.max_nesting = DEFAULT_NESTING;
    if (!settings.max_action_bytes) settings.max_action_bytes = DEFAULT_ACTION_BYTES;
    if (!settings.allocator.reallocate) settings.allocator = book->memory.allocator;
    if (!settings.logger.log) settings.logger = book->reporter.logger;
    return settings;
}

static bool init_engine(ens_world *world) {
    Store *store = &world->store;
    const ens_world_desc *settings = &world->settings;
    world->naming_chain = settings->max_chain - MIN(settings->max_chain / 2, NAMING_LINKS);
    world->naming_bytes = settings->max_action_bytes - settings->max_action_bytes / 64;
    world->watchful = settings->audit;
    world->phased = (store->book->watcher_phases | store->book->ending_phases) & ~UINT64_C(1);
    world->has_spans = world->phased != 0;
    world->pause = (Pause *)(void *)value_at(&store->columns[PAUSE_COLUMN], 0);
    world->clock = (Clock *)(void *)value_at(&store->columns[CLOCK_COLUMN], 0);
    memcpy(value_at(&store->columns[SEED_COLUMN], 0), &settings->seed, sizeof settings->seed);
    world->checks_changes = store->has_vetted || store->book->has_checks;
    ens_init_attachments(store);

    world->no_changes = ens_create_refusing_changes(store);
    world->likely_writes = ens_allocate(&store->memory, store->book->types.count * sizeof *world->likely_writes);
    if (!world->no_changes || !world->likely_writes) return false;

    /* The outermost savepoint must never fail for lack of memory. */
    if (!array_reserve(&store->memory, &world->savepoints, 1) || !ens_init_timers(world)) return false;
    store->journal.written = 0;
    return true;
}

ens_world *ens_create_world(ens_rulebook *book, const ens_world_desc *desc) {
    if (!book) {
        Reporter reporter = {.logger = desc ? desc->logger : (ens_logger){0}};
        return ens_report(&reporter, ENS_ERROR_INVALID, "ens_create_world: the rulebook is NULL"), NULL;
    }
    ens_world_desc settings = with_defaults(book, desc);
    Reporter reporter = {.logger = settings.logger};
    Kernel kernel = settings.kernel ? ens_find_kernel(settings.kernel) : book->best_kernel;
    if (!kernel.compare)
        return ens_report(&reporter, ENS_ERROR_INVALID, "ens_create_world: that kernel cannot run here"), NULL;
    if (ens_hold_rulebook(book, &reporter)) return NULL;
    ens_world *world = ens_allocate(&(Memory){settings.allocator, &reporter, NULL, 0}, sizeof *world);
    if (!world) return ens_destroy_rulebook(book), NULL;

    Store *store = &world->store;
    world->settings = settings;
    store->reporter = reporter;
    store->memory = (Memory){settings.allocator, &store->reporter, &store->allocated, 0};
    store->book = book;
    store->kernel = kernel;
    store->max_journal_bytes = settings.max_action_bytes;
    store->audit = settings.audit;
    if (ens_store_init(store) && init_engine(world) && ens_init_history(world) &&
        (!settings.hub || ens_join_hub(world, settings.hub)))
        return world;
    ens_destroy_world(world);
    return NULL;
}

void ens_destroy_world(ens_world *world) {
    if (!world) return;
    if (!is_host(world)) {
        ens_refuse_non_host(world, __func__);
        return;
    }
    Store *store = &world->store;
    Memory memory = store->memory;
    ens_rulebook *book = (ens_rulebook *)store->book;
    if (world->views) ens_free_views(world);
    ens_free_history(world);
    ens_destroy_changes(world->pure_changes);
    ens_destroy_changes(world->no_changes);
    ens_free_action_buffers(world);
    array_free(&memory, &world->savepoints);
    array_free(&memory, &world->queue.due);
    array_free(&memory, &world->turns);
    array_free(&memory, &world->input);
    ens_release(&memory, world->likely_writes, book->types.count * sizeof *world->likely_writes);
    ens_arena_free(&memory, &world->explanations);
    ens_schedule_free(store, &world->schedule);
    ens_store_free(store);
    ens_release(&(Memory){.allocator = memory.allocator}, world, sizeof *world);
    ens_destroy_rulebook(book);
}

const ens_rulebook *ens_world_rulebook(const ens_world *world) { return world->store.book; }
void *ens_world_user(const ens_world *world) { return world->settings.user; }
const ens_error *ens_last_error(const ens_world *world) { return &world->store.reporter.last; }
