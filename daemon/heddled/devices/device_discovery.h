/* Finds the machine's devices, or tests whether one of them can be opened. The daemon never loads a
 * driver, so it starts a worker for just this purpose, takes its one answer, and kills it.
 * service/health.c decides when to do so. */
#pragma once

#include "daemon/common/worker.pb-c.h"
#include "daemon/heddled/devices/device.h"

/* Either `found` has at least one device, or it is NULL and `failure` says why. Both last for the
 * call. */
typedef void discovery_callback(struct device *device, const Hd__Ready *found, const char *failure);

/* Opens that device, or lists them all if it is NULL. `done` is called once, perhaps before this
 * returns, unless the discoveries are abandoned. */
void discovery_start(struct device *device, discovery_callback *done);

/* Call it once a pass. */
void discovery_advance(void);

void discovery_abandon(void);
