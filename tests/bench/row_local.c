/* The default and the tuned local size against the best of an exhaustive sweep, for the bundled
 * kernels that take any. The times are the device's. Choosing and judging use separate samples, so
 * that neither side gains from a lucky one. */
#include "bundled.h"
#include "fatal.h"
#include "measure.h"
#include "report.h"
#include "rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZES = 256, LEADERS = 8, SWEEP_SAMPLES = 3, LEADER_ROUNDS = 9, FINAL_ROUNDS = 31 };

/* A first run that takes this many times the best is not worth repeating. */
static const double HOPELESS = 3;

struct entrant {
  struct bundled_job *job;
  uint64_t local[3];
  double seconds;
};

/* Infinite if the size is refused. */
static double run_once(const struct entrant *entrant, bool *batched) {
  const struct bundled_job *job = entrant->job;
  heddle_launch_options launch = job->launch;
  memcpy(launch.local, entrant->local, sizeof launch.local);
  bundled_fit_local_memory(job, job->kernel, entrant->local[0]);
  heddle_event *done = NULL;
  heddle_times times;
  bool ran = heddle_launch(job->client.queue, job->kernel, &launch, NULL, &done) == HEDDLE_OK &&
             heddle_event_wait(done, HEDDLE_FOREVER) == HEDDLE_OK &&
             heddle_event_times(done, &times) == HEDDLE_OK;
  const heddle_job_info *info = NULL;
  *batched = ran && heddle_event_job(done, &info) == HEDDLE_OK && info->shares[0]->batches > 1;
  heddle_free(info);
  heddle_event_release(done);
  return ran ? (double)(times.ended_ns - times.started_ns) * 1e-9 : INFINITY;
}

/* The first launch of another grid is cut into cautious batches, whatever its local size. */
static double sample(void *context) {
  bool batched;
  double seconds = run_once(context, &batched);
  return batched && seconds < 0.05 ? run_once(context, &batched) : seconds;
}

/* Powers of two, up to the device's limits or the first that covers the axis. */
static size_t list_sizes(struct bundled_job *job, struct entrant *entrants) {
  const heddle_device_info *device = job->client.device;
  uint64_t limit[2];
  for (int axis = 0; axis < 2; axis++) {
    uint64_t extent = job->launch.extent[axis];
    limit[axis] = extent ? device->max_group_extent[axis] : 1;
    if (extent && job->launch.unit == HEDDLE_EXTENT_ITEMS && limit[axis] >= 2 * extent)
      limit[axis] = 2 * extent - 1;
  }
  size_t count = 0;
  for (uint64_t x = 1; x <= limit[0]; x *= 2)
    for (uint64_t y = 1; y <= limit[1] && x * y <= device->max_group_size; y *= 2)
      if (count < MAX_SIZES)
        entrants[count++] = (struct entrant){job, {x, y, 1}, INFINITY};
  return count;
}

static int by_time(const void *left, const void *right) {
  double a = ((const struct entrant *)left)->seconds;
  double b = ((const struct entrant *)right)->seconds;
  return (a > b) - (a < b);
}

static void race(struct entrant *entrants, size_t count, size_t rounds) {
  struct contender sides[LEADERS];
  for (size_t i = 0; i < count; i++)
    sides[i] = (struct contender){.sample = sample, .context = &entrants[i]};
  measure(sides, count, rounds, 1);
  for (size_t i = 0; i < count; i++)
    entrants[i].seconds = sides[i].median;
}

/* `known` is a time that some size reaches. */
static struct entrant sweep(struct bundled_job *job, double known, size_t *count) {
  struct entrant entrants[MAX_SIZES];
  *count = list_sizes(job, entrants);
  for (size_t i = 0; i < *count; i++) {
    struct entrant *entrant = &entrants[i];
    entrant->seconds = sample(entrant); /* may include generating code */
    for (int run = 0; run < SWEEP_SAMPLES && isfinite(entrant->seconds); run++) {
      entrant->seconds = fmin(entrant->seconds, sample(entrant));
      if (entrant->seconds > HOPELESS * known)
        break;
    }
    known = fmin(known, entrant->seconds);
  }
  qsort(entrants, *count, sizeof *entrants, by_time);
  size_t leaders = *count < LEADERS ? *count : LEADERS;
  race(entrants, leaders, LEADER_ROUNDS);
  qsort(entrants, leaders, sizeof *entrants, by_time);
  return entrants[0];
}

