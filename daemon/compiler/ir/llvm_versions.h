/* Hides the differences between the versions of LLVM and clang, from 16 up.
 *
 * The rest of the compiler is written for one shape of IR, which is that of LLVM 16: an image is a
 * pointer, a variable is declared by a call, and a kernel is one function. Later versions changed
 * each of those. llvm_versions.c is the only file that knows in which version, and how. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>

/* SPIR's numbers for OpenCL's address spaces. */
enum address_space { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_LOCAL, SPACE_GENERIC };

/* Space-separated -cc1 options with which this version of clang accepts the same programs as the
 * others, and prints its errors alike. */
extern const char llvm_clang_options[];

/* Where the operands that are particular to each kind of debug type begin: the base type and then
 * the elements, or a signature's list of types. */
extern const unsigned llvm_type_operands;

/* Whether a type is a pointer, or is that of an image, a sampler or an event. */
bool llvm_is_pointer(LLVMTypeRef type);

/* The address space of a type that llvm_is_pointer(). */
enum address_space llvm_pointer_space(LLVMTypeRef type);

/* The constant that leads to a successor of a switch. Successor 0 is the default, and has none. */
LLVMValueRef llvm_case_value(LLVMValueRef instruction, unsigned successor);

/* The lane of its operands that a shuffle puts in a lane of its result, or -1 if that lane is
 * undefined. */
int llvm_shuffle_source(LLVMValueRef shuffle, unsigned lane);

/* Makes each kernel of a module that clang has just made into one function. */
void llvm_join_kernels(LLVMModuleRef module);

/* Makes the declaration of each variable an instruction, for which it may replace the module. If it
 * cannot, it leaves the module as it is, and the variables stay out of sight. */
void llvm_expose_declarations(LLVMModuleRef *module);

/* Whether an instruction declares a variable. It is then a call whose first two operands are
 * metadata: the variable's address and its description. */
bool llvm_is_declaration(LLVMValueRef instruction);
