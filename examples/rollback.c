/* Rollback netcode. Each peer plays on without the other's input, and goes back when that arrives. Its views are held
 * meanwhile, so no sound plays twice, and one that was a wrong guess is retracted. */
#include <ensue/ensue.h>

#include <stdio.h>

ENS_SINGLETON(Coin, (int32_t, owner, -1));
ENS_EVENT(Press, (int32_t, player), (uint8_t, key));
ENS_EVENT(Sound, (int32_t, player), (bool, is_coin));

static void press(ens_call *call) {
    const Press *input = ens_event(call, Press);
    if (input->key == 'j') ens_emit(call->world, Sound, .player = input->player);
    if (input->key != 'g' || ens_get(call->world, ENS_WORLD, Coin)->owner >= 0) return;
    ens_set(call->world, ENS_WORLD, Coin, owner, input->player);
    ens_emit(call->world, Sound, .player = input->player, .is_coin = true);
}

enum { FRAMES = 6, LAG = 3 };
static const char *const names[] = {"Ann", "Bob"};
static const char *const keys[] = {".jg...", "g....."}; /* a key a frame: jump, or grab the coin */

typedef struct Peer {
    int player;
    ens_world *world;
    ens_moment marks[FRAMES]; /* at the start of each frame */
    int received;             /* how many of the other's keys; it guesses that the rest are none */
} Peer;

static void speaker(const ens_view *view) {
    const Sound *sound = ens_heard(view, Sound);
    printf("  %s %s %s's %s\n", names[((const Peer *)view->user)->player],
           view->beat->kind == ENS_BEAT_RETRACTION ? "cuts off" : "hears", names[sound->player],
           sound->is_coin ? "coin" : "jump");
}

static void simulate(Peer *peer, int frame) {
    peer->marks[frame] = ens_mark(peer->world);
    for (int player = 0; player < 2; player++) {
        if (player == peer->player || frame < peer->received)
            ens_emit(peer->world, Press, .player = player, .key = (uint8_t)keys[player][frame]);
    }
    ens_advance(peer->world, 1);
}

/* Takes the other's next key, and plays again from its frame up to `now`. */
static void receive(Peer *peer, int now) {
    int from = peer->received++;
    ens_hold_views(peer->world);
    ens_rewind(peer->world, peer->marks[from]);
    ens_forget(peer->world, peer->marks[from]); /* all before it is confirmed */
    for (int frame = from; frame < now; frame++) simulate(peer, frame);
    ens_release_views(peer->world);
}

int main(void) {
    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_define(book, Coin, Press, Sound);
    ens_reduce(book, Press, press);
    Peer peers[2];
    for (int i = 0; i < 2; i++) {
        peers[i] = (Peer){.player = i, .world = ens_create_world(book, NULL)};
        ens_listen(peers[i].world, Sound, speaker, .retract = speaker, .user = &peers[i]);
    }

    for (int frame = 0; frame < FRAMES + LAG; frame++) { /* the last keys arrive after the last frame */
        if (frame < FRAMES) printf("frame %d\n", frame);
        for (Peer *peer = peers; peer < peers + 2; peer++) {
            if (frame >= LAG) receive(peer, frame < FRAMES ? frame : FRAMES);
            if (frame < FRAMES) simulate(peer, frame);
        }
    }
    printf("%s has the coin, and the hashes %s\n", names[ens_get(peers[0].world, ENS_WORLD, Coin)->owner],
           ens_hash(peers[0].world) == ens_hash(peers[1].world) ? "agree" : "differ");

    for (int i = 0; i < 2; i++) ens_destroy_world(peers[i].world);
    ens_destroy_rulebook(book);
    return 0;
}

/* Output:
frame 0
  Bob hears Bob's coin
frame 1
  Ann hears Ann's jump
frame 2
  Ann hears Ann's coin
frame 3
  Ann cuts off Ann's coin
  Ann hears Bob's coin
frame 4
  Bob hears Ann's jump
frame 5
Bob has the coin, and the hashes agree
*/
