/* The pass that marks the *points*: the places at which a thread can stop and later resume.
 *
 * It plants a marker for each, in every function, before any is inlined. The inliner then gives
 * each marker its call stack. There are three kinds. A barrier, and a call to a kept
 * function, are points without any marker.
 *
 *  - A STATEMENT point comes wherever control may arrive from another statement's line.
 *  - A RETURNED point follows a call, for the debugger's `finish` to stop at.
 *  - A LOOP point burns fuel. Each cycle has an edge that leads back up the list of blocks, and
 *    the point is at that edge's target. A loop on one line would have no statement in it, so it
 *    gets one there too.
 *
 *   while (n > 1)                  LOOP STATEMENT while (n > 1)
 *     n = next(n) + 1;                  STATEMENT   n = next(n) RETURNED + 1; */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void mark_points(struct lowering *lowering);

/* Whether a thread can leave and come back at this instruction, and as what kind of point. */
bool is_point(LLVMValueRef instruction, Hd__Point__Kind *kind);

/* For the passes that add points of other kinds, after inlining. */
void point_plant(struct lowering *lowering, LLVMValueRef before, LLVMMetadataRef location,
                 Hd__Point__Kind kind);
void point_change_kind(LLVMValueRef marker, Hd__Point__Kind kind);
