/* An OpenCL driver that only answers queries, for a machine that CI does not have: a platform with
 * a discrete GPU, one with an integrated GPU, and one with no device. The GPUs claim vendors'
 * queries, and much that Heddle lacks. */
#include "proto/base/array.h"

#include <CL/cl_icd.h>
#include <stdbool.h>
#include <string.h>

struct answer {
  cl_uint name;
  const void *value;
  size_t bytes;
};

struct object {
  const cl_icd_dispatch *dispatch;
  const struct answer *answers; /* they end with a zero name */
  struct object *device;        /* of a platform, if it has one */
};

// clang-format off
#define TEXT(name, text) {name, text, sizeof(text)}
#define VALUES(name, type, ...) {name, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})}

static const struct answer of_all[] = {
    TEXT(CL_PLATFORM_VERSION, "OpenCL 3.0 mock"),
    TEXT(CL_PLATFORM_EXTENSIONS, "cl_khr_icd cl_khr_semaphore"),
    TEXT(CL_PLATFORM_ICD_SUFFIX_KHR, "MOCK"),
    VALUES(CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong, 1),
    VALUES(CL_DEVICE_TYPE, cl_device_type, CL_DEVICE_TYPE_GPU),
    VALUES(CL_DEVICE_AVAILABLE, cl_bool, CL_TRUE),
    VALUES(CL_DEVICE_COMPILER_AVAILABLE, cl_bool, CL_TRUE),
    VALUES(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint, 1500),
    VALUES(CL_DEVICE_MAX_WORK_ITEM_SIZES, size_t, 256, 256, 64),
    VALUES(CL_DEVICE_EXECUTION_CAPABILITIES, cl_device_exec_capabilities, CL_EXEC_KERNEL),
    TEXT(CL_DRIVER_VERSION, "1.2.3"),
    {0}};

static const struct answer of_discrete[] = {
    TEXT(CL_DEVICE_NAME, "discrete"),
    TEXT(CL_DEVICE_EXTENSIONS, "cl_khr_gl_sharing cl_khr_fp64 cl_nv_device_attribute_query "
                               "cl_vendor_novelty cl_khr_pci_bus_info "),
    VALUES(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, 20),
    VALUES(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, CL_FALSE),
    VALUES(CL_DEVICE_WARP_SIZE_NV, cl_uint, 32),
    VALUES(CL_DEVICE_PCI_BUS_INFO_KHR, cl_uint, 0, 65, 0, 1),
    VALUES(CL_DEVICE_TOPOLOGY_AMD, cl_uint, 1, 0, 0, 0, 0, 0x4100),
    VALUES(CL_DEVICE_UUID_KHR, cl_ulong, 0x0123456789abcdef, 42),
    VALUES(CL_DEVICE_SVM_CAPABILITIES, cl_device_svm_capabilities, 1),
    {0}};

static const struct answer of_integrated[] = {
    TEXT(CL_DEVICE_NAME, "integrated"),
    TEXT(CL_DEVICE_EXTENSIONS, "cl_intel_subgroups cl_intel_unified_shared_memory cl_khr_fp64"),
    VALUES(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, 96),
    VALUES(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, CL_TRUE),
    VALUES(CL_DEVICE_SUB_GROUP_SIZES_INTEL, size_t, 8, 16, 32),
    VALUES(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, cl_ulong, 1),
    VALUES(CL_DEVICE_PIPE_SUPPORT, cl_bool, CL_TRUE),
    TEXT(CL_DEVICE_IL_VERSION, "SPIR-V_1.2"),
    VALUES(CL_DEVICE_OPENCL_C_FEATURES, cl_name_version, {1, "__opencl_c_pipes"},
           {2, "__opencl_c_fp64"}),
    {0}};

static const cl_icd_dispatch table;
static struct object discrete = {&table, of_discrete, NULL};
static struct object integrated = {&table, of_integrated, NULL};
static struct object offered[] = {
    {&table, (const struct answer[]){TEXT(CL_PLATFORM_NAME, "First"), {0}}, &integrated},
    {&table, (const struct answer[]){TEXT(CL_PLATFORM_NAME, "Empty"), {0}}, NULL},
    {&table, (const struct answer[]){TEXT(CL_PLATFORM_NAME, "Last"), {0}}, &discrete}};
// clang-format on

static cl_int give(struct answer answer, size_t room, void *value, size_t *size) {
  if (!answer.name || (value && room < answer.bytes))
    return CL_INVALID_VALUE;
  if (value)
    memcpy(value, answer.value, answer.bytes);
  if (size)
    *size = answer.bytes;
  return CL_SUCCESS;
}

static struct answer find(const struct object *object, cl_uint name) {
  const struct answer *answer = object->answers;
  while (answer->name && answer->name != name)
    answer++;
  for (answer = answer->name ? answer : of_all; answer->name && answer->name != name;)
    answer++;
  return *answer;
}

static cl_int platform_info(cl_platform_id id, cl_uint name, size_t room, void *value,
                            size_t *size) {
  return name < CL_DEVICE_TYPE ? give(find((struct object *)id, name), room, value, size)
                               : CL_INVALID_VALUE;
}

static cl_int device_info(cl_device_id id, cl_uint name, size_t room, void *value, size_t *size) {
  struct object *device = (struct object *)id;
  struct object *platform = device == &integrated ? &offered[0] : &offered[2];
  if (name == CL_DEVICE_PLATFORM)
    return give((struct answer){name, &platform, sizeof(void *)}, room, value, size);
  return name >= CL_DEVICE_TYPE ? give(find(device, name), room, value, size) : CL_INVALID_VALUE;
}

static cl_int device_ids(cl_platform_id id, cl_device_type type, cl_uint room,
                         cl_device_id *devices, cl_uint *count) {
  struct object *device = ((struct object *)id)->device;
  bool found = device && type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT);
  if (count)
    *count = found;
  if (found && room)
    *devices = (cl_device_id)device;
  return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int platform_ids(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
  for (cl_uint i = 0; i < room && i < COUNT(offered); i++)
    platforms[i] = (cl_platform_id)&offered[i];
  if (count)
    *count = COUNT(offered);
  return CL_SUCCESS;
}

static const cl_icd_dispatch table = {.clGetPlatformInfo = platform_info,
                                      .clGetDeviceIDs = device_ids,
                                      .clGetDeviceInfo = device_info};

void *clGetExtensionFunctionAddress(const char *func_name) {
  if (strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0)
    return (void *)platform_ids;
  return strcmp(func_name, "clGetPlatformInfo") == 0 ? (void *)platform_info : NULL;
}
