/* Workloads of history that no peer has. Each checks its own result. */
#include <ensue/ensue.h>

ENS_COMPONENT(Health, (int32_t, hp), (int32_t, max), (int32_t, armor), (int32_t, regen));
ENS_COMPONENT(Position, (float, x), (float, y));
ENS_COMPONENT(Velocity, (float, x), (float, y));
ENS_EVENT(Blast, ENS_ARRAY(ens_entity, targets, 10));

#define DECLARES_COMPONENTS
#include "workload.h"

enum { UNDO_DEPTH = 8, UNDOS = 400000, HASHES = 200000, WIDE_TYPES = 30, CLONED_ENTITIES = 10000000 };

static void require(bool holds) {
    if (!holds) exit(EXIT_FAILURE);
}

static void burn(ens_call *call) {
    const Blast *blast = ens_event(call, Blast);
    for (size_t i = 0; i < sizeof blast->targets / sizeof *blast->targets; i++)
        ens_edit(call->world, blast->targets[i], Health)->hp--;
}

static ens_world *create_crowd(const Run *run, ens_entity *all) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    require(book && all);
    ens_define(book, Health, Blast);
    ens_reduce(book, Blast, burn);
    ens_world *world = ens_create_world(book, &(ens_world_desc){.history_actions = UNDO_DEPTH});
    ens_destroy_rulebook(book);
    require(world);
    for (uint32_t i = 0; i < run->n; i++) all[i] = ens_spawn(world, (Health));
    return world;
}

static void blast(Run *run, ens_world *world, const ens_entity *all) {
    Blast event;
    for (size_t i = 0; i < sizeof event.targets / sizeof *event.targets; i++) event.targets[i] = all[roll(run, run->n)];
    require(ens_emit_payload(world, Blast, &event) == ENS_OK);
}

/* An op undoes one action that changed ten random entities. */
static void undo(Run *run) {
    ens_entity *all = calloc(run->n, sizeof *all);
    ens_world *world = create_crowd(run, all);
    ens_world *before = ens_clone(world, NULL);
    for (; run->ops < UNDOS; run->ops += UNDO_DEPTH) {
        for (int i = 0; i < UNDO_DEPTH; i++) blast(run, world, all);
        start(run);
        for (int i = 0; i < UNDO_DEPTH; i++) ens_undo(world);
        stop(run);
    }
    require(before && (run->checksum = ens_hash(world)) == ens_hash(before));
    ens_destroy_world(before);
    ens_destroy_world(world);
    free(all);
}

/* An op is such an action, and then the hash. */
static void hash(Run *run) {
    ens_entity *all = calloc(run->n, sizeof *all);
    ens_world *world = create_crowd(run, all);
    ens_hash(world);
    start(run);
    for (; run->ops < HASHES; run->ops++) {
        blast(run, world, all);
        run->checksum = ens_hash(world);
    }
    stop(run);
    ens_world *afresh = ens_clone(world, NULL);
    require(afresh && ens_hash(afresh) == run->checksum);
    ens_destroy_world(afresh);
    ens_destroy_world(world);
    free(all);
}

/* Each entity has every one of some components of 16 bytes. */
static ens_world *create_wide_world(Run *run) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    require(book);
    for (int i = 0; i < WIDE_TYPES; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "Part%d", i);
        ens_field_desc field = {.name = "numbers", .kind = ENS_FIELD_INT32, .count = 4};
        ens_define_type(book, &(ens_type_desc){.name = name, .fields = &field, .field_count = 1});
    }
    ens_world *world = ens_create_world(book, NULL);
    require(world);
    for (uint32_t e = 0; e < run->n; e++) {
        ens_entity entity = ens_spawn(world);
        for (uint32_t i = 0; i < WIDE_TYPES; i++) {
            int32_t numbers[4] = {(int32_t)roll(run, 1000), (int32_t)e, (int32_t)i};
            ens_add_raw(world, entity, &(ens_value){ens_type_at(book, i), numbers, NULL});
        }
    }
    ens_destroy_rulebook(book);
    return world;
}

/* An op clones the whole world into one that is reused. */
static void clone(Run *run) {
    ens_world *world = create_wide_world(run), *copy = ens_clone(world, NULL);
    require(copy);
    start(run);
    for (; run->ops <= CLONED_ENTITIES / run->n; run->ops++) require(ens_clone_into(copy, world) == ENS_OK);
    stop(run);
    require((run->checksum = ens_hash(copy)) == ens_hash(world));
    ens_destroy_world(copy);
    ens_destroy_world(world);
}

/* An op copies that world's save. */
static void copy_save(Run *run) {
    void *(*volatile copy_bytes)(void *, const void *, size_t) = memcpy;
    ens_world *world = create_wide_world(run);
    ens_buffer save = {0}, copy = {0};
    require(ens_save(world, &save) == ENS_OK && ens_save(world, &copy) == ENS_OK);
    start(run);
    for (; run->ops <= CLONED_ENTITIES / run->n; run->ops++) copy_bytes(copy.bytes, save.bytes, save.size);
    stop(run);
    require(ens_load(world, copy.bytes, copy.size, NULL) == ENS_OK);
    run->checksum = ens_hash(world);
    ens_free_buffer(&copy);
    ens_free_buffer(&save);
    ens_destroy_world(world);
}

int main(int argc, char **argv) {
    const Workload all[] = {{"undo", undo}, {"hash", hash}, {"clone", clone}, {"memcpy", copy_save}};
    return run_workload(all, sizeof all / sizeof *all, argc, argv);
}
