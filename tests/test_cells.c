/* Cells: every kind of value, strings, lists, adding in place, and misuse. */
#include "labels.h"

#include <math.h>

ENS_ENUM(Mood, CALM, CROSS);

static ens_token count_changes(Label *label) { return ens_bind(hub, count, .cell = label->cell, .user = label); }

#define check_kind(Type, first, second)                                                            \
    do {                                                                                           \
        Type values[] = {first, second};                                                           \
        Label label = {.cell = ens_create_cell(hub, Type, values[0], ENS_NO_SCOPE)};               \
        ens_token token = count_changes(&label);                                                   \
        for (int i = 0; i < 2; i++) {                                                              \
            assert_ok(ens_cell_set(hub, label.cell, Type, values[i]));                             \
            Type got = ens_cell_get(hub, label.cell, Type);                                        \
            assert_memory_equal(&got, &values[i], sizeof got);                                     \
            assert_int_equal(label.runs, i + 1);                                                   \
        }                                                                                          \
        ens_dispose(hub, token);                                                                   \
        ens_cell list = ens_create_list_cell(hub, Type, ENS_NO_SCOPE);                             \
        assert_ok(ens_cell_set_items(hub, list, Type, values, 2));                                 \
        assert_memory_equal(ens_cell_items(hub, list, Type, &(size_t){0}), values, sizeof values); \
    } while (0)

static void a_cell_or_list_holds_any_kind_and_tells_only_of_a_difference(void **state) {
    (void)state;
    check_kind(bool, true, false);
    check_kind(char, 'a', 'b');
    check_kind(int, -1, 1);
    check_kind(unsigned, 0, 1U << 31);
    check_kind(int8_t, INT8_MIN, INT8_MAX);
    check_kind(int16_t, INT16_MIN, 0);
    check_kind(int32_t, INT32_MIN, 0);
    check_kind(int64_t, INT64_MIN, 0);
    check_kind(uint8_t, UINT8_MAX, 1);
    check_kind(uint16_t, UINT16_MAX, UINT8_MAX);
    check_kind(uint32_t, UINT32_MAX, UINT16_MAX);
    check_kind(uint64_t, UINT64_MAX, UINT32_MAX);
    check_kind(float, 1.5F, -INFINITY);
    check_kind(double, 0.1, 1e300);
    check_kind(Mood, CROSS, CALM);
    check_kind(ens_entity, ENS_WORLD, ENS_NONE);
    check_kind(ens_prefab, (ens_prefab){1}, (ens_prefab){2});
    check_kind(ens_timer, (ens_timer){1}, (ens_timer){UINT64_C(1) << 40 | 1});
    check_kind(ens_attachment, (ens_attachment){1}, (ens_attachment){UINT64_C(1) << 40 | 1});
}

static void all_nans_are_one_value_and_the_two_zeros_are_two(void **state) {
    (void)state;
    Label one = {.cell = ens_create_cell(hub, float, 1, ENS_NO_SCOPE)};
    Label many = {.cell = ens_create_list_cell(hub, float, ENS_NO_SCOPE)};
    count_changes(&one);
    count_changes(&many);
    const float values[] = {NAN, -NAN, 0.0F, -0.0F};
    const int runs[] = {2, 2, 3, 4};
    for (int i = 0; i < 4; i++) {
        ens_cell_set(hub, one.cell, float, values[i]);
        ens_cell_set_items(hub, many.cell, float, &values[i], 1);
        assert_int_equal(one.runs, runs[i]);
        assert_int_equal(many.runs, runs[i]);
    }
}

static void a_string_is_copied_in_and_compared_by_content(void **state) {
    (void)state;
    char name[] = "Ada";
    Label label = {.cell = ens_create_cell(hub, ens_string, name, ENS_NO_SCOPE)};
    count_changes(&label);
    name[0] = 'I';
    ens_string read = ens_cell_get(hub, label.cell, ens_string);
    ens_cell_set(hub, label.cell, ens_string, "Ada");
    assert_string_equal(read, "Ada");
    assert_int_equal(label.runs, 1);

    ens_cell_set(hub, label.cell, ens_string, read + 1);
    assert_string_equal(ens_cell_peek(hub, label.cell, ens_string), "da");
    assert_int_equal(label.runs, 2);
}

static void a_null_string_is_the_empty_one(void **state) {
    (void)state;
    Label label = {.cell = ens_create_cell(hub, ens_string, NULL, ENS_NO_SCOPE)};
    count_changes(&label);
    assert_string_equal(ens_cell_get(hub, label.cell, ens_string), "");
    ens_cell_set(hub, label.cell, ens_string, "");
    assert_int_equal(label.runs, 1);
    ens_cell_set(hub, label.cell, ens_string, "x");
    ens_cell_set(hub, label.cell, ens_string, NULL);
    assert_string_equal(ens_cell_get(hub, label.cell, ens_string), "");
    assert_int_equal(label.runs, 3);
}

