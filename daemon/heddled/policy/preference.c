#include "daemon/heddled/policy/preference.h"

#include "proto/messages/device.h"

#include <CL/cl_ext.h>
#include <sys/param.h>

enum rank { OTHER, CPU, ACCELERATOR, INTEGRATED_GPU, DISCRETE_GPU };

static enum rank rank_of(const Hd__Device *device) {
  switch (device->type) {
  case HD__DEVICE__TYPE__GPU:
    return device_property_number(device, CL_DEVICE_HOST_UNIFIED_MEMORY) ||
                   device_property_number(device, CL_DEVICE_INTEGRATED_MEMORY_NV)
               ? INTEGRATED_GPU
               : DISCRETE_GPU;
  case HD__DEVICE__TYPE__ACCELERATOR:
    return ACCELERATOR;
  case HD__DEVICE__TYPE__CPU:
    return CPU;
  default:
    return OTHER;
  }
}

static uint64_t cycles(const Hd__Device *device) {
  return (uint64_t)device->compute_units * MAX(device->clock_mhz, 1);
}

bool device_is_preferred(const Hd__Device *a, const Hd__Device *b) {
  return rank_of(a) != rank_of(b) ? rank_of(a) > rank_of(b) : cycles(a) > cycles(b);
}
