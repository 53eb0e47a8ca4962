/* The names behind a rulebook's numbers, by which hashes and saves go. */
#include "schema/schema.h"

static uint64_t hash_name(const char *name) { return *name ? ens_hash_bytes(name, strlen(name)) : 0; }

static bool make_labels(ens_rulebook *book, Labels *labels, uint8_t table, const char *const *names, uint32_t count) {
    uint64_t *hashes = ens_keep(book, NULL, count * sizeof *hashes);
    for (uint32_t i = 0; hashes && i < count; i++) hashes[i] = hash_name(names[i]);
    *labels = (Labels){names, hashes, count, table};
    return hashes != NULL;
}

static const char *name_in_table(const ens_rulebook *book, uint8_t table, uint32_t label) {
    if (table == TYPE_LABELS) return book->types.items[label]->desc.name;
    if (!label) return "";
    switch (table) {
    case PREFAB_LABELS: return book->prefabs.items[label - 1]->name;
    case RULE_LABELS: return rule_name(book, label);
    case BUNDLE_LABELS: return bundle_at(book, label)->name;
    default: return book->phases.items[label - 1];
    }
}

static bool make_table(ens_rulebook *book, uint8_t table, uint32_t count) {
    const char **names = ens_keep(book, NULL, count * sizeof *names);
    for (uint32_t i = 0; names && i < count; i++) names[i] = name_in_table(book, table, i);
    return names && make_labels(book, &book->labels[table], table, names, count);
}

/* The library's own fields are named after the tables that they refer to. */
static uint8_t table_of(const Type *type, const ens_field_desc *field) {
    static const struct {
        char name[8];
        uint8_t table;
    } own[] = {{"event", TYPE_LABELS},
               {"type", TYPE_LABELS},
               {"rule", RULE_LABELS},
               {"bundle", BUNDLE_LABELS},
               {"phase", PHASE_LABELS}};
    for (size_t i = 0; type->sealed && i < COUNT_OF(own); i++) {
        if (strcmp(field->name, own[i].name) == 0) return own[i].table;
    }
    return item_kind_of(field) == ENS_FIELD_PREFAB ? PREFAB_LABELS : field->enumeration ? ENUM_LABELS : NO_LABELS;
}

static bool make_field_form(ens_rulebook *book, const Type *type, const ens_field_desc *field, FieldForm *form) {
    uint8_t table = table_of(type, field);
    *form = (FieldForm){hash_name(field->name), table && table != ENUM_LABELS ? &book->labels[table] : NULL};
    if (table != ENUM_LABELS) return true;
    Labels *labels = ens_keep(book, NULL, sizeof *labels);
    form->labels = labels;
    return labels && make_labels(book, labels, table, field->enumeration->values, field->enumeration->count);
}

static bool make_type_form(ens_rulebook *book, Type *type) {
    FieldForm *forms = ens_keep(book, NULL, type->desc.field_count * sizeof *forms);
    if (!forms) return false;
    bool packed = is_little_endian() && !type->is_misaligned && !type->values;
    uint32_t end = 0;
    for (uint32_t i = 0; i < type->desc.field_count; i++) {
        const ens_field_desc *field = &type->desc.fields[i];
        if (!make_field_form(book, type, field, &forms[i])) return false;
        packed &= field->offset == end && field->kind != ENS_FIELD_BOOL && !forms[i].labels;
        end += field_size(field);
    }
    type->is_packed = packed && end == type->desc.size && (!type->floats || end % sizeof(float) == 0);
    type->salt = hash_name(type->desc.name);
    type->forms = forms;
    return true;
}

bool ens_make_forms(ens_rulebook *book) {
    bool made = make_table(book, TYPE_LABELS, book->types.count) &&
                make_table(book, PREFAB_LABELS, book->prefabs.count + 1) &&
                make_table(book, RULE_LABELS, book->rules.count + 1) &&
                make_table(book, BUNDLE_LABELS, book->bundles.count + 1) &&
                make_table(book, PHASE_LABELS, book->phases.count + 1);
    for (uint32_t i = 0; made && i < book->types.count; i++) made = make_type_form(book, book->types.items[i]);
    return made;
}

uint32_t ens_find_label(const Labels *labels, const char *name, uint32_t guess) {
    if (guess < labels->count && strcmp(labels->names[guess], name) == 0) return guess;
    uint64_t hash = hash_name(name);
    for (uint32_t tried = 0, at = guess; tried < labels->count; tried++, at++) {
        if (at >= labels->count) at = 0;
        if (labels->hashes[at] == hash && strcmp(labels->names[at], name) == 0) return at;
    }
    return NOWHERE;
}
