/* Marks, undo and redo. */
#include "history/recording.h"
#include "rules/pause.h"

enum { DEFAULT_BYTES = 64 << 20 };

static size_t bytes_between(const Timeline *timeline, Place first, uint32_t first_step, uint32_t last_step) {
    Place end = timeline->steps.items[last_step].end;
    return (end.swap - first.swap) * sizeof(Swap) + (end.word - first.word) * sizeof(uint64_t) +
           (last_step - first_step) * sizeof(Step);
}

static size_t bytes_kept(const Timeline *timeline) {
    return bytes_between(timeline, timeline->steps.items[timeline->earliest].end, timeline->earliest,
                         timeline->steps.count - 1);
}

/* Lets go of what the steps after `first`, up to `last`, hold. */
static void release_steps(ens_world *world, uint32_t first, uint32_t last) {
    Store *store = &world->store;
    Timeline *timeline = &world->history->timeline;
    Step *steps = timeline->steps.items;
    visit_swapped_ids(store, &timeline->swaps, steps[first].end, steps[last].end, ens_unkeep_id);
    for (Step *step = steps + first + 1; timeline->trace_bytes && step <= steps + last; step++) {
        if (!step->trace) continue;
        ens_visit_beat_ids(store, step->trace->beats, step->trace->beat_count, ens_unkeep_id, &store->pool);
        timeline->trace_bytes -= step->trace->size;
        ens_release(&store->memory, step->trace, step->trace->size);
        step->trace = NULL;
    }
}

static void forget_before(ens_world *world, uint32_t step) {
    Timeline *timeline = &world->history->timeline;
    release_steps(world, timeline->earliest, step);
    timeline->earliest = step;
}

/* Waiting until a third is dead makes this cost a constant for each byte that is ever kept. */
static void clear_away_dead(Timeline *timeline) {
    uint32_t earliest = timeline->earliest;
    if (!earliest || bytes_between(timeline, (Place){0}, 0, earliest) < bytes_kept(timeline) / 2) return;
    Place dead = timeline->steps.items[earliest].end;
    truncate_swaps(&timeline->swaps, timeline_end(timeline));
    ens_remove_swaps(&timeline->swaps, (Place){0}, dead);
    timeline->steps.count -= earliest;
    for (Step *step = timeline->steps.items; step < timeline->steps.items + timeline->steps.count; step++) {
        *step = step[earliest];
        step->end = (Place){step->end.swap - dead.swap, step->end.word - dead.word};
    }
    timeline->present -= earliest;
    timeline->earliest = 0;
}

static size_t bytes_counted(const ens_world *world) {
    const Timeline *timeline = &world->history->timeline;
    return bytes_kept(timeline) + timeline->trace_bytes + world->store.pool.kept;
}

static bool is_over_bounds(const ens_world *world) {
    const Timeline *timeline = &world->history->timeline;
    const ens_world_desc *settings = &world->settings;
    return timeline->present - timeline->earliest - 1 > settings->history_actions - 1 ||
           bytes_counted(world) > (settings->history_bytes ? settings->history_bytes : DEFAULT_BYTES);
}

void ens_add_step(ens_world *world) {
    Store *store = &world->store;
    History *history = world->history;
    Timeline *timeline = &history->timeline;
    Place first = timeline->steps.items[timeline->present].end;
    if (timeline->present + 1 < timeline->steps.count) {
        release_steps(world, timeline->present, timeline->steps.count - 1);
        ens_remove_swaps(&timeline->swaps, first, timeline_end(timeline));
    }
    Step step = {++timeline->marks, end_of(&timeline->swaps), history->draft.trace};
    timeline->steps.items[++timeline->present] = step;
    timeline->steps.count = timeline->present + 1;
    visit_swapped_ids(store, &timeline->swaps, first, step.end, ens_keep_id);
    if (step.trace) {
        ens_visit_beat_ids(store, step.trace->beats, step.trace->beat_count, ens_keep_id, &store->pool);
        timeline->trace_bytes += step.trace->size;
        history->draft.trace = NULL;
    }
    while (timeline->earliest + 1 < timeline->present && is_over_bounds(world))
        forget_before(world, timeline->earliest + 1);
    clear_away_dead(timeline);
    history->latest = (Stretch){timeline->steps.items[timeline->present - 1].end.swap, timeline_end(timeline).swap};
}

void ens_clear_timeline(ens_world *world) {
    Timeline *timeline = &world->history->timeline;
    release_steps(world, timeline->earliest, timeline->steps.count - 1);
    timeline->steps.items[0] = (Step){.mark = ++timeline->marks};
    timeline->steps.count = 1;
    timeline->earliest = timeline->present = 0;
    world->history->latest = (Stretch){0};
}

static void follow_edit(void *context, const Edit *edit) {
    ens_world *world = context;
    if (world->history->hashes) ens_hash_edit(&(Hasher){&world->store, &world->history->hash}, edit);
    if (world->history->wants_spans) world->follower->edited(world, edit);
    if (world->history->recorder) ens_record_edit(world->history->recorder, edit);
}

