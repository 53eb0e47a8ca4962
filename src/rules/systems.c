/* Running a system. */
#include "rules/events.h"
#include "rules/inputs.h"

void ens_run_system(ens_world *world, const Rule *system, int32_t cause) {
    if (!begin_beat(world, ENS_BEAT_SYSTEM, cause, system->name)) return;
    Frame frame;
    enter_frame(world, &frame, (ens_type){0});
    ens_call_for_each(world, &frame, system);
    leave_frame(world, &frame);
}

ens_status ens_run(ens_world *world, const char *name) {
    if (world->store.journal.lock) return ens_refuse_write(&world->store, __func__);
    const Rule *system = names_find(&world->store.book->rule_names, name);
    if (!system || system->step != ENS_STEP_SYSTEM)
        return FAIL(world, ENS_ERROR_UNKNOWN_NAME, "there is no system named \"%s\"", shown(name));
    if (world->rule) {
        Caller caller = leave_caller(world);
        if (!may_nest(world)) return failure_of(world);
        world->nesting++;
        ens_run_system(world, system, caller.beat);
        world->nesting--;
        return_to_caller(world, caller);
        check_limits(world);
        return failure_of(world);
    }
    ens_status status = ens_await_input(world);
    return status ? status : ens_perform(world, &(Input){.kind = INPUT_SYSTEM, .system = system});
}
