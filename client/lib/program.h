/* Built programs. */
#pragma once

#include "client/lib/object.h"

struct heddle_program {
  struct object object;
  heddle_program_info info;
  struct arena arena; /* holds all that `info` points to */
};

/* Fills in `info->kernels` and its count. The result points into `reflection`. */
heddle_status reflection_import(struct arena *arena, const Hd__Reflection *reflection,
                                heddle_program_info *info);
