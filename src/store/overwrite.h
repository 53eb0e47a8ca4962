/* Putting state into a store as it stands, with none of what spawning, destroying and the rest would entail. The caller
 * answers for the result being sound. */
#ifndef ENSUE_STORE_OVERWRITE_H
#define ENSUE_STORE_OVERWRITE_H

#include "store/journal.h"

/* One slot at a time, through the journal, which must be on for every column. */

/* Makes a component present or absent, and returns its cell, or NULL. The contents are left over. */
char *ens_overwrite(Store *store, Column *column, uint32_t slot, bool present);
bool ens_overwrite_generation(Store *store, Space *space, uint32_t slot, uint32_t generation);

/* Makes a dead slot held, given its space's `alive`; and then makes the cell of any other column readable as a ghost.
 */
bool ens_haunt(Store *store, Column *column, uint32_t slot);

/* In bulk, past the journal, which must be empty. */

/* The slots from the first present one at or after `from` to the last whose value is in the same array; or none. */
Stretch ens_next_array(const Column *column, uint32_t from);

/* Where the array that has this slot ends, or `end` if that is sooner. */
static inline uint32_t array_end(const Column *column, uint32_t slot, uint32_t end) {
    return column->values.boxed ? slot + 1 : MIN(page_end(slot), end);
}

/* Makes reserved slots of one page present, which were not. */
void ens_fill_present(Column *column, Stretch slots);

/* Makes `to` ready for a copy of a store with the same rulebook. This can fail, but changes no state. */
bool ens_reserve_copy(Store *to, Store *from);
void ens_copy_store(Store *to, Store *from);

#endif
