/* Texts and lists: interning, splicing, and how long they live. */
#include "tally.h"
#include "ways.h"

#include <math.h>

ENS_COMPONENT(Label, (ens_text, name), (int32_t, size));
ENS_COMPONENT(Diary, ENS_LIST(ens_text, lines), ENS_LIST(int32_t, days));
ENS_COMPONENT(Book, ENS_ARRAY(ens_text, pages, 100));
ENS_SINGLETON(Title, (ens_text, text));
ENS_EVENT(Shout, (ens_text, words));
ENS_EVENT(Pass);

static ens_world *start_writing(Game *game) {
    ens_define(game->book, Label, Diary, Book, Title, Shout, Pass);
    return start(game);
}

#define assert_text(world, text, expected) assert_string_equal(ens_text_chars(world, text), expected)

#define assert_freed(game, text)                     \
    do {                                             \
        assert_text((game)->world, text, "");        \
        assert_error(game, ENS_ERROR_STALE, "text"); \
    } while (0)

static void assert_numbers(const ens_world *world, ens_list list, const char *digits) {
    assert_int_equal(ens_list_count(world, list), strlen(digits));
    for (size_t i = 0; digits[i]; i++) assert_int_equal(ens_list_items(world, int32_t, list)[i], digits[i] - '0');
}

static void equal_contents_have_equal_ids(void **state) {
    ens_world *world = start_writing(*state);
    ens_text orc = ens_make_text(world, "orc");
    assert_same(ens_make_text_raw(world, "orchard", 3), orc);
    assert_int_not_equal(ens_make_text(world, "Orc").id, orc.id);
    assert_int_not_equal(ens_make_text_raw(world, "orc", 4).id, orc.id);
    assert_true(orc.id < UINT64_C(1) << 53);

    ens_text many[500];
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < 500; i++) {
            ens_text text = ens_make_text_raw(world, (const char *)&i, sizeof i);
            if (pass) assert_same(text, many[i]);
            assert_memory_equal(ens_text_chars(world, many[i] = text), &i, sizeof i);
        }
    }
}

static void the_empty_value_is_id_zero(void **state) {
    ens_world *world = start_writing(*state);
    assert_int_equal(ens_make_text(world, "").id, 0);
    assert_int_equal(ens_make_text_raw(world, NULL, 0).id, 0);
    assert_int_equal(ens_make_list(world, int32_t, NULL, 0).id, 0);
    assert_text(world, (ens_text){0}, "");
    assert_int_equal(ens_text_length(world, (ens_text){0}), 0);
    assert_int_equal(ens_list_count(world, (ens_list){0}), 0);
    assert_non_null(ens_list_items(world, double, (ens_list){0}));
}

static void a_text_holds_any_bytes_and_ends_with_a_zero(void **state) {
    ens_world *world = start_writing(*state);
    ens_text text = ens_make_text_raw(world, "a\0b\xFFxyz", 4);
    assert_int_equal(ens_text_length(world, text), 4);
    assert_memory_equal(ens_text_chars(world, text), "a\0b\xFF", 5);
}

static void lists_are_equal_by_kind_and_bits_and_all_nans_are_one(void **state) {
    ens_world *world = start_writing(*state);
    assert_same(ens_make_list(world, float, &(float){NAN}, 1), ens_make_list(world, float, &(float){-NAN}, 1));
    assert_int_not_equal(ens_make_list(world, double, &(double){0.0}, 1).id,
                         ens_make_list(world, double, &(double){-0.0}, 1).id);
    assert_int_not_equal(ens_make_list(world, int32_t, &(int32_t){1}, 1).id,
                         ens_make_list(world, uint32_t, &(uint32_t){1}, 1).id);
    assert_int_not_equal(ens_make_list(world, char, "ab", 2).id, ens_make_text(world, "ab").id);
}

