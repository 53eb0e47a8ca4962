/* Checks a rule's description, and resolves the names in it. */
#include "schema/schema.h"

#include <stdio.h>

#define STEP(name) (1U << ENS_STEP_##name)

enum {
    EVENT_STEPS = STEP(GUARD) | STEP(HOOK) | STEP(REDUCE) | STEP(AFTER),
    CHANGE_STEPS = STEP(CHECK) | STEP(WATCH),
    WRITING_STEPS = STEP(REDUCE) | STEP(AFTER) | STEP(WATCH) | STEP(EVERY) | STEP(SYSTEM),
    COMPONENT_NOTICES = ENS_CHANGED | ENS_ADDED | ENS_REMOVED,
    ASPECT_NOTICES = ENS_ENTERED | ENS_LEFT
};

static bool is_among(const Rule *rule, unsigned steps) { return steps >> rule->step & 1; }

static ens_status refuse(ens_rulebook *book, const char *problem) {
    return ens_report(&book->reporter, ENS_ERROR_INVALID, "%s", problem);
}

static ens_status check_settings(ens_rulebook *book, const Rule *rule) {
    const ens_rule_desc *desc = &rule->desc;
    bool attached = desc->bundle != NULL, typed = desc->type.name != NULL, batch = desc->begin || desc->end;
    const struct {
        const char *name;
        bool given;
        unsigned steps;
    } settings[] = {
        {"type", typed, EVENT_STEPS | CHANGE_STEPS | STEP(ENDING)},
        {"role", desc->role != NULL, EVENT_STEPS},
        {"order_by", desc->order_by != NULL, attached || desc->role ? 0 : ~STEP(EVERY)},
        {"bundle", attached, EVENT_STEPS | CHANGE_STEPS},
        {"field", desc->field != NULL, typed ? CHANGE_STEPS : 0},
        {"on", desc->on != 0, CHANGE_STEPS},
        {"crossing", desc->crossing || desc->threshold != 0, typed ? CHANGE_STEPS : 0},
        {"begin or end", batch, attached ? 0 : STEP(WATCH)},
        {"phase", desc->phase != NULL, desc->manual ? 0 : STEP(WATCH) | STEP(ENDING) | STEP(SYSTEM)},
        {"period", desc->period != 0, desc->manual ? 0 : STEP(EVERY) | STEP(SYSTEM)},
        {"manual", desc->manual, STEP(SYSTEM)},
        {"pure", desc->pure, WRITING_STEPS},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (!settings[i].given || is_among(rule, settings[i].steps)) continue;
        return ens_report(&book->reporter, ENS_ERROR_INVALID, "`%s` does not apply to such a rule", settings[i].name);
    }
    if (!desc->run && !batch) return refuse(book, "it has no callback");
    if (desc->period < (rule->step == ENS_STEP_EVERY) || desc->period > ENS_MAX_TICKS) {
        return refuse(book, "its period must be from 1 to ENS_MAX_TICKS");
    }
    return ENS_OK;
}

static ens_status resolve_event(ens_rulebook *book, Rule *rule) {
    rule->type = ens_need_event(book, &book->reporter, rule->desc.type);
    if (!rule->type) return ens_type_problem(book, rule->desc.type);
    rule->trigger = (uint32_t)rule->type->number << 8 | rule->step;
    if (!rule->desc.role) return ENS_OK;
    const ens_field_desc *field = ens_parse_field(&book->reporter, rule->type, rule->desc.role);
    if (!field) return ENS_ERROR_UNKNOWN_FIELD;
    rule->role = field->offset;
    if (field->kind == ENS_FIELD_ENTITY && !field->count) return ENS_OK;
    return ens_report(&book->reporter, ENS_ERROR_WRONG_TYPE, "the role %s.%s is not one entity", rule->type->desc.name,
                      field->name);
}

