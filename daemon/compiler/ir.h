/* Small conveniences over LLVM-C, for IR that targets SPIR. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>
#include <stddef.h>

enum address_space { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_LOCAL, SPACE_GENERIC };

static inline const char *ir_name(LLVMValueRef value) {
  size_t length;
  return LLVMGetValueName2(value, &length);
}

static inline bool ir_is_pointer(LLVMValueRef value) {
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

static inline enum address_space ir_space(LLVMValueRef pointer) {
  return (enum address_space)LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

static inline unsigned ir_operand_count(LLVMValueRef user) {
  return (unsigned)LLVMGetNumOperands(user);
}

/* The function that an instruction calls, if it is a call and the module has the body. */
static inline LLVMValueRef ir_defined_callee(LLVMValueRef instruction) {
  LLVMValueRef callee =
      LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
  return callee && !LLVMIsDeclaration(callee) ? callee : NULL;
}

/* These two walk all instructions of a function with a body. */
static inline LLVMValueRef ir_first(LLVMValueRef function) {
  return LLVMGetFirstInstruction(LLVMGetFirstBasicBlock(function));
}

static inline LLVMValueRef ir_next(LLVMValueRef instruction) {
  LLVMValueRef next = LLVMGetNextInstruction(instruction);
  if (next)
    return next;
  LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
  return block ? LLVMGetFirstInstruction(block) : NULL;
}
