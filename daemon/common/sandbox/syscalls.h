/* The seccomp half of the sandbox: whatever Landlock does not govern. */
#pragma once

#include "daemon/common/sandbox/sandbox.h"

bool syscall_filters_available(void);

/* Filters the calling thread's system calls. `abi` is the Landlock version already in force, or 0:
 * where that keeps a call inside the sandbox, the filter need not refuse it. Needs no_new_privs. */
bool syscall_filters_install(const struct sandbox_policy *policy, int abi);
