#include "history/soundness.h"

#include "rules/attachments.h"
#include "rules/choices.h"
#include "rules/events.h"
#include "rules/pause.h"

enum { OF_CHILDREN, OF_TIMERS, OF_SUBJECT, OF_HOLDER, RINGS };

typedef struct Audit {
    ens_world *world;
    Store *store;
    bool is_whole, allows_orphans;

    /* Members less the counts in heads. If that is 0 and each ring is whole, then each member is in its ring. */
    int64_t balance[RINGS];

    /* If it is not whole: the records to check, and once a long ring needs it, their positions from 1 by write_key. */
    Stretch records;
    Table positions;
} Audit;

static Ring ring_at(int ring) {
    const Ring rings[RINGS] = {CHILDREN, OWNED_TIMERS, ATTACHED, HELD};
    return rings[ring];
}

/* The column whose values say who owns a ring's members. */
static uint16_t owning_column(int ring) { return ring == OF_TIMERS ? TIMER_COLUMN : ring_at(ring).members; }

/* Given such a value, or NULL. NOWHERE if it is in no ring. */
static uint32_t owner_in(int ring, const void *value) {
    const Attachment *attachment = value;
    if (!value) return NOWHERE;
    switch (ring) {
    case OF_CHILDREN: return MIN(slot_of(((const ens_child *)value)->parent.id), ENS_MAX_ENTITIES);
    case OF_TIMERS: return MIN(((const Timer *)value)->owner, ENS_MAX_ENTITIES);
    case OF_SUBJECT: return MIN(attachment->subject, ENS_MAX_ENTITIES);
    default: return attachment->holder == attachment->subject ? NOWHERE : MIN(attachment->holder, ENS_MAX_ENTITIES);
    }
}

static void *find(Store *store, uint16_t column, uint32_t slot) {
    return is_present(&store->columns[column], slot) ? value_at(&store->columns[column], slot) : NULL;
}

static bool require(const Audit *audit, bool is_sound, const char *what, uint32_t slot) {
    if (!is_sound)
        REPORT(audit->store, ENS_ERROR_CORRUPT, "it is malformed: %s at slot %u makes no sense", what, (unsigned)slot);
    return is_sound;
}

bool ens_may_lie_at(const Column *column, Stretch slots) {
    const Column *alive = column->space->alive;
    uint16_t number = column->head.number;
    bool suits_world =
        column->values.single || number == ENTITY_COLUMN || (number >= CHILDREN_COLUMN && number <= CHOICE_COLUMN);
    if ((!slots.first && !suits_world) || (column->values.single && slots.end > 1)) return false;
    if (number == PARCEL_COLUMN || column->type->is_cache) return false;
    return column == alive || (slots.end <= alive->head.limit && find_bit(alive->head.present, (slots.end + 63) / 64,
                                                                          slots.first, UINT64_MAX) >= slots.end);
}

/* Rings. Those to check are listed in store->pairs, once with each member that was written, or with 0. */

enum { SLOT_BITS = 31, SLOT_MASK = INT32_MAX };

static void suspect(const Audit *audit, int ring, uint32_t owner, uint32_t member) {
    if (is_present(&audit->store->columns[ring_at(ring).heads], owner))
        push_pair(&audit->store->memory, &audit->store->pairs,
                  ((uint64_t)ring << SLOT_BITS | owner) << SLOT_BITS | member, 0);
}

static void tally(Audit *audit, int ring, uint16_t column, uint32_t slot, const void *before) {
    const void *after = find(audit->store, column, slot);
    if (column == ring_at(ring).heads) {
        audit->balance[ring] += before ? ((const RingHead *)before)->count : 0;
        audit->balance[ring] -= after ? ((const RingHead *)after)->count : 0;
    }
    if (column == ring_at(ring).heads || column == ENTITY_COLUMN) suspect(audit, ring, slot, 0);
    if (column != owning_column(ring) && column != ring_at(ring).members) return;

    uint32_t owner = owner_in(ring, find(audit->store, owning_column(ring), slot));
    uint32_t old_owner = column == owning_column(ring) ? owner_in(ring, before) : owner;
    audit->balance[ring] += (owner != NOWHERE) - (old_owner != NOWHERE);
    if (audit->is_whole || (owner == old_owner && column != ring_at(ring).members)) return;
    suspect(audit, ring, owner, slot);
    suspect(audit, ring, old_owner, slot);
}

static bool is_member(Store *store, int ring, uint32_t member, uint32_t owner) {
    const void *value = find(store, owning_column(ring), member);
    if (owner_in(ring, value) != owner || !is_present(&store->columns[ring_at(ring).members], member)) return false;
    return ring != OF_CHILDREN || ((const ens_child *)value)->parent.id == entity_at(store, owner).id;
}

