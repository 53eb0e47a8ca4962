/* A rulebook's life, and its small definitions: indexes, phases, dice and constants. */
#include "ensue/values.h"
#include "schema/schema.h"

#include <stdio.h>

static bool add_dice(ens_rulebook *book, const char *name, Dice *dice) {
    char type_name[sizeof "dice " + ENS_MAX_NAME];
    (void)snprintf(type_name, sizeof type_name, "dice %s", name);
    ens_field_desc rolled = {.name = "rolled", .kind = ENS_FIELD_UINT64};
    ens_type_desc desc = {*name ? type_name : "ens_dice", ENS_TYPE_SINGLETON, &rolled, 1, 0};
    Type *type =
        array_reserve(&book->memory, &book->dice_columns, 1) ? ens_add_hidden_type(book, ENTITIES, &desc) : NULL;
    if (!type) return false;
    *dice = (Dice){ens_hash_bytes(name, strlen(name)), type->number};
    book->dice_columns.items[book->dice_columns.count++] = type->number;
    return true;
}

ens_rulebook *ens_create_rulebook(const ens_rulebook_desc *desc) {
    ens_rulebook_desc settings = desc ? *desc : (ens_rulebook_desc){0};
    Reporter reporter = {.logger = settings.logger, .keeps_first = true};
    ens_rulebook *book = ens_allocate(&(Memory){settings.allocator, &reporter, NULL, 0}, sizeof *book);
    if (!book) return NULL;
    book->reporter = reporter;
    book->memory = (Memory){settings.allocator, &book->reporter, NULL, 0};
    book->constants.memory = &book->memory;
    book->best_kernel = ens_find_kernel(ENS_KERNEL_BEST);
    book->require_watched = settings.require_watched;
    atomic_init(&book->frozen, false);
    atomic_init(&book->holders, 1);
    atomic_flag_clear(&book->freezing);
    if (ens_add_builtins(book) && add_dice(book, "", &book->default_dice)) return book;
    ens_destroy_rulebook(book);
    return NULL;
}

void ens_destroy_rulebook(ens_rulebook *book) {
    if (!book || atomic_fetch_sub(&book->holders, 1) > 1) return;
    Memory memory = book->memory;
    Names *names[] = {&book->type_names, &book->aspect_names, &book->prefab_names,
                      &book->dice_names, &book->rule_names,   &book->bundle_names};
    for (size_t i = 0; i < COUNT_OF(names); i++) ens_names_free(&memory, names[i]);
    array_free(&memory, &book->types);
    array_free(&memory, &book->user_types);
    array_free(&memory, &book->types_by_key);
    array_free(&memory, &book->prefabs);
    array_free(&memory, &book->indexes);
    array_free(&memory, &book->phases);
    array_free(&memory, &book->rules);
    array_free(&memory, &book->bundles);
    array_free(&memory, &book->dice_columns);
    array_free(&memory, &book->upgrades);
    ens_pool_free(&book->constants);
    ens_arena_free(&memory, &book->arena);
    ens_release(&memory, book, sizeof *book);
}

ens_error ens_take_rulebook_error(ens_rulebook *book) {
    ens_error error = book->reporter.last;
    book->reporter.last = (ens_error){0};
    return error;
}

static ens_status freeze(ens_rulebook *book, Reporter *reporter) {
    const ens_error *error = &book->reporter.last;
    if (error->status) return ens_report(reporter, error->status, "the rulebook has an error: %s", error->message);
    if (!ens_plan_rules(book) || !ens_make_forms(book)) return ens_take_rulebook_error(book).status;
    atomic_store(&book->frozen, true);
    return ENS_OK;
}

ens_status ens_hold_rulebook(ens_rulebook *book, Reporter *reporter) {
    ens_status status = ENS_OK;
    if (!atomic_load(&book->frozen)) {
        /* Threads may race to create the first world. The wait is short, and comes once in a rulebook's life. */
        while (atomic_flag_test_and_set(&book->freezing)) continue;
        if (!atomic_load(&book->frozen)) status = freeze(book, reporter);
        atomic_flag_clear(&book->freezing);
    }
    if (status == ENS_OK) atomic_fetch_add(&book->holders, 1);
    return status;
}

void *ens_keep(ens_rulebook *book, const void *bytes, size_t size) {
    return ens_arena_copy(&book->memory, &book->arena, bytes, size);
}

