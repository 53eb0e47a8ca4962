/* Computed values, bindings and batches, on cells. */
#include "labels.h"

static void a_binding_runs_at_once_and_before_each_write_returns(void **state) {
    (void)state;
    Label label = {.cell = number(1)};
    ens_token token = ens_bind(hub, show, .user = &label);
    assert_label(label, 1, 1);
    set(label.cell, 2);
    set(number(0), 3);
    assert_label(label, 2, 2);
    ens_dispose(hub, token);
    set(label.cell, 4);
    assert_label(label, 2, 2);
}

static void keep_view(const ens_view *view) { *(ens_view *)view->user = *view; }

static void a_view_is_told_its_hub_and_handle(void **state) {
    (void)state;
    ens_view seen;
    ens_token token = ens_bind(hub, keep_view, .user = &seen);
    assert_true(seen.hub == hub && seen.token.id == token.id);
    assert_true(!seen.world && !seen.cell.id && !seen.beat && !seen.change);
    ens_cell cell = ens_compute(hub, int32_t, keep_view, .user = &seen);
    assert_int_equal(get(cell), 0);
    assert_same(seen.cell, cell);
    token = ens_bind(hub, keep_view, .user = &seen, .cell = cell);
    assert_true(seen.cell.id == cell.id && seen.token.id == token.id);
}

static void a_computed_value_runs_only_when_read_and_out_of_date(void **state) {
    (void)state;
    Label doubler = {.cell = number(1)};
    ens_cell doubled = ens_compute(hub, int32_t, twice, .user = &doubler);
    set(doubler.cell, 2);
    assert_int_equal(doubler.runs, 0);
    assert_true(get(doubled) == 4 && ens_cell_peek(hub, doubled, int32_t) == 4);
    set(doubler.cell, 3);
    set(doubler.cell, 2);
    assert_true(get(doubled) == 4 && doubler.runs == 1);
    set(doubler.cell, 5);
    assert_int_equal(doubler.runs, 1);
    assert_true(ens_cell_peek(hub, doubled, int32_t) == 10 && doubler.runs == 2);
}

static void a_diamond_runs_each_corner_once(void **state) {
    (void)state;
    Label left = {.cell = number(1)}, right = left;
    Label join = {.cell = ens_compute(hub, int32_t, twice, .user = &left)};
    join.other = ens_compute(hub, int32_t, twice, .user = &right);
    Label label = {.cell = ens_compute(hub, int32_t, sum, .user = &join)};
    ens_bind(hub, show, .user = &label);
    set(left.cell, 10);
    assert_label(label, 40, 2);
    assert_true(left.runs == 2 && right.runs == 2 && join.runs == 2);
}

static void name_parity(const ens_view *view) {
    ens_return(view, ens_string, get(count_run(view)->cell) % 2 ? "odd" : "even");
}

static void list_digits(const ens_view *view) {
    uint8_t digits[10];
    size_t length = 0;
    for (int32_t left = abs(get(count_run(view)->cell)); left; left /= 10) digits[length++] = (uint8_t)(left % 10);
    ens_cell_set_items(hub, view->cell, uint8_t, digits, length);
}

static void measure_string(const ens_view *view) {
    Label *label = count_run(view);
    label->shown = (int32_t)strlen(ens_cell_get(hub, label->cell, ens_string));
}

static void measure_list(const ens_view *view) {
    Label *label = count_run(view);
    size_t length;
    (void)ens_cell_items(hub, label->cell, uint8_t, &length);
    label->shown = (int32_t)length;
}

static void an_equal_string_or_list_from_a_computed_value_goes_no_further(void **state) {
    (void)state;
    Label source = {.cell = number(12)};
    Label word = {.cell = ens_compute(hub, ens_string, name_parity, .user = &source)};
    Label digits = {.cell = ens_compute(hub, uint8_t, list_digits, .user = &source, .is_list = true)};
    ens_bind(hub, measure_string, .user = &word);
    ens_bind(hub, measure_list, .user = &digits);
    set(source.cell, -12);
    assert_int_equal(source.runs, 4);
    assert_label(word, 4, 1);
    assert_label(digits, 2, 1);
    set(source.cell, 123);
    assert_label(word, 3, 2);
    assert_label(digits, 3, 2);
}

