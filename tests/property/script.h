/* The operations that have others inside them, which are loops, transactions and actions; and what the rules do. */
#ifndef ENSUE_TESTS_PROPERTY_SCRIPT_H
#define ENSUE_TESTS_PROPERTY_SCRIPT_H

#include "script_history.h"
#include "script_writes.h"

enum { MAX_NESTING = 4, LARGEST_STEP = 1024 };

static void operate(Script *script, int most);

/* Loops. */

typedef struct Rows {
    Type type;
    void *pointers[LARGEST_STEP];
    int epoch, removals; /* when they were borrowed */
} Rows;

static void borrow_rows(Script *script, Loop *loop, Rows *rows) {
    script->side->borrow(script->side, loop, rows->type, rows->pointers);
    rows->epoch = script->epoch;
    rows->removals = script->removals;
}

/* Gives every row that is still there, or some, one new value. */
static void write_rows(Script *script, const Loop *loop, const Rows *rows) {
    Part part = choose_assignment(script, rows->type);
    int odds = chance(script, 3) ? 1 : 1 + choose(script, loop->at.count + 1);
    for (int i = 0; i < loop->at.count; i++) {
        if (chance(script, odds) && has(script, loop->at.items[i], rows->type)) assign(rows->pointers[i], &part);
    }
    note(script, WROTE_ROWS, rows->type, part.field, odds);
}

/* Writes before and after other operations, and returns whether the rows are still good. */
static bool visit_rows(Script *script, Loop *loop, Rows *rows, bool busy) {
    borrow_rows(script, loop, rows);
    if (!chance(script, 3)) write_rows(script, loop, rows);
    if (!busy) return true;
    operate(script, 4);

    /* A large component is stored alone, so its row ends with it. */
    bool expired = rows->epoch != script->epoch;
    if (script->leaving || (rows->type == GRID && (expired || rows->removals != script->removals))) return false;
    if (expired) borrow_rows(script, loop, rows);
    if (!chance(script, 3)) write_rows(script, loop, rows);
    if (chance(script, 4)) look_up(script);
    return true;
}

static void note_step(Script *script, const Loop *loop) {
    Id first = loop->at.items[0], last = loop->at.items[loop->at.count - 1];
    NoteKind kind = loop->stepping == BY_ENTITY     ? AT_ENTITY
                    : loop->stepping == BY_RUN      ? AT_RUN
                    : slot_of(first) < LARGEST_STEP ? AT_PAGE
                                                    : AT_FAR_PAGE;
    note(script, kind, first, last, loop->at.count, digest_ids(&loop->at));
}

static void run_loop(Script *script) {
    Loop loop;
    Rows rows;
    do rows.type = choose_type(script);
    while (rows.type == STUNNED || rows.type == LEASH);
    loop.aspect = (Aspect){.with = BIT(rows.type)};
    if (chance(script, 4)) loop.aspect.with |= BIT(BODY);
    if (chance(script, 4)) loop.aspect.without = BIT(STUNNED);
    if (chance(script, 8)) loop.aspect.any = (BIT(TILE) | BIT(GAUGE) | BIT(CHILD)) & ~loop.aspect.with;
    loop.stepping = chance(script, 6) ? BY_ENTITY : chance(script, 2) ? BY_RUN : BY_PAGE;
    loop.started = false;

    if (script->loops++) note(script, NESTED_LOOP, script->loops);
    for (int busy_steps = 2; !script->leaving && script->side->step(script->side, &loop);) {
        note_step(script, &loop);
        int row = choose(script, loop.at.count);
        script->recent = loop.at.items[row];
        bool busy = chance(script, 2) && busy_steps-- > 0, good = false;
        if (loop.stepping != BY_ENTITY) {
            good = visit_rows(script, &loop, &rows, busy);
        } else if (busy) {
            operate(script, 4);
        }
        if (!chance(script, loop.at.count > 16 || busy ? 5 : 30)) continue;

        /* Without a next step, the last one's rows stay good. */
        bool ended = chance(script, 3);
        if (ended) script->side->end_loop(script->side, &loop);
        if (!ended && good && has(script, loop.at.items[row], rows.type))
            keep_loan(script, rows.pointers[row], loop.at.items[row], rows.type);
        note(script, LEFT_LOOP, ended);
        break;
    }
    script->loops--;
}

/* Transactions and actions. */

static void transact(Script *script) {
    Side *side = script->side;
    bool is_preview = !script->call && chance(script, 4);
    ens_status status = is_preview ? side->begin_preview(side) : side->begin(side);
    int depth = ++script->transactions;
    note(script, status ? BEGAN_DOOMED : depth > 1 ? BEGAN_NESTED : BEGAN, depth, status);
    expire_pointers(script);
    operate(script, 6);
    script->transactions--;
    if (is_preview) {
        side->end_preview(side);
        note(script, PREVIEWED, depth);
    } else if (chance(script, 3)) {
        side->abort(side);
        note(script, script->call ? RULE_ABORTED : ABORTED, depth);
    } else {
        status = side->commit(side);
        note(script, status ? COMMIT_FAILED : script->call ? RULE_COMMITTED : COMMITTED, depth, status);
    }
    expire_pointers(script);
}

