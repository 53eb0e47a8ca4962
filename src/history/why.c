/* Tracing actions, and finding in their traces why a field has its value. */
#include "history/history.h"

/* Copies things into one block, or with no block only counts their size. */
typedef struct Packer {
    char *block;
    size_t size;
} Packer;

static void *pack(Packer *packer, const void *bytes, size_t size) {
    char *copy = packer->block && bytes ? memcpy(packer->block + packer->size, bytes, size) : NULL;
    if (bytes) packer->size += round_up(size, 8);
    return copy;
}

static ens_beat pack_beat(const ens_rulebook *book, Packer *packer, ens_beat beat) {
    size_t size = beat.payload ? type_by_key(book, beat.event.key)->desc.size : 0;
    beat.payload = pack(packer, beat.payload, size);
    if (beat.outcome == ENS_REFUSED && beat.reason) beat.reason = pack(packer, beat.reason, strlen(beat.reason) + 1);
    const ens_contribution **link = &beat.contributions;
    for (const ens_contribution *hook = beat.contributions; hook; hook = hook->next) {
        const void *before = pack(packer, hook->before, size), *after = pack(packer, hook->after, size);
        ens_contribution *copy = pack(
            packer, &(ens_contribution){NULL, hook->rule, hook->entity, hook->holder, before, after}, sizeof *copy);
        if (!copy) continue;
        *link = copy;
        link = &copy->next;
    }
    return beat;
}

/* The span's first swap, if it has any; or NOWHERE. */
static uint32_t first_swap_of(const ens_world *world, uint32_t span) {
    const Draft *draft = &world->history->draft;
    if (!world->settings.trace) return NOWHERE;
    uint64_t first = world->spans.items[span].key;
    uint64_t end = span + 1 < world->spans.count ? world->spans.items[span + 1].key : draft->records;
    return first < MIN(end, draft->records) ? draft->places.items[first].swap - draft->places.items[0].swap : NOWHERE;
}

Trace *ens_make_trace(ens_world *world) {
    const ens_rulebook *book = world->store.book;
    uint32_t beats = world->beats.count, blames = 0;
    for (uint32_t i = 0; i < world->spans.count; i++) blames += first_swap_of(world, i) != NOWHERE;
    size_t tables = round_up(sizeof(Trace) + beats * sizeof(ens_beat) + blames * sizeof(Blame), 8);
    Packer packer = {NULL, tables};
    for (uint32_t i = 0; i < beats; i++) pack_beat(book, &packer, world->beats.items[i]);
    Trace *trace = ens_allocate(&world->store.memory, packer.size);
    if (!trace) return NULL;

    *trace = (Trace){packer.size, world->clock->tick, world->beats_before, beats, 0, (ens_beat *)(trace + 1), NULL};
    trace->blames = (Blame *)(trace->beats + beats);
    packer = (Packer){(char *)trace, tables};
    for (uint32_t i = 0; i < beats; i++) trace->beats[i] = pack_beat(book, &packer, world->beats.items[i]);
    ens_link_beats(trace->beats, beats);
    for (uint32_t i = 0; i < world->spans.count; i++) {
        Pair span = world->spans.items[i];
        Blame blame = {first_swap_of(world, i), span_beat(span), rule_name(book, span_rule(span))};
        if (blame.swap != NOWHERE) trace->blames[trace->blame_count++] = blame;
    }
    return trace;
}

/* One component of one entity, as it is taken back through the history. */
typedef struct Search {
    const Column *column; /* the entities' own, if the entity is dead */
    uint32_t slot;
    Stretch asked;
    uint32_t own_generation, generation;
    char *before, *after; /* around the swap at hand */
    bool had, has;
} Search;

static bool differs(const Search *search, Stretch bytes) {
    const Type *type = search->column->type;
    Stretch both = {MAX(bytes.first, search->asked.first), MIN(bytes.end, search->asked.end)};
    for (const ens_field_desc *field = type->desc.fields; field < type->desc.fields + type->desc.field_count; field++) {
        for (Stretch left = elements_within(field, both); left.first < left.end; left.first++) {
            if (element_differs(field, search->before, search->after, left.first)) return true;
        }
    }
    return false;
}

/* Takes the search back over a swap, unless that is the change that it is for. */
static bool is_the_change(Search *search, const Swap *swap, const char *kept) {
    uint32_t row = search->slot - swap->slot;
    if (swap->kind == SWAP_GENERATION && swap->column == ENTITY_COLUMN && !row) {
        /* The components of a new entity are its own, even where the slot's last occupant had the same. */
        if (search->generation == search->own_generation) return search->had = false, true;
        search->generation = swap->other.generation;
    }
    if (swap->column != search->column->head.number || row >= swap->rows ||
        search->generation != search->own_generation)
        return false;
    Stretch bytes = swap->kind == SWAP_RANGE ? swap->other.bytes : all_bytes(search->column->type);
    size_t size = bytes.end - bytes.first;
    search->had = swap->kind == SWAP_RANGE || (swap->other.present >> row & 1);
    memcpy(search->before + bytes.first, kept + row * size, size);
    if (search->had != search->has || (search->has && differs(search, bytes))) return true;
    memcpy(search->after + bytes.first, search->before + bytes.first, size);
    return false;
}

