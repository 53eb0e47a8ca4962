/* Private: lets the macros of views take a hub, a world or a channel. */
#ifndef ENSUE_PRIVATE_VIEW_H
#define ENSUE_PRIVATE_VIEW_H

#include "ensue/views.h"

/* Where a view is made. */
typedef struct ens_site_ {
    ens_hub *hub;
    const ens_world *world;
} ens_site_;

ENS_INLINE_ ens_site_ ens_site_of_hub_(ens_hub *hub) { return ENS_LITERAL_(ens_site_, hub, NULL); }
ENS_INLINE_ ens_site_ ens_site_of_world_(const ens_world *world) {
    return ENS_LITERAL_(ens_site_, ens_hub_of(world), world);
}
ENS_INLINE_ ens_site_ ens_site_of_channel_(ens_channel *channel) {
    return ens_site_of_hub_(ens_hub_of((const ens_world *)(void *)channel));
}
ENS_INLINE_ ens_channel *ens_same_channel_(ens_channel *channel) { return channel; }
ENS_INLINE_ ens_emitter *ens_emitter_of_view_(const ens_view *view) {
    return (ens_emitter *)(void *)ens_channel_of(view->world);
}

// clang-format off
#ifdef __cplusplus
ENS_INLINE_ ens_site_ ens_site_of_hub_(const ens_world *world) { return ens_site_of_world_(world); }
ENS_INLINE_ ens_site_ ens_site_of_hub_(ens_channel *channel) { return ens_site_of_channel_(channel); }
ENS_INLINE_ ens_channel *ens_same_channel_(const ens_world *world) { return ens_channel_of(world); }
ENS_INLINE_ ens_emitter *ens_same_emitter_(const ens_view *view) { return ens_emitter_of_view_(view); }
template <typename T> T ens_unpack_(uint64_t word) { T value; memcpy(&value, &word, sizeof value); return value; }
#define ENS_POSTER_(target) ens_same_emitter_(target)
#define ENS_SITE_(target) ens_site_of_hub_(target)
#define ENS_CHANNEL_(source) ens_same_channel_(source)
#define ENS_UNPACK_(Type, word) ens_unpack_<Type>(word)
#else
#define ENS_SITE_(target) \
    _Generic((target), ens_hub *: ens_site_of_hub_, ens_channel *: ens_site_of_channel_, \
             ens_world *: ens_site_of_world_, const ens_world *: ens_site_of_world_)(target)
#define ENS_CHANNEL_(source) \
    _Generic((source), ens_channel *: ens_same_channel_, ens_world *: ens_channel_of, \
             const ens_world *: ens_channel_of)(source)
#define ENS_POSTER_(target) \
    _Generic((target), const ens_view *: ens_emitter_of_view_, ens_world *: ens_world_emitter_, \
             ens_emitter *: ens_same_emitter_)(target)
#define ENS_UNPACK_(Type, word) ((union { uint64_t word_; Type value_; }){word}.value_)
#endif
// clang-format on

#define ENS_HUB_(target) (ENS_SITE_(target).hub)
#define ENS_VIEW_(call, setting, ...)                                                                         \
    ENS_CALL_(ENS_DESC_LAST_, call, ens_view_desc, setting, .default_name = ENS_QUOTE_FIRST_(__VA_ARGS__, 0), \
              .run = __VA_ARGS__)

#endif
