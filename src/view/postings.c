/* News and posted inputs, which wait until no view is running. */
#include "rules/events.h"
#include "view/views.h"

/* As `max_chain` does for rules, this stops views that set one another off for ever, or that multiply as they do. */
enum { MOST_GENERATIONS = 100000, MOST_GROWTH = 100000 };

void ens_free_postings(ens_hub *hub, Postings *postings) {
    array_free(&hub->memory, &postings->list);
    array_free(&hub->memory, &postings->payloads);
}

void ens_drop_postings_for(ens_hub *hub, uint32_t world) {
    Postings *both[] = {&hub->inputs, &hub->news};
    for (size_t k = 0; k < COUNT_OF(both); k++) {
        for (uint32_t i = 0; i < both[k]->list.count; i++) {
            if (both[k]->list.items[i].world == world) both[k]->list.items[i].world = 0;
        }
    }
}

static void deliver_alone(Views *views, ens_beat beat) {
    beat.cause = beat.first_effect = beat.next_sibling = -1;
    enter_views(views->hub);
    ens_deliver(views, &beat);
    leave_views(views->hub);
    ens_settle_hub(views->hub);
}

static void tell(Views *views, const Type *event, const void *payload) {
    deliver_alone(views, (ens_beat){.kind = ENS_BEAT_NEWS, .event = event->handle, .payload = payload});
}

/* The call that it interrupts may have a text in hand that nothing holds yet. */
static void send(Views *views, const Type *event, const void *payload) {
    views->world->keeps_values++;
    ens_status status = ens_take_input(views->world, event, payload);
    views->world->keeps_values--;
    if (status == ENS_OK || status == ENS_CANCELLED) return;
    ens_error error = *ens_last_error(views->world);
    deliver_alone(views, (ens_beat){.kind = ENS_BEAT_INPUT,
                                    .outcome = status,
                                    .event = event->handle,
                                    .payload = payload,
                                    .reason = error.message});
}

static bool may_send(const ens_hub *hub) {
    for (uint32_t i = 0; i < hub->worlds.count; i++) {
        const Views *views = hub->worlds.items[i];
        if (views && (views->holds || views->world->savepoints.count || !is_host(views->world))) return false;
    }
    return true;
}

/* It takes each generation out of the hub, since those that are being delivered must not move. */
static void deliver_all(ens_hub *hub, Postings *postings, void (*deliver)(Views *, const Type *, const void *)) {
    postings->is_running = true;
    for (uint32_t generations = 1, first_count = postings->list.count; postings->list.count; generations++) {
        Postings taken = *postings;
        *postings = (Postings){.is_running = true};
        bool runs_away = generations > MOST_GENERATIONS || taken.list.count / first_count > MOST_GROWTH;
        if (runs_away)
            ens_hub_fail(hub, ENS_ERROR_RUNAWAY, "views keep sending %s in answer to one another",
                         taken.list.items[0].event->desc.name);
        for (const Posting *posting = taken.list.items; posting < taken.list.items + taken.list.count; posting++) {
            Views *views = views_at(hub, posting->world);
            const void *payload = taken.payloads.items + posting->payload;
            if (views && !runs_away) deliver(views, posting->event, payload);
            if (views) visit_value(posting->event, payload, ens_drop_id, &views->world->store.pool);
        }
        if (postings->list.capacity || postings->payloads.capacity) {
            ens_free_postings(hub, &taken);
        } else {
            *postings = taken;
            postings->list.count = postings->payloads.count = 0;
        }
    }
    postings->is_running = false;
}

void ens_deliver_postings(ens_hub *hub) {
    if (!hub->news.is_running) deliver_all(hub, &hub->news, tell);
    if (!hub->inputs.is_running && !hub->news.is_running && may_send(hub)) deliver_all(hub, &hub->inputs, send);
}

static ens_status add_posting(ens_world *world, const char *call, ens_type handle, const void *payload, bool is_input) {
    ens_status status = ENS_OK;
    if (world->rule)
        return FAIL(world, ENS_ERROR_MISPLACED, "%s is for views and the host: a rule uses ens_emit", call);
    const Type *event = need_event(world, handle, payload, &status);
    Views *views = event ? ens_views_of(world) : NULL;
    if (!views) return event ? ENS_ERROR_MEMORY : status;
    if (node_at(views->hub, views->hub->running)->kind == NODE_COMPUTED)
        return ens_hub_fail(views->hub, ENS_ERROR_READ_ONLY, "a computed value cannot call %s", call);
    if (is_input && views->is_stage)
        return FAIL(world, ENS_ERROR_READ_ONLY, "ens_post of %s: a stage takes no inputs, so post it to the real world",
                    event->desc.name);
    if (is_input && world->history && world->history->replay)
        return FAIL(world, ENS_REFUSED, "the world is replaying a recording");

    ens_hub *hub = views->hub;
    Postings *postings = is_input ? &hub->inputs : &hub->news;
    uint32_t words = event->desc.size / 8 + 1;
    if (!array_reserve(&hub->memory, &postings->payloads, words) || !array_reserve(&hub->memory, &postings->list, 1))
        return ENS_ERROR_MEMORY;
    void *copy = postings->payloads.items + postings->payloads.count;
    copy_bytes(copy, payload ? payload : event->defaults, event->desc.size);
    visit_value(event, copy, ens_hold_id, &world->store.pool);
    postings->list.items[postings->list.count++] = (Posting){views->number, postings->payloads.count, event};
    postings->payloads.count += words;
    ens_settle_hub(hub);
    return ENS_OK;
}

ens_status ens_tell_raw(const ens_world *world, ens_type event, const void *payload) {
    return add_posting(engine_of(world), "ens_tell", event, payload, false);
}

ens_status ens_post_raw(ens_emitter *emitter, ens_type event, const void *payload) {
    return emitter ? add_posting((ens_world *)(void *)emitter, "ens_post", event, payload, true) : ENS_ERROR_INVALID;
}
