#include "rules/limits.h"

#include "rules/calls.h"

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
    size_t bytes = bytes_taken(&world->store) + arena_used(&world->payloads) + world->beats.count * sizeof(ens_beat) +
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
    if (!world->settings.max_nesting)
        FAIL(world, ENS_ERROR_MISPLACED, "a migration can read and write, but not set off rules");
    world->suspect_count = 0;
    ens_note_suspect(world, world->rule ? world->rule->name : NULL);
    for (const Frame *frame = world->frame; frame && frame->outer_rule; frame = frame->outer) {
        ens_note_suspect(world, frame->outer_rule->name);
    }
    stop_runaway(world, "levels of nested rules", world->settings.max_nesting, "max_nesting");
}
