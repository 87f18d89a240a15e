#include "daemon/worker/device/run.h"

#include "daemon/common/grid.h"
#include "daemon/worker/device/image_support.h"
#include "daemon/worker/device/images.h"
#include "daemon/worker/device/memory.h"
#include "daemon/worker/device/programs.h"
#include "daemon/worker/device/operations.h"

#include <inttypes.h>

enum { MAX_PIECES = MAX_BOXES << 3 };

/* One launch by the driver. */
struct piece {
  size_t offset[3];
  size_t size[3];
  size_t local[3];
};

static bool set_arguments(const struct opencl *cl, cl_kernel kernel, const Hd__Run *run) {
  const uint8_t *values = run->values.data;
  for (cl_uint i = 0; i < run->n_arguments / 3; i++) {
    const uint64_t *words = &run->arguments[(size_t)3 * i];
    cl_mem buffer = NULL;
    void *handle = NULL;
    const void *value = &buffer;
    size_t size = sizeof(cl_mem);
    if (words[0] == HD__WORD__VALUE_BYTES) {
      value = values;
      size = words[2];
      values += size;
    } else if (words[0] == HD__WORD__LOCAL_BYTES) {
      value = NULL;
      size = words[2];
    } else if (images_has_argument(run, i)) {
      if (!image_parameter_works(cl->device, kernel, i) ||
          !images_argument(cl, cl->queue, run, i, &handle))
        return false;
      value = &handle;
    } else if (words[0] != HD__WORD__NULL_POINTER &&
               !memory_slice(cl, words[0], words[1], words[2], &buffer)) {
      return false;
    }
    cl_int error = clSetKernelArg(kernel, i, size, value);
    if (error)
      return refuse(HD__STATUS__INVALID, "the driver refused argument %u of %s with %s (%d)", i,
                    run->kernel, cl_error_name(error), error);
  }
  return true;
}

/* NVIDIA reports a limit of 256 for kernels that take more, so it is only consulted afterwards. */
static bool refuse_launch(const struct opencl *cl, cl_kernel kernel, const Hd__Run *run,
                          cl_int error) {
  size_t limit = 0;
  uint64_t size = 1;
  for (size_t axis = 0; axis < run->n_local; axis++)
    size *= run->local[axis];
  clGetKernelWorkGroupInfo(kernel, cl->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit,
                           NULL);
  if (size > limit && (error == CL_INVALID_WORK_GROUP_SIZE || error == CL_OUT_OF_RESOURCES))
    return refuse(HD__STATUS__INVALID,
                  "groups of %" PRIu64 " work items are too large for %s on this device\n"
                  "a local size of at most %zu in all works",
                  size, run->kernel, limit);
  return cl_succeeded(error, "launch the kernel");
}

/* OpenCL 1.2 launches only whole groups, so a box is cut on each axis into its whole groups and
 * what is left, which runs with a smaller local size. Bit N of `edges` picks what is left on axis
 * N. False if there is no such piece. */
static bool cut_piece(const Hd__Run *run, const uint64_t *box, unsigned edges,
                      struct piece *piece) {
  for (uint32_t axis = 0; axis < run->dimensions; axis++) {
    uint64_t size = box[run->dimensions + axis];
    uint64_t left = size % run->local[axis];
    bool edge = edges >> axis & 1;
    piece->offset[axis] = box[axis] + (edge ? size - left : 0);
    piece->size[axis] = edge ? left : size - left;
    piece->local[axis] = edge ? left : run->local[axis];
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

/* Gives the events of the first and the last piece, unless the step is untimed. */
static bool launch_pieces(const struct opencl *cl, cl_kernel kernel, const Hd__Run *run,
                          cl_event *first, cl_event *last) {
  struct piece pieces[MAX_PIECES];
  for (size_t i = 0, count = cut_pieces(run, pieces); i < count; i++) {
    const struct piece *piece = &pieces[i];
    bool wanted = !run->untimed && (i == 0 || i + 1 == count);
    cl_int error = clEnqueueNDRangeKernel(cl->queue, kernel, run->dimensions, piece->offset,
                                          piece->size, piece->local, 0, NULL, wanted ? last : NULL);
    if (error && i == 0)
      return refuse_launch(cl, kernel, run, error);
    steps_enqueued(error, "launch the kernel");
    if (i == 0)
      *first = *last;
  }
  return true;
}

bool run_kernel(const struct opencl *cl, const Hd__Run *run) {
  cl_kernel kernel;
  cl_event first = NULL;
  cl_event last = NULL;
  if (!programs_find_kernel(run->program, run->kernel, &kernel) ||
      !set_arguments(cl, kernel, run) || !launch_pieces(cl, kernel, run, &first, &last))
    return false;

  cl_event copied = NULL;
  steps_enqueued(images_write_back(cl->queue, run, first ? &copied : NULL),
                 "copy pixels out of an image");
  if (run->untimed)
    steps_add_untimed();
  else if (copied)
    steps_add_with_copy_back(first, last, copied);
  else
    steps_add(first, last);
  return true;
}