static ens_status resolve_crossing(ens_rulebook *book, Rule *rule) {
    const ens_rule_desc *desc = &rule->desc;
    if (!desc->crossing) return desc->threshold != 0 ? refuse(book, "a `threshold` needs a `crossing`") : ENS_OK;
    if ((desc->crossing != ENS_FALLING && desc->crossing != ENS_RISING) || rule->on != ENS_CHANGED) {
        return refuse(book, "a crossing is ENS_FALLING or ENS_RISING, and is seen only with ENS_CHANGED");
    }
    if (count_bits(rule->fields.fields) != 1) return refuse(book, "a crossing needs exactly one field");
    rule->crossed = &rule->type->desc.fields[lowest_bit(rule->fields.fields)];
    rule->threshold = rule->crossed->kind == ENS_FIELD_FLOAT ? (double)(float)desc->threshold : desc->threshold;
    if (is_number(rule->crossed)) return ENS_OK;
    return ens_report(&book->reporter, ENS_ERROR_WRONG_TYPE, "%s.%s is not a number, so it has no threshold",
                      rule->type->desc.name, rule->crossed->name);
}

static ens_status require_watched(ens_rulebook *book, const Rule *rule) {
    if (!book->require_watched || rule->step != ENS_STEP_WATCH || !(rule->on & ENS_CHANGED) || rule->type->sealed)
        return ENS_OK;
    for (uint64_t fields = rule->fields.fields; fields;) {
        const ens_field_desc *field = &rule->type->desc.fields[take_bit(&fields)];
        if (field->watched) continue;
        return ens_report(&book->reporter, ENS_ERROR_INVALID, "it watches %s.%s, which is not declared ENS_WATCHED",
                          rule->type->desc.name, field->name);
    }
    return ENS_OK;
}

static ens_status resolve_component(ens_rulebook *book, Rule *rule) {
    const ens_rule_desc *desc = &rule->desc;
    const Type *type = rule->type = ens_need_component(book, &book->reporter, desc->type);
    if (!type) return ens_type_problem(book, desc->type);
    bool is_check = rule->step == ENS_STEP_CHECK;
    if ((is_check && type->sealed) || (is_singleton(type) && rule->has_aspect)) {
        return ens_report(&book->reporter, ENS_ERROR_WRONG_TYPE, "%s is %s", type->desc.name,
                          type->sealed ? "the library's own, and cannot be checked"
                                       : "a singleton, and matches no aspect");
    }
    unsigned possible = is_singleton(type) ? ENS_CHANGED
                        : type->all.fields ? COMPONENT_NOTICES
                                           : ENS_ADDED | ENS_REMOVED;
    if (is_check) possible &= ~(unsigned)ENS_REMOVED;
    if (desc->on & ~possible) return refuse(book, "`on` names a notice that this rule can never get");
    bool changes_only = (possible & ENS_CHANGED) && (!is_check || desc->crossing);
    rule->on = (uint8_t)(desc->on ? desc->on : changes_only ? ENS_CHANGED : possible);

    /* The fields of ens_child after `parent` are private. */
    uint64_t fields = type->sealed ? 1 : type->all.fields;
    ens_status status = desc->field ? ens_parse_fields(&book->reporter, type, desc->field, &fields) : ENS_OK;
    if (status) return status;
    if (!ens_make_field_set(book, type, fields, &rule->fields)) return ENS_ERROR_MEMORY;
    bool bytes_decide = rule->on == ENS_CHANGED && !(fields & type->floats) && !desc->crossing && !rule->has_aspect;
    if (bytes_decide && !is_check && !is_large(type)) rule->words = (uint8_t)((type->desc.size + 7) / 8);
    status = resolve_crossing(book, rule);
    return status ? status : require_watched(book, rule);
}

