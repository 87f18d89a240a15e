/* Works out what a worker's driver is given with a program's text: the options for each part, and
 * how to link the parts. The compiler has already applied the preprocessor's options, so those are
 * left out. */
#pragma once

#include "daemon/common/compiler.pb-c.h"
#include "daemon/common/worker.pb-c.h"
#include "daemon/heddled/cache/source.h"

/* The options with which one part is compiled, to be freed. */
char *driver_part_options(const struct source *source, size_t index, bool argument_info);

/* The options for one text that holds all the parts, as an instrumented build does, to be freed. An
 * option that lets the compiler change results is among them only if every part has it. */
char *driver_options(const struct source *source, bool argument_info);

/* For a source that is compiled and linked in separate steps. The result points into `compiled`. */
Hd__Linking *driver_linking(const struct source *source, const Hd__CompileResult *compiled,
                            bool argument_info, struct arena *arena);

/* A copy in which `prelude` goes before each further part. Takes NULL, and gives it back. */
Hd__Linking *driver_linking_with_prelude(const Hd__Linking *linking, const char *prelude,
                                         struct arena *arena);

/* The text of a stand-in for those kernels (see build.h). */
char *driver_stand_in(const Hd__Reflection *reflection, struct arena *arena);

/* The options for that, and for the kernels' resumable forms, to be freed. They name a version of
 * the language that the driver is sure to have. */
char *driver_stand_in_options(const struct source *source, const Hd__Device *device);

/* The order to build the entry's text as the program `id`. It points into the entry. */
Hd__Load driver_load(const Hd__CacheEntry *entry, uint64_t id);
