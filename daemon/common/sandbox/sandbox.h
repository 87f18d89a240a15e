/* Confinement for the processes that handle users' code: workers and the compiler. */
#pragma once

#include <stdbool.h>

enum sandbox_role {
  SANDBOX_COMPILER, /* runs clang */
  SANDBOX_WORKER,   /* loads OpenCL drivers, which open devices and run a linker */
};

struct sandbox_policy {
  enum sandbox_role role;
  const char *scratch; /* the one directory that it may write, and execute from */
  /* Colon-separated paths that the administrator lets it read as well; may be NULL. */
  const char *extra_readable;
  bool network; /* a remote device is configured, so it may connect to that */
};

/* Whether this kernel has what sandbox_enter() needs. Changes nothing. */
bool sandbox_available(void);

/* Confines this process and its children for good. Call it before any thread starts. Returns NULL,
 * or a static text that says which part could not be applied; the other parts still hold. */
const char *sandbox_enter(const struct sandbox_policy *wanted);
