/* Asking and answering. A choice is a component of its player. */
#include "rules/choices.h"

#include "rules/events.h"
#include "rules/inputs.h"
#include "rules/pause.h"

static ens_status may_ask(ens_world *world) {
    if (world->store.journal.lock) return ens_refuse_write(&world->store, "ens_ask");
    if (!world->rule || !world->savepoints.count) return FAIL(world, ENS_ERROR_MISPLACED, "ens_ask is for rules");
    if (world->nesting)
        return FAIL(world, ENS_ERROR_MISPLACED,
                    "ens_ask: nothing can wait inside ens_resolve or ens_run: emit the event");
    if (world->transactions > world->previews || world->rule_savepoints)
        return FAIL(world, ENS_ERROR_MISPLACED, "ens_ask: nothing can wait inside a transaction");
    return world->clock->ended ? ENS_ENDED : failure_of(world);
}

static ens_list pack_options(ens_world *world, const Type *event, const char *options, uint32_t count) {
    Vetter vetter = vetter_of(&world->store);
    for (size_t i = 0; i < count && !failure_of(world); i++) {
        const char *option = event->desc.size ? options + i * event->desc.size : event->defaults;
        if (!ens_vet_fields(&vetter, event, event->all.fields, option))
            add_parcel(world, (Parcel){.role = PARCEL_OPTION, .type = event->number}, option);
    }
    return ens_seal_parcels(&world->store.pool, &world->parcels);
}

/* A clone counts on from where its source was, so the count alone would not tell their later choices apart. */
void ens_issue_ticket(ens_world *world, Choice *choice) {
    const Interned *options = ens_pool_find(&world->store.pool, choice->options.id);
    choice->ticket = ++world->tickets << 16 | (uint16_t)(options ? options->hash + choice->rule : 0);
}

ens_status ens_ask_raw(ens_world *world, ens_type handle, const void *options, const ens_ask_desc *desc) {
    Store *store = &world->store;
    ens_status status = may_ask(world);
    const Type *event = status ? NULL : need_event(world, handle, NULL, &status);
    if (!event) return status;
    if (!desc || !desc->count || (!options && event->desc.size))
        return FAIL(world, ENS_ERROR_INVALID, "ens_ask of %s: a choice needs one or more options", event->desc.name);
    ens_entity player = desc->player.id ? desc->player : ENS_WORLD;
    Column *column = &store->columns[CHOICE_COLUMN];
    if (!may_use(store, "ens_ask", player)) return failure_of(world);
    if (holds(store, column, player)) {
        return FAIL(world, ENS_ERROR_DUPLICATE, "ens_ask of %s: entity " HANDLE_FORMAT " already has a choice open",
                    event->desc.name, HANDLE_PARTS(player.id));
    }
    ens_list packed = pack_options(world, event, options, desc->count);
    Choice *choice = failure_of(world) ? NULL : prepare_value(store, column, slot_of(player.id));
    if (!choice) return failure_of(world);
    *choice = (Choice){packed, rule_label(world->rule), desc->cancellable, 0, origin_of(world, world->beat)};
    ens_issue_ticket(world, choice);
    set_present(column, slot_of(player.id));
    return ENS_OK;
}

void ens_drop_choices(ens_world *world) {
    Column *column = &world->store.columns[CHOICE_COLUMN];
    for (uint32_t slot = 0; (slot = next_present(column, slot)) != NOWHERE; slot++)
        remove_value(&world->store, column, slot);
}

bool ens_waiting(const ens_world *world) {
    note_slot(&world->store, READ_MEMBERS, CHOICE_COLUMN, 0);
    return is_waiting(world);
}

/* The options are all of one size. This is at the first. */
static Parcels first_option(Store *store, uint32_t player) {
    Parcels at = parcels_of(&store->pool, choice_at(store, player)->options);
    next_parcel(&at);
    return at;
}

static ens_choice describe(const ens_world *world, uint32_t player) {
    Store *store = store_of(world);
    const Choice *choice = choice_at(store, player);
    Parcels first = first_option(store, player);
    ENS_ASSUME_(first.type != NULL);
    if (choice->cancellable) note_field(store, PAUSE_COLUMN, ENS_WORLD, Pause, cancel);
    return (ens_choice){.ticket = choice->ticket,
                        .player = entity_at(store, player),
                        .event = first.type->handle,
                        .count = (uint32_t)(first.left / parcel_size(first.type, true) + 1),
                        .cancellable = choice->cancellable && world->pause->cancel.id,
                        .rule = rule_name(store->book, choice->rule)};
}

ens_choice ens_choice_of(const ens_world *world, ens_entity player) {
    if (!player.id) player = ENS_WORLD;
    note_slot(&world->store, READ_COMPONENT, CHOICE_COLUMN, player.id);
    return holds(&world->store, &world->store.columns[CHOICE_COLUMN], player) ? describe(world, slot_of(player.id))
                                                                              : (ens_choice){0};
}

uint32_t ens_open_choices(const ens_world *world, ens_choice *out, uint32_t capacity) {
    const Column *column = &world->store.columns[CHOICE_COLUMN];
    note_slot(&world->store, READ_COLUMN, CHOICE_COLUMN, 0);
    for (uint32_t stored = 0, slot = 0; stored < capacity && (slot = next_present(column, slot)) != NOWHERE; slot++)
        out[stored++] = describe(world, slot);
    return column->head.count;
}

ens_status ens_need_choice(ens_world *world, const char *call, ens_choice *choice) {
    uint64_t ticket = choice->ticket;
    *choice = ens_choice_of(world, choice->player);
    if (ticket && choice->ticket == ticket) return ENS_OK;
    return FAIL(world, ENS_ERROR_STALE, "%s: the choice is none, or is no longer open", call);
}

/* Fills in the input's event and payload. */
static ens_status find_option(ens_world *world, const char *call, ens_choice choice, Input *input) {
    ens_status status = ens_need_choice(world, call, &choice);
    if (status) return status;
    if (input->option >= choice.count) {
        return FAIL(world, ENS_ERROR_INVALID, "%s: the choice of %s has %u options, so there is none at position %u",
                    call, choice.event.name, (unsigned)choice.count, (unsigned)input->option);
    }
    input->player = slot_of(choice.player.id);
    Parcels first = first_option(&world->store, input->player);
    ENS_ASSUME_(first.type != NULL);
    input->event = first.type;
    input->payload = first.value + input->option * parcel_size(first.type, true);
    return ENS_OK;
}

const void *ens_option_raw(const ens_world *reader, ens_choice choice, ens_type event, uint32_t position) {
    ens_world *world = engine_of(reader);
    Input input = {.option = position};
    if (!find_option(world, "ens_option", choice, &input) && input.event) {
        if (input.event->handle.key == event.key) return input.payload;
        FAIL(world, ENS_ERROR_WRONG_TYPE, "ens_option of %s: the choice is of %s", shown(event.name),
             input.event->desc.name);
    }
    return ens_scratch(&world->store, ENS_SIZE_OF_(event));
}

ens_status ens_answer(ens_world *world, ens_choice choice, uint32_t position) {
    Input input = {.kind = INPUT_ANSWER, .option = position};
    ens_status status = is_host(world) ? flush_writes(world) : ens_refuse_non_host(world, __func__);
    if (status || (status = find_option(world, __func__, choice, &input))) return status;
    return ens_perform(world, &input);
}
