/* Faults that users have reported in other libraries' listeners and signals, and their neighbours. */
#include "labels.h"
#include "tavern.h"

static void say_name(const ens_view *view) { say(view->world, "%s", (const char *)view->user); }

static void replace_self_and_next(const ens_view *view) {
    say(view->world, "B");
    ens_dispose(view->hub, view->token);
    ens_dispose(view->hub, *(ens_token *)view->user);
    ens_listen(view->world, Pay, say_name, .user = "E");
}

static void a_listener_ends_itself_and_the_next_and_adds_another(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_token third;
    ens_listen(world, Pay, say_name, .user = "A");
    ens_listen(world, Pay, replace_self_and_next, .user = &third);
    third = ens_listen(world, Pay, say_name, .user = "C");
    ens_listen(world, Pay, say_name, .user = "D");
    ens_emit(world, Pay);
    assert_story(game, "A B D");
    ens_emit(world, Pay);
    assert_story(game, "A D E");
}

static void add_a_thousand(const ens_view *view) {
    for (int i = 0; i < 1000; i++) ens_listen(view->world, Pay, count, .user = view->user);
    ens_dispose(view->hub, view->token);
}

static void or_adds_so_many_that_their_tables_move(void **state) {
    ens_world *world = open_tavern(*state);
    Label added = {0}, next = {0};
    ens_listen(world, Pay, add_a_thousand, .user = &added);
    ens_listen(world, Pay, count, .user = &next);
    ens_emit(world, Pay);
    assert_true(added.runs == 0 && next.runs == 1);
    ens_emit(world, Pay);
    assert_true(added.runs == 1000 && next.runs == 2);
}

static void a_batch_that_changes_nothing_runs_nothing_though_it_was_read_midway(void **state) {
    (void)state;
    Label gold = {.cell = number(10)}, doubler = gold;
    Label doubled = {.cell = ens_compute(hub, int32_t, twice, .user = &doubler)};
    ens_bind(hub, show, .user = &gold);
    ens_bind(hub, show, .user = &doubled);
    ens_begin_batch(hub);
    set(gold.cell, 20);
    assert_int_equal(get(doubled.cell), 40);
    set(gold.cell, 10);
    ens_end_batch(hub);
    assert_label(gold, 10, 1);
    assert_label(doubled, 20, 1);
    set(gold.cell, 30);
    assert_int_equal(get(doubled.cell), 60);
    assert_label(gold, 30, 2);
    assert_label(doubled, 60, 2);
}

static void show_gold(const ens_view *view) { count_run(view)->shown = ens_read(view->world, ENS_WORLD, Till, gold); }

static void nor_does_one_with_a_string_or_with_actions(void **state) {
    ens_world *world = open_tavern(*state);
    Label gold = {0}, name = {.cell = ens_create_cell(world, ens_string, "Ann", ENS_NO_SCOPE)};
    ens_bind(world, show_gold, .user = &gold);
    ens_bind(world, count, .user = &name, .cell = name.cell);
    ens_begin_batch(world);
    ens_cell_set(world, name.cell, ens_string, "Bob");
    ens_emit(world, Pay, .gold = 5);
    ens_cell_set(world, name.cell, ens_string, "Ann");
    ens_emit(world, Pay, .gold = -5);
    ens_end_batch(world);
    assert_true(gold.runs == 1 && name.runs == 1);
}

typedef struct Bar {
    ens_entity entity;
    int32_t hp;
    int *runs;
} Bar;

static void show_hp(const ens_view *view) {
    Bar *health_bar = view->user;
    health_bar->hp = ens_read(view->world, view->entity, Health, hp);
    ++*health_bar->runs;
}

static void grant_gold(ens_call *call) {
    ++*(int *)call->user;
    ens_edit(call->world, ENS_WORLD, Till)->gold++;
}

static void a_rewind_runs_no_rule_and_reruns_exactly_one_binding_of_a_hundred(void **state) {
    Game *game = *state;
    int grants = 0, runs = 0;
    define_tavern(game->book);
    ens_watch(game->book, Health, grant_gold, .on = ENS_ADDED, .user = &grants);
    ens_world *world = start(game);
    Bar bars[100];
    Label gold = {0};
    for (int i = 0; i < 100; i++) {
        bars[i] = (Bar){ens_spawn(world, (Health)), .runs = &runs};
        ens_bind(world, show_hp, .entity = bars[i].entity, .user = &bars[i]);
    }
    ens_moment checkpoint = ens_mark(world);
    ens_bind(world, show_gold, .user = &gold);
    ens_emit(world, Punch, .target = bars[42].entity, .amount = 3);
    assert_true(grants == 100 && runs == 101 && bars[42].hp == 7);
    assert_ok(ens_rewind(world, checkpoint));
    assert_true(grants == 100 && runs == 102 && bars[42].hp == 10);
    assert_label(gold, 100, 1);

    /* The neighbour: it brings back a component. */
    ens_emit(world, Punch, .target = bars[7].entity, .amount = 10);
    runs = 0;
    assert_ok(ens_rewind(world, checkpoint));
    assert_true(grants == 100 && runs == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HUB_TEST(a_listener_ends_itself_and_the_next_and_adds_another),
        HUB_TEST(or_adds_so_many_that_their_tables_move),
        HUB_TEST(a_batch_that_changes_nothing_runs_nothing_though_it_was_read_midway),
        HUB_TEST(nor_does_one_with_a_string_or_with_actions),
        HUB_TEST(a_rewind_runs_no_rule_and_reruns_exactly_one_binding_of_a_hundred),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
