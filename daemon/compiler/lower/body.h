/* The pass that writes each function's instructions as OpenCL C, in order, with a label for each
 * block and each point.
 *
 * Each instruction with a result gets a variable that is named by its order. A phi has a second
 * variable, which the edges into its block fill.
 *
 *   %c = icmp slt i32 %i, %n            uint t14 = (int)(as_int(t12) < as_int(t13));
 *   br i1 %c, label %body, label %end   if (t14) { goto block16; } goto block30;
 *
 * values.h gives the expressions, access.h the loads and stores, and calls.h the calls. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void write_bodies(struct lowering *lowering);
