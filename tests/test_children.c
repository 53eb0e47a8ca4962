/* Parents and their ordered children. */
#include "support.h"

ENS_COMPONENT(Card, (char, name), (int32_t, cost));
ENS_TAG(Cursed);

typedef struct Table {
    ens_world *world;
    ens_entity deck, hand, a, b, c, d;
} Table;

static ens_entity deal(ens_world *world, ens_entity parent, char name, int32_t cost) {
    ens_entity card = ens_spawn(world, (Card, .name = name, .cost = cost));
    assert_ok(ens_set_parent(world, card, parent, ENS_NONE));
    return card;
}

/* The deck has a, b, c and d, and the hand is empty. */
static Table set_table(Game *game) {
    if (!ens_describe(game->book, ENS_TYPE(Card))) ens_define(game->book, Card, Cursed);
    Table t = {.world = start(game)};
    t.deck = deal(t.world, ENS_NONE, 'D', 0);
    t.hand = deal(t.world, ENS_NONE, 'H', 0);
    t.a = deal(t.world, t.deck, 'a', 3);
    t.b = deal(t.world, t.deck, 'b', 1);
    t.c = deal(t.world, t.deck, 'c', 3);
    t.d = deal(t.world, t.deck, 'd', 2);
    ens_flush(t.world);
    return t;
}

static char name_of(const ens_world *world, ens_entity card) {
    return (char)(card.id ? ens_get(world, card, Card)->name : '-');
}

/* Good until the next call. */
static const char *names(const ens_world *world, ens_query query) {
    static char text[16];
    int length = 0;
    while (length < 15 && ens_next(&query)) text[length++] = name_of(world, query.entity);
    text[length] = 0;
    return text;
}

/* Every way of asking agrees. */
static void assert_children(const ens_world *world, ens_entity parent, const char *expected) {
    int32_t count = (int32_t)strlen(expected);
    assert_string_equal(names(world, ens_children(world, parent)), expected);
    assert_int_equal(ens_child_count(world, parent), count);
    assert_int_equal(ens_count(ens_children(world, parent)), count);
    assert_same(ens_first(ens_children(world, parent)), ens_child_at(world, parent, 0));
    for (int32_t i = 0; i < count; i++) {
        assert_int_equal(name_of(world, ens_child_at(world, parent, i)), expected[i]);
        assert_same(ens_child_at(world, parent, i - count), ens_child_at(world, parent, i));
        assert_same(ens_parent(world, ens_child_at(world, parent, i)), parent);
    }
    const int32_t outside[] = {count, -count - 1, INT32_MAX, INT32_MIN};
    for (int i = 0; i < 4; i++) assert_same(ens_child_at(world, parent, outside[i]), ENS_NONE);
}

static void a_child_goes_last_or_ahead_of_a_sibling(void **state) {
    Table t = set_table(*state);
    assert_children(t.world, t.deck, "abcd");
    assert_ok(ens_set_parent(t.world, t.d, t.deck, t.a));
    assert_children(t.world, t.deck, "dabc");
    assert_ok(ens_set_parent(t.world, t.d, t.deck, t.c));
    assert_children(t.world, t.deck, "abdc");
    assert_ok(ens_set_parent(t.world, t.a, t.deck, ENS_NONE));
    assert_children(t.world, t.deck, "bdca");
    assert_ok(ens_set_parent(t.world, t.b, t.deck, t.d));
    assert_ok(ens_set_parent(t.world, t.c, t.deck, t.c));
    assert_ok(ens_set_parent(t.world, t.a, t.deck, ENS_NONE));
    assert_children(t.world, t.deck, "bdca");
}

