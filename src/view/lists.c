/* Bindings on lists: what a query gives, told as inserts, removals and moves. */
#include "store/query.h"
#include "view/views.h"

typedef struct List {
    ens_query query;
    Entities members, latest;
    Pairs slots;   /* that may have entered or left, as keys */
    bool is_known; /* so those are all that can have */
    Array(ens_list_change) changes;
} List;

static List *list_of(const ens_hub *hub, uint32_t node) { return details_of(hub, node)->block; }

void ens_forget_list(Views *views, uint32_t node) {
    const Memory *memory = &views->hub->memory;
    List *list = list_of(views->hub, node);
    ens_visit_query_ids(&list->query, ens_drop_id);
    array_free(memory, &list->members);
    array_free(memory, &list->latest);
    array_free(memory, &list->slots);
    array_free(memory, &list->changes);
}

/* Each insert or removal moves the members after it, so many are quicker to find afresh. */
void ens_note_list_slot(ens_hub *hub, uint32_t node, uint32_t slot) {
    enum { MOST_SLOTS = 256 };
    List *list = list_of(hub, node);
    list->is_known = list->is_known && slot != NOWHERE && list->slots.count < MOST_SLOTS &&
                     push_pair(&hub->memory, &list->slots, slot, 0);
}

static void add_change(List *list, uint32_t notice, ens_entity entity, uint32_t from, uint32_t to) {
    list->changes.items[list->changes.count++] = (ens_list_change){notice, entity, from, to};
}

/* A list in entity order, when it is known which slots to look at. */

static void update_slot(Store *store, List *list, uint32_t slot) {
    ens_entity *members = list->members.items;
    uint32_t low = 0, high = list->members.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        *(slot_of(members[middle].id) < slot ? &low : &high) = middle + (slot_of(members[middle].id) < slot);
    }
    ens_entity was = low < list->members.count && slot_of(members[low].id) == slot ? members[low] : ENS_NONE;
    ens_entity is = matches(store, &list->query.state_.aspect, slot) ? entity_at(store, slot) : ENS_NONE;
    if (was.id == is.id) return;
    if (was.id) add_change(list, ENS_LEFT, was, low, 0);
    if (is.id) add_change(list, ENS_ENTERED, is, 0, low);
    uint32_t old_end = low + (was.id != 0), new_end = low + (is.id != 0);
    memmove(members + new_end, members + old_end, (list->members.count - old_end) * sizeof *members);
    list->members.count += new_end - old_end;
    if (is.id) members[low] = is;
}

static bool update_slots(const Memory *memory, Store *store, List *list) {
    uint32_t count = list->slots.count;
    if (!sort_pairs(memory, &list->slots, 0) || !array_reserve(memory, &list->members, count) ||
        !array_reserve(memory, &list->changes, 2 * (size_t)count))
        return false;
    for (uint32_t i = 0; i < count; i++) update_slot(store, list, (uint32_t)list->slots.items[i].key);
    return true;
}

/* Any list, by comparing. The longest run of members that are still in order stays put. Each old and each new member
 * then has a place in one row that holds both, and a Fenwick tree counts the places that are filled. */

typedef struct Comparison {
    uint32_t *old_position;    /* by new position; NOWHERE if it has entered */
    uint32_t *new_position;    /* by old */
    uint32_t *previous, *ends; /* for finding that run */
    uint32_t *old_place, *new_place;
    uint32_t *tree;
    uint32_t old_count, new_count;
} Comparison;

static void fill_place(const Comparison *comparison, uint32_t place, uint32_t change) {
    for (uint32_t at = place + 1; at <= comparison->old_count + comparison->new_count; at += at & (0 - at))
        comparison->tree[at] += change;
}

static uint32_t filled_before(const Comparison *comparison, uint32_t place) {
    uint32_t count = 0;
    for (uint32_t at = place; at > 0; at &= at - 1) count += comparison->tree[at];
    return count;
}

/* Leaves NOWHERE in `new_place` for all but those that stay. */
static void find_stayers(const Comparison *comparison) {
    uint32_t length = 0;
    for (uint32_t i = 0; i < comparison->new_count; i++) {
        uint32_t old = comparison->old_position[i], low = 0, high = length;
        comparison->new_place[i] = NOWHERE;
        if (old == NOWHERE) continue;
        while (low < high) {
            uint32_t middle = (low + high) / 2;
            bool is_before = comparison->old_position[comparison->ends[middle]] < old;
            *(is_before ? &low : &high) = middle + is_before;
        }
        comparison->previous[i] = low ? comparison->ends[low - 1] : NOWHERE;
        comparison->ends[low] = i;
        length = MAX(length, low + 1);
    }
    for (uint32_t i = length ? comparison->ends[length - 1] : NOWHERE; i != NOWHERE; i = comparison->previous[i])
        comparison->new_place[i] = 0;
}

static void give_places(const Comparison *comparison) {
    for (uint32_t old = 0, fresh = 0, place = 0; old < comparison->old_count || fresh < comparison->new_count;
         place++) {
        if (fresh < comparison->new_count && comparison->new_place[fresh] == NOWHERE) {
            comparison->new_place[fresh++] = place;
            continue;
        }
        if (fresh < comparison->new_count && comparison->old_position[fresh] == old)
            comparison->new_place[fresh++] = place;
        comparison->old_place[old++] = place;
        fill_place(comparison, place, 1);
    }
}

