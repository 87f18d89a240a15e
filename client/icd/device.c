/* The calls that ask about a device. It gives its real driver's answers, except where running
 * through Heddle changes what is true. */
#include "real_answers.h"

#include "proto/base/clock.h"

#include <stdio.h>

/* The device that stands for all has the tightest limits of its members. */
static cl_int give_combined(cl_device_id device, cl_device_info name, struct answer answer) {
  const heddle_device_info *info = &device->info;
  switch (name) {
  case CL_DEVICE_NAME:
    return give_text(answer, info->name);
  case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
    return GIVE(cl_uint, 3);
  case CL_DEVICE_MAX_WORK_ITEM_SIZES:
    return give(answer, info->max_group_extent, sizeof info->max_group_extent);
  case CL_DEVICE_MAX_WORK_GROUP_SIZE:
    return GIVE(size_t, info->max_group_size);
  case CL_DEVICE_GLOBAL_MEM_SIZE:
    return GIVE(cl_ulong, info->memory_bytes);
  case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    return GIVE(cl_ulong, info->max_buffer_bytes);
  case CL_DEVICE_LOCAL_MEM_SIZE:
    return GIVE(cl_ulong, info->local_memory_bytes);
  case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
    return GIVE(cl_ulong, info->max_constant_bytes);
  case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
    return GIVE(cl_uint, 8 * info->slice_alignment);
  case CL_DEVICE_HOST_UNIFIED_MEMORY:
    return GIVE(cl_bool, info->shares_memory);
  case CL_DEVICE_IMAGE_SUPPORT:
    return GIVE(cl_bool, info->images != NULL);
  default:
    return give_real_device_answer(device, name, answer);
  }
}

/* Programs keep binaries under the device's name and this version. Heddle's binaries and the real
 * driver's must not take each other's place. */
static cl_int give_driver_version(const heddle_device_info *info, struct answer answer) {
  char *text;
  REQUIRE(asprintf(&text, "%s Heddle " HEDDLE_VERSION, info->driver_version) >= 0,
          CL_OUT_OF_HOST_MEMORY);
  cl_int error = give_text(answer, text);
  free(text);
  return error;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value,
                       size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(device, DEVICE), CL_INVALID_DEVICE);
  switch (name) {
  case CL_DEVICE_PLATFORM:
    return GIVE(cl_platform_id, device->platform);
  case CL_DEVICE_PARENT_DEVICE:
    return GIVE(cl_device_id, NULL);
  case CL_DRIVER_VERSION:
    return give_driver_version(&device->info, answer);
  case CL_DEVICE_EXECUTION_CAPABILITIES: /* a native kernel is a function of the program's */
    return GIVE(cl_device_exec_capabilities, CL_EXEC_KERNEL);
  case CL_DEVICE_MAX_COMPUTE_UNITS: /* a CPU partition has only some */
    return GIVE(cl_uint, device->info.compute_units);
  default:
    return device->selection.placement == HEDDLE_PLACE_ALL
               ? give_combined(device, name, answer)
               : give_real_device_answer(device, name, answer);
  }
}

/* Hosts are little-endian, so a narrower integer widens by itself. */
uint64_t device_number(cl_device_id device, cl_device_info name) {
  uint64_t number = 0;
  clGetDeviceInfo(device, name, sizeof number, &number, NULL);
  return number;
}

/* The times of events are on the host's clock, so the two timers are one. */
cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_timestamp,
                               cl_ulong *host_timestamp) {
  cl_ulong resolution = 0;
  REQUIRE(is_a(device, DEVICE), CL_INVALID_DEVICE);
  clGetPlatformInfo(device->platform, CL_PLATFORM_HOST_TIMER_RESOLUTION, sizeof resolution,
                    &resolution, NULL);
  REQUIRE(resolution, CL_INVALID_OPERATION);
  REQUIRE(device_timestamp && host_timestamp, CL_INVALID_VALUE);
  *device_timestamp = *host_timestamp = clock_now();
  return CL_SUCCESS;
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_timestamp) {
  return clGetDeviceAndHostTimer(device, host_timestamp, host_timestamp);
}

cl_int clRetainDevice(cl_device_id device) {
  return is_a(device, DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int clReleaseDevice(cl_device_id device) {
  return clRetainDevice(device);
}
