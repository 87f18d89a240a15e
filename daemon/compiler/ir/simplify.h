/* Runs LLVM's own passes. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>

/* In instructions, over the whole module. */
enum { INLINING_BUDGET = 200000 };

/* Only a misspelt pipeline fails, and then nothing is done. */
void run_passes(LLVMModuleRef module, const char *pipeline);

/* False, with nothing done, if the program recurses or would grow past the budget. */
bool inline_everything(LLVMModuleRef module);

/* Turns private variables into values, and inlines all calls unless the program recurses or would
 * grow too large. No access to other memory is added or merged. */
void simplify(LLVMModuleRef module);
