/* Finds, opens and describes OpenCL devices. The daemon loads no driver, so it learns what the
 * machine has from a worker that only describes every device and then exits. Later it names a
 * device to a new worker by its place in that list. */
#pragma once

#include "daemon/common/worker.pb-c.h"
#include "daemon/worker/device/device.h"
#include "proto/base/arena.h"
#include "proto/messages/rules.h"

/* Lists every available device that can compile, in the loader's order. */
size_t discovery_list(cl_device_id devices[MAX_DEVICES]);

/* Makes a context and queues, which last as long as the process. */
bool discovery_open(cl_device_id id, struct device *device);

/* Describes every platform and device in full. Each device is opened for a moment, to list its
 * image formats and to try whether it shares memory. */
void discovery_describe_all(Hd__Ready *ready, struct arena *arena);

/* Says enough of one device for the daemon to see that it is the one that was meant. */
void discovery_describe_open(const struct device *device, Hd__Ready *ready, struct arena *arena);