ens_status ens_may_define(ens_rulebook *book, const char *what) {
    if (!atomic_load(&book->frozen)) return ENS_OK;
    return ens_report(&book->reporter, ENS_ERROR_FROZEN, "no %s can be defined once a world has used the rulebook",
                      what);
}

ens_status ens_check_name(Reporter *reporter, const char *what, const char *name) {
    if (!name || !*name) return ens_report(reporter, ENS_ERROR_INVALID, "the %s needs a name", what);
    size_t length = strlen(name);
    if (length > ENS_MAX_NAME) {
        return ens_report(reporter, ENS_ERROR_LIMIT, "the %s name \"%.40s...\" is longer than ENS_MAX_NAME", what,
                          name);
    }
    bool clean = name[0] != ' ' && name[length - 1] != ' ';
    for (size_t i = 0; i < length; i++) clean &= (unsigned char)name[i] >= ' ' && name[i] != 0x7F && name[i] != ',';
    if (clean) return ENS_OK;
    return ens_report(reporter, ENS_ERROR_INVALID,
                      "the %s name \"%s\" has a comma, a control character, or a space at one end", what, name);
}

ens_status ens_may_define_name(ens_rulebook *book, const char *what, const char *name, const Names *taken) {
    ens_status status = ens_may_define(book, what);
    if (!status) status = ens_check_name(&book->reporter, what, name);
    if (status || !taken || !names_find(taken, name)) return status;
    return ens_report(&book->reporter, ENS_ERROR_DUPLICATE, "the %s name \"%s\" is taken", what, name);
}

/* The component that a setting is about. Otherwise it leaves the reason in `status`, and returns NULL. */
static Type *type_to_set_up(ens_rulebook *book, const char *what, ens_type handle, ens_status *status) {
    *status = ens_may_define(book, what);
    if (*status) return NULL;
    const Type *type = ens_need_component(book, &book->reporter, handle);
    if (!type) {
        *status = ens_type_problem(book, handle);
    } else if (type->sealed || !type->desc.field_count) {
        *status = ens_report(&book->reporter, ENS_ERROR_WRONG_TYPE, "no %s is possible on %s, which is %s", what,
                             type->desc.name, type->sealed ? "the library's own" : "a tag");
    }
    return !type || *status ? NULL : book->types.items[type->number];
}

/* A link and a plain index on the same field share one index. */
static ens_status add_index(ens_rulebook *book, IndexDesc wanted, const char *names) {
    for (uint32_t i = 0; i < book->indexes.count; i++) {
        IndexDesc *index = &book->indexes.items[i];
        if (index->type != wanted.type || index->fields != wanted.fields) continue;
        if (!index->link == !wanted.link) {
            return ens_report(&book->reporter, ENS_ERROR_DUPLICATE, "%s already has %s on \"%s\"",
                              wanted.type->desc.name, wanted.link ? "a link" : "an index", names);
        }
        if (wanted.link) index->link = wanted.link;
        return ENS_OK;
    }
    IndexDesc *index = array_push(&book->memory, &book->indexes);
    if (index) *index = wanted;
    return index ? ENS_OK : ENS_ERROR_MEMORY;
}

ens_status ens_index_raw(ens_rulebook *book, ens_type handle, const char *names) {
    ens_status status;
    uint64_t fields;
    const Type *type = type_to_set_up(book, "index", handle, &status);
    if (!type || (status = ens_parse_fields(&book->reporter, type, names, &fields))) return status;
    if (is_singleton(type)) {
        return ens_report(&book->reporter, ENS_ERROR_WRONG_TYPE, "%s is a singleton, so it needs no index",
                          type->desc.name);
    }
    if (count_bits(fields) > ENS_MAX_KEYS) {
        return ens_report(&book->reporter, ENS_ERROR_LIMIT, "an index on %s has more than ENS_MAX_KEYS fields",
                          type->desc.name);
    }
    for (uint64_t rest = fields; rest;) {
        const ens_field_desc *field = &type->desc.fields[take_bit(&rest)];
        if (!field->count) continue;
        return ens_report(&book->reporter, ENS_ERROR_WRONG_TYPE, "%s.%s is an array, and cannot be indexed",
                          type->desc.name, field->name);
    }
    return add_index(book, (IndexDesc){.type = type, .fields = fields}, names);
}

