#include "options.h"
#include "paths.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SEED = 37, DEFAULT_UNITS = 4, MAX_UNITS = 100000, MAX_TICKS = 1000000000, EXIT_USAGE = 2 };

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

static _Noreturn void refuse(const char *problem, const char *argument) {
    (void)fprintf(stderr, "battle: %s \"%s\" (try --help)\n", problem, argument);
    exit(EXIT_USAGE);
}

static uint64_t parse_number(const char *option, const char *text, uint64_t least, uint64_t most) {
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    /* strtoull alone would let a sign or a space through. */
    if (isdigit((unsigned char)*text) && !*end && !errno && number >= least && number <= most) return number;
    (void)fprintf(stderr, "battle: %s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"\n", option,
                  least, most, text);
    exit(EXIT_USAGE);
}

/* "--save --why" lacks a file. One that really starts so can be given as "./--why". */
static const char *parse_path(const char *argument, const char *text) {
    if (!*text || strncmp(text, "--", 2) == 0) refuse("a file must follow", argument);
    return text;
}

static void refuse_if(bool clash, Option first, Option second, const char *problem) {
    if (!clash) return;
    (void)fprintf(stderr, "battle: --%s and --%s %s (try --help)\n", known[first].name, known[second].name, problem);
    exit(EXIT_USAGE);
}

static void refuse_idle_options(const bool given[OPTION_COUNT]) {
    for (Option other = SEED; other <= UNITS; other++)
        refuse_if(given[LOAD] && given[other], LOAD, other, "do not go together: a save has its own dice and armies");
    for (Option other = SEED; other <= LOAD; other++)
        refuse_if(given[REPLAY] && given[other], REPLAY, other, "do not go together: a recording holds the whole run");
}

/* Only a save may replace the file that the run starts from, and only if that is a save too. */
static void refuse_lost_files(const Options *options) {
    const char *paths[] = {
        [LOAD] = options->load, [SAVE] = options->save, [RECORD] = options->record, [REPLAY] = options->replay};
    for (Option other = LOAD; other <= REPLAY; other++) {
        refuse_if(other != RECORD && is_same_file(options->record, paths[other]), RECORD, other, "name the same file");
        refuse_if(is_temporary_of(paths[other], options->save), SAVE, other, "clash: saving to FILE uses FILE.saving");
    }
    refuse_if(is_same_file(options->save, options->replay), SAVE, REPLAY, "name the same file");
}

Options parse_options(int argc, char **argv) {
    Options options = {.seed = DEFAULT_SEED, .ticks = MAX_TICKS, .units = DEFAULT_UNITS};
    bool given[OPTION_COUNT] = {false};
    while (optind < argc) {
        const char *argument = argv[optind];
        int option = getopt_long(argc, argv, "+:h", known, NULL);
        switch (option) {
        case SEED: options.seed = parse_number("--seed", optarg, 0, UINT64_MAX); break;
        case UNITS: options.units = (int32_t)parse_number("--units", optarg, 1, MAX_UNITS); break;
        case TICKS: options.ticks = (int64_t)parse_number("--ticks", optarg, 0, MAX_TICKS); break;
        case LOAD: options.load = parse_path(argument, optarg); break;
        case SAVE: options.save = parse_path(argument, optarg); break;
        case RECORD: options.record = parse_path(argument, optarg); break;
        case REPLAY: options.replay = parse_path(argument, optarg); break;
        case WHY: options.why = true; break;
        case HELP:
        case 'h': help();
        case ':': refuse(optopt <= TICKS ? "a number must follow" : "a file must follow", argument);
        case '?': refuse("unknown option", argument);
        default: refuse("unexpected argument", argument);
        }
        if (given[option]) refuse("repeated option", argument);
        given[option] = true;
    }
    refuse_idle_options(given);
    refuse_lost_files(&options);
    return options;
}
