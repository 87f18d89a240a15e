#include "bundled.h"

#include "fatal.h"
#include "measure.h"
#include "tests/support/places.h"

#include <math.h>
#include <string.h>

enum { SIZE_MULTIPLE = 32 };

/* Small whole numbers, so that sums are exact in any order. */
static heddle_buffer *floats(const struct client *client, size_t count) {
  heddle_buffer *buffer = client_buffer(client, count * sizeof(float));
  float *host;
  HEDDLE(heddle_map(client->queue, buffer, 0, count * sizeof *host, HEDDLE_MAP_DISCARD,
                    (void **)&host));
  for (size_t i = 0; i < count; i++)
    host[i] = (float)(i % 7);
  HEDDLE(heddle_unmap(client->queue, buffer, host));
  return buffer;
}

static void set_input(struct bundled_job *job, size_t index, const char *name, size_t count) {
  job->inputs[index] = floats(&job->client, count);
  HEDDLE(heddle_set_buffer(job->kernel, name, job->inputs[index]));
}

/* One word for each work item. A height of 0 gives a grid of one dimension. */
static void set_output(struct bundled_job *job, const char *name, size_t width, size_t height) {
  job->launch = (heddle_launch_options)HEDDLE_OPTIONS(
      heddle_launch_options, .extent = {width, height}, .unit = HEDDLE_EXTENT_ITEMS);
  job->output_bytes = width * (height ? height : 1) * sizeof(uint32_t);
  job->output = client_buffer(&job->client, job->output_bytes);
  HEDDLE(heddle_set_buffer(job->kernel, name, job->output));
}

static void set_saxpy(struct bundled_job *job, uint32_t size) {
  HEDDLE(heddle_set_int(job->kernel, "n", size));
  HEDDLE(heddle_set_float(job->kernel, "a", 2));
  set_input(job, 0, "x", size);
  set_output(job, "y", size, 0);
}

/* The set lies in the lower half of this view, so nearly all the work is in the later groups. */
static void set_mandelbrot(struct bundled_job *job, uint32_t size) {
  const float centre[] = {-0.5F, 0.9F};
  HEDDLE(heddle_set_int(job->kernel, "width", size));
  HEDDLE(heddle_set_int(job->kernel, "height", size));
  HEDDLE(heddle_set_bytes(job->kernel, "centre", centre, sizeof centre));
  HEDDLE(heddle_set_float(job->kernel, "span", 2.5));
  HEDDLE(heddle_set_int(job->kernel, "limit", 4L * size));
  set_output(job, "steps", size, size);
}

static void set_matmul(struct bundled_job *job, uint32_t size) {
  HEDDLE(heddle_set_int(job->kernel, "m", size));
  HEDDLE(heddle_set_int(job->kernel, "n", size));
  HEDDLE(heddle_set_int(job->kernel, "k", size));
  set_input(job, 0, "a", (size_t)size * size);
  set_input(job, 1, "b", (size_t)size * size);
  set_output(job, "c", size, size);
}

const struct bundled bundled_kernels[BUNDLED_COUNT] = {
    [BUNDLED_SAXPY] = {"saxpy", "tests/bench/saxpy.cl", 1 << 16, 1 << 26, 1, set_saxpy},
    [BUNDLED_MANDELBROT] = {"mandelbrot", "tests/bench/mandelbrot.cl", 96, 8192, 3, set_mandelbrot},
    [BUNDLED_MATMUL] = {"matmul", "tests/bench/matmul.cl", 96, 8192, 3, set_matmul},
    [BUNDLED_MATMUL_TILED] = {"matmul_tiled", "tests/bench/matmul.cl", 96, 8192, 3, set_matmul},
};

uint32_t bundled_scale(const struct bundled *bundled, uint32_t size, double factor) {
  double scaled = ceil(size * pow(factor, 1.0 / bundled->exponent) / SIZE_MULTIPLE) * SIZE_MULTIPLE;
  return (uint32_t)fmin(scaled, bundled->largest_size);
}

struct bundled_job bundled_open(const struct bundled *bundled, const char *url,
                                heddle_devices devices) {
  const struct path source = build_path(bundled->file);
  struct bundled_job job = {.bundled = bundled};
  job.client = client_open_on(url, devices, source.text);
  HEDDLE(heddle_kernel_create(job.client.program, bundled->name, &job.kernel));
  return job;
}

void bundled_close(struct bundled_job *job) {
  client_close(&job->client);
}

void bundled_resize(struct bundled_job *job, uint32_t size) {
  heddle_buffer_release(job->inputs[0]);
  heddle_buffer_release(job->inputs[1]);
  heddle_buffer_release(job->output);
  job->bundled->set_arguments(job, size);
}

double bundled_run(void *context) {
  struct bundled_job *job = context;
  heddle_event_release(job->last_run);
  double start = now();
  HEDDLE(heddle_launch(job->client.queue, job->kernel, &job->launch, NULL, &job->last_run));
  HEDDLE(heddle_event_wait(job->last_run, HEDDLE_FOREVER));
  return now() - start;
}

double bundled_estimate(struct bundled_job *job) {
  double first = bundled_run(job);
  return fmin(first, bundled_run(job));
}

static void *map_output(const struct bundled_job *job) {
  void *host;
  HEDDLE(heddle_map(job->client.queue, job->output, 0, job->output_bytes, HEDDLE_MAP_READ, &host));
  return host;
}

void bundled_compare(const struct bundled_job *job, const struct bundled_job *other) {
  void *output = map_output(job);
  void *other_output = map_output(other);
  if (memcmp(output, other_output, job->output_bytes) != 0)
    fatal("the result of %s depends on where it ran", job->bundled->name);
  HEDDLE(heddle_unmap(job->client.queue, job->output, output));
  HEDDLE(heddle_unmap(other->client.queue, other->output, other_output));
}
