/* Speeds up large transfers to and from a device with memory of its own.
 *
 * A GPU's link runs several times faster from pinned memory, but a client's pages cannot be pinned
 * through OpenCL. So each of several threads has two pinned bounce buffers: it copies a chunk into
 * one while the device takes the chunk in the other. The threads share one queue, because OpenCL
 * does not define what happens when several queues write one buffer at once. */
#pragma once

#include "daemon/worker/device/device.h"

enum direction { TO_DEVICE, TO_HOST };

/* Returns when the bytes have arrived. No command that uses `buffer` may be under way. */
bool staging_transfer(const struct device *device, device_buffer buffer, size_t offset,
                      size_t bytes, uint8_t *host, enum direction direction);
