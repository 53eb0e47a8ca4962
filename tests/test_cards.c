/* The card duel: its rules, bot, preview and display, at tables that the tests set. */
#define _POSIX_C_SOURCE 200809L // NOLINT: open_memstream

#include "bot.h"
#include "display.h"
#include "preview.h"
#include "support.h"

enum { SEEDS = 30, FEW_SEEDS = 8, MAX_DUEL = 500 /* moves */ };

#define assert_has(text, part)                                            \
    do {                                                                  \
        if (!strstr(text, part)) fail_msg("no \"%s\" in %s", part, text); \
    } while (0)

/* A duel with a stage for each seat, and the first seat's transcript. Any error that it logs fails the test. */
typedef struct Table {
    ens_world *world;
    ens_entity ann, bob;
    ens_stage *stages[SEATS];
    Display display;
    char *transcript;
    size_t size, read;
    int errors;
} Table;

static void count_error(const ens_error *error, void *table) {
    print_error("unexpected error: %s\n", error->message);
    ((Table *)table)->errors++;
}

static void seat_players(Table *table, ens_world *world) {
    assert_non_null(world);
    table->world = world;
    table->ann = player_at(world, FIRST_SEAT);
    table->bob = player_at(world, SECOND_SEAT);
    table->stages[FIRST_SEAT] = ens_create_stage(world, &(ens_stage_desc){.viewer = table->ann});
    table->stages[SECOND_SEAT] = ens_create_stage(world, &(ens_stage_desc){.viewer = table->bob});
    FILE *out = open_memstream(&table->transcript, &table->size);
    assert_true(table->stages[FIRST_SEAT] && table->stages[SECOND_SEAT] && out);
    open_display(&table->display, table->stages[FIRST_SEAT], out);
}

/* With the decks unshuffled and the hands empty. */
static void open_table(Table *table, ens_world_desc settings) {
    *table = (Table){0};
    settings.logger = (ens_logger){count_error, table};
    ens_rulebook *book = create_duel_rulebook();
    ens_world *world = ens_create_world(book, &settings);
    ens_destroy_rulebook(book);
    assert_ok(ens_emit(world, TakeSeats));
    seat_players(table, world);
}

static void start_duel(Table *table, uint64_t seed) {
    open_table(table, (ens_world_desc){.seed = seed});
    assert_ok(ens_emit(table->world, Deal));
}

static void close_table(Table *table) {
    for (int seat = 0; seat < SEATS; seat++) ens_destroy_stage(table->stages[seat]);
    ens_destroy_world(table->world);
    assert_int_equal(fclose(table->display.out), 0);
    free(table->transcript);
    assert_int_equal(table->errors, 0);
}

/* What the display has to tell since the last call. It is good until the next. */
static const char *news(Table *table) {
    show_cues(&table->display);
    assert_int_equal(fflush(table->display.out), 0);
    const char *unread = table->transcript + table->read;
    table->read = table->size;
    return unread;
}

/* That of the player to move, with nothing waiting. */
static ens_stage *mover_stage(Table *table) {
    show_cues(&table->display);
    assert_ok(ens_skip(table->stages[SECOND_SEAT]));
    return table->stages[ens_get(table->world, player_to_move(table->world), Player)->seat];
}

static void let_bot_move(Table *table) {
    ens_stage *stage = mover_stage(table);
    assert_ok(make_move(table->world, real_move(stage, choose_move(stage))));
}

/* Whole duels. */

static void duels_end_and_keep_no_state_outside_the_world(void **state) {
    (void)state;
    int ann_wins = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Table table;
        open_table(&table, (ens_world_desc){.seed = seed, .sync_test = true, .audit = true});
        assert_ok(ens_emit(table.world, Deal));
        for (int moves = 0; !ens_ended(table.world); moves++) {
            assert_in_range(moves, 0, MAX_DUEL);
            let_bot_move(&table);
        }
        bool has_ann_won = ens_get(table.world, table.ann, Health)->hp > 0;
        assert_int_equal(ens_get(table.world, table.bob, Health)->hp <= 0, has_ann_won);
        const char *transcript = news(&table);
        assert_has(transcript, has_ann_won ? "\nAnn wins.\n" : "\nBob wins.\n");
        ann_wins += has_ann_won;
        close_table(&table);
    }
    assert_in_range(ann_wins, 1, SEEDS - 1);
}

