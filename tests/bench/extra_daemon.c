#include "extra_daemon.h"

#include "fatal.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>

static struct daemon_process extra;
static bool running;

const struct daemon_process *extra_daemon_start(const char *const *options) {
  static bool registered;
  if (!registered)
    registered = atexit(extra_daemon_stop) == 0;
  running = daemon_process_start(&extra, NULL, options);
  return running ? &extra : NULL;
}

const struct daemon_process *extra_daemon_partitioned(bool separate_memory) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) < 2)
    return NULL;
  const char *options[] = {"--cpu-partitions", "2", separate_memory ? "--separate-memory" : NULL,
                           NULL};
  if (!extra_daemon_start(options))
    fatal("the daemon did not start with two CPU partitions");
  return &extra;
}

void extra_daemon_stop(void) {
  if (running)
    daemon_process_stop(&extra, SIGINT);
  running = false;
}