static void a_splice_makes_a_new_list_and_leaves_the_old(void **state) {
    ens_world *world = start_writing(*state);
    const int32_t items[] = {1, 2, 3, 8, 9};
    ens_list list = ens_make_list(world, int32_t, items, 3);
    assert_numbers(world, ens_splice_list(world, int32_t, list, 0, 0, items + 3, 2), "89123");
    assert_numbers(world, ens_splice_list(world, int32_t, list, 3, 0, items + 3, 1), "1238");
    assert_numbers(world, ens_splice_list(world, int32_t, list, 1, 1, items + 3, 2), "1893");
    assert_numbers(world, ens_splice_list(world, int32_t, list, 0, 2, NULL, 0), "3");
    assert_numbers(world, ens_splice_list(world, int32_t, list, 1, 0, ens_list_items(world, int32_t, list), 3),
                   "112323");
    assert_int_equal(ens_splice_list(world, int32_t, list, 0, 3, NULL, 0).id, 0);
    assert_same(ens_splice_list(world, int32_t, list, 1, 1, items + 1, 1), list);
    assert_numbers(world, list, "123");
}

static void a_list_grows_item_by_item_to_any_length(void **state) {
    ens_world *world = start_writing(*state);
    int32_t items[300];
    ens_list list = {0};
    for (int32_t i = 0; i < 300; i++) {
        items[i] = i;
        list = ens_splice_list(world, int32_t, list, (size_t)i, 0, &i, 1);
    }
    assert_same(list, ens_make_list(world, int32_t, items, 300));
    assert_memory_equal(ens_list_items(world, int32_t, list), items, sizeof items);
}

static void a_value_that_cannot_be_made_is_empty(void **state) {
    Game *game = *state;
    ens_world *world = start_writing(game);
    const int32_t items[] = {1, 2, 3};
    ens_list list = ens_make_list(world, int32_t, items, 3);
    assert_int_equal(ens_splice_list(world, int32_t, list, 4, 0, items, 1).id, 0);
    assert_error(game, ENS_ERROR_INVALID, "position 4");
    ens_splice_list(world, int32_t, list, 1, SIZE_MAX, items, 1);
    assert_error(game, ENS_ERROR_INVALID, "list of 3");
    ens_splice_list(world, float, list, 0, 0, &(float){1}, 1);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "float");
    ens_splice_list(world, int32_t, list, 0, 0, items, ENS_MAX_VALUE / 4 - 2);
    assert_error(game, ENS_ERROR_LIMIT, "ENS_MAX_VALUE");
    ens_make_list(world, int32_t, items, SIZE_MAX / 4 + 2);
    assert_error(game, ENS_ERROR_LIMIT, "ENS_MAX_VALUE");
    ens_make_list(world, int32_t, NULL, 1);
    assert_error(game, ENS_ERROR_INVALID, "NULL");
    ens_splice_list_raw(world, ENS_FIELD_LIST, (ens_list){0}, 0, 0, &list, 1);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "list");
    assert_int_equal(ens_make_text(world, NULL).id, 0);
    assert_error(game, ENS_ERROR_INVALID, "NULL");
    assert_int_equal(ens_make_text_raw(world, "x", (size_t)ENS_MAX_VALUE + 1).id, 0);
    assert_error(game, ENS_ERROR_LIMIT, "ENS_MAX_VALUE");
}

static void the_wrong_type_of_item_is_an_error_and_reads_as_zeros(void **state) {
    Game *game = *state;
    ens_world *world = start_writing(game);
    int8_t ones[3000];
    memset(ones, 1, sizeof ones);
    ens_list list = ens_make_list(world, int8_t, ones, 3000);
    const int64_t *wide = ens_list_items(world, int64_t, list);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "int8");
    for (size_t i = 0; i < ens_list_count(world, list); i++) assert_int_equal(wide[i], 0);

    ens_entity e = ens_spawn(world, (Diary), (Label));
    assert_status(ens_set(world, e, Diary, days, list), ENS_ERROR_WRONG_TYPE);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Diary.days");
    ens_set(world, e, Label, name, (ens_text){list.id});
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Label.name");
    assert_int_equal(ens_list_count(world, (ens_list){ens_make_text(world, "a").id}), 0);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "list");
}

static void what_nothing_holds_is_freed_by_the_next_flush_or_action(void **state) {
    Game *game = *state;
    ens_world *world = start_writing(game);
    ens_text text = ens_make_text(world, "one");
    ens_flush(world);
    assert_freed(game, text);
    text = ens_make_text(world, "two");
    ens_emit(world, Pass);
    assert_freed(game, text);

    ens_begin(world);
    text = ens_make_text(world, "three");
    ens_emit(world, Pass);
    ens_flush(world);
    assert_text(world, text, "three");
    ens_commit(world);
    assert_freed(game, text);
}

