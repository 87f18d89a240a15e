#include "daemon/worker/device/discovery.h"

#include "daemon/worker/device/image_support.h"
#include "daemon/worker/device/properties.h"
#include "daemon/worker/device/rusticl.h"
#include "proto/base/alloc.h"

#include <CL/cl_ext.h>
#include <stdalign.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_PLATFORMS = 16 };

/* Every integer query fits, and the host is little-endian. 0 if the driver does not answer. */
static uint64_t device_number(cl_device_id id, cl_device_info what) {
  uint64_t value = 0;
  clGetDeviceInfo(id, what, sizeof value, &value, NULL);
  return value;
}

static char *device_text(cl_device_id id, cl_device_info what, struct arena *arena) {
  size_t size = 0;
  clGetDeviceInfo(id, what, 0, NULL, &size);
  char *text = must(arena_alloc(arena, size + 1));
  clGetDeviceInfo(id, what, size, text, NULL);
  return text;
}

static cl_platform_id platform_of(cl_device_id id) {
  cl_platform_id platform = NULL;
  clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  return platform;
}

static char *platform_text(cl_device_id id, cl_platform_info what, struct arena *arena) {
  cl_platform_id platform = platform_of(id);
  size_t size = 0;
  clGetPlatformInfo(platform, what, 0, NULL, &size);
  char *text = must(arena_alloc(arena, size + 1));
  clGetPlatformInfo(platform, what, size, text, NULL);
  return text;
}

static bool has_extension(cl_device_id id, const char *name) {
  struct arena arena = {0};
  bool has = strstr(device_text(id, CL_DEVICE_EXTENSIONS, &arena), name);
  arena_free(&arena);
  return has;
}

static cl_uint list_platforms(cl_platform_id platforms[MAX_PLATFORMS]) {
  cl_uint count = 0;
  clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
  return MIN(count, MAX_PLATFORMS);
}

size_t discovery_list(cl_device_id devices[MAX_DEVICES]) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint platform_count = list_platforms(platforms);
  size_t count = 0;
  for (cl_uint i = 0; i < platform_count; i++) {
    cl_device_id found[MAX_DEVICES];
    cl_uint found_count = 0;
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES, found, &found_count);
    for (cl_uint j = 0; j < MIN(found_count, MAX_DEVICES) && count < MAX_DEVICES; j++)
      if (device_number(found[j], CL_DEVICE_AVAILABLE) &&
          device_number(found[j], CL_DEVICE_COMPILER_AVAILABLE))
        devices[count++] = found[j];
  }
  return count;
}

/* No query tells this: a remote CPU claims unified memory too. So the host and the device each
 * change a buffer behind the driver's back, twice, and must see the other's change. */
static bool try_shared_memory(const struct device *device) {
  static alignas(4096) volatile cl_uint words[1024];
  device_buffer buffer;
  bool shared = !device_allocate(device, sizeof words, (void *)words, &buffer);
  for (cl_uint round = 1; round <= 2 && shared; round++) {
    words[0] = round;
    words[1] = 0;
    device_enqueue_copy(device, buffer, 0, buffer, sizeof *words, sizeof *words, NULL);
    shared = !device_finish(device) && words[1] == round;
  }
  device_release_buffer(buffer);
  return shared;
}

