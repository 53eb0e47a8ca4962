#include "history/legend.h"

#include <stdio.h>

enum { MAX_SAVED_TYPES = UINT16_MAX };

typedef struct Parser {
    Reader *in;
    Store *store;
    const ens_rulebook *book;
    Legend *legend;
} Parser;

/* Zeroed, or NULL. */
static void *take(const Parser *parser, size_t count, size_t size) {
    if (has_failed(parser->in)) return NULL;
    if (count > SIZE_MAX / 2 / size) return ens_malformed(parser->in, "it claims more than it holds"), NULL;
    return ens_arena_copy(&parser->store->memory, &parser->legend->memory, NULL, count * size);
}

static const char *get_name(const Parser *parser) {
    uint32_t length = get_below(parser->in, sizeof "bundle " + ENS_MAX_NAME);
    const unsigned char *bytes = get_bytes(parser->in, length);
    const char *name = bytes ? ens_arena_copy(&parser->store->memory, &parser->legend->memory, bytes, length) : NULL;
    return name ? name : "";
}

static bool reserve_labels(const Parser *parser, SavedLabels *labels, uint8_t table, uint32_t count) {
    labels->table = table;
    labels->names = take(parser, count, sizeof *labels->names);
    labels->places = take(parser, count, sizeof *labels->places);
    labels->count = labels->places ? count : 0;
    return labels->places != NULL;
}

/* All but an enum's start with none. */
static void get_labels(const Parser *parser, SavedLabels *labels, uint8_t table) {
    uint32_t first = table != ENUM_LABELS;
    if (!reserve_labels(parser, labels, table, first + get_count(parser->in, 2))) return;
    for (uint32_t i = 0; i < labels->count; i++)
        labels->names[i] = i < first || has_failed(parser->in) ? "" : get_name(parser);
}

void ens_name_label(const SavedLabels *labels, uint32_t label, char name[UPGRADE_NAME]) {
    const char *scope = labels->enumeration ? labels->enumeration : ens_label_prefix(labels->table);
    (void)snprintf(name, UPGRADE_NAME, "%s%s%s", scope, labels->enumeration ? "." : "", labels->names[label]);
}

static bool has_upgrades(const Parser *parser) { return parser->legend->version < version_of(parser->book); }

/* The last part of an upgraded name: what follows the scope that it had. */
static const char *last_part(const char *name, const char *separators) {
    size_t length = strcspn(name, separators);
    return *separators && name[length] ? name + length + 1 : name;
}

static void place_labels(const Parser *parser, SavedLabels *saved, const Labels *labels) {
    const char *separator = saved->enumeration ? "." : saved->table == TYPE_LABELS ? "" : " ";
    for (uint32_t i = 0, guess = 0; i < saved->count; i++) {
        char upgraded[UPGRADE_NAME];
        const char *name = saved->names[i];
        if (*name && has_upgrades(parser)) {
            ens_name_label(saved, i, upgraded);
            name = ens_upgrade_name(parser->book, parser->legend->version, upgraded) ? last_part(upgraded, separator)
                                                                                     : NULL;
        }
        uint32_t found = name ? ens_find_label(labels, name, guess) : NOWHERE;
        saved->places[i] = found != NOWHERE ? found : name ? NO_PLACE : DROPPED;
        if (found != NOWHERE) guess = found + 1;
    }
}

static bool is_well_formed(const ens_field_desc *field, unsigned table) {
    unsigned kind = item_kind_of(field);
    if (!is_item_kind((ens_field_kind)kind) && (kind != PARCELS || field->kind != ENS_FIELD_LIST)) return false;
    if (kind == ENS_FIELD_ENUM || kind == ENS_FIELD_PREFAB)
        return table == (kind == ENS_FIELD_ENUM ? ENUM_LABELS : PREFAB_LABELS);
    return table == NO_LABELS || (table != ENUM_LABELS && (kind == ENS_FIELD_UINT16 || kind == ENS_FIELD_UINT32));
}

