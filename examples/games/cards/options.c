#include "options.h"
#include "arguments.h"
#include "paths.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SEED = 72 };

typedef enum Option { SEED, PLAY, RECORD, REPLAY, HELP, OPTION_COUNT } Option;

static const struct option known[OPTION_COUNT + 1] = {[SEED] = {"seed", required_argument, NULL, SEED},
                                                      [PLAY] = {"play", no_argument, NULL, PLAY},
                                                      [RECORD] = {"record", required_argument, NULL, RECORD},
                                                      [REPLAY] = {"replay", required_argument, NULL, REPLAY},
                                                      [HELP] = {"help", no_argument, NULL, HELP}};

static _Noreturn void help(void) {
    printf("Usage: cards [--seed N] [--play] [--record FILE]\n"
           "       cards --replay FILE [--record FILE]\n"
           "Ann and Bob duel with cards, told as Ann sees it. Each line is indented under its cause.\n"
           "The last line is a hash of the final state.\n"
           "\n"
           "  --seed N       seed for the shuffles: the same seed gives the same decks (default %d)\n"
           "  --play         play as Ann: type a move's number, \"end\" or \"quit\" (default: two bots play)\n"
           "  --record FILE  record the duel\n"
           "  --replay FILE  play a recording again, and check each move against it\n"
           "  --help         show this\n"
           "\n"
           "Bring your rival's life to 0. Each turn you draw a card and get fresh mana to play cards with.\n"
           "A minion, shown as attack/health, can attack once a turn, from the turn after it is played.\n",
           DEFAULT_SEED);
    exit(EXIT_SUCCESS);
}

Options parse_options(int argc, char **argv) {
    Options options = {.seed = DEFAULT_SEED};
    Arguments arguments = {.program = "cards", .known = known, .help = HELP, .count = argc, .values = argv};
    while (next_option(&arguments)) {
        switch (arguments.option) {
        case SEED: options.seed = take_number(&arguments, 0, UINT64_MAX); break;
        case PLAY: options.play = true; break;
        case RECORD: options.record = take_path(&arguments); break;
        case REPLAY: options.replay = take_path(&arguments); break;
        default: help();
        }
    }
    for (Option other = SEED; other <= PLAY; other++)
        refuse_together(&arguments, REPLAY, other, "a recording holds the whole duel");
    refuse_if(&arguments, is_same_file(options.record, options.replay), RECORD, REPLAY, "name the same file");
    return options;
}
