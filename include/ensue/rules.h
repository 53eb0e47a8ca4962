/* Rules: named callbacks in the rulebook, and what they can ask of the call that they are in.
 *
 * Within a step, the highest priority runs first. Within a priority, unattached rules run as defined, each over its
 * entities in entity order or by `order_by`; then attachments run as attached. */
#ifndef ENSUE_RULES_H
#define ENSUE_RULES_H

#include "ensue/changes.h"
#include "ensue/rulebook.h"

ENS_BEGIN_

typedef enum ens_step {
    ENS_STEP_GUARD = 1, /* reads, and may ens_refuse the event */
    ENS_STEP_HOOK,      /* reads, and may edit the payload or ens_cancel the event */
    ENS_STEP_REDUCE,    /* writes, emits and fills in results */
    ENS_STEP_AFTER,     /* sees the result; writes and emits */
    ENS_STEP_CHECK,     /* reads, and may amend a component through ens_proposed, or ens_refuse it */
    ENS_STEP_WATCH,     /* sees a change; writes and emits */
    ENS_STEP_ENDING,    /* reads, and may fill in its event and ens_end the game */
    ENS_STEP_EVERY,     /* runs for an entity once a period while it matches; writes and emits */
    ENS_STEP_SYSTEM     /* runs each tick, or when called; writes and emits */
} ens_step;

/* What a watcher or check is told. They combine in `on`. */
enum {
    ENS_CHANGED = 1, /* the component was there before and after, and a field that the rule names differs */
    ENS_ADDED = 2,
    ENS_REMOVED = 4, /* also when the entity is destroyed */
    ENS_ENTERED = 8, /* the entity began to match the aspect */
    ENS_LEFT = 16
};

/* A call, and all that it points to, is good until the callback returns. */
typedef struct ens_call {
    ens_world *world;
    void *user; /* the rule's */

    /* The one in the role, matched by the aspect, changed or attached to. Otherwise the timer's owner, or none. */
    ens_entity entity;

    ens_entity holder; /* for an attached rule */
    ens_attachment attachment;
    ens_timer timer; /* when a timer sent the event, or runs the ens_every */

    uint32_t notice; /* for a watcher or check: one of ENS_CHANGED to ENS_LEFT */

    uint32_t count; /* for a watcher's `begin` and `end`: the batch, in the order of its calls */
    const ens_entity *entities;

    ens_changes *changes; /* for a pure rule: where it puts its writes */

    ens_type type; /* of the event or component */
    void *event_;
    const void *before_, *after_;
} ens_call;

typedef void ens_rule_fn(ens_call *call);
typedef bool ens_test_fn(const ens_call *call);

typedef enum ens_crossing {
    ENS_FALLING = 1, /* from above the threshold to it or below */
    ENS_RISING       /* from below the threshold to it or above */
} ens_crossing;

#define ENS_FALLS_TO(value) .crossing = ENS_FALLING, .threshold = (value)
#define ENS_RISES_TO(value) .crossing = ENS_RISING, .threshold = (value)

/* Describes a rule of any step. A setting that does not apply to the step is an error. */
typedef struct ens_rule_desc {
    ens_step step;
    ens_type type; /* the event, or the component that is checked or watched; none to watch the aspect itself */
    ens_rule_fn *run;
    ens_test_fn *when; /* the rule runs only if this says so; it may only read */
    void *user;
    const char *name;         /* unique among rules */
    const char *default_name; /* used if `name` is NULL; the macros give the callback's name */
    int32_t priority;

    /* Whom it runs for. A rule on an event with a `role`, an entity field of the payload, runs for that entity if it
     * lives and matches. With only an aspect, a rule runs for each match; with neither, once. Those are tested when
     * the turn comes. For a watcher or check the aspect is a filter, which a removal must have passed before it. */
    const char *role;
    const char *aspect;
    ens_types with, any, without;
    const char *order_by; /* as in a query */
    bool descending;

    /* Puts an event rule, check or watcher in a bundle. It then runs only through ens_attach: when the subject is in
     * its role (for every such event if it has none), or when the subject changes. The aspect tests the subject. */
    const char *bundle;

    /* Watchers and checks. */
    const char *field;     /* one or more, as "x, y"; all by default */
    uint32_t on;           /* by default, a check has changed and added; a watcher has changed, or for a tag added and
                              removed, or for an aspect entered and left */
    ens_crossing crossing; /* needs one numeric field */
    double threshold;
    ens_rule_fn *begin, *end; /* unattached watchers: called around each round's calls. `run` may then be NULL. */

    /* A watcher, ending or system in a phase waits until nothing of an earlier phase does. Such a watcher sees the net
     * change since it last looked. */
    const char *phase;

    int64_t period; /* ticks: needed by ens_every; a system runs on its multiples */
    bool manual;    /* the system runs only through ens_run */

    /* The rule may read and emit, but puts its writes in call->changes. They are applied once it has run for all of
     * its entities, so each of them sees the same world. */
    bool pure;
} ens_rule_desc;

ENS_API ens_status ens_define_rule(ens_rulebook *book, const ens_rule_desc *desc);

