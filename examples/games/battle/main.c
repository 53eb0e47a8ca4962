/* A seeded auto-battler. The host sends one input and runs the clock; everything else ensues. */
#include "account.h"
#include "battle.h"
#include "explanation.h"
#include "options.h"
#include "outcome.h"

#include <stdlib.h>

typedef struct Run {
    Options options;
    Outcome outcome;
    ens_world *world;
    ens_world *cast; /* for --why: a clone from before the fighting */
} Run;

/* Each step below returns false after an error, which the outcome has reported. */

/* Call it between actions. It clones the world the first time that there are units in it. */
static void note_cast(Run *run) {
    if (run->options.why && !run->cast && ens_first(ens_select(run->world, ENS_WITH(Health))).id)
        run->cast = ens_clone(run->world, NULL);
}

/* Recording starts last, so a file that is refused costs no older recording. */
static bool open_files(Run *run) {
    const Options *options = &run->options;
    if (options->load && ens_load_file(run->world, options->load, NULL) != ENS_OK) return false;
    if (options->replay && ens_start_replay_file(run->world, options->replay, NULL) != ENS_OK) return false;
    return !options->record || ens_record_file(run->world, options->record) == ENS_OK;
}

static bool fight(Run *run) {
    if (!run->options.load && ens_emit(run->world, Muster, .units = run->options.units) != ENS_OK) return false;
    note_cast(run);
    ens_status status = ens_advance(run->world, run->options.ticks).status;
    if (status == ENS_WAITING) fail_with(&run->outcome, "the save waits for a choice, and a battle has none");
    return status == ENS_OK || status == ENS_ENDED;
}

static bool replay(Run *run) {
    do note_cast(run);
    while (ens_replay_next(run->world));
    return has_replayed(&run->outcome, run->world);
}

/* A recording that failed is no reason to lose the save too. */
static void close_files(Run *run) {
    ens_stop_recording(run->world);
    if (run->options.save) ens_save_file(run->world, run->options.save);
}

static bool play(Run *run) {
    if (!open_files(run)) return false;
    tell_opening(run->world);
    if (!(run->options.replay ? replay(run) : fight(run))) return false;
    close_files(run);

    tell_result(run->world);
    if (run->options.why) explain_a_unit(run->world, run->cast ? run->cast : run->world);
    return print_hash(&run->outcome, run->world);
}

int main(int argc, char **argv) {
    Run run = {.options = parse_options(argc, argv), .outcome = {.program = "battle"}};

    ens_rulebook *book = create_battle_rulebook();
    if (!book) return EXIT_FAILURE;
    ens_world_desc settings = {.seed = run.options.seed,
                               .on_commit = tell_action,
                               .trace = run.options.why,
                               .logger = logger_for(&run.outcome)};
    run.world = ens_create_world(book, &settings);
    bool played = run.world && play(&run);
    ens_destroy_world(run.cast);
    ens_destroy_world(run.world);
    ens_destroy_rulebook(book);
    return exit_code(&run.outcome, played);
}
