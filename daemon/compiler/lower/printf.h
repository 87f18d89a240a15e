/* Writes calls to printf, which stays the driver's own.
 *
 * OpenCL's printf takes only literals for its format and for %s, while the IR has pointers to
 * constants. A pointer whose value is known is turned back into its literal. Any other is compared
 * at run time with each string that it may point to.
 *
 *   printf(odd ? "a" : "b")      t1 == POINTER_TO(3) ? printf("b") : t1 == POINTER_TO(2) ? ... */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* Returns the call as an expression, which binds loosely and must be used once. */
const char *write_printf(struct lowering *lowering, LLVMValueRef call);
