/* Runs the few of LLVM's own passes that the analyses need: inlining, and turning variables into
 * values.
 *
 * The module is never optimised, since the result must describe the accesses that the source makes.
 * Inlining can grow a program exponentially, so its size is worked out first, and held to a
 * budget. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>

/* `pipeline` is written as for `opt -passes`. Only a misspelt one fails, and then nothing is
 * done. */
void run_passes(LLVMModuleRef module, const char *pipeline);

/* Deletes the functions that no kernel reaches, which are most of a program with large headers. */
void drop_uncalled(LLVMModuleRef module);

/* Settles whether inline_marked() inlines a function, and opens it to other passes. */
void set_inlining(LLVMValueRef function, bool inlined);
void inline_marked(LLVMModuleRef module);

/* Turns private variables into values, and inlines all calls unless the program recurses or would
 * grow too large. No access to other memory is added or merged. */
void simplify(LLVMModuleRef module);
