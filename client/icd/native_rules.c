#include "native_rules.h"

#define RECTANGLES                                                                                 \
  CL_COMMAND_READ_BUFFER_RECT, CL_COMMAND_WRITE_BUFFER_RECT, CL_COMMAND_COPY_BUFFER_RECT

static const struct native_rules known[] = {
    {.platform = "Portable Computing Language",
     .checks_total_first = true,
     .axis_error = CL_INVALID_WORK_ITEM_SIZE,
     .needs_local_until = 5,
     .takes_zero_local = true,
     .never_empty =
         (const cl_command_type[]){RECTANGLES, CL_COMMAND_MAP_BUFFER, CL_COMMAND_COPY_BUFFER,
                                   CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_COMMAND_COPY_BUFFER_TO_IMAGE,
                                   0}},
    {.platform = "rusticl",
     .kernel_limit = LIMIT_IF_MEANINGFUL,
     .axis_error = CL_INVALID_WORK_ITEM_SIZE,
     .takes_zero_local = true,
     .never_empty = (const cl_command_type[]){RECTANGLES, CL_COMMAND_MAP_BUFFER, 0}},
    {.platform = "NVIDIA CUDA",
     .kernel_limit = LIMIT_BY_REGISTERS,
     .checks_total_first = true,
     .axis_error = CL_INVALID_KERNEL_ARGS,
     .takes_any_origin = true,
     .needs_local_until = 580},
};

const struct native_rules *native_rules_of(cl_device_id device) {
  static const struct native_rules others = {.axis_error = CL_INVALID_WORK_ITEM_SIZE};
  for (size_t i = 0; i < COUNT(known); i++)
    if (strcmp(device->members->info.platform, known[i].platform) == 0)
      return &known[i];
  return &others;
}

bool native_accepts_origin(cl_device_id device, size_t origin) {
  return origin % device->info.slice_alignment == 0 ||
         (device->member_count == 1 && native_rules_of(device)->takes_any_origin);
}

bool native_accepts_empty(const struct native_rules *rules, cl_command_type type) {
  for (const cl_command_type *refused = rules->never_empty; refused && *refused; refused++)
    if (*refused == type)
      return false;
  return true;
}
