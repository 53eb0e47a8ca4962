/* Random changes to a world, with undo, loads, transactions and previews. Whenever it is at rest, each binding on it
 * shows what a fresh reading gives; and none reruns needlessly. */
#include "property/seeds.h"
#include "tavern.h"
#include "ways.h"

enum { DEFAULT_SEEDS = 60, STEPS = 150, HANDLES = 10, GAUGES = 24, LISTS = 6, QUERY_KINDS = 7, TABLES = 3 };

typedef enum Subject {
    HP,
    MUG,
    TILE,
    NAME,
    GOLD,
    SHIELD,
    PUNCH,
    EXPLAINED_PUNCH,
    QUERY,
    WEAKEST,
    ALIVE,
    PARENT,
    NOW,
    FIRST_LOOSE, /* from here on, a change nearby may rerun the binding too */
    CHILDREN = FIRST_LOOSE,
    ATTACHMENTS,
    TIMERS,
    SUBJECT_COUNT
} Subject;

typedef struct Play Play;

/* What a binding looks at. Only the queries serve lists. */
typedef struct Target {
    Subject subject;
    ens_entity entity, other;
    int number;
} Target;

typedef struct Gauge {
    Play *play;
    Target target;
    ens_scope scope;
    ens_cell computed; /* if it reads through one */
    bool has_run;
    uint64_t saw, shown;
} Gauge;

typedef struct Roster {
    Target target;
    ens_token token;
    Mirror mirror;
} Roster;

struct Play {
    uint64_t seed;
    int step;
    Random random;
    ens_rulebook *books[2]; /* the second scans its types */
    bool scans, keeps_history;
    ens_world *world, *spare;
    ens_buffer save;
    ens_cell nudge;              /* some gauges read it, so that they rerun amid writes that await a flush */
    ens_entity handles[HANDLES]; /* living or not */
    Gauge gauges[GAUGES];
    Roster rosters[LISTS];
    int reruns[SUBJECT_COUNT], moves;
};

#define CHECK(play, condition, target)                                                                                \
    do {                                                                                                              \
        if (!(condition))                                                                                             \
            fail_msg("seed %llu, step %d, subject %d, number %d: %s", (unsigned long long)(play)->seed, (play)->step, \
                     (target).subject, (target).number, #condition);                                                  \
    } while (0)

/* Rules that read in every way, for evaluations to depend on. */

static void rally(ens_call *call) {
    const ens_world *world = call->world;
    int32_t *amount = &ens_event(call, Punch)->amount;
    const Seat *seat = ens_find(world, call->entity, Seat);
    if (seat) *amount += (int32_t)ens_count(ens_lookup(world, (Seat, .table = seat->table), ENS_WITHOUT(Barred)));
    for (ens_query q = ens_children(world, call->entity, ENS_WITH(Armour)); ens_next(&q);)
        *amount = *amount * 2 % 7 + ens_get(world, q.entity, Armour)->block;
}

static void slip(ens_call *call) {
    const ens_world *world = call->world;
    int32_t *amount = &ens_event(call, Punch)->amount;
    *amount += ens_get(world, call->entity, Floor)->tiles[0] + ens_get(world, ENS_WORLD, Till)->gold % 2;
    for (ens_query q = ens_select(world, ENS_WITH(Seat)); ens_next_run(&q);) {
        for (int i = 0; i < q.count; i++) *amount += ens_run_get(&q, Seat)[i].mugs[0];
    }
}

static void forge(ens_call *call) {
    if (ens_event(call, Pay)->gold < 0) ens_fail(call->world, "forged");
}

static void expect_forgery(const ens_error *error, void *user) {
    const Play *play = user;
    if (!strstr(error->message, "forged")) fail_msg("seed %llu: %s", (unsigned long long)play->seed, error->message);
}

static ens_rulebook *write_rules(Play *play, bool scans) {
    ens_rulebook *book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {expect_forgery, play}});
    define_tavern(book);
    ens_hook(book, Punch, rally, .role = "source");
    ens_hook(book, Punch, slip, .role = "source", ENS_WITH(Floor));
    ens_after_hook(book, Pay, forge);
    if (scans) ens_scan(book, Health), ens_scan(book, Seat), ens_scan(book, Floor);
    return book;
}

/* Readings. */

static ens_query query_of(const ens_world *world, Target target) {
    switch (target.number % QUERY_KINDS) {
    case 0: return ens_select(world);
    case 1: return ens_select(world, ENS_ANY(Health, Aura), ENS_WITHOUT(Shielded));
    case 2: return ens_select(world, ENS_WITH(Seat), .order_by = "Health.hp", .descending = true);
    case 3: return ens_children(world, target.entity);
    case 4: return ens_children(world, target.entity, ENS_WITHOUT(Shielded), .order_by = "Health.hp");
    case 5: return ens_lookup(world, (Seat, .table = target.number % TABLES), ENS_WITH(Health));
    default: return ens_select(world, ENS_WITHOUT(Seat));
    }
}

