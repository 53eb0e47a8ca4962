/* Changesets: building, inspecting and applying them. */
#include "support.h"

ENS_ENUM(Team, RED, BLUE);
ENS_COMPONENT(Health, (int32_t, hp, 10), (int32_t, max, 12));
ENS_COMPONENT(Unit, (Team, team), (ens_entity, leader), ENS_ARRAY(ens_entity, guards, 2));
ENS_COMPONENT(Label, (ens_text, name), ENS_LIST(ens_text, titles));
ENS_COMPONENT(Map, ENS_ARRAY(uint8_t, tiles, 1000));
ENS_TAG(Immune);
ENS_TAG(Undefined);
ENS_SINGLETON(Score, (int32_t, points));
ENS_EVENT(Greet, (ens_entity, guest));

static const ens_prefab no_prefab = {0};

/* It is destroyed after its world. */
static ens_changes *changes;

static int destroy_changes(void **state) {
    int result = tear_down(state);
    ens_destroy_changes(changes);
    changes = NULL;
    return result;
}

#define CHANGES_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, destroy_changes)

static ens_world *start_changing(Game *game) {
    ens_world *world = start(game);
    changes = ens_create_changes(world);
    return world;
}

static void define_types(Game *game) { ens_define(game->book, Health, Unit, Label, Map, Immune, Score); }

static void building_changes_nothing_and_the_list_shows_each_write(void **state) {
    Game *game = *state;
    define_types(game);
    ens_prefab orc = ens_define_prefab(game->book, ("orc"));
    ens_world *world = start_changing(game);
    ens_entity e = ens_spawn(world, (Map), (Immune)), stand_in = ens_changes_spawn(changes, orc);
    assert_ok(ens_changes_add(changes, stand_in, Health, .hp = 3));
    assert_ok(ens_changes_set(changes, e, Map, tiles[700], 9));
    assert_ok(ens_changes_remove(changes, e, Immune));
    assert_ok(ens_changes_set_parent(changes, stand_in, e));
    assert_ok(ens_changes_destroy(changes, e));
    assert_false(ens_alive(world, stand_in));
    assert_true(ens_has(world, e, Immune) && ens_get(world, e, Map)->tiles[700] == 0);
    assert_int_equal(ens_count(ens_select(world)), 1);

    assert_int_equal(ens_changes_count(changes), 6);
    const ens_change *list = ens_changes_list(changes);
    assert_true(list[0].kind == ENS_CHANGE_SPAWN && list[0].prefab.id == orc.id && list[0].entity.id == stand_in.id);
    assert_true(list[1].kind == ENS_CHANGE_ADD && list[1].offset == 0 && list[1].size == sizeof(Health));
    assert_string_equal(list[1].type.name, "Health");
    assert_memory_equal(list[1].bytes, (&(Health){3, 12}), sizeof(Health));
    assert_true(list[2].kind == ENS_CHANGE_SET && list[2].offset == 700 && list[2].size == 1);
    assert_string_equal(list[2].field->name, "tiles");
    assert_int_equal(*(const uint8_t *)list[2].bytes, 9);
    assert_true(list[3].kind == ENS_CHANGE_REMOVE && list[3].type.key == ENS_TYPE(Immune).key);
    assert_true(list[4].kind == ENS_CHANGE_SET_PARENT && list[4].parent.id == e.id);
    assert_true(list[5].kind == ENS_CHANGE_DESTROY && list[5].entity.id == e.id);
    ens_clear_changes(changes);
    assert_int_equal(ens_changes_count(changes), 0);
    assert_ok(ens_apply(world, changes));
    assert_true(ens_alive(world, e));
}

static void say_health(ens_call *call) {
    say(call->world, "%d>%d", ens_before(call, Health)->hp, ens_after(call, Health)->hp);
}

