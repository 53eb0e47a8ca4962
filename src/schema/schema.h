/* The rulebook: everything that is defined before play, and shared by worlds. */
#ifndef ENSUE_SCHEMA_SCHEMA_H
#define ENSUE_SCHEMA_SCHEMA_H

#include "base/kernel.h"
#include "base/names.h"
#include "ensue/query.h"
#include "ensue/rules.h"
#include "ensue/stages.h"
#include "schema/fields.h"

#include <stdatomic.h>

/* A usable aspect has a `with` or an `any`: one that was given neither has ENTITY_COLUMN. */
typedef ens_aspect_ Aspect;
typedef ens_order_ Order;

/* Bit i of `has` says whether an entity has the aspect's i-th column. */
HOT_INLINE bool terms_match(const Aspect *aspect, uint32_t has) {
    uint32_t with = (1U << aspect->with_end) - 1, up_to_any = (1U << aspect->any_end) - 1;
    return ((has & (with | ~up_to_any)) == with) & ((has & (up_to_any ^ with)) != 0 || with == up_to_any);
}

typedef struct Part {
    const Type *type;
    const char *value;
} Part;

typedef struct Prefab {
    const char *name;
    Part *parts;
    const struct Prefab **children;
    uint32_t part_count, child_count;
    uint32_t id, depth;
    uint32_t entity_count; /* itself and its descendants */
} Prefab;

typedef struct IndexDesc {
    const Type *type;
    uint64_t fields;
    ens_link_policy link; /* 0 for a plain index */
} IndexDesc;

typedef struct Dice {
    uint64_t salt;
    uint16_t column; /* a singleton that counts its rolls */
} Dice;

typedef struct Rule Rule;

typedef struct RuleList {
    const Rule **items;
    uint32_t count;
} RuleList;

typedef struct Bundle {
    const char *name;
    RuleList rules; /* once the rulebook is frozen */
    uint32_t label, size;
    uint16_t column;     /* a tag on its attachments, kept only if it has bystanders */
    bool has_bystanders; /* rules on events with no role */
} Bundle;

/* Checks, timers' aspects and each phase's watchers read the journal in turn. A reader is one of those. */
enum { CHECK_READER, EVERY_READER, WATCH_READER /* plus the phase */ };

struct Rule {
    ens_rule_fn *run;
    ens_test_fn *when;
    void *user;
    const char *name;
    const Type *type;
    FieldSet fields;
    const ens_field_desc *crossed;
    double threshold; /* as that field would hold it */
    const Bundle *bundle;
    uint32_t role;    /* the field's offset, or NOWHERE */
    uint32_t trigger; /* as its stage's */
    uint16_t number;
    uint16_t rank; /* its place in the order. Attached rules of one priority share a rank. */
    uint8_t step, on, phase, reader;
    uint8_t place; /* in its bundle */
    uint8_t words; /* not 0 if a watcher needs only its type's words compared under `fields` */
    bool has_aspect;
    bool plain;     /* it has no test and is not pure, so running it is one call */
    uint64_t truth; /* terms_match for every set of terms, or 0 if they are too many */
    Aspect aspect;
    Order order;
    ens_rule_desc desc;
};

/* The offsets of entity fields in a payload. */
typedef struct Roles {
    uint32_t *offsets;
    uint32_t count;
} Roles;

/* The rules of one step on one event, or of one reader on one component. */
typedef struct Stage {
    RuleList unattached; /* by rank */
    RuleList bystanders; /* attached rules with no role */
    Roles roles;         /* of the attached rules */
    uint32_t trigger;    /* an event's number and the step */
    bool has_attached;
    bool shows_values; /* it has watchers on a component that is no tag */
} Stage;

/* One unattached rule, or a whole stage that has attached ones. */
typedef struct Turn {
    const Rule *rule;
    const Stage *stage;
    const char *lock; /* what it is called, if it may not write */
} Turn;

