/* Traces each pointer in a kernel, and in what it calls, back to the kernel's arguments.
 *
 * A value's *origin* is the set of arguments that it may point into, with enough about its offset
 * to tell how it is aligned. A pointer that cannot be followed is marked as unknown.
 *
 *   global float *p = (odd ? a : b) + i;      the arguments a and b, at offsets that 4 divides */
#pragma once

#include "daemon/compiler/ir/table.h"

#include <llvm-c/Target.h>
#include <stdbool.h>

/* Where a value may point. An integer has an origin too if it was computed from a pointer. */
struct origin {
  uint64_t arguments; /* a set of origin_bit() */
  uint64_t offsets;   /* the bitwise or of all byte offsets and strides on the way */
  bool unknown;       /* it may point anywhere */
};

struct origins {
  LLVMValueRef *functions; /* the kernel, then all that it reaches */
  size_t function_count;
  LLVMTargetDataRef layout;
  struct table values;
  bool changed;
};

/* Arguments 64 places apart share a bit, and so each other's accesses. */
static inline uint64_t origin_bit(size_t argument) {
  return UINT64_C(1) << argument % 64;
}

void origins_trace(struct origins *origins, LLVMValueRef kernel);
struct origin origin_of(const struct origins *origins, LLVMValueRef value);
void origins_free(struct origins *origins);
