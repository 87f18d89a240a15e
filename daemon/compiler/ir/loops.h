/* Finds the blocks that can run more than once in a call, whatever shape `goto` gives the loop. */
#pragma once

#include "daemon/compiler/ir/table.h"

#include <llvm-c/Core.h>

/* Adds to `looping` each block of the function that lies on a cycle. */
void loops_find(LLVMValueRef function, struct table *looping);
