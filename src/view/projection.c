/* Which entities a projection has, and how they are tied together. */
#include "view/projection.h"

#include "history/load.h"
#include "rules/attachments.h"

Projection *ens_create_projection(ens_world *real, ens_entity viewer) {
    ens_world *world = ens_create_scratch_world(real);
    Projection *projection = world ? ens_allocate(&real->store.memory, sizeof *projection) : NULL;
    if (!projection) return ens_destroy_world(world), NULL;
    *projection = (Projection){.real = real, .world = world, .viewer = viewer};
    ens_end_all_timers(world);

    /* An entity that goes out of sight has not died. */
    world->store.has_links = false;

    /* A masked payload outlasts the action that made it. */
    world->keeps_values = 1;
    ens_note_all(projection);
    return projection;
}

void ens_destroy_projection(Projection *projection) {
    if (!projection) return;
    const Memory *memory = memory_of(projection);
    array_free(memory, &projection->seen);
    array_free(memory, &projection->due);
    array_free(memory, &projection->departed);
    array_free(memory, &projection->real_slots);
    array_free(memory, &projection->real_orders);
    array_free(memory, &projection->shuffles);
    array_free(memory, &projection->sightings);
    ens_table_free(memory, &projection->wide_reads);
    ens_table_free(memory, &projection->referrers);
    array_free(memory, &projection->sorted);
    array_free(memory, &projection->value);
    array_free(memory, &projection->items);
    ens_destroy_world(projection->world);
    ens_release(&projection->real->store.memory, projection, sizeof *projection);
}

/* Asking the predicate. */

static bool note_reading(void *context, const Reading *reading) {
    Projection *projection = context;
    uint32_t slot = slot_of(reading->id);
    bool is_of_slot = reading->kind == READ_FIELD || reading->kind == READ_COMPONENT || reading->kind == READ_ENTITY;
    if (is_of_slot && slot == projection->asking &&
        projection->real->store.columns[reading->column].type->space == ENTITIES)
        return true;
    uint64_t key = write_key(reading->kind == READ_ENTITY ? ANY_COLUMN : reading->column, is_of_slot ? slot : NOWHERE);
    table_put(memory_of(projection), &projection->wide_reads, key, 1);
    return true;
}

static uint32_t real_parent(Projection *projection, uint32_t slot) {
    Column *children = &projection->real->store.columns[CHILD_COLUMN];
    return is_present(children, slot) ? slot_of(load_word(value_at(children, slot))) : NOWHERE;
}

/* Its children and attachments do not go with it. */
static void take_out(Projection *projection, uint32_t slot) {
    Seen *seen = seen_at(projection, slot);
    for (ens_entity child;
         (child = ens_child_at(projection->world, seen->handle, 0)).id && !failure_of(projection->world);)
        ens_set_parent(projection->world, child, ENS_NONE, ENS_NONE);
    ens_destroy(projection->world, seen->handle);
    seen->former = seen->handle;
    seen->handle = ENS_NONE;
}

static void make_ties_due(Projection *projection, uint32_t slot) {
    Store *real = &projection->real->store;
    make_due(projection, slot, COPY | REORDER);
    if (real_parent(projection, slot) != NOWHERE) make_due(projection, real_parent(projection, slot), REORDER);
    for (RingHead at = head_of(real, HELD, slot); at.count; step_ring(real, HELD, &at))
        make_due(projection, attachment_at(real, at.first)->subject, COPY);
}

static void set_sight(Projection *projection, uint32_t slot, uint32_t generation, ens_sight sight) {
    Seen *seen = seen_at(projection, slot), before = *seen;
    bool is_new = generation != seen->generation;
    bool is_lost =
        (seen->flags & RENEWED) || ((seen->flags & SHUFFLED) && (sight != ENS_SEES_ALL || seen->sight != ENS_SEES_ALL));
    bool is_back = (seen->flags & RENEWED) || (projection->has_jumped && seen->sight == ENS_SEES_NOTHING);
    if (slot && seen->handle.id && (is_new || is_lost || sight == ENS_SEES_NOTHING)) take_out(projection, slot);
    if (is_new)
        *seen = (Seen){.handle = slot ? ENS_NONE : ENS_WORLD, .generation = generation, .flags = seen->flags & DUE};
    if (!is_new && seen->sight != sight && push(projection, &projection->departed, slot))
        seen->former_sight = seen->sight;
    if (seen->former.id && seen->sight == sight) push(projection, &projection->departed, slot);
    seen->sight = (uint8_t)sight;
    if ((seen->flags & SHUFFLED) || (is_back && real_parent(projection, slot) != NOWHERE)) seen->flags |= ANONYMOUS;
    if (sight == ENS_SEES_ALL) seen->flags &= (uint8_t)~ANONYMOUS;
    if (!is_new && !is_lost && sight == before.sight && !((seen->flags ^ before.flags) & ANONYMOUS)) return;
    ens_make_referrers_due(projection, slot);
    make_ties_due(projection, slot);
}

