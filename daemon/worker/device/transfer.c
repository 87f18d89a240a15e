#include "daemon/worker/device/transfer.h"

#include "daemon/worker/device/memory.h"
#include "daemon/worker/device/staging.h"
#include "daemon/worker/device/operations.h"
#include "proto/base/clock.h"
#include "proto/base/parallel.h"

/* Below this, the driver's own copy is quicker than starting threads. */
enum { BULK_BYTES = 4 << 20 };

static bool enqueued(cl_int error, const cl_event *event, const char *action) {
  if (!error)
    steps_add(*event, *event);
  return cl_succeeded(error, action);
}

static bool move_bulk(const struct opencl *cl, const struct memory *memory,
                      const Hd__Transfer *transfer, enum direction direction) {
  steps_finish();
  uint64_t started = clock_now();
  uint8_t *host = memory->host + transfer->offset;
  if (!memory->own_pages) {
    if (!staging_move(cl, memory->buffer, transfer->offset, transfer->bytes, host, direction))
      return false;
  } else if (direction == TO_DEVICE) {
    parallel_copy(memory->own_pages + transfer->offset, host, transfer->bytes);
  } else {
    parallel_copy(host, memory->own_pages + transfer->offset, transfer->bytes);
  }
  steps_report_done(started, NULL);
  return true;
}

static bool upload_zeros(const struct opencl *cl, const struct memory *memory,
                         const Hd__Transfer *transfer) {
  static const uint8_t zeros[16];
  size_t pattern = fill_valid(transfer->offset, transfer->bytes, sizeof zeros) ? sizeof zeros : 1;
  cl_event event;
  cl_int error = memory->still_zero
                     ? clEnqueueMarkerWithWaitList(cl->queue, 0, NULL, &event)
                     : clEnqueueFillBuffer(cl->queue, memory->buffer, zeros, pattern,
                                           transfer->offset, transfer->bytes, 0, NULL, &event);
  return enqueued(error, &event, "clear a buffer on the device");
}

bool transfer_upload(const struct opencl *cl, const Hd__Transfer *transfer) {
  struct memory *memory;
  if (!memory_on_device(cl, transfer->memory, transfer->offset, transfer->bytes, &memory))
    return false;
  if (transfer->zeros)
    return upload_zeros(cl, memory, transfer);
  if (transfer->bytes >= BULK_BYTES)
    return move_bulk(cl, memory, transfer, TO_DEVICE);
  cl_event event;
  cl_int error =
      clEnqueueWriteBuffer(cl->queue, memory->buffer, CL_FALSE, transfer->offset, transfer->bytes,
                           memory->host + transfer->offset, 0, NULL, &event);
  return enqueued(error, &event, "copy a buffer to the device");
}

bool transfer_download(const struct opencl *cl, const Hd__Transfer *transfer) {
  struct memory *memory;
  if (!memory_to_read(cl, transfer->memory, transfer->offset, transfer->bytes, &memory))
    return false;
  if (transfer->bytes >= BULK_BYTES)
    return move_bulk(cl, memory, transfer, TO_HOST);
  cl_event event;
  cl_int error =
      clEnqueueReadBuffer(cl->queue, memory->buffer, CL_FALSE, transfer->offset, transfer->bytes,
                          memory->host + transfer->offset, 0, NULL, &event);
  return enqueued(error, &event, "copy a buffer from the device");
}

static bool find_place(const struct opencl *cl, const Hd__Copy *copy, const Hd__Place *place,
                       struct memory **memory) {
  uint64_t span =
      box_span(copy->width, copy->height, copy->depth, place->row_pitch, place->slice_pitch);
  return place == copy->source ? memory_to_read(cl, place->buffer, place->offset, span, memory)
                               : memory_on_device(cl, place->buffer, place->offset, span, memory);
}

/* OpenCL's rectangles need slices made of whole rows, and equal pitches within one buffer. Going a
 * slice, or at worst a row, at a time lifts both rules. */
bool transfer_copy(const struct opencl *cl, const Hd__Copy *copy) {
  const Hd__Place *from = copy->source;
  const Hd__Place *to = copy->target;
  struct memory *source;
  struct memory *target;
  if (!find_place(cl, copy, from, &source) || !find_place(cl, copy, to, &target))
    return false;

  size_t rows = source == target ? 1 : copy->height;
  cl_event first = NULL;
  cl_event last = NULL;
  for (uint64_t row = 0; row < copy->height * copy->depth; row += rows) {
    uint64_t y = row % copy->height;
    uint64_t z = row / copy->height;
    size_t from_origin[3] = {from->offset + z * from->slice_pitch + y * from->row_pitch};
    size_t to_origin[3] = {to->offset + z * to->slice_pitch + y * to->row_pitch};
    cl_event *event = !first || row + rows == copy->height * copy->depth ? &last : NULL;
    cl_int error =
        rows == 1 ? clEnqueueCopyBuffer(cl->queue, source->buffer, target->buffer, from_origin[0],
                                        to_origin[0], copy->width, 0, NULL, event)
                  : clEnqueueCopyBufferRect(cl->queue, source->buffer, target->buffer, from_origin,
                                            to_origin, (size_t[]){copy->width, rows, 1},
                                            from->row_pitch, 0, to->row_pitch, 0, 0, NULL, event);
    if (!steps_enqueued(error, "copy between buffers"))
      return false;
    first = first ? first : last;
  }
  steps_add(first, last);
  return true;
}

bool transfer_fill(const struct opencl *cl, const Hd__Fill *fill) {
  struct memory *memory;
  if (!memory_on_device(cl, fill->buffer, fill->offset, fill->bytes, &memory))
    return false;
  cl_event event;
  cl_int error = clEnqueueFillBuffer(cl->queue, memory->buffer, fill->pattern.data,
                                     fill->pattern.len, fill->offset, fill->bytes, 0, NULL, &event);
  return enqueued(error, &event, "fill a buffer");
}
