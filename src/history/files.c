/* The file helpers: all of the library's input and output, but for the default logger. */
#ifndef _WIN32
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): it is how to ask for realpath and fsync
#define _XOPEN_SOURCE 700
#endif

#include "history/recording.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#ifdef _WIN32
#include <io.h>
#include <windows.h>

static char *resolve_links(const char *path) { return _fullpath(NULL, path, 0); }
static bool copy_permissions(FILE *file, const struct stat *old) { return (void)file, (void)old, true; }
static bool may_write(const char *path) { return _access(path, 2) == 0; }
static bool is_link(const char *path) { return (void)path, false; }
static bool sync_file(FILE *file) { return _commit(_fileno(file)) == 0; }

static bool replace_file(const char *from, char *to) {
    errno = EACCES;
    return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
}
#else
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

static char *resolve_links(const char *path) { return realpath(path, NULL); }
static bool copy_permissions(FILE *file, const struct stat *old) {
    return fchmod(fileno(file), old->st_mode & 0777) == 0;
}
static bool may_write(const char *path) { return access(path, W_OK) == 0; }
static bool is_link(const char *path) { return readlink(path, &(char){0}, 1) >= 0; }
static bool sync_file(FILE *file) { return fsync(fileno(file)) == 0; }

/* The new name lasts once the directory is synced. Not every system can do that, and either file is whole. */
static bool replace_file(const char *from, char *to) {
    if (rename(from, to) != 0) return false;
    int directory = open(dirname(to), O_RDONLY);
    if (directory >= 0) (void)fsync(directory), (void)close(directory);
    return true;
}
#endif

static bool refuse_file(Reporter *reporter, const char *verb, const char *path) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): only the text for an unknown error is ever shared
    return !ens_report(reporter, ENS_ERROR_FILE, "cannot %s %s: %s", verb, path, strerror(errno));
}

static ens_status need_path(ens_world *world, const char *call, const char *path) {
    return path && *path ? ENS_OK : FAIL(world, ENS_ERROR_INVALID, "%s: the path is NULL or empty", call);
}

static bool write_all(FILE *file, const ens_buffer *bytes) {
    return fwrite(bytes->bytes, 1, bytes->size, file) == bytes->size && fflush(file) == 0;
}

/* `old` is the file that it will replace, or NULL. */
static bool write_new_file(const char *path, const ens_buffer *bytes, const struct stat *old) {
    (void)remove(path);
    FILE *file = fopen(path, "wbx");
    if (!file) return false;

    /* Some file systems have no permissions to copy. */
    if (old) (void)copy_permissions(file, old);
    bool written = write_all(file, bytes) && sync_file(file);
    int error = errno;
    if (fclose(file) != 0) return false;
    errno = error;
    return written;
}

static void write_safely(Store *store, const char *path, const ens_buffer *bytes) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        REPORT(store, ENS_ERROR_FILE, "cannot save to %s: it is not an ordinary file", path);
        return;
    }
    if (!exists && is_link(path)) {
        REPORT(store, ENS_ERROR_FILE, "cannot save to %s: it is a link to no file", path);
        return;
    }
    /* A rename would replace even a file that is read-only. */
    if (exists && !may_write(path)) {
        refuse_file(&store->reporter, "save to", path);
        return;
    }
    char *resolved = exists ? resolve_links(path) : NULL;
    const char *real = resolved ? resolved : path;
    size_t size = strlen(real) + sizeof ".saving";
    char *target = ens_allocate(&store->memory, 2 * size);
    if (target) {
        char *temporary = target + size;
        (void)snprintf(target, size, "%s", real);
        (void)snprintf(temporary, size, "%s.saving", real);
        if (!write_new_file(temporary, bytes, exists ? &old : NULL) || !replace_file(temporary, target)) {
            refuse_file(&store->reporter, "save to", path);
            (void)remove(temporary);
        }
    }
    ens_release(&store->memory, target, 2 * size);
    free(resolved);
}