static void ask(Projection *projection, uint32_t slot) {
    Store *real = &projection->real->store;
    const ens_sight_desc *predicate = &real->book->sight;
    bool is_there = is_present(&real->columns[ENTITY_COLUMN], slot);
    projection->asking = slot;
    ens_sight sight =
        is_there ? predicate->of_entity(projection->real, projection->viewer, entity_at(real, slot), predicate->user)
                 : ENS_SEES_NOTHING;
    set_sight(projection, slot, is_there ? real->head.slots[slot].generation : seen_at(projection, slot)->generation,
              valid_sight(sight));
}

static void ask_all_due(Projection *projection) {
    Store *real = &projection->real->store;
    if (projection->asks_all) ens_table_clear(memory_of(projection), &projection->wide_reads);
    for (uint32_t slot = 0;
         projection->asks_all && (slot = next_present(&real->columns[ENTITY_COLUMN], slot)) != NOWHERE; slot++)
        make_due(projection, slot, ASK);
    projection->asks_all = false;

    Diversion diversion;
    ens_divert_reads(real, &diversion);
    real->reporter.rule = "of_entity of ens_define_sight";
    real->reads = (Reads){note_reading, projection, true};
    for (uint32_t i = 0; i < projection->due.count && !failure_of(projection->world); i++) {
        if (seen_at(projection, projection->due.items[i])->flags & ASK) ask(projection, projection->due.items[i]);
    }
    ens_restore_reads(real, &diversion);
    real->reporter.rule = NULL;
    ens_renew_referrers(projection);
}

/* Families. */

static bool is_seen(const Projection *projection, uint32_t slot) {
    return slot == 0 || (slot < projection->seen.count && seen_at(projection, slot)->sight != ENS_SEES_NOTHING);
}

static void bring_in(Projection *projection, uint32_t slot) {
    ens_entity handle = seen_at(projection, slot)->handle = ens_spawn(projection->world);
    if (handle.id && cover(projection, &projection->real_slots, slot_of(handle.id)))
        projection->real_slots.items[slot_of(handle.id)] = slot;
}

/* The order of real slots could tell of hidden spawns, so those with no place in a family go by their looks. */
static void bring_in_roots(Projection *projection) {
    Pairs *roots = &projection->sorted;
    roots->count = 0;
    for (uint32_t i = 0; i < projection->due.count; i++) {
        uint32_t slot = projection->due.items[i], parent = real_parent(projection, slot);
        ens_entity handle = seen_at(projection, slot)->handle;
        bool is_root = !is_seen(projection, parent);
        if (handle.id &&
            ens_parent(projection->world, handle).id != (is_root ? 0 : seen_at(projection, parent)->handle.id) && slot)
            ens_set_parent(projection->world, handle, ENS_NONE, ENS_NONE);
        if (!handle.id && is_root && is_seen(projection, slot)) push_pair(memory_of(projection), roots, slot, slot);
    }
    sort_pairs(memory_of(projection), roots, 0);
    for (uint32_t i = 0; roots->count > 1 && i < roots->count; i++)
        roots->items[i].key = ens_hash_appearance(projection, (uint32_t)roots->items[i].value);
    sort_pairs(memory_of(projection), roots, 0);
    for (uint32_t i = 0; i < roots->count; i++) bring_in(projection, (uint32_t)roots->items[i].value);
}

