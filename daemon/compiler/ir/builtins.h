/* What the functions without a body do: OpenCL's built-ins and LLVM's intrinsics. */
#pragma once

#include <llvm-c/Core.h>

/* What one does through its pointer arguments. */
enum pointer_use {
  POINTERS_UNUSED,
  POINTERS_READ,
  POINTERS_WRITTEN,
  POINTERS_COPY,      /* writes the first and reads the second */
  POINTERS_BYTE_COPY, /* the same, with a byte count as its third argument */
  POINTERS_ATOMIC_LOAD,
  POINTERS_ATOMIC,
};

struct builtin {
  uint32_t traits; /* UNTRACED for a function that is not known */
  enum pointer_use use;
  unsigned unit; /* the bytes in the narrowest scalar that it can write */
};

struct builtin builtin_describe(LLVMValueRef function);
