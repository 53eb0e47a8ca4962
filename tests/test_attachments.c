/* Bundles of rules, attached to entities at run time. */
#include "skirmish.h"

/* Says "word:subject/holder". */
static void tell_holder(ens_call *call) {
    const ens_world *world = call->world;
    say(world, "%s:%c/%c", (const char *)call->user, letter_of(world, call->entity), letter_of(world, call->holder));
}

static ens_entity item(ens_world *world, char letter) { return ens_spawn(world, (Label, .letter = letter), (Poison)); }

static void a_bundle_runs_only_while_it_is_attached_and_its_subject_is_in_the_role(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, tell_holder, AS("sharp"), .role = "source", .bundle = "sword");
    ens_after_hook(book, Damage, tell_holder, AS("parry"), .role = "target", .bundle = "sword");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_emit(world, Damage, .source = a, .target = b);
    assert_story(game, "");
    ens_attachment sword = ens_attach(world, a, "sword", item(world, 's'));
    ens_emit(world, Damage, .source = a, .target = b);
    ens_emit(world, Damage, .source = b, .target = a);
    ens_emit(world, Damage, .source = b, .target = b);
    ens_emit(world, Damage, .source = a, .target = a);
    assert_story(game, "sharp:a/s parry:a/s sharp:a/s parry:a/s");
    assert_ok(ens_detach(world, sword));
    ens_emit(world, Damage, .source = a, .target = a);
    assert_story(game, "");
}

static void attachments_can_be_read_and_listed(void **state) {
    SKIRMISH(state);
    ens_hook(book, Go, speak, AS("one"), .bundle = "ring");
    ens_hook(book, Go, speak, AS("two"), .bundle = "cloak");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), holder = item(world, 'h');
    ens_attachment ring = ens_attach(world, a, "ring", holder), cloak = ens_attach(world, a, "cloak", ENS_NONE);
    assert_string_equal(ens_read_attachment(world, ring).bundle, "ring");
    assert_same(ens_read_attachment(world, ring).subject, a);
    assert_same(ens_read_attachment(world, ring).holder, holder);
    assert_same(ens_read_attachment(world, cloak).holder, a);
    assert_int_equal(ens_attachments_of(world, holder, NULL, 0), 0);

    ens_attachment found[2] = {{0}};
    assert_int_equal(ens_attachments_of(world, a, found, 1), 2);
    assert_same(found[0], ring);
    assert_int_equal(found[1].id, 0);
    assert_ok(ens_detach(world, ring));
    assert_ok(ens_detach(world, ring));
    assert_ok(ens_detach(world, (ens_attachment){0}));
    assert_null(ens_read_attachment(world, ring).bundle);
    assert_null(ens_read_attachment(world, (ens_attachment){0}).bundle);

    settle(game);
    ens_attachment again = ens_attach(world, a, "ring", holder);
    assert_int_not_equal(again.id, ring.id);
    assert_int_equal(ens_attachments_of(world, a, found, 2), 2);
    assert_same(found[0], cloak);
    assert_same(found[1], again);
}

static void attachments_run_as_attached_whichever_role_they_are_in(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, tell_holder, AS("shield"), .role = "target", .bundle = "shield");
    ens_hook(book, Damage, tell_holder, AS("sword"), .role = "source", .bundle = "sword");
    ens_hook(book, Damage, tell_holder, AS("aura"), .bundle = "aura");
    ens_hook(book, Damage, speak, AS("unattached"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b'), c = unit(world, 'c');
    ens_attachment first = ens_attach(world, c, "aura", ENS_NONE);
    ens_attach(world, b, "sword", item(world, '1'));
    ens_attach(world, a, "shield", item(world, '2'));
    ens_attach(world, c, "aura", item(world, '3'));
    ens_detach(world, first);
    settle(game);
    ens_attach(world, b, "sword", item(world, '4'));
    assert_ok(ens_emit(world, Damage, .source = b, .target = a));
    assert_story(game, "unattached sword:b/1 shield:a/2 aura:c/3 sword:b/4");
}

static void priority_comes_first_and_then_each_attachments_rules_as_defined(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, tell_holder, AS("low"), .role = "target", .bundle = "kit", .priority = -1);
    ens_hook(book, Damage, tell_holder, AS("z"), .role = "source", .bundle = "kit");
    ens_hook(book, Damage, tell_holder, AS("y"), .bundle = "kit");
    ens_hook(book, Damage, tell_holder, AS("x"), .role = "target", .bundle = "kit");
    ens_hook(book, Damage, tell_holder, AS("high"), .role = "target", .bundle = "kit", .priority = 1);
    ens_hook(book, Damage, speak, AS("plain"));
    ens_hook(book, Damage, speak, AS("last"), .priority = -2);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_attach(world, a, "kit", item(world, '1'));
    ens_attach(world, a, "kit", item(world, '2'));
    assert_ok(ens_emit(world, Damage, .source = a, .target = a));
    assert_story(game, "high:a/1 high:a/2 plain z:a/1 y:a/1 x:a/1 z:a/2 y:a/2 x:a/2 low:a/1 low:a/2 last");
}

