/* Migrations, and saves whose timers, attachments and choices are of rules that have since changed. */
#include "saving.h"

ENS_COMPONENT(Gold, (int32_t, coins));
ENS_COMPONENT(OldGold, (int32_t, pounds), (int32_t, pence));
ENS_TAG(Sick);
ENS_EVENT(Bang, (int32_t, power));
ENS_EVENT(Pick, (int32_t, card));

static void tell(ens_call *call) { say(call->world, "%s@%d", (const char *)call->user, (int)ens_now(call->world)); }

/* The settings of a rule that tells its name and the tick. */
#define TELLS(rule_name) tell, .name = rule_name, .user = rule_name

static ens_rulebook *define_types(Game *game) {
    ens_define(start_over(game), Gold, OldGold, Sick);
    return game->book;
}

static void migrate_gold(ens_world *world, void *user) {
    say(world, "%s", (const char *)user);
    for (ens_query q = ens_select(world, ENS_WITH(OldGold)); ens_next(&q);) {
        const OldGold *old = ens_get(world, q.entity, OldGold);
        ens_add(world, q.entity, Gold, .coins = old->pounds * 100 + old->pence);
        ens_remove(world, q.entity, OldGold);
    }
}

static void a_migration_reshapes_a_type_and_no_rule_reacts(void **state) {
    TRANSFER(state);
    ens_entity entity = spawn_with(writer, describe(writer, "Gold", INT("pounds", 3), INT("pence", 7)));
    ens_watch(define_types(reader), Gold, TELLS("watcher"), .on = ENS_ADDED);
    ens_check(reader->book, Gold, TELLS("check"));
    ens_index(reader->book, Gold, "coins");
    ens_migrate(reader->book, 1, migrate_gold, "migrated");
    ens_rename(reader->book, 1, "Gold", "OldGold");
    assert_ok(carry(state, NULL));
    assert_ok(ens_flush(reader->world));
    assert_story(reader, "migrated");
    assert_same(ens_first(ens_lookup(reader->world, (Gold, .coins = 307))), entity);
    assert_false(ens_has(reader->world, entity, OldGold));

    assert_ok(ens_save(reader->world, bytes));
    assert_ok(load(reader, bytes));
    assert_story(reader, "");
}

static void migrations_run_in_order_from_the_version_of_the_save(void **state) {
    TRANSFER(state);
    ens_drop(writer->book, 2, "Nothing");
    ens_migrate(define_types(reader), 1, migrate_gold, "one");
    ens_migrate(reader->book, 2, migrate_gold, "two");
    ens_migrate(reader->book, 3, migrate_gold, "three");
    ens_migrate(reader->book, 3, migrate_gold, "again");
    ens_migrate(reader->book, 70000, migrate_gold, "last");
    assert_ok(carry(state, NULL));
    assert_story(reader, "three again last");
}

static void rebuild(ens_world *world, void *user) {
    ens_entity *heir = user, old = ens_first(ens_select(world, ENS_WITH(Gold)));
    *heir = ens_spawn(world, (Gold, .coins = 2), (Sick));
    ens_set_parent(world, ens_spawn(world), *heir, ENS_NONE);
    ens_schedule(world, (Bang), .owner = *heir, .after = 3);
    ens_attach(world, *heir, "thorns", ENS_NONE);
    ens_destroy(world, old);
}

static void a_migration_can_make_any_write(void **state) {
    TRANSFER(state);
    define_types(writer);
    ens_entity old = ens_spawn(start(writer), (Gold)), heir = ENS_NONE;
    ens_define(define_types(reader), Bang);
    ens_reduce(reader->book, Bang, TELLS("sting"), .bundle = "thorns");
    ens_every(reader->book, 2, TELLS("cough"), ENS_WITH(Sick));
    ens_migrate(reader->book, 1, rebuild, &heir);
    assert_ok(carry(state, NULL));
    assert_false(ens_alive(reader->world, old));
    assert_int_equal(ens_child_count(reader->world, heir), 1);
    assert_int_equal(ens_spawn(reader->world).id, old.id + ENS_WORLD.id);
    assert_ok(ens_advance(reader->world, 3).status);
    assert_story(reader, "cough@2 sting@3");
}

