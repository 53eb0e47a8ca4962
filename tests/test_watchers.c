/* Watchers: what sets them off, what they see, and in what order they run. */
#include "skirmish.h"

ENS_COMPONENT(Place, ENS_WATCHED((int32_t, x)), ENS_WATCHED((int32_t, y)), (int32_t, z));
ENS_COMPONENT(Morale, (float, level, 0.5F));
ENS_COMPONENT(Map, (int32_t, depth), ENS_ARRAY(int16_t, tiles, 1000));

static void set_hp(ens_world *world, ens_entity entity, int value) {
    ens_set(world, entity, Health, hp, value);
    assert_ok(ens_flush(world));
}

static void a_watcher_fires_for_its_fields_when_both_values_exist(void **state) {
    SKIRMISH(state);
    ens_define(book, Place);
    ens_watch(book, Place, speak, AS("flat"), .field = "x, y");
    ens_watch(book, Place, speak, AS("tall"), .field = "z");
    ens_watch(book, Place, speak, AS("any"));
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Label, .letter = 'a'), (Place, .x = 1));
    ens_flush(world);
    assert_story(game, "");
    *ens_edit(world, a, Place) = (Place){2, 2, 0};
    ens_flush(world);
    assert_story(game, "flat:a any:a");
    ens_set(world, a, Place, z, 1);
    ens_flush(world);
    assert_story(game, "tall:a any:a");
    ens_set(world, a, Place, z, 2);
    ens_remove(world, a, Place);
    ens_flush(world);
    assert_story(game, "");
}

static void an_equal_write_and_one_changed_back_are_silent(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, tell_hp, AS("hp"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    settle(game);
    set_hp(world, a, 10);
    ens_edit(world, a, Health)->hp = 3;
    set_hp(world, a, 10);
    ens_add(world, a, Health);
    ens_flush(world);
    assert_story(game, "");
    ens_set(world, a, Health, hp, 3);
    set_hp(world, a, 4);
    assert_story(game, "hp:a10>4");
}

static void tell_both_sides(ens_call *call) {
    assert_ptr_equal(ens_before_raw(call, call->type), ens_before(call, Poison));
    assert_ptr_equal(ens_after_raw(call, call->type), ens_after(call, Poison));
    tell_notice(call);
    say(call->world, "%d,%d", ens_before(call, Poison)->loss, ens_after(call, Poison)->loss);
}

static void an_arrival_starts_from_the_defaults_and_a_removal_has_the_last_value(void **state) {
    SKIRMISH(state);
    ens_watch(book, Poison, tell_both_sides, AS("p"), .on = ENS_ADDED | ENS_REMOVED);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_add(world, a, Poison, .loss = 4);
    ens_add(world, b, Poison);
    ens_set(world, a, Poison, loss, 5);
    ens_flush(world);
    assert_story(game, "p+a 2,5 p+b 2,2");
    ens_set(world, a, Poison, loss, 6);
    ens_remove(world, a, Poison);
    ens_destroy(world, b);
    ens_flush(world);
    assert_story(game, "p-a 5,6 p-b 2,2");
}

static void tags_and_singletons_can_be_watched(void **state) {
    SKIRMISH(state);
    ens_watch(book, Immune, tell_notice, AS("immune"));
    ens_watch(book, Score, tell_notice, AS("score"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    for (int i = 0; i < 2; i++) {
        ens_add(world, a, Immune);
        ens_set(world, ENS_WORLD, Score, points, 1);
        ens_flush(world);
    }
    ens_remove(world, a, Immune);
    ens_flush(world);
    assert_story(game, "immune+a score=@ immune-a");
}

static void an_aspect_is_entered_and_left_once_however_many_terms_flip(void **state) {
    SKIRMISH(state);
    ens_define_aspect(book, "warded", ENS_WITH(Health), ENS_ANY(Immune, Shielded), ENS_WITHOUT(Poison));
    ens_watch_aspect(book, tell_notice, AS("warded"), .aspect = "warded");
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Label, .letter = 'a'), (Health), (Immune));
    ens_flush(world);
    assert_story(game, "warded+a");
    ens_remove(world, a, Immune);
    ens_add(world, a, Shielded);
    set_hp(world, a, 3);
    assert_story(game, "");
    ens_add(world, a, Poison);
    ens_remove(world, a, Shielded);
    ens_flush(world);
    assert_story(game, "warded-a");
    ens_remove(world, a, Poison);
    ens_add(world, a, Immune);
    ens_flush(world);
    ens_destroy(world, a);
    ens_flush(world);
    assert_story(game, "warded+a warded-a");
}

static void an_aspect_of_only_absences_is_entered_at_birth_and_left_at_death(void **state) {
    SKIRMISH(state);
    ens_watch_aspect(book, tell_notice, AS("open"), ENS_WITHOUT(Immune));
    ens_watch_aspect(book, tell_notice, AS("only"), ENS_WITHOUT(Immune), .on = ENS_LEFT);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_add(world, b, Immune);
    ens_flush(world);
    assert_story(game, "open+a");
    ens_destroy(world, a);
    ens_destroy(world, b);
    ens_flush(world);
    assert_story(game, "open-a only-a");
}

static void a_filter_tests_the_present_but_a_removal_must_have_passed_it_before(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, tell_hp, AS("hp"), .on = ENS_CHANGED | ENS_REMOVED, ENS_WITH(Shielded));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b'), c = unit(world, 'c');
    settle(game);
    ens_add(world, a, Shielded);
    ens_set(world, b, Health, hp, 1);
    set_hp(world, a, 1);
    assert_story(game, "hp:a10>1");
    ens_add(world, b, Shielded);
    ens_remove(world, b, Health);
    ens_destroy(world, a);
    ens_destroy(world, c);
    ens_flush(world);
    assert_story(game, "hp:a-1");
}

