/* The calls that list platforms and devices, and that ask about a platform. */
#include "platform.h"

#include "real_answers.h"

cl_platform_id platform_or_default(cl_platform_id platform) {
  cl_uint count;
  cl_platform_id first = platforms_list(&count);
  if (!platform)
    return count ? first : NULL;
  return is_a(platform, PLATFORM) ? platform : NULL;
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
  REQUIRE(platforms ? num_entries > 0 : num_platforms != NULL, CL_INVALID_VALUE);
  cl_uint count;
  cl_platform_id all = platforms_list(&count);
  if (num_platforms)
    *num_platforms = count;
  for (cl_uint i = 0; platforms && i < count && i < num_entries; i++)
    platforms[i] = &all[i];
  return count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                              cl_uint *num_platforms) {
  return clGetPlatformIDs(num_entries, platforms, num_platforms);
}

cl_int platform_choose(cl_platform_id platform, cl_device_type type, cl_uint room,
                       cl_device_id *chosen, cl_uint *count) {
  const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                               CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  REQUIRE(type & known, CL_INVALID_DEVICE_TYPE);
  cl_uint total;
  cl_uint found = 0;
  cl_device_id *all = platform_devices(platform, &total);
  for (cl_uint i = 0; i < total; i++) {
    cl_device_type own = device_number(all[i], CL_DEVICE_TYPE);
    own = i ? own & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT : own | CL_DEVICE_TYPE_DEFAULT;
    if (!(type & own))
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
                      cl_device_id *devices, cl_uint *num_devices) {
  platform = platform_or_default(platform);
  REQUIRE(platform, CL_INVALID_PLATFORM);
  REQUIRE(devices ? num_entries > 0 : num_devices != NULL, CL_INVALID_VALUE);
  return platform_choose(platform, device_type, devices ? num_entries : 0, devices, num_devices);
}

static cl_int describe_heddle(cl_platform_info name, struct answer answer) {
  static const cl_name_version icd = {CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"};
  switch (name) {
  case CL_PLATFORM_PROFILE:
    return give_text(answer, "FULL_PROFILE");
  case CL_PLATFORM_VERSION:
    return give_text(answer, "OpenCL 3.0 Heddle " HEDDLE_VERSION);
  case CL_PLATFORM_NUMERIC_VERSION:
    return GIVE(cl_version, CL_MAKE_VERSION(3, 0, 0));
  case CL_PLATFORM_NAME:
  case CL_PLATFORM_VENDOR:
    return give_text(answer, "Heddle");
  case CL_PLATFORM_EXTENSIONS:
    return give_text(answer, icd.name);
  case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
    return give(answer, &icd, sizeof icd);
  case CL_PLATFORM_HOST_TIMER_RESOLUTION:
    return GIVE(cl_ulong, 1);
  case CL_PLATFORM_ICD_SUFFIX_KHR:
    return give_text(answer, "HEDDLE");
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *value,
                         size_t *size) {
  struct answer answer = {room, value, size};
  platform = platform_or_default(platform);
  REQUIRE(platform, CL_INVALID_PLATFORM);
  return platform->is_real ? give_real_platform_answer(platform, name, answer)
                           : describe_heddle(name, answer);
}

cl_int clUnloadCompiler(void) {
  return CL_SUCCESS;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform) {
  return is_a(platform, PLATFORM) ? CL_SUCCESS : CL_INVALID_PLATFORM;
}
