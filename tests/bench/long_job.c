#include "long_job.h"

#include "measure.h"

enum { ITEMS_PER_COMPUTE_UNIT = 1 << 19, POLL_NS = 5000000 };

static size_t items_for(const struct client *client) {
  return (size_t)client->device->compute_units * ITEMS_PER_COMPUTE_UNIT;
}

struct long_job long_job_open(const struct client *client) {
  struct long_job job = {.client = client, .items = items_for(client)};
  job.input = client_buffer(client, job.items * sizeof(uint32_t));
  job.output = client_buffer(client, job.items * sizeof(uint32_t));
  job.kernel = client_kernel(client, "stir", job.output);
  HEDDLE(heddle_set_buffer(job.kernel, "input", job.input));
  return job;
}

heddle_event *long_job_start(const struct long_job *job, uint32_t rounds) {
  HEDDLE(heddle_set_int(job->kernel, "rounds", rounds));
  return client_start(job->client, job->kernel, job->items, LONG_JOB_LOCAL);
}

void long_job_await_progress(heddle_event *done) {
  for (uint64_t groups = 0; !groups && heddle_event_wait(done, POLL_NS) == HEDDLE_PENDING;) {
    const heddle_job_info *info;
    HEDDLE(heddle_event_job(done, &info));
    groups = info->groups_done;
    heddle_free(info);
  }
}

uint64_t long_job_batches(heddle_event *done) {
  const heddle_job_info *info;
  HEDDLE(heddle_event_job(done, &info));
  uint64_t batches = 0;
  for (uint32_t i = 0; i < info->share_count; i++)
    batches += info->shares[i]->batches;
  heddle_free(info);
  return batches;
}

struct native_long_job native_long_job_open(const struct bench *bench) {
  struct native_long_job job = {.native = &bench->native, .items = items_for(&bench->client)};
  job.input = native_buffer(job.native, job.items * sizeof(cl_uint));
  job.output = native_buffer(job.native, job.items * sizeof(cl_uint));
  job.kernel = native_kernel(job.native, "stir", job.output);
  CL(clSetKernelArg(job.kernel, 1, sizeof(cl_mem), &job.input));
  return job;
}

double native_long_job_run(const struct native_long_job *job, uint32_t rounds) {
  double start = now();
  CL(clSetKernelArg(job->kernel, 2, sizeof rounds, &rounds));
  native_launch(job->native, job->kernel, job->items, LONG_JOB_LOCAL);
  CL(clFinish(job->native->queue));
  return now() - start;
}

void native_long_job_close(const struct native_long_job *job) {
  CL(clReleaseKernel(job->kernel));
  CL(clReleaseMemObject(job->input));
  CL(clReleaseMemObject(job->output));
}

uint32_t long_job_rounds(const struct bench *bench, double seconds) {
  const struct native_long_job job = native_long_job_open(bench);
  uint32_t rounds = 16;
  native_long_job_run(&job, rounds);
  while (native_long_job_run(&job, rounds) < 0.15)
    rounds *= 2;
  double samples[3];
  for (size_t i = 0; i < 3; i++)
    samples[i] = native_long_job_run(&job, rounds);
  native_long_job_close(&job);
  return (uint32_t)(rounds * seconds / median(samples, 3)) + 1;
}
