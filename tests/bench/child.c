#include "child.h"

#include "fatal.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define PLAY "--play"

struct child child_start(const char *role) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    fatal("socketpair: %m");
  struct child child = {.socket = ends[0]};
  const char *words[] = {"heddle-bench", PLAY, role, NULL};
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) ||
      posix_spawn_file_actions_adddup2(&actions, ends[1], PARENT) ||
      posix_spawn(&child.pid, "/proc/self/exe", &actions, NULL, (char *const *)words, environ))
    fatal("cannot start a %s process", role);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  return child;
}

void child_finish(const struct child *child) {
  close(child->socket);
  int status;
  if (waitpid(child->pid, &status, 0) < 0 || status != 0)
    fatal("a child process failed");
}

void child_play_if_asked(int argc, char **argv, const char *role, void (*play)(void)) {
  if (argc != 3 || strcmp(argv[1], PLAY) != 0 || strcmp(argv[2], role) != 0)
    return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  play();
  _exit(EXIT_SUCCESS);
}

void message_send(int socket, const void *message, size_t bytes) {
  if (send(socket, message, bytes, MSG_NOSIGNAL) != (ssize_t)bytes)
    fatal("one of the benchmark's processes went away");
}

void message_receive(int socket, void *message, size_t bytes) {
  if (!message_next(socket, message, bytes))
    fatal("one of the benchmark's processes went away");
}

bool message_next(int socket, void *message, size_t bytes) {
  return TEMP_FAILURE_RETRY(recv(socket, message, bytes, MSG_WAITALL)) == (ssize_t)bytes;
}
