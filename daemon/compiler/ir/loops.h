/* Finds the blocks of a function that can run more than once in one call.
 *
 * Those are the blocks that lie on a cycle of the control-flow graph. It looks for cycles rather
 * than for loop headers, so it is right whatever shape `goto` gives a loop. */
#pragma once

#include "daemon/compiler/ir/table.h"

#include <llvm-c/Core.h>

/* Adds to `looping` each block of the function that lies on a cycle. */
void loops_find(LLVMValueRef function, struct table *looping);
