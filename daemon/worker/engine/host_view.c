#include "daemon/worker/engine/host_view.h"

#include "daemon/worker/engine/pages.h"
#include "proto/base/alloc.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { CHUNK_BYTES = 1 << 20, LOCKS = 64 };

void host_views_init(struct host_views *views, const struct device *device) {
  *views = (struct host_views){.device = device, .generation = 1};
}

struct host_view host_view_of_pages(uint8_t *pages) {
  struct host_view view = {0};
  view.host = pages;
  return view;
}

struct host_view host_view_of_buffer(struct host_views *views, device_buffer buffer, size_t bytes,
                                     struct stripe stripe) {
  return (struct host_view){.views = views,
                            .buffer = buffer,
                            .bytes = bytes,
                            .stripe = stripe,
                            .host = pages_reserve_dense(bytes),
                            .generations = xalloc(bytes / CHUNK_BYTES + 1, sizeof(atomic_uint))};
}

void host_view_free(struct host_view *view) {
  if (view->generations)
    pages_release(view->host, view->bytes);
  free(view->generations);
  ranges_clear(&view->changed);
  *view = (struct host_view){0};
}

static device_error transfer(const struct host_view *view, size_t start, size_t bytes, bool fetch) {
  const struct device *device = view->views->device;
  struct stripe stripe = view->stripe;
  uint8_t *host = view->host + start;
  if (!stripe.pitch)
    return fetch ? device_read(device, view->buffer, start, bytes, host)
                 : device_write(device, view->buffer, start, bytes, host);
  struct device_rectangle rectangle = {.pitch = stripe.pitch,
                                       .first_byte = stripe.offset,
                                       .bytes = stripe.bytes,
                                       .first_row = start / stripe.bytes,
                                       .rows = bytes / stripe.bytes};
  return fetch ? device_read_rectangle(device, view->buffer, rectangle, host)
               : device_write_rectangle(device, view->buffer, rectangle, host);
}

static void transfer_chunks(const struct host_view *view, struct range chunks, bool fetch) {
  size_t start = chunks.start * CHUNK_BYTES;
  device_error error =
      transfer(view, start, MIN(chunks.end * CHUNK_BYTES, view->bytes) - start, fetch);
  if (error)
    view->views->error = error;
}

static void fetch_chunk(struct host_view *view, size_t chunk) {
  static pthread_mutex_t locks[LOCKS]; /* zeros are PTHREAD_MUTEX_INITIALIZER */
  pthread_mutex_lock(&locks[chunk % LOCKS]);
  if (view->generations[chunk] != view->views->generation) {
    /* The driver copies under a lock of its own, so new pages are better faulted in before. */
    size_t start = chunk * CHUNK_BYTES;
    if (!view->generations[chunk])
      memset(view->host + start, 0, MIN(CHUNK_BYTES, view->bytes - start));
    transfer_chunks(view, (struct range){chunk, chunk + 1}, true);
    view->generations[chunk] = view->views->generation;
  }
  pthread_mutex_unlock(&locks[chunk % LOCKS]);
}

static struct range chunks_of(const struct host_view *view, struct range range) {
  if (!view->generations || range.start >= range.end)
    return (struct range){0, 0};
  return (struct range){range.start / CHUNK_BYTES, (range.end - 1) / CHUNK_BYTES + 1};
}

const uint8_t *host_view_read(struct host_view *view, struct range range) {
  struct range chunks = chunks_of(view, range);
  for (size_t chunk = chunks.start; chunk < chunks.end; chunk++)
    if (view->generations[chunk] != view->views->generation)
      fetch_chunk(view, chunk);
  return view->host;
}

uint8_t *host_view_change(struct host_view *view, struct range range) {
  struct range chunks = chunks_of(view, range);
  host_view_read(view, range);
  if (range_size(chunks) && !view->changed.count) {
    view->next_dirty = view->views->dirty;
    view->views->dirty = view;
  }
  if (range_size(chunks))
    ranges_add(&view->changed, chunks);
  return view->host;
}

void host_views_write_back(struct host_views *views) {
  for (; views->dirty; views->dirty = views->dirty->next_dirty) {
    struct host_view *view = views->dirty;
    for (size_t i = 0; i < view->changed.count; i++)
      transfer_chunks(view, view->changed.items[i], false);
    ranges_clear(&view->changed);
  }
}
