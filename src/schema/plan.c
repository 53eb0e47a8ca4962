/* Sorts the rules into the lists that dispatch walks, so that play pays only for the rules that apply. */
#include "base/sort.h"
#include "schema/schema.h"

typedef struct Planner {
    ens_rulebook *book;
    Plan *plans; /* by type number */
    bool failed;
} Planner;

static void *take(Planner *planner, size_t size) {
    void *block = planner->failed ? NULL : ens_keep(planner->book, NULL, size);
    planner->failed = !block;
    return block;
}

/* A list doubles whenever its count reaches a power of two. */
static void append(Planner *planner, RuleList *list, const Rule *rule) {
    if ((list->count & (list->count - 1)) == 0) {
        const Rule **items = take(planner, MAX(list->count * 2, 1) * sizeof(Rule *));
        if (!items) return;
        for (uint32_t i = 0; i < list->count; i++) items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = rule;
}

static void add_role(Planner *planner, Roles *roles, const Type *type, const Rule *rule) {
    if (rule->role == NOWHERE) return;
    if (!roles->offsets) roles->offsets = take(planner, type->desc.field_count * sizeof *roles->offsets);
    if (!roles->offsets) return;
    for (uint32_t i = 0; i < roles->count; i++) {
        if (roles->offsets[i] == rule->role) return;
    }
    roles->offsets[roles->count++] = rule->role;
}

static void add_to_stage(Planner *planner, const Type *type, const Rule *rule) {
    Plan *plan = &planner->plans[type->number];
    size_t stage_count = is_event(type) ? ENS_STEP_AFTER : WATCH_READER + planner->book->phases.count + 1;
    if (!plan->stages) plan->stages = take(planner, stage_count * sizeof(Stage));
    if (!plan->stages) return;
    Stage *stage = &plan->stages[is_event(type) ? rule->step - ENS_STEP_GUARD : rule->reader];
    plan->is_read = !is_event(type);
    stage->shows_values |= rule->step == ENS_STEP_WATCH && rule->type && type->desc.size;
    stage->trigger = rule->trigger;
    add_role(planner, &plan->roles, type, rule);
    if (!rule->bundle) {
        append(planner, &stage->unattached, rule);
        return;
    }
    stage->has_attached = true;
    if (is_event(type) && rule->role == NOWHERE) append(planner, &stage->bystanders, rule);
    add_role(planner, &stage->roles, type, rule);
}

static bool repeats_earlier_term(const Aspect *aspect, uint8_t position) {
    for (uint8_t i = 0; i < position; i++) {
        if (aspect->columns[i] == aspect->columns[position]) return true;
    }
    return false;
}

static void plan_reader(Planner *planner, const Rule *rule) {
    planner->book->has_ordered_notices |= rule->order.field != NULL;
    if (rule->type) add_to_stage(planner, rule->type, rule);
    if (!rule->has_aspect || !(rule->on & (ENS_REMOVED | ENS_ENTERED | ENS_LEFT))) return;

    /* To know what an entity matched before, the rules must see every term's arrivals and removals. */
    for (uint8_t i = 0; i < rule->aspect.end; i++) {
        const Type *term = planner->book->types.items[rule->aspect.columns[i]];
        planner->plans[term->number].is_read = true;
        if (!rule->type && !repeats_earlier_term(&rule->aspect, i)) add_to_stage(planner, term, rule);
    }
}

static void plan_rule(Planner *planner, const Rule *rule) {
    ens_rulebook *book = planner->book;
    switch ((ens_step)rule->step) {
    case ENS_STEP_CHECK:
        book->has_checks = true;
        plan_reader(planner, rule);
        break;
    case ENS_STEP_WATCH:
        book->watcher_phases |= bit_of(rule->phase);
        plan_reader(planner, rule);
        break;
    case ENS_STEP_EVERY:
        book->has_everies |= rule->has_aspect;
        plan_reader(planner, rule);
        if (!rule->has_aspect) append(planner, &book->world_everies, rule);
        break;
    case ENS_STEP_ENDING:
        book->ending_phases |= bit_of(rule->phase);
        append(planner, &book->endings, rule);
        break;
    case ENS_STEP_SYSTEM: break;
    default: add_to_stage(planner, rule->type, rule);
    }
}

static void list_turns(Planner *planner, Plan *plan) {
    static const char *const locks[ENS_STEP_AFTER] = {"a guard", "a hook"};
    size_t most = 0;
    for (int step = 0; step < ENS_STEP_AFTER; step++) most += plan->stages[step].unattached.count + 1;
    plan->turns = take(planner, most * sizeof(Turn));
    for (int step = 0; plan->turns && step < ENS_STEP_AFTER; step++) {
        const Stage *stage = &plan->stages[step];
        if (stage->has_attached) plan->turns[plan->turn_count++] = (Turn){NULL, stage, locks[step]};
        for (uint32_t i = 0; !stage->has_attached && i < stage->unattached.count; i++) {
            plan->turns[plan->turn_count++] = (Turn){stage->unattached.items[i], stage, locks[step]};
        }
        if (locks[step]) plan->writing_turn = plan->turn_count;
    }
}

static void find_only_watchers(const Type *type, Plan *plan) {
    const Stage *checks = &plan->stages[CHECK_READER], *watchers = &plan->stages[WATCH_READER];
    if (!type->vetted && !checks->unattached.count && !checks->has_attached && !watchers->has_attached)
        plan->only_watchers = watchers;
}

static bool rank_rules(ens_rulebook *book, Pairs *ranked) {
    for (uint32_t i = 0; i < book->rules.count; i++) {
        const Rule *rule = book->rules.items[i];
        uint64_t key = (uint64_t)((int64_t)INT32_MAX - rule->desc.priority) * 2 + (rule->bundle != NULL);
        if (!push_pair(&book->memory, ranked, key, i)) return false;
    }
    if (!sort_pairs(&book->memory, ranked, 0)) return false;
    uint16_t rank = 0;
    for (uint32_t i = 0; i < ranked->count; i++) {
        Rule *rule = book->rules.items[ranked->items[i].value];
        if (i == 0 || !rule->bundle || ranked->items[i].key != ranked->items[i - 1].key) rank++;
        rule->rank = rank;
    }
    return true;
}

bool ens_plan_rules(ens_rulebook *book) {
    Pairs ranked = {0};
    Planner planner = {.book = book, .failed = !rank_rules(book, &ranked)};
    planner.plans = take(&planner, book->types.count * sizeof(Plan));

    /* An earlier attempt may have run out of memory half way. */
    book->systems = book->endings = book->world_everies = (RuleList){0};
    for (uint32_t i = 0; i < book->bundles.count; i++) book->bundles.items[i]->rules = (RuleList){0};

    for (uint32_t i = 0; !planner.failed && i < ranked.count; i++) {
        const Rule *rule = book->rules.items[ranked.items[i].value];
        plan_rule(&planner, rule);
        if (rule->bundle) append(&planner, &bundle_at(book, rule->bundle->label)->rules, rule);
    }
    for (uint32_t phase = 0; phase <= book->phases.count; phase++) {
        for (uint32_t i = 0; i < ranked.count; i++) {
            const Rule *rule = book->rules.items[ranked.items[i].value];
            if (rule->step == ENS_STEP_SYSTEM && rule->phase == phase && !rule->desc.manual)
                append(&planner, &book->systems, rule);
        }
    }
    for (uint32_t i = 0; !planner.failed && i < book->types.count; i++) {
        book->types.items[i]->plan = &planner.plans[i];
        if (!planner.plans[i].stages) continue;
        if (is_event(book->types.items[i])) {
            list_turns(&planner, &planner.plans[i]);
        } else {
            find_only_watchers(book->types.items[i], &planner.plans[i]);
        }
    }
    array_free(&book->memory, &ranked);
    return !planner.failed;
}
