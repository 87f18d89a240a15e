/* The part of the sandbox that uses Landlock, with which a process gives up access to files.
 *
 * A ruleset names the kinds of access that it governs, and each rule allows some of them beneath
 * one path from paths.h. Everything else of those kinds is denied, and so is tracing a process
 * outside the sandbox. Newer kernels can govern more: truncation, TCP ports, device ioctls and
 * signals. The ruleset takes all that the kernel offers, and syscalls.h refuses the calls that an
 * older kernel would leave open. */
#pragma once

#include "daemon/common/sandbox/sandbox.h"

/* The first version of Landlock's ABI that has each feature. */
enum {
  LANDLOCK_ABI_FILES = 1,
  LANDLOCK_ABI_RENAME = 2, /* before it, no file can move between directories; PoCL moves some */
  LANDLOCK_ABI_TRUNCATE = 3,
  LANDLOCK_ABI_PORTS = 4,
  LANDLOCK_ABI_IOCTL = 5,
  LANDLOCK_ABI_SCOPES = 6,
};

/* The kernel's version of the ABI, or 0 if it has no Landlock. */
int landlock_abi(void);

/* Confines the calling thread with what version `abi` offers. Needs no_new_privs. */
bool landlock_confine(const struct sandbox_policy *policy, int abi);
