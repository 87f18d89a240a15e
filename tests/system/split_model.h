/* What one plain launch gives: kernels/split.cl compiled as C and run item by item, with id
 * functions written from the OpenCL specification. */
#pragma once

#include <heddle.h>

/* A kernel whose arguments are `x`, `y` and `plan`. */
struct pattern {
  const char *kernel;
  size_t x_bytes; /* for each item */
  size_t y_bytes;
  void (*run_item)(void *x, void *y, const void *plan);
};

const struct pattern *model_pattern(const char *kernel);

heddle_status model_set_plan(heddle_kernel *kernel, const heddle_grid *grid, uint32_t salt);

void model_launch(const struct pattern *pattern, const heddle_grid *grid, uint32_t salt, void *x,
                  void *y);
