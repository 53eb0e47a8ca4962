/* Five ways to write, one watcher: layers whose order reaches 100 join the HUD, in batches, however it was written. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Layer, (int32_t, order));
ENS_TAG(Hud);

enum { HUD_ORDER = 100 };

static void begin_batch(ens_call *call) { printf("%u changed:", (unsigned)call->count); }
static void end_batch(ens_call *call) {
    printf(" HUD has %u\n", (unsigned)ens_count(ens_select(call->world, ENS_WITH(Hud))));
}

static void sort_layer(ens_call *call) {
    int32_t order = ens_after(call, Layer)->order;
    printf(" %d to %d,", ens_before(call, Layer)->order, order);
    if (order >= HUD_ORDER) {
        ens_add(call->world, call->entity, Hud);
    } else {
        ens_remove(call->world, call->entity, Hud);
    }
}

/* Nobody calls "modified". The flush finds what changed, and runs the watchers. */
static void flush(ens_world *world, const char *way) {
    printf("%-13s", way);
    ens_flush(world);
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Layer, Hud);
    ens_scan(book, Layer); /* only the fifth way needs this */
    ens_watch(book, Layer, sort_layer, .field = "order", .begin = begin_batch, .end = end_batch);

    ens_world *world = ens_create_world(book, NULL);
    ens_entity map = ens_spawn(world, (Layer, .order = 1));
    ens_entity score = ens_spawn(world, (Layer, .order = 2));
    Layer *kept = ens_edit(world, score, Layer);
    ens_flush(world);

    ens_set(world, map, Layer, order, 1); /* an equal write is silent */
    ens_set(world, score, Layer, order, 100);
    flush(world, "set");

    ens_edit(world, score, Layer)->order = 3;
    flush(world, "edit");

    for (ens_query q = ens_select(world, ENS_WITH(Layer)); ens_next_run(&q);) {
        Layer *layers = ens_run_edit(&q, Layer);
        for (int i = 0; i < q.count; i++) layers[i].order += 100;
    }
    flush(world, "query run");

    ens_changes *changes = ens_create_changes(world);
    ens_changes_set(changes, map, Layer, order, 4);
    ens_changes_set(changes, score, Layer, order, 5);
    ens_apply(world, changes);
    ens_destroy_changes(changes);
    flush(world, "changeset");

    kept->order = 200;
    flush(world, "kept pointer");

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
set          1 changed: 2 to 100, HUD has 1
edit         1 changed: 100 to 3, HUD has 0
query run    2 changed: 1 to 101, 3 to 103, HUD has 2
changeset    2 changed: 101 to 4, 103 to 5, HUD has 0
kept pointer 1 changed: 5 to 200, HUD has 1
*/