static struct entrant default_size(struct bundled_job *job) {
  heddle_grid grid;
  memset(job->launch.local, 0, sizeof job->launch.local);
  HEDDLE(heddle_launch_grid(job->client.queue, job->kernel, &job->launch, &grid));
  struct entrant entrant = {job, {grid.local[0], grid.local[1], grid.local[2]}, 0};
  race(&entrant, 1, SWEEP_SAMPLES);
  return entrant;
}

static heddle_status fit(void *job, heddle_kernel *kernel, size_t variant,
                         const heddle_grid *grid) {
  (void)variant;
  bundled_fit_local_memory(job, kernel, grid->local[0]);
  return HEDDLE_OK;
}

/* With the command's settings. It comes before the sweep, so it pays for its own code. */
static struct entrant tuned_size(struct bundled_job *job) {
  const heddle_tune_options options = HEDDLE_OPTIONS(heddle_tune_options, .rtol = 1e-5, .fit = fit,
                                                     .context = job, .no_store = true);
  const heddle_tuning *tuning;
  HEDDLE(heddle_tune(job->client.queue, &(heddle_variants){1, &job->kernel}, &job->launch, &options,
                     &tuning));
  if (!tuning->winner)
    fatal("tuning %s found no winner: %s", job->bundled->name, tuning->items[0]->reason);
  struct entrant entrant = {.job = job};
  memcpy(entrant.local, tuning->winner->local, sizeof entrant.local);
  heddle_free(tuning);
  return entrant;
}

/* Gives the logarithm of the ratio. */
static double compare(const char *what, const struct entrant *entrant, const struct entrant *best) {
  if (!isfinite(entrant->seconds) || !isfinite(best->seconds))
    fatal("%s did not run: %s", best->job->bundled->name, heddle_error());
  char title[64];
  snprintf(title, sizeof title, "%s: %s %" PRIu64 "x%" PRIu64, best->job->bundled->name, what,
           entrant->local[0], entrant->local[1]);
  report((struct result){title, MILLISECONDS, entrant->seconds, best->seconds, RATIO_AT_MOST, 0});
  return log(entrant->seconds / best->seconds);
}

struct totals {
  size_t kernels;
  double default_logs;
  double tuned_logs;
};

static void judge(struct bundled_job *job, struct totals *totals) {
  enum { BEST, DEFAULT, TUNED, SIDES };
  struct entrant sides[SIDES];
  size_t swept;
  sides[DEFAULT] = default_size(job);
  sides[TUNED] = tuned_size(job);
  sides[BEST] = sweep(job, sides[DEFAULT].seconds, &swept);
  race(sides, SIDES, FINAL_ROUNDS);
  totals->kernels++;
  totals->default_logs += compare("default", &sides[DEFAULT], &sides[BEST]);
  totals->tuned_logs += compare("tuned", &sides[TUNED], &sides[BEST]);
  report_note("the best of %zu sizes is %" PRIu64 "x%" PRIu64, swept, sides[BEST].local[0],
              sides[BEST].local[1]);
}

void row_local(struct bench *bench) {
  const heddle_devices devices = {HEDDLE_PLACE_LIST, 1, &bench->client.device->id};
  struct totals totals = {0};
  for (size_t i = 0; i < BUNDLED_COUNT; i++) {
    if (bench->named && !(bench->named >> i & 1))
      continue;
    struct bundled_job job = bundled_open(&bundled_kernels[i], bench->daemon.url.text, devices);
    const heddle_kernel_info *kernel;
    HEDDLE(heddle_kernel_describe(job.kernel, &kernel));
    job.client.device = bench->client.device;
    if (!kernel->required_group_size[0]) {
      bundled_resize(&job, bench->gpu ? job.bundled->gpu_size : job.bundled->cpu_size);
      judge(&job, &totals);
    }
    bundled_close(&job);
  }
  if (!totals.kernels)
    fatal("each of those kernels requires one local size");
  double kernels = (double)totals.kernels;
  report((struct result){"default local size, geometric mean", NUMBER,
                         exp(totals.default_logs / kernels), 1, RATIO_AT_MOST, 1.25});
  report((struct result){"tuned local size, geometric mean", NUMBER,
                         exp(totals.tuned_logs / kernels), 1, RATIO_AT_MOST, 1.05});
}
