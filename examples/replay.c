/* Recordings: a replay finds where a changed rule first matters, and the sync test finds state outside the world. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_SINGLETON(Boss, (int32_t, hp, 100));
ENS_EVENT(Strike, (int32_t, power));

static void wound(ens_call *call) { ens_edit(call->world, ENS_WORLD, Boss)->hp -= ens_event(call, Strike)->power; }

/* Three versions of one hook. */

static void cap_at_20(ens_call *call) {
    if (ens_event(call, Strike)->power > 20) ens_event(call, Strike)->power = 20;
}

static void cap_at_15(ens_call *call) {
    if (ens_event(call, Strike)->power > 15) ens_event(call, Strike)->power = 15;
}

static void add_combo(ens_call *call) {
    static int32_t combo; /* a mistake: no undo, save or clone can see this */
    ens_event(call, Strike)->power += combo++;
}

static void print_error(const ens_error *error, void *user) {
    (void)user;
    puts(error->message);
}

static ens_world *create_game(ens_rule_fn *hook, bool sync_test) {
    ens_rulebook *book = ens_create_rulebook(&(ens_rulebook_desc){.logger = {.log = print_error}});
    ens_define(book, Boss, Strike);
    ens_hook(book, Strike, hook, .name = "adjust");
    ens_reduce(book, Strike, wound);
    ens_world *world = ens_create_world(book, &(ens_world_desc){.sync_test = sync_test});
    ens_destroy_rulebook(book); /* it lives on until its world ends */
    return world;
}

static void replay(const ens_buffer *recording, ens_rule_fn *hook) {
    ens_world *world = create_game(hook, false);
    ens_start_replay(world, recording->bytes, recording->size, NULL);
    while (ens_replay_next(world)) continue;
    ens_replay_info info = ens_read_replay(world);
    printf("%d of %d actions matched, and the boss has %d hp\n", (int)info.played, (int)info.count,
           ens_get(world, ENS_WORLD, Boss)->hp);
    ens_destroy_world(world);
}

int main(void) {
    ens_buffer recording = {0};
    ens_world *world = create_game(cap_at_20, false);
    ens_record(world, &recording); /* or ens_record_file */
    for (int32_t power = 6; power <= 24; power += 6) ens_emit(world, Strike, .power = power);
    ens_stop_recording(world);
    ens_destroy_world(world);

    replay(&recording, cap_at_20);
    replay(&recording, cap_at_15);
    ens_free_buffer(&recording);

    world = create_game(add_combo, true);
    ens_emit(world, Strike, .power = 6);
    ens_destroy_world(world);
    return 0;
}

/* Output:
4 of 4 actions matched, and the boss has 44 hp
the replay differs at action 3 (tick 0): Boss.hp of the world is 67, but 64 in the recording
2 of 4 actions matched, and the boss has 67 hp
sync test: a rule depends on something outside the world: Boss.hp of the world is 94, but 93 the second time
*/
