/* Writes LLVM's constants, and the instructions that only compute, as expressions of OpenCL C.
 *
 * LLVM's integers have no sign, and the text keeps them all unsigned, so that arithmetic wraps as
 * it does in the IR. An operation that needs a sign reinterprets its operands.
 *
 *   sdiv i32 %a, %b                      as_int(t1) / as_int(t2)
 *   getelementptr i32, ptr %p, i64 3     t5 + 12UL */
#pragma once

#include "daemon/compiler/lower/c_types.h"

/* The text for a constant, an argument, or an instruction that has been written. */
const char *value_text(struct lowering *lowering, LLVMValueRef value);
const char *signed_text(struct lowering *lowering, LLVMValueRef value);

static inline const char *operand_text(struct lowering *lowering, LLVMValueRef user,
                                       unsigned index) {
  return value_text(lowering, LLVMGetOperand(user, index));
}

/* Gives one of the results of a call that has several. clang takes those out right after the call,
 * so they never outlast a stop. */
void define_member(struct lowering *lowering, LLVMValueRef call, unsigned index, const char *value);

/* A pointer's value as an integer, which is the same through all arguments that alias. */
const char *address_text(struct lowering *lowering, LLVMValueRef pointer);

/* A pointer that has been moved by `count` times `stride` bytes. See POINTER_ADVANCED. */
const char *advanced_text(struct lowering *lowering, const char *pointer, const char *count,
                          uint64_t stride);

/* What an instruction without effects, or a constant expression, computes. It binds loosely. */
const char *computation_text(struct lowering *lowering, LLVMValueRef value);

/* A call's arguments from `first` up to `end`, with commas between, in the types that the built-in
 * wants. None of them may be a pointer or an image. */
const char *arguments_text(struct lowering *lowering, LLVMValueRef call,
                           const struct prototype *prototype, unsigned first, unsigned end);
