/* Attachments, and their place in the order. */
#ifndef ENSUE_RULES_ATTACHMENTS_H
#define ENSUE_RULES_ATTACHMENTS_H

#include "rules/engine.h"
#include "store/ring.h"

#define ATTACHED ((Ring){ATTACHED_COLUMN, ATTACHMENT_COLUMN, offsetof(Attachment, of_subject)})

void ens_init_attachments(Store *store);

HOT_INLINE Attachment *attachment_at(Store *store, uint32_t slot) {
    return (Attachment *)(void *)store->columns[ATTACHMENT_COLUMN].values.blocks[slot / 64] + slot % 64;
}

/* Sorts a rule's call among all others: by rank, and then by its entity's slot, or by its attachment. */
static inline uint64_t turn_key(const Rule *rule, uint64_t within_rank) {
    return (uint64_t)rule->rank << 48 | within_rank;
}
static inline uint64_t attached_turn_key(const Rule *rule, const Attachment *attachment) {
    return turn_key(rule, attachment->order * ENS_MAX_BUNDLE + rule->place);
}

HOT_INLINE void set_attachment(Store *store, ens_call *call, uint32_t slot) {
    call->holder = entity_at(store, attachment_at(store, slot)->holder);
    call->attachment.id = id_at(&store->spaces[ATTACHMENTS], slot);
}

HOT_INLINE void clear_attachment(ens_call *call) { call->holder.id = call->attachment.id = 0; }

#endif
