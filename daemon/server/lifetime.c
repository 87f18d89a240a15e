#include "daemon/server/lifetime.h"

#include "daemon/base/alloc.h"
#include "daemon/loop/helper.h"
#include "daemon/loop/log.h"
#include "daemon/server/config.h"
#include "daemon/server/session.h"
#include "daemon/server/user.h"
#include "proto/address.h"
#include "proto/descriptors.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

static bool ending;
static uint64_t started_at;
static uint64_t idle_since;

static void on_signal(struct watch *watch) {
  struct signalfd_siginfo info;
  while (read(watch->descriptor, &info, sizeof info) == sizeof info)
    ending |= info.ssi_signo != SIGCHLD;
  helpers_reap();
}

static void watch_signals(void) {
  static struct watch watch = {.ready = on_signal};
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_SETMASK, &signals, NULL);
  signal(SIGCHLD, SIG_DFL);
  signal(SIGPIPE, SIG_IGN);
  watch.descriptor = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
  loop_watch(&watch, EPOLLIN);
}

void lifetime_begin(void) {
  if (config.on_demand && daemon(false, true) < 0)
    log_fatal("cannot go to the background: %m");
  /* Every buffer is a descriptor. */
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  umask(S_IRWXG | S_IRWXO);

  loop_init();
  watch_signals();
  started_at = idle_since = loop_now;
}

/* The client that started it is reading its standard error, and takes the end of that as success.
 */
static void log_to_file(void) {
  AUTO_FREE char *path = xformat("%s.log", address_path(config.listen[0]));
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  if (file < 0 || dup2(file, STDERR_FILENO) < 0)
    log_fatal("cannot write to %s: %m", path);
  close(file);
}

void lifetime_announce_ready(void) {
  if (config.on_demand)
    log_to_file();
  if (config.ready_descriptor >= 0)
    dprintf(config.ready_descriptor, "\n");
  descriptor_close(&config.ready_descriptor);
  /* The client that started it needs a moment to connect, however short `idle_exit` is. */
  idle_since = clock_now() + SECOND / 2;
}

bool lifetime_draining(void) {
  return ending;
}

bool lifetime_over(void) {
  if (ending || !config.on_demand)
    return ending;
  if (session_count() || users_holdings()) {
    idle_since = 0;
    return false;
  }
  idle_since = idle_since ? idle_since : loop_now;
  return loop_due(idle_since + config.idle_exit_ns);
}

void lifetime_request_shutdown(bool force, struct problem *problem) {
  const char *holdings = force ? NULL : users_holdings();
  if (holdings)
    problem_set(problem, HD__STATUS__INVALID, "the daemon holds %s, which a shutdown would lose",
                holdings);
  else
    ending = true;
}

uint64_t lifetime_uptime(void) {
  return loop_now - started_at;
}
