/* The workloads on Ensue, through the public API. Those without a colon in their names use default settings. */
#include <ensue/ensue.h>

ENS_COMPONENT(Health, (int32_t, hp), (int32_t, max), (int32_t, armor), (int32_t, regen));
ENS_COMPONENT(Position, (float, x), (float, y));
ENS_COMPONENT(Velocity, (float, x), (float, y));
ENS_COMPONENT(Poison, (int32_t, loss));
ENS_TAG(Immune);
ENS_EVENT(Attack, (ens_entity, source), (ens_entity, target), (int32_t, amount), (bool, reflected));
ENS_EVENT(Died, (ens_entity, who));
ENS_EVENT(Regrow);

#define DECLARES_COMPONENTS
#include "workload.h"

typedef struct Game {
    ens_world *world;
    ens_entity *all;
} Game;

static ens_rulebook *create_rulebook(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    if (!book) exit(EXIT_FAILURE);
    ens_define(book, Health, Position, Velocity, Poison, Immune, Attack, Died, Regrow);
    return book;
}

static Game create_game(ens_rulebook *book, const Run *run, const ens_world_desc *settings) {
    Game game = {ens_create_world(book, settings), calloc(run->n, sizeof(ens_entity))};
    ens_destroy_rulebook(book);
    if (!game.world || !game.all) exit(EXIT_FAILURE);
    return game;
}

static void end_game(Game game) {
    if (ens_last_error(game.world)->status) exit(EXIT_FAILURE);
    ens_destroy_world(game.world);
    free(game.all);
}

static ens_entity spawn_with(ens_world *world, Health health) {
    return ens_spawn(world, (Health, .hp = health.hp, .max = health.max, .armor = health.armor));
}

static Game populate(ens_rulebook *book, const Run *run, const ens_world_desc *settings) {
    Game game = create_game(book, run, settings);
    for (uint32_t i = 0; i < run->n; i++) game.all[i] = spawn_with(game.world, health_of(i));
    return game;
}

static Game populate_movers(Run *run, const ens_world_desc *settings) {
    Game game = populate(create_rulebook(), run, settings);
    for (uint32_t i = 0; i < run->n; i++) {
        Velocity velocity = roll_velocity(run);
        ens_add(game.world, game.all[i], Position);
        ens_add(game.world, game.all[i], Velocity, .x = velocity.x, .y = velocity.y);
    }
    return game;
}

static uint64_t total_hp(const ens_world *world) {
    uint64_t sum = 0;
    for (ens_query q = ens_select(world, ENS_WITH(Health)); ens_next_run(&q);) {
        const Health *health = ens_run_get(&q, Health);
        for (int i = 0; i < q.count; i++) sum += (uint64_t)health[i].hp * (uint64_t)health[i].max;
    }
    return sum;
}

static uint64_t total_motion(const ens_world *world) {
    uint64_t sum = 0;
    for (ens_query q = ens_select(world, ENS_WITH(Position)); ens_next(&q);) {
        const Position *p = ens_get(world, q.entity, Position);
        const Velocity *v = ens_find(world, q.entity, Velocity);
        sum += (uint64_t)(p->x + p->y) + (v ? (uint64_t)(v->x + v->y) : 0);
    }
    return sum;
}

static void hp_changed(ens_call *call) {
    saw_change(call->user, ens_before(call, Health)->hp, ens_after(call, Health));
}

static Game populate_watched(Run *run) {
    ens_rulebook *book = create_rulebook();
    ens_watch(book, Health, hp_changed, .field = "hp", .user = run);
    return populate(book, run, NULL);
}

static void observe(Run *run) {
    Game game = populate_watched(run);
    ens_flush(game.world);
    start(run);
    while (run->ops < RANDOM_OPS) {
        ens_entity e = game.all[roll(run, run->n)];
        ens_edit(game.world, e, Health)->hp = (int32_t)roll(run, 64);
        if (!frame_full(run)) continue;
        ens_flush(game.world);
        end_frame(run);
    }
    stop(run);
    end_game(game);
}

