/* The account of a battle, on stdout. It only reads, and keeps no state. */
#ifndef BATTLE_ACCOUNT_H
#define BATTLE_ACCOUNT_H

#include <ensue/ensue.h>

/* For `on_commit`: tells each of the action's events under the one that caused it. */
void tell_action(const ens_world *world, const ens_action *action);

/* One line on who won, or on how things stand if nobody has yet. */
void tell_result(const ens_world *world);

#endif
