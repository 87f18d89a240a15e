/* Describes a module's kernels. */
#pragma once

#include "proto/base/arena.h"
#include "proto/program.pb-c.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

/* Leaves the module as it is. With `untraced`, every kernel is marked so. NULL if a kernel hides
 * its signature with the `nodebug` attribute. */
Hd__Reflection *reflect(struct arena *arena, LLVMModuleRef module, bool untraced);
