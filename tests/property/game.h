/* The game that the property test plays, as plain tables: its types, prefabs and rules, and what varies by seed. */
#ifndef ENSUE_TESTS_PROPERTY_GAME_H
#define ENSUE_TESTS_PROPERTY_GAME_H

#include "seeds.h"

#include <math.h>

#define BIT(position) (1U << (position))

/* The id of an entity, timer or attachment. */
typedef uint64_t Id;

#define WORLD (UINT64_C(1) << 32)

static int slot_of(Id id) { return (int)(uint32_t)id; }

/* More entities, timers or attachments than a script ever has. */
enum { MAX_SLOTS = 3000 };

/* Types. */

enum { GRID_CELLS = 150 };

ENS_COMPONENT(Body, (int8_t, mood), (float, speed), (int16_t, hp, 3), (double, mass)); /* has padding */
ENS_TAG(Stunned);
ENS_COMPONENT(Grid, (int32_t, level, 1), ENS_ARRAY(int16_t, cells, GRID_CELLS)); /* large */
ENS_COMPONENT(Gauge, (int32_t, level, 2), (int8_t, charge));                     /* usually scanned */
ENS_COMPONENT(Tile, (int32_t, x), (int32_t, y), (int16_t, height));              /* indexed by x and y */
ENS_COMPONENT(Label, (ens_text, text), (int32_t, width));
ENS_COMPONENT(Aim, (ens_entity, target), (int32_t, range));   /* a link that clears */
ENS_COMPONENT(Leash, (ens_entity, target), (int32_t, range)); /* a link that destroys */
ENS_SINGLETON(Score, (int64_t, points), (int32_t, round, 1));

/* What rules go by in a run that is recorded. No rule watches it, and no survey shows it. */
ENS_SINGLETON(Purse, (int32_t, fuel), (int32_t, salt));

/* Scripts write the types before CHILD directly. */
typedef enum Type { BODY, STUNNED, GRID, GAUGE, TILE, LABEL, AIM, LEASH, SCORE, CHILD, TYPES, NO_TYPE } Type;

typedef union Value {
    Body body;
    Grid grid;
    Gauge gauge;
    Tile tile;
    Label label;
    Aim aim;
    Leash leash;
    Score score;
    ens_child child;
} Value;

typedef enum FieldKind { INTEGER, REAL, TEXT, ENTITY } FieldKind;

typedef struct Field {
    const char *name;
    FieldKind kind;
    size_t offset, size; /* of the first element */
    int elements;
    int initial;
} Field;

