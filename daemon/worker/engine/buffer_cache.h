/* Keeps a buffer from one job for the next, because allocating on a GPU takes longer than a short
 * job. A cache is itself a `struct sized_buffer`, and so holds at most one. The buffer keeps its
 * contents, which is safe because a worker only ever serves one user. */
#pragma once

#include "daemon/worker/device/device.h"

#define MAX_CACHED_BUFFER_BYTES ((size_t)512 << 20)

/* All zeros is none. */
struct sized_buffer {
  device_buffer handle;
  size_t bytes;
};

static inline struct sized_buffer buffer_cache_take(struct sized_buffer *cache) {
  struct sized_buffer buffer = *cache;
  *cache = (struct sized_buffer){0};
  return buffer;
}

/* Keeps the larger of the two buffers, up to the limit, and releases the other. */
static inline void buffer_cache_put(struct sized_buffer *cache, struct sized_buffer buffer) {
  bool keeps =
      buffer.handle && buffer.bytes > cache->bytes && buffer.bytes <= MAX_CACHED_BUFFER_BYTES;
  device_release_buffer(keeps ? cache->handle : buffer.handle);
  if (keeps)
    *cache = buffer;
}
