/* Worlds that share one rulebook, each on its own thread. cmocka is not thread-safe, so only the main thread asserts.
 */
#include "support.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

ENS_ENUM(Team, RED, BLUE);
ENS_COMPONENT(Unit, (Team, team), (int32_t, hp, 12), (int32_t, lane), (ens_entity, foe));
ENS_COMPONENT(Label, (ens_text, name), ENS_LIST(ens_text, deeds));
ENS_TAG(Poisoned);
ENS_TAG(Undefined);
ENS_SINGLETON(Score, (uint64_t, sum), (int32_t, deaths));
ENS_EVENT(Damage, (ens_entity, target), (int32_t, amount));

enum { THREADS = 4 };

static void recruit(ens_world *world) {
    ens_entity unit = ens_spawn_from(world, ens_prefab_named(ens_world_rulebook(world), "soldier"),
                                     (Unit, .lane = ens_roll(world, NULL, 3)));
    ens_attach(world, unit, "shield", ens_child_at(world, unit, 0));
}

static void attack(ens_call *call) {
    ens_world *world = call->world;
    ens_entity foe = ens_first(ens_lookup(world, (Unit, .lane = ens_roll(world, "aim", 3)), .order_by = "Unit.hp"));
    ens_set(world, call->entity, Unit, foe, foe);
    ens_emit(world, Damage, .target = foe, .amount = 2 + ens_roll(world, "aim", 3));
}

static void block(ens_call *call) { ens_event(call, Damage)->amount--; }
static void sting(ens_call *call) { ens_emit(call->world, Damage, .target = call->entity, .amount = 2); }

static void wound(ens_call *call) {
    ens_edit(call->world, call->entity, Unit)->hp -= ens_event(call, Damage)->amount;
    ens_add(call->world, call->entity, Poisoned);
    Label *label = ens_edit(call->world, call->entity, Label);
    label->deeds = ens_splice_list(call->world, ens_text, label->deeds, 0, 0, &label->name, 1);
    bool is_veteran = *ens_text_chars(call->world, label->name) == 'v';
    label->name = ens_make_text(call->world, is_veteran ? "soldier" : "veteran");
}

static void die(ens_call *call) {
    Score *score = ens_edit(call->world, ENS_WORLD, Score);
    score->sum = score->sum * 31 + call->entity.id +
                 ens_list_count(call->world, ens_get(call->world, call->entity, Label)->deeds);
    score->deaths++;
    ens_destroy(call->world, call->entity);
    recruit(call->world);
}

static ens_rulebook *make_rulebook(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Unit, Label, Poisoned, Score, Damage);
    ens_index(book, Unit, "lane");
    ens_link(book, Unit, "foe", ENS_LINK_CLEAR);
    ens_define_dice(book, "aim");
    ens_define_phase(book, "deaths");
    ens_define_aspect(book, "sick", ENS_WITH(Unit, Poisoned));
    ens_define_prefab(book, ("buckler"));
    ens_define_prefab(book, ("soldier", .children = "buckler"), (Label, .name = ens_constant_text(book, "soldier")));
    ens_system(book, attack, ENS_WITH(Unit));
    ens_every(book, 2, sting, .aspect = "sick");
    ens_hook(book, Damage, block, .role = "target", .bundle = "shield");
    ens_reduce(book, Damage, wound, .role = "target");
    ens_watch(book, Unit, die, .field = "hp", ENS_FALLS_TO(0), .phase = "deaths");
    assert_ok(ens_take_rulebook_error(book).status);
    return book;
}

typedef struct Player {
    ens_rulebook *book;
    ens_world *world;
    uint64_t seed;
    atomic_int *waiting;
    int ticks, errors;
    Score score;
} Player;

static void count_error(const ens_error *error, void *user) {
    (void)error;
    ((Player *)user)->errors++;
}

static void create_world(Player *player) {
    player->world =
        ens_create_world(player->book, &(ens_world_desc){.seed = player->seed, .logger = {count_error, player}});
}

/* It makes one mistake, since reporting must not touch the rulebook either. */
static void *play(void *argument) {
    Player *player = argument;
    if (player->waiting) atomic_fetch_sub(player->waiting, 1);
    while (player->waiting && atomic_load(player->waiting)) sched_yield();
    if (!player->world) create_world(player);
    if (!player->world) return NULL;
    for (int i = 0; i < 12; i++) recruit(player->world);
    ens_spawn(player->world, (Undefined));
    ens_advance(player->world, player->ticks);
    player->score = *ens_get(player->world, ENS_WORLD, Score);
    ens_destroy_world(player->world);
    return NULL;
}

