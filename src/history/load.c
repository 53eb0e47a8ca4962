#include "history/load.h"

#include "history/soundness.h"
#include "rules/pause.h"
#include "store/overwrite.h"

enum { DEFAULT_MAX_BYTES = 1 << 30 };

ens_load_desc ens_load_defaults(const ens_load_desc *desc) {
    ens_load_desc settings = desc ? *desc : (ens_load_desc){0};
    if (!settings.max_bytes) settings.max_bytes = DEFAULT_MAX_BYTES;
    return settings;
}

static bool starts_as(const Reader *in, const char *magic) {
    return memcmp(in->at, magic, MIN(bytes_left(in), MAGIC_SIZE)) == 0;
}

/* Of what kind the bytes start, or NULL. */
static const char *noun_for(const Reader *in) {
    return starts_as(in, SAVE_MAGIC)        ? "save"
           : starts_as(in, RECORDING_MAGIC) ? "recording"
           : starts_as(in, FEED_MAGIC)      ? "feed"
                                            : NULL;
}

bool ens_get_preamble(Reader *in, const char *magic, size_t max_bytes) {
    const char *noun =
        noun_for(&(Reader){(const unsigned char *)magic, (const unsigned char *)magic + MAGIC_SIZE, NULL});
    if (!bytes_left(in)) return !ens_report(in->reporter, ENS_ERROR_CORRUPT, "it is empty");
    if (!noun_for(in)) return !ens_report(in->reporter, ENS_ERROR_CORRUPT, "it is no Ensue %s", noun);
    if (!starts_as(in, magic))
        return !ens_report(in->reporter, ENS_ERROR_CORRUPT, "it is a %s, not a %s", noun_for(in), noun);
    if (bytes_left(in) < MAGIC_SIZE + sizeof(uint32_t) + sizeof(uint64_t))
        return !ens_report(in->reporter, ENS_ERROR_CORRUPT, "it is cut short");
    if (bytes_left(in) > max_bytes)
        return !ens_report(in->reporter, ENS_ERROR_LIMIT, "it is larger than `max_bytes`, %zu", max_bytes);
    in->at += MAGIC_SIZE;
    uint64_t format = get_fixed(in, sizeof(uint32_t));
    if (format == FORMAT_VERSION) return true;
    return !ens_report(in->reporter, ENS_ERROR_VERSION,
                       "it is damaged or of format %u, and this Ensue reads only format %d", (unsigned)format,
                       FORMAT_VERSION);
}

/* Leaves the reader with what is between the header and the checksum. */
static bool open_save(Reader *in, size_t max_bytes) {
    const unsigned char *start = in->at;
    size_t size = bytes_left(in);
    if (!ens_get_preamble(in, SAVE_MAGIC, max_bytes)) return false;
    uint64_t claimed = get_fixed(in, sizeof(uint64_t));
    if (claimed != size || bytes_left(in) < sizeof(uint64_t)) {
        return !ens_report(in->reporter, ENS_ERROR_CORRUPT, "it is %s: it has %zu bytes, and should have %llu",
                           claimed > size ? "cut short or damaged" : "damaged", size, (unsigned long long)claimed);
    }
    in->end -= sizeof(uint64_t);
    if (ens_checksum(start, size - sizeof(uint64_t), 0) == load_little(in->end, sizeof(uint64_t))) return true;
    return !ens_report(in->reporter, ENS_ERROR_CORRUPT, "it is damaged: its checksum is wrong");
}

void ens_end_all_timers(ens_world *world) {
    Store *store = &world->store;
    Space *timers = &store->spaces[TIMERS];
    for (uint32_t slot = 0; (slot = next_present(timers->alive, slot)) != NOWHERE; slot++) {
        ens_cancel_timer(world, (ens_timer){id_at(timers, slot)});
        ens_restart(world);
        timers->slots[slot].generation = 0;
    }
    world->clock->timers_ordered = 0;
}

/* Returns how many slots have ever been used. */
static uint32_t get_generations(Reader *in, Store *store, Space *space) {
    uint32_t count = get_count(in, sizeof(uint32_t)), any_bits = 0;
    const unsigned char *restrict saved = get_bytes(in, count * sizeof(uint32_t));
    if (!count || has_failed(in) || !ens_space_cover(store, space, count - 1)) return 0;
    ens_slot_ *slots = space->slots;
    for (size_t slot = 0; slot < count; slot++)
        any_bits |= slots[slot].generation = (uint32_t)load_little(saved + slot * sizeof(uint32_t), sizeof(uint32_t));
    if (any_bits > ENS_MAX_REUSE) ens_malformed(in, "a generation is out of range");
    return count;
}

