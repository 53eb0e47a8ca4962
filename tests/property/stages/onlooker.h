/* An onlooker shows a stage's cues in any order that is allowed, and checks each against the stage's world. */
#ifndef ENSUE_TESTS_PROPERTY_STAGES_ONLOOKER_H
#define ENSUE_TESTS_PROPERTY_STAGES_ONLOOKER_H

#include "../twins/moves.h"

enum { LARGEST_VALUE = 1024, LOOKAHEAD = 40 };

/* How often each kind of thing has happened, on any stage. */
typedef struct Sightings {
    long cues[ENS_BEAT_RETRACTION + 1];
    long overtakings, skips, ranges, overflows;
} Sightings;

typedef struct Onlooker {
    const char *name;
    uint64_t seed;
    Random random;
    Sightings *sightings;
    ens_stage *stage;
    bool is_held;    /* its hub's bindings wait */
    uint64_t label;  /* as its binding last left it */
    uint64_t events; /* the sum of those heard, less those retracted */
    long calls;      /* for either */
} Onlooker;

#define expect(onlooker, condition)                                                                                \
    do {                                                                                                           \
        if (!(condition))                                                                                          \
            fail_msg("seed %llu, %s: not %s", (unsigned long long)(onlooker)->seed, (onlooker)->name, #condition); \
    } while (0)

/* Views. */

static uint64_t event_digest(const ens_world *world, const ens_beat *beat) {
    if (!beat->payload || beat->outcome) return 0;
    return random_from(fold_value(beat->event.key, world, beat->event, beat->payload), beat->entity.id).state;
}

static void hear(const ens_view *view) {
    Onlooker *onlooker = view->user;
    onlooker->events += event_digest(view->world, view->beat);
    onlooker->calls += view->beat->payload != NULL;
}

static void retract(const ens_view *view) {
    Onlooker *onlooker = view->user;
    onlooker->events -= event_digest(view->world, view->beat);
    onlooker->calls++;
}

static uint64_t read_label(const ens_world *world) {
    uint64_t digest = fold((uint64_t)ens_now(world), (uint64_t)ens_read(world, ENS_WORLD, Weather, wind));
    for (ens_query q = ens_read_query(ens_select(world, ENS_WITH(Unit))); ens_next(&q);) {
        digest = fold(fold(digest, q.entity.id), (uint64_t)ens_read(world, q.entity, Unit, hp));
        digest = fold_string(digest, ens_text_chars(world, ens_read(world, q.entity, Name, text)));
        digest = fold(digest, (uint64_t)ens_read(world, q.entity, Chart, cells[299]));
        digest = fold_query(digest, ens_read_query(ens_children(world, q.entity)));
    }
    return digest;
}

static void write_label(const ens_view *view) { ((Onlooker *)view->user)->label = read_label(view->world); }

static void subscribe(Onlooker *onlooker, const ens_world *world) {
    expect(onlooker, ens_listen_all(world, hear, .retract = retract, .user = onlooker).id);
    if (one_in(&onlooker->random, 2)) expect(onlooker, ens_bind(world, write_label, .user = onlooker).id);
}

static void check_label(const Onlooker *onlooker, const ens_world *world) {
    expect(onlooker, !onlooker->label || onlooker->is_held || onlooker->label == read_label(world));
}

/* Updates. */

static bool overlap(const ens_update *a, const ens_update *b) {
    return a->entity.id == b->entity.id && a->type.key == b->type.key && a->offset <= b->offset + b->size &&
           b->offset <= a->offset + a->size;
}

/* Whether putting a side of an update into the stage's value would change no field. */
static bool agrees(const ens_world *world, const ens_update *update, const void *side) {
    const void *value = ens_find_raw(world, update->entity, update->type);
    char bytes[LARGEST_VALUE] = {0};
    if (!value || !side) return !value && !side;
    memcpy(bytes, value, describe(world, update->type)->size);
    uint64_t digest = fold_value(0, world, update->type, bytes);
    memcpy(bytes + update->offset, side, update->size);
    return fold_value(0, world, update->type, bytes) == digest;
}

/* A large component may have several updates. The first to any bytes has their old value, and the last their new. */
static void check_updates(const Onlooker *onlooker, const ens_cue *cue, bool is_shown) {
    const ens_world *world = ens_stage_world(onlooker->stage);
    const ens_update *end = cue->updates + cue->update_count;
    for (const ens_update *update = cue->updates; cue->update_count && update < end; update++) {
        bool is_outermost = true;
        for (const ens_update *other = is_shown ? update + 1 : cue->updates; other < (is_shown ? end : update);
             other++) {
            is_outermost &=
                !overlap(update, other) && (other->entity.id != update->entity.id ||
                                            other->type.key != update->type.key || other->notice == ENS_CHANGED);
        }
        tell(world, "    notice %u of %s for %llx, %u bytes from %u\n", (unsigned)update->notice,
             update->type.key ? update->type.name : "life", (unsigned long long)update->entity.id,
             (unsigned)update->size, (unsigned)update->offset);
        if (!update->type.key) {
            expect(onlooker, ens_alive(world, update->entity) == ((update->notice == ENS_ADDED) == is_shown));
        } else if (is_outermost) {
            expect(onlooker, agrees(world, update, is_shown ? update->after : update->before));
            onlooker->sightings->ranges += update->size < describe(world, update->type)->size;
        }
    }
}

static bool changes(const ens_cue *cue, ens_entity entity) {
    for (uint32_t i = 0; i < cue->update_count; i++) {
        if (cue->updates[i].entity.id == entity.id) return true;
    }
    return false;
}

/* A digest of the entities for which a cue has no update. */
static uint64_t fold_bystanders(const ens_world *world, const ens_cue *cue) {
    uint64_t digest = 0;
    for (ens_query all = ens_select(world); ens_next(&all);) {
        if (!changes(cue, all.entity)) digest = fold_components(fold(digest, all.entity.id), world, all.entity);
    }
    return digest;
}

/* Order. */

static bool is_strictly_in_order(const ens_cue *cue) {
    return cue->beat.kind == ENS_BEAT_REWIND || cue->beat.kind == ENS_BEAT_LOAD || cue->beat.kind == ENS_BEAT_ENDING;
}

static bool changes_what_concerns(const ens_cue *cue, const ens_cue *other) {
    const Order *payload = other->beat.payload;
    for (uint32_t i = 0; i < cue->update_count; i++) {
        const ens_update *update = &cue->updates[i];
        if (update->entity.id == ENS_WORLD.id) {
            if (ens_cue_update_raw(other, ENS_WORLD, update->type)) return true;
        } else if (changes(other, update->entity) || update->entity.id == other->beat.entity.id ||
                   (payload && update->entity.id == payload->target.id)) {
            return true;
        }
    }
    return false;
}

static void check_turn(const Onlooker *onlooker, const ens_cue *cue) {
    const ens_stage *stage = onlooker->stage;
    expect(onlooker, cue->cause < cue->id && !ens_find_cue(stage, cue->cause));
    for (const ens_cue *earlier = ens_next_cue(stage, 0); earlier != cue; earlier = ens_next_cue(stage, earlier->id)) {
        expect(onlooker, !is_strictly_in_order(earlier) && !is_strictly_in_order(cue));
        expect(onlooker, !changes_what_concerns(earlier, cue) && !changes_what_concerns(cue, earlier));
        onlooker->sightings->overtakings++;
    }
}

/* It favours the late ones. */
static const ens_cue *choose_cue(Onlooker *onlooker) {
    const ens_cue *chosen = ens_next_cue(onlooker->stage, 0), *cue = chosen;
    expect(onlooker, ens_can_show(onlooker->stage, chosen->id));
    for (int left = LOOKAHEAD; left > 0 && (cue = ens_next_cue(onlooker->stage, cue->id)); left--) {
        if (ens_can_show(onlooker->stage, cue->id) && !one_in(&onlooker->random, 3)) chosen = cue;
    }
    return chosen;
}

/* Showing. */

/* A cue's updates are good only until it is shown, so this works from a copy. */
static ens_cue copy_updates(const ens_cue *cue) {
    ens_update *updates = calloc(cue->update_count + 1, sizeof *updates + LARGEST_VALUE);
    assert_non_null(updates);
    char *bytes = (char *)(updates + cue->update_count);
    for (uint32_t i = 0; i < cue->update_count; i++, bytes += LARGEST_VALUE) {
        updates[i] = cue->updates[i];
        if (updates[i].after) updates[i].after = memcpy(bytes, updates[i].after, updates[i].size);
    }
    return (ens_cue){.updates = updates, .update_count = cue->update_count};
}

static void show_one(Onlooker *onlooker) {
    const ens_world *world = ens_stage_world(onlooker->stage);
    const ens_cue *cue = choose_cue(onlooker);
    bool is_thorough = cue->beat.kind != ENS_BEAT_LOAD && one_in(&onlooker->random, 8);
    tell(world, "  %s shows cue %llu of kind %d, with %u updates\n", onlooker->name, (unsigned long long)cue->id,
         (int)cue->beat.kind, (unsigned)cue->update_count);
    onlooker->sightings->cues[cue->beat.kind]++;
    check_turn(onlooker, cue);
    check_updates(onlooker, cue, false);
    uint64_t bystanders = is_thorough ? fold_bystanders(world, cue) : 0;
    ens_cue copy = copy_updates(cue);
    expect(onlooker, ens_show(onlooker->stage, cue->id) == ENS_OK);
    check_updates(onlooker, &copy, true);
    check_label(onlooker, world);
    if (is_thorough) expect(onlooker, fold_bystanders(world, &copy) == bystanders);
    free((void *)copy.updates);
}

static void show_some(Onlooker *onlooker, int count) {
    while (count-- > 0 && ens_read_stage(onlooker->stage).waiting) show_one(onlooker);
}

static void skip_the_rest(Onlooker *onlooker) {
    onlooker->sightings->skips += ens_read_stage(onlooker->stage).waiting > 0;
    expect(onlooker, ens_skip(onlooker->stage) == ENS_OK);
    check_label(onlooker, ens_stage_world(onlooker->stage));
}

static uint64_t fold_all_lookups(const ens_world *world) {
    uint64_t digest = 0;
    for (ens_query all = ens_select(world); ens_next(&all);) digest = fold_lookups(digest, world, all.entity);
    return digest;
}

static void check_equal(const Onlooker *onlooker, ens_world *world) {
    ens_world *clone = ens_clone_stage(onlooker->stage, NULL);
    expect(onlooker, clone && !ens_read_stage(onlooker->stage).waiting && !ens_read_stage(onlooker->stage).bytes);
    uint64_t hash = ens_hash(clone);
    ens_destroy_world(clone);
    expect(onlooker, hash == hash_afresh(world));
    expect(onlooker, survey(ens_stage_world(onlooker->stage)) == survey(world));
    expect(onlooker, fold_all_lookups(ens_stage_world(onlooker->stage)) == fold_all_lookups(world));
}

#endif
