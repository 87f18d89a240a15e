/* Paths of files that may not exist yet, as an output's does before it is written. */
#pragma once

/* As dirname(), but it leaves `path` alone. Free the result. */
char *path_directory(const char *path);

/* The absolute path that `path` leads to through any links, even if nothing is there yet. Free it.
 * It is NULL, with errno set, if there is no such directory. */
char *path_resolve(const char *path);
