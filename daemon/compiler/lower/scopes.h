/* Builds the map's tree of scopes, and its list of points.
 *
 * A scope is a block, or one inlined call of a function. Each variable and each point lies in one.
 * From a point's scope the debugger finds the variables that are visible there and, since a call's
 * scope knows where it was called, the call stack that inlining has removed. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

struct known_scope {
  uint32_t number; /* 0 until it has been added */
};

/* Adds scope 0, and the kernel's as scope 1. */
void scopes_begin(struct lowering *lowering);

/* The number of a block or function within one inlined call; `inlined_at` is NULL in the kernel
 * and in a kept function. */
uint32_t scope_of(struct lowering *lowering, LLVMMetadataRef node, LLVMMetadataRef inlined_at);

/* Adds a point at the instruction in hand and at the present end of the body, and returns its
 * number. */
uint32_t add_point(struct lowering *lowering, Hd__Point__Kind kind);

/* Adds a point at which a thread may fault or a hit may be recorded, but at which none resumes. */
static inline uint32_t add_access_point(struct lowering *lowering) {
  return add_point(lowering, HD__POINT__KIND__ACCESS);
}
