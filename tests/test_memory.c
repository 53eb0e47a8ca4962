/* How much memory a world takes, and when it asks for more. */
#include "tally.h"

ENS_COMPONENT(Position, (float, x), (float, y));
ENS_COMPONENT(Velocity, (float, x, 1), (float, y, 2));
ENS_COMPONENT(Health, (int32_t, hp, 10), (int32_t, max, 10));
ENS_COMPONENT(Tile, (int32_t, number), (ens_entity, owner));
ENS_COMPONENT(Map, ENS_ARRAY(uint8_t, tiles, 5000));
ENS_COMPONENT(Atlas, ENS_ARRAY(uint8_t, tiles, 1 << 20));
ENS_COMPONENT(Label, (ens_text, name));
ENS_TAG(Poisoned);
ENS_SINGLETON(Score, (int32_t, deaths), (int32_t, blocks), (int32_t, stings), (int32_t, bursts));
ENS_EVENT(Damage, (ens_entity, target), (int32_t, amount));
ENS_EVENT(Burst);

static void nothing(ens_call *call) { (void)call; }

static Score *score(ens_call *call) { return ens_edit(call->world, ENS_WORLD, Score); }

static void recruit(ens_world *world) {
    ens_entity unit = ens_spawn_from(world, ens_prefab_named(ens_world_rulebook(world), "unit"));
    ens_attach(world, unit, "shield", ens_child_at(world, unit, 0));
    ens_set(world, unit, Tile, owner, unit);
    ens_schedule(world, (Burst), .owner = unit, .period = 3);
}

static void move(ens_call *call) {
    for (ens_query q = ens_select(call->world, ENS_WITH(Position, Velocity)); ens_next_run(&q);) {
        Position *p = ens_run_edit(&q, Position);
        const Velocity *v = ens_run_get(&q, Velocity);
        for (int i = 0; i < q.count; i++) p[i].x += v[i].x;
    }
    for (ens_query q = ens_select(call->world, ENS_WITH(Tile)); ens_next_page(&q);) {
        Tile *tiles = ens_run_edit(&q, Tile);
        for (int i = 0; i < q.count; i++) tiles[q.rows[i]].number = (tiles[q.rows[i]].number + 1) % 5;
    }
    for (ens_query q = ens_lookup(call->world, (Tile, .number = 2), .order_by = "Health.hp"); ens_next(&q);) {
        ens_add(call->world, q.entity, Poisoned);
    }
}

static void explore(ens_call *call) { ens_edit(call->world, call->entity, Map)->tiles[ens_now(call->world) % 5000]++; }
static void drift(ens_call *call) { ens_changes_set(call->changes, call->entity, Position, y, ens_now(call->world)); }
static void soften(ens_call *call) { ens_event(call, Damage)->amount--; }
static void count_block(ens_call *call) { score(call)->blocks++; }
static void count_burst(ens_call *call) { score(call)->bursts++; }

static void sting(ens_call *call) {
    Damage damage = {call->entity, 4};
    ens_evaluation report;
    ens_evaluate(call->world, Damage, &damage, &report);
    ens_emit(call->world, Damage, .target = call->entity, .amount = damage.amount + 1);
    score(call)->stings++;
}

static void wound(ens_call *call) {
    ens_edit(call->world, call->entity, Health)->hp -= ens_event(call, Damage)->amount;
}

static void clamp(ens_call *call) {
    if (ens_after(call, Health)->hp < 0) ens_proposed(call, Health)->hp = 0;
}

static void die(ens_call *call) {
    ens_destroy(call->world, call->entity);
    score(call)->deaths++;
    recruit(call->world);
}

