/* Emitting events: into the queue from a rule, and as an input from the host. */
#include "rules/events.h"

uint32_t ens_enqueue(ens_world *world, Waiting waiting, uint32_t phase) {
    Queue *queue = &world->queue;
    if (!array_reserve(&world->store.memory, &queue->waiting, 1)) return 0;
    Waiting *all = queue->waiting.items;
    uint32_t number = ++queue->waiting.count, *link;
    if (phase == AHEAD) {
        link = queue->last_ahead ? &all[queue->last_ahead - 1].next : &queue->first_ahead;
        waiting.next = *link;
        queue->last_ahead = number;
    } else {
        link = queue->phases & bit_of(phase) ? &all[queue->last[phase] - 1].next : &queue->first[phase];
        queue->phases |= bit_of(phase);
        queue->last[phase] = number;
    }
    *link = number;
    all[number - 1] = waiting;
    return number;
}

static ens_status take_input(ens_world *world, const Type *event, const void *payload) {
    /* The payload may be an earlier beat's, which the flush and this action are about to overwrite. */
    if (payload && event->desc.size) {
        if (!array_reserve(&world->store.memory, &world->input, event->desc.size / 8 + 1)) return ENS_ERROR_MEMORY;
        copy_bytes(world->input.items, payload, event->desc.size);
        payload = world->input.items;
    }
    ens_status outcome = open_input(world);
    if (UNLIKELY(outcome)) return outcome;
    void *kept = keep_payload(world, event, payload);
    if (LIKELY(kept && begin_beat(world, ENS_BEAT_INPUT, -1, NULL)))
        outcome = ens_dispatch(world, event, kept, (ens_timer){0});
    if (UNLIKELY(outcome == ENS_REFUSED)) {
        FAIL(world, ENS_REFUSED, "%s", shown(world->beats.items[world->beat].reason));
    } else {
        ens_finish_beat(world);
    }
    ens_status failure = ens_close_action(world, outcome != ENS_REFUSED);
    return failure ? failure : outcome;
}

/* An event is not part of the changeset, so nothing would put the real entity in a stand-in's place. */
static void refuse_stand_ins(ens_world *world, const Type *event, const char *payload) {
    for (const ens_field_desc *field = event->desc.fields; field < event->desc.fields + event->desc.field_count;
         field++) {
        for (size_t i = 0; field->kind == ENS_FIELD_ENTITY && i < element_count(field); i++) {
            uint64_t id = load_word(payload + field->offset + i * sizeof id);
            if (!id || id >> 32) continue;
            FAIL(world, ENS_ERROR_STALE, "ens_emit: %s.%s is a changeset's stand-in, which is no entity yet",
                 event->desc.name, field->name);
        }
    }
}

static ens_status emit(ens_world *world, ens_type handle, const void *payload, bool ahead) {
    const char *lock = world->store.journal.lock;
    ens_status status = ENS_OK;
    const Type *event = need_event(world, handle, payload, &status);
    if (UNLIKELY(!event)) return status;
    if (UNLIKELY(lock && lock != ens_pure_lock))
        return FAIL(world, ENS_ERROR_READ_ONLY, "ens_emit of %s: %s cannot emit", event->desc.name, lock);
    if (!world->rule) return take_input(world, event, payload);

    if (UNLIKELY(lock) && payload) refuse_stand_ins(world, event, payload);

    /* This stops a rule that would emit for ever. */
    check_limits(world);
    if (UNLIKELY(failure_of(world))) return failure_of(world);
    Waiting waiting = {event, keep_payload(world, event, payload), world->rule->name, world->beat, world->chain + 1, 0,
                       0};
    return waiting.payload && ens_enqueue(world, waiting, ahead ? AHEAD : event->phase) ? ENS_OK : ENS_ERROR_MEMORY;
}

ens_emitter *ens_emitter_of(ens_world *world) { return ens_world_emitter_(world); }

ens_status ens_emit_raw(ens_emitter *emitter, ens_type event, const void *payload) {
    return emit((ens_world *)(void *)emitter, event, payload, false);
}

ens_status ens_emit_next_raw(ens_emitter *emitter, ens_type event, const void *payload) {
    return emit((ens_world *)(void *)emitter, event, payload, true);
}
