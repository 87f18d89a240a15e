#include "daemon/worker/device/transfer.h"

#include "daemon/worker/device/memory.h"
#include "daemon/worker/device/operations.h"
#include "daemon/worker/device/staging.h"
#include "proto/base/clock.h"
#include "proto/base/parallel.h"
#include "proto/messages/rules.h"

/* Below this, the driver's own copy is quicker than starting threads. */
enum { BULK_BYTES = 4 << 20 };

static bool enqueued(device_error error, const device_event *event, const char *action) {
  if (!error)
    operations_add(*event, *event);
  return device_succeeded(error, action);
}

static bool transfer_in_bulk(const struct device *device, const struct memory *memory,
                             const Hd__Transfer *transfer, enum direction direction) {
  operations_finish();
  uint64_t started = clock_now();
  uint8_t *host = memory->host + transfer->offset;
  if (!memory->own_pages) {
    if (!staging_transfer(device, memory->buffer, transfer->offset, transfer->bytes, host,
                          direction))
      return false;
  } else if (direction == TO_DEVICE) {
    parallel_copy(memory->own_pages + transfer->offset, host, transfer->bytes);
  } else {
    parallel_copy(host, memory->own_pages + transfer->offset, transfer->bytes);
  }
  operations_report_done(started, NULL);
  return true;
}

static bool upload_zeros(const struct device *device, const struct memory *memory,
                         const Hd__Transfer *transfer) {
  static const uint8_t zeros[16];
  size_t pattern = fill_valid(transfer->offset, transfer->bytes, sizeof zeros) ? sizeof zeros : 1;
  device_event event;
  device_error error = memory->still_zero
                           ? clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &event)
                           : device_enqueue_fill(device, memory->buffer, transfer->offset,
                                                 transfer->bytes, zeros, pattern, &event);
  return enqueued(error, &event, "clear a buffer on the device");
}

bool transfer_upload(const struct device *device, const Hd__Transfer *transfer) {
  struct memory *memory;
  if (!memory_on_device(device, transfer->memory, transfer->offset, transfer->bytes, &memory))
    return false;
  if (transfer->zeros)
    return upload_zeros(device, memory, transfer);
  if (transfer->bytes >= BULK_BYTES)
    return transfer_in_bulk(device, memory, transfer, TO_DEVICE);
  device_event event;
  device_error error =
      device_enqueue_write(device, memory->buffer, transfer->offset, transfer->bytes,
                           memory->host + transfer->offset, &event);
  return enqueued(error, &event, "copy a buffer to the device");
}

bool transfer_download(const struct device *device, const Hd__Transfer *transfer) {
  struct memory *memory;
  if (!memory_to_read(device, transfer->memory, transfer->offset, transfer->bytes, &memory))
    return false;
  if (transfer->bytes >= BULK_BYTES)
    return transfer_in_bulk(device, memory, transfer, TO_HOST);
  device_event event;
  device_error error =
      device_enqueue_read(device, memory->buffer, transfer->offset, transfer->bytes,
                          memory->host + transfer->offset, &event);
  return enqueued(error, &event, "copy a buffer from the device");
}

static bool find_place(const struct device *device, const Hd__Copy *copy, const Hd__Place *place,
                       struct memory **memory) {
  uint64_t span =
      box_span(copy->width, copy->height, copy->depth, place->row_pitch, place->slice_pitch);
  return place == copy->source
             ? memory_to_read(device, place->buffer, place->offset, span, memory)
             : memory_on_device(device, place->buffer, place->offset, span, memory);
}

/* OpenCL's rectangles need slices made of whole rows, and equal pitches within one buffer. Going a
 * slice, or at worst a row, at a time lifts both rules. */
bool transfer_copy(const struct device *device, const Hd__Copy *copy) {
  const Hd__Place *from = copy->source;
  const Hd__Place *to = copy->target;
  struct memory *source;
  struct memory *target;
  if (!find_place(device, copy, from, &source) || !find_place(device, copy, to, &target))
    return false;

  size_t rows = source == target ? 1 : copy->height;
  device_event first = NULL;
  device_event last = NULL;
  for (uint64_t row = 0; row < copy->height * copy->depth; row += rows) {
    uint64_t y = row % copy->height;
    uint64_t z = row / copy->height;
    size_t from_origin[3] = {from->offset + z * from->slice_pitch + y * from->row_pitch};
    size_t to_origin[3] = {to->offset + z * to->slice_pitch + y * to->row_pitch};
    device_event *event = !first || row + rows == copy->height * copy->depth ? &last : NULL;
    device_error error =
        rows == 1
            ? device_enqueue_copy(device, source->buffer, from_origin[0], target->buffer,
                                  to_origin[0], copy->width, event)
            : clEnqueueCopyBufferRect(device->queue, source->buffer, target->buffer, from_origin,
                                      to_origin, (size_t[]){copy->width, rows, 1}, from->row_pitch,
                                      0, to->row_pitch, 0, 0, NULL, event);
    if (!operations_enqueued(error, "copy between buffers"))
      return false;
    first = first ? first : last;
  }
  operations_add(first, last);
  return true;
}

bool transfer_fill(const struct device *device, const Hd__Fill *fill) {
  struct memory *memory;
  if (!memory_on_device(device, fill->buffer, fill->offset, fill->bytes, &memory))
    return false;
  device_event event;
  device_error error = device_enqueue_fill(device, memory->buffer, fill->offset, fill->bytes,
                                           fill->pattern.data, fill->pattern.len, &event);
  return enqueued(error, &event, "fill a buffer");
}