static void define_busy_game(ens_rulebook *book) {
    ens_define(book, Position, Velocity, Health, Tile, Map, Label, Poisoned, Score, Damage, Burst);
    ens_index(book, Tile, "number");
    ens_link(book, Tile, "owner", ENS_LINK_CLEAR);
    ens_scan(book, Velocity);
    ens_define_phase(book, "deaths");
    ens_define_prefab(book, ("buckler"), (Label, .name = ens_constant_text(book, "buckler")));
    ens_define_prefab(book, ("unit", .children = "buckler"), (Position), (Velocity), (Health), (Tile), (Map));
    ens_system(book, move);
    ens_system(book, explore, ENS_WITH(Map));
    ens_system(book, drift, ENS_WITH(Position), .pure = true);
    ens_every(book, 2, sting, ENS_WITH(Poisoned));
    ens_hook(book, Damage, soften, .role = "target", .bundle = "shield");
    ens_after_hook(book, Damage, count_block, .role = "target", .bundle = "shield");
    ens_reduce(book, Damage, wound, .role = "target");
    ens_reduce(book, Burst, count_burst);
    ens_check(book, Health, clamp);
    ens_watch(book, Health, die, .field = "hp", ENS_FALLS_TO(0), .phase = "deaths");
    ens_watch(book, Position, nothing, .name = "moved", .begin = nothing, .order_by = "Health.hp");
    ens_watch(book, Map, nothing, .name = "explored");
    ens_watch_aspect(book, nothing, .name = "sickened", ENS_WITH(Poisoned));
}

static void a_warmed_up_tick_allocates_nothing(void **state) {
    Game *game = *state;
    define_busy_game(game->book);
    const Tally *tally = start_counted(game);
    ens_world *world = game->world;
    for (int i = 0; i < 40; i++) {
        recruit(world);
        ens_advance(world, i % 3);
    }
    assert_ok(ens_advance(world, 200).status);
    size_t warm = tally->requests;
    Score before = *ens_get(world, ENS_WORLD, Score);
    for (int i = 0; i < 500; i++) assert_ok(ens_advance(world, 1).status);
    assert_int_equal(tally->requests, warm);
    const Score *after = ens_get(world, ENS_WORLD, Score);
    assert_true(after->deaths > before.deaths + 500 && after->blocks > before.blocks + 500);
    assert_true(after->stings > before.stings + 500 && after->bursts > before.bursts + 500);
}

static void move_on_the_host(ens_world *world) {
    for (ens_query q = ens_select(world, ENS_WITH(Position)); ens_next_run(&q);) {
        Position *p = ens_run_edit(&q, Position);
        for (int i = 0; i < q.count; i++) p[i].x++;
    }
    assert_ok(ens_flush(world));
}

static void a_large_flush_that_repeats_allocates_nothing(void **state) {
    Game *game = *state;
    ens_define(game->book, Position);
    ens_watch(game->book, Position, nothing);
    const Tally *tally = start_counted(game);
    for (int i = 0; i < 150000; i++) ens_spawn(game->world, (Position));
    for (int i = 0; i < 4; i++) move_on_the_host(game->world);
    size_t warm = tally->requests;
    for (int i = 0; i < 3; i++) move_on_the_host(game->world);
    assert_int_equal(tally->requests, warm);
}

static void writes_that_nothing_reads_take_no_memory_without_a_flush(void **state) {
    Game *game = *state;
    ens_define(game->book, Position, Map);
    const Tally *tally = start_counted(game);
    ens_world *world = game->world;
    size_t warm = 0;
    for (int i = 0; i < 5000; i++) {
        ens_entity e = ens_spawn(world, (Position), (Map));
        ens_set_parent(world, ens_spawn(world, (Map)), e, ENS_NONE);
        ens_edit(world, e, Position)->x++;
        ens_set(world, e, Map, tiles[i], 1);
        ens_destroy(world, e);
        if (i == 5) warm = tally->requests;
    }
    assert_int_equal(tally->requests, warm);
}

static void assert_a_million_are_lean(Game *game, bool in_transaction) {
    enum { COUNT = 1000000, DATA = sizeof(Position) + sizeof(Velocity) + sizeof(Health) };
    const Tally *tally = start_counted(game);
    if (in_transaction) ens_begin(game->world);
    for (int i = 0; i < COUNT; i++) ens_spawn(game->world, (Position), (Velocity), (Health));
    assert_ok(in_transaction ? ens_commit(game->world) : ens_flush(game->world));
    assert_in_range(tally->bytes, (size_t)COUNT * DATA, (size_t)COUNT * (DATA + 16));
}

