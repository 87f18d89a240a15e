/* The worker's resumable jobs. See worker.proto. Each step reports its own success, or refuses. */
#pragma once

#include "daemon/worker/device/discovery.h"

/* Keeps a piece for the Begin that follows. It is no step. */
void resumable_take_unset(const Hd__Unset *piece);

bool resumable_begin(const struct opencl *cl, const Hd__Begin *begin);
bool resumable_advance(const Hd__Advance *order);
bool resumable_ask(const Hd__Ask *ask);

/* Takes any id. */
void resumable_end(uint64_t id);
