/* The kernels in kernels/, with their grids and arguments at any size. bundled.h runs one through
 * Heddle, and plain_job.h through plain OpenCL. */
#pragma once

#include <heddle.h>

enum { MAX_ARGUMENTS = 7, PIXEL_BYTES = 4 * sizeof(float) };

struct argument {
  enum { NO_ARGUMENT, VALUE, LOCAL, INPUT, OUTPUT } kind;
  size_t bytes;
  size_t image_side; /* nonzero: the input or output is a square image of four floats a pixel */
  size_t item_bytes; /* nonzero: local memory that takes this much for each item of a group */
  union {
    uint32_t integer;
    float reals[2];
  } value;
};

/* It has one output, which starts as zeros. Its inputs start as workload_fill() leaves them. */
struct workload {
  heddle_launch_options launch;
  struct argument arguments[MAX_ARGUMENTS]; /* in the kernel's order */
};

struct bundled {
  const char *name;
  const char *file; /* in the build directory */
  struct workload (*workload)(uint32_t size);
  int exponent; /* work grows as this power of the size */
  uint32_t short_size;
  uint32_t cpu_size; /* realistic: milliseconds, natively */
  uint32_t gpu_size;
  uint32_t largest_size; /* for bundled_scale() */
  const char *hot_line;  /* text on the line that does its real work */
  const char *never;     /* a condition there that only the data makes false */
  bool rough;            /* its floats go through built-ins that may have some error */
};

enum {
  BUNDLED_SAXPY,
  BUNDLED_MANDELBROT,
  BUNDLED_MATMUL,
  BUNDLED_MATMUL_TILED,
  BUNDLED_COUNT = 11
};
extern const struct bundled bundled_kernels[BUNDLED_COUNT];

/* A larger size, with about `factor` times the work, up to the largest. */
uint32_t bundled_scale(const struct bundled *bundled, uint32_t size, double factor);

/* Small whole numbers, so that sums are exact in any order. */
void workload_fill(float *input, size_t bytes);
