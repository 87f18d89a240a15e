/* Writes the jump by which a thread that resumes gets back to its point in one function.
 *
 * If the point is in a function that this one calls, the goal is the call. With warps, the thread
 * must also enter each region around its point, together with the other lanes that are going there,
 * so that they wait for each other at its join. Every test on the way compares with a region's
 * bounds, so those lanes take the same branches. */
#pragma once

#include "daemon/worker/engine/specialise.h"

/* `number` is that of the function. */
void resume_write(FILE *text, const struct engine *engine, uint32_t number, enum build_kind kind);