static ens_status resolve_subject(ens_rulebook *book, Rule *rule) {
    const ens_rule_desc *desc = &rule->desc;
    if (is_among(rule, EVENT_STEPS | STEP(ENDING))) return resolve_event(book, rule);
    if (rule->step == ENS_STEP_CHECK || desc->type.name) return resolve_component(book, rule);
    if (rule->step == ENS_STEP_SYSTEM) return ENS_OK;
    if (rule->step == ENS_STEP_WATCH && !rule->has_aspect) return refuse(book, "a watcher needs a type or an aspect");
    if (desc->on & ~(unsigned)ASPECT_NOTICES) return refuse(book, "an aspect's notices are ENS_ENTERED and ENS_LEFT");
    rule->on = (uint8_t)(desc->on ? desc->on : ASPECT_NOTICES);
    return ENS_OK;
}

static ens_status resolve(ens_rulebook *book, Rule *rule) {
    const ens_rule_desc *desc = &rule->desc;
    Reporter *reporter = &book->reporter;
    if (desc->step < ENS_STEP_GUARD || desc->step > ENS_STEP_SYSTEM) return refuse(book, "it has no valid step");
    ens_status status = check_settings(book, rule);
    if (!status)
        status =
            ens_compile_aspect(book, reporter, desc->aspect, &desc->with, &desc->any, &desc->without, &rule->aspect);
    if (!status) status = ens_compile_order(book, reporter, desc->order_by, desc->descending, &rule->order);
    if (status) return status;
    rule->has_aspect = rule->aspect.end || desc->aspect;
    ens_make_aspect_usable(&rule->aspect);
    for (uint32_t has = 0; rule->aspect.end <= 6 && has < 1U << rule->aspect.end; has++)
        rule->truth |= (uint64_t)terms_match(&rule->aspect, has) << has;
    if (desc->order_by && !rule->has_aspect && !is_among(rule, CHANGE_STEPS))
        return refuse(book, "`order_by` needs an aspect");

    rule->phase = desc->phase ? ens_find_phase(book, desc->phase) : 0;
    if (desc->phase && !rule->phase)
        return ens_report(reporter, ENS_ERROR_UNKNOWN_NAME, "there is no phase named \"%s\"", desc->phase);
    rule->reader = (uint8_t)(rule->step == ENS_STEP_CHECK   ? CHECK_READER
                             : rule->step == ENS_STEP_EVERY ? EVERY_READER
                                                            : WATCH_READER + rule->phase);
    return resolve_subject(book, rule);
}

/* Makes the description one that outlives the caller's. */
static bool keep_description(ens_rulebook *book, Rule *rule) {
    ens_rule_desc *desc = &rule->desc;
    desc->name = rule->name;
    desc->default_name = NULL;
    desc->on = rule->step == ENS_STEP_EVERY ? 0 : rule->on;
    desc->type = rule->type ? rule->type->handle : (ens_type){0};
    const char **names[] = {&desc->name,   &desc->role,  &desc->aspect, &desc->order_by,
                            &desc->bundle, &desc->field, &desc->phase};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (*names[i] && !(*names[i] = keep_name(book, *names[i]))) return false;
    }
    ens_types *lists[] = {&desc->with, &desc->any, &desc->without};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (ens_type *term = lists[i]->items; term < lists[i]->items + ENS_MAX_TERMS && term->key; term++) {
            *term = type_by_key(book, term->key)->handle;
        }
    }
    rule->name = desc->name;
    return true;
}

static Bundle *add_bundle(ens_rulebook *book, const char *name) {
    char tag_name[sizeof "bundle " + ENS_MAX_NAME];
    (void)snprintf(tag_name, sizeof tag_name, "bundle %s", name);
    Bundle *bundle = ens_keep(book, NULL, sizeof *bundle);
    if (!bundle || !array_reserve(&book->memory, &book->bundles, 1) ||
        !ens_names_reserve(&book->memory, &book->bundle_names)) {
        return NULL;
    }
    Type *tag = ens_add_hidden_type(book, ATTACHMENTS, &(ens_type_desc){.name = tag_name});
    if (!tag) return NULL;
    tag->is_cache = true;
    *bundle = (Bundle){.name = name, .label = book->bundles.count + 1, .column = tag->number};
    book->bundles.items[book->bundles.count++] = bundle;
    ens_names_add(&book->bundle_names, name, bundle);
    return bundle;
}

