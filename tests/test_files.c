/* Saves and recordings as files. Each test works in a new temporary folder. */
#include "dungeon_tests.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[4096];

static int set_up_folder(void **state) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/ensue-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    return mkdtemp(folder) && chdir(folder) == 0 ? set_up_dungeon(state) : -1;
}

/* Returns how many things the folder has. */
static int visit_folder(int (*visit)(const char *name)) {
    int count = 0;
    DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (entry->d_name[0] == '.') continue;
        count++;
        if (visit) visit(entry->d_name);
    }
    if (entries) closedir(entries);
    return count;
}

static int tear_down_folder(void **state) {
    int failed = tear_down_transfer(state);
    visit_folder(remove);
    return failed | chdir("/") | rmdir(folder);
}

#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, set_up_folder, tear_down_folder)

static struct stat about(const char *path) {
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status;
}

static void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void assert_file_holds(const char *path, const ens_buffer *expected) {
    static unsigned char bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    ens_buffer found = {.bytes = bytes, .size = fread(bytes, 1, sizeof bytes, file)};
    fclose(file);
    assert_same_bytes(&found, expected);
}

/* Runs `work` in a child whose files cannot grow past `room` bytes, and which calls `on_full` when one would. Returns
 * its status from waitpid. */
static int run_with_room(bool (*work)(Game *), Game *game, rlim_t room, void (*on_full)(int)) {
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        signal(SIGXFSZ, on_full);
        _exit(setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, room}) != 0 || !work(game));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void crash(int number) { (void)number, raise(SIGKILL); }

#define assert_killed(status)                                            \
    do {                                                                 \
        int ending = status;                                             \
        assert_true(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL); \
    } while (0)

/* Saves. */

static void a_file_has_the_bytes_of_a_save_and_replaces_the_old_one(void **state) {
    DUNGEON(state);
    const char *paths[] = {"game", "sauvegard\xC3\xA9 \xE5\x8B\x87 100%s.save"};
    for (int i = 0; i < 2; i++) {
        assert_ok(ens_save_file(world, paths[i]));
        play_scene(world, i);
        assert_ok(ens_save_file(world, paths[i]));
        assert_ok(ens_save(world, bytes));
        assert_file_holds(paths[i], bytes);
        assert_ok(ens_load_file(start(reader), paths[i], NULL));
        assert_same_state(world, reader->world);
    }
    assert_int_equal(visit_folder(NULL), 2);
}

static void a_large_file_loads_within_max_bytes(void **state) {
    DUNGEON(state);
    for (int i = 0; i < 1000; i++) ens_spawn(world, (Map));
    assert_ok(ens_save_file(world, "game"));
    ens_load_desc desc = {.max_bytes = (size_t)about("game").st_size - 1};
    assert_status(ens_load_file(start(reader), "game", &desc), ENS_ERROR_LIMIT);
    assert_error(reader, ENS_ERROR_LIMIT, "max_bytes");
    assert_ok(ens_load_file(reader->world, "game", NULL));
    assert_same_state(world, reader->world);
}

static bool fail_to_save(Game *game) {
    return ens_save_file(game->world, "game") == ENS_ERROR_FILE && strstr(game->error.message, strerror(EFBIG));
}

static void a_full_disk_or_a_kill_while_saving_leaves_the_old_file_whole(void **state) {
    DUNGEON(state);
    assert_ok(ens_save(world, bytes));
    assert_ok(ens_save_file(world, "game"));
    play_scene(world, RAID_SCENE);
    for (rlim_t room = 0; room < bytes->size; room += bytes->size / 4) {
        assert_int_equal(run_with_room(fail_to_save, writer, room, SIG_IGN), 0);
        assert_file_holds("game", bytes);
        assert_int_equal(visit_folder(NULL), 1);

        assert_killed(run_with_room(fail_to_save, writer, room, crash));
        assert_file_holds("game", bytes);
        assert_int_equal(about("game.saving").st_size, room);
    }
    assert_ok(ens_save_file(world, "game"));
    assert_int_equal(visit_folder(NULL), 1);
}

static void a_flush_that_fails_leaves_the_old_file_whole(void **state) {
    DUNGEON(state);
    assert_ok(ens_save(world, bytes));
    assert_ok(ens_save_file(world, "game"));
    ens_set(world, HERO, Purse, coins, 666);
    assert_status(ens_save_file(world, "game"), ENS_ERROR_RULE);
    assert_error(writer, ENS_ERROR_RULE, "cursed");
    ens_set(world, HERO, Health, hp, 101);
    assert_status(ens_record_file(world, "game"), ENS_ERROR_REJECTED);
    assert_error(writer, ENS_ERROR_REJECTED, "too healthy");
    assert_file_holds("game", bytes);
}

