/* A stage's life, its queue, and showing what is in that. */
#include "view/stage.h"

#include "rules/pause.h"
#include "store/overwrite.h"

enum { DEFAULT_BYTES = 64 << 20 };

ens_stage *ens_begin_stage(ens_rulebook *book, const ens_stage_desc *desc, ens_world_desc settings) {
    ens_stage_desc given = desc ? *desc : (ens_stage_desc){0};
    if (given.hub) settings.hub = given.hub;
    if (given.user) settings.user = given.user;
    if (given.allocator.reallocate) settings.allocator = given.allocator;
    if (given.logger.log) settings.logger = given.logger;
    settings.max_action_bytes = SIZE_MAX;
    ens_world *world = ens_create_world(book, &settings);
    ens_stage *stage = world && ens_views_of(world) ? ens_allocate(&world->store.memory, sizeof *stage) : NULL;
    if (!stage) return ens_destroy_world(world), NULL;
    world->views->is_stage = true;
    *stage = (ens_stage){.world = world, .max_bytes = given.max_bytes ? given.max_bytes : DEFAULT_BYTES};
    return stage;
}

ens_stage *ens_create_stage(ens_world *world, const ens_stage_desc *desc) {
    if (ens_need_rest(world, __func__) || !ens_views_of(world)) return NULL;
    ens_world_desc settings = ens_inherited_settings(world);
    settings.hub = world->views->hub;
    ens_stage *stage = ens_begin_stage((ens_rulebook *)world->store.book, desc, settings);
    if (stage) stage->feed = ens_open_feed(world, desc ? desc->viewer : ENS_NONE, stage, NULL);
    if (stage && stage->feed && !ens_show(stage, stage->cues)) return stage;
    ens_destroy_stage(stage);
    return NULL;
}

static void free_cues(ens_stage *stage, CueList cues) {
    for (Cue *cue = cues.first, *next; cue; cue = next) {
        next = cue->next;
        ens_free_cue(stage, cue);
    }
}

void ens_destroy_stage(ens_stage *stage) {
    if (!stage || ens_need_rest(stage->world, __func__) || (stage->feed && !ens_close_feed(stage->feed))) return;
    ens_world *world = stage->world;
    const Memory *memory = &world->store.memory;
    ens_free_receiver(stage);
    free_cues(stage, stage->waiting);
    ens_free_cue(stage, stage->latest);
    ens_table_free(memory, &stage->by_id);
    ens_table_free(memory, &stage->turns);
    ens_table_free(memory, &stage->bookkeeping);
    array_free(memory, &stage->keys);
    ens_release(memory, stage, sizeof *stage);
    ens_destroy_world(world);
}

const ens_world *ens_stage_world(const ens_stage *stage) { return stage->world; }
const ens_feed *ens_stage_feed(const ens_stage *stage) { return stage->feed; }
ens_stage_info ens_read_stage(const ens_stage *stage) { return stage->info; }

ens_world *ens_clone_stage(ens_stage *stage, const ens_world_desc *desc) {
    ens_world_desc settings = ens_inherited_settings(stage->world);
    settings.max_action_bytes = 0;
    return ens_clone(stage->world, desc ? desc : &settings);
}

ens_status ens_clone_stage_into(ens_world *target, ens_stage *stage) { return ens_clone_into(target, stage->world); }

/* The queue. */

void ens_append_cue(CueList *list, Cue *cue) {
    if (!cue) return;
    cue->previous = list->last;
    cue->next = NULL;
    *(list->last ? &list->last->next : &list->first) = cue;
    list->last = cue;
}

static uint64_t turns_at(const ens_stage *stage, const Turnstile *turnstile, bool writes) {
    return table_get(&stage->turns, turnstile->key * 2 + writes);
}

static void queue(ens_stage *stage, Cue *cue) {
    cue->shown.id = ++stage->cues;
    cue->shown.cause = cue->shown.cause && cue->shown.cause < cue->shown.id ? cue->shown.id - cue->shown.cause : 0;
    for (Turnstile *turnstile = cue->turnstiles; turnstile < cue->turnstiles + cue->turnstile_count; turnstile++) {
        turnstile->writes_before = (uint32_t)(turns_at(stage, turnstile, true) >> 32);
        turnstile->reads_before = (uint32_t)(turns_at(stage, turnstile, false) >> 32);
        ens_table_set(&stage->turns, turnstile->key * 2 + turnstile->writes,
                      turns_at(stage, turnstile, turnstile->writes) + (UINT64_C(1) << 32));
    }
    ens_table_set(&stage->by_id, cue->shown.id, (uintptr_t)cue);
    ens_append_cue(&stage->waiting, cue);
    stage->info.waiting++;
    stage->info.bytes += cue->size;
}

bool ens_queue_cues(ens_stage *stage, CueList cues) {
    const Memory *memory = &stage->world->store.memory;
    uint32_t count = 0, turnstiles = 0;
    for (const Cue *cue = cues.first; cue; cue = cue->next) count++, turnstiles += cue->turnstile_count;
    if (failure_of(stage->world) || !ens_table_reserve(memory, &stage->by_id, count) ||
        !ens_table_reserve(memory, &stage->turns, turnstiles))
        return free_cues(stage, cues), false;
    for (Cue *cue = cues.first, *next; cue; cue = next) {
        next = cue->next;
        queue(stage, cue);
    }
    return true;
}