static bool lost_much(const ens_call *call) { return ens_before(call, Health)->hp - ens_after(call, Health)->hp > 3; }

static void a_predicate_sees_before_and_after(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, tell_hp, AS("panic"), .when = lost_much);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    settle(game);
    set_hp(world, a, 7);
    set_hp(world, a, 3);
    set_hp(world, a, 9);
    assert_story(game, "panic:a7>3");
}

static void a_threshold_fires_on_reaching_or_jumping_past_it(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, tell_hp, AS("bleed"), .field = "hp", ENS_FALLS_TO(0));
    ens_watch(book, Health, tell_hp, AS("dead"), .field = "hp", ENS_FALLS_TO(-10));
    ens_watch(book, Health, tell_hp, AS("well"), .field = "hp", ENS_RISES_TO(10));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_set(world, unit(world, 'b'), Health, hp, -50);
    ens_flush(world);
    const int values[] = {11, 1, 0, -1, 0, 9, 10, -20, 50};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) set_hp(world, a, values[i]);
    assert_story(game, "bleed:a1>0 well:a9>10 bleed:a10>-20 dead:a10>-20 well:a-20>50");
}

/* As floats, 0.7 is a little less than it is as a double, and 0.1 a little more. */
static void a_threshold_on_a_float_fires_at_exactly_its_value(void **state) {
    SKIRMISH(state);
    ens_define(book, Morale);
    ens_watch(book, Morale, speak, AS("bold"), ENS_RISES_TO(0.7));
    ens_watch(book, Morale, speak, AS("broken"), ENS_FALLS_TO(0.1));
    ens_world *world = start(game);
    ens_entity a = ens_spawn(world, (Label, .letter = 'a'), (Morale));
    settle(game);
    const float levels[] = {0.6999999F, 0.7F, 0.8F, 0.10000001F, 0.1F, 0};
    const char *const stories[] = {"", "bold:a", "", "", "broken:a", ""};
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        ens_set(world, a, Morale, level, levels[i]);
        assert_ok(ens_flush(world));
        assert_story(game, stories[i]);
    }
}

static void watchers_run_by_priority_and_definition_and_not_in_the_order_of_writes(void **state) {
    SKIRMISH(state);
    ens_watch(book, Immune, speak, AS("immune"));
    ens_watch(book, Health, speak, AS("hp"));
    ens_watch(book, Health, speak, AS("urgent"), .priority = 1);
    ens_watch(book, Health, speak, AS("weakest"), .order_by = "Health.hp");
    ens_watch(book, Immune, speak, AS("strongest"), .order_by = "Health.hp", .descending = true);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    settle(game);
    ens_set(world, b, Health, hp, 1);
    ens_add(world, b, Immune);
    ens_add(world, a, Immune);
    set_hp(world, a, 2);
    assert_story(game, "urgent:a urgent:b immune:a immune:b hp:a hp:b weakest:b weakest:a strongest:a strongest:b");
}

