/* The platforms and devices that a program sees. They are made once, from the daemon's list, and
 * last as long as the process.
 *
 * Under `heddle exec`, Heddle's driver is the only one that the loader opens, and it stands in for
 * all the real ones: it shows each real platform, even one without devices, in the order in which
 * the daemon's loader listed them. A driver that is registered beside the real ones shows one
 * platform, named Heddle, with all devices. So does `heddle exec --all-devices`, whose added device
 * belongs to no real platform. */
#pragma once

#include "objects.h"

/* Under `heddle exec` this connects to the daemon. The platform named Heddle does that only when it
 * is asked for devices, so a program that passes it over starts no daemon. */
cl_platform_id platforms_list(cl_uint *count);

cl_device_id *platform_devices(cl_platform_id platform, cl_uint *count);

/* As clGetDeviceIDs(). */
cl_int platform_choose(cl_platform_id platform, cl_device_type type, cl_uint room,
                       cl_device_id *chosen, cl_uint *count);

/* The platform itself, the first if it is NULL, or NULL if it is no platform. */
cl_platform_id platform_or_default(cl_platform_id platform);
