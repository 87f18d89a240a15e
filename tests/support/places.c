#include "tests/support/places.h"

#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct path path_join(const char *directory, const char *name) {
  struct path path;
  if (snprintf(path.text, sizeof path.text, "%s/%s", directory, name) >= (int)sizeof path.text)
    abort();
  return path;
}

struct path build_path(const char *name) {
  struct path program = {0};
  if (readlink("/proc/self/exe", program.text, sizeof program.text - 1) < 0)
    abort();
  return path_join(dirname(dirname(dirname(program.text))), name);
}

bool make_temporary_directory(struct path *directory) {
  const char *parent = getenv("TMPDIR");
  *directory = path_join(parent ? parent : "/tmp", "heddle-XXXXXX");
  return mkdtemp(directory->text) != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

bool remove_tree(const char *directory) {
  return nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0;
}
