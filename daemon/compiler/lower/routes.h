/* Writes jumps, and the entries and joins of the regions that joins.h has found.
 *
 * The lanes that enter a region note who they are, in a mask, and wait for each other at its join.
 * So all of them must get there. A lane that jumps further, as by `break`, or that leaves the
 * kernel, goes by way of each join around it, with its goal in the variable `onward`.
 *
 *     ENTER(mask30, REGION_LOOPS);
 *     ...
 *     onward = 50; goto join30;                a jump to block 50
 *     ...
 *   block30:
 *   join30:
 *     JOIN(mask30, REGION_LOOPS);
 *     if (onward) { ... goto block50; }        or to the next join, if one comes first
 *     HOLD(7);                                 leaves, if another lane has stopped in the region
 *
 * The macro EXIT names the label that a lane which leaves must go to first. */
#pragma once

#include "daemon/compiler/lower/joins.h"

/* Comes just before the block's branch. */
void write_region_entries(struct lowering *lowering, LLVMBasicBlockRef block);

void write_jump(struct lowering *lowering, LLVMBasicBlockRef target);

/* Each writes the join of the innermost region: the first at its JOIN point, and the second after
 * the phis of any block, if a region without points ends there. */
void write_join(struct lowering *lowering, uint32_t point);
void write_pointless_join(struct lowering *lowering, LLVMBasicBlockRef block);

/* Makes EXIT name the innermost join, or the function's end. */
void write_exit_label(struct lowering *lowering);
