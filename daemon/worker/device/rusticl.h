/* What a worker must know about Mesa's Rusticl, and no query tells.
 *
 * Rusticl is one driver for many devices. Its CPU, llvmpipe, is an emulated GPU: work items run
 * side by side in the lanes of a vector, as a GPU's do in a warp. */
#pragma once

#include "daemon/worker/device/device.h"

/* Corrects what the queries have said about a device, if it is one of Rusticl's. */
void rusticl_amend(struct device *device);

/* The alignment that a sub-buffer needs, in bytes. Rusticl states a larger one than it demands, and
 * programs rely on that. Any other driver gets the `stated` one. */
uint32_t rusticl_slice_alignment(cl_device_id id, uint32_t stated);
