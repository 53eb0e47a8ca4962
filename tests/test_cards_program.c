/* The card duel as its player meets it. Each test runs the program in an empty folder. */
#define _POSIX_C_SOURCE 200809L // NOLINT: popen and mkdtemp

#include "support.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int enter_folder(void **state) {
    char *folder = *state = strdup("cards-XXXXXX");
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static int leave_folder(void **state) {
    const char *files[] = {"input", "errors", "tape", "copy"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) (void)unlink(files[i]);
    bool has_left = chdir("..") == 0 && rmdir(*state) == 0;
    free(*state);
    return has_left ? 0 : -1;
}

#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

typedef struct Run {
    int exit_code;
    char output[1 << 16], errors[512];
} Run;

static void read_all(FILE *file, char *text, size_t size) {
    assert_non_null(file);
    size_t length = fread(text, 1, size, file);
    assert_in_range(length, 0, size - 1);
    text[length < size ? length : 0] = 0;
}

static void run_with_input(Run *run, const char *options, const char *input) {
    FILE *file = fopen("input", "wb");
    assert_non_null(file);
    assert_true(fputs(input, file) >= 0);
    assert_int_equal(fclose(file), 0);

    char command[4096];
    (void)snprintf(command, sizeof command, "'%s' %s <input 2>errors", CARDS_PROGRAM, options);
    FILE *pipe = popen(command, "r"); // NOLINT(cert-env33-c)
    read_all(pipe, run->output, sizeof run->output);
    int status = pclose(pipe);
    assert_true(WIFEXITED(status));
    run->exit_code = WEXITSTATUS(status);

    file = fopen("errors", "rb");
    read_all(file, run->errors, sizeof run->errors);
    assert_int_equal(fclose(file), 0);
}

/* It must go well, and so end with the hash. */
static void play(Run *run, const char *options, const char *input) {
    run_with_input(run, options, input);
    assert_string_equal(run->errors, "");
    assert_int_equal(run->exit_code, 0);
    const char *hash = strstr(run->output, "\nhash ");
    assert_non_null(hash);
    hash += strlen("\nhash ");
    assert_int_equal(strspn(hash, "0123456789abcdef"), 16);
    assert_string_equal(hash + 16, "\n");
}

static void assert_has(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("no \"%s\" in %s", part, text);
}

static void assert_refused(const char *options, int exit_code, const char *complaint) {
    Run run;
    run_with_input(&run, options, "");
    assert_has(run.errors, complaint);
    assert_int_equal(run.exit_code, exit_code);
    assert_memory_equal(run.errors, "cards: ", strlen("cards: "));
    assert_string_equal(run.errors + strcspn(run.errors, "\n"), "\n");
    assert_string_equal(run.output, "");
}

/* What is left is the transcript. */
static void drop_menus(char *output) {
    char *kept = output;
    for (const char *line = output; *line;) {
        size_t length = strcspn(line, "\n") + 1;
        bool is_menu = *line == '|';
        if (!is_menu) kept = (char *)memmove(kept, line, length) + length;
        line += length;
    }
    *kept = 0;
}

/* Recordings. */

static void a_replay_prints_the_same_transcript_and_hash(void **state) {
    (void)state;
    const char *runs[] = {"--record tape", "--seed 1 --record tape", "--seed 6 --record tape"};
    Run played, replayed = {0};
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        play(&played, runs[i], "");
        assert_has(played.output, " wins.\nhash ");
        assert_string_not_equal(played.output, replayed.output);
        play(&replayed, "--replay tape --record copy", "");
        assert_string_equal(replayed.output, played.output);
        play(&replayed, "--replay copy", "");
        assert_string_equal(replayed.output, played.output);
    }
}

static void a_recording_cut_short_plays_to_its_last_whole_move(void **state) {
    (void)state;
    Run whole, cut;
    struct stat tape;
    play(&whole, "--record tape", "");
    assert_int_equal(stat("tape", &tape), 0);
    assert_int_equal(truncate("tape", tape.st_size * 3 / 4), 0);
    run_with_input(&cut, "--replay tape", "");
    assert_int_equal(cut.exit_code, 0);
    assert_has(cut.errors, "cards: the recording was cut short");
    assert_has(cut.output, "\nTurn 3: ");
    assert_has(cut.output, "The duel is left unfinished.");
    assert_memory_equal(cut.output, whole.output, (size_t)(strstr(cut.output, "The duel is left") - cut.output));

    assert_int_equal(truncate("tape", 20), 0);
    assert_refused("--replay tape", 1, "cannot replay tape");
}

static void a_file_that_cannot_be_used_gets_one_line(void **state) {
    (void)state;
    assert_refused("--replay missing --record tape", 1, "cannot read missing");
    assert_int_not_equal(access("tape", F_OK), 0);
    assert_refused("--record nowhere/tape", 1, "cannot record to nowhere/tape");

    ens_rulebook *book = ens_create_rulebook(NULL);
    ens_world *empty = ens_create_world(book, NULL);
    assert_ok(ens_record_file(empty, "tape"));
    ens_destroy_world(empty);
    ens_destroy_rulebook(book);
    assert_refused("--replay tape", 1, "two players");
}

