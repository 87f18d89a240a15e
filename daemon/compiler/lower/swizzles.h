/* Recognises what clang makes of swizzles on vectors in memory, to tell which lanes the source
 * really accesses.
 *
 *   v.y = x;      %old = load v;  %new = insertelement %old, x, 1;  store %new, v
 *
 * That reads no lane and writes one. Taken at face value it would read lanes that may be unset, and
 * would race with a thread that writes v.x. */
#pragma once

#include "daemon/compiler/lower/c_types.h"

/* Each returns a mask with a bit for each lane. */
uint32_t lanes_read(LLVMValueRef load);
uint32_t lanes_written(LLVMValueRef store);