static void the_destroyed_are_ordered_by_their_last_values(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, speak, AS("gone"), .on = ENS_REMOVED, .order_by = "Health.max");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_set(world, b, Health, max, 1);
    settle(game);
    ens_destroy(world, a);
    ens_destroy(world, b);
    ens_flush(world);
    assert_story(game, "gone:b gone:a");
}

static void grow_immune(ens_call *call) { ens_add(call->world, call->entity, Immune); }
static bool is_immune(const ens_call *call) { return ens_has(call->world, call->entity, Immune); }

static void a_rounds_watchers_are_all_chosen_before_any_runs(void **state) {
    SKIRMISH(state);
    ens_watch(book, Immune, speak, AS("next round"), .priority = 9);
    ens_watch(book, Health, grow_immune);
    ens_watch(book, Health, speak, AS("was open"), ENS_WITHOUT(Immune));
    ens_watch(book, Health, speak, AS("by aspect"), ENS_WITH(Immune));
    ens_watch(book, Health, speak, AS("by test"), .when = is_immune);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    settle(game);
    set_hp(world, a, 1);
    assert_story(game, "was open:a next round:a");
}

static void write_to_the_dead(ens_call *call) {
    ens_world *world = call->world;
    assert_false(ens_alive(world, call->entity));
    assert_ok(ens_set(world, call->entity, Health, hp, 99));
    assert_ok(ens_add(world, call->entity, Immune));
    ens_edit(world, call->entity, Health)->hp = 99;
    assert_int_equal(ens_schedule(world, (Go), .owner = call->entity, .after = 1).id, 0);
    assert_int_equal(ens_attach(world, call->entity, "kit", ENS_NONE).id, 0);
    assert_ok(ens_set_parent(world, call->entity, lettered(world, 'b'), ENS_NONE));
    say(world, "read%d", hp(world, call->entity));
}

static void a_chosen_watcher_reads_its_destroyed_entity_and_its_writes_are_dropped(void **state) {
    SKIRMISH(state);
    ens_hook(book, Go, speak, AS("kit"), .bundle = "kit");
    ens_watch(book, Health, die);
    ens_watch(book, Health, write_to_the_dead);
    ens_watch(book, Health, tell_hp, AS("gone"), .on = ENS_REMOVED);
    ens_watch(book, Immune, tell_notice, AS("immune"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    settle(game);
    set_hp(world, a, 1);
    assert_story(game, "read1 gone:a-1");
    assert_int_equal(ens_child_count(world, b), 0);
}

static void shield_purely(ens_call *call) { ens_changes_add(call->changes, call->entity, Shielded); }

static void assert_the_survivor_is_shielded(Game *game) {
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    settle(game);
    ens_set(world, a, Health, hp, -1);
    set_hp(world, b, 1);
    assert_false(ens_alive(world, a));
    assert_true(ens_has(world, b, Shielded));
}

static void a_pure_watchers_writes_to_its_destroyed_entity_are_dropped_too(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, die, .when = is_negative);
    ens_watch(book, Health, shield_purely, .pure = true);
    assert_the_survivor_is_shielded(game);
}

static void shield_the_batch(ens_call *call) {
    for (uint32_t i = 0; i < call->count; i++) ens_add(call->world, call->entities[i], Shielded);
}

static void a_batchs_writes_to_its_destroyed_entities_are_dropped_too(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, die, .when = is_negative);
    ens_watch(book, Health, NULL, .name = "batch", .end = shield_the_batch);
    assert_the_survivor_is_shielded(game);
}

static void kill_and_mourn(ens_call *call) {
    die(call);
    ens_emit(call->world, Damage, .source = call->entity);
    for (int i = 0; i < 10; i++) ens_spawn(call->world, (Health, .hp = 99));
}

static void read_the_fallen(ens_call *call) {
    ens_entity fallen = ens_event(call, Damage)->source;
    assert_null(ens_find(call->world, fallen, Health));
    assert_null(ens_find_last(call->world, fallen, Poison));
    say(call->world, "%c%d", letter_of(call->world, fallen), hp(call->world, fallen));
}

static void the_destroyed_stay_readable_until_the_action_ends(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, kill_and_mourn);
    ens_reduce(book, Damage, read_the_fallen);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_add(world, a, Poison);
    settle(game);
    ens_remove(world, a, Poison);
    set_hp(world, a, 3);
    assert_story(game, "a3");
    assert_null(ens_find_last(world, a, Health));
}