static bool is_idle(uint64_t turns) { return turns >> 32 == (uint32_t)turns; }

static void dequeue(ens_stage *stage, Cue *cue) {
    for (const Turnstile *turnstile = cue->turnstiles; turnstile < cue->turnstiles + cue->turnstile_count;
         turnstile++) {
        uint64_t own = turns_at(stage, turnstile, turnstile->writes);
        own = own >> 32 << 32 | (uint32_t)(own + 1);
        bool is_over = is_idle(own) && is_idle(turns_at(stage, turnstile, !turnstile->writes));
        ens_table_set(&stage->turns, turnstile->key * 2 + turnstile->writes, is_over ? 0 : own);
        if (is_over) ens_table_set(&stage->turns, turnstile->key * 2 + !turnstile->writes, 0);
    }
    ens_table_set(&stage->by_id, cue->shown.id, 0);
    *(cue->previous ? &cue->previous->next : &stage->waiting.first) = cue->next;
    *(cue->next ? &cue->next->previous : &stage->waiting.last) = cue->previous;
    if (cue->viewer.id) stage->info.viewer = cue->viewer;

    /* Only later cues can have waited for this one. */
    if (stage->passed && stage->passed->shown.id >= cue->shown.id) stage->passed = cue->previous;
    stage->info.waiting--;
    stage->info.bytes -= cue->size;
}

static Cue *find_cue(const ens_stage *stage, uint64_t id) {
    return (Cue *)(uintptr_t)table_get(&stage->by_id, id); // NOLINT(performance-no-int-to-ptr): it was one
}

const ens_cue *ens_find_cue(const ens_stage *stage, uint64_t id) { return (const ens_cue *)find_cue(stage, id); }

/* The one after a cue that has gone is near it, or else is the first. */
const ens_cue *ens_next_cue(const ens_stage *stage, uint64_t after) {
    const Cue *first = stage->waiting.first, *cue = find_cue(stage, after);
    if (cue || !first || first->shown.id > after) return (const ens_cue *)(cue ? cue->next : first);
    while (!cue && after < stage->waiting.last->shown.id) cue = find_cue(stage, ++after);
    return (const ens_cue *)cue;
}

static bool has_turn(const ens_stage *stage, const Cue *cue) {
    for (const Turnstile *turnstile = cue->turnstiles; turnstile < cue->turnstiles + cue->turnstile_count;
         turnstile++) {
        if ((uint32_t)turns_at(stage, turnstile, true) != turnstile->writes_before ||
            (turnstile->writes && (uint32_t)turns_at(stage, turnstile, false) != turnstile->reads_before)) {
            return false;
        }
    }
    return !find_cue(stage, cue->shown.cause);
}

bool ens_can_show(const ens_stage *stage, uint64_t id) {
    return find_cue(stage, id) && has_turn(stage, find_cue(stage, id));
}

const ens_cue *ens_start_cue(ens_stage *stage) {
    for (Cue *cue; (cue = stage->passed ? stage->passed->next : stage->waiting.first);) {
        stage->passed = cue;
        if (cue->is_started || !has_turn(stage, cue)) continue;
        cue->is_started = true;
        return &cue->shown;
    }
    return NULL;
}

/* Showing. */

/* Most beats write the clock or the dice. They need not wait for one another, since the latest has all that those did.
 */
static bool is_outdated(const ens_stage *stage, const Column *column, uint64_t id) {
    return column->values.single && column->sealed && table_get(&stage->bookkeeping, column->head.number) > id;
}

static bool apply_write(Store *store, const Write *write, bool haunts) {
    Column *column = &store->columns[write->column];
    uint32_t size = write->bytes.end - write->bytes.first;
    char *value = NULL;
    if (column == column->space->alive &&
        !ens_overwrite_generation(store, column->space, write->slot, write->generation))
        return false;
    if (size == column->values.size) {
        value = ens_overwrite(store, column, write->slot, write->has);
    } else if (ens_touch_range(store, column, write->slot, write->bytes.first, size)) {
        value = value_at(column, write->slot) + write->bytes.first;
    }
    if (value && write->has) copy_bytes(value, write->after, size);
    return value && (!haunts || write->has || !write->had || column->type->space != ENTITIES ||
                     ens_haunt(store, column, write->slot));
}

static void note_bookkeeping(ens_stage *stage, const Cue *cue) {
    for (const Write *write = cue->writes; write < cue->writes + cue->write_count; write++) {
        const Column *column = &stage->world->store.columns[write->column];
        if (column->values.single && column->sealed && !is_outdated(stage, column, cue->shown.id))
            ens_table_set(&stage->bookkeeping, write->column, cue->shown.id);
    }
}

/* The clock does not pass a cue that has been overtaken, or that cue's timer would be overdue. Returns by how much it
 * is kept back. `first` and `end` bound the cues that are being shown. */
