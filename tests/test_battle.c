/* The battle, as its player sees it: these tests run the program and read its account. */
#define _POSIX_C_SOURCE 200809L // NOLINT: popen and getdelim

#include "support.h"

#include <sys/wait.h>

enum { SEEDS = 100, NEVER = -1 };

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

static bool has(const Line *line, const char *text) { return line && strstr(line->text, text); }
static bool starts(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

/* The number after `marker`, which must be there. */
static int number_after(const Line *line, const char *marker) {
    const char *found = strstr(line->text, marker);
    assert_non_null(found);
    return found ? (int)strtol(found + strlen(marker), NULL, 10) : 0;
}

static void split_lines(Account *account) {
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
__attribute__((format(printf, 1, 2))) static Account play(const char *format, ...) {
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

static void forget(Account *account) {
    free(account->output);
    free(account->pieces);
    free(account->lines);
}

static const Line *last_line(const Account *account) { return &account->lines[account->count - 1]; }

static void assert_ended(const Account *account) {
    assert_int_equal(account->exit_code, 0);
    assert_null(strstr(account->output, "ensue:"));
    const char *result = last_line(account)->text;
    assert_true(starts(result, "Red wins") || starts(result, "Blue wins") || starts(result, "A draw"));
}

/* Most tests read the same battles, which are played once. */

static Account battles[SEEDS];

static int play_battles(void **state) {
    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) battles[seed] = play("--seed %d", seed);
    return 0;
}

static int forget_battles(void **state) {
    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) forget(&battles[seed]);
    return 0;
}

#define EACH_BATTLE(battle)     for (const Account *(battle) = battles; (battle) < battles + SEEDS; (battle)++)
#define EACH_LINE(line, battle) for (const Line *(line) = (battle)->lines; (line) <= last_line(battle); (line)++)

/* Whether the line starts with the same name as `other`. */
static bool same_unit(const Line *line, const Line *other) {
    size_t length = strcspn(line->text, " '");
    return length == strcspn(other->text, " '") && strncmp(line->text, other->text, length) == 0;
}

/* The first line after `from` about the same unit that has this text, or NULL. */
static const Line *next_about(const Account *battle, const Line *from, const char *text) {
    for (const Line *line = from + 1; line <= last_line(battle); line++) {
        if (same_unit(line, from) && has(line, text)) return line;
    }
    return NULL;
}

/* Whether this line causes one about the same unit that has this text. */
static bool leads_to(const Account *battle, const Line *cause, const char *text) {
    const Line *effect = next_about(battle, cause, text);
    return effect && effect->cause == cause;
}

static void a_seed_decides_the_account(void **state) {
    (void)state;
    Account again = play("--seed 7");
    assert_string_equal(again.output, battles[7].output);
    assert_string_not_equal(again.output, battles[8].output);
    forget(&again);
}

static void the_default_battle_is_a_good_read(void **state) {
    (void)state;
    Account battle = play(" ");
    assert_ended(&battle);
    assert_in_range(battle.count, 60, 150);
    forget(&battle);
}

static void every_battle_ends(void **state) {
    (void)state;
    EACH_BATTLE(battle) assert_ended(battle);
    const int sizes[] = {1, 2, 9, 1000};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        Account battle = play("--seed 18446744073709551615 --units %d", sizes[i]);
        assert_ended(&battle);
        int joined = 0;
        EACH_LINE(line, &battle) joined += has(line, " joins ");
        assert_int_equal(joined, 2 * sizes[i]);
        forget(&battle);
    }
}

static void every_feature_shows_under_its_cause(void **state) {
    (void)state;
    static const struct {
        const char *effect, *cause;
    } features[] = {{"a miss.", "Tick"},
                    {"a hit.", "Tick"},
                    {"a critical hit!", "Tick"},
                    {"equips", "joins"},
                    {"[banner +", "hit"},
                    {"[rage +", "hit"},
                    {"[shield -", "hit"},
                    {"shield is spent", "[shield -"},
                    {"leeches", "takes"},
                    {"from thorns", "takes"},
                    {"is filled with rage", "takes"},
                    {"rage fades", "Tick"},
                    {"is poisoned", "takes"},
                    {"from poison", "Tick"},
                    {"panics!", "takes"},
                    {"panic passes", "Tick"},
                    {"collapses", "takes"},
                    {"from bleeding", "Tick"},
                    {"gets up", "leeches"},
                    {"dies.", "down to -"},
                    {"banner falls", "dies."}};
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) {
        int seen = 0;
        EACH_BATTLE(battle) {
            EACH_LINE(line, battle) seen += has(line, features[i].effect) && has(line->cause, features[i].cause);
        }
        if (!seen) fail_msg("no \"%s\" under \"%s\"", features[i].effect, features[i].cause);
    }
}

static void health_adds_up_and_thresholds_are_exact(void **state) {
    (void)state;
    int jumps = 0;
    EACH_BATTLE(battle) {
        EACH_LINE(joins, battle) {
            if (!has(joins, " joins ")) continue;
            int hp = number_after(joins, "with ");
            const Line *last = joins;
            for (const Line *line = joins; (line = next_about(battle, line, " hp.")); last = line) {
                int before = hp;
                hp += has(line, "leeches") ? number_after(line, "leeches ") : -number_after(line, "takes ");
                assert_int_equal(number_after(line, " to "), hp);
                assert_int_equal(leads_to(battle, line, "panics!"), before - hp > 30);
                assert_int_equal(leads_to(battle, line, "collapses"), before > 0 && hp <= 0);
                assert_int_equal(leads_to(battle, line, "gets up"), before <= 0 && hp > 0);
                if (hp <= -10 && !next_about(battle, line, " hp.")) jumps += before > 0;
            }
            assert_int_equal(leads_to(battle, last, "dies."), hp <= -10);
        }
    }
    assert_true(jumps > 0); /* one hit took a unit past both bleeding and death */
}

