/* A bundled kernel's job through Heddle, ready to be timed at any size. */
#pragma once

#include "client.h"
#include "workloads.h"

/* Each has a connection and buffers of its own, so that timing one moves no data of another's. */
struct bundled_job {
  const struct bundled *bundled;
  struct client client;
  heddle_kernel *kernel;
  uint32_t size;
  heddle_launch_options launch;
  heddle_buffer *buffers[MAX_ARGUMENTS];
  heddle_buffer *output; /* one of those */
  size_t output_bytes;
  heddle_event *last_run;
};

struct bundled_job bundled_open(const struct bundled *bundled, const char *url,
                                heddle_devices devices);
void bundled_close(struct bundled_job *job);

/* Gives it fresh buffers. This must come before the first run. */
void bundled_resize(struct bundled_job *job, uint32_t size);

/* Sizes the local arguments of `kernel`, the job's or one like it, for groups of `items`. */
void bundled_fit_local_memory(const struct bundled_job *job, heddle_kernel *kernel, uint64_t items);

/* A contender's sample, whose context is the job: one launch and a wait. */
double bundled_run(void *context);

/* The quicker of two runs, since the first may include a build. */
double bundled_estimate(struct bundled_job *job);

/* Ends the benchmark unless its output is `expected`, which came from `origin`. */
void bundled_check(const struct bundled_job *job, const void *expected, const char *origin);

/* Ends the benchmark unless the two hold the same output. */
void bundled_compare(const struct bundled_job *job, const struct bundled_job *other);
