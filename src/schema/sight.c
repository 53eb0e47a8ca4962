/* What a rulebook says of viewers. */
#include "schema/schema.h"

ens_status ens_define_sight_raw(ens_rulebook *book, const ens_sight_desc *desc) {
    ens_status status = ens_may_define(book, "sight");
    if (status) return status;
    if (book->sight.of_entity)
        return ens_report(&book->reporter, ENS_ERROR_DUPLICATE, "the rulebook already has its sight");
    if (!desc || !desc->of_entity)
        return ens_report(&book->reporter, ENS_ERROR_INVALID, "ens_define_sight needs `of_entity`");
    book->sight = *desc;
    return ENS_OK;
}

ens_status ens_public_raw(ens_rulebook *book, ens_type handle, const char *names) {
    ens_status status = ens_may_define(book, "public field");
    const Type *found = status ? NULL : ens_need_type(book, &book->reporter, handle);
    if (!found) return status ? status : ens_type_problem(book, handle);
    if (found->sealed)
        return ens_report(&book->reporter, ENS_ERROR_WRONG_TYPE, "%s is the library's own, and always public",
                          found->desc.name);
    uint64_t fields = found->all.fields;
    if (names && (status = ens_parse_fields(&book->reporter, found, names, &fields))) return status;
    book->types.items[found->number]->is_public = true;
    book->types.items[found->number]->public_fields |= fields;
    return ENS_OK;
}
