/* The twins' rules. They keep nothing outside the world. Those that act burn its fuel, which is why every action ends.
 * Each rule's user pointer counts its runs. */
#ifndef ENSUE_TESTS_PROPERTY_TWINS_RULES_H
#define ENSUE_TESTS_PROPERTY_TWINS_RULES_H

#include "writes.h"

static const Ledger *ledger_of(const ens_world *world) { return ens_get(world, ENS_WORLD, Ledger); }
static Ledger *edit_ledger(ens_world *world) { return ens_edit(world, ENS_WORLD, Ledger); }

static void witness(ens_world *world, uint64_t seen) {
    uint64_t digest = (ledger_of(world)->digest ^ seen) * GOLDEN + 1;
    ens_set(world, ENS_WORLD, Ledger, digest, digest ^ digest >> 32);
}

static void count_run(const ens_call *call) {
    Counter *counter = call->user;
    counter->runs++;
    tell(call->world, "      %s runs for %llx, notice %u, after %llx\n", counter->rule,
         (unsigned long long)call->entity.id, (unsigned)call->notice,
         (unsigned long long)ledger_of(call->world)->digest);
}

static Order *payload_of(const ens_call *call) { return ens_event_raw(call, call->type); }

/* What rules do. */

/* Nothing can wait inside ens_resolve or a transaction. And an answer goes ahead of every event, so it keeps the place
 * that ens_emit_next would give it only if it is the first of its beat. `must_queue` is set in both cases. Free play
 * mostly avoids the first, and ignores the second. */
static bool may_go_ahead(ens_world *world, Random *random) {
    if (ledger_of(world)->must_queue) return plays_freely(world) && one_in(random, 8);
    edit_ledger(world)->must_queue = !plays_freely(world);
    return true;
}

static void send_echo(ens_world *world, Random *random) {
    Order payload = choose_payload(world, random);
    ens_emit_next_raw(ens_emitter_of(world), ENS_TYPE(Echo), &payload);
}

static void ask_freely(ens_world *world, Random *random) {
    for (int players = one_in(random, 3) ? 3 : 1; players > 0; players--) {
        Order options[3];
        ens_ask_desc desc = {.count = 1 + (uint32_t)below(random, COUNT_OF(options))};
        for (uint32_t i = 0; i < desc.count; i++) options[i] = choose_payload(world, random);
        desc.player = one_in(random, 3) ? ENS_NONE : choose_entity(world, random);
        desc.cancellable = !one_in(random, 3);
        ens_type event = one_in(random, 4) ? choose_event(random) : ENS_TYPE(Pick);
        if (!ens_choice_of(world, desc.player).ticket) ens_ask_raw(world, event, options, &desc);
    }
}

static void ask(ens_world *world, Random *random) {
    if (ens_ended(world) || !may_go_ahead(world, random)) return;
    Order option = choose_payload(world, random);
    ens_ask_desc desc = {.count = 1, .cancellable = one_in(random, 2)};
    switch (seat_of(world)->manner) {
    case ASKS_FREELY: ask_freely(world, random); break;
    case ASKS_ONE_OPTION: ens_ask_raw(world, ENS_TYPE(Pick), &option, &desc); break;
    case EMITS_THE_OPTION: ens_emit_next_raw(ens_emitter_of(world), ENS_TYPE(Pick), &option); break;
    }
    if (one_in(random, 4)) send_echo(world, random);
}

static void send_event(ens_world *world, Random *random) {
    Order payload = choose_payload(world, random);
    ens_emit_raw(ens_emitter_of(world), choose_event(random), &payload);
}

static void resolve_event(ens_world *world, Random *random) {
    Order payload = choose_payload(world, random);
    bool must_queue = ledger_of(world)->must_queue;
    edit_ledger(world)->must_queue = true;
    witness(world, ens_resolve_raw(world, choose_event(random), &payload));
    witness(world, (uint64_t)payload.power);
    edit_ledger(world)->must_queue = must_queue;
}

static void transact_in_rule(ens_world *world, Random *random) {
    uint64_t seen = ens_begin(world);
    for (int left = 1 + below(random, 3); left > 0; left--) seen = fold(seen, write_something(world, random));
    if (one_in(random, 2)) send_event(world, random);
    witness(world, fold(seen, one_in(random, 2) ? ens_commit(world) : ens_abort(world)));
}

