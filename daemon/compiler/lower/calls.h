/* Writes calls to built-ins, which are the only calls that remain after inlining. The table in
 * ir/builtins.c says in which way each is written.
 *
 * Most are passed on to the driver's own function. Their arguments get back the signs that the
 * mangled name gives them, so that the driver picks the same overload.
 *
 *   call i32 @_Z3maxii(i32 %a, i32 %b)        as_uint(max(as_int(t1), as_int(t2)))
 *   call i64 @_Z13get_global_idj(i32 %axis)   GLOBAL_ID(t3) */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* Returns the call's result, which binds loosely and must be used once, or NULL if it has none. */
const char *write_call(struct lowering *lowering, LLVMValueRef call);
