/* The tree of blocks and inlined calls, in which points and variables have their places. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

struct known_scope {
  uint32_t number; /* 0 until it has been added */
};

/* Adds scope 0, and the kernel's as scope 1. */
void scopes_begin(struct lowering *lowering);

/* The number of a block or function within one inlined call; `inlined_at` is NULL in the kernel. */
uint32_t scope_of(struct lowering *lowering, LLVMMetadataRef node, LLVMMetadataRef inlined_at);
