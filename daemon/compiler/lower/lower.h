/* Rewrites one kernel so that it can stop itself and go on later. See docs/internals/resumable.md.
 */
#pragma once

#include "daemon/common/resumable.pb-c.h"
#include "proto/base/arena.h"

#include <llvm-c/Core.h>

/* `module` is clang's, made from the flat `text`, and is ruined. NULL, with `refusal` naming the
 * construct and its line, if the kernel cannot be lowered. `checks` is a set of kinds of finding.
 */
Hd__Resumable *lower(struct arena *arena, LLVMModuleRef *module, const char *text,
                     const Hd__Kernel *kernel, uint32_t checks, char **refusal);