ens_status ens_save_file(ens_world *world, const char *path) {
    ens_buffer bytes = {0};
    ens_status status = need_path(world, __func__, path);
    if (!status && !(status = ens_save(world, &bytes))) {
        begin_catching(&world->store.reporter);
        write_safely(&world->store, path, &bytes);
        status = end_catching(&world->store.reporter);
    }
    ens_free_buffer(&bytes);
    return status;
}

/* It stops early at what cannot be one of the library's files, since a device or pipe may never end. */
static void read_all(Store *store, FILE *file, const char *path, size_t max_bytes, ens_buffer *bytes) {
    enum { PIECE = 1 << 16 };
    struct stat about;
    uint64_t size = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? (uint64_t)about.st_size : 0;
    for (size_t wanted = MAGIC_SIZE; size <= max_bytes && !feof(file);
         wanted = (size_t)MAX(size - bytes->size + 1, PIECE)) {
        unsigned char *room = put_room(&(Writer){bytes, &store->memory}, wanted);
        if (!room) return;
        bytes->size -= wanted - fread(room, 1, wanted, file);
        if (ferror(file)) refuse_file(&store->reporter, "read", path);
        if (ferror(file) || memcmp(bytes->bytes, SAVE_MAGIC, MIN(bytes->size, sizeof "ENSUE" - 1)) != 0) return;
        size = MAX(size, bytes->size);
    }
    if (size > max_bytes)
        REPORT(store, ENS_ERROR_LIMIT, "cannot read %s: it is larger than `max_bytes`, %zu", path, max_bytes);
}

static ens_status read_file(ens_world *world, const char *call, const char *path, const ens_load_desc *desc,
                            ens_buffer *bytes) {
    Store *store = &world->store;
    ens_status status = ens_need_rest(world, call);
    if (status || (status = need_path(world, call, path))) return status;
    begin_catching(&store->reporter);
    FILE *file = fopen(path, "rb");
    if (file) {
        read_all(store, file, path, ens_load_defaults(desc).max_bytes, bytes);
        (void)fclose(file);
    } else {
        refuse_file(&store->reporter, "read", path);
    }
    status = end_catching(&store->reporter);
    if (status) ens_free_buffer(bytes);
    return status;
}

ens_status ens_load_file(ens_world *world, const char *path, const ens_load_desc *desc) {
    ens_buffer bytes = {0};
    ens_status status = read_file(world, __func__, path, desc, &bytes);
    if (!status) status = ens_load_named(world, bytes.bytes, bytes.size, desc, path);
    ens_free_buffer(&bytes);
    return status;
}

ens_status ens_start_replay_file(ens_world *world, const char *path, const ens_load_desc *desc) {
    ens_buffer bytes = {0};
    ens_status status = read_file(world, __func__, path, desc, &bytes);
    return status ? status : ens_begin_replay(world, bytes, desc, path);
}

typedef struct FileSink {
    Sink sink;
    FILE *file; /* NULL until there is something to write, so that a start that fails replaces nothing */
    char path[];
} FileSink;

static bool write_to_file(Sink *sink, Reporter *reporter, const ens_buffer *bytes) {
    FileSink *own = (FileSink *)sink;
    if (!own->file) own->file = fopen(own->path, "wb");
    return (own->file && write_all(own->file, bytes)) || refuse_file(reporter, "record to", own->path);
}

static void close_file(Sink *sink, const Memory *memory) {
    FileSink *own = (FileSink *)sink;
    if (own->file && fclose(own->file) != 0) refuse_file(memory->reporter, "record to", own->path);
    ens_release(memory, own, sizeof *own + strlen(own->path) + 1);
}

ens_status ens_record_file(ens_world *world, const char *path) {
    ens_status status = need_path(world, __func__, path);
    if (status) return status;
    FileSink *own = ens_allocate(&world->store.memory, sizeof *own + strlen(path) + 1);
    if (!own) return ENS_ERROR_MEMORY;
    own->sink = (Sink){write_to_file, close_file};
    memcpy(own->path, path, strlen(path) + 1);
    return ens_start_recording(world, NULL, &own->sink);
}