ens_status ens_link_raw(ens_rulebook *book, ens_type handle, const char *name, ens_link_policy policy) {
    ens_status status;
    const Type *type = type_to_set_up(book, "link", handle, &status);
    if (!type) return status;
    const ens_field_desc *field = ens_parse_field(&book->reporter, type, name);
    if (!field) return ENS_ERROR_UNKNOWN_FIELD;
    if (field->kind != ENS_FIELD_ENTITY || field->count) {
        return ens_report(&book->reporter, ENS_ERROR_WRONG_TYPE, "%s.%s is not one entity, so it cannot be a link",
                          type->desc.name, name);
    }
    if (policy != ENS_LINK_CLEAR && (policy != ENS_LINK_DESTROY || is_singleton(type))) {
        return ens_report(&book->reporter, ENS_ERROR_INVALID, "the link %s.%s must be ENS_LINK_CLEAR%s",
                          type->desc.name, name,
                          is_singleton(type) ? ", since the world cannot die" : " or ENS_LINK_DESTROY");
    }
    return add_index(book, (IndexDesc){type, bit_of((uint32_t)(field - type->desc.fields)), policy}, name);
}

ens_status ens_scan_raw(ens_rulebook *book, ens_type handle) {
    ens_status status;
    Type *type = type_to_set_up(book, "scan", handle, &status);
    if (type) type->scanned = true;
    return status;
}

uint8_t ens_find_phase(const ens_rulebook *book, const char *name) {
    for (uint32_t i = 0; i < book->phases.count; i++) {
        if (strcmp(book->phases.items[i], name) == 0) return (uint8_t)(i + 1);
    }
    return 0;
}

ens_status ens_define_phase_raw(ens_rulebook *book, const char *name, const ens_type *events, uint32_t count) {
    Reporter *reporter = &book->reporter;
    ens_status status = ens_may_define_name(book, "phase", name, NULL);
    if (status) return status;
    if (ens_find_phase(book, name))
        return ens_report(reporter, ENS_ERROR_DUPLICATE, "the phase name \"%s\" is taken", name);
    if (book->phases.count == ENS_MAX_PHASES) {
        return ens_report(reporter, ENS_ERROR_LIMIT, "phase %s is one more than ENS_MAX_PHASES", name);
    }
    for (uint32_t i = 0; i < count; i++) {
        const Type *event = ens_need_event(book, reporter, events[i]);
        if (!event) return ens_type_problem(book, events[i]);
        if (!event->phase) continue;
        return ens_report(reporter, ENS_ERROR_DUPLICATE, "%s is already in phase %s", event->desc.name,
                          book->phases.items[event->phase - 1]);
    }
    const char *kept = keep_name(book, name);
    if (!kept || !array_reserve(&book->memory, &book->phases, 1)) return ENS_ERROR_MEMORY;
    book->phases.items[book->phases.count++] = kept;
    for (uint32_t i = 0; i < count; i++) {
        book->types.items[type_by_key(book, events[i].key)->number]->phase = (uint8_t)book->phases.count;
    }
    return ENS_OK;
}

ens_status ens_define_dice(ens_rulebook *book, const char *name) {
    ens_status status = ens_may_define_name(book, "dice", name, &book->dice_names);
    if (!status) status = ens_check_type_count(book, name);
    if (status) return status;
    const char *kept = keep_name(book, name);
    Dice *dice = kept ? ens_keep(book, NULL, sizeof *dice) : NULL;
    if (!dice || !ens_names_reserve(&book->memory, &book->dice_names) || !add_dice(book, name, dice))
        return ENS_ERROR_MEMORY;
    ens_names_add(&book->dice_names, kept, dice);
    return ENS_OK;
}

ens_text ens_constant_text_raw(ens_rulebook *book, const char *bytes, size_t length) {
    return (ens_text){ens_may_define(book, "constant") ? 0 : ens_pool_text(&book->constants, bytes, length)};
}

ens_list ens_constant_list_raw(ens_rulebook *book, ens_field_kind kind, const void *items, size_t count) {
    return (ens_list){
        ens_may_define(book, "constant") ? 0 : ens_pool_splice(&book->constants, kind, 0, 0, 0, items, count)};
}