/* Secrets. */

/* A bit for each kind of card in the zone. */
static uint64_t kinds_in(const ens_world *world, ens_entity zone) {
    uint64_t kinds = 0;
    for (ens_query q = ens_children(world, zone); ens_next(&q);)
        kinds |= UINT64_C(1) << ens_get(world, q.entity, Card)->kind.id;
    return kinds;
}

static void the_transcript_names_no_card_that_ann_has_not_seen(void **state) {
    (void)state;
    int secrets = 0;
    for (uint64_t seed = 0; seed < FEW_SEEDS; seed++) {
        Table table;
        start_duel(&table, seed);
        const ens_world *world = table.world;
        const Zones *ann = zones_of(world, table.ann), *bob = zones_of(world, table.bob);
        for (uint64_t seen = 0; !ens_ended(world); let_bot_move(&table)) {
            seen |= kinds_in(world, ann->hand) | kinds_in(world, ann->offer) | kinds_in(world, ann->board) |
                    kinds_in(world, ann->pile) | kinds_in(world, bob->board) | kinds_in(world, bob->pile);
            show_cues(&table.display);
            show_table(&table.display);
            news(&table);
            for (ens_query q = ens_select(world, ENS_WITH(Card)); ens_next(&q);) {
                if (seen >> ens_get(world, q.entity, Card)->kind.id & 1) continue;
                assert_null(strstr(table.transcript, name_of(world, q.entity)));
                secrets += ens_parent(world, q.entity).id == bob->hand.id;
            }
        }
        close_table(&table);
    }
    assert_true(secrets > 100);
}

/* Makes a duel that differs only in what the player to move cannot see: the rival's hand, and both decks' order. */
static void open_twin(Table *twin, Table *table, uint64_t seed) {
    *twin = (Table){0};
    ens_world *world = ens_clone(table->world, &(ens_world_desc){.logger = {count_error, twin}});
    ens_entity player = player_to_move(world);
    const Zones *rival = zones_of(world, rival_of(world, player));
    uint32_t held = ens_child_count(world, rival->hand);
    assert_ok(ens_reseed(world, seed));
    for (ens_query q = ens_children(world, rival->hand); ens_next(&q);) move_card(world, q.entity, rival->deck);
    assert_ok(ens_shuffle(world, NULL, rival->deck));
    assert_ok(ens_shuffle(world, NULL, zones_of(world, player)->deck));
    for (uint32_t i = 0; i < held; i++) move_card(world, ens_child_at(world, rival->deck, 0), rival->hand);
    seat_players(twin, world);
}

/* A sharper bot would gain nothing either: each card in view looks the same. */
static void assert_same_cards(const ens_world *view, const ens_world *other_view) {
    for (Seat seat = FIRST_SEAT; seat <= SECOND_SEAT; seat++) {
        for (int32_t i = 0; i < (int32_t)ens_child_count(view, player_at(view, seat)); i++) {
            ens_entity zone = ens_child_at(view, player_at(view, seat), i);
            ens_query others = ens_children(other_view, ens_child_at(other_view, player_at(other_view, seat), i));
            for (ens_query cards = ens_children(view, zone); ens_next(&cards);) {
                assert_true(ens_next(&others));
                Words card = describe_card(view, cards.entity), other = describe_card(other_view, others.entity);
                assert_string_equal(card.text, other.text);
            }
            assert_false(ens_next(&others));
        }
    }
}

static void assert_same_previews(const ens_world *view, const ens_world *other_view) {
    Moves moves, others;
    list_moves(view, &moves);
    list_moves(other_view, &others);
    assert_int_equal(moves.count, others.count);
    for (int i = 0; i < moves.count; i++) {
        Words preview = preview_move(view, moves.items[i]), other = preview_move(other_view, others.items[i]);
        assert_string_equal(preview.text, other.text);
    }
}

