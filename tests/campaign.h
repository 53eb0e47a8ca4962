/* A short game that uses every kind of state, as a script of single actions, and a digest that goes by content. */
#ifndef ENSUE_TESTS_CAMPAIGN_H
#define ENSUE_TESTS_CAMPAIGN_H

#include "skirmish.h"

ENS_COMPONENT(Position, (int32_t, x), (ens_entity, leader));
ENS_COMPONENT(Name, (ens_text, text), ENS_LIST(ens_text, deeds));
ENS_COMPONENT(Map, ENS_ARRAY(uint8_t, tiles, 600), (ens_text, legend));
ENS_COMPONENT(Heat, (int32_t, degrees));
ENS_EVENT(Muster, (int32_t, count));
ENS_EVENT(Raid, (ens_entity, target));
ENS_EVENT(Loot, (ens_text, prize));
ENS_EVENT(Victory);

enum { LANES = 5 };

/* As `lettered`, but it steps by runs, which take no memory and so cannot fail. */
static inline ens_entity hero(const ens_world *world, char letter) {
    for (ens_query q = ens_select(world, ENS_WITH(Label)); ens_next_run(&q);) {
        for (int i = 0; i < q.count; i++) {
            if (ens_run_get(&q, Label)[i].letter == letter) return ens_run_entity(&q, i);
        }
    }
    return ENS_NONE;
}

static inline void muster(ens_call *call) {
    for (int i = 0; i < ens_event(call, Muster)->count; i++) {
        ens_entity rat = ens_spawn(call->world, (Health, .hp = 2 + i % 9), (Position, .x = i % LANES));
        if (i % 7 == 0) ens_add(call->world, rat, Poison);
        if (i % 3 == 0) ens_set(call->world, rat, Position, leader, hero(call->world, 'b'));
    }
}

static inline void march(ens_call *call) {
    for (ens_query q = ens_select(call->world, ENS_WITH(Position)); ens_next_page(&q);) {
        Position *positions = ens_run_edit(&q, Position);
        for (int i = 0; i < q.count; i++) positions[q.rows[i]].x = (positions[q.rows[i]].x + 1) % LANES;
    }
    for (ens_query q = ens_select(call->world, ENS_WITH(Map)); ens_next_run(&q);) {
        ens_run_edit(&q, Map)->tiles[ens_now(call->world) * 97 % 600]++;
    }
    ens_entity straggler = ens_first(ens_lookup(call->world, (Position, .x = 2), .order_by = "Health.hp"));
    ens_emit(call->world, Damage, .target = straggler, .amount = 2);
}

static inline void sting(ens_call *call) { ens_emit(call->world, Damage, .target = call->entity, .amount = 3); }
static inline void soften(ens_call *call) { ens_event(call, Damage)->amount--; }
static inline void rummage(ens_call *call) { ens_shuffle(call->world, NULL, hero(call->world, 'a')); }

static inline void gash(ens_call *call) {
    int32_t loss = ens_event(call, Damage)->amount + ens_roll(call->world, "hit", 3);
    ens_edit(call->world, call->entity, Health)->hp -= loss;
}

static inline void clamp(ens_call *call) {
    if (ens_after(call, Health)->hp < 0) ens_proposed(call, Health)->hp = 0;
}

/* When it asks, one entity has been destroyed, one change awaits a watcher in a phase, and one event waits. */
static inline void raid(ens_call *call) {
    ens_world *world = call->world;
    ens_entity raider = hero(world, 'a');
    ens_destroy(world, ens_child_at(world, call->entity, 0));
    ens_set(world, call->entity, Health, hp, 0);
    ens_set(world, raider, Map, legend, ens_make_text(world, "here be raiders"));
    ens_emit(world, Muster, .count = 1 + ens_roll(world, NULL, 3));
    Loot options[] = {{ens_make_text(world, "gold")}, {ens_make_text(world, "silk")}};
    ens_ask(world, Loot, options, .count = 2, .player = raider, .cancellable = true);
}

static inline void plunder(ens_call *call) {
    Name *name = ens_edit(call->world, call->entity, Name);
    name->deeds = ens_splice_list(call->world, ens_text, name->deeds, 0, 0, &ens_event(call, Loot)->prize, 1);
}

static inline void win(ens_call *call) {
    if (ens_has(call->world, hero(call->world, 'a'), Immune)) ens_end(call);
}

static inline void crown(ens_call *call) { ens_add(call->world, hero(call->world, 'a'), Immune); }