static void a_million_entities_take_at_most_16_bytes_each_beyond_their_data(void **state) {
    Game *game = *state;
    ens_define(game->book, Position, Velocity, Health);
    assert_a_million_are_lean(game, false);
}

static void a_million_watched_entities_take_no_more_after_the_flush(void **state) {
    Game *game = *state;
    ens_define(game->book, Position, Velocity, Health);
    ens_watch(game->book, Health, nothing, .on = ENS_ADDED | ENS_CHANGED);
    assert_a_million_are_lean(game, false);
}

static void a_million_entities_spawned_in_a_transaction_take_no_more_after_it(void **state) {
    Game *game = *state;
    ens_define(game->book, Position, Velocity, Health);
    assert_a_million_are_lean(game, true);
}

static void a_small_world_is_small(void **state) {
    Game *game = *state;
    ens_define(game->book, Position, Velocity, Health, Poisoned, Score, Damage);
    ens_reduce(game->book, Damage, wound, .role = "target");
    ens_watch(game->book, Health, nothing);
    const Tally *tally = start_counted(game);
    assert_in_range(tally->bytes, 1, 16 * 1024);
    for (int i = 0; i < 20; i++) {
        ens_emit(game->world, Damage, .target = ens_spawn(game->world, (Position), (Velocity), (Health)), .amount = 1);
    }
    assert_in_range(tally->bytes, 1, 32 * 1024);
}

static void a_world_does_not_pay_for_a_huge_component_that_nothing_has(void **state) {
    Game *game = *state;
    assert_ok(ens_define(game->book, Health, Atlas, Damage));
    ens_reduce(game->book, Damage, wound, .role = "target");
    ens_watch(game->book, Atlas, nothing);
    const Tally *tally = start_counted(game);
    assert_in_range(tally->bytes, 1, 16 * 1024);
    ens_entity e = ens_spawn(game->world, (Health));
    assert_ok(ens_emit(game->world, Damage, .target = e, .amount = 1));
    assert_false(ens_has(game->world, e, Atlas));
    assert_in_range(tally->bytes, 1, 32 * 1024);
}

static void a_rare_component_pays_only_for_the_pages_that_have_it(void **state) {
    enum { COUNT = 100000 };
    Game *game = *state;
    ens_define(game->book, Health, Map);
    const Tally *tally = start_counted(game);
    ens_entity last = ENS_NONE;
    for (int i = 0; i < COUNT; i++) last = ens_spawn(game->world);
    size_t before = tally->bytes;
    ens_add(game->world, last, Health);
    ens_add(game->world, last, Map);
    assert_in_range(tally->bytes - before, 1, 2 * COUNT);
}

static void a_rollback_allocates_nothing(void **state) {
    Game *game = *state;
    define_busy_game(game->book);
    const Tally *tally = start_counted(game);
    ens_world *world = game->world;
    for (int i = 0; i < 100; i++) recruit(world);
    ens_advance(world, 4);
    for (int fails = 0; fails < 2; fails++) {
        ens_begin(world);
        assert_ok(ens_advance(world, 15).status);
        for (ens_query q = ens_select(world); ens_next(&q);) ens_destroy(world, q.entity);
        for (int i = 0; i < 300; i++) recruit(world);
        ens_query open = ens_select(world, ENS_WITH(Tile));
        assert_true(ens_next_page(&open));
        ens_run_edit(&open, Tile)[open.rows[0]].number = 9;
        ens_edit(world, ens_first(ens_select(world, ENS_WITH(Map))), Map)->tiles[0]++;
        ens_spawn(world, (Label, .name = ens_make_text(world, "short-lived")));
        if (fails) ens_fail(world, "on purpose");

        size_t requests = tally->requests;
        assert_status(fails ? ens_commit(world) : ens_abort(world), fails ? ENS_ERROR_RULE : ENS_OK);
        assert_int_equal(tally->requests, requests);
        assert_int_equal(ens_now(world), 4);
        assert_int_equal(ens_count(ens_select(world)), 200);
    }
    assert_error(game, ENS_ERROR_RULE, "on purpose");
}

static const Tally *start_busy(Game *game) {
    define_busy_game(game->book);
    const Tally *tally = start_counted(game);
    for (int i = 0; i < 40; i++) recruit(game->world);
    assert_ok(ens_advance(game->world, 20).status);
    return tally;
}

