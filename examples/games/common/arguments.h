/* Reading a game's command line. Whatever is bad gets a line on stderr, and the program exits with 2. */
#ifndef GAMES_ARGUMENTS_H
#define GAMES_ARGUMENTS_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

/* An option is its position in `known`, which must also be its value there. There can be 32. */
typedef struct Arguments {
    const char *program;
    const struct option *known;
    int help; /* the option that -h is short for */
    int count;
    char **values;

    int option;           /* the latest, */
    const char *spelling; /* as it was typed, */
    const char *value;    /* and what followed it, or NULL */
    uint32_t given;       /* a bit for each so far */
} Arguments;

/* Steps to the next option. It refuses one that is unknown or repeated, and anything that is no option. */
bool next_option(Arguments *arguments);

/* The latest option's value. */
uint64_t take_number(const Arguments *arguments, uint64_t least, uint64_t most);
const char *take_path(const Arguments *arguments);

/* Refuses two options if they clash, or if both were given. */
void refuse_if(const Arguments *arguments, bool clash, int first, int second, const char *problem);
void refuse_together(const Arguments *arguments, int first, int second, const char *reason);

#endif
