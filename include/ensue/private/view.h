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

// clang-format off
#ifdef __cplusplus
ENS_INLINE_ ens_site_ ens_site_of_hub_(const ens_world *world) { return ens_site_of_world_(world); }
ENS_INLINE_ ens_site_ ens_site_of_hub_(ens_channel *channel) { return ens_site_of_channel_(channel); }
ENS_INLINE_ ens_channel *ens_same_channel_(const ens_world *world) { return ens_channel_of(world); }
template <typename T> T *ens_room_(T &&value) { return &value; }
#define ENS_SITE_(target) ens_site_of_hub_(target)
#define ENS_CHANNEL_(source) ens_same_channel_(source)
#define ENS_ROOM_(Type) ens_room_(Type{})
#else
#define ENS_SITE_(target) \
    _Generic((target), ens_hub *: ens_site_of_hub_, ens_channel *: ens_site_of_channel_, \
             ens_world *: ens_site_of_world_, const ens_world *: ens_site_of_world_)(target)
#define ENS_CHANNEL_(source) \
    _Generic((source), ens_channel *: ens_same_channel_, ens_world *: ens_channel_of, \
             const ens_world *: ens_channel_of)(source)
#define ENS_ROOM_(Type) (&(Type){0})
#endif
// clang-format on

#define ENS_HUB_(target) (ENS_SITE_(target).hub)
#define ENS_VIEW_(call, setting, ...)                                                                         \
    ENS_CALL_(ENS_DESC_LAST_, call, ens_view_desc, setting, .default_name = ENS_QUOTE_FIRST_(__VA_ARGS__, 0), \
              .run = __VA_ARGS__)

#endif
