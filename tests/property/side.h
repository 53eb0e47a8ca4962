/* A side is something that a script can play on: the real world, or the model of it. Each function stands for the
 * library call of about the same name. */
#ifndef ENSUE_TESTS_PROPERTY_SIDE_H
#define ENSUE_TESTS_PROPERTY_SIDE_H

#include "game.h"

enum { NO_FIELDS = -1, ALL_FIELDS = -2 };

/* Some of one component. */
typedef struct Part {
    Type type;
    int field;   /* a position, NO_FIELDS or ALL_FIELDS */
    int element; /* for SET; a field that is given otherwise is given whole */
    Value value;
} Part;

typedef enum WriteKind { SPAWN, DESTROY, ADD, REMOVE, SET, SET_PARENT } WriteKind;

/* In a changeset, the ids 1, 2 and so on stand for the entities that it spawns. */
typedef struct Write {
    WriteKind kind;
    Id entity;
    Id parent, before;
    int prefab;
    int part_count; /* of a spawn; ADD, REMOVE and SET use the first part */
    Part parts[3];
} Write;

enum { MAX_CHANGES = 6 };

static void replace_stand_in(Id *id, const Id *spawned) {
    if (*id >= 1 && *id <= MAX_CHANGES) *id = spawned[*id - 1];
}

static void replace_stand_ins(Write *write, const Id *spawned) {
    replace_stand_in(&write->entity, spawned);
    replace_stand_in(&write->parent, spawned);
    if (write->parts[0].type == AIM) replace_stand_in(&write->parts[0].value.aim.target.id, spawned);
    if (write->parts[0].type == LEASH) replace_stand_in(&write->parts[0].value.leash.target.id, spawned);
}

typedef struct Ids {
    int count;
    Id items[MAX_SLOTS];
} Ids;

static void push_id(Ids *ids, Id id) {
    if (ids->count == MAX_SLOTS) fail_msg("the script has outgrown MAX_SLOTS");
    ids->items[ids->count++] = id;
}

typedef enum Stepping { BY_ENTITY, BY_RUN, BY_PAGE } Stepping;

typedef struct Loop {
    Aspect aspect;
    Stepping stepping;
    bool started;
    Ids at; /* the entities of the current step */

    ens_query query; /* the real world's */
    int position;    /* the model's */
    Ids matched;     /* likewise */
} Loop;

typedef struct TimerInfo {
    bool running;
    Id owner;
    int64_t due, period;
    const Rule *every; /* or else it sends the event */
    Event event;
} TimerInfo;

typedef struct AttachmentInfo {
    int bundle; /* NO_BUNDLE once it has ended */
    Id subject, holder;
} AttachmentInfo;

/* What a rule is told. */
typedef struct Call {
    const Rule *rule;
    Id entity, holder, attachment, timer;
    Event event;
    unsigned notice;
    const void *before, *after; /* NULL for a tag or an aspect */
    void *context;              /* the side's own */
} Call;

enum { MOMENTS = 3 };

/* The ways to reach a moment. Those from BY_LOAD on empty the history, and the last two replace the world. */
typedef enum Way {
    BY_REWIND,
    BY_STEPS,
    BY_ONE_UNDO,
    BY_ONE_REDO,
    BY_LOAD,
    BY_REUSED_CLONE,
    BY_LOAD_ELSEWHERE,
    BY_NEW_CLONE,
    WAYS
} Way;

typedef struct Side Side;

struct Side {
    /* The body of every rule. It returns false to refuse. */
    bool (*react)(void *script, const Call *call);
    void *script;

    bool (*alive)(Side *, Id entity);
    const void *(*find)(Side *, Id entity, Type);
    const void *(*find_last)(Side *, Id entity, Type);
    void (*everyone)(Side *, Ids *out);
    void (*children)(Side *, Id parent, Ids *out);
    void (*lookup)(Side *, const Part *key, Ids *out); /* a Tile's x and y, or a link's target */
    ens_text (*make_text)(Side *, int word);
    int (*word_of)(Side *, ens_text);

    Id (*spawn)(Side *, const Write *);
    ens_status (*write)(Side *, const Write *); /* any but a spawn */
    ens_status (*apply)(Side *, const Write *writes, int count);
    void *(*edit)(Side *, Id entity, Type);
    void *(*proposed)(Side *, const Call *);

    bool (*step)(Side *, Loop *);
    void (*borrow)(Side *, Loop *, Type, void **rows); /* a pointer for each entity of the step */
    void (*end_loop)(Side *, Loop *);

    Id (*schedule)(Side *, Event, Id owner, int64_t after, int64_t period);
    ens_status (*move_timer)(Side *, Id timer, int64_t after);
    void (*cancel_timer)(Side *, Id timer);
    TimerInfo (*read_timer)(Side *, Id timer);
    void (*timers_of)(Side *, Id owner, Ids *out);

    Id (*attach)(Side *, Id subject, int bundle, Id holder);
    void (*detach)(Side *, Id attachment);
    AttachmentInfo (*read_attachment)(Side *, Id attachment);
    void (*attachments_of)(Side *, Id subject, Ids *out);

    int32_t (*roll)(Side *, int stream);
    int64_t (*now)(Side *);

    ens_status (*emit)(Side *, Event, bool next);
    ens_status (*resolve)(Side *, Event);
    ens_progress (*advance)(Side *, int64_t ticks);
    ens_status (*flush)(Side *);
    ens_status (*begin)(Side *);
    ens_status (*commit)(Side *);
    void (*abort)(Side *);
    void (*fail_action)(Side *);

    Purse (*read_purse)(Side *);
    void (*write_purse)(Side *, Purse);

    ens_status (*begin_preview)(Side *);
    void (*end_preview)(Side *);
    void (*hash)(Side *);                    /* after a flush */
    void (*keep_moment)(Side *, int number); /* likewise */
    void (*go_to_moment)(Side *, int number, Way);
};

#endif