static void hidden_cards_change_no_move_of_the_bot_and_no_preview(void **state) {
    (void)state;
    int other_hands = 0;
    for (uint64_t seed = 0; seed < FEW_SEEDS; seed++) {
        Table table, twin;
        start_duel(&table, seed);
        while (!ens_ended(table.world)) {
            open_twin(&twin, &table, seed + SEEDS);
            ens_entity hand = zones_of(table.world, rival_of(table.world, player_to_move(table.world)))->hand;
            other_hands += kinds_in(table.world, hand) != kinds_in(twin.world, hand);

            ens_stage *stage = mover_stage(&table), *twin_stage = mover_stage(&twin);
            assert_same_cards(ens_stage_world(stage), ens_stage_world(twin_stage));
            assert_same_previews(ens_stage_world(stage), ens_stage_world(twin_stage));
            Move move = real_move(stage, choose_move(stage)), other = real_move(twin_stage, choose_move(twin_stage));
            assert_int_equal(move.kind, other.kind);
            assert_same(move.card, other.card);
            assert_same(move.target, other.target);
            close_table(&twin);
            assert_ok(make_move(table.world, move));
        }
        close_table(&table);
    }
    assert_true(other_hands > 100);
}

/* Previews. */

/* Makes the move in a clone of the real world. Each blow that it strikes itself must be the preview's next. */
static int check_preview(ens_world *world, Move move, const char *preview) {
    ens_world *trial = ens_clone(world, NULL);
    assert_ok(make_move(trial, move));
    ens_action action = ens_last_action(trial);
    int blows = 0;
    for (int32_t at = action.beats[0].first_effect; at >= 0; at = action.beats[at].next_sibling) {
        const Damage *damage = ens_beat_event(&action.beats[at], Damage);
        if (!damage) continue;
        Words dealt = {""};
        append(&dealt, "%d to %s", damage->amount, full_name_of(trial, damage->target).text);
        if (strncmp(preview, dealt.text, strlen(dealt.text)) != 0) fail_msg("%s, not %s", dealt.text, preview);
        preview += strcspn(preview, ";");
        preview += strspn(preview, "; ");
        blows++;
    }
    if (!ens_ended(trial) && !ens_waiting(trial)) assert_string_equal(preview, "");
    ens_destroy_world(trial);
    return blows;
}

static void the_previewed_damage_is_what_is_dealt(void **state) {
    (void)state;
    int blows = 0, raised = 0, lowered = 0;
    for (uint64_t seed = 0; seed < FEW_SEEDS; seed++) {
        Table table;
        for (start_duel(&table, seed); !ens_ended(table.world); let_bot_move(&table)) {
            ens_stage *stage = mover_stage(&table);
            Moves moves;
            list_moves(ens_stage_world(stage), &moves);
            for (int i = 0; i < moves.count; i++) {
                Words preview = preview_move(ens_stage_world(stage), moves.items[i]);
                blows += check_preview(table.world, real_move(stage, moves.items[i]), preview.text);
                raised += strstr(preview.text, ", +") != NULL;
                lowered += strstr(preview.text, ", -") != NULL;
            }
        }
        close_table(&table);
    }
    assert_true(blows > 100 && raised > 0 && lowered > 0);
}

/* Positions that are set up by hand. It is Ann's turn, and she has mana for anything. */

static int set_table(void **state) {
    Table *table = *state = malloc(sizeof(Table));
    if (!table) return -1;
    open_table(table, (ens_world_desc){0});
    ens_set(table->world, ENS_WORLD, Turn, player, table->ann);
    ens_set(table->world, table->ann, Player, mana, 20);
    return 0;
}

static int clear_table(void **state) {
    close_table(*state);
    free(*state);
    return 0;
}

#define TABLE_TEST(test) cmocka_unit_test_setup_teardown(test, set_table, clear_table)

static ens_entity give(Table *table, ens_entity player, const char *name) {
    ens_entity card = create_card(table->world, player, ens_prefab_named(ens_world_rulebook(table->world), name));
    move_card(table->world, card, zones_of(table->world, player)->hand);
    return card;
}

static ens_entity field(Table *table, ens_entity player, const char *name) {
    ens_entity minion = give(table, player, name);
    enter_play(table->world, minion);
    ens_set(table->world, minion, InPlay, is_ready, true);
    return minion;
}

