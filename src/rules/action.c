/* Opening and closing actions and transactions, and flushing the host's writes. */
#include "rules/inputs.h"
#include "rules/pause.h"
#include "store/query.h"

/* A flush this large, and four times larger than any before, is taken for a one-off such as loading a level. */
enum { LARGE_FLUSH = 1 << 20 };

ens_status ens_refuse_non_host(ens_world *world, const char *call) {
    return FAIL(world, ENS_ERROR_MISPLACED, "%s is for the host, and cannot be called from %s", call,
                world->rule ? "a rule" : world->store.journal.lock);
}

HOT_INLINE void forget_last_action(ens_world *world) {
    world->beats.count = world->spans.count = world->inputs.count = 0;
    world->last_action = (ens_action){0};
    world->store.bytes_before = bytes_taken(&world->store);
    arena_clear(&world->payloads);
}

static Savepoint make_savepoint(const ens_world *world, Mark journal) {
    return (Savepoint){.journal = journal,
                       .payloads = arena_mark(&world->payloads),
                       .beats = world->beats.count,
                       .spans = world->spans.count,
                       .waiting = world->queue.waiting.count,
                       .inputs = world->inputs.count,
                       .rule = world->rule,
                       .nesting = world->nesting,
                       .had_failed = failure_of(world) != ENS_OK,
                       .had_halted = world->halted,
                       .was_haunted = world->haunted};
}

/* If the journal cannot be cut, the savepoint is a step. That takes a lack of memory, which has failed the action. */
static bool push_savepoint(ens_world *world, bool at_cut) {
    Store *store = &world->store;
    if (!world->savepoints.count) forget_last_action(world);
    Savepoint *savepoint = array_push(&store->memory, &world->savepoints);
    if (UNLIKELY(!savepoint)) return false;
    *savepoint = make_savepoint(world, at_cut ? journal_mark(store) : begin_step(store));

    /* A rule's abort must also put back what a removed component last held, which only forced writes record. */
    store->journal.forced += world->rule != NULL;
    store->journal.open++;
    store->reporter.catching++;
    return true;
}

static void move_readers_back(ens_world *world, uint32_t position) {
    world->seen = MIN(world->seen, position);
    for (uint64_t phases = world->phased; phases;) {
        uint32_t *seen = &world->phase_seen[take_bit(&phases)];
        *seen = MIN(*seen, position);
    }
}

static void rewind_to(ens_world *world, const Savepoint *savepoint) {
    Store *store = &world->store;
    ens_journal_rewind(store, savepoint->journal);
    move_readers_back(world, savepoint->journal.records);
    arena_rewind(&world->payloads, savepoint->payloads);
    world->beats.count = savepoint->beats;
    world->spans.count = savepoint->spans;
    world->inputs.count = savepoint->inputs;
    while (world->shuffled.count && world->shuffled.items[world->shuffled.count - 1].key > savepoint->journal.records)
        world->shuffled.count--;
    world->halted = savepoint->had_halted;
    world->haunted = savepoint->was_haunted;
    if (!savepoint->rule) {
        clear_queue(&world->queue);
        world->backlog_phases = 0;
        if (!savepoint->journal.is_step) store->journal.written = 0;
    }
    for (uint32_t i = savepoint->waiting; i < world->queue.waiting.count; i++)
        world->queue.waiting.items[i].event = NULL;
}

/* Returns the failure. It ends with a host's savepoint, but a rule's passes it on to the action. */
HOT_INLINE ens_status pop_savepoint(ens_world *world, bool keep) {
    Store *store = &world->store;
    const Savepoint *savepoint = innermost(world);
    ens_status failure = failure_of(world);
    if (UNLIKELY(failure || !keep)) rewind_to(world, savepoint);
    if (UNLIKELY(savepoint->journal.is_step)) ens_end_step(store, savepoint->journal, true);
    if (UNLIKELY(failure) && !savepoint->rule && !savepoint->had_failed) store->reporter.failure = ENS_OK;
    store->journal.forced -= savepoint->rule != NULL;
    store->journal.open--;
    store->reporter.catching--;
    world->savepoints.count--;
    return failure;
}

