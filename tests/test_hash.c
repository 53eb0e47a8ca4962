/* The hash covers all that affects the future, and nothing else. */
#include "asking.h"
#include "every_kind.h"
#include "ways.h"

typedef struct Seen {
    uint64_t hashes[64];
    int count;
} Seen;

/* It also checks the running total against a hash made afresh. */
#define assert_new_hash(world, seen)                                                             \
    do {                                                                                         \
        uint64_t latest = ens_hash(world);                                                       \
        assert_int_equal(latest, fresh_hash(world));                                             \
        for (int k = 0; k < (seen)->count; k++) assert_int_not_equal(latest, (seen)->hashes[k]); \
        (seen)->hashes[(seen)->count++] = latest;                                                \
    } while (0)

/* Recordings hold hashes, so these values must be the same on every platform, and change only with the format. */
static void fixed_states_have_their_golden_hashes(void **state) {
    ASKING(state);
    define_sampler(book);
    ens_define_dice(book, "loot");
    ens_reduce(book, Go, sting, ENS_WITH(Sampler));
    ens_reduce(book, Go, ask_world);
    ens_world *world = start_with(game, (ens_world_desc){.seed = 1});
    assert_int_equal(ens_hash(world), UINT64_C(0x5745EC7C7FD4BBA0));
    ens_entity e = spawn_sampler(world);
    ens_set_parent(world, unit(world, 'c'), e, ENS_NONE);
    ens_destroy(world, ens_spawn(world));
    ens_roll(world, "loot", 6);
    ens_advance(world, 4);
    assert_int_equal(ens_hash(world), UINT64_C(0x6E721A500FAFA4DD));
    ens_emit(world, Go);
    assert_int_equal(ens_hash(world), UINT64_C(0x4A9A538EA2608C14));
}

static void every_field_counts(void **state) {
    SKIRMISH(state);
    define_sampler(book);
    ens_world *world = start(game);
    ens_entity e = spawn_sampler(world);
    const ens_type_desc *type = ens_describe(book, ENS_TYPE(Sampler));
    const Sampler full = *ens_get(world, e, Sampler);
    Seen seen = {0};
    assert_new_hash(world, &seen);
    ens_add_raw(world, ens_spawn(world), &(ens_value){.type = ENS_TYPE(Sampler), .data = &full});
    uint64_t whole = ens_hash(world);
    for (uint32_t i = 0; i < type->field_count; i++) {
        size_t first = type->fields[i].offset,
               end = i + 1 < type->field_count ? type->fields[i + 1].offset : type->size;
        memset((char *)ens_edit(world, e, Sampler) + first, 0, end - first);
        assert_new_hash(world, &seen);
        *ens_edit(world, e, Sampler) = full;
        assert_int_equal(ens_hash(world), whole);
    }
}

static void who_has_a_value_and_where_in_it_counts(void **state) {
    SKIRMISH(state);
    ens_define(book, Map, Name);
    ens_world *world = start(game);
    ens_entity pair[] = {ens_spawn(world, (Health), (Map), (Name)), ens_spawn(world, (Health), (Map), (Name))};
    Seen seen = {0};
    for (int i = 0; i < 4; i++) {
        ens_entity e = pair[i / 2];
        ens_text texts[2] = {{0}};
        ens_begin_preview(world);
        ens_add(world, e, Health, .hp = i % 2, .max = 1 - i % 2);
        assert_new_hash(world, &seen);
        ens_end_preview(world);
        ens_begin_preview(world);
        ens_set(world, e, Map, tiles[i % 2], 1);
        assert_new_hash(world, &seen);
        ens_end_preview(world);
        ens_begin_preview(world);
        texts[i % 2] = ens_make_text(world, "x");
        ens_set(world, e, Name, deeds, ens_make_list(world, ens_text, texts, 2));
        assert_new_hash(world, &seen);
        ens_end_preview(world);
    }
}

static void change_something(ens_world *world, int change) {
    ens_entity a = lettered(world, 'a'), b = lettered(world, 'b');
    switch (change) {
    case 0: break;
    case 1: ens_spawn(world); break;
    case 2: ens_destroy(world, ens_spawn(world)); break;
    case 3: ens_add(world, a, Immune); break;
    case 4: ens_add(world, a, Shielded); break;
    case 5: ens_add(world, a, Poison, .loss = 0); break;
    case 6: ens_set_parent(world, ens_child_at(world, a, 0), a, ENS_NONE); break;
    case 7: ens_set_parent(world, b, ENS_NONE, ENS_NONE); break;
    case 8: ens_advance(world, 1); break;
    case 9: ens_roll(world, NULL, 6); break;
    case 10: ens_roll(world, "loot", 6); break;
    case 11: ens_reseed(world, 1); break;
    case 12: ens_schedule(world, (Note), .after = 1); break;
    case 13: ens_schedule(world, (Note), .after = 2); break;
    case 14: ens_schedule(world, (Note), .period = 1); break;
    case 15: ens_schedule(world, (Note, .number = 1), .after = 1); break;
    case 16: ens_schedule(world, (Go), .after = 1); break;
    case 17: ens_schedule(world, (Go), .after = 1, .owner = a); break;
    case 18: ens_attach(world, a, "armour", a); break;
    case 19: ens_attach(world, a, "armour", b); break;
    case 20: ens_attach(world, a, "cloak", b); break;
    default: ens_emit(world, Note, .number = change - 21);
    }
}

