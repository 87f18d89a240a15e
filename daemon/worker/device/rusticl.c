#include "daemon/worker/device/rusticl.h"

#include <stdlib.h>
#include <string.h>

/* The first release of Mesa in which llvmpipe is known to let loops run. */
enum { FIRST_WITH_LONG_LOOPS = 25 };

static bool is_rusticl(cl_device_id id) {
  cl_platform_id platform = NULL;
  char name[sizeof "rusticl"] = "";
  clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
  return strcmp(name, "rusticl") == 0;
}

static long mesa_release(cl_device_id id) {
  char version[256] = "";
  clGetDeviceInfo(id, CL_DRIVER_VERSION, sizeof version, version, NULL);
  return strtol(version, NULL, 10);
}

void rusticl_amend(struct device *device) {
  if (!is_rusticl(device->id))
    return;
  /* It compiles them for a kernel that declares them, though it does not list the extensions. */
  device->has_wide_atomics = true;
  /* 25.0 writes past the buffer. */
  device->misplaces_pixels = true;
  /* Versions without a clock are also those whose clFinish() waits for too little. */
  size_t tick = 0;
  clGetDeviceInfo(device->id, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof tick, &tick, NULL);
  device->lacks_clock = device->finishes_early = tick == 0;
  device->limits_loops = device->is_cpu && mesa_release(device->id) < FIRST_WITH_LONG_LOOPS;
  device->needs_flat_flow = device->is_cpu;
  device->is_cpu = false;
}

uint32_t rusticl_slice_alignment(cl_device_id id, uint32_t stated) {
  const cl_buffer_region region = {.origin = sizeof(cl_int), .size = sizeof(cl_int)};
  if (stated <= region.origin || !is_rusticl(id))
    return stated;
  cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
  if (!context)
    return stated;
  cl_mem whole = clCreateBuffer(context, 0, region.origin + region.size, NULL, NULL);
  cl_mem slice = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
  uint32_t needed = slice ? (uint32_t)region.origin : stated;
  device_release_buffer(slice);
  device_release_buffer(whole);
  clReleaseContext(context);
  return needed;
}
