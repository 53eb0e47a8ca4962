/* The host's operations that keep a moment, or go to one. None is inside a loop or a transaction. */
#ifndef ENSUE_TESTS_PROPERTY_SCRIPT_HISTORY_H
#define ENSUE_TESTS_PROPERTY_SCRIPT_HISTORY_H

#include "script_reads.h"

static void expire_pointers(Script *script) { script->epoch++; }

static ens_status flush_writes(Script *script) {
    ens_status status = script->side->flush(script->side);
    note(script, status ? FLUSH_FAILED : FLUSHED, status);
    expire_pointers(script);
    return status;
}

static void keep_moment_as(Script *script, int number) {
    flush_writes(script);
    script->side->keep_moment(script->side, number);
    script->moments[number] = (Keepsake){++script->moments_kept, script->setup->keeps_history};
    note(script, KEPT_MOMENT, number);
}

static void keep_moment(Script *script) { keep_moment_as(script, choose(script, MOMENTS)); }

/* Some ways discard the writes that await a flush, so those are left for them to find. */
static void go_to_moment(Script *script, int number, Way way) {
    static const NoteKind kinds[] = {REWOUND,     STEPPED,          UNDID,         REDID, LOADED,
                                     CLONED_BACK, LOADED_ELSEWHERE, MOVED_TO_CLONE};
    if (way == BY_STEPS || way >= BY_LOAD_ELSEWHERE) flush_writes(script);
    script->side->go_to_moment(script->side, number, way);
    note(script, kinds[way], number);
    memset(script->loans, 0, sizeof script->loans);
    for (int i = 0; i < MOMENTS && way >= BY_LOAD; i++) script->moments[i].in_history = false;
    survey(script);
}

/* The next action will take them out of the history, if there is a next action. */
static void give_up_moments_after(Script *script, int number) {
    for (int i = 0; i < MOMENTS; i++)
        script->moments[i].in_history &= script->moments[i].age <= script->moments[number].age;
}

/* Within the history it may go on to another moment, which can lie ahead. */
static void travel(Script *script) {
    int number = choose(script, MOMENTS);
    if (!script->moments[number].age) keep_moment_as(script, number);
    if (!script->moments[number].in_history || chance(script, 5)) {
        go_to_moment(script, number, (Way)(BY_LOAD + choose(script, WAYS - BY_LOAD)));
        return;
    }
    go_to_moment(script, number, chance(script, 2) ? BY_REWIND : BY_STEPS);
    int next = choose(script, MOMENTS);
    if (script->moments[next].in_history) {
        if (script->moments[next].age > script->moments[number].age) note(script, WENT_FORWARD, next);
        go_to_moment(script, number = next, chance(script, 2) ? BY_REWIND : BY_STEPS);
    }
    give_up_moments_after(script, number);
}

/* An input is one action, and so is a spawn that awaits its flush. */
static void act_and_undo(Script *script) {
    Side *side = script->side;
    if (!script->setup->keeps_history) return;
    int before = choose(script, MOMENTS), after = (before + 1) % MOMENTS;
    keep_moment_as(script, before);
    if (chance(script, 4)) {
        side->spawn(side, &(Write){.kind = SPAWN});
        go_to_moment(script, before, BY_ONE_UNDO);
    } else if (side->emit(side, choose_event(script), false) == ENS_OK) {
        keep_moment_as(script, after);
        go_to_moment(script, before, BY_ONE_UNDO);
        if (chance(script, 2)) go_to_moment(script, before = after, BY_ONE_REDO);
    }
    expire_pointers(script);
    give_up_moments_after(script, before);
}

/* This one can be anywhere that the host is. */
static void check_hash(Script *script) {
    if (flush_writes(script)) return;
    script->side->hash(script->side);
    note(script, script->transactions ? HASHED_IN_TRANSACTION : HASHED);
}

#endif
