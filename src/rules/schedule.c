#include "rules/schedule.h"

static Moment *moment_at(const Schedule *schedule, uint32_t number) { return &schedule->moments.items[number - 1]; }
static TimerChunk *chunk_at(const Schedule *schedule, uint32_t number) { return &schedule->chunks.items[number - 1]; }

/* The link to the tick's moment, or the empty link at the end of its bucket. */
static uint32_t *find_moment(const Schedule *schedule, int64_t tick) {
    uint64_t hash = (uint64_t)tick * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    uint32_t *link = &schedule->buckets.items[hash * schedule->buckets.count >> 32];
    while (*link && moment_at(schedule, *link)->tick != tick) link = &moment_at(schedule, *link)->next;
    return link;
}

static void put_in_heap(Schedule *schedule, uint32_t position, Pair entry) {
    schedule->heap.items[position] = entry;
    moment_at(schedule, (uint32_t)entry.value)->heap_position = position;
}

/* Fills a hole in the heap with this entry, moving it up or down to where it belongs. */
static void settle_in_heap(Schedule *schedule, uint32_t hole, Pair entry) {
    const Pair *heap = schedule->heap.items;
    uint32_t count = schedule->heap.count;
    for (; hole && heap[(hole - 1) / 2].key > entry.key; hole = (hole - 1) / 2)
        put_in_heap(schedule, hole, heap[(hole - 1) / 2]);
    for (uint32_t child; (child = hole * 2 + 1) < count; hole = child) {
        child += heap[MIN(child + 1, count - 1)].key < heap[child].key;
        if (heap[child].key > entry.key) break;
        put_in_heap(schedule, hole, heap[child]);
    }
    put_in_heap(schedule, hole, entry);
}

static bool reserve_moment(const Memory *memory, Schedule *schedule) {
    if (!array_reserve(memory, &schedule->heap, 1) || !array_reserve(memory, &schedule->moments, 1)) return false;
    Numbers *buckets = &schedule->buckets;
    if (schedule->heap.count < buckets->count / 4) return true;
    uint32_t more = MAX(buckets->count, 16);
    if (!array_reserve(memory, buckets, more)) return false;
    buckets->count += more;
    memset(buckets->items, 0, buckets->count * sizeof *buckets->items);
    for (uint32_t i = 0; i < schedule->heap.count; i++) {
        uint32_t number = (uint32_t)schedule->heap.items[i].value;
        moment_at(schedule, number)->next = 0;
        *find_moment(schedule, moment_at(schedule, number)->tick) = number;
    }
    return true;
}

/* A new moment and a new chunk each get their room first, so that no empty moment is ever left in the heap. */
static NEVER_INLINE uint32_t add_moment(const Memory *memory, Schedule *schedule, int64_t tick) {
    if (!reserve_moment(memory, schedule)) return 0;
    uint32_t number = schedule->free_moment ? schedule->free_moment : ++schedule->moments.count;
    if (schedule->free_moment) schedule->free_moment = moment_at(schedule, number)->next;
    *moment_at(schedule, number) = (Moment){.tick = tick};
    *find_moment(schedule, tick) = number;
    settle_in_heap(schedule, schedule->heap.count++, (Pair){(uint64_t)tick, number});
    return number;
}

static void remove_moment(Schedule *schedule, uint32_t number) {
    Moment *moment = moment_at(schedule, number);
    *find_moment(schedule, moment->tick) = moment->next;
    moment->next = schedule->free_moment;
    schedule->free_moment = number;
    Pair last = schedule->heap.items[--schedule->heap.count];
    if (last.value != number) settle_in_heap(schedule, moment->heap_position, last);
}

static uint32_t add_chunk(Schedule *schedule, uint32_t moment_number) {
    Moment *moment = moment_at(schedule, moment_number);
    uint32_t number = schedule->free_chunk ? schedule->free_chunk : ++schedule->chunks.count, last = moment->last_chunk;
    TimerChunk *chunk = chunk_at(schedule, number);
    if (schedule->free_chunk) schedule->free_chunk = chunk->next;
    *chunk = (TimerChunk){.next = last ? chunk_at(schedule, last)->next : number,
                          .previous = last ? last : number,
                          .moment = moment_number};
    chunk_at(schedule, chunk->next)->previous = number;
    chunk_at(schedule, chunk->previous)->next = number;
    return moment->last_chunk = number;
}

