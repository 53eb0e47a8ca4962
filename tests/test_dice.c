/* Dice and shuffles. */
#include "skirmish.h"

static ens_world *seeded(Game *game, uint64_t seed) { return start_with(game, (ens_world_desc){.seed = seed}); }

static void tell_rolls(ens_world *world, const char *dice) {
    for (int i = 0; i < 6; i++) say(world, "%d", (int)ens_roll(world, dice, 1000));
}

static ens_entity make_deck(ens_world *world, const char *letters) {
    ens_entity deck = ens_spawn(world);
    while (*letters) ens_set_parent(world, unit(world, *letters++), deck, ENS_NONE);
    return deck;
}

static void tell_deck(const ens_world *world, ens_entity deck) {
    char letters[27] = "";
    size_t count = 0;
    for (ens_query q = ens_children(world, deck); ens_next(&q);) letters[count++] = letter_of(world, q.entity);
    say(world, "%s", letters);
}

/* Saves and replays depend on these, so they must be the same on every platform and in every version. */
static void rolls_and_shuffles_have_golden_values(void **state) {
    SKIRMISH(state);
    ens_define_dice(book, "loot");
    tell_rolls(seeded(game, 0), NULL);
    assert_story(game, "883 431 26 970 106 327");
    tell_rolls(seeded(game, 42), NULL);
    assert_story(game, "614 450 206 399 746 545");
    tell_rolls(game->world, "loot");
    assert_story(game, "22 392 47 154 878 702");
    ens_entity deck = make_deck(seeded(game, UINT64_MAX), "abcdefghij");
    assert_ok(ens_shuffle(game->world, "loot", deck));
    tell_deck(game->world, deck);
    assert_story(game, "cdjhbfaegi");
}

static void a_stream_depends_only_on_its_name_the_seed_and_its_own_rolls(void **state) {
    SKIRMISH(state);
    ens_define_dice(book, "loot");
    ens_rulebook *other_book = ens_create_rulebook(NULL);
    ens_define_dice(other_book, "weather");
    ens_define_dice(other_book, "loot");
    ens_world *world = seeded(game, 7), *other = ens_create_world(other_book, &(ens_world_desc){.seed = 7});
    for (int i = 0; i < 100; i++) {
        int32_t weather = ens_roll(other, "weather", INT32_MAX), plain = ens_roll(other, NULL, INT32_MAX);
        ens_advance(other, 1);
        int32_t loot = ens_roll(other, "loot", INT32_MAX);
        assert_int_equal(ens_roll(world, "loot", INT32_MAX), loot);
        assert_true(loot != weather && loot != plain && plain != weather);
    }
    ens_destroy_world(other);
    ens_destroy_rulebook(other_book);
}

/* Pearson's statistic, for outcomes that should be equally likely. */
static double unevenness(const int *counts, int outcomes) {
    double total = 0, sum = 0;
    for (int i = 0; i < outcomes; i++) total += counts[i];
    for (int i = 0; i < outcomes; i++) sum += (counts[i] - total / outcomes) * (counts[i] - total / outcomes);
    return sum / (total / outcomes);
}

static void pairs_of_rolls_are_even(void **state) {
    ens_world *world = seeded(*state, 1);
    int counts[36] = {0};
    for (int i = 0; i < 72000; i++) {
        int32_t first = ens_roll(world, NULL, 6), second = ens_roll(world, NULL, 6);
        assert_in_range(first, 0, 5);
        counts[first * 6 + second]++;
    }
    assert_true(unevenness(counts, 36) < 67);
    assert_int_equal(ens_roll(world, NULL, 1), 0);
}

static void neighbouring_seeds_give_unrelated_first_rolls(void **state) {
    int counts[4] = {0}, last = 0;
    for (uint64_t seed = 0; seed < 800; seed++) {
        int roll = ens_roll(seeded(*state, seed), NULL, 2);
        counts[last * 2 + roll]++;
        last = roll;
    }
    assert_true(unevenness(counts, 4) < 17);
}

/* With 3 * 2^29 sides, taking a remainder favours the low sides by half, and scaling favours two in every three. */
static void a_huge_die_favours_no_side(void **state) {
    ens_world *world = seeded(*state, 2);
    int thirds[3] = {0}, remainders[3] = {0};
    for (int i = 0; i < 30000; i++) {
        int32_t roll = ens_roll(world, NULL, 3 << 29);
        thirds[roll >> 29]++;
        remainders[roll % 3]++;
    }
    assert_true(unevenness(thirds, 3) < 14);
    assert_true(unevenness(remainders, 3) < 14);
}