static void find_free_slots(Space *space) {
    const Column *alive = space->alive;
    for (uint32_t word = 0; word < space->limit / 64; word++) {
        space->free[word] = word < alive->head.limit / 64 ? ~alive->head.present[word] : UINT64_MAX;
        for (uint64_t bits = space->free[word]; bits;) {
            uint32_t slot = word * 64 + take_bit(&bits);
            if (space->slots[slot].generation == ENS_MAX_REUSE) clear_bit(space->free, slot);
        }
    }
    if (space->limit) ens_space_sum_up_free(space);
}

/* Steps to a column's next run of slots, which lie below `limit`. */
static bool next_run(Reader *in, uint32_t limit, Stretch *run) {
    uint32_t length = get_below(in, limit - run->end + 1);
    if (!length) return false;
    run->first = run->end + get_below(in, limit - run->end - length + 1);
    run->end = run->first + length;
    return !has_failed(in);
}

static bool reserve_run(Store *store, Column *column, Stretch run) {
    if (store->memory.limit && (uint64_t)(run.end - run.first) * column->values.size > store->memory.limit)
        return !ens_refuse_size(&store->memory);
    if (!reserve_slot(store, column, run.end - 1)) return false;
    for (uint32_t slot = run.first; column->values.size && slot < run.end; slot = array_end(column, slot, run.end)) {
        if (!reserve_slot(store, column, slot)) return false;
    }
    return true;
}

static void fill_run(Decoder *decoder, const SavedType *saved, Column *column, Stretch run) {
    for (Stretch slots = {run.first, run.first}; slots.end < run.end && !has_failed(&decoder->in);
         slots.first = slots.end) {
        slots.end = array_end(column, slots.first, run.end);
        ens_get_rows(decoder, saved, value_at(column, slots.first), slots.end - slots.first);
        if (column->values.single) set_absent(column, 0);
        ens_fill_present(column, slots);
    }
}

/* An upgrade reads whatever an ens_every's aspect names. */
static bool is_bulk(const SavedType *saved) {
    const Type *type = saved->place;
    return type && saved->is_exact && !type->sealed && type->desc.kind == ENS_TYPE_COMPONENT && !is_large(type) &&
           !(type->plan->stages && type->plan->stages[EVERY_READER].unattached.count);
}

static void get_column(Staging *staging, Decoder *decoder, uint32_t label, uint32_t limit, bool leaves_bulk) {
    Store *store = decoder->store;
    const SavedType *saved = &staging->legend.types[label];
    Column *column = saved->place && (saved->place->desc.size || !is_event(saved->place))
                         ? &store->columns[saved->place->number]
                         : NULL;
    Bulk *bulk = leaves_bulk && is_bulk(saved) ? array_push(&store->memory, &staging->bulk) : NULL;
    if (bulk) *bulk = (Bulk){saved, decoder->in};
    for (Stretch run = {0}; next_run(&decoder->in, limit, &run);) {
        ens_place_label(decoder, &staging->legend.tables[TYPE_LABELS], label);
        if (column && !ens_may_lie_at(column, run)) {
            ens_malformed(&decoder->in, "a component has no entity, or the wrong one");
        } else if (!column || bulk) {
            ens_get_rows(decoder, saved, NULL, run.end - run.first);
        } else if (reserve_run(store, column, run)) {
            fill_run(decoder, saved, column, run);
        }
    }
}

static void get_state(Staging *staging, Decoder *decoder, bool leaves_bulk) {
    Store *store = decoder->store;
    uint32_t limits[SPACE_COUNT];
    ens_end_all_timers(staging->world);
    set_absent(&store->columns[ENTITY_COLUMN], 0);
    for (int i = 0; i < SPACE_COUNT; i++) limits[i] = get_generations(&decoder->in, store, &store->spaces[i]);
    for (uint32_t i = 0; i < staging->legend.tables[TYPE_LABELS].count && !has_failed(&decoder->in); i++)
        get_column(staging, decoder, i, limits[staging->legend.types[i].space], leaves_bulk);
    if (bytes_left(&decoder->in)) ens_malformed(&decoder->in, "it goes on after its end");
    for (int i = 0; i < SPACE_COUNT; i++) find_free_slots(&store->spaces[i]);
}

static void limit_memory(Store *store, size_t bytes) {
    store->memory.limit = store->allocated + MIN(bytes, SIZE_MAX - store->allocated);
}

