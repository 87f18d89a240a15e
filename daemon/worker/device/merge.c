#include "daemon/worker/device/merge.h"

#include "daemon/worker/device/delta.h"
#include "daemon/worker/device/memory.h"
#include "daemon/worker/device/operations.h"
#include "proto/base/clock.h"
#include "proto/base/parallel.h"

#include <stdatomic.h>
#include <sys/param.h>

/* A multiple of every unit. */
enum { PIECE_BYTES = 1 << 20 };

struct work {
  uint8_t *delta;
  uint8_t *host;
  const uint8_t *device; /* NULL when applying */
  size_t bytes;
  unsigned unit;
  atomic_size_t next;
  atomic_bool conflict;
};

static void merge_pieces(void *context, unsigned part) {
  struct work *work = context;
  (void)part;
  for (size_t at; (at = atomic_fetch_add(&work->next, PIECE_BYTES)) < work->bytes;) {
    size_t bytes = MIN(PIECE_BYTES, work->bytes - at);
    if (!work->device)
      delta_apply(work->host + at, work->delta + at, bytes);
    else if (!delta_fold(work->delta + at, work->host + at, work->device + at, bytes, work->unit))
      work->conflict = true;
  }
}

static bool prepare(const Hd__Merge *merge, struct work *work) {
  struct memory *memory;
  struct memory *delta;
  operations_finish();
  if (!memory_find(merge->memory, merge->offset, merge->bytes, &memory) ||
      !memory_find(merge->delta, 0, merge->bytes, &delta))
    return false;
  *work = (struct work){.delta = delta->host,
                        .host = memory->host + merge->offset,
                        .bytes = merge->bytes,
                        .unit = merge->unit};
  return true;
}

bool merge_fold(const struct device *device, const Hd__Merge *merge) {
  struct work work;
  struct memory *memory;
  if (!prepare(merge, &work) ||
      !memory_on_device(device, merge->memory, merge->offset, merge->bytes, &memory))
    return false;
  uint64_t started = clock_now();
  cl_int error;
  void *mapped = clEnqueueMapBuffer(device->queue, memory->buffer, CL_TRUE, CL_MAP_READ,
                                    merge->offset, merge->bytes, 0, NULL, NULL, &error);
  if (!device_succeeded(error, "read a buffer from the device"))
    return false;
  work.device = mapped;
  parallel_run(parallel_parts(work.bytes), merge_pieces, &work);
  clEnqueueUnmapMemObject(device->queue, memory->buffer, mapped, 0, NULL, NULL);
  device_finish(device);

  Hd__Failure conflict = HD__FAILURE__INIT;
  conflict.kind = HD__FAILURE__KIND__CONFLICT;
  if (work.conflict)
    operations_report_failure(&conflict);
  else
    operations_report_done(started, NULL);
  return true;
}

bool merge_apply(const Hd__Merge *merge) {
  struct work work;
  if (!prepare(merge, &work))
    return false;
  uint64_t started = clock_now();
  parallel_run(parallel_parts(work.bytes), merge_pieces, &work);
  operations_report_done(started, NULL);
  return true;
}
