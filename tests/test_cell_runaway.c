/* Long chains, which must pass, and cycles and endless rewriting, which must fail by name. */
#include "labels.h"

enum { LONG = 100000 };

static void add_one(const ens_view *view) { ens_return(view, int32_t, get(count_run(view)->cell) + 1); }

/* Each link's `cell` is the head, or the link before, and its `other` the link before. The caller frees them. */
static Label *make_chain(ens_cell head, ens_view_fn *run, bool reads_head, ens_cell *tail) {
    Label *links = calloc(LONG, sizeof *links);
    *tail = head;
    for (int i = 0; i < LONG; i++) {
        links[i] = (Label){reads_head ? head : *tail, .other = *tail};
        *tail = ens_compute(hub, int32_t, run, .user = &links[i]);
    }
    return links;
}

static void assert_each_ran(const Label *links, int times) {
    for (int i = 0; i < LONG; i++) assert_int_equal(links[i].runs, times);
}

static void a_change_runs_through_100000_computed_values_and_so_does_their_first_run(void **state) {
    (void)state;
    ens_cell head = number(0);
    Label label = {0}, *links = make_chain(head, add_one, false, &label.cell);
    ens_bind(hub, show, .user = &label);
    assert_label(label, LONG, 1);
    assert_each_ran(links, 1);
    assert_ok(set(head, 5));
    assert_label(label, LONG + 5, 2);
    assert_each_ran(links, 2);
    free(links);
}

/* Each is known to be out of date before the one that it is about to read has been looked at. */
static void so_does_one_that_every_link_reads_first(void **state) {
    (void)state;
    ens_cell head = number(1), tail;
    Label *links = make_chain(head, sum, true, &tail);
    assert_int_equal(get(tail), LONG + 1);
    set(head, 2);
    assert_int_equal(get(tail), 2 * (LONG + 1));
    assert_each_ran(links, 2);
    free(links);
}

static void add_one_if_on(const ens_view *view) {
    Label *label = count_run(view);
    ens_return(view, int32_t, get(label->cell) ? get(label->other) + 1 : 0);
}

static void so_does_one_that_joins_the_chain_up(void **state) {
    (void)state;
    ens_cell head = number(0), tail;
    Label *links = make_chain(head, add_one_if_on, true, &tail);
    for (int i = 0; i < LONG; i++) assert_int_equal(get(links[i].other), 0);
    set(head, 1);
    assert_int_equal(get(tail), LONG + 1);
    free(links);
}

static void a_long_chain_that_was_made_backwards_is_an_error_and_no_overflow(void **state) {
    Game *game = *state;
    Label *links = calloc(LONG, sizeof *links), label = {.cell = number(1)};
    ens_scope scope = ens_create_scope(hub, ENS_NO_SCOPE);
    ens_cell tail = ens_compute(hub, int32_t, add_one, .user = links, .scope = scope);
    for (int i = 1; i < LONG; i++)
        links[i - 1].cell = ens_compute(hub, int32_t, add_one, .user = &links[i], .scope = scope);
    links[LONG - 1].cell = label.cell;
    (void)get(tail);
    assert_error(game, ENS_ERROR_RUNAWAY, "make each after those that it reads");
    ens_dispose(hub, scope);
    ens_bind(hub, show, .user = &label);
    assert_ok(set(label.cell, 2));
    assert_label(label, 2, 2);
    free(links);
}

static void pass_on(const ens_view *view) {
    Label *label = count_run(view);
    set(label->other, get(label->cell));
}

static void a_change_runs_through_a_long_chain_of_bindings_that_write(void **state) {
    (void)state;
    Label *links = calloc(LONG, sizeof *links);
    ens_cell head = number(0), tail = head;
    for (int i = 0; i < LONG; i++) {
        links[i] = (Label){tail, .other = number(0)};
        tail = links[i].other;
        ens_bind(hub, pass_on, .user = &links[i]);
    }
    assert_ok(set(head, 7));
    assert_int_equal(get(tail), 7);
    assert_each_ran(links, 2);
    free(links);
}

static void a_computed_value_that_reads_itself_is_named(void **state) {
    Game *game = *state;
    Label label = {0};
    label.cell = ens_compute(hub, int32_t, add_one, .user = &label, .name = "ouroboros");
    (void)get(label.cell);
    assert_error(game, ENS_ERROR_RUNAWAY, "ouroboros depends on itself");
}