static void a_child_moves_between_parents_and_can_be_freed(void **state) {
    Table t = set_table(*state);
    ens_set_parent(t.world, t.a, t.hand, ENS_NONE);
    ens_set_parent(t.world, t.c, t.hand, t.a);
    assert_ok(ens_set_parent(t.world, t.d, ENS_NONE, ENS_NONE));
    assert_ok(ens_set_parent(t.world, t.d, ENS_NONE, ENS_NONE));
    assert_children(t.world, t.deck, "b");
    assert_children(t.world, t.hand, "ca");
    assert_same(ens_parent(t.world, t.d), ENS_NONE);
    assert_same(ens_get(t.world, t.a, ens_child)->parent, t.hand);
    assert_string_equal(names(t.world, ens_select(t.world, ENS_WITHOUT(ens_child))), "DHd");
    ens_set_parent(t.world, t.b, t.hand, t.a);
    assert_children(t.world, t.deck, "");
    assert_children(t.world, t.hand, "cba");
}

static void the_world_can_be_a_parent(void **state) {
    Table t = set_table(*state);
    assert_ok(ens_set_parent(t.world, t.hand, ENS_WORLD, ENS_NONE));
    assert_ok(ens_set_parent(t.world, t.deck, ENS_WORLD, ENS_NONE));
    assert_children(t.world, ENS_WORLD, "HD");
    ens_destroy(t.world, t.hand);
    assert_children(t.world, ENS_WORLD, "D");
}

static void a_destroyed_child_leaves_its_siblings_in_order(void **state) {
    Table t = set_table(*state);
    ens_destroy(t.world, t.c);
    assert_children(t.world, t.deck, "abd");
    ens_destroy(t.world, t.a);
    deal(t.world, t.deck, 'e', 0);
    assert_children(t.world, t.deck, "bde");
}

static void descendants_die_with_their_parent_and_its_slot_starts_childless(void **state) {
    Table t = set_table(*state);
    deal(t.world, t.b, 'x', 0);
    ens_set_parent(t.world, t.c, t.hand, ENS_NONE);
    assert_ok(ens_destroy(t.world, t.deck));
    assert_string_equal(names(t.world, ens_select(t.world)), "Hc");
    ens_flush(t.world);
    for (int i = 0; i < 5; i++) {
        ens_entity heir = ens_spawn(t.world, (Card));
        assert_children(t.world, heir, "");
        assert_same(ens_parent(t.world, heir), ENS_NONE);
    }
    assert_children(t.world, t.deck, "");
    assert_children(t.world, ENS_NONE, "");
}

static void a_destroyed_child_knows_its_parent_until_the_action_ends(void **state) {
    Table t = set_table(*state);
    ens_begin(t.world);
    ens_destroy(t.world, t.a);
    ens_destroy(t.world, t.deck);
    assert_same(ens_parent(t.world, t.a), t.deck);
    assert_same(ens_parent(t.world, t.d), t.deck);
    assert_children(t.world, t.deck, "");
    ens_commit(t.world);
    assert_same(ens_parent(t.world, t.a), ENS_NONE);
}

static void an_impossible_move_is_refused_and_changes_nothing(void **state) {
    Game *game = *state;
    Table t = set_table(game);
    ens_entity grandchild = deal(t.world, t.a, 'x', 0), dead = ens_spawn(t.world);
    ens_destroy(t.world, dead);
    const struct {
        ens_entity child, parent, before;
        ens_status status;
    } moves[] = {{t.b, t.b, ENS_NONE, ENS_ERROR_INVALID},
                 {t.deck, t.deck, ENS_NONE, ENS_ERROR_INVALID},
                 {t.deck, grandchild, ENS_NONE, ENS_ERROR_INVALID},
                 {t.b, t.hand, t.c, ENS_ERROR_INVALID},
                 {t.b, t.hand, t.b, ENS_ERROR_INVALID},
                 {t.b, ENS_NONE, t.hand, ENS_ERROR_INVALID},
                 {t.b, t.deck, ENS_WORLD, ENS_ERROR_INVALID},
                 {ENS_WORLD, t.hand, ENS_NONE, ENS_ERROR_INVALID},
                 {dead, t.hand, ENS_NONE, ENS_ERROR_STALE},
                 {t.b, dead, ENS_NONE, ENS_ERROR_STALE},
                 {t.b, t.deck, dead, ENS_ERROR_STALE}};
    for (size_t i = 0; i < sizeof moves / sizeof *moves; i++) {
        assert_status(ens_set_parent(t.world, moves[i].child, moves[i].parent, moves[i].before), moves[i].status);
        assert_error(game, moves[i].status, "ens_set_parent");
        assert_children(t.world, t.deck, "abcd");
        assert_children(t.world, t.hand, "");
    }
}