static void flush(Script *script) { flush_writes(script); }

static void input(Script *script) {
    Event event = choose_event(script);
    ens_status status = script->side->emit(script->side, event, false);
    note(script, !status ? INPUT_DONE : status == ENS_REFUSED ? INPUT_REFUSED : INPUT_FAILED, event.type, status);
    expire_pointers(script);
}

static void advance(Script *script) {
    ens_progress progress = script->side->advance(script->side, choose(script, 4));
    note(script, progress.status ? ADVANCE_FAILED : ADVANCED, progress.ticks, progress.status);
    expire_pointers(script);
}

static void emit(Script *script) {
    Event event = choose_event(script);
    bool next = chance(script, 2);
    note(script, next ? EMITTED_NEXT : EMITTED, event.type, script->side->emit(script->side, event, next));
}

static void resolve(Script *script) {
    Event event = choose_event(script);
    note(script, RESOLVED, event.type, script->side->resolve(script->side, event));
}

static void fail_action(Script *script) {
    script->side->fail_action(script->side);
    note(script, FAILED);
}

static void survey_if_small(Script *script) {
    if (script->setup->crowd < 100) survey(script);
}

/* The mix. */

typedef enum Place { ANYWHERE, NESTS, OUTERMOST } Place;

static const struct {
    void (*run)(Script *);
    int for_host, for_rules; /* weights */
    Place place;
} operations[] = {
    {spawn, 8, 6, ANYWHERE},
    {spawn_crowd, 2, 1, ANYWHERE},
    {destroy_one, 5, 5, ANYWHERE},
    {add_one, 12, 12, ANYWHERE},
    {remove_one, 7, 7, ANYWHERE},
    {set_one, 10, 10, ANYWHERE},
    {reparent_one, 4, 4, ANYWHERE},
    {edit, 10, 10, ANYWHERE},
    {edit_again, 10, 10, ANYWHERE},
    {write_in_vain, 4, 4, ANYWHERE},
    {apply_changeset, 7, 4, ANYWHERE},
    {use_timers, 4, 4, ANYWHERE},
    {use_attachments, 4, 3, ANYWHERE},
    {roll, 2, 2, ANYWHERE},
    {look_up, 5, 5, ANYWHERE},
    {read_dead, 1, 2, ANYWHERE},
    {survey_if_small, 1, 1, ANYWHERE},
    {fail_action, 1, 1, ANYWHERE},
    {run_loop, 10, 10, NESTS},
    {transact, 8, 8, NESTS},
    {flush, 5, 0, ANYWHERE},
    {input, 7, 0, ANYWHERE},
    {advance, 4, 0, ANYWHERE},
    {emit, 0, 12, ANYWHERE},
    {resolve, 0, 3, NESTS},
    {check_hash, 2, 0, ANYWHERE},
    {keep_moment, 4, 0, OUTERMOST},
    {travel, 4, 0, OUTERMOST},
    {act_and_undo, 2, 0, OUTERMOST},
};

static int weight_of(const Script *script, int operation) {
    Place place = operations[operation].place;
    if ((place == NESTS && script->nesting >= MAX_NESTING) || (place == OUTERMOST && script->nesting)) return 0;
    return script->call ? operations[operation].for_rules : operations[operation].for_host;
}

static int choose_operation(Script *script) {
    int total = 0, operation = 0;
    for (int i = 0; i < COUNT_OF(operations); i++) total += weight_of(script, i);
    for (int left = choose(script, total); (left -= weight_of(script, operation)) >= 0;) operation++;
    return operation;
}

static void refuel(Script *script) {
    Side *side = script->side;
    script->fuel = choose(script, 24);
    if (script->setup->is_recorded && side->read_purse(side).fuel < 4)
        side->write_purse(side, (Purse){script->fuel, choose(script, 1 << 20)});
}

/* Runs from one to `most` operations. Rules stop when their fuel is spent, which is why every action ends. */
static void operate(Script *script, int most) {
    for (int left = 1 + choose(script, most); left > 0 && !script->leaving; left--) {
        if (!script->call) {
            refuel(script);
        } else if (script->fuel-- <= 0) {
            return;
        }
        drop_expired_loans(script);
        int operation = choose_operation(script);
        bool nests = operations[operation].place == NESTS;
        script->nesting += nests;
        operations[operation].run(script);
        script->nesting -= nests;
    }
}

/* Rules. */

