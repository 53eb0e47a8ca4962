/* Whether writing to one path would harm the file at another. Neither file need exist yet, and NULL is no path. */
#ifndef GAMES_PATHS_H
#define GAMES_PATHS_H

#include <stdbool.h>

/* It sees through links and spellings such as "./". */
bool is_same_file(const char *first, const char *second);

/* Whether `path` is the temporary file that ens_save_file would use on its way to `save`. */
bool is_temporary_of(const char *path, const char *save);

#endif