static void saving_keeps_a_link_and_the_permissions(void **state) {
    DUNGEON(state);
    write_text("game", "old");
    assert_int_equal(chmod("game", 0640), 0);
    assert_int_equal(symlink("game", "link"), 0);
    assert_ok(ens_save_file(world, "link"));
    assert_ok(ens_save(world, bytes));
    assert_file_holds("game", bytes);
    assert_true(S_ISLNK(about("link").st_mode));
    assert_int_equal(about("game").st_mode & 0777, 0640);
    assert_ok(ens_load_file(world, "link", NULL));
}

static void a_link_in_the_place_of_the_temporary_file_is_not_followed(void **state) {
    DUNGEON(state);
    write_text("letter", "dear");
    assert_int_equal(symlink("letter", "game.saving"), 0);
    assert_ok(ens_save_file(world, "game"));
    assert_int_equal(about("letter").st_size, 4);
    assert_true(S_ISREG(about("game").st_mode));
}

static void only_an_ordinary_file_is_replaced(void **state) {
    DUNGEON(state);
    assert_int_equal(mkdir("folder", 0700) | mkfifo("pipe", 0600), 0);
    assert_status(ens_save_file(world, "folder"), ENS_ERROR_FILE);
    assert_error(writer, ENS_ERROR_FILE, "not an ordinary file");
    assert_status(ens_save_file(world, "pipe"), ENS_ERROR_FILE);
    assert_error(writer, ENS_ERROR_FILE, "not an ordinary file");
    assert_true(S_ISDIR(about("folder").st_mode) && S_ISFIFO(about("pipe").st_mode));
    assert_int_equal(symlink("nowhere", "link"), 0);
    assert_status(ens_save_file(world, "link"), ENS_ERROR_FILE);
    assert_error(writer, ENS_ERROR_FILE, "a link to no file");
    assert_int_equal(visit_folder(NULL), 3);
}

static ens_status load_file(ens_world *world, const char *path) { return ens_load_file(world, path, NULL); }
static ens_status replay_file(ens_world *world, const char *path) { return ens_start_replay_file(world, path, NULL); }

static void a_bad_path_is_named_in_the_error(void **state) {
    DUNGEON(state);
    ens_status (*const calls[])(ens_world *, const char *) = {ens_save_file, ens_record_file, load_file, replay_file};
    const char *paths[] = {"nowhere/game", "folder", "file/game", "loop/game"};
    write_text("file", "");
    assert_int_equal(mkdir("folder", 0700) | symlink("loop", "loop"), 0);
    assert_ok(ens_save(world, bytes));
    for (int call = 0; call < 4; call++) {
        for (int i = 0; i < 4; i++) {
            assert_status(calls[call](world, paths[i]), ENS_ERROR_FILE);
            assert_error(writer, ENS_ERROR_FILE, paths[i]);
        }
        for (int i = 0; i < 2; i++) {
            assert_status(calls[call](world, i ? "" : NULL), ENS_ERROR_INVALID);
            assert_error(writer, ENS_ERROR_INVALID, "path");
        }
    }
    assert_ok(ens_stop_recording(world));
    assert_saves_as(world, bytes);
    assert_int_equal(visit_folder(NULL), 3);
}

/* Permissions do not bind the superuser, so that one gives up its rights first. */
static bool be_denied(Game *game) {
    enum { NOBODY = 65534 };
    if (geteuid() == 0 && setuid(NOBODY) != 0) return false;
    return ens_save_file(game->world, "game") == ENS_ERROR_FILE && load_file(game->world, "game") == ENS_ERROR_FILE &&
           strstr(game->error.message, strerror(EACCES));
}

static void a_lack_of_permission_is_an_error(void **state) {
    DUNGEON(state);
    assert_ok(ens_save(world, bytes));
    assert_ok(ens_save_file(world, "game"));
    assert_int_equal(chmod("game", 0) | chmod(".", 0555), 0);
    int status = run_with_room(be_denied, writer, bytes->size, SIG_IGN);
    assert_int_equal(chmod(".", 0700) | chmod("game", 0600), 0);
    assert_int_equal(status, 0);
    assert_file_holds("game", bytes);
}

