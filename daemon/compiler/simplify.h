/* Prepares a module for tracing. */
#pragma once

#include <llvm-c/Core.h>

/* Turns private variables into values, and inlines all calls unless the program recurses or would
 * grow too large. No access to other memory is added or merged. */
void simplify(LLVMModuleRef module);
