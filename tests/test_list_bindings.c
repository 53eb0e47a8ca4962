/* Bindings on lists: inserts, removals and moves. */
#include "property/seeds.h"
#include "tavern.h"
#include "ways.h"

/* Checks the copy, and the changes that it has been told since the last such check. */
#define assert_changes(mirror, query, inserted, removed, moved)    \
    do {                                                           \
        assert_true(mirrors(&(mirror), query));                    \
        assert_int_equal((mirror).inserts, inserted);              \
        assert_int_equal((mirror).removals, removed);              \
        assert_int_equal((mirror).moves, moved);                   \
        (mirror).inserts = (mirror).removals = (mirror).moves = 0; \
    } while (0)

static Mirror *follow(ens_query query) {
    Mirror *mirror = calloc(1, sizeof *mirror);
    assert_int_not_equal(ens_bind_list(query, mirror_change, .user = mirror, .release = free).id, 0);
    return mirror;
}

static void an_aspects_members_enter_at_once_and_then_come_and_go(void **state) {
    define_tavern(((Game *)*state)->book);
    ens_define_aspect(((Game *)*state)->book, "exposed", ENS_WITH(Health), ENS_WITHOUT(Shielded));
    ens_world *world = start(*state);
    ens_entity ann = ens_spawn(world, (Health)), bob = ens_spawn(world, (Health), (Shielded));
    ens_spawn(world, (Health));
    ens_query query = ens_select(world, .aspect = "exposed");
    Mirror *mirror = follow(query);
    assert_changes(*mirror, query, 2, 0, 0);
    ens_remove(world, bob, Shielded);
    assert_int_equal(mirror->inserts, 0);
    ens_flush(world);
    assert_changes(*mirror, query, 1, 0, 0);
    ens_add(world, bob, Shielded);
    ens_remove(world, bob, Shielded);
    ens_emit(world, Punch, .target = ann, .amount = 1);
    assert_changes(*mirror, query, 0, 0, 0);
    ens_emit(world, Punch, .target = ann, .amount = 9);
    assert_changes(*mirror, query, 0, 1, 0);
}

static void a_slots_new_occupant_is_a_new_member(void **state) {
    ens_world *world = open_tavern(*state);
    ens_entity ann = ens_spawn(world, (Health));
    ens_moment mark = ens_mark(world);
    ens_query query = ens_select(world, ENS_WITH(Health));
    Mirror *mirror = follow(query);
    ens_begin_batch(world);
    ens_destroy(world, ann);
    ens_flush(world);
    ens_spawn(world, (Health));
    ens_flush(world);
    ens_end_batch(world);
    assert_changes(*mirror, query, 2, 1, 0);
    ens_rewind(world, mark);
    assert_changes(*mirror, query, 1, 1, 0);
}

static void hundreds_may_come_and_go_at_once(void **state) {
    ens_world *world = open_tavern(*state);
    ens_query query = ens_select(world, ENS_WITH(Health), ENS_WITHOUT(Barred));
    Mirror *mirror = follow(query);
    for (int i = 0; i < 900; i++) ens_spawn(world, (Health, .hp = 1 + i % 3));
    ens_flush(world);
    assert_changes(*mirror, query, 900, 0, 0);
    for (ens_query q = query; ens_next(&q);) {
        if (ens_get(world, q.entity, Health)->hp == 2) ens_add(world, q.entity, Barred);
    }
    ens_flush(world);
    assert_changes(*mirror, query, 0, 300, 0);
    ens_undo(world);
    assert_changes(*mirror, query, 300, 0, 0);
}

static void in_a_sorted_list_only_the_one_that_overtakes_moves(void **state) {
    ens_world *world = open_tavern(*state);
    ens_entity last = ENS_NONE;
    for (int i = 1; i <= 5; i++) last = ens_spawn(world, (Health, .hp = 10 * i));
    ens_query query = ens_select(world, ENS_WITH(Health), .order_by = "Health.hp");
    Mirror *mirror = follow(query);
    ens_emit(world, Punch, .target = last, .amount = 5);
    assert_changes(*mirror, query, 5, 0, 0);
    ens_emit(world, Punch, .target = last, .amount = 44);
    assert_changes(*mirror, query, 0, 0, 1);
    ens_undo(world);
    assert_changes(*mirror, query, 0, 0, 1);
}

