/* Works out what a kernel may do. It may overstate, and never understates. */
#pragma once

#include "proto/program.pb-c.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

/* Fills in the traits, and each argument's may_read, may_write and write_unit. `kernel` has one
 * argument, with its kind, for each parameter of `function`, and may already be UNTRACED. */
void effects_trace(LLVMValueRef function, Hd__Kernel *kernel);