static void show_if(const ens_view *view) {
    Label *label = count_run(view);
    label->shown = get(label->other) ? get(label->cell) : -1;
}

static void dependencies_are_found_afresh_and_a_branch_not_taken_is_not_computed(void **state) {
    (void)state;
    Label doubler = {.cell = number(1)};
    Label label = {ens_compute(hub, int32_t, twice, .user = &doubler), .other = number(1)};
    ens_bind(hub, show_if, .user = &label);
    ens_begin_batch(hub);
    set(doubler.cell, 2);
    set(label.other, 0);
    ens_end_batch(hub);
    set(doubler.cell, 3);
    assert_label(label, -1, 2);
    assert_int_equal(doubler.runs, 1);
    set(label.other, 1);
    set(doubler.cell, 4);
    assert_label(label, 8, 4);
}

static void peek_at_both(const ens_view *view) {
    Label *label = count_run(view);
    label->shown = ens_cell_peek(hub, label->cell, int32_t);
    (void)ens_cell_peek_items(hub, label->other, int32_t, &(size_t){0});
}

static void peeking_makes_no_dependency_even_on_what_a_computed_value_reads(void **state) {
    (void)state;
    Label doubler = {.cell = number(1)};
    Label label = {.cell = ens_compute(hub, int32_t, twice, .user = &doubler)};
    label.other = ens_create_list_cell(hub, int32_t, ENS_NO_SCOPE);
    ens_bind(hub, peek_at_both, .user = &label);
    set(doubler.cell, 5);
    ens_cell_set_items(hub, label.other, int32_t, &label.shown, 1);
    assert_int_equal(get(label.cell), 10);
    assert_label(label, 2, 1);
}

static void an_explicit_binding_follows_its_cell_alone(void **state) {
    Game *game = *state;
    Label doubler = {.cell = number(1)}, label = {.cell = number(7)};
    ens_cell trigger = ens_compute(hub, int32_t, twice, .user = &doubler);
    ens_bind(hub, show, .user = &label, .cell = trigger);
    set(label.cell, 8);
    assert_label(label, 7, 1);
    set(doubler.cell, 2);
    assert_label(label, 8, 2);

    ens_dispose(hub, trigger);
    set(doubler.cell, 3);
    assert_label(label, 8, 2);
    assert_int_equal(ens_bind(hub, show, .user = &label, .cell = trigger, .release = count_release).id, 0);
    assert_error(game, ENS_ERROR_STALE, "ens_bind");
    assert_int_equal(label.releases, 1);
}

static void nested_batches_wait_for_the_outermost_and_so_does_a_first_run(void **state) {
    Game *game = *state;
    Label label = {.cell = number(1)}, late = label, ended = label;
    ens_bind(hub, show, .user = &label);
    ens_begin_batch(hub);
    ens_begin_batch(hub);
    set(label.cell, 2);
    ens_bind(hub, show, .user = &late);
    ens_dispose(hub, ens_bind(hub, show, .user = &ended));
    ens_dispose(hub, ens_bind(hub, show, .user = &ended, .cell = ended.cell));
    assert_ok(ens_end_batch(hub));
    set(label.cell, 3);
    assert_true(label.runs == 1 && late.runs == 0);
    assert_ok(ens_end_batch(hub));
    assert_label(label, 3, 2);
    assert_label(late, 3, 1);
    assert_int_equal(ended.runs, 0);

    assert_status(ens_end_batch(hub), ENS_ERROR_MISPLACED);
    assert_error(game, ENS_ERROR_MISPLACED, "ens_begin_batch");
    set(label.cell, 4);
    assert_label(label, 4, 3);
}

static void append_digit(const ens_view *view) {
    Label *label = view->user;
    if (get(label->cell)) set(label->other, ens_cell_peek(hub, label->other, int32_t) * 10 + label->shown);
}