static void a_stale_id_stays_stale_and_cannot_be_stored(void **state) {
    Game *game = *state;
    ens_world *world = start_writing(game);
    ens_entity e = ens_spawn(world, (Label));
    ens_text stale = ens_make_text(world, "old");
    ens_list list = ens_make_list(world, int32_t, &(int32_t){1}, 1);
    ens_flush(world);
    assert_int_not_equal(ens_make_text(world, "new").id, stale.id);
    assert_int_not_equal(ens_make_text(world, "old").id, stale.id);
    assert_freed(game, stale);
    assert_int_equal(ens_list_count(world, list), 0);
    assert_error(game, ENS_ERROR_STALE, "list");
    assert_int_equal(ens_list_items(world, int32_t, list)[0], 0);
    assert_error(game, ENS_ERROR_STALE, "list");
    assert_int_equal(ens_make_list(world, ens_text, &stale, 1).id, 0);
    assert_error(game, ENS_ERROR_STALE, "text");
    assert_status(ens_set(world, e, Label, name, stale), ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "Label.name");
    assert_status(ens_emit(world, Shout, .words = stale), ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "Shout.words");

    ens_edit(world, e, Label)->name = stale;
    assert_status(ens_flush(world), ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "Label.name");
    assert_int_equal(ens_get(world, e, Label)->name.id, 0);
}

static void a_component_holds_its_text_until_it_is_overwritten(void **state) {
    Game *game = *state;
    ens_define(game->book, Label, Book);
    allow_way(game->book, Label);
    allow_way(game->book, Book);
    ens_world *world = start(game);
    ens_entity e = ENS_NONE;
    for (int i = 0; i < 10; i++) e = ens_spawn(world, (Label), (Book));
    ens_flush(world);
    ens_text name = ens_make_text(world, "name"), page = ens_make_text(world, "page");
    put(world, e, Label, name, ens_text, name);
    put(world, e, Book, pages[99], ens_text, page);
    for (int i = 0; i < 2; i++) assert_ok(ens_flush(world));
    assert_text(world, name, "name");
    assert_text(world, page, "page");

    ens_begin(world);
    ens_text draft = ens_make_text(world, "draft");
    put(world, e, Label, name, ens_text, draft);
    put(world, e, Book, pages[99], ens_text, draft);
    ens_flush(world);
    ens_abort(world);
    ens_flush(world);
    assert_text(world, ens_get(world, e, Label)->name, "name");
    assert_text(world, ens_get(world, e, Book)->pages[99], "page");
    assert_freed(game, draft);

    put(world, e, Label, name, ens_text, page);
    put(world, e, Book, pages[99], ens_text, (ens_text){0});
    ens_flush(world);
    assert_freed(game, name);
    assert_text(world, page, "page");
}

static void a_text_lives_until_its_last_holder_lets_go(void **state) {
    Game *game = *state;
    ens_world *world = start_writing(game);
    ens_text text = ens_make_text(world, "shared");
    ens_entity a = ens_spawn(world, (Label, .name = text)), b = ens_spawn(world, (Book, .pages[3] = text));
    ens_set(world, ENS_WORLD, Title, text, text);
    ens_flush(world);
    const char *chars = ens_text_chars(world, text);
    ens_remove(world, a, Label);
    ens_flush(world);
    ens_add(world, ENS_WORLD, Title);
    ens_flush(world);
    assert_string_equal(chars, "shared");
    ens_destroy(world, b);
    ens_flush(world);
    assert_freed(game, text);
}

static void a_list_holds_its_texts(void **state) {
    Game *game = *state;
    ens_world *world = start_writing(game);
    ens_text lines[] = {ens_make_text(world, "first"), {0}, ens_make_text(world, "last")};
    ens_entity e = ens_spawn(world, (Diary, .lines = ens_make_list(world, ens_text, lines, 3)));
    ens_flush(world);
    const Diary *diary = ens_get(world, e, Diary);
    assert_text(world, ens_list_items(world, ens_text, diary->lines)[0], "first");
    ens_set(world, e, Diary, lines, ens_splice_list(world, ens_text, diary->lines, 0, 1, NULL, 0));
    ens_flush(world);
    assert_freed(game, lines[0]);
    assert_text(world, lines[2], "last");
    ens_destroy(world, e);
    ens_flush(world);
    assert_freed(game, lines[2]);
}

