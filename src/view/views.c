/* Following a world on behalf of its views. */
#include "view/views.h"

/* Listeners need no changes, but for the handles that a cancel or a cue revokes, and no commits but those to hold. */
static bool is_followed(const Views *views) {
    return views->source_count || views->feeds.count ||
           (views->listener_count && (views->holds || views->is_stage || views->world->pause->cancel.id));
}

/* Writes that await a flush may not have been journaled, so everything counts as touched when they come. */
bool ens_update_following(Views *views) {
    ens_world *world = views->world;
    History *history = ens_history_of(world);
    if (!history) return false;
    bool wants_beats = views->listener_count || views->feeds.count, wants_spans = views->feeds.count;
    if (history->is_followed >= is_followed(views) && history->keeps_beats == wants_beats &&
        history->wants_spans == wants_spans)
        return true;
    history->missed_writes |= !world->store.tracks_all && world->store.journal.written;
    history->is_followed |= is_followed(views);
    history->keeps_beats = wants_beats;
    history->wants_spans = wants_spans;
    ens_update_observer(world);
    return true;
}

static void note_swaps(Views *views, Place first, Place end) {
    const Store *store = &views->world->store;
    const Swaps *swaps = &views->world->history->timeline.swaps;
    if (views->source_count) ens_touch_sources(views, swaps, (Stretch){first.swap, end.swap});
    for (uint32_t i = first.swap; views->listener_count && i < end.swap; i++) {
        const Swap *swap = &swaps->list.items[i];
        if (swap->kind == SWAP_GENERATION && swap->column == ENTITY_COLUMN &&
            swap->other.generation > store->head.slots[swap->slot].generation)
            push_pair(&views->hub->memory, &views->revoked, (uint64_t)swap->slot << 32 | swap->other.generation, 0);
    }
}

static void committed(ens_world *world, Place first, Place end) {
    Views *views = world->views;
    note_swaps(views, first, end);
    views->was_rewound |= world->history->feigns_jump;
    const Timeline *timeline = &world->history->timeline;
    if (timeline->is_kept || views->first_place.key != timeline->marks)
        views->first_place = (Pair){timeline->marks + timeline->is_kept, 0};
    if (views->holds)
        ens_hold_beats(views, world->beats.items, world->beats.count, world->clock->tick, views->first_place, false);
    for (uint32_t i = 0; i < views->feeds.count; i++) ens_feed_action(views->feeds.items[i]);
    views->first_place.value += world->beats.count;
}

static void hold_steps(Views *views, uint32_t from, uint32_t to) {
    const Step *steps = views->world->history->timeline.steps.items;
    for (uint32_t step = MIN(from, to) + 1; step <= MAX(from, to); step++) {
        const Trace *trace = steps[step].trace;
        if (trace)
            ens_hold_beats(views, trace->beats, trace->beat_count, trace->tick, (Pair){steps[step].mark, 0}, to < from);
    }
}

static void jumped(ens_world *world, uint32_t from, uint32_t to) {
    Views *views = world->views;
    const Step *steps = world->history->timeline.steps.items;
    note_swaps(views, steps[MIN(from, to)].end, steps[MAX(from, to)].end);
    views->was_rewound |= from != to;
    if (views->holds) hold_steps(views, from, to);
    for (uint32_t i = 0; from != to && i < views->feeds.count; i++)
        ens_feed_jump(views->feeds.items[i], steps[MIN(from, to)].mark, steps[MAX(from, to)].mark);
    for (uint32_t i = 0; from != to && !views->holds && i < views->feeds.count; i++)
        ens_feed_beat(views->feeds.items[i], &(ens_beat){.kind = ENS_BEAT_REWIND, .cause = -1}, world->clock->tick);
}

static void edited(ens_world *world, const Edit *edit) {
    for (uint32_t i = 0; i < world->views->feeds.count; i++) ens_feed_edit(world->views->feeds.items[i], edit);
}

static void replaced(ens_world *world) {
    Views *views = world->views;
    ens_touch_all_sources(views);
    views->was_loaded = true;
    for (uint32_t i = 0; i < views->feeds.count; i++) ens_feed_load(views->feeds.items[i]);
}

void ens_deliver_jumps(Views *views) {
    ens_beat beat = {.cause = -1, .first_effect = -1, .next_sibling = -1};
    beat.kind = views->was_loaded ? ENS_BEAT_LOAD : ENS_BEAT_REWIND;
    if (views->was_loaded || views->was_rewound) ens_deliver(views, &beat);
    beat.kind = ENS_BEAT_REVOKED;
    Pairs *revoked = &views->revoked;
    sort_pairs(&views->hub->memory, revoked, 0);
    for (uint32_t i = 0; i < revoked->count && !views->was_loaded; i++) {
        uint64_t key = revoked->items[i].key;
        beat.entity.id = key << 32 | key >> 32;
        bool is_back = views->world->store.head.slots[key >> 32].generation >= (uint32_t)key; /* during a hold */
        if (!is_back && (i == 0 || key != revoked->items[i - 1].key)) ens_deliver(views, &beat);
    }
    views->was_loaded = views->was_rewound = false;
    revoked->count = 0;
}