static uint64_t fold_string(uint64_t digest, const char *string) {
    for (; *string; string++) digest = fold(digest, (unsigned char)*string);
    return digest;
}

static uint64_t read_punch(const ens_world *world, Target target) {
    Punch punch = {target.entity, target.other, 4};
    ens_evaluation report = {0};
    uint64_t digest = ens_evaluate(world, Punch, &punch, target.subject == EXPLAINED_PUNCH ? &report : NULL);
    for (const ens_contribution *hook = report.contributions; hook; hook = hook->next) {
        digest = fold(fold(fold_string(digest, hook->rule), hook->entity.id), hook->holder.id) * GOLDEN;
        digest = fold(digest, (uint32_t)((const Punch *)hook->after)->amount);
    }
    return fold(digest, (uint32_t)punch.amount);
}

/* What it depends on changes from run to run. */
static uint64_t read_members(const ens_world *world, Target target) {
    uint64_t digest = 0;
    for (ens_query q = ens_read_query(query_of(world, target)); ens_next(&q);) {
        digest = fold(digest, q.entity.id) * GOLDEN;
        if (target.subject == WEAKEST && ens_read_has(world, q.entity, Health))
            digest = fold(digest + 1, (uint32_t)ens_read(world, q.entity, Health, hp));
    }
    return digest;
}

static int tile_at(int number) { return number % 4 * 63; }

#define READ_FIELD(world, entity, Type, field) \
    fold(ens_read_has(world, entity, Type), (uint64_t)ens_read(world, entity, Type, field))

static uint64_t read_target(const ens_world *world, Target target) {
    ens_entity entity = target.entity;
    switch (target.subject) {
    case HP: return READ_FIELD(world, entity, Health, hp);
    case MUG: return READ_FIELD(world, entity, Seat, mugs[target.number % 4]);
    case TILE: return READ_FIELD(world, entity, Floor, tiles[tile_at(target.number)]);
    case NAME:
        return fold_string(READ_FIELD(world, entity, Name, text.id),
                           ens_text_chars(world, ens_read(world, entity, Name, text)));
    case GOLD: return READ_FIELD(world, ENS_WORLD, Till, gold);
    case SHIELD: return ens_read_has(world, entity, Shielded);
    case PUNCH:
    case EXPLAINED_PUNCH: return read_punch(world, target);
    case QUERY:
    case WEAKEST: return read_members(world, target);
    case ALIVE: return ens_alive(world, entity);
    case PARENT: return ens_parent(world, entity).id;
    case CHILDREN: return target.number % 2 ? ens_child_count(world, entity) : ens_child_at(world, entity, -1).id;
    case ATTACHMENTS: return ens_attachments_of(world, entity, NULL, 0);
    case TIMERS: return ens_timers_of(world, entity, NULL, 0);
    default: return (uint64_t)ens_now(world);
    }
}

static uint64_t read_gauge(const Gauge *gauge) {
    const ens_world *world = gauge->play->world;
    uint64_t nudges = gauge->target.number < 28 ? ens_cell_get(world, gauge->play->nudge, uint64_t) : 0;
    return read_target(world, gauge->target) + nudges * GOLDEN * GOLDEN * GOLDEN;
}

static uint64_t measure(const ens_view *view) {
    Gauge *gauge = view->user;
    uint64_t reading = read_gauge(gauge);
    CHECK(gauge->play, !gauge->has_run || reading != gauge->saw || gauge->target.subject >= FIRST_LOOSE, gauge->target);
    gauge->play->reruns[gauge->target.subject] += gauge->has_run;
    gauge->has_run = true;
    return gauge->saw = reading;
}

static void compute(const ens_view *view) { ens_return(view, uint64_t, measure(view)); }

static void show(const ens_view *view) {
    Gauge *gauge = view->user;
    gauge->shown = gauge->computed.id ? ens_cell_get(view->hub, gauge->computed, uint64_t) : measure(view);
}

static ens_entity any_handle(Play *play) { return play->handles[below(&play->random, HANDLES)]; }

static Target choose_target(Play *play) {
    Target target = {.subject = (Subject)below(&play->random, SUBJECT_COUNT)};
    target.entity = any_handle(play);
    target.other = any_handle(play);
    target.number = below(&play->random, 84);
    return target;
}

