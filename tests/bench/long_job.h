/* A job of a chosen length, with enough groups to be cut finely: bench.cl's stir. */
#pragma once

#include "rows.h"

enum { LONG_JOB_LOCAL = 256 };

struct long_job {
  const struct client *client;
  size_t items;
  heddle_buffer *input; /* zeros at first */
  heddle_buffer *output;
  heddle_kernel *kernel;
};

struct long_job long_job_open(const struct client *client);
/* The caller releases the event. */
heddle_event *long_job_start(const struct long_job *job, uint32_t rounds);

/* Returns once some of the job's groups are done, or the whole job is. */
void long_job_await_progress(heddle_event *done);
uint64_t long_job_batches(heddle_event *done);

/* The same job in plain OpenCL. */
struct native_long_job {
  const struct native *native;
  size_t items;
  cl_mem input;
  cl_mem output;
  cl_kernel kernel;
};

struct native_long_job native_long_job_open(const struct bench *bench);
/* Gives the seconds that it took. */
double native_long_job_run(const struct native_long_job *job, uint32_t rounds);
void native_long_job_close(const struct native_long_job *job);

/* The rounds that make one plain launch last about `seconds`. */
uint32_t long_job_rounds(const struct bench *bench, double seconds);