typedef struct Plan {
    Turn *turns; /* an event's, in order; those before `writing_turn` are its guards and hooks */
    uint32_t writing_turn, turn_count;
    Roles roles;   /* an event's, of all its rules */
    Stage *stages; /* an event's by step, from ENS_STEP_GUARD; a component's by reader. NULL if no rule concerns it. */
    const Stage *only_watchers; /* a component's with no phase, if none is attached, and nothing checks or vets it */
    bool is_read;               /* the rules need the component's net changes */
} Plan;

/* A rename, a drop or a migration. */
typedef struct Upgrade {
    uint32_t version;
    const char *from, *to;
    ens_migration_fn *migrate;
    void *user;
} Upgrade;

struct ens_rulebook {
    Reporter reporter;
    Memory memory;
    Arena arena;
    Pool constants;
    Kernel best_kernel;
    bool require_watched;

    Array(Type *) types;
    Array(const Type *) user_types;
    Array(const Type *) types_by_key; /* open-addressed, and at most a quarter full */
    Array(const Prefab *) prefabs;
    Array(IndexDesc) indexes;
    Array(const char *) phases; /* phase p is at p - 1 */
    Array(Rule *) rules;
    Array(Bundle *) bundles;
    Names type_names, aspect_names, prefab_names, dice_names, rule_names, bundle_names;
    Dice default_dice;
    Numbers dice_columns;
    Array(Upgrade) upgrades;
    ens_sight_desc sight;

    /* Filled in by freezing. */
    RuleList systems;        /* those that ticks run, by phase and then rank */
    RuleList endings;        /* by rank */
    RuleList world_everies;  /* those with no aspect */
    uint64_t watcher_phases; /* a bit for each phase that has any */
    uint64_t ending_phases;
    bool has_checks, has_everies, has_ordered_notices;
    Labels labels[ENUM_LABELS];

    atomic_bool frozen;
    atomic_flag freezing;
    atomic_uint holders; /* its creator and its worlds */
};

/* State refers to rules and bundles by labels, which count from 1. */
static inline uint16_t rule_label(const Rule *rule) { return rule ? (uint16_t)(rule->number + 1) : 0; }
static inline const Rule *rule_at(const ens_rulebook *book, uint32_t label) {
    return label ? book->rules.items[label - 1] : NULL;
}
static inline const char *rule_name(const ens_rulebook *book, uint32_t label) {
    return label ? book->rules.items[label - 1]->name : NULL;
}
static inline Bundle *bundle_at(const ens_rulebook *book, uint32_t label) { return book->bundles.items[label - 1]; }

/* The label of the rule with this name, or 0. */
static inline uint16_t label_of_name(const ens_rulebook *book, const char *name) {
    return rule_label(names_find(&book->rule_names, name));
}

static inline uint32_t version_of(const ens_rulebook *book) {
    return book->upgrades.count ? book->upgrades.items[book->upgrades.count - 1].version : 0;
}

/* The type with this key, or NULL. */
static inline const Type *type_by_key(const ens_rulebook *book, uint64_t key) {
    for (uint32_t at = (uint32_t)(key >> 32);; at++) {
        const Type *type = book->types_by_key.items[at & (book->types_by_key.count - 1)];
        if (!type || type->handle.key == key) return type;
    }
}

/* Each of these returns the type if it is of the kind. Otherwise it reports why not, and returns NULL. */
const Type *ens_need_type(const ens_rulebook *book, Reporter *reporter, ens_type handle);
const Type *ens_need_event(const ens_rulebook *book, Reporter *reporter, ens_type handle);
const Type *ens_need_component(const ens_rulebook *book, Reporter *reporter, ens_type handle); /* or singleton */

/* The status that one of those reported. */
ens_status ens_type_problem(const ens_rulebook *book, ens_type handle);

/* Every definition starts with one of these. The second also checks a new name for one `what`. */
ens_status ens_may_define(ens_rulebook *book, const char *what);
ens_status ens_may_define_name(ens_rulebook *book, const char *what, const char *name, const Names *taken);
ens_status ens_check_name(Reporter *reporter, const char *what, const char *name);