#define FIELD(Struct, name, kind, initial) \
    { #name, kind, offsetof(Struct, name), sizeof(((Struct *)0)->name), 1, initial }

/* The positions of the fields that rules name. */
enum { BODY_MOOD, BODY_SPEED, BODY_HP, BODY_MASS };
enum { LEVEL, GRID_CELL };
enum { TILE_X, TILE_Y };

static const struct {
    const char *name;
    size_t size;
    int field_count;
    Field fields[4];
} types[TYPES] = {
    [BODY] = {"Body",
              sizeof(Body),
              4,
              {FIELD(Body, mood, INTEGER, 0), FIELD(Body, speed, REAL, 0), FIELD(Body, hp, INTEGER, 3),
               FIELD(Body, mass, REAL, 0)}},
    [STUNNED] = {.name = "Stunned"},
    [GRID] = {"Grid",
              sizeof(Grid),
              2,
              {FIELD(Grid, level, INTEGER, 1), {"cells", INTEGER, offsetof(Grid, cells), 2, GRID_CELLS, 0}}},
    [GAUGE] = {"Gauge", sizeof(Gauge), 2, {FIELD(Gauge, level, INTEGER, 2), FIELD(Gauge, charge, INTEGER, 0)}},
    [TILE] = {"Tile",
              sizeof(Tile),
              3,
              {FIELD(Tile, x, INTEGER, 0), FIELD(Tile, y, INTEGER, 0), FIELD(Tile, height, INTEGER, 0)}},
    [LABEL] = {"Label", sizeof(Label), 2, {FIELD(Label, text, TEXT, 0), FIELD(Label, width, INTEGER, 0)}},
    [AIM] = {"Aim", sizeof(Aim), 2, {FIELD(Aim, target, ENTITY, 0), FIELD(Aim, range, INTEGER, 0)}},
    [LEASH] = {"Leash", sizeof(Leash), 2, {FIELD(Leash, target, ENTITY, 0), FIELD(Leash, range, INTEGER, 0)}},
    [SCORE] = {"Score", sizeof(Score), 2, {FIELD(Score, points, INTEGER, 0), FIELD(Score, round, INTEGER, 1)}},
    [CHILD] = {"ens_child", sizeof(ens_child), 1, {FIELD(ens_child, parent, ENTITY, 0)}},
};

/* What a text can say. */
static const char *const words[] = {"", "ash", "elm", "oak", "a name that is a good deal longer than the others"};

static size_t offset_of(const Field *field, int element) { return field->offset + (size_t)element * field->size; }

/* An element as a number: an integer's value, a handle's id, or a real's bits with every NaN the same. */
static int64_t read_element(const void *value, const Field *field, int element) {
    const void *at = (const char *)value + offset_of(field, element);
    if (field->kind == REAL) {
        double real = field->size == sizeof(float) ? *(const float *)at : *(const double *)at;
        int64_t bits;
        memcpy(&bits, &real, sizeof bits);
        return isnan(real) ? -1 : bits;
    }
    switch (field->size) {
    case 1: return *(const int8_t *)at;
    case 2: return *(const int16_t *)at;
    case 4: return *(const int32_t *)at;
    default: return *(const int64_t *)at;
    }
}

/* For any kind but a real. */
static void write_element(void *value, const Field *field, int element, int64_t number) {
    void *at = (char *)value + offset_of(field, element);
    switch (field->size) {
    case 1: *(int8_t *)at = (int8_t)number; break;
    case 2: *(int16_t *)at = (int16_t)number; break;
    case 4: *(int32_t *)at = (int32_t)number; break;
    default: *(int64_t *)at = number;
    }
}

static void copy_elements(void *to, const void *from, const Field *field, int first, int count) {
    size_t offset = offset_of(field, first);
    memcpy((char *)to + offset, (const char *)from + offset, (size_t)count * field->size);
}

static void set_defaults(void *value, Type type) {
    memset(value, 0, types[type].size);
    for (int i = 0; i < types[type].field_count; i++) {
        const Field *field = &types[type].fields[i];
        if (field->initial) write_element(value, field, 0, field->initial);
    }
}

/* Sets of types, as bits. */
typedef struct Aspect {
    unsigned with, any, without;
} Aspect;

static unsigned terms_of(Aspect aspect) { return aspect.with | aspect.any | aspect.without; }

/* Events. All have the same fields, and each one's number is that of its phase. */

ENS_EVENT(Act, (ens_entity, target), (int32_t, amount));
ENS_EVENT(Strike, (ens_entity, target), (int32_t, amount));
ENS_EVENT(Tidy, (ens_entity, target), (int32_t, amount));

enum { ACT, STRIKE, TIDY, PHASES };

typedef struct Event {
    int type;
    Id target;
    int32_t amount;
} Event;

/* Prefabs. Their components have the defaults, but for Body.hp. */

enum { NO_PREFAB, COIN, BAG, HERO, PREFABS };

static const struct {
    const char *name;
    unsigned types;
    int16_t hp;
    int children[3]; /* up to NO_PREFAB */
} prefabs[PREFABS] = {
    [COIN] = {"coin", BIT(TILE), 0, {NO_PREFAB}},
    [BAG] = {"bag", BIT(BODY) | BIT(STUNNED), 1, {COIN, COIN}},
    [HERO] = {"hero", BIT(BODY) | BIT(GAUGE) | BIT(GRID), 2, {BAG, COIN}},
};

/* Rules. */

enum { NO_BUNDLE, CHARM, CURSE, BUNDLES };
enum { TOP_PRIORITY = 1 };

/* Numbers that checks object to. */
enum { HIGHEST = 20, TOO_HIGH = 99, FORBIDDEN = 13, FATAL = 14 };

/* What a rule does besides noting its call. */
typedef enum Habit { LOOKS, ACTS, REFUSES, CLAMPS, REJECTS } Habit;

typedef struct Rule {
    const char *name;
    ens_step step;
    int type; /* an event, a Type or NO_TYPE */
    Habit habit;
    int priority; /* from 0 to TOP_PRIORITY */
    Aspect aspect;
    bool for_target; /* its role is the event's target */
    int bundle;
    unsigned fields; /* as bits; 0 is all */
    unsigned on;
    ens_crossing crossing;
    int threshold;
    int phase;
    int period;
} Rule;

enum {
    ARRIVALS = ENS_ADDED | ENS_REMOVED,
    PROPOSALS = ENS_CHANGED | ENS_ADDED,
    ANYTHING = ENS_CHANGED | ENS_ADDED | ENS_REMOVED,
    PASSAGES = ENS_ENTERED | ENS_LEFT
};

#define ON_EVENT(name_, step_, ...) \
    { .name = name_, .step = step_, .type = __VA_ARGS__ }
#define CHECK(name_, type_, ...) \
    { .name = name_, .step = ENS_STEP_CHECK, .type = type_, .on = PROPOSALS, __VA_ARGS__ }
#define WATCH(name_, type_, ...) \
    { .name = name_, .step = ENS_STEP_WATCH, .type = type_, .on = __VA_ARGS__ }
#define EVERY(name_, period_, ...) \
    { .name = name_, .step = ENS_STEP_EVERY, .type = NO_TYPE, .period = period_, __VA_ARGS__ }

static const Rule rules[] = {
    ON_EVENT("allow act", ENS_STEP_GUARD, ACT, .habit = REFUSES),
    ON_EVENT("charm acts", ENS_STEP_REDUCE, ACT, .habit = ACTS, .for_target = true, .bundle = CHARM),
    ON_EVENT("act", ENS_STEP_REDUCE, ACT, .habit = ACTS),
    ON_EVENT("act on a body", ENS_STEP_REDUCE, ACT, .habit = ACTS, .for_target = true, .aspect = {.with = BIT(BODY)}),
    ON_EVENT("curse acts first", ENS_STEP_REDUCE, ACT, .priority = 1, .for_target = true, .bundle = CURSE),
    ON_EVENT("after act", ENS_STEP_AFTER, ACT, .habit = ACTS, .for_target = true),
    ON_EVENT("strike", ENS_STEP_REDUCE, STRIKE, .habit = ACTS),
    ON_EVENT("curse hears strikes", ENS_STEP_AFTER, STRIKE, .habit = ACTS, .bundle = CURSE),
    ON_EVENT("tidy", ENS_STEP_REDUCE, TIDY, .habit = ACTS),
    ON_EVENT("tidy leashes", ENS_STEP_REDUCE, TIDY, .habit = ACTS, .aspect = {.with = BIT(LEASH)}),

    CHECK("reject hp", BODY, .habit = REJECTS, .fields = BIT(BODY_HP)),
    CHECK("clamp hp", BODY, .habit = CLAMPS, .fields = BIT(BODY_HP), .priority = 1),
    CHECK("clamp x", TILE, .habit = CLAMPS, .fields = BIT(TILE_X)),
    CHECK("reject y", TILE, .habit = REJECTS, .fields = BIT(TILE_Y), .aspect = {.with = BIT(BODY)}),
    CHECK("clamp gauge", GAUGE, .habit = CLAMPS, .fields = BIT(LEVEL)),
    CHECK("reject gauge", GAUGE, .habit = REJECTS, .fields = BIT(LEVEL)),
    CHECK("clamp grid", GRID, .habit = CLAMPS, .fields = BIT(LEVEL)),
    CHECK("reject grid", GRID, .habit = REJECTS, .fields = BIT(LEVEL)),
    CHECK("curse rejects mood", BODY, .habit = REJECTS, .fields = BIT(BODY_MOOD), .bundle = CURSE),

    WATCH("hp", BODY, ENS_CHANGED, .fields = BIT(BODY_HP), .habit = ACTS),
    WATCH("reals", BODY, ENS_CHANGED, .fields = BIT(BODY_SPEED) | BIT(BODY_MASS)),
    WATCH("body", BODY, ANYTHING),
    WATCH("hp falls", BODY, ENS_CHANGED, .fields = BIT(BODY_HP), .crossing = ENS_FALLING, .threshold = 0, .priority = 1,
          .habit = ACTS),
    WATCH("gauge rises", GAUGE, ENS_CHANGED, .fields = BIT(LEVEL), .crossing = ENS_RISING, .threshold = 2),
    WATCH("stunned", STUNNED, ARRIVALS, .habit = ACTS),
    WATCH("grid", GRID, ANYTHING),
    WATCH("gauge", GAUGE, ANYTHING, .habit = ACTS),
    WATCH("tile of the unstunned", TILE, ANYTHING, .aspect = {.with = BIT(BODY), .without = BIT(STUNNED)}),
    WATCH("label", LABEL, ANYTHING),
    WATCH("aim", AIM, ANYTHING, .habit = ACTS),
    WATCH("leash", LEASH, ARRIVALS),
    WATCH("score", SCORE, ENS_CHANGED),
    WATCH("parent", CHILD, ANYTHING, .fields = BIT(0)),
    WATCH("able", NO_TYPE, PASSAGES, .aspect = {BIT(BODY), BIT(TILE) | BIT(GAUGE), BIT(STUNNED)}, .habit = ACTS),
    WATCH("no grid", NO_TYPE, PASSAGES, .aspect = {.without = BIT(GRID)}),
    WATCH("charm follows body", BODY, ANYTHING, .bundle = CHARM, .habit = ACTS),
    WATCH("charm follows placing", NO_TYPE, PASSAGES, .bundle = CHARM, .aspect = {.with = BIT(TILE)}),
    WATCH("curse follows gauge", GAUGE, ANYTHING, .bundle = CURSE, .priority = 1),
    WATCH("body at strike", BODY, ANYTHING, .phase = STRIKE, .habit = ACTS),
    WATCH("grid at strike", GRID, ANYTHING, .phase = STRIKE),
    WATCH("gauge at tidy", GAUGE, ANYTHING, .phase = TIDY),
    WATCH("label at tidy", LABEL, ANYTHING, .phase = TIDY),
    WATCH("placed at tidy", NO_TYPE, PASSAGES, .phase = TIDY, .aspect = {.with = BIT(TILE)}, .habit = ACTS),
    WATCH("curse follows body at tidy", BODY, ANYTHING, .phase = TIDY, .bundle = CURSE),

    EVERY("stunned bodies", 2, .aspect = {.with = BIT(BODY) | BIT(STUNNED)}, .habit = ACTS),
    EVERY("loose aims", 3, .aspect = {.with = BIT(AIM), .without = BIT(CHILD)}),
    EVERY("the world", 5, .habit = ACTS),
};

enum { RULES = COUNT_OF(rules) };

static bool is_event_rule(const Rule *rule) { return rule->step <= ENS_STEP_AFTER; }

/* Whether it needs to be told of changes. */
static bool reads_changes(const Rule *rule) {
    return rule->step == ENS_STEP_EVERY ? terms_of(rule->aspect) != 0 : !is_event_rule(rule);
}

/* Dice. Every roll has the same sides, so that a stream's rolls can be listed in advance. */

enum { STREAMS = 2, SIDES = 1000, MAX_ROLLS = 500 };

typedef struct Rolls {
    int32_t of[STREAMS][MAX_ROLLS];
} Rolls;

/* What a seed decides before play starts. */
typedef struct Setup {
    uint64_t seed;
    int steps;
    int crowd;        /* about how many entities there are */
    unsigned types;   /* those that are defined */
    unsigned scanned; /* likewise as bits */
    bool has_rule[RULES];
    bool has_links;
    bool audit;
    bool keeps_history, hashes; /* each makes the world journal everything */
    bool is_recorded;           /* so its rules must go by the state alone */
    ens_kernel kernel;
} Setup;

#endif
