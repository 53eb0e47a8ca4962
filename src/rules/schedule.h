/* Which timers are due when. It is derived from their column: a heap of the ticks at which any is due, each with its
 * timers in a list of small chunks. Repeating a timer appends to one of those, with no search among timers. */
#ifndef ENSUE_RULES_SCHEDULE_H
#define ENSUE_RULES_SCHEDULE_H

#include "store/store.h"

enum { CHUNK_SLOTS = 12 };

/* Moments and chunks are numbered from 1, so that 0 is none. */
typedef struct TimerChunk {
    uint32_t next, previous; /* a ring; `next` also links the free ones */
    uint32_t moment;
    uint16_t used, live;
    uint32_t slots[CHUNK_SLOTS]; /* 0 where a timer has left */
} TimerChunk;

typedef struct Moment {
    int64_t tick;
    uint32_t last_chunk;
    uint32_t next; /* in its bucket, or among the free ones */
    uint32_t heap_position;
} Moment;

typedef struct Schedule {
    Array(Moment) moments;
    Array(TimerChunk) chunks;
    Numbers buckets;
    Pairs heap; /* a tick, and its moment */
    uint32_t free_moment, free_chunk;
    Cells places; /* for each timer's slot: its chunk * 16 + its position there, or 0 */
} Schedule;

static inline Timer *timer_at(const Store *store, uint32_t slot) {
    return (Timer *)(void *)store->columns[TIMER_COLUMN].values.blocks[slot / 64] + slot % 64;
}

static inline uint32_t *place_of(const Schedule *schedule, uint32_t slot) {
    return (uint32_t *)(void *)schedule->places.blocks[slot / 64] + slot % 64;
}

/* Gives a new tick to a timer that the schedule has seen before. */
bool ens_schedule_move(Store *store, Schedule *schedule, uint32_t slot, int64_t due);

/* Brings one timer's entry up to date. */
bool ens_schedule_refresh(Store *store, Schedule *schedule, uint32_t slot);

/* The earliest tick at which a timer is due, or INT64_MAX. */
static inline int64_t first_due_tick(const Schedule *schedule) {
    return schedule->heap.count ? (int64_t)schedule->heap.items[0].key : INT64_MAX;
}

/* Appends the timers of that tick, in the order in which they fire. Each pair's value is a slot. */
bool ens_schedule_list_first(Store *store, const Schedule *schedule, Pairs *due);

void ens_schedule_free(Store *store, Schedule *schedule);

#endif