static void act(ens_world *world, Random *random) {
    int deed = below(random, 100);
    if (deed < 55) {
        witness(world, write_something(world, random));
    } else if (deed < 73) {
        send_event(world, random);
    } else if (deed < 82) {
        ask(world, random);
    } else if (deed < 87) {
        if (may_go_ahead(world, random)) send_echo(world, random);
    } else if (deed < 92) {
        resolve_event(world, random);
    } else if (deed < 97) {
        transact_in_rule(world, random);
    } else if (plays_freely(world)) {
        ens_halt(world);
        if (deed == 99) ens_fail(world, "the rule gives up");
    }
}

static void meddle(ens_world *world) {
    Random random = random_from(ledger_of(world)->digest, 0);
    for (int left = below(&random, 4); left > 0 && ledger_of(world)->fuel > 0; left--) {
        edit_ledger(world)->fuel--;
        act(world, &random);
    }
}

/* Events. */

static void allow(ens_call *call) {
    count_run(call);
    bool is_option = call->type.key == ENS_TYPE(Pick).key;
    if (!payload_of(call)->power && (!is_option || plays_freely(call->world))) ens_refuse(call, "it is too weak");
}

static void soften(ens_call *call) {
    count_run(call);
    Order *payload = payload_of(call);
    if (payload->power == 11) ens_cancel(call);
    payload->power = (payload->power + 1) / 2;
    payload->word = ens_make_text(call->world, payload->power % 2 ? "soft" : "softer");
}

/* A rule with no role is shown the player of an answer, but nobody if the same event was emitted. */
static void handle(ens_call *call) {
    count_run(call);
    ens_world *world = call->world;
    bool is_option = call->type.key == ENS_TYPE(Pick).key;
    uint64_t seen = fold(is_option && !plays_freely(world) ? 0 : call->entity.id, call->timer.id);
    seen = fold_value(fold(seen, call->attachment.id), world, call->type, payload_of(call));
    witness(world, fold_value(seen, world, ENS_TYPE(Unit), ens_find_last(world, payload_of(call)->target, Unit)));
    meddle(world);
}

static void come_first(ens_call *call) {
    edit_ledger(call->world)->must_queue = false;
    handle(call);
}

static void obey(ens_call *call) {
    edit_ledger(call->world)->fuel = 2 * payload_of(call)->power;
    handle(call);
    meddle(call->world);
}

static void wound(ens_call *call) {
    count_run(call);
    ens_edit(call->world, call->entity, Unit)->hp -= payload_of(call)->power / 3;
    payload_of(call)->power++;
}

/* Checks and watchers. */

static void clamp_hp(ens_call *call) {
    count_run(call);
    if (ens_after(call, Unit)->hp > HIGHEST) ens_proposed(call, Unit)->hp = HIGHEST;
}

static void reject_mood(ens_call *call) {
    count_run(call);
    if (ens_after(call, Unit)->mood == FORBIDDEN && plays_freely(call->world)) ens_refuse(call, "not that mood");
}

static void reject_scale(ens_call *call) {
    count_run(call);
    if (ens_after(call, Chart)->scale == FORBIDDEN && plays_freely(call->world)) ens_refuse(call, "not that scale");
}

static void look(ens_call *call) {
    count_run(call);
    ens_world *world = call->world;
    uint64_t seen = fold(fold(fold(call->entity.id, call->notice), call->holder.id), call->attachment.id);
    if (call->type.key && describe(world, call->type)->size && call->type.key != ENS_TYPE(ens_child).key) {
        seen = fold_value(seen, world, call->type, ens_before_raw(call, call->type));
        seen = fold_value(seen, world, call->type, ens_after_raw(call, call->type));
    }
    witness(world, ens_alive(world, call->entity) ? seen : fold_components(seen, world, call->entity));
}

static void react(ens_call *call) {
    look(call);
    if (ledger_of(call->world)->digest % 2) meddle(call->world);
}

static void see_batch(ens_call *call) {
    count_run(call);
    for (uint32_t i = 0; i < call->count; i++) witness(call->world, call->entities[i].id);
}

static void die(ens_call *call) {
    count_run(call);
    ens_destroy(call->world, call->entity);
    edit_ledger(call->world)->deaths++;
}

/* Systems, timers and endings. */

static void take_turn(ens_call *call) {
    count_run(call);
    witness(call->world, fold(call->entity.id, call->timer.id));
    meddle(call->world);
}

static void refuel(ens_call *call) {
    edit_ledger(call->world)->fuel = 12;
    take_turn(call);
}

static void drift(ens_call *call) {
    count_run(call);
    const Place *place = ens_get(call->world, call->entity, Place);
    uint32_t neighbours = ens_count(ens_lookup(call->world, (Place, .x = place->x, .y = place->y)));
    ens_changes_set(call->changes, call->entity, Place, x, (int16_t)((place->x + (int)neighbours) % 4));
}

