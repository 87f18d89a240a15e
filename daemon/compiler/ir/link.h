/* Links the modules of a program's parts into one, which reflection and lowering then treat like
 * the module of a single source.
 *
 * Only the driver's linker can say whether a program is wrong, but its log often does not say why.
 * So this never rejects a name that is defined twice or not at all. It collects such errors as
 * lines of text, which explain the failure if the driver's link does fail. */
#pragma once

#include "proto/base/bytes.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

/* Moves `part` into `program`, and disposes of it even if that fails. Both are of one context. Each
 * name that both define gets a line in `errors`. */
bool link_part(LLVMModuleRef program, LLVMModuleRef part, struct bytes *errors);

/* Adds a line for each function that is called, and is neither defined nor a built-in. */
void link_list_undefined(LLVMModuleRef program, struct bytes *errors);
