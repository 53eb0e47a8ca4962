/* Feeds: turning what a world commits into cues, for a stage or as bytes. */
#include "history/recording.h"
#include "rules/choices.h"
#include "view/projection.h"
#include "view/stage.h"

struct ens_feed {
    ens_world *world; /* NULL once it has gone */
    ens_allocator allocator;
    ens_entity viewer, sent_viewer; /* none if it sees all; and its own handle, as last sent */
    Projection *projection;         /* for a viewer, unless the feed needs a state */
    Deltas deltas;                  /* of the world, or of the projection's */
    ens_stage *stage;
    ens_buffer *buffer; /* if there is no stage */
    Framer framer;
    uint64_t cues;
    Words cue_of_beat; /* in the action at hand, and those whose choices led to it; 0 for one that made none */
    bool needs_state;  /* after a load or a failure. Nothing else is sent until it has that. */
    bool is_jumping;
};

/* The viewer's own handle if that is news, else none. */
static ens_entity take_viewer(ens_feed *feed) {
    ens_entity seen = ens_seen_entity(feed, feed->viewer);
    return seen.id == feed->sent_viewer.id ? ENS_NONE : (feed->sent_viewer = seen);
}

/* As bytes. */

static void put_ticket(const Writer *out, Store *store, uint32_t player) {
    put_number(out, player + 1);
    put_number(out, choice_at(store, player)->ticket);
}

static void put_deltas(ChangeWriter *writer, const Deltas *deltas) {
    Store *store = deltas->store;
    for (uint32_t i = 0; i < deltas->order.count; i++) {
        const Delta *delta = sealed_delta(deltas, i);
        if (delta->column == CHOICE_COLUMN && delta->has) put_ticket(&writer->encoder.out, store, delta->slot);
    }
    put_number(&writer->encoder.out, 0);
    for (uint32_t i = 0; i < deltas->order.count; i++) {
        const Delta *delta = sealed_delta(deltas, i);
        Column *column = &store->columns[delta->column];
        if (delta->column < SPACE_COUNT && delta->old_generation != column->space->slots[delta->slot].generation)
            ens_put_change(writer, &(Edit){.column = column, .slot = delta->slot});
        ens_put_change(writer, &(Edit){column, delta->slot, 0, delta->bytes, side_of(deltas, delta, false),
                                       side_of(deltas, delta, true), delta->had, delta->has});
    }
}

static void put_cue(ens_feed *feed, ens_beat beat, int64_t tick, uint64_t cause) {
    ChangeWriter writer = {make_encoder(feed->deltas.store, feed->buffer), false};
    const Writer *out = &writer.encoder.out;
    beat.cause = -1;
    beat.earlier_cause = 0;
    ens_open_frame(&feed->framer, out, FEED_CUE);
    put_number(out, take_viewer(feed).id);
    put_number(out, cause);
    put_number(out, (uint64_t)tick);
    ens_put_beat(&writer.encoder, &beat);
    put_deltas(&writer, &feed->deltas);
    ens_reset_encoder(&writer.encoder);
    ens_seal_frame(&feed->framer, out);
}

static void put_state(ens_feed *feed) {
    Store *store = feed->deltas.store;
    const Writer out = {feed->buffer, &store->memory};
    ens_open_frame(&feed->framer, &out, FEED_STATE);
    put_number(&out, take_viewer(feed).id);
    for (uint32_t slot = 0; (slot = next_present(&store->columns[CHOICE_COLUMN], slot)) != NOWHERE; slot++)
        put_ticket(&out, store, slot);
    put_number(&out, 0);
    ens_put_save(store, feed->buffer);
    ens_seal_frame(&feed->framer, &out);
}

/* Either way. All of this runs between these two. */

static void begin_work(const ens_feed *feed) { begin_catching(&feed->world->store.reporter); }

static bool has_failed_work(const ens_feed *feed) {
    return failure_of(feed->world) || (feed->projection && failure_of(feed->projection->world));
}

static void drop_projection(ens_feed *feed) {
    ens_free_deltas(&feed->deltas);
    ens_destroy_projection(feed->projection);
    feed->projection = NULL;
}

static ens_status end_work(ens_feed *feed) {
    if (feed->projection && failure_of(feed->projection->world)) {
        const ens_error *error = ens_last_error(feed->projection->world);
        FAIL(feed->world, error->status, "%s", error->message);
    }
    if (failure_of(feed->world)) {
        feed->needs_state = true;
        drop_projection(feed);
    }
    return end_catching(&feed->world->store.reporter);
}

