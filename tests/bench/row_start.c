/* From the start of a command to its result: `heddle run` beside a plain OpenCL program. */
#include "fatal.h"
#include "measure.h"
#include "report.h"
#include "rows.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* 2 * 255 + 0, the last element that both print. */
#define LAST_VALUE "510"

static pid_t spawn_into(char *const *words, int output) {
  posix_spawn_file_actions_t actions;
  pid_t child;
  if (posix_spawn_file_actions_init(&actions) ||
      posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
      posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) ||
      posix_spawn(&child, words[0], &actions, NULL, words, environ))
    fatal("cannot start %s", words[0]);
  posix_spawn_file_actions_destroy(&actions);
  return child;
}

/* The clock stops when the result has been printed, so a driver's slow exit is not counted. */
static double time_command(void *context) {
  char *const *words = context;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    fatal("pipe: %m");
  char output[16384] = "";
  size_t used = 0;
  double seconds = 0;
  double start = now();
  pid_t child = spawn_into(words, ends[1]);
  close(ends[1]);
  for (ssize_t got; (got = read(ends[0], output + used, sizeof output - 1 - used)) > 0;) {
    used += (size_t)got;
    if (seconds == 0 && strstr(output, LAST_VALUE "\n"))
      seconds = now() - start;
  }
  close(ends[0]);
  int status;
  if (waitpid(child, &status, 0) < 0 || status != 0 || seconds == 0)
    fatal("%s gave no result:\n%s", words[0], output);
  return seconds;
}

void row_start(struct bench *bench) {
  const struct path cli = build_path("heddle");
  const struct path plain = build_path("tests/bench/plain-saxpy");
  const struct path source = build_path("tests/bench/saxpy.cl");
  char device[16];
  snprintf(device, sizeof device, "%u", bench->client.device->id);
  const char *through_heddle[] = {
      cli.text,   "run",  source.text,  "saxpy",       "--connect", bench->daemon.url.text,
      "--device", device, "--global",   "256",         "--local",   "64",
      "n=256",    "a=2",  "x=iota:256", "y=zeros:256", "--print",   "y",
      NULL};
  const char *directly[] = {plain.text, bench->gpu ? "gpu" : "cpu", source.text, NULL};
  struct contender sides[] = {{.sample = time_command, .context = through_heddle},
                              {.sample = time_command, .context = directly}};
  measure(sides, 2, bench->gpu ? 9 : 31, 1);
  report((struct result){"warm heddle run, start to result", MILLISECONDS, sides[0].median,
                         sides[1].median, SPEEDUP_AT_LEAST, bench->gpu ? 30 : 5});
}
