#include "child.h"

#include "fatal.h"
#include "tests/support/places.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define PLAY "--play"

enum { MAX_WRAPPER_WORDS = 8 };

static bool spawn(const char *program, const char *const *words, struct child *child) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    fatal("socketpair: %m");
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) ||
      posix_spawn_file_actions_adddup2(&actions, ends[1], PARENT))
    fatal("out of memory");
  int error = posix_spawnp(&child->pid, program, &actions, NULL, (char *const *)words, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error)
    close(ends[0]);
  else
    child->socket = ends[0];
  return !error;
}

struct child child_start(const char *role) {
  struct child child;
  if (!spawn("/proc/self/exe", (const char *[]){"heddle-bench", PLAY, role, NULL}, &child))
    fatal("cannot start a %s process", role);
  return child;
}

bool child_start_under(const char *const *wrapper, const char *role, struct child *child) {
  const struct path self = build_path("tests/bench/heddle-bench");
  const char *const own[] = {self.text, PLAY, role, NULL};
  const char *words[MAX_WRAPPER_WORDS + sizeof own / sizeof *own];
  size_t count = 0;
  for (; wrapper[count]; count++) {
    if (count == MAX_WRAPPER_WORDS)
      fatal("%s has too many options", wrapper[0]);
    words[count] = wrapper[count];
  }
  memcpy(words + count, own, sizeof own);
  return spawn(words[0], words, child);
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