static void roll(ens_call *call) { say(call->world, "%d", (int)ens_roll(call->world, "loot", 1000000)); }

static void roll_and_take_it_back(ens_call *call) {
    ens_begin(call->world);
    roll(call);
    ens_abort(call->world);
}

static void a_roll_that_is_undone_comes_up_again(void **state) {
    SKIRMISH(state);
    ens_define_dice(book, "loot");
    ens_reduce(book, Go, roll);
    ens_after_hook(book, Go, break_down);
    ens_reduce(book, Note, roll_and_take_it_back);
    ens_world *world = seeded(game, 3);
    assert_status(ens_emit(world, Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_ok(ens_emit(world, Note));
    ens_begin(world);
    roll(&(ens_call){.world = world});
    ens_abort(world);
    int first = ens_roll(world, "loot", 1000000);
    char expected[40];
    (void)snprintf(expected, sizeof expected, "%d %d %d", first, first, first);
    assert_story(game, expected);
    assert_int_not_equal(ens_roll(world, "loot", 1000000), first);
}

static void the_hosts_roll_stands_when_the_next_action_fails(void **state) {
    SKIRMISH(state);
    ens_reduce(book, Go, break_down);
    ens_roll(seeded(game, 3), NULL, 1000000);
    int second = ens_roll(game->world, NULL, 1000000);
    ens_roll(seeded(game, 3), NULL, 1000000);
    assert_status(ens_emit(game->world, Go), ENS_ERROR_RULE);
    assert_error(game, ENS_ERROR_RULE, "broken");
    assert_int_equal(ens_roll(game->world, NULL, 1000000), second);
}

static void every_order_of_a_shuffle_is_equally_likely(void **state) {
    SKIRMISH(state);
    ens_world *world = seeded(game, 4);
    ens_entity deck = make_deck(world, "abcd"), cards[4];
    for (int i = 0; i < 4; i++) cards[i] = ens_child_at(world, deck, i);
    int counts[24] = {0};
    for (int round = 0; round < 12000; round++) {
        for (int i = 0; i < 4; i++) ens_set_parent(world, cards[i], deck, ENS_NONE);
        assert_ok(ens_shuffle(world, NULL, deck));
        int order = 0;
        for (int i = 0; i < 3; i++) {
            order *= 4 - i;
            for (int j = i + 1; j < 4; j++) order += ens_child_at(world, deck, j).id < ens_child_at(world, deck, i).id;
        }
        counts[order]++;
    }
    assert_int_equal(ens_child_count(world, deck), 4);
    assert_true(unevenness(counts, 24) < 50);
}

static void an_empty_deck_and_a_single_card_can_be_shuffled(void **state) {
    SKIRMISH(state);
    ens_world *world = start(game);
    assert_ok(ens_shuffle(world, NULL, make_deck(world, "")));
    ens_entity deck = make_deck(world, "a");
    assert_ok(ens_shuffle(world, NULL, deck));
    tell_deck(world, deck);
    assert_story(game, "a");
}

static void a_shuffle_is_undone_with_its_rolls(void **state) {
    SKIRMISH(state);
    ens_world *world = seeded(game, 5);
    ens_entity deck = make_deck(world, "abcdefghijklmnopqrstuvwxyz");
    uint64_t sorted = whole_state(world);
    ens_begin(world);
    assert_ok(ens_shuffle(world, NULL, deck));
    uint64_t shuffled = visible_state(world);
    ens_abort(world);
    assert_unchanged(world, sorted);
    assert_int_not_equal(visible_state(world), shuffled);
    assert_ok(ens_shuffle(world, NULL, deck));
    assert_int_equal(visible_state(world), shuffled);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(rolls_and_shuffles_have_golden_values),
        GAME_TEST(a_stream_depends_only_on_its_name_the_seed_and_its_own_rolls),
        GAME_TEST(pairs_of_rolls_are_even),
        GAME_TEST(neighbouring_seeds_give_unrelated_first_rolls),
        GAME_TEST(a_huge_die_favours_no_side),
        GAME_TEST(a_roll_that_is_undone_comes_up_again),
        GAME_TEST(the_hosts_roll_stands_when_the_next_action_fails),
        GAME_TEST(every_order_of_a_shuffle_is_equally_likely),
        GAME_TEST(an_empty_deck_and_a_single_card_can_be_shuffled),
        GAME_TEST(a_shuffle_is_undone_with_its_rolls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
