/* A component with a field of every kind. */
#ifndef ENSUE_TESTS_EVERY_KIND_H
#define ENSUE_TESTS_EVERY_KIND_H

#include "campaign.h"

ENS_ENUM(Mood, CALM, ANGRY, SLY);
ENS_COMPONENT(Sampler, (bool, flag), (int8_t, i8), (int16_t, i16), (int32_t, i32), (int64_t, i64), (uint8_t, u8),
              (uint16_t, u16), (uint32_t, u32), (uint64_t, u64), (float, f32), (double, f64), (Mood, mood),
              (ens_entity, entity), (ens_prefab, prefab), (ens_timer, timer), (ens_attachment, attachment),
              (ens_text, text), ENS_LIST(Mood, moods), ENS_LIST(ens_text, texts), ENS_ARRAY(int16_t, trio, 3));

static inline void define_sampler(ens_rulebook *book) {
    ens_define(book, Sampler);
    ens_define_prefab(book, ("orc"));
    ens_hook(book, Damage, soften, .bundle = "armour");
}

/* An entity in whose Sampler no field is zero. */
static inline ens_entity spawn_sampler(ens_world *world) {
    ens_entity e = ens_spawn(world);
    ens_timer timer = ens_schedule(world, (Note, .number = 4), .owner = e, .after = 3, .period = 5);
    ens_attachment attachment = ens_attach(world, e, "armour", ENS_NONE);
    const Mood moods[] = {SLY, CALM};
    ens_text texts[] = {ens_make_text(world, "one"), {0}};
    assert_ok(ens_add(world, e, Sampler, .flag = true, .i8 = INT8_MIN, .i16 = -2, .i32 = -3, .i64 = INT64_MIN,
                      .u8 = UINT8_MAX, .u16 = 2, .u32 = UINT32_MAX, .u64 = UINT64_MAX, .f32 = 1.5F, .f64 = -0.25,
                      .mood = ANGRY, .entity = e, .prefab = ens_prefab_named(ens_world_rulebook(world), "orc"),
                      .timer = timer, .attachment = attachment, .text = ens_make_text(world, "a text of some length"),
                      .moods = ens_make_list(world, Mood, moods, 2), .texts = ens_make_list(world, ens_text, texts, 2),
                      .trio[0] = -1, .trio[2] = 3));
    return e;
}

#endif