static void scan(Run *run) {
    Game game = populate_watched(run);
    for (uint32_t i = 0; i < run->n; i++) ens_set(game.world, game.all[i], Health, regen, roll(run, 100) == 0);
    ens_flush(game.world);
    ens_query query = ens_select(game.world, ENS_WITH(Health));
    start(run);
    for (uint32_t frame = sweeps(run); frame > 0; frame--, run->ops += run->n) {
        for (ens_query q = query; ens_next_run(&q);) {
            Health *health = ens_run_edit(&q, Health);
            for (int i = 0, count = q.count; i < count; i++) {
                int32_t hp = health[i].hp + health[i].regen;
                health[i].hp = hp < health[i].max ? hp : health[i].max;
            }
        }
        ens_flush(game.world);
        end_frame(run);
    }
    stop(run);
    end_game(game);
}

static void poisoned_changed(ens_call *call) {
    uint64_t weight = (uint64_t)ens_get(call->world, call->entity, Health)->max;
    ((Run *)call->user)->checksum += call->notice == ENS_ENTERED ? weight : 0 - weight;
}

static void churn(Run *run) {
    ens_rulebook *book = create_rulebook();
    ens_watch_aspect(book, poisoned_changed, ENS_WITH(Health, Poison), ENS_WITHOUT(Immune), .user = run);
    Game game = populate(book, run, NULL);
    for (uint32_t i = 0; i < run->n; i += 10) ens_add(game.world, game.all[i], Immune);
    ens_flush(game.world);
    start(run);
    while (run->ops < RANDOM_OPS) {
        ens_entity e = game.all[roll(run, run->n)];
        if (ens_has(game.world, e, Poison)) {
            ens_remove(game.world, e, Poison);
        } else {
            ens_add(game.world, e, Poison, .loss = 2);
        }
        if (!frame_full(run)) continue;
        ens_flush(game.world);
        end_frame(run);
    }
    stop(run);
    end_game(game);
}

static void spawn(Run *run) {
    ens_rulebook *book = create_rulebook();
    Health health = health_of(0);
    ens_prefab mover = ens_define_prefab(book, ("mover"), (Health, .hp = health.hp, .max = health.max), (Position),
                                         (Velocity, .x = 1, .y = 2));
    Game game = create_game(book, run, NULL);
    for (uint32_t round = rounds(run); round > 0; round--, run->ops += run->n) {
        start(run);
        for (uint32_t i = 0; i < run->n; i++) game.all[i] = ens_spawn_from(game.world, mover);
        stop(run);
        run->checksum += total_hp(game.world) + total_motion(game.world);
        for (uint32_t i = run->n - 1; i > 0; i--) {
            uint32_t other = roll(run, i + 1);
            ens_entity e = game.all[i];
            game.all[i] = game.all[other];
            game.all[other] = e;
        }
        start(run);
        for (uint32_t i = 0; i < run->n; i++) ens_destroy(game.world, game.all[i]);
        stop(run);
    }
    end_game(game);
}

static inline void move_all(ens_query q) {
    while (ens_next_run(&q)) {
        Position *restrict p = ens_run_edit(&q, Position);
        const Velocity *restrict v = ens_run_get(&q, Velocity);
        for (int i = 0, count = q.count; i < count; i++) p[i].x += v[i].x, p[i].y += v[i].y;
    }
}

/* With settings, each sweep is flushed, and so is an action of its own. */
static void iterate_with(Run *run, const ens_world_desc *settings) {
    Game game = populate_movers(run, settings);
    ens_query query = ens_select(game.world, ENS_WITH(Position, Velocity));
    if (settings) ens_flush(game.world);
    start(run);
    for (uint32_t frame = sweeps(run); frame > 0; frame--, run->ops += run->n) {
        move_all(query);
        if (settings) ens_flush(game.world);
    }
    stop(run);
    run->checksum = total_motion(game.world);
    end_game(game);
}

static const ens_world_desc with_history = {.history_actions = ROLLBACK_DEPTH},
                            with_trace = {.history_actions = ROLLBACK_DEPTH, .trace = true};

static void iterate(Run *run) { iterate_with(run, NULL); }
static void iterate_with_history(Run *run) { iterate_with(run, &with_history); }
static void iterate_with_trace(Run *run) { iterate_with(run, &with_trace); }