/* Unless `is_exact`, it leaves out the bulk, and the state has yet to be upgraded. */
static bool stage(Staging *staging, ens_world *world, const unsigned char *bytes, size_t size, bool is_exact) {
    ens_free_staging(staging);
    if (!(staging->world = ens_create_scratch_world(world))) return false;
    Store *store = &staging->world->store;
    staging->world->tickets = world->tickets;
    limit_memory(store, staging->desc.max_bytes);

    Decoder decoder = {.in = {bytes, size ? bytes + size : bytes, &store->reporter},
                       .store = store,
                       .legend = &staging->legend,
                       .desc = &staging->desc,
                       .allows_orphans = !is_exact};
    if (!open_save(&decoder.in, staging->desc.max_bytes)) return false;
    staging->description = decoder.in;
    if (!ens_read_legend(&decoder.in, store, &staging->legend)) return false;
    staging->description.end = decoder.in.at;
    get_state(staging, &decoder, !is_exact && !ens_needs_migration(staging));
    staging->has_orphans = decoder.has_orphans;
    free_decoder(&decoder);
    if (failure_of(staging->world) || !ens_check_state(staging->world, !is_exact)) return false;
    ens_hold_backlog_slots(staging->world, true);
    return true;
}

bool ens_stage_as_it_was(Staging *staging, ens_world *world, const unsigned char *bytes, size_t size) {
    if (!stage(staging, world, bytes, size, true)) return false;
    ens_restart(staging->world);
    if (!ens_needs_migration(staging)) return true;
    return !FAIL(staging->world, ENS_ERROR_VERSION, "it is of version %u of the game, and would need a migration",
                 (unsigned)staging->legend.version);
}

void ens_free_staging(Staging *staging) {
    if (!staging->world) return;
    ens_free_legend(&staging->legend);
    array_free(&staging->world->store.memory, &staging->bulk);
    ens_destroy_world(staging->world);
    *staging = (Staging){.desc = staging->desc, .bytes_read = staging->bytes_read};
}

ens_status ens_pass_on_error(const Staging *staging, ens_world *world, const char *verb, const char *name) {
    const ens_error *error = staging->world ? &staging->world->store.reporter.last : NULL;
    if (error && is_error(error->status)) FAIL(world, error->status, "cannot %s %s: %s", verb, name, error->message);
    return failure_of(world);
}

/* The runs have been checked, so once they are reserved nothing can fail. */
static bool visit_bulk(const Staging *staging, Store *store, bool fills) {
    for (uint32_t i = 0; i < staging->bulk.count; i++) {
        const Bulk *bulk = &staging->bulk.items[i];
        Column *column = &store->columns[bulk->type->place->number];
        Decoder decoder = {.in = bulk->in, .store = store};
        for (Stretch run = {0}; next_run(&decoder.in, ENS_MAX_ENTITIES, &run);) {
            if (fills) {
                fill_run(&decoder, bulk->type, column, run);
            } else if (reserve_run(store, column, run)) {
                ens_get_rows(&decoder, bulk->type, NULL, run.end - run.first);
            } else {
                return false;
            }
        }
    }
    return true;
}

static bool install(const Staging *staging, ens_world *world) {
    Store *store = &world->store;
    limit_memory(store, staging->desc.max_bytes);
    bool reserved = ens_reserve_state(world, staging->world) && visit_bulk(staging, store, false);
    store->memory.limit = 0;
    if (!reserved) return false;
    ens_copy_state(world, staging->world);
    return visit_bulk(staging, store, true);
}

ens_status ens_load_named(ens_world *world, const void *bytes, size_t size, const ens_load_desc *desc,
                          const char *name) {
    ens_status status = ens_need_rest(world, "ens_load");
    if (status) return status;
    if (!bytes && size) return FAIL(world, ENS_ERROR_INVALID, "ens_load: the bytes are NULL");
    Staging staging = {.desc = ens_load_defaults(desc)};
    begin_catching(&world->store.reporter);
    bool loaded = stage(&staging, world, bytes, size, false) && ens_upgrade(&staging) && install(&staging, world);
    if (!loaded) ens_pass_on_error(&staging, world, "load", name);
    status = end_catching(&world->store.reporter);
    ens_free_staging(&staging);
    if (loaded) ens_finish_state(world);
    return loaded ? ENS_OK : status;
}

ens_status ens_load(ens_world *world, const void *bytes, size_t size, const ens_load_desc *desc) {
    return ens_load_named(world, bytes, size, desc, "the save");
}