static void a_preview_gives_the_part_of_each_aura_in_play(void **state) {
    Table *table = *state;
    ens_entity wolf = field(table, table->ann, "Wolf"), ogre = field(table, table->bob, "Ogre");
    field(table, table->bob, "Warden");
    field(table, table->ann, "Captain");
    give(table, table->ann, "Warden");
    give(table, table->bob, "Captain");
    assert_ok(ens_flush(table->world));

    ens_stage *stage = mover_stage(table);
    const ens_feed *feed = ens_stage_feed(stage);
    Move move = {.kind = MOVE_ATTACK, .card = ens_seen_entity(feed, wolf), .target = ens_seen_entity(feed, ogre)};
    Words preview = preview_move(ens_stage_world(stage), move);
    assert_string_equal(preview.text, "3 to Bob's Ogre (3, +1 Captain, -1 Warden); 6 to Ann's Wolf");
}

static void triggers_resolve_depth_first(void **state) {
    Table *table = *state;
    field(table, table->bob, "Keg");
    field(table, table->bob, "Spider");
    field(table, table->bob, "Scholar");
    field(table, table->ann, "Keg");
    field(table, table->ann, "Ogre");
    assert_ok(ens_emit(table->world, Play, .player = table->ann, .card = give(table, table->ann, "Storm")));

    /* The storm's other two blows wait for the kegs, and by then their targets are dead. */
    assert_string_equal(news(table), "  Ann plays Storm.\n"
                                     "    Storm deals 2 to Bob's Keg, leaving -1.\n"
                                     "      Bob's Keg dies.\n"
                                     "        Keg deals 2 to Ann's Keg, leaving -1.\n"
                                     "          Ann's Keg dies.\n"
                                     "            Keg deals 2 to Bob's Spider, leaving 0.\n"
                                     "              Bob's Spider dies.\n"
                                     "                Hatchling joins Bob.\n"
                                     "            Keg deals 2 to Bob's Scholar, leaving -1.\n"
                                     "              Bob's Scholar dies.\n"
                                     "                Bob draws a card.\n"
                                     "        Keg deals 2 to Ann's Ogre, leaving 3.\n");
}

static void a_hit_sets_off_its_triggers_before_the_blow_in_return(void **state) {
    Table *table = *state;
    ens_entity vampire = field(table, table->ann, "Vampire"), wolf = field(table, table->bob, "Wolf");
    ens_set(table->world, table->ann, Health, hp, 5);
    assert_ok(ens_emit(table->world, Attack, .player = table->ann, .card = vampire, .target = wolf));
    assert_string_equal(news(table), "  Ann's Vampire attacks Bob's Wolf.\n"
                                     "    Vampire deals 3 to Bob's Wolf, leaving -1.\n"
                                     "      Ann heals 3, to 8.\n"
                                     "      Bob's Wolf dies.\n"
                                     "    Wolf deals 3 to Ann's Vampire, leaving 0.\n"
                                     "      Ann's Vampire dies.\n");
}

static void the_rest_of_a_spell_waits_for_its_choice(void **state) {
    Table *table = *state;
    ens_set(table->world, table->ann, Health, hp, 5);
    assert_ok(ens_emit(table->world, Play, .player = table->ann, .card = give(table, table->ann, "Omen")));
    assert_string_equal(news(table), "  Ann plays Omen.\n    Ann looks at Wolf, Ogre, Sentry.\n");

    Moves moves;
    ens_stage *stage = mover_stage(table);
    list_moves(ens_stage_world(stage), &moves);
    assert_int_equal(moves.count, 3);
    assert_ok(make_move(table->world, real_move(stage, moves.items[1])));
    assert_string_equal(news(table), "      Ann picks Ogre.\n    Ann heals 2, to 7.\n");
    assert_string_equal(table->display.sides[FIRST_SEAT].hand.text, "Ogre");
    assert_int_equal(ens_child_count(table->world, zones_of(table->world, table->ann)->deck), DECK_SIZE - 1);
}