static inline void define_campaign(ens_rulebook *book) {
    ens_define(book, Position, Name, Map, Heat, Muster, Raid, Loot, Victory);
    ens_index(book, Position, "x");
    ens_link(book, Position, "leader", ENS_LINK_CLEAR);
    ens_scan(book, Heat);
    ens_define_dice(book, "hit");
    ens_define_phase(book, "deaths");
    ens_define_prefab(book, ("sword"), (Name, .text = ens_constant_text(book, "sword")));
    ens_define_prefab(book, ("hero", .children = "sword, sword, sword, sword"), (Health, .hp = 50), (Map), (Heat));
    ens_reduce(book, Muster, muster);
    ens_reduce(book, Raid, raid, .role = "target");
    ens_reduce(book, Loot, plunder);
    ens_reduce(book, Go, crown);
    ens_hook(book, Damage, soften, .role = "target", .bundle = "armour");
    ens_watch(book, Health, score, .name = "dented", .bundle = "armour", .on = ENS_CHANGED | ENS_REMOVED);
    ens_reduce(book, Damage, gash, .role = "target", ENS_WITH(Health));
    ens_check(book, Health, clamp);
    ens_watch(book, Health, die, .field = "hp", ENS_FALLS_TO(0), .phase = "deaths");
    ens_watch(book, Heat, score, .name = "warmed");
    ens_every(book, 2, sting, ENS_WITH(Health, Poison));
    ens_system(book, march);
    ens_system(book, rummage, .manual = true);
    ens_ending(book, Victory, win);
}

/* Declares a test's `game`, and its `book` with the whole campaign. */
#define CAMPAIGN(state) \
    SKIRMISH(state);    \
    define_campaign(book)

static inline ens_status found_the_camp(ens_world *world) {
    ens_begin(world);
    for (int i = 0; i < 3; i++) {
        char letter = "abc"[i];
        ens_entity founder =
            ens_spawn_from(world, ens_prefab_named(ens_world_rulebook(world), "hero"), (Label, .letter = letter),
                           (Position, .x = i), (Name, .text = ens_make_text_raw(world, &letter, 1)));
        ens_attach(world, founder, "armour", ens_child_at(world, founder, -1));
        ens_schedule(world, (Muster, .count = 2), .owner = founder, .period = 3);
        ens_schedule(world, (Damage, .target = founder, .amount = 4), .owner = founder, .after = 2 + i);
    }
    return ens_commit(world);
}

static inline ens_status meddle(ens_world *world) {
    ens_entity a = hero(world, 'a');
    ens_set_parent(world, ens_child_at(world, hero(world, 'b'), 1), a, ens_child_at(world, a, 2));
    ens_destroy(world, hero(world, 'b'));
    ens_set(world, a, Map, tiles[9], 9);
    ens_set(world, a, Name, text, ens_make_text(world, "Ada"));
    ens_remove(world, hero(world, 'c'), Map);
    ens_edit(world, a, Heat)->degrees = 37;
    ens_timer timer = {0};
    if (ens_timers_of(world, a, &timer, 1)) ens_move_timer(world, timer, 1);
    return ens_flush(world);
}

enum { FOUND, MUSTER, MEDDLE = 3, HIT, FIRST_RAID = 6, CANCEL, SECOND_RAID, ANSWER, RUMMAGE, CROWN = 14, STEPS };

/* One action. The steps that have no name are ticks. */
static inline ens_status play(ens_world *world, int step) {
    switch (step) {
    case FOUND: return found_the_camp(world);
    case MUSTER: return ens_emit(world, Muster, .count = 70);
    case MEDDLE: return meddle(world);
    case HIT: return ens_emit(world, Damage, .target = hero(world, 'a'), .amount = 5);
    case FIRST_RAID:
    case SECOND_RAID: return ens_emit(world, Raid, .target = hero(world, 'c'));
    case CANCEL: return ens_cancel_choice(world, ens_choice_of(world, hero(world, 'a')));
    case ANSWER: return ens_answer(world, ens_choice_of(world, hero(world, 'a')), 1);
    case RUMMAGE: return ens_run(world, "rummage");
    case CROWN: return ens_emit(world, Go);
    default: return ens_advance(world, 1).status;
    }
}

static inline void play_steps(ens_world *world, int first, int end) {
    for (int step = first; step < end; step++) assert_ok(play(world, step));
}

static inline void stir_text(uint64_t *digest, const ens_world *world, ens_text text) {
    stir(digest, ens_text_chars(world, text), ens_text_length(world, text) + 1);
}

