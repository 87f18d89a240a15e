/* Confines the processes that handle users' code: the workers and the compiler.
 *
 * A kernel on a CPU device is native code, and a source file can #include any path, so neither
 * process is trusted. Each confines itself once, before it reads anything from a user:
 *
 *   struct sandbox_policy policy = {.role = SANDBOX_WORKER, .scratch = directory};
 *   const char *missing = sandbox_enter(&policy);
 *
 * That gives up all capabilities, and then applies these parts in order:
 *
 *   connect_broker.h  checks each connect(), if the policy allows the network
 *   landlock.h        restricts files to those that paths.h lists
 *   syscalls.h        restricts system calls, and so goes last
 *
 * No part needs privileges or namespaces, and child processes inherit them all. A call that is
 * refused returns an error and never kills the process, because drivers try things that they can do
 * without. docs/reference/sandbox.md says what is promised to users. */
#pragma once

#include <stdbool.h>

enum sandbox_role {
  SANDBOX_COMPILER, /* runs clang */
  SANDBOX_WORKER,   /* loads OpenCL drivers, which open devices and run a linker */
};

struct sandbox_policy {
  enum sandbox_role role;
  const char *scratch; /* the only directory that the process may write; may be NULL */
  /* Colon-separated paths that the administrator lets it read and execute too; may be NULL. */
  const char *extra_readable;
  bool network; /* whether it may connect to the servers of the remote devices */
};

/* Whether this kernel has what sandbox_enter() needs. Changes nothing. */
bool sandbox_available(void);

/* Confines this process and its children for good. Call it before any thread starts. Returns NULL,
 * or a static text that says which part could not be applied; the other parts still hold. */
const char *sandbox_enter(const struct sandbox_policy *wanted);
