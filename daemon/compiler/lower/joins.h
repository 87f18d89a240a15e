/* The pass that finds where the lanes of a warp meet again after a branch has parted them.
 *
 * A GPU brings them together where the branch's ways join, and tuned kernels rely on that. It can
 * do so only if every lane that takes the branch gets there, but a lowered thread may leave at any
 * point. So the text makes the joins explicit, and no lane passes one by.
 *
 * A *join* is a block that several earlier blocks lead to, or that a loop ends in. Its *region* is
 * the shortest stretch of blocks before it that can be entered only at its top, and holds whole
 * loops. Regions nest, as blocks do in a structured language, whatever `goto` has done.
 *
 *   if (a) {                    +-- region 2
 *     while (b)                 | +-- region 1
 *       x();                    | |
 *     y();                      | +-> join 1
 *   }                           |
 *   z();                        +---> join 2
 *
 * routes.h writes the code. If a lane can stop within a region, its join is a JOIN point, at which
 * the other lanes wait for it from one launch to the next. A kernel without warps has no regions.
 */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* The most that a region holds. The runtime leaves out a join that has no use in its build. */
enum region_content { REGION_ARITHMETIC, REGION_STATEMENTS, REGION_EFFECTS, REGION_LOOPS };

struct region {
  LLVMBasicBlockRef join;
  uint32_t start;       /* the number of the block at whose branch it begins: see flow.h */
  struct region *inner; /* the next that begins at the same branch */
  enum region_content content;
  bool has_points;

  /* These are set as the body is written. */
  struct region *parent;
  Hd__Region *map;
  LLVMBasicBlockRef *exits; /* that lanes go on to once they have passed its join */
  size_t exit_count;
};

void mark_joins(struct lowering *lowering);
