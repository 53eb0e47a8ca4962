/* The battle, as its player sees it: these tests run the program and read its account. */
#define _POSIX_C_SOURCE 200809L // NOLINT: popen and getdelim

#include "battle_account.h"

enum { SEEDS = 100, NEVER = -1 };

static void assert_ended(const Account *account) {
    assert_played(account);
    assert_null(strstr(account->output, "battle:"));
    const char *result = result_line(account)->text;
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

#define EACH_BATTLE(battle) for (const Account *(battle) = battles; (battle) < battles + SEEDS; (battle)++)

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
        if (!has(result_line(battle), "A draw")) continue;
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
    assert_played(&cut);
    assert_true(starts(result_line(&cut)->text, "Undecided at tick 4:"));
    assert_memory_equal(cut.output, battles[7].output, (size_t)(result_line(&cut)->text - cut.pieces));
    assert_string_equal(result_line(&none)->text, "Undecided at tick 0: Red has 4 alive, and Blue has 4.");
    assert_string_equal(ample.output, battles[7].output);
    forget(&cut);
    forget(&none);
    forget(&ample);
}

/* The explanation. */

/* The first line from `from` on that has this text, or NULL. */
static const Line *find_line(const Account *account, const Line *from, const char *text) {
    for (const Line *line = from; line <= last_line(account); line++) {
        if (has(line, text)) return line;
    }
    return NULL;
}

static const Line *need_line(const Account *account, const Line *from, const char *text) {
    const Line *line = find_line(account, from, text);
    if (!line) fail_msg("no \"%s\" in %s", text, account->output);
    return line ? line : from;
}

/* The last line of the account proper that gives the health of the unit whose name starts this text. */
static const Line *last_change(const Account *battle, const char *name) {
    const Line *last = NULL;
    EACH_LINE(line, battle) {
        if (same_unit(line, &(Line){.text = name}) && has(line, " hp.")) last = line;
    }
    assert_non_null(last);
    return last ? last : battle->lines;
}

/* The hooks take up one from another, and each agrees with the hit's own note. Returns how many there are. */
static int check_hooks(const Account *why, const Line *question) {
    const Line *hit = find_line(why, question, "(sent by roll_attack)");
    int count = 0, amount = 0;
    for (const Line *hook = question; (hook = find_line(why, hook + 1, "(hook ")); count++) {
        int before = number_after(hook, " from ");
        if (count) assert_int_equal(before, amount);
        amount = number_after(hook, " to ");
        assert_int_equal(amount - before, number_after(hit, has(hook, "'s shield cut") ? "[shield " : "[rage "));
    }
    if (count) assert_int_equal(amount, number_after(hit, "takes "));
    assert_int_equal(count, has(hit, "[shield") + has(hit, "[rage"));
    return count;
}

static void why_agrees_with_the_account(void **state) {
    (void)state;
    int hooks = 0, draws = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        const Account *plain = &battles[seed];
        Account why = play("--seed %d --why", seed);
        assert_played(&why);
        assert_memory_equal(why.output, plain->output, (size_t)(last_line(plain)->text - plain->pieces));
        assert_string_equal(last_line(&why)->text, last_line(plain)->text);

        const Line *question = &why.lines[plain->count - 1];
        bool is_dead = has(question, " dead?");
        const char *opening = is_dead ? "Why is " : "Why does ";
        assert_true(starts(question->text, opening));
        const Line *change = last_change(plain, question->text + strlen(opening));
        assert_int_equal(is_dead, next_about(plain, change, "dies.") != NULL);
        assert_int_equal(number_after(question + 1, "At tick "), change->tick);
        need_line(&why, question, change->text);
        if (is_dead) {
            need_line(&why, question, "the rule die took");
        } else {
            assert_int_equal(number_after(question, " have "), number_after(change, change->tick ? " to " : "with "));
        }
        assert_true(has(last_line(&why) - 1, change->tick ? "timer comes due" : "(the input)"));
        hooks += check_hooks(&why, question);
        draws += has(result_line(plain), "A draw");
        forget(&why);
    }
    assert_true(hooks > 0 && draws > 0);
}

static void the_demo_shows_a_hook_at_work(void **state) {
    (void)state;
    Account demo = play("--why");
    assert_played(&demo);
    const Line *question = need_line(&demo, demo.lines, "Why does ");
    need_line(&demo, question, "the rule take_hit took");
    need_line(&demo, question, "Hit{attacker = ");
    need_line(&demo, question, "(hook ");
    forget(&demo);
}

static void before_any_tick_why_leads_back_to_the_muster(void **state) {
    (void)state;
    Account why = play("--ticks 0 --why");
    assert_played(&why);
    need_line(&why, why.lines, "At tick 0, the rule enlist brought Rowan into the battle with 50 hp");
    assert_true(starts((last_line(&why) - 1)->text, "because The armies muster"));
    forget(&why);
}

/* The command line. */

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
                 {"--save", "a file must follow \"--save\""},
                 {"--load ''", "a file must follow \"--load\""},
                 {"--record --why", "a file must follow \"--record\""},
                 {"--seed 1 --seed 2", "repeated option \"--seed\""},
                 {"--load a --seed 1", "--load and --seed do not go together"},
                 {"--units 2 --load a", "--load and --units do not go together"},
                 {"--replay a --seed 1", "--replay and --seed do not go together"},
                 {"--replay a --units 2", "--replay and --units do not go together"},
                 {"--replay a --ticks 2", "--replay and --ticks do not go together"},
                 {"--replay a --load b", "--replay and --load do not go together"},
                 {"--speed 2", "unknown option \"--speed\""},
                 {"-x", "unknown option \"-x\""},
                 {"--seed 1 extra", "unexpected argument \"extra\""}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(play("%s >/dev/null", cases[i].arguments), 2, cases[i].complaint);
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
        cmocka_unit_test(why_agrees_with_the_account),
        cmocka_unit_test(the_demo_shows_a_hook_at_work),
        cmocka_unit_test(before_any_tick_why_leads_back_to_the_muster),
        cmocka_unit_test(bad_arguments_get_one_line_on_stderr),
        cmocka_unit_test(help_states_the_limit_on_units),
    };
    return cmocka_run_group_tests(tests, play_battles, forget_battles);
}