static void writes_are_made_in_order_and_watchers_see_the_net_change(void **state) {
    Game *game = *state;
    define_types(game);
    ens_watch(game->book, Health, say_health);
    ens_world *world = start_changing(game);
    ens_entity e = ens_spawn(world, (Health, .hp = 1));
    ens_flush(world);
    ens_changes_set(changes, e, Health, max, 2);
    ens_changes_remove(changes, e, Health);
    ens_changes_add(changes, e, Health, .hp = 3);
    ens_changes_set(changes, e, Health, hp, 4);
    ens_changes_add(changes, e, Immune);
    ens_changes_set(changes, ENS_WORLD, Score, points, 5);
    assert_ok(ens_apply(world, changes));
    assert_story(game, "");
    ens_flush(world);
    assert_story(game, "1>4");
    assert_true(ens_get(world, e, Health)->max == 12 && ens_has(world, e, Immune));
    assert_int_equal(ens_get(world, ENS_WORLD, Score)->points, 5);
}

static void stand_ins_become_new_entities_at_each_application(void **state) {
    Game *game = *state;
    define_types(game);
    ens_define_prefab(game->book, ("shield"));
    ens_prefab knight = ens_define_prefab(game->book, ("knight", .children = "shield"), (Unit));
    ens_world *world = start_changing(game);
    ens_entity king = ens_spawn(world, (Unit));
    ens_entity first = ens_changes_spawn(changes, knight), second = ens_changes_spawn(changes, no_prefab);
    ens_changes_add(changes, second, Unit, .leader = first, .guards[0] = king, .guards[1] = second);
    ens_changes_set_parent(changes, second, first);
    ens_changes_set(changes, king, Unit, guards[1], first);
    ens_changes_destroy(changes, ens_changes_spawn(changes, knight));
    for (int round = 1; round <= 2; round++) {
        assert_ok(ens_apply(world, changes));
        assert_int_equal(ens_count(ens_select(world)), 1 + 3 * round);
        ens_entity real = ens_get(world, king, Unit)->guards[1], squire = ens_child_at(world, real, 1);
        assert_int_equal(ens_child_count(world, real), 2);
        assert_same(ens_get(world, squire, Unit)->leader, real);
        assert_same(ens_get(world, squire, Unit)->guards[0], king);
        assert_same(ens_get(world, squire, Unit)->guards[1], squire);
    }
}

/* Fails at its last write, after one of every kind. */
static void apply_doomed(Game *game, ens_entity parent, ens_entity child) {
    ens_clear_changes(changes);
    ens_changes_set(changes, parent, Health, hp, 99);
    ens_changes_set(changes, parent, Map, tiles[5], 99);
    ens_changes_add(changes, parent, Map, .tiles[999] = 99);
    ens_changes_add(changes, parent, Immune);
    ens_changes_remove(changes, child, Map);
    ens_changes_set(changes, ENS_WORLD, Score, points, 99);
    ens_changes_set_parent(changes, ens_changes_spawn(changes, no_prefab), parent);
    ens_changes_destroy(changes, parent);
    ens_changes_add(changes, ens_changes_spawn(changes, no_prefab), Map, .tiles[5] = 99);
    ens_changes_set(changes, child, Health, hp, 99);
    assert_status(ens_apply(game->world, changes), ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "Health");
}

/* The pointers were borrowed before the changeset failed, and are written both before and after it. */
static void check_whole_or_nothing(Game *game, bool audit) {
    ens_world *world = start_with(game, (ens_world_desc){.audit = audit});
    changes = ens_create_changes(world);
    ens_entity parent = ens_spawn(world, (Health), (Map)), child = ens_spawn(world, (Health), (Map, .tiles[1] = 7));
    ens_set_parent(world, child, parent, ENS_NONE);
    ens_begin(world);
    ens_entity next = ens_spawn(world);
    ens_abort(world);
    apply_doomed(game, parent, child);

    Health *health = ens_edit(world, parent, Health);
    Map *map = ens_edit(world, parent, Map);
    health->hp = map->tiles[5] = 1;
    apply_doomed(game, parent, child);
    assert_true(health->hp == 1 && map->tiles[5] == 1 && map->tiles[999] == 0);
    health->hp = map->tiles[6] = 2;
    assert_ok(ens_flush(world));

    assert_ptr_equal(ens_get(world, parent, Map), map);
    assert_false(ens_has(world, parent, Immune));
    assert_int_equal(ens_get(world, child, Map)->tiles[1], 7);
    assert_int_equal(ens_get(world, ENS_WORLD, Score)->points, 0);
    assert_int_equal(ens_child_count(world, parent), 1);
    assert_same(ens_child_at(world, parent, 0), child);
    assert_same(ens_spawn(world), next);
}

