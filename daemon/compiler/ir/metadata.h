/* Reads the debug information and the kernel metadata that clang attaches to a module. They hold
 * what the IR itself has lost: names, signs, qualifiers and the members of structs.
 *
 * LLVM's C interface has few getters for metadata, so operands are read by their positions. Only
 * metadata.c knows those, and llvm_versions.c the ones that have moved. A node is passed as an
 * LLVMValueRef, and strings live as long as the arena. */
#pragma once

#include "proto/base/arena.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

enum debug_tag {
  DEBUG_OTHER,
  DEBUG_BASIC,
  DEBUG_TYPEDEF,
  DEBUG_CONST,
  DEBUG_VOLATILE,
  DEBUG_RESTRICT,
  DEBUG_ATOMIC,
  DEBUG_POINTER,
  DEBUG_ENUM,
  DEBUG_VECTOR,
  DEBUG_ARRAY,
  DEBUG_STRUCT,
  DEBUG_UNION,
  DEBUG_MEMBER,
};

/* A type, or a member of one. As a node, `void` is NULL. */
struct debug_type {
  enum debug_tag tag;
  char *name;      /* "" if it has none */
  uint64_t size;   /* in bytes; 0 for typedefs and qualifiers */
  uint64_t offset; /* of a member, in bytes */
  bool incomplete;
  LLVMValueRef base;      /* what it names, qualifies, points to or holds */
  LLVMValueRef *elements; /* members, or one range for each dimension */
  size_t element_count;
};

struct debug_type debug_type_read(struct arena *arena, LLVMValueRef node);

/* The number of elements in one dimension; 0 for a flexible array. */
uint64_t debug_range_count(struct arena *arena, LLVMValueRef range);

/* One type node for each parameter. NULL if the function has no debug information. */
LLVMValueRef *debug_parameter_types(struct arena *arena, LLVMValueRef function, size_t *count);

/* Whether both are defined in one file, `a` on an earlier line. Both have debug information. */
bool debug_defined_before(LLVMValueRef a, LLVMValueRef b);

struct debug_variable {
  char *name; /* "" if it has none */
  LLVMValueRef type;
  LLVMMetadataRef scope;
  char *function; /* of a global: the one that declares it, or "" */
};

/* `node` is the second operand of a declaration: see llvm_is_declaration(). */
struct debug_variable debug_variable_read(struct arena *arena, LLVMValueRef node);
bool debug_is_parameter(LLVMValueRef node);

/* Where the variable of a declaration lies; NULL if that is gone. */
LLVMValueRef debug_declared_address(LLVMValueRef declaration);

/* False if the global has no debug information. */
bool debug_global_read(struct arena *arena, LLVMValueRef global, struct debug_variable *variable);

LLVMMetadataRef debug_block_parent(LLVMContextRef context, LLVMMetadataRef block);
char *debug_function_name(struct arena *arena, LLVMContextRef context, LLVMMetadataRef subprogram);

/* An entry of a list that clang attaches to a kernel, such as "kernel_arg_name" or
 * "reqd_work_group_size". An absent one reads as "", NULL or 0. */
char *kernel_metadata_text(struct arena *arena, LLVMValueRef kernel, const char *list,
                           size_t index);
LLVMValueRef kernel_metadata_value(struct arena *arena, LLVMValueRef kernel, const char *list,
                                   size_t index);
uint64_t kernel_metadata_number(struct arena *arena, LLVMValueRef kernel, const char *list,
                                size_t index);
