/* Links the modules of a program's parts into one, which reflection and lowering then treat like
 * the module of a single source. */
#pragma once

#include "proto/base/bytes.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

/* Moves `part` into `whole`, and disposes of it even if that fails. Both are of one context. Each
 * name that both define gets a line in `suspects`. */
bool link_part(LLVMModuleRef whole, LLVMModuleRef part, struct bytes *suspects);

/* Adds a line for each function that is called, and is neither defined nor a built-in. */
void link_list_undefined(LLVMModuleRef whole, struct bytes *suspects);
