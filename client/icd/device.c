/* Answers clGetDeviceInfo(). A device gives its real driver's answers, except where running through
 * Heddle changes what is true. */
#include "objects.h"

#include <stdio.h>

static cl_device_type type_of(const heddle_device_info *info) {
  return info->type == HEDDLE_DEVICE_CPU   ? CL_DEVICE_TYPE_CPU
         : info->type == HEDDLE_DEVICE_GPU ? CL_DEVICE_TYPE_GPU
                                           : CL_DEVICE_TYPE_ACCELERATOR;
}

static cl_int give_limit(const heddle_device_info *info, cl_device_info name,
                         struct answer answer) {
  const void *value;
  size_t bytes;
  switch (name) {
  case CL_DEVICE_MAX_COMPUTE_UNITS:
    return GIVE(cl_uint, info->compute_units);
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
    REQUIRE(heddle_device_property(connection, info->id, name, &value, &bytes) == HEDDLE_OK,
            CL_INVALID_VALUE);
    return give(answer, value, bytes);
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
  case CL_DEVICE_TYPE:
    return GIVE(cl_device_type, type_of(&device->info));
  case CL_DEVICE_NAME:
    return give_text(answer, device->info.name);
  case CL_DEVICE_PLATFORM:
    return GIVE(cl_platform_id, &the_platform);
  case CL_DRIVER_VERSION:
    return give_driver_version(&device->info, answer);
  case CL_DEVICE_VERSION:
    return give_text(answer, "OpenCL 1.2 Heddle");
  case CL_DEVICE_OPENCL_C_VERSION:
    return give_text(answer, "OpenCL C 1.2 Heddle");
  case CL_DEVICE_EXTENSIONS:
    return give_text(answer, device->extensions);
  case CL_DEVICE_BUILT_IN_KERNELS:
    return give_text(answer, "");
  case CL_DEVICE_EXECUTION_CAPABILITIES:
    return GIVE(cl_device_exec_capabilities, CL_EXEC_KERNEL);
  case CL_DEVICE_QUEUE_PROPERTIES:
    return GIVE(cl_command_queue_properties, CL_QUEUE_PROFILING_ENABLE);
  case CL_DEVICE_LINKER_AVAILABLE:
    return GIVE(cl_bool, CL_TRUE);
  case CL_DEVICE_PARENT_DEVICE:
    return GIVE(cl_device_id, NULL);
  case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    return GIVE(cl_uint, 0);
  case CL_DEVICE_PARTITION_PROPERTIES:
  case CL_DEVICE_PARTITION_TYPE:
    return GIVE(cl_device_partition_property, 0);
  case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    return GIVE(cl_device_affinity_domain, 0);
  case CL_DEVICE_REFERENCE_COUNT:
    return GIVE(cl_uint, 1);
  default:
    return give_limit(&device->info, name, answer);
  }
}

cl_int clRetainDevice(cl_device_id device) {
  return is_a(device, DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int clReleaseDevice(cl_device_id device) {
  return clRetainDevice(device);
}
