/* Emitting events: into the queue from a rule, and as an input from the host. */
#include "rules/events.h"
#include "rules/inputs.h"

HOT_INLINE Waiting *enqueue(ens_world *world, uint32_t phase) {
    Queue *queue = &world->queue;
    if (!array_reserve(&world->store.memory, &queue->waiting, 1)) return NULL;
    Waiting *all = queue->waiting.items, *added = &all[queue->waiting.count++];
    uint32_t number = queue->waiting.count, *link;
    *added = (Waiting){.cause = world->beat, .chain = world->chain + 1};
    if (phase == AHEAD) {
        link = queue->last_ahead ? &all[queue->last_ahead - 1].next : &queue->first_ahead;
        added->next = *link;
        queue->last_ahead = number;
    } else {
        link = queue->phases & bit_of(phase) ? &all[queue->last[phase] - 1].next : &queue->first[phase];
        queue->phases |= bit_of(phase);
        queue->last[phase] = number;
    }
    *link = number;
    return added;
}

bool ens_enqueue_event(ens_world *world, const Type *event, void *payload, const Rule *sender, uint32_t phase) {
    Waiting *waiting = payload ? enqueue(world, phase) : NULL;
    if (waiting) waiting->event = event, waiting->payload = payload, waiting->rule = sender ? sender->name : NULL;
    return waiting != NULL;
}

void ens_enqueue_timer(ens_world *world, uint32_t slot, uint32_t phase) {
    Waiting *waiting = enqueue(world, phase);
    if (waiting) waiting->timer = slot, waiting->chain = 0;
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

static NEVER_INLINE ens_status emit_from_rule(ens_world *world, const Type *event, const void *payload,
                                              uint32_t phase) {
    const char *lock = world->store.journal.lock;
    if (UNLIKELY(lock)) {
        if (lock != ens_pure_lock)
            return FAIL(world, ENS_ERROR_READ_ONLY, "ens_emit of %s: %s cannot emit", event->desc.name, lock);
        if (payload) refuse_stand_ins(world, event, payload);
    }

    /* This stops a rule that would emit for ever. */
    check_limits(world);
    if (LIKELY(!failure_of(world)))
        ens_enqueue_event(world, event, keep_payload(world, event, payload), world->rule, phase);
    return failure_of(world);
}

HOT_INLINE ens_status emit(ens_world *world, ens_type handle, const void *payload, bool ahead) {
    ens_status status = ENS_OK;
    const Type *event = need_event(world, handle, payload, &status);
    if (UNLIKELY(!event)) return status;
    return is_host(world) ? ens_take_input(world, event, payload)
                          : emit_from_rule(world, event, payload, ahead ? AHEAD : event->phase);
}

ens_emitter *ens_emitter_of(ens_world *world) { return ens_world_emitter_(world); }

ens_status ens_emit_raw(ens_emitter *emitter, ens_type event, const void *payload) {
    return emit((ens_world *)(void *)emitter, event, payload, false);
}

ens_status ens_emit_next_raw(ens_emitter *emitter, ens_type event, const void *payload) {
    return emit((ens_world *)(void *)emitter, event, payload, true);
}
