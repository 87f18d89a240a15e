/* Each bundled kernel in the resumable build, with a breakpoint on its hot line whose condition
 * never holds: against plain OpenCL, and against Oclgrind. */
#include "bundled.h"
#include "child.h"
#include "fatal.h"
#include "measure.h"
#include "plain_job.h"
#include "report.h"
#include "rows.h"
#include "stops.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5 };

/* Long enough that a hundredth of it is still far more than the cost of a launch. */
static const double OCLGRIND_SECONDS = 3;

struct watched_job {
  struct bundled_job job;
  char breakpoint[64];
};

static struct watched_job watched_open(const struct bench *bench, const struct bundled *bundled) {
  const heddle_devices device = {HEDDLE_PLACE_LIST, 1, &bench->client.device->id};
  struct watched_job watched = {.job = bundled_open(bundled, bench->daemon.url.text, device)};
  const struct path path = build_path(bundled->file);
  char *source = read_source(path.text);
  snprintf(watched.breakpoint, sizeof watched.breakpoint, "%u if %s",
           line_with(source, bundled->hot_line), bundled->never);
  free(source);
  return watched;
}

static heddle_grid watched_resize(struct watched_job *watched, uint32_t size) {
  struct bundled_job *job = &watched->job;
  heddle_grid grid;
  bundled_resize(job, size);
  HEDDLE(heddle_launch_grid(job->client.queue, job->kernel, &job->launch, &grid));
  return grid;
}

static double watched_run(void *context) {
  const struct watched_job *watched = context;
  heddle_launch_options launch = watched->job.launch;
  launch.breakpoints = (const char *[]){watched->breakpoint};
  launch.breakpoint_count = 1;
  heddle_event *done;
  const heddle_job_info *info;
  double start = now();
  HEDDLE(heddle_launch(watched->job.client.queue, watched->job.kernel, &launch, NULL, &done));
  HEDDLE(heddle_event_wait_stop(done, &info));
  double seconds = now() - start;
  if (info->stop || !info->resumable)
    fatal("%s: %s", info->kernel, info->stop ? info->stop->message : "it ran natively");
  heddle_free(info);
  heddle_event_release(done);
  return seconds;
}

/* The ratio of these geometric means is the geometric mean of the kernels' ratios. */
static void report_kernel(struct result *means, const char *name, uint32_t size, double heddle,
                          double baseline) {
  char title[64];
  snprintf(title, sizeof title, "  %s %u", name, size);
  report((struct result){title, MILLISECONDS, heddle, baseline, means->comparison, 0});
  means->heddle *= pow(heddle, 1.0 / BUNDLED_COUNT);
  means->baseline *= pow(baseline, 1.0 / BUNDLED_COUNT);
}

void row_resumable(struct bench *bench) {
  struct result means = {
      "resumable / native, geometric mean", MILLISECONDS, 1, 1, RATIO_AT_MOST, bench->gpu ? 10 : 6};
  for (size_t i = 0; i < BUNDLED_COUNT; i++) {
    const struct bundled *bundled = &bundled_kernels[i];
    uint32_t size = bench->gpu ? bundled->gpu_size : bundled->cpu_size;
    struct watched_job watched = watched_open(bench, bundled);
    const heddle_grid grid = watched_resize(&watched, size);
    struct plain_job plain = plain_job_open(bundled, bench->gpu, size, &grid);
    struct contender sides[] = {{.sample = watched_run, .context = &watched},
                                {.sample = plain_job_run, .context = &plain}};
    measure(sides, 2, ROUNDS, 1);
    /* Some kernels add to their output, but both sides have run equally often. */
    size_t bytes;
    void *expected = plain_job_output(&plain, &bytes);
    bundled_check(&watched.job, expected, "plain OpenCL");
    free(expected);
    plain_job_close(&plain);
    bundled_close(&watched.job);
    report_kernel(&means, bundled->name, size, sides[0].median, sides[1].median);
  }
  report(means);
}

struct order {
  uint32_t kernel;
  uint32_t size;
  heddle_grid grid;
};

/* Answers each order with the time of one run, without its build, and then with its output. */
void role_oclgrind(void) {
  for (struct order order; message_next(PARENT, &order, sizeof order);) {
    struct plain_job job =
        plain_job_open(&bundled_kernels[order.kernel], false, order.size, &order.grid);
    cl_device_id device;
    char name[256];
    CL(clGetContextInfo(job.native.context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device,
                        NULL));
    CL(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    if (!strstr(name, "Oclgrind"))
      fatal("the device is not Oclgrind's, but %s", name);
    double seconds = plain_job_run(&job);
    size_t bytes;
    void *output = plain_job_output(&job, &bytes);
    message_send(PARENT, &seconds, sizeof seconds);
    message_send(PARENT, output, bytes);
    free(output);
    plain_job_close(&job);
  }
}

/* Runs both sides once on fresh buffers, and gives Oclgrind's time. A GPU rounds otherwise. */
static double simulate(const struct child *oclgrind, struct watched_job *watched, uint32_t size,
                       bool gpu) {
  const struct order order = {(uint32_t)(watched->job.bundled - bundled_kernels), size,
                              watched_resize(watched, size)};
  void *expected = malloc(watched->job.output_bytes);
  if (!expected)
    fatal("out of memory");
  double seconds;
  message_send(oclgrind->socket, &order, sizeof order);
  message_receive(oclgrind->socket, &seconds, sizeof seconds);
  message_receive(oclgrind->socket, expected, watched->job.output_bytes);
  watched_run(watched);
  if (!gpu)
    bundled_check(&watched->job, expected, "Oclgrind");
  free(expected);
  return seconds;
}

void row_oclgrind(struct bench *bench) {
  struct child oclgrind;
  if (!child_start_under("oclgrind", "oclgrind", &oclgrind)) {
    report_note("oclgrind: skipped, as Oclgrind is not installed");
    return;
  }
  struct result means = {
      "Oclgrind / resumable, geometric mean", MILLISECONDS, 1, 1, SPEEDUP_AT_LEAST, 100};
  for (size_t i = 0; i < BUNDLED_COUNT; i++) {
    const struct bundled *bundled = &bundled_kernels[i];
    struct watched_job watched = watched_open(bench, bundled);
    uint32_t size = bundled->short_size;
    double seconds = simulate(&oclgrind, &watched, size, bench->gpu);
    while (seconds < OCLGRIND_SECONDS / 2 && size < bundled->largest_size) {
      size = bundled_scale(bundled, size, OCLGRIND_SECONDS / seconds);
      seconds = simulate(&oclgrind, &watched, size, bench->gpu);
    }
    struct contender heddle = {.sample = watched_run, .context = &watched};
    measure(&heddle, 1, ROUNDS, 1);
    bundled_close(&watched.job);
    report_kernel(&means, bundled->name, size, heddle.median, seconds);
  }
  child_finish(&oclgrind);
  report(means);
}