static void a_list_is_copied_in_and_an_empty_one_is_null(void **state) {
    (void)state;
    Label label = {.cell = ens_create_list_cell(hub, uint8_t, ENS_NO_SCOPE)};
    count_changes(&label);
    size_t length = 9;
    assert_null(ens_cell_items(hub, label.cell, uint8_t, &length));
    assert_int_equal(length, 0);

    uint8_t items[3] = {0};
    for (size_t i = 0; i <= 3; i++) ens_cell_set_items(hub, label.cell, uint8_t, items, i);
    assert_int_equal(label.runs, 4);
    ens_cell_set_items(hub, label.cell, uint8_t, items, 3);
    items[2] = 7;
    assert_int_equal(ens_cell_peek_items(hub, label.cell, uint8_t, &length)[2], 0);
    assert_true(length == 3 && label.runs == 4);

    ens_cell_set_items(hub, label.cell, uint8_t, NULL, 0);
    assert_null(ens_cell_items(hub, label.cell, uint8_t, &length));
    assert_true(length == 0 && label.runs == 5);
}

static void a_list_of_strings_copies_each_and_knows_where_they_part(void **state) {
    (void)state;
    Label label = {.cell = ens_create_list_cell(hub, ens_string, ENS_NO_SCOPE)};
    count_changes(&label);
    char first[] = "ab";
    ens_string before[] = {first, "c", NULL}, after[] = {"a", "bc", ""};
    ens_cell_set_items(hub, label.cell, ens_string, before, 3);
    first[0] = 'x';
    size_t length;
    const ens_string *read = ens_cell_items(hub, label.cell, ens_string, &length);
    assert_true(length == 3 && !strcmp(read[0], "ab") && !strcmp(read[1], "c") && !strcmp(read[2], ""));
    ens_cell_set_items(hub, label.cell, ens_string, read, 3);
    assert_int_equal(label.runs, 2);
    ens_cell_set_items(hub, label.cell, ens_string, after, 3);
    ens_cell_set_items(hub, label.cell, ens_string, after, 2);
    assert_int_equal(label.runs, 4);
}

#define check_sum(Type, start, amount, expected)                         \
    do {                                                                 \
        ens_cell cell = ens_create_cell(hub, Type, start, ENS_NO_SCOPE); \
        assert_ok(ens_cell_add(hub, cell, Type, amount));                \
        assert_true(ens_cell_get(hub, cell, Type) == (Type)(expected));  \
    } while (0)

static void adding_works_for_every_number_and_integers_wrap(void **state) {
    (void)state;
    check_sum(int8_t, INT8_MAX, 1, INT8_MIN);
    check_sum(int16_t, -5, -6, -11);
    check_sum(int32_t, INT32_MIN, -1, INT32_MAX);
    check_sum(int64_t, INT64_MAX, 1, INT64_MIN);
    check_sum(uint8_t, 250, 10, 4);
    check_sum(uint16_t, UINT16_MAX, 2, 1);
    check_sum(uint32_t, UINT32_MAX, 1, 0);
    check_sum(uint64_t, UINT64_MAX, 3, 2);
    check_sum(float, 1.5F, -2, -0.5F);
    check_sum(double, 0.25, 0.5, 0.75);
}

static void tally_up(const ens_view *view) {
    Label *label = count_run(view);
    ens_cell_add(hub, label->other, int32_t, get(label->cell));
}

static void adding_tells_readers_but_makes_no_dependency(void **state) {
    (void)state;
    Label adder = {number(3), .other = number(100)}, total = {.cell = adder.other};
    ens_bind(hub, show, .user = &total);
    ens_bind(hub, tally_up, .user = &adder);
    assert_label(total, 103, 2);
    ens_cell_add(hub, total.cell, int32_t, 0);
    ens_cell_add(hub, total.cell, int32_t, -103);
    assert_label(total, 0, 3);
    assert_int_equal(adder.runs, 1);
}

static void only_a_number_can_be_added_to(void **state) {
    Game *game = *state;
    assert_status(ens_cell_add(hub, ens_create_cell(hub, bool, false, ENS_NO_SCOPE), bool, true), ENS_ERROR_WRONG_TYPE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "no number");
    ens_cell_add(hub, ens_create_cell(hub, Mood, CALM, ENS_NO_SCOPE), Mood, CROSS);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "no number");
    ens_cell_add(hub, ens_create_cell(hub, ens_string, "a", ENS_NO_SCOPE), ens_string, "b");
    assert_error(game, ENS_ERROR_WRONG_TYPE, "no number");
    ens_cell_add(hub, ens_create_list_cell(hub, int32_t, ENS_NO_SCOPE), int32_t, 1);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "a list of");
}

