#include "daemon/common/sandbox/landlock.h"

#include "daemon/common/sandbox/paths.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/magic.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The running kernel may be newer than the headers, so what came after ABI 2 is spelled out. */
#define FS_TRUNCATE (1ULL << 14)
#define FS_IOCTL_DEV (1ULL << 15)
#define NET_BIND_TCP (1ULL << 0)
#define NET_CONNECT_TCP (1ULL << 1)
#define SCOPE_ABSTRACT_UNIX_SOCKET (1ULL << 0)
#define SCOPE_SIGNAL (1ULL << 1)

struct ruleset_attributes {
  uint64_t files;
  uint64_t network;
  uint64_t scopes;
};

#define FS_READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define FS_WRITE (LANDLOCK_ACCESS_FS_WRITE_FILE | FS_TRUNCATE)
#define FS_ARRANGE                                                                                 \
  (LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |    \
   LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REFER)
#define FS_OF_A_FILE                                                                               \
  (LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | FS_WRITE | FS_IOCTL_DEV)

/* No symbolic link or pipe can be made in the scratch directory, since one could mislead the daemon
 * when it deletes files there. */
static const uint64_t rights_of_use[] = {
    [PATH_READ] = FS_READ,
    [PATH_RUN] = FS_READ | LANDLOCK_ACCESS_FS_EXECUTE,
    [PATH_DEVICE] = FS_READ | FS_WRITE | FS_IOCTL_DEV,
    [PATH_SCRATCH] = FS_READ | FS_WRITE | FS_ARRANGE | LANDLOCK_ACCESS_FS_EXECUTE,
};

struct ruleset {
  int descriptor;
  uint64_t handled;
};

int landlock_abi(void) {
  long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
  return abi < 0 ? 0 : (int)abi;
}

static struct ruleset_attributes restrictions(const struct sandbox_policy *policy, int abi) {
  struct ruleset_attributes handled = {.files = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1};
  if (abi >= LANDLOCK_ABI_RENAME)
    handled.files |= LANDLOCK_ACCESS_FS_REFER;
  if (abi >= LANDLOCK_ABI_TRUNCATE)
    handled.files |= FS_TRUNCATE;
  if (abi >= LANDLOCK_ABI_PORTS)
    handled.network = NET_BIND_TCP | (policy->network ? 0 : NET_CONNECT_TCP);
  if (abi >= LANDLOCK_ABI_IOCTL)
    handled.files |= FS_IOCTL_DEV;
  if (abi >= LANDLOCK_ABI_SCOPES)
    handled.scopes = SCOPE_ABSTRACT_UNIX_SOCKET | SCOPE_SIGNAL;
  return handled;
}

static bool is_in_procfs(int descriptor) {
  struct statfs filesystem;
  return fstatfs(descriptor, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
}

/* Errors are ignored: a path without a rule stays out of reach, which is safe. */
static void add_rule(void *context, const char *path, enum path_use use) {
  const struct ruleset *ruleset = context;
  int descriptor = open(path, O_PATH | O_CLOEXEC);
  if (descriptor < 0)
    return;
  struct landlock_path_beneath_attr rule = {
      .allowed_access = rights_of_use[use] & ruleset->handled,
      .parent_fd = descriptor,
  };
  struct stat status;
  if (fstat(descriptor, &status) != 0 || !S_ISDIR(status.st_mode))
    rule.allowed_access &= FS_OF_A_FILE;
  syscall(SYS_landlock_add_rule, ruleset->descriptor, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  /* A rule names an inode, and procfs makes a new one whenever a path has left the kernel's cache.
   * An open descriptor keeps it there. */
  if (!is_in_procfs(descriptor))
    close(descriptor);
}

bool landlock_confine(const struct sandbox_policy *policy, int abi) {
  struct ruleset_attributes handled = restrictions(policy, abi);
  struct ruleset ruleset = {
      .descriptor = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0),
      .handled = handled.files,
  };
  if (ruleset.descriptor < 0)
    return false;
  visit_allowed_paths(policy, add_rule, &ruleset);
  bool confined = syscall(SYS_landlock_restrict_self, ruleset.descriptor, 0) == 0;
  close(ruleset.descriptor);
  return confined;
}
