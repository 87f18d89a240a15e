/* Finds the macros through which a program can tell one driver from another. */
#pragma once

#include "daemon/compiler/frontend/sources.h"

struct macro_survey {
  const char **tested; /* sorted, so that equal questions make equal probes */
  size_t count;
  bool tests_the_unknowable; /* a conditional asks something that no list of names answers */
  bool touches_id_functions; /* a directive would defeat a prelude that renames them */
};

struct macro_survey macros_survey(const struct sources *sources);