/* The stage's world has logged any failure. */
static void queue_cue(ens_feed *feed, const ens_beat *beat, int64_t tick, uint64_t cause) {
    ens_stage *stage = feed->stage;
    CueList cues = {0};
    begin_catching(&stage->world->store.reporter);
    ens_append_cue(&cues, beat ? ens_make_cue(stage, &feed->deltas, beat, tick, cause)
                               : ens_make_state_cue(stage, world_of(feed->deltas.store)));
    if (cues.last) cues.last->viewer = take_viewer(feed);
    ens_queue_cues(stage, cues);
    ens_status failure = end_catching(&stage->world->store.reporter);
    if (failure && !failure_of(feed->world)) feed->world->store.reporter.failure = failure;
}

static void send_state(ens_feed *feed) {
    feed->sent_viewer = ENS_NONE;
    feed->cue_of_beat.count = 0;
    drop_projection(feed);
    if (feed->viewer.id && !(feed->projection = ens_create_projection(feed->world, feed->viewer))) return;
    feed->deltas.store = feed->projection ? &feed->projection->world->store : &feed->world->store;
    if (feed->projection) ens_project(feed->projection, NULL, NULL, NULL);
    if (has_failed_work(feed)) return;
    if (feed->stage) {
        queue_cue(feed, NULL, 0, 0);
    } else {
        put_state(feed);
    }
    feed->cues++;
    feed->needs_state = false;
}

/* Sends the changes so far with a beat, as far as the viewer sees them. Returns the cue, or 0 if there is none. */
static uint64_t send_beat(ens_feed *feed, const ens_beat *beat, int64_t tick, uint64_t cause) {
    ens_beat seen = *beat;
    if (has_failed_work(feed)) return 0;
    if (feed->projection) ens_project(feed->projection, &feed->deltas, beat, &seen);
    ens_seal_deltas(&feed->deltas);
    bool is_sent = feed->deltas.order.count || seen.payload || (!feed->projection && seen.kind != ENS_BEAT_WRITES);
    if (is_sent && !has_failed_work(feed)) {
        /* Of a hidden beat, even the cause is hidden. */
        uint64_t distance = cause && (seen.payload || !feed->projection) ? feed->cues + 1 - cause : 0;
        feed->cues++;
        if (feed->stage) {
            queue_cue(feed, &seen, tick, distance);
        } else {
            put_cue(feed, seen, tick, distance);
        }
    }
    ens_clear_deltas(&feed->deltas);
    return is_sent && (seen.payload || !feed->projection) ? feed->cues : 0;
}

static void note_edit(void *context, const Edit *edit) {
    ens_feed *feed = context;
    if (feed->projection) {
        ens_note_edit(feed->projection, edit, feed->is_jumping);
    } else {
        ens_add_delta(&feed->deltas, edit);
    }
}

/* A beat's changes go on until a later beat begins, or the next input does. `span` moves along with the beats. */
static uint32_t end_of_beat(const ens_world *world, int32_t beat, uint32_t *span) {
    const Pairs *spans = &world->spans;
    uint32_t records = world->history->draft.records;
    while (*span < spans->count && span_beat(spans->items[*span]) < beat) ++*span;
    while (*span < spans->count && span_beat(spans->items[*span]) >= 0 && span_beat(spans->items[*span]) <= beat)
        ++*span;
    return *span < spans->count && beat + 1 < (int32_t)world->beats.count
               ? (uint32_t)MIN(spans->items[*span].key, records)
               : records;
}

static uint64_t cue_of_cause(const ens_feed *feed, const ens_beat *beat, uint32_t first) {
    if (beat->cause >= 0) return feed->cue_of_beat.items[first + (uint32_t)beat->cause];
    return beat->earlier_cause && beat->earlier_cause <= first ? feed->cue_of_beat.items[first - beat->earlier_cause]
                                                               : 0;
}

/* What a held event names may be seen before it or after, as when the projection keeps up. */
static void log_sighting(ens_feed *feed, const ens_beat *beat, uint32_t position, ens_sight before) {
    const Views *views = feed->world->views;
    if (!feed->projection || has_failed_work(feed) || (!views->holds && !feed->world->history->timeline.is_kept))
        return;
    ens_sight after = views->holds ? ens_ask_about_event(feed->projection, beat, true) : feed->projection->event_sight;
    ens_note_sighting(feed->projection, (Pair){views->first_place.key, views->first_place.value + position},
                      MAX(before, after));
}

/* A game may go from choice to choice for ever. A cause that far back then reads as none. */
static void forget_old_causes(Words *cues) {
    enum { KEPT = 1 << 14 };
    if (cues->count < 2 * KEPT) return;
    memmove(cues->items, cues->items + cues->count - KEPT, KEPT * sizeof *cues->items);
    cues->count = KEPT;
}

