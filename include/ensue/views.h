/* Views: callbacks that show a world, and cannot change it. This has what all of them share, and the listeners.
 *
 * Views live in a hub. Each world has one of its own, unless its description names one to share; a hub can also stand
 * alone. A hub and all its worlds belong to one thread at a time. Wherever a macro takes a `hub`, a world or a channel
 * will do. While any of a hub's views runs, all of its worlds are read-only. */
#ifndef ENSUE_VIEWS_H
#define ENSUE_VIEWS_H

#include "ensue/actions.h"
#include "ensue/rules.h"

ENS_BEGIN_

/* A hub never issues one of these twice. An id of 0 is none. */
typedef struct ens_token {
    uint64_t id;
} ens_token;
typedef struct ens_scope {
    uint64_t id;
} ens_scope;
typedef struct ens_cell {
    uint64_t id;
} ens_cell;

typedef struct ens_hub_desc {
    ens_allocator allocator;
    ens_logger logger;
} ens_hub_desc;

/* `desc` may be NULL. Returns NULL when out of memory; any call then does nothing with it, and fails. */
ENS_API ens_hub *ens_create_hub(const ens_hub_desc *desc);

/* Gives up the caller's hold. The hub, with all that is in it, lives on until its last world is destroyed. */
ENS_API void ens_destroy_hub(ens_hub *hub);

/* The world's hub, which lives at least as long; or NULL when out of memory. */
ENS_API ens_hub *ens_hub_of(const ens_world *world);

/* The latest error of a call on the hub or its cells. Errors that concern a world are that world's. */
ENS_API const ens_error *ens_hub_error(const ens_hub *hub);

/* The listen-only handle: it serves ens_listen and what takes a hub, and nothing else. It lives as long as its world.
 */
typedef struct ens_channel ens_channel;
ENS_API ens_channel *ens_channel_of(const ens_world *world);

/* A scope owns tokens, cells and other scopes. `parent` may be ENS_NO_SCOPE. Returns none on failure. */
#define ens_create_scope(hub, parent) ens_create_scope_raw(ENS_HUB_(hub), parent)
ENS_API ens_scope ens_create_scope_raw(ens_hub *hub, ens_scope parent);

#define ENS_NO_SCOPE ENS_LITERAL_(ens_scope, 0)

/* Ends a token, a cell, or a scope with all that it owns, the latest first. One that is none or has ended is harmless.
 * Any view may call it: what has ended is not called again, even in the delivery under way. */
#define ens_dispose(hub, handle) ens_dispose_raw(ENS_HUB_(hub), (handle).id)
ENS_API void ens_dispose_raw(ens_hub *hub, uint64_t id);

/* Whether a token, cell or scope has yet to end. */
#define ens_is_live(hub, handle) ens_is_live_raw(ENS_HUB_(hub), (handle).id)
ENS_API bool ens_is_live_raw(const ens_hub *hub, uint64_t id);

/* One step of a list's change. Applied in order to a copy of the list, they keep that copy equal to it. */
typedef struct ens_list_change {
    uint32_t notice; /* ENS_ENTERED, ENS_LEFT, or ENS_CHANGED for a move */
    ens_entity entity;
    uint32_t from; /* where it is taken out, unless it entered */
    uint32_t to;   /* where it is then put in, unless it left */
} ens_list_change;

/* A call of a view. It, and all that it points to, is good until the callback returns. */
typedef struct ens_view {
    ens_hub *hub;
    const ens_world *world; /* that it was made on, or NULL */
    void *user;
    ens_token token;
    ens_entity entity;             /* the `entity` or `audience` that it was made with */
    ens_cell cell;                 /* a computed value itself, or the `cell` that a binding was made with */
    const ens_beat *beat;          /* for a listener */
    const struct ens_cue *cue;     /* for a stage's listener: the one that is being shown, if any */
    const ens_list_change *change; /* for a list's binding */
} ens_view;

typedef void ens_view_fn(const ens_view *view);

