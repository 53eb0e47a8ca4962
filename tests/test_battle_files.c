/* The battle's saves and recordings. Each test runs the program in an empty folder, and some use its rulebook. */
#define _POSIX_C_SOURCE 200809L // NOLINT: popen, getdelim and mkdtemp

#include "battle.h"
#include "battle_account.h"

#include <dirent.h>
#include <inttypes.h>
#include <unistd.h>

enum { SAMPLES = 16, MAX_FILE = 1 << 18 };

/* A folder to work in, and a battle to make odd files from. */
typedef struct Bench {
    char folder[32];
    ens_rulebook *book;
    ens_world *world;
} Bench;

static int enter_folder(void **state) {
    Bench *bench = *state = calloc(1, sizeof(Bench));
    if (!bench) return -1;
    *bench = (Bench){.folder = "battle-XXXXXX", .book = create_battle_rulebook()};
    bench->world = ens_create_world(bench->book, NULL);
    return bench->world && mkdtemp(bench->folder) ? chdir(bench->folder) : -1;
}

static int leave_folder(void **state) {
    Bench *bench = *state;
    DIR *folder = opendir(".");
    for (struct dirent *file; folder && (file = readdir(folder));) (void)unlink(file->d_name);
    bool has_left = folder && closedir(folder) == 0 && chdir("..") == 0 && rmdir(bench->folder) == 0;
    ens_destroy_world(bench->world);
    ens_destroy_rulebook(bench->book);
    free(bench);
    return has_left ? 0 : -1;
}

#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

typedef struct File {
    size_t size;
    unsigned char bytes[MAX_FILE];
} File;

static void read_file(File *out, const char *path) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    out->size = fread(out->bytes, 1, MAX_FILE, file);
    assert_int_equal(fclose(file), 0);
    assert_in_range(out->size, 1, MAX_FILE - 1);
}

static void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static void assert_same_files(const char *first, const char *second) {
    static File a, b;
    read_file(&a, first);
    read_file(&b, second);
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.bytes, b.bytes, a.size);
}

/* These three take accounts of runs that must have gone well, and forget them. */

static void assert_says(Account account, const char *text) {
    assert_played(&account);
    if (!strstr(account.output, text)) fail_msg("no \"%s\" in %s", text, account.output);
    forget(&account);
}

static void assert_same_accounts(Account first, Account second) {
    assert_played(&first);
    assert_played(&second);
    assert_string_equal(first.output, second.output);
    forget(&first);
    forget(&second);
}

static uint64_t hash_of(Account account) {
    assert_played(&account);
    uint64_t hash = strtoull(last_line(&account)->text + strlen("hash "), NULL, 16);
    forget(&account);
    return hash;
}

/* Saves. */

static void a_loaded_battle_goes_on_as_if_it_had_never_stopped(void **state) {
    (void)state;
    for (int seed = 0; seed < 5; seed++) {
        Account whole = play("--units 20 --seed %d --ticks 25 --save whole", seed);
        uint64_t halfway = hash_of(play("--units 20 --seed %d --ticks 10 --save half", seed));
        Account rest = play("--load half --ticks 15 --save rest");
        assert_string_equal(rest.lines[0].text, "The battle resumes after tick 10.");
        assert_says(whole, strchr(rest.output, '\n') + 1);
        assert_same_files("whole", "rest");
        assert_int_equal(hash_of(play("--load half --ticks 0")), halfway);
        assert_int_not_equal(hash_of(rest), halfway);
    }
}

static void a_save_can_replace_the_one_that_was_loaded(void **state) {
    (void)state;
    assert_says(play("--ticks 4 --save game"), "Undecided at tick 4:");
    assert_says(play("--load game --ticks 1 --save game"), "Undecided at tick 5:");
    assert_int_equal(hash_of(play("--load game")), hash_of(play(" ")));
}

static void a_finished_battle_stays_finished(void **state) {
    (void)state;
    Account whole = play("--save over"), again = play("--load over --ticks 5");
    assert_int_equal(again.count, 3);
    assert_string_equal(again.lines[0].text, "The battle is already over.");
    assert_string_equal(result_line(&again)->text, result_line(&whole)->text);
    assert_int_equal(hash_of(again), hash_of(whole));
}

static void why_goes_back_no_further_than_the_load(void **state) {
    (void)state;
    assert_says(play("--ticks 4 --save game"), "Undecided");
    assert_says(play("--load game --ticks 0 --why"), "Nothing has changed that");
    assert_says(play("--load game --why"), "The chain of causes");

    int seed = 0;
    for (bool is_draw = false; !is_draw; seed++) {
        assert_in_range(seed, 0, 100);
        Account duel = play("--units 1 --seed %d --save draw", seed);
        is_draw = has(result_line(&duel), "A draw");
        forget(&duel);
    }
    assert_says(play("--load draw --why"), "There is no unit to explain");
}

/* Recordings. */