void ens_feed_action(ens_feed *feed) {
    forget_old_causes(&feed->cue_of_beat);
    ens_world *world = feed->world;
    const ens_beat no_rules = {.kind = world->history->feigns_jump ? ENS_BEAT_REWIND : ENS_BEAT_CLOCK, .cause = -1};
    Swaps *swaps = &world->history->timeline.swaps;
    const Place *places = world->history->draft.places.items;
    uint32_t count = MAX(world->beats.count, 1), first = feed->cue_of_beat.count;
    if (feed->needs_state) return;
    begin_work(feed);
    bool sends = !world->views->holds && array_reserve(&world->store.memory, &feed->cue_of_beat, count);
    if (feed->projection)
        ens_note_action(feed->projection, world->beats.count && world->beats.items[0].kind == ENS_BEAT_CANCEL);
    if (world->history->feigns_jump) ens_feed_jump(feed, 0, UINT64_MAX);
    ens_exchange(&world->store, swaps, end_of(swaps), places[0], (EditVisitor){0});
    for (uint32_t i = 0, at = 0, span = 0, shuffle = 0; i < count; i++) {
        const ens_beat *beat = world->beats.count ? &world->beats.items[i] : &no_rules;
        uint32_t end = end_of_beat(world, (int32_t)i, &span);
        feed->is_jumping = beat->kind == ENS_BEAT_CANCEL || beat->kind == ENS_BEAT_REWIND;
        ens_sight before = feed->projection && world->views->holds ? ens_ask_about_event(feed->projection, beat, false)
                                                                   : ENS_SEES_NOTHING;
        ens_exchange(&world->store, swaps, places[at], places[end], (EditVisitor){note_edit, feed});
        for (; feed->projection && shuffle < world->shuffled.count && world->shuffled.items[shuffle].key <= end;
             shuffle++)
            ens_note_shuffled(feed->projection, (uint32_t)world->shuffled.items[shuffle].value);
        if (sends)
            feed->cue_of_beat.items[first + i] =
                send_beat(feed, beat, world->clock->tick, cue_of_cause(feed, beat, first));
        log_sighting(feed, beat, i, before);
        at = end;
    }
    feed->cue_of_beat.count = sends && world->pause->paused ? first + world->beats.count : 0;
    if (feed->projection && sends) ens_forget_departed(feed->projection);
    end_work(feed);
}

void ens_feed_edit(ens_feed *feed, const Edit *edit) {
    if (feed->needs_state) return;
    begin_work(feed);
    feed->is_jumping = true;
    note_edit(feed, edit);
    end_work(feed);
}

void ens_feed_jump(ens_feed *feed, uint64_t after, uint64_t last) {
    if (feed->projection) ens_note_jump(feed->projection, after, last);
}

void ens_feed_beat(ens_feed *feed, const ens_beat *beat, int64_t tick) {
    if (beat->kind != ENS_BEAT_CLOCK) feed->cue_of_beat.count = 0;
    begin_work(feed);
    bool is_in_state = feed->needs_state && !beat->payload;
    if (feed->needs_state) send_state(feed);
    if (!feed->needs_state && !is_in_state) send_beat(feed, beat, tick, 0);
    end_work(feed);
}

uint64_t ens_seen_identity(const ens_feed *feed, const HeldEvent *held) {
    if (!feed || !feed->viewer.id) return held->identity;
    ens_sight sight = feed->projection ? ens_find_sighting(feed->projection, held->place) : ENS_SEES_NOTHING;
    if (sight != ENS_SEES_PUBLIC) return sight ? held->identity : 0;
    return event_identity(&held->beat, held->tick, ens_hash_public_event(feed->projection, &held->beat));
}

void ens_feed_held(ens_feed *feed, const HeldEvent *held, const ens_beat *beat) {
    ens_sight sight = feed->projection ? ens_find_sighting(feed->projection, held->place) : ENS_SEES_NOTHING;
    if (feed->viewer.id && !sight) return;
    if (feed->projection) feed->projection->held_sight = sight;
    ens_feed_beat(feed, beat, held->tick);
    if (feed->projection) feed->projection->held_sight = ENS_SEES_NOTHING;
}

void ens_feed_load(ens_feed *feed) {
    ens_world *world = feed->world;
    if (!feed->projection) {
        feed->needs_state = true;
        return;
    }
    ens_note_all(feed->projection);
    if (!world->views->holds) ens_feed_beat(feed, &(ens_beat){.kind = ENS_BEAT_LOAD, .cause = -1}, world->clock->tick);
}

