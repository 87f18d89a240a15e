/* Cancelling a batched job: it ends soon, and its input survives. */
#include "fatal.h"
#include "long_job.h"
#include "measure.h"
#include "report.h"

#include <stdlib.h>

enum { TRIALS = 10 };

static void check_input(const struct long_job *job, uint32_t expected) {
  uint32_t *words;
  HEDDLE(heddle_map(job->client->queue, job->input, 0, job->items * sizeof *words, HEDDLE_MAP_READ,
                    (void **)&words));
  for (size_t i = 0; i < job->items; i++)
    if (words[i] != expected)
      fatal("word %zu of a cancelled job's input is %u, not %u", i, words[i], expected);
  HEDDLE(heddle_unmap(job->client->queue, job->input, words));
}

static double cancel_in_mid_job(const struct long_job *job, uint32_t rounds) {
  heddle_event *done = long_job_start(job, rounds);
  long_job_await_progress(done);
  /* Batches have then reached their full size, and the request meets one at any point. */
  pause_for(0.25 + 0.1 * drand48());
  double start = now();
  HEDDLE(heddle_event_cancel(done));
  heddle_status status = heddle_event_wait(done, HEDDLE_FOREVER);
  double seconds = now() - start;
  if (status != HEDDLE_CANCELLED)
    fatal("a cancelled job ended as %s", heddle_status_name(status));
  heddle_event_release(done);
  return seconds;
}

void row_cancel(struct bench *bench) {
  const struct client *client = &bench->client;
  uint32_t rounds = long_job_rounds(bench, 5);
  const struct long_job job = long_job_open(client);
  heddle_kernel *tick = client_kernel(client, "tick", job.input);
  double samples[TRIALS];
  for (uint32_t trial = 0; trial < TRIALS; trial++) {
    /* A kernel writes the input, so a device with its own memory holds the only current copy. */
    client_launch(client, tick, job.items, LONG_JOB_LOCAL);
    const uint32_t zero = 0;
    HEDDLE(heddle_enqueue_fill(client->queue, job.output, 0, job.items * sizeof zero, &zero,
                               sizeof zero, NULL, NULL));
    HEDDLE(heddle_queue_finish(client->queue));
    samples[trial] = cancel_in_mid_job(&job, rounds);
    check_input(&job, trial + 1);
  }
  report((struct result){"cancelling a batched job, worst of 10", MILLISECONDS,
                         percentile(samples, TRIALS, 100), 0.120, RATIO_AT_MOST, 1});
  report_note("median %.1f ms; the input was intact each time", median(samples, TRIALS) * 1e3);
}
