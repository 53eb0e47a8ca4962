/* Checks that state which came from outside is such as the library could have made, as far as its safety rests on that;
 * and rebuilds the caches in it. What is unsound is reported as ENS_ERROR_CORRUPT. The reporter must be catching. */
#ifndef ENSUE_HISTORY_SOUNDNESS_H
#define ENSUE_HISTORY_SOUNDNESS_H

#include "history/history.h"

/* Whether these slots are in use, and may have this column's component. */
bool ens_may_lie_at(const Column *column, Stretch slots);

/* All of the state, given that every component may lie where it does. With `allows_orphans`, a timer, attachment or
 * choice may have lost what it was of. */
bool ens_check_state(ens_world *world, bool allows_orphans);

/* What has been overwritten since this position in the journal, a cut, in a state that was sound. It costs those
 * records, and the rings that they touch. */
bool ens_check_records(ens_world *world, uint32_t from);

#endif
