#include "outcome.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool fail_with(Outcome *outcome, const char *message) {
    (void)fflush(stdout);
    if (!outcome->has_failed) (void)fprintf(stderr, "%s: %s\n", outcome->program, message);
    outcome->has_failed = true;
    return false;
}

static void report(const ens_error *error, void *outcome) { fail_with(outcome, error->message); }

ens_logger logger_for(Outcome *outcome) { return (ens_logger){report, outcome}; }

bool has_replayed(const Outcome *outcome, const ens_world *world) {
    ens_replay_info info = ens_read_replay(world);
    if (info.status == ENS_OK && info.cut_short) {
        (void)fflush(stdout);
        (void)fprintf(stderr, "%s: the recording was cut short; played its %" PRIu64 " whole action%s\n",
                      outcome->program, info.played, info.played == 1 ? "" : "s");
    }
    return info.status == ENS_OK;
}

bool print_hash(const Outcome *outcome, ens_world *world) {
    uint64_t hash = ens_hash(world);
    if (!outcome->has_failed) printf("hash %016" PRIx64 "\n", hash);
    return !outcome->has_failed;
}

int exit_code(const Outcome *outcome, bool played) {
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fprintf(stderr, "%s: cannot write the account: %s\n", outcome->program, strerror(errno));
        return EXIT_FAILURE;
    }
    return played ? EXIT_SUCCESS : EXIT_FAILURE;
}
