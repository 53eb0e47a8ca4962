/* The public macros, as C++17 and C++20. */
#include <ensue/ensue.h>

#include <csetjmp>
#include <cstdarg>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

extern "C" {
#include <cmocka.h>
}

ENS_ENUM(Team, RED, BLUE);
ENS_COMPONENT(Health, ENS_WATCHED((int32_t, hp, 10)), (int32_t, max, 12));
ENS_COMPONENT(Unit, (Team, team, BLUE), (bool, brave, true), (float, speed, 1.5F), (uint8_t, level, 1),
              (ens_entity, foe), (ens_text, name), ENS_LIST(int16_t, rolls), ENS_ARRAY(uint8_t, belt, 4));
ENS_TAG(Shielded);
ENS_SINGLETON(Score, (int32_t, points));
ENS_EVENT(Damage, (ens_entity, target), (int32_t, amount));
ENS_EVENT(Victory);

namespace spells {
ENS_COMPONENT(Mana, (int32_t, left, 3));
}

static_assert(std::is_trivially_copyable_v<Unit> && std::is_standard_layout_v<Unit>);

namespace {

struct Game {
    std::unique_ptr<ens_rulebook, decltype(&ens_destroy_rulebook)> rulebook{ens_create_rulebook(nullptr),
                                                                            ens_destroy_rulebook};
    std::unique_ptr<ens_world, decltype(&ens_destroy_world)> owned{nullptr, ens_destroy_world};
    ens_rulebook *book = rulebook.get();
    std::string story;

    Game() { assert_int_equal(ens_define(book, Health, Unit, Shielded, Score, Damage, Victory), ENS_OK); }
    ~Game() {
        if (owned) assert_string_equal(ens_last_error(owned.get())->message, "");
    }

