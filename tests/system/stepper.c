/* Steps all threads of a job until it ends, and prints the job's output. The last line says
 * how many times it stopped.
 *
 *   stepper JOB
 */
#include <heddle.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool succeeded(heddle_status status) {
  if (status != HEDDLE_OK)
    fprintf(stderr, "%s\n", heddle_error());
  return status == HEDDLE_OK;
}

static void print_output(void *stream, uint64_t job, const char *text, size_t length) {
  (void)job;
  fwrite(text, 1, length, stream);
}

static bool step_to_end(heddle_connection *connection, uint64_t job) {
  for (uint64_t stops = 0;; stops++) {
    const heddle_job_info *info = NULL;
    if (!succeeded(heddle_job_wait_stop(connection, job, &info)))
      return false;
    bool ended = !info->stop;
    bool stuck = !ended && info->stop->reason != HEDDLE_STOP_STEP &&
                 info->stop->reason != HEDDLE_STOP_BREAKPOINT;
    if (stuck)
      fprintf(stderr, "%s:%" PRIu32 ": %s\n", info->stop->file, info->stop->line,
              info->stop->message);
    heddle_free(info);
    if (ended)
      return printf("%" PRIu64 "\n", stops) > 0;
    if (stuck || !succeeded(heddle_threads_move(connection, job, HEDDLE_STEP, NULL, NULL)))
      return false;
  }
}

int main(int argc, char **argv) {
  heddle_connection *connection = NULL;
  if (argc != 2) {
    fputs("usage: stepper JOB\n", stderr);
    return 2;
  }
  const heddle_connect_options options =
      HEDDLE_OPTIONS(heddle_connect_options, .on_output = print_output, .output_context = stdout);
  bool done = succeeded(heddle_connect(&options, &connection)) &&
              step_to_end(connection, strtoull(argv[1], NULL, 10));
  heddle_disconnect(connection);
  return done ? 0 : 1;
}