static void only_the_library_writes_the_child_component(void **state) {
    Game *game = *state;
    Table t = set_table(game);
    ens_set(t.world, t.a, ens_child, parent, t.hand);
    assert_error(game, ENS_ERROR_READ_ONLY, "ens_child");
    ens_edit(t.world, t.a, ens_child)->parent = t.hand;
    assert_error(game, ENS_ERROR_READ_ONLY, "ens_child");
    ens_add(t.world, t.hand, ens_child, .parent = t.deck);
    assert_error(game, ENS_ERROR_READ_ONLY, "ens_child");
    ens_remove(t.world, t.a, ens_child);
    assert_error(game, ENS_ERROR_READ_ONLY, "ens_child");
    ens_spawn(t.world, (ens_child, .parent = t.deck));
    assert_error(game, ENS_ERROR_READ_ONLY, "ens_child");
    ens_query q = ens_select(t.world, ENS_WITH(ens_child));
    assert_true(ens_next_run(&q));
    ens_run_edit(&q, ens_child)[3].parent = t.hand;
    assert_error(game, ENS_ERROR_READ_ONLY, "ens_child");
    assert_children(t.world, t.deck, "abcd");
}

static void children_can_be_filtered_and_sorted_with_ties_in_their_order(void **state) {
    Table t = set_table(*state);
    ens_set_parent(t.world, t.c, t.deck, t.a);
    ens_add(t.world, t.b, Cursed);
    assert_string_equal(names(t.world, ens_children(t.world, t.deck, ENS_WITHOUT(Cursed))), "cad");
    assert_string_equal(names(t.world, ens_children(t.world, t.deck, .order_by = "Card.cost")), "bdca");
    assert_string_equal(names(t.world, ens_children(t.world, t.deck, .order_by = "Card.cost", .descending = true)),
                        "cadb");
    assert_int_equal(ens_count(ens_children(t.world, t.deck, ENS_WITH(Cursed))), 1);
}

static void a_loop_over_children_skips_those_that_left_and_those_that_came(void **state) {
    Game *game = *state;
    Table t = set_table(game);
    for (ens_query q = ens_children(t.world, t.deck); ens_next(&q);) {
        say(t.world, "%c", name_of(t.world, q.entity));
        ens_set_parent(t.world, q.entity, t.deck, ENS_NONE);
        ens_set_parent(t.world, t.b, t.hand, ENS_NONE);
        ens_destroy(t.world, t.c);
        deal(t.world, t.deck, 'n', 0);
    }
    assert_story(game, "a d");
    assert_children(t.world, t.deck, "andn");
}

static void an_abort_restores_parents_and_order(void **state) {
    Table t = set_table(*state);
    ens_begin(t.world);
    ens_set_parent(t.world, t.b, t.hand, ENS_NONE);
    ens_set_parent(t.world, t.d, t.deck, t.a);
    ens_begin(t.world);
    ens_shuffle(t.world, NULL, t.deck);
    ens_set_parent(t.world, t.hand, t.c, ENS_NONE);
    deal(t.world, t.hand, 'x', 0);
    ens_destroy(t.world, t.deck);
    assert_int_equal(ens_count(ens_select(t.world)), 0);
    ens_abort(t.world);
    assert_children(t.world, t.deck, "dac");
    assert_children(t.world, t.hand, "b");
    ens_abort(t.world);
    assert_children(t.world, t.deck, "abcd");
    assert_children(t.world, t.hand, "");
}

