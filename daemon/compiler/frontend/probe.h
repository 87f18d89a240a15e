/* Asks the driver about its macros, and makes clang agree. */
#pragma once

#include "daemon/compiler/frontend/macros.h"

struct agreement {
  const char *directives; /* for clang to read before the program */
  unsigned language;      /* the driver's __OPENCL_C_VERSION__, or 0 if it was not asked */
};

char *probe_source(struct arena *arena, const struct macro_survey *survey);

/* False if `output` is not a whole answer to that probe. */
bool probe_agree(struct arena *arena, const struct macro_survey *survey, const char *output,
                 struct agreement *agreement);
