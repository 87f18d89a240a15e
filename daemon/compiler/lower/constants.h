/* The bytes of LLVM's constants. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* Of a scalar or a pointer that is not computed from others. */
bool constant_bits(struct lowering *lowering, LLVMValueRef value, uint64_t *bits);

/* Writes any constant over zeros. */
void constant_store(struct lowering *lowering, LLVMValueRef value, uint8_t *bytes);
