/* Reads the names that clang gives to overloaded functions, which is what nearly all of OpenCL's
 * built-ins are.
 *
 * Such a symbol follows the Itanium C++ ABI: "_Z", the name with its length, and a code for the
 * type of each parameter. It is the only place in the IR that says whether an integer is signed,
 * and what a pointer points to.
 *
 *   _Z6vload4mPU3AS1Kf      vload4(ulong, const global float *)
 *   _Z3maxDv2_jS_           max(uint2, uint2), where "S_" repeats the first compound type */
#pragma once

#include "proto/base/text.h"

#include <stdbool.h>

/* More than any built-in has. */
enum { MAX_BUILTIN_PARAMETERS = 8 };

/* The type of a parameter or, for a pointer, of what it points to. */
struct parameter {
  unsigned scalar; /* see scalar.h; 0 for an image, a sampler, or any other type with a name */
  unsigned lanes;
  bool is_pointer;
};

struct prototype {
  unsigned count;
  struct parameter parameters[MAX_BUILTIN_PARAMETERS];
  /* Some parameter has a type that no built-in of OpenCL C 1.2 takes: an atomic, an enum, a struct,
   * a bool or a pointer to void. */
  bool has_newer_types;
};

static inline bool is_mangled(const char *symbol) {
  return starts_with(symbol, "_Z");
}

/* The function's name as the source has it, which the caller frees. A symbol that is not mangled is
 * its own name. */
char *demangle_name(const char *symbol);

/* False if the symbol is not mangled, or has codes that no built-in needs. */
bool demangle_parameters(const char *symbol, struct prototype *prototype);