/* A person's seat. */

static void a_person_plays_by_numbers_and_sees_previews(void **state) {
    (void)state;
    Run run;
    play(&run, "--play --seed 1", "end\n2\nend\n1\n1\nquit\n");
    assert_has(run.output, "| Bob has 12 life, holds 3 cards, and fields Wolf 3/2, Adept 2/2.\n");
    assert_has(run.output, "|  1. Play Captain (3 mana, 2/3) Your other minions deal 1 more in combat.\n");
    assert_has(run.output, "|  1. Attack with Scholar -> 2 to Bob (1, +1 Captain)\n");
    assert_has(run.output, "  Ann's Scholar attacks Bob.\n    Scholar deals 2 to Bob, leaving 10.\n");
    assert_has(run.output, "The duel is left unfinished.\n");
}

static void typing_may_be_untidy(void **state) {
    (void)state;
    char long_line[2048];
    (void)snprintf(long_line, sizeof long_line, "%1000s\n1%01000d\n2\nend\n1\n", "end", 0);
    const char *inputs[] = {"END\r\n 2 \r\n\tEnd\t\r\n01\r\n  QUIT \r\n1\r\n", "e\n2\nE\n1\nq\n1\n", "end\n2\nend\n1",
                            "\n0\n-1\n99\n1x\n1 1\nen d\n\xff\n99999999999999999999999\nend\n2\nend\n1\n", long_line};
    Run tidy, untidy;
    play(&tidy, "--play --seed 1", "end\n2\nend\n1\nquit\n");
    drop_menus(tidy.output);
    assert_has(tidy.output, "Ann plays Captain.");
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        play(&untidy, "--play --seed 1", inputs[i]);
        drop_menus(untidy.output);
        assert_string_equal(untidy.output, tidy.output);
    }
}

static void a_choice_must_be_answered(void **state) {
    (void)state;
    Run run;
    play(&run, "--play --seed 1", "1\nend\n2\n");
    assert_has(run.output, "|  3. Pick ");
    assert_has(run.output, "1 to 3, or \"quit\".\n| Type a number from 1 to 3, or \"quit\".\n");
    assert_has(run.output, "Ann picks ");
}

static void a_duel_that_a_person_played_can_be_replayed(void **state) {
    (void)state;
    char first_moves[512] = "";
    for (size_t i = 0; i + 2 < sizeof first_moves; i += 2) memcpy(first_moves + i, "1\n", 3);
    const char *inputs[] = {"", "1\n", first_moves};
    Run played, replayed;
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        play(&played, "--play --seed 1 --record tape", inputs[i]);
        assert_has(played.output, inputs[i] == first_moves ? " wins.\n" : "unfinished.\n");
        drop_menus(played.output);
        play(&replayed, "--replay tape", "");
        assert_string_equal(replayed.output, played.output);
    }
}

/* The command line. */

static void bad_arguments_get_one_line_on_stderr(void **state) {
    (void)state;
    assert_refused("--seed -1", 2, "--seed takes a whole number");
    assert_refused("--seed", 2, "a number must follow \"--seed\"");
    assert_refused("--record --play", 2, "a file must follow \"--record\"");
    assert_refused("--play --play", 2, "repeated option \"--play\"");
    assert_refused("--replay tape --seed 1", 2, "--replay and --seed do not go together");
    assert_refused("--play --replay tape", 2, "--replay and --play do not go together");
    assert_refused("--replay tape --record ./tape", 2, "name the same file");
    assert_refused("--cheat", 2, "unknown option \"--cheat\"");
    assert_refused("extra", 2, "unexpected argument \"extra\"");
}

static void help_names_each_option(void **state) {
    (void)state;
    const char *options[] = {"  --seed N ", "  --play ", "  --record FILE ", "  --replay FILE ", "  --help "};
    Run run;
    run_with_input(&run, "--help", "");
    assert_int_equal(run.exit_code, 0);
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) assert_has(run.output, options[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_replay_prints_the_same_transcript_and_hash),
        FOLDER_TEST(a_recording_cut_short_plays_to_its_last_whole_move),
        FOLDER_TEST(a_file_that_cannot_be_used_gets_one_line),
        FOLDER_TEST(a_person_plays_by_numbers_and_sees_previews),
        FOLDER_TEST(typing_may_be_untidy),
        FOLDER_TEST(a_choice_must_be_answered),
        FOLDER_TEST(a_duel_that_a_person_played_can_be_replayed),
        FOLDER_TEST(bad_arguments_get_one_line_on_stderr),
        FOLDER_TEST(help_names_each_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