static void get_field(const Parser *parser, SavedField *field) {
    Reader *in = parser->in;
    field->desc.name = get_name(parser);
    field->desc.kind = (ens_field_kind)get_below(in, ENS_FIELD_LIST + 1);
    if (field->desc.kind == ENS_FIELD_LIST) field->desc.item_kind = (ens_field_kind)get_below(in, PARCELS + 1);
    field->desc.count = get_below(in, ENS_MAX_SIZE + 1);
    uint8_t table = (uint8_t)get_below(in, ENUM_LABELS + 1);
    if (!is_well_formed(&field->desc, table)) ens_malformed(in, "a field is of no known kind");
    if (table == NO_LABELS) return;
    field->labels = table == ENUM_LABELS ? take(parser, 1, sizeof *field->labels) : &parser->legend->tables[table];
    if (table != ENUM_LABELS || !field->labels) return;
    field->labels->enumeration = get_name(parser);
    get_labels(parser, field->labels, table);
}

static void get_type(const Parser *parser, SavedType *type) {
    Reader *in = parser->in;
    type->name = get_name(parser);
    type->kind = (uint8_t)get_below(in, ENS_TYPE_EVENT + 1);
    type->space = (uint8_t)get_below(in, SPACE_COUNT);
    type->field_count = get_below(in, ENS_MAX_FIELDS + 1);
    type->fields = take(parser, type->field_count, sizeof *type->fields);
    for (uint32_t i = 0; i < type->field_count && !has_failed(in); i++) {
        get_field(parser, &type->fields[i]);
        type->has_parcels |= item_kind_of(&type->fields[i].desc) == (ens_field_kind)PARCELS;
    }
}

static bool can_hold(const Type *type, const ens_field_desc *field, const SavedField *saved) {
    const Labels *labels = form_of(type, field)->labels;
    ens_field_kind kind = item_kind_of(field), saved_kind = item_kind_of(&saved->desc);
    if ((field->kind == ENS_FIELD_LIST) != (saved->desc.kind == ENS_FIELD_LIST)) return false;
    if (labels || saved->labels) return labels && saved->labels && labels->table == saved->labels->table;
    return kind == saved_kind || (kind <= ENS_FIELD_DOUBLE && saved_kind <= ENS_FIELD_DOUBLE);
}

static const ens_field_desc *find_field(const Parser *parser, const SavedType *type, SavedField *saved) {
    char upgraded[UPGRADE_NAME];
    const char *name = saved->desc.name;
    if (has_upgrades(parser)) {
        (void)snprintf(upgraded, sizeof upgraded, "%s.%s", type->name, name);
        saved->may_lose = !ens_upgrade_name(parser->book, parser->legend->version, upgraded);
        if (!type->place->sealed) name = last_part(upgraded, ".");
    }
    for (uint32_t i = 0; !saved->may_lose && i < type->place->desc.field_count; i++) {
        if (strcmp(type->place->desc.fields[i].name, name) == 0) return &type->place->desc.fields[i];
    }
    return NULL;
}

static void refuse_twins(const Parser *parser, const char *name) {
    REPORT(parser->store, ENS_ERROR_DUPLICATE, "two of the things in it would both become %s: drop or rename one",
           name);
}

static void place_fields(const Parser *parser, SavedType *saved) {
    const Type *type = saved->place;
    uint64_t taken = 0;
    saved->is_exact = type->is_packed && saved->field_count == type->desc.field_count;
    for (SavedField *field = saved->fields; field < saved->fields + saved->field_count; field++) {
        const ens_field_desc *place = find_field(parser, saved, field);
        field->is_retyped = place && !can_hold(type, place, field);
        field->place = field->is_retyped ? NULL : place;
        saved->is_exact &= field->place && place - type->desc.fields == field - saved->fields &&
                           place->kind == field->desc.kind && element_count(place) == element_count(&field->desc);
        if (!field->place) continue;
        uint64_t bit = bit_of((uint32_t)(place - type->desc.fields));
        if (taken & bit) refuse_twins(parser, place->name);
        taken |= bit;
        if (field->labels && field->labels->enumeration)
            place_labels(parser, field->labels, form_of(type, place)->labels);
    }
}

