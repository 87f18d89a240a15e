#include "client/lib/link/autostart.h"

#include "client/lib/link/error.h"
#include "proto/base/clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Longer than the daemon itself waits for a driver to start, so that it can give its own reason. */
enum { START_SECONDS = 180 };

/* The daemon that belongs to this library: beside it in a build directory, else in its prefix. */
static heddle_status find_daemon(char path[PATH_MAX]) {
  static const char *const places[] = {".", BIN_FROM_LIB};
  Dl_info library;
  char directory[PATH_MAX];
  if (!dladdr(places, &library) || !realpath(library.dli_fname, directory))
    return fail(HEDDLE_NO_DAEMON,
                "no daemon runs, and libheddle cannot tell where it is installed");
  const char *home = dirname(directory);
  for (size_t i = 0; i < sizeof places / sizeof *places; i++)
    if (snprintf(path, PATH_MAX, "%s/%s/heddled", home, places[i]) < PATH_MAX &&
        access(path, X_OK) == 0)
      return HEDDLE_OK;
  return fail(HEDDLE_NO_DAEMON, "no daemon runs, and %s cannot be started: %m", path);
}

static int spawn_daemon(char *path, int complaints, pid_t *pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  char *arguments[] = {path, "--on-demand", NULL};
  int error = posix_spawn(pid, path, &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

static bool wait_readable(int descriptor, uint64_t deadline_ns) {
  for (uint64_t now; (now = clock_now()) < deadline_ns;) {
    struct timespec left = clock_timespec(deadline_ns - now);
    if (ppoll(&(struct pollfd){descriptor, POLLIN, 0}, 1, &left, NULL) > 0)
      return true;
  }
  return false;
}

/* `heddled --on-demand` leaves a grandchild running and exits. That one keeps its standard error
 * only until it is ready, and writes to it only if it cannot start. */
heddle_status autostart_daemon(void) {
  char path[PATH_MAX];
  int ends[2];
  TRY(find_daemon(path));
  if (pipe2(ends, O_CLOEXEC) < 0)
    return fail(HEDDLE_SYSTEM, "cannot make a pipe: %m");
  pid_t pid;
  int error = spawn_daemon(path, ends[1], &pid);
  close(ends[1]);

  char complaint[2048];
  size_t length = 0;
  uint64_t deadline = clock_now() + START_SECONDS * SECOND;
  bool in_time = true;
  for (ssize_t got = 1;
       got > 0 && length < sizeof complaint && (in_time = wait_readable(ends[0], deadline));) {
    got = TEMP_FAILURE_RETRY(read(ends[0], complaint + length, sizeof complaint - length));
    length += got > 0 ? (size_t)got : 0;
  }
  close(ends[0]);
  if (error) {
    errno = error;
    return fail(HEDDLE_NO_DAEMON, "no daemon runs, and %s cannot be started: %m", path);
  }
  TEMP_FAILURE_RETRY(waitpid(pid, NULL, in_time ? 0 : WNOHANG));
  if (!in_time)
    return fail(HEDDLE_NO_DAEMON, "%s did not start within %d s; run it by hand to see why", path,
                START_SECONDS);
  if (length)
    return fail(HEDDLE_NO_DAEMON, "the daemon did not start:\n%.*s", (int)length, complaint);
  return HEDDLE_OK;
}
