/* A buffer that one job leaves to the next: allocating on a GPU takes longer than a short job. */
#pragma once

#include "daemon/worker/device/discovery.h"

#define MAX_SPARE_BYTES ((size_t)512 << 20)

struct spare {
  cl_mem buffer;
  size_t bytes;
};

static inline void spare_take(struct spare *spare, cl_mem *buffer, size_t *bytes) {
  *buffer = spare->buffer;
  *bytes = spare->bytes;
  *spare = (struct spare){0};
}

/* Keeps the larger of the two, within reason, and releases the other. `buffer` may be NULL. */
static inline void spare_leave(struct spare *spare, cl_mem buffer, size_t bytes) {
  if (buffer && bytes > spare->bytes && bytes <= MAX_SPARE_BYTES) {
    cl_mem smaller = spare->buffer;
    *spare = (struct spare){buffer, bytes};
    buffer = smaller;
  }
  if (buffer)
    clReleaseMemObject(buffer);
}
