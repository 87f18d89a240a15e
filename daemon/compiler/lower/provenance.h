/* Traces an operand of inline PTX back to the pointers that it was made from.
 *
 * PTX takes an address as a plain number, so a program often casts its pointer and does arithmetic
 * on it. targets.h loses sight of a pointer at such a cast. This follows it through integers,
 * variables and kept functions, whatever the order of the statements.
 *
 *   uint at = (uint)tile + 4 * i;
 *   asm("ld.shared.u32 %0, [%1];" : "=r"(x) : "r"(at));      the root of `at` is tile */
#pragma once

#include "daemon/compiler/lower/lowering.h"

#define SPACE_BIT(space) (1U << (space))

struct provenance {
  LLVMValueRef root; /* the one variable or argument that it points into, or NULL */
  unsigned spaces;   /* the SPACE_BITs of the pointers on the way; 0 if there are none */
  bool may_be_real;  /* it may be the device's own address, which other PTX has computed */
};

struct provenance provenance_of(struct lowering *lowering, LLVMValueRef value);
