/* The shape of one function's control flow, for the passes about warps.
 *
 * Blocks are numbered in the order in which clang laid them out, which is the order of the source.
 * An edge that does not lead to a later block closes a loop, and the loop is the stretch of blocks
 * from that edge's target, its *head*, to the last block with such an edge. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

#define NO_BLOCK UINT32_MAX

struct flow_block {
  LLVMBasicBlockRef block;
  uint32_t first_source; /* the earliest block that leads forward to it */
  uint32_t sources;      /* how many do */
  uint32_t back_target;  /* the earliest block that it leads back to */
  uint32_t loop_end;     /* of a head */
  uint32_t loop;         /* the head of the innermost loop that it is in */
};

struct flow {
  struct flow_block *blocks; /* a field that names no block is NO_BLOCK */
  uint32_t count;
};

/* The result is in the arena. */
struct flow flow_of(struct lowering *lowering, LLVMValueRef function);

/* Leads all edges back to a loop's head through one new block, which ends the loop. Lanes that have
 * parted in one trip, as by `continue`, can then meet there before the next. */
void flow_merge_back_edges(struct lowering *lowering, LLVMValueRef function);
