/* One world's side of its hub. */
#ifndef ENSUE_VIEW_VIEWS_H
#define ENSUE_VIEW_VIEWS_H

#include "ensue/stages.h"
#include "view/hub.h"

/* An event that happened, or was undone, while the views were held. */
typedef struct HeldEvent {
    ens_beat beat;
    int64_t tick;
    uint64_t identity;
    Pair place; /* the mark of its step, and its position there */
    bool undone;
} HeldEvent;

/* `content` is a hash of as much of the payload as counts. */
static inline uint64_t event_identity(const ens_beat *beat, int64_t tick, uint64_t content) {
    return scramble(scramble((uint64_t)tick) + beat->entity.id) + content;
}

struct Views {
    ens_world *world;
    ens_hub *hub;
    uint32_t number; /* in the hub */
    const char *outer_lock;

    /* The parts of the world that are read. */
    Table sources;
    uint8_t *interests; /* by column: a bit for each kind of Reading that it has ever had */
    Numbers touched;    /* it has room for them all */
    uint32_t source_count;

    Table listeners; /* by entity, or by type, or 0 for all */
    Pairs hearers;   /* of the beat at hand, by serial */
    uint32_t listener_count, untyped_listeners;

    /* What listeners have yet to be told, besides the action's own beats. */
    bool was_rewound, was_loaded;
    Pairs revoked;

    uint32_t holds;
    Array(HeldEvent) held;
    Arena held_payloads;
    Pair first_place; /* of the beats that are being committed. With no history, a hold's actions count as one step. */

    Array(ens_feed *) feeds;
    bool is_stage;
    const ens_cue *cue; /* that is being shown */
};

static inline bool has_open_writes(const ens_world *world) {
    return world->savepoints.count || world->store.journal.written;
}

bool ens_join_hub(ens_world *world, ens_hub *hub);
void ens_drop_hub(ens_hub *hub);
void ens_free_views(ens_world *world);

/* The world's, made if need be; or NULL. */
Views *ens_views_of(const ens_world *world);

/* Call it when the world gains or loses its first source, listener or feed. False if it cannot follow those. */
bool ens_update_following(Views *views);

/* Whether no world has an action open or its views held. If so, it marks all that their changes have made stale. */
bool ens_are_worlds_settled(ens_hub *hub);

/* Takes a node out of its world's tables, and frees what its block holds. */
void ens_leave_world(ens_hub *hub, uint32_t node);

/* Bindings. */

ens_token ens_start_binding(ens_hub *hub, uint32_t binding);

/* Links an explicit binding to its cell, and to nothing more. */
ens_cell ens_read_own_cell(ens_hub *hub, uint32_t binding);

/* Sources: the parts of a world that views have read. */

/* A Reads' function, whose context is the Views. */
bool ens_follow_read(void *views, const Reading *reading);

uint64_t ens_field_bits(ens_hub *hub, uint32_t source);

/* These note which sources may have changed. The swaps have just been exchanged or captured. */
void ens_touch_sources(Views *views, const Swaps *swaps, Stretch some);
void ens_touch_all_sources(Views *views);

/* Marks what reads those, unless the world has writes that have not committed. */
void ens_announce_sources(Views *views);
void ens_forget_source(Views *views, uint32_t source);

/* Probes and lists. */

void ens_run_probe(ens_hub *hub, uint32_t probe);
void ens_forget_probe(Views *views, uint32_t probe);
ens_status ens_follow_evaluation(ens_world *world, const Type *event, void *payload, ens_evaluation *report);

/* Holds or drops the texts and lists in a lookup's key. */
void ens_visit_query_ids(ens_query *query, IdVisitor *visit);

void ens_run_list(ens_hub *hub, uint32_t list);
void ens_forget_list(Views *views, uint32_t list);

/* Tells a list that a slot may have entered or left it; or with NOWHERE, that any may have. */
void ens_note_list_slot(ens_hub *hub, uint32_t list, uint32_t slot);

/* Listeners. */

void ens_forget_listener(Views *views, uint32_t listener);

/* Whether listeners hear of a beat. */
static inline bool is_heard(const ens_beat *beat) {
    return beat->outcome == ENS_OK &&
           (beat->payload || (beat->kind >= ENS_BEAT_CANCEL && beat->kind <= ENS_BEAT_REVOKED));
}

/* Call it between enter_views and leave_views. */
void ens_deliver(Views *views, const ens_beat *beat);

/* Calls `visit` for each entity in a field of a value: one, an array or a list. */
void ens_visit_entities(const Store *store, const ens_field_desc *field, const char *value,
                        void (*visit)(void *context, uint64_t id), void *context);

void ens_deliver_postings(ens_hub *hub);
void ens_drop_postings_for(ens_hub *hub, uint32_t world);
void ens_free_postings(ens_hub *hub, Postings *postings);

/* Held views. */

void ens_hold_beats(Views *views, const ens_beat *beats, uint32_t count, int64_t tick, Pair first, bool undone);
void ens_clear_held(Views *views);

/* Tells listeners of rewinds, loads and revoked handles. Call it between enter_views and leave_views. */
void ens_deliver_jumps(Views *views);

/* Feeds. These are all called with the changes done. */

void ens_feed_action(ens_feed *feed);
void ens_feed_edit(ens_feed *feed, const Edit *edit);              /* of a jump, whose beat will follow */
void ens_feed_jump(ens_feed *feed, uint64_t after, uint64_t last); /* over the steps between those marks */
void ens_feed_load(ens_feed *feed);

/* A cue with the changes that have yet to be sent. */
void ens_feed_beat(ens_feed *feed, const ens_beat *beat, int64_t tick);

/* What tells a held event from others, as far as the viewer saw it when it happened; 0 if it did not. */
uint64_t ens_seen_identity(const ens_feed *feed, const HeldEvent *held);
void ens_feed_held(ens_feed *feed, const HeldEvent *held, const ens_beat *beat);

/* Between actions: makes up for a failure, and keeps a stage within its limit. */
void ens_rest_feed(ens_feed *feed);
void ens_orphan_feed(ens_feed *feed);

#endif