static void note_call(Script *script, const Call *call) {
    if (is_event_rule(call->rule)) {
        note(script, EVENT_CALL, call->entity, call->timer, call->event.target, call->event.amount);
    } else if (call->rule->step == ENS_STEP_EVERY) {
        note(script, EVERY_CALL, call->entity, call->timer);
    } else {
        Type type = (Type)call->rule->type;
        note(script, NOTICE, call->entity, call->notice, digest_value(script, type, call->before),
             digest_last_value(script, call->entity, type, call->after));
    }
    if (call->attachment || call->holder) note(script, THROUGH_ATTACHMENT, call->attachment, call->holder);
}

static bool check(Script *script, const Call *call) {
    const Rule *rule = call->rule;
    int position = 0;
    while (rule->fields != BIT(position)) position++;
    const Field *field = &types[rule->type].fields[position];
    int64_t number = read_element(call->after, field, 0);
    if (rule->habit == CLAMPS && number > HIGHEST) {
        /* Sometimes to a value that it may have had, so that the change comes to nothing. */
        write_element(script->side->proposed(script->side, call), field, 0, chance(script, 2) ? HIGHEST : 3);
        note(script, CLAMPED, call->entity);
    }
    if (rule->habit == REJECTS && number == FATAL) fail_action(script);
    if (rule->habit != REJECTS || number != FORBIDDEN) return true;
    note(script, REJECTED, call->entity);
    return false;
}

/* An attached watcher hears of its subject's death unless the holder died first. When both die of one cause, that
 * order is only certain if the holder is below the subject, and no leash lets death travel upwards. */
static bool may_go_unheard(Script *script, const Call *call) {
    Side *side = script->side;
    if (!call->notice || !call->holder || is_alive(script, call->holder)) return false;
    bool is_below = false;
    for (Id at = call->holder; at;) {
        const ens_child *child = side->find_last(side, at, CHILD);
        if (call->holder != call->entity && side->find_last(side, at, LEASH)) return true;
        is_below |= at == call->entity;
        at = child ? child->parent.id : 0;
    }
    return !is_below;
}

static bool follow_habit(Script *script, const Call *call) {
    const Call *outer = script->call;
    Habit habit = call->rule->habit;
    bool allowed = true;
    if (may_go_unheard(script, call)) return true;
    if (!outer) expire_pointers(script);
    script->call = call;
    note_call(script, call);
    if (habit == REFUSES) allowed = call->event.amount > 0;
    if (habit == CLAMPS || habit == REJECTS) allowed = check(script, call);
    if (habit == ACTS && script->fuel > 0 && (!call->notice || chance(script, 3))) {
        if (call->entity && call->entity != WORLD) script->recent = call->entity;
        operate(script, 5);
        if (call->notice && !script->leaving) note_call(script, call); /* what it was shown must not have moved */
    }
    script->call = outer;
    return allowed;
}

/* Replaces what the script remembers with what the state and the call say. */
static void start_from_state(Script *script, const Call *call, Purse purse) {
    uint64_t occasion = fold(fold((uint64_t)(call->rule - rules), call->entity), call->notice);
    script->random = random_from(fold((uint64_t)purse.salt, (uint64_t)purse.fuel), occasion);
    script->fuel = purse.fuel;
    script->nesting = 0;
    if (call->rule->habit != ACTS || !purse.fuel) return;

    Ids everyone;
    script->side->everyone(script->side, &everyone);
    script->population = everyone.count;
    script->known.count = 0;
    for (int i = 0; i < everyone.count; i++) remember(script, everyone.items[i]);
    script->recent = script->destroyed = script->timer = script->attachment = 0;
    memset(script->loans, 0, sizeof script->loans);
}

/* A replay has no host's script, so a recorded rule can use nothing that the host or an earlier rule left there. */
static bool react(void *user, const Call *call) {
    Script *script = user;
    Side *side = script->side;
    if (script->call || !script->setup->is_recorded) return follow_habit(script, call);
    Random random = script->random;
    int nesting = script->nesting;
    Purse purse = side->read_purse(side);
    script->leaving = false; /* it was an earlier action that failed, since this rule has started */
    start_from_state(script, call, purse);
    bool allowed = follow_habit(script, call);
    if (script->fuel != purse.fuel) side->write_purse(side, (Purse){script->fuel > 0 ? script->fuel : 0, purse.salt});
    script->random = random;
    script->nesting = nesting;
    return allowed;
}

/* Playing. */

static void start_script(Script *script, Side *side, const Setup *setup) {
    Trace trace = script->trace;
    *script = (Script){.side = side, .setup = setup, .random = {~setup->seed}, .trace = trace};
    side->react = react;
    side->script = script;
}

/* A few operations by the host, which leave no transaction open but may leave writes to flush, and then a survey. */
static void play_step(Script *script) {
    script->trace.count = 0;
    if (script->population < script->setup->crowd / 2) spawn_crowd(script);
    operate(script, script->setup->crowd < 100 ? 4 : 12);
    script->leaving = false;
    survey(script);
}

#endif