static void a_changeset_that_fails_makes_no_write_where_nothing_is_watched(void **state) {
    Game *game = *state;
    ens_define(game->book, Health, Map, Immune, Score);
    check_whole_or_nothing(game, false);
}

static void say_tiles(ens_call *call) {
    for (ens_range range = {0}; ens_next_range(call, &range);) say(call->world, "%u+%u", range.first, range.count);
}

static void define_watched(Game *game) {
    define_types(game);
    ens_watch(game->book, Health, say_health, .on = ENS_CHANGED | ENS_REMOVED);
    ens_watch(game->book, Map, say_tiles, .on = ENS_CHANGED | ENS_REMOVED);
}

static void a_changeset_that_fails_leaves_earlier_writes_to_be_noticed(void **state) {
    Game *game = *state;
    define_watched(game);
    check_whole_or_nothing(game, false);
    assert_story(game, "10>2 5+2");
}

static void a_changeset_that_fails_does_not_upset_the_audit(void **state) {
    Game *game = *state;
    define_watched(game);
    check_whole_or_nothing(game, true);
    assert_story(game, "10>2 5+2");
}

static void a_changeset_that_fails_keeps_earlier_writes_to_scanned_types(void **state) {
    Game *game = *state;
    define_watched(game);
    ens_scan(game->book, Health);
    ens_scan(game->book, Map);
    check_whole_or_nothing(game, false);
    assert_story(game, "10>2 5+2");
}

static void a_changeset_that_fails_in_a_transaction_fails_that(void **state) {
    Game *game = *state;
    define_types(game);
    ens_world *world = start_changing(game);
    ens_entity e = ens_spawn(world, (Health));
    ens_changes_set(changes, e, Health, hp, 1);
    ens_changes_set(changes, e, Unit, team, BLUE);
    ens_begin(world);
    assert_status(ens_apply(world, changes), ENS_ERROR_MISSING);
    assert_status(ens_commit(world), ENS_ERROR_MISSING);
    assert_error(game, ENS_ERROR_MISSING, "Unit");
    assert_int_equal(ens_get(world, e, Health)->hp, 10);
}

static void one_that_missed_a_write_is_refused_until_it_is_cleared(void **state) {
    Game *game = *state;
    define_types(game);
    ens_world *world = start_changing(game);
    ens_entity e = ens_spawn(world, (Health), (Unit));
    const ens_status statuses[] = {ENS_ERROR_UNKNOWN_NAME, ENS_ERROR_INVALID, ENS_ERROR_UNKNOWN_FIELD};
    for (int i = 0; i < 3; i++) {
        if (i == 0) ens_changes_add(changes, e, Undefined);
        if (i == 1) ens_changes_set(changes, e, Unit, team, (Team)2);
        if (i == 2) ens_changes_set_raw(changes, e, ENS_TYPE(Health), 0, 4096, &i);
        assert_error(game, statuses[i], i == 2 ? "Health" : "Un");
        assert_ok(ens_changes_set(changes, e, Health, hp, 1));
        assert_status(ens_apply(world, changes), statuses[i]);
        assert_error(game, statuses[i], "not whole");
        assert_int_equal(ens_get(world, e, Health)->hp, 10);
        ens_clear_changes(changes);
    }
    ens_changes_set(changes, e, Health, hp, 1);
    assert_ok(ens_apply(world, changes));
    assert_int_equal(ens_get(world, e, Health)->hp, 1);
}