/* A copy that lives with the rulebook, or NULL. */
void *ens_keep(ens_rulebook *book, const void *bytes, size_t size);
static inline const char *keep_name(ens_rulebook *book, const char *name) { return ens_keep(book, name, strlen(name)); }

/* Adds a sealed type that callers cannot name, from a description that is known to be good. NULL on failure. */
Type *ens_add_hidden_type(ens_rulebook *book, SpaceId space, const ens_type_desc *desc);
bool ens_add_builtins(ens_rulebook *book);

/* Refuses `name` if the rulebook has no room for another type. */
ens_status ens_check_type_count(ens_rulebook *book, const char *name);
bool ens_make_field_set(ens_rulebook *book, const Type *type, uint64_t fields, FieldSet *set);

/* The number of a named phase, or 0. */
uint8_t ens_find_phase(const ens_rulebook *book, const char *name);

/* Merges a named aspect with the three lists. The result has no columns if nothing was given. */
ens_status ens_compile_aspect(const ens_rulebook *book, Reporter *reporter, const char *name, const ens_types *with,
                              const ens_types *any, const ens_types *without, Aspect *aspect);
void ens_make_aspect_usable(Aspect *aspect);
ens_status ens_compile_order(const ens_rulebook *book, Reporter *reporter, const char *name, bool descending,
                             Order *order);

/* What a value's fields are checked against: texts and lists must be alive in `pool`. */
typedef struct Vetter {
    const ens_rulebook *book;
    const Pool *pool;
    Reporter *reporter;
} Vetter;

/* These refuse a bool, enum, prefab, text or list that is not a valid one. */
ens_status ens_vet_elements(const Vetter *vetter, const Type *type, const ens_field_desc *field, const void *elements,
                            size_t size);
ens_status ens_vet_fields(const Vetter *vetter, const Type *type, uint64_t fields, const void *value);

/* What a caller wants to set. */
typedef struct Bytes {
    size_t offset, size;
    const void *data;
    const char *spelling; /* of the field, as "tiles[i]", if it came from a macro */
} Bytes;

/* Finds the field in which the bytes are whole elements, and vets them. */
ens_status ens_vet_set(const Vetter *vetter, const Type *type, Bytes bytes, const ens_field_desc **field);

/* Finds which fields a value gives, and vets them. */
ens_status ens_read_value(const Vetter *vetter, const Type *type, const ens_value *value, uint64_t *fields);

/* Writes a value's given fields, and takes the rest from `base`. Either may be `to` itself. */
HOT_INLINE void merge_value(const Type *type, void *to, const void *base, const void *given, uint64_t fields) {
    if (given && fields == type->all.fields) {
        if (given != to) copy_bytes(to, given, type->desc.size);
    } else if (given == to) {
        ens_copy_fields(type, type->all.fields & ~fields, to, base);
    } else {
        if (base != to) copy_bytes(to, base, type->desc.size);
        if (fields) ens_copy_fields(type, fields, to, given);
    }
}

/* Freezes the rulebook if need be, and takes a hold on it. On failure it reports to `reporter`. */
ens_status ens_hold_rulebook(ens_rulebook *book, Reporter *reporter);

/* Works out the ranks, stages and lists. */
bool ens_plan_rules(ens_rulebook *book);

/* Works out the labels, and the forms of types and fields. */
bool ens_make_forms(ens_rulebook *book);

/* The number that has this name, or NOWHERE. The search starts at `guess`. */
uint32_t ens_find_label(const Labels *labels, const char *name, uint32_t guess);

/* What upgrades put before a name from this table, such as "prefab ". */
const char *ens_label_prefix(unsigned table);

/* Room for any name that an upgrade can have. */
enum { UPGRADE_NAME = 2 * ENS_MAX_NAME + 16 };

/* Puts a name from a save of this version through the later renames. False if it has been dropped. */
bool ens_upgrade_name(const ens_rulebook *book, uint32_t version, char name[UPGRADE_NAME]);

#endif
