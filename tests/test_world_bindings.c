/* Bindings on a world's fields, evaluations and queries. */
#include "tavern.h"
#include "ways.h"

typedef struct Gauge {
    ens_entity entity;
    int index;
    int64_t shown;
    int runs;
} Gauge;

/* Defines a binding that shows an expression of `world` and `gauge`. */
#define GAUGE(name, expression)               \
    static void name(const ens_view *view) {  \
        const ens_world *world = view->world; \
        Gauge *gauge = view->user;            \
        gauge->shown = (int64_t)(expression); \
        gauge->runs++;                        \
    }

#define assert_gauge(gauge, value, times)       \
    do {                                        \
        assert_int_equal((gauge).shown, value); \
        assert_int_equal((gauge).runs, times);  \
    } while (0)

static int32_t punch_on(const ens_world *world, ens_entity source, ens_entity target) {
    Punch punch = {source, target, 6};
    return ens_evaluate(world, Punch, &punch, NULL) == ENS_OK ? punch.amount : -1;
}

static int count_contributions(const ens_world *world) {
    ens_evaluation report;
    int count = 0;
    ens_evaluate(world, Punch, &(Punch){0}, &report);
    for (const ens_contribution *hook = report.contributions; hook; hook = hook->next) count++;
    return count;
}

static int sum_mugs(const uint8_t *mugs) { return mugs[0] + mugs[1] + mugs[2] + mugs[3]; }

GAUGE(show_hp, ens_read(world, gauge->entity, Health, hp))
GAUGE(show_gold, ens_read(world, ENS_WORLD, Till, gold))
GAUGE(show_mug, ens_read(world, gauge->entity, Seat, mugs[gauge->index]))
GAUGE(show_mugs, sum_mugs(ens_read(world, gauge->entity, Seat, mugs)))
GAUGE(show_tile, ens_read(world, gauge->entity, Floor, tiles[gauge->index]))
GAUGE(show_row, sum_mugs(ens_read(world, gauge->entity, Floor, tiles) + gauge->index))
GAUGE(show_initial, *ens_text_chars(world, ens_read(world, gauge->entity, Name, text)))
GAUGE(show_health, ens_read_has(world, gauge->entity, Health))
GAUGE(peek, ens_get(world, gauge->entity, Health)->hp + ens_count(ens_select(world, ENS_WITH(Health))))
GAUGE(show_punch, punch_on(world, gauge->entity, gauge->entity))
GAUGE(show_contributions, count_contributions(world))
GAUGE(show_weakest, ens_first(ens_read_query(ens_select(world, ENS_WITH(Health), .order_by = "Health.hp"))).id)
GAUGE(show_table, ens_count(ens_read_query(ens_lookup(world, (Seat, .table = gauge->index)))))
GAUGE(show_alive, ens_alive(world, gauge->entity))
GAUGE(show_parent, ens_parent(world, gauge->entity).id)
GAUGE(show_children, ens_child_count(world, gauge->entity))
GAUGE(show_now, ens_now(world))
GAUGE(show_ended, ens_ended(world))
GAUGE(show_waiting, ens_waiting(world))
GAUGE(show_options, ens_choice_of(world, ENS_NONE).count)
GAUGE(show_due, ens_read_timer(world, (ens_timer){gauge->entity.id}).due)

static ens_world *open_for_way(Game *game) {
    define_tavern(game->book);
    allow_way(game->book, Health);
    allow_way(game->book, Seat);
    allow_way(game->book, Floor);
    allow_way(game->book, Till);
    return start(game);
}

static void a_binding_follows_its_own_field_once_the_write_commits(void **state) {
    ens_world *world = open_for_way(*state);
    ens_entity neighbour = ens_spawn(world, (Health));
    Gauge gauge = {.entity = ens_spawn(world, (Health))};
    ens_flush(world);
    ens_bind(world, show_hp, .user = &gauge);
    put(world, gauge.entity, Health, hp, int32_t, 7);
    assert_gauge(gauge, 10, 1);
    ens_flush(world);
    assert_gauge(gauge, 7, 2);

    put(world, gauge.entity, Health, max, int32_t, 20);
    put(world, neighbour, Health, hp, int32_t, 3);
    put(world, gauge.entity, Health, hp, int32_t, 8);
    put(world, gauge.entity, Health, hp, int32_t, 7);
    ens_flush(world);
    assert_gauge(gauge, 7, 2);
}