static void one_that_was_given_an_index_outside_the_array_writes_nothing(void **state) {
    Game *game = *state;
    define_types(game);
    ens_world *world = start_changing(game);
    ens_entity e = ens_spawn(world, (Unit));

    /* The first is where `leader` lies, and the second is past the component. */
    const int outside[] = {-1, 2};
    for (size_t i = 0; i < sizeof outside / sizeof *outside; i++) {
        ens_clear_changes(changes);
        assert_status(ens_changes_set(changes, e, Unit, guards[outside[i]], e), ENS_ERROR_INVALID);
        assert_error(game, ENS_ERROR_INVALID, "Unit.guards[outside[i]]: the index is outside the array");
        assert_int_equal(ens_changes_count(changes), 0);
        assert_status(ens_apply(world, changes), ENS_ERROR_INVALID);
        assert_error(game, ENS_ERROR_INVALID, "");
        const Unit *unit = ens_get(world, e, Unit);
        assert_false(unit->leader.id || unit->guards[0].id || unit->guards[1].id);
    }
}

static void another_world_gets_its_own_copies_of_texts_and_lists(void **state) {
    Game *game = *state;
    define_types(game);
    ens_text sir = ens_constant_text(game->book, "Sir");
    ens_world *world = start_changing(game), *other = ens_create_world(game->book, NULL);
    ens_spawn(other, (Label, .name = ens_make_text(other, "decoy")));
    ens_text titles[] = {sir, ens_make_text(world, "the Bold"), {0}};
    ens_entity stand_in = ens_changes_spawn(changes, no_prefab);
    ens_changes_add(changes, stand_in, Label, .titles = ens_make_list(world, ens_text, titles, 3));
    ens_changes_set(changes, stand_in, Label, name, ens_make_text(world, "Kay"));
    ens_changes_add(changes, stand_in, Immune);
    assert_ok(ens_apply(other, changes));
    assert_int_equal(ens_count(ens_select(world)), 0);
    start(game);
    ens_flush(other);

    const Label *label = ens_get(other, ens_first(ens_select(other, ENS_WITH(Immune))), Label);
    const ens_text *copies = ens_list_items(other, ens_text, label->titles);
    assert_string_equal(ens_text_chars(other, label->name), "Kay");
    assert_same(copies[0], sir);
    assert_string_equal(ens_text_chars(other, copies[1]), "the Bold");
    assert_int_equal(copies[2].id, 0);
    ens_destroy_world(other);
}

static void one_from_another_rulebook_or_a_dead_world_is_refused(void **state) {
    Game *game = *state;
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_world *stranger = ens_create_world(book, NULL), *world = start(game);
    changes = ens_create_changes(stranger);
    ens_changes_spawn(changes, no_prefab);
    ens_apply(world, changes);
    assert_error(game, ENS_ERROR_INVALID, "rulebook");
    ens_destroy_world(stranger);
    ens_destroy_rulebook(book);
    ens_apply(world, changes);
    assert_error(game, ENS_ERROR_INVALID, "outlived");
    ens_apply(world, NULL);
    assert_error(game, ENS_ERROR_INVALID, "NULL");
    assert_int_equal(ens_count(ens_select(world)), 0);
}

static void take_from_leader(ens_call *call) {
    const ens_world *world = call->world;
    int32_t hp = ens_get(world, ens_get(world, call->entity, Unit)->leader, Health)->hp;
    ens_changes_set(call->changes, call->entity, Health, hp, hp);
}

static void a_pure_system_sees_one_world_for_all_of_its_entities(void **state) {
    Game *game = *state;
    define_types(game);
    ens_system(game->book, take_from_leader, ENS_WITH(Unit), .pure = true);
    ens_watch(game->book, Health, say_health);
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Health, .hp = 1)), b = ens_spawn(world, (Health, .hp = 2), (Unit, .leader = a));
    ens_add(world, a, Unit, .leader = b);
    assert_ok(ens_advance(world, 2).status);
    assert_story(game, "1>2 2>1 2>1 1>2");
}

static void weaken(ens_call *call) {
    assert_status(ens_changes_set(call->changes, call->entity, Health, hp, 1), ENS_ERROR_MISPLACED);
}

