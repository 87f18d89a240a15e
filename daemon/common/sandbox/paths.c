#include "daemon/common/sandbox/paths.h"

#include "proto/base/alloc.h"

#include <fnmatch.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct allowance {
  enum path_use use;
  const char *patterns; /* globs, separated by colons */
};

static const struct allowance for_all[] = {
    {PATH_RUN, "/usr:/bin:/lib:/lib32:/lib64:/etc/alternatives"},
    {PATH_READ, "/etc/ld.so.cache:/etc/ld.so.conf:/etc/ld.so.conf.d:/etc/localtime"},
    /* clang chooses its linker flags by distribution. */
    {PATH_READ, "/etc/os-release:/etc/lsb-release:/etc/debian_version"},
    {PATH_READ, "/proc/self:/proc/self/exe:/proc/cpuinfo:/proc/meminfo:/sys/devices/system/cpu"},
    {PATH_READ, "/dev/random:/dev/urandom"},
    {PATH_DEVICE, "/dev/null:/dev/zero"},
    {0},
};

static const struct allowance for_drivers[] = {
    {PATH_READ, "/etc/OpenCL:/etc/nvidia:/etc/drirc"},
    {PATH_RUN, "/opt/rocm*:/opt/amdgpu*:/opt/intel:/opt/nvidia:/opt/cuda*"},
    {PATH_READ, "/proc/devices:/proc/modules:/proc/filesystems:/proc/stat:/proc/version"},
    {PATH_READ, "/proc/driver/nvidia*:/proc/sys/vm:/proc/sys/kernel/osrelease"},
    {PATH_READ, "/sys/bus:/sys/class:/sys/dev:/sys/devices:/sys/module"},
    {PATH_READ, "/sys/fs/cgroup:/sys/kernel/mm:/dev/char"},
    {PATH_DEVICE, "/dev/nvidia*:/dev/kfd:/dev/dri:/dev/accel:/dev/dxg"},
    /* NVIDIA's driver names its threads through task/ID/comm, and gives up if it cannot. */
    {PATH_DEVICE, "/proc/self/task"},
    {0},
};

static const struct allowance for_network[] = {
    {PATH_READ, "/etc/hosts:/etc/host.conf:/etc/nsswitch.conf:/etc/gai.conf"},
    {0},
};

struct walk {
  path_visitor *visit;
  void *context;
};

typedef void entry_handler(const struct walk *walk, char *entry, enum path_use use);

static void allow_path(const struct walk *walk, char *path, enum path_use use) {
  walk->visit(walk->context, path, use);
}

static void allow_matches(const struct walk *walk, char *pattern, enum path_use use) {
  glob_t matches = {0};
  if (glob(pattern, GLOB_NOSORT, NULL, &matches) == 0)
    for (size_t i = 0; i < matches.gl_pathc; i++)
      allow_path(walk, matches.gl_pathv[i], use);
  globfree(&matches);
}

/* A driver's library loads others that lie beside it, so allow a file's whole directory. */
static void allow_directory_of(const struct walk *walk, char *path, enum path_use use) {
  struct stat status;
  if (stat(path, &status) == 0)
    allow_path(walk, S_ISDIR(status.st_mode) ? path : dirname(path), use);
}

/* An .icd file holds the name of a driver's library, which may be a path. */
static void allow_registered_library(const struct walk *walk, const char *icd, enum path_use use) {
  char library[PATH_MAX];
  FILE *file = fopen(icd, "re");
  if (!file)
    return;
  bool is_path = fgets(library, sizeof library, file) && library[0] == '/';
  (void)fclose(file);
  if (!is_path)
    return;
  library[strcspn(library, "\r\n")] = '\0';
  /* PoCL keeps its headers and built-in functions here, wherever it is installed. */
  AUTO_FREE char *shared =
      xformat("%.*s/../share/pocl", (int)(strrchr(library, '/') - library), library);
  allow_matches(walk, shared, PATH_READ);
  allow_directory_of(walk, library, use);
}

/* `path` is a directory of .icd files, one such file, or a library. */
static void allow_vendors(const struct walk *walk, char *path, enum path_use use) {
  AUTO_FREE char *pattern = xformat(fnmatch("*.icd", path, 0) == 0 ? "%s" : "%s/*.icd", path);
  glob_t files = {0};
  if (glob(pattern, GLOB_NOSORT, NULL, &files) == 0)
    for (size_t i = 0; i < files.gl_pathc; i++)
      allow_registered_library(walk, files.gl_pathv[i], use);
  globfree(&files);
  allow_directory_of(walk, path, use);
}

/* Relative and empty entries are skipped: they would open up the working directory. */
static void allow_list(const struct walk *walk, const char *list, enum path_use use,
                       entry_handler *allow) {
  if (!list)
    return;
  char *copy = xstrdup(list);
  for (char *rest = copy, *entry; (entry = strsep(&rest, ":"));)
    if (entry[0] == '/')
      allow(walk, entry, use);
  free(copy);
}

static void allow_table(const struct walk *walk, const struct allowance *table) {
  for (; table->patterns; table++)
    allow_list(walk, table->patterns, table->use, allow_matches);
}

void visit_allowed_paths(const struct sandbox_policy *policy, path_visitor *visit, void *context) {
  const struct walk walk = {visit, context};
  allow_table(&walk, for_all);
  allow_list(&walk, getenv("LD_LIBRARY_PATH"), PATH_RUN, allow_path);
  allow_list(&walk, policy->extra_readable, PATH_RUN, allow_path);
  if (policy->role == SANDBOX_WORKER) {
    allow_table(&walk, for_drivers);
    allow_list(&walk, "/etc/OpenCL/vendors", PATH_RUN, allow_vendors);
    allow_list(&walk, getenv("OPENCL_VENDOR_PATH"), PATH_RUN, allow_vendors);
    allow_list(&walk, getenv("OCL_ICD_VENDORS"), PATH_RUN, allow_vendors);
    allow_list(&walk, getenv("OCL_ICD_FILENAMES"), PATH_RUN, allow_directory_of);
  }
  if (policy->network)
    allow_table(&walk, for_network);
  if (policy->scratch)
    visit(context, policy->scratch, PATH_SCRATCH);
}