static void the_player_who_is_robbed_chooses_what_to_lose(void **state) {
    Table *table = *state;
    ens_entity thief = field(table, table->ann, "Thief");
    give(table, table->bob, "Ogre");
    give(table, table->bob, "Scholar");
    assert_ok(ens_emit(table->world, Attack, .player = table->ann, .card = thief, .target = table->bob));
    assert_same(player_to_move(table->world), table->bob);
    let_bot_move(table);
    const char *told = news(table);
    assert_has(told, "Bob discards Scholar.");
    assert_string_equal(table->display.sides[SECOND_SEAT].hand.text, "1 card");
    assert_same(player_to_move(table->world), table->ann);
}

static void assert_illegal(Table *table, Move move, const char *reason) {
    assert_status(make_move(table->world, move), ENS_REFUSED);
    assert_has(ens_last_error(table->world)->message, reason);
}

static void guards_refuse_illegal_moves(void **state) {
    Table *table = *state;
    ens_entity ann = table->ann, bob = table->bob, none = ENS_NONE;
    ens_entity wolf = field(table, ann, "Wolf"), sentry = field(table, bob, "Sentry");
    ens_entity bolt = give(table, ann, "Firebolt"), ogre = give(table, ann, "Ogre"), secret = give(table, bob, "Keg");
#define MOVE(what, who, with, at) ((Move){.kind = (what), .player = (who), .card = (with), .target = (at)})
    assert_illegal(table, MOVE(MOVE_END_TURN, bob, none, none), "not your turn");
    assert_illegal(table, MOVE(MOVE_END_TURN, none, none, none), "not your turn");
    assert_illegal(table, MOVE(MOVE_PLAY, bob, secret, none), "not your turn");
    assert_illegal(table, MOVE(MOVE_PLAY, ann, secret, none), "not in your hand");
    assert_illegal(table, MOVE(MOVE_PLAY, ann, bolt, secret), "needs an enemy");
    assert_illegal(table, MOVE(MOVE_PLAY, ann, ogre, bob), "takes no target");
    assert_illegal(table, MOVE(MOVE_ATTACK, ann, sentry, bob), "no minion of yours");
    assert_illegal(table, MOVE(MOVE_ATTACK, ann, wolf, ann), "no enemy");
    assert_illegal(table, MOVE(MOVE_ATTACK, ann, wolf, bob), "in the way");
    assert_ok(make_move(table->world, MOVE(MOVE_ATTACK, ann, wolf, sentry)));
    assert_illegal(table, MOVE(MOVE_ATTACK, ann, wolf, sentry), "must wait");
    while (has_room(table->world, ann)) field(table, ann, "Wolf");
    assert_illegal(table, MOVE(MOVE_PLAY, ann, ogre, none), "board is full");
    ens_set(table->world, ann, Player, mana, 0);
    assert_illegal(table, MOVE(MOVE_PLAY, ann, bolt, bob), "lack the mana");
#undef MOVE
}

static void a_duel_in_which_nobody_plays_ends_by_fatigue(void **state) {
    Table *table = *state;
    for (int turns = 0; !ens_ended(table->world); turns++) {
        assert_in_range(turns, 0, MAX_DUEL);
        assert_ok(ens_emit(table->world, EndTurn, .player = player_to_move(table->world)));
    }
    const char *told = news(table);
    assert_has(told, "Bob has no card left to draw.\n    Fatigue deals 5 to Bob, leaving -3.\nAnn wins.\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(duels_end_and_keep_no_state_outside_the_world),
        cmocka_unit_test(the_transcript_names_no_card_that_ann_has_not_seen),
        cmocka_unit_test(hidden_cards_change_no_move_of_the_bot_and_no_preview),
        cmocka_unit_test(the_previewed_damage_is_what_is_dealt),
        TABLE_TEST(a_preview_gives_the_part_of_each_aura_in_play),
        TABLE_TEST(triggers_resolve_depth_first),
        TABLE_TEST(a_hit_sets_off_its_triggers_before_the_blow_in_return),
        TABLE_TEST(the_rest_of_a_spell_waits_for_its_choice),
        TABLE_TEST(the_player_who_is_robbed_chooses_what_to_lose),
        TABLE_TEST(guards_refuse_illegal_moves),
        TABLE_TEST(a_duel_in_which_nobody_plays_ends_by_fatigue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