static void a_file_of_another_kind_is_named_for_what_it_is(void **state) {
    DUNGEON(state);
    write_text("empty", "");
    write_text("notes", "These are some notes, and no save.\r\n");
    assert_ok(ens_save_file(world, "game"));
    assert_ok(ens_record_file(world, "film"));
    assert_ok(ens_stop_recording(world));
    load_file(world, "empty");
    assert_error(writer, ENS_ERROR_CORRUPT, "cannot load empty: it is empty");
    load_file(world, "notes");
    assert_error(writer, ENS_ERROR_CORRUPT, "cannot load notes: it is no Ensue save");
    load_file(world, "film");
    assert_error(writer, ENS_ERROR_CORRUPT, "cannot load film: it is a recording, not a save");
    replay_file(world, "empty");
    assert_error(writer, ENS_ERROR_CORRUPT, "cannot replay empty: it is empty");
    replay_file(world, "game");
    assert_error(writer, ENS_ERROR_CORRUPT, "cannot replay game: it is a save, not a recording");
}

/* Recordings. */

static void a_file_has_each_action_as_it_commits(void **state) {
    DUNGEON(state);
    write_text("film", "old");
    furnish(start_with(reader, (ens_world_desc){.seed = 1, .history_actions = 100}));
    assert_ok(ens_record(reader->world, bytes));
    assert_ok(ens_record_file(world, "film"));
    for (int scene = 0; scene < SCENES; scene++) {
        play_scene(world, scene), play_scene(reader->world, scene);
        assert_file_holds("film", bytes);
    }
    assert_ok(ens_stop_recording(world));
    assert_ok(replay_file(start(reader), "film"));
    assert_file_holds("film", bytes);
    assert_false(play_to_end(reader->world).cut_short);
    assert_same_state(world, reader->world);
}

static bool play_and_crash(Game *game) {
    ens_record_file(game->world, "film");
    play_scenes(game->world, 0, SCENES);
    return raise(SIGKILL);
}

static void a_crash_loses_no_action_that_committed(void **state) {
    DUNGEON(state);
    assert_killed(run_with_room(play_and_crash, writer, 1 << 20, SIG_IGN));
    play_scenes(world, 0, SCENES);
    assert_ok(replay_file(start(reader), "film"));
    ens_replay_info info = play_to_end(reader->world);
    assert_true(info.status == ENS_OK && info.cut_short);
    assert_same_state(world, reader->world);
}

static bool outplay_the_disk(Game *game) {
    bool played = ens_record_file(game->world, "film") == ENS_OK;
    for (int i = 0; i < 200; i++) played &= ens_run(game->world, "count_round") == ENS_OK;
    return played && ens_stop_recording(game->world) == ENS_ERROR_FILE && game->errors == 1 &&
           ens_stop_recording(game->world) == ENS_OK;
}

static void a_full_disk_stops_the_recording_and_not_the_game(void **state) {
    DUNGEON(state);
    assert_ok(ens_save(world, bytes));
    assert_int_equal(run_with_room(outplay_the_disk, writer, bytes->size + 1000, SIG_IGN), 0);
    assert_ok(replay_file(start(reader), "film"));
    ens_replay_info info = play_to_end(reader->world);
    assert_true(info.status == ENS_OK && info.cut_short);
    assert_in_range(info.played, 1, 199);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_file_has_the_bytes_of_a_save_and_replaces_the_old_one),
        FOLDER_TEST(a_large_file_loads_within_max_bytes),
        FOLDER_TEST(a_full_disk_or_a_kill_while_saving_leaves_the_old_file_whole),
        FOLDER_TEST(a_flush_that_fails_leaves_the_old_file_whole),
        FOLDER_TEST(saving_keeps_a_link_and_the_permissions),
        FOLDER_TEST(a_link_in_the_place_of_the_temporary_file_is_not_followed),
        FOLDER_TEST(only_an_ordinary_file_is_replaced),
        FOLDER_TEST(a_bad_path_is_named_in_the_error),
        FOLDER_TEST(a_lack_of_permission_is_an_error),
        FOLDER_TEST(a_file_of_another_kind_is_named_for_what_it_is),
        FOLDER_TEST(a_file_has_each_action_as_it_commits),
        FOLDER_TEST(a_crash_loses_no_action_that_committed),
        FOLDER_TEST(a_full_disk_stops_the_recording_and_not_the_game),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
