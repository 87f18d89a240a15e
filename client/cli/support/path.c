#include "support/path.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/base/alloc.h"

/* As many as Linux follows in one path. */
enum { MAX_LINKS = 40 };

char *path_directory(const char *path) {
  AUTO_FREE char *copy = xstrdup(path);
  return xstrdup(dirname(copy));
}

/* realpath() would refuse a link to a file that does not exist yet. */
static char *follow_links(const char *path) {
  char *current = xstrdup(path);
  for (int links = 0; links < MAX_LINKS; links++) {
    char target[PATH_MAX] = {0};
    if (readlink(current, target, sizeof target - 1) < 0)
      break;
    AUTO_FREE char *directory = path_directory(current);
    free(current);
    current = target[0] == '/' ? xstrdup(target) : xformat("%s/%s", directory, target);
  }
  return current;
}

char *path_resolve(const char *path) {
  AUTO_FREE char *followed = follow_links(path);
  const char *slash = strrchr(followed, '/');
  const char *name = slash ? slash + 1 : followed;
  if (!*name) {
    errno = slash ? EISDIR : ENOENT;
    return NULL;
  }
  AUTO_FREE char *relative = path_directory(followed);
  AUTO_FREE char *directory = realpath(relative, NULL);
  return directory ? xformat("%s/%s", directory, name) : NULL;
}
