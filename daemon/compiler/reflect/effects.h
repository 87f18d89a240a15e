/* Works out what a kernel may do: which arguments it reads and writes, and its traits, such as
 * having barriers or atomics.
 *
 * The answer may overstate, and never understates, since the daemon skips copies and splits
 * launches on the strength of it. A kernel that does anything that cannot be followed is UNTRACED,
 * and counts as reading and writing everything.
 *
 *   kernel void k(global short *a, global int *b) {      a is written, in units of 2 bytes
 *     a[get_group_id(0)] = *b;                           b is read; the traits are GROUP_ID
 *   } */
#pragma once

#include "proto/program.pb-c.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

/* Fills in the traits, and each argument's may_read, may_write and write_unit. `kernel` has one
 * argument, with its kind, for each parameter of `function`, and may already be UNTRACED. */
void effects_trace(LLVMValueRef function, Hd__Kernel *kernel);