static void bindings_that_are_due_run_as_made_whatever_the_order_of_writes(void **state) {
    (void)state;
    Label labels[5];
    ens_cell digits = number(0);
    ens_scope gap = ens_create_scope(hub, ENS_NO_SCOPE);
    for (int i = 0; i < 5; i++) labels[i] = (Label){number(0), digits, .shown = i + 1};
    for (int i = 0; i < 5; i++) {
        if (i == 3) ens_dispose(hub, gap);
        ens_bind(hub, append_digit, .user = &labels[i]);
    }
    ens_begin_batch(hub);
    for (int i = 0; i < 5; i++) set(labels[(i * 3 + 4) % 5].cell, 1);
    ens_end_batch(hub);
    assert_int_equal(get(digits), 12345);
}

static void relay(const ens_view *view) {
    Label *next = view->user;
    int runs = next->runs;
    set(next->cell, get(next->other));
    assert_int_equal(next->runs, runs);
}

static void a_bindings_write_reaches_others_once_it_has_returned(void **state) {
    (void)state;
    Label label = {number(0), .other = number(0)};
    ens_bind(hub, show, .user = &label);
    ens_bind(hub, relay, .user = &label);
    assert_ok(set(label.other, 5));
    assert_label(label, 5, 2);
}

static void bind_another(const ens_view *view) {
    Label *label = view->user;
    ens_bind(hub, show, .user = label);
    assert_int_equal(label->runs, 0);
}

static void a_binding_made_by_a_binding_runs_after_it_with_its_own_dependencies(void **state) {
    (void)state;
    Label label = {.cell = number(1)};
    ens_bind(hub, bind_another, .user = &label);
    assert_label(label, 1, 1);
    set(label.cell, 2);
    assert_label(label, 2, 2);
}

static void end_at_two(const ens_view *view) {
    Label *label = count_run(view);
    if (get(label->cell) == 2) ens_dispose(hub, view->token);
    if (view->cell.id && ens_is_live(hub, view->cell)) ens_return(view, int32_t, 1);
    label->shown = get(label->other) + label->releases;
}

static void a_binding_or_computed_value_may_end_itself_and_is_released_afterwards(void **state) {
    (void)state;
    Label binding = {number(1), .other = number(0)}, computed = binding;
    ens_bind(hub, end_at_two, .user = &binding, .release = count_release);
    Label reader = {.cell = ens_compute(hub, int32_t, end_at_two, .user = &computed, .release = count_release)};
    ens_bind(hub, count, .user = &reader, .cell = reader.cell);
    set(binding.cell, 2);
    set(binding.other, 9);
    assert_label(binding, 0, 2);
    assert_label(computed, 0, 2);
    assert_true(binding.releases == 1 && computed.releases == 1 && !ens_is_live(hub, reader.cell));
}

static void ending_a_cell_reruns_nothing_and_its_heir_inherits_no_readers(void **state) {
    (void)state;
    Label label = {number(1), .other = number(1)};
    ens_bind(hub, show_if, .user = &label);
    ens_dispose(hub, label.cell);
    set(number(0), 5);
    assert_label(label, 1, 1);
    label.cell = number(6);
    set(label.other, 2);
    assert_label(label, 6, 2);
}

static void write_other(const ens_view *view) {
    Label *label = count_run(view);
    label->shown = (int32_t)set(label->other, get(label->cell));
}

static void a_computed_value_writes_only_itself_and_nothing_else_writes_it(void **state) {
    Game *game = *state;
    Label label = {number(1), .other = number(0)};
    ens_cell computed = ens_compute(hub, int32_t, write_other, .user = &label);
    assert_true(get(computed) == 0 && get(label.other) == 0 && label.shown == ENS_ERROR_READ_ONLY);
    assert_error(game, ENS_ERROR_READ_ONLY, "write_other");
    assert_status(set(computed, 3), ENS_ERROR_READ_ONLY);
    assert_error(game, ENS_ERROR_READ_ONLY, "only its own callback");
    assert_status(ens_cell_add(hub, computed, int32_t, 3), ENS_ERROR_READ_ONLY);
    assert_error(game, ENS_ERROR_READ_ONLY, "only its own callback");
}

