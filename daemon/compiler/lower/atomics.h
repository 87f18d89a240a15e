/* Writes atomics and fences: those of OpenCL C 1.2, C11's, and clang's own.
 *
 * All are written with what OpenCL C 1.2 has, so they run on a driver that lacks the newer ones.
 * Those operations are relaxed, and an order is kept by a fence before a release and one after an
 * acquire. A load is a volatile one, and a store is an exchange. What 1.2 lacks, such as the sum of
 * floats, is a loop that compares and swaps. daemon/worker/engine/builtins.cl has the macros.
 *
 *   atomic_fetch_add_explicit(p, 1, memory_order_release, memory_scope_device)
 *
 *   check p;  DEVICE_FENCE;  a3 = atomic_add((volatile global uint *)(buffer1 + a1), 1); */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* Returns what write_call() does. */
const char *write_atomic(struct lowering *lowering, LLVMValueRef call);

/* atomic_work_item_fence, and what legalise.h makes of clang's fences. */
void write_ordering_fence(struct lowering *lowering, LLVMValueRef call);
