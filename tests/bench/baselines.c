#include "baselines.h"

#include "child.h"
#include "fatal.h"
#include "measure.h"
#include "plain_job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5 };

/* Long enough that a hundredth of it is still far more than the cost of a launch. */
static const double OCLGRIND_SECONDS = 3;

struct bundled_job open_on_bench(const struct bench *bench, const struct bundled *bundled) {
  const heddle_devices device = {HEDDLE_PLACE_LIST, 1, &bench->client.device->id};
  return bundled_open(bundled, bench->daemon.url.text, device);
}

static heddle_grid resize(struct bundled_job *job, uint32_t size) {
  heddle_grid grid;
  bundled_resize(job, size);
  HEDDLE(heddle_launch_grid(job->client.queue, job->kernel, &job->launch, &grid));
  return grid;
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

void compare_with_native(const struct bench *bench, job_sample *sample, struct result means) {
  means.heddle = means.baseline = 1;
  for (size_t i = 0; i < BUNDLED_COUNT; i++) {
    const struct bundled *bundled = &bundled_kernels[i];
    uint32_t size = bench->gpu ? bundled->gpu_size : bundled->cpu_size;
    struct bundled_job job = open_on_bench(bench, bundled);
    const heddle_grid grid = resize(&job, size);
    struct plain_job plain = plain_job_open(bundled, bench->gpu, size, &grid);
    struct contender sides[] = {{.sample = sample, .context = &job},
                                {.sample = plain_job_run, .context = &plain}};
    measure(sides, 2, ROUNDS, 1);
    /* Some kernels add to their output, but both sides have run equally often. */
    size_t bytes;
    void *expected = plain_job_output(&plain, &bytes);
    bundled_check(&job, expected, "plain OpenCL");
    free(expected);
    plain_job_close(&plain);
    bundled_close(&job);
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
static double simulate(const struct child *oclgrind, job_sample *sample, struct bundled_job *job,
                       uint32_t size, bool gpu) {
  const struct order order = {(uint32_t)(job->bundled - bundled_kernels), size, resize(job, size)};
  void *expected = malloc(job->output_bytes);
  if (!expected)
    fatal("out of memory");
  double seconds;
  message_send(oclgrind->socket, &order, sizeof order);
  message_receive(oclgrind->socket, &seconds, sizeof seconds);
  message_receive(oclgrind->socket, expected, job->output_bytes);
  sample(job);
  if (!gpu)
    bundled_check(job, expected, "Oclgrind");
  free(expected);
  return seconds;
}

void compare_with_oclgrind(const struct bench *bench, job_sample *sample,
                           const char *const *command, struct result means) {
  struct child oclgrind;
  if (!child_start_under(command, "oclgrind", &oclgrind)) {
    report_note("%s: skipped, as Oclgrind is not installed", means.measure);
    return;
  }
  means.heddle = means.baseline = 1;
  for (size_t i = 0; i < BUNDLED_COUNT; i++) {
    const struct bundled *bundled = &bundled_kernels[i];
    struct bundled_job job = open_on_bench(bench, bundled);
    uint32_t size = bundled->short_size;
    double seconds = simulate(&oclgrind, sample, &job, size, bench->gpu);
    while (seconds < OCLGRIND_SECONDS / 2 && size < bundled->largest_size) {
      size = bundled_scale(bundled, size, OCLGRIND_SECONDS / seconds);
      seconds = simulate(&oclgrind, sample, &job, size, bench->gpu);
    }
    struct contender heddle = {.sample = sample, .context = &job};
    measure(&heddle, 1, ROUNDS, 1);
    bundled_close(&job);
    report_kernel(&means, bundled->name, size, heddle.median, seconds);
  }
  child_finish(&oclgrind);
  report(means);
}
