/* The part of the sandbox that uses seccomp, to refuse what Landlock does not govern.
 *
 * There are two stacked filters. The first is an allow-list of system calls. Any other call fails
 * with ENOSYS, so libraries fall back as they would on an older kernel. That removes io_uring,
 * clone3 and openat2, whose arguments a filter cannot see, and calls such as chmod, which Landlock
 * ignores. The second filter refuses some uses of the allowed calls, by their arguments: a clone()
 * that makes a user namespace, for example, or an ioctl() that types into the terminal. */
#pragma once

#include "daemon/common/sandbox/sandbox.h"

/* Whether the kernel has seccomp filters. Installs none. */
bool syscall_filters_available(void);

/* Filters the calling thread's system calls. `abi` is the Landlock version already in force, or 0:
 * where that keeps a call inside the sandbox, the filter need not refuse it. Needs no_new_privs. */
bool syscall_filters_install(const struct sandbox_policy *policy, int abi);
