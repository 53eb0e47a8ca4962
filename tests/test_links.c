/* Links: entity fields that clear themselves, or destroy their holders, when their targets die. */
#include "ways.h"

ENS_COMPONENT(Aim, (int32_t, range, 5), (ens_entity, target), (ens_entity, previous));
ENS_COMPONENT(Summon, (ens_entity, master));
ENS_COMPONENT(Map, ENS_ARRAY(uint8_t, tiles, 2000), (ens_entity, boss));
ENS_SINGLETON(Turn, (ens_entity, whose));

static void define_links(ens_rulebook *book) {
    ens_define(book, Aim, Summon, Map, Turn);
    assert_ok(ens_link(book, Aim, "target", ENS_LINK_CLEAR));
    assert_ok(ens_link(book, Summon, "master", ENS_LINK_DESTROY));
    assert_ok(ens_link(book, Map, "boss", ENS_LINK_CLEAR));
    assert_ok(ens_link(book, Turn, "whose", ENS_LINK_CLEAR));
}

static ens_world *start_linked(Game *game) {
    define_links(game->book);
    return start(game);
}

static void a_clearing_link_becomes_none_at_once_and_nothing_else_changes(void **state) {
    ens_world *world = start_linked(*state);
    ens_entity orc = ens_spawn(world), elf = ens_spawn(world);
    ens_entity first = ens_spawn(world, (Aim, .target = orc, .previous = orc), (Map, .boss = orc));
    ens_entity second = ens_spawn(world, (Aim, .target = orc)), third = ens_spawn(world, (Aim, .target = elf));
    ens_set(world, ENS_WORLD, Turn, whose, orc);
    assert_ok(ens_destroy(world, orc));
    assert_same(ens_get(world, first, Aim)->target, ENS_NONE);
    assert_same(ens_get(world, second, Aim)->target, ENS_NONE);
    assert_same(ens_get(world, first, Map)->boss, ENS_NONE);
    assert_same(ens_get(world, ENS_WORLD, Turn)->whose, ENS_NONE);
    assert_same(ens_get(world, third, Aim)->target, elf);
    assert_same(ens_get(world, first, Aim)->previous, orc);
    assert_int_equal(ens_get(world, first, Aim)->range, 5);
}

static void a_link_indexes_its_field(void **state) {
    ens_world *world = start_linked(*state);
    ens_entity orc = ens_spawn(world), archer = ens_spawn(world, (Aim, .target = orc));
    assert_same(ens_first(ens_lookup(world, (Aim, .target = orc))), archer);
    ens_destroy(world, orc);
    assert_int_equal(ens_count(ens_lookup(world, (Aim, .target = orc))), 0);
    assert_same(ens_first(ens_lookup(world, (Aim, .target = ENS_NONE))), archer);
}

static void destruction_follows_links_and_families_in_turn(void **state) {
    ens_world *world = start_linked(*state);
    ens_entity wizard = ens_spawn(world), imp = ens_spawn(world, (Summon, .master = wizard));
    ens_entity wand = ens_spawn(world), spark = ens_spawn(world, (Summon, .master = wand));
    ens_entity archer = ens_spawn(world, (Aim, .target = spark));
    ens_set_parent(world, wand, imp, ENS_NONE);
    ens_set_parent(world, spark, archer, ENS_NONE);
    assert_ok(ens_destroy(world, wizard));
    assert_int_equal(ens_count(ens_select(world)), 1);
    assert_same(ens_get(world, archer, Aim)->target, ENS_NONE);
    assert_int_equal(ens_child_count(world, archer), 0);
}

static void cycles_and_double_ties_destroy_each_entity_once(void **state) {
    ens_world *world = start_linked(*state);
    ens_entity a = ens_spawn(world), b = ens_spawn(world, (Summon, .master = a)), self = ens_spawn(world);
    ens_entity c = ens_spawn(world, (Summon, .master = b)), bystander = ens_spawn(world, (Summon));
    ens_add(world, a, Summon, .master = c);
    ens_set_parent(world, a, c, ENS_NONE);
    ens_set_parent(world, c, b, ENS_NONE);
    ens_add(world, self, Summon, .master = self);
    ens_add(world, self, Aim, .target = self);
    assert_ok(ens_destroy(world, a));
    assert_ok(ens_destroy(world, self));
    assert_int_equal(ens_count(ens_select(world)), 1);
    assert_int_equal(ens_count(ens_select(world, ENS_WITH(Summon))), 1);
    assert_true(ens_alive(world, bystander));
}

static void a_link_ends_with_its_component_and_ignores_a_slots_next_entity(void **state) {
    ens_world *world = start_linked(*state);
    ens_entity wizard = ens_spawn(world), imp = ens_spawn(world, (Summon, .master = wizard));
    assert_int_equal(ens_count(ens_lookup(world, (Summon, .master = wizard))), 1);
    ens_remove(world, imp, Summon);
    ens_destroy(world, wizard);
    ens_flush(world);
    ens_add(world, imp, Summon, .master = wizard);
    ens_destroy(world, ens_spawn(world));
    assert_true(ens_alive(world, imp));
}

