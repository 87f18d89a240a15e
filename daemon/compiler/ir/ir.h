/* Small helpers over LLVM's C interface, for the IR that clang makes for SPIR.
 *
 * SPIR is the target because it belongs to no device: its IR keeps OpenCL's address spaces, and
 * leaves every built-in as a call. Images, samplers and events count as pointers here, whichever
 * type this version of LLVM gives them. */
#pragma once

#include "daemon/compiler/ir/llvm_versions.h"

#include <llvm-c/Core.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline const char *ir_name(LLVMValueRef value) {
  size_t length;
  return LLVMGetValueName2(value, &length);
}

static inline bool ir_is_pointer(LLVMValueRef value) {
  return llvm_is_pointer(LLVMTypeOf(value));
}

static inline enum address_space ir_space(LLVMValueRef pointer) {
  return llvm_pointer_space(LLVMTypeOf(pointer));
}

static inline unsigned ir_operand_count(LLVMValueRef user) {
  return (unsigned)LLVMGetNumOperands(user);
}

/* The opcode of an instruction or a constant expression; 0 for anything else. */
static inline LLVMOpcode ir_opcode(LLVMValueRef value) {
  return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

static inline unsigned ir_attribute(const char *name) {
  return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

/* A parameter's type as the source has it. The IR passes a struct as a pointer to a copy. */
static inline LLVMTypeRef ir_parameter_type(LLVMValueRef function, unsigned index) {
  LLVMAttributeRef copy = LLVMGetEnumAttributeAtIndex(function, index + 1, ir_attribute("byval"));
  return copy ? LLVMGetTypeAttributeValue(copy) : LLVMTypeOf(LLVMGetParam(function, index));
}

static inline uint64_t ir_argument_alignment(LLVMValueRef call, unsigned index) {
  LLVMAttributeRef known = LLVMGetCallSiteEnumAttribute(call, index + 1, ir_attribute("align"));
  return known ? LLVMGetEnumAttributeValue(known) : 1;
}

/* clang keeps parts of initialisers in private globals, which it does not always mark constant. */
static inline bool ir_is_constant(LLVMValueRef global) {
  return LLVMIsGlobalConstant(global) || LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its first argument
#define FOR_EACH_BLOCK(block, function)                                                            \
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;                          \
       block = LLVMGetNextBasicBlock(block))
// NOLINTEND(bugprone-macro-parentheses)

static inline bool ir_is_kernel(LLVMValueRef function) {
  return !LLVMIsDeclaration(function) &&
         LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv;
}

/* The name of the function that an instruction calls, or "". */
static inline const char *ir_callee_name(LLVMValueRef instruction) {
  LLVMValueRef callee =
      LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
  return callee ? ir_name(callee) : "";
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