static void the_aspect_of_an_attached_rule_tests_the_subject(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, tell_holder, AS("poisoned"), .bundle = "charm", ENS_WITH(Poison));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_attach(world, a, "charm", item(world, 'h'));
    ens_emit(world, Go);
    assert_story(game, "");
    ens_add(world, a, Poison);
    ens_emit(world, Go);
    assert_story(game, "poisoned:a/h");
}

static void a_bundle_attached_to_the_world_hears_every_event(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, tell_holder, AS("rain"), .bundle = "weather");
    ens_reduce(book, Go, score);
    ens_watch(book, Score, tell_holder, AS("points"), .bundle = "weather");
    ens_world *world = start(game);
    ens_entity cloud = item(world, 'c');
    ens_attach(world, ENS_WORLD, "weather", cloud);
    assert_int_equal(ens_attachments_of(world, ENS_WORLD, NULL, 0), 1);
    ens_emit(world, Go);
    ens_destroy(world, cloud);
    ens_emit(world, Go);
    assert_story(game, "rain:@/c points:@/c");
}

static void absorb(ens_call *call) { ens_event(call, Damage)->amount = 0; }

static void spend_a_charge(ens_call *call) {
    assert_same(ens_read_attachment(call->world, call->attachment).holder, call->holder);
    if (--ens_edit(call->world, call->holder, Poison)->loss == 0) ens_destroy(call->world, call->holder);
}

static void a_holder_keeps_the_attachments_private_state(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, absorb, .role = "target", .bundle = "ward");
    ens_after_hook(book, Damage, spend_a_charge, .role = "target", .bundle = "ward");
    ens_reduce(book, Damage, wound);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    ens_attachment ward = ens_attach(world, a, "ward", item(world, 'w'));
    for (int i = 0; i < 3; i++) assert_ok(ens_emit(world, Damage, .target = a, .amount = 3));
    assert_int_equal(hp(world, a), 7);
    assert_null(ens_read_attachment(world, ward).bundle);
}

static void an_attachment_ends_when_either_dies_and_the_other_lives_on(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, tell_holder, AS("go"), .bundle = "bond");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b'), c = unit(world, 'c');
    ens_attachment held = ens_attach(world, a, "bond", b), borne = ens_attach(world, b, "bond", c);
    ens_attach(world, b, "bond", a);
    ens_attach(world, a, "bond", c);
    ens_destroy(world, b);
    assert_null(ens_read_attachment(world, held).bundle);
    assert_null(ens_read_attachment(world, borne).bundle);
    assert_int_equal(ens_attachments_of(world, a, NULL, 0), 1);
    assert_int_equal(ens_attachments_of(world, b, NULL, 0), 0);
    settle(game);
    unit(world, 'n');
    ens_emit(world, Go);
    assert_story(game, "go:a/c");
    ens_set_parent(world, c, a, ENS_NONE);
    assert_ok(ens_destroy(world, a));
    ens_emit(world, Go);
    assert_story(game, "");
}

static void smash_the_next_holder(ens_call *call) {
    tell_holder(call);
    ens_destroy(call->world, lettered(call->world, (char)(letter_of(call->world, call->holder) + 1)));
}