static void misread(const ens_view *view) {
    Label *label = view->user;
    if (get(label->cell) == 2) (void)ens_cell_get(hub, label->cell, float);
}

static void a_write_returns_a_bindings_error_which_names_it_and_stops_no_other(void **state) {
    Game *game = *state;
    Label label = {.cell = number(1)};
    char name[] = "gold label";
    ens_bind(hub, misread, .user = &label, .name = name);
    ens_bind(hub, show, .user = &label);
    name[0] = 'c';
    assert_status(set(label.cell, 2), ENS_ERROR_WRONG_TYPE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "gold label");
    assert_label(label, 2, 2);
    assert_ok(set(label.cell, 3));

    ens_begin_batch(hub);
    assert_ok(set(label.cell, 2));
    assert_status(ens_end_batch(hub), ENS_ERROR_WRONG_TYPE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "gold label");
}

static void a_setting_of_another_kind_of_view_is_an_error(void **state) {
    Game *game = *state;
    Label label = {.cell = number(1)};
    const ens_view_desc descs[] = {{.refused = count}, {.role = "target"}, {.audience = ENS_WORLD},
                                   {.retract = count}, {.is_list = true},  {.type = {1, "Punch"}}};
    for (int i = 0; i < 6; i++) {
        ens_view_desc desc = descs[i];
        desc.run = count, desc.user = &label, desc.release = count_release;
        assert_int_equal(ens_bind_raw(hub, NULL, &desc).id, 0);
        assert_error(game, ENS_ERROR_INVALID, "does not apply");
    }
    assert_int_equal(ens_compute(hub, int32_t, count, .cell = label.cell).id, 0);
    assert_error(game, ENS_ERROR_INVALID, "`cell`");
    assert_int_equal(ens_bind(hub, count, .entity = ENS_WORLD).id, 0);
    assert_error(game, ENS_ERROR_INVALID, "needs a view on a world");
    assert_int_equal(ens_bind(hub, NULL, .user = &label, .release = count_release).id, 0);
    assert_error(game, ENS_ERROR_INVALID, "needs a callback");
    assert_int_equal(ens_bind_raw(hub, NULL, NULL).id, 0);
    assert_error(game, ENS_ERROR_INVALID, "needs a callback");
    assert_true(label.runs == 0 && label.releases == 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HUB_TEST(a_binding_runs_at_once_and_before_each_write_returns),
        HUB_TEST(a_view_is_told_its_hub_and_handle),
        HUB_TEST(a_computed_value_runs_only_when_read_and_out_of_date),
        HUB_TEST(a_diamond_runs_each_corner_once),
        HUB_TEST(an_equal_string_or_list_from_a_computed_value_goes_no_further),
        HUB_TEST(dependencies_are_found_afresh_and_a_branch_not_taken_is_not_computed),
        HUB_TEST(peeking_makes_no_dependency_even_on_what_a_computed_value_reads),
        HUB_TEST(an_explicit_binding_follows_its_cell_alone),
        HUB_TEST(nested_batches_wait_for_the_outermost_and_so_does_a_first_run),
        HUB_TEST(bindings_that_are_due_run_as_made_whatever_the_order_of_writes),
        HUB_TEST(a_bindings_write_reaches_others_once_it_has_returned),
        HUB_TEST(a_binding_made_by_a_binding_runs_after_it_with_its_own_dependencies),
        HUB_TEST(a_binding_or_computed_value_may_end_itself_and_is_released_afterwards),
        HUB_TEST(ending_a_cell_reruns_nothing_and_its_heir_inherits_no_readers),
        HUB_TEST(a_computed_value_writes_only_itself_and_nothing_else_writes_it),
        HUB_TEST(a_write_returns_a_bindings_error_which_names_it_and_stops_no_other),
        HUB_TEST(a_setting_of_another_kind_of_view_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