static void the_first_binding_sees_a_write_that_awaited_a_flush_and_those_after(void **state) {
    ens_world *world = open_for_way(*state);
    Gauge gauge = {.entity = ens_spawn(world, (Health))};
    ens_flush(world);
    put(world, gauge.entity, Health, hp, int32_t, 7);
    ens_bind(world, show_hp, .user = &gauge);
    put(world, gauge.entity, Health, hp, int32_t, 10);
    ens_flush(world);
    assert_gauge(gauge, 10, 2);
}

static void an_element_is_followed_apart_from_its_array(void **state) {
    ens_world *world = open_for_way(*state);
    Gauge mug = {ens_spawn(world, (Seat)), .index = 2}, mugs = mug;
    ens_bind(world, show_mug, .user = &mug);
    ens_bind(world, show_mugs, .user = &mugs);
    put(world, mug.entity, Seat, mugs[1], uint8_t, 4);
    ens_flush(world);
    put(world, mug.entity, Seat, mugs[2], uint8_t, 5);
    ens_flush(world);
    assert_gauge(mug, 5, 2);
    assert_gauge(mugs, 9, 3);
}

static void each_tile_of_a_large_component_has_its_own_readers(void **state) {
    ens_world *world = open_for_way(*state);
    ens_entity floor = ens_spawn(world, (Floor));
    Gauge tiles[TILES], row = {floor, .index = TILES - 4};
    ens_bind(world, show_row, .user = &row);
    for (int i = 0; i < TILES; i++) {
        tiles[i] = (Gauge){floor, .index = i};
        ens_bind(world, show_tile, .user = &tiles[i]);
    }
    ens_flush(world);
    put(world, floor, Floor, tiles[63], uint8_t, 1);
    put(world, floor, Floor, tiles[64], uint8_t, 1);
    put(world, floor, Floor, tiles[TILES - 1], uint8_t, 1);
    ens_flush(world);
    for (int i = 0; i < TILES; i++) {
        bool was_written = i == 63 || i == 64 || i == TILES - 1;
        assert_gauge(tiles[i], was_written, 1 + was_written);
    }
    assert_gauge(row, 1, 2);
    ens_remove(world, floor, Floor);
    ens_flush(world);
    assert_true(tiles[64].shown == 0 && row.shown == 0);
}

static void a_singleton_is_followed(void **state) {
    ens_world *world = open_for_way(*state);
    Gauge gauge = {0};
    ens_bind(world, show_gold, .user = &gauge);
    put(world, ENS_WORLD, Till, gold, int32_t, 4);
    ens_flush(world);
    assert_gauge(gauge, 4, 2);
}

static void a_pointer_lent_before_the_first_binding_is_still_seen(void **state) {
    define_tavern(((Game *)*state)->book);
    ens_world *world = start(*state);
    ens_entity entity = ens_spawn(world, (Seat));
    ens_flush(world);
    Seat *seat = ens_edit(world, entity, Seat);
    Gauge gauge = {.entity = entity};
    ens_bind(world, show_mug, .user = &gauge);
    seat->mugs[0] = 3;
    ens_flush(world);
    assert_gauge(gauge, 3, 2);
}

static void a_text_goes_by_its_content_even_across_loads(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game), *other = ens_create_world(game->book, NULL);
    Gauge gauge = {.entity = ens_spawn(world, (Name, .text = ens_make_text(world, "Ann")))};
    ens_bind(world, show_initial, .user = &gauge);
    ens_set(world, gauge.entity, Name, text, ens_make_text(world, "Ann"));
    ens_flush(world);
    assert_gauge(gauge, 'A', 1);
    ens_spawn(other, (Name, .text = ens_make_text(other, "Bob")));
    ens_clone_into(world, other);
    assert_gauge(gauge, 'B', 2);

    ens_buffer save = {0};
    ens_set(other, gauge.entity, Name, text, ens_make_text(other, "Cy"));
    ens_save(other, &save);
    for (int i = 0; i < 2; i++) ens_load(world, save.bytes, save.size, NULL);
    assert_gauge(gauge, 'C', 3);
    ens_free_buffer(&save);
    ens_destroy_world(other);
}