static void misbehave(ens_world *world, void *way) {
    ens_spawn(world, (Gold));
    switch (*(int *)way) {
    case 0: ens_fail(world, "no way back"); break;
    case 1: ens_get(world, ENS_NONE, Gold); break;
    case 2: ens_emit(world, Bang); break;
    case 3: ens_resolve(world, Bang, &(Bang){0}); break;
    case 4: ens_advance(world, 1); break;
    case 5: ens_flush(world); break;
    case 6: ens_undo(world); break;
    case 7: ens_ask(world, Bang, &(Bang){0}, .count = 1); break;
    case 8: ens_begin(world); break;
    case 9: ens_run(world, "system"); break;
    default: ens_destroy_world(world);
    }
}

static void any_error_in_a_migration_fails_the_load(void **state) {
    TRANSFER(state);
    int way;
    ens_define(define_types(reader), Bang);
    ens_system(reader->book, TELLS("system"));
    ens_reduce(reader->book, Bang, TELLS("bang"));
    ens_migrate(reader->book, 1, misbehave, &way);
    uint64_t hash = ens_hash(start(reader));
    for (way = 0; way <= 10; way++) {
        ens_status status = carry(state, NULL);
        assert_error(reader, status, "migration");
        assert_int_equal(ens_hash(reader->world), hash);
        assert_story(reader, "");
    }
}

/* ens_every. */

/* A sick entity and a well one, at tick 1 of a cough that comes every 5. */
static ens_entity fall_sick(Game *game) {
    ens_every(define_types(game), 5, TELLS("cough"), ENS_WITH(Sick));
    ens_entity sick = ens_spawn(start(game), (Sick));
    ens_spawn(game->world, (Gold));
    assert_ok(ens_advance(game->world, 1).status);
    return sick;
}

static void assert_future(void **state, int64_t ticks, const char *story) {
    TRANSFER(state);
    assert_ok(carry(state, NULL));
    assert_ok(ens_advance(reader->world, ticks).status);
    assert_story(reader, story);
}

static void a_new_every_starts_from_the_load(void **state) {
    TRANSFER(state);
    fall_sick(writer);
    ens_every(define_types(reader), 3, TELLS("earn"), ENS_WITH(Gold));
    ens_every(reader->book, 6, TELLS("dawn"));
    ens_every(reader->book, 5, TELLS("cough"), ENS_WITH(Sick));
    assert_future(state, 6, "earn@4 cough@5 dawn@7 earn@7");
}

static void an_every_takes_its_new_period_and_aspect(void **state) {
    TRANSFER(state);
    fall_sick(writer);
    ens_every(define_types(reader), 2, TELLS("cough"), ENS_WITH(Sick));
    assert_future(state, 5, "cough@3 cough@5");
    ens_every(define_types(reader), 9, TELLS("cough"), ENS_WITH(Sick));
    assert_future(state, 14, "cough@5 cough@14");
    ens_every(define_types(reader), 5, TELLS("cough"), ENS_WITH(Gold));
    assert_future(state, 6, "cough@6");
    ens_every(define_types(reader), 5, TELLS("cough"));
    assert_future(state, 6, "cough@6");
}

static void an_every_can_be_renamed_or_dropped_but_not_just_removed(void **state) {
    TRANSFER(state);
    ens_entity sick = fall_sick(writer);
    ens_every(define_types(reader), 5, TELLS("wheeze"), ENS_WITH(Sick));
    ens_rename(reader->book, 1, "rule cough", "rule wheeze");
    assert_future(state, 6, "wheeze@5");

    ens_drop(define_types(reader), 1, "rule cough");
    assert_future(state, 6, "");
    assert_int_equal(ens_timers_of(reader->world, sick, NULL, 0), 0);

    define_types(reader);
    assert_status(carry(state, NULL), ENS_ERROR_LOSS);
    assert_error(reader, ENS_ERROR_LOSS, "rule cough has no place");
}

static void a_cancelled_every_stays_cancelled(void **state) {
    TRANSFER(state);
    ens_timer timer;
    ens_entity sick = fall_sick(writer);
    assert_int_equal(ens_timers_of(writer->world, sick, &timer, 1), 1);
    ens_cancel_timer(writer->world, timer);
    ens_every(define_types(reader), 5, TELLS("cough"), ENS_WITH(Sick));
    assert_future(state, 9, "");
}

