/* Finds out what a device can do with images. Drivers claim some things that do not work, so the
 * answers rest on a trial where one is possible, and on known faults otherwise. */
#pragma once

#include "daemon/worker/device/device.h"
#include "proto/base/arena.h"
#include "proto/messages/image.h"

cl_mem_object_type image_object_type(Hd__Image__Type type);

/* Adds the formats of OpenCL 1.2 that the context's kernels can both read and write. */
void image_formats_list(cl_context context, const char *platform, struct arena *arena,
                        Hd__ImageLimits *limits);

/* Whether an image made with CL_MEM_USE_HOST_PTR needs no map or unmap to be coherent. */
bool images_work_in_place(const struct device *device);

/* Fails for an image or sampler parameter that the driver would take for a plain pointer. */
bool image_parameter_works(cl_device_id device, cl_kernel kernel, cl_uint index);
