#include "state_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/base/alloc.h"

char *state_file_path(const char *name) {
  const char *state = getenv("XDG_STATE_HOME");
  const char *home = getenv("HOME");
  if (state && *state == '/')
    return xformat("%s/heddle/%s", state, name);
  return home && *home ? xformat("%s/.local/state/heddle/%s", home, name) : NULL;
}

void state_file_prepare(const char *path) {
  AUTO_FREE char *partial = xstrdup(path);
  for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(partial, S_IRWXU);
    *slash = '/';
  }
}