static void an_every_stops_for_what_has_lost_its_component(void **state) {
    TRANSFER(state);
    fall_sick(writer);
    ens_every(define_types(reader), 5, TELLS("cough"), ENS_WITH(Sick));
    ens_drop(reader->book, 1, "Sick");
    assert_future(state, 9, "");
}

/* Timers and attachments. */

static void define_bundles(Game *game, const char *first, const char *second) {
    ens_define(start_over(game), Bang);
    ens_reduce(game->book, Bang, tell, .name = first, .bundle = first, .user = (void *)first);
    ens_reduce(game->book, Bang, tell, .name = second, .bundle = second, .user = (void *)second);
}

static void bundles_can_be_reordered_renamed_and_dropped(void **state) {
    TRANSFER(state);
    define_bundles(writer, "thorns", "ward");
    ens_entity subject = ens_spawn(start(writer)), holder = ens_spawn(writer->world);
    ens_attach(writer->world, subject, "ward", holder);
    ens_attach(writer->world, subject, "thorns", holder);
    ens_schedule(writer->world, (Bang), .after = 1);

    define_bundles(reader, "ward", "thorns");
    assert_future(state, 1, "ward@1 thorns@1");
    define_bundles(reader, "spikes", "ward");
    ens_rename(reader->book, 1, "bundle thorns", "bundle spikes");
    assert_future(state, 1, "ward@1 spikes@1");
    define_bundles(reader, "thorns", "spikes");
    ens_drop(reader->book, 1, "bundle ward");
    assert_future(state, 1, "thorns@1");
    assert_int_equal(ens_attachments_of(reader->world, subject, NULL, 0), 1);
    define_bundles(reader, "thorns", "spikes");
    assert_status(carry(state, NULL), ENS_ERROR_LOSS);
    assert_error(reader, ENS_ERROR_LOSS, "bundle ward has no place");
}

static void a_timer_follows_its_event(void **state) {
    TRANSFER(state);
    ens_type ping = ens_define_type(writer->book, &(ens_type_desc){.name = "Ping", .kind = ENS_TYPE_EVENT});
    ens_timer timer = ens_schedule_raw(start(writer), &(ens_value){.type = ping}, &(ens_timer_desc){.after = 2});

    ens_define(reader->book, Bang);
    ens_rename(reader->book, 1, "Ping", "Bang");
    assert_ok(carry(state, NULL));
    assert_int_equal(((const Bang *)ens_read_timer(reader->world, timer).payload)->power, 0);

    ens_drop(start_over(reader), 1, "Ping");
    assert_future(state, 3, "");
    assert_false(ens_read_timer(reader->world, timer).running);

    start_over(reader);
    assert_status(carry(state, NULL), ENS_ERROR_LOSS);
    assert_error(reader, ENS_ERROR_LOSS, "Ping has no place");
}

/* Waiting worlds. */

static void deal(ens_call *call) {
    ens_spawn(call->world, (Gold, .coins = 1));
    ens_emit(call->world, Bang, .power = 8);
    ens_ask(call->world, Pick, ((Pick[]){{3}, {4}}), .count = 2, .cancellable = true);
}

static void tell_pick(ens_call *call) { say(call->world, "pick%d", (int)ens_event(call, Pick)->card); }
static void tell_bang(ens_call *call) { say(call->world, "bang%d", (int)ens_event(call, Bang)->power); }

static void define_table(Game *game, const char *phase) {
    ens_define(game->book, Pick, Bang);
    ens_define_phase(game->book, phase);
    ens_reduce(game->book, Bang, tell_bang);
    ens_reduce(game->book, Pick, tell_pick);
    ens_watch(game->book, Gold, TELLS("counted"), .on = ENS_ADDED, .phase = phase);
}

/* A Pick is open. Behind it wait a Bang, and a change that the phase has yet to see. */
static void wait_at_table(Game *game) {
    ens_system(define_types(game), deal, .manual = true);
    define_table(game, "count");
    assert_ok(ens_run(start(game), "deal"));
}