static void what_is_absent_or_dead_reads_as_zero_and_is_followed(void **state) {
    ens_world *world = open_tavern(*state);
    Gauge has = {.entity = ens_spawn(world)}, hp = has, tile = has, none = {0};
    ens_bind(world, show_hp, .user = &hp);
    assert_gauge(hp, 0, 1);
    ens_bind(world, show_health, .user = &has);
    ens_bind(world, show_tile, .user = &tile);
    ens_bind(world, show_mug, .user = &none);
    ens_add(world, has.entity, Health);
    ens_add(world, has.entity, Floor, .tiles[0] = 5);
    ens_emit(world, Punch, .target = has.entity, .amount = 1);
    assert_gauge(has, true, 2);
    assert_gauge(tile, 5, 2);
    ens_emit(world, Punch, .target = has.entity, .amount = 9);
    ens_spawn(world, (Health), (Floor, .tiles[0] = 6));
    ens_flush(world);
    assert_gauge(has, false, 3);
    assert_gauge(tile, 0, 3);
    assert_gauge(hp, 0, 4);
    assert_gauge(none, 0, 1);
}

static void an_index_outside_the_component_or_an_event_is_an_error(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_entity entity = ens_spawn(world, (Seat));
    assert_non_null(ens_read_raw(world, entity, ENS_TYPE(Seat), sizeof(Seat), 1));
    assert_error(game, ENS_ERROR_INVALID, "outside Seat");
    assert_int_equal(ens_read(world, entity, Pay, gold), 0);
    assert_error(game, ENS_ERROR_WRONG_TYPE, "Pay");
}

static void ens_get_and_plain_queries_only_peek(void **state) {
    ens_world *world = open_tavern(*state);
    Gauge gauge = {.entity = ens_spawn(world, (Health))};
    ens_bind(world, peek, .user = &gauge);
    ens_spawn(world, (Health));
    ens_emit(world, Punch, .target = gauge.entity, .amount = 1);
    assert_gauge(gauge, 11, 1);
}

static void bindings_wait_for_a_transaction_and_see_nothing_that_is_taken_back(void **state) {
    ens_world *world = open_tavern(*state);
    Gauge gauge = {0}, late = {0};
    ens_bind(world, show_gold, .user = &gauge);
    ens_begin_preview(world);
    ens_emit(world, Pay, .gold = 1);
    ens_bind(world, show_gold, .user = &late);
    assert_int_equal(late.runs, 0);
    ens_end_preview(world);
    assert_gauge(late, 0, 1);
    ens_begin(world);
    ens_emit(world, Pay, .gold = 2);
    ens_abort(world);
    ens_begin(world);
    ens_emit(world, Pay, .gold = 3);
    ens_emit(world, Pay, .gold = 4);
    assert_gauge(gauge, 0, 1);
    ens_commit(world);
    assert_gauge(gauge, 7, 2);
}

static void compute_gold(const ens_view *view) {
    assert_null(ens_heard(view, Pay));
    ens_return(view, int32_t, ens_read(view->world, ENS_WORLD, Till, gold));
}

static void check_gold(const ens_view *view) {
    say(view->world, "%d", ens_cell_get(view->hub, *(ens_cell *)view->user, int32_t));
}

static void a_computed_value_is_current_for_listeners_and_forgets_a_preview(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_cell gold = ens_compute(world, int32_t, compute_gold);
    ens_listen(world, Pay, check_gold, .user = &gold);
    ens_begin_preview(world);
    ens_emit(world, Pay, .gold = 9);
    (void)ens_cell_get(world, gold, int32_t);
    ens_end_preview(world);
    assert_int_equal(ens_cell_get(world, gold, int32_t), 0);
    ens_begin_batch(world);
    ens_emit(world, Pay, .gold = 1);
    ens_emit(world, Pay, .gold = 1);
    ens_end_batch(world);
    assert_story(game, "1 2");
}