/* Describes a view of any kind. A setting that does not apply to the kind is an error. */
typedef struct ens_view_desc {
    ens_view_fn *run;
    void *user;
    void (*release)(void *user); /* called once, when it has ended or could not be made; it must not call the library */
    const char *name;            /* for errors */
    const char *default_name;    /* used if `name` is NULL, and not copied; the macros give the callback's name */
    ens_scope scope;             /* that owns it. One that has ended is an error. */

    /* What a view on a world is about. A listener then gets only the beats that name it: as their own entity, or in any
     * field, array or list of entities. */
    ens_entity entity;

    /* Listeners. */
    ens_type type;        /* of event; all of them by default */
    const char *role;     /* with `entity`: only in the field of this name */
    ens_entity audience;  /* short for that entity in the role "audience" */
    ens_view_fn *retract; /* gets an event that has not happened after all: see ens_hold_views */
    ens_view_fn *refused; /* gets a posted input that was refused or failed, with its outcome and reason */

    /* Bindings. */
    ens_cell cell; /* it reruns when this changes, and for nothing else that it reads */

    /* Computed values. */
    bool is_list;
} ens_view_desc;

/* Listens to a world or channel: ens_listen(world, Damage, flash, .entity = hero, .scope = scene).
 *
 * Once an action has committed, each event that was neither skipped nor cancelled goes to its listeners, in the order
 * in which those were made. One made meanwhile starts with the next event. What the action destroyed can still be read.
 * A listener to all types also gets the beats from ENS_BEAT_CANCEL to ENS_BEAT_SKIP, which have no event and concern
 * every entity, and ENS_BEAT_REVOKED. Returns none on failure. */
#define ens_listen(source, Event, ...) \
    ENS_VIEW_((ens_listen_raw, ENS_CHANNEL_(source)), .type = ENS_TYPE(Event), __VA_ARGS__)
#define ens_listen_all(source, ...) ENS_VIEW_((ens_listen_raw, ENS_CHANNEL_(source)), .type = ENS_NO_TYPE_, __VA_ARGS__)
ENS_API ens_token ens_listen_raw(ens_channel *channel, const ens_view_desc *desc);

/* A listener's payload if it is of this type, else NULL. */
#define ens_heard(view, Event) ((const Event *)ens_heard_raw(view, ENS_TYPE(Event)))
ENS_API const void *ens_heard_raw(const ens_view *view, ens_type event);

/* Sends news that is no game state, such as a hover, to this world's listeners alone. No rule runs, and history, stages
 * and recordings see nothing. From the host it is delivered at once, and from a view after the current delivery. Rules
 * cannot send it. */
#define ens_tell(world, ...) ens_tell_raw(world, ENS_PAYLOAD_(__VA_ARGS__))
ENS_API ens_status ens_tell_raw(const ens_world *world, ens_type event, const void *payload);

/* How a view sends an input: ens_post(view, Buy, .item = 2) goes to the view's own world, and a world or emitter will
 * also do. It runs once no view is running and no world of the hub has an action open, after those posted earlier, and
 * so at once if the host posts it. Its errors are logged. While the world replays a recording, which has the input
 * already, it is dropped, as ENS_REFUSED. */
#define ens_post(target, ...) ens_post_raw(ENS_POSTER_(target), ENS_PAYLOAD_(__VA_ARGS__))
ENS_API ens_status ens_post_raw(ens_emitter *emitter, ens_type event, const void *payload);

/* Sends a line to the world's logger at once, with the status ENS_OK, whatever becomes of the action. Anyone may call
 * it. */
ENS_API void ens_log(const ens_world *world, const char *format, ...) ENS_PRINTF_(2, 3);

/* For rollback netcode, by the host, outside any transaction. Between these two, the world's listeners, stages and
 * feeds hear nothing but news, and its hub's bindings wait. They then get what the rewinds and actions between came to:
 * the net changes; a retraction of each event that they had and that no longer happened, the latest first; and the
 * events that are new to them. An event is the same one if its tick, type, entity and payload are. Holds nest.
 *
 * Only the events of actions that committed while the world had a listener, stage or feed can be retracted. A listener
 * that was made since, or whose stage skipped the event, gets the retraction too. */
ENS_API ens_status ens_hold_views(ens_world *world);
ENS_API ens_status ens_release_views(ens_world *world);

ENS_END_

#include "ensue/private/view.h"

#endif
