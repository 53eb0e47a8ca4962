/* Writes a fuzzer's first inputs: saves or recordings of real play, for each edition of the game to read. */
#include "../dungeon.h"
#include "settings.h"

#include <stdio.h>

static bool write_seed(const char *folder, int scene, unsigned settings, const ens_buffer *bytes) {
    char path[4096];
    snprintf(path, sizeof path, "%s/seed-%d-%u", folder, scene, settings);
    FILE *file = fopen(path, "wb");
    bool written =
        file && fputc((int)settings, file) != EOF && fwrite(bytes->bytes, 1, bytes->size, file) == bytes->size;
    if (file && fclose(file) != 0) written = false;
    if (!written) perror(path);
    return written;
}

/* Two scenes from this one on. The last recording also has a load. */
static ens_status record_scenes(ens_world *world, int first, ens_buffer *recording) {
    ens_buffer save = {0};
    ens_status status = ens_save(world, &save);
    if (!status) status = ens_record(world, recording);
    for (int scene = first; scene < first + 2 && scene < SCENES; scene++) play_scene(world, scene);
    if (!status && first == SCENES) status = ens_load(world, save.bytes, save.size, NULL);
    ens_free_buffer(&save);
    return status ? status : ens_stop_recording(world);
}

static bool write_seeds(ens_rulebook *book, const char *folder, int scene, bool wants_saves) {
    ens_world *world = ens_create_world(book, &(ens_world_desc){.seed = 1, .history_actions = 16});
    ens_buffer bytes = {0};
    bool written = world && !furnish(world);

    /* No later edition could replay the banner, which it has dropped. */
    ens_attachment banner;
    if (written && !wants_saves && ens_attachments_of(world, CELLAR, &banner, 1)) ens_detach(world, banner);
    for (int i = 0; written && i < scene; i++) play_scene(world, i);
    written = written && !(wants_saves ? ens_save(world, &bytes) : record_scenes(world, scene, &bytes));
    for (unsigned edition = 0; written && edition < (wants_saves ? EDITIONS : THIRD_EDITION); edition++)
        written = write_seed(folder, scene, edition | (scene % 2 ? ALLOWS_LOSS : KEEPS_HISTORY), &bytes);
    ens_destroy_world(world);
    ens_free_buffer(&bytes);
    return written;
}

int main(int argc, char **argv) {
    if (argc != 3) return fprintf(stderr, "usage: %s save|recording FOLDER\n", argv[0]), 2;
    ens_rulebook *book = ens_create_rulebook(NULL);
    bool written = book != NULL;
    if (book) define_dungeon(book, FIRST_EDITION);
    for (int scene = 0; written && scene <= SCENES; scene++)
        written = write_seeds(book, argv[2], scene, strcmp(argv[1], "save") == 0);
    ens_destroy_rulebook(book);
    return !written;
}
