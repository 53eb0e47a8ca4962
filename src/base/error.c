#include "base/error.h"

#include <stdio.h>
#include <string.h>

const char *ens_status_name(ens_status status) {
#define NAME(status) [status] = #status
    static const char names[][28] = {
        NAME(ENS_OK),
        NAME(ENS_REFUSED),
        NAME(ENS_CANCELLED),
        NAME(ENS_HALTED),
        NAME(ENS_ENDED),
        NAME(ENS_WAITING),
        NAME(ENS_ERROR_REJECTED),
        NAME(ENS_ERROR_RULE),
        NAME(ENS_ERROR_STALE),
        NAME(ENS_ERROR_MISSING),
        NAME(ENS_ERROR_UNKNOWN_NAME),
        NAME(ENS_ERROR_UNKNOWN_FIELD),
        NAME(ENS_ERROR_WRONG_TYPE),
        NAME(ENS_ERROR_DUPLICATE),
        NAME(ENS_ERROR_READ_ONLY),
        NAME(ENS_ERROR_FROZEN),
        NAME(ENS_ERROR_INVALID),
        NAME(ENS_ERROR_MISPLACED),
        NAME(ENS_ERROR_EXPIRED_POINTER),
        NAME(ENS_ERROR_RUNAWAY),
        NAME(ENS_ERROR_CORRUPT),
        NAME(ENS_ERROR_VERSION),
        NAME(ENS_ERROR_LOSS),
        NAME(ENS_ERROR_DIVERGED),
        NAME(ENS_ERROR_FILE),
        NAME(ENS_ERROR_LIMIT),
        NAME(ENS_ERROR_MEMORY),
    };
#undef NAME
    return (size_t)status < COUNT_OF(names) ? names[status] : "(not a status)";
}

/* How many bytes the UTF-8 character here has, or 0 if it is broken. */
static size_t character_size(const unsigned char *at) {
    size_t size = *at < 0x80 ? 1 : *at < 0xC2 ? 0 : *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : *at < 0xF5 ? 4 : 0;
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xC0) != 0x80) return 0;
    }
    return size;
}

/* Names can come from players and files, and messages go to terminals: this blanks the C0 and C1 controls, and bytes
 * that are no UTF-8. */
static void blank_controls(char *text) {
    for (unsigned char *at = (unsigned char *)text; *at; at += character_size(at)) {
        if (!character_size(at) || *at < ' ' || *at == 0x7F || (at[0] == 0xC2 && at[1] < 0xA0)) *at = '?';
    }
}

/* Ends a message that did not fit with an ellipsis, between two UTF-8 characters. */
static void mark_cut(char *text, size_t size) {
    size_t end = size - sizeof "...";
    while (end > 0 && ((unsigned char)text[end] & 0xC0) == 0x80) end--;
    memcpy(text + end, "...", sizeof "...");
}

void ens_finish_line(char *line, size_t size, bool was_cut) {
    if (was_cut) mark_cut(line, size);
    blank_controls(line);
}

void ens_format_line(char *line, size_t size, const char *format, va_list arguments) {
    ens_finish_line(line, size, (size_t)vsnprintf(line, size, format, arguments) >= size);
}

void ens_log_nothing(const ens_error *error, void *user) { (void)error, (void)user; }

ENS_PRINTF_(3, 0)
static ens_error make_error(const Reporter *reporter, ens_status status, const char *format, va_list arguments) {
    ens_error error = {.status = status};
    size_t size = sizeof error.message, used = 0;
    const char *name = reporter->rule || !reporter->hub ? reporter->rule : reporter->running_view(reporter->hub);
    if (name && (is_error(status) || status == ENS_OK))
        used = (size_t)snprintf(error.message, size, "%s %.*s: ", reporter->rule ? "rule" : "view", ENS_MAX_NAME, name);
    blank_controls(error.message);
    ens_format_line(error.message + used, size - used, format, arguments);
    return error;
}

static void log_error(const Reporter *reporter, const ens_error *error) {
    if (reporter->logger.log) {
        reporter->logger.log(error, reporter->logger.user);
    } else {
        (void)fprintf(stderr, "ensue: %s\n", error->message);
    }
}

void ens_log_line(const Reporter *reporter, const char *format, va_list arguments) {
    ens_error line = make_error(reporter, ENS_OK, format, arguments);
    log_error(reporter, &line);
}

ens_status ens_report_list(Reporter *reporter, ens_status status, const char *format, va_list arguments) {
    if (reporter->failure) return status;
    ens_error error = make_error(reporter, status, format, arguments);
    if (!reporter->keeps_first || reporter->last.status == ENS_OK) reporter->last = error;
    if (!is_error(status)) return status;
    if (reporter->catching) reporter->failure = status;
    log_error(reporter, &error);
    return status;
}

ens_status ens_report(Reporter *reporter, ens_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ens_report_list(reporter, status, format, arguments);
    va_end(arguments);
    return status;
}