static void plan(ens_call *call) {
    count_run(call);
    Random random = random_from(ledger_of(call->world)->digest, 1);
    plan_changes(call->world, &random, call->changes);
}

static void count_the_dead(ens_call *call) {
    count_run(call);
    if (ledger_of(call->world)->deaths < seat_of(call->world)->last_death) return;
    payload_of(call)->word = ens_make_text(call->world, "too many have died");
    ens_end(call);
}

static void heed_the_storm(ens_call *call) {
    count_run(call);
    const Weather *weather = ens_get(call->world, ENS_WORLD, Weather);
    if (weather->wind > seat_of(call->world)->last_death && weather->rain == FORBIDDEN) ens_end(call);
}

/* The rulebook. */

static void define_misaligned(ens_rulebook *book, const char *name, uint32_t elements) {
    const ens_field_desc fields[] = {
        {.name = "flag", .kind = ENS_FIELD_INT8},
        {.name = "numbers", .kind = ENS_FIELD_INT64, .count = elements, .offset = 1},
        {.name = "text", .kind = ENS_FIELD_TEXT, .offset = 1 + 8 * elements},
        {.name = "real", .kind = ENS_FIELD_FLOAT, .offset = 11 + 8 * elements},
    };
    ens_define_type(book, &(ens_type_desc){name, ENS_TYPE_COMPONENT, fields, COUNT_OF(fields), 15 + 8 * elements});
}

static void define_data(ens_rulebook *book) {
    ens_define(book, Unit, Cursed, Place, Name, Chart, Gauge, Aim, Leash, Weather, Ledger);
    ens_define(book, Order, Hit, Strike, Sweep, Echo, Pick, Over);
    define_misaligned(book, "Packed", 2);
    define_misaligned(book, "Slab", 41);
    ens_scan(book, Gauge);
    ens_scan(book, Weather);
    ens_index(book, Place, "x, y");
    ens_index(book, Name, "text");
    ens_link(book, Aim, "target", ENS_LINK_CLEAR);
    ens_link(book, Leash, "target", ENS_LINK_DESTROY);
    ens_define_phase(book, "strike", Strike);
    ens_define_phase(book, "sweep", Sweep);
    ens_define_dice(book, "loot");
    ens_define_prefab(book, ("coin"), (Place), (Name, .text = ens_constant_text(book, "n1")));
    ens_define_prefab(book, ("hero", .children = "coin, coin"), (Unit, .hp = 6), (Gauge), (Chart));
}

