/* PoCL-Remote's server. It has no authentication and listens on every address, so it only ever runs
 * in a network namespace made for it. */
#pragma once

#include "tests/support/places.h"

/* $HEDDLE_POCL_REMOTE, or where deploy/pocl-remote installs it. */
struct path pocld_prefix(void);
bool pocld_installed(void);

/* Moves the calling process, which must have one thread, into a new network namespace, starts the
 * server there, and makes it the process's only OpenCL device. Gives false, having started nothing,
 * if no namespace can be had. Its log goes in `directory`. It ends when the caller does. */
bool pocld_start_isolated(const char *directory);
