/* Why does the troll have that health? ens_why gives the rule, each hook's part, and the causes back to the input. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Health, (int32_t, hp, 30), (int32_t, max, 30));
ENS_COMPONENT(Armor, (int32_t, blocks));
ENS_TAG(Oiled);
ENS_EVENT(Light, (int32_t, barrels));
ENS_EVENT(Blast, (int32_t, power));
ENS_EVENT(Damage, (ens_entity, target), (int32_t, amount));

static void explode(ens_call *call) { ens_emit(call->world, Blast, .power = 4 * ens_event(call, Light)->barrels); }

static void scorch(ens_call *call) {
    ens_emit(call->world, Damage, .target = call->entity, .amount = ens_event(call, Blast)->power);
}

static void feed_flames(ens_call *call) { ens_event(call, Damage)->amount *= 2; }

static void absorb(ens_call *call) {
    ens_event(call, Damage)->amount -= ens_get(call->world, call->entity, Armor)->blocks;
}

static void wound(ens_call *call) {
    ens_edit(call->world, call->entity, Health)->hp -= ens_event(call, Damage)->amount;
}

static void explain_health(const ens_world *world, ens_entity entity) {
    ens_explanation why = ens_why(world, entity, Health, hp);
    const Health *before = why.before, *after = why.after;
    if (!before || !after) return; /* the history holds no change, or it added or removed the component */
    printf("%s took hp from %d to %d\n", why.rule, before->hp, after->hp);

    for (uint32_t i = 0; i < why.count; i++) {
        const ens_beat *beat = why.causes[i].beat;
        char text[80];
        printf("%s %s, from %s\n", i ? "because of" : "in",
               ens_format_value(world, beat->event, beat->payload, text, sizeof text),
               beat->rule ? beat->rule : "the host");
        for (const ens_contribution *hook = beat->contributions; hook; hook = hook->next) {
            const Damage *was = hook->before, *became = hook->after;
            printf("  %+d from %s\n", became->amount - was->amount, hook->rule);
        }
    }
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Health, Armor, Oiled, Light, Blast, Damage);
    ens_reduce(book, Light, explode);
    ens_reduce(book, Blast, scorch, ENS_WITH(Health));
    ens_hook(book, Damage, feed_flames, .role = "target", ENS_WITH(Oiled));
    ens_hook(book, Damage, absorb, .role = "target", ENS_WITH(Armor));
    ens_reduce(book, Damage, wound, .role = "target");

    ens_world *world = ens_create_world(book, &(ens_world_desc){.trace = true});
    ens_entity troll = ens_spawn(world, (Health), (Armor, .blocks = 3), (Oiled));
    ens_emit(world, Light, .barrels = 2);
    ens_set(world, troll, Health, max, 40); /* a later change to another field does not get in the way */
    explain_health(world, troll);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
wound took hp from 30 to 17
in Damage{target = 1:1, amount = 13}, from scorch
  +8 from feed_flames
  -3 from absorb
because of Blast{power = 8}, from explode
because of Light{barrels = 2}, from the host
*/
