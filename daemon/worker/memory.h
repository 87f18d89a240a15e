/* The buffers attached to this worker: the host's pages, and the device's view of them.
 *
 * Pages that a CPU kernel can reach lie between guard pages, so that a kernel which runs far past
 * its buffer faults and does not write to the next one. */
#pragma once

#include "daemon/worker/opencl.h"

#include <uthash.h>

struct memory {
  uint64_t id;
  uint64_t bytes;
  bool in_place;
  bool still_zero;    /* the device's own copy has not been used, and began as zeros */
  uint8_t *host;      /* NULL if it could not be mapped */
  uint8_t *own_pages; /* a CPU device's own copy */
  cl_mem buffer;      /* made at first use */
  struct slice *slices;
  UT_hash_handle hh;
};

/* Closes `memfd`. */
void memory_attach(const Hd__Attach *attach, int memfd);

/* No step that uses it may be under way. */
void memory_detach(uint64_t id);

/* The memory, if it is attached and has that range. */
bool memory_find(uint64_t id, uint64_t offset, uint64_t bytes, struct memory **memory);

/* The same, with `buffer` made. */
bool memory_on_device(const struct opencl *cl, uint64_t id, uint64_t offset, uint64_t bytes,
                      struct memory **memory);

/* A buffer for just that range, owned by the memory. */
bool memory_slice(const struct opencl *cl, uint64_t id, uint64_t offset, uint64_t bytes,
                  cl_mem *buffer);

/* The memory whose guard pages hold `address`, or 0. Safe in a signal handler while no memory is
 * being attached or detached. */
uint64_t memory_guarding(const void *address, int64_t *offset);
