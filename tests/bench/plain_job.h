/* A bundled kernel's job through plain OpenCL. */
#pragma once

#include "native.h"
#include "workloads.h"

struct plain_job {
  struct native native;
  struct workload workload;
  heddle_grid grid;
  cl_kernel kernel;
  cl_mem buffers[MAX_ARGUMENTS];
};

/* `grid` is what Heddle makes of the workload's launch, so that the two sides' groups are alike. */
struct plain_job plain_job_open(const struct bundled *bundled, bool gpu, uint32_t size,
                                const heddle_grid *grid);
void plain_job_close(struct plain_job *job);

/* A contender's sample, whose context is the job: one launch and a wait. */
double plain_job_run(void *context);

/* A copy that the caller frees. */
void *plain_job_output(const struct plain_job *job, size_t *bytes);
