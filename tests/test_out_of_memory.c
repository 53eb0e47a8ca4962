/* Fails each allocation of a small but broad game in turn. The step that wanted it reports that, changes nothing, and
 * can be tried again; and nothing leaks. */
#include "tally.h"

ENS_ENUM(Team, RED, BLUE);
ENS_COMPONENT(Health, (int32_t, hp, 10), (Team, team));
ENS_COMPONENT(Position, (int32_t, x), (ens_entity, leader));
ENS_COMPONENT(Label, (ens_text, name), ENS_LIST(ens_text, titles));
ENS_COMPONENT(Map, ENS_ARRAY(uint8_t, tiles, 600));
ENS_COMPONENT(Heat, (int32_t, degrees));
ENS_TAG(Poisoned);
ENS_SINGLETON(Score, (int32_t, points));
ENS_EVENT(Damage, (ens_entity, target), (int32_t, amount), (ens_text, cause));
ENS_EVENT(Muster, (int32_t, count));
ENS_EVENT(Victory);

typedef struct Trial {
    Tally tally;
    ens_rulebook *book;
    ens_world *world;
    ens_entity hero, orc, rat;
    int errors;
    uint64_t hash;
} Trial;

static void note_lack(const ens_error *error, void *user) {
    if (error->status != ENS_ERROR_MEMORY) fail_msg("%s", error->message);
    ((Trial *)user)->errors++;
}

static void gain(ens_call *call) { ens_edit(call->world, ENS_WORLD, Score)->points++; }
static void soften(ens_call *call) { ens_event(call, Damage)->amount--; }
static void sting(ens_call *call) { ens_emit_next(call->world, Damage, .target = call->entity, .amount = 3); }
static void die(ens_call *call) { ens_destroy(call->world, call->entity); }
static void warm(ens_call *call) { ens_changes_set(call->changes, call->entity, Heat, degrees, ens_now(call->world)); }

static void wound(ens_call *call) {
    ens_edit(call->world, call->entity, Health)->hp -=
        ens_event(call, Damage)->amount + ens_roll(call->world, "hit", 2);
}

static void clamp(ens_call *call) {
    if (ens_after(call, Health)->hp < 0) ens_proposed(call, Health)->hp = 0;
}

static void muster(ens_call *call) {
    ens_world *world = call->world;
    for (int i = 0; i < ens_event(call, Muster)->count; i++) {
        ens_entity rat = ens_spawn(world, (Health, .hp = 4 + i), (Position, .x = i % 20));
        if (i % 16 == 0) ens_add(world, rat, Poisoned);
        if (i % 32 == 0) ens_resolve(world, Damage, (&(Damage){rat, 1, ens_make_text(world, "crush")}));
    }
}

static void march(ens_call *call) {
    ens_world *world = call->world;
    for (ens_query q = ens_select(world, ENS_WITH(Position)); ens_next_page(&q);) {
        Position *positions = ens_run_edit(&q, Position);
        for (int i = 0; i < q.count; i++) positions[q.rows[i]].x++;
    }
    for (ens_query q = ens_select(world, ENS_WITH(Map)); ens_next_run(&q);) ens_run_edit(&q, Map)->tiles[500]++;
    for (ens_query q = ens_lookup(world, (Position, .x = 5), .order_by = "Health.hp"); ens_next(&q);) {
        ens_begin(world);
        ens_emit(world, Damage, .target = q.entity, .amount = 2);
        ens_commit(world);
    }
}

static void win(ens_call *call) {
    if (ens_now(call->world) == 5) ens_end(call);
}

static ens_status status_of(uint64_t id) { return id ? ENS_OK : ENS_ERROR_MEMORY; }

static ens_status define_sword(ens_rulebook *book) {
    ens_text name = ens_constant_text(book, "sword");
    ens_list titles = name.id ? ens_constant_list(book, ens_text, &name, 1) : (ens_list){0};
    return status_of(titles.id && ens_define_prefab(book, ("sword"), (Label, .name = name, .titles = titles)).id);
}

