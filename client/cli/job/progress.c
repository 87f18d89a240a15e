/* The lock of stderr guards the state. It is atomic too, as ThreadSanitizer cannot see that lock.
 */
#include "job/progress.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "proto/base/alloc.h"
#include "support/escape.h"
#include "support/quantity.h"

#define ERASE_LINE "\r\033[K"

enum { BAR_WIDTH = 24, DEFAULT_COLUMNS = 80 };

static atomic_bool drawn;
static atomic_bool line_is_open;

bool progress_is_wanted(void) {
  const char *terminal = getenv("TERM");
  return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static char *describe(const heddle_job_info *job) {
  if (job->state == HEDDLE_JOB_QUEUED)
    return xformat("queued%s%s", *job->waiting_for ? ": " : "", job->waiting_for);
  double done = job->groups ? (double)job->groups_done / (double)job->groups : 0;
  char bar[BAR_WIDTH + 1] = {0};
  for (int i = 0; i < BAR_WIDTH; i++)
    bar[i] = i + 1 <= done * BAR_WIDTH ? '#' : '.';
  AUTO_FREE char *time =
      seconds_format(seconds_from(job->remaining_ns ? job->remaining_ns : job->running_ns));
  return xformat("[%s] %3d%%  %s %s", bar, (int)(done * 100), time,
                 job->remaining_ns ? "left" : "so far");
}

/* A line that wrapped could not be erased. */
static int usable_columns(void) {
  struct winsize size = {0};
  bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return (known ? size.ws_col : DEFAULT_COLUMNS) - 1;
}

void progress_draw(const heddle_job_info *job) {
  AUTO_FREE char *state = describe(job);
  AUTO_FREE char *line = xformat("job %" PRIu64 " %s  %s", job->id, state, job->kernel);
  progress_draw_line(line);
}

void progress_draw_line(const char *line) {
  AUTO_FREE char *shown = text_escape(line, strlen(line), TEXT_LINE);
  flockfile(stderr);
  if (!line_is_open) {
    fprintf(stderr, ERASE_LINE "%.*s", usable_columns(), shown);
    drawn = true;
  }
  funlockfile(stderr);
}

void progress_erase(void) {
  flockfile(stderr);
  if (drawn)
    fputs(ERASE_LINE, stderr);
  drawn = false;
  funlockfile(stderr);
}

void progress_make_way(bool line_stays_open) {
  flockfile(stderr);
  progress_erase();
  line_is_open = line_stays_open;
  funlockfile(stderr);
}
