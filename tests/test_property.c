/* Random operations, nested transactions and failing rules agree with a plain model, on state and on every notice.
 *
 * One script plays each step twice, on a real world and on the model, and what it sees must be the same. Where
 * the world rewinds, undoes, loads or is cloned, the model goes back to a plain copy. property/seeds.h says how to play
 * other seeds. */
#include "property/model.h"
#include "property/real.h"
#include "property/script.h"

enum { DEFAULT_SEEDS = 160 };

/* How often each kind of thing has happened. */
typedef struct Tally {
    long notes[NOTE_KIND_COUNT], calls[RULES];
    long audited, unwatched, freeing_at_once, replayed;
} Tally;

typedef struct Table {
    Setup setup;
    Real real, replayer;
    Model model;
    Script on_real, on_model, on_replayer;
    Tally tally;
} Table;

static bool needs_only(const Rule *rule, unsigned defined) {
    unsigned needed = terms_of(rule->aspect) | (is_event_rule(rule) || rule->type == NO_TYPE ? 0 : BIT(rule->type));
    return (needed & ~defined) == 0;
}

static Setup choose_setup(uint64_t seed) {
    /* Most are small, where operations collide. The rest straddle the ends of pages. */
    static const int crowds[] = {10, 70, 10, 24, 6, 10, 270, 24, 10, 70, 6, 24, 1060, 10, 70, 24, 10, 6, 24};
    Random random = {seed * GOLDEN};
    Setup setup = {.seed = seed, .crowd = seed % 97 == 0 ? 2100 : crowds[seed % COUNT_OF(crowds)]};
    setup.steps = setup.crowd < 100 ? 100 : setup.crowd < 1000 ? 20 : 8;
    setup.audit = one_in(&random, 4);
    setup.has_links = !one_in(&random, 5);
    setup.kernel = choose_kernel(&random);

    /* The rest leave the world as light as it can be, and let rules keep pointers from one call to the next. */
    bool is_followed = !one_in(&random, 3);
    setup.keeps_history = is_followed && !one_in(&random, 5);
    setup.hashes = is_followed && !one_in(&random, 3);
    setup.is_recorded = is_followed && !one_in(&random, 3);

    /* The library journals less when less is read, so that varies: from everything down to nothing at all. */
    bool unwatched = one_in(&random, 4), bare = unwatched && !one_in(&random, 3);
    setup.types = (BIT(TYPES) - 1) & ~(bare || one_in(&random, 5) ? BIT(LABEL) : 0);
    for (Type type = 0; type < CHILD && !bare; type++) {
        if (type != STUNNED && below(&random, 10) < (type == GAUGE ? 8 : 1)) setup.scanned |= BIT(type) & setup.types;
    }
    int share = one_in(&random, 3) ? 3 : 9;
    for (int i = 0; i < RULES; i++) {
        setup.has_rule[i] = needs_only(&rules[i], setup.types) &&
                            (!reads_changes(&rules[i]) || (!unwatched && below(&random, 10) < share));
    }
    return setup;
}

static void count_setup(Tally *tally, const Setup *setup) {
    bool watched = false;
    for (int i = 0; i < RULES; i++) watched |= setup->has_rule[i] && rules[i].step == ENS_STEP_WATCH;
    tally->audited += setup->audit;
    tally->unwatched += !watched;
    tally->freeing_at_once += !holds_slots_until_flush(setup);
}

static void count_notes(Tally *tally, const Trace *trace) {
    for (const Note *each = trace->notes; each < trace->notes + trace->count; each++) {
        tally->notes[each->kind]++;
        if (each->rule) tally->calls[each->rule - rules]++;
    }
}

static void compare_step(const Table *table, int step) {
    const Trace *real = &table->on_real.trace, *model = &table->on_model.trace;
    const Setup *setup = &table->setup;
    int at = first_difference(real, model);
    if (at < 0 && !table->real.surprise.status) return;
    print_story(real, at < 0 ? real->count : at);
    if (at >= 0) print_note("real", real, at);
    if (at >= 0) print_note("model", model, at);
    if (table->real.surprise.status) print_error("unexpected error: %s\n", table->real.surprise.message);
    fail_msg("seed %llu differs at step %d (crowd %d, audit %d, scanned types %#x)", (unsigned long long)setup->seed,
             step, setup->crowd, setup->audit, setup->scanned);
}

static void play_seed(void *state, uint64_t seed, bool verbose) {
    Table *table = state;
    Rolls rolls;
    table->setup = choose_setup(seed);
    count_setup(&table->tally, &table->setup);
    start_real(&table->real, &table->setup, &rolls);
    start_model(&table->model, &table->setup, &rolls);
    start_script(&table->on_real, &table->real.side, &table->setup);
    start_script(&table->on_model, &table->model.side, &table->setup);
    if (table->setup.is_recorded) {
        start_real(&table->replayer, &table->setup, &rolls);
        start_script(&table->on_replayer, &table->replayer.side, &table->setup);
        table->real.replayer = &table->replayer;
        start_recording(&table->real);
    }
    for (int step = 0; step < table->setup.steps; step++) {
        if (verbose) print_error("seed %llu, step %d\n", (unsigned long long)seed, step);
        play_step(&table->on_real);
        play_step(&table->on_model);
        compare_step(table, step);
        count_notes(&table->tally, &table->on_real.trace);
        if (verbose) print_story(&table->on_real.trace, table->on_real.trace.count);
    }
    replay_recording(&table->real);
    table->tally.replayed += table->real.replayed;
    stop_real(&table->real);
    stop_real(&table->replayer);
}

static void assert_everything_happened(const Tally *tally) {
    for (int i = 0; i < NOTE_KIND_COUNT; i++) {
        if (!tally->notes[i]) fail_msg("no step has %s", note_kinds[i].name);
    }
    for (int i = 0; i < RULES; i++) {
        if (!tally->calls[i]) fail_msg("the rule \"%s\" never ran", rules[i].name);
    }
    assert_true(tally->replayed > 0);
    assert_true(tally->audited > 0);
    assert_true(tally->unwatched > 0);
    assert_true(tally->freeing_at_once > 0);
}

static void the_world_agrees_with_the_model(void **state) {
    Table *table = *state;
    if (play_seeds(play_seed, table, DEFAULT_SEEDS)) assert_everything_happened(&table->tally);
}

static int set_table(void **state) {
    *state = calloc(1, sizeof(Table));
    return *state ? 0 : -1;
}

static int clear_table(void **state) {
    Table *table = *state;
    stop_real(&table->real);
    stop_real(&table->replayer);
    free(table->on_replayer.trace.notes);
    free(table->on_real.trace.notes);
    free(table->on_model.trace.notes);
    free(table);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_world_agrees_with_the_model, set_table, clear_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