static void poison_stings_every_six_ticks_unless_immune(void **state) {
    (void)state;
    int repeats = 0, spared = 0;
    EACH_BATTLE(battle) {
        EACH_LINE(dose, battle) {
            if (!has(dose, "is poisoned")) continue;
            const Line *death = next_about(battle, dose, "dies.");
            int lived_until = (death ? death : last_line(battle))->tick;
            const Line *sting = next_about(battle, dose, "from poison");
            if (has(dose, "immune")) {
                spared += lived_until >= dose->tick + 6;
            } else {
                for (int due = dose->tick + 6; due <= lived_until; due += 6) {
                    assert_int_equal(sting ? sting->tick : NEVER, due);
                    sting = sting ? next_about(battle, sting, "from poison") : NULL;
                    repeats += due > dose->tick + 6;
                }
            }
            assert_null(sting);
        }
    }
    assert_true(repeats > 0 && spared > 0);
}

static void gear_and_buffs_run_out(void **state) {
    (void)state;
    EACH_BATTLE(battle) {
        EACH_LINE(line, battle) {
            if (has(line, "shield is spent")) assert_null(next_about(battle, line, "[shield"));
            if (has(line, "axe is spent")) assert_null(next_about(battle, line, "leeches"));
            const Line *fades = has(line, "filled with rage") ? next_about(battle, line, "rage fades") : NULL;
            if (fades) assert_int_equal(fades->tick, line->tick + 4);
        }
    }
}

static void an_aura_ends_with_its_bearer(void **state) {
    (void)state;
    EACH_BATTLE(battle) {
        int fell[2] = {NEVER, NEVER}; /* Red's names start with R, and Blue's with B */
        EACH_LINE(line, battle) {
            if (has(line, "banner falls")) fell[line->text[0] == 'B'] = line->tick;
            if (!has(line, " takes ") || !has(line->cause, " attacks ")) continue;
            int since = fell[line->cause->text[0] == 'B'];
            assert_int_equal(has(line, "[banner"), since == NEVER || since == line->tick);
        }
    }
}

static void a_draw_is_the_last_of_both_armies_dying_together(void **state) {
    (void)state;
    int draws = 0;
    EACH_BATTLE(battle) {
        if (!has(last_line(battle), "A draw")) continue;
        bool red_died = false, blue_died = false;
        int deaths = 0, units = 0;
        EACH_LINE(line, battle) {
            units += has(line, " joins ");
            deaths += has(line, "dies.");
            if (has(line, "dies.") && line->tick == last_line(battle)->tick)
                *(line->text[0] == 'R' ? &red_died : &blue_died) = true;
        }
        assert_true(red_died && blue_died);
        assert_int_equal(deaths, units);
        draws++;
    }
    assert_true(draws > 0);
}

static void ticks_stops_early(void **state) {
    (void)state;
    Account cut = play("--seed 7 --ticks 4"), none = play("--ticks 0"), ample = play("--seed 7 --ticks 1000");
    assert_int_equal(cut.exit_code, 0);
    assert_true(starts(last_line(&cut)->text, "Undecided at tick 4:"));
    assert_memory_equal(cut.output, battles[7].output, (size_t)(last_line(&cut)->text - cut.pieces));
    assert_string_equal(last_line(&none)->text, "Undecided at tick 0: Red has 4 alive, and Blue has 4.");
    assert_string_equal(ample.output, battles[7].output);
    forget(&cut);
    forget(&none);
    forget(&ample);
}

static void bad_arguments_get_one_line_on_stderr(void **state) {
    (void)state;
    static const struct {
        const char *arguments, *complaint;
    } cases[] = {{"--units 0", "--units takes a whole number from 1 to 100000, not \"0\""},
                 {"--units 100001", "from 1 to 100000"},
                 {"--units 3x", "--units"},
                 {"--seed -1", "--seed"},
                 {"--seed ''", "--seed"},
                 {"--seed 18446744073709551616", "--seed"},
                 {"--ticks 1.5", "--ticks"},
                 {"--ticks", "a number must follow \"--ticks\""},
                 {"--speed 2", "unknown option \"--speed\""},
                 {"-x", "unknown option \"-x\""},
                 {"--seed 1 extra", "unexpected argument \"extra\""}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Account account = play("%s >/dev/null", cases[i].arguments);
        assert_int_equal(account.exit_code, 2);
        assert_int_equal(account.count, 1);
        if (!has(account.lines, cases[i].complaint)) fail_msg("got %s", account.output);
        forget(&account);
    }
}

static void help_states_the_limit_on_units(void **state) {
    (void)state;
    Account help = play("--help");
    assert_int_equal(help.exit_code, 0);
    assert_non_null(strstr(help.output, "from 1 to 100000"));
    forget(&help);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_decides_the_account),
        cmocka_unit_test(the_default_battle_is_a_good_read),
        cmocka_unit_test(every_battle_ends),
        cmocka_unit_test(every_feature_shows_under_its_cause),
        cmocka_unit_test(health_adds_up_and_thresholds_are_exact),
        cmocka_unit_test(poison_stings_every_six_ticks_unless_immune),
        cmocka_unit_test(gear_and_buffs_run_out),
        cmocka_unit_test(an_aura_ends_with_its_bearer),
        cmocka_unit_test(a_draw_is_the_last_of_both_armies_dying_together),
        cmocka_unit_test(ticks_stops_early),
        cmocka_unit_test(bad_arguments_get_one_line_on_stderr),
        cmocka_unit_test(help_states_the_limit_on_units),
    };
    return cmocka_run_group_tests(tests, play_battles, forget_battles);
}
