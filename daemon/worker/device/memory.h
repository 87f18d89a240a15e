/* The memories that the daemon has attached to this worker. A memory is one of a client's
 * allocations: the host's pages, which come as a memfd, and the driver's buffer for them.
 *
 * If the memory is `in_place`, the buffer lies on the host's pages. Otherwise it is the device's
 * own copy. The daemon knows which bytes of that are current, and orders the transfers.
 *
 * Pages that a CPU kernel can reach lie between guard pages, so that a kernel which runs far past
 * its buffer faults and does not write to the next one. */
#pragma once

#include "daemon/worker/device/device.h"

#include <uthash.h>

/* A range of a memory, as an image of the driver's. See images.h. */
struct image_view {
  uint64_t offset;
  uint64_t bytes;
  Hd__Image description;
  uint64_t extent[3];
  cl_mem image;
  cl_mem backing;                 /* the buffer that an image1d_buffer_t needs */
  bool in_place;                  /* it lies on the memory's pages */
  bool current;                   /* it has what the memory's buffer has */
  bool bound;                     /* a launch is being given it */
  struct image_view *prev, *next; /* most recently used first */
};

struct memory {
  uint64_t id;
  uint64_t bytes;
  bool in_place;
  bool still_zero;      /* the device's own copy has not been used, and began as zeros */
  uint8_t *host;        /* NULL if it could not be mapped */
  uint8_t *own_pages;   /* a CPU device's own copy */
  device_buffer buffer; /* made at first use */
  struct slice *slices;
  struct image_view *views;
  UT_hash_handle hh;
};

/* Closes `memfd`. */
void memory_attach(const Hd__Attach *attach, int memfd);

/* No operation that uses it may be under way. */
void memory_detach(uint64_t id);

/* Finds a memory. Fails unless it is attached and has that range. */
bool memory_find(uint64_t id, uint64_t offset, uint64_t bytes, struct memory **memory);

/* The same, and makes its `buffer`, for a caller that only reads the range on the device. */
bool memory_to_read(const struct device *device, uint64_t id, uint64_t offset, uint64_t bytes,
                    struct memory **memory);

/* The same, for a caller that may write the range. This outdates the images on it. */
bool memory_on_device(const struct device *device, uint64_t id, uint64_t offset, uint64_t bytes,
                      struct memory **memory);

/* Gives a buffer for just that range, which may be written. The memory owns it, and keeps only
 * those that were asked for lately. */
bool memory_slice(const struct device *device, uint64_t id, uint64_t offset, uint64_t bytes,
                  device_buffer *buffer);

/* Notes that the range is being written, so that the images on it are refreshed before use. */
void memory_changed(struct memory *memory, uint64_t offset, uint64_t bytes);
void memory_drop_view(struct memory *memory, struct image_view *view);

/* Makes the host's pages read-only wherever the device works on them in place. */
void memory_freeze(void);

/* The memory whose guard pages hold `address`, or 0. Safe in a signal handler while no memory is
 * being attached or detached. */
uint64_t memory_guarding(const void *address, int64_t *offset);