static void aim_gauge(Play *play, Gauge *gauge) {
    ens_world *world = play->world;
    ens_dispose(world, gauge->scope);
    *gauge = (Gauge){play, choose_target(play), .scope = ens_create_scope(world, ENS_NO_SCOPE)};
    if (one_in(&play->random, 3))
        gauge->computed = ens_compute(world, uint64_t, compute, .user = gauge, .scope = gauge->scope);
    ens_bind(world, show, .user = gauge, .scope = gauge->scope);
}

static void aim_roster(Play *play, Roster *roster) {
    ens_dispose(play->world, roster->token);
    roster->target = choose_target(play);
    roster->mirror.count = 0;
    roster->token = ens_bind_list(query_of(play->world, roster->target), mirror_change, .user = &roster->mirror);
}

/* Changes. */

static bool is_under(const ens_world *world, ens_entity entity, ens_entity ancestor) {
    while (entity.id && entity.id != ancestor.id) entity = ens_parent(world, entity);
    return entity.id != 0;
}

static void toggle(ens_world *world, ens_entity entity, int number) {
    const ens_type types[] = {ENS_TYPE(Health), ENS_TYPE(Seat),     ENS_TYPE(Aura),  ENS_TYPE(Armour),
                              ENS_TYPE(Floor),  ENS_TYPE(Shielded), ENS_TYPE(Barred)};
    ens_type type = types[number % COUNT_OF(types)];
    assert_ok(ens_find_raw(world, entity, type) ? ens_remove_raw(world, entity, type)
                                                : ens_add_raw(world, entity, &(ens_value){.type = type}));
}

static void write_field(Play *play, ens_entity entity, int number) {
    ens_world *world = play->world;
    uint8_t value = (uint8_t)below(&play->random, TABLES);
    way = (Way)below(&play->random, play->scans ? WAY_COUNT : BY_SCAN);
    int field = below(&play->random, 5);
    if (field == 0 && ens_has(world, entity, Health)) put(world, entity, Health, hp, int32_t, 8 + value);
    if (field == 1 && ens_has(world, entity, Health)) put(world, entity, Health, max, int32_t, value);
    if (field == 2 && ens_has(world, entity, Seat)) put(world, entity, Seat, table, int32_t, value);
    if (field == 3 && ens_has(world, entity, Seat))
        write_bytes(way, world, entity, ENS_TYPE(Seat), offsetof(Seat, mugs) + (size_t)number % 4, 1, &value);
    if (field == 4 && ens_has(world, entity, Floor))
        write_bytes(way, world, entity, ENS_TYPE(Floor), (size_t)tile_at(number), 1, &value);
}

static void change(Play *play) {
    static const char *const names[] = {"", "Ada", "Bo", "Cy"};
    ens_world *world = play->world;
    ens_entity *handle = &play->handles[below(&play->random, HANDLES)], entity = *handle, other = any_handle(play);
    int choice = below(&play->random, 16), number = below(&play->random, 84);
    ens_attachment attachment;
    if (!ens_alive(world, other)) other = ENS_NONE;
    if (!ens_alive(world, entity)) {
        *handle = number % 2 ? ens_spawn(world, (Health), (Seat)) : ens_spawn(world, (Health), (Floor), (Armour));
        return;
    }
    switch (choice) {
    case 0: ens_destroy(world, entity); break;
    case 1:
    case 2:
    case 3: toggle(world, entity, number); break;
    case 4:
    case 5:
        if (!is_under(world, other, entity)) ens_set_parent(world, entity, other, ENS_NONE);
        break;
    case 6: ens_shuffle(world, NULL, entity); break;
    case 7: ens_add(world, entity, Name, .text = ens_make_text(world, names[number % 4])); break;
    case 8:
        if (number % 2 && ens_attachments_of(world, entity, &attachment, 1)) {
            ens_detach(world, attachment);
        } else {
            ens_attach(world, entity, "armour", other);
        }
        break;
    case 9: ens_schedule(world, (Pay, .gold = 1), .owner = entity, .after = 1 + number % 3); break;
    case 10: ens_add(world, entity, Armour, .block = number % 3); break;
    default: write_field(play, entity, number);
    }
}

/* Anything that may also happen inside a transaction or preview. */
static void act(Play *play) {
    ens_world *world = play->world;
    int choice = below(&play->random, 16);
    Target target = choose_target(play);
    Gauge *gauge = &play->gauges[below(&play->random, GAUGES)];
    switch (choice) {
    case 0: ens_emit(world, Punch, .source = target.entity, .target = target.other, .amount = 3); break;
    case 1: ens_emit(world, Pay, .gold = target.number % 3 - 1); break;
    case 2: ens_advance(world, 1); break;
    case 3:
    case 4: aim_gauge(play, gauge); break;
    case 5: aim_roster(play, &play->rosters[target.number % LISTS]); break;
    case 6:
        if (gauge->computed.id) (void)ens_cell_get(world, gauge->computed, uint64_t);
        break;
    case 7: ens_cell_add(world, play->nudge, uint64_t, 1); break;
    default: change(play);
    }
}

