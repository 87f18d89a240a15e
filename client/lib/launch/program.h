/* Built programs. The library gathers a program's files (sources.h) and sends them in a Build
 * request. The daemon answers with the log, the reflection of the kernels and the tuning results
 * that name the program. If it misses a header, the library adds that and asks again. A program
 * keeps its sources, so that the tuner can build it again with other macros. */
#pragma once

#include "client/lib/launch/sources.h"
#include "client/lib/launch/tuning_results.h"
#include "client/lib/link/object.h"

struct heddle_program {
  struct object object;
  heddle_program_info info;
  struct arena arena; /* holds all that `info` points to */
  struct sources sources;
  struct tuning_results tuning_results;
};

extern const struct object_class program_class;

/* Builds the sources of `model` again, on any connection, with `macros` (NAME=VALUE) in place of
 * its own options about them. It takes the lock itself. The new program must not outlive
 * `model`. */
heddle_status program_rebuild(const heddle_program *model, const char *const *macros, size_t count,
                              heddle_connection *connection, uint32_t device,
                              heddle_program **program);

/* Fills in `info->kernels` and its count. The result points into `reflection`. */
heddle_status reflection_import(struct arena *arena, const Hd__Reflection *reflection,
                                heddle_program_info *info);
