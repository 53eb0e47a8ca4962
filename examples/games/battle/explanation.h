/* Why one unit ended up with the health that it has, on stdout. */
#ifndef BATTLE_EXPLANATION_H
#define BATTLE_EXPLANATION_H

#include <ensue/ensue.h>

/* `world` must trace. It no longer has the dead, so their handles and names come from `cast`: a clone of it from before
 * the fighting. */
void explain_a_unit(const ens_world *world, const ens_world *cast);

#endif
