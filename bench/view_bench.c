/* Workloads of views that no peer has. Each checks its own result. */
#include <ensue/ensue.h>

ENS_COMPONENT(Health, (int32_t, hp), (int32_t, max), (int32_t, armor), (int32_t, regen));
ENS_COMPONENT(Position, (float, x), (float, y));
ENS_COMPONENT(Velocity, (float, x), (float, y));
ENS_EVENT(Hit, (ens_entity, target));

#define DECLARES_COMPONENTS
#include "workload.h"

enum { HITS = 1000000, TARGETS = 100, HITS_PER_FRAME = 10 };

typedef struct Unit {
    ens_entity entity;
    int32_t shown;
} Unit;

typedef struct Crowd {
    ens_world *world;
    Unit *units;
} Crowd;

static void require(bool holds) {
    if (!holds) exit(EXIT_FAILURE);
}

static void wound(ens_call *call) { ens_edit(call->world, call->entity, Health)->hp--; }

static ens_sight sees_public(const ens_world *world, ens_entity viewer, ens_entity entity, void *user) {
    (void)world, (void)user;
    return entity.id == viewer.id ? ENS_SEES_ALL : ENS_SEES_PUBLIC;
}

static Crowd create_crowd(const Run *run) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    require(book);
    ens_define(book, Health, Hit);
    ens_reduce(book, Hit, wound, .role = "target");
    ens_define_sight(book, .of_entity = sees_public);
    ens_public(book, Health, "hp");
    Crowd crowd = {ens_create_world(book, NULL), calloc(run->n, sizeof(Unit))};
    ens_destroy_rulebook(book);
    require(crowd.world && crowd.units);
    for (uint32_t i = 0; i < run->n; i++) crowd.units[i].entity = ens_spawn(crowd.world, (Health));
    ens_flush(crowd.world);
    return crowd;
}

/* The targets are spread over the crowd, but are as few at every size, so that the cache is not what is compared. */
static void hit(Run *run, const Crowd *crowd) {
    uint64_t target = (uint64_t)roll(run, TARGETS) * run->n / TARGETS;
    ens_emit(crowd->world, Hit, .target = crowd->units[target].entity);
}

static void end_crowd(Run *run, Crowd crowd) {
    for (uint32_t i = 0; i < run->n; i++) run->checksum -= (uint64_t)crowd.units[i].shown;
    require(run->checksum == HITS && !ens_last_error(crowd.world)->status);
    ens_destroy_world(crowd.world);
    free(crowd.units);
}

static void hit_all(Run *run, Crowd crowd) {
    start(run);
    for (; run->ops < HITS; run->ops++) hit(run, &crowd);
    stop(run);
}

/* An op is an action that changes one field, and that nothing shows. */
static void plain(Run *run) {
    Crowd crowd = create_crowd(run);
    hit_all(run, crowd);
    for (uint32_t i = 0; i < run->n; i++)
        crowd.units[i].shown = ens_get(crowd.world, crowd.units[i].entity, Health)->hp;
    end_crowd(run, crowd);
}

static void show_health(const ens_view *view) {
    Unit *unit = view->user;
    unit->shown = ens_read(view->world, unit->entity, Health, hp);
}

/* The same, where every entity has a binding. */
static void bindings(Run *run) {
    Crowd crowd = create_crowd(run);
    for (uint32_t i = 0; i < run->n; i++) ens_bind(crowd.world, show_health, .user = &crowd.units[i]);
    hit_all(run, crowd);
    end_crowd(run, crowd);
}

static void count_hit(const ens_view *view) { ((Unit *)view->user)->shown--; }

/* The same, where every entity has a listener. */
static void listeners(Run *run) {
    Crowd crowd = create_crowd(run);
    for (Unit *unit = crowd.units; unit < crowd.units + run->n; unit++)
        ens_listen(crowd.world, Hit, count_hit, .entity = unit->entity, .user = unit);
    hit_all(run, crowd);
    end_crowd(run, crowd);
}

/* The same, and showing it on a stage. That is remote if there is a buffer. */
static void hit_on_stage(Run *run, Crowd crowd, ens_stage *stage, const ens_feed *feed, ens_buffer *bytes) {
    require(stage && feed && (!bytes || ens_receive(stage, bytes->bytes, bytes->size) == ENS_OK));
    start(run);
    for (; run->ops < HITS; run->ops += HITS_PER_FRAME) {
        if (bytes) bytes->size = 0;
        for (int i = 0; i < HITS_PER_FRAME; i++) hit(run, &crowd);
        if (bytes) ens_receive(stage, bytes->bytes, bytes->size);
        for (const ens_cue *cue; (cue = ens_next_cue(stage, 0));) require(ens_show(stage, cue->id) == ENS_OK);
    }
    stop(run);
    for (Unit *unit = crowd.units; unit < crowd.units + run->n; unit++)
        unit->shown = ens_get(ens_stage_world(stage), ens_seen_entity(feed, unit->entity), Health)->hp;
    ens_destroy_stage(stage);
    end_crowd(run, crowd);
}

static void stage_for(Run *run, bool has_viewer) {
    Crowd crowd = create_crowd(run);
    ens_stage *stage =
        ens_create_stage(crowd.world, &(ens_stage_desc){.viewer = has_viewer ? crowd.units[0].entity : ENS_NONE});
    hit_on_stage(run, crowd, stage, stage ? ens_stage_feed(stage) : NULL, NULL);
}

static void stage(Run *run) { stage_for(run, false); }
static void viewer(Run *run) { stage_for(run, true); }

static void remote(Run *run) {
    Crowd crowd = create_crowd(run);
    ens_buffer bytes = {0};
    ens_feed *feed = ens_create_feed(crowd.world, ENS_NONE, &bytes);
    hit_on_stage(run, crowd, ens_create_remote_stage((ens_rulebook *)ens_world_rulebook(crowd.world), NULL), feed,
                 &bytes);
    ens_destroy_feed(feed);
    ens_free_buffer(&bytes);
}

int main(int argc, char **argv) {
    const Workload all[] = {{"plain", plain}, {"bindings", bindings}, {"listeners", listeners},
                            {"stage", stage}, {"viewer", viewer},     {"remote", remote}};
    return run_workload(all, sizeof all / sizeof *all, argc, argv);
}
