/* Writes the built-ins that take pointers.
 *
 * The driver's own functions cannot follow the lowering's pointers, and would not check them. So
 * each call becomes checked accesses, around a call on plain values or on a private temporary.
 *
 *   s = sincos(x, p);      check p;  float a1;  s = sincos(x, &a1);  store a1 at p
 *
 * Each function returns what write_call() does. */
#pragma once

#include "daemon/compiler/lower/c_types.h"

/* vload4, vstore_half_rte, vloada_half3 and so on. */
const char *write_vector_move(struct lowering *lowering, LLVMValueRef call);

/* sincos, frexp and the others whose last parameter takes a second result. */
const char *write_two_results(struct lowering *lowering, LLVMValueRef call,
                              const struct prototype *prototype);

const char *write_async_copy(struct lowering *lowering, LLVMValueRef call,
                             const struct prototype *prototype);

/* memcpy or memmove if it `copies`, or else memset. clang also makes these of whole structs and
 * initialisers. */
void write_byte_move(struct lowering *lowering, LLVMValueRef call, bool copies);
