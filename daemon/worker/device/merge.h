/* Merges what the devices of a split job wrote to their own copies of one buffer.
 *
 * Each device's worker folds the difference between its copy and the host's into a delta that they
 * share, and one of them then applies the delta to the host's pages. A fold reports a conflict if
 * two devices have changed the same unit in different ways. Each function is an operation. */
#pragma once

#include "daemon/worker/device/device.h"

bool merge_fold(const struct device *device, const Hd__Merge *merge);
bool merge_apply(const Hd__Merge *merge);
