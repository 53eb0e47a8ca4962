/* Poison, panic, bleeding and death. The watchers see every change of health, whatever made it. */
#include "battle.h"

enum {
    POISON_PERIOD = 6, /* ticks */
    PANIC_ABOVE = 30,  /* hp lost at a stroke */
    PANIC_TICKS = 3,
    BLEEDING_HP = 0,
    BLEEDING_PERIOD = 2, /* ticks */
    BLEEDING_LOSS = 5,
    DEATH_HP = -10
};

/* Poison. */

static void refuse_second_dose(ens_call *call) { ens_refuse(call, "already poisoned"); }
static void envenom(ens_call *call) { ens_add(call->world, call->entity, Poison); }

static void sting(ens_call *call) {
    int32_t loss = ens_get(call->world, call->entity, Poison)->loss;
    ens_emit(call->world, Damage, .target = call->entity, .harm = BY_POISON, .amount = loss);
}

/* Panic. A unit does not attack until it rallies, and a second fright starts the wait afresh. */

static bool is_heavy_loss(const ens_call *call) {
    return ens_before(call, Health)->hp - ens_after(call, Health)->hp > PANIC_ABOVE;
}

static void notice_heavy_loss(ens_call *call) { ens_emit(call->world, Panic, .unit = call->entity); }

static void panic(ens_call *call) {
    ens_entity unit = call->entity;
    const Panicked *already = ens_find(call->world, unit, Panicked);
    if (already) ens_cancel_timer(call->world, already->recovery);
    ens_timer recovery = ens_schedule(call->world, (Rally, .unit = unit), .owner = unit, .after = PANIC_TICKS);
    ens_add(call->world, unit, Panicked, .recovery = recovery);
}

static void rally(ens_call *call) { ens_remove(call->world, call->entity, Panicked); }

/* Bleeding. */

static void notice_collapse(ens_call *call) { ens_emit(call->world, Collapse, .unit = call->entity); }
static void notice_recovery(ens_call *call) { ens_emit(call->world, Rise, .unit = call->entity); }
static void collapse(ens_call *call) { ens_add(call->world, call->entity, Bleeding); }
static void rise(ens_call *call) { ens_remove(call->world, call->entity, Bleeding); }

static void bleed(ens_call *call) {
    ens_emit(call->world, Damage, .target = call->entity, .harm = BY_BLEEDING, .amount = BLEEDING_LOSS);
}

/* Death. A unit's effects, attachments and timers all end with it. */

static void notice_death(ens_call *call) { ens_emit(call->world, Death, .unit = call->entity); }
static void die(ens_call *call) { ens_destroy(call->world, call->entity); }

void define_conditions(ens_rulebook *book) {
    ens_guard(book, Envenom, refuse_second_dose, .role = "unit", ENS_WITH(Poison));
    ens_reduce(book, Envenom, envenom, .role = "unit");
    ens_every(book, POISON_PERIOD, sting, ENS_WITH(Health, Poison), ENS_WITHOUT(Immune));

    ens_watch(book, Health, notice_heavy_loss, .field = "hp", .when = is_heavy_loss);
    ens_reduce(book, Panic, panic, .role = "unit");
    ens_reduce(book, Rally, rally, .role = "unit");

    /* A threshold is crossed, not met, so one blow can take a unit past both this and death. */
    ens_watch(book, Health, notice_collapse, .field = "hp", ENS_FALLS_TO(BLEEDING_HP));
    ens_watch(book, Health, notice_recovery, .field = "hp", ENS_RISES_TO(BLEEDING_HP + 1));
    ens_reduce(book, Collapse, collapse, .role = "unit");
    ens_reduce(book, Rise, rise, .role = "unit");
    ens_every(book, BLEEDING_PERIOD, bleed, ENS_WITH(Bleeding));

    /* In its phase, this sees the net change of the whole tick. */
    ens_watch(book, Health, notice_death, .field = "hp", ENS_FALLS_TO(DEATH_HP), .phase = "deaths");
    ens_reduce(book, Death, die, .role = "unit");
}
