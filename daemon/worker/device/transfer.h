/* The operations that move bytes: between the host and the device, and on the device. Most are only
 * enqueued. A large upload or download goes through staging.h, and has ended when it returns. */
#pragma once

#include "daemon/worker/device/device.h"

bool transfer_upload(const struct device *device, const Hd__Transfer *transfer);
bool transfer_download(const struct device *device, const Hd__Transfer *transfer);
bool transfer_copy(const struct device *device, const Hd__Copy *copy);
bool transfer_fill(const struct device *device, const Hd__Fill *fill);