static bool is_whole_ring(Store *store, int ring, uint32_t owner) {
    RingHead head = head_of(store, ring_at(ring), owner);
    if (!head.count || !is_member(store, ring, head.first, owner)) return false;
    for (uint32_t member = head.first, left = head.count; left-- > 0;) {
        uint32_t next = links_of(store, ring_at(ring), member)->next;
        if ((next == head.first) != (left == 0) || !is_member(store, ring, next, owner) ||
            links_of(store, ring_at(ring), next)->previous != member) {
            return false;
        }
        member = next;
    }
    return true;
}

/* A ring that was whole, and the members that have been written since. It is whole still if its links agree, those that
 * stayed put are in their old order, and all others lie between those. That takes no walk over the rest. */
typedef struct Splice {
    Audit *audit;
    int ring;
    uint32_t owner;
    const Pair *written, *end;
} Splice;

static const void *find_old(const Splice *splice, uint16_t column, uint32_t slot) {
    Store *store = splice->audit->store;
    uint64_t position = table_get(&splice->audit->positions, write_key(column, slot));
    const Record *record = position ? &store->journal.records.items[position - 1] : NULL;
    if (!record) return find(store, column, slot);
    return record->kind == WAS_VALUE ? record_image(record, store->columns[column].values.size) : NULL;
}

/* Both give links to 0 for what is no member. */
static RingLinks old_links(const Splice *splice, uint32_t slot) {
    RingLinks links = {0};
    const char *value = find_old(splice, ring_at(splice->ring).members, slot);
    if (value && owner_in(splice->ring, find_old(splice, owning_column(splice->ring), slot)) == splice->owner)
        memcpy(&links, value + ring_at(splice->ring).offset, sizeof links);
    return links;
}

static RingLinks new_links(const Splice *splice, uint32_t slot) {
    Store *store = splice->audit->store;
    return is_member(store, splice->ring, slot, splice->owner) ? *links_of(store, ring_at(splice->ring), slot)
                                                               : (RingLinks){0};
}

static bool is_linked(const Splice *splice, uint32_t slot) {
    RingLinks links = new_links(splice, slot);
    return !is_member(splice->audit->store, splice->ring, slot, splice->owner) ||
           (new_links(splice, links.next).previous == slot && new_links(splice, links.previous).next == slot);
}

static bool stayed_put(const Splice *splice, uint32_t slot) {
    RingLinks was = old_links(splice, slot), is = new_links(splice, slot);
    return was.next && is.next && (was.next == is.next || was.previous == is.previous);
}

static bool is_sound_splice(const Splice *splice) {
    const RingHead *old_head = find_old(splice, ring_at(splice->ring).heads, splice->owner);
    RingHead head = head_of(splice->audit->store, ring_at(splice->ring), splice->owner);
    int64_t count = old_head ? old_head->count : 0, unreached = 0;
    for (const Pair *pair = splice->written; pair < splice->end; pair++) {
        uint32_t slot = pair->key & SLOT_MASK;
        RingLinks was = old_links(splice, slot), is = new_links(splice, slot);
        if (!is_linked(splice, slot) || !is_linked(splice, was.next) || !is_linked(splice, was.previous)) return false;
        count += (is.next != 0) - (was.next != 0);
        unreached += is.next && !stayed_put(splice, slot);
    }
    for (const Pair *pair = splice->written; pair < splice->end; pair++) {
        uint32_t slot = pair->key & SLOT_MASK, was = old_links(splice, slot).next, is = new_links(splice, slot).next;
        if (!stayed_put(splice, slot)) continue;
        while (!stayed_put(splice, was)) was = old_links(splice, was).next;
        for (; !stayed_put(splice, is); unreached--) is = new_links(splice, is).next;
        if (was != is) return false;
    }
    return !unreached && count == head.count && new_links(splice, head.first).next;
}

static bool list_positions(Audit *audit) {
    Store *store = audit->store;
    for (uint32_t at = audit->positions.count ? 0 : audit->records.end; at > audit->records.first; at--) {
        const Record *record = &store->journal.records.items[at - 1];
        if (record->column < BUILTIN_COUNT &&
            !table_put(&store->memory, &audit->positions, write_key(record->column, record->slot), at))
            return false;
    }
    return true;
}

