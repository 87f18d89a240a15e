/* Spells out a kernel's attributes as CL_KERNEL_ATTRIBUTES does, from the metadata that clang has
 * made of them. Macros and expressions in them have been evaluated by then.
 *
 *   kernel __attribute__((vec_type_hint(uint4), reqd_work_group_size(2 * N, 1, 1))) void k()
 *
 * gives "reqd_work_group_size(64,1,1) vec_type_hint(uint4)" if N is 32. */
#pragma once

#include "proto/base/arena.h"

#include <llvm-c/Core.h>

char *attributes_text(struct arena *arena, LLVMValueRef kernel);
