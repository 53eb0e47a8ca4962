/* The command line. */
#ifndef BATTLE_OPTIONS_H
#define BATTLE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Options {
    uint64_t seed;
    int64_t ticks; /* the most to run */
    int32_t units; /* in each army */
    bool why;

    const char *load, *save, *record, *replay; /* paths, or NULL */
} Options;

/* Exits with 0 after --help, and with 2 after a line on stderr about arguments that are bad, or bad together. */
Options parse_options(int argc, char **argv);

#endif
