#include "tests/support/daemon_process.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 32 };

static struct path log_path(const struct daemon_process *daemon) {
  return path_join(daemon->directory.text, "heddled.log");
}

/* Returns a socket that keeps the port from everyone else, but not from the daemon, since it does
 * not listen. -1 on failure. */
static int reserve_tls_url(struct path *url) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
      bind(holder, (struct sockaddr *)&address, sizeof address) != 0 ||
      getsockname(holder, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
    close(holder);
    return -1;
  }
  snprintf(url->text, sizeof url->text, "tls+tcp://127.0.0.1:%u", ntohs(address.sin_port));
  return holder;
}

static bool write_default_config(const char *path) {
  FILE *file = fopen(path, "we");
  if (!file)
    return false;
  fputs("version = 1\n", file);
  return fclose(file) == 0;
}

static _Noreturn void become_daemon(const char *const *words, const char *log, int ready) {
  int output = open(log, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (prctl(PR_SET_PDEATHSIG, SIGINT) == 0 && output >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
      dup2(output, STDERR_FILENO) >= 0 && fcntl(ready, F_SETFD, 0) == 0)
    execv(words[0], (char *const *)words);
  _exit(127);
}

bool daemon_process_start(struct daemon_process *daemon, const char *cache_dir,
                          const char *const *options) {
  if (!make_temporary_directory(&daemon->directory))
    return false;
  const struct path program = build_path("heddled");
  const struct path socket = path_join(daemon->directory.text, "heddled.sock");
  const struct path config = path_join(daemon->directory.text, "heddled.conf");
  const struct path own_cache = path_join(daemon->directory.text, "cache");
  const struct path log = log_path(daemon);
  daemon->url = path_join("ipc:/", socket.text);

  const char *remote_config = getenv("HEDDLE_TEST_REMOTE");
  int port_holder = remote_config ? reserve_tls_url(&daemon->url) : -1;
  if (remote_config && port_holder < 0)
    return false;

  int ready[2];
  if (!write_default_config(config.text) || pipe2(ready, O_CLOEXEC) != 0)
    return false;
  char ready_number[16];
  snprintf(ready_number, sizeof ready_number, "%d", ready[1]);
  const char *words[MAX_WORDS] = {program.text};
  size_t count = 1;
  const char *const settings[][2] = {{"--listen", daemon->url.text},
                                     {"--config", remote_config ? remote_config : config.text},
                                     {"--cache-dir", cache_dir ? cache_dir : own_cache.text},
                                     {"--data-dir", daemon->directory.text},
                                     {"--ready-fd", ready_number}};
  for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
    words[count++] = settings[i][0];
    words[count++] = settings[i][1];
  }
  while (*options && count < MAX_WORDS - 1)
    words[count++] = *options++;

  daemon->pid = fork();
  if (daemon->pid == 0)
    become_daemon(words, log.text, ready[1]);
  close(ready[1]);
  char newline;
  bool started = read(ready[0], &newline, 1) == 1;
  close(ready[0]);
  if (remote_config)
    close(port_holder);
  if (!started && daemon->pid > 0)
    daemon_process_stop(daemon, SIGINT);
  return started;
}

static bool has_sanitizer_report(const char *log) {
  return strstr(log, "Sanitizer:") != NULL || strstr(log, ": runtime error: ") != NULL;
}

/* The caller frees it. NULL if it is empty. */
static char *read_log(const struct daemon_process *daemon) {
  const struct path path = log_path(daemon);
  FILE *file = fopen(path.text, "re");
  if (!file)
    return NULL;
  char *log = NULL;
  size_t capacity = 0;
  if (getdelim(&log, &capacity, '\0', file) < 0) {
    free(log);
    log = NULL;
  }
  fclose(file);
  return log;
}

bool daemon_process_stop(struct daemon_process *daemon, int signal) {
  int status = -1;
  if (kill(daemon->pid, signal) == 0)
    waitpid(daemon->pid, &status, 0);
  char *log = read_log(daemon);
  bool clean = (status == 0 || signal == SIGKILL) && !(log && has_sanitizer_report(log));
  if (!clean)
    fprintf(stderr, "the daemon ended with wait status %#x; its log:\n%s", status, log ? log : "");
  free(log);
  remove_tree(daemon->directory.text);
  return clean;
}
