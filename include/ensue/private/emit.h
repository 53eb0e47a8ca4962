/* Private: lets the emitting macros take a world or an emitter, and an event with or without fields. */
#ifndef ENSUE_PRIVATE_EMIT_H
#define ENSUE_PRIVATE_EMIT_H

#include "ensue/actions.h"

ENS_INLINE_ ens_emitter *ens_same_emitter_(ens_emitter *emitter) { return emitter; }
ENS_INLINE_ ens_emitter *ens_world_emitter_(ens_world *world) { return (ens_emitter *)(void *)world; }

#ifdef __cplusplus
ENS_INLINE_ ens_emitter *ens_same_emitter_(ens_world *world) { return ens_world_emitter_(world); }
#define ENS_EMITTER_(target) ens_same_emitter_(target)
#else
#define ENS_EMITTER_(target) \
    _Generic((target), ens_world * : ens_world_emitter_, ens_emitter * : ens_same_emitter_)(target)
#endif

#define ENS_PAYLOAD_(...)             ENS_ALONE_OR_MORE_(ENS_PAYLOAD_, __VA_ARGS__)(__VA_ARGS__)
#define ENS_PAYLOAD_ALONE_(Event)     ENS_TYPE(Event), NULL
#define ENS_PAYLOAD_MORE_(Event, ...) ENS_TYPE(Event), ENS_NEW_(Event, __VA_ARGS__)

#endif