static void say_move(ens_call *call) {
    const ens_world *world = call->world;
    ens_entity to = call->notice == ENS_REMOVED ? ENS_NONE : ens_after(call, ens_child)->parent;
    say(world, "%c:%c>%c", name_of(world, call->entity), name_of(world, ens_before(call, ens_child)->parent),
        name_of(world, to));
}

static void a_watcher_on_the_parent_hears_of_moves_but_not_of_reordering(void **state) {
    Game *game = *state;
    ens_define(game->book, Card, Cursed);
    ens_watch(game->book, ens_child, say_move, .field = "parent", .on = ENS_ADDED | ENS_CHANGED | ENS_REMOVED);
    Table t = set_table(game);
    assert_story(game, "a:->D b:->D c:->D d:->D");
    ens_set_parent(t.world, t.d, t.deck, t.a);
    ens_set_parent(t.world, t.a, t.hand, ENS_NONE);
    ens_set_parent(t.world, t.a, t.deck, ENS_NONE);
    ens_flush(t.world);
    assert_story(game, "");
    ens_set_parent(t.world, t.b, t.hand, ENS_NONE);
    ens_set_parent(t.world, t.c, ENS_NONE, ENS_NONE);
    ens_flush(t.world);
    assert_story(game, "b:D>H c:D>-");
    ens_destroy(t.world, t.deck);
    ens_flush(t.world);
    assert_story(game, "a:D>- d:D>-");
}

static void a_family_can_be_far_deeper_than_the_stack(void **state) {
    enum { DEPTH = 200000 };
    Game *game = *state;
    ens_world *world = start(game);
    ens_entity root = ens_spawn(world), leaf = root;
    for (int i = 0; i < DEPTH; i++) {
        ens_entity child = ens_spawn(world);
        ens_set_parent(world, child, leaf, ENS_NONE);
        leaf = child;
    }
    ens_set_parent(world, root, leaf, ENS_NONE);
    assert_error(game, ENS_ERROR_INVALID, "descendant");
    ens_begin(world);
    assert_ok(ens_destroy(world, root));
    assert_false(ens_alive(world, leaf));
    ens_abort(world);
    assert_int_equal(ens_count(ens_select(world, ENS_WITH(ens_child))), DEPTH);
    assert_ok(ens_destroy(world, root));
    assert_int_equal(ens_count(ens_select(world)), 0);
}

static void a_family_can_be_very_wide(void **state) {
    enum { WIDTH = 100000 };
    ens_world *world = start(*state);
    ens_entity root = ens_spawn(world), oldest = ENS_NONE;
    for (int i = 0; i < WIDTH; i++) {
        ens_entity child = ens_spawn(world);
        ens_set_parent(world, child, root, ens_child_at(world, root, 0));
        if (i == 0) oldest = child;
        assert_same(ens_child_at(world, root, -1), oldest);
    }
    assert_int_equal(ens_count(ens_children(world, root)), WIDTH);
    assert_ok(ens_destroy(world, root));
    assert_int_equal(ens_count(ens_select(world)), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_child_goes_last_or_ahead_of_a_sibling),
        GAME_TEST(a_child_moves_between_parents_and_can_be_freed),
        GAME_TEST(the_world_can_be_a_parent),
        GAME_TEST(a_destroyed_child_leaves_its_siblings_in_order),
        GAME_TEST(descendants_die_with_their_parent_and_its_slot_starts_childless),
        GAME_TEST(a_destroyed_child_knows_its_parent_until_the_action_ends),
        GAME_TEST(an_impossible_move_is_refused_and_changes_nothing),
        GAME_TEST(only_the_library_writes_the_child_component),
        GAME_TEST(children_can_be_filtered_and_sorted_with_ties_in_their_order),
        GAME_TEST(a_loop_over_children_skips_those_that_left_and_those_that_came),
        GAME_TEST(an_abort_restores_parents_and_order),
        GAME_TEST(a_watcher_on_the_parent_hears_of_moves_but_not_of_reordering),
        GAME_TEST(a_family_can_be_far_deeper_than_the_stack),
        GAME_TEST(a_family_can_be_very_wide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
