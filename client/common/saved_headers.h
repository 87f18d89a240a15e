/* Where a capture keeps a program's headers. The driver writes them, and libheddle reads them back
 * for `header_directory`. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* The place under `directory` for a header's normalised path. "@root" stands for the "/" that
 * begins an absolute path, and "@parent" for each "..". False if the result is too long. */
static inline bool saved_header_path(const char *directory, const char *path, char out[PATH_MAX]) {
  int used = snprintf(out, PATH_MAX, "%s/%s", directory, *path == '/' ? "@root" : "");
  for (; used < PATH_MAX && strncmp(path, "../", 3) == 0; path += 3)
    used += snprintf(out + used, (size_t)(PATH_MAX - used), "@parent/");
  return used < PATH_MAX &&
         snprintf(out + used, (size_t)(PATH_MAX - used), "%s", path) < PATH_MAX - used;
}