#define RULE(step_, name_, run_, ...) \
    { .step = ENS_STEP_##step_, .name = name_, .run = run_, __VA_ARGS__ }
#define ON(Type)      .type = ENS_TYPE(Type)
#define WITH(Type)    .with = {{ENS_TYPE(Type)}}
#define WITHOUT(Type) .without = {{ENS_TYPE(Type)}}
#define ANY_CHANGE    .on = (ENS_CHANGED | ENS_ADDED | ENS_REMOVED)

/* Unless `readers` is 0, it leaves out some watchers, so that less is journaled. */
static void define_rules(ens_rulebook *book, Counter *counters, uint64_t readers) {
    const ens_rule_desc rules[] = {
        RULE(GUARD, "allow orders", allow, ON(Order)),
        RULE(GUARD, "allow strikes", allow, ON(Strike)),
        RULE(GUARD, "allow picks", allow, ON(Pick)),
        RULE(HOOK, "soften orders", soften, ON(Order), .role = "target", WITH(Cursed)),
        RULE(HOOK, "soften hits", soften, ON(Hit), .role = "target", WITH(Unit)),
        RULE(HOOK, "ward softens", soften, ON(Strike), .role = "target", .bundle = "ward"),
        RULE(REDUCE, "obey", obey, ON(Order)),
        RULE(REDUCE, "wound", wound, ON(Hit), .role = "target", WITH(Unit)),
        RULE(REDUCE, "hit", handle, ON(Hit)),
        RULE(REDUCE, "strike", handle, ON(Strike)),
        RULE(REDUCE, "strike wounds", wound, ON(Strike), .role = "target", WITH(Unit), .priority = 1),
        RULE(REDUCE, "sweep", handle, ON(Sweep)),
        RULE(REDUCE, "sweep plans", plan, ON(Sweep), .pure = true),
        RULE(REDUCE, "echo", come_first, ON(Echo)),
        RULE(REDUCE, "pick", come_first, ON(Pick)),
        RULE(REDUCE, "over", handle, ON(Over)),
        RULE(AFTER, "the cursed hear", handle, ON(Sweep), WITH(Cursed), .order_by = "Unit.hp"),
        RULE(AFTER, "thorns prick", handle, ON(Hit), .role = "target", .bundle = "thorns"),

        RULE(CHECK, "clamp hp", clamp_hp, ON(Unit), .field = "hp"),
        RULE(CHECK, "reject mood", reject_mood, ON(Unit), .field = "mood"),
        RULE(CHECK, "reject scale", reject_scale, ON(Chart), .field = "scale"),

        RULE(WATCH, "die", die, ON(Unit), .field = "hp", ENS_FALLS_TO(0), .phase = "strike"),
        RULE(WATCH, "unit", react, ON(Unit), ANY_CHANGE),
        RULE(WATCH, "names", look, ON(Name), ANY_CHANGE),
        RULE(WATCH, "weather", react, ON(Weather)),
        RULE(WATCH, "places", NULL, ON(Place), ANY_CHANGE, .begin = see_batch, .end = see_batch),
        RULE(WATCH, "ward follows", react, ON(Unit), ANY_CHANGE, .bundle = "ward"),
        RULE(WATCH, "units at strike", react, ON(Unit), ANY_CHANGE, .phase = "strike"),
        RULE(WATCH, "charts at strike", look, ON(Chart), ANY_CHANGE, .phase = "strike"),
        RULE(WATCH, "curses at strike", react, ON(Cursed), .phase = "strike"),
        RULE(WATCH, "able at strike", react, WITH(Unit), WITHOUT(Cursed), .phase = "strike"),
        RULE(WATCH, "weather at strike", look, ON(Weather), .phase = "strike"),
        RULE(WATCH, "names at sweep", react, ON(Name), ANY_CHANGE, .phase = "sweep"),
        RULE(WATCH, "gauges at sweep", look, ON(Gauge), ANY_CHANGE, .phase = "sweep", .begin = see_batch),
        RULE(WATCH, "lost places at sweep", react, ON(Place), .on = ENS_REMOVED, WITH(Name), .phase = "sweep"),
        RULE(WATCH, "aims at sweep", look, ON(Aim), ANY_CHANGE, .phase = "sweep"),
        RULE(WATCH, "parents at sweep", look, ON(ens_child), ANY_CHANGE, .field = "parent", .phase = "sweep"),
        RULE(WATCH, "uncharted at sweep", look, WITHOUT(Chart), .phase = "sweep"),
        RULE(WATCH, "packed at sweep", look, .type = ens_type_named(book, "Packed"), ANY_CHANGE, .phase = "sweep"),
        RULE(WATCH, "slabs at sweep", look, .type = ens_type_named(book, "Slab"), ANY_CHANGE, .phase = "sweep"),
        RULE(WATCH, "thorns follow at sweep", react, ON(Unit), ANY_CHANGE, .bundle = "thorns", .phase = "sweep"),
        RULE(WATCH, "ward follows placing", look, WITH(Place), .bundle = "ward", .phase = "strike"),

        RULE(EVERY, "fester", take_turn, WITH(Cursed), .period = 2),
        RULE(EVERY, "toll", take_turn, .period = 7),
        RULE(SYSTEM, "dawn", refuel, .period = 2, .priority = 1),
        RULE(SYSTEM, "drift", drift, WITH(Place), .period = 4, .pure = true),
        RULE(SYSTEM, "aim", take_turn, WITH(Aim), .period = 2, .phase = "strike"),
        RULE(SYSTEM, "dusk", take_turn, .period = 2, .phase = "sweep"),
        RULE(SYSTEM, "muster", refuel, .manual = true),
        RULE(ENDING, "count the dead", count_the_dead, ON(Over), .phase = "sweep"),
        RULE(ENDING, "heed the storm", heed_the_storm, ON(Over)),
    };
    _Static_assert(COUNT_OF(rules) <= MAX_RULES, "each rule needs a counter");
    Random random = random_from(readers, 2);
    for (int i = 0; i < COUNT_OF(rules); i++) {
        ens_rule_desc rule = rules[i];
        rule.user = &counters[i];
        counters[i].rule = rule.name;
        if (!readers || rule.step != ENS_STEP_WATCH || one_in(&random, 2)) ens_define_rule(book, &rule);
    }
}

static ens_rulebook *create_rulebook(Counter *counters, uint64_t readers) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    assert_non_null(book);
    define_data(book);
    define_rules(book, counters, readers);
    assert_ok(ens_take_rulebook_error(book).status);
    return book;
}

#endif
