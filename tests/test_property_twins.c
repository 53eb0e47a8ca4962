/* Settings, detours through history and pauses for a choice make no difference to a game that uses every kind of rule.
 *
 * There is no model: a world with the default settings plays random moves, and its twins must come to the same results.
 * property/seeds.h says how to play other seeds. */
#include "property/twins/detours.h"

enum { TWIN_SEEDS = 32, PAUSE_SEEDS = 32, TWINS = 3 };

typedef struct Table {
    Tally tally;
    Course course;
    Player plain;
    Twin twins[TWINS];
} Table;

static void clear_worlds(Table *table) {
    for (Twin *twin = table->twins; twin < table->twins + TWINS; twin++) {
        ens_destroy_world(twin->player.world);
        ens_destroy_world(twin->spare);
        ens_free_buffer(&twin->save);
        ens_free_buffer(&twin->recording);
    }
    ens_destroy_world(table->plain.world);
    ens_destroy_rulebook(table->course.book);
    ens_free_buffer(&table->course.save);
    *table = (Table){.tally = table->tally};
}

/* Returns the number of steps to play. Most worlds are small, where operations collide. */
static int start_course(Table *table, uint64_t seed, Manner manner, bool verbose) {
    static const int crowds[] = {8, 14, 5, 24, 8, 90, 14, 5, 8, 14, 24};
    clear_worlds(table);
    table->course.seed = seed;
    table->course.book = create_rulebook(table->tally.rules, seed % 3 ? 0 : seed);
    Player *plain = &table->plain;
    plain->seat = (Seat){.manner = manner,
                         .crowd = seed % 23 ? crowds[seed % COUNT_OF(crowds)] : 400,
                         .last_death = seed % 4 ? 1000 : 2,
                         .tally = &table->tally,
                         .verbose = verbose};
    ens_world_desc settings = seated(plain, (ens_world_desc){.seed = seed});
    plain->world = ens_create_world(table->course.book, &settings);
    assert_non_null(plain->world);
    return plain->seat.crowd < 50 ? MAX_STEPS : MAX_STEPS / 5;
}

static void start_twin(Twin *twin, const Table *table, int number) {
    static const int hash_odds[] = {1, 4, 1000};
    *twin = (Twin){.player = table->plain, .course = &table->course};
    Random *random = &twin->random;
    *random = random_from(~table->course.seed, (uint64_t)number);
    ens_world_desc settings = {.seed = table->course.seed, .kernel = choose_kernel(random)};
    twin->keeps_history = !one_in(random, 4);
    settings.trace = twin->keeps_history && one_in(random, 2);
    if (twin->keeps_history && one_in(random, 4)) settings.history_actions = 1 + (uint32_t)below(random, 8);
    if (twin->keeps_history && one_in(random, 6)) settings.history_bytes = 1 + (size_t)below(random, 20000);
    settings.audit = one_in(random, 4);
    settings.sync_test = one_in(random, 4);
    twin->records = one_in(random, 2);
    twin->hash_odds = hash_odds[below(random, COUNT_OF(hash_odds))];
    twin->settings = seated(&twin->player, settings);
    twin->player.world = create_world(twin);
    start_recording(twin);
}

/* The plain world is never hashed itself, since that makes it journal more. */
static void keep_result(Table *table, Result result) {
    Course *course = &table->course;
    ens_world *world = table->plain.world;
    if (table->plain.seat.surprise.status)
        fail_msg("seed %llu, step %d: %s", (unsigned long long)course->seed, course->step,
                 table->plain.seat.surprise.message);
    result.survey = survey(world);
    result.hash = hash_afresh(world);
    course->results[course->step] = result;
    assert_ok(ens_save(world, &course->save));
}