static void a_rule_that_is_not_pure_cannot_use_its_calls_changes(void **state) {
    Game *game = *state;
    define_types(game);
    ens_system(game->book, weaken, ENS_WITH(Health));
    ens_world *world = start(game);
    ens_entity e = ens_spawn(world, (Health));
    for (int i = 0; i < 2; i++) {
        assert_status(ens_advance(world, 1).status, ENS_ERROR_MISPLACED);
        assert_error(game, ENS_ERROR_MISPLACED, "rule weaken: call->changes is for a rule with `.pure = true`");
        assert_int_equal(ens_get(world, e, Health)->hp, 10);
    }
}

static void greet_a_stand_in(ens_call *call) {
    ens_entity stand_in = ens_changes_spawn(call->changes, no_prefab);
    assert_status(ens_emit(call->world, Greet, .guest = stand_in), ENS_ERROR_STALE);
}

static void a_pure_rule_cannot_emit_a_stand_in(void **state) {
    Game *game = *state;
    ens_define(game->book, Greet);
    ens_system(game->book, greet_a_stand_in, .pure = true);
    ens_world *world = start(game);
    assert_status(ens_advance(world, 1).status, ENS_ERROR_STALE);
    assert_error(game, ENS_ERROR_STALE, "Greet.guest is a changeset's stand-in");
    assert_int_equal(ens_count(ens_select(world)), 0);
}

static void tell_hp_changed(ens_call *call) { say(call->world, "hp=%d", ens_after(call, Health)->hp); }

static void a_large_unwatched_component_can_be_set_and_then_removed_before_a_flush(void **state) {
    Game *game = *state;
    define_types(game);
    ens_watch(game->book, Health, tell_hp_changed);
    ens_world *world = start_changing(game);
    ens_entity e = ens_spawn(world, (Health), (Map));
    assert_ok(ens_flush(world));
    assert_ok(ens_changes_set(changes, e, Map, tiles[700], 9));
    assert_ok(ens_changes_set(changes, e, Health, hp, 3));
    assert_ok(ens_apply(world, changes));
    assert_int_equal(ens_get(world, e, Map)->tiles[700], 9);
    assert_ok(ens_remove(world, e, Map));
    assert_ok(ens_flush(world));
    assert_story(game, "hp=3");
    assert_false(ens_has(world, e, Map));
    assert_ok(ens_add(world, e, Map));
    assert_int_equal(ens_get(world, e, Map)->tiles[700], 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CHANGES_TEST(building_changes_nothing_and_the_list_shows_each_write),
        CHANGES_TEST(writes_are_made_in_order_and_watchers_see_the_net_change),
        CHANGES_TEST(stand_ins_become_new_entities_at_each_application),
        CHANGES_TEST(a_changeset_that_fails_makes_no_write_where_nothing_is_watched),
        CHANGES_TEST(a_changeset_that_fails_leaves_earlier_writes_to_be_noticed),
        CHANGES_TEST(a_changeset_that_fails_does_not_upset_the_audit),
        CHANGES_TEST(a_changeset_that_fails_keeps_earlier_writes_to_scanned_types),
        CHANGES_TEST(a_changeset_that_fails_in_a_transaction_fails_that),
        CHANGES_TEST(one_that_missed_a_write_is_refused_until_it_is_cleared),
        CHANGES_TEST(one_that_was_given_an_index_outside_the_array_writes_nothing),
        CHANGES_TEST(another_world_gets_its_own_copies_of_texts_and_lists),
        CHANGES_TEST(one_from_another_rulebook_or_a_dead_world_is_refused),
        CHANGES_TEST(a_pure_system_sees_one_world_for_all_of_its_entities),
        CHANGES_TEST(a_rule_that_is_not_pure_cannot_use_its_calls_changes),
        CHANGES_TEST(a_pure_rule_cannot_emit_a_stand_in),
        CHANGES_TEST(a_large_unwatched_component_can_be_set_and_then_removed_before_a_flush),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
