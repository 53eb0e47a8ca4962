/* Types that test_types.c shares with a second translation unit, other_unit.c. */
#ifndef ENSUE_TESTS_OTHER_UNIT_H
#define ENSUE_TESTS_OTHER_UNIT_H

#include <ensue/ensue.h>

ENS_COMPONENT(Purse, (int32_t, coins, 3));
ENS_EVENT(Pay, (ens_entity, payee), (int32_t, coins));

ens_type purse_type_elsewhere(void);

/* Defines Pay, and a reducer that adds its coins to the payee's Purse. */
ens_status define_pay_elsewhere(ens_rulebook *book);

#endif
