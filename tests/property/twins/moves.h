/* A player is a world with a host. A move is what the host does next, and goes by the state and random numbers alone.
 */
#ifndef ENSUE_TESTS_PROPERTY_TWINS_MOVES_H
#define ENSUE_TESTS_PROPERTY_TWINS_MOVES_H

#include "rules.h"

typedef struct Player {
    Seat seat;
    ens_world *world;
    Weather *weather; /* kept from move to move; NULL if its loan has ended */
} Player;

/* Causes count only until a watcher in a phase runs. From there they go by the last write, and the settings decide
 * whether one that changed nothing can be that. `earlier_cause` never counts, since it spans a world's detours. */
static void note_commit(const ens_world *world, const ens_action *action) {
    Seat *seat = seat_of(world);
    seat->beats = fold(seat->beats, (uint64_t)action->tick);
    bool causes_count = true;
    for (const ens_beat *beat = action->beats; beat < action->beats + action->count; beat++) {
        causes_count &= beat->kind != ENS_BEAT_WATCHER;
        seat->beats = fold(fold_beat(seat->beats, world, beat), causes_count ? (uint64_t)beat->cause : 0);
        seat->tally->beats[beat->kind]++;
        tell(world, "    beat of kind %d, %s, from %s, caused by %d: %llx\n", (int)beat->kind,
             beat->event.key ? beat->event.name : "no event", beat->rule ? beat->rule : "no rule", (int)beat->cause,
             (unsigned long long)fold_beat(0, world, beat));
    }
}

static void note_surprise(const ens_error *error, void *user) {
    Seat *seat = user;
    ens_status status = error->status;
    bool provoked = status == ENS_ERROR_REJECTED || status == ENS_ERROR_RULE ||
                    (status == ENS_ERROR_MISPLACED && strstr(error->message, "nothing can wait")) ||
                    (status == ENS_ERROR_STALE && strstr(error->message, "ens_rewind"));
    if ((!provoked || seat->manner != ASKS_FREELY) && !seat->surprise.status) seat->surprise = *error;
}

/* Adds what every world of this player has. */
static ens_world_desc seated(Player *player, ens_world_desc desc) {
    desc.user = &player->seat;
    desc.on_commit = note_commit;
    desc.logger = (ens_logger){note_surprise, &player->seat};
    return desc;
}

static uint64_t outcome(Player *player, const char *call, ens_status status) {
    tell(player->world, "    %s: %s\n", call, ens_status_name(status));
    player->seat.tally->statuses[status]++;
    return status;
}

/* Writes. */

static void fill_world(ens_world *world) {
    ens_type extra = type_named(world, "Packed");
    for (int i = 0; i < seat_of(world)->crowd * 3 / 4; i++) {
        ens_entity entity = i % 5 ? ens_spawn(world, (Unit)) : ens_spawn(world, (Place), (Gauge));
        if (i % 3) ens_add_raw(world, entity, &(ens_value){.type = extra});
    }
}

static uint64_t make_writes(Player *player, Random *random) {
    ens_world *world = player->world;
    uint64_t seen = 0;
    for (int left = 1 + below(random, 4); left > 0; left--) seen = fold(seen, write_something(world, random));
    if (one_in(random, 2)) edit_ledger(world)->fuel = below(random, 16);
    if (!one_in(random, 3)) return seen;
    if (player->weather) HAPPENED(world, WROTE_KEPT_POINTER);
    if (!player->weather) player->weather = ens_edit(world, ENS_WORLD, Weather);
    player->weather->wind++;
    player->weather->rain = below(random, 2 * FORBIDDEN);
    return seen;
}

/* Actions. */

static uint64_t give_order(Player *player, Random *random) {
    Order payload = choose_payload(player->world, random);
    return outcome(player, "order", ens_emit_payload(player->world, Order, &payload));
}

static uint64_t pass_ticks(Player *player, int64_t ticks) {
    ens_progress progress = ens_advance(player->world, ticks);
    return fold((uint64_t)progress.ticks, outcome(player, "advance", progress.status));
}

/* None if none is open. */
static ens_choice choose_choice(const ens_world *world, Random *random) {
    ens_choice choices[MAX_CHOICES] = {{0}};
    uint32_t count = ens_open_choices(world, choices, MAX_CHOICES);
    if (count > 1) HAPPENED(world, ASKED_SEVERAL);
    return choices[below(random, count < MAX_CHOICES ? (int)count : MAX_CHOICES)];
}

static uint64_t answer(Player *player, Random *random) {
    ens_choice choice = choose_choice(player->world, random);
    for (int i = 0; i < MAX_RULES; i++) {
        const ens_rule_desc *rule = ens_rule_at(ens_world_rulebook(player->world), (uint32_t)i);
        if (rule && strcmp(rule->name, choice.rule) == 0) player->seat.tally->askers[rule->step]++;
    }
    return outcome(player, "answer", ens_answer(player->world, choice, (uint32_t)below(random, (int)choice.count)));
}

/* An input, a tick, a system's run or an answer: one action, if no writes await a flush. */
static uint64_t take_action(Player *player, Random *random) {
    if (ens_waiting(player->world)) return answer(player, random);
    if (one_in(random, 2)) return give_order(player, random);
    return one_in(random, 4) ? outcome(player, "run", ens_run(player->world, "muster")) : pass_ticks(player, 1);
}

static uint64_t flush(Player *player) { return outcome(player, "flush", ens_flush(player->world)); }

/* Writes, and then one or more actions. The flush comes first if it might close a choice. */
static uint64_t write_and_act(Player *player, Random *random) {
    ens_world *world = player->world;
    uint64_t seen = one_in(random, ens_waiting(world) ? 5 : 2) ? make_writes(player, random) : 0;
    if (!ens_waiting(world) || one_in(random, 8)) {
        if (one_in(random, 3)) return fold(seen, pass_ticks(player, below(random, 5)));
        if (one_in(random, 2)) return fold(seen, give_order(player, random));
    }
    seen = fold(seen, flush(player));
    return fold(seen, take_action(player, random));
}

static uint64_t transact(Player *player, Random *random) {
    ens_world *world = player->world;
    uint64_t seen = outcome(player, "begin", ens_begin(world));
    for (int left = 1 + below(random, 3); left > 0; left--)
        seen = fold(seen, one_in(random, 2) ? make_writes(player, random) : write_and_act(player, random));
    if (one_in(random, 4)) return fold(seen, outcome(player, "abort", ens_abort(world)));
    ens_status status = ens_commit(world);
    if (!status) HAPPENED(world, COMMITTED_TRANSACTION);
    return fold(seen, outcome(player, "commit", status));
}

/* It leaves nothing to flush, and returns a digest of the statuses and handles that the host saw. */
static uint64_t play_move(Player *player, Random *random) {
    ens_world *world = player->world;
    uint64_t seen;
    if (ens_waiting(world) && one_in(random, 6)) {
        seen = outcome(player, "cancel", ens_cancel_choice(world, choose_choice(world, random)));
    } else if (one_in(random, 8)) {
        seen = transact(player, random);
    } else {
        seen = one_in(random, 8) ? make_writes(player, random) : write_and_act(player, random);
    }
    return fold(seen, flush(player));
}

#endif