static void the_wrong_type_is_an_error_that_reads_as_zero_and_writes_nothing(void **state) {
    Game *game = *state;
    ens_cell cell = number(5);
    assert_true(ens_cell_get(hub, cell, double) == 0);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "double");
    assert_string_equal(ens_cell_peek(hub, cell, ens_string), "");
    assert_error(game, ENS_ERROR_WRONG_TYPE, "ens_string");
    size_t length = 1;
    assert_true(!ens_cell_items(hub, cell, int32_t, &length) && length == 0);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "a list of");
    assert_status(ens_cell_set(hub, cell, uint32_t, 6), ENS_ERROR_WRONG_TYPE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "ens_cell_set");
    assert_status(ens_hub_error(hub)->status, ENS_ERROR_WRONG_TYPE);
    assert_int_equal(get(cell), 5);
}

static void a_cell_that_is_none_has_ended_or_is_no_cell_is_stale(void **state) {
    Game *game = *state;
    ens_cell ended = number(5);
    ens_dispose(hub, ended);
    ens_cell heir = number(6);
    const ens_cell cells[] = {{0}, ended, {ens_create_scope(hub, ENS_NO_SCOPE).id}, {heir.id + 1000}};
    for (int i = 0; i < 4; i++) {
        assert_int_equal(get(cells[i]), 0);
        assert_error(game, ENS_ERROR_STALE, "ens_cell_get");
        assert_status(set(cells[i], 1), ENS_ERROR_STALE);
        assert_error(game, ENS_ERROR_STALE, "ens_cell_set");
        assert_status(ens_cell_add(hub, cells[i], int32_t, 1), ENS_ERROR_STALE);
        assert_error(game, ENS_ERROR_STALE, "ens_cell_add");
    }
    assert_int_equal(get(heir), 6);
}

static void a_cell_cannot_hold_a_worlds_text_or_an_unknown_kind(void **state) {
    Game *game = *state;
    assert_int_equal(ens_create_cell(hub, ens_text, (ens_text){0}, ENS_NO_SCOPE).id, 0);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "use ens_string");
    const ens_cell_kind kinds[] = {0, ENS_FIELD_LIST, 30, 256 + ENS_FIELD_INT32};
    for (int i = 0; i < 4; i++) {
        Label label = {0};
        ens_view_desc desc = {count, &label, .release = count_release};
        assert_int_equal(ens_compute_raw(hub, NULL, kinds[i], &desc).id, 0);
        assert_error(game, ENS_ERROR_WRONG_TYPE, "a cell cannot hold");
        assert_int_equal(label.releases, 1);
    }
}

static void items_that_are_missing_or_too_many_are_refused(void **state) {
    Game *game = *state;
    int32_t item = 4;
    ens_cell list = ens_create_cell_raw(hub, ENS_FIELD_INT32, true, &item, 1, ENS_NO_SCOPE);
    assert_status(ens_cell_set_items(hub, list, int32_t, NULL, 2), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "NULL");
    assert_status(ens_cell_set_items(hub, list, int32_t, &item, SIZE_MAX / 4 + 2), ENS_ERROR_LIMIT);
    assert_error(game, ENS_ERROR_LIMIT, "ENS_MAX_VALUE");
    assert_int_equal(*ens_cell_items(hub, list, int32_t, &(size_t){0}), 4);
    assert_status(ens_cell_set_raw(hub, number(1), ENS_FIELD_INT32, false, NULL, 1), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "one value");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HUB_TEST(a_cell_or_list_holds_any_kind_and_tells_only_of_a_difference),
        HUB_TEST(all_nans_are_one_value_and_the_two_zeros_are_two),
        HUB_TEST(a_string_is_copied_in_and_compared_by_content),
        HUB_TEST(a_null_string_is_the_empty_one),
        HUB_TEST(a_list_is_copied_in_and_an_empty_one_is_null),
        HUB_TEST(a_list_of_strings_copies_each_and_knows_where_they_part),
        HUB_TEST(adding_works_for_every_number_and_integers_wrap),
        HUB_TEST(adding_tells_readers_but_makes_no_dependency),
        HUB_TEST(only_a_number_can_be_added_to),
        HUB_TEST(the_wrong_type_is_an_error_that_reads_as_zero_and_writes_nothing),
        HUB_TEST(a_cell_that_is_none_has_ended_or_is_no_cell_is_stale),
        HUB_TEST(a_cell_cannot_hold_a_worlds_text_or_an_unknown_kind),
        HUB_TEST(items_that_are_missing_or_too_many_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
