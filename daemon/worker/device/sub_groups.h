/* Asks the driver about sub-groups. */
#pragma once

#include "daemon/worker/device/device.h"

/* This is an operation. It succeeds even if the driver's answer is an error code. */
bool sub_groups_ask(const struct device *device, const Hd__AskSubGroups *question);

/* The size of the sub-groups that the driver cuts a group into, for a kernel that requires none. It
 * is 0 if the driver has no sub-groups. */
uint32_t sub_groups_native_size(const struct device *device, const uint64_t local[3]);
