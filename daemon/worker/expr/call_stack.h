/* Finds the calls that a thread is in, where its point does not tell.
 *
 * The map's scopes give the calls that were inlined. A kept function has one copy for all its
 * callers, so each of those notes in the frame which call it is making. */
#pragma once

#include "daemon/worker/expr/debuggee.h"

/* The CALL point through which a thread has entered a kept function that it is in. */
uint32_t call_into(struct debuggee *debuggee, uint32_t slot, uint32_t item, uint32_t function);

/* How many calls a thread at that point is in, counting the kernel's. */
uint32_t call_depth(struct debuggee *debuggee, uint32_t slot, uint32_t item, uint32_t point);