static void an_attachment_that_dies_before_its_turn_does_not_run(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, smash_the_next_holder, AS("smash"), .role = "target", .bundle = "club");
    ens_reduce(book, Damage, die, .role = "target", .priority = -1);
    ens_reduce(book, Damage, tell_holder, AS("late"), .role = "target", .bundle = "club", .priority = -2);
    ens_after_hook(book, Damage, tell_holder, AS("after"), .role = "target", .bundle = "club");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    for (const char *letter = "123"; *letter; letter++) ens_attach(world, a, "club", item(world, *letter));
    assert_ok(ens_emit(world, Damage, .target = a));
    assert_story(game, "smash:a/1 smash:a/3");
}

static void curse(ens_call *call) { ens_attach(call->world, call->entity, "curse", ENS_NONE); }

static void an_attachment_made_during_a_step_joins_in_at_the_next(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Damage, curse, .role = "target");
    ens_reduce(book, Damage, speak, AS("reducer"), .role = "target", .bundle = "curse", .priority = -1);
    ens_after_hook(book, Damage, speak, AS("after"), .role = "target", .bundle = "curse");
    ens_world *world = start(game);
    assert_ok(ens_emit(world, Damage, .target = unit(world, 'a')));
    assert_story(game, "after:a");
}

static void redirect(ens_call *call) {
    tell_holder(call);
    ens_event(call, Damage)->target = call->holder;
}

static void retargeting_brings_in_the_new_targets_later_attachments(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, tell_holder, AS("mail"), .role = "target", .bundle = "mail");
    ens_hook(book, Damage, redirect, AS("cover"), .role = "target", .bundle = "cover");
    ens_after_hook(book, Damage, tell_holder, AS("dent"), .role = "target", .bundle = "mail");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_attach(world, b, "mail", item(world, '1'));
    ens_attach(world, a, "mail", item(world, '2'));
    ens_attach(world, a, "cover", b);
    ens_attach(world, a, "mail", item(world, '3'));
    ens_attach(world, b, "mail", item(world, '4'));
    assert_ok(ens_emit(world, Damage, .target = a));
    assert_story(game, "mail:a/2 cover:a/b mail:b/4 dent:b/1 dent:b/4");
}

static void two_who_cover_each_other_pass_a_blow_only_once_each(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, redirect, AS("cover"), .role = "target", .bundle = "cover");
    ens_reduce(book, Damage, speak, AS("hit"), .role = "target");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_attach(world, a, "cover", b);
    ens_attach(world, b, "cover", a);
    assert_ok(ens_emit(world, Damage, .target = a));
    assert_story(game, "cover:a/b cover:b/a hit:a");
}

static void strike_back(ens_call *call) {
    const Damage *damage = ens_event(call, Damage);
    if (damage->source.id) ens_resolve(call->world, Damage, &(Damage){.target = damage->source});
    tell_holder(call);
}

static void attachments_keep_their_turns_across_a_nested_event(void **state) {
    SKIRMISH(state);
    ens_after_hook(book, Damage, strike_back, AS("thorn"), .role = "target", .bundle = "thorns");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    for (const char *letter = "1234"; *letter; letter++)
        ens_attach(world, *letter % 2 ? a : b, "thorns", item(world, *letter));
    assert_ok(ens_emit(world, Damage, .target = a, .source = b));
    assert_story(game, "thorn:b/2 thorn:b/4 thorn:a/1 thorn:b/2 thorn:b/4 thorn:a/3");
}

static void count_in_order(ens_call *call) {
    assert_int_equal(ens_get(call->world, call->holder, Poison)->loss, ens_event(call, Damage)->amount++);
}

static void thousands_of_attachments_keep_their_order(void **state) {
    SKIRMISH(state);
    ens_hook(book, Damage, count_in_order, .name = "worn", .role = "target", .bundle = "worn");
    ens_hook(book, Damage, count_in_order, .name = "near", .bundle = "near");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    for (int i = 0; i < 5000; i++) ens_attach(world, a, i % 3 ? "near" : "worn", ens_spawn(world, (Poison, .loss = i)));
    Damage damage = {.target = a};
    assert_ok(ens_evaluate(world, Damage, &damage, NULL));
    assert_int_equal(damage.amount, 5000);
}

static void an_attached_guard_refuses_only_for_its_subject(void **state) {
    SKIRMISH(state);
    ens_guard(book, Damage, forbid, .role = "source", .bundle = "stun");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_attach(world, a, "stun", ENS_NONE);
    assert_status(ens_emit(world, Damage, .source = a, .target = b), ENS_REFUSED);
    assert_ok(ens_emit(world, Damage, .source = b, .target = a));
}