static void compare_state(Twin *twin) {
    const Course *course = twin->course;
    ens_world *world = twin->player.world;
    expect(twin, !twin->player.seat.surprise.status);
    expect(twin, survey(world) == course->results[course->step].survey);
    expect(twin, ens_save(world, &twin->save) == ENS_OK && same_bytes(&twin->save, &course->save));
    if (one_in(&twin->random, twin->hash_odds)) expect(twin, ens_hash(world) == present_hash(twin));
}

/* Why. */

/* Returns whether the history had an explanation. */
static bool check_why(Twin *twin, ens_entity entity, ens_type type, const ens_field_desc *field) {
    const ens_world *world = twin->player.world;
    ens_explanation why =
        ens_why_raw(world, entity, type, field->offset, elements_of(field) * size_of_kind(field->kind));
    const void *value = ens_find_raw(world, entity, type);
    if (!why.count) return false;
    expect(twin, !why.after == !value);
    HAPPENED(world, value ? EXPLAINED_VALUE : EXPLAINED_ABSENCE);
    if (!value) return true;
    expect(twin, fold_field(0, world, field, why.after) == fold_field(0, world, field, value));
    expect(twin, !why.before || fold_field(0, world, field, why.before) != fold_field(0, world, field, value));
    return true;
}

/* The entity is from before the step, and may have died in it. */
static void check_whys(Twin *twin, ens_entity entity, uint64_t old_digest) {
    const ens_world *world = twin->player.world;
    bool explained = check_why(twin, ENS_WORLD, ENS_TYPE(Ledger), describe(world, ENS_TYPE(Ledger))->fields);
    expect(twin, explained || is_bounded(twin) || ledger_of(world)->digest == old_digest);
    for (int i = 0; entity.id && i < COUNT_OF(components); i++) {
        ens_type type = type_named(world, components[i]);
        const ens_type_desc *desc = describe(world, type);
        if (desc->field_count)
            check_why(twin, entity, type, &desc->fields[below(&twin->random, (int)desc->field_count)]);
    }
}

/* Twins. */

static void play_twin(Twin *twin) {
    ens_entity entity = choose_entity(twin->player.world, &twin->random);
    uint64_t digest = ledger_of(twin->player.world)->digest;
    bool may_cancel = ens_waiting(twin->player.world);
    twin->doing = "playing";
    follow_step(twin, twin->course->step);
    compare_state(twin);

    /* An entity that a cancel takes away has never been. */
    if (may_cancel && !ens_alive(twin->player.world, entity)) entity = ENS_NONE;
    if (twin->settings.trace) check_whys(twin, entity, digest);
    while (one_in(&twin->random, 3)) {
        take_detour(twin);
        compare_state(twin);
    }
}

static void play_twins(void *state, uint64_t seed, bool verbose) {
    Table *table = state;
    int steps = start_course(table, seed, ASKS_FREELY, verbose);
    for (int i = 0; i < TWINS; i++) start_twin(&table->twins[i], table, i);
    for (int step = 0; step < steps; step++) {
        if (verbose) print_error("seed %llu, step %d\n", (unsigned long long)seed, step);
        table->course.step = step;
        keep_result(table, play_step(&table->plain, seed, step));
        for (int i = 0; i < TWINS; i++) {
            if (verbose) print_error(" twin %d\n", i);
            play_twin(&table->twins[i]);
        }
    }
    for (int i = 0; i < TWINS; i++) replay_recording(&table->twins[i]);
}

static void assert_each_step_asked(const Tally *tally) {
    static const ens_step steps[] = {ENS_STEP_REDUCE, ENS_STEP_AFTER, ENS_STEP_WATCH, ENS_STEP_EVERY, ENS_STEP_SYSTEM};
    for (int i = 0; i < COUNT_OF(steps); i++) {
        if (!tally->askers[steps[i]]) fail_msg("no rule of step %d asked", (int)steps[i]);
    }
}

static void assert_each_rule_ran(const Tally *tally) {
    for (const Counter *each = tally->rules; each < tally->rules + MAX_RULES && each->rule; each++) {
        if (!each->runs) fail_msg("the rule \"%s\" never ran", each->rule);
    }
}

