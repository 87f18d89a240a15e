#include "daemon/worker/device/rusticl.h"

#include <string.h>

static bool is_rusticl(cl_device_id id) {
  cl_platform_id platform = NULL;
  char name[sizeof "rusticl"] = "";
  clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
  return strcmp(name, "rusticl") == 0;
}

void rusticl_amend(struct device *device) {
  if (!is_rusticl(device->id))
    return;
  /* It compiles them for a kernel that declares them, though it does not list the extensions. */
  device->has_wide_atomics = true;
  /* Versions without a clock are also those whose clFinish() waits for too little. */
  size_t tick = 0;
  clGetDeviceInfo(device->id, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof tick, &tick, NULL);
  device->lacks_clock = device->finishes_early = tick == 0;
  device->limits_loops = device->needs_flat_flow = device->is_cpu;
  device->is_cpu = false;
}