/* Starts them together, and checks that each gets what it would have got alone. */
static void play_together(Player *players) {
    pthread_t threads[THREADS];
    atomic_int waiting = THREADS;
    for (int i = 0; i < THREADS; i++) {
        players[i].waiting = &waiting;
        assert_int_equal(pthread_create(&threads[i], NULL, play, &players[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) assert_int_equal(pthread_join(threads[i], NULL), 0);

    ens_rulebook *book = make_rulebook();
    for (int i = 0; i < THREADS; i++) {
        Player alone = {.book = book, .seed = players[i].seed, .ticks = players[i].ticks};
        play(&alone);
        assert_int_equal(players[i].errors, 1);
        assert_true(alone.score.deaths > 0);
        assert_int_equal(players[i].score.deaths, alone.score.deaths);
        assert_int_equal(players[i].score.sum, alone.score.sum);
        players[i].waiting = NULL;
    }
    ens_destroy_rulebook(book);
}

static void worlds_on_several_threads_play_as_they_would_alone(void **state) {
    (void)state;
    ens_rulebook *book = make_rulebook();
    ens_destroy_world(ens_create_world(book, NULL));
    Player players[THREADS];
    for (int i = 0; i < THREADS; i++) players[i] = (Player){.book = book, .seed = (uint64_t)i, .ticks = 300};
    play_together(players);
    assert_int_not_equal(players[0].score.sum, players[1].score.sum);
    ens_destroy_rulebook(book);
}

static void threads_may_race_to_create_the_first_world(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 40; round++) {
        ens_rulebook *book = make_rulebook();
        Player players[THREADS];
        for (int i = 0; i < THREADS; i++) players[i] = (Player){.book = book, .seed = round, .ticks = 5};
        play_together(players);
        ens_destroy_rulebook(book);
    }
}

static void the_last_world_frees_the_rulebook_on_whichever_thread_it_ends(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 20; round++) {
        ens_rulebook *book = make_rulebook();
        Player players[THREADS];
        for (int i = 0; i < THREADS; i++) {
            players[i] = (Player){.book = book, .seed = round, .ticks = 5};
            create_world(&players[i]);
        }
        ens_destroy_rulebook(book);
        play_together(players);
    }
}

typedef struct Searcher {
    ens_world *root;
    uint64_t seed, digest;
    int failures;
} Searcher;

/* It clones, reseeds, plays, hashes and undoes, and then destroys its root. */
static void *search(void *argument) {
    Searcher *searcher = argument;
    ens_world *world = ens_clone(searcher->root, &(ens_world_desc){.trace = true});
    for (uint64_t round = 0; world && round < 30; round++) {
        searcher->failures += ens_clone_into(world, searcher->root) || ens_reseed(world, searcher->seed + round) ||
                              ens_advance(world, 6).status || ens_undo(world);
        searcher->digest = searcher->digest * 31 + ens_hash(world);
    }
    searcher->failures += !world;
    ens_destroy_world(world);
    ens_destroy_world(searcher->root);
    return NULL;
}

static void clones_search_on_two_threads_while_their_source_plays_on(void **state) {
    (void)state;
    ens_rulebook *book = make_rulebook();
    ens_world *world = ens_create_world(book, NULL);
    for (int i = 0; i < 12; i++) recruit(world);
    assert_ok(ens_advance(world, 3).status);
    Searcher together[2], alone[2];
    pthread_t threads[2];
    for (uint64_t i = 0; i < 2; i++) {
        alone[i] = (Searcher){.root = ens_clone(world, NULL), .seed = i * 100};
        together[i] = (Searcher){.root = ens_clone(world, NULL), .seed = i * 100};
        assert_int_equal(pthread_create(&threads[i], NULL, search, &together[i]), 0);
    }
    assert_ok(ens_advance(world, 100).status);
    ens_destroy_world(world);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        search(&alone[i]);
        assert_int_equal(together[i].failures, 0);
        assert_int_equal(together[i].digest, alone[i].digest);
    }
    assert_int_not_equal(together[0].digest, together[1].digest);
    ens_destroy_rulebook(book);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(worlds_on_several_threads_play_as_they_would_alone),
        cmocka_unit_test(threads_may_race_to_create_the_first_world),
        cmocka_unit_test(the_last_world_frees_the_rulebook_on_whichever_thread_it_ends),
        cmocka_unit_test(clones_search_on_two_threads_while_their_source_plays_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
