#include "daemon/worker/device/sub_groups.h"

#include "daemon/worker/device/operations.h"
#include "daemon/worker/device/programs.h"
#include "proto/base/array.h"
#include "proto/base/clock.h"

#include <sys/param.h>

typedef __typeof__(clGetKernelSubGroupInfo) query_function;

/* A driver older than OpenCL 2.1 has the call as an extension, or else this returns NULL. */
static query_function *find_function(const struct device *device) {
  if (clGetDeviceInfo(device->id, CL_DEVICE_MAX_NUM_SUB_GROUPS, 0, NULL, &(size_t){0}) ==
      CL_SUCCESS)
    return clGetKernelSubGroupInfo;
  cl_platform_id platform = NULL;
  clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  return __extension__(query_function *)
      clGetExtensionFunctionAddressForPlatform(platform, "clGetKernelSubGroupInfoKHR");
}

bool sub_groups_ask(const struct device *device, const Hd__AskSubGroups *question) {
  operations_finish();
  uint64_t started = clock_now();
  device_kernel kernel;
  if (!programs_find_kernel(question->program, question->kernel, &kernel))
    return false;
  const Hd__SubGroupQuery *query = question->query;
  query_function *ask = find_function(device);
  uint64_t values[3] = {0};
  size_t room = MIN(query->room, COUNT(values)) * sizeof *values;
  size_t bytes = 0;
  Hd__SubGroupAnswer answer = HD__SUB_GROUP_ANSWER__INIT;
  answer.error = ask ? ask(kernel, device->id, query->name, query->n_input * sizeof(size_t),
                           query->n_input ? query->input : NULL, room, values, &bytes)
                     : CL_INVALID_OPERATION;
  answer.n_values = answer.error ? 0 : MIN(bytes, room) / sizeof *values;
  answer.values = values;
  Hd__Outcomes results = HD__OUTCOMES__INIT;
  results.sub_groups = &answer;
  operations_report_results(started, &results);
  return true;
}

/* The driver answers only about a kernel, and the user's own need not be loaded in this worker. */
static device_kernel empty_kernel(const struct device *device) {
  static device_kernel kernel;
  device_program program;
  if (!kernel && programs_build(device, "kernel void empty(global int *unused) {}", "", &program))
    device_take_kernel(program, "empty", &kernel);
  return kernel;
}

uint32_t sub_groups_native_size(const struct device *device, const uint64_t local[3]) {
  cl_uint most = 0;
  size_t size = 0;
  clGetDeviceInfo(device->id, CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof most, &most, NULL);
  device_kernel kernel = most ? empty_kernel(device) : NULL;
  if (kernel)
    clGetKernelSubGroupInfo(kernel, device->id, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                            3 * sizeof *local, local, sizeof size, &size, NULL);
  return (uint32_t)size;
}
