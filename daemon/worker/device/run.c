#include "daemon/worker/device/run.h"

#include "daemon/common/grid.h"
#include "daemon/worker/device/image_support.h"
#include "daemon/worker/device/images.h"
#include "daemon/worker/device/memory.h"
#include "daemon/worker/device/operations.h"
#include "daemon/worker/device/programs.h"

#include <inttypes.h>

enum { MAX_PIECES = MAX_BOXES << 3 };

/* One launch by the driver. */
struct piece {
  size_t offset[3];
  size_t size[3];
  size_t local[3];
};

static bool set_arguments(const struct device *device, device_kernel kernel, const Hd__Run *run) {
  struct kernel_call call = {.kernel = kernel};
  const uint8_t *values = run->values.data;
  for (uint32_t i = 0; i < run->n_arguments / 3; i++) {
    const uint64_t *words = &run->arguments[(size_t)3 * i];
    device_buffer buffer = NULL;
    void *handle = NULL;
    const void *value = &buffer;
    size_t size = sizeof(device_buffer);
    if (words[0] == HD__WORD__VALUE_BYTES) {
      value = values;
      size = words[2];
      values += size;
    } else if (words[0] == HD__WORD__LOCAL_BYTES) {
      value = NULL;
      size = words[2];
    } else if (images_has_argument(run, i)) {
      if (!image_parameter_works(device->id, kernel, i) ||
          !images_argument(device, run, i, &handle))
        return false;
      value = &handle;
    } else if (words[0] != HD__WORD__NULL_POINTER &&
               !memory_slice(device, words[0], words[1], words[2], &buffer)) {
      return false;
    }
    kernel_call_add(&call, value, size);
    if (call.error)
      return fail_with(HD__STATUS__INVALID, "the driver refused argument %u of %s with %s (%d)", i,
                       run->kernel, device_error_name(call.error), call.error);
  }
  return true;
}

/* NVIDIA reports a limit of 256 for kernels that take more, so it is only consulted afterwards. */
static bool explain_failed_launch(const struct device *device, device_kernel kernel,
                                  const Hd__Run *run, device_error error) {
  size_t limit = 0;
  uint64_t size = 1;
  for (size_t axis = 0; axis < run->n_local; axis++)
    size *= run->local[axis];
  clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit,
                           NULL);
  if (size > limit && (error == CL_INVALID_WORK_GROUP_SIZE || error == CL_OUT_OF_RESOURCES))
    return fail_with(HD__STATUS__INVALID,
                     "groups of %" PRIu64 " work items are too large for %s on this device\n"
                     "a local size of at most %zu in all works",
                     size, run->kernel, limit);
  return device_succeeded(error, "launch the kernel");
}

/* OpenCL 1.2 launches only whole groups, so a box is cut on each axis into its whole groups and
 * what is left, which runs with a smaller local size. Bit N of `edges` picks what is left on axis
 * N. False if there is no such piece. Nothing is left if the driver forms the groups. */
static bool cut_piece(const Hd__Run *run, const uint64_t *box, unsigned edges,
                      struct piece *piece) {
  for (uint32_t axis = 0; axis < run->dimensions; axis++) {
    uint64_t size = box[run->dimensions + axis];
    uint64_t local = run->n_local ? run->local[axis] : 0;
    uint64_t left = local && !run->driver_groups ? size % local : 0;
    bool edge = edges >> axis & 1;
    piece->offset[axis] = box[axis] + (edge ? size - left : 0);
    piece->size[axis] = edge ? left : size - left;
    piece->local[axis] = edge ? left : local;
    if (!piece->size[axis])
      return false;
  }
  return true;
}

static size_t cut_pieces(const Hd__Run *run, struct piece pieces[MAX_PIECES]) {
  size_t count = 0;
  for (size_t at = 0; at < run->n_boxes; at += (size_t)2 * run->dimensions)
    for (unsigned edges = 0; edges < 1U << run->dimensions; edges++)
      count += cut_piece(run, &run->boxes[at], edges, &pieces[count]);
  return count;
}

/* Gives the events of the first and the last piece, unless the operation is untimed. */
static bool launch_pieces(const struct device *device, device_kernel kernel, const Hd__Run *run,
                          device_event *first, device_event *last) {
  struct piece pieces[MAX_PIECES];
  for (size_t i = 0, count = cut_pieces(run, pieces); i < count; i++) {
    const struct piece *piece = &pieces[i];
    bool wanted = !run->untimed && (i == 0 || i + 1 == count);
    device_error error =
        device_enqueue_launch(device, kernel, run->dimensions, piece->offset, piece->size,
                              run->n_local ? piece->local : NULL, wanted ? last : NULL);
    if (error && i == 0)
      return explain_failed_launch(device, kernel, run, error);
    operations_enqueued(error, "launch the kernel");
    if (i == 0)
      *first = *last;
  }
  return true;
}

bool run_kernel(const struct device *device, const Hd__Run *run) {
  device_kernel kernel;
  device_event first = NULL;
  device_event last = NULL;
  if (!programs_find_kernel(run->program, run->kernel, &kernel) ||
      !set_arguments(device, kernel, run) || !launch_pieces(device, kernel, run, &first, &last))
    return false;

  device_event copied = NULL;
  operations_enqueued(images_write_back(device, run, first ? &copied : NULL),
                      "copy pixels out of an image");
  if (run->untimed)
    operations_add_untimed();
  else if (copied)
    operations_add_with_copy_back(first, last, copied);
  else
    operations_add(first, last);
  return true;
}