static void answer(Game *game) { assert_ok(ens_answer(game->world, ens_choice_of(game->world, ENS_WORLD), 1)); }

static void a_waiting_world_goes_on_under_reordered_and_renamed_rules(void **state) {
    TRANSFER(state);
    wait_at_table(writer);
    ens_define(reader->book, Sick, Gold);
    ens_define_phase(reader->book, "early");
    define_table(reader, "tally");
    ens_system(reader->book, deal, .name = "give");
    ens_rename(reader->book, 1, "phase count", "phase tally");
    ens_rename(reader->book, 1, "rule deal", "rule give");
    assert_ok(carry(state, NULL));
    assert_string_equal(ens_choice_of(reader->world, ENS_WORLD).rule, "give");
    answer(reader);
    assert_story(reader, "pick4 bang8 counted@0");

    assert_ok(carry(state, NULL));
    assert_ok(ens_cancel_choice(reader->world, ens_choice_of(reader->world, ENS_WORLD)));
    assert_int_equal(ens_count(ens_select(reader->world)), 0);
}

static void what_waits_goes_with_its_event_or_phase(void **state) {
    TRANSFER(state);
    wait_at_table(writer);
    ens_drop(define_types(reader), 1, "Bang");
    ens_drop(reader->book, 1, "phase count");
    define_table(reader, "count");
    assert_ok(carry(state, NULL));
    answer(reader);
    assert_story(reader, "pick4");
}

static void a_phase_that_has_changes_to_see_is_not_lost_unnoticed(void **state) {
    TRANSFER(state);
    wait_at_table(writer);
    define_types(reader);
    define_table(reader, "tally");
    assert_status(carry(state, NULL), ENS_ERROR_LOSS);
    assert_error(reader, ENS_ERROR_LOSS, "phase count has no place");
}

static void a_choice_goes_with_its_event_and_the_rest_goes_on(void **state) {
    TRANSFER(state);
    wait_at_table(writer);
    ens_drop(define_types(reader), 1, "Pick");
    define_table(reader, "count");
    assert_ok(carry(state, NULL));
    assert_false(ens_waiting(reader->world));
    assert_story(reader, "");
    assert_ok(ens_emit(reader->world, Pick, .card = 1));
    assert_story(reader, "bang8 counted@0 pick1");
}

static void a_migrated_choice_can_be_answered_but_not_cancelled(void **state) {
    TRANSFER(state);
    wait_at_table(writer);
    ens_migrate(define_types(reader), 1, migrate_gold, "migrated");
    define_table(reader, "count");
    assert_ok(carry(state, NULL));
    assert_status(ens_cancel_choice(reader->world, ens_choice_of(reader->world, ENS_WORLD)), ENS_REFUSED);
    answer(reader);
    assert_story(reader, "migrated pick4 bang8 counted@0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TRANSFER_TEST(a_migration_reshapes_a_type_and_no_rule_reacts),
        TRANSFER_TEST(migrations_run_in_order_from_the_version_of_the_save),
        TRANSFER_TEST(a_migration_can_make_any_write),
        TRANSFER_TEST(any_error_in_a_migration_fails_the_load),
        TRANSFER_TEST(a_new_every_starts_from_the_load),
        TRANSFER_TEST(an_every_takes_its_new_period_and_aspect),
        TRANSFER_TEST(an_every_can_be_renamed_or_dropped_but_not_just_removed),
        TRANSFER_TEST(a_cancelled_every_stays_cancelled),
        TRANSFER_TEST(an_every_stops_for_what_has_lost_its_component),
        TRANSFER_TEST(bundles_can_be_reordered_renamed_and_dropped),
        TRANSFER_TEST(a_timer_follows_its_event),
        TRANSFER_TEST(a_waiting_world_goes_on_under_reordered_and_renamed_rules),
        TRANSFER_TEST(what_waits_goes_with_its_event_or_phase),
        TRANSFER_TEST(a_phase_that_has_changes_to_see_is_not_lost_unnoticed),
        TRANSFER_TEST(a_choice_goes_with_its_event_and_the_rest_goes_on),
        TRANSFER_TEST(a_migrated_choice_can_be_answered_but_not_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
