/* Moving bytes: between the host and the device, and on the device. Each function is a step. */
#pragma once

#include "daemon/worker/device/discovery.h"

bool transfer_upload(const struct opencl *cl, const Hd__Transfer *transfer);
bool transfer_download(const struct opencl *cl, const Hd__Transfer *transfer);
bool transfer_copy(const struct opencl *cl, const Hd__Copy *copy);
bool transfer_fill(const struct opencl *cl, const Hd__Fill *fill);