static void say_words(ens_call *call) {
    say(call->world, "%s", ens_text_chars(call->world, ens_event(call, Shout)->words));
}

static void an_inputs_text_survives_the_flush_before_it_and_lives_with_its_beat(void **state) {
    Game *game = *state;
    ens_define(game->book, Label, Shout, Pass);
    ens_reduce(game->book, Shout, say_words);
    ens_world *world = start(game);
    ens_spawn(world, (Label));
    ens_text text = ens_make_text(world, "charge");
    assert_ok(ens_emit(world, Shout, .words = text));
    assert_story(game, "charge");
    ens_flush(world);
    assert_same(((const Shout *)ens_last_action(world).beats[0].payload)->words, text);
    assert_text(world, text, "charge");
    ens_emit(world, Pass);
    assert_freed(game, text);
}

static void a_timer_holds_its_payloads_text(void **state) {
    Game *game = *state;
    ens_define(game->book, Shout, Pass);
    ens_reduce(game->book, Shout, say_words);
    ens_world *world = start(game);
    ens_text text = ens_make_text(world, "tick");
    ens_timer timer = ens_schedule(world, (Shout, .words = text), .period = 2);
    for (int i = 0; i < 4; i++) {
        ens_emit(world, Pass);
        assert_ok(ens_advance(world, 1).status);
    }
    assert_story(game, "tick tick");
    ens_cancel_timer(world, timer);
    ens_emit(world, Pass);
    assert_freed(game, text);
}

static void a_changeset_holds_its_texts_until_it_is_cleared(void **state) {
    Game *game = *state;
    ens_world *world = start_writing(game);
    ens_changes *changes = ens_create_changes(world);
    ens_text added = ens_make_text(world, "added"), set = ens_make_text(world, "set");
    ens_changes_add(changes, ens_changes_spawn(changes, (ens_prefab){0}), Book, .pages[99] = added);
    ens_changes_set(changes, ENS_WORLD, Title, text, set);
    ens_emit(world, Pass);
    assert_text(world, added, "added");
    assert_text(world, set, "set");
    ens_destroy_changes(changes);
    ens_flush(world);
    assert_freed(game, added);
    assert_freed(game, set);
}

static void say_rename(ens_call *call) {
    const ens_world *world = call->world;
    say(world, "%s>%s", ens_text_chars(world, ens_before(call, Label)->name),
        ens_text_chars(world, ens_after(call, Label)->name));
}

static void a_watcher_can_read_the_text_that_was_replaced(void **state) {
    Game *game = *state;
    ens_define(game->book, Label);
    ens_watch(game->book, Label, say_rename, .on = ENS_CHANGED | ENS_REMOVED);
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Label, .name = ens_make_text(world, "old")));
    ens_flush(world);
    ens_set(world, e, Label, name, ens_make_text(world, "old"));
    ens_flush(world);
    ens_set(world, e, Label, name, ens_make_text(world, "new"));
    ens_flush(world);
    ens_destroy(world, e);
    ens_flush(world);
    assert_story(game, "old>new new>new");
}

static void constants_are_good_in_every_world_for_ever(void **state) {
    Game *game = *state;
    ens_define(game->book, Label);
    ens_text orc = ens_constant_text(game->book, "orc");
    ens_list names = ens_constant_list(game->book, ens_text, &orc, 1);
    assert_same(ens_constant_text(game->book, "orc"), orc);
    ens_field_desc field = {.name = "text", .kind = ENS_FIELD_TEXT, .initial = &orc};
    ens_type named = ens_define_type(game->book, &(ens_type_desc){"Named", ENS_TYPE_SINGLETON, &field, 1, 0});
    for (int i = 0; i < 2; i++) {
        ens_world *world = start(game);
        ens_entity e = ens_spawn(world, (Label, .name = ens_make_text(world, "orc")));
        ens_flush(world);
        assert_same(ens_get(world, e, Label)->name, orc);
        ens_destroy(world, e);
        ens_flush(world);
        assert_text(world, *(const ens_text *)ens_get_raw(world, ENS_WORLD, named), "orc");
        assert_same(ens_make_list(world, ens_text, &orc, 1), names);
        assert_int_equal(ens_list_count(world, ens_splice_list(world, ens_text, names, 0, 0, &orc, 1)), 2);
    }
}