static void list_changes(List *list, const Comparison *comparison, const ens_entity *was, const ens_entity *is,
                         uint32_t skipped) {
    for (uint32_t i = comparison->old_count; i-- > 0;) {
        if (comparison->new_position[i] != NOWHERE) continue;
        add_change(list, ENS_LEFT, was[i], skipped + i, 0);
        fill_place(comparison, comparison->old_place[i], UINT32_MAX);
    }
    for (uint32_t i = 0; i < comparison->new_count; i++) {
        uint32_t old = comparison->old_position[i], place = comparison->new_place[i], from = 0;
        if (old != NOWHERE && comparison->old_place[old] == place) continue;
        if (old != NOWHERE) {
            from = skipped + filled_before(comparison, comparison->old_place[old]);
            fill_place(comparison, comparison->old_place[old], UINT32_MAX);
        }
        add_change(list, old == NOWHERE ? ENS_ENTERED : ENS_CHANGED, is[i], from,
                   skipped + filled_before(comparison, place));
        fill_place(comparison, place, 1);
    }
}

static bool compare(const Memory *memory, List *list, uint32_t skipped, uint32_t old_count, uint32_t new_count) {
    const ens_entity *was = list->members.items + skipped, *is = list->latest.items + skipped;
    Numbers room = {0};
    Table positions = {0};
    size_t size = 3 * (size_t)old_count + 5 * (size_t)new_count + 1;
    bool reserved = array_reserve(memory, &room, size) && ens_table_reserve(memory, &positions, old_count) &&
                    array_reserve(memory, &list->changes, (size_t)old_count + new_count);
    if (reserved && room.items) {
        uint32_t *old = memset(room.items, 0, size * sizeof *room.items), *fresh = old + 2 * (size_t)old_count;
        Comparison comparison = {fresh,
                                 old,
                                 fresh + new_count,
                                 fresh + 2 * (size_t)new_count,
                                 old + old_count,
                                 fresh + 3 * (size_t)new_count,
                                 fresh + 4 * (size_t)new_count,
                                 old_count,
                                 new_count};
        for (uint32_t i = 0; i < old_count; i++)
            ens_table_set(&positions, was[i].id, i + 1), comparison.new_position[i] = NOWHERE;
        for (uint32_t i = 0; i < new_count; i++) {
            uint32_t position = comparison.old_position[i] = (uint32_t)table_get(&positions, is[i].id) - 1;
            if (position != NOWHERE) comparison.new_position[position] = i;
        }
        find_stayers(&comparison);
        give_places(&comparison);
        list_changes(list, &comparison, was, is, skipped);
    }
    array_free(memory, &room);
    ens_table_free(memory, &positions);
    return reserved;
}

static bool update_all(const Memory *memory, List *list) {
    Entities *was = &list->members, *is = &list->latest;
    ens_query query = list->query;
    if (!array_reserve(memory, was, 1) || !ens_gather_query(store_of(query.state_.world), &query.state_)) return false;
    const Entities *found = &store_of(query.state_.world)->found;
    is->count = 0;
    if (!array_reserve(memory, is, found->count + 1)) return false;
    for (; is->count < found->count; is->count++) is->items[is->count] = found->items[is->count];

    uint32_t head = 0, tail = 0, shorter = MIN(was->count, is->count);
    while (head < shorter && was->items[head].id == is->items[head].id) head++;
    while (head + tail < shorter && was->items[was->count - 1 - tail].id == is->items[is->count - 1 - tail].id) tail++;
    if (head + tail < MAX(was->count, is->count) &&
        !compare(memory, list, head, was->count - head - tail, is->count - head - tail))
        return false;
    Entities spare = *was;
    *was = *is;
    *is = spare;
    return true;
}

void ens_run_list(ens_hub *hub, uint32_t node) {
    List *list = list_of(hub, node);
    const ens_query_state_ *state = &list->query.state_;
    Store *store = store_of(state->world);
    bool was_known = list->is_known && !has_open_writes(state->world);
    list->changes.count = 0;
    bool updated = was_known ? update_slots(&hub->memory, store, list) : update_all(&hub->memory, list);
    hub->lost_links |= !updated;
    list->is_known = updated && state->source == FROM_ASPECT && !state->order.field;
    list->slots.count = 0;
    ens_note_query(store, state);

    hub->reader = 0;
    for (uint32_t i = 0; i < list->changes.count && !(node_at(hub, node)->flags & ENDED); i++) {
        ens_view view = ens_view_of(hub, node);
        view.change = &list->changes.items[i];
        node_at(hub, node)->run(&view);
    }
}

ens_token ens_bind_list_raw(ens_query query, const ens_view_desc *desc) {
    const ens_world *world = query.state_.world;
    bool is_fresh = world && query.state_.source != NO_SOURCE && query.state_.stepping == NOT_STEPPED;
    if (world && !is_fresh)
        FAIL(engine_of(world), ENS_ERROR_MISPLACED, "ens_bind_list: the query has failed, or has been stepped");
    ens_hub *hub = is_fresh ? ens_hub_of(world) : NULL;
    uint32_t node = ens_add_view(hub, world, NODE_LIST, desc);
    List *list = ens_add_block(hub, node, sizeof *list);
    if (!list) return (ens_token){0};
    list->query = query;
    ens_visit_query_ids(&list->query, ens_hold_id);
    return ens_start_binding(hub, node);
}
