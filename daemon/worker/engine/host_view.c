#include "daemon/worker/engine/host_view.h"

#include "proto/base/alloc.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { CHUNK_BYTES = 1 << 20, LOCKS = 64 };

void *pages_reserve(size_t bytes) {
  void *pages = mmap(NULL, MAX(bytes, 1), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    out_of_memory();
  return pages;
}

void pages_release(void *pages, size_t bytes) {
  if (pages)
    munmap(pages, MAX(bytes, 1));
}

void *pages_reserve_dense(size_t bytes) {
  void *pages = pages_reserve(bytes);
  madvise(pages, bytes, MADV_HUGEPAGE);
  return pages;
}

struct mirror mirror_share(uint8_t *pages) {
  struct mirror mirror = {0};
  mirror.host = pages;
  return mirror;
}

struct mirror mirror_copy(struct mirrors *family, cl_mem buffer, size_t bytes,
                          struct layout layout) {
  return (struct mirror){.family = family,
                         .buffer = buffer,
                         .bytes = bytes,
                         .layout = layout,
                         .host = pages_reserve_dense(bytes),
                         .generations = xalloc(bytes / CHUNK_BYTES + 1, sizeof(atomic_uint))};
}

void mirror_free(struct mirror *mirror) {
  if (mirror->generations)
    pages_release(mirror->host, mirror->bytes);
  free(mirror->generations);
  ranges_clear(&mirror->changed);
  *mirror = (struct mirror){0};
}

static cl_int move_rows(const struct mirror *mirror, size_t start, size_t bytes, bool fetch) {
  struct layout layout = mirror->layout;
  cl_command_queue queue = mirror->family->queue;
  uint8_t *host = mirror->host + start;
  if (!layout.pitch)
    return fetch ? clEnqueueReadBuffer(queue, mirror->buffer, CL_TRUE, start, bytes, host, 0, NULL,
                                       NULL)
                 : clEnqueueWriteBuffer(queue, mirror->buffer, CL_TRUE, start, bytes, host, 0, NULL,
                                        NULL);
  const size_t origin[3] = {layout.origin, start / layout.row_bytes, 0};
  const size_t zeros[3] = {0};
  const size_t region[3] = {layout.row_bytes, bytes / layout.row_bytes, 1};
  return fetch ? clEnqueueReadBufferRect(queue, mirror->buffer, CL_TRUE, origin, zeros, region,
                                         layout.pitch, 0, 0, 0, host, 0, NULL, NULL)
               : clEnqueueWriteBufferRect(queue, mirror->buffer, CL_TRUE, origin, zeros, region,
                                          layout.pitch, 0, 0, 0, host, 0, NULL, NULL);
}

static void move_chunks(const struct mirror *mirror, struct range chunks, bool fetch) {
  size_t start = chunks.start * CHUNK_BYTES;
  cl_int error =
      move_rows(mirror, start, MIN(chunks.end * CHUNK_BYTES, mirror->bytes) - start, fetch);
  if (error)
    mirror->family->error = error;
}

static void fetch_chunk(struct mirror *mirror, size_t chunk) {
  static pthread_mutex_t locks[LOCKS]; /* zeros are PTHREAD_MUTEX_INITIALIZER */
  pthread_mutex_lock(&locks[chunk % LOCKS]);
  if (mirror->generations[chunk] != mirror->family->generation) {
    /* The driver copies under a lock of its own, so new pages are better faulted in before. */
    size_t start = chunk * CHUNK_BYTES;
    if (!mirror->generations[chunk])
      memset(mirror->host + start, 0, MIN(CHUNK_BYTES, mirror->bytes - start));
    move_chunks(mirror, (struct range){chunk, chunk + 1}, true);
    mirror->generations[chunk] = mirror->family->generation;
  }
  pthread_mutex_unlock(&locks[chunk % LOCKS]);
}

static struct range chunks_of(const struct mirror *mirror, struct range range) {
  if (!mirror->generations || range.start >= range.end)
    return (struct range){0, 0};
  return (struct range){range.start / CHUNK_BYTES, (range.end - 1) / CHUNK_BYTES + 1};
}

const uint8_t *mirror_read(struct mirror *mirror, struct range range) {
  struct range chunks = chunks_of(mirror, range);
  for (size_t chunk = chunks.start; chunk < chunks.end; chunk++)
    if (mirror->generations[chunk] != mirror->family->generation)
      fetch_chunk(mirror, chunk);
  return mirror->host;
}

uint8_t *mirror_change(struct mirror *mirror, struct range range) {
  struct range chunks = chunks_of(mirror, range);
  mirror_read(mirror, range);
  if (range_size(chunks) && !mirror->changed.count) {
    mirror->next_dirty = mirror->family->dirty;
    mirror->family->dirty = mirror;
  }
  if (range_size(chunks))
    ranges_add(&mirror->changed, chunks);
  return mirror->host;
}

void mirrors_write_back(struct mirrors *family) {
  for (; family->dirty; family->dirty = family->dirty->next_dirty) {
    struct mirror *mirror = family->dirty;
    for (size_t i = 0; i < mirror->changed.count; i++)
      move_chunks(mirror, mirror->changed.items[i], false);
    ranges_clear(&mirror->changed);
  }
}
