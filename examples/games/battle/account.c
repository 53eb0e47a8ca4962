/* Turns committed beats into prose. Numbers come from the payloads, since the world has moved on by now. */
#include "account.h"
#include "types.h"

#include <inttypes.h>
#include <stdio.h>

enum { INDENT = 2, NO_BEAT = -1 };

/* These read the dead too, until the action that killed them is over. After a load, anything may be missing. */

Label name_of(const ens_world *world, ens_entity entity) {
    const Name *name = ens_find_last(world, entity, Name);
    Label label;
    (void)snprintf(label.text, sizeof label.text, "%s", name ? ens_text_chars(world, name->text) : "Someone");
    for (char *at = label.text; *at; at++) {
        if (*at < ' ' || *at > '~') *at = '?';
    }
    return label;
}

static const char *prefab_name(const ens_world *world, ens_prefab prefab) {
    const char *name = ens_prefab_name(ens_world_rulebook(world), prefab);
    return name ? name : "oddity";
}

static const char *kind(const ens_world *world, ens_entity entity) {
    const Effect *effect = ens_find_last(world, entity, Effect);
    return prefab_name(world, effect ? effect->kind : (ens_prefab){0});
}

static Label bearer(const ens_world *world, ens_entity effect) { return name_of(world, ens_parent(world, effect)); }
static bool is_buff(const ens_world *world, ens_entity effect) { return ens_find_last(world, effect, Duration); }

/* One sentence for each event. */

static void tell_muster(const ens_world *world, const void *payload) {
    const Muster *muster = payload;
    (void)world;
    printf("The armies muster, %d a side. Within a tick all blows land together, even those of the slain.",
           muster->units);
}

static void tell_enlist(const ens_world *world, const void *payload) {
    const Enlist *enlist = payload;
    printf("%s the %s joins %s with %d hp.", name_of(world, enlist->unit).text, prefab_name(world, enlist->calling),
           name_of(world, enlist->army).text, ens_get(world, enlist->unit, Health)->max);
}

static void tell_attack(const ens_world *world, const void *payload) {
    const Attack *attack = payload;
    const char *outcome = attack->lands ? "a hit." : "a miss.";
    printf("%s attacks %s and rolls %d: %s", name_of(world, attack->attacker).text, name_of(world, attack->target).text,
           attack->roll, attack->critical ? "a critical hit!" : outcome);
}

static void tell_hit(const ens_world *world, const void *payload) {
    const Hit *hit = payload;
    printf("%s takes %d, down to %d hp.", name_of(world, hit->target).text, hit->amount, hit->hp_left);
    if (hit->from_aura) printf(" [banner +%d]", hit->from_aura);
    if (hit->from_rage) printf(" [rage +%d]", hit->from_rage);
    if (hit->blocked) printf(" [shield -%d]", hit->blocked);
}

static void tell_damage(const ens_world *world, const void *payload) {
    static const char *const harms[] = {[BY_POISON] = "poison", [BY_BLEEDING] = "bleeding", [BY_THORNS] = "thorns"};
    const Damage *damage = payload;
    printf("%s takes %d from %s, down to %d hp.", name_of(world, damage->target).text, damage->amount,
           harms[damage->harm], damage->hp_left);
}

static void tell_heal(const ens_world *world, const void *payload) {
    const Heal *heal = payload;
    printf("%s leeches %d, up to %d hp.", name_of(world, heal->target).text, heal->amount, heal->hp_left);
}

static void tell_envenom(const ens_world *world, const void *payload) {
    const Envenom *envenom = payload;
    bool immune = ens_find_last(world, envenom->unit, Immune);
    printf("%s is poisoned%s.", name_of(world, envenom->unit).text, immune ? ", but is immune" : "");
}

static void tell_panic(const ens_world *world, const void *payload) {
    printf("%s panics!", name_of(world, ((const Panic *)payload)->unit).text);
}

static void tell_rally(const ens_world *world, const void *payload) {
    printf("%s's panic passes.", name_of(world, ((const Rally *)payload)->unit).text);
}

static void tell_collapse(const ens_world *world, const void *payload) {
    printf("%s collapses, bleeding.", name_of(world, ((const Collapse *)payload)->unit).text);
}

static void tell_rise(const ens_world *world, const void *payload) {
    printf("%s stops bleeding and gets up.", name_of(world, ((const Rise *)payload)->unit).text);
}

static void tell_death(const ens_world *world, const void *payload) {
    printf("%s dies.", name_of(world, ((const Death *)payload)->unit).text);
}

