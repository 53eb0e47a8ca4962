/* Turns the game's tables into a real rulebook. */
#ifndef ENSUE_TESTS_PROPERTY_REAL_RULEBOOK_H
#define ENSUE_TESTS_PROPERTY_REAL_RULEBOOK_H

#include "game.h"

static const char *const phase_names[PHASES] = {NULL, "strike", "tidy"};
static const char *const bundle_names[BUNDLES] = {NULL, "charm", "curse"};
static const char *const dice_names[STREAMS] = {NULL, "loot"};

static ens_type type_handle(Type type) {
    switch (type) {
    case BODY: return ENS_TYPE(Body);
    case STUNNED: return ENS_TYPE(Stunned);
    case GRID: return ENS_TYPE(Grid);
    case GAUGE: return ENS_TYPE(Gauge);
    case TILE: return ENS_TYPE(Tile);
    case LABEL: return ENS_TYPE(Label);
    case AIM: return ENS_TYPE(Aim);
    case LEASH: return ENS_TYPE(Leash);
    case SCORE: return ENS_TYPE(Score);
    case CHILD: return ENS_TYPE(ens_child);
    default: return (ens_type){0};
    }
}

static ens_type event_handle(int event) {
    return event == ACT ? ENS_TYPE(Act) : event == STRIKE ? ENS_TYPE(Strike) : ENS_TYPE(Tidy);
}

static ens_types type_handles(unsigned set) {
    ens_types handles = {0};
    int count = 0;
    for (Type type = 0; type < TYPES; type++) {
        if (set & BIT(type)) handles.items[count++] = type_handle(type);
    }
    return handles;
}

/* A list of names, as "x, y". */
typedef struct Names {
    char text[64];
} Names;

static void add_name(Names *names, const char *name) {
    size_t used = strlen(names->text);
    (void)snprintf(names->text + used, sizeof names->text - used, "%s%s", used ? ", " : "", name);
}

static const char *names_or_null(const Names *names) { return names->text[0] ? names->text : NULL; }

static void define_prefab(ens_rulebook *book, int prefab) {
    Names children = {""};
    for (const int *child = prefabs[prefab].children; *child; child++) add_name(&children, prefabs[*child].name);
    Body body = {.hp = prefabs[prefab].hp};
    ens_value values[TYPES];
    uint32_t count = 0;
    for (Type type = 0; type < TYPES; type++) {
        if (prefabs[prefab].types & BIT(type))
            values[count++] =
                type == BODY ? (ens_value){type_handle(type), &body, "hp"} : (ens_value){.type = type_handle(type)};
    }
    ens_prefab_desc desc = {.name = prefabs[prefab].name, .children = names_or_null(&children)};
    ens_define_prefab_raw(book, &desc, values, count);
}

/* The rule's user pointer is its row of the table. */
static void define_rule(ens_rulebook *book, const Rule *rule, ens_rule_fn *run) {
    Names fields = {""};
    for (int i = 0; rule->fields >> i; i++) {
        if (rule->fields & BIT(i)) add_name(&fields, types[rule->type].fields[i].name);
    }
    ens_rule_desc desc = {
        .step = rule->step,
        .type = is_event_rule(rule) ? event_handle(rule->type) : type_handle((Type)rule->type),
        .run = run,
        .user = (void *)rule,
        .name = rule->name,
        .priority = rule->priority,
        .role = rule->for_target ? "target" : NULL,
        .with = type_handles(rule->aspect.with),
        .any = type_handles(rule->aspect.any),
        .without = type_handles(rule->aspect.without),
        .bundle = bundle_names[rule->bundle],
        .field = names_or_null(&fields),
        .on = rule->on,
        .crossing = rule->crossing,
        .threshold = rule->threshold,
        .phase = phase_names[rule->phase],
        .period = rule->period,
    };
    ens_define_rule(book, &desc);
}

static ens_rulebook *create_rulebook(const Setup *setup, ens_rule_fn *run) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    assert_non_null(book);
    ens_define(book, Body, Stunned, Grid, Gauge, Tile, Aim, Leash, Score, Purse, Act, Strike, Tidy);
    if (setup->types & BIT(LABEL)) ens_define(book, Label);
    for (Type type = 0; type < TYPES; type++) {
        if (setup->scanned & BIT(type)) ens_scan_raw(book, type_handle(type));
    }
    ens_index(book, Tile, "x, y");
    if (setup->has_links) {
        ens_link(book, Aim, "target", ENS_LINK_CLEAR);
        ens_link(book, Leash, "target", ENS_LINK_DESTROY);
    }
    ens_define_phase(book, phase_names[STRIKE], Strike);
    ens_define_phase(book, phase_names[TIDY], Tidy);
    ens_define_dice(book, dice_names[1]);
    for (int prefab = NO_PREFAB + 1; prefab < PREFABS; prefab++) define_prefab(book, prefab);
    for (int i = 0; i < RULES; i++) {
        if (setup->has_rule[i]) define_rule(book, &rules[i], run);
    }
    assert_ok(ens_take_rulebook_error(book).status);
    return book;
}

#endif
