/* The kernels in kernels/, ready to be timed at any size. */
#pragma once

#include "client.h"

struct bundled_job;

struct bundled {
  const char *name;
  const char *file; /* in the build directory */
  uint32_t short_size;
  uint32_t largest_size;
  int exponent; /* work grows as this power of the size */
  void (*set_arguments)(struct bundled_job *job, uint32_t size);
};

enum { BUNDLED_SAXPY, BUNDLED_MANDELBROT, BUNDLED_MATMUL, BUNDLED_MATMUL_TILED, BUNDLED_COUNT };
extern const struct bundled bundled_kernels[BUNDLED_COUNT];

/* A larger size, with about `factor` times the work, up to the largest. */
uint32_t bundled_scale(const struct bundled *bundled, uint32_t size, double factor);

/* Each has a connection and buffers of its own, so that timing one moves no data of another's. */
struct bundled_job {
  const struct bundled *bundled;
  struct client client;
  heddle_kernel *kernel;
  heddle_launch_options launch;
  heddle_buffer *inputs[2];
  heddle_buffer *output;
  size_t output_bytes;
  heddle_event *last_run;
};

struct bundled_job bundled_open(const struct bundled *bundled, const char *url,
                                heddle_devices devices);
void bundled_close(struct bundled_job *job);

/* Gives it fresh buffers. This must come before the first run. */
void bundled_resize(struct bundled_job *job, uint32_t size);

/* A contender's sample, whose context is the job: one launch and a wait. */
double bundled_run(void *context);

/* The quicker of two runs, since the first may include a build. */
double bundled_estimate(struct bundled_job *job);

/* Ends the benchmark unless the two hold the same output. */
void bundled_compare(const struct bundled_job *job, const struct bundled_job *other);
