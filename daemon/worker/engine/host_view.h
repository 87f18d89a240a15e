/* Lets the host read and change a buffer on the device, between launches, as if it were an array.
 *
 * If the device works on the host's pages, a view is just their address. Otherwise it is a
 * write-back cache. A chunk is fetched when it is first read, and changed chunks go back before the
 * next launch. A launch makes every chunk stale at no cost, by raising a generation number.
 *
 * A failed transfer does not stop the reader, which may be one of many threads. The error is kept,
 * and the caller looks at it when the whole query is done. */
#pragma once

#include "daemon/common/ranges.h"
#include "daemon/worker/device/device.h"

#include <stdatomic.h>

/* What the views of one job have in common. */
struct host_views {
  const struct device *device;
  unsigned generation;        /* from 1; raising it makes every fetched chunk stale */
  _Atomic device_error error; /* that a transfer has met */
  struct host_view *dirty;    /* those with chunks to write back */
};

/* A view of one stripe of a buffer: `bytes` at `offset` within each row of `pitch` bytes. The host
 * has those parts side by side. All zeros means the whole buffer. */
struct stripe {
  size_t offset;
  size_t bytes; /* a power of two */
  size_t pitch;
};

struct host_view {
  struct host_views *views;
  device_buffer buffer; /* not retained */
  size_t bytes;
  struct stripe stripe;
  uint8_t *host;
  atomic_uint *generations; /* in which each chunk was fetched; NULL if the pages are shared */
  struct ranges changed;    /* chunks */
  struct host_view *next_dirty;
};

void host_views_init(struct host_views *views, const struct device *device);

/* Sends all changes to the device, and waits for that. */
void host_views_write_back(struct host_views *views);

struct host_view host_view_of_pages(uint8_t *pages);
struct host_view host_view_of_buffer(struct host_views *views, device_buffer buffer, size_t bytes,
                                     struct stripe stripe);

/* The view must have nothing to write back. It may be all zeros, and is left so. */
void host_view_free(struct host_view *view);

/* Both give the address of the view's byte 0, but only `range` may be used. Several threads may
 * read at once. */
const uint8_t *host_view_read(struct host_view *view, struct range range);
uint8_t *host_view_change(struct host_view *view, struct range range);
