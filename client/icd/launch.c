/* Kernel launches. libheddle checks the sizes too, but they are checked here first because OpenCL
 * has a separate error code for each mistake. */
#include "command.h"
#include "debugging.h"
#include "group_size.h"
#include "host_overlap.h"
#include "memory.h"
#include "native_rules.h"

/* The parameters of clEnqueueNDRangeKernel() that describe the grid. */
struct sizes {
  cl_uint dimensions;
  const size_t *offset;
  const size_t *global;
  const size_t *local;
};

/* An error in OpenCL 1.2, but programs for later versions rely on it. */
static bool is_empty(struct sizes sizes) {
  bool empty = !sizes.global;
  for (cl_uint axis = 0; axis < sizes.dimensions && !empty; axis++)
    empty = !sizes.global[axis];
  return empty;
}

static cl_int read_grid(cl_command_queue queue, struct sizes sizes,
                        heddle_launch_options *options) {
  for (cl_uint axis = 0; axis < sizes.dimensions; axis++) {
    if (sizes.local && !sizes.local[axis]) {
      REQUIRE(queue->rules->takes_zero_local, CL_INVALID_WORK_GROUP_SIZE);
      sizes.local = NULL;
    }
  }
  for (cl_uint axis = 0; axis < sizes.dimensions; axis++) {
    options->extent[axis] = sizes.global[axis];
    options->local[axis] = sizes.local ? sizes.local[axis] : 0;
    options->offset[axis] = sizes.offset ? sizes.offset[axis] : 0;
    REQUIRE(options->offset[axis] <= SIZE_MAX - sizes.global[axis], CL_INVALID_GLOBAL_OFFSET);
  }
  return CL_SUCCESS;
}

static cl_int use_arguments(struct command *command, const struct device_kernel *kernel) {
  for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
    cl_mem memory = kernel->arguments[i].memory;
    if (!memory)
      continue;
    REQUIRE(native_accepts_origin(command->queue->device, memory->offset),
            CL_MISALIGNED_SUB_BUFFER_OFFSET);
    TRY(command_use(command, memory, RANGE(0, memory->bytes),
                    kernel->info->arguments[i]->may_write ? USE_WRITE : USE_READ));
  }
  return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_command_type type, cl_kernel kernel,
                     struct sizes sizes, struct ordering ordering) {
  REQUIRE(is_a(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
  REQUIRE(is_a(kernel, KERNEL), CL_INVALID_KERNEL);
  REQUIRE(kernel->object.context == queue->object.context, CL_INVALID_CONTEXT);
  REQUIRE(sizes.dimensions >= 1 && sizes.dimensions <= 3, CL_INVALID_WORK_DIMENSION);
  const struct device_kernel *built;
  TRY(kernel_for_launch(kernel, queue->device, &built));
  if (is_empty(sizes)) {
    BEGIN_COMMAND(type, ordering, NULL, NULL);
    return command_end_idle(&command);
  }
  heddle_launch_options options =
      HEDDLE_OPTIONS(heddle_launch_options, .driver_groups = true, .past_stated_limits = true);
  TRY(read_grid(queue, sizes, &options));
  TRY(group_size_check(queue, built, &options));

  __attribute__((cleanup(host_overlap_end))) struct joined_kernel joined = {0};
  TRY(host_overlap_join(queue, kernel, &joined));
  built = kernel_on(joined.launched, queue->device);
  BEGIN_COMMAND(type, ordering, NULL, NULL);
  joined.launched_on = command.handle;
  TRY(use_arguments(&command, built));
  heddle_status status = debugging_launch(&command, built, &options);
  command.may_stop |= options.breakpoint_count != 0;
  return command_end(&command, status, CL_INVALID_KERNEL_ARGS);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              ORDERING_PARAMETERS) {
  return launch(queue, CL_COMMAND_NDRANGE_KERNEL, kernel,
                (struct sizes){dimensions, offset, global, local}, ORDERING(false));
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, ORDERING_PARAMETERS) {
  const size_t one = 1;
  return launch(queue, CL_COMMAND_TASK, kernel, (struct sizes){1, NULL, &one, &one},
                ORDERING(false));
}
