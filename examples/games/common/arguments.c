#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static _Noreturn void refuse(const Arguments *arguments, const char *problem) {
    (void)fprintf(stderr, "%s: %s \"%s\" (try --help)\n", arguments->program, problem, arguments->spelling);
    exit(EXIT_USAGE);
}

static bool was_given(const Arguments *arguments, int option) { return arguments->given >> option & 1; }

bool next_option(Arguments *arguments) {
    if (optind >= arguments->count) return false;
    arguments->spelling = arguments->values[optind];
    int option = getopt_long(arguments->count, arguments->values, "+:h", arguments->known, NULL);
    if (option == '?') refuse(arguments, "unknown option");
    if (option < 0) refuse(arguments, "unexpected argument");

    arguments->value = option == ':' ? NULL : optarg;
    arguments->option = option == ':' ? optopt : option == 'h' ? arguments->help : option;
    if (was_given(arguments, arguments->option)) refuse(arguments, "repeated option");
    arguments->given |= UINT32_C(1) << arguments->option;
    return true;
}

uint64_t take_number(const Arguments *arguments, uint64_t least, uint64_t most) {
    const char *text = arguments->value;
    if (!text) refuse(arguments, "a number must follow");
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    /* strtoull alone would let a sign or a space through. */
    if (isdigit((unsigned char)*text) && !*end && !errno && number >= least && number <= most) return number;
    (void)fprintf(stderr, "%s: --%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"\n",
                  arguments->program, arguments->known[arguments->option].name, least, most, text);
    exit(EXIT_USAGE);
}

/* "--record --help" lacks a file. One that really starts so can be given as "./--help". */
const char *take_path(const Arguments *arguments) {
    const char *text = arguments->value;
    if (!text || !*text || strncmp(text, "--", 2) == 0) refuse(arguments, "a file must follow");
    return text;
}

void refuse_if(const Arguments *arguments, bool clash, int first, int second, const char *problem) {
    if (!clash) return;
    (void)fprintf(stderr, "%s: --%s and --%s %s (try --help)\n", arguments->program, arguments->known[first].name,
                  arguments->known[second].name, problem);
    exit(EXIT_USAGE);
}

void refuse_together(const Arguments *arguments, int first, int second, const char *reason) {
    char problem[128];
    (void)snprintf(problem, sizeof problem, "do not go together: %s", reason);
    refuse_if(arguments, was_given(arguments, first) && was_given(arguments, second), first, second, problem);
}
