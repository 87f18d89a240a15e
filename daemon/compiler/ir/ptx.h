/* Reads a statement of inline PTX, which is the assembly language of NVIDIA's GPUs.
 *
 * The statement comes back as the source had it, with its outputs numbered first, and cut into
 * instructions. This is no assembler. It knows just enough to tell what an instruction touches.
 *
 *   asm("{ .reg .pred p; @p ld.global.v2.u32 {%0, %1}, [%2+8]; }" : "=r"(a), "=r"(b) : "l"(in));
 *
 *   lead      opcode              rest                   tail
 *   "{ "      ".reg"              " .pred p"
 *   " @p "    "ld.global.v2.u32"  " {%0, %1}, [%2+8]"    " }"
 *
 * An immediate operand that is a constant is replaced by its digits. */
#pragma once

#include "proto/base/arena.h"

#include <llvm-c/Core.h>
#include <stdbool.h>
#include <stdint.h>

struct ptx_operand {
  const char *constraint; /* without = or +; "" for an input that only gives an output its value */
  LLVMTypeRef type;
  LLVMValueRef input; /* NULL for an output that is not read too */
  unsigned alias;     /* its own number, or that of the output that it gives its value to */
};

struct ptx_instruction {
  const char *lead; /* the braces, labels and predicate before it */
  const char *opcode;
  const char *rest;
  bool is_conditional; /* it has a predicate, or follows a branch */
};

struct ptx_statement {
  struct ptx_operand *operands;
  unsigned output_count;
  unsigned operand_count;
  struct ptx_instruction *instructions;
  unsigned count;
  const char *tail;
  bool is_volatile;
  bool clobbers_memory;
  const char *flaw; /* why it cannot be written out again by itself, or NULL */
};

/* The result is in the arena. */
struct ptx_statement ptx_read(struct arena *arena, LLVMValueRef call);

/* Whether the opcode's first part, or any later one, is among the patterns for matches(). */
bool ptx_is(const struct ptx_instruction *instruction, const char *names);
bool ptx_has(const struct ptx_instruction *instruction, const char *modifiers);

/* A load, a store or an atomic that is always made, at a fixed distance from an input. */
struct ptx_access {
  unsigned operand;
  int64_t displacement;
  unsigned lanes;
  unsigned lane_bytes;
};

/* False if the instruction is no such access. */
bool ptx_shows_access(const struct ptx_statement *statement,
                      const struct ptx_instruction *instruction, struct ptx_access *access);

/* Whether it has an address for more than a prefetch, which changes no result. */
bool ptx_touches_memory(const struct ptx_instruction *instruction);
bool ptx_is_prefetch(const struct ptx_instruction *instruction);

/* Whether the statement may compute with addresses, and give one as an output. */
bool ptx_may_give_address(const struct ptx_statement *statement);
