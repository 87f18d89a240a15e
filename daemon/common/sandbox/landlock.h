/* The Landlock half of the sandbox: files and tracing, and on newer kernels ports and signals. */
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
