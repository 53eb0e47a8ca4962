/* The account of a battle, on stdout. It only reads, and keeps no state. */
#ifndef BATTLE_ACCOUNT_H
#define BATTLE_ACCOUNT_H

#include <ensue/ensue.h>

typedef struct Label {
    char text[48];
} Label;

/* A name may have come from a file, so this keeps it short, and leaves only printable ASCII in it. */
Label name_of(const ens_world *world, ens_entity entity);

/* One line on where the run takes up the battle, or nothing if that has yet to begin. */
void tell_opening(const ens_world *world);

/* A beat's sentence, with no newline. Returns false for a beat that goes without saying. */
bool tell_beat(const ens_world *world, const ens_beat *beat);

/* For `on_commit`: tells each of the action's events under the one that caused it. */
void tell_action(const ens_world *world, const ens_action *action);

/* One line on who won, or on how things stand if nobody has yet. */
void tell_result(const ens_world *world);

#endif