static void write_diary(ens_call *call) {
    ens_world *world = call->world;
    char line[32];
    (void)snprintf(line, sizeof line, "day %08d", (int)ens_now(world));
    ens_text text = ens_make_text(world, line);
    Diary *diary = ens_edit(world, call->entity, Diary);
    diary->lines = ens_splice_list(world, ens_text, diary->lines, ens_list_count(world, diary->lines), 0, &text, 1);
    if (ens_list_count(world, diary->lines) > 5) {
        diary->lines = ens_splice_list(world, ens_text, diary->lines, 0, 1, NULL, 0);
    }
    ens_schedule(world, (Shout, .words = text), .after = 9);
}

static void churn_keeps_memory_flat_within_one_long_advance(void **state) {
    Game *game = *state;
    ens_define(game->book, Diary, Shout);
    ens_system(game->book, write_diary, ENS_WITH(Diary));
    const Tally *tally = start_counted(game);
    ens_spawn(game->world, (Diary));
    ens_advance(game->world, 200);
    size_t warm = tally->bytes;
    assert_ok(ens_advance(game->world, 10000).status);
    assert_int_equal(tally->bytes, warm);
}

static void churn_by_the_host_keeps_memory_flat(void **state) {
    Game *game = *state;
    ens_define(game->book, Label);
    const Tally *tally = start_counted(game);
    ens_world *world = game->world;
    size_t warm = 0;
    ens_entity e = ENS_NONE;
    for (int i = 0; i < 10000; i++) {
        ens_destroy(world, e);
        e = ens_spawn(world, (Label, .name = ens_make_text_raw(world, (const char *)&i, sizeof i)));
        ens_advance(world, 1);
        if (i == 100) warm = tally->bytes;
    }
    assert_int_equal(tally->bytes, warm);
}

static void texts_made_in_aborted_transactions_keep_memory_flat(void **state) {
    Game *game = *state;
    ens_define(game->book, Label);
    const Tally *tally = start_counted(game);
    ens_world *world = game->world;
    size_t warm = 0;
    ens_entity e = ens_spawn(world, (Label));
    for (int i = 0; i < 10000; i++) {
        assert_ok(ens_begin(world));
        assert_ok(ens_set(world, e, Label, name, ens_make_text_raw(world, (const char *)&i, sizeof i)));
        assert_ok(ens_abort(world));
        if (i == 100) warm = tally->bytes;
    }
    assert_int_equal(tally->bytes, warm);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(equal_contents_have_equal_ids),
        GAME_TEST(the_empty_value_is_id_zero),
        GAME_TEST(a_text_holds_any_bytes_and_ends_with_a_zero),
        GAME_TEST(lists_are_equal_by_kind_and_bits_and_all_nans_are_one),
        GAME_TEST(a_splice_makes_a_new_list_and_leaves_the_old),
        GAME_TEST(a_list_grows_item_by_item_to_any_length),
        GAME_TEST(a_value_that_cannot_be_made_is_empty),
        GAME_TEST(the_wrong_type_of_item_is_an_error_and_reads_as_zeros),
        GAME_TEST(what_nothing_holds_is_freed_by_the_next_flush_or_action),
        GAME_TEST(a_stale_id_stays_stale_and_cannot_be_stored),
        WAY_TESTS(a_component_holds_its_text_until_it_is_overwritten),
        GAME_TEST(a_text_lives_until_its_last_holder_lets_go),
        GAME_TEST(a_list_holds_its_texts),
        GAME_TEST(an_inputs_text_survives_the_flush_before_it_and_lives_with_its_beat),
        GAME_TEST(a_timer_holds_its_payloads_text),
        GAME_TEST(a_changeset_holds_its_texts_until_it_is_cleared),
        GAME_TEST(a_watcher_can_read_the_text_that_was_replaced),
        GAME_TEST(constants_are_good_in_every_world_for_ever),
        GAME_TEST(churn_keeps_memory_flat_within_one_long_advance),
        GAME_TEST(churn_by_the_host_keeps_memory_flat),
        GAME_TEST(texts_made_in_aborted_transactions_keep_memory_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