/* ENS_ENDED once there are no more steps. */
static ens_status define(ens_rulebook *book, int step) {
    switch (step) {
    case 0: return ens_define(book, Health);
    case 1: return ens_define(book, Position);
    case 2: return ens_define(book, Label);
    case 3: return ens_define(book, Map);
    case 4: return ens_define(book, Heat);
    case 5: return ens_define(book, Poisoned);
    case 6: return ens_define(book, Score);
    case 7: return ens_define(book, Damage);
    case 8: return ens_define(book, Muster);
    case 9: return ens_define(book, Victory);
    case 10: return ens_index(book, Position, "x");
    case 11: return ens_link(book, Position, "leader", ENS_LINK_DESTROY);
    case 12: return ens_scan(book, Heat);
    case 13: return ens_define_dice(book, "hit");
    case 14: return ens_define_phase(book, "late", Victory);
    case 15: return ens_define_aspect(book, "sick", ENS_WITH(Health, Poisoned));
    case 16: return define_sword(book);
    case 17:
        return status_of(ens_define_prefab(book, ("unit", .children = "sword, sword"), (Health), (Map), (Heat)).id);
    case 18: return ens_hook(book, Damage, soften, .role = "target", .bundle = "armour");
    case 19: return ens_watch(book, Health, gain, .name = "dented", .bundle = "armour");
    case 20: return ens_reduce(book, Damage, wound, .role = "target", ENS_WITH(Health));
    case 21: return ens_reduce(book, Muster, muster);
    case 22: return ens_check(book, Health, clamp);
    case 23: return ens_watch(book, Health, die, .field = "hp", ENS_FALLS_TO(0), .phase = "late");
    case 24: return ens_watch(book, Position, gain, .name = "moved", .end = gain, .order_by = "Health.hp");
    case 25: return ens_watch(book, Map, gain, .name = "explored");
    case 26: return ens_watch(book, Heat, gain, .name = "warmed");
    case 27: return ens_every(book, 2, sting, .aspect = "sick");
    case 28: return ens_system(book, march);
    case 29: return ens_system(book, warm, ENS_WITH(Heat), .pure = true);
    case 30: return ens_ending(book, Victory, win);
    default: return ENS_ENDED;
    }
}

static ens_status apply_changes(Trial *t) {
    ens_changes *changes = ens_create_changes(t->world);
    if (!changes) return ENS_ERROR_MEMORY;
    ens_entity squire = ens_changes_spawn(changes, ens_prefab_named(t->book, "unit"));
    ens_changes_add(changes, squire, Position, .leader = t->orc);
    ens_changes_set_parent(changes, squire, t->hero);
    ens_changes_set(changes, t->hero, Map, tiles[7], 7);
    ens_changes_remove(changes, t->orc, Map);
    ens_status status = ens_apply(t->world, changes);
    ens_destroy_changes(changes);
    return status;
}

static ens_status rename_in_a_transaction(Trial *t) {
    ens_world *world = t->world;
    ens_begin(world);
    ens_text titles[40] = {ens_make_text(world, "the Bold")};
    ens_add(world, t->hero, Label, .name = ens_make_text(world, "Kay"),
            .titles = ens_make_list(world, ens_text, titles, 40));
    ens_begin(world);
    ens_edit(world, t->hero, Map)->tiles[300] = 3;
    ens_status inner = ens_commit(world);
    if (inner) return ens_abort(world), inner;
    return ens_commit(world);
}

static ens_status evaluate(Trial *t) {
    ens_evaluation report;
    return ens_evaluate(t->world, Damage, (&(Damage){.target = t->hero, .amount = 5}), &report);
}

static ens_status tick(ens_world *world) {
    ens_status status = ens_advance(world, 1).status;
    return status == ENS_ENDED ? ENS_OK : status;
}

/* When these fail, the host's writes stand and their reactions are lost, so the game may take another course. */
enum { FIRST_FLUSH = 10, SECOND_FLUSH = 18 };

static ens_status play(Trial *t, int step) {
    ens_world *world = t->world;
    ens_prefab unit = ens_prefab_named(t->book, "unit");
    switch (step) {
    case 0: return status_of((t->hero = ens_spawn_from(world, unit, (Position, .x = 1))).id);
    case 1: return status_of((t->orc = ens_spawn_from(world, unit, (Health, .team = BLUE))).id);
    case 2: return status_of((t->rat = ens_spawn(world, (Position, .leader = t->orc), (Health))).id);
    case 3: return ens_add(world, t->hero, Poisoned);
    case 4: return ens_set_parent(world, t->rat, t->hero, ens_child_at(world, t->hero, 0));
    case 5: return status_of(ens_attach(world, t->hero, "armour", ens_child_at(world, t->hero, -1)).id);
    case 6: return status_of(ens_schedule(world, (Muster, .count = 3), .owner = t->hero, .period = 2).id);
    case 7: return status_of(ens_schedule(world, (Damage, .target = t->rat), .owner = t->orc, .after = 9).id);
    case 8: return ens_shuffle(world, NULL, t->hero);
    case 9: return apply_changes(t);
    case FIRST_FLUSH: return ens_flush(world);
    case 11: return evaluate(t);
    case 12: return ens_emit(world, Muster, .count = 70);
    case 13: return rename_in_a_transaction(t);
    case 14: return tick(world);
    case 15: return ens_set(world, t->hero, Map, tiles[9], 9);
    case 16: return ens_destroy(world, t->orc);
    case 17: return ens_remove(world, t->hero, Label);
    case SECOND_FLUSH: return ens_flush(world);
    default: return ens_ended(world) ? ENS_ENDED : tick(world);
    }
}

static void mix(Trial *t, uint64_t value) { t->hash = (t->hash ^ value) * 0x100000001B3U + (t->hash >> 40); }

static void mix_text(Trial *t, ens_text text) {
    for (const char *at = ens_text_chars(t->world, text); *at; at++) mix(t, (unsigned char)*at);
}

