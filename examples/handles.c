/* Narrow handles: the input module can only emit, the display can only read, and the compiler holds them to it. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_COMPONENT(Position, (int32_t, x));
ENS_EVENT(Step, (ens_entity, who), (int32_t, dx));

enum { CORRIDOR = 3 };

/* The rules. */

static void stay_inside(ens_call *call) {
    int32_t x = ens_get(call->world, call->entity, Position)->x + ens_event(call, Step)->dx;
    if (x < 0 || x >= CORRIDOR) ens_refuse(call, "a wall is in the way");
}

static void step(ens_call *call) { ens_edit(call->world, call->entity, Position)->x += ens_event(call, Step)->dx; }

/* The input module. An ens_emitter serves ens_emit and ens_emit_next, and nothing else. */

static void press(ens_emitter *game, ens_entity player, char key) {
    ens_status status = ens_emit(game, Step, .who = player, .dx = key == '<' ? -1 : 1);
    printf("%c %-5s", key, status == ENS_OK ? "step" : "bump");
}

/* The display. A const world gives every read, query and evaluation, and no write. */

static bool can_step(const ens_world *world, ens_entity player, int32_t dx) {
    Step proposal = {.who = player, .dx = dx};
    return ens_evaluate(world, Step, &proposal, NULL) == ENS_OK;
}

static void draw(const ens_world *world, ens_entity player) {
    printf("#");
    for (int32_t x = 0; x < CORRIDOR; x++) printf("%c", x == ens_get(world, player, Position)->x ? '@' : '.');
    printf("# moves:%s%s\n", can_step(world, player, -1) ? " <" : "", can_step(world, player, 1) ? " >" : "");
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Position, Step);
    ens_guard(book, Step, stay_inside, .role = "who");
    ens_reduce(book, Step, step, .role = "who");

    ens_world *world = ens_create_world(book, NULL);
    ens_entity player = ens_spawn(world, (Position));
    for (const char *key = "<>>><"; *key; key++) {
        press(ens_emitter_of(world), player, *key);
        draw(world, player);
    }

    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
< bump #@..# moves: >
> step #.@.# moves: < >
> step #..@# moves: <
> bump #..@# moves: <
< step #.@.# moves: < >
*/
