/* The two steps that merge what devices with separate memories wrote. */
#pragma once

#include "daemon/worker/device/discovery.h"

bool merge_fold(const struct opencl *cl, const Hd__Merge *merge);
bool merge_apply(const Hd__Merge *merge);
