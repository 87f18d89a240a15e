#include "daemon/worker/device/staging.h"

#include "proto/base/parallel.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

enum { CHUNK_BYTES = 2 << 20, SLOTS = 2 };

struct channel {
  cl_mem pinned;
  uint8_t *slots; /* mapped for good, which is what makes NVIDIA's driver treat it as pinned */
};

struct move {
  cl_command_queue queue;
  cl_mem buffer;
  size_t offset;
  size_t bytes;
  uint8_t *host;
  enum direction direction;
  atomic_size_t next; /* the first byte that no thread has taken */
  _Atomic cl_int error;
};

/* A chunk on its way through a slot. */
struct chunk {
  cl_event event;
  size_t start;
  size_t bytes;
};

static struct channel channels[MAX_PARALLEL_PARTS];

static bool open_channel(const struct opencl *cl, struct channel *channel) {
  size_t bytes = (size_t)SLOTS * CHUNK_BYTES;
  cl_int error = CL_SUCCESS;
  if (!channel->pinned)
    channel->pinned = clCreateBuffer(cl->context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &error);
  if (!error && !channel->slots)
    channel->slots =
        clEnqueueMapBuffer(cl->queue, channel->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           bytes, 0, NULL, NULL, &error);
  return cl_succeeded(error, "set up pinned memory");
}

static cl_int start_chunk(struct move *move, uint8_t *slot, struct chunk *chunk) {
  cl_command_queue queue = move->queue;
  chunk->start = atomic_fetch_add(&move->next, CHUNK_BYTES);
  if (chunk->start >= move->bytes || move->error)
    return CL_SUCCESS;
  chunk->bytes = MIN(CHUNK_BYTES, move->bytes - chunk->start);
  size_t offset = move->offset + chunk->start;
  cl_int error;
  if (move->direction == TO_DEVICE) {
    memcpy(slot, move->host + chunk->start, chunk->bytes);
    error = clEnqueueWriteBuffer(queue, move->buffer, CL_FALSE, offset, chunk->bytes, slot, 0, NULL,
                                 &chunk->event);
  } else {
    error = clEnqueueReadBuffer(queue, move->buffer, CL_FALSE, offset, chunk->bytes, slot, 0, NULL,
                                &chunk->event);
  }
  return error ? error : clFlush(queue);
}

static cl_int finish_chunk(const struct move *move, const uint8_t *slot, struct chunk *chunk) {
  if (!chunk->event)
    return CL_SUCCESS;
  cl_int error = clWaitForEvents(1, &chunk->event);
  clReleaseEvent(chunk->event);
  chunk->event = NULL;
  if (!error && move->direction == TO_HOST)
    memcpy(move->host + chunk->start, slot, chunk->bytes);
  return error;
}

static void work_channel(void *context, unsigned part) {
  struct move *move = context;
  const struct channel *channel = &channels[part];
  struct chunk chunks[SLOTS] = {0};
  size_t turn = 0;
  do {
    struct chunk *chunk = &chunks[turn % SLOTS];
    uint8_t *slot = channel->slots + turn++ % SLOTS * CHUNK_BYTES;
    cl_int error = finish_chunk(move, slot, chunk);
    if (!error)
      error = start_chunk(move, slot, chunk);
    if (error)
      move->error = error;
  } while (chunks[0].event || chunks[1].event);
}

bool staging_move(const struct opencl *cl, cl_mem buffer, size_t offset, size_t bytes,
                  uint8_t *host, enum direction direction) {
  unsigned parts = parallel_parts(bytes);
  for (unsigned part = 0; part < parts; part++)
    if (!open_channel(cl, &channels[part]))
      return false;
  struct move move = {.queue = cl->queue,
                      .buffer = buffer,
                      .offset = offset,
                      .bytes = bytes,
                      .direction = direction};
  move.host = host;
  parallel_run(parts, work_channel, &move);
  return cl_succeeded(move.error, direction == TO_DEVICE ? "copy a buffer to the device"
                                                         : "copy a buffer from the device");
}
