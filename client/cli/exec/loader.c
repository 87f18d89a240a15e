#include "exec/loader.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "client/common/exec_link.h"
#include "proto/base/alloc.h"
#include "support/failure.h"

#define DRIVER_NAME "libheddle-icd.so"

/* It is beside this program in a build directory, else in its prefix. */
bool loader_find_driver(char **path) {
  static const char *const places[] = {".", LIB_FROM_BIN};
  AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
  if (!program)
    return FAIL("cannot tell where heddle is installed: %s", strerror(errno));
  const char *home = dirname(program);
  for (size_t i = 0; i < COUNT(places); i++) {
    AUTO_FREE char *candidate = xformat("%s/%s/" DRIVER_NAME, home, places[i]);
    *path = realpath(candidate, NULL);
    if (*path)
      return true;
  }
  return FAIL("the OpenCL driver %s/" LIB_FROM_BIN "/" DRIVER_NAME " is missing\n"
              "install Heddle again",
              home);
}

/* Debian's loader reads the first variable, and Khronos's the second. What they held is kept for
 * a daemon that the program may start. */
void loader_offer_only(const char *driver) {
  static const char *const variables[] = {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"};
  for (size_t i = 0; i < COUNT(variables); i++) {
    const char *real = getenv(variables[i]);
    AUTO_FREE char *keeper = xformat("HEDDLE_REAL_%s", variables[i]);
    if (real)
      setenv(keeper, real, false);
    setenv(variables[i], driver, true);
  }
  setenv(REAL_PLATFORMS_VARIABLE, "1", true);
}
