/* Listeners, filed by the entity that they wait for, or else by their type. */
#include "view/views.h"

typedef struct Listener {
    uint64_t key;
    uint64_t type; /* its key, or 0 */
    ens_view_fn *retract, *refused;
    char role[]; /* empty for any */
} Listener;

static Listener *listener_of(const ens_hub *hub, uint32_t node) { return details_of(hub, node)->block; }

void ens_forget_listener(Views *views, uint32_t node) {
    ens_leave_chain(views->hub, &views->listeners, listener_of(views->hub, node)->key, node);
    views->listener_count--;
    views->untyped_listeners -= !listener_of(views->hub, node)->type;
}

static bool is_valid(ens_world *world, const ens_view_desc *desc, const char *role) {
    Store *store = &world->store;
    if (desc->audience.id && (desc->entity.id || desc->role))
        return !FAIL(world, ENS_ERROR_INVALID, "ens_listen: `audience` takes the place of `entity` and `role`");
    if (desc->role && !desc->entity.id)
        return !FAIL(world, ENS_ERROR_INVALID, "ens_listen: a `role` needs an `entity`");
    if (!desc->type.name) return true;
    const Type *event = ens_need_event(store->book, &store->reporter, desc->type);
    const ens_field_desc *field = event && role ? ens_parse_field(&store->reporter, event, role) : NULL;
    if (!field) return event && !role;
    return item_kind_of(field) == ENS_FIELD_ENTITY ||
           !FAIL(world, ENS_ERROR_WRONG_TYPE, "ens_listen: %s.%s holds no entity", event->desc.name, role);
}

ens_token ens_listen_raw(ens_channel *channel, const ens_view_desc *desc) {
    ens_world *world = (ens_world *)(void *)channel;
    const char *role = !desc ? NULL : desc->audience.id ? "audience" : desc->role;
    ens_hub *hub = !desc || is_valid(world, desc, role) ? ens_hub_of(world) : NULL;
    uint32_t node = ens_add_view(hub, world, NODE_LISTENER, desc);
    Listener *listener = ens_add_block(hub, node, sizeof *listener + (role ? strlen(role) : 0) + 1);
    if (!listener || !desc || !hub) return (ens_token){0};
    uint64_t entity = desc->audience.id | desc->entity.id;
    *listener = (Listener){entity ? entity & INT64_MAX : desc->type.key, desc->type.key, desc->retract, desc->refused};
    if (role) memcpy(listener->role, role, strlen(role) + 1);
    world->views->listener_count++;
    world->views->untyped_listeners += !listener->type;
    if (ens_update_following(world->views) && ens_join_chain(hub, &world->views->listeners, listener->key, node))
        return (ens_token){id_of(hub, node)};
    ens_end_node(hub, node);
    return (ens_token){0};
}

void ens_visit_entities(const Store *store, const ens_field_desc *field, const char *value,
                        void (*visit)(void *context, uint64_t id), void *context) {
    for (size_t i = 0; item_kind_of(field) == ENS_FIELD_ENTITY && i < element_count(field); i++) {
        uint64_t id = load_word(value + field->offset + i * sizeof id);
        const Interned *list = field->kind == ENS_FIELD_LIST ? ens_pool_find(&store->pool, id) : NULL;
        if (id && field->kind != ENS_FIELD_LIST) visit(context, id);
        for (size_t at = 0; list && list->kind == ENS_FIELD_ENTITY && at < list->size; at += sizeof id) {
            if (load_word(list->bytes + at)) visit(context, load_word(list->bytes + at));
        }
    }
}

typedef struct Gathering {
    Views *views;
    const ens_beat *beat;
    const char *role; /* in which the entities at hand are named; NULL to suit any */
} Gathering;

static void gather_chain(const Gathering *gathering, uint64_t key) {
    Views *views = gathering->views;
    ens_hub *hub = views->hub;
    for (uint32_t node = (uint32_t)table_get(&views->listeners, key); node; node = details_of(hub, node)->next_alike) {
        const Listener *listener = listener_of(hub, node);
        if ((!listener->type || listener->type == gathering->beat->event.key) &&
            (!*listener->role || !gathering->role || strcmp(listener->role, gathering->role) == 0))
            push_pair(&hub->memory, &views->hearers, node_at(hub, node)->serial, id_of(hub, node));
    }
}

/* A type's key has its top bit set. */
static void gather_named(void *gathering, uint64_t id) { gather_chain(gathering, id & INT64_MAX); }

static void gather_hearers(Views *views, const ens_beat *beat) {
    const Store *store = &views->world->store;
    const Type *event = beat->payload ? type_by_key(store->book, beat->event.key) : NULL;
    Gathering gathering = {views, beat, event ? "" : NULL};

    bool concerns_all = beat->kind >= ENS_BEAT_CANCEL && beat->kind <= ENS_BEAT_SKIP && views->untyped_listeners;
    for (uint32_t i = 0; concerns_all && i < views->listeners.capacity; i++) {
        if (views->listeners.entries[i].value) gather_chain(&gathering, views->listeners.entries[i].key);
    }
    gather_chain(&gathering, 0);
    if (beat->entity.id) gather_named(&gathering, beat->entity.id);
    if (!event) return;
    gather_chain(&gathering, beat->event.key);
    for (const ens_field_desc *field = event->desc.fields; field < event->desc.fields + event->desc.field_count;
         field++) {
        gathering.role = field->name;
        ens_visit_entities(store, field, beat->payload, gather_named, &gathering);
    }
}

static ens_view_fn *callback_for(const ens_hub *hub, uint32_t node, const ens_beat *beat) {
    if (beat->kind == ENS_BEAT_RETRACTION) return listener_of(hub, node)->retract;
    return beat->outcome == ENS_OK ? node_at(hub, node)->run : listener_of(hub, node)->refused;
}

const void *ens_heard_raw(const ens_view *view, ens_type event) {
    return view->beat && view->beat->event.key == event.key ? view->beat->payload : NULL;
}

void ens_deliver(Views *views, const ens_beat *beat) {
    ens_hub *hub = views->hub;
    Pairs *hearers = &views->hearers;
    if (!views->listener_count) return;
    hearers->count = 0;
    gather_hearers(views, beat);
    sort_pairs(&hub->memory, hearers, 0);
    for (uint32_t i = 0; i < hearers->count; i++) {
        uint32_t node =
            i && hearers->items[i].key == hearers->items[i - 1].key ? 0 : find_node(hub, hearers->items[i].value);
        ens_view_fn *run = node ? callback_for(hub, node, beat) : NULL;
        if (!run) continue;
        ens_view view = ens_view_of(hub, node);
        view.beat = beat;
        view.cue = views->cue;
        node_at(hub, node)->flags |= BUSY;
        hub->running = node;
        run(&view);
        hub->running = 0;
        node_at(hub, node)->flags &= (uint16_t)~BUSY;
        ens_free_if_done(hub, node);
    }
}
