/* Held views. Each event that happens while they are held counts for one, and each that is undone for minus one. What
 * is left when they are released is what the views have yet to hear of, or must forget. */
#include "view/views.h"

static const Type *event_of(const Views *views, const ens_beat *beat) {
    return type_by_key(views->world->store.book, beat->event.key);
}

void ens_hold_beats(Views *views, const ens_beat *beats, uint32_t count, int64_t tick, Pair first, bool undone) {
    Store *store = &views->world->store;
    const Memory *memory = &views->hub->memory;
    for (const ens_beat *beat = beats; beat < beats + count; beat++) {
        const Type *event = is_heard(beat) && beat->payload ? event_of(views, beat) : NULL;
        const void *payload =
            event ? ens_arena_copy(memory, &views->held_payloads, beat->payload, event->desc.size) : NULL;
        HeldEvent *held = payload ? array_push(memory, &views->held) : NULL;
        if (!held) continue;
        uint64_t identity = event_identity(beat, tick, ens_value_content(store, event, payload));
        *held = (HeldEvent){{.kind = beat->kind,
                             .cause = -1,
                             .first_effect = -1,
                             .next_sibling = -1,
                             .event = beat->event,
                             .payload = payload,
                             .rule = beat->rule,
                             .entity = beat->entity},
                            tick,
                            identity,
                            {first.key, first.value + (uint64_t)(beat - beats)},
                            undone};
        visit_value(event, payload, ens_hold_id, &store->pool);
    }
}

void ens_clear_held(Views *views) {
    for (uint32_t i = 0; i < views->held.count; i++) {
        const ens_beat *beat = &views->held.items[i].beat;
        visit_value(event_of(views, beat), beat->payload, ens_drop_id, &views->world->store.pool);
    }
    views->held.count = 0;
    arena_clear(&views->held_payloads);
}

/* Leaves in `order` the events to retract and then those to deliver. Of several that are the same, it picks the last.
 * A feed has its own answer, since what its viewer did not see must make no difference. */
static bool balance(Views *views, const ens_feed *feed, Table *sums, Pairs *order) {
    const Memory *memory = &views->hub->memory;
    const HeldEvent *held = views->held.items;
    uint32_t count = views->held.count;
    ens_table_clear(memory, sums);
    order->count = 0;
    if (!ens_table_reserve(memory, sums, count) || !array_reserve(memory, order, 2 * (size_t)count)) return false;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t identity = ens_seen_identity(feed, &held[i]);
        if (identity) ens_table_set(sums, identity, table_get(sums, identity) + (held[i].undone ? UINT64_MAX : 1));
    }
    for (uint32_t i = count; i-- > 0;) {
        uint64_t identity = ens_seen_identity(feed, &held[i]);
        int64_t sum = identity ? (int64_t)table_get(sums, identity) : 0;
        if (held[i].undone ? sum >= 0 : sum <= 0) continue;
        ens_table_set(sums, identity, (uint64_t)(sum + (held[i].undone ? 1 : -1)));
        uint64_t key = held[i].undone ? INT64_MAX - held[i].place.key : (uint64_t)INT64_MAX + i;
        order->items[order->count++] = (Pair){key, i};
    }
    return sort_pairs(memory, order, 0);
}

static ens_beat beat_at(const Views *views, Pair entry) {
    ens_beat beat = views->held.items[entry.value].beat;
    if (views->held.items[entry.value].undone) beat.kind = ENS_BEAT_RETRACTION;
    return beat;
}

static bool catch_up(Views *views, Table *sums, Pairs *order) {
    bool is_whole = true;
    for (uint32_t k = 0; k < views->feeds.count; k++) {
        ens_beat_kind kind = views->was_loaded ? ENS_BEAT_LOAD : views->was_rewound ? ENS_BEAT_REWIND : ENS_BEAT_WRITES;
        ens_feed_beat(views->feeds.items[k], &(ens_beat){.kind = kind, .cause = -1}, views->world->clock->tick);
        is_whole &= balance(views, views->feeds.items[k], sums, order);
        for (uint32_t i = 0; i < order->count; i++) {
            ens_beat beat = beat_at(views, order->items[i]);
            ens_feed_held(views->feeds.items[k], &views->held.items[order->items[i].value], &beat);
        }
    }
    is_whole &= balance(views, NULL, sums, order);
    ens_announce_sources(views);
    enter_views(views->hub);
    ens_deliver_jumps(views);
    for (uint32_t i = 0; i < order->count; i++) {
        ens_beat beat = beat_at(views, order->items[i]);
        ens_deliver(views, &beat);
    }
    leave_views(views->hub);
    return is_whole;
}

ens_status ens_hold_views(ens_world *world) {
    ens_status status = ens_need_rest(world, __func__);
    Views *views = status ? NULL : ens_views_of(world);
    if (views) views->holds++;
    if (views && views->listener_count) ens_update_following(views);
    return views ? ENS_OK : status ? status : ENS_ERROR_MEMORY;
}

ens_status ens_release_views(ens_world *world) {
    ens_status status = ens_need_rest(world, __func__);
    Views *views = world->views;
    if (status) return status;
    if (!views || !views->holds)
        return FAIL(world, ENS_ERROR_MISPLACED, "ens_release_views has no ens_hold_views to match");
    if (views->holds > 1) return views->holds--, ENS_OK;
    status = flush_writes(world);

    Table sums = {0};
    Pairs order = {0};
    views->holds--;
    if (!catch_up(views, &sums, &order)) status = ENS_ERROR_MEMORY;
    ens_table_free(&views->hub->memory, &sums);
    array_free(&views->hub->memory, &order);
    ens_clear_held(views);
    rest_views(world);
    return status;
}
