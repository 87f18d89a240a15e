/* Reads what a driver said about a device or a platform. Its raw answers travel as properties, each
 * under the name that clGetDeviceInfo() or clGetPlatformInfo() took. */
#pragma once

#include "proto/heddle.pb-c.h"

/* NULL if the driver did not answer. The value may be unaligned. */
const ProtobufCBinaryData *device_property(const Hd__Device *device, uint32_t name);
const ProtobufCBinaryData *platform_property(const Hd__Platform *platform, uint32_t name);

/* The answer to a query for an integer, a flag or a bit field; 0 if there is none. */
uint64_t device_property_number(const Hd__Device *device, uint32_t name);
