/* A private daemon for a test program or the benchmark. It ends when its parent does. If
 * $HEDDLE_TEST_REMOTE names a configuration file with a [remote] section, it is reached over TLS.
 */
#pragma once

#include "tests/support/places.h"

#include <sys/types.h>

struct daemon_process {
  pid_t pid;
  struct path directory; /* holds its socket and its log */
  struct path url;
};

/* Returns once it listens. `options` ends with NULL. Without `cache_dir` its cache starts empty. */
bool daemon_process_start(struct daemon_process *daemon, const char *cache_dir,
                          const char *const *options);

/* Ends it with `signal` and removes its directory. Fails, and shows its log, if that has a
 * sanitizer's report or if SIGINT did not give a clean exit. */
bool daemon_process_stop(struct daemon_process *daemon, int signal);
