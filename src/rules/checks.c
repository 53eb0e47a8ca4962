/* Admitting changes: refusing values that their fields cannot hold, and running the checks. */
#include "rules/notices.h"

typedef struct Admission {
    bool restoring;
    bool rewrote; /* the changes must be read again */
    ens_status first_error;
} Admission;

static void restore(Store *store, const Change *change) {
    if (change->notice == ENS_ADDED) {
        remove_value(store, change->column, change->slot);
    } else if (write_value(store, change->column, change->slot)) {
        memcpy(change->after, change->before, change->column->values.size);
        ens_apply_links_of(store, change->column, change->slot);
    }
}

/* If the change was just found at fault, and is the host's, puts it back and lets the flush go on. */
static void recover(ens_world *world, Admission *admission, const Change *change) {
    ens_status failure = failure_of(world);
    if (!failure || failure == ENS_ERROR_MEMORY || !admission->restoring) return;
    world->store.reporter.failure = ENS_OK;
    if (!admission->first_error) admission->first_error = failure;
    admission->rewrote = true;
    restore(&world->store, change);
}

static void vet(Store *store, const Change *change) {
    const Type *type = change->column->type;
    Vetter vetter = vetter_of(store);
    if (!is_large(type)) {
        ens_vet_fields(&vetter, type, type->vetted, change->after);
        return;
    }
    for (uint64_t fields = type->vetted; fields;) {
        const ens_field_desc *field = &type->desc.fields[take_bit(&fields)];
        size_t size = kind_size(field->kind);
        for (uint32_t at = 0;
             (at = ens_first_difference(field, change->before, change->after, at)) < element_count(field); at++) {
            if (ens_vet_elements(&vetter, type, field, change->after + field->offset + at * size, size)) return;
        }
    }
}

static void vet_changes(ens_world *world, Admission *admission) {
    const Store *store = &world->store;
    for (uint32_t i = 0; i < store->changes.count && !failure_of(world); i++) {
        const Change *change = &store->changes.items[i];
        if (!change->column->type->vetted || !is_present(change->column, change->slot)) continue;
        vet(&world->store, change);
        recover(world, admission, change);
    }
}

static void run_check(ens_world *world, Frame *frame, Notice notice) {
    Store *store = &world->store;
    const Change *change = notice.change;
    if (!is_present(change->column, change->slot) || !ens_change_concerns(store, notice.rule, change)) return;
    ens_describe_notice(world, frame, notice);
    call_rule(world, frame, notice.rule, frame->call.entity);
    if (frame->verdict) {
        FAIL(world, ENS_ERROR_REJECTED, "%s of entity " HANDLE_FORMAT " was rejected: %s",
             change->column->type->desc.name, HANDLE_PARTS(frame->call.entity.id), frame->reason);
    } else if (change->column->type->vetted) {
        vet(store, change);
    }
    frame->verdict = ENS_OK;
}

static void run_checks(ens_world *world, Admission *admission) {
    Frame frame;
    enter_frame(world, &frame, (ens_type){0});
    frame.amended = false;
    world->store.journal.lock = "a check";
    for (uint32_t i = 0; i < world->notices.count && !failure_of(world); i++) {
        Notice notice = notice_at(world, i);
        run_check(world, &frame, notice);
        recover(world, admission, notice.change);
    }
    leave_frame(world, &frame);
    admission->rewrote |= frame.amended;
}

ens_status ens_check_changes(ens_world *world, bool restoring) {
    Store *store = &world->store;
    Admission admission = {.restoring = restoring};
    if (store->has_vetted) vet_changes(world, &admission);
    if (store->book->has_checks && !failure_of(world) && ens_choose(world, CHECK_READER)) run_checks(world, &admission);
    if (admission.rewrote && !failure_of(world) && !journal_gather(store)) ens_journal_read(store, world->seen);
    return admission.first_error;
}

void *ens_proposed_raw(ens_call *call, ens_type type) {
    ens_world *world = call->world;
    Store *store = &world->store;
    bool in_check = world->rule && world->rule->step == ENS_STEP_CHECK;
    if (!in_check || call->type.key != type.key) return ens_wrong_side_(call, type, "ens_proposed");

    /* The change already has a whole before-image, so a plain component can simply be written, unless a trace
     * wants to know who did. */
    Column *column = column_by_key(store, type.key);
    if (!column->unusual && !column->derived && !world->traced) return (void *)call->after_;
    uint32_t slot = slot_of(call->entity.id);
    bool lent = !column->derived || ens_lend(store, column, slot, 1, 0);
    void *value = lent ? write_value(store, column, slot) : NULL;
    world->frame->amended = true;
    return value ? value : ens_scratch(store, column->values.size);
}
