/* A trace is all that a script did and saw on one side during one step. The two sides' traces must be equal. */
#ifndef ENSUE_TESTS_PROPERTY_TRACE_H
#define ENSUE_TESTS_PROPERTY_TRACE_H

#include "game.h"

/* Each kind of note, and what its numbers are. A run of the test must make every kind. */
#define NOTE_KINDS(X)                                        \
    X(SPAWNED, "entity, parts")                              \
    X(SPAWNED_PREFAB, "entity, parts, prefab")               \
    X(SPAWNED_CROWD, "last entity, types")                   \
    X(DESTROYED, "entity, status")                           \
    X(DESTROYED_DEAD, "entity, status")                      \
    X(ADDED, "entity, status, type")                         \
    X(REMOVED, "entity, status, type")                       \
    X(SET_FIELD, "entity, status, type, field")              \
    X(REPARENTED, "entity, status, parent, before")          \
    X(WROTE_TO_DEAD, "entity, status")                       \
    X(WRITE_DROPPED, "entity")                               \
    X(EDITED, "entity, type")                                \
    X(EDITED_AGAIN, "entity, type")                          \
    X(WROTE_KEPT_POINTER, "entity, type")                    \
    X(WROTE_EQUAL, "entity, type")                           \
    X(CHANGED_BACK, "entity, type")                          \
    X(PLANNED, "entity, kind, type")                         \
    X(APPLIED, "writes")                                     \
    X(APPLY_FAILED, "writes, status")                        \
    X(APPLY_FAILED_IN_ACTION, "writes, status")              \
    X(AT_ENTITY, "entity")                                   \
    X(AT_RUN, "first, last, count")                          \
    X(AT_PAGE, "first, last, count")                         \
    X(AT_FAR_PAGE, "first, last, count")                     \
    X(WROTE_ROWS, "type, field, one in")                     \
    X(NESTED_LOOP, "depth")                                  \
    X(LEFT_LOOP, "ended")                                    \
    X(LOOKED_UP, "type, count, digest")                      \
    X(LOOKED_UP_WITH_LOANS, "type, count, digest")           \
    X(READ_DEAD, "entity, type, digest")                     \
    X(SCHEDULED, "timer, owner")                             \
    X(MOVED_TIMER, "timer, status")                          \
    X(CANCELLED_TIMER, "timer")                              \
    X(ATTACHED, "attachment, subject, holder")               \
    X(DETACHED, "attachment")                                \
    X(ROLLED, "stream, roll")                                \
    X(EMITTED, "event, status")                              \
    X(EMITTED_NEXT, "event, status")                         \
    X(RESOLVED, "event, status")                             \
    X(INPUT_DONE, "event")                                   \
    X(INPUT_REFUSED, "event")                                \
    X(INPUT_FAILED, "event, status")                         \
    X(ADVANCED, "ticks")                                     \
    X(ADVANCE_FAILED, "ticks, status")                       \
    X(FLUSHED, "")                                           \
    X(FLUSH_FAILED, "status")                                \
    X(BEGAN, "depth")                                        \
    X(BEGAN_NESTED, "depth")                                 \
    X(BEGAN_DOOMED, "depth, status")                         \
    X(COMMITTED, "depth")                                    \
    X(COMMIT_FAILED, "depth, status")                        \
    X(ABORTED, "depth")                                      \
    X(RULE_COMMITTED, "depth")                               \
    X(RULE_ABORTED, "depth")                                 \
    X(PREVIEWED, "depth")                                    \
    X(HASHED, "")                                            \
    X(HASHED_IN_TRANSACTION, "")                             \
    X(KEPT_MOMENT, "moment")                                 \
    X(REWOUND, "moment")                                     \
    X(STEPPED, "moment")                                     \
    X(UNDID, "moment")                                       \
    X(REDID, "moment")                                       \
    X(WENT_FORWARD, "moment")                                \
    X(LOADED, "moment")                                      \
    X(CLONED_BACK, "moment")                                 \
    X(LOADED_ELSEWHERE, "moment")                            \
    X(MOVED_TO_CLONE, "moment")                              \
    X(FAILED, "")                                            \
    X(EVENT_CALL, "entity, timer, target, amount")           \
    X(EVERY_CALL, "entity, timer")                           \
    X(NOTICE, "entity, notice, digest before, digest after") \
    X(THROUGH_ATTACHMENT, "attachment, holder")              \
    X(CLAMPED, "entity")                                     \
    X(REJECTED, "entity")                                    \
    X(CLOCK, "tick, entities")                               \
    X(HAS, "entity, type, digest")                           \
    X(HAS_CHILDREN, "entity, count, digest")                 \
    X(HAS_TIMER, "timer, owner, due, digest")                \
    X(HAS_ATTACHMENT, "attachment, subject, holder, bundle")

#define AS_ENUMERATOR(kind, legend) kind,
#define AS_NAMES(kind, legend)      {#kind, legend},

typedef enum NoteKind { NOTE_KINDS(AS_ENUMERATOR) NOTE_KIND_COUNT } NoteKind;

static const struct { const char *name, *legend; } note_kinds[] = {NOTE_KINDS(AS_NAMES)};

typedef struct Note {
    NoteKind kind;
    const Rule *rule; /* that was running, if any */
    uint64_t numbers[4];
} Note;

typedef struct Trace {
    Note *notes;
    int count, capacity;
} Trace;

static void add_note(Trace *trace, Note note) {
    if (trace->count == trace->capacity) {
        trace->capacity = trace->capacity * 2 + 256;
        trace->notes = realloc(trace->notes, (size_t)trace->capacity * sizeof note);
        assert_non_null(trace->notes);
    }
    trace->notes[trace->count++] = note;
}

static bool same_note(const Note *a, const Note *b) {
    return a->kind == b->kind && a->rule == b->rule && memcmp(a->numbers, b->numbers, sizeof a->numbers) == 0;
}

/* The position of the first note that differs, or -1. */
static int first_difference(const Trace *a, const Trace *b) {
    int at = 0;
    while (at < a->count && at < b->count && same_note(&a->notes[at], &b->notes[at])) at++;
    return at == a->count && at == b->count ? -1 : at;
}

static void print_note(const char *label, const Trace *trace, int at) {
    if (at >= trace->count) {
        print_error("%-6s nothing more\n", label);
        return;
    }
    const Note *note = &trace->notes[at];
    const uint64_t *numbers = note->numbers;
    print_error("%-6s [%s] %s %llx %llx %llx %llx (%s)\n", label, note->rule ? note->rule->name : "host",
                note_kinds[note->kind].name, (unsigned long long)numbers[0], (unsigned long long)numbers[1],
                (unsigned long long)numbers[2], (unsigned long long)numbers[3], note_kinds[note->kind].legend);
}

/* Prints the notes before `end`, but not those that only list the state. */
static void print_story(const Trace *trace, int end) {
    for (int at = 0; at < end; at++) {
        if (trace->notes[at].kind < HAS) print_note("", trace, at);
    }
}

#endif
