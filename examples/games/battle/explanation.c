/* Picks a unit with a story, and puts what ens_why says of its health into prose. */
#include "explanation.h"
#include "account.h"
#include "types.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_CANDIDATES = 32 }; /* of the living, and of the dead: each costs a search of the history */

/* Points for a story. */
enum { FOR_A_SURVIVOR = 100, FOR_A_HOOK = 10, FOR_A_DEATH = 2, FOR_BEING_UNTOUCHED = 1 };

/* Choosing the unit. */

static int interest_in(const ens_world *world, ens_entity unit) {
    ens_explanation why = ens_why(world, unit, Health, hp);
    if (!why.count) return 0;
    int interest = why.before ? FOR_A_SURVIVOR + (int)why.count : why.after ? FOR_BEING_UNTOUCHED : FOR_A_DEATH;
    for (uint32_t i = 0; i < why.count; i++) {
        for (const ens_contribution *hook = why.causes[i].beat->contributions; hook; hook = hook->next)
            interest += FOR_A_HOOK;
    }
    return interest;
}

static ens_entity choose_unit(const ens_world *world, const ens_world *cast) {
    ens_entity best = ENS_NONE;
    int most = -1, living = 0, dead = 0;
    for (ens_query units = ens_select(cast, ENS_WITH(Health)); ens_next(&units);) {
        int *seen = ens_alive(world, units.entity) ? &living : &dead;
        int interest = ++*seen <= MAX_CANDIDATES ? interest_in(world, units.entity) : -1;
        if (interest <= most) continue;
        best = units.entity;
        most = interest;
    }
    return best;
}

/* Telling its story. */

static void tell_change(const ens_world *world, const char *name, ens_explanation why) {
    const Health *before = why.before, *after = why.after;
    const ens_beat *beat = why.causes[0].beat;
    printf("  At tick %" PRId64 ", %s%s ", why.causes[0].tick, why.rule ? "the rule " : "the host",
           why.rule ? why.rule : "");
    if (before && after) {
        printf("took %s from %d hp to %d.", name, before->hp, after->hp);
    } else if (after) {
        printf("brought %s into the battle with %d hp.", name, after->hp);
    } else {
        printf("took %s out of the battle.", name);
    }
    char event[256];
    if (beat->payload)
        printf(" It was resolving this event:\n    %s",
               ens_format_value(world, beat->event, beat->payload, event, sizeof event));
    printf("\n");
}

/* Each kind of effect has a bundle of its own name. */
static const char *effect_with(const ens_rulebook *book, const char *rule) {
    const ens_rule_desc *desc;
    for (uint32_t i = 0; (desc = ens_rule_at(book, i)); i++) {
        if (desc->bundle && strcmp(desc->name, rule) == 0) return desc->bundle;
    }
    return "luck";
}

/* Of the events that are sent, only a hit has hooks. */
static void tell_hooks(const ens_world *cast, const ens_beat *beat) {
    const Hit *hit = ens_beat_event(beat, Hit);
    if (!hit) return;
    printf("  Before %s's hit on %s landed, %s\n", name_of(cast, hit->attacker).text, name_of(cast, hit->target).text,
           beat->contributions ? "the hooks had their say:" : "no hook altered it.");
    for (const ens_contribution *hook = beat->contributions; hook; hook = hook->next) {
        int32_t before = ((const Hit *)hook->before)->amount, after = ((const Hit *)hook->after)->amount;
        printf("    %s's %s %s it from %d to %d (hook %s).\n", name_of(cast, hook->entity).text,
               effect_with(ens_world_rulebook(cast), hook->rule), after < before ? "cut" : "raised", before, after,
               hook->rule);
    }
}

static void tell_cause(const ens_world *cast, ens_cause cause) {
    const ens_beat *beat = cause.beat;
    bool is_told = tell_beat(cast, beat);
    if (beat->kind == ENS_BEAT_TIMER) {
        printf("%s%s's timer comes due at tick %" PRId64 ".", is_told ? " " : "", name_of(cast, beat->entity).text,
               cause.tick);
    } else if (beat->kind == ENS_BEAT_WATCHER) {
        printf("%s's wounds are counted at the end of the tick.", name_of(cast, beat->entity).text);
    } else if (!is_told) {
        printf("%s.", beat->payload ? beat->event.name : "The host writes to the world");
    }
    if (beat->kind == ENS_BEAT_INPUT) printf(" (the input)");
    if (beat->rule) printf(" (%s %s)", beat->payload ? "sent by" : "runs", beat->rule);
    printf("\n");
}

static void tell_story(const ens_world *world, const ens_world *cast, const char *name, ens_explanation why) {
    tell_change(world, name, why);
    for (uint32_t i = 0; i < why.count; i++) tell_hooks(cast, why.causes[i].beat);
    printf("  The chain of causes, back to where it began:\n");
    for (uint32_t i = 0; i < why.count; i++) {
        printf("    %s", i ? "because " : "");
        tell_cause(cast, why.causes[i]);
    }
}

void explain_a_unit(const ens_world *world, const ens_world *cast) {
    ens_entity unit = choose_unit(world, cast);
    if (!unit.id) {
        printf("\nThere is no unit to explain: none has been alive in this run.\n");
        return;
    }
    Label name = name_of(cast, unit);
    const Health *health = ens_find(world, unit, Health);
    if (health) {
        printf("\nWhy does %s have %d hp?\n", name.text, health->hp);
    } else {
        printf("\nWhy is %s dead?\n", name.text);
    }

    ens_explanation why = ens_why(world, unit, Health, hp);
    if (why.count) {
        tell_story(world, cast, name.text, why);
    } else {
        printf("  Nothing has changed that as far back as the history goes. A save holds none, so a load starts it "
               "afresh.\n");
    }
}
