#include "bundled.h"

#include "fatal.h"
#include "measure.h"
#include "tests/support/places.h"

#include <math.h>
#include <string.h>

static const float ROUGH_TOLERANCE = 1e-4F;

static heddle_buffer *make_buffer(const struct client *client, const struct argument *argument) {
  heddle_buffer *buffer;
  const heddle_image image = HEDDLE_OPTIONS(heddle_image, .type = HEDDLE_IMAGE_2D,
                                            .format = {HEDDLE_ORDER_RGBA, HEDDLE_CHANNEL_FLOAT},
                                            .extent = {argument->image_side, argument->image_side});
  if (argument->image_side)
    HEDDLE(heddle_image_create(client->connection, &image, NULL, &buffer));
  else
    buffer = client_buffer(client, argument->bytes);
  if (argument->kind == INPUT) {
    void *host;
    HEDDLE(heddle_map(client->queue, buffer, 0, argument->bytes, HEDDLE_MAP_DISCARD, &host));
    workload_fill(host, argument->bytes);
    HEDDLE(heddle_unmap(client->queue, buffer, host));
  }
  return buffer;
}

static void set_buffer(struct bundled_job *job, uint32_t index, const struct argument *argument) {
  heddle_buffer_release(job->buffers[index]);
  heddle_buffer *buffer = job->buffers[index] = make_buffer(&job->client, argument);
  if (argument->image_side)
    HEDDLE(heddle_set_image_at(job->kernel, index, buffer));
  else
    HEDDLE(heddle_set_buffer_at(job->kernel, index, buffer));
  if (argument->kind == OUTPUT) {
    job->output = buffer;
    job->output_bytes = argument->bytes;
  }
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
  const struct workload workload = job->bundled->workload(size);
  job->size = size;
  job->launch = workload.launch;
  for (uint32_t i = 0; i < MAX_ARGUMENTS; i++) {
    const struct argument *argument = &workload.arguments[i];
    if (argument->kind == VALUE)
      HEDDLE(heddle_set_bytes_at(job->kernel, i, &argument->value, argument->bytes));
    else if (argument->kind == LOCAL)
      HEDDLE(heddle_set_local_at(job->kernel, i, argument->bytes));
    else if (argument->kind != NO_ARGUMENT)
      set_buffer(job, i, argument);
  }
}

void bundled_fit_local_memory(const struct bundled_job *job, heddle_kernel *kernel,
                              uint64_t items) {
  const struct workload workload = job->bundled->workload(job->size);
  for (uint32_t i = 0; i < MAX_ARGUMENTS; i++)
    if (workload.arguments[i].item_bytes)
      HEDDLE(heddle_set_local_at(kernel, i, workload.arguments[i].item_bytes * items));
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

static bool are_close(const float *values, const float *expected, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof *values; i++)
    if (!(fabsf(values[i] - expected[i]) <= ROUGH_TOLERANCE * fabsf(expected[i])))
      return false;
  return true;
}

void bundled_check(const struct bundled_job *job, const void *expected, const char *origin) {
  void *output = map_output(job);
  if (job->bundled->rough ? !are_close(output, expected, job->output_bytes)
                          : memcmp(output, expected, job->output_bytes) != 0)
    fatal("the result of %s differs from that of %s", job->bundled->name, origin);
  HEDDLE(heddle_unmap(job->client.queue, job->output, output));
}

void bundled_compare(const struct bundled_job *job, const struct bundled_job *other) {
  void *expected = map_output(other);
  bundled_check(job, expected, "another placement");
  HEDDLE(heddle_unmap(other->client.queue, other->output, expected));
}
