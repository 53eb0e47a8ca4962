/* Follows a world's actions, and hands each to those who want it. */
#include "history/recording.h"

static bool wants_swaps(const History *history) {
    return history->timeline.is_kept || history->hashes || history->recorder || history->is_followed;
}

static void discard_draft(ens_world *world) {
    Draft *draft = &world->history->draft;
    if (draft->trace) ens_release(&world->store.memory, draft->trace, draft->trace->size);
    draft->trace = NULL;
    draft->is_ready = false;
}

static void begin_input(ens_world *world, const Input *input) {
    if (failure_of(world)) return;
    discard_draft(world);
    if (world->history->recorder && !world->previews) ens_note_input(world, input);
    if (world->settings.sync_test && !input->admitted && input->kind != INPUT_CANCEL) ens_rehearse_input(world, input);
}

static void end_input(ens_world *world, ens_status outcome) {
    if (world->history->rehearsal.is_done) ens_compare_with_rehearsal(world, outcome);
}

static bool capture_each(Store *store, Swaps *swaps, Draft *draft) {
    draft->places.count = 0;
    if (!array_reserve(&store->memory, &draft->places, draft->records + 1)) return false;
    for (uint32_t at = 0;; at++) {
        draft->places.items[draft->places.count++] = end_of(swaps);
        if (at == draft->records) return true;
        if (!ens_capture(store, swaps, (Stretch){at, at + 1})) return false;
    }
}

/* A flush prepares twice, so that its writes have their room even if its reactions must be undone. */
static void prepare(ens_world *world) {
    Store *store = &world->store;
    Timeline *timeline = &world->history->timeline;
    Draft *draft = &world->history->draft;
    uint32_t records = store->journal.records.count;
    if (!wants_swaps(world->history) ||
        (draft->is_ready && draft->records == records && draft->beats == world->beats.count))
        return;
    discard_draft(world);
    draft->records = records;
    draft->beats = world->beats.count;
    truncate_swaps(&timeline->swaps, timeline_end(timeline));
    draft->is_ready = array_reserve(&store->memory, &timeline->steps, 1) &&
                      (world->traced ? capture_each(store, &timeline->swaps, draft)
                                     : ens_capture(store, &timeline->swaps, (Stretch){0, records}));
    if (draft->is_ready && (world->settings.trace || (world->history->keeps_beats && timeline->is_kept)))
        draft->trace = ens_make_trace(world);
}

/* Once more has changed than the world holds, starting afresh is cheaper than keeping up. */
static void update_hash(ens_world *world) {
    History *history = world->history;
    Swaps *swaps = &history->timeline.swaps;
    Place first = timeline_end(&history->timeline);
    history->changed_size += (size_t)(swaps->list.count - first.swap) + (swaps->words.count - first.word);
    if (history->changed_size > history->state_size && !history->recorder) {
        history->hashes = false;
        ens_update_observer(world);
        return;
    }
    review_swaps(&world->store, swaps, first, end_of(swaps),
                 (EditVisitor){ens_hash_edit, &(Hasher){&world->store, &history->hash}});
}

/* An equal write is silent, even if it was borrowed and flushed. But a replay's steps must match the recorded ones. */
static bool is_worth_keeping(ens_world *world) {
    for (uint32_t i = 0; i < world->beats.count; i++) {
        if (world->beats.items[i].kind != ENS_BEAT_WRITES || world->history->is_replaying) return true;
    }
    return ens_journal_has_changes(&world->store, 0);
}

static void commit(ens_world *world) {
    History *history = world->history;
    Timeline *timeline = &history->timeline;
    if (wants_swaps(history) && is_worth_keeping(world)) {
        prepare(world);
        history->latest = (Stretch){timeline_end(timeline).swap, timeline->swaps.list.count};
        if (history->hashes) update_hash(world);
        if (history->recorder) ens_record_action(world);
        if (history->is_followed) world->follower->committed(world, timeline_end(timeline), end_of(&timeline->swaps));
        if (timeline->is_kept) ens_add_step(world);
    }
    discard_draft(world);
}

void ens_update_observer(ens_world *world) {
    static const Observer observer = {begin_input, end_input, prepare, commit};
    const History *history = world->history;
    world->observer = wants_swaps(history) || world->settings.sync_test ? &observer : NULL;
    ens_track_all(&world->store, TRACKED_FOR_HISTORY, wants_swaps(history));
    ens_set_traced(world,
                   world->settings.trace || world->settings.sync_test || history->recorder || history->wants_spans);
}

History *ens_history_of(ens_world *world) {
    const Memory *memory = &world->store.memory;
    if (world->history) return world->history;
    History *history = ens_allocate(memory, sizeof *history);
    Step *present = history ? array_push(memory, &history->timeline.steps) : NULL;
    if (!present) return ens_release(memory, history, sizeof *history), NULL;

    /* So a mark of another world is not one of this, and a double still holds it. */
    history->timeline.marks = scramble((uintptr_t)world) >> 12;
    *present = (Step){.mark = ++history->timeline.marks};
    return world->history = history;
}

bool ens_init_history(ens_world *world) {
    const ens_world_desc *settings = &world->settings;
    bool is_kept = settings->history_actions || settings->history_bytes || settings->trace;
    if (!is_kept && !settings->sync_test) return true;
    if (!ens_history_of(world)) return false;
    world->history->timeline.is_kept = is_kept;
    ens_update_observer(world);
    return true;
}

void ens_free_history(ens_world *world) {
    History *history = world->history;
    const Memory *memory = &world->store.memory;
    if (!history) return;
    ens_end_recording(world);
    ens_end_replay(world);
    discard_draft(world);
    ens_clear_timeline(world);
    free_swaps(memory, &history->timeline.swaps);
    array_free(memory, &history->timeline.steps);
    array_free(memory, &history->draft.places);
    free_swaps(memory, &history->rehearsal.swaps);
    array_free(memory, &history->rehearsal.beats);
    array_free(memory, &history->sides);
    array_free(memory, &history->causes);
    ens_release(memory, history, sizeof *history);
}

ens_status ens_need_rest(ens_world *world, const char *call) {
    if (!is_host(world)) return ens_refuse_non_host(world, call);
    if (!world->savepoints.count) return ENS_OK;
    return FAIL(world, ENS_ERROR_MISPLACED, "%s cannot be called inside a transaction or preview", call);
}
