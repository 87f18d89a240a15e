/* The pass that finds the loops in which a lane may be waiting for another lane of its own warp.
 *
 *   while (atomic_cmpxchg(lock, 0, 1)) {}
 *
 * The lane that gets the lock waits at the loop's join for the others, which wait for the lock.
 *
 * A loop *spins* if it polls shared memory, with an atomic or a volatile read, and whether it ends
 * depends on such a value. Its LOOP point becomes a SPIN point. After so many trips, its
 * *patience*, a lane steps aside there: the rest of its warp goes on without it, and it resumes
 * when they can go no further. That parts the warp, so only a loop that looks like a lock has
 * little patience. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void mark_spins(struct lowering *lowering);

void write_spin(struct lowering *lowering, uint32_t point);

/* Comes before each jump. One into a spinning loop starts its count of trips. */
void write_spin_entry(struct lowering *lowering, LLVMValueRef branch, LLVMBasicBlockRef target);
