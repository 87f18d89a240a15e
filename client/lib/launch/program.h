/* Built programs. */
#pragma once

#include "client/lib/launch/sources.h"
#include "client/lib/launch/tuning_results.h"
#include "client/lib/link/object.h"

struct heddle_program {
  struct object object;
  heddle_program_info info;
  struct arena arena; /* holds all that `info` points to */
  struct sources sources;
  struct winners winners;
};

extern const struct object_class program_class;

/* Builds the model's sources again, on any connection, with `macros` (NAME=VALUE) in place of its
 * own options about them. It takes the lock, and must not outlive the model. */
heddle_status program_rebuild(const heddle_program *model, const char *const *macros, size_t count,
                              heddle_connection *connection, uint32_t device,
                              heddle_program **program);

/* Fills in `info->kernels` and its count. The result points into `reflection`. */
heddle_status reflection_import(struct arena *arena, const Hd__Reflection *reflection,
                                heddle_program_info *info);
