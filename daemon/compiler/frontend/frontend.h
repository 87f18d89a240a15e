/* Compiles a flat text to LLVM IR for SPIR.
 *
 * The IR is unoptimised and has full debug information, so that it still has every variable,
 * statement and access of the source. It is only analysed and lowered. The driver never sees it. */
#pragma once

#include "daemon/compiler/frontend/clang.h"

#include <llvm-c/Core.h>

/* NULL if clang rejects the text. Sets `log` either way, and `too_large` if clang ran out of
 * memory. The caller disposes of the module. */
LLVMModuleRef frontend_compile(const struct clang *clang, LLVMContextRef context, const char *text,
                               char **log, bool *too_large);