static void a_link_sees_writes_that_are_still_pending(void **state) {
    Game *game = *state;
    define_links(game->book);
    allow_way(game->book, Summon);
    allow_way(game->book, Map);
    ens_world *world = start(game);
    ens_entity old = ens_spawn(world), young = ens_spawn(world), imps[8];
    for (int i = 0; i < 8; i++) imps[i] = ens_spawn(world, (Summon, .master = old), (Map));
    ens_flush(world);
    for (int in_action = 1; in_action >= 0; in_action--) {
        if (in_action) ens_begin(world);
        put(world, imps[3], Summon, master, ens_entity, young);
        put(world, imps[3], Map, boss, ens_entity, old);
        ens_destroy(world, old);
        assert_int_equal(ens_count(ens_select(world, ENS_WITH(Summon))), 1);
        assert_same(ens_get(world, imps[3], Map)->boss, ENS_NONE);
        ens_destroy(world, young);
        assert_int_equal(ens_count(ens_select(world)), 0);
        if (in_action) ens_abort(world);
    }
}

static void a_pointer_can_aim_again_after_its_link_was_applied(void **state) {
    ens_world *world = start_linked(*state);
    Aim *aim = ens_edit(world, ens_spawn(world, (Aim)), Aim);
    Turn *turn = ens_edit(world, ENS_WORLD, Turn);
    for (int i = 0; i < 3; i++) {
        turn->whose = aim->target = ens_spawn(world);
        ens_destroy(world, aim->target);
        assert_same(aim->target, ENS_NONE);
        assert_same(turn->whose, ENS_NONE);
    }
}

static void say_lost(ens_call *call) {
    say(call->world, "lost:%d", ens_before(call, Aim)->target.id && !ens_after(call, Aim)->target.id);
}

static void say_dismissed(ens_call *call) { say(call->world, "dismissed"); }

static void watchers_hear_of_what_links_do_and_an_abort_undoes_it(void **state) {
    Game *game = *state;
    define_links(game->book);
    ens_watch(game->book, Aim, say_lost, .field = "target");
    ens_watch(game->book, Summon, say_dismissed, .on = ENS_REMOVED);
    ens_world *world = start(game);
    ens_entity wizard = ens_spawn(world), imp = ens_spawn(world, (Summon, .master = wizard));
    ens_entity archer = ens_spawn(world, (Aim, .target = imp));
    ens_begin(world);
    ens_destroy(world, wizard);
    ens_abort(world);
    assert_story(game, "");
    assert_same(ens_get(world, archer, Aim)->target, imp);
    ens_destroy(world, wizard);
    ens_flush(world);
    assert_story(game, "lost:1 dismissed");
}

static void reject(ens_call *call) { ens_refuse(call, "no"); }

static void a_rejected_write_does_not_bring_back_a_link_to_the_destroyed(void **state) {
    Game *game = *state;
    define_links(game->book);
    ens_check(game->book, Aim, reject, .field = "range", .on = ENS_CHANGED);
    ens_world *world = start(game);
    ens_entity orc = ens_spawn(world), archer = ens_spawn(world, (Aim, .target = orc, .previous = orc));
    assert_ok(ens_flush(world));
    ens_set(world, archer, Aim, range, -1);
    ens_destroy(world, orc);
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "Aim");
    assert_int_equal(ens_get(world, archer, Aim)->range, 5);
    assert_same(ens_get(world, archer, Aim)->target, ENS_NONE);
    assert_same(ens_get(world, archer, Aim)->previous, orc);
    assert_int_equal(ens_count(ens_lookup(world, (Aim, .target = orc))), 0);
}

static void a_rejected_write_that_restores_a_destroyed_master_destroys_the_holder(void **state) {
    Game *game = *state;
    define_links(game->book);
    ens_check(game->book, Summon, reject, .on = ENS_CHANGED);
    ens_world *world = start(game);
    ens_entity witch = ens_spawn(world), rival = ens_spawn(world), imp = ens_spawn(world, (Summon, .master = witch));
    assert_ok(ens_flush(world));
    ens_set(world, imp, Summon, master, rival);
    ens_destroy(world, witch);
    assert_true(ens_alive(world, imp));
    assert_status(ens_flush(world), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "Summon");
    assert_false(ens_alive(world, imp));
    assert_true(ens_alive(world, rival));
}

static void a_chain_of_links_can_be_far_deeper_than_the_stack(void **state) {
    ens_world *world = start_linked(*state);
    ens_entity first = ens_spawn(world), last = first;
    for (int i = 0; i < 200000; i++) last = ens_spawn(world, (Summon, .master = last));
    assert_ok(ens_destroy(world, first));
    assert_int_equal(ens_count(ens_select(world)), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_clearing_link_becomes_none_at_once_and_nothing_else_changes),
        GAME_TEST(a_link_indexes_its_field),
        GAME_TEST(destruction_follows_links_and_families_in_turn),
        GAME_TEST(cycles_and_double_ties_destroy_each_entity_once),
        GAME_TEST(a_link_ends_with_its_component_and_ignores_a_slots_next_entity),
        WAY_TESTS(a_link_sees_writes_that_are_still_pending),
        GAME_TEST(a_pointer_can_aim_again_after_its_link_was_applied),
        GAME_TEST(watchers_hear_of_what_links_do_and_an_abort_undoes_it),
        GAME_TEST(a_rejected_write_does_not_bring_back_a_link_to_the_destroyed),
        GAME_TEST(a_rejected_write_that_restores_a_destroyed_master_destroys_the_holder),
        GAME_TEST(a_chain_of_links_can_be_far_deeper_than_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
