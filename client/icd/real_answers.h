/* Repeats what the real driver said about a platform or a device, less what Heddle lacks
 * (proto/messages/lacking.h). A query that the real driver refuses is refused. */
#pragma once

#include "objects.h"

cl_int give_real_platform_answer(cl_platform_id platform, cl_platform_info name,
                                 struct answer answer);

/* The device that stands for all gives the answers of the best of them, with just the extensions
 * and features that all have. */
cl_int give_real_device_answer(cl_device_id device, cl_device_info name, struct answer answer);
