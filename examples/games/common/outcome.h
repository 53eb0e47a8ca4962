/* How a game's run ends: with a hash on stdout and 0, or with a line on stderr and 1. */
#ifndef GAMES_OUTCOME_H
#define GAMES_OUTCOME_H

#include <ensue/ensue.h>

typedef struct Outcome {
    const char *program;
    bool has_failed;
} Outcome;

/* Reports an error, if it is the first: the rest are no news. Returns false. */
bool fail_with(Outcome *outcome, const char *message);

/* Sends a world's errors to fail_with. */
ens_logger logger_for(Outcome *outcome);

/* Whether a replay that has stopped went well. It warns of a recording that was cut short. */
bool has_replayed(const Outcome *outcome, const ens_world *world);

/* Prints the last line, unless something has failed. Returns whether it did. */
bool print_hash(const Outcome *outcome, ens_world *world);

/* For main to return. It is a failure too if stdout could not be written. */
int exit_code(const Outcome *outcome, bool played);

#endif
