/* Reporting errors, and remembering that the open action has failed. */
#ifndef ENSUE_BASE_ERROR_H
#define ENSUE_BASE_ERROR_H

#include "base/compiler.h"
#include "ensue/base.h"

#include <stdarg.h>

typedef struct Reporter {
    ens_status failure; /* the first error while catching; later ones only follow from it, and are dropped */
    uint32_t catching;  /* how many callers wait to hear of a failure */
    const char *rule;   /* the running rule, which messages name */
    const char *(*running_view)(const void *hub); /* or NULL; it gives a name, or NULL */
    const void *hub;
    bool keeps_first; /* `last` holds the first error until it is taken, and not the latest */
    ens_logger logger;
    ens_error last;
} Reporter;

static inline bool is_error(ens_status status) { return status >= ENS_ERROR_REJECTED; }

/* Records the status with its message, logs it if it is an error, and returns it. */
COLD ens_status ens_report(Reporter *reporter, ens_status status, const char *format, ...) ENS_PRINTF_(3, 4);
ens_status ens_report_list(Reporter *reporter, ens_status status, const char *format, va_list arguments)
    ENS_PRINTF_(3, 0);

/* Between these two, the first error stays in `failure`. The second returns it. */
static inline void begin_catching(Reporter *reporter) { reporter->catching++; }
static inline ens_status end_catching(Reporter *reporter) {
    ens_status failure = reporter->failure;
    if (--reporter->catching == 0) reporter->failure = ENS_OK;
    return failure;
}

/* Only sends a line to the logger. */
void ens_log_line(const Reporter *reporter, const char *format, va_list arguments) ENS_PRINTF_(2, 0);

/* A logger for errors that will be told in another way. */
void ens_log_nothing(const ens_error *error, void *user);

/* Formats one line that is safe for a terminal. If it does not fit, it ends with an ellipsis. */
void ens_format_line(char *line, size_t size, const char *format, va_list arguments) ENS_PRINTF_(3, 0);

/* Does the same for a line that has been formatted. */
void ens_finish_line(char *line, size_t size, bool was_cut);

/* For a name in a message, which the caller may have left NULL. */
static inline const char *shown(const char *name) { return name ? name : "(null)"; }

#endif