static void assert_everything_happened(const Tally *tally) {
    static const char *const happenings[] = {HAPPENINGS(AS_NAME)};
    for (int i = 0; i < HAPPENING_COUNT; i++) {
        if (!tally->happenings[i]) fail_msg("no step has %s", happenings[i]);
    }
    for (int i = 0; i < COUNT_OF(writes); i++) {
        if (!tally->writes[i]) fail_msg("no write was \"%s\"", writes[i].name);
    }
    for (int i = 0; i < COUNT_OF(detours); i++) {
        if (!tally->detours[i][false] || (!tally->detours[i][true] && detours[i].run != act_and_cancel))
            fail_msg("\"%s\" did not happen both with and without an open choice", detours[i].name);
    }
    for (int status = ENS_OK; status <= ENS_ERROR_RULE; status++) {
        if (!tally->statuses[status]) fail_msg("no call returned %s", ens_status_name((ens_status)status));
    }
    for (int kind = ENS_BEAT_WRITES; kind <= ENS_BEAT_CANCEL; kind++) {
        if (!tally->beats[kind]) fail_msg("no beat was of kind %d", kind);
    }
    assert_each_step_asked(tally);
    assert_each_rule_ran(tally);
}

static void twins_agree_whatever_their_settings_and_detours(void **state) {
    Table *table = *state;
    if (play_seeds(play_twins, table, TWIN_SEEDS)) assert_everything_happened(&table->tally);
}

/* Pauses. The plain world emits each option, and one twin asks. */

/* Now and then the answer goes to a copy, which has only what the waiting state holds. */
static void answer_at_once(Player *player, Twin *twin) {
    while (twin && ens_waiting(player->world)) {
        if (one_in(&twin->random, 4)) move_to_new_clone(twin);
        expect(twin, answer(player, &twin->random) == ENS_OK);
    }
}

/* It makes no transaction, in which no rule may ask. `twin` is NULL for the plain world. */
static void play_without_delay(Player *player, Twin *twin, const Course *course) {
    Random random = random_from(course->seed, (uint64_t)course->step);
    if (!course->step) fill_world(player->world);
    if (one_in(&random, 2)) make_writes(player, &random);
    flush(player);
    answer_at_once(player, twin);
    take_action(player, &random);
    answer_at_once(player, twin);
}

static void play_with_pauses(void *state, uint64_t seed, bool verbose) {
    Table *table = state;
    Twin *twin = table->twins;
    int steps = start_course(table, seed, EMITS_THE_OPTION, verbose);
    start_twin(twin, table, 0);
    assert_ok(ens_stop_recording(twin->player.world));
    twin->records = false;
    twin->player.seat.manner = ASKS_ONE_OPTION;
    twin->doing = "pausing";
    for (int step = 0; step < steps; step++) {
        if (verbose) print_error("seed %llu, step %d\n", (unsigned long long)seed, step);
        table->course.step = step;
        play_without_delay(&table->plain, NULL, &table->course);
        keep_result(table, (Result){0});
        if (verbose) print_error(" twin\n");
        play_without_delay(&twin->player, twin, &table->course);
        compare_state(twin);
    }
}

static void a_choice_makes_no_difference_but_the_pause(void **state) {
    Table *table = *state;
    if (play_seeds(play_with_pauses, table, PAUSE_SEEDS)) {
        assert_each_step_asked(&table->tally);
        assert_each_rule_ran(&table->tally);
    }
}

static int set_table(void **state) {
    *state = calloc(1, sizeof(Table));
    return *state ? 0 : -1;
}

static int clear_table(void **state) {
    clear_worlds(*state);
    free(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(twins_agree_whatever_their_settings_and_detours, set_table, clear_table),
        cmocka_unit_test_setup_teardown(a_choice_makes_no_difference_but_the_pause, set_table, clear_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