/* One that has moved towards the end is put back when its turn comes, or all that it passed would move instead. */
static void set_aside_if_moved(Projection *projection, RingHead *placed, ens_entity child) {
    Store *store = &projection->world->store;
    RingHead next = *placed;
    step_ring(store, CHILDREN, &next);
    if (next.first != slot_of(child.id)) return;
    ens_set_parent(projection->world, entity_at(store, placed->first), ENS_NONE, ENS_NONE);
    *placed = next;
}

/* A child that it brings in joins the list of parents. */
static void place_children(Projection *projection, uint32_t parent) {
    Store *real = &projection->real->store, *store = &projection->world->store;
    ens_entity handle = seen_at(projection, parent)->handle;
    RingHead placed = head_of(store, CHILDREN, slot_of(handle.id));
    for (RingHead at = head_of(real, CHILDREN, parent); at.count && !failure_of(projection->world);
         step_ring(real, CHILDREN, &at)) {
        if (!is_seen(projection, at.first)) continue;
        if (!seen_at(projection, at.first)->handle.id) {
            bring_in(projection, at.first);
            push_pair(memory_of(projection), &projection->sorted, 0, at.first);
        }
        ens_entity child = seen_at(projection, at.first)->handle;
        if (placed.count > 1 && placed.first != slot_of(child.id)) set_aside_if_moved(projection, &placed, child);
        if (placed.count && placed.first == slot_of(child.id)) {
            step_ring(store, CHILDREN, &placed);
        } else {
            placed.count -= placed.count && ens_parent(projection->world, child).id == handle.id;
            ens_set_parent(projection->world, child, handle, placed.count ? entity_at(store, placed.first) : ENS_NONE);
        }
    }
}

static void place_all_children(Projection *projection) {
    Pairs *parents = &projection->sorted;
    parents->count = 0;
    for (uint32_t i = 0; i < projection->due.count; i++) {
        const Seen *seen = seen_at(projection, projection->due.items[i]);
        if (seen->handle.id && (seen->flags & REORDER))
            push_pair(memory_of(projection), parents, slot_of(seen->handle.id), projection->due.items[i]);
    }
    sort_pairs(memory_of(projection), parents, 0);
    for (uint32_t i = 0; i < parents->count; i++) place_children(projection, (uint32_t)parents->items[i].value);
}

/* Attachments, which it has if both their ends are fully seen. */

static bool is_twin(const Projection *projection, uint32_t slot, const Attachment *real) {
    const Attachment *own = attachment_at(&projection->world->store, slot);
    return projection->real_orders.items[slot] == real->order && own->bundle == real->bundle &&
           own->holder == slot_of(seen_at(projection, real->holder)->handle.id);
}

/* Keeps those that are right so far, and lists the rest to attach. */
static void compare_attachments(Projection *projection, uint32_t subject) {
    Store *real = &projection->real->store, *store = &projection->world->store;
    RingHead kept = head_of(store, ATTACHED, slot_of(seen_at(projection, subject)->handle.id));
    bool is_same = true;
    for (RingHead at = head_of(real, ATTACHED, subject);
         at.count && seen_at(projection, subject)->sight == ENS_SEES_ALL; step_ring(real, ATTACHED, &at)) {
        const Attachment *attachment = attachment_at(real, at.first);
        if (seen_at(projection, attachment->holder)->sight != ENS_SEES_ALL) continue;
        is_same = is_same && kept.count && is_twin(projection, kept.first, attachment);
        if (is_same) step_ring(store, ATTACHED, &kept);
        if (!is_same) push_pair(memory_of(projection), &projection->sorted, attachment->order, at.first);
    }
    while (kept.count && !failure_of(projection->world)) {
        ens_attachment ended = {id_at(&store->spaces[ATTACHMENTS], kept.first)};
        step_ring(store, ATTACHED, &kept);
        ens_detach(projection->world, ended);
    }
}

static void attach_listed(Projection *projection) {
    Store *real = &projection->real->store;
    sort_pairs(memory_of(projection), &projection->sorted, 0);
    for (uint32_t i = 0; i < projection->sorted.count && !failure_of(projection->world); i++) {
        const Attachment *attachment = attachment_at(real, (uint32_t)projection->sorted.items[i].value);
        uint32_t slot = slot_of(ens_attach(projection->world, seen_at(projection, attachment->subject)->handle,
                                           bundle_at(real->book, attachment->bundle)->name,
                                           seen_at(projection, attachment->holder)->handle)
                                    .id);
        if (cover(projection, &projection->real_orders, slot)) projection->real_orders.items[slot] = attachment->order;
    }
}

