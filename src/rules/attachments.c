/* Attachments: a bundle of rules, tied to a subject and a holder. */
#include "rules/attachments.h"

void ens_copy_first_ties(Store *store, uint32_t subject) {
    Attached *attached = attached_at(store, subject);
    RingHead at = attached->ring;
    attached->first = at.count > 0 ? tie_at(store, at.first) : (Tie){0};
    attached->second = at.count > 1 ? tie_at(store, attachment_at(store, at.first)->of_subject.next) : (Tie){0};
}

bool ens_has_ghost_ties(Store *store, uint32_t subject) {
    const Column *attachments = &store->columns[ATTACHMENT_COLUMN];
    if (!is_ghost(&store->columns[ATTACHED_COLUMN], subject)) return false;
    RingHead at = *head_at(store, ATTACHED, subject);
    if (at.count > attachments->space->limit) return false;
    for (; at.count; step_ring(store, ATTACHED, &at)) {
        if (!is_reserved(attachments, at.first)) return false;
        const Attachment *attachment = attachment_at(store, at.first);
        if (attachment->bundle - 1 >= store->book->bundles.count ||
            attachment->holder >= store->spaces[ENTITIES].limit || attachment->order >= MAX_ATTACHMENT_ORDER) {
            return false;
        }
    }
    return true;
}

static bool join_subject(Store *store, uint32_t subject, uint32_t slot) {
    if (!ens_ring_insert(store, ATTACHED, subject, slot, 0)) return false;
    ens_copy_first_ties(store, subject);
    return true;
}

static bool leave_subject(Store *store, uint32_t subject, uint32_t slot) {
    if (!attachment_at(store, slot)->of_subject.next || !is_present(&store->columns[ATTACHED_COLUMN], subject))
        return true;
    if (!ens_ring_remove(store, ATTACHED, subject, slot)) return false;
    ens_copy_first_ties(store, subject);
    return true;
}

/* An attachment leaves the rings of those who live on. A dying entity's own ring goes with it, and stays readable. */
static bool end_attachment(Store *store, uint32_t slot, bool subject_lives, bool holder_lives) {
    const Attachment *attachment = attachment_at(store, slot);
    return (!subject_lives || leave_subject(store, attachment->subject, slot)) &&
           (!holder_lives || ens_ring_remove(store, HELD, attachment->holder, slot)) &&
           ens_space_vacate(store, &store->spaces[ATTACHMENTS], slot);
}

static bool end_all(Store *store, Ring ring, uint32_t owner, bool is_subject) {
    for (RingHead at = head_of(store, ring, owner); at.count; step_ring(store, ring, &at)) {
        if (is_present(&store->columns[ATTACHMENT_COLUMN], at.first) &&
            !end_attachment(store, at.first, !is_subject, is_subject))
            return false;
    }
    return true;
}

static bool untie_subject(Store *store, uint32_t slot) { return end_all(store, ATTACHED, slot, true); }
static bool untie_holder(Store *store, uint32_t slot) { return end_all(store, HELD, slot, false); }

void ens_init_attachments(Store *store) {
    store->columns[ATTACHED_COLUMN].untie = untie_subject;
    store->columns[HELD_COLUMN].untie = untie_holder;
}

/* Returns its slot, or NOWHERE. */
static uint32_t add_attachment(ens_world *world, const Bundle *bundle, uint32_t subject, uint32_t holder) {
    Store *store = &world->store;
    Space *space = &store->spaces[ATTACHMENTS];
    Column *tag = &store->columns[bundle->column];
    uint32_t slot = ens_space_next(store, space);
    if (slot == NOWHERE || !write_clock(world) || (bundle->has_bystanders && !prepare_value(store, tag, slot)) ||
        !ens_space_claim(store, space, slot)) {
        return NOWHERE;
    }
    *attachment_at(store, slot) = (Attachment){
        .order = world->clock->attachments_ordered++, .bundle = bundle->label, .subject = subject, .holder = holder};
    if (bundle->has_bystanders) set_present(tag, slot);
    bool tied =
        join_subject(store, subject, slot) && (holder == subject || ens_ring_insert(store, HELD, holder, slot, 0));
    return tied ? slot : NOWHERE;
}

ens_attachment ens_attach(ens_world *world, ens_entity subject, const char *name, ens_entity holder) {
    Store *store = &world->store;
    ens_attachment none = {0};
    if (store->journal.lock) return ens_refuse_write(store, __func__), none;
    const Bundle *bundle = names_find(&store->book->bundle_names, name);
    if (!bundle)
        return FAIL(world, ENS_ERROR_UNKNOWN_NAME, "ens_attach: no rule is in a bundle named \"%s\"", shown(name)),
               none;
    if (!holder.id) holder = subject;
    if (!may_use(store, __func__, subject) || !may_use(store, __func__, holder)) return none;
    Mark mark = begin_atomic(store);
    uint32_t slot = add_attachment(world, bundle, slot_of(subject.id), slot_of(holder.id));
    return end_atomic(store, mark, slot != NOWHERE) ? (ens_attachment){id_at(&store->spaces[ATTACHMENTS], slot)} : none;
}

ens_status ens_detach(ens_world *world, ens_attachment attachment) {
    Store *store = &world->store;
    if (store->journal.lock) return ens_refuse_write(store, __func__);
    if (!is_in_use(&store->spaces[ATTACHMENTS], attachment.id)) return ENS_OK;
    Mark mark = begin_atomic(store);
    return end_atomic(store, mark, end_attachment(store, slot_of(attachment.id), true, true)) ? ENS_OK
                                                                                              : ENS_ERROR_MEMORY;
}

ens_attachment_info ens_read_attachment(const ens_world *world, ens_attachment handle) {
    Store *store = store_of(world);
    note_slot(store, READ_COMPONENT, ATTACHMENT_COLUMN, handle.id);
    if (!is_in_use(&store->spaces[ATTACHMENTS], handle.id)) return (ens_attachment_info){0};
    const Attachment *attachment = attachment_at(store, slot_of(handle.id));
    return (ens_attachment_info){bundle_at(store->book, attachment->bundle)->name,
                                 entity_at(store, attachment->subject), entity_at(store, attachment->holder)};
}

uint32_t ens_attachments_of(const ens_world *world, ens_entity subject, ens_attachment *out, uint32_t capacity) {
    return ens_ring_list(store_of(world), ATTACHED, subject, out, capacity);
}