static void tell_batch(ens_call *call) {
    char letters[8] = "";
    for (uint32_t i = 0; i < call->count; i++) letters[i] = letter_of(call->world, call->entities[i]);
    assert_int_equal(call->entity.id, 0);
    say(call->world, "%s[%s]", (const char *)call->user, letters);
}

static void heal_the_weakest(ens_call *call) {
    if (ens_after(call, Health)->hp == 1) ens_set(call->world, call->entity, Health, hp, 2);
}

static void a_batch_surrounds_each_rounds_calls_with_their_entities(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, speak, AS("w"), .begin = tell_batch, .end = tell_batch, .order_by = "Health.hp");
    ens_watch(book, Health, NULL, AS("end"), .end = tell_batch, .when = lost_much);
    ens_watch(book, Health, heal_the_weakest);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    unit(world, 'c');
    ens_flush(world);
    ens_set(world, a, Health, hp, 9);
    set_hp(world, b, 1);
    assert_story(game, "w[ba] w:b w:a w[ba] end[b] w[b] w:b w[b]");
}

static void add_one_purely(ens_call *call) {
    say(call->world, "saw%d", points(call->world));
    ens_changes_set(call->changes, ENS_WORLD, Score, points, points(call->world) + 1);
}

static void a_pure_watchers_writes_wait_for_its_whole_batch(void **state) {
    SKIRMISH(state);
    ens_watch(book, Immune, add_one_purely, .pure = true, .end = add_one_purely);
    ens_watch(book, Immune, score);
    ens_world *world = start(game);
    ens_spawn(world, (Immune));
    ens_spawn(world, (Immune));
    assert_ok(ens_flush(world));
    assert_story(game, "saw0 saw0 saw0");
    assert_int_equal(points(world), 3);
}

static void tell_ranges(ens_call *call) {
    for (ens_range range = {0}; ens_next_range(call, &range);) {
        say(call->world, "%s[%u+%u]", range.field->name, (unsigned)range.first, (unsigned)range.count);
    }
}

static void flatten(ens_call *call) { ens_set(call->world, call->entity, Map, tiles[5], 0); }

static void ranges_list_what_differs_and_stay_frozen_in_a_large_component(void **state) {
    SKIRMISH(state);
    ens_define(book, Map);
    ens_watch(book, Map, flatten);
    ens_watch(book, Map, tell_ranges);
    ens_world *world = start(game);
    ens_entity level = ens_spawn(world, (Map));
    settle(game);
    ens_set(world, level, Map, tiles[999], 1);
    Map *map = ens_edit(world, level, Map);
    map->depth = map->tiles[0] = map->tiles[4] = map->tiles[5] = map->tiles[6] = 1;
    assert_ok(ens_flush(world));
    assert_story(game, "depth[0+1] tiles[0+1] tiles[4+3] tiles[999+1] tiles[5+1]");
}

static void tell_parent(ens_call *call) {
    const ens_world *world = call->world;
    tell_notice(call);
    say(world, "%c>%c", letter_of(world, ens_before(call, ens_child)->parent),
        letter_of(world, ens_after(call, ens_child)->parent));
}

static void a_childs_parent_can_be_watched_and_its_siblings_do_not_show(void **state) {
    SKIRMISH(state);
    ens_watch(book, ens_child, tell_parent, AS("card"), .field = "parent", .on = ENS_CHANGED | ENS_ADDED | ENS_REMOVED);
    ens_world *world = start(game);
    ens_entity deck = unit(world, 'D'), hand = unit(world, 'H'), a = unit(world, 'a'), b = unit(world, 'b');
    ens_set_parent(world, a, deck, ENS_NONE);
    ens_set_parent(world, b, deck, ENS_NONE);
    ens_flush(world);
    assert_story(game, "card+a ->D card+b ->D");
    ens_set_parent(world, b, deck, a);
    ens_shuffle(world, NULL, deck);
    ens_flush(world);
    assert_story(game, "");
    ens_set_parent(world, a, hand, ENS_NONE);
    ens_flush(world);
    assert_story(game, "card=a D>H");
    ens_set_parent(world, a, ENS_NONE, ENS_NONE);
    ens_destroy(world, deck);
    ens_flush(world);
    assert_story(game, "card-a H>H card-b D>D");
}

static void a_watcher_of_children_that_names_no_field_ignores_the_private_ones(void **state) {
    SKIRMISH(state);
    ens_watch(book, ens_child, tell_notice, AS("moved"));
    ens_world *world = start(game);
    ens_entity deck = unit(world, 'D');
    ens_set_parent(world, unit(world, 'a'), deck, ENS_NONE);
    ens_flush(world);
    ens_set_parent(world, unit(world, 'b'), deck, ENS_NONE);
    ens_flush(world);
    assert_story(game, "");
}

