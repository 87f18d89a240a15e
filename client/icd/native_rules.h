/* Where drivers differ on which commands they refuse, and with which code.
 *
 * A command reaches the device's own driver long after the program's call has returned, so that
 * driver cannot be asked. This table says what it would have answered. It holds what each driver
 * was seen to do. One that it does not know is taken to accept every empty command. */
#pragma once

#include "objects.h"

/* How large a group may be, within the device's limits. */
enum kernel_limit {
  LIMIT_AS_REPORTED,   /* up to CL_KERNEL_WORK_GROUP_SIZE */
  LIMIT_IF_MEANINGFUL, /* the same, unless that merely repeats the preferred multiple */
  LIMIT_BY_REGISTERS,  /* past that too, if the group's registers fit */
};

struct native_rules {
  const char *platform;
  enum kernel_limit kernel_limit;
  bool checks_total_first; /* of a group that is too large both in all and on an axis */
  cl_int axis_error;       /* for one that is too large on an axis */
  bool takes_zero_local;   /* a local size of 0 means that none is given */
  bool takes_any_origin;   /* of a sub-buffer, whatever CL_DEVICE_MEM_BASE_ADDR_ALIGN says */
  /* Up to this major version, a kernel's required size must also be given at the launch. */
  unsigned long needs_local_until;
  const cl_command_type *never_empty; /* these fail if their size is 0; it ends with 0 */
};

/* Never NULL. A device that stands for several has the rules of the first. */
const struct native_rules *native_rules_of(cl_device_id device);

/* Whether a sub-buffer may start there. */
bool native_accepts_origin(cl_device_id device, size_t origin);

bool native_accepts_empty(const struct native_rules *rules, cl_command_type type);
