/* Calling rules. */
#ifndef ENSUE_RULES_CALLS_H
#define ENSUE_RULES_CALLS_H

#include "rules/engine.h"

/* The rules that are running for one event, round or system. Frames nest through ens_resolve and the like. */
struct Frame {
    ens_call call;
    ens_entity owner;   /* the entity for rules that name none */
    ens_status verdict; /* ENS_REFUSED, ENS_CANCELLED or ENS_ENDED once a rule has said so */
    const Rule *decider;
    const ens_contribution **contributions; /* where the next one goes, if they are wanted */
    Arena *contribution_memory;
    struct Frame *outer;
    const Rule *outer_rule;
    const char *outer_lock;
    bool amended; /* a check wrote in a way that the changes already read do not show */
    char reason[200];
};

/* The one lock under which a rule may still emit. */
extern const char ens_pure_lock[];

HOT_INLINE void enter_frame(ens_world *world, Frame *frame, ens_type type) {
    /* In halves, because gcc clears a larger block with a string instruction that is slow to start. */
    memset(&frame->call, 0, offsetof(ens_call, entities));
    memset(&frame->call.entities, 0, sizeof(ens_call) - offsetof(ens_call, entities));
    frame->call.world = world;
    frame->call.changes = world->no_changes;
    frame->call.type = type;
    frame->owner = ENS_NONE;
    frame->verdict = ENS_OK;
    frame->contributions = NULL;
    frame->outer = world->frame;
    frame->outer_rule = world->rule;
    frame->outer_lock = world->store.journal.lock;
    world->frame = frame;
}

HOT_INLINE void leave_frame(ens_world *world, const Frame *frame) {
    world->frame = frame->outer;
    world->rule = frame->outer_rule;
    world->store.reporter.rule = frame->outer_rule ? frame->outer_rule->name : NULL;
    world->store.journal.lock = frame->outer_lock;
}

HOT_INLINE bool is_stopped(const ens_world *world, const Frame *frame) { return frame->verdict | failure_of(world); }

HOT_INLINE void enter_rule(ens_world *world, Frame *frame, const Rule *rule) {
    world->rule = rule;
    world->store.reporter.rule = rule->name;
    frame->call.user = rule->user;
}

/* These take a rule that has been entered. A pure one's calls go between the first two. */
void ens_begin_pure(ens_world *world, Frame *frame);
void ens_end_pure(ens_world *world, Frame *frame);
bool ens_passes_test(ens_world *world, Frame *frame);
void ens_call_watchfully(ens_world *world, Frame *frame, ens_rule_fn *callback);
void ens_call_slowly(ens_world *world, Frame *frame);

/* Call it after each of a rule's many calls. A nested rule leaves its caller's loans alone. */
HOT_INLINE void rest_loans(ens_world *world) {
    if (UNLIKELY(world->store.journal.lending) && !world->nesting) ens_rest_loans(&world->store);
}

HOT_INLINE void call_back(ens_world *world, Frame *frame, ens_rule_fn *callback) {
    if (LIKELY(!world->watchful)) {
        callback(&frame->call);
    } else {
        ens_call_watchfully(world, frame, callback);
    }
    rest_loans(world);
}

/* Runs a rule for one entity, if its test passes. */
HOT_INLINE void call_rule(ens_world *world, Frame *frame, const Rule *rule, ens_entity entity) {
    enter_rule(world, frame, rule);
    frame->call.entity = entity;
    if (LIKELY(rule->plain && !world->watchful)) {
        rule->run(&frame->call);
    } else {
        ens_call_slowly(world, frame);
    }
}

/* Runs a rule for each entity that matches its aspect, or once if it has none. */
void ens_call_for_each(ens_world *world, Frame *frame, const Rule *rule);

#endif