static void deliver(ens_world *world, ens_action action) {
    Views *views = world->views;
    if (views->holds) return;
    if (UNLIKELY(world->history) && world->history->missed_writes && !world->store.journal.written) {
        world->history->missed_writes = false;
        ens_touch_all_sources(views);
    }
    ens_announce_sources(views);
    if (!views->was_loaded && !views->was_rewound && !views->revoked.count && !(views->listener_count && action.count))
        return;
    enter_views(views->hub);
    for (uint32_t i = 0; i < action.count; i++) {
        if (is_heard(&action.beats[i])) ens_deliver(views, &action.beats[i]);
    }
    ens_deliver_jumps(views);
    leave_views(views->hub);
}

/* Listeners and list callbacks run while the destroyed can still be read. Posted inputs wait for the lock to go. */
static void announce(ens_world *world) {
    deliver(world, world->views->listener_count ? ens_last_action(world) : (ens_action){0});
    world->views->cue = NULL;
    ens_settle_hub(world->views->hub);
}

static void rest(ens_world *world) {
    Views *views = world->views;
    if (views->hub->entered) return;
    if (UNLIKELY(world->pause->cancel.id) && views->listener_count) ens_update_following(views);
    deliver(world, (ens_action){0});
    for (uint32_t i = 0; i < views->feeds.count; i++) ens_rest_feed(views->feeds.items[i]);
    ens_settle_hub(views->hub);
}

void ens_free_views(ens_world *world) {
    Views *views = world->views;
    ens_hub *hub = views->hub;
    while (views->feeds.count) ens_orphan_feed(views->feeds.items[views->feeds.count - 1]);
    ens_drop_postings_for(hub, views->number);
    for (uint32_t node = hub->nodes.count; node-- > 1;) {
        if (node_at(hub, node)->world == views->number) ens_end_node(hub, node);
    }
    ens_clear_held(views);
    ens_table_free(&hub->memory, &views->sources);
    ens_table_free(&hub->memory, &views->listeners);
    ens_release(&hub->memory, views->interests, world->store.book->types.count);
    array_free(&hub->memory, &views->touched);
    array_free(&hub->memory, &views->hearers);
    array_free(&hub->memory, &views->revoked);
    array_free(&hub->memory, &views->held);
    array_free(&hub->memory, &views->feeds);
    ens_arena_free(&hub->memory, &views->held_payloads);
    hub->worlds.items[views->number - 1] = NULL;
    while (hub->worlds.count && !hub->worlds.items[hub->worlds.count - 1]) hub->worlds.count--;
    ens_release(&hub->memory, views, sizeof *views);
    world->views = NULL;
    world->follower = NULL;
    world->store.reporter.hub = NULL;
    if (hub->holders > 1) ens_settle_hub(hub);
    ens_drop_hub(hub);
}

bool ens_join_hub(ens_world *world, ens_hub *hub) {
    static const Follower follower = {committed, edited, jumped, replaced, announce, rest, ens_follow_evaluation};
    uint32_t position = 0;
    while (position < hub->worlds.count && hub->worlds.items[position]) position++;
    if (hub->entered) return !ens_hub_fail(hub, ENS_ERROR_MISPLACED, "a view cannot add a world to its own hub");
    Views *views = array_reserve(&hub->memory, &hub->worlds, 1) ? ens_allocate(&hub->memory, sizeof *views) : NULL;
    uint8_t *interests = views ? ens_allocate(&hub->memory, world->store.book->types.count) : NULL;
    if (!interests) return ens_release(&hub->memory, views, sizeof *views), false;
    *views = (Views){.world = world, .hub = hub, .number = position + 1, .interests = interests};
    hub->worlds.items[position] = world->views = views;
    hub->worlds.count = MAX(hub->worlds.count, position + 1);
    hub->holders++;
    world->follower = &follower;
    world->store.reporter.running_view = hub->reporter.running_view;
    world->store.reporter.hub = hub;
    return true;
}

Views *ens_views_of(const ens_world *reader) {
    ens_world *world = engine_of(reader);
    if (LIKELY(world->views)) return world->views;
    ens_hub *hub = ens_create_hub(&(ens_hub_desc){world->settings.allocator, world->settings.logger});
    if (hub) ens_join_hub(world, hub);
    ens_destroy_hub(hub);
    return world->views;
}

ens_hub *ens_hub_of(const ens_world *world) {
    Views *views = ens_views_of(world);
    return views ? views->hub : NULL;
}

ens_channel *ens_channel_of(const ens_world *world) { return (ens_channel *)(void *)engine_of(world); }

bool ens_are_worlds_settled(ens_hub *hub) {
    for (uint32_t i = 0; i < hub->worlds.count; i++) {
        const Views *views = hub->worlds.items[i];
        if (views && (views->holds || views->world->savepoints.count || views->world->rule)) return false;
    }
    for (uint32_t i = 0; i < hub->worlds.count; i++) {
        if (hub->worlds.items[i]) ens_announce_sources(hub->worlds.items[i]);
    }
    return true;
}

void ens_leave_world(ens_hub *hub, uint32_t node) {
    Views *views = views_at(hub, node_at(hub, node)->world);
    switch (node_at(hub, node)->kind) {
    case NODE_LISTENER: ens_forget_listener(views, node); break;
    case NODE_COUNTER:
    case NODE_FIELD: ens_forget_source(views, node); break;
    case NODE_PROBE: ens_forget_probe(views, node); break;
    case NODE_LIST: ens_forget_list(views, node); break;
    default: break;
    }
}

void ens_log(const ens_world *world, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ens_log_line(&world->store.reporter, format, arguments);
    va_end(arguments);
}
