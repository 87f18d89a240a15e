/* Lowers the *collectives*: the functions that all threads of a work-group, or the lanes of a
 * sub-group, compute together. None is left to the driver, so they run on any device.
 *
 * Each thread has an *exchange* in its frame. A call is cut into three steps. Every thread *offers*
 * its value there. Once they have met, one of them *serves* them all: it reads the offers in order,
 * and writes each one's result. Then every thread *takes* its own. So a result does not depend on
 * the schedule, and the exchange needs no local memory and makes no access that an instrument sees.
 *
 *   work_group_reduce_add(x)      offer(x); barrier(0); serve(); barrier(0); take()
 *   sub_group_reduce_add(x)       offer(x); LOCKSTEP    serve();             take()
 *
 * A sub-group is a warp, and its functions act among the lanes that are at the call together. So a
 * kernel that has one gets simulated warps if it would have had none. Only those need the point.
 *
 * daemon/worker/engine/collectives.cl has the other half. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* The two passes. The first cuts the calls into steps, and settles the kind of warps. The second
 * comes once there are objects. */
void cut_collectives(struct lowering *lowering);
void add_exchange(struct lowering *lowering);

/* Writes a step, and returns its value, if it has one. It refuses a call that has not been cut. */
const char *write_collective(struct lowering *lowering, LLVMValueRef call);
