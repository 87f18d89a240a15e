/* Kernel launches. libheddle checks the sizes too, but they are checked here first because OpenCL
 * has a separate error code for each mistake. */
#include "command.h"
#include "debugging.h"
#include "host_overlap.h"
#include "memory.h"

static cl_int check_local(const struct device_kernel *kernel, const heddle_device_info *device,
                          const heddle_launch_options *options, cl_uint dimensions) {
  uint64_t total = 1;
  for (cl_uint axis = 0; axis < 3; axis++) {
    uint64_t local = axis < dimensions ? options->local[axis] : 1;
    uint64_t required = kernel->info->required_group_size[axis];
    REQUIRE(local && options->extent[axis] % local == 0 && (!required || local == required),
            CL_INVALID_WORK_GROUP_SIZE);
    REQUIRE(local <= device->max_group_extent[axis], CL_INVALID_WORK_ITEM_SIZE);
    total *= local;
  }
  return total <= device->max_group_size ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE;
}

static cl_int use_arguments(struct command *command, const struct device_kernel *kernel) {
  for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
    cl_mem memory = kernel->arguments[i].memory;
    if (memory)
      TRY(command_use(command, memory, RANGE(0, memory->bytes),
                      kernel->info->arguments[i]->may_write ? USE_WRITE : USE_READ));
  }
  return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_command_type type, cl_kernel kernel,
                     cl_uint dimensions, const size_t *const sizes[3], struct ordering ordering) {
  const size_t *offset = sizes[0];
  const size_t *global = sizes[1];
  const size_t *local = sizes[2];
  REQUIRE(is_a(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
  REQUIRE(is_a(kernel, KERNEL), CL_INVALID_KERNEL);
  REQUIRE(kernel->object.context == queue->object.context, CL_INVALID_CONTEXT);
  __attribute__((cleanup(host_overlap_end))) struct joined_kernel joined = {0};
  TRY(host_overlap_join(queue, kernel, &joined));
  BEGIN_COMMAND(type, ordering, NULL, NULL);
  REQUIRE(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
  REQUIRE(global, CL_INVALID_GLOBAL_WORK_SIZE);
  const struct device_kernel *built;
  TRY(kernel_for_launch(joined.launched, queue->device, &built));

  heddle_launch_options options = HEDDLE_OPTIONS(heddle_launch_options);
  for (cl_uint axis = 0; axis < dimensions; axis++) {
    /* An error in 1.2, but programs for later versions rely on it. */
    if (!global[axis])
      return command_end_idle(&command);
    options.extent[axis] = global[axis];
    options.local[axis] = local ? local[axis] : 0;
    options.offset[axis] = offset ? offset[axis] : 0;
    REQUIRE(options.offset[axis] <= SIZE_MAX - global[axis], CL_INVALID_GLOBAL_OFFSET);
  }
  if (local)
    TRY(check_local(built, &queue->device->info, &options, dimensions));
  TRY(use_arguments(&command, built));
  return command_end(&command, debugging_launch(&command, built, &options), CL_INVALID_KERNEL_ARGS);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              ORDERING_PARAMETERS) {
  return launch(queue, CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions,
                (const size_t *[]){offset, global, local}, ORDERING(false));
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, ORDERING_PARAMETERS) {
  const size_t one = 1;
  return launch(queue, CL_COMMAND_TASK, kernel, 1, (const size_t *[]){NULL, &one, &one},
                ORDERING(false));
}
