/* The rules resolve a whole volley at once. The bars are bound to a stage, so each drops only when its hit is shown. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Health, (int32_t, hp, 10));
ENS_EVENT(Volley, (ens_entity, twice), (ens_entity, once));
ENS_EVENT(Hit, (ens_entity, target), (int32_t, amount));

static void loose(ens_call *call) {
    const Volley *volley = ens_event(call, Volley);
    ens_emit(call->world, Hit, .target = volley->twice, .amount = 4);
    ens_emit(call->world, Hit, .target = volley->twice, .amount = 3);
    ens_emit(call->world, Hit, .target = volley->once, .amount = 2);
}

static void wound(ens_call *call) { ens_edit(call->world, call->entity, Health)->hp -= ens_event(call, Hit)->amount; }

typedef struct Sprite {
    const char *name;
    ens_entity unit;
    int distance;   /* in frames of an arrow's flight */
    uint64_t arrow; /* the cue of the latest that was shot at it */
    int lands;      /* the frame */
} Sprite;

static void health_bar(const ens_view *view) {
    const Sprite *sprite = view->user;
    printf("  %-5s [%-10.*s]\n", sprite->name, ens_read(view->world, sprite->unit, Health, hp), "##########");
}

/* Hits on one unit take turns, and hits on different units fly side by side. */
static void play_frame(ens_stage *stage, Sprite sprites[2], int frame) {
    for (int i = 0; i < 2; i++) {
        if (sprites[i].lands == frame) ens_show(stage, sprites[i].arrow);
    }
    for (const ens_cue *cue; (cue = ens_start_cue(stage));) {
        const Hit *hit = ens_beat_event(&cue->beat, Hit);
        if (!hit) {
            ens_show(stage, cue->id); /* it has no animation */
            continue;
        }
        Sprite *target = hit->target.id == sprites[0].unit.id ? &sprites[0] : &sprites[1];
        printf("  an arrow flies at the %s, for %d\n", target->name, hit->amount);
        target->arrow = cue->id;
        target->lands = frame + target->distance;
    }
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Health, Volley, Hit);
    ens_reduce(book, Volley, loose);
    ens_reduce(book, Hit, wound, .role = "target");
    ens_world *world = ens_create_world(book, NULL);
    ens_entity orc = ens_spawn(world, (Health)), troll = ens_spawn(world, (Health));

    ens_stage *stage = ens_create_stage(world, NULL);
    Sprite sprites[] = {{.name = "orc", .unit = orc, .distance = 2}, {.name = "troll", .unit = troll, .distance = 3}};
    for (int i = 0; i < 2; i++) ens_bind(ens_stage_world(stage), health_bar, .user = &sprites[i]);

    ens_emit(world, Volley, .twice = orc, .once = troll);
    printf("the rules have the orc at %d hp already\n", ens_get(world, orc, Health)->hp);
    for (int frame = 1; ens_read_stage(stage).waiting; frame++) {
        printf("frame %d\n", frame);
        play_frame(stage, sprites, frame);
    }

    ens_destroy_stage(stage);
    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
  orc   [##########]
  troll [##########]
the rules have the orc at 3 hp already
frame 1
  an arrow flies at the orc, for 4
  an arrow flies at the troll, for 2
frame 2
frame 3
  orc   [######    ]
  an arrow flies at the orc, for 3
frame 4
  troll [########  ]
frame 5
  orc   [###       ]
*/
