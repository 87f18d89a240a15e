/* The one table of the functions that have no body: OpenCL's built-ins and LLVM's intrinsics.
 *
 * A row gives a function's effects, from which reflection tells what a kernel may do, and its
 * lowering, which says how the resumable build writes a call to it. No other file decides anything
 * by a built-in's name, except to read a variant out of it, such as the 4 of vload4.
 *
 *   {"get_group_id", LOWER_ID, .text = "GROUP_ID", .traits = HD__TRAIT__GROUP_ID}
 *
 * That row makes a kernel that calls get_group_id(0) report the trait GROUP_ID, and makes lowering
 * write the call as GROUP_ID(0), a macro of the worker's runtime.
 *
 * Most built-ins, such as sin and clamp, need no row. clang marks them as touching no memory, so
 * they have no effects, and lowering passes them on to the driver. Any other function without a row
 * makes its kernel UNTRACED. */
#pragma once

#include "daemon/compiler/ir/llvm_versions.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

/* What a built-in does through its pointer arguments. Images count as pointers. */
enum pointer_use {
  POINTERS_UNUSED,
  POINTERS_READ,
  POINTERS_WRITTEN,
  POINTERS_COPY,      /* writes the first and reads the second */
  POINTERS_BYTE_COPY, /* the same, with a byte count as its third argument */
  POINTERS_ATOMIC_LOAD,
  POINTERS_ATOMIC,
};

/* How a call is written in the resumable build. lower/calls.c has a case for each. */
enum builtin_lowering {
  LOWER_REFUSED,        /* the kernel cannot be lowered */
  LOWER_PASS_ON,        /* the same call, to the driver's own; it must take only values */
  LOWER_HINT,           /* nothing: the call is dropped after inlining */
  LOWER_SAMPLER,        /* nothing: its result is a constant sampler, which becomes an object */
  LOWER_BARRIER,        /* a point at which the thread waits for its group */
  LOWER_ID,             /* the macro `text`, since the runtime launches a grid of its own */
  LOWER_FENCE,          /* the same fence, for both kinds of memory */
  LOWER_TRAP,           /* the driver's own trap */
  LOWER_PRINTF,         /* see lower/printf.h */
  LOWER_IMAGE,          /* see lower/images.h */
  LOWER_ASSEMBLY,       /* see lower/assembly.h */
  LOWER_ATOMIC,         /* see lower/atomics.h */
  LOWER_ORDERING_FENCE, /* likewise */
  LOWER_VECTOR_MOVE,    /* a checked load or store */
  LOWER_TWO_RESULTS,    /* the call, and a checked store through its last argument */
  LOWER_ASYNC_COPY,     /* a loop of checked copies */
  LOWER_COPY,           /* a checked copy */
  LOWER_FILL,           /* a checked fill */
  LOWER_SPACE_TEST,     /* the generic pointer if its object is in `space`, and otherwise NULL */
  LOWER_TWIN,           /* an intrinsic: OpenCL C's function of the same name */
  LOWER_FORMULA,        /* the formula `text`: see lower/intrinsics.h */
  LOWER_REDUCTION,      /* that formula, over the lanes of a vector */
  LOWER_REVERSAL,       /* its groups of `group_bits` in reverse order */
  LOWER_OVERFLOW,       /* the operator `symbol`, and the formula `text` for whether it overflows */
  LOWER_MULTIPLY_ADD,   /* a * b + c */
  LOWER_CLASS_TEST,     /* isnan, isinf, isfinite or isnormal */
  LOWER_COLLECTIVE,     /* a function of a sub-group or a work-group: see lower/collectives.h */
  LOWER_SUB_GROUP_BARRIER, /* a fence; lower/collectives.h makes the lanes meet before it */
};

struct builtin {
  const char *names; /* without mangling, as patterns for matches() */
  enum builtin_lowering lowering;
  const char *text;
  const char *symbol;
  unsigned group_bits;
  enum address_space space;

  uint32_t traits; /* a set of Hd__Trait */
  enum pointer_use pointers;

  bool is_implicit;       /* clang adds the call by itself, so it belongs to no statement */
  bool fences_everything; /* a barrier that takes no fence flags, and orders both kinds of memory */
  bool copies_lanes;      /* it moves a vector to or from memory without looking at it */
  bool mixes_lanes;       /* a lane of its result may depend on any lane of its arguments */
  bool may_overlap;       /* a copy whose target may overlap its source */
  bool reads_own_overload; /* its lowering takes types that OpenCL C 1.2 lacks, and tests them */
};

/* The row for the function that an instruction calls. It is never NULL: for any other instruction
 * but inline assembly, and for a function that is no built-in, it is one that is UNTRACED and
 * LOWER_REFUSED. */
const struct builtin *builtin_called(LLVMValueRef instruction);

/* Whether a call may do more than compute its result. */
bool builtin_has_effect(const struct builtin *builtin);

/* Whether a symbol may be a built-in's, so that a program need not define it. */
bool builtin_may_be(const char *symbol);

/* Whether a name is that of an id function, such as get_global_id, whose use is traced. The daemon
 * redefines those when it runs a job in batches. */
bool builtin_is_traced_id(const char *name);
