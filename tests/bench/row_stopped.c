/* Queries and steps, in a job whose every thread is stopped inside the loop of `churn`. */
#include "fatal.h"
#include "measure.h"
#include "report.h"
#include "rows.h"
#include "stops.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUP = 256, STOPS = 7, STEPS = 51, KEY_SHIFT = 24, KEYS = 1 << (32 - KEY_SHIFT) };

struct stopped_job {
  const struct client *client;
  uint64_t id;
  uint32_t threads;
  uint32_t line;
  heddle_buffer *output;
  heddle_event *done;
};

/* What a thread's `value` is after that many rounds. */
static uint32_t churned(uint32_t thread, uint32_t rounds) {
  uint32_t value = thread;
  for (uint32_t i = 0; i < rounds; i++)
    value = (value ^ value >> 15) * 2654435761U + i;
  return value;
}

static struct stopped_job stopped_open(const struct bench *bench) {
  struct stopped_job job = {.client = &bench->client, .threads = bench->gpu ? 1 << 24 : 1 << 20};
  const struct path path = build_path("tests/bench/bench.cl");
  char *source = read_source(path.text);
  job.line = line_with(source, "value = (value ^");
  free(source);
  job.output = client_buffer(job.client, job.threads * sizeof(uint32_t));
  heddle_kernel *churn = client_kernel(job.client, "churn", job.output);
  HEDDLE(heddle_set_int(churn, "rounds", STOPS));
  const heddle_launch_options launch =
      HEDDLE_OPTIONS(heddle_launch_options, .extent = {job.threads}, .local = {GROUP});
  job.id = launch_to_line(job.client, churn, launch, job.line, &job.done);
  return job;
}

static void stopped_finish(const struct stopped_job *job) {
  run_to_end(job->client, job->id);
  heddle_event_release(job->done);
  uint32_t *values;
  HEDDLE(heddle_map(job->client->queue, job->output, 0, job->threads * sizeof *values,
                    HEDDLE_MAP_READ, (void **)&values));
  for (uint32_t thread = 0; thread < job->threads; thread++)
    if (values[thread] != churned(thread, STOPS))
      fatal("thread %u of the inspected job has a wrong result", thread);
  HEDDLE(heddle_unmap(job->client->queue, job->output, values));
}

/* A thread that was not stopped in that round would be missing, or under another key. */
static void check_answer(const struct stopped_job *job, uint32_t round, const heddle_table *table) {
  struct {
    uint64_t count;
    uint64_t largest;
  } keys[KEYS] = {0};
  for (uint32_t thread = 0; thread < job->threads; thread++) {
    uint32_t value = churned(thread, round);
    if (value % 3 == 0)
      continue;
    keys[value >> KEY_SHIFT].count++;
    if (value > keys[value >> KEY_SHIFT].largest)
      keys[value >> KEY_SHIFT].largest = value;
  }
  size_t row = 0;
  for (uint64_t key = 0; key < KEYS; key++) {
    if (!keys[key].count)
      continue;
    const heddle_cell *const *cells = row < table->row_count ? table->rows[row++] : NULL;
    if (!cells || cells[0]->unsigned_integer != key ||
        cells[1]->unsigned_integer != keys[key].count ||
        cells[2]->unsigned_integer != keys[key].largest)
      fatal("the answer in round %u is wrong for key %" PRIu64, round, key);
  }
  if (row != table->total_rows)
    fatal("the answer in round %u has too many rows", round);
}

static double time_query(const struct stopped_job *job, uint32_t round) {
  const heddle_selection filter = HEDDLE_OPTIONS(heddle_selection, .where = "value % 3 != 0");
  const heddle_query query =
      HEDDLE_OPTIONS(heddle_query, .selection = &filter, .group_by = "value >> 24",
                     .select = "count(), max(value)");
  const heddle_table *table;
  double start = now();
  HEDDLE(heddle_threads_query(job->client->connection, job->id, &query, &table));
  double seconds = now() - start;
  check_answer(job, round, table);
  heddle_free(table);
  return seconds;
}

void row_queries(struct bench *bench) {
  const struct stopped_job job = stopped_open(bench);
  double fresh[STOPS];
  double repeated[STOPS];
  for (uint32_t round = 0; round < STOPS; round++) {
    if (round > 0)
      move_and_stop(job.client, job.id, HEDDLE_CONTINUE, NULL);
    fresh[round] = time_query(&job, round);
    repeated[round] = time_query(&job, round);
  }
  stopped_finish(&job);
  double bar = bench->gpu ? 0.25 : 0.1;
  report((struct result){"filter and group-by, a job's first", MILLISECONDS, fresh[0], bar,
                         RATIO_AT_MOST, 1});
  report((struct result){"the same, after each later stop", MILLISECONDS,
                         median(fresh + 1, STOPS - 1), bar, RATIO_AT_MOST, 1});
  report((struct result){"the same, again at one stop", MILLISECONDS, median(repeated, STOPS), bar,
                         RATIO_AT_MOST, 0});
  report_note("over %u stopped threads", job.threads);
}

static uint64_t threads_at_breakpoint_line(const struct stopped_job *job) {
  char where[32];
  snprintf(where, sizeof where, "$line == %u", job->line);
  const heddle_selection filter = HEDDLE_OPTIONS(heddle_selection, .where = where);
  const heddle_query query =
      HEDDLE_OPTIONS(heddle_query, .selection = &filter, .select = "count()");
  const heddle_table *table;
  HEDDLE(heddle_threads_query(job->client->connection, job->id, &query, &table));
  uint64_t threads = table->threads;
  heddle_free(table);
  return threads;
}

void row_step(struct bench *bench) {
  const struct stopped_job job = stopped_open(bench);
  double samples[STEPS];
  for (uint32_t i = 0; i < STEPS; i++) {
    char where[32];
    snprintf(where, sizeof where, "group.x == %u", job.threads / GROUP / STEPS * i);
    double start = now();
    uint64_t moved = move_and_stop(job.client, job.id, HEDDLE_STEP, where);
    samples[i] = now() - start;
    if (moved != GROUP)
      fatal("a step of one group moved %" PRIu64 " threads", moved);
  }
  if (threads_at_breakpoint_line(&job) != job.threads - STEPS * GROUP)
    fatal("the threads that left the line are not those that were stepped");
  stopped_finish(&job);
  double first = samples[0];
  report((struct result){"one step of one group", MILLISECONDS, median(samples, STEPS), 0.01,
                         RATIO_AT_MOST, 1});
  report_note("among %u stopped threads; the first took %.1f ms, the slowest %.1f ms", job.threads,
              first * 1e3, percentile(samples, STEPS, 100) * 1e3);
}