static void act_a_few_times(Play *play) {
    for (int left = below(&play->random, 4); left >= 0; left--) act(play);
}

static void take_turn(Play *play) {
    ens_world *world = play->world;
    int choice = below(&play->random, 24);
    if (!play->keeps_history && ((choice >= 12 && choice <= 15) || choice == 23)) choice = 0;
    if (choice < 12 || one_in(&play->random, 4)) act_a_few_times(play);
    switch (choice) {
    case 12:
    case 13:
    case 14: ens_undo(world); break;
    case 15: ens_redo(world); break;
    case 16: assert_ok(ens_save(world, &play->save)); break;
    case 17: assert_ok(ens_load(world, play->save.bytes, play->save.size, NULL)); break;
    case 18: assert_ok(ens_clone_into(play->spare, world)); break;
    case 19: assert_ok(ens_clone_into(world, play->spare)); break;
    case 20: ens_begin(world), act_a_few_times(play), ens_abort(world); break;
    case 21: ens_begin(world), act_a_few_times(play), ens_commit(world); break;
    case 22: ens_begin_preview(world), act_a_few_times(play), ens_end_preview(world); break;
    case 23: {
        ens_moment mark = ens_mark(world);
        act_a_few_times(play);
        assert_ok(ens_rewind(world, mark));
        break;
    }
    default: break;
    }
    if (choice < 12 || choice == 15) assert_ok(ens_flush(world));
}

static void play_step(Play *play) {
    bool is_batch = one_in(&play->random, 8);
    if (is_batch) ens_begin_batch(play->world), take_turn(play);
    take_turn(play);
    if (is_batch) assert_ok(ens_end_batch(play->world));
    for (const Gauge *gauge = play->gauges; gauge < play->gauges + GAUGES; gauge++)
        CHECK(play, !gauge->play || gauge->shown == read_gauge(gauge), gauge->target);
    for (Roster *roster = play->rosters; roster < play->rosters + LISTS; roster++) {
        CHECK(play, !roster->token.id || mirrors(&roster->mirror, query_of(play->world, roster->target)),
              roster->target);
        play->moves |= roster->mirror.moves;
    }
}

static void play_seed(void *state, uint64_t seed, bool verbose) {
    Play *play = state;
    play->seed = seed;
    play->random = random_from(seed, 0);
    play->scans = one_in(&play->random, 3);
    memset(play->gauges, 0, sizeof play->gauges);
    memset(play->rosters, 0, sizeof play->rosters);
    play->keeps_history = !one_in(&play->random, 3);
    ens_world_desc desc = {.seed = seed, .history_actions = play->keeps_history ? 50 : 0};
    desc.audit = one_in(&play->random, 4);
    desc.trace = play->keeps_history && one_in(&play->random, 4);
    desc.sync_test = one_in(&play->random, 8);
    ens_world *world = play->world = ens_create_world(play->books[play->scans], &desc);
    for (int i = 0; i < HANDLES; i++) play->handles[i] = ens_spawn(world, (Health), (Seat));
    play->nudge = ens_create_cell(world, uint64_t, 0, ENS_NO_SCOPE);

    /* With few views, one cannot hide a fault by following what another should have. */
    bool is_crowded = one_in(&play->random, 2);
    for (int i = 0; i < GAUGES && is_crowded; i++) aim_gauge(play, &play->gauges[i]);
    for (int i = 0; i < LISTS && is_crowded; i++) aim_roster(play, &play->rosters[i]);
    assert_ok(ens_save(world, &play->save));
    play->spare = ens_clone(world, NULL);
    for (play->step = 0; play->step < STEPS; play->step++) {
        if (verbose) print_error("seed %llu, step %d\n", (unsigned long long)seed, play->step);
        play_step(play);
    }
    ens_destroy_world(play->spare);
    ens_destroy_world(world);
}

static void bindings_follow_random_changes_and_rerun_only_for_a_difference(void **state) {
    (void)state;
    static Play play;
    for (int scans = 0; scans < 2; scans++) play.books[scans] = write_rules(&play, scans);
    if (play_seeds(play_seed, &play, DEFAULT_SEEDS)) {
        for (int subject = 0; subject < SUBJECT_COUNT; subject++) assert_true(play.reruns[subject] > 0);
        assert_true(play.moves > 0);
    }
    ens_free_buffer(&play.save);
    for (int scans = 0; scans < 2; scans++) ens_destroy_rulebook(play.books[scans]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bindings_follow_random_changes_and_rerun_only_for_a_difference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
