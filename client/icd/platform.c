/* Heddle's one OpenCL platform. Listing its devices is what connects the process to the daemon. */
#include "objects.h"

#include <stdio.h>
#include <sys/param.h>

enum { MAX_DEVICES = 65 };

struct _cl_platform_id the_platform = {{.dispatch = &dispatch_table, .kind = PLATFORM}};
heddle_connection *connection;

static struct _cl_device_id devices[MAX_DEVICES];
static cl_device_id device_list[MAX_DEVICES];
static cl_uint device_count;

/* Those that only add to the kernels' language work through the daemon. */
static const char *const language_extensions[] = {
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_fp16",
    "cl_khr_fp64",
};

static char *common_extensions(const struct _cl_device_id *first, size_t count) {
  char *text = NULL;
  size_t size;
  FILE *list = open_memstream(&text, &size);
  for (size_t i = 0; list && i < COUNT(language_extensions); i++) {
    bool common = true;
    for (size_t j = 0; j < count; j++)
      common &= strstr(first[j].info.extensions, language_extensions[i]) != NULL;
    if (common)
      fprintf(list, "%s%s", ftell(list) ? " " : "", language_extensions[i]);
  }
  if (list)
    fclose(list);
  return text;
}

static void tighten(heddle_device_info *all, const heddle_device_info *one) {
  all->memory_bytes = MIN(all->memory_bytes, one->memory_bytes);
  all->max_buffer_bytes = MIN(all->max_buffer_bytes, one->max_buffer_bytes);
  all->local_memory_bytes = MIN(all->local_memory_bytes, one->local_memory_bytes);
  all->max_constant_bytes = MIN(all->max_constant_bytes, one->max_constant_bytes);
  all->max_group_size = MIN(all->max_group_size, one->max_group_size);
  for (int axis = 0; axis < 3; axis++)
    all->max_group_extent[axis] = MIN(all->max_group_extent[axis], one->max_group_extent[axis]);
  all->slice_alignment = MAX(all->slice_alignment, one->slice_alignment);
  all->compute_units += one->compute_units;
  all->shares_memory &= one->shares_memory;
  all->images = one->images ? all->images : NULL;
}

/* It takes its type and its other properties from the best of them. */
static void add_all_devices(struct _cl_device_id *all, size_t count) {
  size_t best = 0;
  while (best + 1 < count && !devices[best].info.automatic)
    best++;
  *all = (struct _cl_device_id){.object = {.dispatch = &dispatch_table, .kind = DEVICE},
                                .info = devices[best].info,
                                .selection.placement = HEDDLE_PLACE_ALL,
                                .extensions = common_extensions(devices, count)};
  all->info.name = "All devices";
  all->info.compute_units = 0;
  for (size_t i = 0; i < count; i++)
    tighten(&all->info, &devices[i].info);
  device_list[device_count++] = all;
}

static void print_output(void *context, uint64_t job, const char *text, size_t length) {
  (void)context, (void)job;
  fwrite(text, 1, length, stdout);
  fflush(stdout);
}

static void find_devices(void) {
  const heddle_connect_options options =
      HEDDLE_OPTIONS(heddle_connect_options, .on_output = print_output);
  uint32_t count = 0;
  if (translate(NULL, heddle_connect(&options, &connection), CL_INVALID_VALUE) ||
      heddle_device_count(connection, &count))
    return;
  count = MIN(count, MAX_DEVICES - 1);
  for (uint32_t id = 0; id < count; id++) {
    const heddle_device_info *info;
    if (heddle_device_get(connection, id, &info))
      return;
    devices[id] = (struct _cl_device_id){.object = {.dispatch = &dispatch_table, .kind = DEVICE},
                                         .info = *info,
                                         .selection = {HEDDLE_PLACE_LIST, 1, &info->id}};
    devices[id].extensions = common_extensions(&devices[id], 1);
  }
  const char *all = getenv("HEDDLE_ALL_DEVICES");
  if (all && strcmp(all, "1") == 0)
    add_all_devices(&devices[count], count);
  /* Many programs take the first, so the best kind leads. */
  for (int automatic = 1; automatic >= 0; automatic--)
    for (uint32_t id = 0; id < count; id++)
      if (devices[id].info.automatic == automatic)
        device_list[device_count++] = &devices[id];
}

cl_device_id *platform_devices(cl_uint *count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_devices);
  *count = device_count;
  return device_list;
}

cl_int platform_choose(cl_device_type type, cl_uint room, cl_device_id *chosen, cl_uint *count) {
  const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                               CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  REQUIRE(type == CL_DEVICE_TYPE_ALL || (type && !(type & ~known)), CL_INVALID_DEVICE_TYPE);
  cl_uint total;
  cl_uint found = 0;
  cl_device_id *all = platform_devices(&total);
  for (cl_uint i = 0; i < total; i++) {
    cl_device_type own = 0;
    clGetDeviceInfo(all[i], CL_DEVICE_TYPE, sizeof own, &own, NULL);
    if (!(type & (own | (i ? 0 : CL_DEVICE_TYPE_DEFAULT))))
      continue;
    if (found < room)
      chosen[found] = all[i];
    found++;
  }
  if (count)
    *count = found;
  return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *chosen, cl_uint *num_devices) {
  REQUIRE(!platform || platform == &the_platform, CL_INVALID_PLATFORM);
  REQUIRE(chosen ? num_entries > 0 : num_devices != NULL, CL_INVALID_VALUE);
  return platform_choose(device_type, chosen ? num_entries : 0, chosen, num_devices);
}

/* A worker that found this driver among the machine's would be a client of its own daemon. */
cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
  REQUIRE(platforms ? num_entries > 0 : num_platforms != NULL, CL_INVALID_VALUE);
  bool offered = !getenv("HEDDLE_IN_WORKER");
  if (num_platforms)
    *num_platforms = offered;
  REQUIRE(offered, CL_PLATFORM_NOT_FOUND_KHR);
  if (platforms)
    platforms[0] = &the_platform;
  return CL_SUCCESS;
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                              cl_uint *num_platforms) {
  return clGetPlatformIDs(num_entries, platforms, num_platforms);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *value,
                         size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(!platform || platform == &the_platform, CL_INVALID_PLATFORM);
  switch (name) {
  case CL_PLATFORM_PROFILE:
    return give_text(answer, "FULL_PROFILE");
  case CL_PLATFORM_VERSION:
    return give_text(answer, "OpenCL 1.2 Heddle " HEDDLE_VERSION);
  case CL_PLATFORM_NAME:
  case CL_PLATFORM_VENDOR:
    return give_text(answer, "Heddle");
  case CL_PLATFORM_EXTENSIONS:
    return give_text(answer, "cl_khr_icd");
  case CL_PLATFORM_ICD_SUFFIX_KHR:
    return give_text(answer, "HEDDLE");
  default:
    return CL_INVALID_VALUE;
  }
}

void *clGetExtensionFunctionAddress(const char *name) {
  if (name && strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
    return (void *)clIcdGetPlatformIDsKHR;
  return name && strcmp(name, "clGetPlatformInfo") == 0 ? (void *)clGetPlatformInfo : NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
  return platform == &the_platform ? clGetExtensionFunctionAddress(name) : NULL;
}

cl_int clUnloadCompiler(void) {
  return CL_SUCCESS;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform) {
  return platform == &the_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}