static bool is_sound_ring(const Splice *splice) {
    enum { STEPS_FOR_A_SPLICE = 16 };
    Audit *audit = splice->audit;
    uint32_t count = head_of(audit->store, ring_at(splice->ring), splice->owner).count;
    bool is_spliced = !audit->is_whole && count / STEPS_FOR_A_SPLICE > splice->end - splice->written &&
                      list_positions(audit) && !table_get(&audit->positions, write_key(ENTITY_COLUMN, splice->owner));
    return (is_spliced && is_sound_splice(splice)) || is_whole_ring(audit->store, splice->ring, splice->owner);
}

/* Walks up from a parent, and marks the way. A walk that meets its own marks is in a loop. */
static bool has_root(Store *store, uint32_t slot) {
    Column *children = &store->columns[CHILD_COLUMN];
    uint32_t first = store->doomed.count;
    for (; is_present(children, slot) && !test_bit(children->flipped, slot);
         slot = owner_in(OF_CHILDREN, value_at(children, slot))) {
        uint32_t *marked = array_push(&store->memory, &store->doomed);
        if (!marked) return true;
        *marked = slot;
        set_bit(children->flipped, slot);
    }
    for (uint32_t i = first; i < store->doomed.count; i++) {
        if (store->doomed.items[i] == slot) return false;
    }
    return true;
}

static bool check_rings(Audit *audit) {
    Store *store = audit->store;
    for (int ring = 0; ring < RINGS; ring++)
        require(audit, audit->balance[ring] == 0, store->columns[ring_at(ring).heads].type->desc.name, 0);
    ens_sort_unique(store);
    ens_journal_forget_changes(store);
    store->doomed.count = 0;
    for (uint32_t i = 0, end = 0; i < store->pairs.count && !failure_of(audit->world); i = end) {
        const Pair *pairs = store->pairs.items;
        uint64_t key = pairs[i].key >> SLOT_BITS;
        while (end < store->pairs.count && pairs[end].key >> SLOT_BITS == key) end++;
        int ring = (int)(key >> SLOT_BITS);
        uint32_t owner = key & SLOT_MASK;
        Column *heads = &store->columns[ring_at(ring).heads];
        bool is_sound = is_sound_ring(&(Splice){audit, ring, owner, pairs + i, pairs + end}) &&
                        (ring != OF_CHILDREN || has_root(store, owner));
        if (require(audit, is_sound, heads->type->desc.name, owner) && ring == OF_SUBJECT &&
            write_value(store, heads, owner))
            ens_copy_first_ties(store, owner);
    }
    while (store->doomed.count)
        clear_bit(store->columns[CHILD_COLUMN].flipped, store->doomed.items[--store->doomed.count]);
    ens_table_free(&store->memory, &audit->positions);
    return !failure_of(audit->world);
}

/* Single slots. */

static void give_default(Store *store, Column *column, uint32_t slot) {
    char *value = is_present(column, slot) ? NULL : prepare_value(store, column, slot);
    if (!value) return;
    copy_bytes(value, column->type->defaults, column->values.size);
    set_present(column, slot);
}

/* An event that has gained its first field needs a payload. */
static bool is_sound_timer(const Audit *audit, uint32_t slot) {
    Store *store = audit->store;
    const Timer *timer = find(store, TIMER_COLUMN, slot);
    if (!timer) return true;
    Column *payload = &store->columns[timer->event];
    const Rule *rule = rule_at(store->book, timer->rule);
    bool is_sound = timer->event ? is_event(payload->type) && !rule
                    : rule       ? rule->step == ENS_STEP_EVERY && timer->period > 0
                                 : audit->allows_orphans;
    is_sound &= timer->due >= (audit->is_whole ? audit->world->clock->tick : 0) && timer->due <= 2 * ENS_MAX_TICKS &&
                timer->period >= 0 && timer->period <= ENS_MAX_TICKS && find(store, TIMER_LINKS_COLUMN, slot);
    EACH_COLUMN(&store->spaces[TIMERS], slot, column,
                is_sound &= column->sealed || column == payload || !is_present(column, slot))
    if (is_sound && payload->values.size) give_default(store, payload, slot);
    return is_sound;
}

static Column *tag_of(Store *store, const Attachment *attachment) {
    const Bundle *bundle = attachment && attachment->bundle ? bundle_at(store->book, attachment->bundle) : NULL;
    return bundle && bundle->has_bystanders ? &store->columns[bundle->column] : NULL;
}

static bool is_sound_attachment(const Audit *audit, uint32_t slot, const Attachment *before) {
    Store *store = audit->store;
    const Attachment *attachment = find(store, ATTACHMENT_COLUMN, slot);
    Column *old_tag = tag_of(store, before), *tag = tag_of(store, attachment);
    if (old_tag && old_tag != tag) remove_value(store, old_tag, slot);
    if (tag) give_default(store, tag, slot);
    return !attachment || ((attachment->bundle || audit->allows_orphans) && attachment->order < MAX_ATTACHMENT_ORDER &&
                           (attachment->holder != attachment->subject || !attachment->of_holder.next));
}