static void follow(ens_call *call) { ens_set(call->world, call->holder, Health, hp, ens_after(call, Health)->hp); }

static void an_attached_watcher_lets_one_entity_follow_another(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, follow, .field = "hp", .bundle = "follow");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b'), c = unit(world, 'c');
    ens_attach(world, b, "follow", c);
    ens_attach(world, a, "follow", b);
    settle(game);
    ens_set(world, a, Health, hp, 4);
    assert_ok(ens_flush(world));
    assert_int_equal(hp(world, c), 4);
    ens_set(world, c, Health, hp, 1);
    assert_ok(ens_flush(world));
    assert_int_equal(hp(world, b), 4);
}

static void attached_watchers_follow_the_unattached_and_run_as_attached(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, tell_holder, AS("hp"), .bundle = "eye");
    ens_watch_aspect(book, tell_holder, AS("safe"), ENS_WITH(Health, Immune), .bundle = "eye");
    ens_watch(book, Health, tell_holder, AS("first"), .bundle = "eye", .priority = 1, ENS_WITH(Immune));
    ens_watch(book, Health, tell_holder, AS("plain"));
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_attach(world, b, "eye", item(world, '1'));
    ens_attach(world, a, "eye", item(world, '2'));
    settle(game);
    ens_add(world, b, Immune);
    ens_set(world, a, Health, hp, 1);
    ens_set(world, b, Health, hp, 1);
    assert_ok(ens_flush(world));
    assert_story(game, "first:b/1 plain:a/- plain:b/- hp:b/1 safe:b/1 hp:a/2");
}

static void attached_watchers_hear_of_their_subjects_removal(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, tell_holder, AS("gone"), .on = ENS_REMOVED, .bundle = "eye");
    ens_watch_aspect(book, tell_holder, AS("left"), ENS_WITH(Health), .on = ENS_LEFT, .bundle = "eye");
    ens_reduce(book, Damage, die, .role = "target");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b');
    ens_attach(world, a, "eye", item(world, 'h'));
    ens_attach(world, b, "eye", ENS_NONE);
    assert_ok(ens_emit(world, Damage, .target = a));
    assert_story(game, "gone:a/h left:a/h");
    ens_destroy(world, b);
    assert_ok(ens_flush(world));
    assert_story(game, "gone:b/b left:b/b");
}

static void a_watcher_hears_of_its_subjects_removal_when_the_holder_dies_with_it(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, tell_holder, AS("last words"), .on = ENS_REMOVED, .bundle = "amulet");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), amulet = item(world, 'm');
    ens_set_parent(world, amulet, a, ENS_NONE);
    ens_attach(world, a, "amulet", amulet);
    settle(game);
    ens_destroy(world, a);
    assert_ok(ens_flush(world));
    assert_story(game, "last words:a/m");
}

static void a_watcher_whose_holder_has_died_hears_nothing(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, tell_holder, AS("hp"), .on = ENS_CHANGED | ENS_REMOVED, .bundle = "eye");
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), holder = item(world, 'h');
    ens_attach(world, a, "eye", holder);
    settle(game);
    ens_set(world, a, Health, hp, 1);
    ens_destroy(world, holder);
    assert_ok(ens_flush(world));
    ens_destroy(world, a);
    assert_ok(ens_flush(world));
    assert_story(game, "");
}

static void hit_twice(ens_call *call) {
    for (int i = 0; i < 2; i++) ens_emit(call->world, Damage, .target = call->entity, .amount = 2);
}

static void an_attached_watcher_can_wait_for_a_phase(void **state) {
    SKIRMISH(state);
    ens_define_phase(book, "late");
    ens_reduce(book, Go, hit_twice, ENS_WITH(Health));
    ens_reduce(book, Damage, wound);
    ens_watch(book, Health, tell_hp, AS("net"), .bundle = "eye", .phase = "late");
    ens_world *world = start(game);
    unit(world, 'a');
    ens_attach(world, unit(world, 'b'), "eye", ENS_NONE);
    assert_ok(ens_emit(world, Go));
    assert_story(game, "net:b10>6");
}

