#include "options.h"
#include "arguments.h"
#include "paths.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SEED = 37, DEFAULT_UNITS = 4, MAX_UNITS = 100000, MAX_TICKS = 1000000000 };

typedef enum Option { SEED, UNITS, TICKS, LOAD, SAVE, RECORD, REPLAY, WHY, HELP, OPTION_COUNT } Option;

static const struct option known[OPTION_COUNT + 1] = {[SEED] = {"seed", required_argument, NULL, SEED},
                                                      [UNITS] = {"units", required_argument, NULL, UNITS},
                                                      [TICKS] = {"ticks", required_argument, NULL, TICKS},
                                                      [LOAD] = {"load", required_argument, NULL, LOAD},
                                                      [SAVE] = {"save", required_argument, NULL, SAVE},
                                                      [RECORD] = {"record", required_argument, NULL, RECORD},
                                                      [REPLAY] = {"replay", required_argument, NULL, REPLAY},
                                                      [WHY] = {"why", no_argument, NULL, WHY},
                                                      [HELP] = {"help", no_argument, NULL, HELP}};

static _Noreturn void help(void) {
    printf("Usage: battle [--seed N] [--units N] [--ticks T] [--save FILE] [--record FILE] [--why]\n"
           "       battle --load FILE [--ticks T] [--save FILE] [--record FILE] [--why]\n"
           "       battle --replay FILE [--save FILE] [--record FILE] [--why]\n"
           "Two armies fight it out. Each line of the account is indented under its cause.\n"
           "The last line is a hash of the final state.\n"
           "\n"
           "  --seed N       seed for the dice: the same seed gives the same battle (default %d)\n"
           "  --units N      units in each army, from 1 to %d (default %d)\n"
           "  --ticks T      stop T ticks after the run starts, from 0 to %d (default: fight to the end)\n"
           "  --load FILE    go on from a save\n"
           "  --save FILE    save the battle at the end of the run\n"
           "  --record FILE  record the run\n"
           "  --replay FILE  play a recording again, and check each action against it\n"
           "  --why          explain one unit's final health\n"
           "  --help         show this\n",
           DEFAULT_SEED, MAX_UNITS, DEFAULT_UNITS, MAX_TICKS);
    exit(EXIT_SUCCESS);
}

static void refuse_idle_options(const Arguments *arguments) {
    for (Option other = SEED; other <= UNITS; other++)
        refuse_together(arguments, LOAD, other, "a save has its own dice and armies");
    for (Option other = SEED; other <= LOAD; other++)
        refuse_together(arguments, REPLAY, other, "a recording holds the whole run");
}

/* Only a save may replace the file that the run starts from, and only if that is a save too. */
static void refuse_lost_files(const Arguments *arguments, const Options *options) {
    const char *paths[] = {
        [LOAD] = options->load, [SAVE] = options->save, [RECORD] = options->record, [REPLAY] = options->replay};
    for (Option other = LOAD; other <= REPLAY; other++) {
        refuse_if(arguments, other != RECORD && is_same_file(options->record, paths[other]), RECORD, other,
                  "name the same file");
        refuse_if(arguments, is_temporary_of(paths[other], options->save), SAVE, other,
                  "clash: saving to FILE uses FILE.saving");
    }
    refuse_if(arguments, is_same_file(options->save, options->replay), SAVE, REPLAY, "name the same file");
}

Options parse_options(int argc, char **argv) {
    Options options = {.seed = DEFAULT_SEED, .ticks = MAX_TICKS, .units = DEFAULT_UNITS};
    Arguments arguments = {.program = "battle", .known = known, .help = HELP, .count = argc, .values = argv};
    while (next_option(&arguments)) {
        switch (arguments.option) {
        case SEED: options.seed = take_number(&arguments, 0, UINT64_MAX); break;
        case UNITS: options.units = (int32_t)take_number(&arguments, 1, MAX_UNITS); break;
        case TICKS: options.ticks = (int64_t)take_number(&arguments, 0, MAX_TICKS); break;
        case LOAD: options.load = take_path(&arguments); break;
        case SAVE: options.save = take_path(&arguments); break;
        case RECORD: options.record = take_path(&arguments); break;
        case REPLAY: options.replay = take_path(&arguments); break;
        case WHY: options.why = true; break;
        default: help();
        }
    }
    refuse_idle_options(&arguments);
    refuse_lost_files(&arguments, &options);
    return options;
}