/* Returns the swap's position, or NOWHERE. */
static uint32_t find_change(const Store *store, const Timeline *timeline, Search *search) {
    Place at = timeline->steps.items[timeline->present].end;
    for (uint32_t earliest = timeline->steps.items[timeline->earliest].end.swap; at.swap > earliest;) {
        const Swap *swap = &timeline->swaps.list.items[--at.swap];
        at.word -= swap_words(&store->columns[swap->column], swap);
        if (search->slot - swap->slot < 64 &&
            is_the_change(search, swap, (const char *)(timeline->swaps.words.items + at.word)))
            return at.swap;
    }
    return NOWHERE;
}

/* Moves `step` back to the one that has the beat's earlier cause, and returns that cause's position; or -1. */
static int32_t find_earlier_cause(const Timeline *timeline, const Step **step, const ens_beat *beat) {
    uint64_t wanted = (*step)->trace->beats_before - beat->earlier_cause;
    while (beat->earlier_cause && --*step > &timeline->steps.items[timeline->earliest]) {
        const Trace *trace = (*step)->trace;
        if (trace && wanted >= trace->beats_before)
            return wanted - trace->beats_before < trace->beat_count ? (int32_t)(wanted - trace->beats_before) : -1;
    }
    return -1;
}

static ens_explanation explain(ens_world *world, uint32_t swap) {
    History *history = world->history;
    const Step *step = &history->timeline.steps.items[history->timeline.present];
    while (step[-1].end.swap > swap) step--;
    Blame blame = {.beat = -1};
    for (uint32_t i = 0; step->trace && i < step->trace->blame_count; i++) {
        if (step->trace->blames[i].swap <= swap - step[-1].end.swap) blame = step->trace->blames[i];
    }
    history->causes.count = 0;
    for (int32_t position = blame.beat; position >= 0;) {
        ens_cause *cause = array_push(&world->store.memory, &history->causes);
        if (!cause) return (ens_explanation){0};
        *cause = (ens_cause){step->trace->tick, &step->trace->beats[position]};
        position =
            cause->beat->cause >= 0 ? cause->beat->cause : find_earlier_cause(&history->timeline, &step, cause->beat);
    }
    return (ens_explanation){.causes = history->causes.items, .count = history->causes.count, .rule = blame.rule};
}

static bool start_search(ens_world *world, ens_entity entity, Column *column, Search *search) {
    Store *store = &world->store;
    Words *sides = &world->history->sides;
    size_t words = column->values.size / 8 + 1;
    if (!array_reserve(&store->memory, sides, 2 * words)) return false;
    if (!is_alive(store, entity)) column = &store->columns[ENTITY_COLUMN];
    search->column = column;
    search->generation = store->head.slots[search->slot].generation;
    search->before = (char *)sides->items;
    search->after = (char *)(sides->items + words);
    search->has = holds(store, column, entity);
    if (!search->has) return true;
    memcpy(search->before, value_at(column, search->slot), column->values.size);
    memcpy(search->after, search->before, column->values.size);
    return true;
}

static ens_status may_explain(ens_world *world, ens_entity entity, const Column *column, size_t offset, size_t size) {
    Store *store = &world->store;
    uint32_t slot = slot_of(entity.id);
    if (!world->settings.trace)
        return FAIL(world, ENS_ERROR_MISPLACED, "ens_why needs a world that was created with `trace`");
    bool is_announcing = store->journal.lock && !world->rule && !world->savepoints.count && !store->journal.written;
    ens_status status = is_announcing ? ENS_OK : ens_need_rest(world, "ens_why");
    if (status) return status;
    if (offset > column->values.size || size > column->values.size - offset)
        return FAIL(world, ENS_ERROR_INVALID, "ens_why: the field or index is outside %s", column->type->desc.name);
    if (!is_announcing && flush_writes(world) == ENS_ERROR_MEMORY && store->journal.written) return ENS_ERROR_MEMORY;
    if (slot >= store->spaces[ENTITIES].limit || (entity.id >> 32) - 1 >= store->head.slots[slot].generation)
        return FAIL(world, ENS_ERROR_STALE, "ens_why: the entity is none, or has never been");
    return ENS_OK;
}

ens_explanation ens_why_raw(const ens_world *reader, ens_entity entity, ens_type type, size_t offset, size_t size) {
    ens_world *world = engine_of(reader);
    Store *store = &world->store;
    ens_explanation why = {0};
    Column *column = column_by_key(store, type.key);
    if (!column) return ens_no_column(store, type), why;
    Search search = {.slot = slot_of(entity.id),
                     .asked = {(uint32_t)offset, (uint32_t)(offset + size)},
                     .own_generation = (uint32_t)(entity.id >> 32)};
    if (may_explain(world, entity, column, offset, size) || !start_search(world, entity, column, &search)) return why;
    uint32_t swap = find_change(store, &world->history->timeline, &search);
    if (swap == NOWHERE || (search.column == column && !search.had && !search.has)) return why;
    why = explain(world, swap);
    if (!why.count || search.column != column) return why;
    why.before = search.had ? search.before : NULL;
    why.after = search.has ? search.after : NULL;
    return why;
}