static void hold_the_line(ens_call *call) {
    int least = ens_get(call->world, call->holder, Poison)->loss;
    if (ens_after(call, Health)->hp < least) ens_proposed(call, Health)->hp = least;
}

static void an_attached_check_amends_or_rejects_only_its_subjects_changes(void **state) {
    SKIRMISH(state);
    ens_check(book, Health, hold_the_line, .bundle = "undying");
    ens_check(book, Health, forbid, .on = ENS_CHANGED, .bundle = "frozen");
    ens_reduce(book, Damage, wound);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a'), b = unit(world, 'b'), c = unit(world, 'c');
    ens_attach(world, a, "undying", item(world, 'h'));
    ens_attach(world, c, "frozen", ENS_NONE);
    assert_ok(ens_emit(world, Damage, .target = a, .amount = 50));
    assert_ok(ens_emit(world, Damage, .target = b, .amount = 50));
    assert_status(ens_emit(world, Damage, .target = c, .amount = 50), ENS_ERROR_REJECTED);
    assert_error(game, ENS_ERROR_REJECTED, "not today");
    assert_int_equal(hp(world, a), 2);
    assert_int_equal(hp(world, b), -40);
    assert_int_equal(hp(world, c), 10);
}

static void rearrange(ens_call *call) {
    ens_world *world = call->world;
    ens_attachment first;
    ens_attachments_of(world, call->entity, &first, 1);
    ens_detach(world, first);
    ens_destroy(world, lettered(world, '2'));
    ens_attach(world, call->entity, "kit", ENS_NONE);
    ens_destroy(world, call->entity);
}

static void a_failure_puts_attachments_back_in_their_order(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, tell_holder, AS("kit"), .bundle = "kit");
    ens_reduce(book, Damage, rearrange, .role = "target");
    ens_after_hook(book, Damage, break_down);
    ens_world *world = start(game);
    ens_entity a = unit(world, 'a');
    for (const char *letter = "123"; *letter; letter++) ens_attach(world, a, "kit", item(world, *letter));
    uint64_t before = whole_state(world);
    assert_status(ens_emit(world, Damage, .target = a), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_unchanged(world, before);
    ens_emit(world, Go);
    ens_destroy(world, lettered(world, '2'));
    ens_emit(world, Go);
    assert_story(game, "kit:a/1 kit:a/2 kit:a/3 kit:a/1 kit:a/3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_bundle_runs_only_while_it_is_attached_and_its_subject_is_in_the_role),
        GAME_TEST(attachments_can_be_read_and_listed),
        GAME_TEST(attachments_run_as_attached_whichever_role_they_are_in),
        GAME_TEST(priority_comes_first_and_then_each_attachments_rules_as_defined),
        GAME_TEST(the_aspect_of_an_attached_rule_tests_the_subject),
        GAME_TEST(a_bundle_attached_to_the_world_hears_every_event),
        GAME_TEST(a_holder_keeps_the_attachments_private_state),
        GAME_TEST(an_attachment_ends_when_either_dies_and_the_other_lives_on),
        GAME_TEST(an_attachment_that_dies_before_its_turn_does_not_run),
        GAME_TEST(an_attachment_made_during_a_step_joins_in_at_the_next),
        GAME_TEST(retargeting_brings_in_the_new_targets_later_attachments),
        GAME_TEST(two_who_cover_each_other_pass_a_blow_only_once_each),
        GAME_TEST(attachments_keep_their_turns_across_a_nested_event),
        GAME_TEST(thousands_of_attachments_keep_their_order),
        GAME_TEST(an_attached_guard_refuses_only_for_its_subject),
        GAME_TEST(an_attached_watcher_lets_one_entity_follow_another),
        GAME_TEST(attached_watchers_follow_the_unattached_and_run_as_attached),
        GAME_TEST(attached_watchers_hear_of_their_subjects_removal),
        GAME_TEST(a_watcher_hears_of_its_subjects_removal_when_the_holder_dies_with_it),
        GAME_TEST(a_watcher_whose_holder_has_died_hears_nothing),
        GAME_TEST(an_attached_watcher_can_wait_for_a_phase),
        GAME_TEST(an_attached_check_amends_or_rejects_only_its_subjects_changes),
        GAME_TEST(a_failure_puts_attachments_back_in_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
