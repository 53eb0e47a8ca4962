/* Faults that users have reported in other libraries' saves and undo, and their neighbours. */
#include "campaign.h"

#include <math.h>

ENS_COMPONENT(Padded, (int8_t, small), (int64_t, large), (float, level), (double, fine), (int16_t, tail));
ENS_COMPONENT(PaddedMap, (int8_t, small), ENS_ARRAY(double, cells, 64), (int8_t, tail));
ENS_EVENT(PaddedEvent, (int8_t, small), (double, fine));

/* A NaN whose sign and payload come from the filler. */
static double odd_nan(int filler) {
    uint64_t bits;
    memset(&bits, filler, sizeof bits);
    bits |= UINT64_C(0x7FF8) << 48;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void fill_event(PaddedEvent *event, int filler) {
    memset(event, filler, sizeof *event);
    event->small = 1;
    event->fine = odd_nan(filler);
}

static void fill_entity(ens_world *world, ens_entity entity, int filler) {
    Padded *padded = memset(ens_edit(world, entity, Padded), filler, sizeof(Padded));
    padded->small = 1;
    padded->large = 2;
    padded->level = (float)(padded->fine = odd_nan(filler));
    padded->tail = 3;
    PaddedMap *map = memset(ens_edit(world, entity, PaddedMap), filler, sizeof(PaddedMap));
    for (int i = 0; i < 64; i++) map->cells[i] = odd_nan(filler);
    map->small = map->tail = 4;
}

/* It leaves padded values in a timer, the queue, the options, the destroyed, and what cancelling needs. */
static void ask_with_padding(ens_call *call) {
    PaddedEvent event;
    fill_event(&event, ens_event(call, Note)->number);
    ens_schedule_raw(call->world, &(ens_value){.type = ENS_TYPE(PaddedEvent), .data = &event},
                     &(ens_timer_desc){.after = 1});
    ens_emit_payload(call->world, PaddedEvent, &event);
    ens_destroy(call->world, ens_first(ens_select(call->world, ENS_WITH(Padded))));
    ens_ask(call->world, PaddedEvent, &event, .count = 1, .cancellable = true);
}

static void padding_and_nan_payloads_give_no_notice_and_the_same_hash_and_save(void **state) {
    SKIRMISH(state);
    ens_define(book, Padded, PaddedMap, PaddedEvent);
    ens_watch(book, Padded, speak, AS("small"));
    ens_watch(book, PaddedMap, speak, AS("large"));
    ens_reduce(book, Note, ask_with_padding);
    ens_buffer saves[2] = {{0}};
    uint64_t hashes[2];
    for (int i = 0; i < 2; i++) {
        ens_world *world = start(game);
        for (int k = 0; k < 2; k++) {
            ens_entity e = ens_spawn(world, (Padded), (PaddedMap));
            fill_entity(world, e, 0x55);
            uint64_t before = ens_hash(world);
            fill_entity(world, e, i * 0xFF);
            assert_int_equal(ens_hash(world), before);
        }
        assert_ok(ens_emit(world, Note, .number = i * 0xFF));
        assert_story(game, "");
        hashes[i] = ens_hash(world);
        assert_ok(ens_save(world, &saves[i]));
    }
    assert_int_equal(hashes[0], hashes[1]);
    assert_int_equal(saves[0].size, saves[1].size);
    assert_memory_equal(saves[0].bytes, saves[1].bytes, saves[0].size);
    for (int i = 0; i < 2; i++) ens_free_buffer(&saves[i]);
}

static void the_two_zeros_stay_apart_in_the_hash_and_through_undo(void **state) {
    SKIRMISH(state);
    ens_define(book, Padded);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 1});
    ens_entity e = ens_spawn(world, (Padded, .fine = -0.0));
    uint64_t negative = ens_hash(world);
    ens_set(world, e, Padded, fine, 0.0);
    assert_int_not_equal(ens_hash(world), negative);
    assert_ok(ens_undo(world));
    assert_true(signbit(ens_get(world, e, Padded)->fine));
}

static void create_twenty_and_destroy_three(ens_world *world) {
    ens_entity all[20];
    for (int i = 0; i < 20; i++) all[i] = ens_spawn(world, (Health));
    ens_roll(world, NULL, 6);
    ens_destroy(world, all[19]);
    ens_destroy(world, all[2]);
    ens_destroy(world, all[11]);
    assert_ok(ens_flush(world));
}

static uint64_t spawn_five_and_roll(ens_world *world) {
    uint64_t digest = 1;
    for (int i = 0; i < 5; i++) stir_number(&digest, ens_spawn(world, (Health)).id);
    for (ens_query q = ens_select(world, ENS_WITH(Health)); ens_next(&q);) {
        ens_set(world, q.entity, Health, hp, ens_roll(world, NULL, 1000));
    }
    stir_number(&digest, visible_state(world));
    stir_number(&digest, ens_hash(world));
    return digest;
}

