/* Writes format-N.save and format-N.recording in a folder, where N is the format that the library now writes. */
#include "../dungeon.h"

#include <stdio.h>

enum { FORMAT_OFFSET = 8 };

/* The save is of a world that waits. The recording has the whole game, and ends by loading that save. */
static ens_status write_samples(ens_world *world, const char *folder, ens_buffer *save) {
    char save_path[4096], recording_path[4096];
    ens_status status = furnish(world);
    if (status || (status = ens_save(world, save))) return status;
    snprintf(save_path, sizeof save_path, "%s/format-%d.save", folder, save->bytes[FORMAT_OFFSET]);
    snprintf(recording_path, sizeof recording_path, "%s/format-%d.recording", folder, save->bytes[FORMAT_OFFSET]);

    status = ens_record_file(world, recording_path);
    for (int scene = 0; !status && scene < SCENES; scene++) {
        play_scene(world, scene);
        if (scene == RAID_SCENE) status = ens_save_file(world, save_path);
    }
    if (!status) status = ens_load_file(world, save_path, NULL);
    return status ? status : ens_stop_recording(world);
}

int main(int argc, char **argv) {
    if (argc != 2) return fprintf(stderr, "usage: %s FOLDER\n", argv[0]), 2;
    ens_rulebook *book = ens_create_rulebook(NULL);
    if (!book) return 1;
    define_dungeon(book, FIRST_EDITION);
    ens_world *world = ens_create_world(book, &(ens_world_desc){.seed = 1, .history_actions = 100});
    ens_buffer save = {0};
    bool written = world && write_samples(world, argv[1], &save) == ENS_OK;
    if (written) printf("The save's hash is 0x%016llX.\n", (unsigned long long)ens_hash(world));
    ens_free_buffer(&save);
    ens_destroy_world(world);
    ens_destroy_rulebook(book);
    return !written;
}
