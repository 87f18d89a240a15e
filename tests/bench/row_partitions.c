/* One lopsided job over two CPU partitions, against what the two achieve apart. */
#include "bundled.h"
#include "extra_daemon.h"
#include "fatal.h"
#include "measure.h"
#include "report.h"
#include "rows.h"

#include <inttypes.h>

enum { FIRST, SECOND, BOTH, SIDES };

/* Partitions have consecutive ids, which take the place of the first CPU's. */
static uint32_t first_partition(const char *url) {
  const struct path source = build_path("tests/bench/bench.cl");
  struct client client = client_open(url, false, source.text);
  uint32_t id = client.device->id;
  client_close(&client);
  return id;
}

static uint32_t size_for_a_second(struct bundled_job *job) {
  for (uint32_t size = job->bundled->short_size;; size = bundled_scale(job->bundled, size, 3)) {
    bundled_resize(job, size);
    double seconds = bundled_estimate(job);
    if (seconds > 0.08 || size == job->bundled->largest_size)
      return bundled_scale(job->bundled, size, 1 / seconds);
  }
}

/* Over the last run's picture no byte would change, and a merge would have nothing to do. */
static double run_on_cleared_output(void *context) {
  struct bundled_job *job = context;
  const uint32_t zero = 0;
  HEDDLE(heddle_enqueue_fill(job->client.queue, job->output, 0, job->output_bytes, &zero,
                             sizeof zero, NULL, NULL));
  HEDDLE(heddle_queue_finish(job->client.queue));
  return bundled_run(job);
}

static void note_shares(const struct bundled_job *job, const struct contender *sides) {
  const heddle_job_info *info;
  HEDDLE(heddle_event_job(job->last_run, &info));
  if (info->share_count != 2)
    fatal("the job was not split over two partitions: %s", info->unsplit_reason);
  report_note("alone %.0f and %.0f ms; together %.0f ms, with %" PRIu64 " and %" PRIu64 " groups",
              sides[FIRST].median * 1e3, sides[SECOND].median * 1e3, sides[BOTH].median * 1e3,
              info->shares[0]->groups, info->shares[1]->groups);
  heddle_free(info);
}

/* A `*size` of 0 is calibrated. */
static void compare_with_each(const char *title, bool separate_memory, uint32_t *size) {
  const struct daemon_process *daemon = extra_daemon_partitioned(separate_memory);
  if (!daemon) {
    report_note("%s: skipped, as there is only one core", title);
    return;
  }
  uint32_t first = first_partition(daemon->url.text);
  const uint32_t ids[] = {first, first + 1};
  const heddle_devices devices[SIDES] = {[FIRST] = {HEDDLE_PLACE_LIST, 1, &ids[0]},
                                         [SECOND] = {HEDDLE_PLACE_LIST, 1, &ids[1]},
                                         [BOTH] = {HEDDLE_PLACE_LIST, 2, ids}};
  struct bundled_job jobs[SIDES];
  struct contender sides[SIDES];
  for (size_t i = 0; i < SIDES; i++) {
    jobs[i] = bundled_open(&bundled_kernels[BUNDLED_MANDELBROT], daemon->url.text, devices[i]);
    if (!*size)
      *size = size_for_a_second(&jobs[i]);
    bundled_resize(&jobs[i], *size);
    sides[i] = (struct contender){.sample = run_on_cleared_output, .context = &jobs[i]};
  }
  measure(sides, SIDES, 3, 1);
  bundled_compare(&jobs[BOTH], &jobs[FIRST]);
  report((struct result){title, PER_SECOND, 1 / sides[BOTH].median,
                         1 / sides[FIRST].median + 1 / sides[SECOND].median, RATIO_AT_LEAST, 0.9});
  note_shares(&jobs[BOTH], sides);
  for (size_t i = 0; i < SIDES; i++)
    bundled_close(&jobs[i]);
  extra_daemon_stop();
}

void row_partitions(struct bench *bench) {
  (void)bench;
  uint32_t size = 0;
  compare_with_each("two partitions, shared memory", false, &size);
  compare_with_each("two partitions, separate memory", true, &size);
}
