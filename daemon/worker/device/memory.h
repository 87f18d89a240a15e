/* The buffers attached to this worker: the host's pages, and the device's view of them.
 *
 * Pages that a CPU kernel can reach lie between guard pages, so that a kernel which runs far past
 * its buffer faults and does not write to the next one. */
#pragma once

#include "daemon/worker/device/discovery.h"

#include <uthash.h>

/* A range of a memory, as an image of the driver's. See images.h. */
struct view {
  uint64_t offset;
  uint64_t bytes;
  Hd__Image description;
  uint64_t extent[3];
  cl_mem image;
  cl_mem backing;           /* the buffer that an image1d_buffer_t needs */
  bool in_place;            /* it lies on the memory's pages */
  bool current;             /* it has what the memory's buffer has */
  bool bound;               /* a launch is being given it */
  struct view *prev, *next; /* most recently used first */
};

struct memory {
  uint64_t id;
  uint64_t bytes;
  bool in_place;
  bool still_zero;    /* the device's own copy has not been used, and began as zeros */
  uint8_t *host;      /* NULL if it could not be mapped */
  uint8_t *own_pages; /* a CPU device's own copy */
  cl_mem buffer;      /* made at first use */
  struct slice *slices;
  struct view *views;
  UT_hash_handle hh;
};

/* Closes `memfd`. */
void memory_attach(const Hd__Attach *attach, int memfd);

/* No step that uses it may be under way. */
void memory_detach(uint64_t id);

/* The memory, if it is attached and has that range. */
bool memory_find(uint64_t id, uint64_t offset, uint64_t bytes, struct memory **memory);

/* The same, with `buffer` made, for one who leaves the range as it is. */
bool memory_to_read(const struct opencl *cl, uint64_t id, uint64_t offset, uint64_t bytes,
                    struct memory **memory);

/* The same, for one who may change it. */
bool memory_on_device(const struct opencl *cl, uint64_t id, uint64_t offset, uint64_t bytes,
                      struct memory **memory);

/* A buffer for just that range, owned by the memory. */
bool memory_slice(const struct opencl *cl, uint64_t id, uint64_t offset, uint64_t bytes,
                  cl_mem *buffer);

/* The images on that range are no longer current. */
void memory_changed(struct memory *memory, uint64_t offset, uint64_t bytes);
void memory_drop_view(struct memory *memory, struct view *view);

/* Makes the host's pages read-only wherever the device works on them in place. */
void memory_freeze(void);

/* The memory whose guard pages hold `address`, or 0. Safe in a signal handler while no memory is
 * being attached or detached. */
uint64_t memory_guarding(const void *address, int64_t *offset);