    ens_world *start(ens_world_desc desc = {}) {
        desc.user = this;
        owned.reset(ens_create_world(book, &desc));
        assert_non_null(owned.get());
        return owned.get();
    }
};

void say(const ens_call *call, const std::string &word) {
    static_cast<Game *>(ens_world_user(call->world))->story += word + " ";
}

void values_start_from_their_defaults_and_take_settings_in_any_order(void **) {
    Game game;
    ens_world *world = game.start();
    int calls = 0;
    ens_entity foe = ens_spawn(world);
    ens_entity e = ens_spawn(world, (Health, .max = ++calls, .hp = 0), (Unit, .belt[2] = 7, .foe = foe), (Shielded));
    const Unit *unit = ens_get(world, e, Unit);
    assert_true(calls == 1 && ens_get(world, e, Health)->hp == 0 && ens_get(world, e, Health)->max == 1);
    assert_true(unit->team == BLUE && unit->brave && unit->speed == 1.5F && unit->level == 1);
    assert_true(unit->belt[2] == 7 && unit->foe.id == foe.id && ens_has(world, e, Shielded));
    assert_string_equal(ens_enum_name(Team, unit->team), "BLUE");

    ens_add(world, e, Health, .hp = 4);
    ens_add(world, foe, Shielded);
    ens_remove(world, e, Shielded);
    assert_true(ens_find_last(world, e, Health)->max == 12 && !ens_find(world, e, Shielded));
    assert_int_equal(ens_entity_of(world, &unit->speed).id, e.id);
}

void a_setting_can_hold_another_macro(void **) {
    Game game;
    ens_world *world = game.start();
    ens_entity e = ens_spawn(world, (Unit, .foe = ens_spawn(world, (Health, .hp = 3)),
                                     .name = ens_make_text(world, (std::string("A") + "da").c_str())));
    const Unit *unit = ens_get(world, e, Unit);
    assert_int_equal(ens_get(world, unit->foe, Health)->hp, 3);
    assert_string_equal(ens_text_chars(world, unit->name), "Ada");
}

void set_converts_to_the_fields_type_and_takes_a_variable_index(void **) {
    Game game;
    ens_world *world = game.start();
    ens_entity e = ens_spawn(world, (Unit));
    std::vector<int16_t> rolls{4, 5, 6};
    for (int i = 0; i < 4; i++) ens_set(world, e, Unit, belt[i], i + 1);
    ens_set(world, e, Unit, speed, 2);
    ens_set(world, e, Unit, team, RED);
    ens_set(world, e, Unit, foe, ENS_WORLD);
    ens_set(world, e, Unit, rolls, ens_make_list(world, int16_t, rolls.data(), rolls.size()));
    ens_edit(world, ENS_WORLD, Score)->points = 9;
    const Unit *unit = ens_get(world, e, Unit);
    assert_true(unit->belt[0] == 1 && unit->belt[3] == 4 && unit->speed == 2 && unit->team == RED);
    assert_int_equal(ens_get(world, unit->foe, Score)->points, 9);
    assert_int_equal(ens_list_items(world, int16_t, ens_splice_list(world, int16_t, unit->rolls, 0, 1, nullptr, 0))[1],
                     6);
}

void a_type_can_be_declared_in_a_namespace(void **) {
    using namespace spells;
    Game game;
    assert_int_equal(ens_define(game.book, Mana), ENS_OK);
    ens_world *world = game.start();
    assert_int_equal(ens_get(world, ens_spawn(world, (Mana)), Mana)->left, 3);
}

void prefabs_aspects_and_every_kind_of_query_work(void **) {
    Game game;
    ens_define_aspect(game.book, "exposed", ENS_WITH(Health), ENS_WITHOUT(Shielded));
    ens_index(game.book, Unit, "team");
    ens_link(game.book, Unit, "foe", ENS_LINK_CLEAR);
    ens_scan(game.book, Score);
    const int16_t rolls[] = {1, 2};
    ens_define_prefab(game.book, ("coin"));
    ens_prefab orc = ens_define_prefab(
        game.book, ("orc", .children = "coin, coin"), (Health, .hp = 30),
        (Unit, .name = ens_constant_text(game.book, "orc"), .rolls = ens_constant_list(game.book, int16_t, rolls, 2)));
    ens_world *world = game.start();
    ens_entity blue = ens_spawn_from(world, orc), red = ens_spawn_from(world, orc, (Unit, .team = RED), (Shielded));
    for (ens_query q = ens_select(world, .aspect = "exposed", ENS_WITH(Unit)); ens_next_run(&q);) {
        for (int i = 0; i < q.count; i++) ens_run_edit(&q, Health)[i].hp += ens_run_get(&q, Unit)[i].level;
    }
    assert_true(ens_get(world, blue, Health)->hp == 31 && ens_get(world, red, Health)->hp == 30);
    assert_int_equal(ens_first(ens_lookup(world, (Unit, .team = RED))).id, red.id);
    assert_int_equal(ens_count(ens_lookup(world, (Unit, .team = BLUE), ENS_ANY(Shielded))), 0);
    assert_int_equal(ens_count(ens_children(world, red)), 2);
    assert_int_equal(ens_count(ens_children(world, red, ENS_WITH(Health))), 0);
    assert_int_equal(ens_count(ens_select(world)), 6);
}

void halve(ens_call *call) { ens_event(call, Damage)->amount /= 2; }
void wound(ens_call *call) { ens_edit(call->world, call->entity, Health)->hp -= ens_event(call, Damage)->amount; }
void note(ens_call *call) { say(call, static_cast<const char *>(call->user)); }
void strike(ens_call *call) { ens_emit_next(call->world, Damage, .target = call->entity, .amount = 4); }

void clamp(ens_call *call) {
    if (ens_after(call, Health)->hp < 0) ens_proposed(call, Health)->hp = 0;
}

void win(ens_call *call) {
    if (ens_now(call->world) == 3) ens_end(call);
}

void every_kind_of_rule_can_be_defined_and_set_off(void **) {
    Game game;
    ens_rulebook *book = game.book;
    char guard[] = "guard", after[] = "after", left[] = "left", tick[] = "tick";
    auto fall = [](ens_call *call) { say(call, std::to_string(ens_before(call, Health)->hp) + ">0"); };
    ens_define_phase(book, "early", Damage);
    ens_define_phase(book, "late");
    ens_guard(book, Damage, note, .name = "guard", .user = guard, ENS_WITHOUT(Health));
    ens_hook(book, Damage, halve, .role = "target", ENS_WITH(Shielded));
    ens_reduce(book, Damage, wound, .role = "target", ENS_WITH(Health));
    ens_after_hook(book, Damage, note, .name = "after", .user = after);
    ens_check(book, Health, clamp);
    ens_watch(book, Health, fall, .field = "hp", ENS_FALLS_TO(0));
    ens_watch_aspect(book, note, .name = "left", .user = left, ENS_WITH(Shielded), .on = ENS_LEFT);
    ens_every(book, 2, strike, ENS_WITH(Health));
    ens_system(book, note, .name = "tick", .user = tick, .phase = "late");
    ens_ending(book, Victory, win);
    assert_int_equal(ens_watchers_of(book, Health, "hp", nullptr, 0), 1);

    ens_world *world = game.start();
    ens_entity e = ens_spawn(world, (Health), (Shielded));
    Damage damage{e, 8};
    assert_int_equal(ens_evaluate(world, Damage, &damage, nullptr), ENS_OK);
    assert_int_equal(damage.amount, 4);
    ens_emit(ens_emitter_of(world), Damage, .amount = 8, .target = e);
    ens_action action = ens_last_action(world);
    assert_int_equal(ens_beat_event(&action.beats[0], Damage)->amount, 4);
    ens_remove(world, e, Shielded);
    ens_emit(world, Victory);
    ens_schedule(world, (Damage, .target = e, .amount = 3), .after = 1);
    assert_int_equal(ens_advance(world, 9).status, ENS_ENDED);
    assert_string_equal(game.story.c_str(), "after left after tick after 3>0 tick tick ");
}

void a_rule_can_be_a_lambda_written_in_place(void **) {
    Game game;
    ens_reduce(
        game.book, Victory,
        [](ens_call *call) {
            Damage damage{};
            say(call, ens_status_name(ens_resolve(call->world, Damage, &damage)));
        },
        .name = "cheer");
    ens_emit(game.start(), Victory);
    assert_string_equal(game.story.c_str(), "ENS_OK ");
}

void a_changeset_takes_the_same_forms(void **) {
    Game game;
    ens_world *world = game.start();
    ens_entity e = ens_spawn(world, (Unit), (Shielded));
    ens_changes *changes = ens_create_changes(world);
    ens_entity stand_in = ens_changes_spawn(changes, ens_prefab{});
    ens_changes_add(changes, stand_in, Health, .hp = 2);
    ens_changes_set(changes, e, Unit, foe, stand_in);
    ens_changes_remove(changes, e, Shielded);
    assert_int_equal(ens_apply(world, changes), ENS_OK);
    ens_destroy_changes(changes);
    assert_int_equal(ens_get(world, ens_get(world, e, Unit)->foe, Health)->hp, 2);
    assert_false(ens_has(world, e, Shielded));
}

void a_temporary_in_a_setting_lives_until_the_call_returns(void **) {
    Game game;
    const std::string prefix = "a name too long to be stored in place ";
    ens_reduce(game.book, Damage, wound, .name = (prefix + "1").c_str());
    assert_string_equal(ens_rule_at(game.book, 0)->name, (prefix + "1").c_str());
    ens_world *world = game.start();
    ens_spawn(world);
    assert_int_equal(ens_count(ens_select(world, .order_by = (std::string("Health") + ".hp").c_str())), 1);
}

void aim(ens_call *call) {
    const std::vector<Damage> options{{call->entity, 1}, {call->entity, 4}};
    ens_ask(call->world, Damage, options.data(), .cancellable = true, .count = 2, .player = call->entity);
}

void choices_why_and_undo_take_the_same_forms(void **) {
    Game game;
    ens_reduce(game.book, Victory, aim, ENS_WITH(Health));
    ens_reduce(game.book, Damage, wound, .role = "target");
    ens_world_desc desc{};
    desc.trace = true;
    ens_world *world = game.start(desc);
    ens_entity e = ens_spawn(world, (Health), (Unit));
    ens_emit(world, Victory);
    ens_choice choice = ens_choice_of(world, e);
    assert_true(choice.cancellable && ens_option(world, choice, Damage, 1)->amount == 4);
    assert_int_equal(ens_answer(world, choice, 1), ENS_OK);

    ens_explanation why = ens_why(world, e, Health, hp);
    char line[40];
    assert_string_equal(why.rule, "wound");
    assert_string_equal(ens_format_value(world, ENS_TYPE(Health), why.after, line, sizeof line),
                        "Health{hp = 6, max = 12}");
    ens_set(world, e, Unit, belt[2], 1);
    for (int i = 0; i < 4; i++) assert_int_equal(ens_why(world, e, Unit, belt[i]).before != nullptr, i == 2);
    assert_true(ens_undo(world) == ENS_OK && ens_undo(world) == ENS_OK && ens_waiting(world));
}

void listeners_take_a_world_or_channel_and_may_be_lambdas(void **) {
    Game game;
    ens_reduce(game.book, Damage, wound, .role = "target");
    ens_world *world = game.start();
    ens_entity e = ens_spawn(world, (Health));
    ens_channel *channel = ens_channel_of(world);
    ens_scope scope = ens_create_scope(channel, ENS_NO_SCOPE);
    auto hear = [](const ens_view *view) {
        const Damage *damage = ens_heard(view, Damage);
        *static_cast<std::string *>(view->user) += damage ? std::to_string(damage->amount) + " " : "other ";
    };
    ens_listen(channel, Damage, hear, .scope = scope, .role = "target", .entity = e, .user = &game.story);
    ens_token token = ens_listen_all(static_cast<const ens_world *>(world), hear, .user = &game.story);
    ens_listen(world, Victory, [](const ens_view *view) { ens_tell(view->world, Damage, .amount = 1); });
    ens_post(world, Damage, .amount = 3, .target = e);
    ens_dispose(world, scope);
    ens_post(world, Victory);
    assert_string_equal(game.story.c_str(), "3 3 other 1 ");
    assert_true(ens_is_live(world, token) && !ens_is_live(channel, scope));
}

struct Purse {
    ens_cell gold, caption;
    std::string shown;
};

void write_caption(const ens_view *view) {
    int32_t gold = ens_cell_get(view->hub, static_cast<Purse *>(view->user)->gold, int32_t);
    ens_return(view, ens_string, (std::to_string(gold) + " pieces of gold, all told").c_str());
}

void show_caption(const ens_view *view) {
    auto *purse = static_cast<Purse *>(view->user);
    purse->shown = ens_cell_get(view->hub, purse->caption, ens_string);
}

void cells_take_temporaries_and_convert_their_values(void **) {
    std::unique_ptr<ens_hub, decltype(&ens_destroy_hub)> owned{ens_create_hub(nullptr), ens_destroy_hub};
    ens_hub *hub = owned.get();
    Purse purse{ens_create_cell(hub, int32_t, 10, ENS_NO_SCOPE), {}, ""};
    purse.caption = ens_compute(hub, ens_string, write_caption, .user = &purse);
    ens_bind(hub, show_caption, .cell = purse.caption, .user = &purse, .name = std::string("caption").c_str());
    ens_begin_batch(hub);
    ens_cell_set(hub, purse.gold, int32_t, purse.shown.size());
    ens_cell_add(hub, purse.gold, int32_t, 1);
    assert_int_equal(ens_end_batch(hub), ENS_OK);
    assert_string_equal(purse.shown.c_str(), "28 pieces of gold, all told");

    int halves = 3;
    assert_true(ens_cell_peek(hub, ens_create_cell(hub, float, halves, ENS_NO_SCOPE), float) == 3);
    assert_true(ens_cell_get(hub, ens_create_cell(hub, Team, BLUE, ENS_NO_SCOPE), Team) == BLUE);
    ens_cell entity = ens_create_cell(hub, ens_entity, ENS_WORLD, ENS_NO_SCOPE);
    assert_int_equal(ens_cell_get(hub, entity, ens_entity).id, ENS_WORLD.id);

    const std::vector<ens_string> names{"Ann", "Bob"};
    ens_cell list = ens_create_list_cell(hub, ens_string, ENS_NO_SCOPE);
    size_t count = 0;
    ens_cell_set_items(hub, list, ens_string, names.data(), names.size());
    assert_string_equal(ens_cell_items(hub, list, ens_string, &count)[1], "Bob");
    ens_cell_set_items(hub, list, ens_string, nullptr, 0);
    assert_true(count == 2 && !ens_cell_peek_items(hub, list, ens_string, &count));
    assert_string_equal(ens_hub_error(hub)->message, "");
}

void show_belts(const ens_view *view) {
    auto &story = *static_cast<std::string *>(view->user);
    for (ens_query q = ens_read_query(ens_select(view->world, ENS_WITH(Unit))); ens_next(&q);) {
        for (int i = 0; i < 2; i++) story += std::to_string(ens_read(view->world, q.entity, Unit, belt[i]));
        story += ens_read_has(view->world, q.entity, Shielded) ? "s " : " ";
    }
}

void bindings_read_fields_queries_and_lists(void **) {
    std::vector<ens_entity> members;
    Game game;
    ens_world *world = game.start();
    ens_bind(world, show_belts, .user = &game.story);
    ens_bind_list(
        ens_select(world, ENS_WITH(Unit), ENS_WITHOUT(Health)),
        [](const ens_view *view) {
            static_cast<std::vector<ens_entity> *>(view->user)->push_back(view->change->entity);
        },
        .user = &members);
    ens_entity e = ens_spawn(world, (Unit), (Shielded));
    ens_flush(world);
    ens_set(world, e, Unit, belt[1], 7);
    ens_flush(world);
    assert_string_equal(game.story.c_str(), "00s 07s ");
    assert_true(members.size() == 1 && members[0].id == e.id);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(values_start_from_their_defaults_and_take_settings_in_any_order),
        cmocka_unit_test(a_setting_can_hold_another_macro),
        cmocka_unit_test(set_converts_to_the_fields_type_and_takes_a_variable_index),
        cmocka_unit_test(a_type_can_be_declared_in_a_namespace),
        cmocka_unit_test(prefabs_aspects_and_every_kind_of_query_work),
        cmocka_unit_test(every_kind_of_rule_can_be_defined_and_set_off),
        cmocka_unit_test(a_rule_can_be_a_lambda_written_in_place),
        cmocka_unit_test(a_changeset_takes_the_same_forms),
        cmocka_unit_test(a_temporary_in_a_setting_lives_until_the_call_returns),
        cmocka_unit_test(choices_why_and_undo_take_the_same_forms),
        cmocka_unit_test(listeners_take_a_world_or_channel_and_may_be_lambdas),
        cmocka_unit_test(cells_take_temporaries_and_convert_their_values),
        cmocka_unit_test(bindings_read_fields_queries_and_lists),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
