/* Ageing, scaled by a spell: a hook alters the years before they pass, until a timer ends the spell. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Name, (ens_text, text));
ENS_COMPONENT(Age, (int32_t, years, 20));
ENS_COMPONENT(Spell, (int32_t, factor));
ENS_EVENT(GrowOlder, (ens_entity, who), (int32_t, years));
ENS_EVENT(WearOff);

enum { TICKS_A_YEAR = 4 };

static const char *name(const ens_world *world, ens_entity who) {
    return ens_text_chars(world, ens_get(world, who, Name)->text);
}

/* Neither of these knows about spells. */
static void birthday(ens_call *call) { ens_emit(call->world, GrowOlder, .who = call->entity, .years = 1); }

static void grow_older(ens_call *call) {
    ens_edit(call->world, call->entity, Age)->years += ens_event(call, GrowOlder)->years;
}

static void scale_years(ens_call *call) {
    ens_event(call, GrowOlder)->years *= ens_get(call->world, call->holder, Spell)->factor;
}

/* With no role, call->entity is the timer's owner. Its attachment ends with it. */
static void wear_off(ens_call *call) { ens_destroy(call->world, call->entity); }

static void turn_grey(ens_call *call) { printf("%s turns grey\n", name(call->world, call->entity)); }

static void cast(ens_world *world, ens_entity target, int32_t factor, int64_t years) {
    ens_entity spell = ens_spawn(world, (Spell, .factor = factor));
    ens_attach(world, target, "time warp", spell);
    ens_schedule(world, (WearOff), .owner = spell, .after = years * TICKS_A_YEAR + 1);
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Name, Age, Spell, GrowOlder, WearOff);
    ens_every(book, TICKS_A_YEAR, birthday, ENS_WITH(Age));
    ens_hook(book, GrowOlder, scale_years, .bundle = "time warp", .role = "who");
    ens_reduce(book, GrowOlder, grow_older, .role = "who");
    ens_reduce(book, WearOff, wear_off);
    ens_watch(book, Age, turn_grey, .field = "years", ENS_RISES_TO(45));

    ens_world *world = ens_create_world(book, NULL);
    ens_entity ada = ens_spawn(world, (Name, .text = ens_make_text(world, "Ada")), (Age));
    ens_entity bo = ens_spawn(world, (Name, .text = ens_make_text(world, "Bo")), (Age));
    cast(world, ada, 10, 3);
    cast(world, bo, 0, 2);

    for (int year = 1; year <= 4; year++) {
        ens_advance(world, TICKS_A_YEAR);
        printf("year %d: Ada is %d, Bo is %d\n", year, ens_get(world, ada, Age)->years, ens_get(world, bo, Age)->years);
    }

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
year 1: Ada is 30, Bo is 20
year 2: Ada is 40, Bo is 20
Ada turns grey
year 3: Ada is 50, Bo is 21
year 4: Ada is 51, Bo is 22
*/