static ens_status join_bundle(ens_rulebook *book, Rule *rule) {
    const char *name = rule->desc.bundle;
    Bundle *bundle = names_find(&book->bundle_names, name);
    if (!bundle) {
        ens_status status = ens_check_name(&book->reporter, "bundle", name);
        if (status || (status = ens_check_type_count(book, name))) return status;
        bundle = add_bundle(book, name);
        if (!bundle) return ENS_ERROR_MEMORY;
    }
    if (bundle->size == ENS_MAX_BUNDLE) {
        return ens_report(&book->reporter, ENS_ERROR_LIMIT, "bundle %s already has ENS_MAX_BUNDLE rules", name);
    }
    rule->bundle = bundle;
    rule->place = (uint8_t)bundle->size++;
    bundle->has_bystanders |= is_among(rule, EVENT_STEPS) && rule->role == NOWHERE;
    return ENS_OK;
}

static ens_status add_rule(ens_rulebook *book, const ens_rule_desc *desc, const char *name) {
    if (book->rules.count == ENS_MAX_RULES)
        return ens_report(&book->reporter, ENS_ERROR_LIMIT, "it is one more than ENS_MAX_RULES");
    Rule draft = {.run = desc->run,
                  .when = desc->when,
                  .user = desc->user,
                  .name = name,
                  .role = NOWHERE,
                  .number = (uint16_t)book->rules.count,
                  .step = (uint8_t)desc->step,
                  .plain = desc->run && !desc->when && !desc->pure && !desc->begin && !desc->end,
                  .desc = *desc};
    ens_status status = resolve(book, &draft);
    if (status) return status;
    Rule *rule = keep_description(book, &draft) ? ens_keep(book, &draft, sizeof draft) : NULL;
    if (!rule || !array_reserve(&book->memory, &book->rules, 1) ||
        !ens_names_reserve(&book->memory, &book->rule_names)) {
        return ENS_ERROR_MEMORY;
    }
    if (desc->bundle && (status = join_bundle(book, rule))) return status;
    book->rules.items[book->rules.count++] = rule;
    ens_names_add(&book->rule_names, rule->name, rule);
    return ENS_OK;
}

ens_status ens_define_rule(ens_rulebook *book, const ens_rule_desc *desc) {
    const char *name = !desc ? NULL : desc->name ? desc->name : desc->run ? desc->default_name : NULL;
    ens_status status = ens_may_define_name(book, "rule", name, NULL);
    if (status || !desc) return status;
    if (names_find(&book->rule_names, name)) {
        return ens_report(&book->reporter, ENS_ERROR_DUPLICATE,
                          "the rule name \"%s\" is taken: give this rule another `.name`", name);
    }
    book->reporter.rule = name;
    status = add_rule(book, desc, name);
    book->reporter.rule = NULL;
    return status;
}

const ens_rule_desc *ens_rule_at(const ens_rulebook *book, uint32_t position) {
    return position < book->rules.count ? &book->rules.items[position]->desc : NULL;
}

uint32_t ens_watchers_of_raw(const ens_rulebook *book, ens_type handle, const char *name, const ens_rule_desc **out,
                             uint32_t capacity) {
    /* Threads may share the rulebook, so a mistake here is only logged. */
    Reporter reporter = {.logger = book->reporter.logger};
    const Type *type = ens_need_component(book, &reporter, handle);
    uint64_t fields;
    if (!type || ens_parse_fields(&reporter, type, name, &fields)) return 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < book->rules.count; i++) {
        const Rule *rule = book->rules.items[i];
        if (rule->step != ENS_STEP_WATCH || rule->type != type || !(rule->on & ENS_CHANGED) ||
            !(rule->fields.fields & fields))
            continue;
        if (count < capacity) out[count] = &rule->desc;
        count++;
    }
    return count;
}