static void undo_redo_load_and_clone_into_rerun_only_what_differs(void **state) {
    ens_world *world = open_tavern(*state);
    Gauge gold = {0}, hp = {.entity = ens_spawn(world, (Health))};
    ens_bind(world, show_gold, .user = &gold);
    ens_bind(world, show_hp, .user = &hp);
    ens_buffer save = {0};
    ens_save(world, &save);
    ens_emit(world, Pay, .gold = 5);
    ens_world *clone = ens_clone(world, NULL);
    ens_undo(world);
    assert_gauge(gold, 0, 3);
    ens_redo(world);
    assert_gauge(gold, 5, 4);
    ens_load(world, save.bytes, save.size, NULL);
    assert_gauge(gold, 0, 5);
    ens_clone_into(world, clone);
    assert_gauge(gold, 5, 6);
    assert_gauge(hp, 10, 1);
    ens_free_buffer(&save);
    ens_destroy_world(clone);
}

static void an_evaluation_follows_auras_roles_guards_and_attachments(void **state) {
    ens_world *world = open_tavern(*state);
    Gauge gauge = {.entity = ens_spawn(world, (Health))};
    ens_bind(world, show_punch, .user = &gauge);
    ens_entity bard = ens_spawn(world, (Aura, .bonus = 2)), coat = ens_spawn(world, (Armour));
    ens_flush(world);
    assert_gauge(gauge, 8, 2);
    ens_set(world, bard, Aura, bonus, 4), ens_flush(world);
    assert_gauge(gauge, 10, 3);
    ens_add(world, gauge.entity, Shielded), ens_flush(world);
    assert_gauge(gauge, 5, 4);
    ens_attach(world, gauge.entity, "armour", coat), ens_flush(world);
    assert_gauge(gauge, 3, 5);
    ens_edit(world, coat, Armour)->block = 1, ens_flush(world);
    assert_gauge(gauge, 4, 6);
    ens_destroy(world, coat), ens_destroy(world, bard), ens_flush(world);
    assert_gauge(gauge, 3, 7);
    ens_add(world, gauge.entity, Barred), ens_flush(world);
    assert_gauge(gauge, -1, 8);
    ens_undo(world);
    assert_gauge(gauge, 3, 9);
}

static void an_equal_result_reruns_nothing_unless_the_report_was_asked_for(void **state) {
    ens_world *world = open_tavern(*state);
    Gauge result = {0}, report = {0};
    ens_bind(world, show_punch, .user = &result);
    ens_bind(world, show_contributions, .user = &report);
    ens_spawn(world, (Aura, .bonus = 1));
    ens_spawn(world, (Aura, .bonus = -1));
    ens_flush(world);
    ens_spawn(world, (Aura, .bonus = 0));
    ens_flush(world);
    assert_gauge(result, 6, 1);
    assert_gauge(report, 2, 2);
}

static void a_query_reruns_its_reader_only_for_other_members_or_another_order(void **state) {
    ens_world *world = open_tavern(*state);
    ens_entity ann = ens_spawn(world, (Health, .hp = 5), (Seat)), bob = ens_spawn(world, (Health), (Seat));
    Gauge weakest = {0}, table = {.index = 1};
    ens_bind(world, show_weakest, .user = &weakest);
    ens_bind(world, show_table, .user = &table);
    ens_set(world, ann, Seat, table, 2);
    ens_emit(world, Punch, .target = bob, .amount = 4);
    assert_gauge(weakest, ann.id, 1);
    assert_gauge(table, 0, 1);
    ens_set(world, ann, Seat, table, 1);
    ens_emit(world, Punch, .target = bob, .amount = 4);
    assert_gauge(weakest, bob.id, 2);
    assert_gauge(table, 1, 2);
}

static void read_stepped_query(const ens_view *view) {
    ens_query query = ens_select(view->world);
    ens_next(&query);
    ens_read_query(query);
    ens_end_query(&query);
}

static void a_query_that_has_been_stepped_cannot_be_followed(void **state) {
    Game *game = *state;
    ens_world *world = open_tavern(game);
    ens_spawn(world);
    ens_bind(world, read_stepped_query);
    assert_error(game, ENS_ERROR_MISPLACED, "stepped");
}