static void a_list_that_saw_a_write_before_its_flush_sees_it_changed_back(void **state) {
    Game *game = *state;
    define_tavern(game->book);
    allow_way(game->book, Health);
    ens_world *world = start(game);
    ens_entity ann = ens_spawn(world, (Health, .hp = 1));
    ens_spawn(world, (Health, .hp = 2));
    ens_flush(world);
    put(world, ann, Health, hp, int32_t, 3);
    ens_query query = ens_select(world, ENS_WITH(Health), .order_by = "Health.hp");
    Mirror *mirror = follow(query);
    put(world, ann, Health, hp, int32_t, 1);
    ens_flush(world);
    assert_changes(*mirror, query, 2, 0, 1);
}

static void a_card_passes_between_hands_and_a_dead_parent_has_none(void **state) {
    ens_world *world = open_tavern(*state);
    ens_entity deck = ens_spawn(world), hand = ens_spawn(world), cards[4];
    for (int i = 0; i < 4; i++) ens_set_parent(world, cards[i] = ens_spawn(world), deck, ENS_NONE);
    ens_query in_deck = ens_children(world, deck), playable = ens_children(world, hand, ENS_WITHOUT(Barred));
    Mirror *left = follow(in_deck), *right = follow(playable);
    ens_set_parent(world, cards[1], hand, ENS_NONE);
    ens_set_parent(world, cards[0], deck, ENS_NONE);
    ens_flush(world);
    assert_changes(*left, in_deck, 4, 1, 1);
    assert_changes(*right, playable, 1, 0, 0);
    ens_add(world, cards[1], Barred);
    ens_destroy(world, deck);
    ens_flush(world);
    assert_changes(*left, in_deck, 0, 3, 0);
    assert_changes(*right, playable, 0, 1, 0);
    ens_undo(world);
    assert_changes(*left, in_deck, 3, 0, 0);
}

/* How many of the old members are still there, and the most of those that are still in order. */
static int count_stayers(const Mirror *before, const Mirror *after, int *kept) {
    int longest[MOST_MEMBERS] = {0}, best = 0; /* by the old position at which the run ends */
    for (uint32_t i = 0; i < after->count; i++) {
        int run = 0;
        for (uint32_t old = 0; old < before->count; old++) {
            if (before->members[old].id == after->members[i].id) longest[old] = run + 1, ++*kept;
            if (longest[old] > run) run = longest[old];
        }
        if (run > best) best = run;
    }
    return best;
}

static void any_reordering_takes_as_few_moves_as_can_be(void **state) {
    ens_world *world = open_tavern(*state);
    ens_entity deck = ens_spawn(world);
    ens_query query = ens_children(world, deck);
    Mirror *mirror = follow(query);
    Random random = random_from(1, 0);
    for (int round = 0; round < 300; round++) {
        Mirror before = *mirror;
        for (int left = below(&random, 5); left > 0; left--) {
            ens_entity card = ens_child_at(world, deck, below(&random, 30));
            ens_entity next = ens_child_at(world, deck, below(&random, 30));
            if (one_in(&random, 4)) ens_destroy(world, card);
            if (!ens_alive(world, card)) card = ens_spawn(world);
            ens_set_parent(world, card, deck, ens_alive(world, next) && next.id != card.id ? next : ENS_NONE);
        }
        if (one_in(&random, 4)) ens_shuffle(world, NULL, deck);
        ens_flush(world);
        int kept = 0, stayers = count_stayers(&before, mirror, &kept);
        assert_changes(*mirror, query, (int)mirror->count - kept, (int)before.count - kept, kept - stayers);
    }
}

