/* The command line. */
#ifndef CARDS_OPTIONS_H
#define CARDS_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Options {
    uint64_t seed;
    bool play; /* a person has the first seat */

    const char *record, *replay; /* paths, or NULL */
} Options;

/* Exits with 0 after --help, and with 2 after a line on stderr about arguments that are bad, or bad together. */
Options parse_options(int argc, char **argv);

#endif
