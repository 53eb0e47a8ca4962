/* Attachments, and their place in the order. */
#ifndef ENSUE_RULES_ATTACHMENTS_H
#define ENSUE_RULES_ATTACHMENTS_H

#include "rules/engine.h"
#include "store/ring.h"

#define ATTACHED ((Ring){ATTACHED_COLUMN, ATTACHMENT_COLUMN, offsetof(Attachment, of_subject)})
#define HELD     ((Ring){HELD_COLUMN, ATTACHMENT_COLUMN, offsetof(Attachment, of_holder)})

/* What attached_turn_key has room for. */
#define MAX_ATTACHMENT_ORDER (UINT64_C(1) << 40)

void ens_init_attachments(Store *store);

/* Call it after a change to the subject's ring, which has touched its head. */
void ens_copy_first_ties(Store *store, uint32_t subject);

/* Whether a destroyed subject's attachments can be walked. Ghosts can come from a file, so it looks at each. */
bool ens_has_ghost_ties(Store *store, uint32_t subject);

HOT_INLINE Attachment *attachment_at(Store *store, uint32_t slot) {
    return (Attachment *)(void *)store->columns[ATTACHMENT_COLUMN].values.blocks[slot / 64] + slot % 64;
}

HOT_INLINE Attached *attached_at(const Store *store, uint32_t subject) {
    return (Attached *)(void *)store->columns[ATTACHED_COLUMN].values.blocks[subject / 64] + subject % 64;
}

HOT_INLINE Tie tie_at(Store *store, uint32_t slot) {
    const Attachment *attachment = attachment_at(store, slot);
    return (Tie){attachment->order, {id_at(&store->spaces[ATTACHMENTS], slot)}, attachment->holder, attachment->bundle};
}

/* Sorts a rule's call among all others: by rank, and then by its entity's slot, or by its attachment. */
static inline uint64_t turn_key(const Rule *rule, uint64_t within_rank) {
    return (uint64_t)rule->rank << 48 | within_rank;
}
static inline uint64_t attached_turn_key(const Rule *rule, uint64_t order) {
    return turn_key(rule, order * ENS_MAX_BUNDLE + rule->place);
}

HOT_INLINE void set_attachment(const Store *store, ens_call *call, const Tie *tie) {
    call->holder = entity_at(store, tie->holder);
    call->attachment = tie->attachment;
}

HOT_INLINE void clear_attachment(ens_call *call) { call->holder.id = call->attachment.id = 0; }

#endif