static void lives_and_families_are_followed(void **state) {
    ens_world *world = open_tavern(*state);
    Gauge children = {.entity = ens_spawn(world)}, parent = {.entity = ens_spawn(world, (Health))}, alive = parent;
    ens_bind(world, show_children, .user = &children);
    ens_bind(world, show_parent, .user = &parent);
    ens_bind(world, show_alive, .user = &alive);
    ens_set_parent(world, parent.entity, children.entity, ENS_NONE);
    ens_flush(world);
    assert_gauge(children, 1, 2);
    assert_gauge(parent, children.entity.id, 2);
    assert_gauge(alive, true, 1);
    ens_emit(world, Punch, .target = alive.entity, .amount = 10);
    assert_true(children.shown == 0 && parent.shown == 0 && alive.shown == false);
}

static void haggle(ens_call *call) { ens_ask(call->world, Pay, ((Pay[]){{1}, {2}}), .count = 2); }

static void close_up(ens_call *call) {
    if (ens_get(call->world, ENS_WORLD, Till)->gold == 2) ens_end(call);
}

static void so_are_the_clock_timers_choices_and_the_ending(void **state) {
    Game *game = *state;
    define_tavern(game->book);
    ens_reduce(game->book, Toast, haggle);
    ens_ending(game->book, Whisper, close_up);
    ens_world *world = start(game);
    ens_timer timer = ens_schedule(world, (Toast), .after = 9);
    ens_flush(world);
    Gauge now = {0}, due = {.entity = {timer.id}}, waiting = {0}, options = {0}, ended = {0};
    ens_bind(world, show_now, .user = &now);
    ens_bind(world, show_due, .user = &due);
    ens_bind(world, show_waiting, .user = &waiting);
    ens_bind(world, show_options, .user = &options);
    ens_bind(world, show_ended, .user = &ended);
    ens_advance(world, 3);
    assert_gauge(now, 3, 2);
    ens_move_timer(world, timer, 1);
    ens_flush(world);
    assert_gauge(due, 4, 2);
    ens_advance(world, 1);
    assert_true(now.shown == 4 && due.shown == 0 && waiting.shown && options.shown == 2);
    assert_gauge(ended, false, 1);
    ens_answer(world, ens_choice_of(world, ENS_NONE), 1);
    assert_true(!waiting.shown && options.shown == 0 && ended.shown);
    assert_gauge(now, 4, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WAY_TESTS(a_binding_follows_its_own_field_once_the_write_commits),
        WAY_TESTS(the_first_binding_sees_a_write_that_awaited_a_flush_and_those_after),
        WAY_TESTS(an_element_is_followed_apart_from_its_array),
        WAY_TESTS(each_tile_of_a_large_component_has_its_own_readers),
        SINGLETON_WAY_TESTS(a_singleton_is_followed),
        GAME_TEST(a_pointer_lent_before_the_first_binding_is_still_seen),
        GAME_TEST(a_text_goes_by_its_content_even_across_loads),
        GAME_TEST(what_is_absent_or_dead_reads_as_zero_and_is_followed),
        GAME_TEST(an_index_outside_the_component_or_an_event_is_an_error),
        GAME_TEST(ens_get_and_plain_queries_only_peek),
        GAME_TEST(bindings_wait_for_a_transaction_and_see_nothing_that_is_taken_back),
        GAME_TEST(a_computed_value_is_current_for_listeners_and_forgets_a_preview),
        GAME_TEST(undo_redo_load_and_clone_into_rerun_only_what_differs),
        GAME_TEST(an_evaluation_follows_auras_roles_guards_and_attachments),
        GAME_TEST(an_equal_result_reruns_nothing_unless_the_report_was_asked_for),
        GAME_TEST(a_query_reruns_its_reader_only_for_other_members_or_another_order),
        GAME_TEST(a_query_that_has_been_stepped_cannot_be_followed),
        GAME_TEST(lives_and_families_are_followed),
        GAME_TEST(so_are_the_clock_timers_choices_and_the_ending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
