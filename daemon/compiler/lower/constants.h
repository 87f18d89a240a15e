/* Evaluates LLVM's constants to the bytes that the device will hold.
 *
 * Reals are taken by their bits, so that no digit is lost in the text. An address becomes the
 * lowering's kind of pointer, which is an object's number and an offset. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* Gives the bits of a scalar or a pointer. False if the value is not constant, or is computed from
 * an address. */
bool constant_bits(struct lowering *lowering, LLVMValueRef value, uint64_t *bits);

/* Writes a constant of any type into `bytes`, which hold zeros. */
void constant_store(struct lowering *lowering, LLVMValueRef value, uint8_t *bytes);
