/* An action's beats, and their payloads. */
#ifndef ENSUE_RULES_BEATS_H
#define ENSUE_RULES_BEATS_H

#include "rules/engine.h"

/* Notes that the writes from here on are the current beat's, and the running rule's. */
void ens_note_span(ens_world *world);

static inline int32_t span_beat(Pair span) { return (int32_t)(uint32_t)span.value; }
static inline uint32_t span_rule(Pair span) { return (uint32_t)(span.value >> 32); }

/* Turns `traced` on or off, between actions. */
void ens_set_traced(ens_world *world, bool traced);

/* Makes a beat the current one. */
HOT_INLINE void resume_beat(ens_world *world, int32_t beat) {
    world->beat = beat;
    if (world->has_spans) ens_note_span(world);
}

/* A rule's pointers stay good while it runs another beat inside itself. To put what it then writes through them down to
 * it, a traced world borrows them anew. */
typedef struct Caller {
    int32_t beat;
    uint32_t records;
} Caller;

void ens_note_loans(ens_world *world);
void ens_renew_loans(ens_world *world, uint32_t from);

static inline Caller leave_caller(ens_world *world) {
    if (UNLIKELY(world->traced)) ens_note_loans(world);
    return (Caller){world->beat, world->store.journal.records.count};
}

static inline void return_to_caller(ens_world *world, Caller caller) {
    resume_beat(world, caller.beat);
    if (UNLIKELY(world->lent.count)) ens_renew_loans(world, caller.records);
}

/* Takes a cause as a Waiting has it. */
static inline void set_cause(ens_beat *beat, int32_t cause) {
    beat->cause = MAX(cause, -1);
    beat->earlier_cause = cause < 0 ? (uint32_t)(-1 - cause) : 0;
}

/* Makes a new beat the current one, and returns it until the next is begun; or NULL. */
HOT_INLINE ens_beat *begin_beat(ens_world *world, ens_beat_kind kind, int32_t cause, const char *rule) {
    if (!array_reserve(&world->store.memory, &world->beats, 1)) return NULL;
    resume_beat(world, (int32_t)world->beats.count);
    ens_beat *beat = &world->beats.items[world->beats.count++];
    *beat = (ens_beat){.kind = kind, .cause = cause, .first_effect = -1, .rule = rule};
    return beat;
}

/* The host's writes began at this journal position, before their beat did. */
bool ens_begin_writes_beat(ens_world *world, uint32_t first_write);

/* The beat that last wrote what changed, as a Waiting has its cause. It needs world->writes listed. */
int32_t ens_last_writer(const ens_world *world, const Change *change);

/* Visits the texts and lists in some beats' payloads, and in their hooks' contributions. */
void ens_visit_beat_ids(Store *store, const ens_beat *beats, uint32_t count, IdVisitor *visit);

/* Fills in `first_effect` and `next_sibling`. */
void ens_link_beats(ens_beat *beats, uint32_t count);

/* Frees the texts and lists that neither the state nor the latest beats hold. */
void ens_collect_unheld(ens_world *world, bool may_allocate);

/* A payload that lives as long as the action's beats, or NULL. NULL copies as zero. */
HOT_INLINE void *keep_payload(ens_world *world, const Type *event, const void *payload) {
    if (!event->desc.size) return &world->no_fields;
    void *copy = arena_take(&world->store.memory, &world->payloads, event->desc.size);
    if (LIKELY(copy)) copy_bytes(copy, payload ? payload : event->defaults, event->desc.size);
    return copy;
}

#endif