static void tell_gain(const ens_world *world, const void *payload) {
    ens_entity effect = ((const Gain *)payload)->effect;
    printf("%s %s %s.", bearer(world, effect).text, is_buff(world, effect) ? "is filled with" : "equips the",
           kind(world, effect));
}

static void tell_expire(const ens_world *world, const void *payload) {
    ens_entity effect = ((const Expire *)payload)->effect;
    printf("%s's %s %s.", bearer(world, effect).text, kind(world, effect),
           is_buff(world, effect) ? "fades" : "is spent");
}

static void tell_aura_lost(const ens_world *world, const void *payload) {
    ens_entity effect = ((const AuraLost *)payload)->effect;
    printf("%s's %s falls.", bearer(world, effect).text, kind(world, effect));
}

typedef void Teller(const ens_world *world, const void *payload);

/* NULL for a beat that goes without saying. */
static Teller *teller_of(const ens_beat *beat) {
    if (beat->outcome != ENS_OK) return NULL;
    if (ens_beat_event(beat, Muster)) return tell_muster;
    if (ens_beat_event(beat, Enlist)) return tell_enlist;
    if (ens_beat_event(beat, Attack)) return tell_attack;
    if (ens_beat_event(beat, Hit)) return tell_hit;
    if (ens_beat_event(beat, Damage)) return tell_damage;
    if (ens_beat_event(beat, Heal)) return tell_heal;
    if (ens_beat_event(beat, Envenom)) return tell_envenom;
    if (ens_beat_event(beat, Panic)) return tell_panic;
    if (ens_beat_event(beat, Rally)) return tell_rally;
    if (ens_beat_event(beat, Collapse)) return tell_collapse;
    if (ens_beat_event(beat, Rise)) return tell_rise;
    if (ens_beat_event(beat, Death)) return tell_death;
    if (ens_beat_event(beat, Gain)) return tell_gain;
    if (ens_beat_event(beat, Expire)) return tell_expire;
    if (ens_beat_event(beat, AuraLost)) return tell_aura_lost;
    return NULL;
}

bool tell_beat(const ens_world *world, const ens_beat *beat) {
    Teller *tell = teller_of(beat);
    if (tell) tell(world, beat->payload);
    return tell;
}

/* Tells a beat and its later siblings, each above its effects. Those of a silent beat take its place. */
// NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as a chain of causes
static void tell_beats(const ens_world *world, const ens_beat *beats, int32_t first, int depth) {
    for (int32_t at = first; at != NO_BEAT; at = beats[at].next_sibling) {
        Teller *tell = teller_of(&beats[at]);
        if (tell) {
            printf("%*s", depth * INDENT, "");
            tell(world, beats[at].payload);
            printf("\n");
        }
        tell_beats(world, beats, beats[at].first_effect, tell ? depth + 1 : depth);
    }
}

void tell_action(const ens_world *world, const ens_action *action) {
    bool is_tick = action->tick > 0; /* else it is the muster */
    if (is_tick) printf("\nTick %" PRId64 "\n", action->tick);
    tell_beats(world, action->beats, 0, is_tick ? 1 : 0);
}

static ens_entity first_army(const ens_world *world) { return ens_first(ens_select(world, ENS_WITH(Army))); }

void tell_opening(const ens_world *world) {
    if (ens_ended(world)) {
        printf("The battle is already over.\n");
    } else if (first_army(world).id) {
        printf("The battle resumes after tick %" PRId64 ".\n", ens_now(world));
    }
}

void tell_result(const ens_world *world) {
    ens_entity army = first_army(world);
    if (!army.id) {
        printf("\nNo armies have mustered.\n");
        return;
    }
    ens_entity enemy = ens_get(world, army, Army)->enemy;
    uint32_t ours = ens_child_count(world, army), theirs = ens_child_count(world, enemy);
    int64_t now = ens_now(world);

    if (!ens_ended(world)) {
        printf("\nUndecided at tick %" PRId64 ": %s has %" PRIu32 " alive, and %s has %" PRIu32 ".\n", now,
               name_of(world, army).text, ours, name_of(world, enemy).text, theirs);
    } else if (ours == 0 && theirs == 0) {
        printf("\nA draw at tick %" PRId64 ": the last of both armies died together.\n", now);
    } else {
        printf("\n%s wins at tick %" PRId64 ", with %" PRIu32 " alive.\n", name_of(world, ours ? army : enemy).text,
               now, ours + theirs);
    }
}