static void scattered(Run *run) {
    Game game = populate_movers(run, NULL);
    for (uint32_t i = 0; i < run->n; i++) {
        if (roll(run, 2)) ens_remove(game.world, game.all[i], Velocity);
    }
    ens_query query = ens_select(game.world, ENS_WITH(Position, Velocity));
    start(run);
    for (uint32_t frame = sweeps(run); frame > 0; frame--, run->ops += run->n) {
        for (ens_query q = query; ens_next_page(&q);) {
            Position *restrict p = ens_run_edit(&q, Position);
            const Velocity *restrict v = ens_run_get(&q, Velocity);
            for (int k = 0; k < q.count; k++) {
                int i = q.rows[k];
                p[i] = (Position){p[i].x + v[i].x, p[i].y + v[i].y};
            }
        }
    }
    stop(run);
    run->checksum = total_motion(game.world);
    end_game(game);
}

static void lookup(Run *run) {
    Game game = populate_movers(run, NULL);
    for (uint32_t i = 0; i < run->n; i += 10) { /* These handles go stale. */
        ens_destroy(game.world, game.all[i]);
        spawn_with(game.world, health_of(0));
    }
    start(run);
    for (; run->ops < RANDOM_OPS; run->ops++) {
        const Health *health = ens_find(game.world, game.all[roll(run, run->n)], Health);
        if (health) run->checksum += (uint64_t)health->max;
    }
    stop(run);
    end_game(game);
}

static void sharpen(ens_call *call) { ens_event(call, Attack)->amount += 5; }
static void parry(ens_call *call) { ens_event(call, Attack)->amount /= 2; }

static void attacked(ens_call *call) {
    const Attack *attack = ens_event(call, Attack);
    Health *hit = ens_edit(call->world, call->entity, Health);
    hit->hp -= attack->amount;
    if (hit->armor == 2 && !attack->reflected) {
        ens_emit(call->world, Attack, .source = attack->target, .target = attack->source, .amount = 4,
                 .reflected = true);
    }
}

static void fell(ens_call *call) { ens_emit(call->world, Died, .who = call->entity); }

static void died(ens_call *call) {
    ((Run *)call->user)->checksum++;
    ens_edit(call->world, call->entity, Health)->hp += 100;
}

static void cascade_with(Run *run, const ens_world_desc *settings) {
    ens_rulebook *book = create_rulebook();
    ens_hook(book, Attack, sharpen, .bundle = "whetstone", .role = "source", .priority = 1);
    ens_hook(book, Attack, parry, .bundle = "buckler", .role = "target");
    ens_reduce(book, Attack, attacked, .role = "target");
    ens_watch(book, Health, fell, .field = "hp", ENS_FALLS_TO(0));
    ens_reduce(book, Died, died, .role = "who", .user = run);
    Game game = populate(book, run, settings);
    for (uint32_t i = 0; i < run->n; i += 2) {
        ens_attach(game.world, game.all[i], "whetstone", ENS_NONE);
        if (i % 4 == 0) ens_attach(game.world, game.all[i], "buckler", ENS_NONE);
    }
    ens_flush(game.world);
    start(run);
    for (; run->ops < RANDOM_OPS; run->ops++) {
        ens_entity source = game.all[roll(run, run->n)], target = game.all[roll(run, run->n)];
        ens_emit(game.world, Attack, .source = source, .target = target, .amount = (int32_t)roll(run, 20));
    }
    stop(run);
    run->checksum += total_hp(game.world);
    end_game(game);
}

static void cascade(Run *run) { cascade_with(run, NULL); }
static void cascade_with_history(Run *run) { cascade_with(run, &with_history); }
static void cascade_with_trace(Run *run) { cascade_with(run, &with_trace); }

static void regrow(ens_call *call) {
    Run *run = call->user;
    Health *health = ens_edit(call->world, call->entity, Health);
    saw_in_order(run, ++health->hp + health->max);
    run->ops++;
}

static void timers(Run *run) {
    ens_rulebook *book = create_rulebook();
    ens_reduce(book, Regrow, regrow, .user = run);
    Game game = populate(book, run, NULL);
    for (uint32_t i = 0; i < run->n; i++)
        ens_schedule(game.world, (Regrow), .owner = game.all[i], .period = 60 + roll(run, 540));
    ens_flush(game.world);
    start(run);
    while (run->ops < RANDOM_OPS && ens_advance(game.world, 1).status == ENS_OK) continue;
    stop(run);
    end_game(game);
}

