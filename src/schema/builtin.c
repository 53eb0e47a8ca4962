#include "schema/schema.h"

/* Saves hold these names. */
#define NAMED_FIELD(field_name, Struct, member, field_kind) \
    { .name = (field_name), .kind = ENS_FIELD_##field_kind, .offset = offsetof(Struct, member) }
#define FIELD(Struct, member, field_kind) NAMED_FIELD(#member, Struct, member, field_kind)

#define PARCELS_FIELD(Struct, member)                                                  \
    {                                                                                  \
        .name = #member, .kind = ENS_FIELD_LIST, .item_kind = (ens_field_kind)PARCELS, \
        .offset = offsetof(Struct, member)                                             \
    }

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
        FIELD(Attachment, order, UINT64),
        FIELD(Attachment, bundle, UINT32),
        FIELD(Attachment, subject, UINT32),
        FIELD(Attachment, holder, UINT32),
        NAMED_FIELD("next", Attachment, of_subject.next, UINT32),
        NAMED_FIELD("previous", Attachment, of_subject.previous, UINT32),
        NAMED_FIELD("next_held", Attachment, of_holder.next, UINT32),
        NAMED_FIELD("previous_held", Attachment, of_holder.previous, UINT32),
    };
    const ens_field_desc clock[] = {
        FIELD(Clock, tick, INT64),
        FIELD(Clock, timers_ordered, UINT64),
        FIELD(Clock, attachments_ordered, UINT64),
        FIELD(Clock, ended, BOOL),
    };
    const ens_field_desc choice[] = {PARCELS_FIELD(Choice, options), FIELD(Choice, rule, UINT16),
                                     FIELD(Choice, cancellable, BOOL)};
    const ens_field_desc pause[] = {PARCELS_FIELD(Pause, queue), PARCELS_FIELD(Pause, backlog),
                                    PARCELS_FIELD(Pause, cancel), FIELD(Pause, paused, BOOL)};
    const ens_field_desc parcel[] = {
        FIELD(Parcel, role, UINT8),        FIELD(Parcel, has_value, BOOL), FIELD(Parcel, type, UINT16),
        FIELD(Parcel, rule, UINT16),       FIELD(Parcel, phase, UINT16),   FIELD(Parcel, slot, UINT32),
        FIELD(Parcel, generation, UINT32),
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
           add(book, ENTITIES, DESC("ens_attached", COMPONENT, head, Attached)) &&
           add(book, ENTITIES, DESC("ens_held", COMPONENT, head, RingHead)) &&
           add(book, ENTITIES, DESC("ens_choice", COMPONENT, choice, Choice)) &&
           add(book, TIMERS, DESC("ens_timer_links", COMPONENT, links, RingLinks)) &&
           add(book, ENTITIES, DESC("ens_clock", SINGLETON, clock, Clock)) &&
           add(book, ENTITIES, DESC("ens_seed", SINGLETON, seed, uint64_t)) &&
           add(book, ENTITIES, DESC("ens_pause", SINGLETON, pause, Pause)) &&
           add(book, ENTITIES, DESC("ens_parcel", COMPONENT, parcel, Parcel));
}