static inline void stir_components(uint64_t *digest, const ens_world *world, ens_entity entity) {
    const ens_type plain[] = {ENS_TYPE(Label), ENS_TYPE(Health), ENS_TYPE(Poison), ENS_TYPE(Heat)};
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++) {
        const void *value = ens_find_raw(world, entity, plain[i]);
        stir_number(digest, value != NULL);
        if (value) stir(digest, value, ens_describe(ens_world_rulebook(world), plain[i])->size);
    }
    const Position *position = ens_find(world, entity, Position);
    if (position) stir_number(digest, position->leader.id * LANES + (uint64_t)position->x);
    const Map *map = ens_find(world, entity, Map);
    if (map) stir(digest, map->tiles, sizeof map->tiles);
    if (map) stir_text(digest, world, map->legend);
    const Name *name = ens_find(world, entity, Name);
    if (name) stir_text(digest, world, name->text);
    for (size_t i = 0; name && i < ens_list_count(world, name->deeds); i++) {
        stir_text(digest, world, ens_list_items(world, ens_text, name->deeds)[i]);
    }
}

static inline void stir_belongings(uint64_t *digest, const ens_world *world, ens_entity entity) {
    enum { MOST = 4 };
    for (ens_query q = ens_children(world, entity); ens_next(&q);) stir_number(digest, q.entity.id);
    ens_timer timers[MOST];
    for (uint32_t i = 0, count = ens_timers_of(world, entity, timers, MOST); i < count && i < MOST; i++) {
        stir_number(digest, timers[i].id);
        stir_number(digest, (uint64_t)ens_read_timer(world, timers[i]).due);
    }
    ens_attachment attachment;
    if (ens_attachments_of(world, entity, &attachment, 1)) stir_number(digest, attachment.id);
    ens_choice choice = ens_choice_of(world, entity);
    stir_number(digest, choice.cancellable);
    for (uint32_t i = 0; i < choice.count; i++) stir_text(digest, world, ens_option(world, choice, Loot, i)->prize);
}

/* All that can be read of the campaign, in a form that is the same in any world. It owes nothing to ens_hash. */
static inline uint64_t contents(const ens_world *world) {
    uint64_t digest = 1;
    stir_number(&digest, (uint64_t)ens_now(world) * 2 + ens_ended(world));
    stir_number(&digest, (uint64_t)points(world));
    for (ens_query q = ens_select(world); ens_next(&q);) {
        stir_number(&digest, q.entity.id);
        stir_components(&digest, world, q.entity);
        stir_belongings(&digest, world, q.entity);
    }
    for (int x = 0; x < LANES; x++) {
        for (ens_query q = ens_lookup(world, (Position, .x = x)); ens_next(&q);) stir_number(&digest, q.entity.id);
    }
    return digest;
}

#define assert_history(world, back, forward)                         \
    do {                                                             \
        assert_int_equal(ens_read_history(world).undoable, back);    \
        assert_int_equal(ens_read_history(world).redoable, forward); \
    } while (0)

/* An `on_commit` that says how many beats the action has. */
static inline void tell_commit(const ens_world *world, const ens_action *action) {
    say(world, "commit:%u", (unsigned)action->count);
}

/* The hash of a world that has kept no running total. */
static inline uint64_t fresh_hash(ens_world *world) {
    ens_world *clone = ens_clone(world, NULL);
    assert_non_null(clone);
    uint64_t hash = ens_hash(clone);
    ens_destroy_world(clone);
    return hash;
}

/* The state before each step, and after the last, in a world that has no history. */
typedef struct Course {
    uint64_t contents[STEPS + 1], hashes[STEPS + 1];
} Course;

static inline Course chart_course(Game *game) {
    Course course;
    ens_world *world = start(game);
    for (int step = 0; step <= STEPS; step++) {
        course.contents[step] = contents(world);
        course.hashes[step] = fresh_hash(world);
        if (step < STEPS) assert_ok(play(world, step));
    }
    assert_true(ens_ended(world));
    return course;
}

#define assert_at(world, course, step)                                                                   \
    do {                                                                                                 \
        if (contents(world) != (course)->contents[step]) fail_msg("off course before step %d", step);    \
        if (ens_hash(world) != (course)->hashes[step]) fail_msg("the hash is off before step %d", step); \
    } while (0)

/* Checks that the world is at this step, and that the rest of the game goes as charted. */
static inline void finish_on_course(ens_world *world, const Course *course, int first) {
    assert_at(world, course, first);
    play_steps(world, first, STEPS);
    assert_at(world, course, STEPS);
}

#endif