static int64_t keep_clock_back(ens_stage *stage, const Cue *first, const Cue *end, int64_t tick_before) {
    ens_world *world = stage->world;
    const Cue *next = first && first->previous ? stage->waiting.first : end;
    bool is_overtaken =
        next && ((first && first->previous) || is_outdated(stage, &world->store.columns[CLOCK_COLUMN], next->shown.id));
    int64_t excess = is_overtaken ? world->clock->tick - MAX(tick_before, next->shown.tick) : 0;
    if (excess <= 0 || !write_clock(world)) return 0;
    world->clock->tick -= excess;
    return excess;
}

/* Applies the cues from `first` to `last` as one action with this beat. They leave the queue before any view hears. */
static ens_status apply(ens_stage *stage, Cue *first, Cue *last, const ens_beat *beat) {
    ens_world *world = stage->world;
    Store *store = &world->store;
    Cue *end = last ? last->next : first, *previous = stage->latest;
    ens_open_action(world);
    ens_hold_backlog_slots(world, false);
    int64_t tick = world->clock->tick;
    if (stage->ticks_kept_back && write_clock(world)) world->clock->tick += stage->ticks_kept_back;
    ens_table_reserve(&store->memory, &stage->bookkeeping, BUILTIN_COUNT + store->book->dice_columns.count);
    for (const Cue *cue = first; cue != end; cue = cue->next) {
        for (const Write *write = cue->writes; write < cue->writes + cue->write_count && !failure_of(world); write++) {
            if (!is_outdated(stage, &store->columns[write->column], cue->shown.id))
                apply_write(store, write, first == last);
        }
    }
    int64_t kept_back = keep_clock_back(stage, first, end, tick);
    ens_beat *shown = begin_beat(world, beat->kind, -1, NULL);
    if (shown) *shown = *beat;
    journal_gather(store);
    if (!failure_of(world) && world->observer) world->observer->prepare(world);
    if (failure_of(world)) return ens_close_action(world, false);

    stage->latest = last;
    stage->ticks_kept_back = kept_back;
    for (Cue *cue = first, *next; cue != end; cue = next) {
        next = cue->next;
        note_bookkeeping(stage, cue);
        dequeue(stage, cue);
        if (cue != last) ens_free_cue(stage, cue);
    }
    ens_free_cue(stage, previous);
    world->views->cue = last && beat == &last->shown.beat ? &last->shown : NULL;
    return ens_close_action(world, true);
}

/* It stands for all the cues before it. */
static ens_status apply_state(ens_stage *stage, Cue *cue) {
    if (!ens_reserve_state(stage->world, cue->state)) return ENS_ERROR_MEMORY;
    ens_copy_state(stage->world, cue->state);
    stage->ticks_kept_back = 0;
    for (uint64_t id = cue->shown.id; stage->waiting.first && stage->waiting.first->shown.id <= id;) {
        Cue *first = stage->waiting.first;
        dequeue(stage, first);
        ens_free_cue(stage, first);
    }
    ens_finish_state(stage->world);
    return ENS_OK;
}

static ens_status need_rest(const ens_stage *stage, const char *call) {
    ens_world *real = ens_fed_from(stage->feed);
    ens_status status = ens_need_rest(stage->world, call);
    return status || !real ? status : ens_need_rest(real, call);
}

ens_status ens_show(ens_stage *stage, uint64_t id) {
    ens_status status = need_rest(stage, __func__);
    Cue *cue = find_cue(stage, id);
    if (status || !cue)
        return status || id - 1 < stage->cues
                   ? status
                   : FAIL(stage->world, ENS_ERROR_STALE, "ens_show: there has been no such cue");
    if (!has_turn(stage, cue)) return FAIL(stage->world, ENS_REFUSED, "an earlier cue must be shown first");
    return cue->state ? apply_state(stage, cue) : apply(stage, cue, cue, &cue->shown.beat);
}

/* The stage's views are held meanwhile, so that no input that they post can add to the queue. */
static ens_status skip(ens_stage *stage) {
    static const ens_beat beat = {.kind = ENS_BEAT_SKIP, .cause = -1, .first_effect = -1, .next_sibling = -1};
    ens_status status = ENS_OK;
    Cue *state = stage->waiting.last;
    while (state && !state->state) state = state->previous;
    stage->world->views->holds++;
    if (state) status = apply_state(stage, state);
    stage->world->views->holds--;
    if (status) return rest_views(stage->world), status;
    return apply(stage, stage->waiting.first, stage->waiting.last, &beat);
}

ens_status ens_skip(ens_stage *stage) {
    ens_status status = need_rest(stage, __func__);
    return status || !stage->waiting.first ? status : skip(stage);
}

/* One cue that is over the limit by itself can stay. */
void ens_limit_stage(ens_stage *stage) {
    if (stage->info.bytes <= stage->max_bytes || stage->info.waiting < 2 || !is_host(stage->world) ||
        stage->world->savepoints.count)
        return;
    stage->info.overflows++;
    skip(stage);
}