static void rollback(Run *run) {
    Game game = populate_movers(run, NULL);
    ens_moment ring[ROLLBACK_DEPTH];
    ens_flush(game.world);
    start(run);
    for (uint32_t round = 2 * rounds(run); round > 0; round--, run->ops += ROLLBACK_DEPTH) {
        for (int frame = 0; frame < ROLLBACK_DEPTH; frame++) {
            ring[frame] = ens_mark(game.world);
            for (uint32_t i = 0; i <= run->n / 100; i++)
                saw_in_order(run, ++ens_edit(game.world, game.all[roll(run, run->n)], Health)->hp);
        }
        ens_moment chosen = ring[roll(run, ROLLBACK_DEPTH)];
        ens_rewind(game.world, chosen);
        ens_forget(game.world, chosen);
    }
    stop(run);
    run->checksum += total_hp(game.world);
    end_game(game);
}

static void save_load(Run *run) {
    Game game = populate_movers(run, NULL), loaded = create_game(create_rulebook(), run, NULL);
    ens_buffer save = {0};
    for (uint32_t round = rounds(run); round > 0; round--, run->ops += run->n) {
        ens_edit(game.world, game.all[roll(run, run->n)], Health)->hp++;
        start(run);
        ens_save(game.world, &save);
        ens_load(loaded.world, save.bytes, save.size, NULL);
        stop(run);
        run->checksum += total_hp(loaded.world) + total_motion(loaded.world);
    }
    ens_free_buffer(&save);
    end_game(loaded);
    end_game(game);
}

typedef struct Sum {
    ens_cell terms[2], total;
    Run *run;
} Sum;

static void add_terms(const ens_view *view) {
    const Sum *sum = view->user;
    ens_return(view, int32_t,
               ens_cell_get(view->hub, sum->terms[0], int32_t) + ens_cell_get(view->hub, sum->terms[1], int32_t));
}

static void show_total(const ens_view *view) {
    const Sum *sum = view->user;
    sum->run->checksum += (uint64_t)ens_cell_get(view->hub, sum->total, int32_t);
}

/* As in the peer, the dice are rolled ahead of the clock. */
static void cells(Run *run) {
    ens_hub *hub = ens_create_hub(NULL);
    Sum *sums = calloc(run->n, sizeof *sums);
    ens_cell *all = calloc(run->n, sizeof *all);
    uint32_t *rolls = calloc(RANDOM_OPS, 2 * sizeof *rolls);
    if (!sums || !all || !rolls) exit(EXIT_FAILURE);
    for (uint32_t i = 0; i < 2 * RANDOM_OPS; i++) rolls[i] = roll(run, i % 2 ? 64 : run->n);
    for (uint32_t i = 0; i < run->n; i++) all[i] = ens_create_cell(hub, int32_t, 0, ENS_NO_SCOPE);
    for (uint32_t i = 0; i < run->n; i++) {
        sums[i] = (Sum){{all[i], all[(i + 1) % run->n]}, ens_compute(hub, int32_t, add_terms, .user = &sums[i]), run};
        ens_bind(hub, show_total, .user = &sums[i]);
    }
    start(run);
    for (; run->ops < RANDOM_OPS; run->ops++)
        ens_cell_set(hub, all[rolls[2 * run->ops]], int32_t, (int32_t)rolls[2 * run->ops + 1]);
    stop(run);
    if (ens_hub_error(hub)->status) exit(EXIT_FAILURE);
    ens_destroy_hub(hub);
    free(rolls);
    free(all);
    free(sums);
}

int main(int argc, char **argv) {
    const Workload all[] = {
        {"observe", observe},
        {"scan", scan},
        {"churn", churn},
        {"spawn", spawn},
        {"iterate", iterate},
        {"iterate:history", iterate_with_history},
        {"iterate:trace", iterate_with_trace},
        {"scattered", scattered},
        {"lookup", lookup},
        {"cascade", cascade},
        {"cascade:history", cascade_with_history},
        {"cascade:trace", cascade_with_trace},
        {"timers", timers},
        {"rollback", rollback},
        {"save_load", save_load},
        {"cells", cells},
    };
    return run_workload(all, sizeof all / sizeof *all, argc, argv);
}