/* Checks that once something has been done a few times, doing it more allocates nothing. */
static void assert_warms_up(const Tally *tally, ens_world *world, void (*repeat)(ens_world *world)) {
    for (int i = 0; i < 5; i++) repeat(world);
    size_t warm = tally->requests;
    for (int i = 0; i < 20; i++) repeat(world);
    assert_int_equal(tally->requests, warm);
}

static void act_and_undo(ens_world *world) {
    ens_moment mark = ens_mark(world);
    assert_ok(ens_advance(world, 6).status);
    ens_hash(world);
    assert_ok(ens_undo(world));
    assert_ok(ens_redo(world));
    assert_ok(ens_rewind(world, mark));
}

static void a_warmed_up_act_and_undo_allocates_nothing(void **state) {
    Game *game = *state;
    const Tally *tally = start_busy(game);
    assert_warms_up(tally, game->world, act_and_undo);
}

static void preview_some_ticks(ens_world *world) {
    assert_ok(ens_begin_preview(world));
    assert_ok(ens_advance(world, 6).status);
    assert_ok(ens_end_preview(world));
}

static void a_warmed_up_preview_allocates_nothing(void **state) {
    Game *game = *state;
    const Tally *tally = start_busy(game);
    assert_warms_up(tally, game->world, preview_some_ticks);
}

static void play_out_in(ens_world *clone) {
    const Game *game = ens_world_user(clone);
    assert_ok(ens_clone_into(clone, game->world));
    assert_ok(ens_advance(clone, 6).status);
}

static void a_warmed_up_clone_into_a_used_world_allocates_nothing(void **state) {
    Game *game = *state;
    const Tally *tally = start_busy(game);
    ens_world *clone = ens_clone(game->world, NULL);
    assert_warms_up(tally, clone, play_out_in);
    ens_destroy_world(clone);
}

static void a_world_uses_its_rulebooks_allocator_unless_it_has_its_own(void **state) {
    (void)state;
    Tally books = {0}, own = {0};
    ens_rulebook *book = ens_create_rulebook(&(ens_rulebook_desc){.allocator = tally_allocator(&books)});
    define_busy_game(book);
    ens_world *first = ens_create_world(book, NULL);
    size_t requests = books.requests, bytes = books.bytes;
    ens_world *second = ens_create_world(book, &(ens_world_desc){.allocator = tally_allocator(&own)});
    recruit(second);
    ens_advance(second, 20);
    assert_int_equal(books.requests, requests);
    recruit(first);
    assert_true(books.bytes > bytes);

    ens_changes *changes = ens_create_changes(second);
    ens_changes_add(changes, ENS_WORLD, Score);
    ens_destroy_rulebook(book);
    ens_destroy_world(first);
    ens_destroy_world(second);
    ens_destroy_changes(changes);
    assert_true(books.bytes == 0 && books.blocks == 0 && own.bytes == 0 && own.blocks == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_warmed_up_tick_allocates_nothing),
        GAME_TEST(a_large_flush_that_repeats_allocates_nothing),
        GAME_TEST(writes_that_nothing_reads_take_no_memory_without_a_flush),
        GAME_TEST(a_million_entities_take_at_most_16_bytes_each_beyond_their_data),
        GAME_TEST(a_million_watched_entities_take_no_more_after_the_flush),
        GAME_TEST(a_million_entities_spawned_in_a_transaction_take_no_more_after_it),
        GAME_TEST(a_small_world_is_small),
        GAME_TEST(a_world_does_not_pay_for_a_huge_component_that_nothing_has),
        GAME_TEST(a_rare_component_pays_only_for_the_pages_that_have_it),
        GAME_TEST(a_rollback_allocates_nothing),
        GAME_TEST(a_warmed_up_act_and_undo_allocates_nothing),
        GAME_TEST(a_warmed_up_preview_allocates_nothing),
        GAME_TEST(a_warmed_up_clone_into_a_used_world_allocates_nothing),
        GAME_TEST(a_world_uses_its_rulebooks_allocator_unless_it_has_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
