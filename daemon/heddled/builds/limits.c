#include "daemon/heddled/builds/limits.h"

#include "daemon/heddled/clients/user.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define MEASURING_INTERVAL (100 * MILLISECOND)

void limits_enforce_time(struct build_limits *limits, const struct user *user,
                         struct problem *problem) {
  uint64_t limit_ns = user_limits(user)->build_ns;
  if (!limits->deadline)
    limits->deadline = loop_now + limit_ns;
  if (loop_due(limits->deadline))
    problem_set(problem, HD__STATUS__LIMIT,
                "the build took longer than the limit of %g s (build_time)",
                (double)limit_ns / SECOND);
}

/* Returns the process's resident memory, less what it shares with others. */
static uint64_t private_bytes(pid_t process) {
  AUTO_FREE char *path = xformat("/proc/%d/statm", process);
  uint64_t resident = 0;
  uint64_t shared = 0;
  FILE *file = fopen(path, "re");
  // NOLINTNEXTLINE(cert-err34-c): the kernel writes these
  bool known = file && fscanf(file, "%*u %" SCNu64 " %" SCNu64, &resident, &shared) == 2;
  if (file)
    fclose(file);
  return known ? (resident - shared) * (uint64_t)getpagesize() : 0;
}

void limits_enforce_memory(struct build_limits *limits, const struct worker *worker,
                           struct problem *problem) {
  if (!loop_due(limits->measure_at))
    return;
  uint64_t bytes = private_bytes(worker->helper.pid);
  uint64_t limit = user_limits(worker->user)->build_bytes;
  limits->bytes_before = limits->measure_at ? limits->bytes_before : bytes;
  limits->measure_at = loop_now + MEASURING_INTERVAL;
  loop_wake_at(limits->measure_at);
  if (bytes > limits->bytes_before + limit)
    problem_set(problem, HD__STATUS__LIMIT,
                "the build needed more than the limit of %" PRIu64 " MiB (build_memory)",
                limit >> 20);
}