static void a_replay_prints_the_same_account(void **state) {
    (void)state;
    assert_says(play("--ticks 7 --save start"), "Undecided");
    const char *runs[] = {"",          "--seed 5 --units 30", "--ticks 0",
                          "--ticks 4", "--load start",        "--load start --ticks 0"};
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        assert_same_accounts(play("%s --record tape", runs[i]), play("%s", runs[i]));
        assert_same_accounts(play("--replay tape --record copy"), play("%s", runs[i]));
        assert_same_accounts(play("--replay copy --why --save replayed"), play("%s --why --save played", runs[i]));
        assert_same_files("replayed", "played");
    }
}

static void a_recording_cut_short_plays_to_its_last_whole_action(void **state) {
    (void)state;
    static File tape;
    uint64_t final = hash_of(play("--record tape"));
    read_file(&tape, "tape");
    int refused = 0, played = 0;
    for (size_t i = 0; i <= SAMPLES; i++) {
        write_file("cut", tape.bytes, (tape.size - 1) * i / SAMPLES);
        Account cut = play("--replay cut --why --record mended");
        if (cut.exit_code != 0) {
            assert_int_equal(played, 0); /* only one that lacks its start is refused */
            assert_refused(cut, 1, "cannot replay cut: ");
            refused++;
            continue;
        }
        assert_non_null(strstr(cut.output, "battle: the recording was cut short"));
        const char *undecided = strstr(cut.output, "Undecided at tick ");
        bool has_mustered = !strstr(cut.output, "No armies have mustered.");
        uint64_t expected =
            undecided ? hash_of(play("--ticks %d", number_after(&(Line){.text = undecided}, "tick "))) : final;
        uint64_t hash = hash_of(cut);
        assert_int_equal(hash == expected, has_mustered);

        Account mended = play("--replay mended");
        assert_null(strstr(mended.output, "cut short"));
        assert_int_equal(hash_of(mended), hash);
        played++;
    }
    assert_true(refused > 0 && played > SAMPLES / 2);
}

static void strike_harder(ens_call *call) { ens_event(call, Hit)->amount += 1; }

static void a_replay_that_differs_names_the_action_and_field(void **state) {
    Bench *bench = *state;
    ens_rulebook *book = create_battle_rulebook();
    ens_hook(book, Hit, strike_harder);
    ens_destroy_world(bench->world);
    bench->world = ens_create_world(book, NULL);
    ens_destroy_rulebook(book);
    assert_ok(ens_record_file(bench->world, "tape"));
    assert_ok(ens_emit(bench->world, Muster, .units = 4));
    assert_ok(ens_advance(bench->world, 3).status);
    assert_ok(ens_stop_recording(bench->world));

    assert_refused(play("--replay tape --save game >/dev/null"), 1, "differs at action 2 (tick 3): Health.hp of");
    assert_int_not_equal(access("game", F_OK), 0);
}

/* Files that are refused. */

static void damaged_files_are_refused(void **state) {
    (void)state;
    static File file;
    assert_says(play("--ticks 10 --save load --record replay"), "Undecided");
    const char *options[] = {"load", "replay"};
    for (size_t option = 0; option < 2; option++) {
        read_file(&file, options[option]);
        for (size_t i = 0; i <= SAMPLES; i++) {
            size_t at = (file.size - 1) * i * i / SAMPLES / SAMPLES; /* more of them near the header */
            file.bytes[at] ^= 1 << i % 8;
            write_file("bad", file.bytes, file.size);
            file.bytes[at] ^= 1 << i % 8;
            assert_refused(play("--%s bad", options[option]), 1, " bad: it ");
        }
    }
    read_file(&file, "load");
    for (size_t i = 0; i <= SAMPLES; i++) {
        write_file("bad", file.bytes, (file.size - 1) * i / SAMPLES);
        assert_refused(play("--load bad"), 1, i ? "cut short" : "it is empty");
    }
}

static void a_file_that_cannot_be_used_gets_one_line(void **state) {
    (void)state;
    assert_says(play("--ticks 3 --save game --record tape"), "Undecided");
    assert_refused(play("--load tape"), 1, "it is a recording, not a save");
    assert_refused(play("--replay game"), 1, "it is a save, not a recording");
    assert_refused(play("--load ."), 1, "cannot read .");
    assert_refused(play("--record nowhere/tape"), 1, "cannot record to nowhere/tape");
    assert_refused(play("--save nowhere/game >/dev/null"), 1, "cannot save to nowhere/game");

    Account unsaved = play("--save . 2>/dev/null");
    assert_int_equal(unsaved.exit_code, 1);
    assert_false(has(last_line(&unsaved), "hash"));
    forget(&unsaved);
}

