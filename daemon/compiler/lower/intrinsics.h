/* Writes the intrinsics that only compute, which clang makes of its __builtin_ functions, as plain
 * OpenCL C 1.2. Most are a *formula* in the table of ir/builtins.c. In that, $0 is the first
 * operand and #0 is the same with a sign, $T is the result's type, and $B is the bits in one of its
 * lanes.
 *
 *   llvm.sadd.sat.v4i8      "as_$T(add_sat(#0, #1))"      as_uchar4(add_sat(as_char4(t1), ...))
 *
 * Each function returns what write_call() does. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

const char *write_formula(struct lowering *lowering, LLVMValueRef call, const char *formula);

/* Combines the lanes of a vector, by a formula of two. */
const char *write_reduction(struct lowering *lowering, LLVMValueRef call, const char *formula);

/* Reverses the order of the groups of so many bits. */
const char *write_reversal(struct lowering *lowering, LLVMValueRef call, unsigned group_bits);

/* An operation that also says whether it has overflowed. `test` is the formula for that, in which
 * $2 is the wrapped result. */
const char *write_overflow(struct lowering *lowering, LLVMValueRef call, const char *symbol,
                           const char *test);

const char *write_multiply_add(struct lowering *lowering, LLVMValueRef call);
const char *write_class_test(struct lowering *lowering, LLVMValueRef call);