static bool may_share_memory(cl_device_id id) {
  return device_number(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU &&
         device_number(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
}

bool discovery_open(cl_device_id id, struct device *device) {
  cl_int error;
  *device =
      (struct device){.id = id,
                      .is_cpu = device_number(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU,
                      .compute_units = (uint32_t)device_number(id, CL_DEVICE_MAX_COMPUTE_UNITS),
                      .local_memory_bytes = device_number(id, CL_DEVICE_LOCAL_MEM_SIZE),
                      .max_buffer_bytes = device_number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                      .logs_usage = has_extension(id, "cl_nv_compiler_options"),
                      .has_wide_atomics = has_extension(id, "cl_khr_int64_base_atomics") &&
                                          has_extension(id, "cl_khr_int64_extended_atomics")};
  rusticl_amend(device);
  device->context = clCreateContext(NULL, 1, &id, NULL, NULL, &error);
  if (!error)
    device->queue = clCreateCommandQueue(device->context, id, CL_QUEUE_PROFILING_ENABLE, &error);
  if (!error)
    device->rescue_queue = clCreateCommandQueue(device->context, id, 0, &error);
  device->shares_memory = !error && may_share_memory(id) && try_shared_memory(device);
  return device_succeeded(error, "open the device");
}

static bool shares_memory(cl_device_id id) {
  struct device device;
  if (!may_share_memory(id) || !discovery_open(id, &device))
    return false;
  clReleaseCommandQueue(device.queue);
  clReleaseCommandQueue(device.rescue_queue);
  clReleaseContext(device.context);
  return device.shares_memory;
}

static Hd__Device__Type type_of(cl_device_id id) {
  uint64_t type = device_number(id, CL_DEVICE_TYPE);
  if (type & CL_DEVICE_TYPE_GPU)
    return HD__DEVICE__TYPE__GPU;
  if (type & CL_DEVICE_TYPE_CPU)
    return HD__DEVICE__TYPE__CPU;
  return type & CL_DEVICE_TYPE_ACCELERATOR ? HD__DEVICE__TYPE__ACCELERATOR
                                           : HD__DEVICE__TYPE__OTHER;
}

/* Only a context can list formats. */
static Hd__ImageLimits *describe_images(cl_device_id id, struct arena *arena) {
  cl_context context = device_number(id, CL_DEVICE_IMAGE_SUPPORT)
                           ? clCreateContext(NULL, 1, &id, NULL, NULL, NULL)
                           : NULL;
  if (!context)
    return NULL;
  Hd__ImageLimits *limits = must(arena_alloc(arena, sizeof *limits));
  hd__image_limits__init(limits);
  limits->max_2d_width = device_number(id, CL_DEVICE_IMAGE2D_MAX_WIDTH);
  limits->max_2d_height = device_number(id, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
  limits->max_3d_width = device_number(id, CL_DEVICE_IMAGE3D_MAX_WIDTH);
  limits->max_3d_height = device_number(id, CL_DEVICE_IMAGE3D_MAX_HEIGHT);
  limits->max_3d_depth = device_number(id, CL_DEVICE_IMAGE3D_MAX_DEPTH);
  limits->max_buffer_pixels = device_number(id, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE);
  limits->max_layers = device_number(id, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
  limits->max_read_arguments = (uint32_t)device_number(id, CL_DEVICE_MAX_READ_IMAGE_ARGS);
  limits->max_write_arguments = (uint32_t)device_number(id, CL_DEVICE_MAX_WRITE_IMAGE_ARGS);
  limits->max_samplers = (uint32_t)device_number(id, CL_DEVICE_MAX_SAMPLERS);
  image_formats_list(context, platform_text(id, CL_PLATFORM_NAME, arena), arena, limits);
  clReleaseContext(context);
  return limits;
}

static Hd__NvidiaAttributes *describe_nvidia(cl_device_id id, struct arena *arena) {
  if (!has_extension(id, "cl_nv_device_attribute_query"))
    return NULL;
  Hd__NvidiaAttributes *nvidia = must(arena_alloc(arena, sizeof *nvidia));
  hd__nvidia_attributes__init(nvidia);
  nvidia->capability_major = (uint32_t)device_number(id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
  nvidia->capability_minor = (uint32_t)device_number(id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  nvidia->warp_size = (uint32_t)device_number(id, CL_DEVICE_WARP_SIZE_NV);
  nvidia->registers_per_group = (uint32_t)device_number(id, CL_DEVICE_REGISTERS_PER_BLOCK_NV);
  return nvidia;
}

static Hd__Device *describe(cl_device_id id, struct arena *arena) {
  enum { MAX_AXES = 16 };
  Hd__Device *info = must(arena_alloc(arena, sizeof *info));
  hd__device__init(info);
  info->type = type_of(id);
  info->name = device_text(id, CL_DEVICE_NAME, arena);
  info->vendor = device_text(id, CL_DEVICE_VENDOR, arena);
  info->platform = platform_text(id, CL_PLATFORM_NAME, arena);
  info->platform_version = platform_text(id, CL_PLATFORM_VERSION, arena);
  info->driver_version = device_text(id, CL_DRIVER_VERSION, arena);
  info->opencl_c_version = device_text(id, CL_DEVICE_OPENCL_C_VERSION, arena);
  info->extensions = device_text(id, CL_DEVICE_EXTENSIONS, arena);
  info->memory_bytes = device_number(id, CL_DEVICE_GLOBAL_MEM_SIZE);
  info->max_buffer_bytes = device_number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info->local_memory_bytes = device_number(id, CL_DEVICE_LOCAL_MEM_SIZE);
  info->max_constant_bytes = device_number(id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  info->max_group_size = device_number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  info->compute_units = (uint32_t)device_number(id, CL_DEVICE_MAX_COMPUTE_UNITS);
  info->clock_mhz = (uint32_t)device_number(id, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  info->slice_alignment = rusticl_slice_alignment(
      id, (uint32_t)device_number(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / NBBY);
  info->address_bits = (uint32_t)device_number(id, CL_DEVICE_ADDRESS_BITS);
  info->nvidia = describe_nvidia(id, arena);
  info->n_max_group_extent = 3;
  info->max_group_extent = must(arena_array(arena, MAX_AXES, sizeof(size_t)));
  clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, MAX_AXES * sizeof(size_t),
                  info->max_group_extent, NULL);
  return info;
}

void discovery_describe_all(Hd__Ready *ready, struct arena *arena) {
  cl_platform_id platforms[MAX_PLATFORMS];
  ready->n_platforms = list_platforms(platforms);
  ready->platforms = must(arena_array(arena, ready->n_platforms, sizeof(Hd__Platform *)));
  for (size_t i = 0; i < ready->n_platforms; i++)
    ready->platforms[i] = properties_of_platform(platforms[i], arena);

  cl_device_id devices[MAX_DEVICES];
  ready->n_devices = discovery_list(devices);
  ready->devices = must(arena_array(arena, ready->n_devices, sizeof(Hd__Device *)));
  for (size_t i = 0; i < ready->n_devices; i++) {
    Hd__Device *info = ready->devices[i] = describe(devices[i], arena);
    info->shares_memory = shares_memory(devices[i]);
    info->images = describe_images(devices[i], arena);
    properties_of_device(devices[i], info, arena);
    for (uint32_t id = 0; id < ready->n_platforms; id++)
      if (platforms[id] == platform_of(devices[i]))
        info->platform_id = id;
  }
}

void discovery_describe_open(const struct device *device, Hd__Ready *ready, struct arena *arena) {
  ready->n_devices = 1;
  ready->devices = must(arena_alloc(arena, sizeof(Hd__Device *)));
  ready->devices[0] = describe(device->id, arena);
  ready->devices[0]->shares_memory = device->shares_memory;
}
