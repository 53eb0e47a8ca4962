/* A tile map: an index says who stands on a tile, and a watcher gets only the ranges of the map that changed. */
#include <ensue/ensue.h>

#include <stdio.h>

enum { WIDTH = 64, HEIGHT = 64 };

ENS_ENUM(Tile, FLOOR, LAVA);
ENS_SINGLETON(Map, ENS_ARRAY(Tile, tiles, WIDTH *HEIGHT));
ENS_COMPONENT(Position, (int32_t, x), (int32_t, y));
ENS_TAG(Flying);

static void scorch(ens_world *world, int32_t x, int32_t y) {
    for (ens_query q = ens_lookup(world, (Position, .x = x, .y = y), ENS_WITHOUT(Flying)); ens_next(&q);) {
        printf("  a walker burns at %d,%d\n", x, y);
        ens_destroy(world, q.entity);
    }
}

static void tiles_changed(ens_call *call) {
    const Map *map = ens_after(call, Map);
    for (ens_range range = {0}; ens_next_range(call, &range);) {
        int32_t first = (int32_t)range.first, count = (int32_t)range.count;
        printf("redraw %d from %d,%d\n", count, first % WIDTH, first / WIDTH);
        for (int32_t i = first; i < first + count; i++) {
            if (map->tiles[i] == LAVA) scorch(call->world, i % WIDTH, i / WIDTH);
        }
    }
}

static void count_at(const ens_world *world, int32_t x, int32_t y) {
    printf("%u at %d,%d\n", (unsigned)ens_count(ens_lookup(world, (Position, .x = x, .y = y))), x, y);
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Map, Position, Flying);
    ens_index(book, Position, "x, y");
    ens_watch(book, Map, tiles_changed);

    ens_world *world = ens_create_world(book, NULL);
    ens_spawn(world, (Position, .x = 5, .y = 2), (Flying));
    ens_entity rat = ens_spawn(world, (Position, .x = 4, .y = 2));
    count_at(world, 5, 2);

    ens_edit(world, rat, Position)->x++; /* a lookup sees this even before the flush */
    count_at(world, 5, 2);

    Map *map = ens_edit(world, ENS_WORLD, Map);
    for (int x = 3; x < 8; x++) map->tiles[2 * WIDTH + x] = LAVA;
    map->tiles[40 * WIDTH + 9] = LAVA;
    ens_flush(world);
    count_at(world, 5, 2);

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
1 at 5,2
2 at 5,2
redraw 5 from 3,2
  a walker burns at 5,2
redraw 1 from 9,40
1 at 5,2
*/
