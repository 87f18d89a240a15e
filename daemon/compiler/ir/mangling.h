/* Reads a built-in's parameter types from its Itanium name. LLVM's types have lost their signs, and
 * what pointers point to. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

enum { MAX_BUILTIN_PARAMETERS = 8 };

struct formal {
  const char *name; /* of the value or of what it points to, in OpenCL C; NULL for a handle */
  LLVMTypeRef type; /* likewise */
  bool is_pointer;
};

struct prototype {
  const char *name;
  unsigned count;
  struct formal parameters[MAX_BUILTIN_PARAMETERS];
};

bool demangle(struct lowering *lowering, const char *mangled, struct prototype *prototype);
