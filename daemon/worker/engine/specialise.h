/* Completes the compiler's text of a kernel for one job: its device, its group size, its
 * instruments and its breakpoints. runtime.cl lists the parts of the result.
 *
 * There are two kinds of build. To resume anywhere, a kernel needs a jump into every loop, and
 * those jumps keep a driver from optimising it. But most groups run from start to end in one
 * launch, and have no use for them. */
#pragma once

#include <stdint.h>
#include <stdio.h>

struct engine;

enum build_kind {
  /* Can only start groups, and stops only at the breakpoints that are built into it. */
  QUICK_BUILD,
  /* Can stop and resume at any point. */
  FULL_BUILD,
  BUILD_KINDS
};

/* The caller frees the text. */
char *specialise(const struct engine *engine, enum build_kind kind);

struct constant {
  const char *name;
  uint64_t value;
};

/* Writes a #define for each. */
void constants_write(FILE *text, const struct constant *constants, size_t count);