static void remove_chunk(Schedule *schedule, uint32_t number) {
    TimerChunk *chunk = chunk_at(schedule, number);
    Moment *moment = moment_at(schedule, chunk->moment);
    if (chunk->next == number) remove_moment(schedule, chunk->moment);
    if (moment->last_chunk == number) moment->last_chunk = chunk->previous;
    chunk_at(schedule, chunk->next)->previous = chunk->previous;
    chunk_at(schedule, chunk->previous)->next = chunk->next;
    chunk->next = schedule->free_chunk;
    schedule->free_chunk = number;
}

/* Returns the timer's place, or 0 on failure. */
static uint32_t add_timer(const Memory *memory, Schedule *schedule, uint32_t slot, int64_t tick) {
    if (!schedule->free_chunk && !array_reserve(memory, &schedule->chunks, 1)) return 0;
    uint32_t moment = schedule->heap.count ? *find_moment(schedule, tick) : 0;
    if (!moment && !(moment = add_moment(memory, schedule, tick))) return 0;
    uint32_t number = moment_at(schedule, moment)->last_chunk;
    if (!number || chunk_at(schedule, number)->used == CHUNK_SLOTS) number = add_chunk(schedule, moment);
    TimerChunk *chunk = chunk_at(schedule, number);
    chunk->slots[chunk->used] = slot;
    chunk->live++;
    return number * 16 + chunk->used++;
}

HOT_INLINE void remove_timer(Schedule *schedule, uint32_t place) {
    TimerChunk *chunk = chunk_at(schedule, place / 16);
    chunk->slots[place % 16] = 0;
    if (--chunk->live == 0) remove_chunk(schedule, place / 16);
}

bool ens_schedule_move(Store *store, Schedule *schedule, uint32_t slot, int64_t due) {
    uint32_t *place = place_of(schedule, slot);
    if (*place) remove_timer(schedule, *place);
    *place = add_timer(&store->memory, schedule, slot, due);
    return *place != 0;
}

bool ens_schedule_refresh(Store *store, Schedule *schedule, uint32_t slot) {
    if (!reserve_cell(&store->slabs, &schedule->places, slot)) return false;
    uint32_t *place = place_of(schedule, slot);
    if (!is_present(&store->columns[TIMER_COLUMN], slot)) {
        if (*place) remove_timer(schedule, *place);
        *place = 0;
        return true;
    }
    int64_t due = timer_at(store, slot)->due;
    bool is_current = *place && moment_at(schedule, chunk_at(schedule, *place / 16)->moment)->tick == due;
    return is_current || ens_schedule_move(store, schedule, slot, due);
}

bool ens_schedule_list_first(Store *store, const Schedule *schedule, Pairs *due) {
    uint32_t last = moment_at(schedule, (uint32_t)schedule->heap.items[0].value)->last_chunk, number = last;
    do {
        number = chunk_at(schedule, number)->next;
        const TimerChunk *chunk = chunk_at(schedule, number);
        if (!array_reserve(&store->memory, due, CHUNK_SLOTS)) return false;
        for (uint32_t i = 0; i < chunk->used; i++) {
            uint32_t slot = chunk->slots[i];
            if (slot) due->items[due->count++] = (Pair){timer_at(store, slot)->order, slot};
        }
    } while (number != last);
    return sort_pairs(&store->memory, due, 0);
}

void ens_schedule_free(Store *store, Schedule *schedule) {
    array_free(&store->memory, &schedule->moments);
    array_free(&store->memory, &schedule->chunks);
    array_free(&store->memory, &schedule->buckets);
    array_free(&store->memory, &schedule->heap);
    ens_cells_free(&store->slabs, &schedule->places);
}
