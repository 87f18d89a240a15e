#include "exec/child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/alloc.h"
#include "support/failure.h"

enum { STATUS_AFTER_SIGNAL = 128 };

static int spawn(char *const *command, const sigset_t *mask, pid_t *pid) {
  sigset_t ignored_by_main;
  sigemptyset(&ignored_by_main);
  sigaddset(&ignored_by_main, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, mask);
  posix_spawnattr_setsigdefault(&attributes, &ignored_by_main);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  int error = posix_spawnp(pid, command[0], NULL, &attributes, command, environ);
  posix_spawnattr_destroy(&attributes);
  return error;
}

/* A terminal sends these to the whole process group, so the program has them already. */
static bool came_from_keyboard(const siginfo_t *info) {
  return info->si_code == SI_KERNEL && (info->si_signo == SIGINT || info->si_signo == SIGQUIT);
}

/* A shell leaves its loop or script after Ctrl-C only if the command died of it. */
void child_exit_as(struct child_ending ending) {
  if (ending.interrupted) {
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    fflush(stdout);
    raise(SIGINT);
    pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
  }
  exit(ending.status);
}

bool child_run(char *const *command, struct child_ending *ending) {
  static const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
  sigset_t awaited;
  sigset_t original;
  sigemptyset(&awaited);
  for (size_t i = 0; i < COUNT(signals); i++)
    sigaddset(&awaited, signals[i]);
  signal(SIGCHLD, SIG_DFL); /* were it ignored, the status would be lost */
  pthread_sigmask(SIG_BLOCK, &awaited, &original);

  pid_t pid = 0;
  int error = spawn(command, &original, &pid);
  if (error) {
    failure_set(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "cannot run '%s': %s",
                command[0], strerror(error));
    return false;
  }

  int status = 0;
  bool interrupted = false;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    siginfo_t info;
    if (sigwaitinfo(&awaited, &info) < 0 || info.si_signo == SIGCHLD)
      continue;
    if (came_from_keyboard(&info))
      interrupted = true;
    else if (info.si_pid != pid)
      kill(pid, info.si_signo);
  }
  ending->interrupted = interrupted && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
  ending->status =
      WIFSIGNALED(status) ? STATUS_AFTER_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
  return true;
}
