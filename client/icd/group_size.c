#include "group_size.h"

#include "program.h"
#include "proto/messages/source.h"

#include <sys/param.h>

/* OpenCL 2 has them always, and 3.0 made them optional. */
static bool device_has_non_uniform_groups(cl_device_id device) {
  char version[1024] = "";
  clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version, version, NULL);
  return device_number(device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) ||
         strstr(version, "OpenCL 2.") == version;
}

/* Which part has the kernel is not known here, so the driver is left to refuse some launches. */
static bool program_allows_non_uniform_groups(const heddle_build_options *program) {
  bool allows = options_allow_non_uniform_groups(program->options, program->option_count);
  for (size_t i = 0; i < program->linked_count; i++)
    allows |= options_allow_non_uniform_groups(program->linked[i]->options,
                                               program->linked[i]->option_count);
  return allows;
}

static cl_int check_device_limits(cl_command_queue queue, const uint64_t local[3]) {
  const heddle_device_info *device = &queue->device->info;
  uint64_t total = 1;
  bool total_fits = true;
  bool axes_fit = true;
  for (int axis = 0; axis < 3; axis++) {
    axes_fit &= local[axis] <= device->max_group_extent[axis];
    total_fits &= !__builtin_mul_overflow(total, local[axis], &total);
  }
  total_fits &= total <= device->max_group_size;
  REQUIRE(total_fits || !queue->rules->checks_total_first, CL_INVALID_WORK_GROUP_SIZE);
  REQUIRE(axes_fit, queue->rules->axis_error);
  return total_fits ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE;
}

/* This asks the daemon, so the largest size that has passed is remembered. If the registers are not
 * known, the launch is left to the driver. */
static bool registers_fit(cl_device_id device, const struct device_kernel *kernel,
                          const uint64_t local[3], uint64_t total) {
  if (total <= kernel->largest_group)
    return true;
  const heddle_launch_options launch =
      HEDDLE_OPTIONS(heddle_launch_options, .local = {local[0], local[1], local[2]});
  const heddle_resources *report = NULL;
  bool fit = heddle_kernel_resources(kernel->handle, device->members->info.id, &launch, &report) !=
                 HEDDLE_OK ||
             !report->registers_available.provenance ||
             report->registers_used.value <= report->registers_available.value;
  heddle_free(report);
  if (fit)
    ((struct device_kernel *)kernel)->largest_group = total;
  return fit;
}

static cl_int check_kernel_limit(cl_command_queue queue, const struct device_kernel *kernel,
                                 const uint64_t local[3]) {
  uint64_t total = local[0] * local[1] * local[2];
  uint64_t reported = kernel->info->max_group_size;
  if (total <= reported || !reported)
    return CL_SUCCESS;
  if (queue->rules->kernel_limit == LIMIT_BY_REGISTERS)
    return registers_fit(queue->device, kernel, local, total) ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
  bool meaningless = queue->rules->kernel_limit == LIMIT_IF_MEANINGFUL &&
                     reported == kernel->info->preferred_group_multiple;
  return meaningless ? CL_SUCCESS : CL_INVALID_WORK_GROUP_SIZE;
}

static bool must_repeat_required_size(cl_command_queue queue) {
  unsigned long version = strtoul(queue->device->members->info.driver_version, NULL, 10);
  return version && version <= queue->rules->needs_local_until;
}

cl_int group_size_check(cl_command_queue queue, const struct device_kernel *kernel,
                        const heddle_launch_options *options) {
  const uint64_t *required = kernel->info->required_group_size;
  const uint64_t *given = options->local[0] ? options->local : required;
  if (!given[0])
    return CL_SUCCESS;
  REQUIRE(given != required || !must_repeat_required_size(queue), CL_INVALID_WORK_GROUP_SIZE);
  const uint64_t local[3] = {given[0], MAX(given[1], 1), MAX(given[2], 1)};
  TRY(check_device_limits(queue, local));
  bool divides = true;
  for (int axis = 0; axis < 3; axis++) {
    REQUIRE(!required[axis] || local[axis] == required[axis], CL_INVALID_WORK_GROUP_SIZE);
    REQUIRE(options->extent[axis] || local[axis] == 1, CL_INVALID_WORK_GROUP_SIZE);
    divides &= options->extent[axis] % local[axis] == 0;
  }
  const heddle_build_options *program = kernel->build->info->snapshot;
  REQUIRE(divides || (program_allows_non_uniform_groups(program) &&
                      (program->instrumented || device_has_non_uniform_groups(queue->device))),
          CL_INVALID_WORK_GROUP_SIZE);
  return check_kernel_limit(queue, kernel, local);
}