static void the_rulebook_lists_who_watches_a_field(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, speak, AS("hp"), .field = "hp");
    ens_watch(book, Health, speak, AS("max"), .field = "max");
    ens_watch(book, Health, speak, AS("arrival"), .on = ENS_ADDED);
    ens_check(book, Health, speak, AS("check"));
    ens_watch(book, Health, speak, AS("all"), .priority = 1, .bundle = "eye");
    const ens_rule_desc *found[2] = {0};
    assert_int_equal(ens_watchers_of(book, Health, "hp", found, 1), 2);
    assert_null(found[1]);
    assert_int_equal(ens_watchers_of(book, Health, "hp", found, 2), 2);
    assert_string_equal(found[0]->name, "hp");
    assert_string_equal(found[1]->name, "all");
    assert_int_equal(ens_watchers_of(book, Poison, "loss", NULL, 0), 0);
    assert_int_equal(ens_watchers_of(book, Health, "mana", NULL, 0), 0);
    assert_error(game, ENS_ERROR_UNKNOWN_FIELD, "mana");
}

static void a_rulebook_can_require_watched_fields_to_be_declared(void **state) {
    Game *game = *state;
    ens_destroy_rulebook(game->book);
    ens_rulebook *book = game->book =
        ens_create_rulebook(&(ens_rulebook_desc){.logger = {note_error, game}, .require_watched = true});
    ens_define(book, Place);
    assert_ok(ens_watch(book, Place, speak, AS("flat"), .field = "x, y"));
    assert_ok(ens_watch(book, Place, speak, AS("arrival"), .on = ENS_ADDED));
    assert_ok(ens_watch(book, ens_child, speak, AS("parent"), .field = "parent"));
    assert_ok(ens_check(book, Place, speak, AS("check")));
    assert_status(ens_watch(book, Place, speak, AS("tall"), .field = "z"), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "rule tall: it watches Place.z");
    assert_status(ens_watch(book, Place, speak, AS("any")), ENS_ERROR_INVALID);
    assert_error(game, ENS_ERROR_INVALID, "Place.z");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_watcher_fires_for_its_fields_when_both_values_exist),
        GAME_TEST(an_equal_write_and_one_changed_back_are_silent),
        GAME_TEST(an_arrival_starts_from_the_defaults_and_a_removal_has_the_last_value),
        GAME_TEST(tags_and_singletons_can_be_watched),
        GAME_TEST(an_aspect_is_entered_and_left_once_however_many_terms_flip),
        GAME_TEST(an_aspect_of_only_absences_is_entered_at_birth_and_left_at_death),
        GAME_TEST(a_filter_tests_the_present_but_a_removal_must_have_passed_it_before),
        GAME_TEST(a_predicate_sees_before_and_after),
        GAME_TEST(a_threshold_fires_on_reaching_or_jumping_past_it),
        GAME_TEST(a_threshold_on_a_float_fires_at_exactly_its_value),
        GAME_TEST(watchers_run_by_priority_and_definition_and_not_in_the_order_of_writes),
        GAME_TEST(the_destroyed_are_ordered_by_their_last_values),
        GAME_TEST(a_rounds_watchers_are_all_chosen_before_any_runs),
        GAME_TEST(a_chosen_watcher_reads_its_destroyed_entity_and_its_writes_are_dropped),
        GAME_TEST(a_pure_watchers_writes_to_its_destroyed_entity_are_dropped_too),
        GAME_TEST(a_batchs_writes_to_its_destroyed_entities_are_dropped_too),
        GAME_TEST(the_destroyed_stay_readable_until_the_action_ends),
        GAME_TEST(a_batch_surrounds_each_rounds_calls_with_their_entities),
        GAME_TEST(a_pure_watchers_writes_wait_for_its_whole_batch),
        GAME_TEST(ranges_list_what_differs_and_stay_frozen_in_a_large_component),
        GAME_TEST(a_childs_parent_can_be_watched_and_its_siblings_do_not_show),
        GAME_TEST(a_watcher_of_children_that_names_no_field_ignores_the_private_ones),
        GAME_TEST(the_rulebook_lists_who_watches_a_field),
        GAME_TEST(a_rulebook_can_require_watched_fields_to_be_declared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