static void a_lookup_follows_its_index_and_keeps_the_text_in_its_key(void **state) {
    Game *game = *state;
    define_tavern(game->book);
    ens_index(game->book, Name, "text");
    ens_world *world = start(game);
    ens_query query = ens_lookup(world, (Name, .text = ens_make_text(world, "Ann")));
    Mirror *mirror = follow(query);
    ens_entity guest = ens_spawn(world, (Name, .text = ens_make_text(world, "Bob")));
    ens_flush(world);
    assert_changes(*mirror, query, 0, 0, 0);
    ens_edit(world, guest, Name)->text = ens_make_text(world, "Ann");
    ens_flush(world);
    assert_changes(*mirror, query, 1, 0, 0);

    ens_world *clone = ens_clone(world, NULL);
    ens_spawn(clone, (Name, .text = ens_make_text(clone, "Ann")));
    ens_clone_into(world, clone);
    assert_changes(*mirror, ens_lookup(world, (Name, .text = ens_make_text(world, "Ann"))), 1, 0, 0);
    ens_destroy_world(clone);
}

static void a_load_tells_the_difference_and_an_abort_nothing(void **state) {
    ens_world *world = open_tavern(*state);
    ens_entity ann = ens_spawn(world, (Health));
    ens_spawn(world, (Health));
    ens_buffer save = {0};
    ens_save(world, &save);
    ens_query query = ens_select(world, ENS_WITH(Health));
    Mirror *mirror = follow(query);
    ens_begin(world);
    ens_destroy(world, ann);
    ens_flush(world);
    ens_abort(world);
    assert_changes(*mirror, query, 2, 0, 0);
    ens_remove(world, ann, Health);
    ens_spawn(world, (Health));
    ens_flush(world);
    assert_changes(*mirror, query, 1, 1, 0);
    ens_load(world, save.bytes, save.size, NULL);
    assert_changes(*mirror, query, 1, 1, 0);
    ens_free_buffer(&save);
}

static void greet_two(const ens_view *view) {
    say(view->world, "%d", ens_read(view->world, view->change->entity, Health, hp));
    if (view->change->to == 1) ens_dispose(view->hub, view->token);
}

static void the_callback_makes_no_dependency_and_may_end_it_midway(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_entity ann = ens_spawn(world, (Health));
    ens_bind_list(ens_select(world), greet_two);
    ens_emit(world, Punch, .target = ann, .amount = 1);
    ens_spawn(world, (Health, .hp = 2));
    ens_spawn(world, (Health, .hp = 3));
    ens_flush(world);
    assert_story(game, "10 2");
}

static void a_query_that_has_failed_or_been_stepped_cannot_be_bound(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_spawn(world);
    ens_query stepped = ens_select(world), failed = ens_select(world, .aspect = "sober");
    assert_error(game, ENS_ERROR_UNKNOWN_NAME, "sober");
    assert_int_equal(ens_bind_list(failed, mirror_change, .user = malloc(1), .release = free).id, 0);
    assert_error(game, ENS_ERROR_MISPLACED, "failed");
    ens_next(&stepped);
    assert_int_equal(ens_bind_list(stepped, mirror_change).id, 0);
    assert_error(game, ENS_ERROR_MISPLACED, "stepped");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(an_aspects_members_enter_at_once_and_then_come_and_go),
        GAME_TEST(a_slots_new_occupant_is_a_new_member),
        GAME_TEST(hundreds_may_come_and_go_at_once),
        GAME_TEST(in_a_sorted_list_only_the_one_that_overtakes_moves),
        WAY_TESTS(a_list_that_saw_a_write_before_its_flush_sees_it_changed_back),
        GAME_TEST(a_card_passes_between_hands_and_a_dead_parent_has_none),
        GAME_TEST(any_reordering_takes_as_few_moves_as_can_be),
        GAME_TEST(a_lookup_follows_its_index_and_keeps_the_text_in_its_key),
        GAME_TEST(a_load_tells_the_difference_and_an_abort_nothing),
        GAME_TEST(the_callback_makes_no_dependency_and_may_end_it_midway),
        GAME_TEST(a_query_that_has_failed_or_been_stepped_cannot_be_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
