#include "proto/messages/lacking.h"

#include "proto/base/text.h"

#include <CL/cl_ext.h>
#include <fnmatch.h>

/* The extensions that work. */
static const char *const offered_extensions[] = {
    /* These only add to the kernels' language, which the real driver compiles. */
    "cl_khr_3d_image_writes",
    "cl_khr_async_work_group_copy_fence",
    "cl_khr_byte_addressable_store",
    "cl_khr_expect_assume",
    "cl_khr_extended_async_copies",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_int64",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_khr_select_fprounding_mode",
    "cl_khr_subgroup_*",
    "cl_khr_work_group_uniform_arithmetic",
    "cl_khr_*_atomics",
    "cles_khr_int64",
    "cl_clang_*",
    "cl_ext_float_atomics",
    "cl_amd_fp64",
    "cl_amd_media_ops*",
    "cl_amd_popcnt",
    "cl_amd_printf",
    "cl_amd_vec3",
    "cl_arm_core_id",
    "cl_arm_integer_dot_product_*",
    "cl_intel_bfloat16_conversions",
    "cl_intel_dot_accumulate",
    "cl_intel_global_float_atomics",
    "cl_intel_media_block_io",
    "cl_intel_printf",
    "cl_intel_split_work_group_barrier",
    "cl_intel_subgroup*",
    "cl_intel_vec_len_hint",
    "cl_nv_compiler_options",
    "cl_nv_copy_opts",
    "cl_nv_pragma_unroll",
    "cl_qcom_dot_product8",
    "cl_qcom_reqd_sub_group_size",
    "cl_qcom_subgroup_*",
    /* These only add queries. */
    "cl_khr_device_uuid",
    "cl_khr_extended_versioning",
    "cl_khr_pci_bus_info",
    "cl_*_device_attribute_query",
    /* Heddle's driver has the calls and properties of these. */
    "cl_khr_create_command_queue",
    "cl_khr_icd",
    "cl_khr_priority_hints",
    "cl_khr_subgroups",
    "cl_khr_throttle_hints",
    "cl_intel_required_subgroup_size",
    "cl_nv_create_buffer",
};

static const char *const lacking_features[] = {"__opencl_c_pipes", "__opencl_c_device_enqueue"};

#define ZERO(name, type)                                                                           \
  { name, name, ABSENCE_ZERO, sizeof(type) }
#define EMPTY(name)                                                                                \
  { name, name, ABSENCE_EMPTY, 0 }
#define UNKNOWN(first, last)                                                                       \
  { first, last, ABSENCE_UNKNOWN, 0 }

/* The names of provisional extensions' queries differ between versions of the headers, so those
 * are given as the numbers that Khronos's registry reserves for them. */
static const struct lacking_query queries[] = {
    /* Shared virtual memory, with Arm's and Intel's forms. */
    ZERO(CL_DEVICE_SVM_CAPABILITIES, cl_device_svm_capabilities),
    UNKNOWN(CL_DEVICE_SVM_CAPABILITIES_ARM, CL_DEVICE_SVM_CAPABILITIES_ARM),
    UNKNOWN(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL),
    /* Pipes. */
    ZERO(CL_DEVICE_PIPE_SUPPORT, cl_bool),
    ZERO(CL_DEVICE_MAX_PIPE_ARGS, cl_uint),
    ZERO(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint),
    ZERO(CL_DEVICE_PIPE_MAX_PACKET_SIZE, cl_uint),
    /* Queues on the device. */
    ZERO(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, cl_device_device_enqueue_capabilities),
    ZERO(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, cl_command_queue_properties),
    ZERO(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint),
    ZERO(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, cl_uint),
    ZERO(CL_DEVICE_MAX_ON_DEVICE_QUEUES, cl_uint),
    ZERO(CL_DEVICE_MAX_ON_DEVICE_EVENTS, cl_uint),
    /* SPIR and SPIR-V. */
    ZERO(CL_DEVICE_IL_VERSION, char),
    EMPTY(CL_DEVICE_ILS_WITH_VERSION),
    UNKNOWN(CL_DEVICE_SPIR_VERSIONS, CL_DEVICE_SPIR_VERSIONS),
    UNKNOWN(0x12B9, 0x12BB),
    /* Sub-devices. */
    ZERO(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, cl_uint),
    ZERO(CL_DEVICE_PARTITION_PROPERTIES, cl_device_partition_property),
    ZERO(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, cl_device_affinity_domain),
    UNKNOWN(CL_DEVICE_PARENT_DEVICE_EXT, CL_DEVICE_PARTITION_STYLE_EXT),
    /* Built-in kernels. */
    ZERO(CL_DEVICE_BUILT_IN_KERNELS, char),
    EMPTY(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION),
    /* Two-dimensional images over buffers. */
    ZERO(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, cl_uint),
    ZERO(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint),
    /* Command buffers. */
    UNKNOWN(0x1299, 0x12B8),
    /* Semaphores and external memory, and ending a context. */
    UNKNOWN(0x2030, 0x206F),
};

static bool is_among(const char *name, const char *const *patterns, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (fnmatch(patterns[i], name, 0) == 0)
      return true;
  return false;
}

bool lacking_name(const char *name) {
  if (starts_with(name, "cl_") || starts_with(name, "cles_"))
    return !is_among(name, offered_extensions, COUNT(offered_extensions));
  return is_among(name, lacking_features, COUNT(lacking_features));
}

const struct lacking_query *lacking_query(uint32_t name) {
  static const struct lacking_query present = {.absence = ABSENCE_NONE};
  for (size_t i = 0; i < COUNT(queries); i++)
    if (name >= queries[i].first && name <= queries[i].last)
      return &queries[i];
  return &present;
}
