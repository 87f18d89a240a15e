#include "daemon/common/sandbox/sandbox.h"

#include "daemon/common/sandbox/connect_broker.h"
#include "daemon/common/sandbox/landlock.h"
#include "daemon/common/sandbox/syscalls.h"

#include <linux/capability.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool sandbox_available(void) {
  return landlock_abi() >= LANDLOCK_ABI_RENAME && syscall_filters_available();
}

/* A helper has capabilities if the daemon runs as root. With no_new_privs set, no exec brings them
 * back. */
static bool drop_capabilities(void) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
  return syscall(SYS_capset, &header, none) == 0;
}

const char *sandbox_enter(const struct sandbox_policy *wanted) {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
    return "nothing is confined: the kernel refused no_new_privs";

  const char *missing = drop_capabilities() ? NULL : "capabilities could not be dropped";
  struct sandbox_policy granted = *wanted;
  const struct sandbox_policy *policy = &granted;
  granted.network = wanted->network && connect_broker_start();
  if (wanted->network && !granted.network)
    missing = "remote devices are out of reach: the kernel refused to pass connections on";
  int abi = landlock_abi();
  if (abi < (policy->role == SANDBOX_WORKER ? LANDLOCK_ABI_RENAME : LANDLOCK_ABI_FILES)) {
    missing = "files are not confined: that needs Landlock, from Linux 5.19 or later";
    abi = 0;
  } else if (!landlock_confine(policy, abi)) {
    missing = "files are not confined: the kernel refused the Landlock rules";
    abi = 0;
  }
  if (!syscall_filters_install(policy, abi))
    missing = abi ? "system calls are not confined: the kernel refused the seccomp filter"
                  : "neither files nor system calls are confined: Landlock and seccomp both failed";
  return missing;
}