/* Each takes the callback, then any settings: ens_hook(book, Damage, halve, .role = "target", ENS_WITH(Shielded)). */
#define ens_guard(book, Event, ...)      ENS_RULE_(book, ENS_STEP_GUARD, .type = ENS_TYPE(Event), __VA_ARGS__)
#define ens_hook(book, Event, ...)       ENS_RULE_(book, ENS_STEP_HOOK, .type = ENS_TYPE(Event), __VA_ARGS__)
#define ens_reduce(book, Event, ...)     ENS_RULE_(book, ENS_STEP_REDUCE, .type = ENS_TYPE(Event), __VA_ARGS__)
#define ens_after_hook(book, Event, ...) ENS_RULE_(book, ENS_STEP_AFTER, .type = ENS_TYPE(Event), __VA_ARGS__)
#define ens_check(book, Type, ...)       ENS_RULE_(book, ENS_STEP_CHECK, .type = ENS_TYPE(Type), __VA_ARGS__)
#define ens_watch(book, Type, ...)       ENS_RULE_(book, ENS_STEP_WATCH, .type = ENS_TYPE(Type), __VA_ARGS__)
#define ens_watch_aspect(book, ...)      ENS_RULE_(book, ENS_STEP_WATCH, .type = ENS_NO_TYPE_, __VA_ARGS__)
#define ens_ending(book, Event, ...)     ENS_RULE_(book, ENS_STEP_ENDING, .type = ENS_TYPE(Event), __VA_ARGS__)
#define ens_every(book, ticks, ...)      ENS_RULE_(book, ENS_STEP_EVERY, .period = (ticks), __VA_ARGS__)
#define ens_system(book, ...)            ENS_RULE_(book, ENS_STEP_SYSTEM, .type = ENS_NO_TYPE_, __VA_ARGS__)

/* The rules as defined, with `name` and `on` filled in. Past the last it returns NULL. */
ENS_API const ens_rule_desc *ens_rule_at(const ens_rulebook *book, uint32_t position);

/* Finds the watchers that a write to this field can set off, as defined. Stores up to `capacity`, and returns how
 * many there are. */
#define ens_watchers_of(book, Type, field, out, capacity) \
    ens_watchers_of_raw(book, ENS_TYPE(Type), field, out, capacity)
ENS_API uint32_t ens_watchers_of_raw(const ens_rulebook *book, ens_type type, const char *field,
                                     const ens_rule_desc **out, uint32_t capacity);

/* What a rule is called about. Asking for another type is an error, and gives scratch. */

/* The payload. It does not move or change when the rule emits other events. Guards and `when` tests must not edit it,
 * and the audit reports a guard that does. */
#define ens_event(call, Event) ((Event *)ens_side_(call, (call)->event_, ENS_TYPE(Event), "ens_event"))

/* The component as it was, and as it is. Every watcher of a round sees the same two values, whatever the others
 * write. On an arrival, `before` is the type's defaults. On a removal, `after` is the last value that it had. */
#define ens_before(call, Type) ((const Type *)ens_side_(call, (call)->before_, ENS_TYPE(Type), "ens_before"))
#define ens_after(call, Type)  ((const Type *)ens_side_(call, (call)->after_, ENS_TYPE(Type), "ens_after"))

ENS_API void *ens_event_raw(const ens_call *call, ens_type type);
ENS_API const void *ens_before_raw(const ens_call *call, ens_type type);
ENS_API const void *ens_after_raw(const ens_call *call, ens_type type);

/* In a check, the new value, to amend. Watchers see only the amended one. */
#define ens_proposed(call, Type) ((Type *)ens_proposed_raw(call, ENS_TYPE(Type)))
ENS_API void *ens_proposed_raw(ens_call *call, ens_type type);

typedef struct ens_range {
    const ens_field_desc *field;
    uint32_t first, count; /* neighbouring elements that differ; 0 and 1 for a field that is no array */
} ens_range;

/* Steps through what differs between before and after, field by field. Start with a zeroed range. */
ENS_API bool ens_next_range(const ens_call *call, ens_range *range);

/* In a guard, skips the event, or refuses the action if it is the input. In a check, rejects the change, which fails
 * the action; but a write that the host made outside any action is just restored. */
ENS_API void ens_refuse(ens_call *call, const char *format, ...) ENS_PRINTF_(2, 3);

/* In a hook: nothing further runs for this event. */
ENS_API void ens_cancel(ens_call *call);

/* In an ending test: the game is over, with the event as the test has filled it in. */
ENS_API void ens_end(ens_call *call);

/* Attaches a bundle's rules to a subject. Their call->holder is `holder`, or the subject if that is none. The
 * attachment ends when either dies. Its watchers still hear of the subject's removal, unless the holder died first;
 * a parent dies before its children. Returns none on failure. */
ENS_API ens_attachment ens_attach(ens_world *world, ens_entity subject, const char *bundle, ens_entity holder);

/* One that is none or has ended is harmless. */
ENS_API ens_status ens_detach(ens_world *world, ens_attachment attachment);

typedef struct ens_attachment_info {
    const char *bundle; /* NULL if the attachment has ended */
    ens_entity subject, holder;
} ens_attachment_info;

ENS_API ens_attachment_info ens_read_attachment(const ens_world *world, ens_attachment attachment);

/* Finds a subject's attachments, as attached. Stores up to `capacity`, and returns how many there are. */
ENS_API uint32_t ens_attachments_of(const ens_world *world, ens_entity subject, ens_attachment *out, uint32_t capacity);

ENS_END_

#include "ensue/private/call.h"

#endif
