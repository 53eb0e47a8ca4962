/* A seeded auto-battler. The host sends one input and runs the clock; everything else ensues. */
#include "account.h"
#include "battle.h"
#include "options.h"

#include <stdio.h>
#include <stdlib.h>

/* Returns false after an error, which the library has logged. */
static bool play(ens_world *world, const Options *options) {
    if (ens_emit(world, Muster, .units = options->units) != ENS_OK) return false;
    ens_status status = ens_advance(world, options->ticks).status;
    if (status != ENS_OK && status != ENS_ENDED) return false;
    tell_result(world);
    return true;
}

int main(int argc, char **argv) {
    Options options = parse_options(argc, argv);

    ens_rulebook *book = create_battle_rulebook();
    if (!book) return EXIT_FAILURE;
    ens_world *world = ens_create_world(book, &(ens_world_desc){.seed = options.seed, .on_commit = tell_action});
    bool played = world && play(world, &options);
    ens_destroy_world(world);
    ens_destroy_rulebook(book);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("battle: cannot write the account");
        return EXIT_FAILURE;
    }
    return played ? EXIT_SUCCESS : EXIT_FAILURE;
}
