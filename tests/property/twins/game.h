/* The types of the game that twins play, and what its rules and its host share. */
#ifndef ENSUE_TESTS_PROPERTY_TWINS_GAME_H
#define ENSUE_TESTS_PROPERTY_TWINS_GAME_H

#include "../seeds.h"

ENS_ENUM(Team, RED, BLUE, GREEN);

ENS_COMPONENT(Unit, (Team, team), (int8_t, mood), (int32_t, hp, 4), (float, speed), (bool, brave)); /* has padding */
ENS_TAG(Cursed);
ENS_COMPONENT(Place, (int16_t, x), (int16_t, y), (int16_t, height));                         /* indexed by x and y */
ENS_COMPONENT(Name, (ens_text, text), ENS_LIST(int32_t, marks), ENS_LIST(ens_text, titles)); /* indexed by text */
ENS_COMPONENT(Chart, (int32_t, scale, 1), ENS_ARRAY(int16_t, cells, 300), ENS_ARRAY(ens_text, notes, 3)); /* large */
ENS_COMPONENT(Gauge, (int32_t, level, 2), (double, drift));                                               /* scanned */
ENS_COMPONENT(Aim, (ens_entity, target), (ens_prefab, summons)); /* a link that clears */
ENS_COMPONENT(Leash, (ens_entity, target));                      /* a link that destroys */
ENS_SINGLETON(Weather, (int32_t, wind), (int32_t, rain));        /* scanned */

/* All that the rules remember. Whatever one is shown goes into the digest, so a difference there stays in the state. */
ENS_SINGLETON(Ledger, (uint64_t, digest), (int32_t, fuel), (int32_t, deaths), (bool, must_queue));

/* Every event is laid out as an Order is. */
#define EVENT_FIELDS (ens_entity, target), (ens_text, word), (int32_t, power)
ENS_EVENT(Order, EVENT_FIELDS); /* only the host sends it */
ENS_EVENT(Hit, EVENT_FIELDS);
ENS_EVENT(Strike, EVENT_FIELDS); /* in the first phase */
ENS_EVENT(Sweep, EVENT_FIELDS);  /* in the second */
ENS_EVENT(Echo, EVENT_FIELDS);   /* goes ahead of the queue */
ENS_EVENT(Pick, EVENT_FIELDS);   /* an option */
ENS_EVENT(Over, EVENT_FIELDS);

/* Packed and Slab are described at run time, with misaligned fields. Slab is large too. */
static const char *const components[] = {"Unit",  "Cursed", "Place", "Name",   "Chart",
                                         "Gauge", "Aim",    "Leash", "Packed", "Slab"};
static const char *const bundles[] = {"ward", "thorns"};
static const char *const prefabs[] = {"coin", "hero"};

/* How rules put a question. In the last two ways they never fail or halt, since a pause would make that show. */
typedef enum Manner { ASKS_FREELY, ASKS_ONE_OPTION, EMITS_THE_OPTION } Manner;

#define HAPPENINGS(X)        \
    X(WROTE_KEPT_POINTER)    \
    X(COMMITTED_TRANSACTION) \
    X(ASKED_SEVERAL)         \
    X(OUTRAN_HISTORY)        \
    X(REPLAYED)              \
    X(EXPLAINED_VALUE)       \
    X(EXPLAINED_ABSENCE)

#define AS_ENUMERATOR(name) name,
#define AS_NAME(name)       #name,

typedef enum Happening { HAPPENINGS(AS_ENUMERATOR) HAPPENING_COUNT } Happening;

enum { MAX_RULES = 64, MAX_KINDS = 24 };

typedef struct Counter {
    const char *rule;
    long runs;
} Counter;

/* How often each kind of thing has happened. */
typedef struct Tally {
    Counter rules[MAX_RULES];
    long happenings[HAPPENING_COUNT], writes[MAX_KINDS];
    long detours[MAX_KINDS][2]; /* by whether a choice was open */
    long statuses[ENS_ERROR_MEMORY + 1], beats[ENS_BEAT_CANCEL + 1], askers[ENS_STEP_SYSTEM + 1];
} Tally;

#define HAPPENED(world, happening) (seat_of(world)->tally->happenings[happening]++)

/* A world's user pointer. Only the first three affect play, and they never change. */
typedef struct Seat {
    Manner manner;
    int crowd;      /* about how many entities there are */
    int last_death; /* the game ends after this many */
    uint64_t beats; /* a digest of those that have committed */
    Tally *tally;
    bool verbose;
    ens_error surprise; /* the first error of a kind that nobody provokes */
} Seat;

static Seat *seat_of(const ens_world *world) { return ens_world_user(world); }
static bool plays_freely(const ens_world *world) { return seat_of(world)->manner == ASKS_FREELY; }

#define tell(world, ...) (seat_of(world)->verbose ? print_error(__VA_ARGS__) : (void)0)

static ens_type type_named(const ens_world *world, const char *name) {
    return ens_type_named(ens_world_rulebook(world), name);
}

static const ens_type_desc *describe(const ens_world *world, ens_type type) {
    return ens_describe(ens_world_rulebook(world), type);
}

static size_t size_of_kind(ens_field_kind kind) {
    switch (kind) {
    case ENS_FIELD_BOOL:
    case ENS_FIELD_INT8: return 1;
    case ENS_FIELD_INT16: return 2;
    case ENS_FIELD_INT32:
    case ENS_FIELD_FLOAT:
    case ENS_FIELD_ENUM:
    case ENS_FIELD_PREFAB: return 4;
    default: return 8;
    }
}

static uint32_t elements_of(const ens_field_desc *field) { return field->count ? field->count : 1; }

#endif
