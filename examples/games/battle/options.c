#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SEED = 3, DEFAULT_UNITS = 4, MAX_UNITS = 100000, MAX_TICKS = 1000000000, EXIT_USAGE = 2 };

static _Noreturn void help(void) {
    printf("Usage: battle [--seed N] [--ticks T] [--units N]\n"
           "Two armies fight it out. Each line of the account is indented under its cause.\n"
           "\n"
           "  --seed N   seed for the dice: the same seed gives the same battle (default %d)\n"
           "  --ticks T  stop after T ticks, from 0 to %d (default: fight to the end)\n"
           "  --units N  units in each army, from 1 to %d (default %d)\n"
           "  --help     show this\n",
           DEFAULT_SEED, MAX_TICKS, MAX_UNITS, DEFAULT_UNITS);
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

Options parse_options(int argc, char **argv) {
    static const struct option known[] = {{"seed", required_argument, NULL, 's'},
                                          {"ticks", required_argument, NULL, 't'},
                                          {"units", required_argument, NULL, 'u'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    Options options = {.seed = DEFAULT_SEED, .ticks = MAX_TICKS, .units = DEFAULT_UNITS};
    while (optind < argc) {
        const char *argument = argv[optind];
        switch (getopt_long(argc, argv, "+:h", known, NULL)) {
        case 's': options.seed = parse_number("--seed", optarg, 0, UINT64_MAX); break;
        case 't': options.ticks = (int64_t)parse_number("--ticks", optarg, 0, MAX_TICKS); break;
        case 'u': options.units = (int32_t)parse_number("--units", optarg, 1, MAX_UNITS); break;
        case 'h': help();
        case ':': refuse("a number must follow", argument);
        case '?': refuse("unknown option", argument);
        default: refuse("unexpected argument", argument);
        }
    }
    return options;
}
