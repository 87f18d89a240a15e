/* Describes a module's kernels: their arguments and types, and what each may do. That description
 * is called *reflection*.
 *
 * Clients check and convert arguments by it. The daemon decides by it which buffers to copy, and
 * whether a launch may be cut into batches or split across devices. docs/internals/builds.md
 * lists what it promises. */
#pragma once

#include "proto/base/arena.h"
#include "proto/program.pb-c.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

/* It drops what no kernel reaches, and leaves the rest of the module as it is. With `untraced`,
 * every kernel is marked so. NULL if a kernel hides its signature with the `nodebug` attribute. */
Hd__Reflection *reflect(struct arena *arena, LLVMModuleRef module, bool untraced);

/* The same, without tracing what the kernels do, which is most of the work. */
Hd__Reflection *reflect_signatures(struct arena *arena, LLVMModuleRef module);
