/* Runs the battle, and reads its account. */
#ifndef ENSUE_TESTS_BATTLE_ACCOUNT_H
#define ENSUE_TESTS_BATTLE_ACCOUNT_H

#include "support.h"

#include <sys/wait.h>

typedef struct Line {
    const char *text; /* without its indent */
    int depth, tick;
    const struct Line *cause; /* the line that it is indented under, or NULL */
} Line;

typedef struct Account {
    char *output, *pieces;
    Line *lines;
    int count, exit_code;
} Account;

static inline bool has(const Line *line, const char *text) { return line && strstr(line->text, text); }
static inline bool starts(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

/* The number after `marker`, which must be there. */
static inline int number_after(const Line *line, const char *marker) {
    const char *found = strstr(line->text, marker);
    assert_non_null(found);
    return found ? (int)strtol(found + strlen(marker), NULL, 10) : 0;
}

static inline void split_lines(Account *account) {
    size_t most = 1;
    for (const char *at = account->output; *at; at++) most += *at == '\n';
    account->pieces = strdup(account->output);
    account->lines = calloc(most, sizeof(Line));
    assert_true(account->pieces && account->lines);
    int tick = 0;
    for (char *text = strtok(account->pieces, "\n"); text; text = strtok(NULL, "\n")) {
        Line *line = &account->lines[account->count];
        size_t indent = strspn(text, " ");
        *line = (Line){.text = text + indent, .depth = (int)indent / 2, .cause = account->count ? line - 1 : NULL};
        if (starts(text, "Tick ")) tick = number_after(line, "Tick ");
        line->tick = tick;
        while (line->cause && line->cause->depth >= line->depth) line->cause = line->cause->cause;
        account->count++;
    }
}

/* Runs the program. Its stderr is read along with its stdout, unless the arguments redirect that. */
__attribute__((format(printf, 1, 2))) static inline Account play(const char *format, ...) {
    char options[256], command[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(options, sizeof options, format, arguments);
    va_end(arguments);
    (void)snprintf(command, sizeof command, "'%s' 2>&1 %s", BATTLE_PROGRAM, options);

    Account account = {0};
    size_t size = 0;
    FILE *pipe = popen(command, "r"); // NOLINT(cert-env33-c)
    assert_non_null(pipe);
    bool is_empty = getdelim(&account.output, &size, 0, pipe) < 0;
    int status = pclose(pipe);
    assert_false(is_empty);
    assert_true(WIFEXITED(status));
    account.exit_code = WEXITSTATUS(status);
    split_lines(&account);
    return account;
}

static inline void forget(Account *account) {
    free(account->output);
    free(account->pieces);
    free(account->lines);
}

static inline const Line *last_line(const Account *account) { return &account->lines[account->count - 1]; }

/* The line on who won, which comes before the hash unless there is an explanation. */
static inline const Line *result_line(const Account *account) { return last_line(account) - 1; }

/* It went well, and so its last line is the hash. */
static inline void assert_played(const Account *account) {
    if (account->exit_code != 0) fail_msg("exit code %d after %s", account->exit_code, last_line(account)->text);
    const char *hash = last_line(account)->text;
    assert_true(starts(hash, "hash "));
    assert_int_equal(strlen(hash), strlen("hash ") + 16);
    assert_int_equal(strspn(hash + strlen("hash "), "0123456789abcdef"), 16);
}

/* It printed one line, with this text in it. This forgets the account. */
static inline void assert_refused(Account account, int exit_code, const char *complaint) {
    if (account.exit_code != exit_code || account.count != 1 || !starts(account.output, "battle: ") ||
        !has(account.lines, complaint))
        fail_msg("exit code %d after %s", account.exit_code, account.output);
    forget(&account);
}

#define EACH_LINE(line, battle) for (const Line *(line) = (battle)->lines; (line) <= last_line(battle); (line)++)

#endif
