#include "daemon/worker/device/staging.h"

#include "proto/base/parallel.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

enum { CHUNK_BYTES = 2 << 20, BOUNCES = 2 };

/* The bounce buffers of one thread. */
struct channel {
  cl_mem pinned;
  uint8_t *bounces; /* mapped for good, which is what makes NVIDIA's driver treat it as pinned */
};

struct transfer {
  const struct device *device;
  device_buffer buffer;
  size_t offset;
  size_t bytes;
  uint8_t *host;
  enum direction direction;
  atomic_size_t next; /* the first byte that no thread has taken */
  _Atomic cl_int error;
};

/* A chunk on its way through a bounce buffer. */
struct chunk {
  cl_event event;
  size_t start;
  size_t bytes;
};

static struct channel channels[MAX_PARALLEL_PARTS];

static bool open_channel(const struct device *device, struct channel *channel) {
  size_t bytes = (size_t)BOUNCES * CHUNK_BYTES;
  cl_int error = CL_SUCCESS;
  if (!channel->pinned)
    channel->pinned = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &error);
  if (!error && !channel->bounces)
    channel->bounces =
        clEnqueueMapBuffer(device->queue, channel->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           bytes, 0, NULL, NULL, &error);
  return device_succeeded(error, "set up pinned memory");
}

static cl_int start_chunk(struct transfer *transfer, uint8_t *bounce, struct chunk *chunk) {
  chunk->start = atomic_fetch_add(&transfer->next, CHUNK_BYTES);
  if (chunk->start >= transfer->bytes || transfer->error)
    return CL_SUCCESS;
  chunk->bytes = MIN(CHUNK_BYTES, transfer->bytes - chunk->start);
  size_t offset = transfer->offset + chunk->start;
  cl_int error;
  if (transfer->direction == TO_DEVICE) {
    memcpy(bounce, transfer->host + chunk->start, chunk->bytes);
    error = device_enqueue_write(transfer->device, transfer->buffer, offset, chunk->bytes, bounce,
                                 &chunk->event);
  } else {
    error = device_enqueue_read(transfer->device, transfer->buffer, offset, chunk->bytes, bounce,
                                &chunk->event);
  }
  return error ? error : clFlush(transfer->device->queue);
}

static cl_int finish_chunk(const struct transfer *transfer, const uint8_t *bounce,
                           struct chunk *chunk) {
  if (!chunk->event)
    return CL_SUCCESS;
  cl_int error = clWaitForEvents(1, &chunk->event);
  clReleaseEvent(chunk->event);
  chunk->event = NULL;
  if (!error && transfer->direction == TO_HOST)
    memcpy(transfer->host + chunk->start, bounce, chunk->bytes);
  return error;
}

static void work_channel(void *context, unsigned part) {
  struct transfer *transfer = context;
  const struct channel *channel = &channels[part];
  struct chunk chunks[BOUNCES] = {0};
  size_t count = 0;
  do {
    struct chunk *chunk = &chunks[count % BOUNCES];
    uint8_t *bounce = channel->bounces + count++ % BOUNCES * CHUNK_BYTES;
    cl_int error = finish_chunk(transfer, bounce, chunk);
    if (!error)
      error = start_chunk(transfer, bounce, chunk);
    if (error)
      transfer->error = error;
  } while (chunks[0].event || chunks[1].event);
}

bool staging_transfer(const struct device *device, device_buffer buffer, size_t offset,
                      size_t bytes, uint8_t *host, enum direction direction) {
  unsigned parts = parallel_parts(bytes);
  for (unsigned part = 0; part < parts; part++)
    if (!open_channel(device, &channels[part]))
      return false;
  struct transfer transfer = {
      .device = device, .buffer = buffer, .offset = offset, .bytes = bytes, .direction = direction};
  transfer.host = host;
  parallel_run(parts, work_channel, &transfer);
  return device_succeeded(transfer.error, direction == TO_DEVICE ? "copy a buffer to the device"
                                                                 : "copy a buffer from the device");
}
