/* Private: the macros that define a rule and read its call. */
#ifndef ENSUE_PRIVATE_CALL_H
#define ENSUE_PRIVATE_CALL_H

#include "ensue/rules.h"

ENS_BEGIN_

/* Reports that `accessor` has nothing of this type to give, and returns scratch. */
ENS_API ENS_COLD_ void *ens_wrong_side_(const ens_call *call, ens_type type, const char *accessor);

ENS_INLINE_ void *ens_side_(const ens_call *call, const void *side, ens_type type, const char *accessor) {
    if (ENS_LIKELY_(side && call->type.key == type.key)) return (void *)side;
    return ens_wrong_side_(call, type, accessor);
}

ENS_END_

#define ENS_QUOTE_FIRST_(first, ...) #first
#define ENS_RULE_(book, kind, subject, ...)                                                  \
    ENS_CALL_(ENS_DESC_LAST_, (ens_define_rule, book), ens_rule_desc, .step = kind, subject, \
              .default_name = ENS_QUOTE_FIRST_(__VA_ARGS__, 0), .run = __VA_ARGS__)

#endif
