#include "daemon/heddled/service/real_drivers.h"

#include "proto/base/alloc.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_own_driver(const char *path) {
  return strcmp(basename(path), "libheddle-icd.so") == 0 ||
         strcmp(basename(path), "heddle.icd") == 0;
}

/* Returns whether the variable named Heddle's driver. */
static bool remove_own_driver(const char *variable) {
  const char *list = getenv(variable);
  if (!list)
    return false;
  AUTO_FREE char *copy = xstrdup(list);
  AUTO_FREE char *others = xalloc(strlen(list) + 2, 1);
  char *end = others;
  bool found = false;
  for (char *rest = copy, *entry; (entry = strsep(&rest, ":"));)
    if (is_own_driver(entry))
      found = true;
    else if (*entry)
      end = stpcpy(stpcpy(end, ":"), entry);
  if (found && *others)
    setenv(variable, others + 1, true);
  else if (found)
    unsetenv(variable);
  return found;
}

static void restore(const char *variable, const char *keeper) {
  const char *real = getenv(keeper);
  if (remove_own_driver(variable) && real) {
    setenv(variable, real, false);
    remove_own_driver(variable);
  }
}

/* Workers run in another directory. In OCL_ICD_VENDORS, a word without a slash that names nothing
 * here is a library or an .icd file, which the loader looks for by itself. */
static void make_absolute(const char *variable) {
  const char *path = getenv(variable);
  AUTO_FREE char *here = get_current_dir_name();
  if (!path || path[0] == '/' || !here || access(path, F_OK) != 0)
    return;
  AUTO_FREE char *absolute = xformat("%s/%s", here, path);
  setenv(variable, absolute, true);
}

void real_drivers_restore(void) {
  restore("OCL_ICD_VENDORS", "HEDDLE_REAL_OCL_ICD_VENDORS");
  restore("OCL_ICD_FILENAMES", "HEDDLE_REAL_OCL_ICD_FILENAMES");
  make_absolute("OCL_ICD_VENDORS");
  make_absolute("OPENCL_VENDOR_PATH");
}
