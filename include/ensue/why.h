/* Why a field has its value, and values as text. */
#ifndef ENSUE_WHY_H
#define ENSUE_WHY_H

#include "ensue/actions.h"

ENS_BEGIN_

/* One link in a chain of causes. The positions in the beat are those of its own action. */
typedef struct ens_cause {
    int64_t tick;
    const ens_beat *beat;
} ens_cause;

/* What it points to is good until the next ens_why, or until the world next commits, rewinds, forgets or loads. */
typedef struct ens_explanation {
    /* The beat that made the change, then its cause, and so on back to an input, a timer, a system or the host's
     * writes. There are none if the history holds no such change. */
    const ens_cause *causes;
    uint32_t count;

    const char *rule; /* that wrote it; NULL for the host, and for a write through a scanned type's kept pointer */

    /* The whole component. `before` is NULL if the change added it, and `after` if the change removed it. Both are if
     * the change destroyed the entity. */
    const void *before, *after;
} ens_explanation;

/* For the host outside any transaction, after a flush that it makes; or for `on_commit` and views.
 *
 * Finds the latest change to a field or array element: ens_why(world, orc, Health, hp). If the entity lacks
 * the component, that is its removal; if the entity is dead, its destruction. It needs `trace`, looks no further back
 * than the history does, and costs the changes since. The function takes any bytes of the component, or a size of 0 to
 * ask only how it came or went. */
#define ens_why(world, entity, Type, field) \
    ens_why_raw(world, entity, ENS_TYPE(Type), ENS_OFFSET_(Type, field), sizeof(((Type *)0)->field))
ENS_API ens_explanation ens_why_raw(const ens_world *world, ens_entity entity, ens_type type, size_t offset,
                                    size_t size);

/* Writes a component or payload as one line that is safe for a terminal, such as `Damage{target = 3:1, amount = 5}`,
 * and returns `out`. What does not fit ends in an ellipsis. */
ENS_API const char *ens_format_value(const ens_world *world, ens_type type, const void *value, char *out, size_t size);

ENS_END_

#endif