static void copy_all_due(Projection *projection) {
    const Clock *real = projection->real->clock;
    ens_world *world = projection->world;
    projection->sorted.count = 0;
    for (uint32_t i = 0; i < projection->due.count && !failure_of(world); i++) {
        uint32_t slot = projection->due.items[i];
        if (!seen_at(projection, slot)->handle.id || !(seen_at(projection, slot)->flags & COPY)) continue;
        ens_copy_components(projection, slot);
        compare_attachments(projection, slot);
    }
    attach_listed(projection);
    ens_copy_choices(projection);
    if (world->clock->ended != real->ended && write_clock(world)) world->clock->ended = real->ended;
}

/* A cue for the tick alone would tell that something hidden happened at it. */
static void copy_tick(Projection *projection, const ens_beat *seen) {
    ens_world *world = projection->world;
    int64_t tick = projection->real->clock->tick;
    if (world->clock->tick == tick || journal_gather(&world->store)) return;
    bool is_shown = !seen || seen->kind != ENS_BEAT_WRITES || ens_journal_has_changes(&world->store, 0);
    if (is_shown && write_clock(world)) world->clock->tick = tick;
}

static void end_beat(Projection *projection) {
    Store *real = &projection->real->store;
    Numbers *departed = &projection->departed;
    uint32_t kept = 0;
    for (; projection->due.count; projection->due.count--)
        seen_at(projection, projection->due.items[projection->due.count - 1])->flags &= (uint8_t)~DUE;
    for (uint32_t i = projection->dead; i < departed->count; i++) {
        Seen *seen = seen_at(projection, departed->items[i]);
        if (!is_present(&real->columns[ENTITY_COLUMN], departed->items[i])) {
            departed->items[projection->dead + kept++] = departed->items[i];
        } else {
            seen->former = ENS_NONE;
            seen->former_sight = ENS_SEES_NOTHING;
        }
    }
    departed->count = projection->dead += kept;
    projection->has_jumped = false;
}

void ens_forget_departed(Projection *projection) {
    for (; projection->departed.count; projection->departed.count--) {
        Seen *seen = seen_at(projection, projection->departed.items[projection->departed.count - 1]);
        seen->former = ENS_NONE;
        seen->former_sight = ENS_SEES_NOTHING;
    }
    projection->dead = 0;
}

void ens_project(Projection *projection, Deltas *deltas, const ens_beat *beat, ens_beat *seen) {
    static void (*const steps[])(Projection *) = {ask_all_due, bring_in_roots, place_all_children, copy_all_due};
    ens_world *world = projection->world;
    Journal *real = &projection->real->store.journal;
    const char *lock = real->lock;
    if (failure_of(world)) return;
    real->lock = "a sight predicate";
    ens_collect_unheld(world, true);
    ens_open_action(world);
    for (size_t i = 0; i < COUNT_OF(steps) && !failure_of(world); i++) steps[i](projection);
    if (beat && !failure_of(world)) ens_mask_beat(projection, beat, seen);
    if (!failure_of(world)) copy_tick(projection, seen);
    if (!failure_of(world) && !journal_gather(&world->store) && beat) ens_add_journal_deltas(deltas, 0);
    end_beat(projection);
    real->lock = lock;

    /* After a failure it is of no more use, and that must stay known. */
    world->store.reporter.failure = ens_close_action(world, true);
}

ens_entity ens_project_entity(const Projection *projection, ens_entity real) {
    const Seen *seen = find_seen(projection, real.id);
    return seen ? seen->handle : ENS_NONE;
}

ens_entity ens_unproject_entity(const Projection *projection, ens_entity seen) {
    if (!is_alive(&projection->world->store, seen) || !slot_of(seen.id))
        return seen.id == ENS_WORLD.id ? ENS_WORLD : ENS_NONE;
    uint32_t slot = projection->real_slots.items[slot_of(seen.id)];
    return (ens_entity){(uint64_t)seen_at(projection, slot)->generation << 32 | slot};
}
