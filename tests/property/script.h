/* The operations that have others inside them, which are loops, transactions and actions; and what the rules do. */
#ifndef ENSUE_TESTS_PROPERTY_SCRIPT_H
#define ENSUE_TESTS_PROPERTY_SCRIPT_H

#include "script_reads.h"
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

static void expire_pointers(Script *script) { script->epoch++; }

static void transact(Script *script) {
    Side *side = script->side;
    ens_status status = side->begin(side);
    int depth = ++script->transactions;
    note(script, status ? BEGAN_DOOMED : depth > 1 ? BEGAN_NESTED : BEGAN, depth, status);
    expire_pointers(script);
    operate(script, 6);
    script->transactions--;
    if (chance(script, 3)) {
        side->abort(side);
        note(script, script->call ? RULE_ABORTED : ABORTED, depth);
    } else {
        status = side->commit(side);
        note(script, status ? COMMIT_FAILED : script->call ? RULE_COMMITTED : COMMITTED, depth, status);
    }
    expire_pointers(script);
}

static void flush(Script *script) {
    ens_status status = script->side->flush(script->side);
    note(script, status ? FLUSH_FAILED : FLUSHED, status);
    expire_pointers(script);
}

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

static const struct {
    void (*run)(Script *);
    int for_host, for_rules; /* weights */
    bool nests;
} operations[] = {
    {spawn, 8, 6, false},           {spawn_crowd, 2, 1, false},
    {destroy_one, 5, 5, false},     {add_one, 12, 12, false},
    {remove_one, 7, 7, false},      {set_one, 10, 10, false},
    {reparent_one, 4, 4, false},    {edit, 10, 10, false},
    {edit_again, 10, 10, false},    {write_in_vain, 4, 4, false},
    {apply_changeset, 7, 4, false}, {use_timers, 4, 4, false},
    {use_attachments, 4, 3, false}, {roll, 2, 2, false},
    {look_up, 5, 5, false},         {read_dead, 1, 2, false},
    {survey_if_small, 1, 1, false}, {fail_action, 1, 1, false},
    {run_loop, 10, 10, true},       {transact, 8, 8, true},
    {flush, 5, 0, false},           {input, 7, 0, false},
    {advance, 4, 0, false},         {emit, 0, 12, false},
    {resolve, 0, 3, true},
};

static int weight_of(const Script *script, int operation) {
    if (operations[operation].nests && script->nesting >= MAX_NESTING) return 0;
    return script->call ? operations[operation].for_rules : operations[operation].for_host;
}

static int choose_operation(Script *script) {
    int total = 0, operation = 0;
    for (int i = 0; i < COUNT_OF(operations); i++) total += weight_of(script, i);
    for (int left = choose(script, total); (left -= weight_of(script, operation)) >= 0;) operation++;
    return operation;
}

/* Runs from one to `most` operations. Rules stop when their fuel is spent, which is why every action ends. */
static void operate(Script *script, int most) {
    for (int left = 1 + choose(script, most); left > 0 && !script->leaving; left--) {
        if (!script->call) {
            script->fuel = choose(script, 24);
        } else if (script->fuel-- <= 0) {
            return;
        }
        drop_expired_loans(script);
        int operation = choose_operation(script);
        script->nesting += operations[operation].nests;
        operations[operation].run(script);
        script->nesting -= operations[operation].nests;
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
 * order is only certain if the holder can have died of nothing but being below the subject. */
static bool may_go_unheard(Script *script, const Call *call) {
    Side *side = script->side;
    if (!call->notice || !call->holder || is_alive(script, call->holder)) return false;
    for (Id at = call->holder; at != call->entity;) {
        const ens_child *child = side->find_last(side, at, CHILD);
        if (!child || side->find_last(side, at, LEASH)) return true;
        at = child->parent.id;
    }
    return false;
}

static bool react(void *user, const Call *call) {
    Script *script = user;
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
