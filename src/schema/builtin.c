#include "schema/schema.h"

#define FIELD(Struct, member, field_kind) \
    { .name = #member, .kind = ENS_FIELD_##field_kind, .offset = offsetof(Struct, member) }

static bool add(ens_rulebook *book, SpaceId space, ens_type_desc desc) {
    return ens_add_hidden_type(book, space, &desc) != NULL;
}

/* The one that callers can name. */
static bool add_child(ens_rulebook *book) {
    if (ens_define(book, ens_child)) return false;
    book->types.items[CHILD_COLUMN]->sealed = true;
    book->user_types.count = 0;
    return true;
}

bool ens_add_builtins(ens_rulebook *book) {
    const ens_field_desc timer[] = {
        FIELD(Timer, due, INT64),    FIELD(Timer, period, INT64), FIELD(Timer, order, UINT64),
        FIELD(Timer, owner, UINT32), FIELD(Timer, event, UINT16), FIELD(Timer, rule, UINT16),
    };
    const ens_field_desc attachment[] = {
        FIELD(Attachment, order, UINT64),           FIELD(Attachment, bundle, UINT32),
        FIELD(Attachment, subject, UINT32),         FIELD(Attachment, holder, UINT32),
        FIELD(Attachment, of_subject.next, UINT32), FIELD(Attachment, of_subject.previous, UINT32),
        FIELD(Attachment, of_holder.next, UINT32),  FIELD(Attachment, of_holder.previous, UINT32),
    };
    const ens_field_desc clock[] = {
        FIELD(Clock, tick, INT64),
        FIELD(Clock, timers_ordered, UINT64),
        FIELD(Clock, attachments_ordered, UINT64),
        FIELD(Clock, ended, BOOL),
    };
    const ens_field_desc attached[] = {
        FIELD(Attached, ring.first, UINT32),    FIELD(Attached, ring.count, UINT32),
        FIELD(Attached, first.order, UINT64),   FIELD(Attached, first.attachment, ATTACHMENT),
        FIELD(Attached, first.holder, UINT32),  FIELD(Attached, first.bundle, UINT32),
        FIELD(Attached, second.order, UINT64),  FIELD(Attached, second.attachment, ATTACHMENT),
        FIELD(Attached, second.holder, UINT32), FIELD(Attached, second.bundle, UINT32),
    };
    const ens_field_desc head[] = {FIELD(RingHead, first, UINT32), FIELD(RingHead, count, UINT32)};
    const ens_field_desc links[] = {FIELD(RingLinks, next, UINT32), FIELD(RingLinks, previous, UINT32)};
    const ens_field_desc seed[] = {{.name = "seed", .kind = ENS_FIELD_UINT64}};

#define DESC(name, kind, fields, Struct) \
    (ens_type_desc) { name, ENS_TYPE_##kind, fields, COUNT_OF(fields), sizeof(Struct) }

    /* In the order of their numbers. */
    return add(book, ENTITIES, (ens_type_desc){.name = "ens_entity"}) &&
           add(book, TIMERS, DESC("ens_timer", COMPONENT, timer, Timer)) &&
           add(book, ATTACHMENTS, DESC("ens_attachment", COMPONENT, attachment, Attachment)) && add_child(book) &&
           add(book, ENTITIES, DESC("ens_children", COMPONENT, head, RingHead)) &&
           add(book, ENTITIES, DESC("ens_timers", COMPONENT, head, RingHead)) &&
           add(book, ENTITIES, DESC("ens_attached", COMPONENT, attached, Attached)) &&
           add(book, ENTITIES, DESC("ens_held", COMPONENT, head, RingHead)) &&
           add(book, TIMERS, DESC("ens_timer_links", COMPONENT, links, RingLinks)) &&
           add(book, ENTITIES, DESC("ens_clock", SINGLETON, clock, Clock)) &&
           add(book, ENTITIES, DESC("ens_seed", SINGLETON, seed, uint64_t));
}
