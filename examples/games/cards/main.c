/* A card duel. Only this file has the real world: the players and the display each get a stage, with one seat's view.
 */
#include "bot.h"
#include "options.h"
#include "outcome.h"
#include "prompt.h"

#include <stdlib.h>

typedef struct Run {
    Options options;
    Outcome outcome;
    ens_world *world;
    ens_stage *stages[SEATS];
    Display display; /* of the first seat's stage */
} Run;

/* Each step below returns false after an error, which the outcome has reported. */

static bool start_world(Run *run) {
    const char *replay = run->options.replay;
    return (replay ? ens_start_replay_file(run->world, replay, NULL) : ens_emit(run->world, TakeSeats)) == ENS_OK;
}

static bool open_stages(Run *run) {
    for (Seat seat = FIRST_SEAT; seat <= SECOND_SEAT; seat++) {
        ens_entity player = player_at(run->world, seat);
        if (!player.id) return fail_with(&run->outcome, "the recording does not start with two players seated");
        run->stages[seat] = ens_create_stage(run->world, &(ens_stage_desc){.viewer = player});
        if (!run->stages[seat]) return false;
    }
    open_display(&run->display, run->stages[FIRST_SEAT], stdout);
    return !run->outcome.has_failed;
}

static bool duel(Run *run) {
    ens_status status = ens_emit(run->world, Deal);
    for (;;) {
        if (status != ENS_OK) return fail_with(&run->outcome, ens_last_error(run->world)->message);
        show_cues(&run->display);
        if (ens_ended(run->world) || run->outcome.has_failed) return !run->outcome.has_failed;

        Seat seat = ens_get(run->world, player_to_move(run->world), Player)->seat;
        Move move;
        if (seat != FIRST_SEAT || !run->options.play) {
            move = choose_move(run->stages[seat]);
        } else if (!ask_for_move(&run->display, stdin, &move)) {
            return true;
        }
        status = make_move(run->world, real_move(run->stages[seat], move));
    }
}

static bool replay(Run *run) {
    while (ens_replay_next(run->world)) show_cues(&run->display);
    return has_replayed(&run->outcome, run->world);
}

/* Recording starts last, so a file that is refused costs no older recording. */
static bool play(Run *run) {
    const Options *options = &run->options;
    if (!start_world(run) || !open_stages(run)) return false;
    if (options->record && ens_record_file(run->world, options->record) != ENS_OK) return false;
    if (!(options->replay ? replay(run) : duel(run))) return false;
    ens_stop_recording(run->world);

    if (!ens_ended(run->world)) printf("The duel is left unfinished.\n");
    return print_hash(&run->outcome, run->world);
}

int main(int argc, char **argv) {
    Run run = {.options = parse_options(argc, argv), .outcome = {.program = "cards"}};

    ens_rulebook *book = create_duel_rulebook();
    if (!book) return EXIT_FAILURE;
    run.world = ens_create_world(book, &(ens_world_desc){.seed = run.options.seed, .logger = logger_for(&run.outcome)});
    bool played = run.world && play(&run);
    for (int seat = 0; seat < SEATS; seat++) ens_destroy_stage(run.stages[seat]);
    ens_destroy_world(run.world);
    ens_destroy_rulebook(book);
    return exit_code(&run.outcome, played);
}
