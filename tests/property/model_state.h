/* The model's state, and the reads and writes that run no rules. It is meant to be obviously right, and never fast:
 * the state is plain arrays with no pointer into themselves, every question is a scan, and going back is a copy. */
#ifndef ENSUE_TESTS_PROPERTY_MODEL_STATE_H
#define ENSUE_TESTS_PROPERTY_MODEL_STATE_H

#include "side.h"

/* A list is a struct with a `count` and an array of `items`. */
#define COPY_LIST(to, from) \
    ((to).count = (from).count, memcpy((to).items, (from).items, (size_t)(from).count * sizeof *(from).items))
#define INSERT_AT(list, position)                                                                   \
    (make_gap((list).items, sizeof *(list).items, &(list).count, COUNT_OF((list).items), position), \
     &(list).items[position])
#define REMOVE_AT(list, position) close_gap((list).items, sizeof *(list).items, &(list).count, position)

static void make_gap(void *items, size_t size, int *count, int capacity, int position) {
    if (*count == capacity) fail_msg("the script has outgrown a list of the model");
    char *at = (char *)items + (size_t)position * size;
    memmove(at + size, at, (size_t)((*count)++ - position) * size);
    memset(at, 0, size);
}

static void close_gap(void *items, size_t size, int *count, int position) {
    char *at = (char *)items + (size_t)position * size;
    memmove(at, at + size, (size_t)(--*count - position) * size);
}

typedef enum Use { FREE, TAKEN, HELD } Use;

/* Where ids come from. Slot 0 is never handed out. */
typedef struct Slots {
    int count;
    struct {
        uint32_t generation;
        Use use;
    } items[MAX_SLOTS];
} Slots;

/* A component that is removed keeps its last value here. */
typedef struct Entity {
    Id id;
    bool alive;
    unsigned has, had_at_death;
    Body body;
    Grid grid;
    Gauge gauge;
    Tile tile;
    Label label; /* a text's id is the number of its word */
    Aim aim;
    Leash leash;
    Score score;
    ens_child child;
} Entity;

typedef struct Entities {
    int count;
    Entity items[MAX_SLOTS]; /* by slot */
} Entities;

typedef struct Timer {
    Id id;
    TimerInfo info;
    int64_t order;
    bool queued; /* it is due, and waits in its event's phase */
} Timer;

typedef struct Attachment {
    Id id;
    AttachmentInfo info;
    bool ended; /* by its subject's death, of which its watchers may yet hear */
} Attachment;

enum { AHEAD = -1 };

typedef struct Waiting {
    int phase; /* or AHEAD */
    Event event;
    Id timer; /* if this is set, it is the timer that waits */
} Waiting;

typedef struct State {
    Slots entity_slots, timer_slots, attachment_slots;
    Entities entities;
    Ids family; /* every child; siblings are in their order */
    struct {
        int count;
        Timer items[MAX_SLOTS]; /* as started */
    } timers;
    struct {
        int count;
        Attachment items[MAX_SLOTS]; /* as attached */
    } attachments;
    struct {
        int count;
        Waiting items[MAX_SLOTS];
    } queue;
    struct {
        int64_t now, timers_ordered;
        int rolled[STREAMS];
        Purse purse;
        int emitted_ahead; /* by the current beat */
    } counters;
} State;

static void copy_state(State *to, const State *from) {
    COPY_LIST(to->entity_slots, from->entity_slots);
    COPY_LIST(to->timer_slots, from->timer_slots);
    COPY_LIST(to->attachment_slots, from->attachment_slots);
    COPY_LIST(to->entities, from->entities);
    COPY_LIST(to->family, from->family);
    COPY_LIST(to->timers, from->timers);
    COPY_LIST(to->attachments, from->attachments);
    COPY_LIST(to->queue, from->queue);
    to->counters = from->counters;
}

enum { MAX_TRANSACTIONS = 10 };

typedef struct Model {
    Side side;
    const Setup *setup;
    Rolls rolls;
    State state;

    /* The open actions and transactions, outermost first. */
    int depth;
    struct {
        State state;
        bool had_failed;
    } opened[MAX_TRANSACTIONS];
    ens_status failure;
    int rules_running;
    Id excused; /* the running watcher's entity */

    Entities looked[PHASES]; /* what the watchers of each phase saw last; checks go by the first */
    Entities earlier;        /* what the running watchers saw the time before */
    State before_changeset;
    State moments[MOMENTS];
    Value scratch;
} Model;

static Model *model_of(Side *side) { return (Model *)side; }
static State *state_of(Side *side) { return &model_of(side)->state; }

/* An error fails the open action, if there is one. */
static ens_status report(Model *model, ens_status error) {
    if (model->depth && !model->failure) model->failure = error;
    return error;
}

/* Slots. */

static Id take_slot(Slots *slots) {
    int slot = 1;
    while (slot < slots->count && slots->items[slot].use != FREE) slot++;
    if (slot == slots->count) (void)INSERT_AT(*slots, slot);
    slots->items[slot].use = TAKEN;
    return (Id)++slots->items[slot].generation << 32 | (Id)slot;
}

static bool holds_slots_until_flush(const Setup *setup) {
    bool holds = setup->scanned || (setup->types & BIT(LABEL));
    for (int i = 0; i < RULES; i++) holds |= setup->has_rule[i] && reads_changes(&rules[i]);
    return holds;
}

static void leave_slot(const Model *model, Slots *slots, Id id) {
    slots->items[slot_of(id)].use = model->depth || holds_slots_until_flush(model->setup) ? HELD : FREE;
}

