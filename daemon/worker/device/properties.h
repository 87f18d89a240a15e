/* Collects a driver's raw answers about a device or a platform, so that Heddle's OpenCL driver can
 * repeat them. No query lists the queries that a driver knows, and vendors add undocumented ones,
 * so every name in the ranges that OpenCL uses is tried. That takes under a millisecond. */
#pragma once

#include "daemon/worker/device/device.h"
#include "proto/base/arena.h"
#include "proto/heddle.pb-c.h"

/* Leaves out the answers that are handles, which mean nothing in another process. */
void properties_of_device(cl_device_id id, Hd__Device *device, struct arena *arena);

Hd__Platform *properties_of_platform(cl_platform_id id, struct arena *arena);