static void handles_order_and_dice_go_on_alike_after_a_load_clone_or_rewind(void **state) {
    SKIRMISH(state);
    ens_world *world = start_with(game, (ens_world_desc){.seed = 12});
    create_twenty_and_destroy_three(world);
    ens_buffer save = {0};
    assert_ok(ens_save(world, &save));
    ens_world *clone = ens_clone(world, NULL), *elsewhere = ens_create_world(book, NULL);
    ens_moment mark = ens_mark(world);
    uint64_t expected = spawn_five_and_roll(world);
    assert_int_equal(spawn_five_and_roll(clone), expected);
    assert_ok(ens_rewind(world, mark));
    assert_int_equal(spawn_five_and_roll(world), expected);
    for (int used = 0; used < 2; used++) {
        assert_ok(ens_load(elsewhere, save.bytes, save.size, NULL));
        assert_int_equal(spawn_five_and_roll(elsewhere), expected);
        create_twenty_and_destroy_three(elsewhere);
    }
    ens_destroy_world(clone);
    ens_destroy_world(elsewhere);
    ens_free_buffer(&save);
}

static ens_type define_pair(ens_rulebook *book, const char *name, const char *first, const char *second) {
    static const int32_t initial = 99;
    const ens_field_desc fields[] = {{.name = first, .kind = ENS_FIELD_INT32, .initial = &initial},
                                     {.name = second, .kind = ENS_FIELD_INT32, .initial = &initial}};
    return ens_define_type(book, &(ens_type_desc){.name = name, .fields = fields, .field_count = 2});
}

static ens_entity save_the_old_game(ens_buffer *save) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    const ens_value values[] = {{.type = define_pair(book, "Stats", "hp", "luck"), .data = (int32_t[]){1, 2}},
                                {.type = define_pair(book, "Pos", "x", "y"), .data = (int32_t[]){3, 4}}};
    ens_world *world = ens_create_world(book, NULL);
    ens_entity e = ens_spawn_raw(world, (ens_prefab){0}, values, 2);
    assert_ok(ens_save(world, save));
    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return e;
}

static void define_the_new_game(ens_rulebook *book) {
    ens_define(book, Heat);
    define_pair(book, "Pos", "y", "x");
    define_pair(book, "Stats", "armor", "hp");
}

static void a_field_that_has_no_place_fails_the_load_by_name_and_spares_the_history(void **state) {
    Game *game = *state;
    ens_buffer save = {0};
    save_the_old_game(&save);
    define_the_new_game(game->book);
    ens_world *world = start_with(game, (ens_world_desc){.history_actions = 1});
    ens_spawn(world, (Heat));
    uint64_t before = ens_hash(world);
    assert_status(ens_load(world, save.bytes, save.size, NULL), ENS_ERROR_LOSS);
    assert_error(game, ENS_ERROR_LOSS, "Stats.luck");
    assert_int_equal(ens_hash(world), before);
    assert_ok(ens_undo(world));
    ens_free_buffer(&save);
}

static void once_it_is_dropped_the_rest_is_kept_by_name(void **state) {
    Game *game = *state;
    ens_buffer save = {0};
    ens_entity e = save_the_old_game(&save);
    define_the_new_game(game->book);
    assert_ok(ens_drop(game->book, 1, "Stats.luck"));
    ens_world *world = start(game);
    assert_ok(ens_load(world, save.bytes, save.size, NULL));
    const int32_t *stats = ens_get_raw(world, e, ens_type_named(game->book, "Stats"));
    const int32_t *pos = ens_get_raw(world, e, ens_type_named(game->book, "Pos"));
    assert_true(stats[0] == 99 && stats[1] == 1 && pos[0] == 4 && pos[1] == 3);
    assert_false(ens_has(world, e, Heat));
    ens_free_buffer(&save);
}

static void no_way_of_going_back_grants_the_gold_again(void **state) {
    SKIRMISH(state);
    ens_watch(book, Health, score, .on = ENS_ADDED);
    ens_watch_aspect(book, speak, AS("entered"), ENS_WITH(Health), .on = ENS_ENTERED);
    ens_world *world = start(game);
    ens_entity all[100];
    for (int i = 0; i < 100; i++) all[i] = ens_spawn(world, (Health));
    settle(game);
    ens_moment checkpoint = ens_mark(world);
    ens_world *copy = ens_clone(world, NULL);
    ens_buffer save = {0};
    ens_save(world, &save);
    for (int way = 0; way < 4; way++) {
        ens_set(world, all[50], Health, hp, 1);
        if (way) ens_destroy(world, all[7]);
        assert_ok(ens_flush(world));
        if (!way) assert_in_range(ens_read_history(world).bytes, 1, 10 * sizeof(Health));
        if (way < 2) assert_ok(ens_rewind(world, checkpoint));
        if (way == 2) assert_ok(ens_clone_into(world, copy));
        if (way == 3) assert_ok(ens_load(world, save.bytes, save.size, NULL));
        assert_ok(ens_flush(world));
        assert_true(points(world) == 100 && hp(world, all[50]) == 10 && hp(world, all[7]) == 10);
    }
    assert_story(game, "");
    ens_destroy_world(copy);
    ens_free_buffer(&save);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(padding_and_nan_payloads_give_no_notice_and_the_same_hash_and_save),
        GAME_TEST(the_two_zeros_stay_apart_in_the_hash_and_through_undo),
        GAME_TEST(handles_order_and_dice_go_on_alike_after_a_load_clone_or_rewind),
        GAME_TEST(a_field_that_has_no_place_fails_the_load_by_name_and_spares_the_history),
        GAME_TEST(once_it_is_dropped_the_rest_is_kept_by_name),
        GAME_TEST(no_way_of_going_back_grants_the_gold_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
