/* Paths for test programs, which must work from a build directory that has been moved. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct path {
  char text[PATH_MAX];
};

struct path path_join(const char *directory, const char *name);

/* A file in the build directory. The running program lies two directories below its top. */
struct path build_path(const char *name);

bool make_temporary_directory(struct path *directory);
bool remove_tree(const char *directory);