/* Bit 0 picks the option, bit 1 the event that waits, and bit 2 whether the choice can be cancelled. */
static void ask_by_number(ens_call *call) {
    int bits = ens_event(call, Note)->number;
    ens_emit(call->world, Damage, .amount = bits & 2);
    ens_ask(call->world, Pick, &(Pick){bits & 1}, .count = 1, .cancellable = bits & 4);
}

static void every_kind_of_state_counts(void **state) {
    ASKING(state);
    ens_define_dice(book, "loot");
    ens_hook(book, Damage, soften, .bundle = "armour");
    ens_hook(book, Damage, soften, .name = "hide", .bundle = "cloak");
    ens_reduce(book, Note, ask_by_number);
    Seen seen = {0};
    for (int change = 0; change < 21 + 8; change++) {
        ens_world *world = start(game);
        ens_entity a = unit(world, 'a');
        ens_set_parent(world, unit(world, 'b'), a, ENS_NONE);
        ens_set_parent(world, unit(world, 'c'), a, ENS_NONE);
        ens_hash(world);
        change_something(world, change);
        assert_new_hash(world, &seen);
    }
}

static void end_if_told(ens_call *call) {
    if (*(const bool *)call->user) ens_end(call);
}

static void the_ending_counts_and_actions_that_change_nothing_do_not(void **state) {
    SKIRMISH(state);
    bool is_over = false;
    ens_ending(book, Note, end_if_told, .user = &is_over);
    ens_world *world = start(game);
    uint64_t before = ens_hash(world);
    ens_emit(world, Go);
    assert_int_equal(ens_hash(world), before);
    is_over = true;
    ens_emit(world, Go);
    assert_int_not_equal(ens_hash(world), before);
}

static void the_running_total_is_right_however_seldom_it_is_asked_for(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    for (int stride = 1; stride <= STEPS; stride++) {
        ens_world *world = start(game);
        for (int step = 0; step <= STEPS; step++) {
            if (step % stride == 0) assert_int_equal(ens_hash(world), course.hashes[step]);
            if (step < STEPS) assert_ok(play(world, step));
        }
    }
}

static void the_hash_follows_each_way_of_writing(void **state) {
    SKIRMISH(state);
    ens_define(book, Map);
    allow_way(book, Health);
    allow_way(book, Map);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Health), (Map));
    for (int i = 0; i < 200; i++) ens_spawn(world, (Health));
    Seen seen = {0};
    assert_new_hash(world, &seen);
    put(world, e, Health, hp, int32_t, 0);
    assert_new_hash(world, &seen);
    ens_begin(world);
    put(world, e, Map, tiles[77], uint8_t, 7);
    assert_new_hash(world, &seen);
    put(world, e, Health, hp, int32_t, 10);
    put(world, e, Map, tiles[77], uint8_t, 0);
    assert_ok(ens_commit(world));
    assert_int_equal(ens_hash(world), seen.hashes[0]);
}

static void the_first_hash_may_come_inside_a_transaction(void **state) {
    CAMPAIGN(state);
    Course course = chart_course(game);
    for (int commits = 0; commits < 2; commits++) {
        ens_world *world = start(game);
        play_steps(world, 0, MEDDLE);
        ens_begin(world);
        play_steps(world, MEDDLE, HIT);
        assert_at(world, &course, HIT);
        assert_ok(play(world, HIT));
        assert_ok(commits ? ens_commit(world) : ens_abort(world));
        finish_on_course(world, &course, commits ? HIT + 1 : MEDDLE);
    }
}

static void the_hash_flushes_first_and_is_right_if_that_fails(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, score);
    ens_watch(book, Health, break_down, .when = is_negative);
    ens_check(book, Poison, forbid);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    Seen seen = {0};
    assert_new_hash(world, &seen);
    ens_set(world, a, Health, hp, 1);
    assert_new_hash(world, &seen);
    assert_int_equal(points(world), 1);
    ens_set(world, a, Health, hp, -1);
    assert_new_hash(world, &seen);
    assert_error(game, ENS_ERROR_RULE, "broken");
    ens_add(world, a, Poison);
    assert_int_equal(ens_hash(world), seen.hashes[2]);
    assert_error(game, ENS_ERROR_REJECTED, "not today");
}