/* It is another asking than any before, so it gets a ticket. */
static bool is_sound_choice(const Audit *audit, uint32_t player) {
    Store *store = audit->store;
    Choice *choice = find(store, CHOICE_COLUMN, player);
    if (!choice) return true;
    ens_issue_ticket(audit->world, choice);
    const Type *event = NULL;
    for (Parcels at = parcels_of(&store->pool, choice->options); next_parcel(&at); event = at.type) {
        if (!at.value || !is_event(at.type) || (event && at.type != event)) return false;
    }
    return event || audit->allows_orphans;
}

static bool is_sound_slot(Space *space, uint32_t slot) {
    bool in_use = is_present(space->alive, slot), is_sound = !in_use || space->slots[slot].generation;
    if (!in_use) EACH_COLUMN(space, slot, column, is_sound &= !is_present(column, slot))
    return is_sound;
}

/* `before` is the value that it had when the state was last sound, or NULL. */
static void check_builtin(Audit *audit, Column *column, uint32_t slot, const void *before) {
    uint16_t number = column->head.number;
    for (int ring = 0; ring < RINGS; ring++) tally(audit, ring, number, slot, before);
    bool is_sound = column->type->space == TIMERS ? is_sound_timer(audit, slot)
                    : number == ATTACHMENT_COLUMN ? is_sound_attachment(audit, slot, before)
                                                  : number != CHOICE_COLUMN || is_sound_choice(audit, slot);
    is_sound &= column != column->space->alive || is_sound_slot(column->space, slot);
    require(audit, is_sound, column->type->desc.name, slot);
}

static bool check_world(Audit *audit) {
    const Clock *clock = audit->world->clock;
    return require(audit, is_alive(audit->store, ENS_WORLD), "the world's entity", 0) &&
           require(audit,
                   clock->tick >= 0 && clock->tick <= ENS_MAX_TICKS &&
                       clock->attachments_ordered < MAX_ATTACHMENT_ORDER / 2,
                   "the clock", 0) &&
           check_rings(audit);
}

static bool is_builtin(const Column *column) { return column->sealed || column->type->space == TIMERS; }

static bool have_generations(const Space *space) {
    bool all_have = true;
    for (uint32_t slot = 0; slot < space->alive->head.limit; slot++)
        if (UNLIKELY(!space->slots[slot].generation)) all_have &= !test_bit(space->alive->head.present, slot);
    return all_have;
}

bool ens_check_state(ens_world *world, bool allows_orphans) {
    Store *store = &world->store;
    Audit audit = {.world = world, .store = store, .is_whole = true, .allows_orphans = allows_orphans};
    store->pairs.count = 0;
    require(&audit, have_generations(&store->spaces[ENTITIES]), "an entity", 0);
    for (Column *column = store->columns + TIMER_COLUMN; column < store->columns + store->book->types.count; column++) {
        if (!is_builtin(column) || column->type->is_cache) continue;
        for (uint32_t slot = 0; !failure_of(world) && (slot = next_present(column, slot)) != NOWHERE; slot++)
            check_builtin(&audit, column, slot, NULL);
    }
    return !failure_of(world) && check_world(&audit);
}

bool ens_check_records(ens_world *world, uint32_t from) {
    Store *store = &world->store;
    Audit audit = {.world = world, .store = store, .records = {from, store->journal.records.count}};
    store->pairs.count = 0;
    for (uint32_t at = from; at < audit.records.end && !failure_of(world); at++) {
        const Record record = store->journal.records.items[at];
        Column *column = &store->columns[record.column];
        bool is_placed = is_present(column, record.slot)
                             ? ens_may_lie_at(column, (Stretch){record.slot, record.slot + 1})
                             : !column->values.single && !column->type->is_cache;
        if (require(&audit, is_placed, column->type->desc.name, record.slot) && is_builtin(column) &&
            (record.flags & SETS_TOUCHED))
            check_builtin(&audit, column, record.slot,
                          record.kind == WAS_VALUE ? record_image(&record, column->values.size) : NULL);
    }
    return !failure_of(world) && check_world(&audit) && !journal_gather(store) &&
           ens_catch_up(store, &store->columns[TIMER_COLUMN]) &&
           require(&audit, first_due_tick(&world->schedule) >= world->clock->tick,
                   "the clock, which has passed a timer,", 0);
}