static void trim(ens_world *world) {
    const Memory *memory = &world->store.memory;
    ens_store_trim(&world->store);
    array_free(memory, &world->queue.waiting);
    array_free(memory, &world->notices);
    array_free(memory, &world->attached_notices);
    array_free(memory, &world->writes);
    array_free(memory, &world->spans);
    array_free(memory, &world->batch);
    array_free(memory, &world->inputs);
    ens_table_free(memory, &world->lent);
    array_free(memory, &world->unseen);
    array_free(memory, &world->shuffled);
    array_free(memory, &world->earlier_writes);
    array_free(memory, &world->parcels);
    free_swaps(memory, &world->swaps);
    if (world->beats.count) return;
    array_free(memory, &world->beats);
    world->last_action.beats = NULL;
    ens_arena_free(memory, &world->payloads);
}

void ens_free_action_buffers(ens_world *world) {
    world->beats.count = 0;
    trim(world);
}

/* The action stays open meanwhile, so that what it destroyed can be read. */
static NEVER_INLINE void announce(ens_world *world) {
    Journal *journal = &world->store.journal;
    journal->lock = "on_commit";
    journal->open++;
    ens_action action = ens_last_action(world);
    if (world->settings.on_commit) world->settings.on_commit(world, &action);
    if (world->follower) world->follower->announce(world);
    journal->open--;
    journal->lock = NULL;
}

HOT_INLINE void clear_journal(ens_world *world) {
    ens_journal_clear(&world->store);
    move_readers_back(world, 0);
    world->haunted = false;
    world->shuffled.count = 0;
    if (LIKELY(!world->pause->paused && !(world->store.tracks_all & TRACKED_FOR_CHOICE))) return;
    ens_hold_backlog_slots(world, true);
    ens_track_all(&world->store, TRACKED_FOR_CHOICE, world->pause->paused);
}

/* Call it just before a savepoint is popped with the hope of keeping it. */
HOT_INLINE void prepare_commit(ens_world *world) {
    if (UNLIKELY(world->observer) && world->savepoints.count == 1 && !failure_of(world))
        world->observer->prepare(world);
}

/* What follows the outermost savepoint. The journal is cut, and every reader has read it. */
HOT_INLINE void end_action(ens_world *world, ens_status failure) {
    Store *store = &world->store;
    world->last_action = (ens_action){world->clock->tick, world->beats.items, world->beats.count};
    world->linked = false;
    if (UNLIKELY(world->observer)) world->observer->commit(world);
    if (UNLIKELY(world->settings.on_commit || world->follower) && world->beats.count) announce(world);
    world->beats_before += world->beats.count;
    clear_journal(world);
    if (UNLIKELY(store->open_cursors)) ens_reclaim_cursors(store);
    if (UNLIKELY(failure == ENS_ERROR_RUNAWAY)) trim(world);
}

HOT_INLINE void start_resolving(ens_world *world) {
    world->beat = -1;
    world->chain = 0;
    world->untested = 0;
}

HOT_INLINE void stop_naming(ens_world *world) {
    if (LIKELY(!world->naming)) return;
    world->naming = false;
    world->watchful--;
    world->suspect_count = 0;
}

HOT_INLINE void stop_resolving(ens_world *world) {
    if (!failure_of(world)) {
        journal_cut(&world->store);
        world->seen = world->store.journal.records.count;
    }
    world->store.journal.written = 0;
    stop_naming(world);
}

static void collect(ens_world *world, bool may_allocate) {
    if (world->store.pool.entries.count && !world->keeps_values && !world->savepoints.count &&
        !world->store.journal.records.count)
        ens_collect_unheld(world, may_allocate);
}

