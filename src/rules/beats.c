/* An action's beats, and the limits that stop a runaway one. */
#include "rules/engine.h"

#include <stdio.h>

void ens_note_suspect(ens_world *world, const char *rule) {
    for (uint32_t i = 0; i < world->suspect_count; i++) {
        if (world->suspects[i] == rule) return;
    }
    if (rule && world->suspect_count < MAX_SUSPECTS) world->suspects[world->suspect_count++] = rule;
}

static void stop_runaway(ens_world *world, const char *what, size_t limit, const char *setting) {
    char names[sizeof world->store.reporter.last.message] = "";
    size_t used = 0;
    for (uint32_t i = 0; i < world->suspect_count && used < sizeof names; i++) {
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s",
                                 i ? ", " : "; the rules at work: ", world->suspects[i]);
    }
    world->suspect_count = 0;
    FAIL(world, ENS_ERROR_RUNAWAY, "the action passed %zu %s (%s)%s", limit, what, setting, names);
}

/* In a wide loop, all the beats near the limit may be one generation's. Their causes and effects name the others. */
static void suspect_emitters(ens_world *world) {
    enum { LINKS = 256 };
    const Queue *queue = &world->queue;
    if (queue->waiting.count) ens_note_suspect(world, queue->waiting.items[queue->waiting.count - 1].rule);
    int32_t at = world->beat;
    for (int links = 0; at >= 0 && links < LINKS; at = world->beats.items[at].cause, links++) {
        ens_note_suspect(world, world->beats.items[at].rule);
    }
}

/* Noting every rule would slow every action. So it starts just short of a limit, when a loop is still going round. */
void ens_check_limits(ens_world *world) {
    const ens_world_desc *settings = &world->settings;
    size_t bytes = journal_bytes(&world->store) + arena_used(&world->payloads) + world->beats.count * sizeof(ens_beat) +
                   world->queue.waiting.count * sizeof(Waiting) - world->store.bytes_before;
    if (world->chain < world->naming_chain && bytes < world->naming_bytes) return;
    world->watchful += !world->naming;
    world->naming = true;
    if (failure_of(world) || (world->chain <= settings->max_chain && bytes <= settings->max_action_bytes)) return;
    suspect_emitters(world);
    if (world->chain > settings->max_chain) {
        stop_runaway(world, "links in a chain of causes", settings->max_chain, "max_chain");
    } else {
        stop_runaway(world, "bytes", settings->max_action_bytes, "max_action_bytes");
    }
}

void ens_too_nested(ens_world *world) {
    world->suspect_count = 0;
    ens_note_suspect(world, world->rule ? world->rule->name : NULL);
    for (const Frame *frame = world->frame; frame && frame->outer_rule; frame = frame->outer) {
        ens_note_suspect(world, frame->outer_rule->name);
    }
    stop_runaway(world, "levels of nested rules", world->settings.max_nesting, "max_nesting");
}

bool ens_begin_writes_beat(ens_world *world, uint32_t first_write) {
    if (!begin_beat(world, ENS_BEAT_WRITES, -1, NULL) || failure_of(world)) return false;
    if (world->phased) world->spans.items[world->spans.count - 1].key = first_write;
    return true;
}

/* The value of the last of these sorted pairs whose key is no greater. There is always one. */
static uint64_t last_up_to(const Pairs *pairs, uint64_t key) {
    uint32_t low = 0, high = pairs->count;
    while (low + 1 < high) {
        uint32_t middle = (low + high) / 2;
        *(pairs->items[middle].key <= key ? &low : &high) = middle;
    }
    return pairs->items[low].value;
}

int32_t ens_last_writer(const ens_world *world, const Change *change) {
    return (int32_t)last_up_to(&world->spans,
                               last_up_to(&world->writes, write_key(change->column->head.number, change->slot)));
}

/* The tree is worked out only for those who look. */
ens_action ens_last_action(const ens_world *reader) {
    ens_world *world = engine_of(reader);
    int32_t first_root = -1;
    for (int32_t i = world->linked ? 0 : (int32_t)world->last_action.count; i-- > 0;) {
        ens_beat *beat = &world->beats.items[i];
        int32_t *first = beat->cause < 0 ? &first_root : &world->beats.items[beat->cause].first_effect;
        beat->next_sibling = *first;
        *first = i;
    }
    world->linked = true;
    return world->last_action;
}

static void visit_payloads(ens_world *world, void (*visit)(Pool *, uint64_t)) {
    for (uint32_t i = 0; i < world->beats.count; i++) {
        const ens_beat *beat = &world->beats.items[i];
        if (beat->payload)
            ens_visit_values(type_by_key(world->store.book, beat->event.key), beat->payload, &world->store.pool, visit);
    }
}

void ens_collect_unheld(ens_world *world) {
    if (!ens_count_holders(&world->store) || !world->store.pool.unheld.count) return;
    visit_payloads(world, ens_pool_hold);
    ens_pool_collect(&world->store.pool);
    visit_payloads(world, ens_pool_drop);
}