static void a_cycle_that_comes_and_goes_is_an_error_only_while_it_lasts(void **state) {
    Game *game = *state;
    Label hen = {.cell = number(0)}, egg = {0};
    egg.cell = ens_compute(hub, int32_t, add_one_if_on, .user = &hen, .name = "hen");
    hen.other = ens_compute(hub, int32_t, add_one, .user = &egg, .name = "egg");
    Label label = {.cell = hen.other};
    ens_bind(hub, show, .user = &label);
    for (int round = 0; round < 3; round++) {
        assert_status(set(hen.cell, 1), ENS_ERROR_RUNAWAY);
        assert_non_null(strstr(game->error.message, "hen"));
        assert_error(game, ENS_ERROR_RUNAWAY, "egg depends on itself");
        assert_ok(set(hen.cell, 0));
        assert_true(label.shown == 1 && get(egg.cell) == 0);
    }
}

static void climb(const ens_view *view) {
    Label *label = count_run(view);
    if (get(label->cell) < get(label->other)) set(label->cell, get(label->cell) + 1);
}

static void a_binding_may_rewrite_its_input_until_that_settles_however_often(void **state) {
    (void)state;
    Label label = {number(0), .other = number(0)};
    ens_bind(hub, climb, .user = &label);
    for (int32_t goal = 500; goal <= 5000; goal += 500) {
        assert_ok(set(label.other, goal));
        assert_int_equal(get(label.cell), goal);
    }
}

static void one_that_keeps_rewriting_it_is_named_and_the_hub_goes_on(void **state) {
    Game *game = *state;
    Label climber = {number(0), .other = number(0)}, label = {.cell = climber.cell};
    ens_bind(hub, show, .user = &label);
    ens_bind(hub, climb, .user = &climber);
    assert_status(set(climber.other, INT32_MAX), ENS_ERROR_RUNAWAY);
    assert_error(game, ENS_ERROR_RUNAWAY, "climb");
    assert_int_equal(label.shown, get(label.cell));

    int32_t goal = label.shown + 3;
    assert_ok(set(climber.other, goal));
    assert_int_equal(label.shown, goal);
}

static void outbid(const ens_view *view) {
    Label *label = count_run(view);
    int32_t bid = get(label->cell);
    if (bid) set(label->other, bid + 1);
}

static void so_are_two_that_set_each_other_off_through_a_computed_value(void **state) {
    Game *game = *state;
    Label ann = {number(0), .other = number(0)}, adder = {ann.other, .other = number(0)};
    Label bob = {ens_compute(hub, int32_t, sum, .user = &adder), .other = ann.cell};
    ens_bind(hub, outbid, .user = &ann, .name = "bidder Ann");
    ens_bind(hub, outbid, .user = &bob, .name = "bidder Bob");
    assert_status(set(ann.cell, 1), ENS_ERROR_RUNAWAY);
    assert_error(game, ENS_ERROR_RUNAWAY, "bidder");
    assert_ok(set(ann.cell, 0));
}

static void breed(const ens_view *view) {
    if (count_run(view)->runs == 20 * LONG) fail_msg("nothing stops it");
    ens_dispose(hub, view->token);
    ens_bind(hub, breed, .user = view->user);
}

static void so_is_one_that_keeps_making_its_own_successor(void **state) {
    Game *game = *state;
    Label label = {0};
    ens_bind(hub, breed, .user = &label);
    assert_error(game, ENS_ERROR_RUNAWAY, "breed");
    assert_ok(set(number(0), 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HUB_TEST(a_change_runs_through_100000_computed_values_and_so_does_their_first_run),
        HUB_TEST(so_does_one_that_every_link_reads_first),
        HUB_TEST(so_does_one_that_joins_the_chain_up),
        HUB_TEST(a_long_chain_that_was_made_backwards_is_an_error_and_no_overflow),
        HUB_TEST(a_change_runs_through_a_long_chain_of_bindings_that_write),
        HUB_TEST(a_computed_value_that_reads_itself_is_named),
        HUB_TEST(a_cycle_that_comes_and_goes_is_an_error_only_while_it_lasts),
        HUB_TEST(a_binding_may_rewrite_its_input_until_that_settles_however_often),
        HUB_TEST(one_that_keeps_rewriting_it_is_named_and_the_hub_goes_on),
        HUB_TEST(so_are_two_that_set_each_other_off_through_a_computed_value),
        HUB_TEST(so_is_one_that_keeps_making_its_own_successor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
