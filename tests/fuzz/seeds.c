/* Writes a fuzzer's first inputs: saves, recordings or feeds of real play, for each edition of the game to read. */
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

typedef enum Reader { SAVE, RECORDING, FEED, READERS } Reader;

/* Two scenes from this one on. After the last there is a load. */
static ens_status play_scenes(ens_world *world, int first) {
    ens_buffer save = {0};
    ens_status status = ens_save(world, &save);
    for (int scene = first; scene < first + 2 && scene < SCENES; scene++) play_scene(world, scene);
    if (!status && first == SCENES) status = ens_load(world, save.bytes, save.size, NULL);
    ens_free_buffer(&save);
    return status;
}

static bool record_scenes(ens_world *world, int first, ens_buffer *bytes) {
    return !ens_record(world, bytes) && !play_scenes(world, first) && !ens_stop_recording(world);
}

static ens_sight who_sees(const ens_world *world, ens_entity viewer, ens_entity entity, void *user) {
    (void)user;
    if (ens_has(world, entity, Health) && entity.id != viewer.id)
        return ens_has(world, entity, Pet) ? ENS_SEES_ALL : ENS_SEES_PUBLIC;
    return ens_has(world, ens_parent(world, entity), Health) ? ENS_SEES_NOTHING : ENS_SEES_ALL;
}

/* Every other one is the hero's. */
static bool feed_scenes(ens_world *world, int first, ens_buffer *bytes) {
    ens_feed *feed = ens_create_feed(world, first % 2 ? HERO : ENS_ALL_SEEING, bytes);
    bool played = feed && !play_scenes(world, first);
    ens_destroy_feed(feed);
    return played;
}

static bool write_seeds(ens_rulebook *book, const char *folder, int scene, Reader reader) {
    ens_world *world = ens_create_world(book, &(ens_world_desc){.seed = 1, .history_actions = 16});
    ens_buffer bytes = {0};
    bool written = world && !furnish(world);

    /* No later edition could follow the banner, which it has dropped. */
    ens_attachment banner;
    if (written && reader != SAVE && ens_attachments_of(world, CELLAR, &banner, 1)) ens_detach(world, banner);
    for (int i = 0; written && i < scene; i++) play_scene(world, i);
    if (written && reader == SAVE) written = !ens_save(world, &bytes);
    if (written && reader != SAVE) written = (reader == FEED ? feed_scenes : record_scenes)(world, scene, &bytes);

    unsigned settings = scene % 2 ? ALLOWS_LOSS : KEEPS_HISTORY;
    if (reader == FEED) settings |= (scene % 3 == 1 ? JOINS_PIECES : 0) | (scene % 4 == 2 ? SKIPS : 0);
    for (unsigned edition = 0; written && edition < (reader == SAVE ? EDITIONS : THIRD_EDITION); edition++)
        written = write_seed(folder, scene, edition | settings, &bytes);
    ens_destroy_world(world);
    ens_free_buffer(&bytes);
    return written;
}

int main(int argc, char **argv) {
    static const char *const names[READERS] = {"save", "recording", "feed"};
    Reader reader = SAVE;
    while (argc == 3 && reader < READERS && strcmp(argv[1], names[reader]) != 0) reader++;
    if (argc != 3 || reader == READERS) return fprintf(stderr, "usage: %s save|recording|feed FOLDER\n", argv[0]), 2;
    ens_rulebook *book = ens_create_rulebook(NULL);
    if (!book) return 1;
    define_dungeon(book, FIRST_EDITION);
    ens_define_sight(book, .of_entity = who_sees);
    ens_public(book, Health, "mood");
    ens_public(book, Hit, "target");
    bool written = true;
    for (int scene = 0; written && scene <= SCENES; scene++) written = write_seeds(book, argv[2], scene, reader);
    ens_destroy_rulebook(book);
    return !written;
}