void ens_restart(ens_world *world) {
    journal_cut(&world->store);
    clear_journal(world);
    forget_last_action(world);
    world->store.journal.written = 0;
    collect(world, false);
}

bool ens_open_action(ens_world *world) {
    Store *store = &world->store;
    start_resolving(world);
    if (UNLIKELY(world->savepoints.count | store->journal.records.count | store->held.count))
        return push_savepoint(world, true);

    /* With nothing before it, the savepoint is all zeros. */
    forget_last_action(world);
    world->savepoints.items[world->savepoints.count++] = (Savepoint){0};
    store->journal.open++;
    store->reporter.catching++;
    return true;
}

ens_status ens_close_action(ens_world *world, bool keep) {
    stop_resolving(world);
    if (LIKELY(keep)) prepare_commit(world);
    ens_status failure = pop_savepoint(world, keep);
    if (world->savepoints.count) return failure;
    end_action(world, failure);
    collect(world, keep && !failure);
    rest_views(world);
    return failure;
}

void ens_rehearse(ens_world *world, const Input *input, void (*look)(ens_world *world, ens_status outcome)) {
    Store *store = &world->store;
    journal_cut(store);
    Savepoint start = make_savepoint(world, journal_mark(store));
    Reporter reporter = store->reporter;
    uint8_t written = store->journal.written;
    uint32_t seen = world->seen, phase_seen[PHASES];
    memcpy(phase_seen, world->phase_seen, sizeof phase_seen);

    store->reporter.logger.log = ens_log_nothing;
    look(world, ens_resolve_input(world, input));
    rewind_to(world, &start);
    stop_naming(world);
    start_resolving(world);

    store->reporter = reporter;
    store->journal.written = written;
    world->seen = seen;
    memcpy(world->phase_seen, phase_seen, sizeof phase_seen);
}

static void trim_after_spike(ens_world *world, size_t bytes) {
    if (bytes >= LARGE_FLUSH && bytes / 4 > world->largest_flush) trim(world);
    world->largest_flush = MAX(world->largest_flush, bytes);
}

static void end_writes(ens_world *world) {
    if (UNLIKELY(world->observer)) world->observer->end_input(world, ENS_OK);
    stop_resolving(world);
}

/* The host's writes stand whatever their reactions do, and so must the checks' amendments and the timers that follow
 * from the writes. So the action's savepoint moves past those once they are done. */
static ens_status flush_outside_action(ens_world *world, ens_status status) {
    Store *store = &world->store;
    size_t written = journal_bytes(store);
    ens_open_action(world);
    ens_observe_writes(world, world->admitted);
    ens_status rejected = ens_admit_writes(world, true);
    prepare_commit(world);
    if (UNLIKELY(failure_of(world))) {
        /* Memory ran out. The writes stay in the journal, for the next flush to try again. */
        ens_status failure = pop_savepoint(world, false);
        stop_resolving(world);
        world->seen = 0;
        store->journal.written = WRITTEN | WANTED;
        return failure;
    }
    journal_cut(store);
    *innermost(world) = make_savepoint(world, journal_mark(store));

    ens_react_to_writes(world);
    end_writes(world);
    prepare_commit(world);
    ens_status failure = pop_savepoint(world, true);
    end_action(world, failure);
    trim_after_spike(world, written);
    rest_views(world);
    return failure ? failure : rejected ? rejected : status;
}

/* Writes end the chance to cancel a choice, so those that changed nothing must not count. */
static bool pass_over_equal_writes(ens_world *world) {
    Store *store = &world->store;
    if (!is_waiting(world) || world->admitted || ens_journal_has_changes(store, world->seen)) return false;
    journal_cut(store);
    world->seen = store->journal.cut;
    store->journal.written = 0;
    if (world->savepoints.count) return true;
    clear_journal(world);
    rest_views(world);
    return true;
}

