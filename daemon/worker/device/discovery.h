/* Finds, opens and describes OpenCL devices. The daemon loads no driver, so it learns what the
 * machine has from a worker that only describes every device and then exits. Later it names a
 * device to a new worker by its place in that list. */
#pragma once

#include "daemon/worker/device/device.h"
#include "proto/base/arena.h"
#include "proto/messages/rules.h"

/* Lists every available device that can compile, in the loader's order. */
size_t discovery_list(cl_device_id devices[MAX_DEVICES]);

/* Makes a context and queues, which last as long as the process. */
bool discovery_open(cl_device_id id, struct device *device);

/* If the caller has opened the device, it passes that as `open`. With NULL, the device is opened
 * for a moment, to list its image formats and to try whether it shares memory. */
Hd__Device *discovery_describe(cl_device_id id, const struct device *open, struct arena *arena);
