#include "daemon/worker/run.h"

#include "daemon/worker/images.h"
#include "daemon/worker/memory.h"
#include "daemon/worker/programs.h"
#include "daemon/worker/steps.h"

#include <inttypes.h>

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
      if (!images_argument(cl, steps_queue(), run, i, &handle))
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

bool run_kernel(const struct opencl *cl, const Hd__Run *run) {
  cl_kernel kernel;
  if (!programs_find_kernel(run->program, run->kernel, &kernel) || !set_arguments(cl, kernel, run))
    return false;

  cl_event first = NULL;
  cl_event last = NULL;
  size_t stride = (size_t)2 * run->dimensions;
  for (size_t at = 0; at < run->n_boxes; at += stride) {
    const uint64_t *box = &run->boxes[at];
    bool wanted = !run->untimed && (!first || at + stride == run->n_boxes);
    cl_int error =
        clEnqueueNDRangeKernel(steps_queue(), kernel, run->dimensions, box, box + run->dimensions,
                               run->local, 0, NULL, wanted ? &last : NULL);
    if (error && !first)
      return refuse_launch(cl, kernel, run, error);
    steps_may_go_on(error, first, "launch the kernel");
    first = first ? first : last;
  }
  cl_event copied = NULL;
  steps_may_go_on(images_write_back(steps_queue(), run, first ? &copied : NULL), first,
                  "copy pixels out of an image");
  if (copied && last != first)
    clReleaseEvent(last);
  last = copied ? copied : last;
  if (run->untimed)
    steps_add_untimed();
  else
    steps_add(first, last);
  return true;
}