ens_status ens_flush_slowly(ens_world *world) {
    Store *store = &world->store;
    if (failure_of(world)) return failure_of(world);
    ens_status status = journal_gather(store);
    if (status == ENS_ERROR_MEMORY || failure_of(world) || !store->journal.written) return status;
    if (UNLIKELY(world->pause->paused) && pass_over_equal_writes(world)) return status;
    if (!world->savepoints.count) return flush_outside_action(world, status);

    start_resolving(world);
    ens_observe_writes(world, false);
    ens_resolve_input(world, &(Input){.kind = INPUT_WRITES});
    end_writes(world);
    return failure_of(world);
}

ens_status ens_flush(ens_world *world) {
    if (!is_host(world)) return ens_refuse_non_host(world, __func__);
    ens_status status = flush_writes(world);
    collect(world, !status);
    return status;
}

ens_status ens_begin(ens_world *world) {
    Store *store = &world->store;
    if (store->journal.lock) return ens_refuse_write(store, __func__);
    ens_status status = world->rule ? failure_of(world) : flush_writes(world);
    ens_status gathered = status;
    if (status != ENS_ERROR_MEMORY) gathered = world->rule ? ens_journal_gather_whole(store) : journal_gather(store);
    if (gathered != ENS_ERROR_MEMORY) journal_cut(store);
    if (!status) status = gathered;

    if (world->unopened || !push_savepoint(world, gathered != ENS_ERROR_MEMORY)) {
        world->unopened++;
        return failure_of(world);
    }
    ++*(world->rule ? &world->rule_savepoints : &world->transactions);
    if (status && !failure_of(world)) store->reporter.failure = status;
    return status;
}

static ens_status end_transaction(ens_world *world, const char *call, bool keep, bool is_preview) {
    Store *store = &world->store;
    if (store->journal.lock) return ens_refuse_write(store, call);
    if (world->unopened) return world->unopened--, failure_of(world);
    if (!world->savepoints.count || innermost(world)->rule != world->rule ||
        innermost(world)->nesting != world->nesting || innermost(world)->is_preview != is_preview) {
        return FAIL(world, ENS_ERROR_MISPLACED, "%s has no %s to match", call,
                    is_preview ? "ens_begin_preview" : "ens_begin");
    }
    if (world->rule) {
        world->rule_savepoints--;
        return pop_savepoint(world, keep);
    }
    if (keep && !flush_writes(world)) prepare_commit(world);
    if (is_preview) world->rolls_before = innermost(world)->rolls_before;
    world->previews -= is_preview;
    world->transactions--;
    size_t bytes = journal_bytes(store);
    bool left_pending = innermost(world)->journal.is_step;
    ens_status failure = pop_savepoint(world, keep);

    /* A transaction that was doomed from its start may have left earlier writes to be flushed. */
    if (!world->savepoints.count && !left_pending) {
        end_action(world, failure);
        collect(world, keep && !failure);
        trim_after_spike(world, bytes);
        rest_views(world);
    }
    return keep ? failure : ENS_OK;
}

ens_status ens_commit(ens_world *world) { return end_transaction(world, __func__, true, false); }
ens_status ens_abort(ens_world *world) { return end_transaction(world, __func__, false, false); }
ens_status ens_abort_preview(ens_world *world) { return end_transaction(world, "ens_end_preview", false, true); }

void ens_close_rule_savepoints(ens_world *world) {
    if (world->rule_savepoints) {
        FAIL(world, ENS_ERROR_MISPLACED, "rule %s returned with a transaction open", innermost(world)->rule->name);
    }
    for (; world->rule_savepoints; world->rule_savepoints--) pop_savepoint(world, false);
    world->unopened = 0;
}

void ens_fail(const ens_world *world, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ens_report_list(&store_of(world)->reporter, ENS_ERROR_RULE, format, arguments);
    va_end(arguments);
}

bool ens_ended(const ens_world *world) {
    note_field(&world->store, CLOCK_COLUMN, ENS_WORLD, Clock, ended);
    return world->clock->ended;
}