static void place_types(const Parser *parser) {
    Legend *legend = parser->legend;
    SavedLabels *labels = &legend->tables[TYPE_LABELS];
    bool *taken = take(parser, parser->book->types.count, sizeof *taken);
    if (!taken) return;
    place_labels(parser, labels, &parser->book->labels[TYPE_LABELS]);
    for (uint32_t i = 0; i < labels->count && !has_failed(parser->in); i++) {
        SavedType *saved = &legend->types[i];
        const Type *type = labels->places[i] < NO_PLACE ? parser->book->types.items[labels->places[i]] : NULL;
        if (type && (type->desc.kind != saved->kind || type->space != saved->space)) {
            labels->places[i] = NO_PLACE;
        } else if (type) {
            if (taken[type->number] && !type->is_cache) refuse_twins(parser, type->desc.name);
            taken[type->number] = true;
            saved->place = type;
            place_fields(parser, saved);
        }
    }
}

static bool get_same_aspect(const Parser *parser, const Rule *rule) {
    const SavedLabels *types = &parser->legend->tables[TYPE_LABELS];
    Aspect aspect = rule && rule->has_aspect ? rule->aspect : (Aspect){0};
    uint32_t end = get_below(parser->in, COUNT_OF(aspect.columns) + 1), any_end = get_below(parser->in, end + 1);
    bool is_same =
        get_below(parser->in, any_end + 1) == aspect.with_end && any_end == aspect.any_end && end == aspect.end;
    for (uint32_t i = 0; i < end; i++)
        is_same &= types->places[get_below(parser->in, types->count)] == aspect.columns[i];
    return is_same;
}

/* Only an ens_every has state of its own. Any other rule's name is just a note of who sent something. */
static void get_rule(const Parser *parser, uint32_t *place) {
    Reader *in = parser->in;
    const SavedLabels *tables = parser->legend->tables;
    bool was_every = get_below(in, ENS_STEP_SYSTEM + 1) == ENS_STEP_EVERY;
    get_below(in, tables[TYPE_LABELS].count);
    get_below(in, tables[PHASE_LABELS].count);
    get_below(in, tables[BUNDLE_LABELS].count);
    get_below(in, 2 * ENS_LEFT);
    get_signed(in);
    get_signed(in);
    get_bytes(in, get_number(in));
    get_bytes(in, get_number(in));
    const Rule *rule = *place < NO_PLACE ? rule_at(parser->book, *place) : NULL;
    bool is_every = rule && rule->step == ENS_STEP_EVERY;
    if (get_same_aspect(parser, rule) && is_every && was_every) parser->legend->knows_every[rule->number] = true;
    if (was_every && rule && !is_every) *place = NO_PLACE;
    if (!was_every && !rule) *place = DROPPED;
}

bool ens_read_legend(Reader *in, Store *store, Legend *legend) {
    const ens_rulebook *book = store->book;
    const Parser parser = {in, store, book, legend};
    legend->source = &store->memory;
    uint64_t version = get_number(in);
    if (version > version_of(book)) {
        return !REPORT(store, ENS_ERROR_VERSION, "it is of version %llu of the game, which is later than this one, %u",
                       (unsigned long long)version, (unsigned)version_of(book));
    }
    legend->version = (uint32_t)version;
    for (uint8_t table = PREFAB_LABELS; table <= PHASE_LABELS && !has_failed(in); table++) {
        get_labels(&parser, &legend->tables[table], table);
        place_labels(&parser, &legend->tables[table], &book->labels[table]);
    }
    SavedLabels *types = &legend->tables[TYPE_LABELS];
    uint32_t count = get_count(in, 5);
    if (!count || count > MAX_SAVED_TYPES) return ens_malformed(in, "it has no types, or too many");
    legend->types = take(&parser, count, sizeof *legend->types);
    legend->knows_every = take(&parser, book->rules.count, sizeof *legend->knows_every);
    if (!reserve_labels(&parser, types, TYPE_LABELS, count)) return false;
    for (uint32_t i = 0; i < count && !has_failed(in); i++) {
        get_type(&parser, &legend->types[i]);
        types->names[i] = legend->types[i].name;
    }
    place_types(&parser);
    SavedLabels *rules = &legend->tables[RULE_LABELS];
    for (uint32_t i = 1; i < rules->count && !has_failed(in); i++) get_rule(&parser, &rules->places[i]);
    return !has_failed(in);
}

void ens_free_legend(Legend *legend) {
    ens_names_free(legend->source, &legend->told);
    ens_arena_free(legend->source, &legend->memory);
}