static void the_ids_of_texts_and_lists_do_not_count(void **state) {
    SKIRMISH(state);
    define_sampler(book);
    ens_world *world = start(game);
    ens_text first_id = ens_get(world, spawn_sampler(world), Sampler)->text;
    uint64_t hash = ens_hash(world);
    world = start(game);
    for (int i = 1; i < 9; i++) ens_make_text_raw(world, "litter and dust", (size_t)i);
    assert_int_not_equal(ens_get(world, spawn_sampler(world), Sampler)->text.id, first_id.id);
    assert_int_equal(ens_hash(world), hash);
}

/* The position of the `i`th of two things, in a rulebook that is or is not mirrored. */
static int nth(int i, bool mirrored) { return mirrored ? 1 - i : i; }

static void raid_the_larder(ens_call *call) {
    ens_destroy(call->world, lettered(call->world, 'b'));
    ens_set(call->world, lettered(call->world, 'a'), Health, hp, 1);
    ens_add(call->world, lettered(call->world, 'a'), Poison);
    ens_emit(call->world, Note, .number = ens_roll(call->world, "left", 100));
    ask_world(call);
}

static ens_type define_in_order(ens_rulebook *book, bool mirrored) {
    static const char *const sides[] = {"left", "right"}, *const everies[] = {"ache", "itch"};
    const char *const values[] = {sides[nth(0, mirrored)], sides[nth(1, mirrored)]};
    const ens_enum_desc side = {"Side", values, 2};
    ens_field_desc fields[2];
    fields[nth(0, mirrored)] = (ens_field_desc){.name = "side", .kind = ENS_FIELD_ENUM, .enumeration = &side};
    fields[nth(1, mirrored)] = (ens_field_desc){.name = "kit", .kind = ENS_FIELD_PREFAB};
    if (!mirrored) ens_define(book, Label, Health, Poison, Pick, Note, Go);
    ens_type type = ens_define_type(book, &(ens_type_desc){.name = "Wing", .fields = fields, .field_count = 2});
    if (mirrored) ens_define(book, Go, Note, Pick, Poison, Health, Label, Immune, Score);
    ens_define_phase(book, "late");
    for (int i = 0; i < 2; i++) {
        int n = nth(i, mirrored);
        ens_define_dice(book, sides[n]);
        ens_define_prefab(book, (sides[n]));
        ens_reduce(book, Note, die, .name = sides[n], .bundle = sides[n]);
        ens_every(book, 3, die, .name = everies[n], .with = {{n ? ENS_TYPE(Poison) : ENS_TYPE(Health)}});
        if (n) ens_reduce(book, Go, raid_the_larder);
        if (!n) ens_watch_aspect(book, die, .name = "doom", ENS_WITH(Health, Poison), .phase = "late");
    }
    return type;
}

static uint64_t hash_in_order(bool mirrored) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_type wing = define_in_order(book, mirrored);
    ens_world *world = ens_create_world(book, NULL);
    uint32_t value[2];
    value[nth(0, mirrored)] = (uint32_t)nth(1, mirrored);
    value[nth(1, mirrored)] = ens_prefab_named(book, "right").id;
    ens_entity a = unit(world, 'a');
    ens_add_raw(world, a, &(ens_value){.type = wing, .data = value});
    ens_attach(world, unit(world, 'b'), "left", a);
    ens_attach(world, a, "right", a);
    ens_schedule(world, (Note, .number = 1), .after = 2);
    ens_emit(world, Go);
    assert_string_equal(ens_last_error(world)->message, "");
    assert_true(ens_waiting(world));
    uint64_t hash = ens_hash(world);
    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return hash;
}

static void the_order_of_definitions_does_not_count(void **state) {
    (void)state;
    assert_int_equal(hash_in_order(true), hash_in_order(false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(fixed_states_have_their_golden_hashes),
        GAME_TEST(every_field_counts),
        GAME_TEST(who_has_a_value_and_where_in_it_counts),
        GAME_TEST(every_kind_of_state_counts),
        GAME_TEST(the_ending_counts_and_actions_that_change_nothing_do_not),
        GAME_TEST(the_running_total_is_right_however_seldom_it_is_asked_for),
        WAY_TESTS(the_hash_follows_each_way_of_writing),
        GAME_TEST(the_first_hash_may_come_inside_a_transaction),
        GAME_TEST(the_hash_flushes_first_and_is_right_if_that_fails),
        GAME_TEST(the_ids_of_texts_and_lists_do_not_count),
        GAME_TEST(the_order_of_definitions_does_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