static void mix_entity(Trial *t, ens_entity entity) {
    const ens_world *world = t->world;
    mix(t, entity.id);
    mix(t, ens_has(world, entity, Poisoned));
    const ens_type plain[] = {ENS_TYPE(Health), ENS_TYPE(Map), ENS_TYPE(Heat), ENS_TYPE(Score)};
    for (int i = 0; i < 4; i++) {
        const unsigned char *bytes = ens_find_raw(world, entity, plain[i]);
        for (uint32_t at = bytes ? ens_describe(t->book, plain[i])->size : 0; at-- > 0;) mix(t, bytes[at]);
    }
    const Position *position = ens_find(world, entity, Position);
    if (position) mix(t, position->leader.id * 1000 + (uint64_t)position->x);
    const Label *label = ens_find(world, entity, Label);
    if (label) mix_text(t, label->name);
    if (label) mix_text(t, ens_list_items(world, ens_text, label->titles)[0]);
    for (int32_t i = 0; i < (int32_t)ens_child_count(world, entity); i++) mix(t, ens_child_at(world, entity, i).id);
    ens_timer timers[4];
    for (uint32_t i = ens_timers_of(world, entity, timers, 4); i-- > 0;) {
        mix(t, timers[i].id + (uint64_t)ens_read_timer(world, timers[i]).due);
    }
    mix(t, ens_attachments_of(world, entity, NULL, 0));
}

/* It steps by runs, which take no buffer, so that it warms nothing up for the game. */
static uint64_t digest(Trial *t) {
    t->hash = (uint64_t)ens_now(t->world) * 2 + ens_ended(t->world);
    mix_entity(t, ENS_WORLD);
    for (ens_query q = ens_select(t->world); ens_next_run(&q);) {
        for (int i = 0; i < q.count; i++) mix_entity(t, ens_run_entity(&q, i));
    }
    return t->hash;
}

/* Whether the step failed. If so, it must have said why, and memory is plentiful from now on. */
static bool failed(Trial *t, ens_status status) {
    if (status == ENS_OK || status == ENS_ENDED) return false;
    assert_status(status, ENS_ERROR_MEMORY);
    assert_true(t->tally.failures > 0 && t->errors > 0);
    t->tally.fail_to = 0;
    t->errors = 0;
    return true;
}

static void set_up_game(Trial *t) {
    ens_rulebook_desc desc = {.allocator = tally_allocator(&t->tally), .logger = {note_lack, t}};
    do {
        t->book = ens_create_rulebook(&desc);
    } while (failed(t, status_of(t->book != NULL)));
    for (int step = 0;; step++) {
        ens_status status = define(t->book, step);
        if (status == ENS_ENDED) break;
        if (!failed(t, status)) continue;
        assert_status(ens_take_rulebook_error(t->book).status, ENS_ERROR_MEMORY);
        assert_ok(define(t->book, step));
    }
}

/* Returns the last digest, or 0 if a flush failed. */
static uint64_t run_trial(Trial *t, bool audit) {
    set_up_game(t);
    do {
        t->world = ens_create_world(t->book, &(ens_world_desc){.audit = audit});
    } while (failed(t, status_of(t->world != NULL)));

    bool on_course = true;
    for (int step = 0;; step++) {
        uint64_t before = digest(t);
        ens_status status = play(t, step);
        if (status == ENS_ENDED) break;
        if (!failed(t, status)) continue;
        if (step == FIRST_FLUSH || step == SECOND_FLUSH) {
            on_course = false;
        } else if (digest(t) != before) {
            fail_msg("request %zu failed step %d, which changed the world", t->tally.fail_from, step);
        }
        assert_ok(play(t, step));
    }
    uint64_t last = on_course ? digest(t) : 0;
    ens_destroy_world(t->world);
    ens_destroy_rulebook(t->book);
    assert_true(t->tally.bytes == 0 && t->tally.blocks == 0);
    return last;
}

static void fail_each_request(bool audit, bool and_the_rest) {
    Trial whole = {0};
    uint64_t expected = run_trial(&whole, audit);
    assert_true(whole.tally.requests > 100 && whole.errors == 0);
    for (size_t request = 1; request <= whole.tally.requests; request++) {
        Trial t = {.tally = {.fail_from = request, .fail_to = and_the_rest ? SIZE_MAX : request}};
        uint64_t last = run_trial(&t, audit);
        if (last && last != expected) fail_msg("after request %zu failed, the game took another course", request);
    }
}

static void any_one_allocation_may_fail(void **state) {
    (void)state;
    fail_each_request(false, false);
}

static void memory_may_run_out_for_good_at_any_allocation(void **state) {
    (void)state;
    fail_each_request(false, true);
}

static void any_one_allocation_may_fail_in_an_audited_world(void **state) {
    (void)state;
    fail_each_request(true, false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_one_allocation_may_fail),
        cmocka_unit_test(memory_may_run_out_for_good_at_any_allocation),
        cmocka_unit_test(any_one_allocation_may_fail_in_an_audited_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