static void free_held(Slots *slots) {
    for (int slot = 0; slot < slots->count; slot++) {
        if (slots->items[slot].use == HELD) slots->items[slot].use = FREE;
    }
}

/* Reading. */

static void *value_in(Entity *entity, Type type) {
    switch (type) {
    case BODY: return &entity->body;
    case GRID: return &entity->grid;
    case GAUGE: return &entity->gauge;
    case TILE: return &entity->tile;
    case LABEL: return &entity->label;
    case AIM: return &entity->aim;
    case LEASH: return &entity->leash;
    case SCORE: return &entity->score;
    case CHILD: return &entity->child;
    default: return entity; /* a tag's address is never followed */
    }
}

/* The entity, dead or alive, if no other has taken its slot. */
static Entity *entity_named(State *state, Id id) {
    bool found = slot_of(id) < state->entities.count && state->entities.items[slot_of(id)].id == id;
    return found ? &state->entities.items[slot_of(id)] : NULL;
}

static Entity *living(State *state, Id id) {
    Entity *entity = entity_named(state, id);
    return entity && entity->alive ? entity : NULL;
}

static bool matches(const Entity *entity, Aspect aspect) {
    return entity && entity->alive && entity->id != WORLD && (entity->has & aspect.with) == aspect.with &&
           (!aspect.any || (entity->has & aspect.any)) && !(entity->has & aspect.without);
}

static void list_matches(const State *state, Aspect aspect, Ids *out) {
    out->count = 0;
    for (int slot = 0; slot < state->entities.count; slot++) {
        if (matches(&state->entities.items[slot], aspect)) push_id(out, state->entities.items[slot].id);
    }
}

static bool model_alive(Side *side, Id id) { return living(state_of(side), id) != NULL; }

static const void *model_find(Side *side, Id id, Type type) {
    Entity *entity = living(state_of(side), id);
    return entity && (entity->has & BIT(type)) ? value_in(entity, type) : NULL;
}

static const void *model_find_last(Side *side, Id id, Type type) {
    State *state = state_of(side);
    Entity *entity = entity_named(state, id);
    bool lingers = entity && model_of(side)->depth && state->entity_slots.items[slot_of(id)].use == HELD;
    return lingers && (entity->had_at_death & BIT(type)) ? value_in(entity, type) : model_find(side, id, type);
}

static void model_everyone(Side *side, Ids *out) { list_matches(state_of(side), (Aspect){0}, out); }

static Id parent_of(State *state, Id id) {
    const Entity *entity = living(state, id);
    return entity && (entity->has & BIT(CHILD)) ? entity->child.parent.id : 0;
}

static void model_children(Side *side, Id parent, Ids *out) {
    State *state = state_of(side);
    out->count = 0;
    for (int i = 0; i < state->family.count; i++) {
        if (parent_of(state, state->family.items[i]) == parent) push_id(out, state->family.items[i]);
    }
}

static void model_lookup(Side *side, const Part *key, Ids *out) {
    const Entities *entities = &state_of(side)->entities;
    const Value *wanted = &key->value;
    out->count = 0;
    for (const Entity *entity = entities->items; entity < entities->items + entities->count; entity++) {
        bool equal = key->type == TILE  ? entity->tile.x == wanted->tile.x && entity->tile.y == wanted->tile.y
                     : key->type == AIM ? entity->aim.target.id == wanted->aim.target.id
                                        : entity->leash.target.id == wanted->leash.target.id;
        if (equal && (entity->has & BIT(key->type))) push_id(out, entity->id);
    }
}

static ens_text model_make_text(Side *side, int word) { return (void)side, (ens_text){(uint64_t)word}; }
static int model_word_of(Side *side, ens_text text) { return (void)side, (int)text.id; }

/* Loops. */

/* The library promises only that runs and pages end at fixed slots. These are the ones that it uses. */
static int end_of_page(int slot) { return slot < 64 ? 64 : slot < 256 ? 256 : slot / 1024 * 1024 + 1024; }

static void step_by_entity(State *state, Loop *loop) {
    if (!loop->started) list_matches(state, loop->aspect, &loop->matched);
    while (!loop->at.count && loop->position < loop->matched.count) {
        Id id = loop->matched.items[loop->position++];
        if (matches(living(state, id), loop->aspect)) push_id(&loop->at, id);
    }
}

static void step_by_rows(const Entities *entities, Loop *loop) {
    int slot = loop->position;
    while (slot < entities->count && !matches(&entities->items[slot], loop->aspect)) slot++;
    for (int end = loop->aspect.with & BIT(GRID) ? slot + 1 : end_of_page(slot); slot < end; slot++) {
        if (slot < entities->count && matches(&entities->items[slot], loop->aspect)) {
            push_id(&loop->at, entities->items[slot].id);
        } else if (loop->stepping == BY_RUN) {
            break;
        }
    }
    loop->position = slot;
}

static bool model_step(Side *side, Loop *loop) {
    if (!loop->started) loop->position = 0;
    loop->at.count = 0;
    if (loop->stepping == BY_ENTITY) {
        step_by_entity(state_of(side), loop);
    } else {
        step_by_rows(&state_of(side)->entities, loop);
    }
    loop->started = true;
    return loop->at.count > 0;
}

static void model_borrow(Side *side, Loop *loop, Type type, void **rows) {
    for (int i = 0; i < loop->at.count; i++)
        rows[i] = value_in(&state_of(side)->entities.items[slot_of(loop->at.items[i])], type);
}

static void model_end_loop(Side *side, Loop *loop) { (void)side, (void)loop; }

#endif
