/* Passes a question about a kernel's sub-groups on to the driver. */
#pragma once

#include "daemon/worker/device/device.h"

/* This is an operation. It succeeds even if the driver's answer is an error code. */
bool sub_groups_ask(const struct device *device, const Hd__AskSubGroups *question);
