/* The host's view of bytes on the device: the very pages if the two share them, else a copy that is
 * fetched on demand and written back, a chunk at a time. */
#pragma once

#include "daemon/common/ranges.h"
#include "daemon/worker/device/discovery.h"

#include <stdatomic.h>

/* What the mirrors of one job have in common. */
struct mirrors {
  cl_command_queue queue;
  unsigned generation;  /* from 1; raising it makes every copy stale */
  _Atomic cl_int error; /* the first that a transfer met */
  struct mirror *dirty;
};

/* The host has the rows side by side. On the device they start at `origin`, `pitch` apart. */
struct layout {
  size_t origin;
  size_t row_bytes; /* a power of two */
  size_t pitch;
};

struct mirror {
  struct mirrors *family;
  cl_mem buffer; /* not retained */
  size_t bytes;
  struct layout layout;
  uint8_t *host;
  atomic_uint *generations; /* by chunk; NULL if the pages are shared */
  struct ranges changed;    /* chunks */
  struct mirror *next_dirty;
};

/* Zeroed pages that cost nothing until they are touched. */
void *pages_reserve(size_t bytes);
void *pages_reserve_dense(size_t bytes); /* for those that are touched in long runs */
void pages_release(void *pages, size_t bytes);

struct mirror mirror_share(uint8_t *pages);

/* A `layout` of zeros is the buffer's start, with no gaps. */
struct mirror mirror_copy(struct mirrors *family, cl_mem buffer, size_t bytes,
                          struct layout layout);

/* Takes one that is all zeros, and leaves it so. It has nothing to write back. */
void mirror_free(struct mirror *mirror);

/* Both give the start of the whole. Several threads may read at once. */
const uint8_t *mirror_read(struct mirror *mirror, struct range range);
uint8_t *mirror_change(struct mirror *mirror, struct range range);

void mirrors_write_back(struct mirrors *family);
