/* Asks the driver about its macros, and makes clang agree.
 *
 * OpenCL has no call that reports a driver's macros. So the *probe* is a small source that prints
 * the expansion of each one that is defined, and the daemon has a worker run it. The answer becomes
 * directives that clang reads before the program.
 *
 *   asked     __IMAGE_SUPPORT__ and FP_FAST_FMA
 *   answer    __IMAGE_SUPPORT__(1)
 *   result    #undef FP_FAST_FMA, and #define __IMAGE_SUPPORT__ 1 */
#pragma once

#include "daemon/compiler/frontend/macros.h"

struct agreement {
  const char *directives; /* for clang to read before the program */
  unsigned language;      /* the driver's __OPENCL_C_VERSION__, or 0 if it was not asked */
};

char *probe_source(struct arena *arena, const struct tested_macros *tested);

/* False if `output` is not a whole answer to that probe. */
bool probe_agree(struct arena *arena, const struct tested_macros *tested, const char *output,
                 struct agreement *agreement);