static void no_file_is_lost(void **state) {
    (void)state;
    assert_says(play("--ticks 3 --save game --record tape"), "Undecided");
    assert_says(play("--ticks 3 --save old-game --record old-tape"), "Undecided");
    assert_int_equal(link("game", "hard") | symlink("tape", "soft") | symlink("new", "dangling"), 0);

    const char *clashes[] = {"--load game --record game",   "--load game --record hard", "--replay tape --record soft",
                             "--replay tape --save ./tape", "--save game --record game", "--save new --record ./new",
                             "--save new --record dangling"};
    for (size_t i = 0; i < sizeof clashes / sizeof *clashes; i++)
        assert_refused(play("%s", clashes[i]), 2, "name the same file");
    assert_refused(play("--save game --record game.saving"), 2, "FILE.saving");
    assert_refused(play("--load missing --save game --record tape"), 1, "cannot read missing");
    assert_refused(play("--replay missing --save game --record tape"), 1, "cannot read missing");

    assert_same_files("game", "old-game");
    assert_same_files("tape", "old-tape");
    assert_int_not_equal(access("new", F_OK), 0);
}

/* Saves that are whole, but that no battle would make. */

static ens_world *muster(void **state) {
    ens_world *world = ((Bench *)*state)->world;
    assert_ok(ens_emit(world, Muster, .units = 4));
    return world;
}

static void names_reach_the_terminal_without_control_codes(void **state) {
    ens_world *world = muster(state);
    ens_text name = ens_make_text(world, "Al\x1b[2J\r\n\x7f\xc2\x9b\x9b%s");
    for (ens_query q = ens_select(world, ENS_WITH(Name)); ens_next(&q);) ens_set(world, q.entity, Name, text, name);
    assert_ok(ens_save_file(world, "odd"));

    Account battle = play("--load odd --why");
    for (const char *at = battle.output; *at; at++) assert_true(*at == '\n' || (*at >= ' ' && *at <= '~'));
    assert_says(battle, "Al?[2J??????%s attacks");
}

static void a_save_may_have_no_armies(void **state) {
    Bench *bench = *state;
    assert_ok(ens_save_file(bench->world, "odd"));
    assert_says(play("--load odd --why"), "No armies have mustered.");
}

static void a_save_may_lack_names_and_have_any_numbers(void **state) {
    ens_world *world = muster(state);
    for (ens_query q = ens_select(world, ENS_WITH(Name)); ens_next(&q);) ens_remove(world, q.entity, Name);
    for (ens_query q = ens_select(world, ENS_WITH(Effect)); ens_next(&q);) ens_add(world, q.entity, Effect);
    for (ens_query q = ens_select(world, ENS_WITH(Skills)); ens_next(&q);) {
        ens_set(world, q.entity, Skills, might, INT32_MAX);
        ens_schedule(world, (Expire, .effect = ens_child_at(world, q.entity, 0)), .after = 1);
    }
    assert_ok(ens_save_file(world, "odd"));
    assert_says(play("--load odd --ticks 20 --why"), "Someone's oddity is spent.");
}

static void a_save_that_the_rules_cannot_play_gets_one_line(void **state) {
    ens_world *world = muster(state);
    ens_remove(world, ens_first(ens_select(world, ENS_WITH(Army))), Army);
    assert_ok(ens_save_file(world, "odd"));
    assert_refused(play("--load odd --why >/dev/null"), 1, "rule roll_attack: ");
}

/* The rules. */

static void the_rules_keep_no_state_outside_the_world(void **state) {
    Bench *bench = *state;
    for (uint64_t seed = 0; seed < 10; seed++) {
        ens_world *world = ens_create_world(bench->book, &(ens_world_desc){.seed = seed, .sync_test = true});
        assert_ok(ens_emit(world, Muster, .units = 6));
        assert_status(ens_advance(world, 1000).status, ENS_ENDED);
        assert_int_equal(ens_hash(world), hash_of(play("--units 6 --seed %" PRIu64, seed)));
        ens_destroy_world(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_loaded_battle_goes_on_as_if_it_had_never_stopped),
        FOLDER_TEST(a_save_can_replace_the_one_that_was_loaded),
        FOLDER_TEST(a_finished_battle_stays_finished),
        FOLDER_TEST(why_goes_back_no_further_than_the_load),
        FOLDER_TEST(a_replay_prints_the_same_account),
        FOLDER_TEST(a_recording_cut_short_plays_to_its_last_whole_action),
        FOLDER_TEST(a_replay_that_differs_names_the_action_and_field),
        FOLDER_TEST(damaged_files_are_refused),
        FOLDER_TEST(a_file_that_cannot_be_used_gets_one_line),
        FOLDER_TEST(no_file_is_lost),
        FOLDER_TEST(names_reach_the_terminal_without_control_codes),
        FOLDER_TEST(a_save_may_have_no_armies),
        FOLDER_TEST(a_save_may_lack_names_and_have_any_numbers),
        FOLDER_TEST(a_save_that_the_rules_cannot_play_gets_one_line),
        FOLDER_TEST(the_rules_keep_no_state_outside_the_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