void ens_rest_feed(ens_feed *feed) {
    if (feed->world->views->holds || has_open_writes(feed->world)) return;
    if (feed->needs_state) {
        begin_work(feed);
        send_state(feed);
        end_work(feed);
    } else if (feed->projection) {
        ens_forget_departed(feed->projection);
        int64_t tick = feed->world->clock->tick;
        if (feed->projection->world->clock->tick != tick && !feed->world->is_advancing)
            ens_feed_beat(feed, &(ens_beat){.kind = ENS_BEAT_CLOCK, .cause = -1}, tick);
    }
    if (!feed->stage) return;

    /* The stage may have another hub, whose views would not lock this world. */
    Journal *journal = &feed->world->store.journal;
    const char *lock = journal->lock;
    journal->lock = "a view";
    ens_limit_stage(feed->stage);
    journal->lock = lock;
}

/* Its life. */

static bool may_open(ens_world *world, ens_entity viewer) {
    if (ens_need_rest(world, "ens_create_feed") || flush_writes(world) || !ens_views_of(world)) return false;
    if (world->views->holds)
        return !FAIL(world, ENS_ERROR_MISPLACED, "no stage or feed can start while the views are held");
    bool hides = world->store.book->sight.of_entity != NULL, sees_all = viewer.id == ENS_ALL_SEEING.id;
    if (!sees_all && hides != (viewer.id != 0))
        return !FAIL(world, ENS_ERROR_INVALID, "%s",
                     hides ? "the viewer is none: with ens_define_sight, give an entity or ENS_ALL_SEEING"
                           : "a viewer needs a rulebook with ens_define_sight");
    return (sees_all || !hides || may_use(&world->store, "the viewer", viewer)) &&
           array_reserve(&world->views->hub->memory, &world->views->feeds, 1);
}

ens_feed *ens_open_feed(ens_world *world, ens_entity viewer, ens_stage *stage, ens_buffer *buffer) {
    Memory memory = {world->settings.allocator, &world->store.reporter, NULL, 0};
    ens_feed *feed = may_open(world, viewer) ? ens_allocate(&memory, sizeof *feed) : NULL;
    if (!feed) return NULL;
    if (viewer.id == ENS_ALL_SEEING.id) viewer = ENS_NONE;
    *feed =
        (ens_feed){.world = world, .allocator = memory.allocator, .viewer = viewer, .stage = stage, .buffer = buffer};
    world->views->feeds.items[world->views->feeds.count++] = feed;
    world->viewers += viewer.id != 0;
    begin_work(feed);
    if (buffer) {
        buffer->size = 0;
        ens_put_preamble(&(Writer){buffer, &memory}, FEED_MAGIC);
    }
    if (ens_update_following(world->views)) send_state(feed);
    if (!end_work(feed)) return feed;
    ens_close_feed(feed);
    return NULL;
}

ens_feed *ens_create_feed(ens_world *world, ens_entity viewer, ens_buffer *buffer) {
    return buffer ? ens_open_feed(world, viewer, NULL, buffer)
                  : (FAIL(world, ENS_ERROR_INVALID, "ens_create_feed: the buffer is NULL"), NULL);
}

void ens_orphan_feed(ens_feed *feed) {
    ens_world *world = feed->world;
    Views *views = world->views;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < views->feeds.count; i++) {
        if (views->feeds.items[i] != feed) views->feeds.items[kept++] = views->feeds.items[i];
    }
    views->feeds.count = kept;
    world->viewers -= feed->viewer.id != 0;
    drop_projection(feed);
    array_free(&world->store.memory, &feed->cue_of_beat);
    feed->world = NULL;
}

bool ens_close_feed(ens_feed *feed) {
    ens_world *world = feed->world;
    if (world && !is_host(world))
        return !ens_refuse_non_host(world, feed->stage ? "ens_destroy_stage" : "ens_destroy_feed");
    if (world) ens_orphan_feed(feed);
    if (world && world->history && !world->savepoints.count) ens_update_following(world->views);
    ens_release(&(Memory){.allocator = feed->allocator}, feed, sizeof *feed);
    return true;
}

ens_world *ens_fed_from(const ens_feed *feed) { return feed ? feed->world : NULL; }

void ens_destroy_feed(ens_feed *feed) {
    if (feed) ens_close_feed(feed);
}

ens_entity ens_seen_entity(const ens_feed *feed, ens_entity real) {
    return !feed || !feed->viewer.id ? real : feed->projection ? ens_project_entity(feed->projection, real) : ENS_NONE;
}

ens_entity ens_real_entity(const ens_feed *feed, ens_entity seen) {
    return !feed || !feed->viewer.id ? seen
           : feed->projection        ? ens_unproject_entity(feed->projection, seen)
                                     : ENS_NONE;
}

ens_choice ens_real_choice(const ens_feed *feed, ens_choice seen) {
    return !feed || !feed->viewer.id ? seen
           : feed->projection        ? ens_unproject_choice(feed->projection, seen)
                                     : (ens_choice){0};
}
