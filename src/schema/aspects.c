/* Turns aspects and orders, as callers write them, into column numbers. */
#include "schema/schema.h"

typedef struct Compiler {
    const ens_rulebook *book;
    Reporter *reporter;
    Aspect *aspect;
} Compiler;

static ens_status add_term(const Compiler *compiler, uint8_t list_start, ens_type handle) {
    Aspect *aspect = compiler->aspect;
    const Type *type = ens_need_component(compiler->book, compiler->reporter, handle);
    if (!type) return ens_type_problem(compiler->book, handle);
    if (is_singleton(type)) {
        return ens_report(compiler->reporter, ENS_ERROR_WRONG_TYPE, "%s is a singleton, which no aspect can name",
                          type->desc.name);
    }
    for (uint8_t i = list_start; i < aspect->end; i++) {
        if (aspect->columns[i] == type->number) return ENS_OK;
    }
    if (aspect->end - list_start == ENS_MAX_TERMS) {
        return ens_report(compiler->reporter, ENS_ERROR_LIMIT, "%s is one more than ENS_MAX_TERMS in an aspect's list",
                          type->desc.name);
    }
    aspect->columns[aspect->end++] = type->number;
    return ENS_OK;
}

/* Appends one list: the part that is inherited, then the part given in place. */
static ens_status add_list(const Compiler *compiler, const uint16_t *inherited, int count, const ens_types *given) {
    Aspect *aspect = compiler->aspect;
    uint8_t start = aspect->end;
    for (int i = 0; i < count; i++) aspect->columns[aspect->end++] = inherited[i];
    ens_status status = ENS_OK;
    for (int i = 0; !status && i < ENS_MAX_TERMS && given->items[i].name; i++) {
        status = add_term(compiler, start, given->items[i]);
    }
    return status;
}

ens_status ens_compile_aspect(const ens_rulebook *book, Reporter *reporter, const char *name, const ens_types *with,
                              const ens_types *any, const ens_types *without, Aspect *aspect) {
    static const Aspect empty = {0};
    const Aspect *base = name ? names_find(&book->aspect_names, name) : &empty;
    if (!base) return ens_report(reporter, ENS_ERROR_UNKNOWN_NAME, "there is no aspect named \"%s\"", name);
    if (base->any_end > base->with_end && any->items[0].name) {
        return ens_report(reporter, ENS_ERROR_INVALID, "aspect %s has an `any`, so it cannot be given another", name);
    }
    Compiler compiler = {book, reporter, aspect};
    aspect->end = 0;
    ens_status status = add_list(&compiler, base->columns, base->with_end, with);
    aspect->with_end = aspect->end;
    if (!status) status = add_list(&compiler, base->columns + base->with_end, base->any_end - base->with_end, any);
    aspect->any_end = aspect->end;
    if (!status) status = add_list(&compiler, base->columns + base->any_end, base->end - base->any_end, without);
    return status;
}

void ens_make_aspect_usable(Aspect *aspect) {
    if (aspect->any_end) return;
    memmove(aspect->columns + 1, aspect->columns, aspect->end * sizeof *aspect->columns);
    aspect->columns[0] = ENTITY_COLUMN;
    aspect->with_end = aspect->any_end = 1;
    aspect->end++;
}

ens_status ens_define_aspect_raw(ens_rulebook *book, const ens_aspect_desc *desc) {
    Aspect aspect = {0};
    ens_status status = ens_may_define_name(book, "aspect", desc ? desc->name : NULL, &book->aspect_names);
    if (status || !desc) return status;
    status = ens_compile_aspect(book, &book->reporter, desc->aspect, &desc->with, &desc->any, &desc->without, &aspect);
    if (status) return status;
    const char *name = keep_name(book, desc->name);
    Aspect *kept = name ? ens_keep(book, &aspect, sizeof aspect) : NULL;
    if (!kept || !ens_names_reserve(&book->memory, &book->aspect_names)) return ENS_ERROR_MEMORY;
    ens_names_add(&book->aspect_names, name, kept);
    return ENS_OK;
}

ens_status ens_compile_order(const ens_rulebook *book, Reporter *reporter, const char *name, bool descending,
                             Order *order) {
    *order = (Order){.descending = descending};
    if (!name) return descending ? ens_report(reporter, ENS_ERROR_INVALID, "`descending` needs an `order_by`") : ENS_OK;
    const char *dot = strchr(name, '.');
    const Type *type = dot ? ens_names_find_part(&book->type_names, name, (size_t)(dot - name)) : NULL;
    if (!type) {
        return ens_report(reporter, ENS_ERROR_UNKNOWN_NAME, "the order \"%s\" is not Type.field with a defined type",
                          name);
    }
    order->column = type->number;
    order->field = ens_parse_field(reporter, type, dot + 1);
    if (!order->field) return ENS_ERROR_UNKNOWN_FIELD;
    if (type->desc.kind == ENS_TYPE_COMPONENT && is_number(order->field)) return ENS_OK;
    return ens_report(reporter, ENS_ERROR_WRONG_TYPE, "the order %s is not a number, bool or enum in a component",
                      name);
}
