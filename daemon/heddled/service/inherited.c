#include "daemon/heddled/service/inherited.h"

#include "proto/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux's usual limit. It also sets the size of each thread's stack, so more would be a waste. */
#define STACK_BYTES ((rlim_t)8 << 20)

/* Twice the buffers that a user may have by default. */
enum { ENOUGH_FILES = 1 << 17 };

/* From <linux/ioprio.h>, which older systems lack. The value 0 means "follow the nice value". */
enum { IOPRIO_OF_PROCESS = 1, IOPRIO_DEFAULT = 0 };

static const struct {
  unsigned resource;
  rlim_t wanted;
  const char *name; /* NULL if a low hard limit is no reason to replace the daemon */
} limits[] = {
    {RLIMIT_CPU, RLIM_INFINITY, "limit on CPU time (ulimit -t)"},
    {RLIMIT_FSIZE, RLIM_INFINITY, "limit on file size (ulimit -f)"},
    {RLIMIT_DATA, RLIM_INFINITY, "limit on data (ulimit -d)"},
    {RLIMIT_AS, RLIM_INFINITY, "limit on virtual memory (ulimit -v)"},
    {RLIMIT_MEMLOCK, RLIM_INFINITY, NULL},
    {RLIMIT_NOFILE, ENOUGH_FILES, "limit on open files (ulimit -n)"},
    {RLIMIT_NPROC, RLIM_INFINITY, "limit on processes (ulimit -u)"},
    {RLIMIT_SIGPENDING, RLIM_INFINITY, NULL},
    {RLIMIT_STACK, STACK_BYTES, "limit on the stack (ulimit -s)"},
};

static void reset_limits(void) {
  for (size_t i = 0; i < COUNT(limits); i++) {
    struct rlimit limit;
    getrlimit(limits[i].resource, &limit);
    limit.rlim_cur = MIN(limits[i].wanted, limit.rlim_max);
    setrlimit(limits[i].resource, &limit);
  }
}

/* The kernel narrows the set to the cores that exist, and that the process's cpuset allows. */
static void use_all_cores(void) {
  cpu_set_t cores;
  memset(&cores, 0xff, sizeof cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

static void reset_oom_score(void) {
  int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  if (score < 0)
    return;
  (void)!write(score, "0", 1);
  close(score);
}

/* Any of these calls may be refused. inherited_constraint() finds what then remains. */
void inherited_reset(void) {
  reset_limits();
  use_all_cores();
  sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
  setpriority(PRIO_PROCESS, 0, 0);
  syscall(SYS_ioprio_set, IOPRIO_OF_PROCESS, 0, IOPRIO_DEFAULT);
  syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0);
  prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
  reset_oom_score();
}

const char *inherited_constraint(pid_t client) {
  for (size_t i = 0; i < COUNT(limits); i++) {
    struct rlimit own;
    struct rlimit other;
    if (limits[i].name && getrlimit(limits[i].resource, &own) == 0 &&
        prlimit(client, limits[i].resource, NULL, &other) == 0 &&
        own.rlim_max < MIN(other.rlim_max, limits[i].wanted))
      return limits[i].name;
  }
  if (sched_getscheduler(0) == SCHED_IDLE && sched_getscheduler(client) == SCHED_OTHER)
    return "idle priority (chrt --idle)";
  errno = 0;
  int nice = getpriority(PRIO_PROCESS, (id_t)client);
  return !errno && getpriority(PRIO_PROCESS, 0) > MAX(nice, 0) ? "nice value" : NULL;
}
