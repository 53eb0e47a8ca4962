/* The second translation unit of test_types.c. */
#include "other_unit.h"

ens_type purse_type_elsewhere(void) { return ENS_TYPE(Purse); }

static void pay(ens_call *call) { ens_edit(call->world, call->entity, Purse)->coins += ens_event(call, Pay)->coins; }

ens_status define_pay_elsewhere(ens_rulebook *book) {
    ens_status status = ens_define(book, Pay);
    return status ? status : ens_reduce(book, Pay, pay, .role = "payee", ENS_WITH(Purse));
}
