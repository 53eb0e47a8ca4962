/* Turns committed beats into prose. Numbers come from the payloads, since the world has moved on by now. */
#include "account.h"
#include "types.h"

#include <inttypes.h>
#include <stdio.h>

enum { INDENT = 2, NO_BEAT = -1 };

/* These read the dead too, until the action that killed them is over. */

static const char *name(const ens_world *world, ens_entity entity) {
    return ens_text_chars(world, ens_get(world, entity, Name)->text);
}

static const char *kind(const ens_world *world, ens_entity effect) {
    return ens_prefab_name(ens_world_rulebook(world), ens_get(world, effect, Effect)->kind);
}

static const char *bearer(const ens_world *world, ens_entity effect) { return name(world, ens_parent(world, effect)); }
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
    printf("%s the %s joins %s with %d hp.", name(world, enlist->unit),
           ens_prefab_name(ens_world_rulebook(world), enlist->calling), name(world, enlist->army),
           ens_get(world, enlist->unit, Health)->max);
}

static void tell_attack(const ens_world *world, const void *payload) {
    const Attack *attack = payload;
    const char *outcome = attack->lands ? "a hit." : "a miss.";
    printf("%s attacks %s and rolls %d: %s", name(world, attack->attacker), name(world, attack->target), attack->roll,
           attack->critical ? "a critical hit!" : outcome);
}

static void tell_hit(const ens_world *world, const void *payload) {
    const Hit *hit = payload;
    printf("%s takes %d, down to %d hp.", name(world, hit->target), hit->amount, hit->hp_left);
    if (hit->from_aura) printf(" [banner +%d]", hit->from_aura);
    if (hit->from_rage) printf(" [rage +%d]", hit->from_rage);
    if (hit->blocked) printf(" [shield -%d]", hit->blocked);
}

static void tell_damage(const ens_world *world, const void *payload) {
    static const char *const harms[] = {[BY_POISON] = "poison", [BY_BLEEDING] = "bleeding", [BY_THORNS] = "thorns"};
    const Damage *damage = payload;
    printf("%s takes %d from %s, down to %d hp.", name(world, damage->target), damage->amount, harms[damage->harm],
           damage->hp_left);
}

static void tell_heal(const ens_world *world, const void *payload) {
    const Heal *heal = payload;
    printf("%s leeches %d, up to %d hp.", name(world, heal->target), heal->amount, heal->hp_left);
}

static void tell_envenom(const ens_world *world, const void *payload) {
    const Envenom *envenom = payload;
    bool immune = ens_find_last(world, envenom->unit, Immune);
    printf("%s is poisoned%s.", name(world, envenom->unit), immune ? ", but is immune" : "");
}

static void tell_panic(const ens_world *world, const void *payload) {
    printf("%s panics!", name(world, ((const Panic *)payload)->unit));
}

static void tell_rally(const ens_world *world, const void *payload) {
    printf("%s's panic passes.", name(world, ((const Rally *)payload)->unit));
}

static void tell_collapse(const ens_world *world, const void *payload) {
    printf("%s collapses, bleeding.", name(world, ((const Collapse *)payload)->unit));
}

static void tell_rise(const ens_world *world, const void *payload) {
    printf("%s stops bleeding and gets up.", name(world, ((const Rise *)payload)->unit));
}

static void tell_death(const ens_world *world, const void *payload) {
    printf("%s dies.", name(world, ((const Death *)payload)->unit));
}

static void tell_gain(const ens_world *world, const void *payload) {
    ens_entity effect = ((const Gain *)payload)->effect;
    printf("%s %s %s.", bearer(world, effect), is_buff(world, effect) ? "is filled with" : "equips the",
           kind(world, effect));
}

static void tell_expire(const ens_world *world, const void *payload) {
    ens_entity effect = ((const Expire *)payload)->effect;
    printf("%s's %s %s.", bearer(world, effect), kind(world, effect), is_buff(world, effect) ? "fades" : "is spent");
}

static void tell_aura_lost(const ens_world *world, const void *payload) {
    ens_entity effect = ((const AuraLost *)payload)->effect;
    printf("%s's %s falls.", bearer(world, effect), kind(world, effect));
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

void tell_result(const ens_world *world) {
    ens_entity army = ens_first(ens_select(world, ENS_WITH(Army)));
    ens_entity enemy = ens_get(world, army, Army)->enemy;
    uint32_t ours = ens_child_count(world, army), theirs = ens_child_count(world, enemy);
    int64_t now = ens_now(world);

    if (!ens_ended(world)) {
        printf("\nUndecided at tick %" PRId64 ": %s has %" PRIu32 " alive, and %s has %" PRIu32 ".\n", now,
               name(world, army), ours, name(world, enemy), theirs);
    } else if (ours == 0 && theirs == 0) {
        printf("\nA draw at tick %" PRId64 ": the last of both armies died together.\n", now);
    } else {
        printf("\n%s wins at tick %" PRId64 ", with %" PRIu32 " alive.\n", name(world, ours ? army : enemy), now,
               ours + theirs);
    }
}
