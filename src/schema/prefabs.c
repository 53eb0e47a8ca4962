/* Prefabs are flattened as they are defined, so spawning one is a copy of each part. */
#include "schema/schema.h"

static const Prefab *need_prefab(ens_rulebook *book, const char *user, const char *name, size_t length) {
    const Prefab *prefab = ens_names_find_part(&book->prefab_names, name, length);
    if (!prefab) {
        ens_report(&book->reporter, ENS_ERROR_UNKNOWN_NAME,
                   "prefab %s names \"%.*s\", which is not a prefab defined before it", user,
                   (int)MIN(length, ENS_MAX_NAME), name);
    }
    return prefab;
}

static ens_status add_part(ens_rulebook *book, Prefab *prefab, const ens_value *value) {
    const Type *type = ens_need_component(book, &book->reporter, value->type);
    if (!type) return ens_type_problem(book, value->type);
    if (is_singleton(type) || type->sealed) {
        return ens_report(&book->reporter, ENS_ERROR_WRONG_TYPE, "prefab %s cannot have %s, which is %s", prefab->name,
                          type->desc.name, type->sealed ? "the library's own" : "a singleton");
    }
    uint64_t fields;
    ens_status status = ens_read_value(&(Vetter){book, &book->constants, &book->reporter}, type, value, &fields);
    if (status) return status;

    Part *part = prefab->parts, *end = part + prefab->part_count;
    while (part < end && part->type != type) part++;
    if (part == end) prefab->parts[prefab->part_count++] = (Part){type, type->defaults};
    char *merged = ens_keep(book, NULL, type->desc.size);
    if (!merged) return ENS_ERROR_MEMORY;
    merge_value(type, merged, part->value, value->data, fields);
    part->value = merged;
    return ENS_OK;
}

static ens_status add_children(ens_rulebook *book, Prefab *prefab, const char *names) {
    for (const char *at = names; at; at = *at ? at + 1 : NULL) {
        at += strspn(at, " ");
        size_t span = strcspn(at, ","), length = span;
        while (length && at[length - 1] == ' ') length--;
        const Prefab *child = need_prefab(book, prefab->name, at, length);
        if (!child) return ENS_ERROR_UNKNOWN_NAME;
        if (child->depth == ENS_MAX_PREFAB_DEPTH || child->entity_count > ENS_MAX_ENTITIES - prefab->entity_count) {
            return ens_report(&book->reporter, ENS_ERROR_LIMIT,
                              "prefab %s is deeper than ENS_MAX_PREFAB_DEPTH, or has more than ENS_MAX_ENTITIES",
                              prefab->name);
        }
        prefab->children[prefab->child_count++] = child;
        prefab->depth = MAX(prefab->depth, child->depth + 1);
        prefab->entity_count += child->entity_count;
        at += span;
    }
    return ENS_OK;
}

/* A copy of the base, with room for more parts and children. */
static Prefab *extend(ens_rulebook *book, const Prefab *base, const char *name, size_t parts, size_t children) {
    Prefab prefab = *base;
    prefab.name = keep_name(book, name);
    prefab.parts = prefab.name ? ens_keep(book, NULL, (base->part_count + parts) * sizeof(Part)) : NULL;
    prefab.children = prefab.parts ? ens_keep(book, NULL, (base->child_count + children) * sizeof(Prefab *)) : NULL;
    if (!prefab.children) return NULL;
    for (uint32_t i = 0; i < base->part_count; i++) prefab.parts[i] = base->parts[i];
    for (uint32_t i = 0; i < base->child_count; i++) prefab.children[i] = base->children[i];
    prefab.id = book->prefabs.count + 1;
    return ens_keep(book, &prefab, sizeof prefab);
}

ens_prefab ens_define_prefab_raw(ens_rulebook *book, const ens_prefab_desc *desc, const ens_value *values,
                                 uint32_t count) {
    static const Prefab empty = {.entity_count = 1};
    ens_prefab none = {0};
    if (ens_may_define_name(book, "prefab", desc ? desc->name : NULL, &book->prefab_names) || !desc) return none;
    const Prefab *base = desc->extends ? need_prefab(book, desc->name, desc->extends, strlen(desc->extends)) : &empty;
    const char *children = desc->children && *desc->children ? desc->children : NULL;
    size_t child_count = 0;
    for (const char *at = children; at; at = strchr(at + 1, ',')) child_count++;

    Prefab *prefab = base ? extend(book, base, desc->name, count, child_count) : NULL;
    if (!prefab || add_children(book, prefab, children)) return none;
    for (uint32_t i = 0; i < count; i++) {
        if (add_part(book, prefab, &values[i])) return none;
    }
    if (!array_reserve(&book->memory, &book->prefabs, 1) || !ens_names_reserve(&book->memory, &book->prefab_names))
        return none;
    book->prefabs.items[book->prefabs.count++] = prefab;
    ens_names_add(&book->prefab_names, prefab->name, prefab);
    return (ens_prefab){prefab->id};
}

ens_prefab ens_prefab_named(const ens_rulebook *book, const char *name) {
    const Prefab *prefab = names_find(&book->prefab_names, name);
    return (ens_prefab){prefab ? prefab->id : 0};
}

const char *ens_prefab_name(const ens_rulebook *book, ens_prefab prefab) {
    return prefab.id - 1 < book->prefabs.count ? book->prefabs.items[prefab.id - 1]->name : NULL;
}
