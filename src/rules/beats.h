/* An action's beats, and their payloads. */
#ifndef ENSUE_RULES_BEATS_H
#define ENSUE_RULES_BEATS_H

#include "rules/engine.h"

/* Makes a beat the current one. Only watchers in phases need to know which beat made each write. */
HOT_INLINE void resume_beat(ens_world *world, int32_t beat) {
    world->beat = beat;
    if (world->phased)
        push_pair(&world->store.memory, &world->spans, world->store.journal.records.count, (uint64_t)beat);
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

/* The beat that last wrote what changed. It needs world->writes listed. */
int32_t ens_last_writer(const ens_world *world, const Change *change);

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
