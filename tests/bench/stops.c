#include "stops.h"

#include "fatal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

uint32_t line_with(const char *source, const char *text) {
  const char *found = strstr(source, text);
  if (!found)
    fatal("no line of the kernel has '%s'", text);
  uint32_t line = 1;
  for (const char *at = source; at < found; at++)
    line += *at == '\n';
  return line;
}

static void require_stop(const heddle_job_info *info, heddle_stop_reason reason) {
  if (!info->stop || info->stop->reason != reason)
    fatal("%s did not stop as it should: %s", info->kernel,
          info->stop ? info->stop->message : "it ended");
}

uint64_t launch_to_line(const struct client *client, heddle_kernel *kernel,
                        heddle_launch_options launch, uint32_t line, heddle_event **done) {
  char place[16];
  snprintf(place, sizeof place, "%" PRIu32, line);
  launch.breakpoints = (const char *[]){place};
  launch.breakpoint_count = 1;
  const heddle_job_info *info;
  HEDDLE(heddle_launch(client->queue, kernel, &launch, NULL, done));
  HEDDLE(heddle_event_wait_stop(*done, &info));
  require_stop(info, HEDDLE_STOP_BREAKPOINT);
  uint64_t job = info->id;
  heddle_free(info);
  return job;
}

uint64_t move_and_stop(const struct client *client, uint64_t job, heddle_move move,
                       const char *where) {
  const heddle_selection selection = HEDDLE_OPTIONS(heddle_selection, .where = where);
  const heddle_job_info *info;
  HEDDLE(heddle_threads_move(client->connection, job, move, &selection, NULL));
  HEDDLE(heddle_job_wait_stop(client->connection, job, &info));
  require_stop(info, move == HEDDLE_CONTINUE ? HEDDLE_STOP_BREAKPOINT : HEDDLE_STOP_STEP);
  uint64_t threads = info->stop->threads;
  heddle_free(info);
  return threads;
}

void run_to_end(const struct client *client, uint64_t job) {
  const heddle_job_info *info;
  HEDDLE(heddle_breakpoint_delete(client->connection, job, HEDDLE_ALL_BREAKPOINTS, NULL));
  HEDDLE(heddle_threads_move(client->connection, job, HEDDLE_CONTINUE, NULL, NULL));
  HEDDLE(heddle_job_wait_stop(client->connection, job, &info));
  if (info->stop)
    fatal("%s did not finish: %s", info->kernel, info->stop->message);
  heddle_free(info);
}
