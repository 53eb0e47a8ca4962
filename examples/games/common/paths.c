#define _POSIX_C_SOURCE 200809L // NOLINT: readlink

#include "paths.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

typedef struct Path {
    char text[PATH_MAX];
} Path;

/* The start of `head`, then `tail`. If that is too long to be a path, the result is empty. */
static Path join(const char *head, size_t length, const char *tail) {
    Path path;
    if (snprintf(path.text, sizeof path.text, "%.*s%s", (int)length, head, tail) >= PATH_MAX) path.text[0] = 0;
    return path;
}

/* With its last slash. */
static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Unlike realpath, this follows a link to a file that is not there yet. */
static Path follow_links(const char *start) {
    Path path = join("", 0, start);
    for (int i = 0; i < MAX_LINKS; i++) {
        Path target = {""};
        if (readlink(path.text, target.text, sizeof target.text - 1) < 0) break;
        path = join(path.text, target.text[0] == '/' ? 0 : folder_length(path.text), target.text);
    }
    return path;
}

static bool exist_as_one(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool is_same_file(const char *first, const char *second) {
    if (!first || !second) return false;
    if (exist_as_one(first, second)) return true;
    Path a = follow_links(first), b = follow_links(second);
    size_t a_folder = folder_length(a.text), b_folder = folder_length(b.text);
    return strcmp(a.text + a_folder, b.text + b_folder) == 0 &&
           exist_as_one(join(a.text, a_folder, ".").text, join(b.text, b_folder, ".").text);
}

bool is_temporary_of(const char *path, const char *save) {
    if (!save) return false;
    Path real = follow_links(save);
    return is_same_file(path, join(real.text, strlen(real.text), ".saving").text);
}