static ens_status go_to(ens_world *world, uint32_t target) {
    Store *store = &world->store;
    History *history = world->history;
    Timeline *timeline = &history->timeline;
    Place from = timeline->steps.items[timeline->present].end, to = timeline->steps.items[target].end;
    if (!ens_reserve_for_swaps(store, &timeline->swaps, from, to)) return ENS_ERROR_MEMORY;
    ens_journal_rewind(store, (Mark){0});
    if (world->pause->paused) ens_hold_backlog_slots(world, false);

    bool records = history->recorder && target != timeline->present;
    if (records) ens_begin_jump(world, (int64_t)target - timeline->present);
    ens_apply_swaps(store, &timeline->swaps, from, to,
                    (EditVisitor){history->hashes || history->wants_spans ? follow_edit : NULL, world});
    if (records) ens_end_frame(world);
    uint32_t left = timeline->present;
    timeline->present = target;
    ens_restart(world);
    if (world->follower) world->follower->jumped(world, left, target);
    rest_views(world);
    return ENS_OK;
}

ens_status ens_travel(ens_world *world, int64_t actions) {
    ens_history_info kept = ens_read_history(world);
    if (actions < -(int64_t)kept.undoable || actions > kept.redoable || !world->history->timeline.is_kept)
        return FAIL(world, ENS_REFUSED, "there is nothing to %s", actions < 0 ? "undo" : "redo");
    return go_to(world, (uint32_t)(world->history->timeline.present + actions));
}

/* Afterwards, the journal has any writes that await a flush. */
static ens_status get_ready(ens_world *world, const char *call) {
    ens_status status = ens_need_rest(world, call);
    if (status) return status;
    if (!world->history || !world->history->timeline.is_kept) {
        return FAIL(world, ENS_ERROR_MISPLACED,
                    "%s: the world keeps no history: set `history_actions`, or call ens_mark first", call);
    }
    if (journal_gather(&world->store) == ENS_ERROR_MEMORY) return ENS_ERROR_MEMORY;
    journal_cut(&world->store);
    return ENS_OK;
}

ens_status ens_undo(ens_world *world) {
    ens_status status = get_ready(world, __func__);
    return status ? status : ens_travel(world, ens_journal_has_changes(&world->store, 0) ? 0 : -1);
}

ens_status ens_redo(ens_world *world) {
    ens_status status = get_ready(world, __func__);
    if (status) return status;
    if (ens_journal_has_changes(&world->store, 0))
        return FAIL(world, ENS_REFUSED, "there is nothing to redo: the host has written since");
    return ens_travel(world, 1);
}

ens_moment ens_mark(ens_world *world) {
    ens_moment none = {0};
    if (ens_need_rest(world, __func__)) return none;

    /* Writes stand even if their flush fails, unless it was for lack of memory. */
    if (flush_writes(world) && (world->store.journal.written || world->store.open_images)) return none;
    History *history = ens_history_of(world);
    if (!history) return none;
    if (!history->timeline.is_kept) {
        history->timeline.is_kept = true;
        ens_update_observer(world);
    }
    return (ens_moment){history->timeline.steps.items[history->timeline.present].mark};
}

/* The mark's step, or NOWHERE. */
static uint32_t find_mark(const History *history, ens_moment mark) {
    if (!history || !history->timeline.is_kept) return NOWHERE;
    const Step *steps = history->timeline.steps.items;
    uint32_t low = history->timeline.earliest, high = history->timeline.steps.count;
    while (low + 1 < high) {
        uint32_t middle = (low + high) / 2;
        *(steps[middle].mark <= mark.id ? &low : &high) = middle;
    }
    return steps[low].mark == mark.id ? low : NOWHERE;
}

ens_status ens_rewind(ens_world *world, ens_moment mark) {
    ens_status status = ens_need_rest(world, __func__);
    if (status) return status;
    uint32_t step = find_mark(world->history, mark);
    if (step != NOWHERE) return go_to(world, step);
    return FAIL(
        world, ENS_ERROR_STALE,
        "ens_rewind: the mark is none, or has left the history: by its bounds, ens_forget, a load, or a new action "
        "after going back past it");
}

ens_status ens_forget(ens_world *world, ens_moment mark) {
    ens_status status = ens_need_rest(world, __func__);
    uint32_t step = status ? NOWHERE : find_mark(world->history, mark);
    if (step == NOWHERE) return status;
    if (step > world->history->timeline.present)
        return FAIL(world, ENS_ERROR_INVALID, "ens_forget: the mark lies ahead");
    forget_before(world, step);
    clear_away_dead(&world->history->timeline);
    world->history->latest = (Stretch){0};
    return ENS_OK;
}

ens_history_info ens_read_history(const ens_world *world) {
    if (!world->history) return (ens_history_info){0};
    const Timeline *timeline = &world->history->timeline;
    return (ens_history_info){timeline->present - timeline->earliest, timeline->steps.count - 1 - timeline->present,
                              bytes_counted(world)};
}
